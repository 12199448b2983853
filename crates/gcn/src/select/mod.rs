//! Instruction selection: legal IR to machine IR, in one walk over the blocks in the wave's order.
//!
//! Each value becomes a list of dwords. An operation whose operands are all scalar runs on the scalar unit if that has
//! it, so banks need no pass of their own. A rule may look through its operands and fold them in. What is likely to be
//! folded is [not emitted](postpone) unless a rule asks for it, and the rest is left for dead code removal. So no rule
//! depends on another.

mod address;
mod alu;
mod atomic;
mod barrier;
mod boolean;
mod buffer;
mod call;
mod cluster;
mod compare;
mod constants;
mod constraint;
mod control;
mod convert;
mod cross_lane;
mod direct;
mod emit;
mod extremes;
mod float;
mod half_results;
mod halves;
mod hint;
mod image;
mod immediates;
mod indexing;
mod inline_asm;
mod inputs;
mod integer;
mod integer64;
mod integer_folds;
mod intrinsic;
mod memory;
mod merge;
mod mode;
mod multiply_add;
mod native;
mod output;
mod packed;
mod plan;
mod postpone;
mod quads;
mod rays;
mod recent;
mod scaled_offsets;
mod shared_masks;
mod source;
mod stack;
mod sub_dword;
mod truth_table;
mod tuple;
mod usage;
mod values;
mod wave_atomic;
mod wave_sync;
mod whole_wave;
mod wide_literals;
mod wide_product;

pub use indexing::spell_out_indexed_move;

use crate::abi::{Abi, Needs};
use crate::assembly::{Assembly, Reaches};
use crate::machine::{self, BlockId};
use control::Pending;
use emit::{Note, Scc};
use merge::{OpenLoop, Variables};
use plan::BlockPlan;
use rustc_hash::FxHashMap;
use shared_masks::SharedMasks;
use source::{Part, Source};
use usage::Usage;
use values::Entry;
use wavelift_ir::{
    Block, Body, Dominators, EntityRef, Error, Function, Intrinsic, Known, KnownBits, Module, Op, Origin, Type,
};
use wavelift_ir::{Uniformity, Value};
use wavelift_isa::{Feature, Target};
use wavelift_lower::Facts;

/// A lowered function, and what selection needs to know about its surroundings.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub body: &'a Body,
    pub facts: &'a Facts,
    pub abi: &'a Abi,
    pub needs: &'a Needs,
    pub target: &'a Target,
}

struct Selector<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Body,
    uniformity: &'a Uniformity,
    known: &'a KnownBits,
    abi: &'a Abi,
    needs: &'a Needs,
    target: &'a Target,
    usage: Usage,
    plans: Vec<BlockPlan>,
    loop_exits: plan::LoopExits,
    shared_masks: SharedMasks,
    dominators: &'a Dominators,
    out: &'a mut machine::Function,

    values: Vec<Entry>,
    pool: Vec<Part>,
    notes: Vec<Note>,
    inputs: inputs::Inputs,
    stack: stack::Stack,
    /// In a pixel shader that has helper lanes or ends pixels.
    quads: Option<quads::Quads>,
    /// Each scaled operand of a division so far, with the flag that came with it.
    division_flags: Vec<(Value, Source)>,
    awaited_halves: Vec<halves::Awaited>,
    /// For each load into a half, the whole register and whether that is the high half.
    loaded_halves: FxHashMap<Value, (Source, bool)>,
    pending: Vec<Pending>,
    variables: Variables,
    open_loops: Vec<OpenLoop>,
    assembly: Vec<Assembly>,
    reaches: Reaches,
    first_gds_access: Option<Origin>,
    after_barrier: postpone::Cursor,
    after_mode_write: postpone::Cursor,
    mode_is_constant: std::cell::OnceCell<bool>,
    /// Why a postponed value could not be made.
    fault: Option<Error>,

    block: Block,
    origin: Origin,
    /// Names the set of lanes in EXEC, as the plans do.
    lanes: u32,
    current: BlockId,
    /// Whether the current machine block is one arm of a branch at the end of `block`.
    is_in_arm: bool,
    /// Counts machine blocks from one, and so dates whatever is remembered for one block only.
    visit: u32,
    constants: constants::Constants,
    recent: recent::Recent,
    scc: Scc,
    m0: Option<Source>,
}

/// Fills `out`, and gives the pieces of inline assembly that its pseudo-instructions number.
pub fn select(subject: Subject, out: &mut machine::Function) -> Result<Vec<Assembly>, Error> {
    let Subject { module, function, body, facts, abi, needs, target } = subject;
    let plans = plan::plan_blocks(body, &facts.outline, &facts.uniformity, function.is_entry_point());
    let mut usage = Usage::new(body, &facts.uniformity, target);
    let shared_masks = SharedMasks::new(body, &facts.outline, &plans, &mut usage);
    let has_own_variables =
        |block: Block| plans[block.index()].has_variables(body, block, &usage) && !shared_masks.serve(block);
    let loop_exits = plan::find_loop_exits(body, &facts.uniformity, has_own_variables);
    out.clear();
    // Growing copies everything, so a small function gets ample room. That of a large one makes the peak of memory.
    let size = body.blocks.values().map(|block| block.insts.len() + 2).sum::<usize>();
    out.instructions.reserve(size + size.min(1024).max(size / 8));
    out.mentions.reserve(4 * size);
    out.banks.reserve(2 * size);
    out.blocks.reserve(3 * body.blocks.len());
    (out.is_kernel, out.saves_registers) = (function.is_entry_point(), abi.saves_registers);
    out.convention = function.signature.convention;
    let mut selector = Selector {
        module,
        function,
        body,
        uniformity: &facts.uniformity,
        known: &facts.known,
        abi,
        needs,
        target,
        usage,
        plans,
        loop_exits,
        shared_masks,
        dominators: &facts.outline.dominators,
        out,
        values: vec![Entry::default(); body.value_count()],
        pool: Vec::with_capacity(body.value_count()),
        notes: Vec::with_capacity(size),
        inputs: inputs::Inputs::default(),
        stack: stack::Stack::default(),
        quads: None,
        division_flags: Vec::new(),
        awaited_halves: Vec::new(),
        loaded_halves: FxHashMap::default(),
        pending: vec![Pending::default(); body.blocks.len()],
        variables: Variables::default(),
        open_loops: Vec::new(),
        assembly: Vec::new(),
        reaches: Reaches::default(),
        first_gds_access: None,
        after_barrier: Default::default(),
        after_mode_write: Default::default(),
        mode_is_constant: Default::default(),
        fault: None,
        block: Body::ENTRY,
        origin: function.origin,
        lanes: 0,
        current: BlockId::default(),
        is_in_arm: false,
        visit: 0,
        constants: constants::Constants::new(),
        recent: recent::Recent::default(),
        scc: Scc::Unknown,
        m0: None,
    };
    selector.run()?;
    if let Some(origin) = selector.first_gds_access.filter(|_| !target.has(Feature::Gds)) {
        return Err(Error::new(origin, format!("{} has no GDS, which is address space 2", target.processor().name)));
    }
    Ok(selector.assembly)
}

impl Selector<'_> {
    fn run(&mut self) -> Result<(), Error> {
        for (block, data) in self.body.blocks.iter() {
            (self.block, self.lanes, self.is_in_arm) = (block, self.plans[block.index()].lanes, false);
            if block == Body::ENTRY {
                self.start_block(0);
                self.enter_function()?;
                self.start_quads();
            } else {
                self.enter(block);
            }
            for &value in &data.insts {
                self.origin = self.body[value].origin;
                if self.quads.is_some() {
                    self.drop_helpers_before(Some(value));
                }
                self.instruction(value)?;
            }
            self.drop_helpers_before(None);
            self.leave(block)?;
        }
        self.end_block();
        self.place_hoisted();
        self.fault.take().map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn instruction(&mut self, value: Value) -> Result<(), Error> {
        match self.body[value].op {
            // The instruction that makes its operand has taken it on.
            _ if self.is_taken_on(value) => {}
            Op::Add | Op::Shl | Op::FNeg | Op::FAbs | Op::Extract(_) if self.is_way_of_reading(value) => {}
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store_to_memory(value, access)?,
            Op::Atomic(_, access) | Op::CompareSwap(access) => self.atomic(value, access)?,
            Op::Fence(access) => self.fence(access),
            Op::Call(call) => {
                if self.may_write_mode(value) {
                    self.catch_up_before(value);
                }
                self.call(value, call)?
            }
            Op::Intrinsic(Intrinsic::ReadFirstLane | Intrinsic::Ballot) if self.abi.widens => {
                self.over_all_lanes(value)
            }
            Op::Intrinsic(Intrinsic::ReadFirstLane) => self.rearrange(value),
            Op::Intrinsic(
                intrinsic @ (Intrinsic::SchedBarrier
                | Intrinsic::SchedGroup
                | Intrinsic::SetRoundingBits
                | Intrinsic::SetFloatMode),
            ) => {
                self.catch_up_before(value);
                self.intrinsic(value, intrinsic)?
            }
            Op::Intrinsic(_) | Op::Select if self.postpones(value) => {}
            Op::Intrinsic(intrinsic) if let Some(estimate) = self.scalar_estimate(value, intrinsic) => {
                self.define(value, estimate)
            }
            Op::Intrinsic(intrinsic) => self.intrinsic(value, intrinsic)?,
            Op::Native(native) => {
                if self.may_write_mode(value) {
                    self.catch_up_before(value);
                }
                self.keep_for_waiting_lanes(value);
                self.native(value, native)?
            }
            Op::DynamicAlloca { .. } | Op::StackSave | Op::StackRestore => self.stack_operation(value),
            Op::Bitcast | Op::Freeze | Op::LaneCopy | Op::Build | Op::Extract(_) | Op::Insert(_) => {
                self.rearrange(value)
            }
            Op::ExtractDynamic | Op::InsertDynamic => self.indexed_move(value),
            Op::Select => self.select_value(value),
            // A comparison that only this block uses waits for its first user, who may want it in SCC or inverted.
            _ if self.is_test(value) && self.usage.is_local(value) => {}
            _ if self.postpones(value) => {}
            _ => {
                let result = self.arithmetic(value).ok_or_else(|| self.lacks_rule_for(value))?;
                self.define(value, result);
            }
        }
        Ok(())
    }

    #[inline]
    fn arithmetic(&mut self, value: Value) -> Option<Source> {
        let ty = self.body[value].ty;
        match self.body[value].op {
            _ if self.is_test(value) => Some(self.test_mask(value, false)),
            Op::Trunc | Op::ZExt | Op::SExt | Op::AnyExt => self.resize(value),
            Op::FpTrunc | Op::FpExt | Op::UiToFp | Op::SiToFp => self.convert(value),
            Op::FpToUi | Op::FpToSi | Op::FpToUiSat | Op::FpToSiSat => self.convert(value),
            _ if self.usage.has_shuffles
                && let Some(folded) = self.fold_shuffle(value) =>
            {
                Some(folded)
            }
            _ if ty.is_vector() => self.packed(value),
            _ if ty.is_float() => self.float(value),
            _ if ty == Type::I1 => self.boolean(value),
            _ if ty == Type::I32 => self.integer(value),
            _ if ty == Type::I64 => self.integer64(value),
            _ => None,
        }
    }

    /// The error for something that lowering should have left no trace of.
    fn illegal(&self, what: &str) -> Error {
        Error::new(self.origin, format!("internal error: no instruction selects {what}"))
    }

    #[cold]
    fn lacks_rule_for(&self, value: Value) -> Error {
        self.illegal(&format!("`{:?}` of type {:?}", self.body[value].op, self.body[value].ty))
    }

    fn dwords(&self, ty: Type) -> usize {
        if ty == Type::I1 { self.target.mask_dwords().into() } else { ty.bits().div_ceil(32) as usize }
    }

    /// The first `N` operands.
    #[inline]
    fn operands<const N: usize>(&self, value: Value) -> [Value; N] {
        let operands = self.body.operands(value);
        std::array::from_fn(|index| operands[index])
    }

    #[inline]
    fn sources<const N: usize>(&mut self, value: Value) -> [Source; N] {
        self.sources_of(self.operands(value))
    }

    #[inline]
    fn sources_of<const N: usize>(&mut self, values: [Value; N]) -> [Source; N] {
        let mut sources = [Source::UNDEFINED; N];
        for (source, value) in sources.iter_mut().zip(values) {
            *source = self.source(value);
        }
        sources
    }

    /// The operands of `value` if it is an `op` that folding into its user would save.
    #[inline]
    fn foldable<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.body.operands_of(value, op).filter(|_| self.usage.has_one_local_use(value))
    }

    fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.body[value].op { Some(bits) } else { None }
    }

    fn known(&self, value: Value) -> Known {
        self.known.get(self.body, value)
    }
}
