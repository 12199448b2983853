//! The values that a function gets without naming them among its parameters.

use super::scratch::can_derive_flat_scratch;
use wavelift_ir::{CallingConvention, Intrinsic, Stage};
use wavelift_isa::{Feature, Reg, RegRange, Target};
use wavelift_object::Abi as Runtime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    WorkitemX,
    WorkitemY,
    WorkitemZ,
    WorkgroupX,
    WorkgroupY,
    WorkgroupZ,
    DispatchPtr,
    QueuePtr,
    KernargPtr,
    ImplicitArgPtr,
    DispatchId,
    LdsKernelId,
    /// What Mesa gives each shader in its first two SGPRs.
    BufferPtr,
}

use Input::*;

impl Input {
    pub const WORKITEM: [Self; 3] = [WorkitemX, WorkitemY, WorkitemZ];
    pub const WORKGROUP: [Self; 3] = [WorkgroupX, WorkgroupY, WorkgroupZ];
    #[rustfmt::skip]
    pub const ALL: [Self; 13] = [
        WorkitemX, WorkitemY, WorkitemZ, WorkgroupX, WorkgroupY, WorkgroupZ,
        DispatchPtr, QueuePtr, KernargPtr, ImplicitArgPtr, DispatchId, LdsKernelId, BufferPtr,
    ];

    /// The input that an intrinsic gives.
    pub fn of(intrinsic: Intrinsic) -> Option<Self> {
        Some(match intrinsic {
            Intrinsic::WorkitemIdX => WorkitemX,
            Intrinsic::WorkitemIdY => WorkitemY,
            Intrinsic::WorkitemIdZ => WorkitemZ,
            Intrinsic::WorkgroupIdX | Intrinsic::ClusterIdX => WorkgroupX,
            Intrinsic::WorkgroupIdY | Intrinsic::ClusterIdY => WorkgroupY,
            Intrinsic::WorkgroupIdZ | Intrinsic::ClusterIdZ => WorkgroupZ,
            Intrinsic::DispatchPtr => DispatchPtr,
            Intrinsic::QueuePtr => QueuePtr,
            Intrinsic::KernargSegmentPtr => KernargPtr,
            Intrinsic::ImplicitArgPtr => ImplicitArgPtr,
            Intrinsic::DispatchId => DispatchId,
            Intrinsic::LdsKernelId => LdsKernelId,
            Intrinsic::ImplicitBufferPtr => BufferPtr,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs(u16);

impl Inputs {
    /// No register holds it: `FLAT_SCRATCH` must be set up, since flat addresses may lead to private memory.
    pub const FLAT_SCRATCH: Self = Self(1 << Input::ALL.len());
    /// Nor this: the hidden arguments must hold the queue's address.
    pub const HIDDEN_QUEUE: Self = Self(Self::FLAT_SCRATCH.0 * 2);
    /// What a function that we cannot see may read. Only a kernel knows its own arguments' address.
    pub const UNKNOWN: Self = Self((Self::FLAT_SCRATCH.0 * 2 - 1) & !(1 << KernargPtr as u16 | 1 << BufferPtr as u16));

    /// Those that a function of this kind can get.
    pub fn offered(convention: CallingConvention, runtime: Runtime, target: &Target) -> Self {
        let only = |inputs: &[Input], is_there: bool| {
            Self(inputs.iter().filter(|_| is_there).map(|&input| Self::from(input).0).sum())
        };
        let workgroup = only(&Input::WORKGROUP, target.has(Feature::ArchitectedSgprs));
        let flat_scratch = if can_derive_flat_scratch(target) { Self::FLAT_SCRATCH } else { Self::default() };
        let (all, buffer) = (Self(!Self::from(BufferPtr).0), only(&[BufferPtr], runtime == Runtime::Mesa));
        match (convention, runtime) {
            (CallingConvention::Callable, _) | (CallingConvention::Kernel, Runtime::Hsa(_) | Runtime::Mesa) => all,
            (CallingConvention::Kernel, Runtime::Pal | Runtime::None) => {
                (all - only(&[DispatchPtr, QueuePtr, DispatchId], true) - Self::FLAT_SCRATCH) | flat_scratch
            }
            (CallingConvention::Graphics, _) => workgroup | Self::FLAT_SCRATCH,
            (CallingConvention::Shader(Stage::Compute), _) => workgroup | flat_scratch | buffer,
            (CallingConvention::Shader(_), _) => flat_scratch | buffer,
        }
    }

    pub fn contains(self, input: Input) -> bool {
        self.includes(input.into())
    }

    pub fn includes(self, others: Self) -> bool {
        self.0 & others.0 == others.0
    }

    pub fn iter(self) -> impl Iterator<Item = Input> {
        Input::ALL.into_iter().filter(move |&input| self.contains(input))
    }
}

impl From<Input> for Inputs {
    fn from(input: Input) -> Self {
        Self(1 << input as u16)
    }
}

impl<T: Into<Inputs>> std::ops::BitOrAssign<T> for Inputs {
    fn bitor_assign(&mut self, others: T) {
        self.0 |= others.into().0;
    }
}

impl std::ops::BitOr for Inputs {
    type Output = Self;

    fn bitor(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}

impl std::ops::BitAnd for Inputs {
    type Output = Self;

    fn bitand(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }
}

impl std::ops::Sub for Inputs {
    type Output = Self;

    fn sub(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Registers(RegRange),
    /// Some bits of a register, whose other bits may be anything.
    Field {
        reg: Reg,
        shift: u8,
        bits: u8,
    },
    /// Extended with zeros to the input's width.
    Constant(u32),
    /// This many bytes past the address in a pair of registers.
    PastKernarg {
        pointer: RegRange,
        offset: u32,
    },
}

impl Location {
    /// One of three work-item ids that share a register.
    pub(super) fn packed_id(reg: Reg, dimension: usize) -> Self {
        Self::Field { reg, shift: 10 * dimension as u8, bits: 10 }
    }
}

/// Where a callable function finds an input. A caller need not write a trap temporary, which the hardware has set.
pub fn callable_location(target: &Target, input: Input) -> Location {
    let sgprs = |first, dwords| Location::Registers(RegRange::new(Reg::sgpr(first), dwords));
    let architected = target.has(Feature::ArchitectedSgprs);
    match input {
        WorkitemX | WorkitemY | WorkitemZ => Location::packed_id(Reg::vgpr(31), input as usize),
        WorkgroupX if architected => Location::Registers(RegRange::new(Reg::ttmp(9), 1)),
        WorkgroupY if architected => Location::Field { reg: Reg::ttmp(7), shift: 0, bits: 16 },
        WorkgroupZ if architected => Location::Field { reg: Reg::ttmp(7), shift: 16, bits: 16 },
        DispatchPtr => sgprs(4, 2),
        QueuePtr => sgprs(6, 2),
        ImplicitArgPtr => sgprs(8, 2),
        DispatchId => sgprs(10, 2),
        WorkgroupX => sgprs(12, 1),
        WorkgroupY => sgprs(13, 1),
        WorkgroupZ => sgprs(14, 1),
        LdsKernelId => sgprs(15, 1),
        KernargPtr | BufferPtr => Location::Constant(0),
    }
}
