//! The errata whose workarounds take more than a line of the listing to show, and intrinsics that few processors have.

use wavelift::Launch;
use wavelift_isa::{Feature, Processor, Target};
use wavelift_object::descriptor::KernelDescriptor;

use crate::{compile, compiler, words};

const MANUAL: &str = include_str!("../../../../docs/errata.md");

fn listing(id: &str, features: &str, source: &str) -> String {
    compile(&compiler(id, features), source).listing().unwrap()
}

/// The instructions, without their operands.
fn mnemonics(id: &str, source: &str) -> Vec<String> {
    let text = listing(id, "", source);
    let first_words = text.lines().filter_map(|line| line.split_whitespace().next());
    first_words.filter(|word| word.contains('_') && !word.starts_with('.')).map(str::to_owned).collect()
}

/// The wait states between the first instruction that starts with `first` and the next that starts with `second`.
fn wait_states(id: &str, source: &str, first: &str, second: &str) -> u32 {
    let text = listing(id, "", source);
    let after = text.lines().map(str::trim).skip_while(|line| !line.starts_with(first)).skip(1);
    assert!(after.clone().any(|line| line.starts_with(second)), "{text}");
    let between = after.take_while(|line| !line.starts_with(second));
    between.map(|line| line.strip_prefix("s_nop ").map_or(1, |count| count.parse::<u32>().unwrap() + 1)).sum()
}

/// The value of a directive of the kernel's descriptor.
fn directive(id: &str, source: &str, name: &str) -> u32 {
    let text = listing(id, "", source);
    text.lines().find_map(|line| line.trim().strip_prefix(name)?.trim().parse().ok()).expect(&text)
}

/// What one work-item writes, of a kernel that takes a buffer and a word.
fn run(id: &str, source: &str, word: u32, count: usize) -> Result<Vec<i32>, String> {
    let (code, mut out) = (compile(&compiler(id, ""), source), vec![0; 4 * count]);
    let launch = Launch::new(&code, &[1], &[1]).buffer(&mut out);
    launch.value(word.to_le_bytes()).run().map_err(|fault| fault.report())?;
    Ok(words(&out))
}

fn floats<const N: usize>(values: [f32; N]) -> Result<Vec<i32>, String> {
    Ok(values.map(|value| value.to_bits().cast_signed()).to_vec())
}

#[test]
fn the_manual_has_each_erratum_with_its_processors() {
    for &feature in Feature::ALL.iter().filter(|feature| feature.is_erratum()) {
        let processors = Processor::summary(|processor| Target::new(processor).has(feature));
        let row = format!("| `{}` | {processors} |", feature.name());
        assert!(MANUAL.contains(&row), "the manual lacks {row}");
    }
}

#[test]
fn a_trap_aborts_the_queue_where_the_instruction_may_do_nothing() {
    let source = "
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %limit) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %is_past = icmp uge i32 %id, %limit
          br i1 %is_past, label %fail, label %fine
        fail:
          call void @llvm.trap()
          br label %fine
        fine:
          store i32 %limit, ptr addrspace(1) %out
          ret void
        }";
    let abort = "s_trap s_sendmsg_rtn_b32 s_waitcnt s_and_b32 s_or_b32 s_sendmsg s_sethalt s_branch";
    for id in ["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic", "gfx1030", "gfx1150", "gfx1201"] {
        let is_faulty = id.starts_with("gfx110") || id == "gfx11-generic";
        assert_eq!(mnemonics(id, source).join(" ").contains(abort), is_faulty, "{}", listing(id, "", source));
        assert_eq!(run(id, source, 7, 1), Ok(vec![7]), "{id}");
        assert!(run(id, source, 0, 1).unwrap_err().contains("the kernel trapped"), "{id}");
    }
}

#[test]
fn each_part_of_a_word_of_small_floats_is_converted() {
    let source = "
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %bytes) {
          %high = call <2 x float> @llvm.amdgcn.cvt.pk.f32.bf8(i32 %bytes, i1 true)
          %low = call <2 x float> @llvm.amdgcn.cvt.pk.f32.bf8(i32 %bytes, i1 false)
          %both = shufflevector <2 x float> %low, <2 x float> %high, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
          store <4 x float> %both, ptr addrspace(1) %out
          %first = call float @llvm.amdgcn.cvt.f32.bf8(i32 %bytes, i32 0)
          %third = call float @llvm.amdgcn.cvt.f32.bf8(i32 %bytes, i32 2)
          %difference = fsub float %third, %first
          %last = getelementptr float, ptr addrspace(1) %out, i32 4
          store float %difference, ptr addrspace(1) %last
          ret void
        }";
    // The exponents are 16 to 19. Their bias is 16 on CDNA3, and 15 elsewhere.
    assert_eq!(run("gfx942", source, 0x4c48_4440, 5), floats([1.0, 2.0, 4.0, 8.0, 3.0]));
    for id in ["gfx950", "gfx1201"] {
        assert_eq!(run(id, source, 0x4c48_4440, 5), floats([2.0, 4.0, 8.0, 16.0, 6.0]), "{id}");
    }
}

#[test]
fn a_constant_factor_of_a_dot_product_keeps_its_zero() {
    let source = "
        define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x half> %pair) {
          %narrow = call half @llvm.amdgcn.fdot2.f16.f16(<2 x half> %pair, <2 x half> <half 2.0, half 0.0>, half 1.0)
          %sum = fpext half %narrow to float
          %wide = call float @llvm.amdgcn.fdot2(<2 x half> <half 4.0, half 0.0>, <2 x half> %pair, float %sum, i1 false)
          store float %wide, ptr addrspace(1) %out
          ret void
        }";
    // The pair is 3 and 5.
    for id in ["gfx1100", "gfx1201"] {
        assert_eq!(run(id, source, 0x4500_4200, 1), floats([3.0 * 2.0 + 1.0 + 4.0 * 3.0]), "{id}");
    }
}

#[test]
fn a_generic_target_waits_as_long_as_its_slowest_member() {
    let source = "
        define double @f(double %a, <4 x double> %sum) {
          %product = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %a, <4 x double> %sum, i32 0, i32 0, i32 0)
          %last = extractelement <4 x double> %product, i32 3
          %square = fmul double %last, %last
          ret double %square
        }";
    let waits = ["gfx942", "gfx950", "gfx9-4-generic"].map(|id| wait_states(id, source, "v_mfma", "v_mul_f64"));
    assert_eq!(waits, [11, 19, 19]);
}

#[test]
fn a_wave_of_64_lanes_writes_no_mask_over_a_scalar_source() {
    let source = r#"
        target triple = "amdgcn--"
        define amdgpu_cs void @f(i32 %x, i32 inreg %bound) {
          %is_below = icmp ult i32 %x, %bound
          %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %is_below)
          call void asm sideeffect "", "{s[0:1]}"(i64 %mask)
          ret void
        }"#;
    let overlaps = |id| listing(id, "+wavefrontsize64", source).contains("s[0:1], v0, s0");
    assert_eq!(["gfx900", "gfx1030", "gfx1100", "gfx1201"].map(overlaps), [true, false, false, false]);
}

#[test]
fn a_wave_owns_a_register_for_each_half_of_a_gather_or_an_image_store() {
    let kernel = |body: &str| {
        format!(
            "define amdgpu_kernel void @k(<8 x i32> %image, <4 x i32> %sampler, ptr addrspace(3) %out) {{ {body} ret void }}"
        )
    };
    let gather = kernel(
        "%four = call <4 x half> @llvm.amdgcn.image.gather4.lz.2d.v4f16.f32(i32 1, float 0.0, float 0.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
         store <4 x half> %four, ptr addrspace(3) %out",
    );
    let store = kernel(
        "call void @llvm.amdgcn.image.store.1d.v4f16.i32(<4 x half> splat (half 1.0), i32 15, i32 0, <8 x i32> %image, i32 0, i32 0)",
    );
    let owned_from_data_on = |id, source: &str| {
        let text = listing(id, "", source);
        let data = text.lines().find(|line| line.trim().starts_with("image_")).unwrap().split(['[', ':']).nth(1);
        directive(id, source, ".vgpr_count:") - data.unwrap().parse::<u32>().unwrap()
    };
    assert!(owned_from_data_on("gfx900", &gather) >= 4 && owned_from_data_on("gfx1030", &gather) < 4);
    assert!(owned_from_data_on("gfx810", &store) >= 4 && owned_from_data_on("gfx900", &store) < 4);
}

#[test]
fn a_wave_starts_with_as_many_sgprs_as_its_processor_needs() {
    let source = "define amdgpu_kernel void @k() { ret void }";
    let user = |id| directive(id, source, ".amdhsa_user_sgpr_count");
    assert!(user("gfx1100") >= 13 && user("gfx11-generic") >= 13 && user("gfx1101") < 13);
    let allotted = |id| {
        let target = Target::parse(id, "").unwrap();
        let mut descriptor = KernelDescriptor::new(&target);
        descriptor.set_sgprs(&target, 8);
        descriptor.sgprs(&target)
    };
    assert_eq!(["gfx802", "gfx803"].map(allotted), [Some(96), Some(8)]);
}
