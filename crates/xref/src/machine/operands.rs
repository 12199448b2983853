//! Finds the place in the text of each register that an instruction uses.

use std::ops::Range;

use wavelift_asm::Placed;
use wavelift_isa::RegRange;

use super::reaching::Flow;
use crate::model::{Binding, File, Kind, Number, Numbers, Occurrence, Role};
use crate::read::assembly::{LEXICON, registers};

/// Tells the function that each place in the text belongs to.
pub struct Owners(Vec<(u32, Number)>);

impl Owners {
    pub fn new(file: &File) -> Owners {
        let is_function = |it: &Occurrence| {
            (it.role, it.kind, it.function) == (Role::Definition, Kind::Label, None)
                && it.entity().is_some_and(|it| !it.is_internal)
        };
        Owners(
            file.occurrences
                .iter()
                .zip(0..)
                .filter(|(it, _)| is_function(it))
                .map(|(it, number)| (it.span.start, number))
                .collect(),
        )
    }

    fn at(&self, offset: u32) -> Option<Number> {
        self.0[..self.0.partition_point(|&(start, _)| start <= offset)].last().map(|&(_, number)| number)
    }
}

/// A register operand as it is written. One such as `v[base + 1]` tells only its file.
struct Written {
    span: Range<usize>,
    registers: Option<RegRange>,
    is_taken: bool,
}

fn written_operands(file: &File, line: usize) -> Vec<Written> {
    let (text, start) = (file.line(line), file.line_start(line));
    let operand = |token: Range<usize>| {
        let is_bracketed =
            text[token.end..].starts_with('[') && matches!(&text[token.clone()], "v" | "s" | "a" | "acc" | "ttmp");
        let end = if is_bracketed { token.end + text[token.end..].find(']')? + 1 } else { token.end };
        let registers = registers(&text[token.start..end]);
        // The names within the brackets keep their own places.
        let end = if registers.is_some() { end } else { is_bracketed.then_some(token.end)? };
        Some(Written { span: start + token.start..start + end, registers, is_taken: false })
    };
    LEXICON.tokens(text).filter_map(operand).collect()
}

pub fn add_occurrences(file: &mut File, owners: &Owners, flow: &Flow, sources: &[&Placed]) {
    let (mut numbers, mut next) = (Vec::new(), file.occurrences.len() as Number);
    for access in &flow.accesses {
        numbers.push(next);
        next += Number::from(access.registers.is_some());
    }
    for (instruction, source) in sources.iter().enumerate() {
        // An instruction of a macro may have its registers from the call.
        let statement = file.line_of(source.statement);
        let body = source.line.map(|line| line as usize - 1).filter(|&line| line != statement);
        let mut written: Vec<Written> =
            body.into_iter().chain([statement]).flat_map(|line| written_operands(file, line)).collect();
        let accesses = flow.of(instruction).iter().filter_map(|access| Some((access, access.registers?)));
        let mut spans = Vec::new();
        // Results are written first.
        for (access, range) in
            accesses.clone().filter(|(it, _)| it.is_write).chain(accesses.clone().filter(|(it, _)| !it.is_write))
        {
            let name = range.to_string().replace("src_", "");
            let is_alike = |it: &Written| {
                it.registers.is_none()
                    && range.first.has_neighbours()
                    && name.starts_with(&file.text[it.span.clone()])
                    && name.contains(char::is_numeric)
            };
            let at = (written.iter().position(|it| !it.is_taken && it.registers == Some(range.as_encoded())))
                .or_else(|| written.iter().position(|it| it.registers == Some(range.as_encoded())))
                .or_else(|| written.iter().position(|it| !it.is_taken && is_alike(it)));
            let span = at.map_or(source.statement as usize..source.statement as usize, |at| written[at].span.clone());
            at.into_iter().for_each(|at| written[at].is_taken = true);
            spans.push((access, name, span));
        }
        spans.sort_by_key(|(access, ..)| access.is_write);
        for (access, name, span) in spans {
            let mut definitions: Numbers = access.definitions.iter().map(|&write| numbers[write]).collect();
            definitions.sort_unstable();
            definitions.dedup();
            let role = if access.is_write { Role::Definition } else { Role::Reference };
            let (function, registers, binding) =
                (owners.at(source.statement), access.registers, Binding::Local(definitions));
            file.occurrences.push(Occurrence {
                function,
                registers,
                binding,
                ..Occurrence::new(span, &name, role, Kind::Register)
            });
        }
    }
}
