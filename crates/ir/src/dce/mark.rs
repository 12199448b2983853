//! Follows demand backwards, from what has effects to all that it depends on.

use super::masks::{everything, mask_of_whole, operand_masks};
use super::{ALL, Entry, Fate, Precision};
use crate::{Block, Body, Callee, Cfg, Effects, EntityRef, Flags, Inst, Op, Type, Value, low_bits};

/// Fills `entries`, and gives the instructions that need nothing of some operand.
#[inline(never)]
pub(super) fn mark(body: &Body, cfg: &Cfg, precision: Precision, entries: &mut [Entry]) -> Vec<Value> {
    let mut lists = Lists::default();
    let mut analysis = Analysis { body, cfg, precision, entries, lists: &mut lists };
    for block in body.blocks.keys().rev().filter(|&block| cfg.is_reachable(block)) {
        analysis.sweep(block);
    }
    lists.partial_users
}

struct Analysis<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    precision: Precision,
    entries: &'a mut [Entry],
    lists: &'a mut Lists,
}

#[derive(Default)]
struct Lists {
    /// The block and the position of each swept parameter.
    parameters: Vec<(Block, u32)>,
    /// Swept values of which more is demanded since.
    work: Vec<Value>,
    partial_users: Vec<Value>,
}

/// An instruction or parameter that passes demand on to its operands.
#[derive(Clone, Copy)]
struct User {
    value: Value,
    /// One the first time, and zero after that.
    new_uses: u8,
}

impl Lists {
    #[inline(never)]
    fn note_partial(&mut self, user: Value) {
        if self.partial_users.last() != Some(&user) {
            self.partial_users.push(user);
        }
    }

    /// With a type, only its bits count.
    #[inline(never)]
    fn demand_again(&mut self, entry: &mut Entry, value: Value, mask: u64, ty: Option<Type>) {
        let mask = mask & ty.map_or(ALL, everything);
        if mask & !entry.mask != 0 {
            entry.mask |= mask;
            self.work.push(value);
        }
    }
}

impl Analysis<'_> {
    #[inline(always)]
    fn sweep(&mut self, block: Block) {
        let (body, data) = (self.body, &self.body.blocks[block]);
        if let Some(operand) = data.terminator.operand() {
            self.demand_all(operand, User { value: operand, new_uses: 1 });
        }
        for &value in data.insts.iter().rev() {
            let entry = &mut self.entries[value.index()];
            entry.is_swept = true;
            if entry.mask != 0 || has_effects(body, value, self.precision) {
                self.pass_on(value);
            }
        }
        if !data.parameters.is_empty() || !self.lists.work.is_empty() {
            Analysis { entries: self.entries, lists: self.lists, ..*self }.finish_block(block);
        }
    }

    /// It takes a copy, so that the sweep's own fields can stay in registers.
    #[inline(never)]
    fn finish_block(mut self, block: Block) {
        let mut parameters = self.body.blocks[block].parameters.iter().zip(0..);
        loop {
            let value = if let Some((&parameter, position)) = parameters.next() {
                let entry = &mut self.entries[parameter.index()];
                (entry.is_swept, entry.place) = (true, self.lists.parameters.len() as u32);
                self.lists.parameters.push((block, position));
                if entry.mask == 0 {
                    continue;
                }
                parameter
            } else if let Some(value) = self.lists.work.pop() {
                value
            } else {
                return;
            };
            self.pass_on(value);
        }
    }

    #[inline(always)]
    fn demand_all(&mut self, value: Value, user: User) {
        self.demand(value, ALL, user);
    }

    /// `mask` is zero if it has none of the bits that the type of `value` has.
    #[inline(always)]
    fn demand(&mut self, value: Value, mask: u64, user: User) {
        let entry = &mut self.entries[value.index()];
        entry.uses = entry.uses.saturating_add(user.new_uses);
        if mask == 0 {
            self.lists.note_partial(user.value);
        } else if entry.is_swept {
            let typed = if self.precision == Precision::Bits { Some(self.body[value].ty) } else { None };
            self.lists.demand_again(entry, value, mask, typed);
        } else {
            entry.mask |= mask;
        }
    }

    #[inline(always)]
    fn pass_on(&mut self, value: Value) {
        let (body, entry) = (self.body, &mut self.entries[value.index()]);
        let user = User { value, new_uses: u8::from(std::mem::replace(&mut entry.fate, Fate::Stays) == Fate::Goes) };
        let (inst, operands, tracks_bits) = (&body[value], body.operands(value), self.precision == Precision::Bits);
        if tracks_bits {
            entry.mask &= everything(inst.ty);
            if !inst.flags.is_empty() && inst.ty.is_int() && loses_flags(inst, entry.mask) {
                entry.fate = Fate::LosesFlags;
            }
        }
        let mask = entry.mask;
        match inst.op {
            Op::Parameter => {
                let (block, position) = self.lists.parameters[entry.place as usize];
                for &edge in self.cfg.incoming(block) {
                    self.demand(body.edge(edge).arguments[position as usize], mask, user);
                }
                return;
            }
            _ if !tracks_bits => {}
            Op::Bitcast | Op::Freeze => return self.demand(operands[0], mask, user),
            Op::Extract(lane) => {
                return self.demand(operands[0], mask_of_whole(body[operands[0]].ty, lane, mask), user);
            }
            Op::Select => {
                self.demand_all(operands[0], user);
                self.demand(operands[1], mask, user);
                return self.demand(operands[2], mask, user);
            }
            Op::Build => return self.pass_on_to_lanes(inst.ty, operands, mask, user),
            Op::Store(access) if access.narrow_bytes != 0 => {
                self.entries[operands[0].index()].is_address = true;
                self.demand_all(operands[0], user);
                return self.demand(operands[1], low_bits(8 * u32::from(access.narrow_bytes)), user);
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareSwap(_) => {
                self.entries[operands[0].index()].is_address = true;
            }
            _ if inst.ty.is_scalar_int() => {
                if entry.is_address && body.with_constant(value, Op::Add).is_some() {
                    self.entries[operands[0].index()].is_address = true;
                }
                if let Some([first, second, third]) = operand_masks(body, inst, operands, mask) {
                    self.demand(operands[0], first, user);
                    if let Some(&operand) = operands.get(1) {
                        self.demand(operand, second, user);
                    }
                    if let Some(&operand) = operands.get(2) {
                        self.demand(operand, third, user);
                    }
                    return;
                }
            }
            _ => {}
        }
        for &operand in operands {
            self.demand_all(operand, user);
        }
    }

    #[inline(always)]
    fn pass_on_to_lanes(&mut self, whole: Type, lanes: &[Value], mask: u64, user: User) {
        let (width, bits) = (whole.element_bits(), whole.bits());
        let of_lane = everything(whole.element());
        for (&lane, index) in lanes.iter().zip(0..) {
            let mask = match bits {
                ..=64 => mask >> (index * width) & of_lane,
                ..=2048 if width == 32 && mask >> index & 1 == 0 => 0,
                _ => of_lane,
            };
            self.demand(lane, mask, user);
        }
    }
}

/// An instruction keeps its flags if all its bits matter, and therefore all those of its operands.
#[inline(always)]
fn loses_flags(inst: &Inst, mask: u64) -> bool {
    let passes_all_on = matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::FCmp(_));
    !(passes_all_on && mask == everything(inst.ty)) && inst.flags != Flags::NONZERO
}

#[inline]
fn has_effects(body: &Body, value: Value, precision: Precision) -> bool {
    match body[value].op {
        // Only legal IR tells whether assembly has outputs.
        Op::Call(call)
            if precision == Precision::Bits
                && let Callee::Asm(asm) = &body.calls[call].callee =>
        {
            asm.side_effects || asm.output_dwords.is_empty() || asm.constraints.contains("~{memory}")
        }
        ref op => op.effects() == Effects::Writes,
    }
}
