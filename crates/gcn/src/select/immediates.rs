//! The constant operands of an intrinsic, each of which sets a field of its instruction or is refused.

use super::Selector;
use super::native::Site;
use wavelift_ir::Error;
use wavelift_ir::native::{Field, Role};
use wavelift_isa::SdwaSelect::{Byte0, Byte1, Byte2, Byte3, Word0, Word1};
use wavelift_isa::{
    Access, Cache, Category, Feature, Flags, Form, Generation, Inst, Modifier, Op, Syntax, names, op::*,
};

/// The 16 bits that hold an `i32`, with or without a sign.
pub(super) fn simm16(bits: u64) -> Option<u16> {
    u16::try_from(bits).ok().or(i16::try_from(bits as i32).ok().map(i16::cast_unsigned))
}

impl Selector<'_> {
    /// Each with its position among the operands.
    fn immediates(&self, site: &Site) -> impl Iterator<Item = (usize, Field, u64)> {
        site.operands().enumerate().filter_map(|(position, (role, operand))| match role {
            Role::Immediate(field) => Some((position, field, self.constant(operand)?)),
            _ => None,
        })
    }

    /// Refuses a constant that `op` has no room for, since only a part of it would take effect.
    pub(super) fn check_immediates(&self, site: &Site, op: Op) -> Result<(), Error> {
        match self.immediates(site).find(|&(_, field, bits)| !self.has_room(op, field, bits)) {
            Some((position, _, bits)) => {
                let (value, processor) = (bits as i32, self.target.processor().name);
                Err(self.misuse(site, &format!("cannot take {value} as operand {position} on {processor}")))
            }
            None => Ok(()),
        }
    }

    fn has_room(&self, op: Op, field: Field, bits: u64) -> bool {
        let syntax = || Syntax::of(op, Form::Native, self.target);
        let most = |modifier| syntax().map_or(0, |syntax| syntax.mask(modifier));
        let fits = |modifier| bits <= most(modifier).into();
        let takes = |modifier| syntax().is_some_and(|syntax| syntax.modifiers.contains(modifier));
        match field {
            _ if bits == 0 => true,
            Field::Select(_) if op.info().category == Category::Matrix => takes(Modifier::OpSel),
            Field::Select(_) | Field::ScaleByte(_) | Field::SourceByte => bits < 4,
            Field::Failure => bits < 4 && takes(Modifier::Tfe),
            Field::SumSigns => bits < 4 && takes(Modifier::NegHi),
            Field::Named(modifier) => {
                let has_name = modifier.matrix_choices().is_none_or(|(_, names)| bits < names.len() as u64);
                takes(modifier) && fits(modifier) && has_name
            }
            Field::Cbsz => fits(Modifier::Cbsz),
            Field::Abid => fits(Modifier::Abid),
            Field::Blgp => fits(Modifier::Blgp),
            Field::Attribute => bits <= names::LAST_ATTRIBUTE.into(),
            Field::Channel => fits(Modifier::Channel),
            Field::Parameter => bits < 3,
            Field::Simm16 => simm16(bits).is_some_and(|short| u32::from(short) <= most(Modifier::Simm16)),
            Field::ExportTarget => u8::try_from(bits).is_ok_and(|it| names::export_target(it, self.target).is_some()),
            Field::ExportMask => fits(Modifier::Dmask),
            Field::Format => fits(Modifier::Format),
            Field::ByteOffset => self.target.offset_range(op).contains(&(bits as i32)),
            Field::Clamp | Field::Signed(_) | Field::SourceHalf | Field::High => bits == 1,
            Field::Done | Field::ValidMask | Field::Unnormalised => bits == 1,
            // An image has four components, so that further bits of their mask select nothing.
            Field::Components => true,
            // A size picks the instruction, and the policy's bits for caches that the target lacks say nothing here.
            Field::Bytes | Field::Policy | Field::Unused => true,
            Field::Gds => takes(Modifier::Gds),
        }
    }

    pub(super) fn immediate(&self, site: &Site, field: Field) -> Option<u64> {
        site.get(Role::Immediate(field)).and_then(|operand| self.constant(operand))
    }

    /// The instruction with all that the constant operands say.
    pub(super) fn with_fields(&self, site: &Site, op: Op) -> Inst {
        let mut inst = Inst::new(op);
        self.immediates(site).for_each(|(_, field, bits)| self.set_field(&mut inst, field, bits));
        inst
    }

    fn set_field(&self, inst: &mut Inst, field: Field, bits: u64) {
        let (mods, byte, is_set) = (&mut inst.mods, bits as u8, bits != 0);
        let has_byte_selects = self.target.has(Feature::ConversionByteSelect);
        match field {
            Field::Clamp => mods.clamp = is_set,
            Field::Signed(slot) => mods.neg |= byte << slot,
            Field::Select(shift) => mods.op_sel |= byte << shift,
            Field::ScaleByte(scale) => {
                mods.op_sel |= (byte & 1) << scale;
                mods.op_sel_hi |= (byte >> 1 & 1) << scale;
            }
            // The byte's number lies in `op_sel` with its bits exchanged.
            Field::SourceByte if has_byte_selects => mods.op_sel |= (byte & 1) << 1 | byte >> 1 & 1,
            Field::SourceHalf if has_byte_selects => mods.op_sel |= byte,
            // The lowest part needs no select, and so no SDWA, unless the short form is faulty.
            Field::SourceByte | Field::SourceHalf if !is_set && !self.target.has(Feature::CvtFp8Vop1Bug) => {}
            Field::SourceByte => mods.sdwa.src_sel[0] = [Byte0, Byte1, Byte2, Byte3][usize::from(byte & 3)],
            Field::SourceHalf => mods.sdwa.src_sel[0] = if is_set { Word1 } else { Word0 },
            Field::SumSigns => (mods.neg, mods.neg_hi) = (mods.neg | (byte & 1) << 2, mods.neg_hi | (byte & 2) << 1),
            Field::Named(modifier) => modifier.set(mods, bits as u32),
            Field::Cbsz => mods.matrix.cbsz = byte,
            Field::Abid => mods.matrix.abid = byte,
            Field::Blgp => mods.matrix.blgp = byte,
            Field::Attribute => mods.attribute = byte,
            Field::Channel => mods.channel = byte,
            Field::High => match inst.op {
                V_INTERP_P10_F16_F32 | V_INTERP_P10_RTZ_F16_F32 => mods.op_sel = 0b101 * byte,
                V_INTERP_P2_F16_F32 | V_INTERP_P2_RTZ_F16_F32 => mods.op_sel = byte,
                _ => mods.flags.set(Flags::HIGH, is_set),
            },
            Field::Simm16 | Field::Parameter => mods.simm16 = bits as u16,
            Field::ExportTarget => mods.export_target = byte,
            Field::Done => mods.flags.set(Flags::DONE, is_set),
            Field::ValidMask => mods.flags.set(Flags::VM, is_set && self.target.has(Feature::CompressedExports)),
            Field::Components => mods.dmask = byte & 0xf,
            Field::Unnormalised => mods.flags.set(Flags::UNORM, is_set),
            Field::Failure => {
                // Assembly has a register for the status only with `tfe`. What has no `lwe` gives no such warning.
                let has_warning = || {
                    Syntax::of(inst.op, Form::Native, self.target)
                        .is_some_and(|it| it.modifiers.contains(Modifier::Lwe))
                };
                mods.flags.set(Flags::TFE, is_set);
                mods.flags.set(Flags::LWE, bits & 2 != 0 && has_warning());
            }
            // Whether an atomic gives its old value is up to the uses of that.
            Field::Policy if is_set && inst.op.info().access == Some(Access::Atomic) => {
                mods.cache = Cache::from_bits_retain(byte) & (self.cache_bits() - Cache::GLC)
            }
            Field::Policy => mods.cache = Cache::from_bits_retain(byte) & self.cache_bits(),
            Field::Gds => mods.flags.set(Flags::GDS, is_set),
            Field::Format => mods.format = byte,
            Field::ByteOffset => mods.offset = bits as i32,
            Field::ExportMask | Field::Bytes | Field::Unused => {}
        }
    }

    /// Whether `op` has all those bits of the call's cache policy that mean anything on the target.
    pub(super) fn takes_policy(&self, site: &Site, op: Op) -> bool {
        const SPELLINGS: [(Cache, [Modifier; 2]); 4] = [
            (Cache::GLC, [Modifier::Glc, Modifier::Sc0]),
            (Cache::SLC, [Modifier::Slc, Modifier::Nt]),
            (Cache::DLC, [Modifier::Dlc; 2]),
            (Cache::SC1, [Modifier::Scc, Modifier::Sc1]),
        ];
        let policy = self.immediate(site, Field::Policy).unwrap_or(0);
        let wanted = Cache::from_bits_retain(policy as u8) & self.cache_bits();
        wanted.is_empty()
            || Syntax::of(op, Form::Native, self.target).is_some_and(|syntax| {
                let takes = |modifier| syntax.modifiers.contains(modifier);
                let is_spelled =
                    |(bit, names): (Cache, [Modifier; 2])| !wanted.contains(bit) || names.into_iter().any(takes);
                // The upper hints differ between the near and the far cache, which the scalar unit cannot ask for.
                let has_hint = op.info().category != Category::Smem || (wanted & Cache::TH).bits() < 4;
                if takes(Modifier::Th) { has_hint } else { SPELLINGS.into_iter().all(is_spelled) }
            })
    }

    /// The bits of a cache policy that the target's instructions have.
    fn cache_bits(&self) -> Cache {
        match self.target.generation() {
            Generation::Gfx12 => Cache::TH | Cache::SCOPE,
            Generation::Gfx10 | Generation::Gfx11 => Cache::GLC | Cache::SLC | Cache::DLC,
            Generation::Gfx9 if self.target.has(Feature::Gfx940Insts) => Cache::SC0 | Cache::NT | Cache::SC1,
            // CDNA2's `scc` has the place of `sc1`.
            Generation::Gfx9 if self.target.has(Feature::Gfx90aInsts) => Cache::GLC | Cache::SLC | Cache::SC1,
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => Cache::GLC | Cache::SLC,
        }
    }
}
