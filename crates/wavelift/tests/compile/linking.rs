//! Calls from one object to another give the right result, or are refused.

use wavelift::{Assembler, CodeObject, Launch};
use wavelift_object::{Binding, Object, Place, metadata};

use crate::{bytes, compile, compiler, words};

/// Makes an assembled object look like one of LLVM's.
const FROM_LLVM: &str = r#".section ".note.GNU-stack","",@progbits"#;

const HUNGRY: &str = "
    define i32 @f(ptr addrspace(1) %p) {
      %all = load volatile <48 x i32>, ptr addrspace(1) %p, align 4
      store volatile <48 x i32> %all, ptr addrspace(1) %p, align 4
      ret i32 9
    }";

const USES_LDS: &str = "
    @own = internal addrspace(3) global i32 poison
    define i32 @f(ptr addrspace(1) %p) {
      store volatile i32 9, ptr addrspace(3) @own
      %value = load volatile i32, ptr addrspace(3) @own
      ret i32 %value
    }";

/// A kernel that runs `before`, and stores what `%result = call` gives.
fn kernel(before: &str, call: &str) -> String {
    format!(
        "@tile = internal addrspace(3) global i32 poison
         define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
           {before}
           %result = call {call}
           store i32 %result, ptr addrspace(1) %out
           ret void
         }}"
    )
}

fn calls_f(before: &str) -> String {
    kernel(before, "i32 @f(ptr addrspace(1) %out)") + " declare i32 @f(ptr addrspace(1))"
}

fn object(id: &str, source: &str) -> CodeObject {
    compile(&compiler(id, "").relocatable(true), source)
}

fn function_in_assembly(id: &str, body: &str, rest: &str) -> CodeObject {
    let text = format!(".globl f\n.type f,@function\nf:\n{body}\ns_setpc_b64 s[30:31]\n.size f, .-f\n{rest}");
    Assembler::new().target(id.parse().unwrap()).relocatable(true).assemble("f.s", text).unwrap()
}

fn described(code: &CodeObject) -> metadata::Kernel {
    metadata::kernels(&Object::read(code.as_bytes()).unwrap().metadata.unwrap()).unwrap().remove(0)
}

#[track_caller]
fn result(objects: &[CodeObject]) -> i32 {
    let (linked, mut out) = (CodeObject::link(objects).unwrap(), bytes(&[0; 48]));
    Launch::new(&linked, &[1], &[1]).dynamic_lds(64).buffer(&mut out).run().unwrap();
    words(&out)[0]
}

#[track_caller]
fn assert_refused(objects: &[CodeObject], cause: &str) {
    let message = CodeObject::link(objects).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

/// The symbols that any linker finds twice: those that both define, unless in comdat groups of one name.
fn duplicates(objects: &[CodeObject; 2]) -> Vec<String> {
    let [first, second] = objects.each_ref().map(|code| {
        let object = Object::read(code.as_bytes()).unwrap();
        let strong = object.symbols.iter().filter(|symbol| symbol.binding == Binding::Global);
        let defined = strong.filter_map(|symbol| {
            let Place::Section(section, _) = symbol.place else { return None };
            Some((symbol.name.clone(), object[section].group.map(|group| object[group.signature].name.clone())))
        });
        defined.collect::<Vec<_>>()
    });
    let is_duplicate = |(name, group): &(String, Option<String>)| {
        second.iter().any(|it| it.0 == *name && (it.1 != *group || group.is_none()))
    };
    first.into_iter().filter(is_duplicate).map(|(name, _)| name).collect()
}

#[test]
fn a_kernel_sets_all_registers_aside_and_the_linker_gives_back_the_rest() {
    for id in ["gfx700", "gfx900", "gfx90a", "gfx1100"] {
        let objects = [object(id, &calls_f("")), object(id, HUNGRY)];
        let (before, after) = (described(&objects[0]), described(&CodeObject::link(&objects).unwrap()));
        assert!(
            before.vgpr_count >= 64 && (48..before.vgpr_count).contains(&after.vgpr_count),
            "{id}: {before:?} {after:?}"
        );
        assert_eq!((result(&objects), duplicates(&objects)), (9, vec![]));
    }
}

#[test]
fn registers_are_found_in_code_without_terms() {
    let body = "v_mov_b32 v50, 9\nv_accvgpr_write_b32 a40, v50\ns_nop 4\nv_accvgpr_read_b32 v0, a40";
    let objects = [object("gfx90a", &calls_f("")), function_in_assembly("gfx90a", body, "")];
    let kernel = described(&CodeObject::link(&objects).unwrap());
    assert_eq!((kernel.vgpr_count, kernel.agpr_count, result(&objects)), (52 + 41, 41, 9));

    let greedy = function_in_assembly("gfx900", "v_mov_b32 v99, 0", "");
    assert_refused(
        &[object("gfx900", &calls_f("")), greedy],
        "100 vector registers, but a workgroup of 1024 leaves 64",
    );
}

#[test]
fn a_kernel_without_terms_gets_more_registers() {
    let listing = object("gfx1100", &calls_f("")).listing().unwrap();
    let lines =
        listing.lines().filter(|line| !line.contains(".set ")).map(|line| match line.split_once("next_free_vgpr") {
            Some((start, _)) => format!("{start}next_free_vgpr 32\n"),
            None => format!("{line}\n"),
        });
    let caller = Assembler::new().relocatable(true).assemble("k.s", lines.collect::<String>()).unwrap();
    assert_eq!(result(&[caller, object("gfx1100", HUNGRY)]), 9);
}

#[test]
fn the_stack_covers_a_chain_through_several_objects() {
    let with_frame = |name: &str, value: &str| {
        format!(
            "define i32 @{name}(ptr addrspace(1) %p) {{
               %table = alloca [10000 x i32], addrspace(5)
               %last = getelementptr i32, ptr addrspace(5) %table, i32 9999
               %value = {value}
               store volatile i32 %value, ptr addrspace(5) %last
               ret i32 %value
             }}"
        )
    };
    let middle = with_frame("f", "call i32 @g(ptr addrspace(1) %p)") + " declare i32 @g(ptr addrspace(1))";
    let objects = [calls_f(""), middle, with_frame("g", "add i32 4, 5")].map(|source| object("gfx900", &source));
    assert!(described(&CodeObject::link(&objects).unwrap()).private_segment_fixed_size >= 80000);
    assert_eq!(result(&objects), 9);
}

#[test]
fn lds_is_not_shared_between_objects() {
    let with_tile = calls_f("store volatile i32 1, ptr addrspace(3) @tile");
    let objects = [with_tile.as_str(), USES_LDS].map(|source| object("gfx900", source));
    assert_refused(&objects, "the kernel `k` reaches `f` in test.ll, which uses variables in LDS");
    assert_eq!(duplicates(&objects), ["f.uses_lds_of_its_own_object"]);

    let dynamic = USES_LDS.replace("internal addrspace(3) global i32 poison", "external addrspace(3) global [0 x i32]");
    let objects = [&with_tile, &dynamic].map(|source| object("gfx900", source));
    assert_refused(&objects, "takes dynamic LDS to start at 0, not at 4");
    assert_eq!(duplicates(&objects), ["f.needs_a_kernel_without_static_lds"]);
    let objects = [&calls_f(""), &dynamic].map(|source| object("gfx900", source));
    assert_eq!((result(&objects), duplicates(&objects)), (9, vec![]));
}

#[test]
fn pointers_lead_to_other_objects_too() {
    let caller = kernel("%function = load ptr, ptr addrspace(1) @table", "i32 %function(ptr addrspace(1) %out)");
    let caller = object("gfx900", &(caller + " @table = external addrspace(1) global ptr"));
    let behind_table = |source: &str| {
        object("gfx900", &(source.replace("define", "define private") + " @table = addrspace(1) global ptr @f"))
    };
    assert_eq!(result(&[caller.clone(), behind_table(HUNGRY)]), 9);
    assert_refused(&[caller, behind_table(USES_LDS)], "uses variables in LDS");
}

#[test]
fn a_callback_has_its_lds() {
    let caller = kernel("store volatile i32 1, ptr addrspace(3) @tile", "i32 @apply(ptr @f)") + USES_LDS;
    let apply =
        "define i32 @apply(ptr %function) { %value = call i32 %function(ptr addrspace(1) null) ret i32 %value }";
    let objects = [object("gfx900", &(caller + " declare i32 @apply(ptr)")), object("gfx900", apply)];
    assert_eq!((described(&objects[0]).group_segment_fixed_size, result(&objects)), (8, 9));
}

#[test]
fn only_a_definition_that_may_differ_is_replaced() {
    let with = |linkage: &str, attributes: &str| {
        let own = format!(" define {linkage} i32 @f(ptr addrspace(1) %p) {attributes} {{ ret i32 1 }}");
        object("gfx900", &(kernel("", "i32 @f(ptr addrspace(1) %out)") + &own))
    };
    for linkage in ["weak", "linkonce"] {
        assert_eq!([result(&[with(linkage, "")]), result(&[with(linkage, ""), object("gfx900", HUNGRY)])], [1, 9]);
    }
    assert_eq!(result(&[object("gfx900", USES_LDS), with("linkonce_odr", "noinline")]), 1);

    let alias = " @f = weak alias i32 (ptr addrspace(1)), ptr @g define i32 @g(ptr addrspace(1) %p) { ret i32 1 }";
    let aliased = object("gfx900", &(kernel("", "i32 @f(ptr addrspace(1) %out)") + alias));
    assert_refused(&[aliased, object("gfx900", HUNGRY)], "`f` is already defined");
}

#[test]
fn both_sides_have_the_same_modes() {
    let caller = || object("gfx1100", &calls_f(""));
    let callee = |features| compile(&compiler("gfx1100", features).relocatable(true), HUNGRY);
    let objects = [caller(), callee("+wavefrontsize64")];
    assert_refused(&objects, "is for waves of 64 lanes, not of 32");
    assert_eq!(duplicates(&objects), ["f.needs_the_same_wave_size"]);
    assert_refused(&[caller(), callee("+cumode")], "is for workgroups on one compute unit");
    assert_refused(
        &[caller(), function_in_assembly("gfx1100", "s_or_saveexec_b64 s[0:1], -1", "")],
        "waves of 64 lanes",
    );
}

#[test]
fn narrow_floats_are_passed_as_float_without_16_bit_instructions() {
    let caller =
        kernel("", "i32 @f(half 1.5, <2 x bfloat> <bfloat 0.0, bfloat 2.0>)") + " declare i32 @f(half, <2 x bfloat>)";
    let callee = |rest| function_in_assembly("gfx700", "v_add_f32 v0, v0, v2", rest);
    assert_eq!(result(&[object("gfx700", &caller), callee(FROM_LLVM)]), 3.5f32.to_bits() as i32);

    let earlier = ".amdgpu_metadata\namdhsa.kernels: []\namdhsa.version: [1, 2]\n.end_amdgpu_metadata";
    assert_refused(&[object("gfx700", &caller), callee(earlier)], "does not pass 16-bit floats as `float`");
}

#[test]
fn scalar_arguments_must_be_where_llvm_reads_them() {
    let caller = || object("gfx900", &(kernel("", "i32 @f(i32 inreg 9)") + " declare i32 @f(i32 inreg)"));
    assert_eq!(result(&[caller(), function_in_assembly("gfx900", "v_mov_b32 v0, s16", FROM_LLVM)]), 9);
    assert_refused(
        &[caller(), function_in_assembly("gfx900", "v_mov_b32 v0, s4", FROM_LLVM)],
        "`inreg` arguments elsewhere",
    );
}

#[test]
fn a_call_may_ask_for_the_extension() {
    let caller =
        kernel("%byte = load volatile i8, ptr addrspace(1) %out %less = sub i8 %byte, 2", "i32 @f(i8 zeroext %less)");
    assert_eq!(
        result(&[object("gfx900", &(caller + " declare i32 @f(i8)")), function_in_assembly("gfx900", "", "")]),
        254
    );
}

#[test]
fn a_callee_for_small_workgroups_is_kept_from_large_ones() {
    let callee = HUNGRY.replace("48 x", "96 x").replace("%p) {", r#"%p) "amdgpu-flat-work-group-size"="1,256" {"#);
    let objects = [calls_f(""), callee].map(|source| object("gfx900", &source));
    assert_refused(&objects, "but a workgroup of 1024 leaves 64");
    assert_eq!(duplicates(&objects), ["f.needs_more_than_64_vgprs"]);
}

#[test]
fn variables_in_lds_are_found_in_code_without_terms() {
    let objects = |address: &str| {
        let body = format!("{address}\nds_write_b32 v2, v1\ns_waitcnt lgkmcnt(0)");
        [
            object("gfx900", &calls_f("store volatile i32 1, ptr addrspace(3) @tile")),
            function_in_assembly("gfx900", &body, ""),
        ]
    };
    for own in ["v_mov_b32 v2, 0", "v_lshlrev_b32 v2, 2, v0\nv_add_u32 v2, 64, v2"] {
        assert_refused(&objects(own), "uses addresses of its own in LDS");
    }
    for given in ["v_lshlrev_b32 v2, 2, v1\nv_add_u32 v2, v0, v2", "s_cbranch_scc0 1\nv_mov_b32 v2, 0"] {
        CodeObject::link(&objects(given)).unwrap();
    }
}

#[test]
fn a_clobber_beyond_the_budget_shrinks_the_workgroup() {
    let callee = HUNGRY.replace("48 x", "96 x").replace("%p) {", r#"%p) "amdgpu-flat-work-group-size"="1,512" {"#);
    let objects =
        [calls_f(r#"call void asm sideeffect "", "~{v100}"()"#), callee].map(|source| object("gfx900", &source));
    let kernel = described(&CodeObject::link(&objects).unwrap());
    assert_eq!((kernel.max_flat_workgroup_size, kernel.vgpr_count > 100, duplicates(&objects)), (512, true, vec![]));
}
