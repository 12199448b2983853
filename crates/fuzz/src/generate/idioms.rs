//! Shapes that the compiler matches as a whole, and that chance alone would seldom put together.

use super::Generator;
use crate::types::{Element, Ty};

impl Generator<'_> {
    pub(super) fn idiom(&mut self, ty: Ty, depth: u32) -> String {
        match (ty.is_int(), self.rng.u8(..5)) {
            (_, 0) => self.clamp(ty, depth),
            (true, 1) if ty.bits() >= 16 => self.packed_fields(ty, depth),
            (true, 2) => self.wide_product(ty, depth),
            (true, 3) if ty.bits() >= 32 => self.narrow_division(ty),
            (true, _) => self.chain(ty, depth),
            (false, 1) => self.contractible(ty),
            (false, 2) => self.fast_math(ty),
            (false, _) => self.float_choice(ty, depth),
        }
    }

    fn clamp(&mut self, ty: Ty, depth: u32) -> String {
        let [max, min] =
            if ty.is_int() { self.pick(&[["smax", "smin"], ["umax", "umin"]]) } else { ["maxnum", "minnum"] };
        let [low, high] = match self.rng.u8(..3) {
            0 if ty.is_int() => {
                self.pick(&[[0, 255], [-128, 127], [-32768, 32767]]).map(|bound: i128| ty.splat(bound as u128))
            }
            0 => [ty.splat(0), ty.one()],
            1 => [(); 2].map(|()| ty.random_constant(self.rng)),
            _ => [(); 2].map(|()| self.operand(ty)),
        };
        let mut steps = [(max, low), (min, high)];
        self.rng.shuffle(&mut steps);
        let value = self.term(ty, depth);
        steps.iter().fold(value, |value, (name, bound)| self.intrinsic(name, ty, &[&value, bound], ""))
    }

    /// Bytes or halves of several values, some of them spread with their sign, put side by side.
    fn packed_fields(&mut self, ty: Ty, depth: u32) -> String {
        let width = self.pick(&[8, 8, 16]);
        let count = (ty.bits() / width).min(8);
        (0..count).fold(ty.splat(0), |packed, place| {
            let (source, shift, from) =
                (self.term(ty, depth), self.pick(&["lshr", "ashr"]), self.rng.u32(..count) * width);
            let from = if self.one_in(6) { ty.bits() - 1 } else { from };
            let field = self.emit(format!("{shift} {ty} {source}, {}", ty.splat(from.into())));
            let field = if self.one_in(8) { field } else { self.masked(ty, &field, width) };
            let placed = self.emit(format!("shl {ty} {field}, {}", ty.splat((place * width).into())));
            self.emit(format!("or {ty} {packed}, {placed}"))
        })
    }

    /// A product of narrow factors, or its upper half, and a sum.
    fn wide_product(&mut self, ty: Ty, depth: u32) -> String {
        let narrow = ty.with_bits(self.pick(&[ty.bits() / 2, 24, 25]).min(ty.bits() - 1));
        let extension = self.pick(&["zext", "sext"]);
        let [left, right] = [(); 2].map(|()| {
            let (factor, extension) = (self.term(ty, depth), if self.one_in(6) { "zext" } else { extension });
            let factor = self.emit(format!("trunc {ty} {factor} to {narrow}"));
            self.emit(format!("{extension} {narrow} {factor} to {ty}"))
        });
        let product = self.emit(format!("mul {ty} {left}, {right}"));
        let (op, other) =
            if self.one_in(3) { ("lshr", ty.splat((ty.bits() / 2).into())) } else { ("add", self.operand(ty)) };
        self.emit(format!("{op} {ty} {product}, {other}"))
    }

    /// A division whose operands have about as many bits as a float has digits, and are often near their limit.
    fn narrow_division(&mut self, ty: Ty) -> String {
        let narrow = ty.with_bits(self.pick(&[16, 21, 22, 23, 24, 24, 25]));
        let (extension, op) = self.pick(&[("zext", "udiv"), ("zext", "urem"), ("sext", "sdiv"), ("sext", "srem")]);
        let [numerator, divisor] = [0, self.pick(&[1, 2, 4])].map(|set_bit| {
            let value = self.operand(ty);
            let value = self.emit(format!("trunc {ty} {value} to {narrow}"));
            let limit = self.pick(&[0, u128::MAX, 1 << (narrow.bits() - 1), (1 << (narrow.bits() - 1)) - 1]);
            let value = self.emit(format!("xor {narrow} {value}, {}", narrow.splat(limit)));
            let value = self.emit(format!("or {narrow} {value}, {}", narrow.splat(set_bit)));
            self.emit(format!("{extension} {narrow} {value} to {ty}"))
        });
        self.emit(format!("{op} {ty} {numerator}, {divisor}"))
    }

    /// Operations that are exact in any order, so that no flag may change more than the sign of a zero.
    fn fast_math(&mut self, ty: Ty) -> String {
        let mut value = self.small_whole(ty);
        for step in 0..self.rng.u32(1..4) {
            let flags = self.pick(&["fast", "nnan", "nsz", "nnan ninf nsz", "reassoc nsz", "arcp afn contract"]);
            let other = self.small_whole(ty);
            value = match self.pick(&[if step == 0 { "fmul" } else { "fsub" }, "fadd", "minnum", "maximum", "select"]) {
                op @ ("fmul" | "fsub" | "fadd") => self.emit(format!("{op} {flags} {ty} {value}, {other}")),
                "select" => {
                    let predicate = self.pick(&["olt", "uge", "one", "ueq"]);
                    let holds = self.emit(format!("fcmp {flags} {predicate} {ty} {value}, {other}"));
                    self.emit(format!("select {flags} {} {holds}, {ty} {value}, {ty} {other}", ty.with_bits(1)))
                }
                name => {
                    self.emit(format!("call {flags} {ty} @llvm.{name}.{}({ty} {value}, {ty} {other})", ty.suffix()))
                }
            };
        }
        let integer = ty.with_bits(32);
        let whole = self.emit(format!("fptosi {ty} {value} to {integer}"));
        self.emit(format!("sitofp {integer} {whole} to {ty}"))
    }

    /// Logic and sums over three values, each used as often as chance has it.
    fn chain(&mut self, ty: Ty, depth: u32) -> String {
        let mut values = vec![self.term(ty, depth), self.operand(ty), self.operand(ty), ty.splat(u128::MAX)];
        let mut latest = values[0].clone();
        for _ in 0..self.rng.u32(2..6) {
            let (op, other) = (self.pick(&["and", "or", "xor", "xor", "add"]), self.pick(&values));
            let start = if self.one_in(4) { self.pick(&values) } else { latest };
            latest = self.emit(format!("{op} {ty} {start}, {other}"));
            values.push(latest.clone());
        }
        latest
    }

    /// From -8 to 7.
    pub(super) fn small_whole(&mut self, ty: Ty) -> String {
        let (integer, narrow) = (ty.with_bits(32), ty.with_bits(4));
        let bits = self.operand(integer);
        let bits = self.emit(format!("trunc {integer} {bits} to {narrow}"));
        self.emit(format!("sitofp {narrow} {bits} to {ty}"))
    }

    /// A product and a sum that are exact, so that it does not matter whether they are fused.
    fn contractible(&mut self, ty: Ty) -> String {
        let [left, right, addend] = [(); 3].map(|()| {
            let half = Ty { element: Element::Half, ..ty };
            let source = if ty.bits() > 16 && self.rng.bool() { half } else { ty };
            let value = self.small_whole(source);
            let value = if self.one_in(4) { self.emit(format!("fneg {source} {value}")) } else { value };
            if source == ty { value } else { self.emit(format!("fpext {source} {value} to {ty}")) }
        });
        if self.rng.bool() {
            return self.intrinsic("fmuladd", ty, &[&left, &right, &addend], "");
        }
        let mut terms = [self.emit(format!("fmul contract {ty} {left}, {right}")), addend];
        self.rng.shuffle(&mut terms);
        let op = self.pick(&["fadd", "fsub"]);
        self.emit(format!("{op} contract {ty} {}, {}", terms[0], terms[1]))
    }

    /// A choice between the two values that were compared, which is a minimum only for some NaNs and zeros.
    fn float_choice(&mut self, ty: Ty, depth: u32) -> String {
        let mut values = [self.term(ty, depth), self.operand(ty)];
        let predicate = self.pick(&["olt", "ole", "ogt", "oge", "ult", "ule", "ugt", "uge"]);
        let condition = self.emit(format!("fcmp {predicate} {ty} {}, {}", values[0], values[1]));
        self.rng.shuffle(&mut values);
        self.emit(format!("select {} {condition}, {ty} {}, {ty} {}", ty.with_bits(1), values[0], values[1]))
    }
}
