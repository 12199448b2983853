//! The function as one list of lines. The passes note what must go before a line, and move nothing to make room.

use super::line::{Line, LineView, Lines};
use super::{Item, RegisterUse, errata};
use crate::machine::Kind;
use std::fmt::Write;
use wavelift_ir::Origin;
use wavelift_isa::pipeline::{Class, Footprint, Graph, Transfer, scalar_mask};
use wavelift_isa::{CompactInst, Reg, SideTable, Target};

/// The last line has no instruction, and is where the wave goes on if it falls off the end.
#[derive(Debug, Default)]
pub(super) struct Listing {
    pub lines: Lines,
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
    /// Empties it, and makes room for so many lines.
    pub fn restart(&mut self, count: usize) {
        self.lines.restart(count);
        self.branches.clear();
        (self.footprint, self.uses_flat_scratch) = Default::default();
    }

    /// As [`Lines::extend`].
    #[inline(always)]
    pub fn extend(&mut self, items: &[Item], target: &Target, prepare: impl FnMut(&mut Line, usize, &mut SideTable)) {
        let first = self.lines.len();
        self.lines.extend(items, &mut self.table, target, prepare);
        self.take_stock(first, target);
    }

    /// Notes what the lines from `first` on use, and where they branch.
    fn take_stock(&mut self, first: usize, target: &Target) {
        let (lines, mut all) = (|| self.lines.view(first..self.lines.len()), Footprint::default());
        lines().for_each(|line| all |= line.footprint);
        self.footprint |= &all;
        let is_arithmetic = |line: LineView| line.is(Class::VALU) && line.footprint.scalar_writes == 0;
        for (index, line) in (first as u32..).zip(lines()).filter(|&(_, line)| !is_arithmetic(line)) {
            self.uses_flat_scratch |= line.inst.dst[0].starts_at(Reg::FLAT_SCRATCH);
            if line.is(Class::BRANCH) || matches!(line.kind, Kind::Branch(_)) {
                self.branches.push(index);
            } else if line.is(Class::DESCRIPTOR_VMEM)
                && let Some(data) = errata::overestimated_data(&line.inst, &self.table, target)
            {
                self.footprint.claim(data);
            }
        }
    }

    #[inline(never)]
    pub fn push(&mut self, inst: &CompactInst, kind: Kind, origin: Origin, target: &Target) {
        self.extend(&[Item { inst: *inst, kind, origin }], target, |_, _, _| {});
    }

    /// Gives a line another instruction.
    pub fn replace(&mut self, index: usize, inst: &CompactInst, kind: Kind, origin: Origin, target: &Target) {
        self.lines.replace(index, &Item { inst: *inst, kind, origin }, &self.table, target);
        self.footprint |= self.lines.at(index).footprint;
    }

    /// Whether any line does.
    pub fn reads_m0(&self) -> bool {
        self.footprint.scalar_reads & scalar_mask::M0 != 0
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
            (0..).zip(self.lines.iter()).filter(|(_, line)| line.transfer() != Transfer::Next).map(|(index, _)| index),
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
