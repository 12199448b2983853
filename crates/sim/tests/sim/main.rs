//! Runs small assembly kernels on the simulator.

mod cases;
mod coverage;
mod launches;
mod whole_waves;

use wavelift_isa::{Feature, Target};

/// Wraps `body` in a kernel, which finds its arguments at `s[0:1]` and its first buffer at `s[2:3]`. The workgroup's
/// id is in `s20`. Lines of `body` that set descriptor fields move to the descriptor.
fn kernel(processor: &str, body: &str) -> Vec<u8> {
    let (fields, code): (Vec<_>, Vec<_>) = body.lines().map(str::trim).partition(|line| line.starts_with(".amdhsa_"));
    let wave64 = fields.contains(&".amdhsa_wavefront_size32 0");
    let target = Target::parse(processor, if wave64 { "+wavefrontsize64" } else { "" }).unwrap();
    let source = format!(
        ".text\n.globl k\n.p2align 8\n.type k,@function\nk:\n\
         s_mov_b32 s20, {id}\ns_load_dwordx2 s[2:3], s[0:1], 0\n{wait} 0\n{code}\ns_endpgm\n\
         .rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n\
         {vgprs}\n.amdhsa_next_free_sgpr 24\n{accumulators}\n{fields}\n.end_amdhsa_kernel\n",
        id = if target.has(Feature::ArchitectedSgprs) { "ttmp9" } else { "s2" },
        accumulators = if target.has(Feature::Gfx90aInsts) { ".amdhsa_accum_offset 48" } else { "" },
        wait = if target.has(Feature::SplitCounters) { "s_wait_kmcnt" } else { "s_waitcnt" },
        vgprs = if body.contains(".amdhsa_next_free_vgpr") { "" } else { ".amdhsa_next_free_vgpr 48" },
        code = code.join("\n"),
        fields = fields.join("\n"),
    );
    assemble(&source, &target)
}

fn assemble(source: &str, target: &Target) -> Vec<u8> {
    let assembly = wavelift_asm::assemble("kernel.s", source.as_bytes(), &wavelift_asm::Options::new(*target));
    assembly.object.unwrap_or_else(|| panic!("{:#?}", assembly.messages)).link().unwrap()
}
