//! Lets bytes and halves go from block to block as the lanes of a dword, where they come from one or end up in one.
//! Apart, each would hold a register of its own, and be shifted out of its dword and in again on each trip of a loop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_ir::{Block, Body, Builder, Cfg, Op, Type, Value};

/// Each round follows the lanes across one more edge.
const MAX_ROUNDS: usize = 6;

/// The parameters that share a dword, lowest first.
type Group = SmallVec<[Value; 4]>;

/// How many of this type fill a dword, if that is several.
fn lanes_in_dword(ty: Type) -> Option<u32> {
    (!ty.is_vector() && matches!(ty.bits(), 8 | 16)).then(|| 32 / ty.bits())
}

pub(crate) fn pack(body: &mut Body, cfg: &Cfg) {
    let mut loose = FxHashMap::default();
    for (block, data) in &body.blocks {
        loose
            .extend(data.parameters.iter().filter(|&&it| lanes_in_dword(body[it].ty).is_some()).map(|&it| (it, block)));
    }
    if loose.len() < 2 {
        return;
    }
    for _ in 0..MAX_ROUNDS {
        // Lanes that arrive together cost nothing to keep so, whereas those that leave together must be packed anyway.
        let mut groups = take_groups(by_sources(body, cfg, &loose), &mut loose);
        if groups.is_empty() {
            groups = take_groups(by_users(body), &mut loose);
        }
        groups.sort_by_key(|&(block, _)| block);
        groups.chunk_by(|one, two| one.0 == two.0).for_each(|groups| rewrite(body, cfg, groups));
        if groups.is_empty() || loose.len() < 2 {
            break;
        }
    }
}

/// Keeps the candidates that are different parameters of one block, and in no group yet.
fn take_groups(candidates: Vec<Group>, loose: &mut FxHashMap<Value, Block>) -> Vec<(Block, Group)> {
    let take = |group: Group| {
        let block = *loose.get(&group[0])?;
        let is_free = |(at, member)| loose.get(member) == Some(&block) && !group[..at].contains(member);
        group.iter().enumerate().all(is_free).then_some(())?;
        group.iter().for_each(|member| _ = loose.remove(member));
        Some((block, group))
    };
    candidates.into_iter().filter_map(take).collect()
}

/// Back edges come first, since they are taken most often.
fn by_sources(body: &Body, cfg: &Cfg, loose: &FxHashMap<Value, Block>) -> Vec<Group> {
    let mut groups = Vec::new();
    for &edge in cfg.order().iter().flat_map(|&block| cfg.incoming(block).iter().rev()) {
        let (edge, mut lanes) = (body.edge(edge), Vec::new());
        for (&parameter, &argument) in body.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
            if let Op::Extract(lane) = body[argument].op
                && loose.contains_key(&parameter)
            {
                lanes.push((body.operands(argument)[0], lane, parameter));
            }
        }
        lanes.sort_unstable();
        for (at, &(whole, first, parameter)) in lanes.iter().enumerate() {
            let count = lanes_in_dword(body[parameter].ty).filter(|&count| first.is_multiple_of(count));
            let Some(run) = count.and_then(|count| lanes.get(at..at + count as usize)) else { continue };
            if body[whole].ty.is_vector() && run.iter().zip(first..).all(|(it, lane)| (it.0, it.1) == (whole, lane)) {
                groups.push(run.iter().map(|it| it.2).collect());
            }
        }
    }
    groups
}

fn by_users(body: &Body) -> Vec<Group> {
    let insts = body.blocks.values().flat_map(|data| &data.insts).copied();
    let vectors = insts.filter(|&inst| body[inst].op.is(Op::Build) && body[inst].ty.is_vector());
    let dwords =
        |inst: Value| Some(body.operands(inst).chunks_exact(lanes_in_dword(body[inst].ty.element())? as usize));
    let is_parameter = |lanes: &&[Value]| body[lanes[0]].op.is(Op::Parameter);
    vectors.filter_map(dwords).flatten().filter(is_parameter).map(Group::from_slice).collect()
}

/// The members of each group, which are all of one block, become lanes of a new parameter.
fn rewrite(body: &mut Body, cfg: &Cfg, groups: &[(Block, Group)]) {
    let block = groups[0].0;
    let old = std::mem::take(&mut body.blocks[block].parameters);
    let places: FxHashMap<Value, usize> = old.iter().copied().zip(0..).collect();
    let mut stays = vec![true; old.len()];
    groups.iter().flat_map(|(_, group)| group).for_each(|member| stays[places[member]] = false);
    let staying = |all: &[Value]| all.iter().zip(&stays).filter(|(_, stays)| **stays).map(|(&it, _)| it).collect();
    let type_of = |body: &Body, group: &Group| body[group[0]].ty.vector(group.len() as u32);
    for &edge in cfg.incoming(block) {
        let arguments = std::mem::take(&mut body.edge_mut(edge).arguments);
        body.edge_mut(edge).arguments = staying(&arguments);
        let mut builder = Builder::new(body, edge.source);
        for (_, group) in groups {
            builder.origin = builder.body[group[0]].origin;
            let lanes: Group = group.iter().map(|member| arguments[places[member]]).collect();
            let packed = builder.emit(Op::Build, type_of(builder.body, group), &lanes);
            builder.body.edge_mut(edge).arguments.push(packed);
        }
    }
    body.blocks[block].parameters = staying(&old);
    for (_, group) in groups {
        let packed = body.add_parameter(block, type_of(body, group), body[group[0]].origin);
        for (&member, lane) in group.iter().zip(0..) {
            body[member].op = Op::Extract(lane);
            body.set_operands(member, &[packed]);
        }
    }
    body.blocks[block].insts.splice(..0, groups.iter().flat_map(|(_, group)| group).copied());
}
