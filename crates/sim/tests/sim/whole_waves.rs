//! What is done for many lanes or many instructions at once comes out as it would one at a time.

use wavelift_sim::{Argument, Dispatch, Error};

use crate::kernel;

/// Runs `body` on a gfx942 wave, and gives `v[8:11]` of each lane.
fn results(body: &str, statistics: bool) -> Vec<[u32; 4]> {
    let end = "s_waitcnt 0\n s_mov_b64 exec, -1\n v_lshlrev_b32 v1, 4, v0\n global_store_dwordx4 v1, v[8:11], s[2:3]";
    let mut bytes = [0; 64 * 16];
    let dispatch =
        Dispatch { block: vec![64], arguments: vec![Argument::Buffer(&mut bytes)], statistics, ..Dispatch::default() };
    wavelift_sim::run(&kernel("gfx942", &format!("{body}\n{end}")), dispatch).unwrap();
    let dwords: Vec<_> = bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    dwords.as_chunks().0.to_vec()
}

/// Counting performs each instruction by itself.
#[test]
fn a_streak_redoes_only_what_is_in_doubt() {
    for lane in [5, 40] {
        let body = format!(
            ".amdhsa_float_denorm_mode_32 3
             v_cvt_f32_u32 v8, v0\n v_subrev_u32 v9, {lane}, v0\n v_cvt_f32_i32 v9, v9\n v_rcp_f32 v10, v9
             v_fmac_f32 v8, v9, v10\n v_add_f32 v8, 1.0, v8\n v_mul_f32 v11, v8, v8"
        );
        let joined = results(&body, false);
        assert_eq!(joined, results(&body, true));
        assert_eq!((joined[lane][0], joined[lane + 1][0]), (0xffc0_0000, (lane as f32 + 3.0).to_bits()));
    }
}

#[test]
fn lds_and_spills_give_each_active_lane_its_own_dwords() {
    const VALUES: &str = ".amdhsa_group_segment_fixed_size 1024\n .amdhsa_private_segment_fixed_size 32
        .amdhsa_enable_private_segment 1\n v_lshlrev_b32 v1, 4, v0\n v_xor_b32 v2, 0x150, v1\n s_mov_b32 s8, 4
        .irp n, 0,1,2,3\n v_add_u32 v[4+\\n], \\n, v1\n v_mov_b32 v[8+\\n], -1\n .endr";
    for (dwords, exec) in (1..=4).flat_map(|dwords| [u64::MAX, 0xffff_ffff_0f0f_1234].map(|exec| (dwords, exec))) {
        let (bits, stored, loaded) = (32 * dwords, format!("v[4:{}]", 3 + dwords), format!("v[8:{}]", 7 + dwords));
        let suffix = if dwords == 1 { String::new() } else { format!("x{dwords}") };
        let through_lds = [format!("ds_write_b{bits} v1, {stored}"), format!("ds_read_b{bits} {loaded}, v2")];
        let spill = [
            format!("scratch_store_dword{suffix} off, {stored}, s8"),
            format!("scratch_load_dword{suffix} {loaded}, off, s8"),
        ];
        for ([store, load], distance) in [(through_lds, 0x15), (spill, 0)] {
            let narrow = format!("s_mov_b32 exec_lo, {}", exec as u32);
            let value = |lane: u32, dword| {
                if exec >> lane & 1 != 0 && dword < dwords { 16 * (lane ^ distance) + dword } else { !0 }
            };
            let expected: Vec<_> = (0..64).map(|lane| [0, 1, 2, 3].map(|dword| value(lane, dword))).collect();
            assert_eq!(results(&format!("{VALUES}\n{store}\n{narrow}\n{load}"), false), expected, "{load}");
        }
    }
}

/// Three waves make random accesses of LDS with no barrier. No two store the same value, so a race is a dword that one
/// stores to and another touches.
#[test]
fn lds_races_are_found_wherever_a_model_finds_them() {
    const DWORDS: usize = 2048;
    let (mut random, mut racy) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..150 {
        let mut body = format!(
            ".amdhsa_group_segment_fixed_size {}\n v_and_b32 v1, 31, v0\n v_readfirstlane_b32 s4, v0\n",
            4 * DWORDS
        );
        let (mut touched, mut stored) = ([0u8; DWORDS], [false; DWORDS]);
        for wave in 0..3 {
            body += &format!(
                "s_cmp_eq_u32 s4, {}\n s_cbranch_scc0 after{wave}\n v_mov_b32 v4, {wave}\n v_mov_b32 v5, {wave}\n",
                32 * wave
            );
            for _ in 0..random.usize(1..4) {
                let (is_store, size, stride) = (random.u8(..3) == 0, random.usize(1..3), 2 * random.usize(..4));
                let (first, lanes) = (2 * random.usize(..DWORDS / 2 - 100), random.choice([32, 32, 7]).unwrap());
                for dword in (0..lanes).flat_map(|lane| (first + lane * stride..).take(size)) {
                    touched[dword] |= 1 << wave;
                    stored[dword] |= is_store;
                }
                let access = match is_store {
                    true => format!("ds_store_b{} v2, v[4:{}]", 32 * size, 3 + size),
                    false => format!("ds_load_b{} v[8:{}], v2", 32 * size, 7 + size),
                };
                let (exec, stride, offset) = (u32::MAX >> (32 - lanes), 4 * stride, 4 * first);
                body += &format!(
                    "s_mov_b32 exec_lo, {exec}\n v_mul_u32_u24 v2, {stride}, v1\n {access} offset:{offset}\n s_waitcnt 0\n"
                );
            }
            body += &format!("after{wave}:\n");
        }
        let is_racy = touched.iter().zip(stored).any(|(waves, is_stored)| is_stored && waves.count_ones() > 1);
        let dispatch = Dispatch { block: vec![96], arguments: vec![Argument::Null], ..Dispatch::default() };
        match wavelift_sim::run(&kernel("gfx1100", &body), dispatch) {
            Ok(_) => assert!(!is_racy, "{body}"),
            Err(Error::Fault(fault)) => {
                assert!(is_racy && fault.problem.to_string().contains("race"), "{fault}\n{body}")
            }
            Err(error) => panic!("{error}"),
        }
        racy += usize::from(is_racy);
    }
    assert!((20..130).contains(&racy), "{racy} were races");
}
