//! Shaders, and what Mesa and PAL get.

use wavelift::{Assembler, CodeObject, Launch};
use wavelift_object::metadata::Value;
use wavelift_object::{Object, Place};

use crate::runs::{TARGETS, launch, launches};
use crate::{compile, compiler, words};

const MESA: &str = "amdgcn-mesa-mesa3d";
const PAL: &str = "amdgcn--amdpal";

fn object(code: &CodeObject) -> Object {
    Object::read(code.as_bytes()).unwrap()
}

/// PAL starts only one kernel of an object, so each is compiled as the only one.
fn with_only_kernel(source: &str, name: &str) -> String {
    let is_other = |paragraph: &&str| paragraph.contains("amdgpu_kernel") && !paragraph.contains(&format!("@{name}("));
    source.split("\n\n").filter(|paragraph| !is_other(paragraph)).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn kernels_run_under_mesa_and_pal() {
    for source in [include_str!("kernels/graphics_calls.ll"), include_str!("kernels/calls.ll")] {
        for (id, features) in TARGETS {
            // Before GFX9 only HSA's runtime tells where the apertures are.
            let is_possible = |line: &&str| !(line.starts_with("flat_stack") && matches!(id, "gfx700" | "gfx803"));
            for (line, triple) in
                launches(source).into_iter().filter(is_possible).flat_map(|it| [(it, MESA), (it, PAL)])
            {
                let source = with_only_kernel(source, line.split(' ').next().unwrap());
                let code = compile(&compiler(id, features).triple(triple), &source);
                launch(&code, line).unwrap_or_else(|fault| panic!("{triple}, {id}: {line}: {fault}"));
            }
        }
    }
}

#[test]
fn mesa_passes_the_dimensions_after_the_arguments() {
    let source = "
        @table = addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %unused) {
          %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %dimensions = load i32, ptr addrspace(4) %hidden
          %place = getelementptr i32, ptr addrspace(4) @table, i32 %dimensions
          %entry = load i32, ptr addrspace(4) %place
          store i32 %entry, ptr addrspace(1) %out
          ret void
        }";
    let (code, mut out) = (compile(&compiler("gfx803", "").triple(MESA), source), [0; 4]);
    Launch::new(&code, &[1, 1], &[1, 1]).buffer(&mut out).value([0; 4]).run().unwrap();
    assert_eq!(words(&out), [30]);
    assert_eq!(code.kernels().unwrap()[0].argument_bytes, 28);
    assert_lists_again(&code);
}

#[test]
fn workgroups_share_the_variables_in_gds() {
    let source = r#"
        @other = addrspace(2) global [2 x i32] poison
        @counter = addrspace(2) global i32 poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-gds-size"="16" {
          %ticket = atomicrmw add ptr addrspace(2) @counter, i32 1 monotonic
          %ignored = atomicrmw add ptr addrspace(2) @other, i32 100 monotonic
          %place = getelementptr i32, ptr addrspace(1) %out, i32 %ticket
          %address = ptrtoint ptr addrspace(2) @counter to i32
          store i32 %address, ptr addrspace(1) %place
          ret void
        }"#;
    for id in ["gfx700", "gfx900", "gfx1100"] {
        launch(&compile(&compiler(id, ""), source), "k 2 2 gives 24 24 24 24").unwrap();
    }
}

#[track_caller]
fn assert_lists_again(code: &CodeObject) {
    let listing = code.listing().unwrap();
    let again = Assembler::new().target(code.target()).relocatable(true).assemble("in.s", listing.as_bytes()).unwrap();
    assert_eq!(again.listing().unwrap(), listing);
}

/// One line for each leaf, but for the counts of registers, which are the allocator's.
fn leaves(path: &str, value: &Value, lines: &mut String) {
    match value {
        Value::Map(entries) => entries.iter().for_each(|(key, value)| {
            let key = key.as_str().map_or_else(|| format!("{:#x}", key.as_u64().unwrap()), str::to_owned);
            leaves(&format!("{path} {key}"), value, lines);
        }),
        Value::Array(items) => items.iter().for_each(|item| leaves(path, item, lines)),
        _ if path.ends_with("gpr_count") || path.contains("input_") && *value == Value::Boolean(false) => {}
        _ => *lines += &format!("{path}: {}\n", value.as_u64().map_or(value.to_string(), |it| format!("{it:#x}"))),
    }
}

/// Both snapshots agree with what `llc-22` writes, but for the sizes of frames.
#[test]
fn metadata_for_pal_joins_that_of_the_module() {
    let packed = |text: &str| format!("!amdgpu.pal.metadata.msgpack = !{{!0}}\n!0 = !{{!\"{text}\"}}");
    // The first sets a bit of the pixel shader's second register, and the other only states version 3.0.
    let registers = packed(r"\81\B0amdpal.pipelines\91\81\AA.registers\81\CD\2C\0B\04");
    let fields = packed(r"\81\AEamdpal.version\92\03\00");
    for (name, stated) in [("registers", registers), ("fields", fields)] {
        let code = compile(&compiler("gfx1030", ""), &[include_str!("pipeline.ll"), &stated].concat());
        let mut lines = String::new();
        leaves("", &object(&code).metadata.unwrap(), &mut lines);
        insta::assert_snapshot!(name, lines.replace(" amdpal.pipelines ", ""));
        assert_lists_again(&code);
    }
}

#[test]
fn the_old_form_of_metadata_stays_pairs() {
    let source = "define amdgpu_ls void @l() { ret void }\n!amdgpu.pal.metadata = !{!0}\n!0 = !{i32 11595, i32 6}";
    let code = compile(&compiler("gfx600", "").triple(PAL), source);
    let object = object(&code);
    let note = words(&object[object.find_section(".note").unwrap()].data);
    assert_eq!(
        note[2..],
        [12, 0x44_4d41, 0x2d4a, 0x2f_0000, 0x2d4b, 6, 0x1000_0021, 1, 0x1000_0028, 1, 0x1000_0044, 0]
    );
    assert_lists_again(&code);

    let pairs = note[4..].iter().map(i32::to_string).collect::<Vec<_>>().join(", ");
    let assembler = Assembler::new().target(code.target()).triple(PAL).relocatable(true);
    let assembled = self::object(&assembler.assemble("in.s", format!(".amd_amdgpu_pal_metadata {pairs}")).unwrap());
    assert_eq!(words(&assembled[assembled.find_section(".note").unwrap()].data), note);
}

/// The expected instructions are those of `llc-22`, in other registers.
#[test]
fn each_driver_has_its_way_to_the_scratch_resource() {
    let cases = [
        (
            PAL,
            "cs",
            "",
            "s_getpc_b64 s[64:65]; s_mov_b32 s64, s0; s_load_dwordx4 s[64:67], s[64:65], 0x10; s64, s64, s1",
        ),
        (PAL, "gs", "", "s_mov_b32 s64, s8; s_load_dwordx4 s[64:67], s[64:65], 0x0; s64, s64, s5"),
        (PAL, "vs", r#""amdgpu-git-ptr-high"="7""#, "s_mov_b32 s65, 7; s_mov_b32 s64, s0"),
        (MESA, "cs", "", "s_mov_b64 s[64:65], s[0:1]; s64, s64, s3; s_mov_b32 s4, s2"),
        (MESA, "ps", "", "s_load_dwordx2 s[64:65], s[0:1], 0x0; s64, s64, s3"),
        ("amdgcn--", "hs", "", "s_mov_b32 s64, SCRATCH_RSRC_DWORD0; s64, s64, s5"),
    ];
    for (triple, stage, attributes, expected) in cases {
        let source = format!(
            "declare amdgpu_gfx void @callee(i32 inreg)
            define amdgpu_{stage} void @main(i32 inreg %x) {attributes} {{
              call amdgpu_gfx void @callee(i32 inreg %x)
              ret void
            }}"
        );
        let listing = compile(&compiler("gfx900", "").triple(triple), &source).listing().unwrap();
        let address = if triple == "amdgcn--" { "callee@gotpcrel32@lo" } else { "callee@abs32@lo" };
        for part in expected.split("; ").chain([address, "], s[66:67]"]) {
            assert!(listing.contains(part), "no `{part}` for {stage} and {triple} in\n{listing}");
        }
    }
}

#[test]
fn the_driver_fills_in_constants_and_places_shared_lds() {
    let source = r#"
        @ring = external addrspace(3) global [0 x i32], align 16
        define amdgpu_gs void @main() {
          %constant = call i32 @llvm.amdgcn.reloc.constant(metadata !0)
          %buffer = call ptr addrspace(4) @llvm.amdgcn.implicit.buffer.ptr()
          %loaded = load i32, ptr addrspace(4) %buffer
          %sum = add i32 %constant, %loaded
          store i32 %sum, ptr addrspace(3) @ring
          ret void
        }
        !0 = !{!"offset"}"#;
    let code = compile(&compiler("gfx900", "").triple(MESA), source);
    let listing = code.listing().unwrap();
    assert!(
        ["offset@abs32@lo", "ring@abs32@lo", ", s[0:1], 0x0"].iter().all(|part| listing.contains(part)),
        "{listing}"
    );
    assert!(object(&code).symbols.iter().any(|it| it.name == "ring" && it.place == Place::Lds { alignment: 16 }));
    assert_lists_again(&code);
}

#[test]
fn entry_points_may_differ_in_their_wave_size() {
    let kernel = |lanes| {
        format!(
            r#"define amdgpu_kernel void @wave{lanes}(ptr addrspace(1) %out) "target-features"="+wavefrontsize{lanes}" {{
              %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
              %count = call i64 @llvm.ctpop.i64(i64 %lanes)
              store i64 %count, ptr addrspace(1) %out
              ret void
            }}
            "#
        )
    };
    let code = compile(&compiler("gfx1100", "").threads(1), &[32, 64].map(kernel).concat());
    launch(&code, "wave32 1 64 gives 32 0").unwrap();
    launch(&code, "wave64 1 64 gives 64 0").unwrap();
}
