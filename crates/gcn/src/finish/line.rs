//! An instruction after allocation, and the list of them. Their footprints lie in a side table.

use super::Item;
use crate::machine::Kind;
use std::ops::{Deref, DerefMut, Range};
use wavelift_ir::Origin;
use wavelift_isa::pipeline::{Class, DEALLOC_VGPRS, Footprint, Remedy, Step, Transfer, Wait};
use wavelift_isa::{CompactInst, SideTable, Target, op};

/// An instruction, with what the last passes have settled about it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub inst: CompactInst,
    pub kind: Kind,
    pub origin: Origin,
    /// A branch may come here.
    pub is_target: bool,
    /// Only reordering works this out.
    pub mobility: Mobility,
    pub wait: Wait,
    pub remedy: Remedy,
    /// The wave gives up its VGPRs before this line ends it.
    pub deallocates: bool,
}

const _: () = assert!(size_of::<Line>() <= 64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mobility {
    Pinned,
    /// Others pass it as if it were not there.
    Empty,
    Movable,
    /// It can also be half of a VOPD pair, with a result in an even or in an odd register.
    EvenHalf,
    OddHalf,
    /// It can be half of a VOPD3 pair, wherever its result is.
    LongHalf,
}

impl Line {
    #[inline(always)]
    fn new(&Item { inst, kind, origin }: &Item) -> Line {
        let (wait, remedy) = Default::default();
        Line { inst, kind, origin, is_target: false, mobility: Mobility::Pinned, wait, remedy, deallocates: false }
    }

    /// `footprint` must be empty.
    #[inline(always)]
    fn find_footprint(&self, footprint: &mut Footprint, table: &SideTable, target: &Target) {
        if self.kind.has_instruction() {
            footprint.fill_in(&self.inst, table, target);
        }
    }

    #[inline]
    pub fn is_real(&self) -> bool {
        matches!(self.kind, Kind::Real)
    }

    #[inline]
    pub fn transfer(&self) -> Transfer {
        match (self.kind, self.inst.op) {
            (Kind::Branch(to), op::S_BRANCH | op::S_SETPC_B64) => Transfer::Jump(to),
            (Kind::Branch(to), _) => Transfer::Branch(to),
            (Kind::Real | Kind::Fixed, op::S_ENDPGM | op::S_SETPC_B64) => Transfer::Stop,
            _ => Transfer::Next,
        }
    }

    #[inline]
    pub fn has_prefix(&self) -> bool {
        !self.wait.is_none() || !self.remedy.is_none() || self.deallocates
    }

    /// Visits the instructions that the passes have put before this line.
    pub fn for_each_in_prefix(&self, target: &Target, mut visit: impl FnMut(&CompactInst)) {
        self.wait.for_each_instruction(target, &mut visit);
        self.remedy.for_each_instruction(&self.inst, target, &mut visit);
        if self.deallocates {
            visit(&CompactInst::new(op::S_NOP));
            visit(&CompactInst::with_simm16(op::S_SENDMSG, DEALLOC_VGPRS));
        }
    }
}

/// A line together with its footprint.
#[derive(Clone, Copy)]
pub(super) struct LineView<'a> {
    line: &'a Line,
    pub footprint: &'a Footprint,
}

impl Deref for LineView<'_> {
    type Target = Line;

    #[inline]
    fn deref(&self) -> &Line {
        self.line
    }
}

impl<'a> LineView<'a> {
    #[inline]
    pub fn is(self, class: Class) -> bool {
        self.footprint.class.intersects(class)
    }

    #[inline]
    pub fn step(self, table: &'a SideTable) -> Step<'a> {
        Step { inst: &self.line.inst, footprint: self.footprint, table }
    }
}

/// Indexing gives the lines alone.
#[derive(Debug, Default)]
pub(super) struct Lines {
    lines: Vec<Line>,
    footprints: Vec<Footprint>,
}

impl Deref for Lines {
    type Target = [Line];

    #[inline]
    fn deref(&self) -> &[Line] {
        &self.lines
    }
}

impl DerefMut for Lines {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Line] {
        &mut self.lines
    }
}

impl Lines {
    #[inline]
    pub fn at(&self, index: usize) -> LineView<'_> {
        LineView { line: &self.lines[index], footprint: &self.footprints[index] }
    }

    #[inline]
    pub fn view(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = LineView<'_>> + ExactSizeIterator {
        let both = self.lines[range.clone()].iter().zip(&self.footprints[range]);
        both.map(|(line, footprint)| LineView { line, footprint })
    }

    #[inline]
    pub fn footprint_mut(&mut self, index: usize) -> &mut Footprint {
        &mut self.footprints[index]
    }

    /// Empties the list, and makes room for so many lines.
    pub fn restart(&mut self, count: usize) {
        self.lines.clear();
        self.footprints.clear();
        self.lines.reserve(count);
        self.footprints.reserve(count);
    }

    /// Adds a line for each item, which `prepare` may change first. That is told the line's index.
    #[inline(always)]
    pub fn extend(
        &mut self,
        items: &[Item],
        table: &mut SideTable,
        target: &Target,
        mut prepare: impl FnMut(&mut Line, usize, &mut SideTable),
    ) {
        let first = self.lines.len();
        self.lines.extend(items.iter().map(Line::new));
        self.footprints.extend(items.iter().map(|_| Footprint::default()));
        for (index, (line, footprint)) in
            (first..).zip(self.lines[first..].iter_mut().zip(&mut self.footprints[first..]))
        {
            prepare(line, index, table);
            line.find_footprint(footprint, table, target);
        }
    }

    pub fn replace(&mut self, index: usize, item: &Item, table: &SideTable, target: &Target) {
        (self.lines[index], self.footprints[index]) = (Line::new(item), Footprint::default());
        self.lines[index].find_footprint(&mut self.footprints[index], table, target);
    }

    /// Leaves an empty line, so that no index changes.
    #[inline]
    pub fn remove(&mut self, index: usize) {
        let line = &mut self.lines[index];
        (line.kind, line.mobility, self.footprints[index]) = (Kind::Empty, Mobility::Empty, Footprint::default());
    }

    /// Adds so many copies of the last line.
    pub fn lengthen(&mut self, added: usize) {
        let count = self.lines.len();
        self.lines.reserve_exact(added);
        self.lines.resize(count + added, self.lines[count - 1]);
        self.footprints.reserve_exact(added);
        self.footprints.resize(count + added, self.footprints[count - 1]);
    }

    pub fn copy_within(&mut self, from: Range<usize>, to: usize) {
        self.lines.copy_within(from.clone(), to);
        self.footprints.copy_within(from, to);
    }

    /// Moves a line to an earlier place. A branch that came to that place still does.
    pub fn bring_forward(&mut self, index: usize, place: usize) {
        let is_target = std::mem::take(&mut self.lines[place].is_target);
        let moved = (Line { is_target, ..self.lines[index] }, self.footprints[index]);
        self.copy_within(place..index, place + 1);
        (self.lines[place], self.footprints[place]) = moved;
    }
}
