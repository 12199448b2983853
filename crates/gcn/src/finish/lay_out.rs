//! Turns blocks into one list of lines, with as few branches as their exits allow.
//!
//! Jump threading takes an edge to an empty block straight to where that leads, a jump to the next block is dropped,
//! and a condition is inverted to fall through. Cold blocks go to the end, so that the others fall through past them.

use super::line::Lines;
use super::listing::Listing;
use super::shrink::shrink;
use super::{Code, Item};
use crate::machine::{Condition, Exit, Kind};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use wavelift_ir::Origin;
use wavelift_isa::pipeline::Class;
use wavelift_isa::{CompactInst, Encoder, Op, Target, op};

/// Each way back from a cold block may take the solvers over the rest of the function again.
const MOST_COLD_BLOCKS: usize = 512;

/// An exit whose targets are positions in the list of blocks. The one past the last is the function's end.
#[derive(Clone, Copy, Debug)]
enum Way {
    None,
    Jump(usize),
    Branch(Condition, usize, usize),
}

#[derive(Clone, Copy, Debug)]
struct Place {
    way: Way,
    is_reached: bool,
    /// The last block that branches back to this one.
    latch: Option<usize>,
    /// The lines that forward and backward branches go to, and the line after the block.
    entry: u32,
    header: u32,
    end: u32,
}

#[derive(Debug, Default)]
pub(super) struct Layout {
    position_of_name: Vec<usize>,
    /// For each block, the first on from it that does anything.
    destinations: Vec<usize>,
    places: Vec<Place>,
    unvisited: Vec<usize>,
    /// The positions that are reached, in the order of their lines.
    order: Vec<usize>,
    /// Each branch line with the block that it goes to, and whether that is a way round a loop.
    branches: Vec<(usize, usize, bool)>,
}

impl Layout {
    pub fn run(&mut self, code: &mut Code, listing: &mut Listing, encoder: &mut Encoder, target: &Target) {
        self.thread(code);
        self.find_reached();
        self.choose_order(code);
        std::mem::swap(&mut listing.table, &mut code.side_table);
        self.write_lines(code, listing, encoder, target);
        code.items = Vec::new();
    }

    fn thread(&mut self, code: &Code) {
        let count = code.blocks.len();
        self.position_of_name.resize(code.blocks.iter().map(|block| block.name.index() + 1).max().unwrap_or(0), 0);
        for (position, block) in code.blocks.iter().enumerate() {
            self.position_of_name[block.name.index()] = position;
        }
        self.destinations.clear();
        self.destinations.extend(0..count);
        for (position, block) in code.blocks.iter().enumerate().rev() {
            if let (Exit::Jump(next), true) = (block.exit, block.items.is_empty()) {
                self.destinations[position] = self.destinations[self.position_of_name[next.index()]];
            }
        }
        let follow = |name: crate::machine::BlockId| self.destinations[self.position_of_name[name.index()]];
        let ways = code.blocks.iter().map(|block| match block.exit {
            Exit::End if code.items[block.items.range()].last().is_some_and(stops) => Way::None,
            Exit::End => Way::Jump(count),
            Exit::Jump(next) => Way::Jump(follow(next)),
            Exit::Branch { if_true, if_false, .. } if follow(if_true) == follow(if_false) => Way::Jump(follow(if_true)),
            Exit::Branch { condition, if_true, if_false } => Way::Branch(condition, follow(if_true), follow(if_false)),
        });
        self.places.clear();
        let place = |way| Place { way, is_reached: false, latch: None, entry: 0, header: 0, end: 0 };
        self.places.extend(ways.chain([Way::None]).map(place));
    }

    fn find_reached(&mut self) {
        let end = self.places.len() - 1;
        self.unvisited.extend([0, end]);
        while let Some(position) = self.unvisited.pop() {
            if std::mem::replace(&mut self.places[position].is_reached, true) {
                continue;
            }
            let targets = match self.places[position].way {
                Way::None => continue,
                Way::Jump(next) => [next, next],
                Way::Branch(_, if_true, if_false) => [if_true, if_false],
            };
            for next in targets {
                self.unvisited.push(next);
                if next <= position {
                    self.places[next].latch = self.places[next].latch.max(Some(position));
                }
            }
        }
    }

    fn choose_order(&mut self, code: &Code) {
        self.order.clear();
        self.order.extend((0..code.blocks.len()).filter(|&position| self.places[position].is_reached));
        if (1..=MOST_COLD_BLOCKS).contains(&code.blocks.iter().filter(|block| block.is_cold).count()) {
            self.order.sort_by_key(|&position| code.blocks[position].is_cold);
        }
        self.order.push(code.blocks.len());
    }

    fn write_lines(&mut self, code: &Code, listing: &mut Listing, encoder: &mut Encoder, target: &Target) {
        listing.restart(code.items.len() + 3 * code.blocks.len() + 2);
        self.branches.clear();
        let mut assembly = AssemblyLabels::default();
        let mut origin = code.items.first().map_or(Origin::default(), |item| item.origin);
        let nothing = CompactInst::new(op::S_NOP);
        // The first line takes the wait of a function's entry, which no branch may repeat.
        listing.push(&nothing, Kind::Empty, origin, target);
        for pair in self.order.windows(2) {
            let (position, next, block) = (pair[0], pair[1], &code.blocks[pair[0]]);
            self.places[position].entry = listing.lines.len() as u32;
            if self.places[position].latch.is_some() {
                listing.push(&nothing, Kind::LoopEntry(0), origin, target);
            }
            self.places[position].header = listing.lines.len() as u32;
            let (items, first) = (&code.items[block.items.range()], listing.lines.len());
            listing.extend(items, target, |line, index, table| match line.kind {
                Kind::Real => shrink(&mut line.inst, table, encoder, target),
                kind => line.kind = assembly.kind_of(kind, index),
            });
            if listing.reads_m0() {
                mark_indexed_moves(&mut listing.lines, first);
            }
            origin = items.last().map_or(origin, |item| item.origin);
            for (op, to) in branches(self.places[position].way, next).into_iter().flatten() {
                self.branches.push((listing.lines.len(), to, to <= position));
                listing.push(&CompactInst::new(op), Kind::Branch(0), origin, target);
            }
            self.places[position].end = listing.lines.len() as u32;
        }
        self.places[code.blocks.len()].entry = listing.lines.len() as u32;
        listing.push(&nothing, Kind::Empty, origin, target);

        for place in &self.places {
            if let Some(latch) = place.latch {
                let last = self.places[latch].end.max(place.end) - 1;
                listing.lines[place.entry as usize].kind = Kind::LoopEntry(last);
            }
        }
        let block_branches = self.branches.iter().map(|&(line, to, goes_round)| {
            let place = &self.places[to];
            (line, if goes_round { place.header } else { place.entry })
        });
        for (line, to) in block_branches.chain(assembly.branches()) {
            listing.lines[line].kind = Kind::Branch(to);
            listing.lines[to as usize].is_target = true;
        }
    }
}

fn stops(item: &Item) -> bool {
    matches!(item.inst.op, op::S_ENDPGM | op::S_SETPC_B64)
}

/// The branches that take the wave along a way, when the block at `next` follows.
fn branches(way: Way, next: usize) -> [Option<(Op, usize)>; 2] {
    let jump = |to| (to != next).then_some((op::S_BRANCH, to));
    match way {
        Way::None => [None, None],
        Way::Jump(to) => [jump(to), None],
        Way::Branch(condition, if_true, if_false) => {
            let (on_true, on_false) = match condition {
                Condition::Scc => (op::S_CBRANCH_SCC1, op::S_CBRANCH_SCC0),
                Condition::AnyLane => (op::S_CBRANCH_EXECNZ, op::S_CBRANCH_EXECZ),
            };
            // Of two branches the one that goes back comes first, since a loop mostly goes round again.
            if if_true == next || if_false != next && if_false < if_true {
                [Some((on_false, if_false)), jump(if_true)]
            } else {
                [Some((on_true, if_true)), jump(if_false)]
            }
        }
    }
}

/// Which register an indexed move reads or writes is known only when it runs. The block starts at `first`.
fn mark_indexed_moves(lines: &mut Lines, first: usize) {
    let mut is_indexed = false;
    for index in first..lines.len() {
        let line = lines.at(index);
        is_indexed = (is_indexed || line.inst.op == op::S_SET_GPR_IDX_ON) && line.inst.op != op::S_SET_GPR_IDX_OFF;
        if (is_indexed || matches!(line.inst.op, op::V_MOVRELS_B32 | op::V_MOVRELD_B32)) && line.is(Class::VALU) {
            lines[index].kind = Kind::Fixed;
            lines.footprint_mut(index).index_vgprs();
        }
    }
}

#[derive(Default)]
struct AssemblyLabels {
    lines: FxHashMap<u32, u32>,
    branches: Vec<(usize, u32)>,
}

impl AssemblyLabels {
    #[inline]
    fn kind_of(&mut self, kind: Kind, line: usize) -> Kind {
        match kind {
            Kind::Label(label) => {
                self.lines.insert(label, line as u32);
                Kind::Empty
            }
            Kind::Branch(label) => {
                self.branches.push((line, label));
                Kind::Branch(0)
            }
            kind => kind,
        }
    }

    fn branches(&self) -> impl Iterator<Item = (usize, u32)> {
        self.branches.iter().map(|(line, label)| (*line, self.lines[label]))
    }
}
