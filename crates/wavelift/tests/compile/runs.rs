//! Runs each file in `kernels` on processors of every family, with and without optimisation.
//!
//! A line `; run KERNEL GRID BLOCK ARGUMENT... gives WORD...` is a launch. The kernel's first argument is a zeroed
//! buffer that must then hold those words. Each other one is `TYPE:NUMBER`, or `in:WORD,WORD...` for a buffer.

use wavelift::{CodeObject, Launch};

use crate::{bytes, compile, compiler, words};

pub const TARGETS: [(&str, &str); 7] = [
    ("gfx700", ""),
    ("gfx803", ""),
    ("gfx900", ""),
    ("gfx942", ""),
    ("gfx1030", "+wavefrontsize64"),
    ("gfx1100", ""),
    ("gfx1201", ""),
];

fn numbers<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> Vec<T> {
    text.split([',', ' ']).map(|number| number.parse().unwrap()).collect()
}

pub fn launch(code: &CodeObject, line: &str) -> Result<(), String> {
    let (request, expected) = line.split_once(" gives ").unwrap();
    let [kernel, grid, block, arguments @ ..] = &request.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let expected = numbers::<i32>(expected);
    let arguments = arguments.iter().map(|argument| match argument.split_once(':').unwrap() {
        ("in", list) => (true, bytes(&numbers(list))),
        (ty, number) => {
            (false, number.parse::<i64>().unwrap().to_le_bytes()[..ty[1..].parse::<usize>().unwrap() / 8].to_vec())
        }
    });
    let (arguments, mut out): (Vec<_>, _) = (arguments.collect(), vec![0; expected.len() * 4]);
    let mut launch =
        Launch::new(code, &numbers(grid), &numbers(block)).kernel(kernel).max_steps(1 << 20).buffer(&mut out);
    for (is_buffer, bytes) in &arguments {
        launch = if *is_buffer { launch.input(bytes) } else { launch.value(bytes) };
    }
    launch.run().map_err(|fault| fault.report())?;
    if words(&out) == expected { Ok(()) } else { Err(format!("it gives {:?}", words(&out))) }
}

pub fn launches(source: &str) -> Vec<&str> {
    source.lines().filter_map(|line| line.strip_prefix("; run ")).collect()
}

/// Each is what `llvm-as-22` makes of the text beside it.
#[test]
fn bitcode_gives_the_results_of_its_text() {
    insta::glob!("kernels/*.bc", |path| {
        let code = compiler("gfx1100", "").compile("in.bc", &std::fs::read(path).unwrap()).unwrap();
        for line in launches(&std::fs::read_to_string(path.with_extension("ll")).unwrap()) {
            launch(&code, line).unwrap_or_else(|fault| panic!("{}: {line}: {fault}", path.display()));
        }
    });
}

#[test]
fn kernels_give_their_results() {
    insta::glob!("kernels/*.ll", |path| {
        let source = std::fs::read_to_string(path).unwrap();
        let launches = launches(&source);
        assert!(!launches.is_empty(), "{} has no launch", path.display());
        for ((id, features), optimise) in TARGETS.into_iter().flat_map(|target| [(target, true), (target, false)]) {
            let code = compile(&compiler(id, features).optimise(optimise).line_table(true), &source);
            for line in &launches {
                launch(&code, line)
                    .unwrap_or_else(|fault| panic!("{}, {id}, optimise {optimise}: {line}: {fault}", path.display()));
            }
        }
    });
}
