//! The function as one list of lines. The passes note what must go before a line, and move nothing to make room.

use super::{RegisterUse, errata};
use crate::machine::Kind;
use std::fmt::Write;
use wavelift_ir::Origin;
use wavelift_isa::pipeline::{Class, DEALLOC_VGPRS, Footprint, Graph, Remedy, Step, Transfer, Wait};
use wavelift_isa::{CompactInst, Reg, SideTable, Target, op};

/// An instruction, with what the last passes have found out about it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub inst: CompactInst,
    pub footprint: Footprint,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mobility {
    Pinned,
    /// Others pass it as if it were not there.
    Empty,
    Movable,
    /// It can also be half of a VOPD pair, with a result in an even or in an odd register.
    EvenHalf,
    OddHalf,
}

const _: () = assert!(size_of::<Line>() <= 128);

impl Line {
    #[inline(always)]
    pub fn new(inst: &CompactInst, kind: Kind, origin: Origin, table: &SideTable, target: &Target) -> Line {
        let (wait, remedy) = Default::default();
        let footprint = if kind.has_instruction() { Footprint::of(inst, table, target) } else { Footprint::default() };
        Line {
            inst: *inst,
            footprint,
            kind,
            origin,
            is_target: false,
            mobility: Mobility::Pinned,
            wait,
            remedy,
            deallocates: false,
        }
    }

    /// Leaves an empty line, so that no index changes.
    pub fn remove(&mut self) {
        (self.kind, self.footprint, self.mobility) = (Kind::Empty, Footprint::default(), Mobility::Empty);
    }

    #[inline]
    pub fn is(&self, class: Class) -> bool {
        self.footprint.class.intersects(class)
    }

    #[inline]
    pub fn is_real(&self) -> bool {
        matches!(self.kind, Kind::Real)
    }

    #[inline]
    pub fn step<'a>(&'a self, table: &'a SideTable) -> Step<'a> {
        Step { inst: &self.inst, footprint: &self.footprint, table }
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
        !self.wait.is_none() | !self.remedy.is_none() | self.deallocates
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

/// The last line has no instruction, and is where the wave goes on if it falls off the end.
#[derive(Debug, Default)]
pub(super) struct Listing {
    pub lines: Vec<Line>,
    pub table: SideTable,
    /// The offset of each line's prefix when it was last encoded.
    pub offsets: Vec<u32>,
    /// The lines after which the wave may not go on to the next, in order. Some may have been removed since.
    branches: Vec<u32>,
    /// Of all lines together.
    footprint: Footprint,
    uses_flat_scratch: bool,
}

impl Listing {
    pub fn clear(&mut self) {
        self.lines.clear();
        self.branches.clear();
        (self.footprint, self.uses_flat_scratch) = Default::default();
    }

    pub fn push(&mut self, inst: &CompactInst, kind: Kind, origin: Origin, target: &Target) {
        let index = self.lines.len();
        self.lines.extend(std::iter::once_with(|| Line::new(inst, kind, origin, &self.table, target)));
        let line = &self.lines[index];
        self.footprint |= &line.footprint;
        self.uses_flat_scratch |= inst.dst[0].starts_at(Reg::FLAT_SCRATCH);
        if line.is(Class::BRANCH) || matches!(kind, Kind::Branch(_)) {
            self.branches.push(index as u32);
        } else if line.is(Class::DESCRIPTOR_VMEM)
            && let Some(data) = errata::overestimated_data(inst, &self.table, target)
        {
            self.footprint.claim(data);
        }
    }

    /// Gives a line another instruction.
    pub fn replace(&mut self, index: usize, inst: &CompactInst, kind: Kind, origin: Origin, target: &Target) {
        self.lines[index] = Line::new(inst, kind, origin, &self.table, target);
        self.footprint |= &self.lines[index].footprint;
    }

    /// Sets or clears `is_target` on the lines that branches go to.
    pub fn mark_targets(&mut self, is_target: bool) {
        for &branch in &self.branches {
            if let Kind::Branch(to) = self.lines[branch as usize].kind {
                self.lines[to as usize].is_target = is_target;
            }
        }
    }

    /// For when lines have moved.
    pub fn find_branches(&mut self) {
        self.branches.clear();
        self.branches.extend(
            (0..).zip(&self.lines).filter(|(_, line)| line.transfer() != Transfer::Next).map(|(index, _)| index),
        );
    }

    pub fn build_graph(&self, graph: &mut Graph) {
        let transfers = self.branches.iter().map(|&index| (index as usize, self.lines[index as usize].transfer()));
        graph.rebuild(self.lines.len(), transfers);
    }

    /// All the classes that any line has.
    pub fn classes(&self) -> Class {
        self.footprint.class
    }

    pub fn registers(&self) -> RegisterUse {
        let [sgprs, vgprs, agprs] = self.footprint.register_counts();
        RegisterUse { sgprs, vgprs, agprs, vcc: self.footprint.uses_vcc(), flat_scratch: self.uses_flat_scratch }
    }

    pub fn text(&self, target: &Target) -> String {
        let mut text = String::new();
        for (index, line) in self.lines.iter().enumerate() {
            if line.is_target {
                _ = writeln!(text, ".L{index}:");
            }
            line.for_each_in_prefix(target, |inst| _ = writeln!(text, "  {}", self.table.expand(inst).display(target)));
            let inst = self.table.expand(&line.inst);
            match line.kind {
                Kind::Branch(to) => {
                    text.push_str("  ");
                    inst.print_symbolic(target, &mut text, &format!(".L{to}"));
                    text.push('\n');
                }
                Kind::Data(dword) => _ = writeln!(text, "  .long {dword:#x}"),
                kind if kind.has_instruction() => _ = writeln!(text, "  {}", inst.display(target)),
                _ => {}
            }
        }
        text
    }
}
