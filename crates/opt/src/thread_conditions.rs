//! Uses a condition once where the source tests it again and again, which is what jump threading gains, but with no
//! block copied. Front ends that predicate each operation by itself write both shapes:
//!
//! - `if c { a }; if c { b }` becomes `if c { a; b }`.
//! - After the arms of a branch on `c` have joined, a select on `c` becomes a parameter of the join.

use crate::gvn::Replacements;
use crate::licm::is_speculable;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_ir::{Block, Body, Cfg, Dominators, EdgeRef, EntityRef, Exit, Op, Value};

/// How much may stand between two guards. It moves before the first.
const MAX_BETWEEN: usize = 16;

/// `if condition { arm }`, or with `side` 1 its opposite.
#[derive(Clone, Copy)]
struct Guard {
    condition: Value,
    side: usize,
    arm: Block,
    join: Block,
}

impl Guard {
    fn at(body: &Body, cfg: &Cfg, head: Block) -> Option<Self> {
        let terminator = &body.blocks[head].terminator;
        let Exit::Branch(condition) = terminator.exit else { return None };
        (0..2).find_map(|side| {
            let [arm, join] = [side, 1 - side].map(|at| terminator.edges[at].target);
            let is_arm = body.blocks[arm].parameters.is_empty() && body.successors(arm).eq([join]);
            let is_closed = cfg.incoming(arm).len() == 1 && cfg.incoming(join).len() == 2;
            (is_arm && is_closed).then_some(Self { condition, side, arm, join })
        })
    }
}

/// Tells whether it has changed anything.
pub(crate) fn thread(body: &mut Body) -> bool {
    let has_merged = merge_guards(body);
    if has_merged {
        body.reorder_blocks(Cfg::new(body).order());
    }
    thread_selects(body) || has_merged
}

fn merge_guards(body: &mut Body) -> bool {
    let (cfg, mut has_merged) = (Cfg::new(body), false);
    for &head in cfg.order() {
        let Some(mut guard) = Guard::at(body, &cfg, head) else { continue };
        // What each parameter of the join gets from the arm, and from the head.
        let mut sources = FxHashMap::<Value, [Value; 2]>::default();
        while let Some(next) = Guard::at(body, &cfg, guard.join)
            && (next.condition, next.side) == (guard.condition, guard.side)
        {
            let edges =
                [(guard.arm, 0), (head, 1 - guard.side)].map(|(from, at)| &body.blocks[from].terminator.edges[at]);
            for (at, &parameter) in body.blocks[guard.join].parameters.iter().enumerate().skip(sources.len()) {
                sources.insert(parameter, edges.map(|edge| edge.arguments[at]));
            }
            let between = &body.blocks[guard.join].insts;
            let can_rise = |&inst: &Value| {
                is_speculable(body, inst) && !body.operands(inst).iter().any(|it| sources.contains_key(it))
            };
            if between.len() > MAX_BETWEEN || !between.iter().all(can_rise) {
                break;
            }
            absorb(body, head, guard, next, &sources);
            (guard.join, has_merged) = (next.join, true);
        }
    }
    has_merged
}

/// The parameters of the first join move to the second, and stand before its own.
fn absorb(body: &mut Body, head: Block, guard: Guard, next: Guard, sources: &FxHashMap<Value, [Value; 2]>) {
    for (block, way) in [(next.arm, 0), (guard.join, 1)] {
        body.replace_uses(block, |value| sources.get(&value).map_or(value, |both| both[way]));
    }
    let [between, arm] = [guard.join, next.arm].map(|block| std::mem::take(&mut body.blocks[block]));
    let own = std::mem::replace(&mut body.blocks[next.join].parameters, between.parameters);
    body.blocks[next.join].parameters.extend(own);
    for (block, at, insts, onward) in
        [(guard.arm, 0, arm.insts, arm.terminator), (head, 1 - guard.side, between.insts, between.terminator)]
    {
        body.blocks[block].insts.extend(insts);
        let edge = &mut body.blocks[block].terminator.edges[at];
        edge.target = next.join;
        edge.arguments.extend_from_slice(&onward.edges[at].arguments);
    }
}

fn thread_selects(body: &mut Body) -> bool {
    let chooses_parameter = |&inst: &Value| {
        body[inst].op.is(Op::Select) && body.operands(inst)[1..].iter().any(|&it| body[it].op.is(Op::Parameter))
    };
    let selects: Vec<Value> =
        body.blocks.values().flat_map(|data| &data.insts).copied().filter(chooses_parameter).collect();
    if selects.is_empty() {
        return false;
    }
    let cfg = Cfg::new(body);
    let (dominators, mut replacements) = (Dominators::new(&cfg), None);
    // The block of each value, and for a parameter its place there.
    let mut homes = vec![(Body::ENTRY, None); body.value_count()];
    for (block, data) in &body.blocks {
        data.parameters.iter().zip(0u32..).for_each(|(it, at)| homes[it.index()] = (block, Some(at)));
        data.insts.iter().for_each(|it| homes[it.index()] = (block, None));
    }
    for select in selects {
        let Some([condition, yes, no]) = body.operands_of(select, Op::Select) else { continue };
        let arguments_at = |chosen: Value| {
            let (join, Some(_)) = homes[chosen.index()] else { return None };
            let head = dominators.parent(join);
            (body.blocks[head].terminator.exit == Exit::Branch(condition) && cfg.incoming(join).len() == 2)
                .then_some(())?;
            let argument = |&edge: &EdgeRef| {
                let value = [yes, no][side_of(body, &cfg, &dominators, head, edge)?];
                match homes[value.index()] {
                    (home, Some(at)) if home == join => Some(body.edge(edge).arguments[at as usize]),
                    (home, _) => dominators.dominates(home, head).then_some(value),
                }
            };
            Some((join, cfg.incoming(join).iter().map(argument).collect::<Option<SmallVec<[Value; 2]>>>()?, chosen))
        };
        let Some((join, arguments, chosen)) = arguments_at(yes).or_else(|| arguments_at(no)) else { continue };
        let edges = || cfg.incoming(join).iter().copied().zip(arguments.iter().copied());
        let at = homes[chosen.index()].1.unwrap_or(0) as usize;
        let replacements = replacements.get_or_insert_with(|| Replacements::new(body));
        if edges().all(|(edge, argument)| body.edge(edge).arguments[at] == argument) {
            replacements.set(select, chosen);
        } else {
            edges().for_each(|(edge, argument)| body.edge_mut(edge).arguments.push(argument));
            replacements.set(select, body.add_parameter(join, body[select].ty, body[select].origin));
        }
    }
    replacements.map(|replacements| replacements.apply(body)).is_some()
}

/// Which of the edges of `head` every lane has taken that comes along `edge`.
fn side_of(body: &Body, cfg: &Cfg, dominators: &Dominators, head: Block, edge: EdgeRef) -> Option<usize> {
    if edge.source == head {
        return Some(edge.index as usize);
    }
    body.successors(head).position(|arm| cfg.incoming(arm).len() == 1 && dominators.dominates(arm, edge.source))
}
