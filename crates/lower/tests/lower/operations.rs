//! Every operation at awkward types, and random chains of them, on operands from memory.

use crate::harness::{STRIDE, assert_same_results};
use std::collections::BTreeSet;
use std::fmt::Write;

const PROCESSORS: [&str; 2] = ["gfx600", "gfx942"];

/// Each makes `%r` from `%a`, `%b` and `%c`, all of type `T`. `B` is that shape of `i1`, `W` the width of a lane,
/// `K` some constant and `S` one below the width. `@name` calls an intrinsic on `T`.
const OPERATIONS: &[&str] = &[
    "%r = add T %a, %b",
    "%r = sub T %a, %b",
    "%r = mul T %a, %b",
    "%r = add T %a, K",
    "%r = mul T %a, K",
    "%r = and T %a, K",
    "%r = or T %a, K",
    "%r = and T %a, %b",
    "%r = or T %a, %b",
    "%r = xor T %a, %b",
    "%r = shl T %a, S",
    "%r = lshr T %a, S",
    "%r = ashr T %a, S",
    "%x = shl T %a, S; %y = lshr T %b, S; %r = or T %x, %y",
    "%x = shl T %a, S; %r = ashr T %x, S",
    "%n = urem T %b, W; %r = shl T %a, %n",
    "%n = urem T %b, W; %r = lshr T %a, %n",
    "%n = urem T %b, W; %r = ashr T %a, %n",
    "%n = urem T %b, W; %r = @ushl.sat(T %a, T %n)",
    "%n = urem T %b, W; %r = @sshl.sat(T %a, T %n)",
    "%r = @fshl(T %a, T %b, T %c)",
    "%r = @fshr(T %a, T %b, T %c)",
    "%r = @fshl(T %a, T %a, T %c)",
    "%r = @fshl(T %a, T %b, T S)",
    "%r = @smin(T %a, T %b)",
    "%r = @smax(T %a, T K)",
    "%r = @umin(T %a, T K)",
    "%r = @umax(T %a, T %b)",
    "%r = @abs(T %a, i1 false)",
    "%r = @uadd.sat(T %a, T %b)",
    "%r = @sadd.sat(T %a, T %b)",
    "%r = @usub.sat(T %a, T %b)",
    "%r = @ssub.sat(T %a, T %b)",
    "%r = @ctlz(T %a, i1 false)",
    "%r = @cttz(T %a, i1 false)",
    "%r = @ctpop(T %a)",
    "%r = @bitreverse(T %a)",
    "%r = freeze T %a",
    "%t = icmp eq T %a, %b; %r = sext B %t to T",
    "%t = icmp ne T %a, K; %r = zext B %t to T",
    "%t = icmp slt T %a, %b; %r = select B %t, T %b, T %c",
    "%t = icmp sgt T %a, K; %r = select B %t, T K, T %c",
    "%t = icmp ule T %a, %b; %r = select B %t, T %c, T %a",
    "%t = icmp ult T %a, K; %r = select B %t, T %c, T %a",
    "%t = icmp ugt T %a, %b; %x = sub T %a, %b; %y = sub T %b, %a; %r = select B %t, T %x, T %y",
    "%t = icmp slt T %a, %b; %x = sub T %a, %b; %y = sub T %b, %a; %r = select B %t, T %y, T %x",
    "%t = trunc T %a to B; %r = select B %t, T %b, T %c",
];

struct Shape {
    lanes: Option<u32>,
    width: u32,
}

impl Shape {
    fn of(&self, width: u32) -> String {
        self.lanes.map_or(format!("i{width}"), |lanes| format!("<{lanes} x i{width}>"))
    }

    fn suffix(&self) -> String {
        self.lanes.map_or(format!("i{}", self.width), |lanes| format!("v{lanes}i{}", self.width))
    }

    fn constant(&self, bits: u128) -> String {
        let signed = (bits << (128 - self.width)) as i128 >> (128 - self.width);
        self.lanes.map_or(signed.to_string(), |_| format!("splat (i{} {signed})", self.width))
    }
}

#[derive(Default)]
struct Source {
    kernels: String,
    declarations: BTreeSet<String>,
}

impl Source {
    /// A kernel that applies each step to the last three results, and stores the last.
    fn kernel(&mut self, shape: &Shape, steps: &[String], random: &mut fastrand::Rng) {
        let (ty, name) = (shape.of(shape.width), steps.join("; ").replace('%', ""));
        let mut text = format!(
            "define amdgpu_kernel void @\"{ty}: {name} ({})\"(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              %offset = mul i32 %id, {STRIDE}
              %from = getelementptr i8, ptr addrspace(1) %in, i32 %offset
              %to = getelementptr i8, ptr addrspace(1) %out, i32 %offset\n",
            self.kernels.len()
        );
        for index in 0..3 {
            let (base, align) = (if random.u8(..4) == 0 { "%in" } else { "%from" }, 1 << random.u32(..5));
            _ = writeln!(text, "%p{index} = getelementptr i8, ptr addrspace(1) {base}, i32 {}", 64 * index);
            _ = writeln!(text, "%r{index} = load {ty}, ptr addrspace(1) %p{index}, align {align}");
        }
        for (step, index) in steps.iter().zip(3..) {
            for line in step.split("; ") {
                text += &self.instruction(shape, line, index, random);
            }
        }
        _ = writeln!(text, "store {ty} %r{}, ptr addrspace(1) %to, align {}", steps.len() + 2, 1 << random.u32(..5));
        self.kernels += &(text + "ret void\n}\n");
    }

    fn instruction(&mut self, shape: &Shape, template: &str, index: usize, random: &mut fastrand::Rng) -> String {
        let (ty, mut text, mut letters) = (shape.of(shape.width), String::new(), template.chars());
        while let Some(letter) = letters.next() {
            text += &match letter {
                'T' => ty.clone(),
                'B' => shape.of(1),
                'W' => shape.constant(shape.width.into()),
                'S' => shape.constant((random.u32(..shape.width) & [!0, !7, !31][random.usize(..3)]).into()),
                'K' => {
                    let ones = u128::MAX >> (128 - 8 * random.u32(1..=shape.width.div_ceil(8)));
                    shape.constant([ones, !ones, ones ^ ones >> 8, random.u128(..) & ones][random.usize(..4)])
                }
                '%' => match letters.next().unwrap() {
                    operand @ 'a'..='c' => format!("%r{}", index - 1 - (operand as usize - 'a' as usize)),
                    name => format!("%{name}{index}"),
                },
                '@' => {
                    let name: String = letters.by_ref().take_while(|&letter| letter != '(').collect();
                    let types = letters.as_str().split(", ").map(|it| if it.starts_with('T') { &ty } else { "i1" });
                    let callee = format!("{} @llvm.{name}.{}(", self.result(shape, &name), shape.suffix());
                    self.declarations.insert(format!("declare {callee}{})\n", types.collect::<Vec<_>>().join(", ")));
                    format!("call {callee}")
                }
                other => other.into(),
            };
        }
        text + "\n"
    }

    fn result(&self, shape: &Shape, intrinsic: &str) -> String {
        let ty = shape.of(shape.width);
        if intrinsic.ends_with("overflow") { format!("{{{ty}, {}}}", shape.of(1)) } else { ty }
    }

    fn check(self) {
        let declarations: String = self.declarations.into_iter().collect();
        assert_same_results(
            &(self.kernels + &declarations + "declare i32 @llvm.amdgcn.workitem.id.x()\n"),
            &PROCESSORS,
        );
    }
}

fn operations(shape: &Shape) -> Vec<String> {
    let mut all: Vec<String> = OPERATIONS.iter().map(|&operation| operation.into()).collect();
    all.extend(["uadd", "sadd", "usub", "ssub", "umul", "smul"].map(|name| {
        format!(
            "%p = @{name}.with.overflow(T %a, T %b); %x = extractvalue {{T, B}} %p, 0; \
             %t = extractvalue {{T, B}} %p, 1; %y = zext B %t to T; %r = xor T %x, %y"
        )
    }));
    for (width, extension) in [7, 8, 16, 32, 64].into_iter().zip(["zext", "sext"].into_iter().cycle()) {
        let other = shape.of(width);
        all.extend(
            (width < shape.width).then(|| format!("%x = trunc T %a to {other}; %r = {extension} {other} %x to T")),
        );
    }
    all.extend(shape.width.is_multiple_of(16).then(|| "%r = @bswap(T %a)".into()));
    if let Some(lanes) = shape.lanes {
        let lane = format!("i{}", shape.width);
        let index = format!("%e = extractelement T %c, i32 0; %n = urem {lane} %e, {lanes}");
        all.push(format!("{index}; %x = extractelement T %b, {lane} %n; %r = insertelement T %a, {lane} %x, i32 1"));
        all.push(format!("{index}; %r = insertelement T %a, {lane} %e, {lane} %n"));
        let mask: Vec<String> = (0..lanes).map(|lane| format!("i32 {}", (3 * lane + 1) % (2 * lanes))).collect();
        all.push(format!("%r = shufflevector T %a, T %b, <{lanes} x i32> <{}>", mask.join(", ")));
        all.push(format!("%e = extractelement T %c, i32 0; %t = trunc {lane} %e to i1; %r = select i1 %t, T %a, T %b"));
    }
    all
}

fn scalars(widths: &[u32]) -> Vec<Shape> {
    widths.iter().map(|&width| Shape { lanes: None, width }).collect()
}

fn vectors(shapes: &[(u32, u32)]) -> Vec<Shape> {
    shapes.iter().map(|&(lanes, width)| Shape { lanes: Some(lanes), width }).collect()
}

fn check_each(shapes: &[Shape]) {
    let (mut source, mut random) = (Source::default(), fastrand::Rng::with_seed(2));
    for shape in shapes {
        operations(shape).into_iter().for_each(|operation| source.kernel(shape, &[operation], &mut random));
    }
    source.check();
}

#[test]
fn scalars_of_every_holder() {
    check_each(&scalars(&[8, 16, 24, 32, 40, 64, 96, 128]));
}

#[test]
fn vectors_packed_or_not() {
    check_each(&vectors(&[(5, 8), (3, 16), (4, 24), (2, 64), (8, 5)]));
}

/// Here known and demanded bits come into play. `WAVELIFT_SEED` tries other chains.
#[test]
fn random_chains() {
    let seed = std::env::var("WAVELIFT_SEED").map_or(3, |seed| seed.parse().unwrap());
    let (mut source, mut random) = (Source::default(), fastrand::Rng::with_seed(seed));
    for shape in scalars(&[16, 32, 32, 64, 64, 64, 72]).iter().chain(&vectors(&[(4, 8), (2, 16)])) {
        let all = operations(shape);
        for _ in 0..40 {
            // The first operations are those that the rules know most about.
            let among = |random: &mut fastrand::Rng| if random.bool() { 15 } else { all.len() };
            let pick = |_| {
                let count = among(&mut random);
                all[random.usize(..count)].clone()
            };
            let steps: Vec<String> = (0..6).map(pick).collect();
            source.kernel(shape, &steps, &mut random);
        }
    }
    source.check();
}
