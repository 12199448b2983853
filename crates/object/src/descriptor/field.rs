//! One row for each field of a kernel descriptor.

use wavelift_isa::Generation::*;
use wavelift_isa::{Feature, Target};

/// Which processors have a field.
#[derive(Clone, Copy)]
enum On {
    All,
    With(Feature),
    Without(Feature),
}

struct Row {
    directive: &'static str,
    /// The first bit, counted from the start of the descriptor.
    bit: u16,
    width: u8,
    on: On,
}

/// The first bits of the descriptor's words.
const RSRC3: u16 = 352;
const RSRC1: u16 = 384;
const RSRC2: u16 = 416;
const PROPERTIES: u16 = 448;
const PRELOAD: u16 = 464;

macro_rules! fields {
    ($($(#[$doc:meta])* $variant:ident $directive:literal $bit:expr, $width:literal, $on:expr;)*) => {
        /// A field of a kernel descriptor. They stand in the order in which a listing prints them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($(#[$doc])* $variant),* }

        impl Field {
            pub const ALL: &[Field] = &[$(Field::$variant),*];
        }

        const ROWS: &[Row] = {
            use {Feature::*, On::*};
            &[$(Row { directive: $directive, bit: $bit, width: $width, on: $on }),*]
        };
    };
}

fields! {
    GroupSegmentFixedSize "group_segment_fixed_size" 0, 32, All;
    PrivateSegmentFixedSize "private_segment_fixed_size" 32, 32, All;
    KernargSize "kernarg_size" 64, 32, All;
    /// It has its sixth bit only where there can be 32.
    UserSgprCount "user_sgpr_count" RSRC2 + 1, 6, All;
    PrivateSegmentBuffer "user_sgpr_private_segment_buffer" PROPERTIES, 1, Without(ArchitectedFlatScratch);
    DispatchPtr "user_sgpr_dispatch_ptr" PROPERTIES + 1, 1, All;
    QueuePtr "user_sgpr_queue_ptr" PROPERTIES + 2, 1, All;
    KernargSegmentPtr "user_sgpr_kernarg_segment_ptr" PROPERTIES + 3, 1, All;
    DispatchId "user_sgpr_dispatch_id" PROPERTIES + 4, 1, All;
    FlatScratchInit "user_sgpr_flat_scratch_init" PROPERTIES + 5, 1, Without(ArchitectedFlatScratch);
    /// In dwords, as is the offset.
    KernargPreloadLength "user_sgpr_kernarg_preload_length" PRELOAD, 7, With(KernargPreload);
    KernargPreloadOffset "user_sgpr_kernarg_preload_offset" PRELOAD + 7, 9, With(KernargPreload);
    /// Whether a user SGPR holds that size.
    PrivateSegmentSize "user_sgpr_private_segment_size" PROPERTIES + 6, 1, All;
    Wave32 "wavefront_size32" PROPERTIES + 10, 1, With(Wave32);
    UsesDynamicStack "uses_dynamic_stack" PROPERTIES + 11, 1, All;
    /// Whether the wave has scratch. Without architected flat scratch, it also gets an SGPR with its offset.
    EnablePrivateSegment "enable_private_segment" RSRC2, 1, All;
    WorkgroupIdX "system_sgpr_workgroup_id_x" RSRC2 + 7, 1, All;
    WorkgroupIdY "system_sgpr_workgroup_id_y" RSRC2 + 8, 1, All;
    WorkgroupIdZ "system_sgpr_workgroup_id_z" RSRC2 + 9, 1, All;
    WorkgroupInfo "system_sgpr_workgroup_info" RSRC2 + 10, 1, All;
    /// 0 for X alone, 1 for X and Y, 2 for all three.
    WorkitemId "system_vgpr_workitem_id" RSRC2 + 11, 2, All;
    /// See [`KernelDescriptor::vgprs`](super::KernelDescriptor::vgprs), and its neighbours for the next two.
    VgprBlocks "next_free_vgpr" RSRC1, 6, All;
    SgprBlocks "next_free_sgpr" RSRC1 + 6, 4, All;
    AccumOffsetBlocks "accum_offset" RSRC3, 6, With(Gfx90aInsts);
    /// In blocks of four.
    NamedBarrierCount "named_barrier_count" RSRC3 + 14, 3, With(NamedBarriers);
    RoundMode32 "float_round_mode_32" RSRC1 + 12, 2, All;
    RoundMode16And64 "float_round_mode_16_64" RSRC1 + 14, 2, All;
    DenormMode32 "float_denorm_mode_32" RSRC1 + 16, 2, All;
    DenormMode16And64 "float_denorm_mode_16_64" RSRC1 + 18, 2, All;
    Dx10Clamp "dx10_clamp" RSRC1 + 21, 1, With(IeeeMode);
    IeeeMode "ieee_mode" RSRC1 + 23, 1, With(IeeeMode);
    Fp16Overflow "fp16_overflow" RSRC1 + 26, 1, With(Fp16Overflow);
    TgSplit "tg_split" RSRC3 + 16, 1, With(Gfx90aInsts);
    WorkgroupProcessorMode "workgroup_processor_mode" RSRC1 + 29, 1, With(WorkgroupProcessors);
    MemoryOrdered "memory_ordered" RSRC1 + 30, 1, With(StoreCounter);
    ForwardProgress "forward_progress" RSRC1 + 31, 1, With(Wave32);
    SharedVgprCount "shared_vgpr_count" RSRC3, 4, With(SharedVgprs);
    /// In units of 128 bytes. GFX11 has only six bits of it.
    InstPrefetchSize "inst_pref_size" RSRC3 + 4, 8, With(InstructionPrefetch);
    RoundRobinScheduling "round_robin_scheduling" RSRC1 + 21, 1, With(RoundRobinScheduling);
    ExceptionInvalid "exception_fp_ieee_invalid_op" RSRC2 + 24, 1, All;
    ExceptionDenormal "exception_fp_denorm_src" RSRC2 + 25, 1, All;
    ExceptionDivideByZero "exception_fp_ieee_div_zero" RSRC2 + 26, 1, All;
    ExceptionOverflow "exception_fp_ieee_overflow" RSRC2 + 27, 1, All;
    ExceptionUnderflow "exception_fp_ieee_underflow" RSRC2 + 28, 1, All;
    ExceptionInexact "exception_fp_ieee_inexact" RSRC2 + 29, 1, All;
    ExceptionIntegerDivideByZero "exception_int_div_zero" RSRC2 + 30, 1, All;
}

impl Field {
    /// The user SGPRs in the order in which a wave gets them, each with its size in dwords. Preloaded arguments follow.
    pub const USER_SGPRS: [(Field, u32); 7] = [
        (Field::PrivateSegmentBuffer, 4),
        (Field::DispatchPtr, 2),
        (Field::QueuePtr, 2),
        (Field::KernargSegmentPtr, 2),
        (Field::DispatchId, 2),
        (Field::FlatScratchInit, 2),
        (Field::PrivateSegmentSize, 1),
    ];

    pub fn exists_on(self, target: &Target) -> bool {
        match ROWS[self as usize].on {
            On::All => true,
            On::With(feature) => target.has(feature),
            On::Without(feature) => !target.has(feature),
        }
    }

    /// The largest value that it holds.
    pub fn maximum(self, target: &Target) -> u32 {
        match (self, target.generation()) {
            (Field::UserSgprCount, _) if target.max_user_sgprs() <= self.mask() >> 1 => self.mask() >> 1,
            (Field::InstPrefetchSize, Gfx11) => self.mask() >> 2,
            (_, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12) => self.mask(),
        }
    }

    /// Its name in assembly, after `.amdhsa_`.
    pub(super) fn directive(self, target: &Target) -> &'static str {
        let has_offset_sgpr = self == Field::EnablePrivateSegment && !target.has(Feature::ArchitectedFlatScratch);
        if has_offset_sgpr { "system_sgpr_private_segment_wavefront_offset" } else { ROWS[self as usize].directive }
    }

    /// The index of the dword that holds it, and its first bit there.
    pub(super) fn position(self) -> (usize, u16) {
        let bit = ROWS[self as usize].bit;
        (usize::from(bit / 32), bit % 32)
    }

    pub(super) fn mask(self) -> u32 {
        u32::MAX >> (32 - ROWS[self as usize].width)
    }
}
