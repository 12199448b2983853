//! `wavelift exec` and the HIP runtime, as C programs meet them. They are linked against a decoy with HIP's name and symbol
//! versions, whose functions all crash.
//!
//! `cargo test --test exec` alone does not rebuild the library, which is an example. Add `--example hip_for_exec` to a build.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use wavelift::Compiler;

const WAVELIFT: &str = env!("CARGO_BIN_EXE_wavelift");

/// A folder with the programs and the images that they load.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exec");
    fs::create_dir_all(folder.join("rocm")).unwrap();
    for source in ["hip.h", "versions.map", "scenes.c", "opener.c", "allocator.c"] {
        fs::copy(Path::new("tests/exec").join(source), folder.join(source)).unwrap();
    }
    let decoy = "-shared -fPIC -DDECOY -xc hip.h -Wl,--version-script=versions.map";
    for line in [
        &format!("{decoy} -Wl,-soname=libamdhip64.so.6 -o rocm/libamdhip64.so.6"),
        &format!("{decoy} -Wl,-soname=libamdhip64.so.7 -o rocm/libamdhip64.so.7"),
        "-c -Wall -Werror scenes.c",
        "scenes.o rocm/libamdhip64.so.6 -lm -pthread -o scenes",
        "scenes.o rocm/libamdhip64.so.7 -lm -pthread -Wl,-z,now,--disable-new-dtags,-rpath=$ORIGIN/rocm -o with-rpath",
        "opener.c -ldl -o opener",
        "-shared -fPIC allocator.c -o allocator.so",
    ] {
        assert!(Command::new("cc").args(line.split(' ')).current_dir(&folder).status().unwrap().success(), "{line}");
    }
    let (fat, plain) = (bundle(&["gfx942:xnack+", "gfx942:xnack-", "gfx11-generic", "gfx1250"]), compile("gfx942"));
    for (name, bytes) in [("compressed", compress(&fat)), ("fat", fat), ("plain", plain)] {
        fs::write(folder.join(name), bytes).unwrap();
    }
    folder
});

fn compile(target: &str) -> Vec<u8> {
    let compiler = Compiler::new().target(target.parse().unwrap()).line_table(true);
    compiler.compile("kernels.ll", include_bytes!("kernels.ll")).unwrap().into_bytes()
}

/// It also has an entry for a processor of the future.
fn bundle(targets: &[&str]) -> Vec<u8> {
    const CONTENTS: usize = 4096;
    let entries = targets.iter().map(|&target| (target, compile(target))).chain([("gfx9999", b"\x7fELF".into())]);
    let mut head = [b"__CLANG_OFFLOAD_BUNDLE__", &(targets.len() as u64 + 1).to_le_bytes()[..]].concat();
    let mut contents = Vec::new();
    for (target, code) in entries {
        let id = format!("hipv4-amdgcn-amd-amdhsa--{target}");
        head.extend([CONTENTS + contents.len(), code.len(), id.len()].map(|n| (n as u64).to_le_bytes()).as_flattened());
        head.extend(id.bytes());
        contents.extend(code);
    }
    head.resize(CONTENTS, 0);
    [head, contents].concat()
}

fn compress(bundle: &[u8]) -> Vec<u8> {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(bundle, 1);
    let [total, size, hash] = [32 + packed.len(), bundle.len(), 0].map(|number| (number as u64).to_le_bytes());
    [&b"CCOB\x03\0\0\0"[..], &total, &size, &hash, &packed].concat()
}

/// Gives the exit status, the output and the errors.
fn exec(line: &str) -> (i32, String, String) {
    let mut command = Command::new(WAVELIFT);
    command.args(["exec", "--runtime"]).arg(Path::new(WAVELIFT).with_file_name("examples/libhip_for_exec.so"));
    let output = command.args(line.split(' ')).current_dir(&*BUILT).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap_or_else(|| panic!("{line}: {}\n{err}", output.status)), out, err)
}

#[track_caller]
fn passes(line: &str, expected: &str) {
    assert_eq!(exec(line), (0, expected.to_owned(), String::new()), "{line}");
}

#[test]
fn each_scene_passes_in_silence() {
    for scene in [
        "launches",
        "variables",
        "memory",
        "pitched_memory",
        "virtual_memory",
        "modules",
        "streams",
        "graphs",
        "rounding",
    ] {
        passes(&format!("--mcpu gfx942 --devices 2 -- ./scenes {scene} fat"), "");
    }
}

#[test]
fn the_device_is_the_processor_that_is_named() {
    let expected = "gfx942:xnack-, waves of 64, 8 compute units, 8 workgroups or 3, best 32 of 512\n";
    passes("--mcpu gfx942:xnack- --devices 2 -- ./scenes devices fat", expected);
    let expected = "gfx1100, waves of 32, 3 compute units, 8 workgroups or 3, best 12 of 512\n";
    passes("--mcpu gfx1100 --devices 2 --compute-units 3 -- ./scenes devices fat", expected);
}

#[test]
fn only_a_processor_with_clusters_launches_them() {
    passes("--mcpu gfx1250 -- ./scenes clusters fat", "clusterLaunch 1, status 0, ends 5 and 5\n");
    passes("--mcpu gfx942 -- ./scenes clusters fat", "clusterLaunch 0, status 9, ends 0 and 0\n");
}

#[test]
fn every_kind_of_image_loads() {
    for image in ["compressed", "plain"] {
        passes(&format!("--mcpu gfx942 -- ./scenes launches {image}"), "");
        passes(&format!("--mcpu gfx942 -- ./scenes modules {image}"), "");
    }
}

#[test]
fn the_real_library_is_passed_over_however_it_is_found() {
    passes("--mcpu gfx942 -- ./with-rpath launches fat", "");
    passes("--mcpu gfx942 -- env LD_LIBRARY_PATH=rocm ./scenes launches fat", "");
    for library in ["libamdhip64.so", "rocm/libamdhip64.so.6", "/absent/libamdhip64.so.7"] {
        passes(&format!("--mcpu gfx942 --devices 3 -- ./opener {library}"), "3\n3\n");
    }
}

#[test]
fn libraries_have_room_for_their_thread_local_storage() {
    passes("--mcpu gfx942 -- env LD_PRELOAD=./allocator.so ./scenes streams fat", "");
}

#[test]
fn a_fault_names_its_place_and_denies_success() {
    let (status, out, err) = exec("--mcpu gfx942 -- ./scenes overrun fat");
    assert_eq!((status, out.as_str()), (1, "hipErrorIllegalAddress\nfarewell\n"));
    assert!(err.starts_with("kernels.ll:14:") && err.contains("managed allocation 2 (28 bytes)"), "{err}");
    assert_eq!(exec("--mcpu gfx942 -- ./scenes overrun_and_fail fat").0, 42);

    let (status, _, err) = exec("--mcpu gfx942 -- ./scenes overrun_for_ever fat");
    assert!(status == 1 && err.contains("the program is stopped"), "{err}");
}

#[test]
fn keep_going_makes_it_a_warning() {
    let (status, out, err) = exec("--mcpu gfx942 --keep-going -- ./scenes overrun fat");
    assert_eq!((status, out.as_str()), (0, "hipSuccess\nfarewell\n"));
    assert!(err.contains("warning: ") && !err.contains("error: "), "{err}");
}

#[test]
fn what_cannot_run_is_named() {
    let lacking = "error: wavelift's HIP runtime does not support hipMallocArray\n";
    assert_eq!(exec("--mcpu gfx942 -- ./scenes texture fat"), (1, String::new(), lacking.into()));
    let other = "error: ./scenes has no code for gfx90a, only for gfx942:xnack+, gfx942:xnack-, gfx11-generic, gfx1250, gfx9999\n";
    assert_eq!(exec("--mcpu gfx90a -- ./scenes unchecked_launch fat"), (1, String::new(), other.into()));
    assert!(exec("--mcpu gfx942 -- ./absent").2.starts_with("./absent: error: cannot run it"));
    assert!(exec("--mcpu cayman -- true").2.contains("no GPU that HIP runs on"));
}

#[test]
fn explain_gives_the_cause_of_an_error() {
    let (status, _, err) = exec("--mcpu gfx942 --explain -- ./scenes memory fat");
    let cause =
        "hipMemcpy gives hipErrorInvalidValue: it reaches 4 bytes past the end of device allocation 1 (32 bytes)";
    assert!(status == 0 && err.contains(cause), "{err}");
}
