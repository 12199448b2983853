//! Known bits and sign bits: a side table that is filled as values are made, so that a query never walks operands.

mod bits;

pub use bits::{Known, low_bits};

use crate::{Attributes, Block, Body, Cfg, EdgeRef, EntityRef, Exit, Flags, IntPredicate, Intrinsic, Op, Type, Value};

/// Guesses at a loop's parameter get weaker each round; after so many, nothing is claimed.
const INDUCTION_ROUNDS: usize = 3;
const MAX_WAVE_SIZE: u64 = 64;
/// No stack slot lies higher than this in a lane's private memory.
const MAX_PRIVATE_ADDRESS: u64 = (1 << 21) - 1;

#[derive(Clone, Debug)]
pub struct KnownBits {
    /// An entry of width zero has not been learnt.
    table: Vec<Known>,
    workgroup_size: [u32; 3],
}

impl KnownBits {
    /// A table that knows only constants so far.
    pub fn new(attributes: &Attributes) -> Self {
        let workgroup_size = attributes.required_workgroup_size.unwrap_or([attributes.max_workgroup_size(); 3]);
        Self { table: Vec::new(), workgroup_size }
    }

    /// The table for a whole body.
    pub fn of(body: &Body, attributes: &Attributes) -> Self {
        let mut known = Self::new(attributes);
        known.table.resize(body.value_count(), Known::default());
        let cfg = Cfg::new(body);
        for &block in cfg.order() {
            for (index, &parameter) in body.blocks[block].parameters.iter().enumerate() {
                let facts = known.infer_parameter(body, &cfg, block, index);
                known.set(parameter, facts);
            }
            for &value in &body.blocks[block].insts {
                known.learn(body, value);
            }
        }
        known
    }

    #[inline]
    pub fn get(&self, body: &Body, value: Value) -> Known {
        match self.table.get(value.index()) {
            Some(&known) if known.width() != 0 => known,
            _ => unlisted(body, value),
        }
    }

    #[inline]
    pub fn set(&mut self, value: Value, known: Known) {
        if self.table.len() <= value.index() {
            self.table.resize(value.index() + 64, Known::default());
        }
        self.table[value.index()] = known;
    }

    /// Makes room for so many values in all.
    pub fn reserve(&mut self, values: usize) {
        self.table.resize(values.max(self.table.len()), Known::default());
    }

    /// Works out an instruction's entry from those of its operands.
    pub fn learn(&mut self, body: &Body, value: Value) {
        self.set(value, self.infer_value(body, value));
    }

    fn infer_value(&self, body: &Body, value: Value) -> Known {
        let inst = &body[value];
        self.infer(body, inst.op, inst.ty, body.operands(value), inst.flags)
    }

    /// What holds for a block's parameter.
    pub fn infer_parameter(&mut self, body: &Body, cfg: &Cfg, block: Block, index: usize) -> Known {
        let known = self.induce(body, cfg, block, index);
        let Some(bound) = self.counter_bound(body, cfg.incoming(block), index, known) else { return known };
        let known = known.with_leading_zeros(Known::at_most(known.width(), bound).leading_zeros());
        self.set(body.blocks[block].parameters[index], known);
        known
    }

    /// The most that a parameter can be, if it is a counter that the loop's only back edge compares with a limit.
    fn counter_bound(&self, body: &Body, incoming: &[EdgeRef], index: usize, known: Known) -> Option<u64> {
        let &[entry, back] = incoming else { return None };
        let Exit::Branch(condition) = body.blocks[back.source].terminator.exit else { return None };
        let (start, next) = (body.edge(entry).arguments[index], body.edge(back).arguments[index]);
        let (Op::ICmp(predicate), &[compared, limit]) = (body[condition].op, body.operands(condition)) else {
            return None;
        };
        if compared != next || !body[next].ty.is_int() || known.width() > Known::MAX_WIDTH {
            return None;
        }
        let (first, end) = (self.get(body, start).unsigned_max(), self.get(body, limit).unsigned_max());
        let is_below = match if back.index == 0 { predicate } else { predicate.inverse() } {
            IntPredicate::ULt => true,
            IntPredicate::SLt => known.is_non_negative(),
            IntPredicate::Ne => {
                let (counter, step) = body.with_constant(next, Op::Add)?;
                let distance = body.constant_bits(limit)?.checked_sub(body.constant_bits(start)?)?;
                let is_own = body.blocks[body.edge(back).target].parameters[index] == counter;
                is_own && distance > 0 && distance.is_multiple_of(step)
            }
            _ => false,
        };
        is_below.then(|| first.max(end.saturating_sub(1)) as u64)
    }

    /// What comes in along a back edge is looked at one operation deep, on the assumption that the guess so far held on
    /// the previous trip.
    fn induce(&mut self, body: &Body, cfg: &Cfg, block: Block, index: usize) -> Known {
        let parameter = body.blocks[block].parameters[index];
        let nothing = Known::nothing(body[parameter].ty.bits());
        let arguments = |backward| {
            let edges = cfg.incoming(block).iter();
            let edges = edges.filter(move |edge| (cfg.position(edge.source) >= cfg.position(block)) == backward);
            edges.map(|&edge| body.edge(edge).arguments[index])
        };
        let mut guess = arguments(false).map(|value| self.get(body, value)).reduce(Known::either).unwrap_or(nothing);
        for round in 0..INDUCTION_ROUNDS {
            self.set(parameter, guess);
            let next = |value: Value| match body[value].op.is_floating() {
                true => self.get(body, value),
                false => self.infer_value(body, value),
            };
            let weaker = arguments(true).map(next).fold(guess, Known::either);
            if weaker.zeros == guess.zeros && weaker.ones == guess.ones && weaker.sign_bits() == guess.sign_bits() {
                return guess;
            }
            // A counter would lose one bit a round, so go straight to what counting can keep.
            let sign = low_bits(nothing.width()) & !low_bits(nothing.width() - 1);
            guess = if round == 0 { weaker } else { weaker.only(low_bits(weaker.trailing_zeros()) | sign) };
        }
        self.set(parameter, nothing);
        nothing
    }

    /// What would be known of this instruction's result.
    pub fn infer(&self, body: &Body, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Known {
        let width = ty.bits();
        if width > Known::MAX_WIDTH || width == 0 {
            return Known::nothing(width);
        }
        let of = |index: usize| self.get(body, operands[index]);
        let is_shaped = |index: usize| !body[operands[index]].ty.is_aggregate();
        match op {
            Op::Bitcast | Op::LaneCopy => of(0),
            Op::Select => of(1).either(of(2)),
            Op::Build => (1..operands.len()).map(of).fold(of(0), Known::below),
            Op::Extract(lane) if is_shaped(0) => of(0).field(lane * width, width),
            _ if !ty.is_int() || ty.is_vector() => Known::nothing(width),
            Op::Load(access) if access.narrow_bytes != 0 => {
                Known::at_most(width, low_bits(8 * u32::from(access.narrow_bytes)))
            }
            Op::Trunc => of(0).field(0, width),
            Op::ZExt => of(0).zero_extended(width),
            Op::SExt => of(0).sign_extended(width),
            Op::AnyExt => of(0).any_extended(width),
            Op::SignExtendLow(bits) => of(0).field(0, bits.into()).sign_extended(width),
            Op::CountLeadingZeros | Op::CountTrailingZeros if flags.contains(Flags::NONZERO) => Known::nothing(width),
            Op::CountLeadingZeros | Op::CountTrailingZeros | Op::CountOnes => Known::at_most(width, width.into()),
            Op::Abs => Known::nothing(width).with_leading_zeros(of(0).sign_bits() - 1),
            Op::Intrinsic(intrinsic) => self.infer_intrinsic(intrinsic, width, of),
            _ if operands.len() == 2 && body[operands[0]].ty == ty => infer_binary(op, of(0), of(1), flags),
            _ => Known::nothing(width),
        }
    }

    fn infer_intrinsic(&self, intrinsic: Intrinsic, width: u32, of: impl Fn(usize) -> Known) -> Known {
        let id = |dimension: usize| Known::at_most(width, self.workgroup_size[dimension].saturating_sub(1).into());
        match intrinsic {
            Intrinsic::WorkitemIdX => id(0),
            Intrinsic::WorkitemIdY => id(1),
            Intrinsic::WorkitemIdZ => id(2),
            Intrinsic::WavefrontSize => Known::at_most(width, MAX_WAVE_SIZE),
            // The last lane counts all 32 bits of the low half, and 31 of the high half.
            Intrinsic::MbcntLo => Known::at_most(width, of(1).unsigned_max() as u64 + 32),
            Intrinsic::MbcntHi => Known::at_most(width, of(1).unsigned_max() as u64 + 31),
            Intrinsic::KernargSegmentPtr => Known::new(width, 15, 0),
            Intrinsic::ImplicitArgPtr | Intrinsic::DispatchPtr | Intrinsic::QueuePtr => Known::new(width, 3, 0),
            Intrinsic::MulU24 | Intrinsic::MulI24 => {
                let extend = if intrinsic == Intrinsic::MulU24 { Known::zero_extended } else { Known::sign_extended };
                let [left, right] = [0, 1].map(|index| extend(of(index).field(0, 24), width));
                left.product(right)
            }
            Intrinsic::Perm if let Some(selectors) = of(2).constant() => {
                let source = of(1).below(of(0));
                let byte = |selector: u8| match selector {
                    ..8 => source.field(8 * u32::from(selector), 8),
                    12 => Known::exactly(8, 0),
                    _ => Known::nothing(8),
                };
                let [lowest, others @ ..] = (selectors as u32).to_le_bytes().map(byte);
                others.into_iter().fold(lowest, Known::below)
            }
            Intrinsic::UBfe if let Some(bits) = of(2).constant() => {
                Known::at_most(width, low_bits(bits as u32 % width))
            }
            _ => Known::nothing(width),
        }
    }
}

#[inline]
fn unlisted(body: &Body, value: Value) -> Known {
    let width = body[value].ty.bits();
    match body[value].op {
        Op::Const(bits) => Known::exactly(width, bits),
        Op::SlotAddress(_) => Known::at_most(width, MAX_PRIVATE_ADDRESS),
        _ => Known::nothing(width),
    }
}

fn infer_binary(op: Op, left: Known, right: Known, flags: Flags) -> Known {
    let width = left.width();
    let nothing = Known::nothing(width);
    let stays_positive = flags.contains(Flags::NO_SIGNED_WRAP) && left.is_non_negative() && right.is_non_negative();
    let amount = || right.constant().filter(|&amount| amount < width.into()).map(|amount| amount as u32);
    let more_zeros = || left.leading_zeros().max(right.leading_zeros());
    match op {
        Op::And => left.and(right),
        Op::Or => left.or(right),
        Op::Xor => left.xor(right),
        Op::Add => left.sum(right, 0).with_leading_zeros(stays_positive.into()),
        Op::Sub if flags.contains(Flags::NO_UNSIGNED_WRAP) => {
            left.sum(right.inverted(), 1).with_leading_zeros(left.leading_zeros())
        }
        Op::Sub => left.sum(right.inverted(), 1),
        Op::Mul => left.product(right).with_leading_zeros(stays_positive.into()),
        Op::UMulHigh => nothing.with_leading_zeros(left.leading_zeros() + right.leading_zeros()),
        Op::UDiv | Op::USubSat => nothing.with_leading_zeros(left.leading_zeros()),
        Op::URem => nothing.with_leading_zeros(more_zeros()),
        Op::Shl if let Some(amount) = amount() => {
            let keeps_sign = flags.contains(Flags::NO_SIGNED_WRAP) && left.is_non_negative();
            left.shifted_left(amount).with_leading_zeros(keeps_sign.into())
        }
        Op::Shl => {
            let farthest = right.unsigned_max().min(width.into()) as u32;
            Known::new(width, low_bits(left.trailing_zeros()), 0)
                .with_leading_zeros(left.leading_zeros().saturating_sub(farthest))
        }
        Op::LShr if let Some(amount) = amount() => left.field(amount, width - amount).zero_extended(width),
        Op::LShr => nothing.with_leading_zeros(left.leading_zeros()),
        Op::AShr if let Some(amount) = amount() => left.field(amount, width - amount).sign_extended(width),
        Op::AShr => nothing.with_leading_zeros(left.leading_zeros()).with_sign_bits(left.sign_bits()),
        Op::UMin => left.either(right).with_leading_zeros(more_zeros()),
        Op::SMax => left.either(right).with_leading_zeros((more_zeros() > 0).into()),
        Op::UMax | Op::SMin => left.either(right),
        _ => nothing,
    }
}
