//! The intrinsics that are one instruction: each operand goes where its role says.

use super::Selector;
use super::emit::{Draft, Registers};
use super::source::{Part, Parts, Reading, Source, consecutive};
use crate::machine::{Bank, Constraint, Place, Vreg};
use smallvec::SmallVec;
use wavelift_ir::native::{Field, Role, Roles};
use wavelift_ir::{AddressSpace, Effects, Error, Native, Value};
use wavelift_isa::{Access, Category, Feature, Flags, Form, Inst, Op, Operand, Syntax, Traits};
use wavelift_isa::{ValueType, op::*, slot};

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
    pub fn operands(&self) -> impl Iterator<Item = (Role, Value)> {
        self.roles.iter().copied().zip(self.operands.iter().copied())
    }

    pub fn all(&self, role: Role) -> impl Iterator<Item = Value> {
        self.operands().filter(move |&(own, _)| own == role).map(|(_, operand)| operand)
    }

    pub fn get(&self, role: Role) -> Option<Value> {
        self.all(role).next()
    }
}

impl Selector<'_> {
    pub(super) fn native(&mut self, value: Value, native: Native) -> Result<(), Error> {
        let site = Site { value, native, roles: native.roles(), operands: self.body.operands(value) };
        // All buffer instructions have the same room for constants.
        let op = self
            .available(&site, if let Native::Buffer(_) = native { &[BUFFER_LOAD_B32] } else { native.operations() })?;
        let is_bygone = || {
            matches!(native, Native::Matrix(matrix) if matrix.is_of_rdna())
                && self.target.has(Feature::CoexecutingMatrices)
        };
        if native.feature().is_some_and(|feature| !self.target.has(feature)) || is_bygone() {
            return Err(self.misuse(&site, &format!("is not supported on {}", self.target.processor().name)));
        }
        self.check_immediates(&site, op)?;
        let result = match (native, op.info().category) {
            (Native::Buffer(buffer), _) => self.buffer_access(&site, buffer)?,
            (Native::Image(image), _) => self.image_access(&site, image)?,
            (_, Category::Export) if site.get(Role::M0).is_some() && self.target.has(Feature::CompressedExports) => {
                return Err(self.lacks(&[S_WAIT_EVENT], &format!("`llvm.{native}`")));
            }
            (_, Category::Export) => self.export(&site),
            (_, category) if category.is_valu() => self.native_arithmetic(&site, op)?,
            (_, Category::Tensor) => self.move_tensor(&site, op)?,
            (_, Category::Image) if op == IMAGE_BVH_INTERSECT_RAY => self.intersect_ray(&site)?,
            (_, Category::Image) => return self.intersect_instances(&site, op),
            _ if matches!(site.roles[..], [Role::Barrier | Role::BarrierNumber, ..]) => {
                self.named_barrier(&site, op)?
            }
            _ => self.native_other(&site, op)?,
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

    pub(super) fn load_m0(&mut self, site: &Site) {
        if let Some(operand) = site.get(Role::M0) {
            let source = self.source(operand).low();
            // Null is no place in LDS. HipKittens passes it for a load whose M0 it has set with inline assembly.
            let is_null = self.body.constant_bits(operand) == Some(AddressSpace::Local.null().into());
            if !is_null || site.get(Role::Immediate(Field::Bytes)).is_none() {
                self.set_m0(source);
            }
        }
    }

    fn native_arithmetic(&mut self, site: &Site, op: Op) -> Result<Parts, Error> {
        let (mut inst, info) = (self.with_fields(site, op), op.info());
        let has_sum_source = info.category == Category::Matrix && !info.traits.contains(Traits::READS_DST);
        let is_source = |&(role, _): &(Role, Value)| {
            matches!(role, Role::Source | Role::Vector | Role::Scale | Role::Factor | Role::Scalar)
                || role == Role::Kept && has_sum_source
        };
        let mut given: SmallVec<[(Role, Value); 5]> = site.operands().filter(is_source).collect();
        match op {
            // Where only the mixed form exists, it has to be told that both factors are signed.
            V_DOT4_I32_IU8 | V_DOT8_I32_IU4 if site.get(Role::Immediate(Field::Signed(0))).is_none() => {
                inst.mods.neg = 0b11
            }
            _ if site.native.feature() == Some(Feature::Fp8E5m3) => inst.mods.clamp = true,
            V_INTERP_P2_F16 | V_INTERP_P2_LEGACY_F16 => given.swap(0, 1),
            _ => {}
        }
        let slots = (0..Inst::MAX_SOURCES).filter(|&slot| info.src[slot].is_some());
        let given: SmallVec<[(usize, Role, Value); 5]> =
            slots.zip(given).map(|(slot, (role, value))| (slot, role, value)).collect();
        for &(slot, _, operand) in &given {
            let (wanted, own) = (self.source_dwords(&inst, slot), self.dwords(self.body[operand].ty));
            // Front ends pass the widest type for any format, and the narrower ones leave its end unused.
            if own < wanted || own > wanted && info.src[slot] != Some(ValueType::Varying) {
                return Err(self.misuse(site, "cannot take an operand of this size on this processor"));
            }
        }

        let is_narrow =
            |&(slot, _, operand): &(usize, Role, Value)| slot < 3 && self.dwords(self.body[operand].ty) <= 2;
        let (mut draft, mut constraint) = (Draft::of(inst), Constraint::Any);
        if !matches!(info.category, Category::Matrix | Category::Interpolation) && given.iter().all(is_narrow) {
            let sources: SmallVec<[Source; 3]> =
                given.iter().map(|&(slot, role, it)| self.native_source(op, slot, role, it)).collect();
            draft = self.vector_draft(inst, &sources);
        } else {
            draft.inst.form = Form::Vop3;
            for (slot, role, operand) in given {
                let tie = self.wide_source(&mut draft, slot, role, operand);
                constraint = if role == Role::Kept { tie } else { constraint };
            }
        }
        draft.inst.form = self.form_for(site, &draft.inst)?;
        self.load_m0(site);
        if self.target.has(Feature::LdsBankCount16) {
            constraint = self.interpolate_with_few_banks(&mut draft).unwrap_or(constraint);
        }
        let mut kept = site.all(Role::Kept).filter(|_| !has_sum_source);
        if let Some(old) = kept.next() {
            let old = self.registers_of(old, Bank::Vector);
            // These take two passes, and the first must not overwrite a source of the second.
            let is_early = matches!(
                op,
                V_CVT_SCALEF32_SR_PK_FP4_F32 | V_CVT_SCALEF32_SR_PK_FP4_F16 | V_CVT_SCALEF32_SR_PK_FP4_BF16
            );
            constraint =
                draft.read(Place::Hidden, &old, if is_early { Constraint::EarlyClobber } else { Constraint::Any });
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

    fn source_dwords(&self, inst: &Inst, slot: usize) -> usize {
        let by_format = || {
            let syntax = Syntax::of(inst.op, Form::Native, self.target)?;
            Some(syntax.dwords(syntax.items.item(wavelift_isa::Place::Src(slot as u8))?, inst, self.target))
        };
        match inst.op.info().src[slot] {
            Some(ValueType::Varying) => by_format(),
            ty => ty.map(|ty| ty.dwords(self.target)),
        }
        .map_or(0, usize::from)
    }

    /// The form that has all of the instruction's modifiers. A plainer one is never taken in its place.
    fn form_for(&self, site: &Site, inst: &Inst) -> Result<Form, Error> {
        let form = if inst.mods.sdwa == Default::default() { inst.form } else { Form::Sdwa };
        let has_long_modifiers = inst.mods.clamp || inst.mods.neg | inst.mods.abs | inst.mods.op_sel != 0;
        match form {
            _ if self.target.has_form(inst.op, form) => Ok(form),
            Form::Vop3 if !has_long_modifiers => Ok(Form::Native),
            _ => Err(self.misuse(site, &format!("has no form for these operands on {}", self.target.processor().name))),
        }
    }

    /// With 16 banks of LDS, the first step of an interpolation takes two passes, and so may not overwrite its source.
    /// For halves it cannot fetch all three parameters either, and is given the first.
    fn interpolate_with_few_banks(&mut self, draft: &mut Draft) -> Option<Constraint> {
        if draft.inst.op == V_INTERP_P1LL_F16 {
            const FIRST_PARAMETER: u16 = 2;
            let mut fetch = Inst::with_simm16(V_INTERP_MOV_F32, FIRST_PARAMETER);
            (fetch.mods.attribute, fetch.mods.channel) = (draft.inst.mods.attribute, draft.inst.mods.channel);
            let first = self.emit_result(Draft::of(fetch), Bank::Vector, 1);
            draft.inst.op = V_INTERP_P1LV_F16;
            let slot = V_INTERP_P1LV_F16.info().src.iter().rposition(Option::is_some)?;
            draft.read_slot(slot, &self.registers(first.parts(), Bank::Vector));
        }
        (draft.inst.op == V_INTERP_P1_F32).then_some(Constraint::EarlyClobber)
    }

    fn native_source(&mut self, op: Op, slot: usize, role: Role, operand: Value) -> Source {
        let (ty, is_packed) =
            (op.info().src[slot].unwrap_or(ValueType::B32), op.info().traits.contains(Traits::PACKED));
        let source = match ty {
            ValueType::PackedF16 if is_packed && !self.target.has(Feature::DotOpSelHazard) => {
                return self.packed_source(operand);
            }
            ValueType::PackedF16 if is_packed => match self.body.operands_of(operand, wavelift_ir::Op::FNeg) {
                Some([inner]) => self.source(inner).with(Reading::NEGATE | Reading::NEGATE_HIGH),
                None => self.source(operand),
            },
            ValueType::F32 | ValueType::F64 if !is_packed && role != Role::Scale => self.float_source(operand),
            _ => self.source(operand),
        };
        let is_inline = matches!(self.constant_operand(source, ty), Some(Operand::Inline(_)));
        match role {
            Role::Vector => self.in_bank(source, Bank::Vector),
            Role::Scalar if !self.is_scalar(source) => self.in_bank(source, Bank::Scalar),
            Role::Scale if !is_inline => self.in_bank(source, Bank::Vector),
            // Which elements an inline constant fills differs between dot products, and between generations.
            Role::Factor if is_inline => self.in_bank(source, Bank::Scalar),
            _ => source,
        }
    }

    /// Gives `draft` a source of any width in registers, or as the inline constant that fills it.
    fn wide_source(&mut self, draft: &mut Draft, slot: usize, role: Role, operand: Value) -> Constraint {
        let (op, mut operand) = (draft.inst.op, operand);
        if op.info().category == Category::Interpolation
            && let Some([negated]) = self
                .body
                .operands_of(operand, wavelift_ir::Op::FNeg)
                .filter(|_| self.target.has(Feature::InterpolationInRegisters))
        {
            draft.inst.mods.neg |= 1 << slot;
            operand = negated;
        }
        let span = self.span(operand);
        let mut parts = SmallVec::<[Part; 16]>::from_slice(&self.pool[span.range()]);
        parts.truncate(self.source_dwords(&draft.inst, slot));
        // As a scale of a product, the constant stands for one.
        let takes_constants = role == Role::Source && !self.target.has(Feature::MfmaInlineLiteralBug)
            || role == Role::Scale && op.info().category == Category::Matrix;
        let is_zero = parts.iter().all(|&part| Source::single(part).is_zero());
        if takes_constants && is_zero {
            draft.inst.src[slot] = Operand::integer(0);
            return Constraint::Any;
        }
        // A matrix instruction reads its factors from either file.
        let is_accumulated = op.info().category == Category::Matrix
            && slot < 2
            && parts.iter().all(|&part| self.is_in(part, Bank::Accumulator));
        let bank = if is_accumulated { Bank::Accumulator } else { Bank::Vector };
        if !parts.iter().all(|&part| self.is_in(part, bank)) {
            return draft.read_slot(slot, &self.registers(&parts, bank));
        }
        let mut registers = SmallVec::<[Vreg; 16]>::from_elem(Vreg::from_u32(0), parts.len());
        for (register, &part) in registers.iter_mut().zip(&parts) {
            *register = Source::single(part).register().unwrap_or(*register);
        }
        draft.read_slot(slot, &registers)
    }

    fn export(&mut self, site: &Site) -> Parts {
        let mut draft = Draft::of(self.with_fields(site, EXP)).pinned();
        let enabled = self.immediate(site, Field::ExportMask).unwrap_or(0);
        let is_compressed = site.all(Role::Vector).count() == 2;
        let has_compression = self.target.has(Feature::CompressedExports);
        draft.inst.mods.flags.set(Flags::COMPR, is_compressed && has_compression);
        for (index, operand) in site.all(Role::Vector).enumerate() {
            let slots = if is_compressed { 2 * index..2 * index + 2 } else { index..index + 1 };
            let registers: Registers = match slots.clone().any(|slot| enabled >> slot & 1 != 0) {
                true => self.registers_of(operand, Bank::Vector),
                false => continue,
            };
            if has_compression {
                slots.filter(|slot| enabled >> slot & 1 != 0).for_each(|slot| _ = draft.read_slot(slot, &registers));
            } else {
                draft.read_slot(index, &registers);
            }
        }
        draft.inst.mods.flags.set(Flags::ROW_EN, site.get(Role::M0).is_some());
        self.load_m0(site);
        self.emit(draft);
        Parts::new()
    }

    /// The last two groups of the descriptor read as zeros if both are left out.
    fn move_tensor(&mut self, site: &Site, op: Op) -> Result<Parts, Error> {
        let mut groups: SmallVec<[Parts; 4]> = site.all(Role::Scalar).map(|group| self.parts(group)).collect();
        if groups.iter().zip([4, 8, 4, 4]).any(|(group, dwords)| group.len() != dwords) {
            return Err(self.misuse(site, "cannot take an operand of this size on this processor"));
        }
        if groups[2..].iter().flatten().all(|&part| Source::single(part).is_zero()) {
            groups.truncate(2);
        }
        let mut draft = Draft::of(self.with_fields(site, op)).pinned();
        for (slot, group) in groups.iter().enumerate() {
            draft.read_slot(slot, &self.registers(group, Bank::Scalar));
        }
        self.emit(draft);
        Ok(Parts::new())
    }

    /// Scalar instructions, and memory instructions with a plain address.
    fn native_other(&mut self, site: &Site, mut op: Op) -> Result<Parts, Error> {
        if let Some(bytes) = self.immediate(site, Field::Bytes) {
            let row = LOADS_TO_LDS.iter().find(|&&(size, _)| size == bytes);
            op = self.available(site, &row.ok_or_else(|| self.misuse(site, "moves 1, 2, 4, 12 or 16 bytes"))?.1)?;
        }
        let wanted = self.dwords(self.body[site.value].ty);
        if let (&[_, wide], Some(_), 2) = (site.native.operations(), site.get(Role::Scalar), wanted) {
            op = wide;
        }
        let (mut draft, info) = (Draft::of(self.with_fields(site, op)), op.info());
        draft.pinned = site.native.effects() == Effects::Writes;
        self.give_plain_operands(&mut draft, site)?;
        let goes_to_lds = site.get(Role::Immediate(Field::Bytes)).is_some();
        let has_two_addresses = site.get(Role::Immediate(Field::ByteOffset)).is_some();
        match site.get(Role::Address) {
            // The instruction's offset counts for both addresses, so the pointer's own constant stays out of it.
            Some(address) if has_two_addresses => self.whole_global_address(&mut draft, address),
            Some(address) if info.category == Category::Lds => {
                self.address(&mut draft, AddressSpace::Local, address, 0)
            }
            Some(address) if info.category == Category::Flat => {
                self.address(&mut draft, AddressSpace::Flat, address, 0)
            }
            Some(address) => self.address(&mut draft, AddressSpace::Global, address, 0),
            None => {}
        }
        self.load_m0(site);
        let result = info.dst[0].filter(|_| !goes_to_lds);
        draft.inst.mods.flags.set(Flags::LDS, goes_to_lds && info.dst[0].is_some());
        let is_scalar = matches!(info.category, Category::Salu | Category::Smem | Category::Control);
        let dwords = result.map_or(0, |ty| ty.dwords(self.target).into());
        if info.access.is_some() && !is_scalar {
            let moved_pointer = site.get(Role::Kept).map(|pointer| {
                let tie = draft.read_slot(slot::ADDRESS, &self.registers_of(pointer, Bank::Vector));
                Part::Register(self.write(&mut draft, Place::Destination(1), Bank::Vector, 1, tie))
            });
            let is_wanted = info.category == Category::Lds || self.usage.is_used(site.value);
            let is_atomic = info.access == Some(Access::Atomic);
            let dwords = if is_wanted || !is_atomic { dwords } else { 0 };
            let mut parts = self.emit_intrinsic_access(draft, site.value, dwords, Constraint::Any);
            // Half of the counters for streaming out have only 32 bits.
            if matches!(op, DS_ADD_GS_REG_RTN | DS_SUB_GS_REG_RTN) {
                parts.truncate(wanted);
            }
            parts.extend(moved_pointer);
            return Ok(parts);
        }
        let mut parts =
            self.emit_tuple(draft, if is_scalar { Bank::Scalar } else { Bank::Vector }, dwords, Constraint::Any);
        if op == S_GETPC_B64 && self.target.has(Feature::GetPcZeroExtension) {
            parts[1] = self.scalar(S_SEXT_I32_I16, &[Source::single(parts[1])]).part();
        }
        Ok(parts)
    }

    /// All that goes into a slot as it is, and what the instruction needs beyond its operands.
    fn give_plain_operands(&mut self, draft: &mut Draft, site: &Site) -> Result<(), Error> {
        const LONGEST_PREFETCH: u64 = 31;
        const EXPORT_READY: u16 = 2;
        let (op, mut data_slot) = (draft.inst.op, slot::DATA);
        for (role, operand) in site.operands() {
            let (slot, bank) = match role {
                Role::Length if let Some(lines @ ..=LONGEST_PREFETCH) = self.constant(operand) => {
                    draft.inst.mods.simm16 = lines as u16;
                    continue;
                }
                Role::Length => (slot::SOFFSET, Bank::Scalar),
                Role::Scalar if op.info().category == Category::Smem => (slot::BASE, Bank::Scalar),
                Role::Scalar => (0, Bank::Scalar),
                Role::Offset => (slot::ADDRESS, Bank::Vector),
                Role::Data => (std::mem::replace(&mut data_slot, slot::DATA2), Bank::Vector),
                _ => continue,
            };
            let registers = self.registers_of(operand, bank);
            if registers.len() != self.source_dwords(&draft.inst, slot) {
                return Err(self.misuse(site, "cannot take an operand of this size on this processor"));
            }
            draft.read_slot(slot, &registers);
        }
        match op {
            DS_ADD_GS_REG_RTN | DS_SUB_GS_REG_RTN => draft.inst.mods.flags |= Flags::GDS,
            // Where no bit asks for that wait, one asks to leave it out.
            S_WAIT_EVENT if self.target.has(Feature::SplitCounters) => draft.inst.mods.simm16 = EXPORT_READY,
            S_MONITOR_SLEEP => self.before_sleep(draft.inst.mods.simm16.into()),
            S_PREFETCH_DATA | S_BUFFER_PREFETCH_DATA => self.finish_translations(),
            _ => {}
        }
        Ok(())
    }
}
