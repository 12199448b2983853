//! Runs code whose values lie beyond the first 256 VGPRs.

use std::fmt::Write;

use wavelift::Launch;

use crate::{compile, compiler, words};

const LANES: u32 = 32;
const VALUES: u32 = 600;

/// Each lane loads many values, and then mixes them in a loop that it leaves at its own time. Every hundredth goes
/// through `step`, which gives `%z` from `%x` and `%y` as their sum.
fn source(step: &str) -> String {
    let (mut loads, mut mixes, mut sum) = (String::new(), String::new(), "%sum".to_owned());
    for at in 0..VALUES {
        writeln!(loads, "%place{at} = getelementptr i32, ptr addrspace(1) %own, i32 {at}").unwrap();
        writeln!(loads, "%v{at} = load volatile i32, ptr addrspace(1) %place{at}").unwrap();
        let mix = if at % 100 == 99 { step } else { "%z = xor i32 %x, %y" };
        let mix = mix.replace("%x", &sum).replace("%y", &format!("%v{at}"));
        writeln!(mixes, "{}\n%s{at} = mul i32 %z{at}, 3", mix.replace("%z", &format!("%z{at}"))).unwrap();
        sum = format!("%s{at}");
    }
    format!(
        r#"define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) "amdgpu-flat-work-group-size"="1,32" {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr i32, ptr addrspace(1) %in, i32 %id
          %turns = and i32 %id, 3
          {loads}
          br label %loop
        loop:
          %turn = phi i32 [0, %entry], [%next, %loop]
          %sum = phi i32 [1, %entry], [{sum}, %loop]
          {mixes}
          %next = add i32 %turn, 1
          %more = icmp ult i32 %turn, %turns
          br i1 %more, label %loop, label %end
        end:
          %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 {sum}, ptr addrspace(1) %place
          ret void
        }}
        define internal i32 @add(i32 %a, i32 %b) noinline {{
          %c = add i32 %a, %b
          ret i32 %c
        }}"#
    )
}

fn input(at: u32) -> u32 {
    at.wrapping_mul(0x9e37_79b9)
}

fn expected(id: u32) -> i32 {
    let mix = |sum: u32, at| if at % 100 == 99 { sum.wrapping_add(input(id + at)) } else { sum ^ input(id + at) };
    (0..=id % 4).flat_map(|_| 0..VALUES).fold(1, |sum, at| mix(sum, at).wrapping_mul(3)) as i32
}

#[test]
fn the_mode_follows_loops_calls_and_assembly() {
    let steps = [
        "%z = add i32 %x, %y",
        "%z = call i32 @add(i32 %x, i32 %y)",
        r#"%z = call i32 asm "v_add_nc_u32 $0, $1, $2", "=v,v,v"(i32 %x, i32 %y)"#,
        r#"%z = call i32 asm "s_branch 1f\0A1: v_add_nc_u32 $0, $0, $1", "=&v,v,0"(i32 %x, i32 %y)"#,
        "call void @llvm.set.rounding(i32 1)\n%z = add i32 %x, %y",
    ];
    for step in steps {
        let code = compile(&compiler("gfx1250", ""), &source(step));
        let mut data: Vec<u8> = (0..VALUES + LANES).flat_map(|at| input(at).to_le_bytes()).collect();
        let mut out = vec![0; LANES as usize * 4];
        let launch = Launch::new(&code, &[1], &[LANES]).buffer(&mut out).buffer(&mut data);
        launch.run().unwrap_or_else(|fault| panic!("{step}: {}", fault.report()));
        assert_eq!(words(&out), (0..LANES).map(expected).collect::<Vec<_>>(), "{step}");
        let listing = code.listing().unwrap();
        let switches = listing.matches("s_set_vgpr_msb").count();
        assert!((4..40).contains(&switches) && !listing.contains("scratch_store"), "{step}: {switches} switches");
    }
}
