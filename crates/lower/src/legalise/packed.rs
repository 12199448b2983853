//! Arithmetic on several lanes at once: pairs with the target's packed instructions, and four bytes with two of those.

use super::Legaliser;
use super::pieces::{Piece, Pieces, Values, has_narrow_lanes, is_contiguous};
use wavelift_ir::{Block, Flags, Intrinsic, Op, Type, Value};
use wavelift_isa::{Feature, op};

const SHORT_PAIR: Type = Type::I16.vector(2);
/// Makes `Perm` take the high bytes of two pairs in turn.
const INTERLEAVED_HIGH_BYTES: u128 = 0x0703_0501;
/// The most parameters of a block whose bytes may travel apart.
const MOST_PARAMETERS: usize = 32;

impl Legaliser<'_> {
    pub(super) fn has_packed(&self, op: Op, element: Type) -> bool {
        use Op::*;
        match element {
            Type::I16 => {
                self.target.has(Feature::Vop3p)
                    && (matches!(op, Add | Sub | Mul | Shl | LShr | AShr | SMin | SMax | UMin | UMax | Abs)
                        || matches!(op, UAddSat | SAddSat | USubSat | SSubSat | FunnelShl | FunnelShr))
            }
            Type::F16 => {
                self.target.has(Feature::Vop3p)
                    && matches!(
                        op,
                        FAdd | FSub | FMul | Fma | FNeg | FAbs | MinNum | MaxNum | Minimum | Maximum | Canonicalize
                    )
            }
            Type::BF16 => self.target.has_op(op::V_PK_FMA_BF16) && matches!(op, FAdd | FSub | FMul | Fma),
            Type::F32 => self.target.has(Feature::PackedF32) && matches!(op, FAdd | FSub | FMul | Fma),
            _ => false,
        }
    }

    /// Two lanes of an operation that [`Self::has_packed`].
    pub(super) fn packed(&mut self, op: Op, element: Type, pairs: &[[Piece; 2]], flags: Flags) -> [Piece; 2] {
        let (ty, width) = (element.vector(2), element.bits());
        let mut operands = Values::new();
        for pair in pairs {
            operands.push(match element {
                Type::F32 => self.tuple(pair, element),
                _ if pair[0].offset.is_multiple_of(32) && is_contiguous(pair, width) => self.lane(pair[0], Type::I32),
                // Instructions can pick halves themselves, which this form shows best.
                _ => {
                    let halves = pair.map(|piece| self.lane(piece, Type::F16));
                    let built = self.new.emit(Op::Build, Type::F16.vector(2), &halves);
                    self.cast(built, Type::I32)
                }
            });
        }
        let result = match (op, &operands[..]) {
            _ if element == Type::I16 => self.on_shorts(op, &operands),
            (Op::FAbs, &[pair]) => self.new.binary_with_constant(Op::And, pair, 0x7fff_7fff),
            _ => {
                operands.iter_mut().for_each(|operand| *operand = self.cast(*operand, ty));
                if op == Op::FSub {
                    operands[1] = self.new.unary(Op::FNeg, operands[1]);
                }
                self.new.emit_with(if op == Op::FSub { Op::FAdd } else { op }, ty, &operands, flags)
            }
        };
        [0, width].map(|offset| Piece { value: result, offset })
    }

    fn both_shorts(&mut self, bits: u16) -> Value {
        self.new.constant(Type::I32, u128::from(bits) * 0x1_0001)
    }

    /// An operation on both halves of dwords.
    fn on_shorts(&mut self, op: Op, dwords: &[Value]) -> Value {
        match (op, dwords) {
            (Op::Abs, &[pair]) => {
                let zero = self.both_shorts(0);
                let negated = self.on_shorts(Op::Sub, &[zero, pair]);
                self.on_shorts(Op::SMax, &[pair, negated])
            }
            (Op::FunnelShl | Op::FunnelShr, &[high, low, amount]) => {
                let mut sides = [(Op::Shl, high), (Op::LShr, low)];
                sides.rotate_left((op == Op::FunnelShr).into());
                let ([(near_op, near), (far_op, far)], [one, last]) = (sides, [1, 15].map(|it| self.both_shorts(it)));
                let amount = self.new.binary(Op::And, amount, last);
                let (rest, far) = (self.new.binary(Op::Xor, amount, last), self.on_shorts(far_op, &[far, one]));
                let (near, far) = (self.on_shorts(near_op, &[near, amount]), self.on_shorts(far_op, &[far, rest]));
                self.new.binary(Op::Or, near, far)
            }
            _ => {
                let pairs: Values = dwords.iter().map(|&dword| self.cast(dword, SHORT_PAIR)).collect();
                let result = self.new.emit(op, SHORT_PAIR, &pairs);
                self.cast(result, Type::I32)
            }
        }
    }

    /// Whether these vectors have narrow lanes that already share dwords, or that are constant.
    pub(super) fn are_packed(&self, vectors: &[Value]) -> bool {
        let ty = self.old[vectors[0]].ty;
        let is_packed = |&vector: &Value| {
            let start = &self.pieces(vector)[..2];
            is_contiguous(start, ty.element_bits()) || start.iter().all(|it| self.new.body[it.value].op.is_constant())
        };
        has_narrow_lanes(ty) && vectors.iter().all(is_packed)
    }

    /// Calls `compute` with the first dword of each vector, then with the second, and so on.
    pub(super) fn dword_by_dword(
        &mut self,
        vectors: &[Value],
        compute: impl Fn(&mut Self, &[Value]) -> Value,
    ) -> Pieces {
        let sources: Vec<Pieces> = vectors.iter().map(|&vector| self.dwords_of(vector)).collect();
        let (mut results, mut pieces) = (Pieces::new(), Pieces::new());
        for index in 0..sources[0].len() {
            let dwords: Values = sources.iter().map(|source| self.lane(source[index], Type::I32)).collect();
            results.push(Piece::whole(compute(self, &dwords)));
        }
        self.unpack(&results, self.old[vectors[0]].ty, &mut pieces);
        pieces
    }

    /// An operation on vectors of narrow lanes, if it is cheaper on their dwords than lane by lane.
    pub(super) fn on_whole_dwords(&mut self, op: Op, operands: &[Value]) -> Option<Pieces> {
        use Op::*;
        let ty = Some(self.old[*operands.first()?].ty).filter(|&ty| has_narrow_lanes(ty))?;
        let has_bytes = ty.element() == Type::I8 && ty.lanes() >= 3;
        let has_shorts = has_bytes && self.target.has(Feature::Vop3p);
        let amount = operands.get(1).and_then(|&amounts| self.splat(amounts)).filter(|&amount| amount < 8);
        match (op, amount) {
            (And | Or | Xor, _) if self.are_packed(operands) => {
                Some(self.dword_by_dword(operands, |this, dwords| this.new.emit(op, Type::I32, dwords)))
            }
            (Shl | LShr | AShr, Some(amount))
                if (has_shorts || has_bytes && op != AShr) && self.are_packed(operands) =>
            {
                Some(self.dword_by_dword(&operands[..1], |this, dwords| this.shift_bytes(op, dwords[0], amount as u16)))
            }
            (Add | Sub | Mul | SMin | SMax | UMin | UMax | Abs | UAddSat | SAddSat | USubSat | SSubSat, _)
                if has_shorts && self.are_packed(operands) =>
            {
                Some(self.dword_by_dword(operands, |this, dwords| this.on_bytes(op, dwords)))
            }
            _ => None,
        }
    }

    /// The dword of four pieces of the given widths, if each is a loaded byte. A load can fill either half of a
    /// register, so the even and the odd bytes each pair up for nothing.
    pub(super) fn loaded_bytes(&mut self, pieces: impl Iterator<Item = (Piece, u32)>) -> Option<Value> {
        let loaded = |(piece, width): (Piece, u32)| match self.new.body[piece.value].op {
            Op::Load(access) if access.narrow_bytes == 1 && (piece.offset, width) == (0, 8) => Some(piece.value),
            _ => None,
        };
        let bytes: Values = pieces.map(loaded).collect::<Option<_>>().filter(|_| self.target.has(Feature::Vop3p))?;
        let mut join = |low, high, at| {
            let raised = self.new.shift(Op::Shl, high, at);
            self.new.binary(Op::Or, raised, low)
        };
        let (even, odd) = (join(bytes[0], bytes[2], 16), join(bytes[1], bytes[3], 16));
        Some(join(even, odd, 8))
    }

    /// Whether an edge into a join gives this short vector a byte that has just been loaded. Its lanes then travel apart,
    /// since packing them would wait for the load within its arm.
    pub(super) fn gets_loaded_bytes(&self, block: Block, parameter: Value) -> bool {
        let (ty, parameters) = (self.old[parameter].ty, &self.old.blocks[block].parameters);
        let edges @ &[_, _] = self.outline.cfg.incoming(block) else { return false };
        let is_short =
            ty.is_vector() && ty.element() == Type::I8 && ty.lanes() <= 16 && parameters.len() <= MOST_PARAMETERS;
        let is_loaded = |&lane: &Value| self.old[lane].ty == Type::I8 && matches!(self.old[lane].op, Op::Load(_));
        is_short
            && parameters.iter().position(|&it| it == parameter).is_some_and(|at| {
                edges.iter().map(|&edge| self.old.edge(edge).arguments[at]).any(|argument| {
                    matches!(self.old[argument].op, Op::Insert(_) | Op::Build)
                        && self.old.operands(argument).iter().any(is_loaded)
                })
            })
    }

    /// The constant in every lane.
    fn splat(&self, vector: Value) -> Option<u128> {
        let (first, others) = self.pieces(vector).split_first()?;
        self.new.body.constant_bits(first.value).filter(|_| first.offset == 0 && others.iter().all(|it| it == first))
    }

    fn shift_bytes(&mut self, op: Op, dword: Value, amount: u16) -> Value {
        if op == Op::AShr {
            let (even, amounts) = (self.new.shift(Op::Shl, dword, 8), self.both_shorts(amount));
            let results = [even, dword].map(|pair| self.on_shorts(op, &[pair, amounts]));
            return self.interleave(results);
        }
        let kept = if op == Op::Shl { u8::MAX << amount } else { u8::MAX >> amount };
        let shifted = self.new.shift(op, dword, amount.into());
        self.new.binary_with_constant(Op::And, shifted, u128::from(kept) * 0x0101_0101)
    }

    /// In the high byte of a 16-bit lane, a byte compares, wraps and saturates as it should.
    fn on_bytes(&mut self, op: Op, dwords: &[Value]) -> Value {
        let [eight, high_bytes] = [8, 0xff00].map(|bits| self.both_shorts(bits));
        let results = [false, true].map(|is_odd| {
            let prepare = |(index, &dword): (usize, &Value)| {
                // What lies in the low bytes must not carry into the high ones.
                let must_be_clean = match op {
                    Op::SMin | Op::SMax | Op::UMin | Op::UMax => false,
                    Op::Add | Op::Sub => index == 1,
                    _ => true,
                };
                match (op == Op::Mul && index == 1, is_odd, must_be_clean) {
                    (true, true, _) => self.new.shift(Op::LShr, dword, 8),
                    (true, false, _) | (false, true, false) => dword,
                    (false, true, true) => self.new.binary(Op::And, dword, high_bytes),
                    (false, false, true) if !self.new.body[dword].op.is_constant() => {
                        self.on_shorts(Op::Shl, &[dword, eight])
                    }
                    (false, false, _) => {
                        let raised = self.new.shift(Op::Shl, dword, 8);
                        if must_be_clean { self.new.binary(Op::And, raised, high_bytes) } else { raised }
                    }
                }
            };
            let pairs: Values = dwords.iter().enumerate().map(prepare).collect();
            self.on_shorts(op, &pairs)
        });
        self.interleave(results)
    }

    fn interleave(&mut self, [even, odd]: [Value; 2]) -> Value {
        let selectors = self.new.constant(Type::I32, INTERLEAVED_HIGH_BYTES);
        self.new.intrinsic(Intrinsic::Perm, Type::I32, &[odd, even, selectors])
    }
}
