//! The matrix intrinsics, which are found by their instructions' names.

use super::Field::{Abid, Blgp, Cbsz, Clamp, Named, ScaleByte, Select, Signed, SumSigns, Unused};
use super::Role::{self, Immediate, Kept, Scale, Source, Vector};
use wavelift_isa::{Modifier, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    /// GFX12 has its own layout for some, under the same name.
    pub(super) operations: [Op; 2],
    shape: u8,
}

/// A hint that holds only beside an instruction of the same kind, which scheduling does not keep there.
const REUSE: Role = Immediate(Unused);
const FORMATS: [Role; 2] = [Immediate(Named(Modifier::MatrixAFormat)), Immediate(Named(Modifier::MatrixBFormat))];
const SCALE_ROWS: [Role; 2] = [Immediate(Named(Modifier::MatrixAScale)), Immediate(Named(Modifier::MatrixBScale))];
const SCALE_FORMATS: [Role; 2] =
    [Immediate(Named(Modifier::MatrixAScaleFormat)), Immediate(Named(Modifier::MatrixBScaleFormat))];

/// What an intrinsic's name starts with, what else it must hold, and its operands. The first row that fits counts.
#[rustfmt::skip]
const SHAPES: [(&str, &str, &[Role]); 18] = [
    ("mfma.scale.", "", &[
        Vector, Vector, Source, Immediate(Cbsz), Immediate(Blgp),
        Immediate(ScaleByte(0)), Vector, Immediate(ScaleByte(1)), Vector,
    ]),
    ("mfma.", ".f8f6f4", &[Vector, Vector, Source, Immediate(Cbsz), Immediate(Blgp)]),
    ("mfma.", "", &[Vector, Vector, Source, Immediate(Cbsz), Immediate(Abid), Immediate(Blgp)]),
    ("smfmac.", "", &[Vector, Vector, Kept, Vector, Immediate(Cbsz), Immediate(Abid)]),
    ("wmma.scale", ".f8f6f4", &[
        FORMATS[0], Vector, FORMATS[1], Vector, Immediate(SumSigns), Source,
        SCALE_ROWS[0], SCALE_FORMATS[0], Scale, SCALE_ROWS[1], SCALE_FORMATS[1], Scale, REUSE, REUSE,
    ]),
    ("wmma.scale", "", &[
        Vector, Vector, Immediate(SumSigns), Source,
        SCALE_ROWS[0], SCALE_FORMATS[0], Scale, SCALE_ROWS[1], SCALE_FORMATS[1], Scale, REUSE, REUSE,
    ]),
    ("wmma.", ".f8f6f4", &[FORMATS[0], Vector, FORMATS[1], Vector, Immediate(SumSigns), Source]),
    ("wmma.", ".f4", &[Vector, Vector, Immediate(SumSigns), Source]),
    ("wmma.i32.", "x64.", &[Immediate(Signed(0)), Vector, Immediate(Signed(1)), Vector, Source, REUSE, REUSE, Immediate(Clamp)]),
    ("wmma.i32.", "", &[Immediate(Signed(0)), Vector, Immediate(Signed(1)), Vector, Source, Immediate(Clamp)]),
    ("wmma.f32.", "x16.", &[Vector, Vector, Source]),
    ("wmma.", ".tied", &[Vector, Vector, Kept, Immediate(Select(2))]),
    ("wmma.", "x16.", &[Vector, Vector, Source, Immediate(Select(2))]),
    ("wmma.", "", &[Vector, Vector, Immediate(SumSigns), Source, REUSE, REUSE]),
    ("swmmac.i32.", "x128.", &[
        Immediate(Signed(0)), Vector, Immediate(Signed(1)), Vector, Kept, Vector, REUSE, REUSE, Immediate(Clamp),
    ]),
    ("swmmac.i32.", "", &[Immediate(Signed(0)), Vector, Immediate(Signed(1)), Vector, Kept, Vector, Immediate(Clamp)]),
    ("swmmac.", "x32.", &[Vector, Vector, Kept, Vector]),
    ("swmmac.", "", &[Vector, Vector, Kept, Vector, REUSE, REUSE]),
];

impl Matrix {
    pub(super) fn named(name: &str) -> Option<Self> {
        let shape = SHAPES.iter().position(|(start, part, _)| name.starts_with(start) && name.contains(part))?;
        // The intrinsics keep older names, which do not count the blocks. Those of full-rate bf16 end in `1k`.
        let (wanted, is_full_rate) = (name.trim_end_matches(".tied").trim_end_matches(".1k"), name.ends_with(".1k"));
        let sizes = wanted.split('.').find(|word| word.starts_with(|it: char| it.is_ascii_digit()))?;
        let mut sizes = sizes.split(|it: char| !it.is_ascii_digit()).map(|size| size.parse().ok());
        let (sizes, wanted) = ([sizes.next()??, sizes.next()??, sizes.next()??], wanted.replace('.', ""));
        let is_named = |op: &Op| {
            let words = op.name().as_bytes().split(|&byte| byte == b'_').skip(1);
            let mut words = words.filter(|word| !matches!(*word, b"2b" | b"4b" | b"16b" | b"gfx12"));
            words.try_fold(wanted.as_bytes(), <[u8]>::strip_prefix).is_some_and(<[u8]>::is_empty)
        };
        let mut found: Vec<Op> = Op::all().filter(|op| op.semantics().shape == sizes).filter(is_named).collect();
        if found.len() > 1 && name.starts_with("mfma.") {
            found.retain(|op| op.name().ends_with("_bf16") == is_full_rate);
        }
        Some(Self { operations: [*found.first()?, *found.last()?], shape: shape as u8 })
    }

    /// For a product with scales, the one without, which takes the first five of its operands.
    pub fn without_scales(self) -> Option<Self> {
        let rest = self.operations[0].name().strip_prefix("v_mfma_scale_")?;
        Self::named(&format!("mfma.{}", rest.replace('_', ".")))
    }

    /// Which operand is the index of a sparse product, if the instruction takes two dwords and reads one of them.
    pub fn wide_index(self) -> Option<usize> {
        let (start, _, roles) = SHAPES[usize::from(self.shape)];
        let is_wide = start.starts_with("swmmac.") && self.operations[0].semantics().shape[2] == 128;
        is_wide.then(|| Some(roles.iter().position(|&role| role == Kept)? + 1))?
    }

    pub fn is_mfma(self) -> bool {
        SHAPES[usize::from(self.shape)].0.starts_with("mfma.")
    }

    /// Whether it is one of RDNA's, which all lack the operands that CDNA5 has added.
    pub fn is_of_rdna(self) -> bool {
        !self.is_mfma() && !self.roles().iter().any(|&role| role == REUSE || role == Immediate(SumSigns))
    }

    pub(super) fn roles(self) -> &'static [Role] {
        SHAPES[usize::from(self.shape)].2
    }
}
