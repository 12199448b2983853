//! Checks what every pass may assume: the graph is whole, each use is dominated by its definition, and types fit.
//!
//! Blocks that the entry does not reach are not looked at.

mod types;

pub use types::check_types;

use crate::{Aggregates, Block, Body, Cfg, Dominators, EntityRef, Error, Exit, Op, Origin, Signature, Type, Value};

pub fn verify(aggregates: &Aggregates, signature: &Signature, body: &Body) -> Result<(), Error> {
    check_graph(body)?;
    let cfg = Cfg::new(body);
    let verifier =
        Verifier { aggregates, signature, body, dominators: Dominators::new(&cfg), places: find_places(body, &cfg)? };
    cfg.order().iter().try_for_each(|&block| verifier.check_block(block))
}

fn check_graph(body: &Body) -> Result<(), Error> {
    if body.blocks.get(Body::ENTRY).is_none_or(|entry| !entry.parameters.is_empty()) {
        return Err(Error::new(Origin::default(), "there must be an entry block, without parameters"));
    }
    for (block, data) in &body.blocks {
        if let Some(target) = body.successors(block).find(|&target| !body.blocks.is_valid(target)) {
            return Err(Error::new(data.terminator.origin, format!("{block} leads to {target}, which does not exist")));
        }
    }
    Ok(())
}

/// A block, and a place in it: zero for its parameters, then its instructions, then its terminator.
type Place = (Block, usize);

fn find_places(body: &Body, cfg: &Cfg) -> Result<Vec<Option<Place>>, Error> {
    let mut places = vec![None; body.value_count()];
    for &block in cfg.order() {
        let data = &body.blocks[block];
        let parameters = data.parameters.iter().map(|&value| (value, 0));
        for (value, at) in parameters.chain(data.insts.iter().copied().zip(1..)) {
            let inst = &body[value];
            let belongs = if at == 0 { inst.op == Op::Parameter } else { !inst.op.is_floating() };
            if !belongs {
                return Err(Error::new(inst.origin, format!("{value} ({}) is out of place in {block}", inst.op)));
            }
            if places[value.index()].replace((block, at)).is_some() {
                return Err(Error::new(inst.origin, format!("{value} is listed twice")));
            }
        }
    }
    Ok(places)
}

struct Verifier<'a> {
    aggregates: &'a Aggregates,
    signature: &'a Signature,
    body: &'a Body,
    dominators: Dominators,
    places: Vec<Option<Place>>,
}

impl Verifier<'_> {
    fn check_block(&self, block: Block) -> Result<(), Error> {
        let data = &self.body.blocks[block];
        for (&value, at) in data.insts.iter().zip(1..) {
            let inst = &self.body[value];
            let mut operands = self.body.operands(value).iter();
            operands
                .try_for_each(|&operand| self.check_use(operand, (block, at)))
                .and_then(|()| check_types(self.aggregates, self.body, value))
                .map_err(|cause| Error::new(inst.origin, format!("{value} in {block}: {cause}")))?;
        }
        let mut values = data.terminator.values();
        values
            .try_for_each(|value| self.check_use(value, (block, usize::MAX)))
            .and_then(|()| self.check_exit(block))
            .and_then(|()| self.check_edges(block))
            .map_err(|cause| Error::new(data.terminator.origin, format!("the end of {block}: {cause}")))
    }

    fn check_use(&self, value: Value, (block, at): Place) -> Result<(), String> {
        if value.index() >= self.body.value_count() {
            return Err(format!("{value} does not exist"));
        }
        let ty = self.body[value].ty;
        let (holds, fault) = match self.body[value].op {
            _ if ty == Type::VOID => (false, "has no type"),
            Op::Argument(index) => {
                let parameter = self.signature.parameters.get(index as usize);
                (parameter.is_some_and(|parameter| parameter.ty == ty), "is no argument of the signature")
            }
            Op::SlotAddress(slot) => (self.body.slots.is_valid(slot), "names no slot"),
            Op::Const(bits) if ty.is_vector() || ty.is_aggregate() => (bits == 0, "is a constant but no scalar"),
            Op::Const(bits) => (u128::from(bits) <= ty.mask(), "has bits beyond its type"),
            op if op.is_constant() => return Ok(()),
            _ => match self.places[value.index()] {
                None => (false, "stands in no reachable block"),
                Some((home, place)) if home == block => (place < at, "is used before its definition"),
                Some((home, _)) => (self.dominators.dominates(home, block), "does not dominate this use"),
            },
        };
        if holds { Ok(()) } else { Err(format!("{value} {fault}")) }
    }

    fn check_exit(&self, block: Block) -> Result<(), String> {
        let terminator = &self.body.blocks[block].terminator;
        let ty = terminator.operand().map_or(Type::VOID, |value| self.body[value].ty);
        let (edge_count, type_fits) = match &terminator.exit {
            Exit::Unreachable => (0, true),
            Exit::Return(_) => (0, ty == self.signature.result),
            Exit::Jump => (1, true),
            Exit::Branch(_) => (2, ty == Type::I1),
            Exit::Switch(_, cases) => (cases.len() + 1, ty.is_int() && !ty.is_vector()),
        };
        if terminator.edges.len() != edge_count {
            return Err(format!("it has {} edges, not {edge_count}", terminator.edges.len()));
        }
        if type_fits { Ok(()) } else { Err(format!("it cannot take {}", self.aggregates.show(ty))) }
    }

    fn check_edges(&self, block: Block) -> Result<(), String> {
        let ty = |&value: &Value| self.body[value].ty;
        for edge in &self.body.blocks[block].terminator.edges {
            if edge.target == Body::ENTRY {
                return Err("it leads to the entry".into());
            }
            if !edge.arguments.iter().map(ty).eq(self.body.blocks[edge.target].parameters.iter().map(ty)) {
                return Err(format!("its arguments do not match the parameters of {}", edge.target));
            }
        }
        Ok(())
    }
}
