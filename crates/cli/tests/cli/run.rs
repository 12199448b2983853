//! `wavelift run`, and the examples in its manual.

use std::fs;
use std::path::Path;

use crate::Folder;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Copies `from` to `to`, and puts its other arguments after that.
const COPY: &str = r#"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from, i8 %byte, half %half, <2 x i8> %pair,
                                ptr addrspace(3) align 8 %local, ptr addrspace(1) %unused) {
  %value = load i32, ptr addrspace(1) %from
  store i32 %value, ptr addrspace(1) %to
  %at4 = getelementptr i8, ptr addrspace(1) %to, i32 4
  store i8 %byte, ptr addrspace(1) %at4
  %at6 = getelementptr i8, ptr addrspace(1) %to, i32 6
  store half %half, ptr addrspace(1) %at6
  store <2 x i8> %pair, ptr addrspace(3) %local
  %again = load volatile <2 x i8>, ptr addrspace(3) %local
  %at8 = getelementptr i8, ptr addrspace(1) %to, i32 8
  store <2 x i8> %again, ptr addrspace(1) %at8
  ret void
}"#;
const LAUNCH: &str = "run copy.ll --mcpu gfx1100 --grid 1 --block 1";
const REST: &str = "--arg i8:-2 --arg f16:1.5 --arg bytes:0a0B --arg lds:2 --arg null";

fn copy(folder: &Folder, to: &str, from: &str) -> crate::Finished {
    folder.run(&format!("{LAUNCH} --arg {to} --arg {from} {REST}"))
}

/// A file as `numpy.save` writes it.
fn numpy(description: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{:<117}\n", format!("{{{description}, }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

#[test]
fn the_manual_shows_what_happens() {
    let (path, folder) = (Path::new(ROOT).join("docs/simulator.md"), Folder::with(&[]));
    for entry in fs::read_dir(Path::new(ROOT).join("examples/faults")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
    }
    let manual = fs::read_to_string(&path).unwrap().replace('\r', "");
    let (mut actual, mut in_session) = (String::new(), false);
    for line in manual.lines() {
        in_session = line == "```console" || in_session && line != "```";
        if !in_session || line.starts_with(['$', '`']) {
            actual += &format!("{line}\n");
        }
        if let Some(command) = line.strip_prefix("$ wavelift ") {
            let finished = folder.run(command);
            assert_eq!(finished.status, i32::from(finished.err.contains("error: ")), "{line}");
            actual += &(String::from_utf8(finished.out).unwrap() + &finished.err);
        }
    }
    if std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
        return fs::write(path, actual).unwrap();
    }
    assert_eq!(actual, manual);
}

#[test]
fn every_form_of_argument_arrives() {
    let folder = Folder::with(&[("copy.ll", COPY), ("from", "abcd"), ("old", "0123456789+")]);
    assert_eq!(copy(&folder, "out:i8:10", "in:from").out, b"argument 0: 97 98 99 100 -2 0 0 62 10 11\n");
    assert!(copy(&folder, "out:f16:5", "out:u32:1:zero").out.starts_with(b"argument 0: 0 0 1.5139"));
    assert_eq!(copy(&folder, "inout:old:new", "in:from").out, b"");
    assert_eq!((folder.read("new"), folder.read("zero")), (b"abcd\xfe5\0\x3e\x0a\x0b+".into(), vec![0; 4]));
}

#[test]
fn numpy_arrays_keep_their_type_and_shape() {
    let folder = Folder::with(&[("copy.ll", COPY)]);
    let array = numpy("'descr': '<i2', 'fortran_order': False, 'shape': (2, 3)", b"abcdefghijkl");
    fs::write(folder.0.path().join("a.npy"), array).unwrap();
    for (to, kind, shape) in [("inout:a.npy:b.npy", "'<i2'", "(2,3"), ("out:f32:3:b.npy", "'<f4'", "(3,")] {
        assert_eq!(copy(&folder, to, "in:a.npy").err, "");
        let file = folder.read("b.npy");
        let (header, data) = file.split_at(file.len() - 12);
        let header = String::from_utf8_lossy(header).replace(' ', "");
        assert!(header.contains(kind) && header.contains(shape) && data.starts_with(b"abcd\xfe"), "{header}");
    }
}

#[test]
fn arrays_that_would_mislead_the_kernel_are_refused() {
    let folder = Folder::with(&[("copy.ll", COPY)]);
    let cases = [
        (numpy("'descr': '>i4', 'fortran_order': False, 'shape': (1,)", b"abcd"), "big-endian"),
        (numpy("'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)", b"abcd"), "Fortran order"),
        (numpy("'descr': '<i4', 'fortran_order': False, 'shape': (2,)", b"abcd"), "does not match its shape"),
        (numpy("'descr': '<i4', 'fortran_order': False, 'shape': (9999999999, 9999999999)", b""), "a.npy: error"),
        (b"abcd".into(), "this is no NumPy array"),
    ];
    for (file, cause) in cases {
        fs::write(folder.0.path().join("a.npy"), file).unwrap();
        let finished = copy(&folder, "out:u8:10", "in:a.npy");
        assert!(finished.status == 1 && finished.err.contains(cause), "{cause}: {}", finished.err);
    }
}

#[test]
fn a_launch_that_does_not_fit_is_explained() {
    let folder = Folder::with(&[("copy.ll", COPY)]);
    let good = format!("{LAUNCH} --arg out:u8:10:result --arg out:u32:1 {REST}");
    let changes = [
        (" --arg null", ""),
        ("i8:-2", "i32:-2"),
        ("out:u32:1", "u64:0"),
        ("lds:2", "out:u8:2"),
        ("lds:2", "lds:70000"),
        ("--block 1", "--block 32,33"),
        ("--grid 1", "--kernel coyp --grid 1"),
        ("--grid 1", "--grid 1 --trace=0:1"),
        ("out:u32:1", "null"),
        ("i8:-2", "i8:128"),
        ("i8:-2", "int:1"),
        ("bytes:0a0B", "bytes:0a0"),
        ("--grid 1", "--grid 1,0"),
    ];
    let outcomes = changes.map(|(old, new)| {
        let finished = folder.run(&good.replace(old, new));
        format!("{} {}\n", finished.status, finished.err.lines().next().unwrap_or_default())
    });
    insta::assert_snapshot!(outcomes.concat());
    assert!(!folder.0.path().join("result").exists());
}
