//! Dead code elimination, which can also tell which bits of each value matter.
//!
//! Only what an effect depends on is kept, as in Cytron and others, "Efficiently Computing Static Single Assignment
//! Form and the Control Dependence Graph" (1991), but every branch stays. One sweep backwards does nearly all of it; a
//! work list follows what goes round a loop.
//!
//! A value's mask has a bit for each of its bits, or for each of its dwords if it is wider than 64 bits. Later passes
//! may change a value in the bits that do not matter, so instructions lose the flags that such a change could break.

use crate::{Block, Body, Callee, Cfg, Effects, EntityRef, Flags, Inst, Intrinsic, Op, Type, Value, low_bits};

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
    /// It stays, and has been counted among the uses of its operands.
    is_live: bool,
    is_address: bool,
}

pub struct Demand {
    entries: Vec<Entry>,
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
            self.entries.resize(new.index() + 64, Entry { mask: ALL, ..Entry::default() });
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
    let (parameters, work, partial_users) = (Vec::new(), Vec::new(), Vec::new());
    let mut analysis = Analysis { body, cfg, precision, entries: &mut entries, parameters, work, partial_users };
    let blocks = body.blocks.keys().filter(|&block| cfg.is_reachable(block));
    blocks.rev().for_each(|block| analysis.sweep(block));

    for user in analysis.partial_users {
        forget_idle_operands(body, &entries, user);
    }
    for &block in cfg.order() {
        remove_parameters(body, cfg, &entries, block);
        remove_instructions(body, &entries, block, precision);
    }
    Demand { entries }
}

fn remove_parameters(body: &mut Body, cfg: &Cfg, entries: &[Entry], block: Block) {
    let is_live = |parameter: &Value| entries[parameter.index()].is_live;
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

fn remove_instructions(body: &mut Body, entries: &[Entry], block: Block, precision: Precision) {
    let (mut insts, mut staying) = (std::mem::take(&mut body.blocks[block].insts), 0);
    for at in 0..insts.len() {
        let (value, entry) = (insts[at], &entries[insts[at].index()]);
        insts[staying] = value;
        staying += usize::from(entry.is_live);
        let inst = &mut body[value];
        if !inst.flags.is_empty()
            && inst.ty.is_int()
            && precision == Precision::Bits
            && entry.is_live
            && (entry.mask != everything(inst.ty) || !keeps_flags(inst.op))
        {
            inst.flags &= Flags::NONZERO;
        }
    }
    insts.truncate(staying);
    body.blocks[block].insts = insts;
}

/// An operand of which no bit matters is about to go.
fn forget_idle_operands(body: &mut Body, entries: &[Entry], user: Value) {
    for at in 0..body.operands(user).len() {
        let operand = body.operands(user)[at];
        if !body[operand].op.is_constant() && entries[operand.index()].mask == 0 {
            body.operands_mut(user)[at] = body.intern(Op::Undefined, body[operand].ty);
        }
    }
}

/// Whether all bits of the operands matter to such an instruction if it has flags and all of its own bits matter.
fn keeps_flags(op: Op) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::FCmp(_))
}

/// The mask in which every bit of the type matters.
#[inline(always)]
fn everything(ty: Type) -> u64 {
    match ty.bits() {
        bits @ ..64 => (1 << bits) - 1,
        64 => ALL,
        bits => low_bits(bits / 32),
    }
}

fn by_dwords(mask: u64, ty: Type) -> u64 {
    if ty.bits() > 64 { mask } else { u64::from(mask as u32 != 0) | u64::from(mask >> 32 != 0) << 1 }
}

/// The mask of `whole` in which the bits `mask` of its lane `index` matter.
#[inline]
fn mask_of_whole(whole: Type, index: u32, mask: u64) -> u64 {
    let width = whole.element_bits();
    match whole.bits() {
        ..=64 => mask << (index * width),
        ..=2048 if width == 32 => 1 << index,
        _ => everything(whole),
    }
}

struct Analysis<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    precision: Precision,
    entries: &'a mut [Entry],
    /// The block and the position of each swept parameter.
    parameters: Vec<(Block, u32)>,
    work: Vec<Value>,
    /// The instructions that need nothing of some operand.
    partial_users: Vec<Value>,
}

/// An instruction or parameter that passes demand on to its operands.
#[derive(Clone, Copy)]
struct User {
    value: Value,
    /// One the first time, and zero after that.
    new_uses: u8,
}

impl Analysis<'_> {
    fn sweep(&mut self, block: Block) {
        let body = self.body;
        let data = &body.blocks[block];
        if let Some(operand) = data.terminator.operand() {
            self.demand_all(operand, User { value: operand, new_uses: 1 });
        }
        let mut insts = data.insts.iter().rev();
        let mut parameters = data.parameters.iter().zip(0..);
        loop {
            let value = if let Some(&value) = insts.next() {
                let entry = &mut self.entries[value.index()];
                entry.is_swept = true;
                if entry.mask == 0 && !has_effects(body, value, self.precision) {
                    continue;
                }
                value
            } else if let Some((&parameter, position)) = parameters.next() {
                let entry = &mut self.entries[parameter.index()];
                (entry.is_swept, entry.place) = (true, self.parameters.len() as u32);
                self.parameters.push((block, position));
                if entry.mask == 0 {
                    continue;
                }
                parameter
            } else if let Some(value) = self.work.pop() {
                value
            } else {
                break;
            };
            self.pass_on(value);
        }
    }

    #[inline(always)]
    fn demand_all(&mut self, value: Value, user: User) {
        let entry = &mut self.entries[value.index()];
        entry.uses = entry.uses.saturating_add(user.new_uses);
        if entry.is_swept { self.demand_again(value, ALL) } else { entry.mask = ALL }
    }

    /// `mask` has only bits that the type of `value` has.
    #[inline(always)]
    fn demand(&mut self, value: Value, mask: u64, user: User) {
        let entry = &mut self.entries[value.index()];
        entry.uses = entry.uses.saturating_add(user.new_uses);
        if mask == 0 {
            self.note_partial(user);
        } else if entry.is_swept {
            self.demand_again(value, mask);
        } else {
            entry.mask |= mask;
        }
    }

    #[inline(never)]
    fn note_partial(&mut self, user: User) {
        if self.partial_users.last() != Some(&user.value) {
            self.partial_users.push(user.value);
        }
    }

    #[inline(never)]
    fn demand_again(&mut self, value: Value, mask: u64) {
        let mask = if self.precision == Precision::Bits { mask & everything(self.body[value].ty) } else { mask };
        let entry = &mut self.entries[value.index()];
        if mask & !entry.mask != 0 {
            entry.mask |= mask;
            self.work.push(value);
        }
    }

    #[inline(always)]
    fn pass_on(&mut self, value: Value) {
        let (body, entry) = (self.body, &mut self.entries[value.index()]);
        let user = User { value, new_uses: u8::from(!std::mem::replace(&mut entry.is_live, true)) };
        let (inst, operands, tracks_bits) = (&body[value], body.operands(value), self.precision == Precision::Bits);
        if tracks_bits {
            entry.mask &= everything(inst.ty);
        }
        let mask = entry.mask;
        match (&inst.op, operands) {
            (Op::Parameter, _) => {
                let (block, position) = self.parameters[entry.place as usize];
                for &edge in self.cfg.incoming(block) {
                    self.demand(body.edge(edge).arguments[position as usize], mask, user);
                }
                return;
            }
            _ if !tracks_bits => {}
            (Op::Bitcast | Op::Freeze, &[source]) => return self.demand(source, mask, user),
            (&Op::Extract(lane), &[whole]) => {
                return self.demand(whole, mask_of_whole(body[whole].ty, lane, mask), user);
            }
            (Op::Select, &[condition, yes, no]) => {
                self.demand_all(condition, user);
                return [yes, no].into_iter().for_each(|side| self.demand(side, mask, user));
            }
            (Op::Build, _) => return self.pass_on_to_lanes(inst.ty, operands, mask, user),
            (Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareSwap(_), &[address, ref data @ ..]) => {
                self.entries[address.index()].is_address = true;
                if let (Op::Store(access), &[data]) = (&inst.op, data)
                    && access.narrow_bytes != 0
                {
                    self.demand_all(address, user);
                    return self.demand(data, low_bits(8 * u32::from(access.narrow_bytes)), user);
                }
            }
            (_, &[first, ref others @ ..]) if inst.ty.is_scalar_int() => {
                if entry.is_address && body.with_constant(value, Op::Add).is_some() {
                    self.entries[first.index()].is_address = true;
                }
                if let Some([of_first, of_second, of_third]) = operand_masks(body, inst, operands, mask) {
                    self.demand(first, of_first, user);
                    if let [second, third @ ..] = others {
                        self.demand(*second, of_second, user);
                        third.iter().for_each(|&third| self.demand(third, of_third, user));
                    }
                    return;
                }
            }
            _ => {}
        }
        operands.iter().for_each(|&operand| self.demand_all(operand, user));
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

/// What matters of each operand of an integer instruction, given what matters of its result. `None` if all does.
#[inline(always)]
fn operand_masks(body: &Body, inst: &Inst, operands: &[Value], mask: u64) -> Option<[u64; 3]> {
    let (width, all) = (inst.ty.element_bits(), everything(inst.ty));
    let constant = || body.constant_bits(operands[operands.len() - 1]).map(|bits| bits as u64);
    let (source, amount) = (|| body[operands[0]].ty, u64::from(width - 1));
    let and_below = || low_bits(64 - mask.leading_zeros());
    let with_sign = |bits: u32| mask | u64::from(mask >> bits != 0) << (bits - 1);
    let halves = |both: u64| [both >> 32, both & all];
    Some(match inst.op {
        Op::Add | Op::Sub | Op::Mul => [and_below(); 3],
        Op::And => [mask & constant().unwrap_or(ALL), mask, 0],
        Op::Or if !inst.flags.contains(Flags::DISJOINT) => [mask & !constant().unwrap_or(0), mask, 0],
        Op::Or | Op::Xor => [mask; 3],
        Op::Trunc | Op::ZExt | Op::AnyExt => [mask & everything(source()); 3],
        Op::SExt => [with_sign(source().bits()) & everything(source()); 3],
        Op::SignExtendLow(bits) => [with_sign(bits.into()) & low_bits(bits.into()); 3],
        Op::Shl if inst.flags.intersects(Flags::NO_WRAP) && mask == low_bits(width) => [all, amount, 0],
        Op::Shl => [constant().map_or_else(and_below, |by| mask >> (by as u32 % width)), amount, 0],
        Op::LShr | Op::AShr => {
            let shifted = match constant().map(|by| by as u32 % width) {
                Some(by) if by != 0 && matches!(inst.op, Op::AShr) => with_sign(width - by) << by,
                Some(by) => mask << by,
                None => ALL << mask.trailing_zeros(),
            };
            [shifted & all, amount, 0]
        }
        Op::FunnelShr => {
            let [high, low] = constant().map_or([all; 2], |by| halves(mask << (by % 32)));
            [high, low, amount]
        }
        Op::Intrinsic(Intrinsic::Perm) => {
            let [high, low] = halves(permuted_mask(constant()?, mask));
            [high, low, all]
        }
        Op::ByteSwap => [(mask as u32).swap_bytes().into(); 3],
        Op::Intrinsic(Intrinsic::MulU24 | Intrinsic::MulI24) => [low_bits(24); 3],
        _ => return None,
    })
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
