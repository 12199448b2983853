//! The directives that name the processor and the ABI, and the symbols that describe them.

use wavelift_isa::Target;
use wavelift_object::kernel_code::version;
use wavelift_object::{Abi, Section, SectionId, SectionKind, common_target, metadata};

use super::Assembler;
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::symbols::{SymbolId, Symbols};

const NOTE_OWNER: &[u8] = b"AMD";
const NOTE_ISA_NAME: u32 = 11;

/// The ABI and the target ID of the first `.amdgcn_target` or `.amd_amdgpu_isa` in `text`.
pub fn declared_target(text: &[u8]) -> Option<(Abi, String)> {
    [".amdgcn_target", ".amd_amdgpu_isa"].into_iter().find_map(|directive| {
        memchr::memmem::find_iter(text, directive).find_map(|start| {
            let before = text[..start].iter().rev().find(|byte| !matches!(byte, b' ' | b'\t'));
            let after_mark = text[..start].starts_with("\u{feff}".as_bytes()) && text[3..start].trim_ascii().is_empty();
            (before.is_none_or(|byte| matches!(byte, b'\n' | b'\r')) || after_mark).then_some(())?;
            let line = text[start + directive.len()..].split(|&byte| byte == b'\n').next()?;
            let line = String::from_utf8_lossy(line);
            split_target(Cursor::new(&line).quoted().ok()?).map(|(abi, id)| (abi, id.to_owned()))
        })
    })
}

/// Splits `amdgcn-amd-amdhsa--gfx942:xnack-`, whose triple has four parts.
fn split_target(text: &str) -> Option<(Abi, &str)> {
    let id = text.splitn(5, '-').nth(4)?;
    Some((Abi::from_triple(&text[..text.len() - id.len()]).ok()?, id))
}

/// The symbols that every text starts with, and among them the two that count VGPRs and SGPRs.
pub(super) fn predefined_symbols(target: &Target, abi: Abi) -> (Symbols, [SymbolId; 2]) {
    const VERSION: [[&str; 2]; 3] = [
        [".amdgcn.gfx_generation_number", ".option.machine_version_major"],
        [".amdgcn.gfx_generation_minor", ".option.machine_version_minor"],
        [".amdgcn.gfx_generation_stepping", ".option.machine_version_stepping"],
    ];
    let mut symbols = Symbols::default();
    symbols.target = Some(*target);
    for (names, value) in VERSION.into_iter().zip(version(target)) {
        // Real files tell the ABI by which of the two is defined.
        symbols.define_constant(names[usize::from(!matches!(abi, Abi::Hsa(_)))], value);
    }
    let counts = [".amdgcn.next_free_vgpr", ".amdgcn.next_free_sgpr"].map(|name| symbols.define_constant(name, 0));
    (symbols, counts)
}

impl Assembler<'_> {
    /// Takes a triple and a target ID, which may settle `xnack` and `sramecc` but must agree with the rest.
    pub(super) fn check_target<'t>(&mut self, cursor: &mut Cursor<'t>) -> Result<&'t str> {
        let (start, text) = (cursor.position(), cursor.quoted()?);
        let refusal = |message: String| Error::new(cursor.span_from(start), message);
        let (current, triple) = (self.object.target, self.object.abi.triple());
        let (abi, id) =
            split_target(text).ok_or_else(|| refusal(format!("expected a target like `{triple}--{current}`")))?;
        let named = Target::parse(id, "").map_err(|cause| refusal(cause.to_string()))?;
        let common = common_target(&current, &named).filter(|_| abi.triple() == triple);
        self.object.target =
            common.ok_or_else(|| refusal(format!("this is being assembled for `{triple}--{current}`")))?;
        self.symbols.has_declared_target = true;
        Ok(text)
    }

    pub(super) fn note_target(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (text, notes) = (self.check_target(cursor)?, self.notes()?);
        metadata::append_note(&mut self.object[notes].data, NOTE_OWNER, NOTE_ISA_NAME, text.as_bytes());
        Ok(())
    }

    pub(super) fn notes(&mut self) -> Result<SectionId> {
        let notes = Section { flags: self.object.abi.note_flags(), alignment: 4, ..Section::named(".note") };
        let notes = self.find_or_add_section(notes, None, None);
        if self.object[notes].kind != SectionKind::NOTE {
            return Err(self.error("section `.note` must be of kind `@note` for this"));
        }
        Ok(notes)
    }

    pub(super) fn code_object_version(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (first, last) = Abi::HSA_VERSIONS.into_inner();
        let version = self.bounded(cursor, first.into()..=last.into(), "the code object version")?;
        if let Abi::Hsa(current) = &mut self.object.abi {
            *current = version as u8;
        }
        Ok(())
    }
}
