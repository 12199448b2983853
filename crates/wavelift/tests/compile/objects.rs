//! What the options do, and what the objects hold.

use wavelift::{CodeObject, Compiler, FpContract, Launch, Limit};
use wavelift_object::Object;

use crate::{compile, compiler, words};

const CALLER: &str = "
    declare i32 @triple(i32)
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %value = call i32 @triple(i32 14)
      store i32 %value, ptr addrspace(1) %out
      ret void
    }";

fn first_word(code: &CodeObject, arguments: &[f32]) -> i32 {
    let mut out = [0; 4];
    let launch = Launch::new(code, &[1], &[1]).buffer(&mut out);
    arguments.iter().fold(launch, |launch, argument| launch.value(argument.to_le_bytes())).run().unwrap();
    words(&out)[0]
}

#[test]
fn relocatable_objects_call_each_other() {
    let compiler = compiler("gfx942", "").relocatable(true);
    let callee = "define i32 @triple(i32 %x) { %y = mul i32 %x, 3 ret i32 %y }";
    let linked = CodeObject::link(&[CALLER, callee].map(|source| compile(&compiler, source))).unwrap();
    assert_eq!(first_word(&linked, &[]), 42);
}

/// `library.bc` is `llvm-as-22 library.ll`.
#[test]
fn a_library_gives_only_what_is_used() {
    let code = compile(
        &compiler("gfx90a", "").optimise(false).link_bitcode("library.bc", include_bytes!("library.bc").into()),
        CALLER,
    );
    assert_eq!(first_word(&code, &[]), 42);
    assert!(Object::read(code.as_bytes()).unwrap().symbols.iter().all(|symbol| !symbol.name.contains("unused")));
}

#[test]
fn contraction_follows_the_option() {
    // The square of 1 + 2^-12 has a last term that only a fused operation keeps.
    let is_fused = |operation: &str, fp_contract| {
        let source = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %c) {{
               {operation} store float %sum, ptr addrspace(1) %out ret void }}"
        );
        let code = compile(&compiler("gfx1100", "").fp_contract(fp_contract), &source);
        first_word(&code, &[1.0 + 2f32.powi(-12), -1.0 - 2f32.powi(-11)]) != 0
    };
    let plain = "%product = fmul float %a, %a %sum = fadd float %product, %c";
    let marked = "%sum = call float @llvm.fmuladd.f32(float %a, float %a, float %c)";
    let fused = [FpContract::Off, FpContract::On, FpContract::Fast]
        .map(|option| [plain, marked].map(|it| is_fused(it, option)));
    assert_eq!(fused, [[false, false], [false, true], [true, true]]);
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_line_ends() {
    let kernel = |index| {
        let steps: String =
            (1..300).map(|step| format!("%v{step} = mul i32 %v{}, {}\n", step - 1, 2 * (step + index) + 1)).collect();
        format!(
            "define amdgpu_kernel void @k{index}(ptr %out, i32 %v0) {{\n{steps}store i32 %v299, ptr %out ; note\nret void\n}}\n"
        )
    };
    let source: String = (0..4).map(kernel).collect();
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    assert_eq!(
        compile(&compiler("gfx942", "").threads(1), &source),
        compile(&compiler("gfx942", "").threads(3), &windows)
    );
}

#[test]
fn the_module_may_name_its_processor() {
    let target = |source| compile(&Compiler::new(), source).target();
    assert_eq!(target(r#"target triple = "amdgpu9.0a-amd-amdhsa""#).to_string(), "gfx90a");
    let named =
        r#"define void @f() "target-cpu"="gfx1030" "target-features"="+dl-insts,+wavefrontsize64" { ret void }"#;
    assert_eq!((target(named).processor(), target(named).wave_size()), ("gfx1030", 64));

    let mut log = String::new();
    compiler("gfx1100", "").compile_with_log("in.ll", named.as_bytes(), &mut log).unwrap();
    assert!(log.starts_with("in.ll:1:13: warning: `f` was made for gfx1030, but is compiled for gfx1100"), "{log}");
}

#[test]
fn the_log_has_what_was_asked_for() {
    let (compiler, mut log) =
        (compiler("gfx1100", "").print_after("read").print_after("raed").time_passes(true), String::new());
    compiler.compile_with_log("in.ll", b"define void @f() { ret void }", &mut log).unwrap();
    assert!(
        ["; f after read", "no pass called `raed`", "%  select", "%  total"].iter().all(|part| log.contains(part)),
        "{log}"
    );
}

#[test]
fn a_fault_leads_to_the_line_in_the_debug_information() {
    let source = r#"
        define amdgpu_kernel void @k() !dbg !2 {
          store volatile i32 0, ptr addrspace(1) null, !dbg !3
          ret void
        }
        !1 = !DIFile(filename: "kernel.py", directory: "/src")
        !2 = distinct !DISubprogram(name: "k", file: !1, flags: DIFlagPrototyped | DIFlagArtificial, retainedNodes: !{})
        !3 = !DILocation(line: 12, column: 5, scope: !2)"#;
    let fault = Launch::new(&compile(&compiler("gfx1100", ""), source), &[1], &[1]).run().unwrap_err();
    assert_eq!((fault.file(), fault.line()), (Some("/src/kernel.py"), Some(12)));
}

#[test]
fn occupancy_names_its_limit() {
    let source = r#"
        @tile = internal addrspace(3) global [4096 x i32] poison
        define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="1,256" {
          store volatile i32 0, ptr addrspace(3) @tile
          ret void
        }"#;
    let kernel = compile(&compiler("gfx942", ""), source).kernels().unwrap().remove(0);
    let occupancies = [(256, 0), (256, 16384), (1024, 0), (256, 65536)].map(|(size, lds)| kernel.occupancy(size, lds));
    assert_eq!(
        occupancies.map(|it| (it.waves, it.limit)),
        [(4, Limit::Lds), (2, Limit::Lds), (8, Limit::WaveSlots), (0, Limit::Lds)]
    );
}

/// Apart from register counts, the snapshot agrees with what `llc-22` writes.
#[test]
fn metadata_describes_the_arguments() {
    let code = compile(&compiler("gfx942", ""), include_str!("described.ll"));
    let metadata = Object::read(code.as_bytes()).unwrap().metadata.unwrap();
    let entries =
        metadata["amdhsa.kernels"][0].as_map().unwrap().iter().filter(|(key, _)| !key.to_string().contains("gpr_"));
    let lines: String = entries.map(|(key, value)| format!("{key}: {value}\n").replace("{", "\n  {")).collect();
    insta::assert_snapshot!(lines.replace('"', "").replace(" \n", "\n"));
}

#[test]
fn a_pixel_shader_gets_only_the_inputs_that_it_reads() {
    let pairs = |source| {
        let object = Object::read(compile(&compiler("gfx900", ""), source).as_bytes()).unwrap();
        words(&object[object.find_section(".AMDGPU.config").unwrap()].data)[6..10].to_vec()
    };
    let (enabled, placed) = (0x2_86cc, 0x2_86d0);
    assert_eq!(
        pairs("define amdgpu_ps float @p(float %a, float %b, float %c) { ret float %c }"),
        [enabled, 4, placed, 4]
    );
    assert_eq!(
        pairs(r#"define amdgpu_ps float @p(float %a, float %b) "InitialPSInputAddr"="1" { ret float %b }"#),
        [enabled, 2, placed, 3]
    );
    assert_eq!(pairs("define amdgpu_ps void @p(float %a) { ret void }"), [enabled, 1, placed, 1]);
}

#[test]
fn every_object_names_its_compiler() {
    let producer = concat!("wavelift ", env!("CARGO_PKG_VERSION"), "\0");
    for (id, relocatable) in [("gfx942", false), ("gfx942", true), ("cypress", true)] {
        let code = compile(&compiler(id, "").relocatable(relocatable), "");
        let contents = String::from_utf8_lossy(code.as_bytes());
        assert!(contents.contains(".comment\0") && contents.contains(producer), "{id}");
    }
}
