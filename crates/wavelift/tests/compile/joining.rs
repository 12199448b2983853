//! Several modules and archives in one compilation.

use wavelift::{CodeObject, Compiler, Input, Launch};

use crate::{bytes, compiler, words};

/// Stores what `@f` gives.
const KERNEL: &str = "declare i32 @f()
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %result = call i32 @f()
      store i32 %result, ptr addrspace(1) %out
      ret void
    }";

fn function(linkage: &str, name: &str, result: i32) -> String {
    format!("define {linkage} i32 @{name}() {{ ret i32 {result} }}\n")
}

fn forward(from: &str, to: &str) -> String {
    format!("define i32 @{from}() {{ %result = call i32 @{to}() ret i32 %result }}\n")
}

fn loads(address: &str) -> String {
    format!("define i32 @f() {{ %result = load volatile i32, {address} ret i32 %result }}\n")
}

fn archive(members: &[&str]) -> String {
    let member = |(text, index): (&&str, u32)| {
        let padding = "\n".repeat(text.len() % 2);
        format!("{:<16}{:<32}{:<10}`\n{text}{padding}", format!("m{index}.ll/"), 0, text.len())
    };
    ["!<arch>\n".to_owned()].into_iter().chain(members.iter().zip(0..).map(member)).collect()
}

/// The files are called `a`, `b` and so on.
fn join(compiler: &Compiler, files: &[&str]) -> Result<CodeObject, String> {
    let inputs = ["a", "b", "c", "d"].into_iter().zip(files).map(|(name, text)| Input::new(name, text.as_bytes()));
    compiler.compile_all(&inputs.collect::<Vec<_>>()).map_err(|error| error.to_string())
}

fn run(code: &CodeObject) -> i32 {
    let mut out = bytes(&[0]);
    Launch::new(code, &[1], &[1]).kernel("k").buffer(&mut out).run().unwrap();
    words(&out)[0]
}

/// What `KERNEL` stores when these follow it. No way of compiling may change that.
#[track_caller]
fn result(files: &[&str]) -> i32 {
    let (files, plain) = ([&[KERNEL], files].concat(), compiler("gfx942", ""));
    let ways = [plain.clone().internalise(true), plain.clone().optimise(false), plain];
    let [first, others @ ..] = ways.map(|compiler| run(&join(&compiler, &files).unwrap()));
    assert_eq!(others, [first; 2]);
    first
}

#[track_caller]
fn refusal(files: &[&str]) -> String {
    join(&compiler("gfx942", ""), &[&[KERNEL], files].concat()).unwrap_err()
}

#[test]
fn the_strongest_definition_holds_in_any_order() {
    let ranks = ["available_externally", "linkonce_odr", "weak", ""];
    for (at, weaker) in ranks.iter().enumerate() {
        assert_eq!(result(&[&function(weaker, "f", 1)]), 1);
        for stronger in &ranks[at + 1..] {
            let (weaker, stronger) = (function(weaker, "f", 1), function(stronger, "f", 2));
            assert_eq!([result(&[&weaker, &stronger]), result(&[&stronger, &weaker])], [2, 2], "{weaker}{stronger}");
        }
    }
    assert_eq!(result(&[&function("weak", "f", 1), &function("weak", "f", 2)]), 1);
    // The module that loses calls the winner too.
    assert_eq!(result(&[&(forward("f", "g") + &function("weak", "g", 1)), &function("", "g", 2)]), 2);
    assert_eq!(refusal(&[&function("", "f", 1), &function("", "f", 2)]), "c:1:13: error: `@f` is already defined in b");
}

#[test]
fn the_largest_common_variable_holds() {
    let last = loads("ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @v, i32 999)");
    let small = last + "@v = common addrspace(1) global i32 0";
    assert_eq!(result(&[&small, "@v = common addrspace(1) global [1000 x i32] zeroinitializer"]), 0);
}

#[test]
fn internal_names_stay_apart() {
    let own = |value| {
        format!("@v = internal addrspace(1) global i32 {value}\n")
            + "define internal i32 @g() noinline { %v = load i32, ptr addrspace(1) @v ret i32 %v }\n"
    };
    let sum = "declare i32 @h()
        define i32 @f() { %own = call i32 @g() %other = call i32 @h() %sum = add i32 %own, %other ret i32 %sum }";
    let files = [&(own(3) + sum), &(own(40) + &forward("h", "g")), &function("", "g", 500)[..]];
    assert_eq!(result(&files), 43);
    let code = join(&compiler("gfx942", "").relocatable(true), &[&[KERNEL], &files[..]].concat()).unwrap();
    let assembled = wavelift::Assembler::new().assemble("listing.s", code.listing().unwrap()).unwrap();
    assert_eq!(run(&assembled), 43);
}

#[test]
fn a_comdat_is_kept_or_dropped_as_one() {
    let group = |kind: &str, value| {
        format!("$g = comdat {kind}\ndefine i32 @f() comdat($g) {{ ret i32 {value} }}\n")
            + "define internal amdgpu_kernel void @own() comdat($g) { ret void }"
    };
    assert_eq!(result(&[&group("any", 1), &group("any", 2)]), 1);
    let code = join(&compiler("gfx942", ""), &[&group("any", 1), &group("any", 2)]).unwrap();
    assert_eq!(code.kernels().unwrap().len(), 1);
    assert!(refusal(&[&group("nodeduplicate", 1), &group("nodeduplicate", 2)]).contains("already defined in b"));
}

/// `inline.bc` is `llvm-as-22 inline.ll`.
#[test]
fn bitcode_has_comdats_and_virtual_calls_and_unused_bodies_are_not_read() {
    let inline = Input::new("inline.bc", include_bytes!("joining/inline.bc"));
    let inputs = [Input::new("k.ll", KERNEL.as_bytes()), inline];
    for id in ["gfx900", "gfx942", "gfx1201"] {
        let error = compiler(id, "").compile_all(&[inputs[0], inline, inline]).unwrap_err();
        assert_eq!(error.message(), "`@unused` is already defined in inline.bc");
        assert_eq!(run(&compiler(id, "").compile_all(&inputs).unwrap()), 41);
    }
    let text = include_str!("joining/inline.ll").split("; Neither").next().unwrap().replace("i32 40", "i32 50");
    let text = Input::new("inline.ll", text.as_bytes());
    assert_eq!(run(&compiler("gfx942", "").compile_all(&[inputs[0], text, inline]).unwrap()), 51);
    assert_eq!(run(&compiler("gfx942", "").compile_all(&[inputs[0], inline, text]).unwrap()), 41);
}

#[test]
fn declarations_may_differ_from_the_definition() {
    // clang puts a `const` variable in the constant space only where it sees the value.
    let declared = loads("ptr addrspace(1) @v") + "@v = external addrspace(1) global i32";
    assert_eq!(result(&[&declared, "@v = addrspace(4) constant i32 7"]), 7);
    let pair = "@pair = addrspace(1) global [2 x i32] [i32 7, i32 8]
        @v = alias i32, getelementptr (i32, ptr addrspace(1) @pair, i32 1)";
    assert_eq!(result(&[&declared, pair]), 8);
    assert_eq!(result(&[&(function("internal", "g", 9) + "@f = alias i32 (), ptr @g")]), 9);
    assert_eq!(result(&["define i32 @f(i32 %unused) { ret i32 6 }"]), 6);
    assert_eq!(
        refusal(&[&declared, "@v = addrspace(3) global i32 poison"]),
        "b:2:1: error: `@v` is a variable in global memory here, but a variable in LDS in c"
    );
    assert!(refusal(&["define amdgpu_kernel void @f() { ret void }"]).contains("but an entry point in b"));
}

#[test]
fn what_an_alias_binds_is_not_replaced_in_silence() {
    let aliased = function("weak", "g", 1) + "@f = alias i32 (), ptr @g";
    assert!(refusal(&[&aliased, &function("", "g", 2)]).contains("c cannot replace `@g`"));
    let used =
        |linkage| forward("f", "g") + &function("internal", "h", 1) + &format!("@g = {linkage} alias i32 (), ptr @h");
    assert!(refusal(&[&used("weak"), &function("", "g", 2)]).contains("c cannot replace `@g`"));
    assert_eq!(result(&[&used("weak_odr"), &function("", "g", 1)]), 1);
}

#[test]
fn types_and_lds_are_shared() {
    let caller = "@tile = external addrspace(3) global i32
        declare { i8, i32 } @g([2 x i32])
        define i32 @f() {
          store i32 30, ptr addrspace(3) @tile
          %pair = call { i8, i32 } @g([2 x i32] [i32 1, i32 2])
          %result = extractvalue { i8, i32 } %pair, 1
          ret i32 %result
        }";
    let callee = "@other = addrspace(1) global [3 x i64] zeroinitializer
        @tile = addrspace(3) global i32 poison
        define { i8, i32 } @g([2 x i32] %two) noinline {
          %second = extractvalue [2 x i32] %two, 1
          %shared = load i32, ptr addrspace(3) @tile
          %sum = add i32 %second, %shared
          %pair = insertvalue { i8, i32 } zeroinitializer, i32 %sum, 1
          ret { i8, i32 } %pair
        }";
    assert_eq!(result(&[caller, callee]), 32);
}

#[test]
fn lds_that_llvm_has_laid_out_serves_only_its_own_module() {
    let laid_out = "@llvm.amdgcn.module.lds = internal addrspace(3) global i32 poison, !absolute_symbol !0
        !0 = !{i32 0, i32 1}
        define internal i32 @own() noinline {
          store volatile i32 5, ptr addrspace(3) @llvm.amdgcn.module.lds
          %value = load volatile i32, ptr addrspace(3) @llvm.amdgcn.module.lds
          ret i32 %value
        }\n";
    let with_kernel =
        |name| laid_out.to_owned() + &KERNEL.replace("declare i32 @f()", "").replace("@f", "@own").replace("@k", name);
    assert_eq!(run(&join(&compiler("gfx942", ""), &[&with_kernel("@first"), &with_kernel("@k")]).unwrap()), 5);
    assert!(refusal(&[&(laid_out.to_owned() + &forward("f", "own"))]).contains("`@f` counts on LDS as LLVM has laid"));
}

#[test]
fn an_archive_gives_only_what_is_missing() {
    let (f, clash) = (forward("f", "g") + "declare i32 @g()", function("", "k", 0));
    let library = archive(&[&function("", "g", 1), &clash, &f, &function("", "g", 2)]);
    assert_eq!(result(&[&library]), 1);
    assert_eq!(result(&[&library, &function("weak", "g", 3)]), 3);
    assert_eq!(run(&join(&compiler("gfx942", ""), &[&library, KERNEL]).unwrap()), 1);
    let whole = [Input::new("k.ll", KERNEL.as_bytes()), Input::new("lib.a", library.as_bytes()).whole_archive(true)];
    let error = compiler("gfx942", "").compile_all(&whole).unwrap_err();
    assert_eq!(error.to_string(), "lib.a(m1.ll):1:13: error: `@k` is already defined in k.ll");
    assert_eq!(run(&join(&compiler("gfx942", ""), &[&archive(&[KERNEL, &function("", "f", 4)])]).unwrap()), 4);

    let asks = "declare extern_weak i32 @g()
        define i32 @f() { %is = icmp ne ptr @g, null %result = zext i1 %is to i32 ret i32 %result }";
    assert_eq!([result(&[asks, &library]), result(&[asks, &function("", "g", 0)])], [0, 1]);
    assert!(refusal(&[&library[..80]]).starts_with("b: error: this archive is damaged"));
}

#[test]
fn a_library_yields_to_every_module() {
    let with_library = compiler("gfx942", "").link_bitcode("inline.bc", include_bytes!("joining/inline.bc").to_vec());
    assert_eq!(run(&join(&with_library, &[KERNEL, ""]).unwrap()), 41);
    assert_eq!(run(&join(&with_library, &[KERNEL, &function("linkonce_odr", "f", 2)]).unwrap()), 2);
}

#[test]
fn modules_must_agree() {
    let flag = |key, value| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{key}\", {value}}}\n");
    let version = |number| flag("amdhsa_code_object_version", number);
    assert!(refusal(&[&version("i32 500"), &version("i32 600")]).contains("is 600 here, but 500 in b"));
    let kind = |name| flag("amdgpu_printf_kind", name);
    assert!(refusal(&[&kind("!\"hostcall\""), &kind("!\"buffered\"")]).contains("`amdgpu_printf_kind`"));
    let triple = |triple| format!("target triple = \"{triple}\"\n");
    assert!(refusal(&[&triple("amdgcn-amd-amdhsa"), &triple("amdgcn-mesa-mesa3d")]).contains("the target triple"));
    let format = |text| format!("!llvm.printf.fmts = !{{!0}}\n!0 = !{{!\"{text}\"}}\n");
    assert!(refusal(&[&format("1:0:yes"), &format("1:0:no")]).contains("has the number of one in b"));
    let agreeing =
        [version("i32 500") + &triple("amdgcn-amd-amdhsa"), triple("amdgcn--amdhsa") + &function("", "f", 1)];
    assert_eq!(result(&[&agreeing[0], &agreeing[1]]), 1);
}

#[test]
fn errors_and_faults_name_their_file() {
    assert!(refusal(&["", "\ndefine i32 @f() { ret i64 0 }"]).starts_with("c:2:"));
    assert!(
        refusal(&["", &("declare i32 @g()\n".to_owned() + &forward("f", "g"))])
            .starts_with("c:2:19: error: `g` is declared but")
    );
    let faulty = "\n\n".to_owned() + &loads("ptr addrspace(1) inttoptr (i64 64 to ptr addrspace(1))");
    let code = join(&compiler("gfx942", "").line_table(true), &[KERNEL, &faulty]).unwrap();
    let fault = Launch::new(&code, &[1], &[1]).buffer(&mut [0; 4]).run().unwrap_err();
    assert_eq!((fault.file(), fault.line()), (Some("b"), Some(3)));
}

#[test]
fn a_whole_program_exports_only_kernels_and_variables() {
    let unused = "declare i32 @missing()\n".to_owned() + &forward("unused", "missing");
    let files = [KERNEL, &(function("", "f", 1) + "@seen = protected addrspace(1) global i32 0"), &unused];
    assert!(join(&compiler("gfx942", ""), &files).is_err());
    let listing = join(&compiler("gfx942", "").internalise(true), &files).unwrap().listing().unwrap();
    assert!(listing.contains("\nseen:") && !listing.contains("\nf:"), "{listing}");
    assert!(join(&compiler("gfx942", "").internalise(true), &[""]).unwrap().kernels().unwrap().is_empty());
}

#[test]
fn a_whole_program_asks_only_for_the_services_that_it_reaches() {
    let services = |offset: &str| {
        let reads = format!(
            "define i32 @f() noinline {{
              %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              %place = getelementptr i8, ptr addrspace(4) %hidden, i32 {offset}
              %result = load i32, ptr addrspace(4) %place
              ret i32 %result
            }}"
        );
        let listing = join(&compiler("gfx942", "").internalise(true), &[KERNEL, &reads]).unwrap().listing().unwrap();
        ["hidden_hostcall_buffer", "hidden_heap_v1"].map(|kind| listing.contains(kind))
    };
    assert_eq!(["12", "84", "96", "%id"].map(services), [[false, false], [true, false], [false, true], [true, true]]);
}
