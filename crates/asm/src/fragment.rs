//! Inline assembly: a text as the instructions that it stands for, so that the compiler can see what they do.
//!
//! The text is assembled like a file, with macros and all, and then read back from its bytes. Most texts are nothing but
//! instructions that refer to no name, and those go to the matcher alone.

use smallvec::SmallVec;
use wavelift_isa::{Inst, Target, op};
use wavelift_object::{Object, Place, RelocationKind, SectionId};

use crate::assembler::{Assembler, Assembly, MAX_TEXT, Macros, Options, conclude};
use crate::cursor::Cursor;
use crate::error::{Error, Result, Span};
use crate::instruction::{Matcher, Parsed};
use crate::listing::branch_target;
use crate::source::Level;
use crate::symbols::{Definition, Symbols};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fragment {
    pub pieces: Vec<Piece>,
    /// Whether a literal holds a distance between its labels, so that nothing may be put between the pieces.
    pub measures_itself: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// Also for data that is an instruction's encoding.
    Inst(Inst),
    /// Labels count from 0, in their order.
    Label(u32),
    Branch {
        inst: Inst,
        label: u32,
    },
    /// The literal is to be filled by a relocation against a symbol of the module. A relative one's addend counts
    /// from the result of the latest `s_getpc_b64`, so it holds whatever is put between the two.
    Relocated {
        inst: Inst,
        kind: RelocationKind,
        symbol: String,
        addend: i64,
    },
    Data(u32),
}

const TEXT: SectionId = SectionId(0);

/// The macros and the constants that some texts have defined for those after them.
#[derive(Default)]
pub struct Scope {
    macros: Macros,
    constants: Vec<(String, i64)>,
}

impl Scope {
    /// Assembles a whole file, and gives what that has defined too.
    pub fn of_file(text: &str, options: &Options) -> (Assembly, Self) {
        let assembler = Assembler::assemble("", text.into(), options, &Macros::default());
        let scope = Self::after(&assembler);
        (conclude("", assembler), scope)
    }

    fn after(assembler: &Assembler) -> Self {
        let current = assembler.symbols.symbols.iter().filter(|symbol| !symbol.unlisted);
        let constants = current.filter_map(|symbol| match symbol.definition {
            Definition::Constant(value) => Some((symbol.name.to_string(), value)),
            _ => None,
        });
        Self { macros: assembler.macros.clone().bequeathed(), constants: constants.collect() }
    }
}

/// Assembles `text`, which has its operands in place already, and adds its definitions to `scope`. An error's span is
/// in `text`.
pub fn fragment(text: &str, target: &Target, scope: Option<&mut Scope>) -> Result<Fragment> {
    // A macro may have the name of an instruction.
    if scope.is_none()
        && let Some(pieces) = plain_instructions(text, target)
    {
        return Ok(Fragment { pieces, measures_itself: false });
    }
    let nothing = Scope::default();
    let Scope { macros, constants } = scope.as_deref().unwrap_or(&nothing);
    let definitions = &constants.clone();
    let options = Options { line_table: true, definitions, ..Options::new(*target) };
    let assembler = Assembler::assemble("", text.into(), &options, macros);
    scope.into_iter().for_each(|scope| *scope = Scope::after(&assembler));
    if let Some((_, location, message)) = assembler.reports.iter().find(|report| report.0 == Level::Error) {
        return Err(Error::new(location.outermost(), message));
    }
    let Assembler { object, origins, measures_itself, .. } = assembler;
    let whole = Span { start: 0, end: text.len() as u32 };
    if let Some(section) = object.sections[1..].iter().find(|section| section.size() != 0) {
        return Err(Error::new(whole, format!("it cannot add to section `{}`", section.name)));
    }
    if !object[TEXT].data.len().is_multiple_of(4) {
        return Err(Error::new(whole, "it must be a whole number of dwords"));
    }
    let starts: Vec<_> = origins.iter().map(|((_, offset), ..)| *offset).collect();
    let pieces = pieces(&object, &starts).map_err(|(offset, message)| {
        Error::new(starts.binary_search(&offset).map_or(whole, |index| origins[index].1.outermost()), message)
    })?;
    Ok(Fragment { pieces, measures_itself })
}

/// The pieces of a text that needs no symbol, no section and no message. No macro may be defined, since one could hide
/// a mnemonic.
fn plain_instructions(text: &str, target: &Target) -> Option<Vec<Piece>> {
    if text.len() > MAX_TEXT || text.contains('\r') {
        return None;
    }
    let (mut cursor, mut symbols, mut pieces) = (Cursor::new(text), Symbols::default(), Vec::new());
    symbols.target = Some(*target);
    while !cursor.rest().is_empty() {
        if !cursor.at_end() {
            pieces.push(Piece::Inst(plain_instruction(&mut cursor, &mut symbols, target)?));
        }
        cursor.next_line();
    }
    Some(pieces)
}

fn plain_instruction(cursor: &mut Cursor, symbols: &mut Symbols, target: &Target) -> Option<Inst> {
    let start = cursor.position();
    let (mnemonic, span) = (cursor.name()?, cursor.span_from(start));
    let Parsed { inst, encoded, fixup } = Matcher::new(target).parse(mnemonic, span, cursor, symbols).ok()?;
    if !cursor.at_end() || fixup.is_some() || !symbols.symbols.is_empty() || inst.op.is_relative_branch() {
        return None;
    }
    // The text may say more than the bytes do, and both ways must give the same.
    let dwords: SmallVec<[_; 8]> = encoded.bytes().collect();
    Inst::decode(dwords.as_flattened(), target).map(|(decoded, _)| decoded).filter(|decoded| *decoded == inst)
}

/// The instruction that `bytes` start with and its size, if assembling it gives those bytes again.
fn decode_exactly(bytes: &[u8], target: &Target) -> Option<(Inst, usize)> {
    let (inst, size) = Inst::decode(bytes, target)?;
    let words = bytes[..size].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    inst.encode(target).ok()?.iter().copied().eq(words).then_some((inst, size))
}

/// `starts` are the offsets of what was written as an instruction. An error comes with its offset.
fn pieces(object: &Object, starts: &[u64]) -> Result<Vec<Piece>, (u64, &'static str)> {
    let (code, mut relocations) = (&object[TEXT].data, object[TEXT].relocations.iter().peekable());
    let (mut placed, mut targets, mut offset, mut program_counter) = (Vec::new(), Vec::new(), 0, None);
    while offset < code.len() as u64 {
        let limit =
            starts.get(starts.partition_point(|&start| start <= offset)).map_or(code.len(), |&next| next as usize);
        let decoded = decode_exactly(&code[offset as usize..limit], &object.target);
        let size = decoded.map_or(4, |(_, size)| size);
        let end = offset + size as u64;
        let piece = match (decoded, relocations.next_if(|relocation| relocation.offset < end)) {
            (None, None) => Piece::Data(u32::from_le_bytes(code[offset as usize..].as_chunks().0[0])),
            (Some((inst, _)), None) if inst.op.is_relative_branch() => {
                let target =
                    branch_target(&inst, offset, size).ok_or((offset, "this branch leaves the inline assembly"))?;
                targets.push(target);
                Piece::Branch { inst, label: targets.len() as u32 - 1 }
            }
            (Some((inst, _)), None) => {
                program_counter = if inst.op == op::S_GETPC_B64 { Some(end) } else { program_counter };
                Piece::Inst(inst)
            }
            (Some((inst, _)), Some(relocation))
                if inst.literal().is_some()
                    && relocation.offset + 4 == end
                    && object[relocation.symbol].place == Place::Undefined =>
            {
                let symbol = object[relocation.symbol].name.clone();
                let from = if relocation.kind.is_absolute() { Some(relocation.offset) } else { program_counter };
                let from = from.ok_or((offset, "a distance must follow an `s_getpc_b64` of its statement"))?;
                let addend = relocation.addend.wrapping_sub_unsigned(relocation.offset - from);
                Piece::Relocated { inst, kind: relocation.kind, symbol, addend }
            }
            _ => {
                return Err((
                    offset,
                    "in inline assembly, only a literal can hold an address, and only of a symbol outside it",
                ));
            }
        };
        placed.push((offset, piece));
        offset = end;
    }
    with_labels(placed, &targets, offset)
}

/// Each branch comes with its index in `targets`, and leaves with the number of its label.
fn with_labels(placed: Vec<(u64, Piece)>, targets: &[u64], end: u64) -> Result<Vec<Piece>, (u64, &'static str)> {
    let mut labels = targets.to_vec();
    labels.sort_unstable();
    labels.dedup();
    let label_at = |offset: u64| labels.binary_search(&offset).ok().map(|index| index as u32);
    let offsets: Vec<_> = placed.iter().map(|entry| entry.0).chain([end]).collect();
    let mut pieces = Vec::with_capacity(placed.len() + labels.len());
    for (offset, mut piece) in placed {
        if let Piece::Branch { label, .. } = &mut piece {
            let target = Some(targets[*label as usize]).filter(|target| offsets.binary_search(target).is_ok());
            *label = target
                .and_then(label_at)
                .ok_or((offset, "this branch leads to no instruction of the inline assembly"))?;
        }
        pieces.extend(label_at(offset).map(Piece::Label).into_iter().chain([piece]));
    }
    pieces.extend(label_at(end).map(Piece::Label));
    Ok(pieces)
}
