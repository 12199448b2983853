//! The hardware's own operations.

use super::Selector;
use super::cluster;
use super::compare::{CLASS, precision};
use super::emit::Draft;
use super::immediates::simm16;
use super::source::Source;
use crate::abi::Input;
use crate::finish::TRAP;
use crate::machine::{Async, Bank, Constraint, Kind, Place};
use crate::memory_model;
use wavelift_ir::{Error, Intrinsic, Op, Type, Value};
use wavelift_isa::{Feature, Generation, HwReg, Inst, Op as Machine, Operand, Processor, Reg, Target, op::*};

/// The number that the HSA trap handler knows for a breakpoint.
const DEBUG_TRAP: u16 = 3;

/// The instructions for `half`, `float` and `double` of an intrinsic that takes floats in order.
pub(super) fn float_ops(intrinsic: Intrinsic) -> Option<&'static [Machine]> {
    Some(match intrinsic {
        Intrinsic::Rcp => &[V_RCP_F16, V_RCP_F32, V_RCP_F64],
        Intrinsic::Rsq => &[V_RSQ_F16, V_RSQ_F32, V_RSQ_F64],
        Intrinsic::Sqrt => &[V_SQRT_F16, V_SQRT_F32, V_SQRT_F64],
        Intrinsic::Exp2 => &[V_EXP_F16, V_EXP_F32],
        Intrinsic::Log2 => &[V_LOG_F16, V_LOG_F32],
        Intrinsic::Sin => &[V_SIN_F16, V_SIN_F32],
        Intrinsic::Cos => &[V_COS_F16, V_COS_F32],
        Intrinsic::Fract => &[V_FRACT_F16, V_FRACT_F32, V_FRACT_F64],
        Intrinsic::FrexpMant => &[V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64],
        Intrinsic::FMed3 => &[V_MED3_F16, V_MED3_F32],
        Intrinsic::FlushingMad => &[V_MAD_F16, V_MAD_F32],
        Intrinsic::DivFixup => &[V_DIV_FIXUP_F16, V_DIV_FIXUP_F32, V_DIV_FIXUP_F64],
        _ => return None,
    })
}

/// The instruction of an intrinsic that has one type, and takes its operands in order.
fn plain_op(intrinsic: Intrinsic) -> Option<Machine> {
    Some(match intrinsic {
        Intrinsic::MbcntLo => V_MBCNT_LO_U32_B32,
        Intrinsic::MbcntHi => V_MBCNT_HI_U32_B32,
        Intrinsic::TrigPreop => V_TRIG_PREOP_F64,
        Intrinsic::RcpForIntegers => V_RCP_IFLAG_F32,
        Intrinsic::CvtPkRtz => V_CVT_PK_RTZ_F16_F32,
        Intrinsic::CvtPkBf16 => V_CVT_PK_BF16_F32,
        Intrinsic::UBfe => V_BFE_U32,
        Intrinsic::SBfe => V_BFE_I32,
        Intrinsic::Perm => V_PERM_B32,
        Intrinsic::AlignByte => V_ALIGNBYTE_B32,
        Intrinsic::MulU24 => V_MUL_U32_U24,
        Intrinsic::MulI24 => V_MUL_I32_I24,
        Intrinsic::LeadingSignBits => V_CLS_I32,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Result<(), Error> {
        if self.body[value].ty == Type::VOID {
            return self.effect(value, intrinsic);
        }
        let result = match Input::of(intrinsic) {
            Some(input) if self.concerns_clusters(intrinsic) => self.input_among_clusters(intrinsic, input)?,
            Some(input) => self.input(input),
            None if matches!(intrinsic, Intrinsic::OrderedAdd | Intrinsic::OrderedSwap) => {
                return self.ordered_count(value, intrinsic);
            }
            None => self.computation(value, intrinsic)?,
        };
        self.define(value, result);
        Ok(())
    }

    /// The error for an intrinsic whose instruction the target lacks.
    pub(super) fn require(&self, op: Machine, intrinsic: Intrinsic) -> Result<Machine, Error> {
        if self.target.has_op(op) {
            return Ok(op);
        }
        Err(self.lacks(&[op], &format!("`llvm.{}`", intrinsic.name())))
    }

    /// The error for a construct that needs one of `ops`, which names the processors that have it.
    pub(super) fn lacks(&self, ops: &[Machine], construct: &str) -> Error {
        let able = Processor::all().iter().filter(|&it| ops.iter().any(|&op| Target::new(it).has_op(op)));
        let able: Vec<&str> = able.map(|processor| processor.name).collect();
        let (own, able) = (self.target.processor().name, able.join(", "));
        Error::new(self.origin, format!("{own} has no instruction for {construct}; these have one: {able}"))
    }

    fn no_form_for_type(&self, intrinsic: Intrinsic) -> Error {
        let intrinsic = if intrinsic == Intrinsic::DivScaleValue { Intrinsic::DivScale } else { intrinsic };
        Error::new(self.origin, format!("`llvm.{}` has no form for this type", intrinsic.name()))
    }

    fn in_order(&mut self, value: Value, op: Machine) -> Source {
        let mut sources = [Source::UNDEFINED; 3];
        let operands = self.body.operands(value);
        for (source, &operand) in sources.iter_mut().zip(operands) {
            *source = self.float_source(operand);
        }
        let sources = &sources[..operands.len()];
        if self.body[value].ty.is_float() { self.float_result(value, op, sources) } else { self.vector(op, sources) }
    }

    fn computation(&mut self, value: Value, intrinsic: Intrinsic) -> Result<Source, Error> {
        let operands = self.body.operands(value);
        let column = operands.first().map_or(0, |&operand| precision(self.body[operand].ty));
        if let Some(limited) = self.clamped_operand(value).filter(|_| column != 0 || self.target.has_op(V_MAX_F16)) {
            return Ok(self.clamp(limited));
        }
        if let Some(ops) = float_ops(intrinsic) {
            let mut op = *ops.get(column).ok_or_else(|| self.no_form_for_type(intrinsic))?;
            if column == 0 && !self.target.has_op(op) {
                let older = [(V_DIV_FIXUP_F16, V_DIV_FIXUP_LEGACY_F16), (V_MAD_F16, V_MAD_LEGACY_F16)];
                op = older.into_iter().find(|&(newer, _)| newer == op).map_or(op, |(_, older)| older);
            }
            return Ok(self.in_order(value, self.require(op, intrinsic)?));
        }
        if let Some(result) = self.scalar_bit_field(value, intrinsic).or_else(|| self.fold_fields(value)) {
            return Ok(result);
        }
        if let Some(op) = plain_op(intrinsic) {
            if self.body[value].ty == Type::I64 {
                return self.wide_form(value, intrinsic, op);
            }
            return Ok(self.in_order(value, self.require(op, intrinsic)?));
        }
        Ok(match intrinsic {
            Intrinsic::GroupStaticSize => Source::constant(self.function.attributes.static_lds_bytes),
            Intrinsic::WavefrontSize => Source::constant(self.target.wave_size()),
            Intrinsic::ReturnAddress => self.return_address(),
            Intrinsic::SharedAperture => self.aperture(Reg::SHARED_BASE),
            Intrinsic::PrivateAperture if !self.target.has(Feature::GloballyAddressableScratch) => {
                self.aperture(Reg::PRIVATE_BASE)
            }
            Intrinsic::PrivateAperture => self.read_physical(Source::physical(Reg::FLAT_SCRATCH_BASE_HI, 1)),
            Intrinsic::StackStartLow => self.read_physical(Source::physical(Reg::FLAT_SCRATCH_BASE, 1)),
            Intrinsic::StackStartHigh => {
                const LANE_SHIFT: Source = Source::constant(20);
                let lane = self.vector(V_MBCNT_LO_U32_B32, &[Source::constant(u32::MAX), Source::ZERO]);
                self.vector(V_LSHL_ADD_U32, &[lane, LANE_SHIFT, Source::physical(Reg::FLAT_SCRATCH_BASE_HI, 1)])
            }
            Intrinsic::WaveId if self.target.has(Feature::ArchitectedSgprs) => {
                let state = self.read_physical(Source::physical(Reg::ttmp(8), 1));
                self.bit_field(state, 25, 5, false)
            }
            Intrinsic::WaveId => return Err(self.lacks(&[S_BARRIER_SIGNAL], "`llvm.amdgcn.wave.id`")),
            Intrinsic::WholeWave | Intrinsic::StrictQuad | Intrinsic::SetInactive => self.whole_wave(value, intrinsic),
            Intrinsic::WholeQuad | Intrinsic::QuadVote | Intrinsic::IsLive | Intrinsic::IsPixel => {
                self.quad_value(value, intrinsic)
            }
            Intrinsic::CycleCounter | Intrinsic::SteadyCounter => self.clock(intrinsic)?,
            Intrinsic::Anchor | Intrinsic::StrictAnchor => self.anchor(value, intrinsic),
            Intrinsic::RoundingBits | Intrinsic::FloatMode | Intrinsic::DefaultFloatMode | Intrinsic::Exceptions => {
                self.read_environment(intrinsic)
            }
            Intrinsic::ExitingWaveId => {
                if !self.target.has_op(S_ENDPGM_ORDERED_PS_DONE) || self.target.has_op(S_WAIT_EVENT) {
                    return Err(Error::new(self.origin, format!("`llvm.{}` needs GFX9 or GFX10", intrinsic.name())));
                }
                let read = self.scalar_draft(S_MOV_B32, &[Source::physical(Reg::POPS_EXITING_WAVE_ID, 1)]);
                self.emit_result(read.pinned(), Bank::Scalar, 1)
            }
            Intrinsic::RsqClamped => self.clamped_reciprocal_root(value, column)?,
            Intrinsic::Class => self.in_order(value, self.require(CLASS[column], intrinsic)?),
            Intrinsic::DivScaleValue | Intrinsic::DivFmas if column == 0 => {
                return Err(self.no_form_for_type(intrinsic));
            }
            Intrinsic::FrexpExp => {
                let op = [V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64][column];
                let exponent = self.in_order(value, self.require(op, intrinsic)?);
                if column == 0 { self.bit_field(exponent, 0, 16, true) } else { exponent }
            }
            Intrinsic::DivScaleValue => self.scale_for_division(value, column),
            Intrinsic::DivScaleFlag => {
                let known = self.division_flags.iter().rev().find(|&&(scaled, _)| scaled == operands[0]);
                known.map(|&(_, flag)| flag).ok_or_else(|| self.illegal("this flag of a division"))?
            }
            Intrinsic::DivFmas => {
                let (sources, flag) = (self.float_sources::<3>(value), self.registers_of(operands[3], Bank::Scalar));
                let mut draft =
                    self.vector_draft(Inst::new(if column == 1 { V_DIV_FMAS_F32 } else { V_DIV_FMAS_F64 }), &sources);
                draft.read(Place::Hidden, &flag, Constraint::Fixed(Reg::VCC));
                self.finish_vector(draft)
            }
            _ if intrinsic == Intrinsic::PlaceInCluster || cluster::field_of(intrinsic).is_some() => {
                self.within_cluster(intrinsic)?
            }
            _ => self.cross_lane(value, intrinsic)?,
        })
    }

    /// An infinity becomes the largest finite number of its sign.
    fn clamped_reciprocal_root(&mut self, value: Value, column: usize) -> Result<Source, Error> {
        const LARGEST: [u64; 3] = [0x7bff, f32::MAX.to_bits() as u64, f64::MAX.to_bits()];
        if column != 0 && self.target.has_op(V_RSQ_CLAMP_F32) {
            return Ok(self.in_order(value, [V_RSQ_CLAMP_F32, V_RSQ_CLAMP_F64][column - 1]));
        }
        let op = self.require([V_RSQ_F16, V_RSQ_F32, V_RSQ_F64][column], Intrinsic::RsqClamped)?;
        let square = self.float_sources::<1>(value);
        let estimate = self.vector(op, &square);
        let [largest, least] =
            [0, 1 << ((16 << column) - 1)].map(|sign| Source::wide_constant(LARGEST[column] | sign, estimate.dwords()));
        let bounded = self.vector([V_MIN_F16, V_MIN_F32, V_MIN_F64][column], &[largest, estimate]);
        Ok(self.vector([V_MAX_F16, V_MAX_F32, V_MAX_F64][column], &[least, bounded]))
    }

    /// The scalar unit takes a field's offset and width in one operand.
    fn scalar_bit_field(&mut self, value: Value, intrinsic: Intrinsic) -> Option<Source> {
        let signed = [Intrinsic::UBfe, Intrinsic::SBfe].iter().position(|&it| it == intrinsic)?;
        let sources @ [whole, offset, width] = self.sources(value);
        if !sources.iter().all(|&source| self.is_scalar(source)) {
            return None;
        }
        let op = [[S_BFE_U32, S_BFE_I32], [S_BFE_U64, S_BFE_I64]][usize::from(whole.dwords() - 1)][signed];
        let [offset, width] =
            [offset, width].map(|it| self.compute_with(Op::And, it, 32 * u32::from(whole.dwords()) - 1));
        let width = self.compute_with(Op::Shl, width, 16);
        let field = self.compute(Op::Or, width, offset);
        Some(self.scalar(op, &[whole, field]))
    }

    fn wide_form(&mut self, value: Value, intrinsic: Intrinsic, op: Machine) -> Result<Source, Error> {
        let high = match intrinsic {
            Intrinsic::MulU24 => V_MUL_HI_U32_U24,
            Intrinsic::MulI24 => V_MUL_HI_I32_I24,
            _ => {
                return Err(Error::new(
                    self.origin,
                    format!("`llvm.{}` of an `i64` needs uniform operands", intrinsic.name()),
                ));
            }
        };
        Ok(Source::pair(self.in_order(value, op), self.in_order(value, high)))
    }

    fn scale_for_division(&mut self, value: Value, column: usize) -> Source {
        let [numerator, denominator, scales_numerator] = self.operands(value);
        // Its carry-out takes the place of the bits for absolute values.
        let [numerator, denominator] = [numerator, denominator].map(|operand| {
            let negated = self.body.operands_of(operand, Op::FNeg).map(|[inner]| self.source(inner).negated());
            negated.unwrap_or_else(|| self.source(operand))
        });
        let scaled = if self.constant(scales_numerator) == Some(1) { numerator } else { denominator };
        let op = if column == 1 { V_DIV_SCALE_F32 } else { V_DIV_SCALE_F64 };
        let [scaled, flag] = self.vector_with_carry(op, &[scaled, denominator, numerator]);
        self.division_flags.push((value, flag));
        scaled
    }

    fn clock(&mut self, intrinsic: Intrinsic) -> Result<Source, Error> {
        const REAL_TIME_MESSAGE: u16 = 131;
        const CYCLE_REGISTERS: [u8; 2] = [29, 30];
        let read = |selector: &mut Self, op: Machine, simm16| {
            let dwords = if op == S_GETREG_B32 { 1 } else { 2 };
            selector.emit_result(Draft::of(Inst::with_simm16(op, simm16)).pinned(), Bank::Scalar, dwords)
        };
        let cycles = |selector: &mut Self, half: usize, size| {
            read(selector, S_GETREG_B32, HwReg { id: CYCLE_REGISTERS[half], offset: 0, size }.pack())
        };
        Ok(match (intrinsic, self.target.generation()) {
            (Intrinsic::SteadyCounter, Generation::Gfx11 | Generation::Gfx12) => {
                read(self, S_SENDMSG_RTN_B64, REAL_TIME_MESSAGE)
            }
            (Intrinsic::SteadyCounter, _) => read(self, self.require(S_MEMREALTIME, intrinsic)?, 0),
            _ if self.target.has_op(S_GET_SHADER_CYCLES_U64) => read(self, S_GET_SHADER_CYCLES_U64, 0),
            (_, Generation::Gfx11) => Source::pair(cycles(self, 0, 20), Source::ZERO),
            (_, Generation::Gfx12) => {
                // If the low half has wrapped between the two reads of the high one, it was zero at some time then.
                let [before, low, high] = [1, 0, 1].map(|half| cycles(self, half, 32));
                self.scalar(S_CMP_EQ_U32, &[before, high]);
                Source::pair(self.scalar(S_CSELECT_B32, &[low, Source::ZERO]), high)
            }
            (_, Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10) => {
                read(self, S_MEMTIME, 0)
            }
        })
    }

    /// Keeps accesses to memory from moving across this point, at no cost in code.
    pub(super) fn keep_memory_order(&mut self) {
        self.emit(Draft::marker(Kind::Undefined).pinned());
    }

    fn note_async(&mut self, note: Async) {
        self.emit(Draft::marker(Kind::Async(note)).pinned());
    }

    fn effect(&mut self, value: Value, intrinsic: Intrinsic) -> Result<(), Error> {
        let immediate = self.body.operands(value).first().and_then(|&operand| self.constant(operand)).unwrap_or(0);
        let fits_one_wave = self.function.attributes.max_workgroup_size() <= self.target.wave_size();
        if intrinsic == Intrinsic::Sleep {
            self.before_sleep(immediate);
        }
        let mut with_immediate = |op| {
            let (op, signed) = (self.require(op, intrinsic)?, immediate as i32);
            let inst = match (op, Operand::integer(signed)) {
                (S_BARRIER_SIGNAL, barrier @ Operand::Inline(_)) => Some(Inst::with_operands(op, &[], &[barrier])),
                (S_BARRIER_SIGNAL, _) => None,
                _ => simm16(immediate).map(|short| Inst::with_simm16(op, short)),
            };
            let refusal = || Error::new(self.origin, format!("`llvm.{}` cannot take {signed}", intrinsic.name()));
            self.emit_pinned(inst.ok_or_else(refusal)?);
            Ok(())
        };
        match intrinsic {
            Intrinsic::BarrierSignal => with_immediate(S_BARRIER_SIGNAL)?,
            Intrinsic::BarrierWait => with_immediate(S_BARRIER_WAIT)?,
            Intrinsic::Waitcnt => with_immediate(S_WAITCNT)?,
            Intrinsic::AsyncLoad => self.note_async(Async::Load),
            Intrinsic::AsyncMark => self.note_async(Async::Mark),
            Intrinsic::WaitAsyncMark => self.note_async(Async::Wait(immediate as u16)),
            Intrinsic::Sleep => with_immediate(S_SLEEP)?,
            Intrinsic::SetPriority => with_immediate(S_SETPRIO)?,
            Intrinsic::SchedBarrier | Intrinsic::SchedGroup | Intrinsic::Interleave => self.hint(value, intrinsic),
            Intrinsic::WaveBarrier => self.keep_memory_order(),
            Intrinsic::Barrier if fits_one_wave => self.keep_memory_order(),
            Intrinsic::Barrier => self.emit_steps(&memory_model::barrier(self.target)),
            Intrinsic::GwsInit | Intrinsic::GwsBarrier | Intrinsic::GwsWait => self.wave_sync(value, intrinsic)?,
            Intrinsic::GwsSignal | Intrinsic::GwsSignalMany | Intrinsic::GwsSignalAll => {
                self.wave_sync(value, intrinsic)?
            }
            Intrinsic::SetRoundingBits | Intrinsic::SetFloatMode | Intrinsic::SetExceptions => {
                self.change_environment(value, intrinsic)
            }
            Intrinsic::InitExec | Intrinsic::InitExecFromInput if self.abi.setup.initial_lanes.is_some() => {}
            Intrinsic::InitExec | Intrinsic::InitExecFromInput => {
                let rule = "must stand in the first block of a shader, with an `inreg` argument for an input";
                return Err(Error::new(self.origin, format!("`llvm.{}` {rule}", intrinsic.name())));
            }
            Intrinsic::EndProgram => self.emit_pinned(Inst::new(S_ENDPGM)),
            // A wave that loses its last pixel makes an export.
            Intrinsic::Kill | Intrinsic::Demote => self.end_pixels(value)?,
            Intrinsic::Trap if !self.abi.has_trap_handler => self.emit_pinned(Inst::new(S_ENDPGM)),
            Intrinsic::DebugTrap if !self.abi.has_trap_handler => {}
            Intrinsic::Trap => self.trap(),
            Intrinsic::DebugTrap => self.emit_pinned(Inst::with_simm16(S_TRAP, DEBUG_TRAP)),
            _ => return Err(self.illegal(&format!("`llvm.{}`", intrinsic.name()))),
        }
        Ok(())
    }

    /// Only a wave that has no translation under way may sleep for good.
    pub(super) fn before_sleep(&mut self, time: u64) {
        const FOR_GOOD: u64 = 1 << 15;
        if time & FOR_GOOD != 0 {
            self.finish_translations();
        }
    }

    pub(super) fn finish_translations(&mut self) {
        let mut steps = Vec::new();
        memory_model::finish_translations(&mut steps, self.target);
        self.emit_steps(&steps);
    }

    fn trap(&mut self) {
        let mut draft = Draft::of(Inst::with_simm16(S_TRAP, TRAP)).pinned();
        // Without doorbell ids the handler has to be told the queue.
        if !self.target.has(Feature::ApertureRegisters) {
            let queue = self.queue_address();
            let queue = self.registers(queue.parts(), Bank::Scalar);
            draft.read(Place::Hidden, &queue, Constraint::Fixed(Reg::sgpr(0)));
        }
        self.emit(draft);
    }
}
