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
fn a_new_output_leaves_nothing_of_the_old_one() {
    let folder = Folder::with(&[("a.s", "s_endpgm"), ("out", "old")]);
    folder.succeed("asm a.s --mcpu gfx900 --emit obj -o out");
    assert!(folder.read("out").starts_with(b"\x7fELF"));
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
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

const NOTHING: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b) { ret void }";

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input() {
    let texts = [
        ("a.s", ".include \"b.txt\""),
        ("b.txt", "s_endpgm"),
        ("k.ll", NOTHING),
        ("src/k.c", "int x;"),
        ("data", "1234"),
    ];
    let folder = Folder::with(&texts);
    let path = |name: &str| folder.0.path().join(name);
    folder.succeed("asm a.s --mcpu gfx900 --emit obj");
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/../wavelift/tests/compile/library.bc"), path("library.bc")).unwrap();
    std::os::unix::fs::symlink("k.ll", path("soft")).unwrap();
    fs::hard_link(path("k.ll"), path("hard")).unwrap();
    let run = "run k.ll --mcpu gfx900 --grid 1 --block 1";
    let cases = [
        ("compile k.ll --mcpu gfx900 -o src/../k.ll", "k.ll"),
        ("compile k.ll --mcpu gfx900 -o soft", "k.ll"),
        ("compile k.ll --mcpu gfx900 -o hard", "k.ll"),
        ("compile soft --mcpu gfx900 -o k.ll", "soft"),
        ("compile k.ll --mcpu gfx900 --link-bitcode library.bc -o library.bc", "library.bc"),
        ("asm a.s --mcpu gfx900 -o a.s", "a.s"),
        ("asm a.s --mcpu gfx900 -o b.txt", "b.txt"),
        ("disasm a.o -o ./a.o", "a.o"),
        ("link a.o -o a.o", "a.o"),
        ("explore src -o src/k.c", "src/k.c"),
        ("explore a.s --mcpu gfx900 -o b.txt", "./b.txt"),
        (&format!("{run} --arg out:u8:4:k.ll --arg null"), "k.ll"),
        (&format!("{run} --arg out:u8:4:data --arg in:data"), "data"),
        (&format!("{run} --arg inout:data:data --arg in:data"), "data"),
    ];
    for (line, input) in cases {
        let (before, finished) = (folder.read(input), folder.run(line));
        let refusal = format!("{input}: error: the output would replace it");
        assert!(finished.status == 1 && finished.err.contains(&refusal), "{line}: {}", finished.err);
        assert_eq!(folder.read(input), before, "{line}");
    }
    assert!(shell(&folder, "$0 asm - --mcpu gfx900 -o a.s < a.s 2>&1").starts_with("<stdin>: error: the output would"));
    assert!(folder.run(&format!("{run} --arg out:u8:4:new --arg out:u8:4:./new")).err.contains("two arguments"));
    folder.succeed(&format!("{run} --arg inout:data:./data --arg out:u8:4:/dev/null"));
}

/// What a script prints, in which `$0` is `wavelift`.
#[cfg(unix)]
fn shell(folder: &Folder, script: &str) -> String {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_wavelift")]).current_dir(&folder.0);
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[cfg(unix)]
#[test]
fn an_open_file_is_written_where_it_stands() {
    let folder = Folder::with(&[("bytes", "0x00 0x00 0x81 0xbf")]);
    for (name, number) in [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/5", 5)] {
        let writes =
            format!("echo before >&{number}; $0 disasm bytes --hex --mcpu gfx900 -o {name}; echo after >&{number}");
        let log = shell(&folder, &format!("({writes}) {number}> log; cat log"));
        assert_eq!(log.split_whitespace().collect::<Vec<_>>(), ["before", "s_endpgm", "after"], "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with(&[("a.s", "s_endpgm"), ("real", ""), ("first", ""), ("locked", "earlier"), ("in/x", "")]);
    let path = |name: &str| folder.0.path().join(name);
    fs::set_permissions(path("real"), PermissionsExt::from_mode(0o710)).unwrap();
    fs::set_permissions(path("locked"), PermissionsExt::from_mode(0o444)).unwrap();
    for (link, file) in [("link", "real"), ("in/dangling", "../absent"), ("circle", "circle")] {
        symlink(file, path(link)).unwrap();
    }
    fs::hard_link(path("first"), path("second")).unwrap();
    for (link, file) in [("link", "real"), ("in/dangling", "absent"), ("second", "first")] {
        folder.succeed(&format!("asm a.s --mcpu gfx900 -o {link}"));
        assert!(folder.read(file).starts_with(b"\x7fELF"), "{link}");
    }
    assert_eq!(fs::metadata(path("real")).unwrap().permissions().mode() & 0o777, 0o710);
    assert!(folder.run("asm a.s --mcpu gfx900 -o circle").err.contains("lead in a circle"));
    assert!(folder.run("asm a.s --mcpu gfx900 -o locked").err.contains("write-protected"));
    assert_eq!(folder.read("locked"), b"earlier");
}

#[test]
fn an_archive_of_arrays_is_not_taken_for_bytes() {
    let folder = Folder::with(&[("k.ll", NOTHING), ("a.npz", "PK\x03\x04")]);
    for argument in ["in:a.npz", "out:u8:4:b.NPZ"] {
        let finished = folder.run(&format!("run k.ll --mcpu gfx900 --grid 1 --block 1 --arg {argument} --arg null"));
        assert!(finished.status == 1 && finished.err.contains("an .npz is an archive"), "{}", finished.err);
    }
}
