//! Makes one instruction of two LDS accesses of a dword, or of two, that lie a constant distance apart.
//!
//! As with neighbours, the later load moves up and the earlier store down, past nothing that may touch their bytes.

use crate::Abilities;
use smallvec::SmallVec;
use wavelift_ir::{Access, AddressSpace, Block, Body, Builder, Effects, Op, Ordering, Type, Value};
use wavelift_isa::Generation;

/// How many accesses may wait for a partner.
const MAX_WAITING: usize = 8;

#[derive(Clone, Copy)]
struct Single {
    value: Value,
    /// Its place in the block.
    at: usize,
    access: Access,
    is_store: bool,
    base: Option<Value>,
    offset: i64,
    bytes: i64,
}

impl Single {
    fn can_pair(self) -> bool {
        let is_aligned = matches!(self.bytes, 4 | 8) && self.access.align() as i64 >= self.bytes;
        self.access.space == AddressSpace::Local
            && self.access.is_simple()
            && is_aligned
            && self.offset % self.bytes == 0
    }

    /// The access for both, if there is one.
    fn paired_with(self, other: Single) -> Option<Access> {
        let is_alike = (self.base, self.bytes, self.is_store) == (other.base, other.bytes, other.is_store);
        let access = Access { align_log2: self.bytes.ilog2() as u8, ..self.access };
        access.with_spacing((self.offset - other.offset).unsigned_abs() / self.bytes as u64).filter(|_| is_alike)
    }

    /// Whether this may still find a partner after `later`, which is not one.
    fn survives(self, later: Single) -> bool {
        let is_apart = self.offset + self.bytes <= later.offset || later.offset + later.bytes <= self.offset;
        match self.is_store {
            _ if !later.access.space.overlaps(AddressSpace::Local) => true,
            true => later.access.space == AddressSpace::Local && self.base == later.base && is_apart,
            false => !later.is_store,
        }
    }
}

pub fn pair_lds_accesses(body: &mut Body, target: &Abilities) {
    if target.generation() == Generation::Gfx6 {
        return;
    }
    for block in body.blocks.keys() {
        let pairs = find_pairs(body, block);
        if !pairs.is_empty() {
            rewrite(body, block, pairs);
        }
    }
}

fn find_pairs(body: &Body, block: Block) -> Vec<(Single, Single, Access)> {
    let (mut waiting, mut pairs) = (SmallVec::<[Single; MAX_WAITING]>::new(), Vec::new());
    for (at, &value) in body.blocks[block].insts.iter().enumerate() {
        let op = body[value].op;
        let access = match op {
            Op::Load(access) | Op::Store(access) if access.ordering == Ordering::NotAtomic => access,
            _ if waiting.is_empty() => continue,
            _ => {
                let may_read_lds = matches!(op, Op::Native(_)) && op.effects() == Effects::Reads;
                waiting.retain(|it| op.effects() != Effects::Writes && !(it.is_store && may_read_lds));
                continue;
            }
        };
        let (base, offset) = body.base_and_offset(body.operands(value)[0]);
        let (is_store, bytes) = (matches!(op, Op::Store(_)), body.bytes_moved(value, access).into());
        let single = Single { value, at, access, is_store, base, offset, bytes };
        waiting.retain(|earlier| earlier.survives(single));
        if !single.can_pair() {
            continue;
        }
        let partners = waiting.iter().enumerate().filter_map(|(index, it)| Some((index, it.paired_with(single)?)));
        match partners.min_by_key(|&(_, access)| access.spacing()) {
            Some((index, access)) => pairs.push((waiting.remove(index), single, access)),
            None => {
                if waiting.len() == MAX_WAITING {
                    waiting.remove(0);
                }
                waiting.push(single);
            }
        }
    }
    pairs
}

fn rewrite(body: &mut Body, block: Block, mut pairs: Vec<(Single, Single, Access)>) {
    let place = |(first, second, _): &(Single, Single, Access)| if first.is_store { second.at } else { first.at };
    pairs.sort_unstable_by_key(place);
    let insts = std::mem::take(&mut body.blocks[block].insts);
    let mut is_replaced = vec![false; insts.len()];
    pairs.iter().flat_map(|(first, second, _)| [first.at, second.at]).for_each(|at| is_replaced[at] = true);
    let (mut builder, mut pairs) = (Builder::new(body, block), pairs.into_iter().peekable());
    for (at, value) in insts.into_iter().enumerate() {
        if let Some((first, second, access)) = pairs.next_if(|pair| place(pair) == at) {
            builder.origin = builder.body[value].origin;
            emit_pair(
                &mut builder,
                if first.offset < second.offset { [first, second] } else { [second, first] },
                access,
            );
        } else if !is_replaced[at] {
            builder.body.blocks[block].insts.push(value);
        }
    }
}

fn emit_pair(builder: &mut Builder, singles: [Single; 2], access: Access) {
    let (lower, dwords) = (singles[0], singles[0].bytes as u32 / 4);
    let (ty, offset) = (Type::dwords(2 * dwords), builder.constant(Type::I32, lower.offset as u128));
    let address = match lower.base {
        Some(base) if lower.offset == 0 => base,
        Some(base) => builder.binary(Op::Add, base, offset),
        None => offset,
    };
    let mut lanes = SmallVec::<[Value; 4]>::new();
    if lower.is_store {
        for data in singles.map(|single| builder.body.operands(single.value)[1]) {
            lanes.extend((0..dwords).map(|lane| if dwords == 1 { data } else { builder.extract(data, lane) }));
        }
        let data = builder.emit(Op::Build, ty, &lanes);
        builder.emit(Op::Store(access), Type::VOID, &[address, data]);
        return;
    }
    let loaded = builder.emit(Op::Load(access), ty, &[address]);
    lanes.extend((0..2 * dwords).map(|lane| builder.extract(loaded, lane)));
    // Each load becomes its part of the pair, so that its users need no change.
    for (single, part) in singles.into_iter().zip(lanes.chunks(dwords as usize)) {
        builder.body[single.value].op = if dwords == 1 { Op::Bitcast } else { Op::Build };
        builder.body.set_operands(single.value, part);
        builder.body.blocks[builder.block].insts.push(single.value);
    }
}
