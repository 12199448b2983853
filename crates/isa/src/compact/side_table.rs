//! What few instructions have, kept once for all those of a function that have it.

use std::hash::{Hash, Hasher};
use std::mem::take;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{CompactInst, Slot};
use crate::pipeline::Class;
use crate::{ExtraAddresses, Flags, Inst, Modifiers, Operand};

/// All of an instruction that its compact form has no room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rare {
    /// Its `op_sel_hi` has the bits that differ from the neutral ones, so that nothing rare is the same for all.
    mods: Modifiers,
    extra_addresses: ExtraAddresses,
    /// A source whose literal is not the first one's. It is kept for the validator to refuse.
    other_literal: Option<(u8, u32)>,
}

impl Hash for Rare {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.mods.hash(state);
        if !self.extra_addresses.is_empty() {
            self.extra_addresses.hash(state);
        }
    }
}

static NOTHING: Rare = Rare { mods: Modifiers::NONE, extra_addresses: ExtraAddresses::NONE, other_literal: None };

/// Names an entry of a [`SideTable`]: twice its number, counted from one, and a bit for whether its flags make the instruction read M0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RareId(pub(crate) u32);

impl RareId {
    pub const NONE: RareId = RareId(0);

    /// The place of its entry. It must have one.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize / 2 - 1
    }

    #[inline]
    pub(super) fn brings_in_m0(self) -> bool {
        self.0 & 1 != 0
    }
}

#[derive(Clone, Debug, Default)]
pub struct SideTable {
    entries: Vec<Rare>,
    ids: FxHashMap<Rare, RareId>,
}

impl SideTable {
    /// It serves for every instruction that was made in compact form.
    #[inline]
    pub fn empty() -> &'static SideTable {
        static EMPTY: SideTable = SideTable { entries: Vec::new(), ids: FxHashMap::with_hasher(FxBuildHasher) };
        &EMPTY
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// The id here of what an instruction has in another table.
    pub(crate) fn adopt(&mut self, inst: &CompactInst, from: &SideTable) -> RareId {
        self.intern(from.rare(inst))
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.ids.clear();
    }

    #[inline]
    pub fn pack(&mut self, inst: &Inst) -> CompactInst {
        let mut compact = CompactInst { form: inst.form, ..CompactInst::new(inst.op) };
        // Before allocation most slots are empty, and tests in a row are cheaper than a match for each.
        if inst.dst.iter().any(|operand| operand.is_some()) {
            compact.dst = inst.dst.map(Slot::of);
        }
        let mut filled = inst.src.iter().rfold(0u32, |filled, source| 2 * filled + u32::from(source.is_some()));
        let mut literals = 0;
        while filled != 0 {
            let slot = filled.trailing_zeros() as usize;
            compact.src[slot] = Slot::of(inst.src[slot]);
            if let Operand::Literal(literal) = inst.src[slot] {
                (compact.immediate, literals) = (literal, literals + 1);
            }
            filled &= filled - 1;
        }
        if literals > 1 || inst.mods != inst.op.neutral_modifiers() || !inst.extra_addresses.is_empty() {
            self.pack_the_rest(inst, literals, &mut compact);
        }
        compact
    }

    fn pack_the_rest(&mut self, inst: &Inst, literals: u32, compact: &mut CompactInst) {
        let mut rare = Rare { mods: inst.mods, extra_addresses: inst.extra_addresses, other_literal: None };
        let class = inst.op.info().class;
        rare.mods.op_sel_hi ^= inst.op.neutral_modifiers().op_sel_hi;
        compact.simm16 =
            if class.contains(Class::LDS) { take(&mut rare.mods.offset1).into() } else { take(&mut rare.mods.simm16) };
        if literals == 0 && class.intersects(Class::MEMORY) {
            compact.immediate = take(&mut rare.mods.offset) as u32;
        } else if literals > 1 {
            rare.other_literal = (0..).zip(inst.src).find_map(|(slot, source)| match source {
                Operand::Literal(literal) if literal != compact.immediate => Some((slot, literal)),
                _ => None,
            });
        }
        compact.rare = self.intern(&rare);
    }

    pub fn expand(&self, compact: &CompactInst) -> Inst {
        let &CompactInst { dst, src, op, simm16, form, immediate, .. } = compact;
        let Rare { mut mods, extra_addresses, other_literal } = *self.rare(compact);
        let class = op.info().class;
        mods.op_sel_hi ^= op.neutral_modifiers().op_sel_hi;
        if class.contains(Class::LDS) {
            mods.offset1 = simm16 as u8;
        } else {
            mods.simm16 = simm16;
        }
        if class.intersects(Class::MEMORY) && compact.literal().is_none() {
            mods.offset = immediate as i32;
        }
        let mut inst = Inst { op, form, mods, extra_addresses, dst: Default::default(), src: Default::default() };
        for (operands, slots) in [(&mut inst.dst[..], &dst[..]), (&mut inst.src[..], &src[..])] {
            let filled = operands.iter_mut().zip(slots).filter(|(_, slot)| slot.is_some());
            filled.for_each(|(operand, slot)| *operand = slot.operand(immediate));
        }
        if let Some((slot, literal)) = other_literal {
            inst.src[usize::from(slot)] = Operand::Literal(literal);
        }
        inst
    }

    /// Changes whatever of an instruction, by way of its full form.
    pub fn edit(&mut self, compact: &mut CompactInst, change: impl FnOnce(&mut Inst)) {
        let mut inst = self.expand(compact);
        change(&mut inst);
        *compact = self.pack(&inst);
    }

    /// The modifiers, but for `op_sel_hi` and those that the instruction holds itself.
    #[inline]
    pub fn modifiers(&self, inst: &CompactInst) -> &Modifiers {
        &self.rare(inst).mods
    }

    #[inline]
    pub fn extra_addresses(&self, inst: &CompactInst) -> &ExtraAddresses {
        &self.rare(inst).extra_addresses
    }

    /// The `op_sel` and `op_sel_hi` of a packed operation: for each lane, the sources whose high half it reads.
    #[inline]
    pub fn high_halves(&self, inst: &CompactInst) -> [u8; 2] {
        let mods = self.modifiers(inst);
        [mods.op_sel, mods.op_sel_hi ^ inst.op.neutral_modifiers().op_sel_hi]
    }

    pub fn set_high_halves(&mut self, inst: &mut CompactInst, [first, second]: [u8; 2]) {
        if self.high_halves(inst) != [first, second] {
            let mut rare = *self.rare(inst);
            (rare.mods.op_sel, rare.mods.op_sel_hi) = (first, second ^ inst.op.neutral_modifiers().op_sel_hi);
            inst.rare = self.intern(&rare);
        }
    }

    #[inline]
    fn rare(&self, inst: &CompactInst) -> &Rare {
        if inst.rare == RareId::NONE { &NOTHING } else { &self.entries[inst.rare.index()] }
    }

    fn intern(&mut self, rare: &Rare) -> RareId {
        if rare.mods == Modifiers::NONE && rare.extra_addresses.is_empty() && rare.other_literal.is_none() {
            return RareId::NONE;
        }
        self.ids.get(rare).copied().unwrap_or_else(|| {
            self.entries.push(*rare);
            let id = RareId(2 * self.entries.len() as u32 + u32::from(rare.mods.flags.intersects(Flags::READING_M0)));
            self.ids.insert(*rare, id);
            id
        })
    }
}
