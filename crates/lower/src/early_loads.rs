//! Starts loads before the exchanges through LDS that precede them.
//!
//! A reduction over a workgroup is a row of barriers and of accesses to LDS by a few lanes, each in a block of its own.
//! The scheduler works within blocks, so a load after them would start only then. One of bytes that no wave has written
//! rises here, with its address, to a block that runs exactly when its own does.

use smallvec::SmallVec;
use wavelift_ir::memory::{Action, Descriptor, Stability};
use wavelift_ir::{AddressSpace, Block, Body, Cfg, EntityRef, Intrinsic, Op, Value};

/// What the loads that rise to one block may bring in, since it holds registers all the way down.
const MAX_BITS: u32 = 8 * 32;
/// How many branches a load may pass, and how many instructions may come with it.
const MAX_STEPS: usize = 8;
const MAX_MOVED: usize = 16;

pub fn raise_loads(body: &mut Body, cfg: &Cfg) {
    let mut raised = Vec::new();
    for block in body.blocks.keys() {
        while fork_before(body, cfg, block).is_some()
            && let Some(at) = body.blocks[block].insts.iter().position(|&value| !may_pass(body, value))
            && let Some((home, moved)) = find_home(body, cfg, block, at)
        {
            raised.resize(body.blocks.len(), 0);
            raised[home.index()] += body[moved[0].1].ty.bits();
            if raised[home.index()] > MAX_BITS {
                break;
            }
            for &(source, value) in moved.iter().rev() {
                body.blocks[source].insts.retain(|&it| it != value);
                body.blocks[home].insts.push(value);
            }
        }
    }
}

/// If `join` ends a branch with a single arm of one block: the block that branches, and the arm.
pub fn fork_before(body: &Body, cfg: &Cfg, join: Block) -> Option<(Block, Block)> {
    let &[one, other] = cfg.incoming(join) else { return None };
    let (fork, arm) = (one.source.min(other.source), one.source.max(other.source));
    let is_arm = matches!(cfg.incoming(arm), [only] if only.source == fork) && body.successors(arm).count() == 1;
    (is_arm && arm < join && body.successors(fork).count() == 2).then_some((fork, arm))
}

/// Other accesses to memory are not passed, so the loads keep the order in which a program's own waits count them.
fn may_pass(body: &Body, value: Value) -> bool {
    Descriptor::of(body, value).is_none_or(|it| it.space == AddressSpace::Local && it.action != Action::Order)
        || is_barrier(body, value)
        || matches!(body[value].op, Op::Intrinsic(Intrinsic::Waitcnt))
}

pub fn is_barrier(body: &Body, value: Value) -> bool {
    matches!(body[value].op, Op::Intrinsic(Intrinsic::Barrier | Intrinsic::BarrierSignal | Intrinsic::BarrierWait))
}

/// Instructions with their blocks, last first.
type Moved = SmallVec<[(Block, Value); MAX_MOVED]>;

/// If the instruction at this place is a load that can rise past a barrier: the block at whose end it should stand, and
/// what moves there.
fn find_home(body: &Body, cfg: &Cfg, mut block: Block, mut end: usize) -> Option<(Block, Moved)> {
    let load = body.blocks[block].insts[end];
    Descriptor::of(body, load).filter(|it| {
        it.action == Action::Read && it.space == AddressSpace::Global && it.aliasing.stability >= Stability::Unclobbered
    })?;
    let (mut moved, mut home, mut has_barrier) = (Moved::from_slice(&[(block, load)]), None, false);
    let mut needed = body.operands(load).to_vec();
    'rising: for _ in 0..MAX_STEPS {
        let Some((fork, arm)) = fork_before(body, cfg, block) else { break };
        let data = &body.blocks[block];
        for &value in body.blocks[arm].insts.iter().chain(&data.insts[..end]).rev() {
            let is_needed = needed.contains(&value);
            if !may_pass(body, value) || is_needed && (!body[value].op.is_pure() || moved.len() == MAX_MOVED) {
                break 'rising;
            }
            if is_needed {
                moved.push((block, value));
                needed.extend(body.operands(value));
            }
            has_barrier |= is_barrier(body, value);
        }
        if data.parameters.iter().any(|parameter| needed.contains(parameter)) {
            break;
        }
        home = has_barrier.then_some((fork, moved.len()));
        (block, end) = (fork, body.blocks[fork].insts.len());
    }
    let (home, count) = home?;
    moved.truncate(count);
    Some((home, moved))
}
