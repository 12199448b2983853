use super::Target;
use crate::pipeline::{Dependences, FlatReach, Footprint, Pending, RegSet, Step};
use crate::{CompactInst, Encoder, Reg, RegRange, SideTable, Slot, op, slot};

#[test]
fn a_processor_may_have_1024_vgprs() {
    let (target, table) = (&Target::parse("gfx1250", "").unwrap(), SideTable::empty());
    let vgprs = |first, dwords| Slot::reg(Reg::vgpr(first), dwords);
    let copy = |to, from| CompactInst::with_slots(op::V_MOV_B32, &[vgprs(to, 1)], &[vgprs(from, 1)]);
    let mut load = CompactInst::with_slots(op::GLOBAL_LOAD_B128, &[vgprs(1020, 4)], &[]);
    load.src[slot::ADDRESS] = vgprs(600, 2);
    // The low byte of the second source is that of the first.
    let insts = [load, copy(0, 1023), copy(1, 255)];
    let footprints = insts.map(|inst| Footprint::of(&inst, table, target));
    let [load, user, bystander] = [0, 1, 2].map(|at| Step { inst: &insts[at], footprint: &footprints[at], table });

    assert_eq!(load.register_counts(), [0, 1024, 0]);
    assert!(load.feeds(user) && !load.feeds(bystander));
    let (mut pending, mut written, mut dependences) = (Pending::default(), RegSet::default(), Dependences::default());
    pending.issue(load, 0, FlatReach::Anywhere, target);
    assert_eq!([user, bystander].map(|step| pending.blocks(step, FlatReach::Anywhere, target)), [true, false]);
    written.add_writes(load);
    assert!(written.touches(RegRange::new(Reg::vgpr(1023), 1)) && !written.is_read_by(bystander));
    assert_eq!([load, user, bystander].map(|step| dependences.add(step)), [0, 0b10, 0]);

    let (mut encoder, mut dwords) = (Encoder::new(target), Vec::new());
    for inst in [copy(769, 1023), copy(1, 255)] {
        encoder.encode(&inst, table, &mut dwords).unwrap();
    }
    assert_eq!(dwords[0], dwords[1], "a field holds the low byte of an index");
}
