//! Linking and loading what the assembler has made.

use wavelift_asm::{ListingStyle, listing};
use wavelift_object::{Image, Object, bundle, link};

use crate::{object, sample};

const BASE: u64 = 0x7000_0000;

fn linked(texts: &[&str]) -> Result<Vec<u8>, String> {
    link(["a.o", "b.o"].into_iter().zip(texts.iter().map(|text| object(text))).collect()).map_err(|error| error.message)
}

/// A bundle with an empty entry for the host, and `code`.
pub fn bundled(code: &[u8]) -> Vec<u8> {
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &2u64.to_le_bytes()].concat();
    for (id, size) in [("host-x86_64-unknown-linux--", 0), ("hipv4-amdgcn-amd-amdhsa--gfx900", code.len())] {
        bytes.extend([256, size as u64, id.len() as u64].into_iter().flat_map(u64::to_le_bytes).chain(id.bytes()));
    }
    bytes.resize(256, 0);
    [&bytes, code].concat()
}

#[test]
fn references_reach_across_objects() {
    let user = ".globl user\n.type user,@function\nuser: s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, table@rel32@lo+4
                .data\n.type pointer,@object\npointer: .quad table+2\n.size pointer, 8";
    let owner = ".rodata\n.globl table\n.protected table\n.type table,@object\ntable: .long 7\n.size table, 4";
    let image = Image::load(&linked(&[user, owner]).unwrap(), BASE).unwrap();
    let variable = |name| &image.variables.iter().find(|variable| variable.name == name).unwrap().addresses;
    let (code, table) = (&image.functions[0].addresses, variable("table").start);
    assert_eq!(image.slice(variable("pointer")), (table + 2).to_le_bytes());
    assert_eq!(image.slice(code)[8..], (table.wrapping_sub(code.start + 4) as u32).to_le_bytes());
}

#[test]
fn kernels_of_both_objects_are_described() {
    let first = sample("kernel.s");
    let image = Image::load(&linked(&[&first, &first.replace("scale", "shift")]).unwrap(), BASE).unwrap();
    let described: Vec<_> = image.kernels.iter().map(|kernel| &*kernel.metadata.as_ref().unwrap().name).collect();
    assert_eq!(described, ["scale", "shift"]);
    assert!(image.kernels.iter().all(|kernel| image.function_at(kernel.entry).unwrap().name == kernel.name));
}

#[test]
fn the_strongest_definition_holds() {
    let value = |binding, value| format!(".data\n.{binding} x\n.type x,@object\nx: .byte {value}");
    let chosen = |first: &str, second: &str| {
        let image = Image::load(&linked(&[first, second]).unwrap(), BASE).unwrap();
        image.slice(&image.variables[0].addresses)[0]
    };
    assert_eq!(chosen(&value("weak", 1), &value("globl", 2)), 2);
    assert_eq!(chosen(&value("weak", 1), &value("weak", 2)), 1);
    let comdat = |byte| value("globl", byte).replace(".data", ".section .data.x,\"awG\",@progbits,x,comdat");
    assert_eq!(chosen(&comdat(3), &comdat(4)), 3);
}

#[test]
fn what_cannot_be_linked_is_named() {
    let cases: [(&[&str], &str); 4] = [
        (&[".globl x\nx:", ".globl x\nx:"], "`x` is already defined in a.o"),
        (&["f: s_mov_b32 s0, x@rel32@lo\n.size f, 8"], "`f` refers to `x`, which is not defined"),
        (&["x: s_mov_b32 s0, x@abs32@lo"], "has no fixed address"),
        (&["", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\""], "this is for gfx906, but a.o is linked for gfx900"),
    ];
    for (texts, cause) in cases {
        let message = linked(texts).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_listing_of_a_linked_file_names_its_references_and_links_to_the_same_memory() {
    for name in ["calls.s", "kernel.s"] {
        let file = linked(&[&sample(name)]).unwrap();
        let text = listing(&Object::read(&file).unwrap(), ListingStyle::Annotated);
        let memory = |file: &[u8]| Image::load(file, BASE).unwrap().bytes;
        assert!(memory(&linked(&[&text]).unwrap()) == memory(&file), "{text}");
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            if name == "calls.s" {
                insta::assert_snapshot!("linked", text);
            }
        });
    }
}

#[test]
fn an_addition_of_64_bits_gets_its_symbol_back() {
    let table = "\n.data\n.globl table\n.protected table\ntable: .long 7\nlimit = 9";
    let text = listing(
        &Object::read(&linked(&[&(sample("cdna5.s").replace("@abs64", "") + table)]).unwrap()).unwrap(),
        ListingStyle::Plain,
    );
    assert!(text.contains("table@rel64+4") && text.contains("table@gotpcrel+4"), "{text}");
}

#[test]
fn bundles_give_their_code_objects() {
    let code = linked(&[&sample("kernel.s")]).unwrap();
    let plain = bundled(&code);
    // A Zstandard frame with one block that is stored as it is.
    let block = ((plain.len() as u32) << 3 | 1).to_le_bytes();
    let frame = [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x38][..], &block[..3], &plain].concat();
    let sizes = [32 + frame.len() as u64, plain.len() as u64, 0].map(u64::to_le_bytes).concat();
    let compressed = [&b"CCOB\x03\0\x01\0"[..], &sizes, &frame].concat();
    let entries = bundle::entries(&[&plain[..], &[0; 100], &compressed].concat()).unwrap();
    let found: Vec<_> = entries.iter().map(|entry| (&*entry.id, entry.bytes == code)).collect();
    assert_eq!(found, [("hipv4-amdgcn-amd-amdhsa--gfx900", true); 2]);
}
