//! The names that `llc` 22 takes in `-mattr` and that change nothing here, whichever their sign.
//!
//! The code is right for its processor with any of them. Each list is one string, so that it needs no relocations.

/// They steer LLVM's passes, or allow something that no pass here does.
const HINTS: &str = "\
    DumpCode dumpcode assembler-permissive-wavesize auto-waitcnt-before-barrier block-vgpr-csr enable-ds128 \
    enable-prt-strict-null flat-for-global load-store-opt max-private-element-size-4 max-private-element-size-8 \
    max-private-element-size-16 promote-alloca relaxed-buffer-oob-mode safe-cu-prefetch safe-smem-prefetch \
    si-scheduler unsafe-ds-offset-folding";

/// They describe the hardware, and its name says all of that.
const DESCRIPTIONS: &str = "\
    1024-addressable-vgprs 45-bit-num-records-buffer-resource 64-bit-literals a16 add-min-max-insts \
    add-sub-u64-insts addressablelocalmemorysize163840 addressablelocalmemorysize32768 \
    addressablelocalmemorysize327680 addressablelocalmemorysize65536 agent-scope-fine-grained-remote-memory-atomics \
    allocate1_5xvgprs aperture-regs ashr-pk-insts atomic-buffer-global-pk-add-f16-insts \
    atomic-buffer-global-pk-add-f16-no-rtn-insts atomic-buffer-pk-add-bf16-inst atomic-csub-no-rtn-insts \
    atomic-ds-pk-add-16-insts atomic-fadd-no-rtn-insts atomic-fadd-rtn-insts atomic-flat-pk-add-16-insts \
    atomic-fmin-fmax-flat-f32 atomic-fmin-fmax-flat-f64 atomic-fmin-fmax-global-f32 atomic-fmin-fmax-global-f64 \
    atomic-global-pk-add-bf16-inst bf16-cvt-insts bf16-pk-insts bf16-trans-insts bf8-cvt-scale-insts bitop3-insts \
    bvh-dual-bvh-8-insts ci-insts clusters cube-insts cvt-norm-insts cvt-pk-f16-f32-inst cvt-pknorm-vop2-insts \
    cvt-pknorm-vop3-insts d16-write-vgpr32 default-component-broadcast default-component-zero dot10-insts \
    dot11-insts dot12-insts dot13-insts dot2-insts dot3-insts dot4-insts dot6-insts dot8-insts dot9-insts \
    ds-src2-insts emulated-system-scope-atomics extended-image-insts f16bf16-to-fp6bf6-cvt-scale-insts \
    f32-to-f16bf16-cvt-sr-insts flat-atomic-fadd-f32-inst flat-buffer-global-fadd-f64-inst flat-gvs-mode \
    flat-inst-offsets flat-scratch-insts fma-mix-bf16-insts fmacf64-inst fmaf fp4-cvt-scale-insts fp64 \
    fp6bf6-cvt-scale-insts fp8-conversion-insts fp8-cvt-scale-insts fp8e5m3-insts full-rate-64-ops g16 gcn3-encoding \
    get-wave-id-inst gfx10 gfx10-insts gfx10_b-encoding gfx11 gfx11-insts gfx12 gfx12-insts gfx1250-insts \
    gfx7-gfx8-gfx9-insts gfx8-insts gfx9 gfx9-insts globally-addressable-scratch gws half-rate-64-ops \
    ieee-minimum-maximum-insts inst-fwd-prefetch-bug int-clamp-insts lds-barrier-arrive-atomic ldsbankcount32 \
    lerp-inst lshl-add-u64-inst mad-u32-inst max-hard-clause-length-32 max-hard-clause-length-63 mcast-load-insts \
    memory-atomic-fadd-f32-denormal-support mimg-r128 min3-max3-pkf16 minimum3-maximum3-f16 minimum3-maximum3-f32 \
    minimum3-maximum3-pkf16 movrel msaa-load-dst-sel-bug no-data-dep-hazard no-sdst-cmpx partial-nsa-encoding \
    permlane16-swap permlane32-swap pk-add-min-max-insts pk-fmac-f16-inst prng-inst pseudo-scalar-trans qsad-insts \
    r128-a16 restricted-soffset s-memrealtime s-memtime-inst s-wakeup-barrier-inst sad-insts scalar-atomics \
    scalar-dwordx3-loads scalar-flat-scratch-insts scalar-stores sdwa-mav sdwa-omod sdwa-out-mods-vopc sdwa-scalar \
    sdwa-sdst sea-islands setprio-inc-wg-inst shader-cycles-hi-lo-registers \
    shader-cycles-register southern-islands tanh-insts tensor-cvt-lut-insts transpose-load-f4f6-insts \
    unaligned-buffer-access unaligned-ds-access unaligned-scratch-access vgpr-index-mode vmem-pref-insts \
    vmem-to-lds-load-insts vmem-write-vgpr-in-order volcanic-islands vscnt wait-xcnt \
    waits-before-system-scope-stores HasVertexCache R600ALUInst caymanISA cfalubug evergreen fetch16 fetch8 \
    northern-islands r600 r700";

pub fn idle_names() -> impl Iterator<Item = &'static str> + Clone {
    HINTS.split(' ').chain(DESCRIPTIONS.split(' '))
}
