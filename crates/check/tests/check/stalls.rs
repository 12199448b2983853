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
        let image = crate::image(&(text + "s_endpgm"), Target::parse("gfx1100", "").unwrap());
        let routine = Routine::decode(&image, extents(&image).remove(0), &mut Vec::new());
        let waits = |stall| if let Stall::Wait { wait, access } = stall { Some((wait, access)) } else { None };
        assert_eq!(explain_stalls(&routine).into_iter().filter_map(waits).collect::<Vec<_>>(), expected, "seed {seed}");
    }
}

#[test]
fn a_wait_for_translations_lists_those_that_nothing_else_has_ended() {
    let text = "s_load_b32 s2, s[0:1], 0\nglobal_store_b32 v0, v1, s[0:1]\nglobal_store_b32 v2, v3, s[0:1]
                s_wait_xcnt 1\ns_wait_xcnt 0\ns_endpgm";
    let image = crate::image(text, Target::parse("gfx1250", "").unwrap());
    let stalls = explain_stalls(&Routine::decode(&image, extents(&image).remove(0), &mut Vec::new()));
    assert!(
        matches!(stalls[..], [Stall::Wait { wait: 3, access: 1 }, Stall::Wait { wait: 4, access: 2 }]),
        "{stalls:?}"
    );
}
