//! Launches of many workgroups, and what is counted on the way.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use wavelift_isa::Target;
use wavelift_sim::{Argument, Dispatch, Error, Statistics, Traffic};

use crate::{assemble, kernel};

fn launch(code: &[u8], buffer: &mut [u8], dispatch: Dispatch) -> Result<Statistics, Error> {
    let arguments = vec![Argument::Buffer(buffer)];
    wavelift_sim::run(code, Dispatch { arguments, threads: NonZeroUsize::new(4), ..dispatch })
}

#[test]
fn atomics_from_several_threads_lose_nothing() {
    let body = "v_mov_b32 v1, 0\n v_mov_b32 v2, 1\n global_atomic_add_u32 v1, v2, s[2:3]
                v_mov_b32 v2, 0.5\n global_atomic_add_f32 v1, v2, s[2:3] offset:4";
    let (mut sums, ended) = ([0; 8], AtomicU32::new(0));
    let progress = Box::new(|| _ = ended.fetch_add(1, Relaxed));
    let dispatch = Dispatch { grid: vec![20, 10], block: vec![64], progress: Some(progress), ..Dispatch::default() };
    launch(&kernel("gfx1100", body), &mut sums, dispatch).unwrap();
    assert_eq!(sums[..], [12_800u32.to_le_bytes(), 6400f32.to_le_bytes()].concat());
    assert_eq!(ended.into_inner(), 200);
}

#[test]
fn a_workgroup_may_wait_for_an_earlier_one() {
    let body = "v_mov_b32 v1, 0
                wait: s_sleep 1\n global_load_b32 v2, v1, s[2:3] glc\n s_waitcnt 0
                v_cmp_ne_u32 vcc_lo, s20, v2\n s_cbranch_vccnz wait
                v_add_nc_u32 v2, 1, v2\n global_store_b32 v1, v2, s[2:3]";
    let mut turn = [0; 4];
    launch(&kernel("gfx1100", body), &mut turn, Dispatch { grid: vec![6], ..Dispatch::default() }).unwrap();
    assert_eq!(turn, [6, 0, 0, 0]);
}

#[test]
fn the_first_faulty_workgroup_is_named_and_buffers_stay_as_they_were() {
    let body = "v_lshl_add_u32 v1, s20, 6, v0\n global_store_b8 v1, v0, s[2:3]";
    let mut bytes = [7; 64 * 5 + 35];
    let dispatch = Dispatch { grid: vec![100], block: vec![64], ..Dispatch::default() };
    let Err(Error::Fault(fault)) = launch(&kernel("gfx1201", body), &mut bytes, dispatch) else { panic!() };
    assert_eq!(fault.culprit(), "workgroup 5,0,0, wave 1, lane 3 (work-item 35,0,0)");
    assert_eq!(bytes, [7; _]);
}

#[test]
fn registers_and_lds_start_as_garbage_in_every_workgroup() {
    let body = ".amdhsa_group_segment_fixed_size 4
                ds_load_b32 v4, v0\n v_mov_b32 v6, s9\n v_mul_u32_u24 v1, s20, 12\n s_waitcnt 0
                global_store_b96 v1, v[4:6], s[2:3]
                ds_store_b32 v0, v0\n v_mov_b32 v5, 0\n s_mov_b32 s9, 0";
    let mut bytes = [0; 12 * 16];
    launch(&kernel("gfx1100", body), &mut bytes, Dispatch { grid: vec![16], ..Dispatch::default() }).unwrap();
    assert!(!bytes.as_chunks().0.contains(&[0; 4]));
}

#[test]
fn statistics_count_lanes_bytes_and_bank_conflicts() {
    let body = ".amdhsa_group_segment_fixed_size 4096
                v_lshlrev_b32 v1, 2, v0\n ds_store_b32 v1, v0\n v_lshlrev_b32 v1, 6, v0\n ds_load_b32 v2, v1";
    let dispatch = Dispatch { grid: vec![2], block: vec![16], statistics: true, ..Dispatch::default() };
    let counts = launch(&kernel("gfx1100", body), &mut [], dispatch).unwrap();
    assert_eq!((counts.instructions, counts.classes), (16, [2, 2, 2, 2, 4, 0, 0, 4, 0]));
    assert_eq!((counts.active_lanes, counts.offered_lanes), (128, 256));
    assert_eq!(counts.lds, Traffic { loaded: 128, stored: 128 });
    // The loads fall into two banks, eight to each.
    assert_eq!(counts.bank_conflicts, 2 * 7);
}

#[test]
fn the_benchmark_multiplies_matrices() {
    const SIDE: usize = 64;
    let code = assemble(include_str!("../../benches/speed/matmul.s"), &Target::parse("gfx1100", "").unwrap());
    let (a, b) =
        (|k: usize, row: usize| ((row + 3 * k) % 7) as f32, |k: usize, column: usize| ((column * k) % 5) as f32);
    let matrix = |element: &dyn Fn(usize, usize) -> f32| -> Vec<u8> {
        (0..SIDE * SIDE).flat_map(|index| element(index / SIDE, index % SIDE).to_le_bytes()).collect()
    };
    let (inputs, mut product) = ([matrix(&a), matrix(&b)], matrix(&|_, _| 0.0));
    let [first, second] = inputs.each_ref().map(|bytes| Argument::Input(bytes));
    let arguments =
        vec![first, second, Argument::Buffer(&mut product), Argument::Value((SIDE as u32).to_le_bytes().into())];
    wavelift_sim::run(&code, Dispatch { block: vec![16, 16], arguments, ..Dispatch::default() }).unwrap();
    assert!(product == matrix(&|row, column| (0..SIDE).map(|k| a(k, row) * b(k, column)).sum()));
}

#[test]
fn clusters_tile_the_grid() {
    // Each workgroup stores its place in its cluster at the place of that in the grid.
    let body = ".amdhsa_system_sgpr_workgroup_id_y 1
                s_getreg_b32 s4, hwreg(HW_REG_IB_STS2, 21, 4)\n s_lshl1_add_u32 s5, ttmp7, s20\n s_lshl2_add_u32 s4, s5, s4
                s_barrier_signal -3\n s_barrier_wait -3
                v_mov_b32 v1, s4\n v_mov_b32 v2, ttmp6\n global_store_b8 v1, v2, s[2:3]";
    let (code, mut places) = (kernel("gfx1250", body), [9; 24]);
    let shape = |grid: &[u32], cluster: &[u32]| Dispatch {
        grid: grid.into(),
        cluster: Some(cluster.into()),
        ..Dispatch::default()
    };
    launch(&code, &mut places, shape(&[4, 6], &[2, 2])).unwrap();
    assert_eq!(places[..], [0x00, 0x01, 0x10, 0x11].repeat(6));

    let refusal = |code: &[u8], dispatch| launch(code, &mut [], dispatch).unwrap_err().to_string();
    assert_eq!(
        refusal(&code, shape(&[4, 5], &[2, 2])),
        "the grid must be a whole number of clusters of 2,2,1 workgroups"
    );
    assert_eq!(refusal(&code, shape(&[17], &[17])), "the cluster has 17 workgroups, and the limit is 16");
    assert_eq!(refusal(&kernel("gfx1201", ""), shape(&[2], &[2])), "gfx1201 has no clusters");
}

#[test]
fn a_cluster_may_wait_for_a_later_one() {
    let body = "v_mov_b32 v1, 0\n s_sub_u32 s4, 2, s20\n s_bitcmp1_b32 ttmp6, 0\n s_cbranch_scc0 meet
                wait: s_sleep 1\n global_load_b32 v2, v1, s[2:3] scope:SCOPE_DEV\n s_wait_loadcnt 0
                v_cmp_ne_u32 vcc_lo, s4, v2\n s_cbranch_vccnz wait
                v_add_nc_u32 v2, 1, v2\n global_store_b32 v1, v2, s[2:3] scope:SCOPE_DEV
                meet: s_barrier_signal -3\n s_barrier_wait -3";
    let (mut turn, dispatch) = ([0; 4], Dispatch { grid: vec![6], cluster: Some(vec![2]), ..Dispatch::default() });
    launch(&kernel("gfx1250", body), &mut turn, dispatch).unwrap();
    assert_eq!(turn, [3, 0, 0, 0]);
}
