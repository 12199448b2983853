//! Runs computations in lanes that are not active, and the atomics that rest on them.

use wavelift::Launch;

use crate::{bytes, compile, compiler, words};

const TARGETS: [(&str, &str, u32); 5] = [
    ("gfx803", "", 64),
    ("gfx942", "", 64),
    ("gfx1030", "", 32),
    ("gfx1100", "+wavefrontsize64", 64),
    ("gfx1201", "", 32),
];

/// The last lanes of the wave are never launched.
fn launched(wave: u32) -> u32 {
    wave - 5
}

/// The lanes that run the body of [`run`].
fn is_active(lane: u32, wave: u32) -> bool {
    !lane.is_multiple_of(3) && lane < launched(wave)
}

/// `body` makes `%result` of `%id`, `%steps`, which is 5, and `%cell`, which holds 1000. Meanwhile the other lanes wait
/// with a value of their own. Checks their results and the others', and gives the cell and the listing.
fn run(
    (id, features, wave): (&str, &str, u32),
    is_called: bool,
    body: &str,
    expected: impl Fn(u32) -> u32,
) -> (i32, String) {
    let parameters = "ptr addrspace(1) inreg %cell, i32 inreg %steps, i32 %id";
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %cell, i32 %steps) {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %own = mul i32 %id, %steps
           %rest = urem i32 %id, 3
           %waits = icmp ult i32 %rest, 1
           br i1 %waits, label %end, label %work
         work:
           %result = call i32 @f({parameters})
           br label %end
         end:
           %either = phi i32 [%own, %entry], [%result, %work]
           %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
           store i32 %either, ptr addrspace(1) %place
           ret void
         }}
         define internal i32 @f({parameters}) convergent {} {{\nentry:\n{body}\nret i32 %result\n}}",
        if is_called { "noinline" } else { "alwaysinline" }
    );
    let code = compile(&compiler(id, features), &source);
    let (mut out, mut cell) = (vec![0; 4 * launched(wave) as usize], bytes(&[1000, 0]));
    let launch =
        Launch::new(&code, &[1], &[launched(wave)]).buffer(&mut out).buffer(&mut cell).value(5u32.to_le_bytes());
    launch.run().unwrap_or_else(|fault| panic!("{id}: {}\n{body}", fault.report()));
    let expected = (0..launched(wave)).map(|lane| if is_active(lane, wave) { expected(lane) } else { 5 * lane } as i32);
    assert_eq!(words(&out), expected.collect::<Vec<_>>(), "{id}, called: {is_called}\n{body}");
    (words(&cell)[0], code.listing().unwrap())
}

const LANE: &str =
    "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n%lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)";

fn check_everywhere(body: &str, expected: impl Fn(u32, u32) -> u32) {
    for (target, is_called) in TARGETS.into_iter().flat_map(|target| [(target, false), (target, true)]) {
        run(target, is_called, body, |lane| expected(lane, target.2));
    }
}

#[test]
fn a_uniform_loop_sums_over_all_lanes() {
    let body = format!(
        "{LANE}
           %first = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 700)
           br label %loop
         loop:
           %step = phi i32 [0, %entry], [%next, %loop]
           %old = phi i32 [%first, %entry], [%new, %loop]
           %distance = shl i32 4, %step
           %address = shl i32 %lane, 2
           %partner = xor i32 %address, %distance
           %fetched = call i32 @llvm.amdgcn.ds.bpermute(i32 %partner, i32 %old)
           %new = add i32 %old, %fetched
           %next = add i32 %step, 1
           %more = icmp ult i32 %next, %steps
           br i1 %more, label %loop, label %done
         done:
           %sum = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %new)
           %result = add i32 %sum, %lane"
    );
    let half = |lane: u32| lane / 32 * 32..lane / 32 * 32 + 32;
    check_everywhere(&body, |lane, wave| {
        lane + half(lane).map(|it| if is_active(it, wave) { it } else { 700 }).sum::<u32>()
    });
}

#[test]
fn wide_values_and_comparisons_reach_inactive_lanes() {
    let body = "%long = zext i32 %id to i64
        %wide = call i64 @llvm.amdgcn.set.inactive.i64(i64 %long, i64 4294967295)
        %square = mul i64 %wide, %wide
        %upper = lshr i64 %square, 32
        %high = trunc i64 %upper to i32
        %is_small = icmp ult i32 %high, 1
        %is_odd = trunc i64 %wide to i1
        %is_either = xor i1 %is_small, %is_odd
        %is_both = xor i1 %is_either, true
        %chosen = select i1 %is_both, i32 7, i32 %high
        %swapped = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %chosen, i32 177, i32 15, i32 15, i1 false)
        %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %swapped)";
    check_everywhere(body, |lane, wave| if is_active(lane ^ 1, wave) { 7 * ((lane ^ 1) % 2) } else { u32::MAX - 1 });
}

#[test]
fn ballots_count_the_added_lanes_and_branches_do_not() {
    let body = format!(
        "{LANE}
           %is_low = icmp ult i32 %lane, 10
           %mask = call i32 @llvm.amdgcn.ballot.i32(i1 %is_low)
           %all = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %mask)
           br i1 %is_low, label %count, label %done
         count:
           %some = call i32 @llvm.amdgcn.ballot.i32(i1 true)
           br label %done
         done:
           %result = phi i32 [%all, %entry], [%some, %count]"
    );
    check_everywhere(&body, |lane, _| if lane < 10 { 0b01_1011_0110 } else { 0b11_1111_1111 });
}

#[test]
fn a_call_is_inlined_for_the_lanes_that_are_not_active() {
    let source = "
        define i32 @doubled(i32 %x) noinline {
          %twice = add i32 %x, %x
          ret i32 %twice
        }
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 1, i32 21)
          %twice = call i32 @doubled(i32 %filled)
          %fifth = call i32 @llvm.amdgcn.readlane.i32(i32 %twice, i32 5)
          %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %fifth)
          store i32 %result, ptr addrspace(1) %out
          ret void
        }";
    for optimise in [false, true] {
        crate::runs::launch(&compile(&compiler("gfx900", "").optimise(optimise), source), "k 1 1 gives 42").unwrap();
    }
}

#[test]
fn a_waterfall_beside_whole_wave_mode_reads_whole_addresses() {
    let source = "
        define void @one(ptr addrspace(1) %to) { store i32 1, ptr addrspace(1) %to ret void }
        define void @two(ptr addrspace(1) %to) { store i32 2, ptr addrspace(1) %to ret void }
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 0)
          %own = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %filled)
          %is_odd = trunc i32 %own to i1
          %callee = select i1 %is_odd, ptr @two, ptr @one
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
          call void %callee(ptr addrspace(1) %to)
          ret void
        }";
    crate::runs::launch(&compile(&compiler("gfx900", ""), source), "k 1 3 gives 1 2 1").unwrap();
}

#[test]
fn strict_quads_have_their_neighbours() {
    let body = format!(
        "{LANE}
         %square = mul i32 %lane, %lane
         %swapped = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %square, i32 177, i32 15, i32 15, i1 false)
         %result = call i32 @llvm.amdgcn.strict.wqm.i32(i32 %swapped)"
    );
    check_everywhere(&body, |lane, _| (lane ^ 1).pow(2));
}

#[test]
fn atomics_on_one_address_act_as_if_the_lanes_went_in_turn() {
    type Apply = fn(u32, u32) -> u32;
    let operations: [(&str, Apply); 7] = [
        ("add", u32::wrapping_add),
        ("sub", u32::wrapping_sub),
        ("xor", |old, new| old ^ new),
        ("and", |old, new| old & new),
        ("or", |old, new| old | new),
        ("min", |old, new| (old as i32).min(new as i32) as u32),
        ("umax", u32::max),
    ];
    for (target, (name, apply)) in TARGETS.into_iter().flat_map(|target| operations.map(|it| (target, it))) {
        for (varies, is_used) in [(false, false), (false, true), (true, false), (true, true)] {
            let body = format!(
                "%operand = mul i32 {}, -77
                 %old = atomicrmw {name} ptr addrspace(1) %cell, i32 %operand syncscope(\"agent\") monotonic, !amdgpu.no.remote.memory !{{}}
                 %result = add i32 {}, 0",
                if varies { "%id" } else { "%steps" },
                if is_used { "%old" } else { "0" },
            );
            let operand = |lane| if varies { lane } else { 5u32 }.wrapping_mul(-77i32 as u32);
            let before = |end| (0..end).filter(|&lane| is_active(lane, target.2)).map(operand).fold(1000, apply);
            let (cell, listing) = run(target, false, &body, |lane| if is_used { before(lane) } else { 0 });
            assert_eq!(cell as u32, before(target.2), "{target:?}\n{body}");
            let is_combined = listing.contains("s_ff1_i32") || listing.contains("s_ctz_i32");
            assert_eq!(is_combined, !varies || !is_used || ["add", "sub", "xor"].contains(&name), "{target:?}\n{body}");
        }
    }
}

#[test]
fn floats_and_buffers_are_updated_once_too() {
    let buffer = |bytes| {
        format!(
            "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %cell, i16 0, i64 {bytes}, i32 822177792)
             %result = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 OPERAND, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)"
        )
    };
    let float = "store float 1000.0, ptr addrspace(1) %cell
        %term = uitofp i32 OPERAND to float
        %old = atomicrmw fadd ptr addrspace(1) %cell, float %term monotonic
        %result = fptoui float %old to i32";
    for (target, varies) in TARGETS.into_iter().flat_map(|target| [(target, false), (target, true)]) {
        let with_operand = |body: &str| body.replace("OPERAND", if varies { "%id" } else { "%steps" });
        let lanes = |end| (0..end).filter(|&lane| is_active(lane, target.2));
        let before = |end| 1000 + lanes(end).map(|lane| if varies { lane } else { 5 }).sum::<u32>();
        let (cell, listing) = run(target, false, &with_operand(float), before);
        assert!(f32::from_bits(cell as u32) == before(target.2) as f32 && listing.contains("v_mbcnt"), "{target:?}");
        let (cell, listing) = run(target, false, &with_operand(&buffer(4)), before);
        assert!(cell as u32 == before(target.2) && listing.contains("v_readfirstlane"), "{target:?}");
        assert_eq!(run(target, false, &with_operand(&buffer(0)), |_| 0).0, 1000);
    }
}

#[test]
fn a_wide_counter_is_raised_once() {
    let body = "%old = atomicrmw add ptr addrspace(1) %cell, i64 3 monotonic\n%result = trunc i64 %old to i32";
    for target in TARGETS {
        let before = |end| 1000 + 3 * (0..end).filter(|&lane| is_active(lane, target.2)).count() as u32;
        let (cell, listing) = run(target, true, body, before);
        assert!(cell as u32 == before(target.2) && listing.contains("s_bcnt1"), "{target:?}");
    }
}
