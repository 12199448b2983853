//! Emits an ALU operation on any sources, within the rules on literals and on the constant bus.

use super::Selector;
use super::emit::Draft;
use super::source::{Reading, Source};
use crate::machine::{Bank, Constraint, Mention, Place};
use wavelift_isa::{Feature, Form, Implicit, Inline, Inst, Op, Operand, Reg, ValueType};

pub(super) const MAX_SOURCES: usize = 3;

/// How a vector instruction would get at a source as it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    /// A vector register or an inline constant.
    Free,
    Scalar,
    Literal(u32),
    /// It has to be put in registers first.
    Move,
}

impl Selector<'_> {
    /// The inline constant or literal that stands for `source` in an operand of type `ty`.
    #[inline(always)]
    pub(super) fn constant_operand(&self, source: Source, ty: ValueType) -> Option<Operand> {
        self.operand_for(source.bits()?, &source, ty)
    }

    #[inline(never)]
    fn operand_for(&self, bits: u64, source: &Source, ty: ValueType) -> Option<Operand> {
        match ty {
            // The second lane of a constant is only certain when it is read from the first.
            ValueType::PackedF32 if !source.reading.contains(Reading::SECOND_FROM_LOW) => None,
            // Generations disagree on how a 64-bit integer's literal is extended.
            ValueType::B64 | ValueType::I64 | ValueType::Mask if source.dwords() == 2 && bits > i32::MAX as u64 => {
                Inline::from_bits(bits, ty, self.target).map(Operand::Inline)
            }
            _ => Operand::constant(bits, ty, self.target),
        }
    }

    /// A scalar instruction that still lacks its result.
    #[inline(always)]
    pub(super) fn scalar_draft(&mut self, op: Op, sources: &[Source]) -> Draft {
        let mut draft = Draft::new(op);
        self.place_scalar_sources(&mut draft, sources);
        draft
    }

    fn place_scalar_sources(&mut self, draft: &mut Draft, sources: &[Source]) {
        let mut literal = None;
        for (slot, source) in sources.iter().enumerate() {
            if source.physical.is_some() || self.bank_of(source) == Some(Bank::Scalar) {
                let original = source.plain_dword().and_then(|vreg| self.note(vreg).original);
                place(draft, slot, &original.map_or(*source, |reg| Source::physical(reg, 1)), Constraint::Any);
                continue;
            }
            let has_room = |operand: &Operand| match *operand {
                Operand::Literal(new) => *literal.get_or_insert(new) == new,
                _ => true,
            };
            match self.constant_operand(*source, source_type(draft.inst.op, slot)).filter(has_room) {
                Some(operand) => draft.inst.src[slot] = operand,
                None if let Some(bits) = self.wide_literal(*source, source_type(draft.inst.op, slot))
                    && sources.iter().filter(|it| it.bits().is_some()).count() == 1 =>
                {
                    draft.inst.set_literal64(slot, bits)
                }
                None => place(draft, slot, &self.in_bank(*source, Bank::Scalar), Constraint::Any),
            }
        }
    }

    pub(super) fn scalar(&mut self, op: Op, sources: &[Source]) -> Source {
        let mut draft = Draft::new(op);
        self.place_scalar_sources(&mut draft, sources);
        match op.info().dst[0] {
            Some(ty) => self.append_with_result(&mut draft, Bank::Scalar, ty.dwords(self.target)),
            None => {
                self.append(&mut draft);
                Source::UNDEFINED
            }
        }
    }

    pub(super) fn vector(&mut self, op: Op, sources: &[Source]) -> Source {
        self.direct(op, Form::Vop3, sources).unwrap_or_else(|| self.drafted_vector(op, sources))
    }

    #[inline(never)]
    fn drafted_vector(&mut self, op: Op, sources: &[Source]) -> Source {
        self.vector_with(Inst::new(op), sources)
    }

    /// As [`Self::vector`], with the result limited to its type's range: 0 to 1 for floats.
    pub(super) fn clamped(&mut self, op: Op, sources: &[Source]) -> Source {
        let mut inst = Inst::new(op);
        inst.mods.clamp = true;
        self.vector_with(inst, sources)
    }

    #[inline]
    pub(super) fn vector_with(&mut self, inst: Inst, sources: &[Source]) -> Source {
        let mut draft = Draft::of(inst);
        self.place_vector_sources(&mut draft, sources);
        self.emit_vector(&mut draft)
    }

    /// Gives the result and the lane mask that comes with it.
    pub(super) fn vector_with_carry(&mut self, op: Op, sources: &[Source]) -> [Source; 2] {
        let mut draft = Draft::new(op);
        self.place_vector_sources(&mut draft, sources);
        self.finish_with_masks(&mut draft, true)
    }

    /// Emits a vector instruction, and gives its first result.
    #[inline(always)]
    pub(super) fn finish_vector(&mut self, mut draft: Draft) -> Source {
        self.emit_vector(&mut draft)
    }

    #[inline]
    fn emit_vector(&mut self, draft: &mut Draft) -> Source {
        match draft.inst.op.info().dst {
            [Some(ty), None] if ty != ValueType::Mask => {
                self.append_with_result(draft, Bank::Vector, ty.dwords(self.target))
            }
            _ => self.finish_with_masks(draft, false)[0],
        }
    }

    fn finish_with_masks(&mut self, draft: &mut Draft, wants_carry: bool) -> [Source; 2] {
        let (op, target) = (draft.inst.op, self.target);
        let info = op.info();
        let mut results = [Source::UNDEFINED; 2];
        for (slot, ty) in info.dst.into_iter().enumerate() {
            let Some(ty) = ty else { continue };
            let (bank, constraint) = match ty {
                ValueType::Mask if self.reads_scalar_in_two_passes(draft) => (Bank::Scalar, Constraint::EarlyClobber),
                ValueType::Mask if !target.has_short_form(op) => (Bank::Scalar, Constraint::Any),
                ValueType::Mask if draft.inst.form == Form::Native => (Bank::Scalar, Constraint::Fixed(Reg::VCC)),
                ValueType::Mask => (Bank::Scalar, Constraint::PreferVcc),
                _ => (Bank::Vector, Constraint::Any),
            };
            let dwords = ty.dwords(target);
            if slot == 1 && !wants_carry && target.has(Feature::NullRegister) {
                draft.inst.dst[1] = Operand::reg(Reg::NULL, dwords);
                continue;
            }
            let first = self.write(draft, Place::Destination(slot as u8), bank, dwords, constraint);
            results[slot] = Source::registers(first, dwords);
            if ty == ValueType::Mask {
                self.note_clean(results[slot]);
            }
        }
        self.append(draft);
        results
    }

    /// RDNA runs 64 lanes in two passes, and the first must not write its half of a mask over a scalar that the second
    /// reads. Of a lane mask, each pass reads only its own half.
    fn reads_scalar_in_two_passes(&self, draft: &Draft) -> bool {
        let is_whole_scalar = |it: &Mention| {
            let is_mask =
                matches!(it.place, Place::Source(slot) if source_type(draft.inst.op, slot.into()) == ValueType::Mask);
            !is_mask && self.out.banks[it.vreg] == Bank::Scalar
        };
        self.target.wave_size() == 64 && self.target.has(Feature::Wave32) && draft.uses.iter().any(is_whole_scalar)
    }

    /// The bank that holds all of `source`.
    #[inline(always)]
    pub(super) fn bank_of(&self, source: &Source) -> Option<Bank> {
        let bank = self.out.banks[source.register()?];
        (source.dwords() == 1 || self.is_in(source.high().part(), bank)).then_some(bank)
    }

    #[inline(always)]
    fn route(&self, op: Op, slot: usize, source: Source) -> Route {
        match self.bank_of(&source) {
            Some(Bank::Vector) => return Route::Free,
            Some(Bank::Scalar) => return Route::Scalar,
            _ if source.physical.is_some() => return Route::Scalar,
            _ => {}
        }
        let ty = source_type(op, slot);
        match self.constant_operand(source, ty).filter(|_| ty != ValueType::Mask) {
            Some(Operand::Literal(literal)) => Route::Literal(literal),
            Some(_) => Route::Free,
            None => Route::Move,
        }
    }

    /// How many scalar values the operation can read through its source slots.
    pub(super) fn bus_width(&self, op: Op) -> usize {
        let reads_vcc = op.info().implicit_reads.contains(Implicit::VCC);
        self.target.constant_bus_limit(op) as usize - usize::from(reads_vcc)
    }

    /// Whether the target has `op`, and can give it `sources` without a move.
    pub(super) fn fits(&self, op: Op, sources: &[Source]) -> bool {
        if !self.target.has_op(op) {
            return false;
        }
        let (mut on_bus, mut literals) = (0, 0);
        for (slot, &source) in sources.iter().enumerate() {
            let is_new = !sources[..slot].iter().any(|earlier| earlier.plain() == source.plain());
            match self.route(op, slot, source) {
                Route::Move => return false,
                Route::Scalar if is_new => on_bus += 1,
                Route::Literal(_) if is_new => literals += 1,
                _ => {}
            }
        }
        literals <= usize::from(self.target.has(Feature::Vop3Literal)) && on_bus + literals <= self.bus_width(op)
    }

    /// A vector instruction that still lacks its results.
    #[inline(always)]
    pub(super) fn vector_draft(&mut self, inst: Inst, sources: &[Source]) -> Draft {
        let mut draft = Draft::of(inst);
        self.place_vector_sources(&mut draft, sources);
        draft
    }

    /// Picks the form, and moves the sources that it cannot read.
    fn place_vector_sources(&mut self, draft: &mut Draft, given: &[Source]) {
        draft.inst.form = Form::Vop3;
        let mut sources = [Source::UNDEFINED; MAX_SOURCES];
        let (inst, sources) = (&mut draft.inst, &mut sources[..given.len()]);
        sources.copy_from_slice(given);
        let has_high_half = sources.iter().any(|source| source.reading.contains(Reading::HIGH));
        if has_high_half && self.reach_high_halves(inst, sources) {
            inst.form = Form::Sdwa;
        }
        let mut routes = [Route::Free; MAX_SOURCES];
        for (slot, &source) in sources.iter().enumerate() {
            routes[slot] = self.route(inst.op, slot, source);
        }
        if routes != [Route::Free; MAX_SOURCES] && !self.take_short_form(inst, sources, &routes) {
            if self.target.has(Feature::Literal64) && self.take_wide_literal(draft, sources).is_some() {
                return;
            }
            self.share_bus(draft.inst.op, sources, &mut routes);
        }
        for (slot, source) in sources.iter().enumerate() {
            let ty = source_type(draft.inst.op, slot);
            match self.constant_operand(*source, ty) {
                Some(operand) => draft.inst.src[slot] = operand,
                None if ty == ValueType::Mask => place(draft, slot, source, Constraint::PreferVcc),
                None => place(draft, slot, source, Constraint::Any),
            }
            if !source.reading.is_empty() {
                apply(&mut draft.inst, slot, source.reading);
            }
        }
    }

    /// Before GFX10 only the short form has room for a literal, as the first source beside a vector register. Gives the
    /// operation for that form, and whether it takes the sources the other way round.
    pub(super) fn short_form(&self, op: Op, sources: &[Source], literal: usize) -> Option<(Op, bool)> {
        let (op, swap) = match (sources, literal) {
            _ if sources.iter().any(|source| !source.reading.is_empty()) => return None,
            ([_], _) => (op, false),
            ([_, other], 0) if self.bank_of(other) == Some(Bank::Vector) => (op, false),
            ([other, _], 1) if self.bank_of(other) == Some(Bank::Vector) => (op.info().commuted?, true),
            _ => return None,
        };
        self.target.has_short_form(op).then_some((op, swap))
    }

    fn take_short_form(&self, inst: &mut Inst, sources: &mut [Source], routes: &[Route; MAX_SOURCES]) -> bool {
        let literal = routes.iter().position(|route| matches!(route, Route::Literal(_)));
        let literal =
            literal.filter(|_| !self.target.has(Feature::Vop3Literal) && inst.mods == inst.op.neutral_modifiers());
        let Some((op, swap)) = literal.and_then(|slot| self.short_form(inst.op, sources, slot)) else { return false };
        if swap {
            sources.swap(0, 1);
        }
        (inst.op, inst.form) = (op, Form::Native);
        true
    }

    /// Lets as many sources as fit come over the constant bus, and moves the others to vector registers.
    fn share_bus(&mut self, op: Op, sources: &mut [Source], routes: &mut [Route; MAX_SOURCES]) {
        // A lane mask has no other way, and a source that has a vector copy needs the bus least.
        let urgency = |slot: usize| match source_type(op, slot) {
            ValueType::Mask => 0,
            _ if self.has_vector_copy(sources[slot]) => 3,
            _ if routes[slot] == Route::Scalar => 1,
            _ => 2,
        };
        let mut order = [0, 1, 2];
        let order = &mut order[..sources.len()];
        if routes.iter().filter(|&&route| route != Route::Free).count() > 1 {
            order.sort_unstable_by_key(|&slot| (urgency(slot), slot));
        }

        let (mut room, mut has_literal_room) = (self.bus_width(op), self.target.has(Feature::Vop3Literal));
        let mut admitted: [Option<(Source, Source)>; MAX_SOURCES] = [None; MAX_SOURCES];
        for &slot in order.iter().filter(|&&slot| routes[slot] != Route::Free) {
            let source = sources[slot];
            let is_literal = matches!(routes[slot], Route::Literal(_));
            let alike = |other: usize| routes[other] == routes[slot];
            let earlier = (0..sources.len()).filter(|&other| alike(other)).find_map(|other| {
                admitted[other].filter(|&(given, _)| given == source.plain()).map(|(_, placed)| placed)
            });
            let placed = match earlier {
                Some(placed) => placed,
                None if room == 0 || !self.is_scalar(source) => self.in_bank(source.plain(), Bank::Vector),
                None if routes[slot] == Route::Scalar || is_literal && std::mem::take(&mut has_literal_room) => {
                    room -= 1;
                    source.plain()
                }
                None if self.has_vector_copy(source) && source_type(op, slot) != ValueType::Mask => {
                    self.in_bank(source.plain(), Bank::Vector)
                }
                None => {
                    room -= 1;
                    self.in_bank(source.plain(), Bank::Scalar)
                }
            };
            admitted[slot] = Some((source.plain(), placed));
            sources[slot] = placed.with(source.reading);
        }
    }
}

/// Gives `draft` a source that is in registers.
#[inline(always)]
fn place(draft: &mut Draft, slot: usize, source: &Source, constraint: Constraint) {
    let place = Place::Source(slot as u8);
    match (source.register(), source.high().register(), source.physical) {
        (Some(low), Some(high), _) => _ = draft.read(place, &[low, high], constraint),
        (Some(only), None, _) | (None, Some(only), _) => _ = draft.read(place, &[only], constraint),
        (None, None, Some(reg)) => draft.inst.src[slot] = Operand::reg(reg, source.dwords()),
        (None, None, None) => _ = draft.read(place, &[], constraint),
    }
}

#[inline]
pub(super) fn source_type(op: Op, slot: usize) -> ValueType {
    op.info().src[slot].unwrap_or(ValueType::B32)
}

fn apply(inst: &mut Inst, slot: usize, reading: Reading) {
    let bit = |wanted| u8::from(reading.intersects(wanted)) << slot;
    inst.mods.neg |= bit(Reading::NEGATE);
    inst.mods.abs |= bit(Reading::ABSOLUTE);
    inst.mods.neg_hi |= bit(Reading::NEGATE_HIGH);
    inst.mods.op_sel |= bit(Reading::HIGH);
    // Its neutral value is one for packed operations, and zero for mixed ones.
    inst.mods.op_sel_hi ^= bit(Reading::SECOND_FROM_LOW | Reading::NARROW);
}
