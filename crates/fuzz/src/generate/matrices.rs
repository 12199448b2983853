//! Matrix products of small whole numbers, which are exact in any order. A program has one kind, and gathers its results
//! in accumulators that live through its branches and loops.

use super::{Abilities, Generator};
use crate::types::{Element, Ty};
use wavelift_ir::Native;
use wavelift_isa::Feature;

#[derive(Clone, Copy)]
pub(super) struct Product {
    name: &'static str,
    /// What the factors are made of, and the type as which they are passed.
    element: Element,
    factor: Ty,
    pub sum: Ty,
    blocks: u32,
}

impl Product {
    pub(super) fn all(abilities: Abilities) -> Vec<Self> {
        use Element::*;
        let ty = |element, lanes| Ty { element, lanes };
        let (size, is_gfx12) =
            (abilities.wave_size, abilities.has(Feature::Wmma) && !abilities.has(Feature::RepeatedFactors));
        // Before GFX12, each group of 16 lanes holds the whole of both factors.
        let (items, sums) = (if is_gfx12 { 256 / size } else { 16 }, 256 / size);
        let rows = [
            ("mfma.f32.32x32x1f32", Float, ty(Float, 1), ty(Float, 32), 2),
            ("mfma.f32.16x16x1f32", Float, ty(Float, 1), ty(Float, 16), 4),
            ("mfma.f32.4x4x1f32", Float, ty(Float, 1), ty(Float, 4), 16),
            ("mfma.f32.16x16x4f32", Float, ty(Float, 1), ty(Float, 4), 1),
            ("mfma.f32.4x4x4f16", Half, ty(Half, 4), ty(Float, 4), 16),
            ("mfma.f32.32x32x8f16", Half, ty(Half, 4), ty(Float, 16), 1),
            ("mfma.f32.16x16x16f16", Half, ty(Half, 4), ty(Float, 4), 1),
            ("mfma.f32.16x16x32.f16", Half, ty(Half, 8), ty(Float, 4), 1),
            ("mfma.f32.16x16x8bf16", BFloat, ty(Int(16), 2), ty(Float, 4), 1),
            ("mfma.f32.16x16x16bf16.1k", BFloat, ty(Int(16), 4), ty(Float, 4), 1),
            ("mfma.i32.4x4x4i8", Int(8), Ty::I32, ty(Int(32), 4), 16),
            ("mfma.i32.16x16x16i8", Int(8), Ty::I32, ty(Int(32), 4), 1),
            ("mfma.i32.32x32x16.i8", Int(8), Ty::int(64), ty(Int(32), 16), 1),
            ("mfma.f64.16x16x4f64", Double, ty(Double, 1), ty(Double, 4), 1),
            ("wmma.f32.16x16x16.f16", Half, ty(Half, items), ty(Float, sums), 1),
            ("wmma.f32.16x16x16.bf16", BFloat, ty(Int(16), items), ty(Float, sums), 1),
            ("wmma.i32.16x16x16.iu8", Int(8), ty(Int(32), items / 4), ty(Int(32), sums), 1),
            ("wmma.f32.16x16x4.f32", Float, ty(Float, 2), ty(Float, 8), 1),
            ("wmma.f32.16x16x32.f16", Half, ty(Half, 16), ty(Float, 8), 1),
            ("wmma.f32.16x16x32.bf16", BFloat, ty(BFloat, 16), ty(Float, 8), 1),
            ("wmma.i32.16x16x64.iu8", Int(8), ty(Int(32), 8), ty(Int(32), 8), 1),
        ];
        let exists =
            |name| Native::named(name).is_some_and(|it| it.operations().iter().any(|&op| abilities.has_op(op)));
        // CDNA5's assembler still knows the products of RDNA.
        let is_bygone = |name: &str| name.contains("x16x16.") && abilities.has(Feature::CoexecutingMatrices);
        let known = rows.into_iter().filter(|row| exists(row.0) && !is_bygone(row.0));
        known.map(|(name, element, factor, sum, blocks)| Self { name, element, factor, sum, blocks }).collect()
    }
}

impl Generator<'_> {
    /// Floats lie between 4 and 7, with either sign.
    fn factor(&mut self, product: Product) -> String {
        let dwords = Ty { lanes: product.factor.bytes() / 4, ..Ty::I32 };
        let must_repeat = self.plan.abilities.has(Feature::RepeatedFactors);
        let bits = if must_repeat {
            let (row, stride) = (self.masked(Ty::I32, "%id", 4), self.pick(&[4, 8, 12]));
            let place = self.emit(format!("getelementptr [{stride} x i8], ptr addrspace(4) %table, i32 {row}"));
            self.emit(format!("load {dwords}, ptr addrspace(4) {place}, align 4"))
        } else if dwords.lanes == 1 {
            self.operand(Ty::I32)
        } else {
            (0..dwords.lanes).fold("poison".to_owned(), |whole, at| {
                let dword = self.operand(Ty::I32);
                self.emit(format!("insertelement {dwords} {whole}, i32 {dword}, i32 {at}"))
            })
        };
        let (ty, kept, set): (Ty, u128, u128) = match product.element {
            Element::Half => (dwords, 0x8300_8300, 0x4400_4400),
            Element::BFloat => (dwords, 0x8060_8060, 0x4080_4080),
            Element::Float => (dwords, 0x8060_0000, 0x4080_0000),
            Element::Double => (Ty::int(64), 0x800c << 48, 0x4010 << 48),
            Element::Int(_) => (dwords, u128::MAX, 0),
        };
        let bits = self.emit(format!("bitcast {dwords} {bits} to {ty}"));
        let bits = self.emit(format!("and {ty} {bits}, {}", ty.splat(kept)));
        let bits = self.emit(format!("or {ty} {bits}, {}", ty.splat(set)));
        format!("{} {}", product.factor, self.emit(format!("bitcast {ty} {bits} to {}", product.factor)))
    }

    pub(super) fn matrix(&mut self) -> Option<()> {
        let (product, accumulator) = (self.plan.product?, self.rng.choice(self.accumulators.clone())?);
        let (Product { name, sum, .. }, mut addend) = (product, self.read(accumulator));
        if !self.has_full_wave() || self.one_in(4) {
            let (index, variable) = (self.lane_index(sum), self.variable(|ty| ty == Ty::I32));
            let item = self.emit(format!("extractelement {sum} {addend}, i32 {index}"));
            if !sum.is_int() {
                self.emit(format!("fptosi {} {item} to i32", sum.scalar()));
            }
            self.end(variable);
            return Some(());
        }
        if self.one_in(5) {
            addend = if self.rng.bool() || sum.is_int() { sum.splat(0) } else { sum.one() };
        }
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            let (a, b) = (self.factor(product), self.factor(product));
            let has_hints = self.plan.abilities.has(Feature::CoexecutingMatrices);
            let hints =
                if has_hints { format!(", i1 {}, i1 {}", self.rng.bool(), self.rng.bool()) } else { String::new() };
            let call = if name.starts_with("mfma") {
                let broadcast = self.rng.u32(..=product.blocks.ilog2());
                format!("({a}, {b}, {sum} {addend}, i32 {broadcast}, i32 {}, i32 0)", self.rng.u32(..1 << broadcast))
            } else if sum.is_int() {
                let (a_is_signed, b_is_signed) = (self.rng.bool(), self.rng.bool());
                let types = format!(".{}.{}", sum.suffix(), product.factor.suffix());
                format!("{types}(i1 {a_is_signed}, {a}, i1 {b_is_signed}, {b}, {sum} {addend}{hints}, i1 false)")
            } else if has_hints {
                let (signs, negates) = (self.pick(&[0, 0, 1, 2, 3]), self.one_in(4));
                let types = format!(".{}.{}", sum.suffix(), product.factor.suffix());
                format!("{types}(i1 {negates}, {a}, i1 false, {b}, i16 {signs}, {sum} {addend}{hints})")
            } else {
                format!(".{}.{}({a}, {b}, {sum} {addend})", sum.suffix(), product.factor.suffix())
            };
            addend = self.emit(format!("call {sum} @llvm.amdgcn.{name}{call}"));
        }
        let written = self.rng.choice(self.accumulators.clone());
        self.end(written);
        Some(())
    }
}
