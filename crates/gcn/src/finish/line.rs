//! The function as one list of lines. The passes note what must go before a line, and move nothing to make room.

use super::{FixupKind, RegisterUse, errata};
use crate::machine::Async;
use std::fmt::Write;
use wavelift_ir::{Origin, Symbol};
use wavelift_isa::pipeline::{Class, DEALLOC_VGPRS, Footprint, RegSet, Remedy, Step, Transfer, Wait, scalar_mask};
use wavelift_isa::{Inst, Reg, Target, op};

#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub inst: Inst,
    pub footprint: Footprint,
    pub kind: Kind,
    pub origin: Origin,
    /// A branch may come here.
    pub is_target: bool,
    pub wait: Wait,
    pub remedy: Remedy,
    /// The wave gives up its VGPRs before this line ends it.
    pub deallocates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    Fixed,
    Assembly,
    Verbatim,
    Data(u32),
    Relocated(FixupKind, Symbol),
    /// A branch, or the jump that ends a far branch, to the line with this index.
    Branch(u32),
    /// Its literal is a half of the distance from the latest `s_getpc_b64` to a line.
    Distance {
        to: u32,
        is_high: bool,
    },
    // The rest have no instruction of their own.
    SoftWait,
    Async(Async),
    /// Stands before the header of a loop, whose last line has this index.
    LoopEntry(u32),
    /// A label, the second half of a pair, or what was removed.
    Empty,
}

impl Line {
    #[inline]
    pub fn new(inst: Inst, kind: Kind, origin: Origin, target: &Target) -> Line {
        let (wait, remedy) = Default::default();
        let footprint = if kind.has_instruction() { Footprint::of(&inst, target) } else { Footprint::default() };
        Line { inst, footprint, kind, origin, is_target: false, wait, remedy, deallocates: false }
    }

    /// Leaves an empty line, so that no index changes.
    pub fn remove(&mut self) {
        (self.kind, self.footprint) = (Kind::Empty, Footprint::default());
    }

    #[inline]
    pub fn is(&self, class: Class) -> bool {
        self.footprint.class.intersects(class)
    }

    #[inline]
    pub fn step(&self) -> Step<'_> {
        Step { inst: &self.inst, footprint: &self.footprint }
    }

    #[inline]
    pub fn transfer(&self) -> Transfer {
        match (self.kind, self.inst.op) {
            (Kind::Branch(to), op::S_BRANCH | op::S_SETPC_B64) => Transfer::Jump(to),
            (Kind::Branch(to), _) => Transfer::Branch(to),
            (Kind::Plain | Kind::Fixed, op::S_ENDPGM | op::S_SETPC_B64) => Transfer::Stop,
            _ => Transfer::Next,
        }
    }

    #[inline]
    pub fn has_prefix(&self) -> bool {
        !self.wait.is_none() || !self.remedy.is_none() || self.deallocates
    }

    /// Visits the instructions that the passes have put before this line.
    pub fn for_each_in_prefix(&self, target: &Target, mut visit: impl FnMut(&Inst)) {
        self.wait.for_each_instruction(target, &mut visit);
        self.remedy.for_each_instruction(&self.inst, target, &mut visit);
        if self.deallocates {
            visit(&Inst::new(op::S_NOP));
            visit(&Inst::with_simm16(op::S_SENDMSG, DEALLOC_VGPRS));
        }
    }
}

impl Kind {
    #[inline]
    pub fn has_instruction(self) -> bool {
        !matches!(self, Kind::Data(_) | Kind::SoftWait | Kind::Async(_) | Kind::LoopEntry(_) | Kind::Empty)
    }

    /// The line that it names.
    pub fn line_mut(&mut self) -> Option<&mut u32> {
        match self {
            Kind::Branch(line) | Kind::Distance { to: line, .. } | Kind::LoopEntry(line) => Some(line),
            _ => None,
        }
    }
}

/// The last line has no instruction, and is where the wave goes on if it falls off the end.
#[derive(Debug, Default)]
pub(super) struct Listing {
    pub lines: Vec<Line>,
    /// The offset of each line's prefix when it was last encoded.
    pub offsets: Vec<u32>,
    classes: Class,
    mentioned: RegSet,
    uses_flat_scratch: bool,
}

impl Listing {
    pub fn clear(&mut self) {
        self.lines.clear();
        (self.classes, self.mentioned, self.uses_flat_scratch) = Default::default();
    }

    #[inline]
    pub fn push(&mut self, inst: &Inst, kind: Kind, origin: Origin, target: &Target) {
        self.lines.push(Line::new(*inst, kind, origin, target));
        let footprint = &self.lines[self.lines.len() - 1].footprint;
        self.classes |= footprint.class;
        self.mentioned |= &footprint.reads;
        self.mentioned |= &footprint.writes;
        self.uses_flat_scratch |= inst.dst[0].starts_at(Reg::FLAT_SCRATCH);
        errata::overestimated_data(inst, target).into_iter().for_each(|data| self.mentioned.insert(data));
    }

    /// Overwrites a line with one that has only scalar registers.
    pub fn put(&mut self, index: usize, line: Line) {
        self.classes |= line.footprint.class;
        self.mentioned |= &line.footprint.writes;
        self.lines[index] = line;
    }

    /// Gives a line another instruction, which mentions no new register.
    pub fn replace(&mut self, index: usize, inst: &Inst, target: &Target) {
        let line = &mut self.lines[index];
        (line.inst, line.footprint) = (*inst, Footprint::of(inst, target));
        self.classes |= line.footprint.class;
    }

    /// Sets `is_target` on just the lines that branches go to.
    pub fn find_targets(&mut self) {
        self.lines.iter_mut().for_each(|line| line.is_target = false);
        for index in 0..self.lines.len() {
            if let Kind::Branch(to) = self.lines[index].kind {
                self.lines[to as usize].is_target = true;
            }
        }
    }

    /// All the classes that any line has.
    pub fn classes(&self) -> Class {
        self.classes
    }

    pub fn registers(&self) -> RegisterUse {
        RegisterUse {
            sgprs: self.mentioned.sgpr_count(),
            vgprs: self.mentioned.vector_count(Reg::V0),
            agprs: self.mentioned.vector_count(Reg::A0),
            vcc: self.mentioned.scalars() & scalar_mask::VCC != 0,
            flat_scratch: self.uses_flat_scratch,
        }
    }

    pub fn text(&self, target: &Target) -> String {
        let mut text = String::new();
        for (index, line) in self.lines.iter().enumerate() {
            if line.is_target {
                _ = writeln!(text, ".L{index}:");
            }
            line.for_each_in_prefix(target, |inst| _ = writeln!(text, "  {}", inst.display(target)));
            match line.kind {
                Kind::Branch(to) => {
                    text.push_str("  ");
                    line.inst.print_symbolic(target, &mut text, &format!(".L{to}"));
                    text.push('\n');
                }
                Kind::Data(dword) => _ = writeln!(text, "  .long {dword:#x}"),
                kind if kind.has_instruction() => _ = writeln!(text, "  {}", line.inst.display(target)),
                _ => {}
            }
        }
        text
    }
}
