//! What the hardware is: processors and their features, operations, and instructions with their encodings.

mod codec;
mod compact;
mod immediate;
mod inst;
mod long_pair;
mod modifiers;
pub mod names;
mod operand;
mod operation;
pub mod pipeline;
mod print;
pub mod r600;
mod register;
mod rewrite;
mod semantics;
mod syntax;
mod tables;
mod target;
mod timing;
mod validate;
mod vgpr_msb;

/// One constant for each operation, named as on GFX11 where that has it.
pub mod op {
    use crate::Op;

    include!(concat!(env!("OUT_DIR"), "/op.rs"));
}

pub use codec::{Encoded, Encoder};
pub use compact::{CompactInst, RareId, SideTable, Slot};
pub use immediate::{HwReg, Waitcnt};
pub use inst::{ExtraAddresses, Form, Inst, slot};
pub use modifiers::{Cache, Dpp, Flags, MatrixControl, Modifiers, OP_SEL_DST, OutputModifier};
pub use modifiers::{Sdwa, SdwaSelect, SdwaUnused};
pub use operand::{Inline, Operand, ValueType};
pub use operation::{Access, Category, Implicit, Op, OpInfo, Traits};
pub use register::{Reg, RegFile, RegRange};
pub use semantics::{NumberType, Qualifiers, Relation, Semantics, Verb};
pub use syntax::{Class, Modifier, ModifierSet, Syntax};
pub use tables::{Format, Immediate, InstructionSet, Item, Kinds, Place, Signature, Spelling, Tie};
pub use target::{Feature, Features, Generation, Processor, Setting, Target, TargetError, idle_names};
pub use timing::{Clock, Timing, Unit};
pub use validate::{Culprit, Fault, InstError};
pub use vgpr_msb::VgprMsb;

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let limit = (word.len() / 3).clamp(1, 4);
    let word = word.to_ascii_lowercase();
    // An edit adds at most one letter and takes at most one away. This spares a file of bad lines most of its time.
    let letters = |text: &str| text.bytes().fold(0u128, |set, byte| set | 1 << (byte.to_ascii_lowercase() & 127));
    let (own, near) = (letters(&word), |only: u128| only.count_ones() as usize <= limit);
    let plausible = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= limit);
    let plausible = plausible.filter(|other| near(letters(other) & !own) && near(own & !letters(other)));
    let scored = plausible.map(|candidate| (strsim::osa_distance(&word, &candidate.to_ascii_lowercase()), candidate));
    scored.filter(|&(distance, _)| distance <= limit).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}
