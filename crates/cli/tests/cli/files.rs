//! What holds for every command: streams, output files and exit statuses.

use std::fs;

use crate::Folder;

#[test]
fn a_dash_is_a_standard_stream() {
    let folder = Folder::with(&[]);
    let code = folder.pipe("asm - --mcpu gfx900", b"s_endpgm").out;
    assert!(String::from_utf8(folder.pipe("disasm -", &code).out).unwrap().contains("s_endpgm"));
    assert!(folder.pipe("asm - --mcpu gfx900", b" .nope").err.starts_with("<stdin>:1:2: error: "));
}

#[test]
fn a_failure_leaves_the_old_output_and_nothing_else() {
    let folder = Folder::with(&[("bad.s", ".long 1/0"), ("out", "earlier")]);
    assert_eq!(folder.run("asm bad.s --mcpu gfx900 -o out").status, 1);
    assert_eq!(folder.read("out"), b"earlier");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn faults_name_their_file_and_a_wrong_command_line_is_told_apart() {
    let folder = Folder::with(&[("a.s", "s_endpgm"), ("cut.o", "\x7fELF\x02\x01")]);
    let cases = [
        ("asm missing.s --mcpu gfx900", 1, "missing.s: error: cannot read it"),
        ("asm a.s --mcpu gfx900 -o no/such/folder", 1, "no/such/folder: error: cannot write it"),
        ("asm a.s --mcpu gfx900 --emit asm", 1, "a.s: error: the output would replace it"),
        ("asm a.s", 1, "a.s: error: no processor is given"),
        ("asm a.s --mcpu gfx9000", 1, "error: unknown processor 'gfx9000'; did you mean 'gfx900'?"),
        ("disasm cut.o", 1, "cut.o: offset 0x4: error: "),
        ("link a.s -o out", 1, "a.s: offset 0x0: error: this is not an ELF file"),
        ("asm a.s --defsym x", 2, "error: invalid value"),
        ("disasm a.s --hex", 2, "error: the following required"),
    ];
    for (line, status, start) in cases {
        let finished = folder.run(line);
        assert!(finished.status == status && finished.err.starts_with(start), "{line}: {}", finished.err);
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_the_output_stays_a_link() {
    let folder = Folder::with(&[("a.s", "s_endpgm"), ("real", "")]);
    std::os::unix::fs::symlink("real", folder.0.path().join("link")).unwrap();
    folder.succeed("asm a.s --mcpu gfx900 -o link");
    assert!(folder.read("real").starts_with(b"\x7fELF"));
}
