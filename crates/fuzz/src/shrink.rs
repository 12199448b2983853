//! Cuts a failing program down for as long as it keeps failing.

use crate::program::{Exit, Form, Operand, Program};

/// A kind of cut. It makes the one with this number, or says that there are not so many.
type Cut<'a> = &'a dyn Fn(&mut Program, usize) -> Option<()>;

pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let before = program.to_string();
        let mut apply = |cut: Cut| {
            let (mut number, mut text) = (0, program.to_string());
            loop {
                let mut smaller = program.clone();
                let Some(()) = cut(&mut smaller, number) else { break };
                let new_text = smaller.to_string();
                if new_text != text && fails(&smaller) {
                    (program, text) = (smaller, new_text);
                } else {
                    number += 1;
                }
            }
        };
        apply(&simplify_settings);
        apply(&straighten);
        for run in [64, 16, 4, 1] {
            apply(&|program, number| drop_statements(program, number * run, run));
        }
        apply(&skip_block);
        apply(&fix_operand);
        if program.to_string() == before {
            return program;
        }
    }
}

fn simplify_settings(program: &mut Program, number: usize) -> Option<()> {
    match number {
        0 => program.workgroups = 1,
        1 => program.work_items = program.work_items.min(program.wave_size),
        2 => program.work_items = program.work_items.min(3),
        3 => program.work_items = 1,
        _ if number.is_multiple_of(2) => program.functions.get_mut(number / 2 - 2)?.attributes.clear(),
        _ => program.functions.get_mut(number / 2 - 2)?.form = Form::Phis,
    }
    Some(())
}

/// Keeps only one of a block's edges.
fn straighten(program: &mut Program, number: usize) -> Option<()> {
    let blocks = program.functions.iter_mut().flat_map(|function| &mut function.blocks);
    let block = blocks.filter(|block| block.targets.len() > 1).nth(number / 2)?;
    (block.exit, block.targets) = (Exit::Plain, vec![block.targets[number % 2]]);
    Some(())
}

fn drop_statements(program: &mut Program, start: usize, count: usize) -> Option<()> {
    let mut seen = 0;
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.statements.retain(|_| {
            seen += 1;
            !(start..start + count).contains(&(seen - 1))
        });
    }
    (start < seen).then_some(())
}

/// Lets a block that only jumps take on its successor's statements and edges, if nothing else leads there; or leads
/// the edges to an empty block past it.
fn skip_block(program: &mut Program, mut number: usize) -> Option<()> {
    let fits = |count: usize, number: &mut usize| number.checked_sub(count).map(|rest| *number = rest).is_none();
    let blocks = program
        .functions
        .iter_mut()
        .map(|function| &mut function.blocks)
        .find(|blocks| fits(blocks.len(), &mut number))?;
    let [next] = blocks[number].targets[..] else { return Some(()) };
    let mut edges = blocks.iter_mut().flat_map(|block| &mut block.targets);
    if next != number && edges.by_ref().filter(|target| **target == next).count() == 1 {
        let mut absorbed = std::mem::take(&mut blocks[next]);
        absorbed.statements.splice(..0, std::mem::take(&mut blocks[number].statements));
        blocks[number] = absorbed;
    } else if number != 0 && blocks[number].statements.is_empty() {
        blocks[number].targets.clear();
        blocks
            .iter_mut()
            .flat_map(|block| &mut block.targets)
            .filter(|target| **target == number)
            .for_each(|target| *target = next);
    }
    Some(())
}

fn fix_operand(program: &mut Program, number: usize) -> Option<()> {
    let operands = program.functions.iter_mut().flat_map(|function| {
        let (types, statements) =
            (&function.variables, function.blocks.iter_mut().flat_map(|block| &mut block.statements));
        statements.flat_map(|statement| &mut statement.operands).map(move |operand| (operand, types))
    });
    let (operand, types) = { operands }.nth(number)?;
    if let Operand::Variable(variable) = *operand {
        *operand = Operand::Constant(types[variable].splat(1));
    }
    Some(())
}
