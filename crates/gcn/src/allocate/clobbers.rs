//! The registers that inline assembly clobbers beyond the function's budget.
//!
//! They are the program's own, and libraries keep data in them from one statement to the next. So they count among the
//! function's registers, but raise no budget, and nothing of the compiler's is ever put there.

use super::limits::frame_registers;
use super::registers::{RegisterSet, VCC, bank_of, number};
use crate::abi::Abi;
use crate::machine::{Bank, Function, Mention, Place};
use wavelift_isa::Target;

/// Gives those registers, and takes their clobbers off the instructions, where they would count as pressure.
pub fn reserve_clobbered(function: &mut Function, abi: &Abi, target: &Target) -> [RegisterSet; 3] {
    let (mut reserved, mut operands) = ([RegisterSet::EMPTY; 3], [RegisterSet::EMPTY; 3]);
    if !function.has_clobbers {
        return reserved;
    }
    let (limits, frame) = (abi.budget.beside_assembly(target), frame_registers(function, abi.scratch));
    for instruction in &function.instructions {
        for mention in function.uses(instruction).iter().chain(function.definitions(instruction)) {
            let Some(reg) = mention.fixed() else { continue };
            let (file, number) = (bank_of(reg) as usize, number(reg));
            let is_special = bank_of(reg) == Bank::Scalar && (number >= VCC || frame.contains(number));
            if mention.place == Place::Clobbered && number >= limits[file] as usize && !is_special {
                reserved[file].insert(number);
            } else {
                operands[file].insert(number);
            }
        }
    }
    // A caller may have a larger budget, and lanes that wait with values in any register.
    let is_kernel = function.is_kernel;
    for instruction in function.instructions.iter_mut().filter(|it| is_kernel || !it.writes_inactive_lanes()) {
        let is_needed =
            |it: &Mention| it.fixed().is_none_or(|reg| operands[bank_of(reg) as usize].contains(number(reg)));
        let definitions = &mut function.mentions[instruction.definitions.range()];
        definitions.sort_by_key(|it| !is_needed(it));
        instruction.definitions = instruction.definitions.first(definitions.partition_point(is_needed));
    }
    reserved
}
