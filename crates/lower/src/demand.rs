//! Which bits of each value matter, found backwards from what has effects. Code of which none do is removed.
//!
//! A value's mask has a bit for each of its bits, or for each of its dwords if it is wider than 64 bits. Later passes
//! may change a value in the bits that do not matter, so instructions lose the flags that such a change could break.

use crate::outline::Outline;
use wavelift_ir::{Block, Body, Callee, Effects, EntityRef, Flags, Inst, Intrinsic, Op, Type, Value, low_bits};

const ALL: u64 = u64::MAX;

#[derive(Clone, Copy, Default)]
struct Entry {
    mask: u64,
    /// For a block's parameter, its index in [`Analysis::parameters`].
    place: u32,
    /// Saturates.
    uses: u8,
    /// The sweep has passed the value, so that what is demanded of it from now on must go through the work list.
    is_swept: bool,
    is_counted: bool,
    is_address: bool,
}

pub struct Demand {
    entries: Vec<Entry>,
}

impl Demand {
    /// The bits that matter. All do of a value that was made since.
    pub fn of(&self, value: Value) -> u64 {
        self.entries.get(value.index()).map_or(ALL, |entry| entry.mask)
    }

    /// Whether more than one operand or edge argument needed the value.
    pub fn is_shared(&self, value: Value) -> bool {
        self.entries.get(value.index()).is_some_and(|entry| entry.uses > 1)
    }

    /// Whether some access goes to the value, or to a constant distance from it.
    pub fn is_address(&self, value: Value) -> bool {
        self.entries.get(value.index()).is_some_and(|entry| entry.is_address)
    }

    /// Takes note that a value which was made since has the users of `old`.
    pub fn inherit_uses(&mut self, new: Value, old: Value) {
        let unknown = Entry { mask: ALL, ..Entry::default() };
        self.entries.resize(self.entries.len().max(new.index() + 1), unknown);
        self.entries[new.index()].uses = self.entries[old.index()].uses;
    }

    /// A bit for each dword of `value` in which any bit matters.
    pub fn dwords_of(&self, value: Value, ty: Type) -> u64 {
        by_dwords(self.of(value), ty)
    }
}

pub fn remove_dead_code(body: &mut Body, outline: &Outline) -> Demand {
    let mut analysis = Analysis {
        body,
        outline,
        entries: vec![Entry::default(); body.value_count()],
        parameters: Vec::new(),
        work: Vec::new(),
    };
    body.blocks.keys().rev().for_each(|block| analysis.sweep(block));
    let demand = Demand { entries: analysis.entries };
    for block in body.blocks.keys() {
        remove_parameters(body, outline, &demand, block);
    }
    for block in body.blocks.keys() {
        remove_instructions(body, &demand, block);
    }
    demand
}

fn remove_parameters(body: &mut Body, outline: &Outline, demand: &Demand, block: Block) {
    if body.blocks[block].parameters.iter().all(|&parameter| demand.of(parameter) != 0) {
        return;
    }
    let mut parameters = std::mem::take(&mut body.blocks[block].parameters);
    for &edge in outline.cfg.incoming(block) {
        let mut receivers = parameters.iter();
        body.edge_mut(edge).arguments.retain(|_| receivers.next().is_some_and(|&it| demand.of(it) != 0));
    }
    parameters.retain(|parameter| demand.of(*parameter) != 0);
    body.blocks[block].parameters = parameters;
}

fn remove_instructions(body: &mut Body, demand: &Demand, block: Block) {
    let mut insts = std::mem::take(&mut body.blocks[block].insts);
    insts.retain(|&value| demand.entries[value.index()].is_counted);
    for &value in &insts {
        let inst = &mut body[value];
        if inst.ty.is_int() && (demand.of(value) != everything(inst.ty) || !keeps_flags(inst.op)) {
            inst.flags &= Flags::NONZERO;
        }
        if body.operands(value).iter().all(|&operand| demand.of(operand) != 0) {
            continue;
        }
        for at in 0..body.operands(value).len() {
            let operand = body.operands(value)[at];
            if demand.of(operand) == 0 && !body[operand].op.is_constant() {
                body.operands_mut(value)[at] = body.intern(Op::Undefined, body[operand].ty);
            }
        }
    }
    body.blocks[block].insts = insts;
}

/// Whether all bits of the operands matter to such an instruction if it has flags and all of its own bits matter.
fn keeps_flags(op: Op) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::FCmp(_))
}

/// The mask in which every bit of the type matters.
pub fn everything(ty: Type) -> u64 {
    low_bits(if ty.bits() > 64 { ty.bits() / 32 } else { ty.bits() })
}

fn by_dwords(mask: u64, ty: Type) -> u64 {
    if ty.bits() > 64 { mask } else { u64::from(mask as u32 != 0) | u64::from(mask >> 32 != 0) << 1 }
}

/// The mask of `whole` in which the bits `mask` of its lane `index` matter.
fn mask_of_whole(whole: Type, index: u32, mask: u64) -> u64 {
    let width = whole.element_bits();
    match whole.bits() {
        ..=64 => mask << (index * width),
        ..=2048 if width == 32 => 1 << index,
        _ => ALL,
    }
}

/// What matters of lane `index`, given the mask of `whole`.
fn mask_of_lane(whole: Type, index: u32, mask: u64) -> u64 {
    let width = whole.element_bits();
    match whole.bits() {
        ..=64 => mask >> (index * width),
        ..=2048 if width == 32 && mask >> index & 1 == 0 => 0,
        _ => ALL,
    }
}

struct Analysis<'a> {
    body: &'a Body,
    outline: &'a Outline,
    entries: Vec<Entry>,
    /// The block and the position of each swept parameter.
    parameters: Vec<(Block, usize)>,
    work: Vec<Value>,
}

impl Analysis<'_> {
    fn sweep(&mut self, block: Block) {
        let data = &self.body.blocks[block];
        if let Some(operand) = data.terminator.operand() {
            self.demand(operand, ALL, true);
        }
        for &value in data.insts.iter().rev() {
            self.entries[value.index()].is_swept = true;
            if self.entries[value.index()].mask != 0 || self.has_effects(value) {
                self.pass_on(value);
            }
        }
        for (position, &parameter) in data.parameters.iter().enumerate() {
            let entry = &mut self.entries[parameter.index()];
            (entry.is_swept, entry.place) = (true, self.parameters.len() as u32);
            self.parameters.push((block, position));
            if entry.mask != 0 {
                self.pass_on(parameter);
            }
        }
        while let Some(value) = self.work.pop() {
            self.pass_on(value);
        }
    }

    fn has_effects(&self, value: Value) -> bool {
        match self.body[value].op {
            Op::Call(call) if let Callee::Asm(asm) = &self.body.calls[call].callee => {
                asm.side_effects || asm.output_dwords.is_empty() || asm.constraints.contains("~{memory}")
            }
            op => op.effects() == Effects::Writes,
        }
    }

    #[inline(always)]
    fn demand(&mut self, value: Value, mask: u64, is_new_use: bool) {
        let (entry, mask) = (&mut self.entries[value.index()], mask & everything(self.body[value].ty));
        entry.uses = entry.uses.saturating_add(is_new_use.into());
        if mask & !entry.mask != 0 {
            entry.mask |= mask;
            if entry.is_swept {
                self.work.push(value);
            }
        }
    }

    #[inline]
    fn pass_on(&mut self, value: Value) {
        let entry = &mut self.entries[value.index()];
        let (mask, place, is_first) = (entry.mask, entry.place, !std::mem::replace(&mut entry.is_counted, true));
        if matches!(self.body[value].op, Op::Parameter) {
            let (block, position) = self.parameters[place as usize];
            for &edge in self.outline.cfg.incoming(block) {
                self.demand(self.body.edge(edge).arguments[position], mask, is_first);
            }
            return;
        }
        let is_offset_address =
            self.entries[value.index()].is_address && self.body.with_constant(value, Op::Add).is_some();
        if is_offset_address || self.body[value].op.access().is_some() {
            self.entries[self.body.operands(value)[0].index()].is_address = true;
        }
        let (inst, operands) = (&self.body[value], self.body.operands(value));
        for (index, &operand) in operands.iter().enumerate() {
            self.demand(operand, operand_mask(self.body, inst, operands, index, mask), is_first);
        }
    }
}

/// What matters of an instruction's operand, given what matters of its result.
#[inline]
fn operand_mask(body: &Body, inst: &Inst, operands: &[Value], index: usize, mask: u64) -> u64 {
    let (width, constant) = (inst.ty.bits(), || body.constant_bits(operands[operands.len() - 1]).map(|it| it as u64));
    let and_below = || low_bits(64 - mask.leading_zeros());
    let with_sign = |bits: u32| mask | u64::from(mask >> bits != 0) << (bits - 1);
    match (inst.op, index) {
        (Op::Bitcast | Op::Freeze, _) | (Op::Select, 1..) => mask,
        (Op::Build, _) => mask_of_lane(inst.ty, index as u32, mask),
        (Op::Extract(lane), _) => mask_of_whole(body[operands[0]].ty, lane, mask),
        (Op::Store(access), 1) if access.narrow_bytes != 0 => low_bits(8 * u32::from(access.narrow_bytes)),
        _ if inst.ty.is_vector() => ALL,
        (Op::And, 0) => mask & constant().unwrap_or(ALL),
        (Op::Or, 0) if !inst.flags.contains(Flags::DISJOINT) => mask & !constant().unwrap_or(0),
        (Op::And | Op::Or | Op::Xor | Op::Trunc | Op::ZExt | Op::AnyExt, _) => mask,
        (Op::Add | Op::Sub | Op::Mul, _) => and_below(),
        (Op::SExt, _) => with_sign(body[operands[0]].ty.bits()),
        (Op::SignExtendLow(bits), _) => with_sign(bits.into()) & low_bits(bits.into()),
        (Op::Shl | Op::LShr | Op::AShr, 1) | (Op::FunnelShr, 2) => (width - 1).into(),
        (Op::Shl, _) if inst.flags.intersects(Flags::NO_WRAP) && mask == low_bits(width) => ALL,
        (Op::Shl, _) => constant().map_or_else(and_below, |amount| mask >> (amount % u64::from(width))),
        (Op::LShr | Op::AShr, _) => match constant().map(|amount| amount as u32 % width) {
            Some(amount) if inst.op == Op::AShr && amount != 0 => with_sign(width - amount) << amount,
            Some(amount) => mask << amount,
            None => ALL << mask.trailing_zeros(),
        },
        (Op::FunnelShr, _) if let Some(amount) = constant() => mask << (amount % 32) >> (32 - 32 * index),
        (Op::Intrinsic(Intrinsic::Perm), 0 | 1) if let Some(selectors) = constant() => {
            permuted_mask(selectors, mask) >> (32 - 32 * index)
        }
        (Op::ByteSwap, _) => (mask as u32).swap_bytes().into(),
        (Op::Intrinsic(Intrinsic::MulU24 | Intrinsic::MulI24), _) => low_bits(24),
        _ => ALL,
    }
}

/// What matters of the eight bytes that a `Perm` picks from.
fn permuted_mask(selectors: u64, mask: u64) -> u64 {
    let picked = |(selector, byte): (u8, u8)| match selector {
        ..8 => u64::from(byte) << (8 * selector),
        8..12 => ALL,
        _ => 0,
    };
    selectors.to_le_bytes().into_iter().zip((mask as u32).to_le_bytes()).map(picked).fold(0, |all, bits| all | bits)
}
