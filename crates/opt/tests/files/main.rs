//! Each `.ll` file is optimised, with the verifier on, and held against its snapshot.

use wavelift_ir::{Body, Observer, SymbolNames, print_function};
use wavelift_opt::{Level, optimise, optimise_module};

/// Those of a processor with all the packed operations.
fn features() -> wavelift_isa::Features {
    wavelift_isa::Target::parse("gfx942", "").unwrap().features()
}

#[test]
fn optimised() {
    insta::glob!("inputs/*.ll", |path| {
        let mut module = wavelift_reader::read(&std::fs::read(path).unwrap()).unwrap();
        let (observer, names, mut text) = (Observer::verifying(), SymbolNames::new(&module), String::new());
        optimise_module(&mut module, Level::Full, &observer).unwrap();
        for function in module.functions.values_mut() {
            optimise(function, &module.aggregates, Level::Full, features(), &mut observer.watch_module()).unwrap();
            if let Some(body) = &function.body {
                text += &print_function(&function.name, &module.aggregates, &function.signature, body, &names);
            }
        }
        insta::assert_snapshot!(text);
    });
}

/// `text` is a function without its return.
fn optimised_body(text: String) -> Body {
    let mut module = wavelift_reader::read((text + "ret void\n}").as_bytes()).unwrap();
    let function = module.functions.values_mut().find(|function| function.body.is_some()).unwrap();
    optimise(function, &module.aggregates, Level::Full, features(), &mut Observer::verifying().watch_module()).unwrap();
    function.body.take().unwrap()
}

/// How many slots are left of 200 arrays of `length` words, of which each starts before the `overlap` earlier ones have ended.
fn slots_left(length: usize, overlap: usize) -> usize {
    const COUNT: usize = 200;
    let mut text = "define void @f(i32 %index) {\n".to_owned();
    (0..COUNT).for_each(|at| text += &format!("%a{at} = alloca [{length} x i32], addrspace(5)\n"));
    for at in 0..COUNT {
        text += &format!(
            "call void @llvm.lifetime.start.p5(ptr addrspace(5) %a{at})
            %p{at} = getelementptr i32, ptr addrspace(5) %a{at}, i32 %index
            store volatile i32 1, ptr addrspace(5) %p{at}\n"
        );
        if let Some(ended) = at.checked_sub(overlap) {
            text += &format!("call void @llvm.lifetime.end.p5(ptr addrspace(5) %a{ended})\n");
        }
    }
    optimised_body(text).slots.len()
}

#[test]
fn any_number_of_slots_share_their_places() {
    for length in [1, 20] {
        assert_eq!([0, 1, 5].map(|overlap| slots_left(length, overlap)), [1, 2, 6]);
    }
}

/// Copying the rest of the chain at each link would use up the inliner's budget long before the end, and leave calls.
#[test]
fn a_long_chain_of_calls_is_copied_only_a_few_times() {
    const LENGTH: usize = 2000;
    let link =
        |at: usize| format!("define internal void @f{at}() alwaysinline {{\ncall void @f{}()\nret void\n}}\n", at + 1);
    let ends = format!("declare void @f{LENGTH}()\ndefine amdgpu_kernel void @k() {{\ncall void @f0()\nret void\n}}");
    let mut module = wavelift_reader::read(((0..LENGTH).map(link).collect::<String>() + &ends).as_bytes()).unwrap();
    optimise_module(&mut module, Level::Full, &Observer::verifying()).unwrap();
    assert_eq!(module.functions.values().filter(|function| function.body.is_some()).count(), 1);
}

/// How many runs get two versions, of 40 loads with indices that have these flags, and with `between` after every tenth.
fn versioned_runs(flags: &str, between: &str) -> usize {
    let mut text =
        "define void @f(ptr addrspace(1) %p, ptr addrspace(1) noalias %apart, i32 %x) local_unnamed_addr {\n"
            .to_owned();
    for at in 0..40 {
        text += &format!(
            "%i{at} = add {flags} i32 %x, {at}\n%p{at} = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %i{at}
            %v{at} = load i32, ptr addrspace(1) %p{at}\n{}\n",
            if at % 10 == 9 { between } else { "" }
        );
    }
    optimised_body(text).blocks.len() / 4
}

#[test]
fn only_unbroken_runs_that_may_wrap_get_two_versions() {
    assert_eq!(versioned_runs("", ""), 1);
    assert_eq!(versioned_runs("", "store i32 0, ptr addrspace(1) %apart"), 1);
    assert_eq!(versioned_runs("", "store i32 0, ptr addrspace(1) %p"), 0);
    assert_eq!(versioned_runs("", "call void @llvm.trap()"), 0);
    assert_eq!(versioned_runs("nsw", ""), 0);
}

/// A parameter for each counter at each header around it would take values by the square of the depth.
#[test]
fn the_counters_of_a_deep_nest_get_parameters_only_in_their_own_loops() {
    const DEPTH: usize = 200;
    let mut text = "define void @f(i32 %count) {\n".to_owned();
    (0..DEPTH).for_each(|at| text += &format!("%s{at} = alloca i32, addrspace(5)\n"));
    for (at, inner) in (0..DEPTH).zip(1..) {
        text += &format!(
            "store i32 0, ptr addrspace(5) %s{at}\nbr label %head{at}
            head{at}:\n%i{at} = load i32, ptr addrspace(5) %s{at}\n%c{at} = icmp slt i32 %i{at}, %count
            br i1 %c{at}, label %body{at}, label %next{at}
            next{inner}:\n%j{at} = add i32 %i{at}, 1\nstore i32 %j{at}, ptr addrspace(5) %s{at}\nbr label %head{at}
            body{at}:\n"
        );
    }
    let body = optimised_body(text + &format!("br label %next{DEPTH}\nnext0:\n"));
    assert!(body.value_count() < 40 * DEPTH, "{}", body.value_count());
}
