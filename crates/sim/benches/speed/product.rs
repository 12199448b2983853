//! How many wave instructions one core runs in a second, on a tiled f32 matrix product with every check on.
//!
//! The same product in plain Rust on the same core gives a ratio that depends less on the machine.

use std::hint::black_box;
use std::num::NonZeroUsize;

use wavelift_isa::Target;
use wavelift_sim::{Argument, Dispatch};

use crate::{assemble, best_time};

const SIDE: usize = 512;
const TILE: usize = 64;
const ROUNDS: usize = 7;

fn on_host(a: &[f32], b: &[f32]) -> Vec<f32> {
    let mut product = vec![0.0; SIDE * SIDE];
    for (row, sums) in product.chunks_mut(SIDE).enumerate() {
        for (a, b) in a.chunks(SIDE).zip(b.chunks(SIDE)) {
            sums.iter_mut().zip(b).for_each(|(sum, b)| *sum += a[row] * b);
        }
    }
    product
}

pub fn run() {
    let target = Target::parse("gfx1100", "").expect("the processor exists");
    let code = assemble(include_str!("matmul.s"), target);
    let mut random = fastrand::Rng::with_seed(1);
    let [a, b] = [(); 2].map(|()| (0..SIDE * SIDE).map(|_| random.f32() - 0.5).collect::<Vec<_>>());
    let inputs = [&a, &b].map(|matrix| matrix.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    let (mut product, mut instructions) = (vec![0; 4 * SIDE * SIDE], 0);
    let simulated = best_time(ROUNDS, || {
        let [a, b] = inputs.each_ref().map(|bytes| Argument::Input(bytes));
        let dispatch = Dispatch {
            grid: vec![(SIDE / TILE) as u32; 2],
            block: vec![16, 16],
            arguments: vec![a, b, Argument::Buffer(&mut product), Argument::Value((SIDE as u32).to_le_bytes().into())],
            threads: Some(NonZeroUsize::MIN),
            ..Dispatch::default()
        };
        instructions = wavelift_sim::run(&code, dispatch).expect("the kernel is correct").instructions;
    });
    let native = best_time(ROUNDS, || drop(black_box(on_host(&a, &b))));
    let mut pairs = product.as_chunks().0.iter().zip(on_host(&a, &b));
    assert!(pairs.all(|(&bytes, expected)| (f32::from_le_bytes(bytes) - expected).abs() < 1e-3));
    println!("{:.1} million wave instructions a second in the f32 product", instructions as f64 / simulated / 1e6);
    println!("{:.1} times as long as the same product in plain Rust", simulated / native);
}
