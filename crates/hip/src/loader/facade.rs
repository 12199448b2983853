//! A shared library with no code and no symbols: only a name, HIP's symbol versions, and the runtime as its dependency.
//!
//! A program asks for `hipMalloc@hip_4.2` of `libamdhip64.so.6`. The dynamic linker wants the library of that name to define
//! the version, but takes the symbol from any library that has it without one. Rust's own libraries can define no versions.

use object::write::elf::{FileHeader, ProgramHeader, Verdef, Writer};
use object::{Endianness, NativeEndian, elf};

const PAGE: u64 = 1 << 16;
const DYNAMIC_ENTRIES: usize = 12;

/// `model` is the header of a library for this host.
pub fn write(name: &[u8], runtime: &[u8], model: &elf::FileHeader64<NativeEndian>) -> object::write::Result<Vec<u8>> {
    // Each release of HIP may add a version. A program that needs an unknown one would not even start.
    let releases = (4..=9).flat_map(|major| (0..=20).map(move |minor| format!("hip_{major}.{minor}")));
    let releases: Vec<String> = releases.collect();

    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::default(), true, &mut bytes);
    let (name, runtime) = (writer.add_dynamic_string(name), writer.add_dynamic_string(runtime));
    let releases = releases.iter().map(|release| writer.add_dynamic_string(release.as_bytes()));
    let versions: Vec<_> = [name].into_iter().chain(releases).collect();

    writer.reserve_file_header();
    writer.reserve_program_headers(3);
    writer.reserve_null_dynamic_symbol_index();
    let tables = [
        (elf::DT_HASH, writer.reserve_hash(1, 1)),
        (elf::DT_SYMTAB, writer.reserve_dynsym()),
        (elf::DT_STRTAB, writer.reserve_dynstr()),
        (elf::DT_VERSYM, writer.reserve_gnu_versym()),
        (elf::DT_VERDEF, writer.reserve_gnu_verdef(versions.len(), versions.len())),
        (elf::DT_STRSZ, writer.dynstr_len()),
        (elf::DT_SYMENT, size_of::<elf::Sym64<NativeEndian>>()),
        (elf::DT_VERDEFNUM, versions.len()),
        (elf::DT_FLAGS_1, elf::DF_1_NODELETE as usize),
    ];
    let (dynamic, end) = (writer.reserve_dynamic(DYNAMIC_ENTRIES) as u64, writer.reserved_len() as u64);

    writer.write_file_header(&FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_DYN,
        e_machine: model.e_machine.get(NativeEndian),
        e_entry: 0,
        e_flags: model.e_flags.get(NativeEndian),
    })?;
    writer.write_align_program_headers();
    // Without the last, the stack would be made executable.
    for (p_type, start, size, p_align) in
        [(elf::PT_LOAD, 0, end, PAGE), (elf::PT_DYNAMIC, dynamic, end - dynamic, 8), (elf::PT_GNU_STACK, 0, 0, 16)]
    {
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags: elf::PF_R | elf::PF_W,
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: size,
            p_memsz: size,
            p_align,
        });
    }
    writer.write_hash(1, 1, |_| None);
    writer.write_null_dynamic_symbol();
    writer.write_dynstr();
    writer.write_null_gnu_versym();
    writer.write_align_gnu_verdef();
    for (index, name) in (elf::VER_NDX_GLOBAL..).zip(versions) {
        let flags = if index == elf::VER_NDX_GLOBAL { elf::VER_FLG_BASE } else { 0 };
        writer.write_gnu_verdef(&Verdef { version: elf::VER_DEF_CURRENT, flags, index, aux_count: 1, name });
    }
    writer.write_align_dynamic();
    writer.write_dynamic_string(elf::DT_SONAME, name);
    writer.write_dynamic_string(elf::DT_NEEDED, runtime);
    for (tag, value) in tables {
        writer.write_dynamic(tag, value as u64);
    }
    writer.write_dynamic(elf::DT_NULL, 0);
    Ok(bytes)
}
