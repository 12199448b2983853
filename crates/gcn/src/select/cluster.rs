//! A workgroup's place in its cluster, and in the grid.
//!
//! Where there are clusters, the registers of the workgroup's id have the cluster's. A trap temporary then has four bits
//! each for the workgroup's place in three dimensions, for the last place in each, and for the last one in all.

use super::Selector;
use super::emit::Draft;
use super::source::Source;
use crate::abi::Input;
use crate::machine::Bank;
use wavelift_ir::{Clusters, Error, Intrinsic, Op};
use wavelift_isa::{Feature, HwReg, Inst, Reg, op::*};

const SHAPE: Reg = Reg::ttmp(6);
const FIELD_BITS: u32 = 4;
/// In `IB_STS2`. The first is zero outside a cluster.
const CLUSTER_NUMBER: HwReg = HwReg { id: 28, offset: 6, size: 4 };
const FLAT_PLACE: HwReg = HwReg { id: 28, offset: 21, size: 4 };

/// The number of the field that an intrinsic gives.
pub(super) fn field_of(intrinsic: Intrinsic) -> Option<usize> {
    use Intrinsic::*;
    let fields = [
        PlaceInClusterX,
        PlaceInClusterY,
        PlaceInClusterZ,
        LastInClusterX,
        LastInClusterY,
        LastInClusterZ,
        LastInCluster,
    ];
    fields.iter().position(|&it| it == intrinsic)
}

impl Selector<'_> {
    #[inline]
    pub(super) fn concerns_clusters(&self, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        matches!(intrinsic, ClusterIdX | ClusterIdY | ClusterIdZ)
            || matches!(intrinsic, WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ) && self.target.has(Feature::Clusters)
    }

    /// What `intrinsic` gives, if that is `input` on a target without clusters.
    #[cold]
    pub(super) fn input_among_clusters(&mut self, intrinsic: Intrinsic, input: Input) -> Result<Source, Error> {
        let given = self.input(input);
        let dimension = match intrinsic {
            Intrinsic::WorkgroupIdX => 0,
            Intrinsic::WorkgroupIdY => 1,
            Intrinsic::WorkgroupIdZ => 2,
            _ => return self.require_clusters(intrinsic).map(|()| given),
        };
        let shape = self.shape_or_zero();
        let [place, last] = [dimension, 3 + dimension].map(|field| self.cluster_field(shape, field));
        if last.is_zero() {
            return Ok(given);
        }
        let size =
            last.bits().map_or_else(|| self.compute_with(Op::Add, last, 1), |last| Source::constant(last as u32 + 1));
        let first = self.compute(Op::Mul, given, size);
        Ok(self.compute(Op::Add, first, place))
    }

    /// As with LLVM, the answer means nothing in a launch without clusters, unless the function's attributes foresee that.
    #[cold]
    pub(super) fn within_cluster(&mut self, intrinsic: Intrinsic) -> Result<Source, Error> {
        self.require_clusters(intrinsic)?;
        Ok(match (field_of(intrinsic), self.function.attributes.clusters) {
            (Some(field), _) => self.cluster_field(Source::physical(SHAPE, 1), field),
            (None, Clusters::Absent | Clusters::Fixed([1, 1, 1])) => Source::ZERO,
            (None, _) => self.read_constant_state(FLAT_PLACE),
        })
    }

    fn require_clusters(&self, intrinsic: Intrinsic) -> Result<(), Error> {
        match self.target.has(Feature::Clusters) {
            true => Ok(()),
            false => Err(self.lacks(&[CLUSTER_LOAD_B32], &format!("`llvm.{}`", intrinsic.name()))),
        }
    }

    /// A launch without clusters leaves the register as it was.
    fn shape_or_zero(&mut self) -> Source {
        let shape = Source::physical(SHAPE, 1);
        if self.function.attributes.clusters != Clusters::Unknown {
            return shape;
        }
        let number = self.read_constant_state(CLUSTER_NUMBER);
        self.scalar(S_CMP_LG_U32, &[number, Source::ZERO]);
        self.scalar(S_CSELECT_B32, &[shape, Source::ZERO])
    }

    fn cluster_field(&mut self, shape: Source, field: usize) -> Source {
        let sizes = match self.function.attributes.clusters {
            Clusters::Absent => Some([1; 3]),
            Clusters::Fixed(sizes) => Some(sizes.map(u32::from)),
            Clusters::Present | Clusters::Unknown => None,
        };
        match (field, sizes) {
            (..3, Some(sizes)) if sizes[field] == 1 => Source::ZERO,
            (3..6, Some(sizes)) => Source::constant(sizes[field - 3] - 1),
            (6.., Some(sizes)) => Source::constant(sizes.iter().product::<u32>() - 1),
            _ => self.scalar(S_BFE_U32, &[shape, Source::constant(FIELD_BITS << 16 | (FIELD_BITS * field as u32))]),
        }
    }

    fn read_constant_state(&mut self, field: HwReg) -> Source {
        self.emit_result(Draft::of(Inst::with_simm16(S_GETREG_B32, field.pack())), Bank::Scalar, 1)
    }
}
