//! Finds *mates*: two values of a block that do the same to neighbouring lanes. Each value has at most one.
//!
//! Neighbours in a vector are mates. From there the relation spreads back to operands, and then on to users. It passes
//! through any arithmetic, whether that can be packed or not.

use rustc_hash::FxHashMap;
use std::mem::{Discriminant, discriminant};
use wavelift_ir::{Block, Body, Cfg, EntityRef, Op, PackedOption, Type, Value};

#[derive(Clone, Copy)]
struct Entry {
    mate: PackedOption<Value>,
    is_high: bool,
    home: Block,
    /// For a parameter, its place in the block.
    place: u32,
}

pub(super) struct Mates(Vec<Entry>);

/// Bytes and masks are never on the way between floats, nor are addresses.
fn may_have_mate(ty: Type) -> bool {
    !ty.is_vector() && !ty.is_pointer() && matches!(ty.bits(), 16 | 32)
}

/// The operands of the two, place by place. Those of a commutative operation are exchanged if they match better so.
pub(super) fn operand_pairs(body: &Body, [low, high]: [Value; 2]) -> impl Iterator<Item = [Value; 2]> {
    let (lows, highs) = (body.operands(low), body.operands(high));
    let likeness = |one: Value, two: Value| {
        u8::from(one == two) + u8::from(discriminant(&body[one].op) == discriminant(&body[two].op))
    };
    let is_exchanged = body[low].op.is_commutative()
        && likeness(lows[0], highs[1]) + likeness(lows[1], highs[0])
            > likeness(lows[0], highs[0]) + likeness(lows[1], highs[1]);
    lows.iter().enumerate().map(move |(at, &low)| [low, highs[if is_exchanged && at < 2 { 1 - at } else { at }]])
}

impl Mates {
    pub fn mate(&self, value: Value) -> Option<Value> {
        self.0[value.index()].mate.expand()
    }

    /// The value and its mate, the lower lane first.
    pub fn pair_of(&self, value: Value) -> Option<[Value; 2]> {
        let mate = self.mate(value)?;
        Some(if self.0[value.index()].is_high { [mate, value] } else { [value, mate] })
    }

    pub fn find(body: &Body, cfg: &Cfg) -> Self {
        let single = Entry { mate: None.into(), is_high: false, home: Body::ENTRY, place: 0 };
        let mut finder = Finder { body, cfg, mates: Self(vec![single; body.value_count()]), work: Vec::new() };
        let (mut vectors, mut lanes) = (Vec::new(), FxHashMap::default());
        for (home, data) in &body.blocks {
            for (parameter, place) in data.parameters.iter().zip(0..) {
                finder.mates.0[parameter.index()] = Entry { home, place, ..single };
            }
            for &inst in &data.insts {
                finder.mates.0[inst.index()].home = home;
                match (body[inst].op, body.operands(inst)) {
                    (Op::Build, _) if body[inst].ty.is_vector() && may_have_mate(body[inst].ty.element()) => {
                        vectors.push(inst)
                    }
                    (Op::Extract(lane), &[whole]) if may_have_mate(body[inst].ty) && body[whole].ty.is_vector() => {
                        match lanes.remove(&(whole, lane ^ 1)) {
                            Some(other) => finder.mates.link(if lane % 2 == 0 { [inst, other] } else { [other, inst] }),
                            None => _ = lanes.insert((whole, lane), inst),
                        }
                    }
                    _ => {}
                }
            }
        }
        for vector in vectors {
            body.operands(vector).as_chunks().0.iter().for_each(|&pair| finder.spread_back(pair));
        }
        cfg.order().iter().for_each(|&block| finder.spread_on(block));
        finder.mates
    }

    fn link(&mut self, [low, high]: [Value; 2]) {
        self.0[low.index()].mate = high.into();
        (self.0[high.index()].mate, self.0[high.index()].is_high) = (low.into(), true);
    }
}

struct Finder<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    mates: Mates,
    work: Vec<[Value; 2]>,
}

impl Finder<'_> {
    fn can_link(&self, [low, high]: [Value; 2]) -> bool {
        let (body, [one, two]) = (self.body, [low, high].map(|it| &self.mates.0[it.index()]));
        let op = body[low].op;
        low != high
            && one.mate.is_none()
            && two.mate.is_none()
            && one.home == two.home
            && may_have_mate(body[low].ty)
            && body[low].ty == body[high].ty
            && !op.is_constant()
            && !matches!(op, Op::Extract(_) | Op::Call(_))
            && op.is(body[high].op)
            && body.operands(low).len() == body.operands(high).len()
            && !body.operands(high).contains(&low)
            && !body.operands(low).contains(&high)
    }

    fn spread_back(&mut self, pair: [Value; 2]) {
        self.work.push(pair);
        while let Some(pair) = self.work.pop() {
            if !self.can_link(pair) {
                continue;
            }
            self.mates.link(pair);
            let (body, entries) = (self.body, pair.map(|it| self.mates.0[it.index()]));
            if body[pair[0]].op.is(Op::Parameter) {
                let edges = self.cfg.incoming(entries[0].home).iter().map(|&edge| body.edge(edge));
                self.work.extend(edges.map(|edge| entries.map(|it| edge.arguments[it.place as usize])));
            } else if body[pair[0]].op.is_pure() {
                self.work.extend(operand_pairs(body, pair));
            }
        }
    }

    /// Each instruction looks for one that has done the same to the mate of an operand.
    fn spread_on(&mut self, block: Block) {
        let (body, mut seeking) = (self.body, FxHashMap::<(Discriminant<Op>, Value), Value>::default());
        for &inst in &body.blocks[block].insts {
            if self.mates.mate(inst).is_some() || !may_have_mate(body[inst].ty) || !body[inst].op.is_pure() {
                continue;
            }
            let kind = discriminant(&body[inst].op);
            for &operand in body.operands(inst) {
                let Entry { mate, is_high, .. } = self.mates.0[operand.index()];
                let Some(mate) = mate.expand() else { continue };
                let found =
                    seeking.get(&(kind, mate)).map(|&other| if is_high { [other, inst] } else { [inst, other] });
                if let Some(pair) = found.filter(|&pair| self.can_link(pair) && self.operands_agree(pair)) {
                    self.spread_back(pair);
                    break;
                }
                seeking.insert((kind, operand), inst);
            }
        }
    }

    fn operands_agree(&self, pair: [Value; 2]) -> bool {
        operand_pairs(self.body, pair).all(|[low, high]| {
            let is_passed_by = !may_have_mate(self.body[low].ty) || self.body[low].op.is_constant();
            low == high || is_passed_by || self.mates.mate(low) == Some(high) || self.can_link([low, high])
        })
    }
}
