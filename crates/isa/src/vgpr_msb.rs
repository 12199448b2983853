//! The high bits of the numbers of VGPRs.
//!
//! A field of an instruction has eight bits. Where there are 1024 VGPRs, the mode has two more for the results, and two
//! for each of three sources. An [`Inst`] names the true registers, so whoever decodes one applies the mode to it, and
//! whoever encodes one first sets the mode that it needs.

use crate::pipeline::Class;
use crate::{
    Category, CompactInst, Feature, Form, HwReg, Inst, Op, Operand, Reg, RegRange, Slot, Target, Traits, op, slot,
};

/// What is known about the mode, or what an instruction needs of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VgprMsb {
    /// As `s_set_vgpr_msb` has them: two for each source from the first up, and then two for the results.
    /// Those that are not known are clear.
    pub bits: u8,
    pub known: u8,
}

/// The first bit of each field.
const SOURCES: [u8; 3] = [0, 2, 4];
const RESULTS: u8 = 6;
/// The registers that share their high bits.
const BANK: u16 = 256;
const FIRST_MODE_BIT: u32 = 12;

impl VgprMsb {
    /// What a kernel starts with, and what holds at every call and return.
    pub const ZERO: VgprMsb = VgprMsb::exactly(0);
    pub const UNKNOWN: VgprMsb = VgprMsb { bits: 0, known: 0 };
    /// Their place in the mode register, which has the results' bits first.
    pub const MODE_MASK: u32 = 0xff << FIRST_MODE_BIT;

    pub const fn exactly(bits: u8) -> VgprMsb {
        VgprMsb { bits, known: u8::MAX }
    }

    pub const fn in_mode_register(mode: u32) -> VgprMsb {
        VgprMsb::exactly(((mode >> FIRST_MODE_BIT) as u8).rotate_right(2))
    }

    pub const fn mode_register_bits(self) -> u32 {
        (self.bits.rotate_left(2) as u32) << FIRST_MODE_BIT
    }

    /// What is known where paths with these two meet.
    #[must_use]
    pub const fn join(self, other: VgprMsb) -> VgprMsb {
        let known = self.known & other.known & !(self.bits ^ other.bits);
        VgprMsb { bits: self.bits & known, known }
    }

    /// What serves both needs, unless they contradict each other.
    pub const fn merge(self, other: VgprMsb) -> Option<VgprMsb> {
        let agrees = (self.bits ^ other.bits) & self.known & other.known == 0;
        if agrees { Some(VgprMsb { bits: self.bits | other.bits, known: self.known | other.known }) } else { None }
    }

    pub const fn satisfies(self, need: VgprMsb) -> bool {
        (!self.known | self.bits ^ need.bits) & need.known == 0
    }

    /// The instruction that sets this mode. Its high byte tells readers the one before, and the hardware ignores it.
    pub const fn instruction(self, previous: VgprMsb) -> CompactInst {
        CompactInst::with_simm16(op::S_SET_VGPR_MSB, u16::from_le_bytes([self.bits, previous.bits]))
    }

    /// The bits that an instruction's VGPRs need. None if no mode lets it reach them all.
    pub fn needed_by(inst: &CompactInst) -> Option<VgprMsb> {
        VgprMsb::needed_for(inst.op, inst.form, inst.slots())
    }

    pub fn needed_by_inst(inst: &Inst) -> Option<VgprMsb> {
        let slot = |index: usize| Slot::of(if index < 2 { inst.dst[index] } else { inst.src[index - 2] });
        VgprMsb::needed_for(inst.op, inst.form, std::array::from_fn(slot))
    }

    fn needed_for(op: Op, form: Form, slots: [Slot; 8]) -> Option<VgprMsb> {
        let mut vgprs = slots.into_iter().zip(fields(op, form)).filter(|(slot, _)| slot.is_vgpr());
        vgprs.try_fold(VgprMsb::UNKNOWN, |need, (slot, field)| {
            let bank = (Reg(slot.code()).index() / BANK) as u8;
            match field {
                Some(first) => need.merge(VgprMsb { bits: bank << first, known: 0b11 << first }),
                None => (bank == 0).then_some(need),
            }
        })
    }

    /// The instruction with the registers that its fields name in this mode. High bits that are in doubt count as zero.
    pub fn apply(self, inst: &Inst) -> Inst {
        let mut inst = *inst;
        for (operand, field) in inst.dst.iter_mut().chain(&mut inst.src).zip(fields(inst.op, inst.form)) {
            if let (Operand::Reg(range), Some(first)) = (operand, field)
                && range.first.is_vgpr()
            {
                let bank = if self.known >> first & 0b11 == 0b11 { self.bits >> first & 0b11 } else { 0 };
                range.first = range.as_encoded().first.plus(u16::from(bank) * BANK);
            }
        }
        inst
    }

    /// The mode after an instruction. A call is taken to have returned.
    #[must_use]
    pub fn after(self, inst: &Inst, target: &Target) -> VgprMsb {
        let class = inst.op.info().class;
        let HwReg { id, offset, size } = HwReg::unpack(inst.mods.simm16);
        match inst.src[0] {
            _ if inst.op == op::S_SET_VGPR_MSB => VgprMsb::exactly(inst.mods.simm16 as u8),
            _ if inst.op.is_call() => VgprMsb::ZERO,
            _ if !class.contains(Class::SETREG) || id != HwReg::MODE || !target.has(Feature::VgprMsb) => self,
            Operand::Literal(value) if target.has(Feature::SetregMsbBug) => VgprMsb::in_mode_register(value),
            source => {
                let written = VgprMsb::in_mode_register(u32::MAX >> (32 - size) << offset).bits;
                let new = match source {
                    Operand::Literal(value) => VgprMsb::in_mode_register(value << offset),
                    _ => VgprMsb::UNKNOWN,
                };
                let mix = |old: u8, new: u8| old & !written | new & written;
                VgprMsb { bits: mix(self.bits, new.bits), known: mix(self.known, new.known) }
            }
        }
    }
}

impl RegRange {
    /// The registers as a field and as text name them: a VGPR without its high bits.
    #[inline]
    #[must_use]
    pub fn as_encoded(self) -> RegRange {
        if self.first.is_vgpr() { RegRange { first: Reg::vgpr(self.first.index() % BANK), ..self } } else { self }
    }
}

/// For the two results and the six sources, the first bit of the field of the mode that each goes by, if any.
fn fields(op: Op, form: Form) -> [Option<u8>; 8] {
    let sources = |op: Op| {
        let mut fields = SOURCES.map(Some);
        match op.info() {
            info if info.traits.contains(Traits::ACCUMULATES) => fields[2] = Some(RESULTS),
            info if info.category == Category::Buffer || op.is_async_load() => fields[slot::DATA] = Some(RESULTS),
            _ if matches!(op, op::V_WMMA_LD_SCALE_PAIRED_B32 | op::V_WMMA_LD_SCALE16_PAIRED_B64) => fields = [None; 3],
            _ => {}
        }
        fields
    };
    let [first, second, third] = sources(op);
    let [fourth, fifth, sixth] = form.second().map_or([None; 3], sources);
    // The second result of anything but a pair is its first source, or no VGPR.
    let other_result = if form.second().is_some() { Some(RESULTS) } else { first };
    [Some(RESULTS), other_result, first, second, third, fourth, fifth, sixth]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn setreg(offset: u8, size: u8, source: Operand) -> Inst {
        let mut inst = Inst::new(if source.range().is_some() { op::S_SETREG_B32 } else { op::S_SETREG_IMM32_B32 });
        (inst.mods.simm16, inst.src[0]) = (HwReg { id: HwReg::MODE, offset, size }.pack(), source);
        inst
    }

    #[test]
    fn a_literal_for_the_mode_sets_the_high_bits_of_vgprs() {
        let after = |inst, name| VgprMsb::exactly(0x41).after(&inst, &Target::parse(name, "").unwrap());
        let rounding = setreg(0, 4, Operand::Literal(0x4003));
        assert_eq!(after(rounding, "gfx1250"), VgprMsb::exactly(0x01));
        assert_eq!(after(rounding, "gfx1251"), VgprMsb::exactly(0x41));
        assert_eq!(after(setreg(12, 2, Operand::Literal(3)), "gfx1251"), VgprMsb::exactly(0xc1));
        let from_register = setreg(12, 2, Operand::reg(Reg::sgpr(0), 1));
        assert_eq!(after(from_register, "gfx1251"), VgprMsb { bits: 0x01, known: 0x3f });
    }

    #[test]
    fn the_mode_that_an_instruction_needs_gives_its_registers_back() {
        let accumulation = |indices: [u16; 3]| {
            let [sum, a, b] = indices.map(|index| Operand::reg(Reg::vgpr(index), 1));
            let mut inst = Inst::new(op::V_FMAC_F32);
            inst.dst[0] = sum;
            inst.src[..3].copy_from_slice(&[a, b, sum]);
            inst
        };
        let high = accumulation([769, 258, 515]);
        let need = VgprMsb::needed_by_inst(&high).unwrap();
        assert_eq!(need, VgprMsb { bits: 0b1100_1001, known: 0b1100_1111 });
        assert_eq!(need.apply(&accumulation([1, 2, 3])), high);
        assert!(VgprMsb::exactly(0xf9).satisfies(need) && !VgprMsb::exactly(0xf9).join(VgprMsb::ZERO).satisfies(need));
    }
}
