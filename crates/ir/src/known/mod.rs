//! Known bits and sign bits: a side table that is filled as values are made, so that a query never walks operands.

mod bits;
mod lazy;

pub use bits::{Known, low_bits};
pub use lazy::LazyKnownBits;

use crate::{Attributes, Block, Body, Cfg, EdgeRef, EntityRef, Exit, Flags, IntPredicate, Intrinsic, Op, Type, Value};

/// Guesses at a loop's parameter get weaker each round; after so many, nothing is claimed.
const INDUCTION_ROUNDS: usize = 3;
const MAX_WAVE_SIZE: u64 = 64;
/// No stack slot lies higher than this in a lane's private memory.
const MAX_PRIVATE_ADDRESS: u64 = (1 << 21) - 1;

#[derive(Clone, Debug)]
pub struct KnownBits {
    /// For each value, its index in `facts`. Of most nothing is known, and those have no entry.
    indices: Vec<u32>,
    facts: Vec<Known>,
    workgroup_size: [u32; 3],
}

/// The `indices` that a table had at the end of a walk.
#[derive(Default)]
pub(crate) struct Entries(Vec<u32>);

const NO_ENTRY: u32 = u32::MAX;

impl KnownBits {
    /// A table that knows only constants so far, with room for so many values.
    pub fn new(attributes: &Attributes, values: usize) -> Self {
        let workgroup_size = attributes.required_workgroup_size.unwrap_or([attributes.max_workgroup_size(); 3]);
        Self {
            indices: vec![NO_ENTRY; values],
            facts: Vec::with_capacity((values / 2).min(values / 8 + 256)),
            workgroup_size,
        }
    }

    /// The table for a whole body.
    pub fn of(body: &Body, attributes: &Attributes) -> Self {
        let (mut known, cfg) = (Self::new(attributes, body.value_count()), &Cfg::new(body));
        for &block in cfg.order() {
            for (index, &parameter) in body.blocks[block].parameters.iter().enumerate() {
                if body[parameter].ty.bits() <= Known::MAX_WIDTH {
                    known.learn_parameter(body, cfg, block, index, u64::MAX);
                }
            }
            for &value in &body.blocks[block].insts {
                if let Some(facts) = known.infer_value(body, value) {
                    known.set(value, facts);
                }
            }
        }
        known
    }

    /// Follows [`Body::compact`], which has given `kept`.
    pub fn renumber(&mut self, kept: &[Value]) {
        let indices = std::mem::replace(&mut self.indices, vec![NO_ENTRY; kept.len()]);
        let facts = std::mem::take(&mut self.facts);
        for (new, old) in kept.iter().enumerate() {
            if let Some(&known) = indices.get(old.index()).and_then(|&index| facts.get(index as usize)) {
                self.set(Value::new(new), known);
            }
        }
    }

    /// Forgets all for a second walk over `values`, and gives the entries, which that walk may take over.
    pub(crate) fn start_again(&mut self, values: usize) -> Entries {
        Entries(std::mem::replace(&mut self.indices, vec![NO_ENTRY; values]))
    }

    #[inline]
    pub(crate) fn take_over(&mut self, earlier: &Entries, value: Value) {
        self.indices[value.index()] = earlier.0.get(value.index()).copied().unwrap_or(NO_ENTRY);
    }

    /// Whether the same is known of `value` as in the earlier walk.
    #[inline]
    pub(crate) fn agrees_with(&self, earlier: &Entries, value: Value) -> bool {
        self.entry(value) == earlier.0.get(value.index()).and_then(|&index| self.facts.get(index as usize))
    }

    #[inline(always)]
    pub(crate) fn entry(&self, value: Value) -> Option<&Known> {
        self.indices.get(value.index()).and_then(|&index| self.facts.get(index as usize))
    }

    #[inline(always)]
    pub fn get(&self, body: &Body, value: Value) -> Known {
        match self.entry(value) {
            Some(&known) => known,
            None => unlisted(body, value),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, value: Value, known: Known) {
        if self.indices.len() <= value.index() {
            self.indices.resize(value.index() + value.index() / 4 + 16, NO_ENTRY);
        }
        let index = &mut self.indices[value.index()];
        match self.facts.get_mut(*index as usize) {
            Some(entry) => *entry = known,
            None => {
                *index = self.facts.len() as u32;
                self.facts.push(known);
            }
        }
    }

    /// Like [`Self::set`], but may also forget all about `value`.
    #[inline]
    pub(crate) fn update(&mut self, value: Value, known: Option<Known>) {
        match (known, self.indices.get_mut(value.index())) {
            (Some(known), _) => self.set(value, known),
            (None, Some(index)) => *index = NO_ENTRY,
            (None, None) => {}
        }
    }

    /// Works out an instruction's entry from those of its operands.
    pub fn learn(&mut self, body: &Body, value: Value) {
        self.update(value, self.infer_value(body, value));
    }

    #[inline(always)]
    fn infer_value(&self, body: &Body, value: Value) -> Option<Known> {
        let inst = &body[value];
        self.infer_anything(body, &inst.op, inst.ty, body.operands(value), inst.flags)
    }

    /// Works out the entry of a block's parameter, within the bits `mask`.
    pub fn learn_parameter(&mut self, body: &Body, cfg: &Cfg, block: Block, index: usize, mask: u64) {
        let mut known = self.induce(body, cfg, block, index);
        if let Some(bound) = self.counter_bound(body, cfg.incoming(block), index, known) {
            known = known.with_leading_zeros(Known::at_most(known.width(), bound).leading_zeros());
        }
        self.update(body.blocks[block].parameters[index], known.only(mask).if_anything());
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
        // The edges stand in the order of their sources, so those that come back are last.
        let edges = cfg.incoming(block);
        let forward = edges.iter().take_while(|edge| cfg.position(edge.source) < cfg.position(block)).count();
        let argument = |&edge: &EdgeRef| body.edge(edge).arguments[index];
        let mut arriving = edges[..forward].iter().map(|edge| self.get(body, argument(edge)));
        let Some(first) = arriving.next().and_then(Known::if_anything) else { return nothing };
        let mut guess = arriving.fold(first, Known::either);
        if forward == edges.len() {
            self.update(parameter, guess.if_anything());
            return guess;
        }
        for round in 0..INDUCTION_ROUNDS {
            self.set(parameter, guess);
            let next = |value: Value| match body[value].op.is_floating() {
                true => self.get(body, value),
                false => self.infer_value(body, value).unwrap_or(nothing),
            };
            let weaker = edges[forward..].iter().map(argument).map(next).fold(guess, Known::either);
            if weaker.zeros == guess.zeros && weaker.ones == guess.ones && weaker.sign_bits() == guess.sign_bits() {
                return guess;
            }
            // A counter would lose one bit a round, so go straight to what counting can keep.
            let sign = low_bits(nothing.width()) & !low_bits(nothing.width() - 1);
            guess = if round == 0 { weaker } else { weaker.only(low_bits(weaker.trailing_zeros()) | sign) };
        }
        self.update(parameter, None);
        nothing
    }

    /// What would be known of this instruction's result.
    pub fn infer(&self, body: &Body, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Known {
        self.infer_anything(body, &op, ty, operands, flags).unwrap_or(Known::nothing(ty.bits()))
    }

    /// `None` in place of knowing nothing, which for floats and tuples is soon told.
    #[inline(always)]
    pub(crate) fn infer_anything(
        &self,
        body: &Body,
        op: &Op,
        ty: Type,
        operands: &[Value],
        flags: Flags,
    ) -> Option<Known> {
        let is_tracked = |ty: Type| (1..=Known::MAX_WIDTH).contains(&ty.bits());
        let has_facts = |operand: Value| {
            self.indices.get(operand.index()).is_some_and(|&index| index != NO_ENTRY) || body[operand].op.is_constant()
        };
        let may_tell = match (op, operands) {
            (Op::Bitcast | Op::LaneCopy | Op::Extract(_), &[source]) => {
                has_facts(source) && is_tracked(body[source].ty)
            }
            (Op::Select, &[_, yes, no]) => has_facts(yes) && has_facts(no) && is_tracked(ty),
            (Op::Build, _) => is_tracked(ty) && operands.iter().any(|&part| has_facts(part)),
            (Op::ICmp(_) | Op::FCmp(_) | Op::FunnelShr | Op::Native(_), _) => false,
            (Op::Add | Op::Xor, &[left, right]) if !(has_facts(left) && has_facts(right)) => false,
            (Op::And | Op::Or | Op::Mul, &[left, right]) if !(has_facts(right) || has_facts(left)) => false,
            (Op::Trunc, &[source]) if !has_facts(source) => false,
            (Op::Load(access), _) if access.narrow_bytes == 0 => false,
            _ => ty.is_scalar_int() && ty.element_bits() <= Known::MAX_WIDTH,
        };
        if may_tell { self.transfer(body, op, ty, operands, flags).if_anything() } else { None }
    }

    fn transfer(&self, body: &Body, op: &Op, ty: Type, operands: &[Value], flags: Flags) -> Known {
        let width = ty.bits();
        if let (Op::Add | Op::Sub | Op::Mul | Op::UMulHigh | Op::UDiv | Op::URem | Op::USubSat, &[left, right])
        | (Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, &[left, right])
        | (Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[left, right]) = (op, operands)
        {
            return infer_binary(op, self.get(body, left), self.get(body, right), flags);
        }
        let of = |index: usize| self.get(body, operands[index]);
        match *op {
            Op::Bitcast | Op::LaneCopy => of(0),
            Op::Select => of(1).either(of(2)),
            Op::Build => (1..operands.len()).map(of).fold(of(0), Known::below),
            Op::Extract(lane) => of(0).field(lane * width, width),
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
            _ => Known::nothing(width),
        }
    }

    #[inline(never)]
    fn infer_intrinsic(&self, intrinsic: Intrinsic, width: u32, of: impl Fn(usize) -> Known) -> Known {
        let id = |dimension: usize| Known::at_most(width, self.workgroup_size[dimension].saturating_sub(1).into());
        match intrinsic {
            Intrinsic::WorkitemIdX => id(0),
            Intrinsic::WorkitemIdY => id(1),
            Intrinsic::WorkitemIdZ => id(2),
            Intrinsic::ReadFirstLane => of(0),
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

#[inline(always)]
fn unlisted(body: &Body, value: Value) -> Known {
    let width = body[value].ty.bits();
    match body[value].op {
        Op::Const(bits) => Known::exactly(width, bits),
        Op::SlotAddress(_) => Known::at_most(width, MAX_PRIVATE_ADDRESS),
        _ => Known::nothing(width),
    }
}

#[inline(always)]
fn infer_binary(op: &Op, left: Known, right: Known, flags: Flags) -> Known {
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
