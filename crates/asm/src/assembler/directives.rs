//! The table of directives.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wavelift_isa::nearest;
use wavelift_object::{Binding, Visibility};

use super::Assembler;
use super::conditions::conditional;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::source::Level;

type Handler = fn(&mut Assembler, &mut Cursor) -> Result<()>;

/// Each row has the spellings of one directive. Conditionals and `.cfi_` directives have tables of their own.
const DIRECTIVES: &[(&str, Handler)] = &[
    // Data
    (".byte", |this, cursor| this.integers(cursor, 1)),
    (".short .hword .value .2byte", |this, cursor| this.integers(cursor, 2)),
    (".long .int .4byte", |this, cursor| this.integers(cursor, 4)),
    (".quad .8byte", |this, cursor| this.integers(cursor, 8)),
    (".float .single", |this, cursor| this.floats(cursor, 4)),
    (".double", |this, cursor| this.floats(cursor, 8)),
    (".uleb128", |this, cursor| this.leb128(cursor, false)),
    (".sleb128", |this, cursor| this.leb128(cursor, true)),
    (".ascii", |this, cursor| this.strings(cursor, &[])),
    (".asciz .string", |this, cursor| this.strings(cursor, &[0])),
    (".zero .skip .space", |this, cursor| this.space(cursor)),
    (".fill", |this, cursor| this.fill(cursor)),
    (".org", |this, cursor| this.advance_to(cursor)),
    (".incbin", |this, cursor| this.include_binary(cursor)),
    (".align .balign", |this, cursor| this.align(cursor, false, 1)),
    (".balignw", |this, cursor| this.align(cursor, false, 2)),
    (".balignl", |this, cursor| this.align(cursor, false, 4)),
    (".p2align", |this, cursor| this.align(cursor, true, 1)),
    (".p2alignw", |this, cursor| this.align(cursor, true, 2)),
    (".p2alignl", |this, cursor| this.align(cursor, true, 4)),
    // Sections
    (".text", |this, _| this.standard_section(".text")),
    (".data", |this, _| this.standard_section(".data")),
    (".rodata", |this, _| this.standard_section(".rodata")),
    (".bss", |this, _| this.standard_section(".bss")),
    (".section", |this, cursor| this.section(cursor)),
    (".pushsection", |this, cursor| this.push_section(cursor)),
    (".popsection", |this, _| this.pop_section()),
    (".previous", |this, _| this.previous_section()),
    (".ident", |this, cursor| this.ident(cursor)),
    // Symbols
    (".set .equ", |this, cursor| this.set(cursor, true)),
    (".equiv", |this, cursor| this.set(cursor, false)),
    (".globl .global", |this, cursor| this.each_symbol(cursor, |symbol| symbol.binding = Some(Binding::Global))),
    (".weak", |this, cursor| this.each_symbol(cursor, |symbol| symbol.binding = Some(Binding::Weak))),
    (".local", |this, cursor| this.each_symbol(cursor, |symbol| symbol.binding = Some(Binding::Local))),
    (".protected", |this, cursor| this.each_symbol(cursor, |symbol| symbol.visibility = Visibility::Protected)),
    (".hidden", |this, cursor| this.each_symbol(cursor, |symbol| symbol.visibility = Visibility::Hidden)),
    (".internal", |this, cursor| this.each_symbol(cursor, |symbol| symbol.visibility = Visibility::Internal)),
    (".type", |this, cursor| this.symbol_type(cursor)),
    (".size", |this, cursor| this.symbol_size(cursor)),
    (".comm .common", |this, cursor| this.common(cursor, false)),
    (".lcomm", |this, cursor| this.common(cursor, true)),
    // These only tell the linker what it may assume, or what it assumes anyway.
    (".extern .addrsig .addrsig_sym .cg_profile", |_, cursor| Ok(_ = cursor.skip_statement())),
    // Macros, loops and files
    (".macro", |this, cursor| this.define_macro(cursor)),
    (".purgem", |this, cursor| this.purge_macro(cursor)),
    (".exitm", |this, _| this.exit_body()),
    (".altmacro", |this, _| this.use_alternate_syntax(true)),
    (".noaltmacro", |this, _| this.use_alternate_syntax(false)),
    (".rept .rep", |this, cursor| this.repeat(cursor)),
    (".irp", |this, cursor| this.iterate(cursor, false)),
    (".irpc", |this, cursor| this.iterate(cursor, true)),
    (".endm .endmacro .endr", |this, _| Err(this.error("there is no macro or loop for this to end"))),
    (".include", |this, cursor| this.include(cursor)),
    (".end", |this, _| this.end()),
    // Messages
    (".error .err .abort", |this, cursor| this.say(cursor, Level::Error)),
    (".warning", |this, cursor| this.say(cursor, Level::Warning)),
    (".print", |this, cursor| this.say(cursor, Level::Note)),
    // Debug information
    (".file", |this, cursor| this.file(cursor)),
    (".loc", |this, cursor| this.source_line(cursor)),
    // AMD GPUs
    (".amdgcn_target", |this, cursor| this.check_target(cursor).map(drop)),
    (".amd_amdgpu_isa", |this, cursor| this.note_target(cursor)),
    (".amdhsa_code_object_version", |this, cursor| this.code_object_version(cursor)),
    (".amdhsa_kernel", |this, cursor| this.kernel_descriptor(cursor)),
    (".amdgpu_metadata", |this, cursor| this.metadata(cursor, ".end_amdgpu_metadata")),
    (".amd_amdgpu_pal_metadata", |this, cursor| this.register_pairs(cursor)),
    (".amdgpu_pal_metadata", |this, cursor| this.metadata(cursor, ".end_amdgpu_pal_metadata")),
    (".amdgpu_lds", |this, cursor| this.lds_variable(cursor)),
    (".amdgpu_hsa_kernel", |this, cursor| this.legacy_kernel(cursor)),
    (".amd_kernel_code_t", |this, cursor| this.kernel_code(cursor)),
];

static BY_NAME: LazyLock<FxHashMap<&str, Handler>> = LazyLock::new(|| {
    DIRECTIVES.iter().flat_map(|&(names, handler)| names.split(' ').map(move |name| (name, handler))).collect()
});

impl Assembler<'_> {
    pub(super) fn directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        if let Some(handler) = BY_NAME.get(name) {
            handler(self, cursor)
        } else if let Some(conditional) = conditional(name) {
            self.conditional(conditional, cursor)
        } else if let Some(name) = name.strip_prefix(".cfi_") {
            self.frame_directive(name, cursor)
        } else if name.bytes().any(|byte| byte.is_ascii_uppercase()) && is_directive(&name.to_ascii_lowercase()) {
            self.directive(&name.to_ascii_lowercase(), cursor)
        } else if name.starts_with(".hsa_code_object") {
            Err(self.error("this belongs to code object version 2; only versions 4 to 6 are supported"))
        } else {
            let known = DIRECTIVES.iter().flat_map(|row| row.0.split(' ')).chain(self.macros.names());
            Err(self.error(format!("unknown directive `{name}`{}", suggestion(name, known))))
        }
    }

    /// `.error` and its kin.
    fn say(&mut self, cursor: &mut Cursor, level: Level) -> Result<()> {
        let message = if cursor.at_end() { "the source says so".to_owned() } else { cursor.text_string()? };
        self.report(level, &self.source.clone(), self.error(message));
        Ok(())
    }
}

fn is_directive(name: &str) -> bool {
    BY_NAME.contains_key(name) || conditional(name).is_some()
}

/// The end of a message about an unknown `word`, if one of `known` is close to it.
pub(super) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, known).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Calls `item` for each item of a list that has commas between them, and may be empty.
pub(super) fn each(cursor: &mut Cursor, mut item: impl FnMut(&mut Cursor) -> Result<()>) -> Result<()> {
    let mut more = !cursor.at_end();
    while more {
        item(cursor)?;
        more = cursor.eat(b',');
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_every_directive() {
        let manual = include_str!("../../../../docs/assembler.md");
        let missing: Vec<_> = super::BY_NAME.keys().filter(|name| !manual.contains(&format!("`{name}`"))).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
