//! Known bits on demand, for a pass that asks about few values. Only what those depend on is worked out, and once.
//!
//! The answers are those of [`KnownBits::of`], in whatever order they are asked for.

use super::{Known, KnownBits, NO_ENTRY};
use crate::{Attributes, Block, Body, Cfg, EntityRef, Exit, Op, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unseen,
    /// What it depends on is being worked out.
    Waiting,
    Done,
}

/// Where a walk in reverse postorder meets a value. Constants and arguments come before all others.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    position: u32,
    /// The index of a parameter. Instructions come after them all.
    index: u32,
}

pub struct LazyKnownBits<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    table: KnownBits,
    progress: Vec<Progress>,
    /// Empty until a block's parameter is met.
    places: Vec<Place>,
    work: Vec<Value>,
}

impl<'a> LazyKnownBits<'a> {
    pub fn new(body: &'a Body, cfg: &'a Cfg, attributes: &Attributes) -> Self {
        let table = KnownBits::new(attributes, body.value_count());
        let progress = vec![Progress::Unseen; body.value_count()];
        Self { body, cfg, table, progress, places: Vec::new(), work: Vec::with_capacity(32) }
    }

    pub fn get(&mut self, value: Value) -> Known {
        if self.is_unseen(value) {
            self.work_out(value);
        }
        self.table.get(self.body, value)
    }

    /// A table that has at least the values which have been asked about.
    pub fn into_table(self) -> KnownBits {
        self.table
    }

    #[inline]
    fn is_unseen(&self, value: Value) -> bool {
        self.progress[value.index()] == Progress::Unseen && !self.body[value].op.is_constant()
    }

    #[inline(never)]
    fn work_out(&mut self, wanted: Value) {
        self.work.push(wanted);
        while let Some(&value) = self.work.last() {
            let (is_parameter, waiting) = (matches!(self.body[value].op, Op::Parameter), self.work.len());
            let progress = std::mem::replace(&mut self.progress[value.index()], Progress::Waiting);
            if progress == Progress::Unseen {
                if is_parameter {
                    self.ask_for_arguments(value);
                } else {
                    informing_operands(self.body, value).iter().for_each(|&operand| self.ask_for(operand));
                }
                if self.work.len() > waiting {
                    continue;
                }
            }
            match progress {
                Progress::Done => {}
                _ if is_parameter => self.learn_parameter(value),
                _ => self.table.learn(self.body, value),
            }
            self.progress[value.index()] = Progress::Done;
            self.work.pop();
        }
    }

    #[inline]
    fn ask_for(&mut self, value: Value) {
        if self.is_unseen(value) {
            self.work.push(value);
        }
    }

    #[inline(never)]
    fn ask_for_arguments(&mut self, parameter: Value) {
        if self.places.is_empty() {
            self.find_places();
        }
        for source in self.sources(parameter) {
            if self.places[source.index()] < self.places[parameter.index()] {
                self.ask_for(source);
            }
        }
    }

    /// Hides meanwhile what is known of later values, which depends on what else has been asked for.
    #[inline(never)]
    fn learn_parameter(&mut self, parameter: Value) {
        let Some((block, index)) = self.block_and_index(parameter) else { return };
        let mut hidden = SmallVec::<[(Value, u32); 8]>::new();
        for source in self.sources(parameter) {
            if self.places[source.index()] > self.places[parameter.index()] {
                hidden.push((source, std::mem::replace(&mut self.table.indices[source.index()], NO_ENTRY)));
            }
        }
        self.table.learn_parameter(self.body, self.cfg, block, index, u64::MAX);
        hidden.iter().rev().for_each(|&(source, entry)| self.table.indices[source.index()] = entry);
    }

    /// `None` for a parameter of which nothing can be known.
    fn block_and_index(&self, parameter: Value) -> Option<(Block, usize)> {
        let Place { position, index } = self.places[parameter.index()];
        let is_tracked = position != 0 && self.body[parameter].ty.bits() <= Known::MAX_WIDTH;
        is_tracked.then(|| (self.cfg.order()[position as usize], index as usize))
    }

    /// The values that [`KnownBits::learn_parameter`] looks at.
    fn sources(&self, parameter: Value) -> SmallVec<[Value; 8]> {
        let (body, mut sources) = (self.body, SmallVec::new());
        let Some((block, index)) = self.block_and_index(parameter) else { return sources };
        for &edge in self.cfg.incoming(block) {
            let argument = body.edge(edge).arguments[index];
            sources.push(argument);
            if self.cfg.position(edge.source) >= self.cfg.position(block) {
                sources.extend_from_slice(body.operands(argument));
            }
        }
        if let [_, back] = self.cfg.incoming(block)
            && let Exit::Branch(condition) = body.blocks[back.source].terminator.exit
        {
            sources.extend_from_slice(body.operands(condition));
        }
        sources
    }

    fn find_places(&mut self) {
        self.places.resize(self.body.value_count(), Place::default());
        for (&block, position) in self.cfg.order().iter().zip(0..).skip(1) {
            let data = &self.body.blocks[block];
            data.parameters.iter().zip(0..).for_each(|(it, index)| self.places[it.index()] = Place { position, index });
            data.insts.iter().for_each(|it| self.places[it.index()] = Place { position, index: u32::MAX });
        }
    }
}

/// At least those operands whose bits can tell anything about the result's.
#[inline]
fn informing_operands(body: &Body, value: Value) -> &[Value] {
    let (inst, operands) = (&body[value], body.operands(value));
    match inst.op {
        _ if inst.ty.bits() > Known::MAX_WIDTH => &[],
        Op::Select => &operands[1..],
        Op::Bitcast | Op::LaneCopy | Op::Extract(_) | Op::Build => operands,
        Op::Load(_) | Op::Atomic(..) | Op::ICmp(_) | Op::FCmp(_) | Op::Native(_) | Op::Call(_) | Op::FunnelShr => &[],
        _ if inst.ty.is_scalar_int() => operands,
        _ => &[],
    }
}
