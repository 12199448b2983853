//! The intrinsics that are one instruction: each operand goes where its role says.

use super::Selector;
use super::emit::{Draft, Registers};
use super::source::{Parts, Source, consecutive};
use crate::machine::{Bank, Constraint, Place};
use smallvec::SmallVec;
use wavelift_ir::native::{Field, Role, Roles};
use wavelift_ir::{AddressSpace, Effects, Error, Native, Value};
use wavelift_isa::{Cache, Category, Feature, Flags, Form, Generation, Inst, Op, Operand, SdwaSelect, Traits};
use wavelift_isa::{ValueType, op::*};

/// By the bytes that a lane moves to LDS: CDNA3's instruction, and the load that earlier processors redirect.
const LOADS_TO_LDS: [(u64, [Op; 2]); 5] = [
    (1, [GLOBAL_LOAD_LDS_UBYTE, GLOBAL_LOAD_U8]),
    (2, [GLOBAL_LOAD_LDS_USHORT, GLOBAL_LOAD_U16]),
    (4, [GLOBAL_LOAD_LDS_DWORD, GLOBAL_LOAD_B32]),
    (12, [GLOBAL_LOAD_LDS_DWORDX3; 2]),
    (16, [GLOBAL_LOAD_LDS_DWORDX4; 2]),
];

/// A call to such an intrinsic.
pub(super) struct Site<'a> {
    pub value: Value,
    pub native: Native,
    roles: Roles,
    operands: &'a [Value],
}

impl Site<'_> {
    pub fn all(&self, role: Role) -> impl Iterator<Item = Value> {
        self.roles.iter().zip(self.operands).filter(move |&(&own, _)| own == role).map(|(_, &operand)| operand)
    }

    pub fn get(&self, role: Role) -> Option<Value> {
        self.all(role).next()
    }
}

impl Selector<'_> {
    pub(super) fn native(&mut self, value: Value, native: Native) -> Result<(), Error> {
        let site = Site { value, native, roles: native.roles(), operands: self.body.operands(value) };
        let result = match native {
            Native::Buffer(buffer) => self.buffer_access(&site, buffer)?,
            Native::Image(image) => self.image_access(&site, image)?,
            Native::Row(_) | Native::Matrix(_) => {
                let op = self.available(&site, native.operations())?;
                match op.info().category {
                    Category::Export => self.export(&site),
                    category if category.is_valu() => self.native_arithmetic(&site, op)?,
                    _ => self.native_other(&site, op)?,
                }
            }
        };
        if result.len() != self.dwords(self.body[value].ty) && self.usage.is_used(value) {
            return Err(self.misuse(&site, "cannot give a result of this size on this processor"));
        }
        self.define_parts(value, &result);
        Ok(())
    }

    pub(super) fn available(&self, site: &Site, operations: &[Op]) -> Result<Op, Error> {
        let found = operations.iter().copied().find(|&op| self.target.has_op(op));
        found.ok_or_else(|| self.lacks(operations, &format!("`llvm.{}`", site.native)))
    }

    pub(super) fn misuse(&self, site: &Site, what: &str) -> Error {
        Error::new(self.origin, format!("`llvm.{}` {what}", site.native))
    }

    pub(super) fn immediate(&self, site: &Site, field: Field) -> Option<u64> {
        site.get(Role::Immediate(field)).and_then(|operand| self.constant(operand))
    }

    /// The instruction with all that the constant operands say.
    pub(super) fn with_fields(&self, site: &Site, op: Op) -> Inst {
        let mut inst = Inst::new(op);
        for (&role, &operand) in site.roles.iter().zip(site.operands) {
            if let (Role::Immediate(field), Some(bits)) = (role, self.constant(operand)) {
                self.set_field(&mut inst, field, bits);
            }
        }
        inst
    }

    fn set_field(&self, inst: &mut Inst, field: Field, bits: u64) {
        let (mods, byte, is_set) = (&mut inst.mods, bits as u8, bits != 0);
        let has_byte_selects = self.target.generation() >= Generation::Gfx12;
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
            Field::SourceByte => {
                mods.sdwa.src_sel[0] =
                    [SdwaSelect::Dword, SdwaSelect::Byte1, SdwaSelect::Byte2, SdwaSelect::Byte3][usize::from(byte & 3)];
            }
            Field::SourceHalf => mods.sdwa.src_sel[0] = if is_set { SdwaSelect::Word1 } else { SdwaSelect::Dword },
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
            Field::ValidMask => mods.flags.set(Flags::VM, is_set && self.target.generation() < Generation::Gfx11),
            Field::Components => mods.dmask = byte & 0xf,
            Field::Unnormalised => mods.flags.set(Flags::UNORM, is_set),
            Field::Failure => {
                mods.flags.set(Flags::TFE, bits & 1 != 0);
                mods.flags.set(Flags::LWE, bits & 2 != 0);
            }
            Field::Policy => mods.cache = Cache::from_bits_retain(byte) & self.cache_bits(),
            Field::Format => mods.format = byte,
            Field::ByteOffset => mods.offset = bits as i32,
            Field::ExportMask | Field::Bytes => {}
        }
    }

    /// The bits of a cache policy that the target's instructions have.
    fn cache_bits(&self) -> Cache {
        match self.target.generation() {
            Generation::Gfx12 => Cache::TH | Cache::SCOPE,
            Generation::Gfx10 | Generation::Gfx11 => Cache::GLC | Cache::SLC | Cache::DLC,
            _ if self.target.has(Feature::Gfx940Insts) => Cache::SC0 | Cache::NT | Cache::SC1,
            _ => Cache::GLC | Cache::SLC,
        }
    }

    pub(super) fn load_m0(&mut self, site: &Site) {
        if let Some(operand) = site.get(Role::M0) {
            let source = self.source(operand).low();
            self.set_m0(source);
        }
    }

    fn native_arithmetic(&mut self, site: &Site, op: Op) -> Result<Parts, Error> {
        let (mut inst, info) = (self.with_fields(site, op), op.info());
        let mut given: SmallVec<[(Role, Value); 5]> =
            site.roles.iter().copied().zip(site.operands.iter().copied()).collect();
        let has_sum_source = info.category == Category::Matrix && !info.traits.contains(Traits::READS_DST);
        given.retain(|&mut (role, _)| {
            matches!(role, Role::Source | Role::Vector) || role == Role::Kept && has_sum_source
        });
        match op {
            // Where only the mixed form exists, it has to be told that both factors are signed.
            V_DOT4_I32_IU8 | V_DOT8_I32_IU4 if site.get(Role::Immediate(Field::Signed(0))).is_none() => {
                inst.mods.neg = 0b11
            }
            V_INTERP_P2_F16 | V_INTERP_P2_LEGACY_F16 => given.swap(0, 1),
            _ => {}
        }
        let slots = (0..Inst::MAX_SOURCES).filter(|&slot| info.src[slot].is_some());
        let given: SmallVec<[(usize, Role, Value); 5]> =
            slots.zip(given).map(|(slot, (role, value))| (slot, role, value)).collect();
        for &(slot, _, operand) in &given {
            let wanted = info.src[slot].map_or(0, |ty| ty.dwords(self.target));
            if wanted != 0 && usize::from(wanted) != self.dwords(self.body[operand].ty) {
                return Err(self.misuse(site, "cannot take an operand of this size on this processor"));
            }
        }

        let is_plain = |&(slot, role, operand): &(usize, Role, Value)| {
            role == Role::Source && slot < 3 && self.dwords(self.body[operand].ty) <= 2
        };
        let (mut draft, mut constraint) = (Draft::of(inst), Constraint::Any);
        if given.iter().all(is_plain) && !given.is_empty() {
            let sources: SmallVec<[Source; 3]> =
                given.iter().map(|&(slot, _, it)| self.native_source(op, slot, it)).collect();
            draft = self.vector_draft(inst, &sources);
        } else {
            draft.inst.form = if inst.mods.sdwa == Default::default() { Form::Vop3 } else { Form::Sdwa };
            for (slot, role, operand) in given {
                let tie = self.wide_source(&mut draft, slot, role, operand);
                constraint = if role == Role::Kept { tie } else { constraint };
            }
        }
        if !self.target.has_form(op, draft.inst.form) {
            draft.inst.form = Form::Native;
        }
        self.load_m0(site);
        let mut kept = site.all(Role::Kept).filter(|_| !has_sum_source);
        if let Some(old) = kept.next() {
            let old = self.registers_of(old, Bank::Vector);
            constraint = draft.read(Place::Hidden, &old, Constraint::Any);
        }
        let dwords = info.dst[0].map_or(0, |ty| ty.dwords(self.target));
        let second = kept.next().map(|swapped| self.registers_of(swapped, Bank::Vector));
        let second = second.map(|swapped| draft.read_slot(0, &swapped));
        let first = self.write(&mut draft, Place::Destination(0), Bank::Vector, dwords, constraint);
        let mut result: Parts = consecutive(first, dwords.into()).collect();
        if let Some(tie) = second {
            result.extend(consecutive(self.write(&mut draft, Place::Destination(1), Bank::Vector, 1, tie), 1));
        }
        self.emit(draft);
        Ok(result)
    }

    fn native_source(&mut self, op: Op, slot: usize, operand: Value) -> Source {
        match op.info().src[slot] {
            Some(ValueType::PackedF16) if op.info().traits.contains(Traits::PACKED) => self.packed_source(operand),
            Some(ValueType::F32 | ValueType::F64) if !op.info().traits.contains(Traits::PACKED) => {
                self.float_source(operand)
            }
            _ => self.source(operand),
        }
    }

    /// Gives `draft` a source of any width in registers, or as the inline constant that fills it.
    fn wide_source(&mut self, draft: &mut Draft, slot: usize, role: Role, operand: Value) -> Constraint {
        let (op, mut operand) = (draft.inst.op, operand);
        if op.info().category == Category::Interpolation
            && let Some([negated]) = self
                .body
                .operands_of(operand, wavelift_ir::Op::FNeg)
                .filter(|_| self.target.generation() >= Generation::Gfx11)
        {
            draft.inst.mods.neg |= 1 << slot;
            operand = negated;
        }
        let parts = self.parts(operand);
        let takes_constants = role == Role::Source && !self.target.has(Feature::MfmaInlineLiteralBug);
        let is_zero = parts.iter().all(|&part| Source::single(part).is_zero());
        if takes_constants && is_zero {
            draft.inst.src[slot] = Operand::integer(0);
            return Constraint::Any;
        }
        // A matrix instruction reads its factors from either file.
        let is_accumulated = op.info().category == Category::Matrix
            && slot < 2
            && parts.iter().all(|&part| self.is_in(part, Bank::Accumulator));
        let registers = self.registers(&parts, if is_accumulated { Bank::Accumulator } else { Bank::Vector });
        draft.read_slot(slot, &registers)
    }

    fn export(&mut self, site: &Site) -> Parts {
        let mut draft = Draft::of(self.with_fields(site, EXP)).pinned();
        let enabled = self.immediate(site, Field::ExportMask).unwrap_or(0);
        let is_compressed = site.all(Role::Vector).count() == 2;
        let has_compression = self.target.generation() < Generation::Gfx11;
        draft.inst.mods.flags.set(Flags::COMPR, is_compressed && has_compression);
        for (index, operand) in site.all(Role::Vector).enumerate() {
            let slots = if is_compressed { 2 * index..2 * index + 2 } else { index..index + 1 };
            let registers: Registers = match slots.clone().any(|slot| enabled >> slot & 1 != 0) {
                true => self.registers_of(operand, Bank::Vector),
                false => continue,
            };
            for slot in if has_compression { slots } else { index..index + 1 } {
                draft.read_slot(slot, &registers);
            }
        }
        self.emit(draft);
        Parts::new()
    }

    /// Scalar instructions, and memory instructions with a plain address.
    fn native_other(&mut self, site: &Site, mut op: Op) -> Result<Parts, Error> {
        if let Some(bytes) = self.immediate(site, Field::Bytes) {
            let row = LOADS_TO_LDS.iter().find(|&&(size, _)| size == bytes);
            op = self.available(site, &row.ok_or_else(|| self.misuse(site, "moves 1, 2, 4, 12 or 16 bytes"))?.1)?;
        }
        let (mut draft, info) = (Draft::of(self.with_fields(site, op)), op.info());
        draft.pinned = site.native.effects() == Effects::Writes;
        if let Some(operand) = site.get(Role::Scalar) {
            let registers = self.registers_of(operand, Bank::Scalar);
            draft.read_slot(0, &registers[..1]);
        }
        let goes_to_lds = site.get(Role::Immediate(Field::Bytes)).is_some();
        match site.get(Role::Address) {
            // The instruction's offset counts for both addresses, so the pointer's own constant stays out of it.
            Some(address) if goes_to_lds => self.whole_global_address(&mut draft, address),
            Some(address) if info.category == Category::Lds => {
                self.address(&mut draft, AddressSpace::Local, address, 0)
            }
            Some(address) => self.address(&mut draft, AddressSpace::Global, address, 0),
            None => {}
        }
        self.load_m0(site);
        let result = info.dst[0].filter(|_| !goes_to_lds);
        draft.inst.mods.flags.set(Flags::LDS, goes_to_lds && info.dst[0].is_some());
        let is_scalar = matches!(info.category, Category::Salu | Category::Smem | Category::Control);
        let dwords = result.map_or(0, |ty| ty.dwords(self.target).into());
        Ok(self.emit_tuple(draft, if is_scalar { Bank::Scalar } else { Bank::Vector }, dwords, Constraint::Any))
    }
}
