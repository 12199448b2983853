//! What the loop passes share: the loops with their blocks, and what an instruction costs.

use wavelift_ir::{Block, Body, Edge, EdgeRef, Effects, Intrinsic, Loop, Op, Outline, SecondaryMap, Terminator, Value};

pub(crate) struct Nest {
    pub outline: Outline,
    /// The blocks whose innermost loop each is, in reverse postorder.
    pub own_blocks: SecondaryMap<Loop, Vec<Block>>,
}

impl Nest {
    pub fn new(body: &Body) -> Self {
        let outline = Outline::new(body);
        let mut own_blocks = SecondaryMap::<_, Vec<_>>::new();
        for &block in outline.cfg.order() {
            outline.loops.innermost(block).into_iter().for_each(|id| own_blocks[id].push(block));
        }
        Self { outline, own_blocks }
    }

    /// The edges that enter the loop, and those that go round it.
    pub fn entries_and_back_edges(&self, id: Loop) -> (Vec<EdgeRef>, Vec<EdgeRef>) {
        let header = self.loops.header(id);
        self.cfg.incoming(header).iter().partition(|edge| !self.dominators.dominates(header, edge.source))
    }
}

impl std::ops::Deref for Nest {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        &self.outline
    }
}

/// Puts an empty block on `edge`.
pub(crate) fn split_edge(body: &mut Body, edge: EdgeRef) {
    let (between, origin) = (body.add_block(), body.blocks[edge.source].terminator.origin);
    let onward = std::mem::replace(body.edge_mut(edge), Edge::new(between, &[]));
    body.blocks[between].terminator = Terminator::jump(onward, origin);
}

/// Whether an operation is at most one machine instruction for each lane of its type.
pub(crate) fn is_one_instruction(body: &Body, value: Value) -> bool {
    use Op::*;
    let is_long = matches!(body[value].op, UDiv | SDiv | URem | SRem | FDiv | FRem | Sqrt | Pow | PowInt);
    !is_long && !matches!(body[value].op, Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Reduce(_))
}

/// Roughly how many machine instructions `value` becomes.
pub(crate) fn cost(body: &Body, value: Value) -> usize {
    const LONG_SEQUENCE: usize = 8;
    use Op::*;
    match body[value].op {
        Bitcast | Trunc | ZExt | SExt | Freeze | Build | Extract(_) | Insert(_) | AddressSpaceCast => 0,
        PtrAdd => usize::from(body.constant_bits(body.operands(value)[1]).is_none()),
        Load(_) | Store(_) | Intrinsic(_) | Native(_) => 1,
        Call(_) | MemCopy { .. } | MemSet(_) => LONG_SEQUENCE,
        _ if is_one_instruction(body, value) => body[value].ty.lanes() as usize,
        _ => LONG_SEQUENCE * body[value].ty.lanes() as usize,
    }
}

/// Whether all the lanes that reach `value` in the source must still reach it together.
pub(crate) fn is_convergent(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::Intrinsic(intrinsic) => intrinsic.effects() != Effects::None && intrinsic != Intrinsic::Trap,
        Op::Native(native) => native.effects() != Effects::None,
        op => matches!(op, Op::Call(_)),
    }
}

/// What a pointer was derived from, as far as a few casts and additions lead.
pub(crate) fn object(body: &Body, pointer: Value) -> Value {
    const MAX_STEPS: usize = 8;
    std::iter::successors(Some(pointer), |&at| body.derived_from(at)).take(MAX_STEPS).last().unwrap_or(pointer)
}
