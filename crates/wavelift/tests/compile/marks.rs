//! `wait.asyncmark` on gfx1250, held against the simulator, which faults on bytes that a transfer may still be filling.

use std::fmt::Write;

use wavelift::Launch;

use crate::{bytes, compile, compiler, words};

const SLOTS: usize = 24;

const HELPERS: &str = r#"
@lds = internal addrspace(3) global [24 x i32] poison, align 16

define internal void @load(ptr addrspace(1) %in, i32 %slot) alwaysinline {
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %slot
  %to = getelementptr i32, ptr addrspace(3) @lds, i32 %slot
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 0, i32 0)
  ret void
}

define internal void @load_in_callee(ptr addrspace(1) %in, i32 %slot) noinline {
  call void @load(ptr addrspace(1) %in, i32 %slot)
  ret void
}

; A tile of one dword.
define internal void @load_tensor(ptr addrspace(1) %in, i32 %slot) alwaysinline {
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %slot
  %to = getelementptr i32, ptr addrspace(3) @lds, i32 %slot
  %address = ptrtoint ptr addrspace(1) %from to i64
  %typed = or i64 %address, -9223372036854775808
  %wide = insertelement <2 x i64> <i64 1, i64 0>, i64 %typed, i32 1
  %dwords = bitcast <2 x i64> %wide to <4 x i32>
  %offset = ptrtoint ptr addrspace(3) %to to i32
  %first = insertelement <4 x i32> %dwords, i32 %offset, i32 1
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %first, <8 x i32> <i32 131072, i32 65536, i32 0, i32 65536, i32 0, i32 0, i32 0, i32 0>, i32 0)
  ret void
}

define internal void @report(ptr addrspace(1) %out, i32 %slot) alwaysinline {
  %from = getelementptr i32, ptr addrspace(3) @lds, i32 %slot
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %slot
  %word = load i32, ptr addrspace(3) %from
  store i32 %word, ptr addrspace(1) %to
  ret void
}
"#;

/// A kernel that reads each slot as soon as its marks allow, and the slots that it reads. `%skips` is true when it runs.
fn random_kernel(rng: &mut fastrand::Rng) -> (String, Vec<usize>) {
    let mut body = String::new();
    // The slots of each mark that is still open, and last those that have no mark yet.
    let (mut open, mut read) = (vec![Vec::new()], Vec::new());
    for slot in 0..SLOTS {
        let loader = ["load", "load", "load_tensor", "load_tensor", "load_in_callee"][rng.usize(..5)];
        let load = format!("call void @{loader}(ptr addrspace(1) %in, i32 {slot})");
        if rng.u8(..5) == 0 {
            _ = writeln!(
                body,
                "br i1 %skips, label %j{slot}, label %b{slot}\nb{slot}:\n{load}\nbr label %j{slot}\nj{slot}:"
            );
        } else {
            _ = writeln!(body, "{load}");
            open.last_mut().unwrap().push(slot);
        }
        if rng.bool() {
            body += "call void @llvm.amdgcn.asyncmark()\n";
            open.push(Vec::new());
        }
        if rng.u8(..3) == 0 {
            let left = rng.usize(..3);
            _ = writeln!(body, "call void @llvm.amdgcn.wait.asyncmark(i16 {left})");
            for slot in open.drain(..open.len().saturating_sub(left + 1)).flatten() {
                _ = writeln!(body, "call void @report(ptr addrspace(1) %out, i32 {slot})");
                read.push(slot);
            }
        }
    }
    let head = "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {\n\
                %word = load i32, ptr addrspace(1) %in\n%skips = icmp ne i32 %word, 0";
    (format!("{HELPERS}{head}\n{body}ret void\n}}"), read)
}

#[test]
fn a_wait_for_a_mark_ends_all_transfers_before_it() {
    let (mut rng, compiler) = (fastrand::Rng::with_seed(1), compiler("gfx1250", ""));
    let input: Vec<i32> = (1..=SLOTS as i32).collect();
    for _ in 0..40 {
        let (source, read) = random_kernel(&mut rng);
        let (mut given, mut output) = (bytes(&input), vec![0; 4 * SLOTS]);
        let object = compile(&compiler, &source);
        let outcome = Launch::new(&object, &[1], &[1]).buffer(&mut given).buffer(&mut output).run();
        outcome.unwrap_or_else(|error| panic!("{}\n{source}", error.report()));
        let expected = Vec::from_iter((0..SLOTS).map(|slot| if read.contains(&slot) { input[slot] } else { 0 }));
        assert_eq!(words(&output), expected, "{source}");
    }
}
