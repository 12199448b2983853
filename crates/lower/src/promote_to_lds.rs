//! Moves a kernel's small arrays from the stack to LDS, which answers many times sooner.
//!
//! These are the slots that SROA has left because their indices vary. Each work-item gets a row, an odd number of dwords
//! long, so that lanes with one index meet in no bank. The rows follow the kernel's own variables.

use wavelift_ir::{
    Access, AddressSpace, Attributes, Body, Builder, EntityRef, Function, Intrinsic, Op, Outline, SecondaryMap, SlotId,
    Type, Value,
};
use wavelift_isa::Target;

const DWORD: u32 = 4;
const LDS_POINTER: Type = Type::pointer(AddressSpace::Local);
/// Where the dispatch packet has the workgroup's width and height, in 16 bits each.
const WORKGROUP_SIZE_OFFSET: u128 = 4;

#[derive(Clone, Copy, Default)]
struct Uses {
    is_indexed: bool,
    is_in_loop: bool,
    escapes: bool,
}

/// For a function whose LDS is laid out, and that is launched through HSA.
pub fn promote_to_lds(function: &mut Function, target: &Target) {
    let (is_kernel, attributes) = (function.is_kernel(), &mut function.attributes);
    let Some(body) = function.body.as_mut().filter(|body| is_kernel && !body.slots.is_empty()) else { return };
    let work_items = attributes.max_workgroup_size();
    let most = attributes.max_static_lds_bytes.unwrap_or(u32::MAX).min(target.processor().lds_bytes);
    let (start, before) = (attributes.static_lds_bytes.next_multiple_of(DWORD), attributes.static_lds_bytes);
    let row = |dwords: u64| (dwords | 1) * u64::from(DWORD);
    // The waves that rows of so many dwords leave.
    let waves = |dwords: u64| {
        let end =
            row(dwords).checked_mul(work_items.into()).and_then(|bytes| u32::try_from(bytes + u64::from(start)).ok());
        end.filter(|&end| end <= most).map_or(0, |end| target.waves_for_lds(end, work_items))
    };
    // An array that is used in a loop is worth up to half of the waves that a SIMD can have.
    let all_waves = target.waves_for_lds(before, work_items);
    let fewest_waves = all_waves.min((target.max_waves() / 2).max(attributes.waves_per_simd.0));
    let size = |slot: SlotId| body.slots[slot].layout.size.div_ceil(DWORD.into()).min(u32::MAX.into());
    let mut slots =
        Vec::from_iter(body.slots.keys().filter(|&slot| size(slot) != 0 && waves(size(slot)) >= fewest_waves));
    let takes_lds = function.signature.parameters.iter().any(|parameter| parameter.ty == LDS_POINTER);
    if slots.is_empty() || takes_lds || !knows_all_lds(body, attributes) {
        return;
    }

    let outline = Outline::new(body);
    let (pointers, uses) = follow_pointers(body, &outline);
    slots.retain(|&slot| uses[slot].is_indexed && !uses[slot].escapes);
    slots.sort_by_key(|&slot| (!uses[slot].is_in_loop, size(slot)));
    let (mut offsets, mut dwords) = (SecondaryMap::<SlotId, Option<u32>>::new(), 0);
    for slot in slots {
        if waves(dwords + size(slot)) >= if uses[slot].is_in_loop { fewest_waves } else { all_waves } {
            offsets[slot] = Some(start + dwords as u32 * DWORD);
            dwords += size(slot);
        }
    }
    if dwords != 0 {
        attributes.static_lds_bytes = start + row(dwords) as u32 * work_items;
        rewrite(body, attributes, &pointers, &offsets, row(dwords));
    }
}

/// A launch may add LDS, which a kernel with no variable may reach by plain numbers, and a callee or assembly anyhow.
fn knows_all_lds(body: &Body, attributes: &Attributes) -> bool {
    let is_numbered = || attributes.static_lds_bytes == 0 && body.has_made(|inst| inst.ty.element() == LDS_POINTER);
    let mut insts = body.blocks.values().flat_map(|data| &data.insts);
    !attributes.uses_dynamic_lds && !is_numbered() && !insts.any(|&it| matches!(body[it].op, Op::Call(_)))
}

/// Gives the slot that each value points into.
fn follow_pointers(body: &Body, outline: &Outline) -> (Vec<Option<SlotId>>, SecondaryMap<SlotId, Uses>) {
    let slot_of = |op| if let Op::SlotAddress(slot) = op { Some(slot) } else { None };
    let mut pointers = Vec::from_iter(body.made().map(|(_, inst)| slot_of(inst.op)));
    let mut uses = SecondaryMap::<SlotId, Uses>::new();
    for &block in outline.cfg.order() {
        for &user in &body.blocks[block].insts {
            let operands = body.operands(user);
            for (at, operand) in operands.iter().enumerate() {
                let Some(slot) = pointers[operand.index()] else { continue };
                match (body[user].op, at) {
                    (Op::PtrAdd, 0) => {
                        pointers[user.index()] = Some(slot);
                        uses[slot].is_indexed |= !body[operands[1]].op.is_constant();
                    }
                    (Op::Load(access) | Op::Store(access) | Op::MemSet(access) | Op::MemCopy { to: access, .. }, 0)
                    | (Op::MemCopy { from: access, .. }, 1)
                        if access.is_simple() =>
                    {
                        uses[slot].is_in_loop |= outline.loops.innermost(block).is_some();
                    }
                    _ => uses[slot].escapes = true,
                }
            }
        }
        for slot in body.blocks[block].terminator.values().filter_map(|value| pointers[value.index()]) {
            uses[slot].escapes = true;
        }
    }
    (pointers, uses)
}

fn rewrite(
    body: &mut Body,
    attributes: &Attributes,
    pointers: &[Option<SlotId>],
    offsets: &SecondaryMap<SlotId, Option<u32>>,
    row: u64,
) {
    let is_moved = |value: Value| pointers[value.index()].is_some_and(|slot| offsets[slot].is_some());
    let in_lds =
        |access: &mut Access| *access = Access { space: AddressSpace::Local, ..access.at_offset(DWORD.into()) };
    for block in body.blocks.keys() {
        for at in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[at];
            let [first, second] = [0, 1].map(|at| body.operands(value).get(at).is_some_and(|&it| is_moved(it)));
            let inst = &mut body[value];
            match &mut inst.op {
                Op::PtrAdd if is_moved(value) => inst.ty = LDS_POINTER,
                Op::Load(access) | Op::Store(access) | Op::MemSet(access) if first => in_lds(access),
                Op::MemCopy { to, from, .. } => {
                    [(to, first), (from, second)].into_iter().filter(|it| it.1).for_each(|it| in_lds(it.0));
                }
                _ => {}
            }
        }
    }

    let rest = std::mem::take(&mut body.blocks[Body::ENTRY].insts);
    let mut builder = Builder::new(body, Body::ENTRY);
    builder.origin = builder.body.blocks[Body::ENTRY].terminator.origin;
    let number = work_item_number(&mut builder, attributes);
    let own_row = builder.binary_with_constant(Op::Mul, number, row.into());
    let mut addresses = SecondaryMap::<SlotId, Option<Value>>::new();
    for (slot, offset) in offsets.iter().filter_map(|(slot, &offset)| Some((slot, offset?))) {
        let first_row = builder.constant(LDS_POINTER, offset.into());
        addresses[slot] = Some(builder.binary(Op::PtrAdd, first_row, own_row));
        builder.body.slots[slot].layout.size = 0;
    }
    body.blocks[Body::ENTRY].insts.extend(rest);
    let replacement = |value, op| if let Op::SlotAddress(slot) = op { addresses[slot].unwrap_or(value) } else { value };
    let replacements = Vec::from_iter(body.made().map(|(value, inst)| replacement(value, inst.op)));
    body.blocks.keys().for_each(|block| body.replace_uses(block, |value| replacements[value.index()]));
}

/// Its place in its workgroup.
fn work_item_number(builder: &mut Builder, attributes: &Attributes) -> Value {
    let [width, height] = match attributes.required_workgroup_size {
        Some([width, height, _]) => [width, height].map(|size| builder.constant(Type::I32, size.into())),
        None => {
            let packet = builder.intrinsic(Intrinsic::DispatchPtr, Type::pointer(AddressSpace::Constant), &[]);
            let offset = builder.constant(Type::I64, WORKGROUP_SIZE_OFFSET);
            let address = builder.binary(Op::PtrAdd, packet, offset);
            let sizes = builder.emit(Op::Load(Access::plain(AddressSpace::Constant, DWORD)), Type::I32, &[address]);
            [builder.binary_with_constant(Op::And, sizes, 0xffff), builder.shift(Op::LShr, sizes, 16)]
        }
    };
    let z = builder.intrinsic(Intrinsic::WorkitemIdZ, Type::I32, &[]);
    [(height, Intrinsic::WorkitemIdY), (width, Intrinsic::WorkitemIdX)].into_iter().fold(z, |outer, (size, id)| {
        let (first, own) = (builder.binary(Op::Mul, outer, size), builder.intrinsic(id, Type::I32, &[]));
        builder.binary(Op::Add, first, own)
    })
}
