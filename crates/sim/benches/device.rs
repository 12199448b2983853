//! What a device costs around its kernels: loading, launching, allocating, and looking for races.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use wavelift_isa::Target;
use wavelift_sim::{Argument, Device, Dispatch, Module};

const KERNELS: usize = 2000;
const ALLOCATIONS: u32 = 50_000;
const ITEMS: u32 = 1 << 22;

/// Each work-item doubles its own dword.
const DOUBLE: &str =
    "global_load_dword v1, v0, s[0:1]\ns_waitcnt 0\nv_add_u32 v1, v1, v1\nglobal_store_dword v0, v1, s[0:1]";
/// Each work-item follows its own pointer.
const FOLLOW: &str =
    "v_add_u32 v0, v0, v0\nglobal_load_dwordx2 v[0:1], v0, s[0:1]\ns_waitcnt 0\nglobal_load_dword v0, v[0:1], off";

/// `body` finds the one argument in `s[0:1]`, and in `v0` four times its number among workgroups of 256.
fn kernel(name: &str, body: &str) -> String {
    format!(
        ".text\n.p2align 8\n.type {name},@function\n{name}:
         s_load_dwordx2 s[0:1], s[0:1], 0\nv_lshl_add_u32 v0, s2, 8, v0\nv_lshlrev_b32 v0, 2, v0\ns_waitcnt 0
         {body}\ns_endpgm\n.fill 1024, 4, 0xbf800000
         .rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_user_sgpr_kernarg_segment_ptr 1
         .amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 4\n.amdhsa_accum_offset 4\n.end_amdhsa_kernel\n"
    )
}

/// Prints the shortest time that `work` takes for each of its `count` parts.
fn measure(what: &str, rounds: u32, count: u32, mut work: impl FnMut()) {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed() / count
    };
    println!("{:>10.1?}  {what}", (0..rounds).map(time).min().expect("there are rounds"));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let body = |number| if number == 0 { FOLLOW } else { DOUBLE };
    let source: String = (0..KERNELS).map(|number| kernel(&format!("k{number}"), body(number))).collect();
    let options = wavelift_asm::Options::new(Target::parse("gfx942", "")?);
    let code = wavelift_asm::assemble("k.s", source.as_bytes(), &options).object.expect("it assembles").link()?;
    let device = Arc::new(Device::default());
    let load = || Module::load(device.clone(), "the module", &code).expect("it loads");
    measure(&format!("load {KERNELS} kernels in {} MB", code.len() >> 20), 5, 1, || drop(load()));

    let allocate = |bytes| device.allocate("memory".into(), bytes).expect("there is room");
    measure("allocate and free 16 GiB", 100, 1, || device.free(allocate(16 << 30)).expect("it was allocated"));
    let (module, pointers) = (load(), allocate(8 * u64::from(ALLOCATIONS)));
    let small: Vec<u8> = (0..ALLOCATIONS).flat_map(|_| allocate(64).to_le_bytes()).collect();
    device.write(pointers, &small)?;
    let launch = |kernel, address, items: u32, check_global_races| {
        let mut dispatch = Dispatch {
            grid: vec![items / 256],
            block: vec![256],
            arguments: vec![Argument::Pointer(address)],
            threads: Some(NonZeroUsize::MIN),
            check_global_races,
            ..Dispatch::default()
        };
        module.launch(kernel, &mut dispatch).expect("the kernel is correct");
    };
    measure(&format!("follow a pointer into one of {ALLOCATIONS} allocations"), 5, ALLOCATIONS, || {
        launch(0, pointers, ALLOCATIONS, true)
    });

    let items = allocate(4 * u64::from(ITEMS));
    measure("launch 256 work-items", 1000, 1, || launch(1, items, 256, true));
    for (what, checks) in [("with", true), ("without", false)] {
        device.fill(items, &0x0101_0101u32.to_le_bytes(), ITEMS.into())?;
        measure(&format!("double 16 MiB of dwords {what} the search for races"), 7, 1, || {
            launch(1, items, ITEMS, checks)
        });
    }
    Ok(())
}
