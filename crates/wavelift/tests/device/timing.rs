//! The cycles of loops and launches, for code that is simple enough to time by hand.

use wavelift::Bottleneck::*;
use wavelift::{Assembler, CodeObject, Estimate, Launch, Loop};

/// A kernel `k` whose first argument is a pointer, and which is given so many VGPRs.
fn kernel(processor: &str, vgprs: u32, body: &str) -> CodeObject {
    let shares_file = matches!(processor, "gfx90a" | "gfx942" | "gfx950");
    let source = format!(
        ".globl k\n.p2align 8\n.type k,@function\nk:\n{body}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
         .amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 16\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n\
         .amdhsa_kernarg_size 8\n{}\n.end_amdhsa_kernel",
        if shares_file { ".amdhsa_accum_offset 32" } else { "" }
    );
    let assembled = Assembler::new().target(processor.parse().unwrap()).line_table(true).assemble("k.s", source);
    assembled.unwrap_or_else(|error| panic!("{}", error.report()))
}

fn only_loop(processor: &str, vgprs: u32, body: &str) -> Loop {
    let code = kernel(processor, vgprs, &format!(".Lagain:\n{body}\ns_cbranch_scc1 .Lagain"));
    let [only] = code.loops(Some(256), 0).unwrap().try_into().unwrap();
    only
}

const PRODUCT: &str = "v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[0:15]\n";

#[test]
fn vector_work_hides_under_products_unless_it_is_packed() {
    let time = |filler: &str| only_loop("gfx942", 512, &format!("{PRODUCT}{filler}{PRODUCT}").repeat(4));
    let plain = time(&"v_mul_f32 v20, v21, v22\n".repeat(6));
    assert_eq!((plain.cycles, plain.bound, plain.matrix_instructions), (8 * 32, Matrix, 8));
    assert_eq!(plain.busy[..2], [(Matrix, 256), (Vector, 96)]);
    assert_eq!(time(&"v_pk_mul_f32 v[20:21], v[22:23], v[24:25]\n".repeat(3)).cycles, 4 * (40 + 12 + 32));
}

#[test]
fn more_waves_hide_a_latency_until_a_unit_is_full() {
    let body =
        "global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)\n".to_owned() + &"v_add_f32 v2, v1, v2\n".repeat(50);
    let alone = 570 + 4 + 200 + 20;
    let [one, two, eight] = [512, 256, 64].map(|vgprs| only_loop("gfx90a", vgprs, &body));
    assert_eq!((one.waves, one.cycles, one.bound), (1, alone, MemoryLatency));
    assert_eq!(one.stalls, [(MemoryLatency, 566), (Branches, 16)]);
    assert_eq!((two.waves, two.cycles, two.cycles_alone), (2, alone / 2, alone));
    assert_eq!((eight.waves, eight.cycles, eight.bound), (8, 200, Vector));
}

#[test]
fn a_counted_wait_lets_loads_run_trips_ahead() {
    let cycles =
        |count| only_loop("gfx90a", 512, &format!("global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt({count})")).cycles;
    assert_eq!([0, 1, 2].map(cycles), [594, 297, 198]);
}

#[test]
fn a_chain_waits_for_its_results_on_rdna_alone() {
    let chain = "v_add_f32 v1, v1, v1\n".repeat(20);
    let rdna = only_loop("gfx1100", 256, &chain);
    assert_eq!((rdna.cycles_alone, rdna.stalls[0]), (19 * 5 + 18, (Dependences, 19 * 4)));
    assert_eq!(only_loop("gfx900", 256, &chain).cycles_alone, 20 * 4 + 20);
}

#[test]
fn the_halves_of_a_barrier_may_lie_in_different_trips() {
    let rotated = only_loop("gfx1201", 256, "s_barrier_wait -1\nv_mov_b32 v1, 0\ns_barrier_signal -1");
    assert_eq!(rotated.cycles_alone, 3 + 17);
}

/// The shares of time that the matrix unit of an MI355X was busy, in loops with so many products and loads for each wave.
#[test]
fn tiles_keep_the_matrix_unit_about_as_busy_as_was_measured() {
    for (products, loads, measured) in [(128, 16, 96), (64, 12, 83), (32, 8, 69), (32, 10, 55), (16, 6, 47)] {
        let product = "v_mfma_f32_16x16x32_f16 v[0:3], v[4:7], v[8:11], v[0:3]\n";
        let load = |at: u32| "global_load_lds_dwordx4 v12, s[0:1]\n".repeat(usize::from(at * loads % products < loads));
        let tile = only_loop("gfx950", 512, &String::from_iter((0..products).map(|at| load(at) + product)));
        let modelled = 100 * 16 * products / tile.cycles;
        assert!(modelled.abs_diff(measured) <= 6, "{modelled} % for {products} products and {loads} loads");
        assert_eq!(tile.bound, if products == 128 { Matrix } else { Memory });
    }
}

#[test]
fn loops_are_found_by_their_edges_and_not_by_their_layout() {
    let code = kernel(
        "gfx900",
        256,
        "s_branch .Louter
         .Lcold: v_exp_f32 v0, v0
         s_branch .Llatch
         .Lafter: s_endpgm
         .Louter: s_cbranch_scc0 .Lafter
         .Linner: v_add_f32 v0, v0, v0
         s_cbranch_execnz .Linner
         s_cbranch_vccz .Lcold
         .Llatch: s_branch .Louter",
    );
    let found = Vec::from_iter(
        code.loops(None, 0).unwrap().into_iter().map(|it| (it.offset, it.depth, it.instructions, it.source)),
    );
    assert_eq!(found, [(16, 1, 7, Some(("k.s".into(), 13))), (20, 2, 2, Some(("k.s".into(), 11)))]);
}

#[test]
fn a_deep_nest_gives_its_innermost_levels() {
    let heads = (0..2000).map(|level| format!(".L{level}: v_nop\n"));
    let tails = (0..2000).rev().map(|level| format!("s_cbranch_scc1 .L{level}\n"));
    let loops = kernel("gfx900", 256, &String::from_iter(heads.chain(tails))).loops(Some(64), 0).unwrap();
    assert_eq!(Vec::from_iter(loops.iter().map(|it| it.instructions / 2)), Vec::from_iter((1..=16).rev()));
}

#[test]
fn the_loops_of_a_callee_count_for_its_kernel() {
    let spin = "{ br label %again
        again: %set = load volatile i1, ptr addrspace(1) %flag
        br i1 %set, label %done, label %again
        done: ret void }";
    let source = format!(
        "target triple = \"amdgcn-amd-amdhsa\"
         define internal void @called(ptr addrspace(1) %flag) noinline {spin}
         define void @exported(ptr addrspace(1) %flag) {spin}
         define amdgpu_kernel void @k(ptr addrspace(1) %flag) {{ call void @called(ptr addrspace(1) %flag) ret void }}"
    );
    for processor in crate::PROCESSORS {
        let code = wavelift::Compiler::new().target(processor.parse().unwrap()).compile("k.ll", source.as_bytes());
        let found = code.unwrap().loops(None, 0).unwrap().into_iter().map(|it| (it.kernel, it.function, it.bound));
        let expected = [(Some("k".into()), "called".into(), MemoryLatency), (None, "exported".into(), MemoryLatency)];
        assert_eq!(Vec::from_iter(found), expected, "{processor}");
    }
}

fn estimate(code: &CodeObject, workgroups: u32, lds: u32, adjust: impl FnOnce(Launch) -> Launch) -> Estimate {
    let memory = vec![0; 1 << 16];
    let launch = Launch::new(code, &[workgroups], &[256]).input(&memory).dynamic_lds(lds).compute_units(1);
    adjust(launch).detailed_statistics().run().unwrap().estimate().unwrap()
}

/// `s3` counts the trips down.
fn repeated(setup: &str, body: &str) -> CodeObject {
    kernel("gfx942", 64, &format!("{setup}\n.Lagain:\n{body}\ns_sub_u32 s3, s3, 1\ns_cbranch_scc0 .Lagain"))
}

/// Work for the vector ALU, which is quick to simulate.
fn busy_for(cycles: usize) -> String {
    "v_mov_b32 v1, 0\n".repeat(cycles / 4)
}

#[track_caller]
fn assert_near(cycles: u64, expected: u64) {
    assert!(cycles.abs_diff(expected) <= expected / 16, "{cycles} cycles, where {expected} are expected");
}

#[test]
fn a_launch_spreads_over_the_compute_units() {
    let code = kernel("gfx942", 64, &busy_for(200));
    for (workgroups, units, rounds, waves) in [(1, 1, 1, 1), (4, 4, 1, 1), (5, 4, 2, 2), (40, 1, 40, 8), (305, 0, 2, 2)]
    {
        let estimate = estimate(&code, workgroups, 0, |launch| launch.compute_units(units));
        assert_near(estimate.cycles, rounds * 200);
        assert_eq!((estimate.waves, estimate.bound), (waves, Vector));
    }
    assert_eq!(Launch::new(&code, &[1], &[64]).null().run().unwrap().estimate(), None);
}

#[test]
fn lds_that_leaves_room_for_one_workgroup_exposes_the_latency() {
    let setup = "s_load_dwordx2 s[0:1], s[0:1], 0\nv_lshlrev_b32 v0, 2, v0\ns_mov_b32 s3, 9\ns_waitcnt lgkmcnt(0)";
    let code = repeated(setup, "global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)");
    let [roomy, cramped] = [0, 40_000].map(|lds| estimate(&code, 8, lds, |launch| launch));
    assert_near(roomy.cycles, 10 * 1028);
    assert_near(cramped.cycles, 8 * 10 * 1028);
    assert_eq!((cramped.waves, cramped.bound), (1, MemoryLatency));
}

#[test]
fn addresses_decide_what_an_access_costs() {
    let time = |shift: u32, access: &str| {
        let setup =
            format!("s_load_dwordx2 s[0:1], s[0:1], 0\nv_lshlrev_b32 v0, {shift}, v0\ns_mov_b32 s3, 59\ns_waitcnt 0");
        estimate(&repeated(&setup, &access.repeat(8)), 1, 32768, |launch| launch)
    };
    let [spread, one_bank] = [2, 7].map(|shift| time(shift, "ds_read_b32 v1, v0\n"));
    assert_near(spread.cycles, 60 * 8 * 4 * 2);
    assert_near(one_bank.cycles, 60 * 8 * 4 * 64);
    let [dense, scattered] = [2, 8].map(|shift| time(shift, "global_load_dword v1, v0, s[0:1]\n"));
    assert_near(dense.cycles, 60 * 8 * 4 * 6 + 1000);
    assert_near(scattered.cycles, 60 * 8 * 4 * 64);
    assert_eq!((one_bank.bound, scattered.bound), (Lds, Memory));
}

#[test]
fn a_barrier_holds_the_waves_for_the_slowest() {
    // Each half of the workgroup does its work on another side of the barrier.
    let work = |skip: &str| format!("{skip} 1f\n{}1:\n", busy_for(1600));
    let (first, second) = (work("s_cbranch_vccz"), work("s_cbranch_vccnz"));
    let time = |between: &str| {
        let code = kernel("gfx942", 64, &format!("v_cmp_gt_u32 vcc, 128, v0\n{first}{between}\n{second}"));
        estimate(&code, 1, 0, |launch| launch).cycles
    };
    assert_near(time(""), 1600);
    assert_near(time("s_barrier"), 3200);
}

#[test]
fn uneven_workgroups_give_one_estimate_on_any_number_of_threads() {
    let code = repeated("s_mov_b32 s3, s2", &busy_for(160));
    let on = |units, threads| estimate(&code, 20, 40_000, |launch| launch.compute_units(units).threads(threads));
    assert_eq!(on(1, 1), on(1, 5));
    assert_near(on(1, 1).cycles, (0..20).map(|id| (id + 1) * (160 + 24)).sum());
    assert_near(on(20, 1).cycles, 20 * (160 + 24));
}

#[test]
fn a_workgroup_too_long_to_record_goes_on_at_its_pace() {
    let code = repeated("s_mov_b32 s3, 14999", "s_nop 3");
    assert_near(estimate(&code, 1, 0, |launch| launch).cycles, 15_000 * (16 + 24));
}

#[test]
fn a_trip_leaves_out_the_blocks_behind_the_end() {
    let rare = "v_add_f32 v1, v1, v1\n".repeat(40);
    let body = format!(
        ".Lagain:\ns_cbranch_vccnz .Lrare\n.Lback:\nv_add_f32 v2, v2, v2\ns_cbranch_scc1 .Lagain\ns_endpgm\n.Lrare:\n{rare}s_branch .Lback"
    );
    let [only] = kernel("gfx942", 512, &body).loops(Some(256), 0).unwrap().try_into().unwrap();
    assert_eq!(only.instructions, 3);
}
