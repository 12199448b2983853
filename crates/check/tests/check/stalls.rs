//! What each wait is said to be for, against queues that simply hold what is under way.

use std::collections::VecDeque;

use wavelift_check::{Routine, Stall, explain_stalls, extents};
use wavelift_isa::Target;

/// For each of GFX11's counters: how to wait for it, and some accesses that it counts in order.
const COUNTERS: [(&str, &[&str]); 3] = [
    ("s_waitcnt lgkmcnt(N)", &["ds_load_u16_d16 v1, v0", "ds_load_u16_d16_hi v1, v0", "ds_store_b32 v0, v2"]),
    ("s_waitcnt vmcnt(N)", &["global_load_b32 v3, v0, s[0:1]", "scratch_load_b32 v3, off, s2"]),
    ("s_waitcnt_vscnt null, N", &["global_store_b32 v0, v2, s[0:1]", "scratch_store_b32 off, v2, s2"]),
];

/// Each wait with each access that it ends, by their numbers.
fn ended(text: &str, processor: &str) -> Vec<(usize, usize)> {
    let image = crate::image(text, Target::parse(processor, "").unwrap());
    let routine = Routine::decode(&image, extents(&image).remove(0), &mut Vec::new());
    let waits = |stall| if let Stall::Wait { wait, access } = stall { Some((wait, access)) } else { None };
    explain_stalls(&routine).into_iter().filter_map(waits).collect()
}

#[test]
fn a_wait_lists_exactly_what_it_ends() {
    for seed in 0..20 {
        let (mut random, mut queues) = (fastrand::Rng::with_seed(seed), [const { VecDeque::new() }; 3]);
        let (mut text, mut expected) = (String::from(".type f,@function\nf:\n"), Vec::new());
        for index in 0..400 {
            let counter = random.usize(..3);
            let ((wait, accesses), queue) = (COUNTERS[counter], &mut queues[counter]);
            if random.u64(..2 + 5 * seed) == 0 {
                let count = random.usize(..40);
                expected.extend(queue.drain(..queue.len().saturating_sub(count)).map(|access| (index, access)));
                text += &wait.replace('N', &count.to_string());
            } else {
                queue.push_back(index);
                text += random.choice(accesses).unwrap();
            }
            text.push('\n');
        }
        assert_eq!(ended(&(text + "s_endpgm"), "gfx1100"), expected, "seed {seed}");
    }
}

#[test]
fn a_wait_in_a_loop_lists_the_loads_of_the_trip_before() {
    let text = "ds_load_b32 v1, v0\nagain: ds_load_b32 v2, v0\ns_waitcnt lgkmcnt(1)\ns_cbranch_scc0 again
                s_waitcnt lgkmcnt(0)\ns_endpgm";
    assert_eq!(ended(text, "gfx1100"), [(2, 0), (2, 1), (4, 1)]);
}

#[test]
fn only_zero_ends_anything_beside_a_flat_access_of_gfx9() {
    let text = "flat_load_dword v1, v[4:5]\nds_read_b32 v2, v0\nds_read_b32 v3, v0\ns_waitcnt lgkmcnt(1)
                s_waitcnt lgkmcnt(0)\ns_endpgm";
    assert_eq!(ended(text, "gfx900"), [(4, 0), (4, 1), (4, 2)]);
}

#[test]
fn thousands_of_guarded_stores_end_at_one_wait() {
    let text = ".rept 5000\ns_cbranch_scc0 1f\nglobal_store_b32 v0, v1, s[0:1]\n1:\n.endr
                s_waitcnt_vscnt null, 0\ns_endpgm";
    assert!(ended(text, "gfx1100").into_iter().eq((0..5000).map(|store| (10_000, 2 * store + 1))));
}

#[test]
fn a_wait_for_translations_lists_those_that_nothing_else_has_ended() {
    let text = "s_load_b32 s2, s[0:1], 0\nglobal_store_b32 v0, v1, s[0:1]\nglobal_store_b32 v2, v3, s[0:1]
                s_wait_xcnt 1\ns_wait_xcnt 0\ns_endpgm";
    assert_eq!(ended(text, "gfx1250"), [(3, 1), (4, 2)]);
}
