//! Runs kernels before and after lowering. Each takes a buffer to read and a buffer to write, and then any values.

use crate::contract::check_legal;
use wavelift_ir::{
    Attributes, Body, Cfg, Dispatch, Error, FunctionId, Interpreter, KnownBits, LazyKnownBits, Module, Observer, verify,
};
use wavelift_isa::Target;

const WORK_ITEMS: u32 = 24;
/// Each work-item has so many bytes of either buffer.
pub const STRIDE: usize = 256;

pub fn read(text: &str) -> Module {
    wavelift_reader::read(text.as_bytes()).unwrap_or_else(|error| panic!("{}", explain(&error, text)))
}

fn explain(error: &Error, text: &str) -> String {
    let line = text.get(error.origin.0 as usize..).and_then(|rest| rest.lines().next());
    format!("{error}, at `{}`", line.unwrap_or_default())
}

pub fn lowered(module: &Module, processor: &str) -> Result<Module, Error> {
    let (mut module, target) = (module.clone(), Target::parse(processor, "").unwrap());
    let observer = Observer::verifying();
    wavelift_lower::lay_out_lds(&mut module, &target)?;
    for function in module.functions.values_mut().filter(|function| function.body.is_some()) {
        wavelift_lower::lower(function, &module.aggregates, &target, &mut observer.watch_module())?;
        let body = function.body.as_ref().unwrap();
        verify(&module.aggregates, &function.signature, body)?;
        check_legal(body, &target)?;
        assert_same_known_bits(body, &function.attributes);
    }
    Ok(module)
}

/// Asks from the end, so that a loop's later values are worked out before some of its parameters.
fn assert_same_known_bits(body: &Body, attributes: &Attributes) {
    let (cfg, all) = (Cfg::new(body), KnownBits::of(body, attributes));
    let mut lazy = LazyKnownBits::new(body, &cfg, attributes);
    for &value in body.blocks.values().flat_map(|data| data.parameters.iter().chain(&data.insts)).rev() {
        assert_eq!(lazy.get(value), all.get(body, value), "{value}");
    }
}

/// Runs of the bytes at which carries, signs and saturation change, between random ones.
fn awkward_bytes(count: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < count {
        let run = [Some(0), Some(0), Some(0xff), Some(0x80), Some(0x7f), Some(1), None, None, None][random.usize(..9)];
        let length = if matches!(run, Some(0 | 0xff) | None) { 1 << random.usize(..5) } else { 1 };
        bytes.extend((0..length).map(|_| run.unwrap_or_else(|| random.u8(..))));
    }
    bytes.truncate(count);
    bytes
}

fn run(module: &Module, kernel: FunctionId) -> Result<Vec<u8>, Error> {
    let (mut random, mut interpreter) = (fastrand::Rng::with_seed(1), Interpreter::new(module));
    let [input, output] =
        [(); 2].map(|()| interpreter.allocate(&awkward_bytes(STRIDE * WORK_ITEMS as usize, &mut random)));
    let mut arguments = vec![input.to_le_bytes().to_vec(), output.to_le_bytes().to_vec()];
    let values = module.functions[kernel].kernel_arguments(&module.aggregates).skip(2);
    arguments.extend(values.map(|(_, layout)| (0..layout.size).map(|_| random.u8(..)).collect()));
    interpreter
        .launch(kernel, &Dispatch { grid: [1; 3], block: [WORK_ITEMS, 1, 1], dynamic_lds_bytes: 0, arguments })?;
    Ok(interpreter.buffer(output).to_vec())
}

pub fn assert_same_results(text: &str, processors: &[&str]) {
    let module = read(text);
    let kernels = module.functions.iter().filter(|(_, function)| function.is_kernel());
    let expect = |result: Result<Vec<u8>, Error>| result.unwrap_or_else(|error| panic!("{}", explain(&error, text)));
    let expected: Vec<_> = kernels.map(|(id, _)| (id, expect(run(&module, id)))).collect();
    assert!(!expected.is_empty());
    for processor in processors {
        let legal =
            lowered(&module, processor).unwrap_or_else(|error| panic!("{processor}: {}", explain(&error, text)));
        for (kernel, expected) in &expected {
            let actual = expect(run(&legal, *kernel));
            let difference = actual.iter().zip(expected).position(|(actual, expected)| actual != expected);
            assert_eq!(difference, None, "`{}` writes another byte on {processor}", module.functions[*kernel].name);
        }
    }
}
