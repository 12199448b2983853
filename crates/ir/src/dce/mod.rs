//! Dead code elimination, which can also tell which bits of each value matter.
//!
//! Only what an effect depends on is kept, as in Cytron and others, "Efficiently Computing Static Single Assignment
//! Form and the Control Dependence Graph" (1991), but every branch stays. One sweep backwards does nearly all of it; a
//! work list follows what goes round a loop.
//!
//! A value's mask has a bit for each of its bits, or for each of its dwords if it is wider than 64 bits. Later passes
//! may change a value in the bits that do not matter, so instructions lose the flags that such a change could break.

mod mark;
mod masks;

use crate::{Block, Body, Cfg, EntityRef, Flags, Op, Type, Value};
use mark::mark;
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// A value matters as a whole or not at all.
    Values,
    /// Demanded bits, for legal IR.
    Bits,
}

const ALL: u64 = u64::MAX;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Until the value is swept, this may have bits that its type lacks.
    mask: u64,
    /// For a block's parameter, its index in [`Analysis::parameters`].
    place: u32,
    /// Saturates.
    uses: u8,
    /// The sweep has passed the value, so that what is demanded of it from now on must go through the work list.
    is_swept: bool,
    fate: Fate,
    is_address: bool,
}

/// What stays has been counted among the uses of its operands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Fate {
    #[default]
    Goes,
    Stays,
    LosesFlags,
}

pub struct Demand {
    entries: Vec<Entry>,
    /// The instructions that have lost flags or operands.
    pub weakened: Vec<Value>,
}

impl Demand {
    /// The bits that matter. All do of a value that was made since.
    #[inline]
    pub fn of(&self, value: Value) -> u64 {
        self.entries.get(value.index()).map_or(ALL, |entry| entry.mask)
    }

    /// Whether anything that stays has the value as an operand.
    pub fn is_used(&self, value: Value) -> bool {
        self.entries.get(value.index()).is_some_and(|entry| entry.uses != 0)
    }

    /// Whether more than one operand or edge argument needed the value.
    #[inline]
    pub fn is_shared(&self, value: Value) -> bool {
        self.entries.get(value.index()).is_some_and(|entry| entry.uses > 1)
    }

    /// Whether some access goes to the value, or to a constant distance from it.
    pub fn is_address(&self, value: Value) -> bool {
        self.entries.get(value.index()).is_some_and(|entry| entry.is_address)
    }

    /// Takes note that a value which was made since has the users of `old`.
    pub fn inherit_uses(&mut self, new: Value, old: Value) {
        if self.entries.len() <= new.index() {
            let length = new.index() + 64;
            if length > self.entries.capacity() {
                self.entries.reserve_exact(length + length / 4 - self.entries.len());
            }
            self.entries.resize(length, Entry { mask: ALL, ..Entry::default() });
        }
        self.entries[new.index()].uses = self.entries[old.index()].uses;
    }

    /// A bit for each dword of `value` in which any bit matters.
    pub fn dwords_of(&self, value: Value, ty: Type) -> u64 {
        by_dwords(self.of(value), ty)
    }
}

/// Leaves the blocks that cannot be reached as they are.
pub fn eliminate_dead_code(body: &mut Body, cfg: &Cfg, precision: Precision) -> Demand {
    // Refinement adds entries for what it makes.
    let mut entries = Vec::with_capacity(body.value_count() * 5 / 4 + 64);
    entries.resize(body.value_count(), Entry::default());
    let mut weakened = mark(body, cfg, precision, &mut entries);
    weakened.retain(|&user| forget_idle_operands(body, &entries, user));
    for &block in cfg.order() {
        remove_parameters(body, cfg, &entries, block);
        remove_instructions(body, &entries, block, &mut weakened);
    }
    Demand { entries, weakened }
}

fn remove_parameters(body: &mut Body, cfg: &Cfg, entries: &[Entry], block: Block) {
    let is_live = |parameter: &Value| entries[parameter.index()].fate != Fate::Goes;
    if body.blocks[block].parameters.iter().all(is_live) {
        return;
    }
    let mut parameters = std::mem::take(&mut body.blocks[block].parameters);
    for &edge in cfg.incoming(block) {
        let mut receivers = parameters.iter();
        body.edge_mut(edge).arguments.retain(|_| receivers.next().is_some_and(is_live));
    }
    parameters.retain(|parameter| is_live(parameter));
    body.blocks[block].parameters = parameters;
}

#[inline(never)]
fn remove_instructions(body: &mut Body, entries: &[Entry], block: Block, weakened: &mut Vec<Value>) {
    let mut insts = std::mem::take(&mut body.blocks[block].insts);
    let (slots, mut staying) = (Cell::from_mut(&mut insts[..]).as_slice_of_cells(), 0);
    for value in slots.iter().map(Cell::get) {
        let entry = &entries[value.index()];
        if entry.fate != Fate::Goes {
            slots[staying].set(value);
            staying += 1;
            if entry.fate == Fate::LosesFlags {
                body[value].flags &= Flags::NONZERO;
                weakened.push(value);
            }
        }
    }
    insts.truncate(staying);
    body.blocks[block].insts = insts;
}

/// An operand of which no bit matters is about to go. Tells whether `user` had any.
fn forget_idle_operands(body: &mut Body, entries: &[Entry], user: Value) -> bool {
    let mut had_any = false;
    for at in 0..body.operands(user).len() {
        let operand = body.operands(user)[at];
        if !body[operand].op.is_constant() && entries[operand.index()].mask == 0 {
            body.operands_mut(user)[at] = body.intern(Op::Undefined, body[operand].ty);
            had_any = true;
        }
    }
    had_any
}

fn by_dwords(mask: u64, ty: Type) -> u64 {
    if ty.bits() > 64 { mask } else { u64::from(mask as u32 != 0) | u64::from(mask >> 32 != 0) << 1 }
}
