//! Puts the cure of each hazard before the instruction that would meet it, by dataflow over the whole function.

use super::Entry;
use super::listing::Listing;
use crate::machine::Kind;
use wavelift_isa::Target;
use wavelift_isa::pipeline::{Graph, Hazards, Remedy, RuleBook, Solver};

pub(super) fn insert(
    listing: &mut Listing,
    entry: Entry,
    book: &RuleBook,
    graph: &Graph,
    solver: &mut Solver<Hazards>,
    target: &Target,
) {
    if book.is_empty() {
        return;
    }
    let mut at_entry = Hazards::default();
    if entry == Entry::Called {
        at_entry.assume_foreign_code(book);
    }
    let (lines, table) = (&mut listing.lines, &listing.table);
    solver.solve(graph, &at_entry, |block, hazards| {
        for index in block {
            let line = lines.at(index);
            if hazards.ignores(book, line.footprint.class) && line.kind.has_instruction() {
                lines[index].remedy = Remedy::default();
                continue;
            }
            if !line.wait.is_none() {
                line.wait.for_each_instruction(target, |inst| hazards.pass_over(book, inst));
            }
            if !line.kind.has_instruction() {
                continue;
            }
            let step = line.step(table);
            let remedy = match line.kind {
                Kind::Verbatim => Remedy::default(),
                _ => hazards.remedy(book, step, &|index| lines.at(index as usize).step(table)),
            };
            if !remedy.is_none() {
                remedy.for_each_instruction(&line.inst, target, |inst| hazards.pass_over(book, inst));
            }
            hazards.advance(book, step, index as u32);
            lines[index].remedy = remedy;
        }
    });
}
