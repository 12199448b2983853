//! The assembler, the listing writer and the linker, through assembly texts.

mod damage;
mod fragments;
mod limits;
mod linking;

use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

use wavelift_asm::{Assembly, ListingStyle, Message, Options, declared_target, listing};
use wavelift_isa::Target;
use wavelift_object::Object;

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/asm/files");

fn target(id: &str) -> Target {
    Target::parse(id, "").unwrap()
}

/// Assembles for the target that the text names, or else for gfx900.
fn assemble(text: &[u8]) -> Assembly {
    let named = declared_target(text).and_then(|(_, id)| Target::parse(&id, "").ok());
    let loader = |name: &str, _: &str| -> io::Result<_> {
        let bytes = fs::read(Path::new(FILES).join(name)).map_err(|_| io::Error::other("no such file"))?;
        Ok((name.to_owned(), bytes))
    };
    let options = Options { loader: Some(&loader), ..Options::new(named.unwrap_or(target("gfx900"))) };
    wavelift_asm::assemble("test.s", text, &options)
}

/// The object as a reader of its file sees it.
fn object(text: &str) -> Object {
    let Assembly { object, messages, .. } = assemble(text.as_bytes());
    Object::read(&object.unwrap_or_else(|| panic!("{}", describe(&messages))).to_relocatable()).unwrap()
}

fn describe(messages: &[Message]) -> String {
    let mut text = String::new();
    for Message { level, text: cause, file, line, line_text, underlined, notes } in messages {
        let marked = &line_text[underlined.start.min(line_text.len())..underlined.end.min(line_text.len())];
        write!(text, "{file}:{line}: {level:?} at `{marked}`: {cause}\n{}", describe(notes)).unwrap();
    }
    text
}

fn sample(name: &str) -> String {
    fs::read_to_string(Path::new(FILES).join(name)).unwrap()
}

/// Each file gives its messages and its listing. The listing assembles to the same sections, and lists the same again.
#[test]
fn files() {
    insta::glob!("files/*.s", |path| {
        let Assembly { object: assembled, messages, .. } = assemble(&fs::read(path).unwrap());
        let mut shown = describe(&messages);
        if let Some(assembled) = assembled {
            let first = Object::read(&assembled.to_relocatable()).unwrap();
            let text = listing(&first, ListingStyle::Plain);
            let second = object(&listing(&first, ListingStyle::Annotated));
            assert_eq!(listing(&second, ListingStyle::Plain), text);
            for section in &first.sections {
                assert!(
                    second.sections.iter().any(|other| (&other.name, &other.data) == (&section.name, &section.data))
                );
            }
            shown += &text;
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!("files", shown);
        });
    });
}

#[test]
fn what_llvm_cannot_read_is_listed_as_data() {
    let text = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1201\"\nv_fma_mix_f32 v0, v1, v2, lit(0x3e230000)";
    let listed = listing(&object(text), ListingStyle::Plain);
    assert!(listed.contains("0x3e230000 ; v_fma_mix_f32"), "{listed}");
}

#[test]
fn any_line_ending_gives_the_same_object() {
    for name in ["kernel.s", "macros.s", "data.s", "lines.s"] {
        let text = sample(name);
        assert_eq!(object(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), object(&text), "{name}");
        assert_eq!(object(&text.replace('\n', "\r")), object(&text), "{name}");
    }
}

#[test]
fn a_branch_avoids_the_faulty_distance_only_where_it_is_faulty() {
    let code = |processor| {
        let text =
            format!(".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\ns_branch end\n.fill 63, 4, 0\nend: s_endpgm");
        object(&text).sections.remove(0).data
    };
    assert_eq!(code("gfx1030")[..8], [0x3f, 0, 0x82, 0xbf, 0, 0, 0, 0]);
    assert_eq!(code("gfx1010")[..8], [0x40, 0, 0x82, 0xbf, 0, 0, 0x80, 0xbf]);
}

#[test]
fn an_unused_source_that_is_the_inline_zero_is_listed_as_an_instruction() {
    let listed = |words: &str| {
        let text = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\n.long {words}");
        listing(&object(&text), ListingStyle::Plain).lines().last().unwrap().trim().to_owned()
    };
    assert_eq!(listed("0xd72c0000, 0x02020501"), "v_mul_lo_u32 v0, v1, v2");
    assert_eq!(listed("0xd5810000, 0x02010101"), "v_mov_b32_e64 v0, v1");
    assert_eq!(listed("0xcc0f4000, 0x1a020501"), "v_pk_add_f16 v0, v1, v2");
    // A field that is used keeps its meaning, and an unused one with anything else in it keeps its bits.
    assert_eq!(listed("0xd72c0000, 0x02010101"), "v_mul_lo_u32 v0, v1, 0");
    assert_eq!(listed("0xd72c0000, 0x02060501"), ".long 0xd72c0000, 0x02060501 ; v_mul_lo_u32 v0, v1, v2");
}

#[test]
fn text_that_names_its_target_may_name_halves_on_gfx12_and_is_listed_so() {
    let lines =
        ["v_add_f16_e32 v0.h, v1.l, v2.h", "v_and_b16 v200.l, v1.h, v2.l op_sel:[1,0,0]", "v_add_f16_e32 v0, v1, v2"];
    let text = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx1201\"\n{}", lines.join("\n"));
    let listed = listing(&object(&text), ListingStyle::Plain);
    assert!(listed.ends_with(&format!("\t{}\n", lines.join("\n\t"))), "{listed}");
}

#[test]
fn a_line_table_leads_into_macros_and_included_files() {
    let text = b".include \"common.inc\"\nstart: s_nop 0\n  clear_registers 0, 1\n";
    let loader = |name: &str, _: &str| Ok((name.to_owned(), sample(name).into_bytes()));
    let options = Options { loader: Some(&loader), line_table: true, ..Options::new(target("gfx900")) };
    let linked = Object::read(&wavelift_asm::assemble("a.s", text, &options).object.unwrap().link().unwrap()).unwrap();
    let start = linked[linked.find_section(".text").unwrap()].address;
    let places = [start, start + 4].map(|address| linked.source_of(address).map(|at| (at.file, at.line, at.column)));
    assert_eq!(places, [Some(("a.s".to_owned(), 2, 8)), Some(("common.inc".to_owned(), 6, 9))]);
}

#[test]
fn hexadecimal_lines_are_instructions_or_data() {
    let text = "0x00 0x00 0xb0 0xbf # end\n\n[0x01,0x00,0x80,0xbf, 0,0,176,191]\n0xff 0xff 0xff 0xff\n1 2";
    let lines = wavelift_asm::disassemble_hex(text.as_bytes(), &target("gfx1100")).unwrap();
    assert_eq!(lines, "\ts_endpgm\n\ts_nop 1\n\ts_endpgm\n\t.long 0xffffffff\n\t.byte 0x01, 0x02\n");
    assert_eq!(wavelift_asm::disassemble_hex(b"0x00 0x100", &target("gfx1100")).unwrap_err().span.start, 5);
}
