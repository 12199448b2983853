//! The kinds of instruction that the pipeline tells apart.

use super::event::{is_gds, loads_into_lds};
use super::{AluWait, Counter, Wait};
use crate::{
    Category, CompactInst, Feature, Form, Modifiers, OP_SEL_DST, Reg, SdwaSelect, SideTable, Target, op, slot,
};

/// The message that gives a wave's VGPRs back before it ends, from GFX11 on.
pub const DEALLOC_VGPRS: u16 = 3;

bitflags::bitflags! {
    /// The kinds of instruction that the rows of the hazard table speak of. An instruction may be of several.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Class: u64 {
        /// Anything but `s_nop`.
        const WORK = 1 << 0;
        const SALU = 1 << 1;
        const BRANCH = 1 << 2;
        /// A call, a return, or a jump through registers.
        const INDIRECT = 1 << 3;
        const CALL = 1 << 4;
        const SMEM = 1 << 5;
        const VALU = 1 << 6;
        /// Vector ALU work but `v_nop`.
        const VALU_WORK = 1 << 7;
        const TRANSCENDENTAL = 1 << 8;
        const MATRIX = 1 << 9;
        const DOUBLE_MATRIX = 1 << 10;
        const DOT = 1 << 11;
        const INTERPOLATION = 1 << 12;
        const VMEM = 1 << 13;
        /// A buffer or image instruction.
        const DESCRIPTOR_VMEM = 1 << 14;
        const LDS = 1 << 15;
        const LDS_DIRECT = 1 << 16;
        const EXPORT = 1 << 17;

        const DPP = 1 << 18;
        const DIV_FMAS = 1 << 19;
        /// `v_readlane`, `v_readfirstlane` or `v_writelane`.
        const LANE_ACCESS = 1 << 20;
        const PERMLANE = 1 << 21;
        const ACCUMULATOR_READ = 1 << 22;
        const ACCUMULATOR_WRITE = 1 << 23;
        const DOUBLE_FMA = 1 << 24;
        const SETREG = 1 << 25;
        const GETREG = 1 << 26;
        /// `s_rfe`, `s_setvskip`, `s_sethalt`, `s_setprio` or `s_denorm_mode`.
        const WAVE_STATE = 1 << 27;
        /// It needs M0 earlier than the scalar ALU delivers it.
        const EARLY_M0 = 1 << 28;
        /// It sends more than 64 bits of data for each lane.
        const WIDE_STORE = 1 << 29;
        /// Its result is moved to another part of the register.
        const SHIFTED_RESULT = 1 << 30;
        const FLOAT_ATOMIC = 1 << 31;
        const SCATTERED_ADDRESSES = 1 << 32;
        const DEALLOCATION = 1 << 33;
        const READS_ZERO_FLAG = 1 << 34;

        const VALU_WRITES_SCALAR = 1 << 35;
        const VALU_WRITES_VCC = 1 << 36;
        const VALU_WRITES_EXEC = 1 << 37;
        const SALU_WRITES_EXEC = 1 << 38;
        const SALU_WRITES_M0 = 1 << 39;
        const SALU_READS_SGPR = 1 << 40;
        const SALU_USES_VCC = 1 << 41;

        /// Any wait for a memory counter.
        const COUNTER_WAIT = 1 << 42;
        /// A wait for zero in all the counters of `s_waitcnt`.
        const DRAINS_ALL = 1 << 43;
        const DRAINS_SCALAR = 1 << 44;
        const DRAINS_STORES = 1 << 45;
        const WAITS_SA_SDST = 1 << 46;
        const WAITS_VA_VCC = 1 << 47;
        const WAITS_VM_VSRC = 1 << 48;
        const WAITS_VA_SDST = 1 << 49;
        const WAITS_VA_VDST = 1 << 50;

        /// A load into LDS, and any other vector memory instruction.
        const LDS_FILL = 1 << 51;
        const REGISTER_VMEM = 1 << 52;
        /// It fills a byte or a half of its destination, and keeps the rest.
        const PARTIAL_RESULT = 1 << 53;
        /// `s_nop` or `v_nop`.
        const IDLE = 1 << 54;
        /// It reads its destination, though that stands in no source slot.
        const READS_RESULT = 1 << 55;
        /// It may read and write any VGPR: see [`Footprint::index_vgprs`](super::Footprint::index_vgprs).
        const INDEXED = 1 << 56;
        /// It counts in `asynccnt`.
        const ASYNC = 1 << 57;

        /// What may leave work for a counter to track.
        const MEMORY = Self::SMEM.bits() | Self::VECTOR_TRANSFER.bits() | Self::LDS_DIRECT.bits();
        /// What sends vector registers out of the ALU, and so lets earlier writes of them finish first.
        const VECTOR_TRANSFER = Self::VMEM.bits() | Self::LDS.bits() | Self::EXPORT.bits();
    }
}

impl Class {
    /// The classes that do not depend on which registers the instruction uses. A [`Footprint`](super::Footprint) has all.
    #[inline]
    pub fn of(inst: &CompactInst, table: &SideTable, target: &Target) -> Class {
        let mut class = inst.op.info().class;
        if class.contains(Class::VALU) {
            let is_ordinary = inst.is_plain() && matches!(inst.form, Form::Native | Form::Vop3);
            if !is_ordinary && !target.has(Feature::Interlocks) {
                class |= if inst.form.is_dpp() { Class::DPP } else { Class::empty() };
                class |=
                    if shifts_result(inst, table.modifiers(inst)) { Class::SHIFTED_RESULT } else { Class::empty() };
            }
        } else if class.contains(Class::VMEM) {
            class.set(Class::WIDE_STORE, inst.src[slot::DATA].range().is_some_and(|data| data.dwords > 2));
            class.set(Class::SCATTERED_ADDRESSES, !table.extra_addresses(inst).is_empty());
            class |= if loads_into_lds(inst) { Class::EARLY_M0 | Class::LDS_FILL } else { Class::REGISTER_VMEM };
        } else if class.contains(Class::LDS) {
            class |= if is_gds(inst, table) { Class::EARLY_M0 } else { Class::empty() };
        } else if class.contains(Class::COUNTER_WAIT) {
            let wait = Wait::of(inst, table, target);
            let drains = |counter: Counter| wait.count(counter.on(target)) == Some(0);
            class.set(Class::DRAINS_ALL, [Counter::Load, Counter::Export, Counter::Lds].into_iter().all(drains));
            class.set(Class::DRAINS_SCALAR, drains(Counter::Scalar));
            class.set(Class::DRAINS_STORES, drains(Counter::Store));
            if inst.op == op::S_WAIT_IDLE {
                class |= Class::waiting_for(AluWait::all());
            }
        } else if inst.op == op::S_WAITCNT_DEPCTR {
            class |= Class::waiting_for(AluWait::from_immediate(inst.simm16));
        } else if inst.op == op::S_SENDMSG {
            class.set(Class::DEALLOCATION, inst.simm16 == DEALLOC_VGPRS && target.has(Feature::VgprDeallocation));
        }
        class
    }

    fn waiting_for(wait: AluWait) -> Class {
        let fields = [
            (AluWait::SA_SDST, Class::WAITS_SA_SDST),
            (AluWait::VA_VCC, Class::WAITS_VA_VCC),
            (AluWait::VM_VSRC, Class::WAITS_VM_VSRC),
            (AluWait::VA_SDST, Class::WAITS_VA_SDST),
            (AluWait::VA_VDST, Class::WAITS_VA_VDST),
        ];
        fields.into_iter().filter(|&(field, _)| wait.contains(field)).map(|(_, class)| class).collect()
    }

    /// Adds, to the classes that a row names with `is=`, those that follow from its category.
    pub(crate) const fn with_those_of(self, category: Category) -> Class {
        let is_idle = self.contains(Class::IDLE);
        let valu = if is_idle { Class::VALU } else { Class::VALU.union(Class::VALU_WORK) };
        let class = self.union(match category {
            Category::Salu => Class::SALU,
            Category::Branch => Class::BRANCH,
            Category::Control if self.intersects(Class::SETREG.union(Class::GETREG)) => Class::SALU,
            Category::Control if is_idle => return self,
            Category::Control => Class::empty(),
            Category::Smem => Class::SMEM,
            Category::Valu => valu,
            Category::Transcendental => valu.union(Class::TRANSCENDENTAL),
            Category::Matrix => valu.union(Class::MATRIX),
            Category::Interpolation => valu.union(Class::INTERPOLATION),
            Category::Lds => Class::LDS,
            Category::LdsDirect => Class::LDS_DIRECT,
            Category::Buffer | Category::Image => Class::VMEM.union(Class::DESCRIPTOR_VMEM),
            Category::Flat | Category::Global | Category::Scratch | Category::Tensor => Class::VMEM,
            Category::Export => Class::EXPORT,
        });
        class.union(Class::WORK)
    }
}

/// What special sources make of a vector ALU instruction before GFX10.
pub(super) fn classes_of_special_sources(inst: &CompactInst) -> Class {
    let mut class = Class::empty();
    for source in inst.src[..3].iter().filter_map(|source| source.range()) {
        match source.first {
            Reg::VCCZ | Reg::EXECZ => class |= Class::READS_ZERO_FLAG,
            Reg::LDS_DIRECT => class |= Class::EARLY_M0,
            _ => {}
        }
    }
    class
}

fn shifts_result(inst: &CompactInst, mods: &Modifiers) -> bool {
    const BYTE_SELECT_LOW: u8 = 1 << 2;
    match inst.form {
        Form::Sdwa => mods.sdwa.dst_sel != SdwaSelect::Dword && inst.dst[0].is_vgpr(),
        _ if mods.op_sel & BYTE_SELECT_LOW != 0 && inst.op.info().class.contains(Class::PARTIAL_RESULT) => true,
        _ => mods.op_sel & OP_SEL_DST != 0,
    }
}
