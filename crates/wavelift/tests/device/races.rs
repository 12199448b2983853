//! Races between workgroups. Each kernel runs with its two parts in either order, and must get the same verdict.

use wavelift::Device;

use crate::{PROCESSORS, first_line, load};

/// The first line of the fault, for the first part in workgroup 0 and then for it in workgroup 1. `%x` and `%y` point at
/// neighbouring bytes that start as zero, `%word` at the dword after them, and `%out` is the workgroup's own.
fn verdicts(processor: &str, first: &str, second: &str) -> [Option<String>; 2] {
    let [first, second] = [first, second].map(|part| part.replace("ptr", "ptr addrspace(1)"));
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %base, i32 %leader) {{
           %group = call i32 @llvm.amdgcn.workgroup.id.x()
           %lane = call i32 @llvm.amdgcn.workitem.id.x()
           %x = getelementptr i32, ptr addrspace(1) %base, i32 %lane
           %y = getelementptr i8, ptr addrspace(1) %x, i32 1
           %word = getelementptr i8, ptr addrspace(1) %x, i32 4
           %out = getelementptr [8 x i8], ptr addrspace(1) %x, i32 %group, i32 8
           %leads = icmp eq i32 %group, %leader
           br i1 %leads, label %first, label %second
         first:\n{first}\nret void\nsecond:\n{second}\nret void\n}}"
    );
    let device = Device::new();
    let kernel = load(&device, processor, &source).function("k").unwrap();
    [0u32, 1].map(|leader| {
        let run = |launch: wavelift::Launch| {
            launch.pointer(device.allocate("data", 24).unwrap()).value(leader.to_le_bytes()).threads(1).run()
        };
        run(kernel.launch(&[2], &[1]).allow_global_races()).unwrap();
        run(kernel.launch(&[2], &[1])).err().map(|fault| first_line(&fault).into())
    })
}

const LOAD: &str = "%v = load i8, ptr %x\n store i8 %v, ptr %out";
/// Keeps the compiler from dropping or forwarding the store before it.
const OPAQUE: &str = "call void asm sideeffect \"\", \"~{memory}\"()";

#[test]
fn races_are_found_in_either_order() {
    let twice = format!("store i8 2, ptr %x\n{OPAQUE}\nstore i8 1, ptr %x");
    let and_back = format!("store i8 2, ptr %x\n{OPAQUE}\nstore i8 0, ptr %x");
    let after_barrier =
        "fence syncscope(\"workgroup\") acq_rel\n call void @llvm.amdgcn.s.barrier()\n store i8 2, ptr %x";
    let cases = [
        ("store i8 1, ptr %x", "store i8 2, ptr %x"),
        ("store i8 0, ptr %x", "store i8 2, ptr %x"),
        ("store i8 1, ptr %x", &twice),
        ("store i8 1, ptr %x", after_barrier),
        ("store i16 256, ptr %x", "store i8 2, ptr %y"),
        ("store i8 1, ptr %x", LOAD),
        (&and_back, LOAD),
        ("store i32 0, ptr %word", "atomicrmw add ptr %word, i32 1 syncscope(\"agent\") monotonic"),
    ];
    for processor in PROCESSORS {
        for (first, second) in cases {
            let is_race = |verdict: Option<String>| verdict.is_some_and(|text| text.starts_with("a race between"));
            assert_eq!(verdicts(processor, first, second).map(is_race), [true; 2], "{processor}: {first} | {second}");
        }
    }
    let expected =
        ["loads byte 0 of data, which another has stored", "changes byte 0 of data, which another has loaded"];
    let expected = expected.map(|text| Some(format!("a race between workgroups: this one {text}")));
    assert_eq!(verdicts("gfx942", "store i8 1, ptr %x", LOAD), expected);
}

#[test]
fn what_gives_one_result_or_is_synchronised_is_no_race() {
    let own = format!("store i8 1, ptr %x\n{OPAQUE}\n{LOAD}");
    let publish = "store i8 1, ptr %x\n store atomic i32 1, ptr %word syncscope(\"agent\") release, align 4";
    let wait = |look: &str| {
        format!(
            "br label %spin\nspin: %seen = {look}\n %is_set = icmp ne i32 %seen, 0\n br i1 %is_set, label %go, label %spin\ngo: {LOAD}"
        )
    };
    let acquire = wait("load atomic i32, ptr %word syncscope(\"agent\") acquire, align 4");
    let (volatile, atomic) = (wait("load volatile i32, ptr %word"), wait("atomicrmw umax ptr %word, i32 0 monotonic"));
    let take_turn = |turn: u32| {
        format!("store atomic i32 {turn}, ptr %word seq_cst, align 4\n load atomic i32, ptr %word seq_cst, align 4")
    };
    let add = "atomicrmw add ptr %word, i32 1 syncscope(\"agent\") monotonic";
    let cases = [
        ("store i8 1, ptr %x", "store i16 1, ptr %x"),
        ("store i8 1, ptr %x", "store i8 2, ptr %y"),
        ("store i8 1, ptr %y", LOAD),
        ("store i8 0, ptr %x", LOAD),
        ("store i8 1, ptr %x", &own),
        ("store i8 1, ptr %x", "atomicrmw or ptr %x, i32 256 syncscope(\"agent\") monotonic"),
        ("store i8 1, ptr %x", "atomicrmw add ptr %y, i8 1 syncscope(\"agent\") monotonic"),
        (&take_turn(1), &take_turn(2)),
        (add, add),
        (publish, &acquire),
        (publish, &volatile),
        (publish, &atomic),
    ];
    for processor in PROCESSORS {
        for (first, second) in cases {
            assert_eq!(verdicts(processor, first, second), [None, None], "{processor}: {first} | {second}");
        }
    }
}

#[test]
fn a_race_names_its_variable_and_lane_and_can_be_passed_over() {
    let source = "@cells = protected addrspace(1) global [2048 x i32] zeroinitializer
        define amdgpu_kernel void @overlap() {
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %back = mul i32 %group, -1021
          %start = add i32 %back, 1021
          %index = add i32 %start, %lane
          %cell = getelementptr i32, ptr addrspace(1) @cells, i32 %index
          store i32 %group, ptr addrspace(1) %cell
          ret void
        }";
    let device = Device::new();
    let module = load(&device, "gfx942", source);
    let kernel = module.function("overlap").unwrap();
    let fault = kernel.launch(&[2], &[1024]).threads(1).run().unwrap_err();
    assert!(fault.message().contains("changes byte 4084 of `cells`"), "{fault}");
    assert!(fault.message().ends_with("workgroup 1,0,0, wave 15, lane 61 (work-item 1021,0,0)"), "{fault}");
    assert_eq!(kernel.launch(&[2], &[1024]).threads(1).keep_going().run().unwrap().warnings().len(), 1);
    assert_eq!(crate::words(&device, module.variable("cells").unwrap().address + 4080, 5), [1, 1, 1, 1, 0]);
}

#[test]
fn a_fault_names_the_race_that_came_before_it() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          store i32 %group, ptr addrspace(1) %out
          %own = getelementptr i32, ptr addrspace(1) %out, i32 %group
          store volatile i32 0, ptr addrspace(1) %own
          ret void
        }";
    let kernel = load(&Device::new(), "gfx942", source).function("k").unwrap();
    let fault = kernel.launch(&[3], &[1]).input(&[0; 8]).threads(1).run().unwrap_err();
    assert!(first_line(&fault).ends_with("past the end of argument 0 `out` (8 bytes)"), "{fault}");
    assert!(fault.related()[0].message().starts_with("it may follow from a race between workgroups"));
}
