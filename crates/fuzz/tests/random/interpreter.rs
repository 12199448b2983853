//! The interpreter by itself, against results worked out by hand.

use wavelift::Target;
use wavelift_fuzz::{Case, Setup, Stage};
use wavelift_ir::{Dispatch, Interpreter};

const HEAD: &str = "target triple = \"amdgcn-amd-amdhsa\"
    define amdgpu_kernel void @fuzz(ptr addrspace(1) %out, ptr %b, ptr %c, ptr %d) {
    entry:
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %own = getelementptr i32, ptr addrspace(1) %out, i32 %id";

/// Each work-item's `%result`, in waves of 32.
fn results(work_items: u32, body: &str) -> Vec<u32> {
    let text = format!("{HEAD}\n{body}\nstore i32 %result, ptr addrspace(1) %own\nret void\n}}");
    let module = wavelift_reader::read(text.as_bytes()).unwrap();
    let kernel = module.functions.keys().find(|&id| module.functions[id].is_kernel()).unwrap();
    let mut interpreter = Interpreter::new(&module);
    interpreter.wave_size = 32;
    let out = interpreter.allocate(&vec![0; 4 * work_items as usize]);
    let arguments = vec![out.to_le_bytes().to_vec(); 4];
    interpreter
        .launch(kernel, &Dispatch { grid: [1; 3], block: [work_items, 1, 1], dynamic_lds_bytes: 0, arguments })
        .unwrap();
    interpreter.buffer(out).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn lanes_keep_what_they_saw_on_their_last_trip_and_meet_after_the_loop() {
    let body = "br label %loop
        loop:
          %trip = phi i32 [0, %entry], [%next, %loop]
          %inside = call i32 @llvm.amdgcn.ballot.i32(i1 true)
          %next = add i32 %trip, 1
          %leaves = icmp eq i32 %trip, %id
          br i1 %leaves, label %after, label %loop
        after:
          %outside = call i32 @llvm.amdgcn.ballot.i32(i1 true)
          %high = shl i32 %outside, 4
          %result = or i32 %high, %inside";
    assert_eq!(results(4, body), [0xff, 0xfe, 0xfc, 0xf8]);
}

#[test]
fn lanes_meet_after_a_cycle_with_two_entries() {
    let body = "%odd = trunc i32 %id to i1
          br i1 %odd, label %left, label %right
        left:
          %here = phi i32 [%id, %entry], [%less, %right]
          %leaves = icmp slt i32 %here, 1
          br i1 %leaves, label %after, label %right
        right:
          %there = phi i32 [%id, %entry], [%here, %left]
          %less = sub i32 %there, 1
          br label %left
        after:
          %result = call i32 @llvm.amdgcn.ballot.i32(i1 true)";
    assert_eq!(results(5, body), [31; 5]);
}

#[test]
fn a_buffer_reads_as_zero_beyond_its_records() {
    let body = "store i32 7, ptr addrspace(1) %own
        %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 8, i32 0)
        %offset = mul i32 %id, 4
        %result = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)";
    assert_eq!(results(4, body), [7, 7, 0, 0]);
}

/// The first wave waits at the barrier before the second has stored.
#[test]
fn a_barrier_lets_the_next_wave_run() {
    let body = "store i32 %id, ptr addrspace(1) %own
        call void @llvm.amdgcn.s.barrier()
        %last = getelementptr i32, ptr addrspace(1) %out, i32 32
        %result = load i32, ptr addrspace(1) %last";
    assert_eq!(results(33, body), [32; 33]);
}

#[test]
fn a_race_is_blamed_on_the_program() {
    // The compiler refuses the last intrinsic on this processor, so there is a fault to be blamed.
    let text = format!(
        "; seed 0, 65 work-items\n{HEAD}
          %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 0, i32 %id)
          store i32 %moved, ptr addrspace(1) %out
          ret void
        }}"
    );
    let setups = Setup::each_level(Target::new("gfx700", "").unwrap(), Stage::Machine);
    let fault = Case::new(text).unwrap().judge(&setups).unwrap_err();
    assert!(fault.stage == Stage::Source && fault.message.starts_with("a race"), "{fault}");
}
