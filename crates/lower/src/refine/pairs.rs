//! Makes one instruction of two LDS accesses of a dword, or of two, that lie a constant distance apart.
//!
//! As with neighbours, the later load moves up and the earlier store down, past nothing that may touch their bytes.

use crate::Abilities;
use smallvec::SmallVec;
use wavelift_ir::memory::{Action, Descriptor, Extent};
use wavelift_ir::{Access, AddressSpace, Block, Body, Builder, Op, Type, Value};
use wavelift_isa::Feature;

/// How many accesses may wait for a partner.
const MAX_WAITING: usize = 8;

#[derive(Clone, Copy)]
struct Single {
    value: Value,
    /// Its place in the block.
    at: usize,
    access: Access,
    descriptor: Descriptor,
    extent: Extent,
}

impl Single {
    fn is_store(&self) -> bool {
        self.descriptor.action == Action::Write
    }

    fn can_pair(&self) -> bool {
        let Extent { offset, bytes, .. } = self.extent;
        let is_aligned = matches!(bytes, 4 | 8) && self.access.align() >= bytes.into();
        self.access.space == AddressSpace::Local && is_aligned && offset % i64::from(bytes) == 0
    }

    /// The access for both, if there is one.
    fn paired_with(&self, other: &Single) -> Option<Access> {
        let (one, two) = (self.extent, other.extent);
        let is_alike = (one.base, one.bytes, self.is_store()) == (two.base, two.bytes, other.is_store());
        let access = Access { align_log2: one.bytes.ilog2() as u8, ..self.access };
        access.with_spacing((one.offset - two.offset).unsigned_abs() / u64::from(one.bytes)).filter(|_| is_alike)
    }

    /// Whether this may still find a partner after `later`, which is not one. A store would move down past it, but
    /// for a load it is the partner that would move up, from a place that is not known yet.
    fn survives(&self, later: &Descriptor) -> bool {
        let any_load = Descriptor::anywhere(Action::Read, AddressSpace::Local);
        !if self.is_store() { self.descriptor.must_precede(later) } else { later.must_precede(&any_load) }
    }
}

/// `blocks` has at least those with two accesses to LDS.
pub(super) fn pair_lds_accesses(body: &mut Body, blocks: &[Block], target: &Abilities) {
    if !target.has(Feature::WideLdsAccess) {
        return;
    }
    for &block in blocks {
        let pairs = find_pairs(body, block);
        if !pairs.is_empty() {
            rewrite(body, block, pairs);
        }
    }
}

fn find_pairs(body: &Body, block: Block) -> Vec<(Single, Single, Access)> {
    let (mut waiting, mut pairs) = (SmallVec::<[Single; MAX_WAITING]>::new(), Vec::new());
    for (at, &value) in body.blocks[block].insts.iter().enumerate() {
        let is_in_lds = |op: &Op| op.access().is_some_and(|access| access.space == AddressSpace::Local);
        if body[value].op.is_arithmetic() || waiting.is_empty() && !is_in_lds(&body[value].op) {
            continue;
        }
        let Some(descriptor) = Descriptor::of(body, value) else { continue };
        waiting.retain(|earlier| earlier.survives(&descriptor));
        let (Some(access), Some(extent)) = (body[value].op.access(), descriptor.extent) else { continue };
        let single = Single { value, at, access, descriptor, extent };
        if !single.can_pair() {
            continue;
        }
        let partners = waiting.iter().enumerate().filter_map(|(index, it)| Some((index, it.paired_with(&single)?)));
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
    let place = |(first, second, _): &(Single, Single, Access)| if first.is_store() { second.at } else { first.at };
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
                if first.extent.offset < second.extent.offset { [first, second] } else { [second, first] },
                access,
            );
        } else if !is_replaced[at] {
            builder.body.blocks[block].insts.push(value);
        }
    }
}

fn emit_pair(builder: &mut Builder, singles: [Single; 2], access: Access) {
    let (lower, dwords) = (singles[0].extent, singles[0].extent.bytes / 4);
    let aliasing = singles[0].descriptor.aliasing.merged(singles[1].descriptor.aliasing);
    let (ty, offset) = (Type::dwords(2 * dwords), builder.constant(Type::I32, lower.offset as u128));
    let address = match lower.base {
        Some(base) if lower.offset == 0 => base,
        Some(base) => builder.binary(Op::Add, base, offset),
        None => offset,
    };
    let mut lanes = SmallVec::<[Value; 4]>::new();
    if singles[0].is_store() {
        for data in singles.map(|single| builder.body.operands(single.value)[1]) {
            lanes.extend((0..dwords).map(|lane| if dwords == 1 { data } else { builder.extract(data, lane) }));
        }
        let data = builder.emit(Op::Build, ty, &lanes);
        let store = builder.emit(Op::Store(access), Type::VOID, &[address, data]);
        return builder.body.set_aliasing(store, aliasing);
    }
    let loaded = builder.emit(Op::Load(access), ty, &[address]);
    builder.body.set_aliasing(loaded, aliasing);
    lanes.extend((0..2 * dwords).map(|lane| builder.extract(loaded, lane)));
    // Each load becomes its part of the pair, so that its users need no change.
    for (single, part) in singles.into_iter().zip(lanes.chunks(dwords as usize)) {
        builder.body[single.value].op = if dwords == 1 { Op::Bitcast } else { Op::Build };
        builder.body.set_operands(single.value, part);
        builder.body.blocks[builder.block].insts.push(single.value);
    }
}
