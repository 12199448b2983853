//! Allocations, the host's ranges, and modules.
#![expect(unsafe_code, reason = "the tests map their own arrays")]

use wavelift::{Access, AllocationKind, Assembler, Device, FailureKind, Launch, Mapping};

use crate::{PROCESSORS, cause, first_line, load, words};

const KERNELS: &str = r#"
@count = protected addrspace(1) global i32 5
define amdgpu_kernel void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %lane
  %target = getelementptr i32, ptr addrspace(1) %to, i32 %lane
  %value = load i32, ptr addrspace(1) %source
  store i32 %value, ptr addrspace(1) %target
  ret void
}
define amdgpu_kernel void @follow(ptr addrspace(1) %holder) {
  %pointer = load ptr, ptr addrspace(1) %holder
  %old = atomicrmw add ptr addrspace(1) @count, i32 1 monotonic
  store i32 %old, ptr %pointer
  ret void
}
define amdgpu_kernel void @add_half(ptr addrspace(1) %half) {
  atomicrmw add ptr addrspace(1) %half, i16 3 monotonic
  ret void
}
define amdgpu_kernel void @add_word(ptr addrspace(1) %word) {
  atomicrmw add ptr addrspace(1) %word, i32 65536 monotonic
  ret void
}"#;

fn map<T>(device: &Device, name: &str, items: *mut [T], access: Access) -> Mapping {
    unsafe { device.map(name, items.cast(), items.len() * size_of::<T>(), access) }.unwrap()
}

#[test]
fn the_host_reads_writes_copies_and_fills() {
    let device = Device::new();
    let address = device.allocate("a", 10_000).unwrap();
    device.fill(address + 1, &[1, 2, 3], 3333).unwrap();
    device.write(address, &[9]).unwrap();
    device.copy(address + 2, address, 4).unwrap();
    let seen = unsafe { std::slice::from_raw_parts(address as *const u8, 10_000) };
    assert_eq!((&seen[..8], &seen[9_997..]), (&[9, 1, 9, 1, 2, 3, 3, 1][..], &[1, 2, 3][..]));
    let found = device.allocation_at(address + 9_999).unwrap();
    assert_eq!((found.address, found.bytes, found.kind), (address, 10_000, AllocationKind::Allocated));
    assert_eq!(device.allocation_at(address + 10_000), None);
    assert!(cause(device.write(address + 9_999, &[0; 2])).ends_with("1 byte past the end of a (10000 bytes)"));
    assert!(cause(device.fill(address, &[0; 2], u64::MAX)).contains("past the end of a"));
    assert_eq!(cause(device.free(address + 4)), "byte 4 of a is not the start of an allocation");
    device.free(address).unwrap();
    assert_eq!(cause(device.free(address)), "byte 0 of a has been freed already");
    assert!(cause(device.allocate("all", u64::MAX)).starts_with("there is not enough memory for all"));
    device.free(device.allocate("nothing", 0).unwrap()).unwrap();
    drop(unsafe { device.map("an empty tensor", std::ptr::null(), 0, Access::ReadWrite) }.unwrap());
}

#[test]
fn pointers_lie_in_buffers_and_variables_last() {
    let device = Device::new();
    let module = load(&device, "gfx1100", KERNELS);
    let (follow, count) = (module.function("follow").unwrap(), module.variable("count").unwrap());
    let (holder, target) = (device.allocate("holder", 8).unwrap(), device.allocate("target", 4 << 30).unwrap());
    device.write(holder, &(target + (3 << 30)).to_le_bytes()).unwrap();
    follow.launch(&[1], &[1]).pointer(holder).run().unwrap();
    follow.launch(&[1], &[1]).packed_arguments(&holder.to_le_bytes()).run().unwrap();
    assert_eq!((words(&device, target + (3 << 30), 1), words(&device, count.address, 1)), (vec![6], vec![7]));
    let short = follow.launch(&[1], &[1]).packed_arguments(&[0; 7]).run();
    assert_eq!(cause(short), "kernel `follow` takes 8 bytes of arguments, and was given 7");
    let wrong = follow.launch(&[1], &[1]).value([0]).named("x").try_run().unwrap_err();
    assert!(wrong.kind == FailureKind::Refused && wrong.diagnostic.message().starts_with("argument 0 `x` of kernel"));

    device.free(target).unwrap();
    let fault = follow.launch(&[1], &[1]).pointer(holder).run().unwrap_err();
    assert_eq!(first_line(&fault), "an access to byte 3221225472 of target, which has been freed");
    assert_eq!((fault.file(), fault.line()), (Some("test.ll"), Some(14)));
    assert_eq!(cause(module.variable("cuont")), "there is no variable `cuont`; did you mean `count`?");
    module.unload().unwrap();
    assert_eq!(cause(follow.launch(&[1], &[1]).pointer(holder).run()), "the module has been unloaded");
    assert_eq!(device.allocation_at(count.address), None);
}

#[test]
fn views_of_one_array_overlap_and_are_unmapped_apart() {
    let (device, mut array) = (Device::new(), [1u32, 2, 3, 4, 5, 6]);
    let copy = load(&device, "gfx942", KERNELS).function("copy").unwrap();
    let view = |first: usize, count: usize, start: *mut u32| {
        std::ptr::slice_from_raw_parts_mut(start.wrapping_add(first), count)
    };
    let start = array.as_mut_ptr();
    let whole = map(&device, "whole", view(0, 6, start), Access::ReadOnly);
    let tail = map(&device, "tail", view(3, 3, start), Access::ReadWrite);
    let (first, last) = (whole.address(), tail.address());
    let run = |to, from, lanes| copy.launch(&[1], &[lanes]).pointer(to).pointer(from).run();
    run(last, first + 4, 3).unwrap();
    assert_eq!(cause(run(first, last, 1)), "a store to byte 0 of whole, which is read-only");
    assert_eq!(cause(device.write(first, &[0])), "a store to byte 0 of whole, which is read-only");
    drop(whole);
    assert!(cause(run(last, first, 1)).ends_with("12 bytes before the start of tail (12 bytes)"));
    drop(tail);
    let stray = copy.launch(&[1], &[1]).pointer(last).pointer(last).try_run().unwrap_err();
    assert_eq!((stray.stray_address, array), (Some(last), [1, 2, 3, 2, 3, 4]));
}

#[test]
fn a_launch_that_keeps_going_warns_once_and_leaves_the_neighbours_alone() {
    let (device, mut array) = (Device::new(), [7u32; 8]);
    let copy = load(&device, "gfx1201", KERNELS).function("copy").unwrap();
    let (source, target) = array.split_at_mut(4);
    let from = map(&device, "from", &mut source[..2], Access::ReadOnly);
    let to = map(&device, "to", &mut target[..3], Access::ReadWrite);
    let run = || copy.launch(&[1], &[4]).pointer(to.address()).pointer(from.address()).keep_going().run().unwrap();
    let (first, second) = (run(), run());
    assert_eq!(first.warnings().iter().map(|warning| warning.line().unwrap()).collect::<Vec<_>>(), [7, 8]);
    assert_eq!((second.warnings(), array), (&[][..], [7, 7, 7, 7, 7, 7, 0, 7]));
    let null = copy.launch(&[1], &[1]).null().null().keep_going().run();
    assert_eq!(cause(null), "address 0x0 is in no buffer");
}

#[test]
fn an_access_that_is_partly_outside_keeps_the_bytes_inside() {
    let source = "@shared = addrspace(3) global [12 x i8] poison, align 16
        define amdgpu_kernel void @wide(ptr addrspace(1) %to, ptr addrspace(1) %from) {
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %source = getelementptr <4 x i32>, ptr addrspace(1) %from, i32 %lane
          %cell = getelementptr <4 x i32>, ptr addrspace(3) @shared, i32 %lane
          %loaded = load <4 x i32>, ptr addrspace(1) %source
          store volatile <4 x i32> %loaded, ptr addrspace(3) %cell
          %again = load volatile <4 x i32>, ptr addrspace(3) %cell
          store <4 x i32> %again, ptr addrspace(1) %to
          ret void
        }";
    let (kernel, mut to) = (load(&Device::new(), "gfx942", source).function("wide").unwrap(), [9; 14]);
    let statistics = kernel.launch(&[1], &[1]).buffer(&mut to).input(&[1; 10]).keep_going().run().unwrap();
    assert_eq!((statistics.warnings().len(), to), (4, [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0]));
}

#[test]
fn a_narrow_atomic_may_reach_the_ends_of_its_dword() {
    #[repr(align(4))]
    struct Halves([u16; 4]);
    for processor in PROCESSORS {
        let (device, mut halves) = (Device::new(), Halves([1, 2, 3, 4]));
        let module = load(&device, processor, KERNELS);
        let middle = map(&device, "middle", &mut halves.0[1..3], Access::ReadWrite);
        let run = |kernel, offset| {
            let function = module.function(kernel).unwrap();
            function.launch(&[3], &[2]).pointer(middle.address() + offset).run()
        };
        run("add_half", 0).and(run("add_half", 2)).unwrap();
        assert!(cause(run("add_half", 4)).contains("past the end of middle"), "{processor}");
        assert!(cause(run("add_word", 2)).contains("2 bytes past the end of middle"), "{processor}");
        let spare = device.allocate("spare", 8).unwrap();
        let copy = module.function("copy").unwrap();
        let plain = copy.launch(&[1], &[1]).pointer(spare).pointer(middle.address() + 2).run();
        assert!(cause(plain).contains("2 bytes past the end of middle"), "{processor}");
        assert_eq!(halves.0, [1, 20, 21, 4]);
    }
}

#[test]
fn threads_share_a_device() {
    let device = Device::new();
    let module = load(&device, "gfx90a", KERNELS);
    let work = || {
        for _ in 0..50 {
            let cell = device.allocate("cell", 16).unwrap();
            device.write(cell, &(cell + 8).to_le_bytes()).unwrap();
            module.function("follow").unwrap().launch(&[1], &[1]).pointer(cell).run().unwrap();
            device.free(cell).unwrap();
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    assert_eq!(words(&device, module.variable("count").unwrap().address, 1), [205]);
}

#[test]
fn constructors_of_the_ir_run_on_loading() {
    let source = "@state = protected addrspace(1) global i32 0
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @set, ptr null}]
        define internal void @set() {
          store i32 3, ptr addrspace(1) @state
          ret void
        }";
    let device = Device::new();
    let module = load(&device, "gfx1201", source);
    assert_eq!(words(&device, module.variable("state").unwrap().address, 1), [3]);
}

#[test]
fn constructors_run_first_and_destructors_last() {
    let kernel = |name: &str, body: &str| {
        format!(
            ".text\n.p2align 8\n.globl {name}\n.type {name},@function\n{name}:
             s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, state@rel32@lo+4\ns_addc_u32 s1, s1, state@rel32@hi+12
             s_load_b32 s2, s[0:1]\ns_waitcnt 0\n{body}\nv_mov_b32 v1, s2\nglobal_store_b32 v0, v1, s[0:1]\ns_endpgm
             .rodata\n.p2align 6\n.amdhsa_kernel {name}
             .amdhsa_next_free_vgpr 2\n.amdhsa_next_free_sgpr 4\n.end_amdhsa_kernel\n"
        )
    };
    let source = [
        ".data\n.type state,@object\nstate: .long 0\n.size state, 4\n".into(),
        kernel("amdgcn.device.init", "s_mov_b32 s2, 20"),
        kernel("twice", "s_add_u32 s2, s2, s2"),
        kernel("amdgcn.device.fini", "s_cmp_eq_u32 s2, 40\ns_cbranch_scc0 1\ns_trap 2"),
    ];
    let code = Assembler::new().target("gfx1100".parse().unwrap()).assemble("a.s", source.concat().as_bytes()).unwrap();
    let device = Device::new();
    let module = device.load(&code).unwrap();
    assert_eq!(words(&device, module.variable("state").unwrap().address, 1), [20]);
    module.function("twice").unwrap().launch(&[1], &[1]).run().unwrap();
    for fault in [module.unload().unwrap_err(), Launch::new(&code, &[1], &[1]).run().unwrap_err()] {
        assert!(fault.message().contains("trapped\n  at amdgcn.device.fini"), "{fault}");
    }
}
