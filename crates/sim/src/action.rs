//! Turns an instruction into a closure that performs it. All decisions that do not depend on data are taken here, once.

use smallvec::SmallVec;
use wavelift_isa::{Category, Flags, Generation, Inst, Operand, Qualifiers, Reg, Semantics, Target, ValueType, Verb};

use crate::bits::ones;
use crate::fault::Result;
use crate::memory::Memory;
use crate::number::Number;
use crate::vector::Plan;
use crate::wave::{Uniform, Wave};
use crate::{access, matrix, scalar, vector};

type Perform = dyn Fn(&mut Wave, &mut Memory) -> Result<()> + Send + Sync;

pub enum Action {
    /// Most vector instructions. The step loop has their way inlined, and joins them into streaks.
    Vector(Box<Plan>),
    Other(Box<Perform>),
}

impl Action {
    #[inline(always)]
    pub fn plan(&self) -> Option<&Plan> {
        if let Self::Vector(plan) = self { Some(plan) } else { None }
    }

    #[inline(always)]
    pub fn perform(&self, wave: &mut Wave, memory: &mut Memory) -> Result<()> {
        match self {
            Self::Vector(plan) => plan.perform(wave, wave.exec()),
            Self::Other(perform) => perform(wave, memory)?,
        }
        Ok(())
    }
}

pub fn action(perform: impl Fn(&mut Wave, &mut Memory) -> Result<()> + Send + Sync + 'static) -> Option<Action> {
    Some(Action::Other(Box::new(perform)))
}

/// An action that touches only registers and cannot fail.
pub fn in_registers(perform: impl Fn(&mut Wave) + Send + Sync + 'static) -> Option<Action> {
    action(move |wave, _| {
        perform(wave);
        Ok(())
    })
}

/// For hints, and for cache maintenance: the simulated memory is always coherent.
pub fn no_effect() -> Option<Action> {
    in_registers(|_| {})
}

/// An instruction with what its row says that it computes.
#[derive(Clone)]
pub struct Parsed {
    pub inst: Inst,
    pub semantics: &'static Semantics,
    /// The types of its semantics, as the target has them.
    pub numbers: SmallVec<[Number; 3]>,
    pub target: Target,
}

impl Parsed {
    pub fn new(inst: &Inst, target: &Target) -> Self {
        let semantics = inst.op.semantics();
        let numbers = semantics.types().filter_map(|ty| Number::of(ty, target)).collect();
        Self { inst: *inst, semantics, numbers, target: *target }
    }

    pub fn verb(&self) -> Verb {
        self.semantics.verb
    }

    /// Whether it has any of these.
    pub fn is(&self, qualifiers: Qualifiers) -> bool {
        self.semantics.is(qualifiers)
    }

    /// The type of the result.
    pub fn result(&self) -> Number {
        self.numbers.first().copied().unwrap_or(Number::Unsigned(32))
    }

    /// The type of the sources.
    pub fn source(&self) -> Number {
        self.numbers.last().copied().unwrap_or(Number::Unsigned(32))
    }

    pub fn generation(&self) -> Generation {
        self.target.generation()
    }

    pub fn has_flag(&self, flag: Flags) -> bool {
        self.inst.mods.flags.contains(flag)
    }

    pub fn source_type(&self, slot: usize) -> ValueType {
        self.inst.op.info().src[slot].unwrap_or(ValueType::B32)
    }

    pub fn uniform(&self, slot: usize) -> Uniform {
        match self.inst.src[slot] {
            Operand::Literal64 => Uniform::Constant(
                self.inst.mods.literal64() & ones(32 * u32::from(self.source_type(slot).dwords(&self.target))),
            ),
            operand => Uniform::new(operand, self.source_type(slot), &self.target),
        }
    }

    /// The first register of a source in vector registers.
    pub fn vector_source(&self, slot: usize) -> Option<Reg> {
        vector_register(self.inst.src[slot])
    }

    pub fn vector_destination(&self) -> Option<Reg> {
        vector_register(self.inst.dst[0])
    }
}

fn vector_register(operand: Operand) -> Option<Reg> {
    operand.range().map(|range| range.first).filter(|first| !first.is_scalar())
}

/// `None` for an instruction that has no semantics here.
pub fn translate(inst: &Inst, target: &Target) -> Option<Action> {
    if inst.src[0].starts_at(Reg::LDS_DIRECT) {
        return None;
    }
    let parsed = Parsed::new(inst, target);
    match inst.op.info().category {
        Category::Salu | Category::Branch | Category::Control => scalar::translate(&parsed),
        Category::Valu | Category::Transcendental => vector::translate(&parsed),
        Category::Matrix => matrix::translate(&parsed),
        Category::Smem | Category::Lds | Category::Buffer | Category::Image => access::translate(&parsed),
        Category::Flat | Category::Global | Category::Scratch | Category::Tensor => access::translate(&parsed),
        Category::Interpolation | Category::LdsDirect | Category::Export => None,
    }
}
