//! The symbolic names of assembly text, which the printer and the assembler share.

use std::ops::RangeInclusive;

use crate::InstructionSet::{self, *};
use crate::{Access, Feature, Generation, Reg, RegRange, Target};

/// A name for a number, on a range of instruction sets.
pub struct Name {
    pub name: &'static str,
    pub value: u8,
    sets: RangeInclusive<InstructionSet>,
}

const fn name(name: &'static str, value: u8, sets: RangeInclusive<InstructionSet>) -> Name {
    Name { name, value, sets }
}

/// A list of names. Where a value has several on one target, the first is printed.
#[derive(Clone, Copy)]
pub struct Names(pub &'static [Name]);

impl Names {
    pub fn on(self, target: &Target) -> impl Iterator<Item = &'static Name> + use<> {
        let set = target.instruction_set();
        self.0.iter().filter(move |entry| entry.sets.contains(&set))
    }

    pub fn name_of(self, value: u8, target: &Target) -> Option<&'static str> {
        self.on(target).find(|entry| entry.value == value).map(|entry| entry.name)
    }
}

/// Special registers with their widths. Each also answers to its name without `src_`.
pub const REGISTERS: [(&str, Reg, u8); 31] = [
    ("vcc", Reg::VCC, 2),
    ("vcc_lo", Reg::VCC, 1),
    ("vcc_hi", Reg::VCC_HI, 1),
    ("exec", Reg::EXEC, 2),
    ("exec_lo", Reg::EXEC, 1),
    ("exec_hi", Reg::EXEC_HI, 1),
    ("m0", Reg::M0, 1),
    ("null", Reg::NULL, 0),
    ("flat_scratch", Reg::FLAT_SCRATCH, 2),
    ("flat_scratch_lo", Reg::FLAT_SCRATCH, 1),
    ("flat_scratch_hi", Reg::FLAT_SCRATCH.plus(1), 1),
    ("xnack_mask", Reg::XNACK_MASK, 2),
    ("xnack_mask_lo", Reg::XNACK_MASK, 1),
    ("xnack_mask_hi", Reg::XNACK_MASK.plus(1), 1),
    ("tba", Reg::TBA, 2),
    ("tba_lo", Reg::TBA, 1),
    ("tba_hi", Reg::TBA.plus(1), 1),
    ("tma", Reg::TMA, 2),
    ("tma_lo", Reg::TMA, 1),
    ("tma_hi", Reg::TMA.plus(1), 1),
    // A width of zero stands for any.
    ("src_shared_base", Reg::SHARED_BASE, 0),
    ("src_shared_limit", Reg::SHARED_LIMIT, 0),
    ("src_private_base", Reg::PRIVATE_BASE, 0),
    ("src_private_limit", Reg::PRIVATE_LIMIT, 0),
    ("src_pops_exiting_wave_id", Reg::POPS_EXITING_WAVE_ID, 0),
    ("src_flat_scratch_base_lo", Reg::FLAT_SCRATCH_BASE, 0),
    ("src_flat_scratch_base_hi", Reg::FLAT_SCRATCH_BASE_HI, 0),
    ("src_vccz", Reg::VCCZ, 0),
    ("src_execz", Reg::EXECZ, 0),
    ("src_scc", Reg::SCC, 0),
    ("src_lds_direct", Reg::LDS_DIRECT, 1),
];

/// Where the names with `src_` start.
const FIRST_SOURCE: usize = 20;

/// The special register of this name.
#[inline]
pub fn register(name: &str) -> Option<RegRange> {
    let (plain, sources) = REGISTERS.split_at(FIRST_SOURCE);
    let bare = name.strip_prefix("src_").unwrap_or(name);
    // The first letter rules out most entries without a call to compare strings.
    let is_same = |known: &str, name: &str| known.as_bytes().first() == name.as_bytes().first() && known == name;
    let source = || sources.iter().find(|entry| is_same(&entry.0["src_".len()..], bare));
    let &(_, first, dwords) = plain.iter().find(|entry| is_same(entry.0, name)).or_else(source)?;
    Some(RegRange::new(first, dwords))
}

pub const HARDWARE_REGISTERS: Names = Names(&[
    name("HW_REG_WAVE_MODE", 1, Gfx12..=Gfx125),
    name("HW_REG_WAVE_STATUS", 2, Gfx12..=Gfx125),
    name("HW_REG_WAVE_STATE_PRIV", 4, Gfx12..=Gfx125),
    name("HW_REG_WAVE_GPR_ALLOC", 5, Gfx12..=Gfx125),
    name("HW_REG_WAVE_LDS_ALLOC", 6, Gfx12..=Gfx125),
    name("HW_REG_PERF_SNAPSHOT_DATA", 10, Gfx12..=Gfx125),
    name("HW_REG_PERF_SNAPSHOT_PC_LO", 11, Gfx12..=Gfx125),
    name("HW_REG_PERF_SNAPSHOT_PC_HI", 12, Gfx12..=Gfx125),
    name("HW_REG_PERF_SNAPSHOT_DATA1", 15, Gfx12..=Gfx125),
    name("HW_REG_PERF_SNAPSHOT_DATA2", 16, Gfx12..=Gfx125),
    name("HW_REG_WAVE_EXCP_FLAG_PRIV", 17, Gfx12..=Gfx125),
    name("HW_REG_WAVE_EXCP_FLAG_USER", 18, Gfx12..=Gfx125),
    name("HW_REG_WAVE_TRAP_CTRL", 19, Gfx12..=Gfx125),
    name("HW_REG_WAVE_SCRATCH_BASE_LO", 20, Gfx12..=Gfx125),
    name("HW_REG_WAVE_SCRATCH_BASE_HI", 21, Gfx12..=Gfx125),
    name("HW_REG_WAVE_HW_ID1", 23, Gfx12..=Gfx125),
    name("HW_REG_WAVE_HW_ID2", 24, Gfx12..=Gfx125),
    name("HW_REG_WAVE_SCHED_MODE", 26, Gfx12..=Gfx125),
    name("HW_REG_SHADER_CYCLES_LO", 29, Gfx12..=Gfx125),
    name("HW_REG_SHADER_CYCLES_HI", 30, Gfx12..=Gfx125),
    name("HW_REG_WAVE_DVGPR_ALLOC_LO", 31, Gfx12..=Gfx125),
    name("HW_REG_WAVE_DVGPR_ALLOC_HI", 32, Gfx12..=Gfx125),
    name("HW_REG_IB_STS2", 28, Gfx125..=Gfx125),
    name("HW_REG_XNACK_STATE_PRIV", 33, Gfx125..=Gfx125),
    name("HW_REG_XNACK_MASK", 34, Gfx125..=Gfx125),
    name("HW_REG_STATE_PRIV", 4, Gfx12..=Gfx125),
    name("HW_REG_EXCP_FLAG_PRIV", 17, Gfx12..=Gfx125),
    name("HW_REG_EXCP_FLAG_USER", 18, Gfx12..=Gfx125),
    name("HW_REG_TRAP_CTRL", 19, Gfx12..=Gfx125),
    name("HW_REG_SCRATCH_BASE_LO", 20, Gfx12..=Gfx125),
    name("HW_REG_SCRATCH_BASE_HI", 21, Gfx12..=Gfx125),
    name("HW_REG_DVGPR_ALLOC_LO", 31, Gfx12..=Gfx125),
    name("HW_REG_DVGPR_ALLOC_HI", 32, Gfx12..=Gfx125),
    name("HW_REG_MODE", 1, Gfx6..=Gfx125),
    name("HW_REG_STATUS", 2, Gfx6..=Gfx125),
    name("HW_REG_TRAPSTS", 3, Gfx6..=Gfx115),
    name("HW_REG_HW_ID", 4, Gfx6..=Gfx950),
    name("HW_REG_GPR_ALLOC", 5, Gfx6..=Gfx125),
    name("HW_REG_LDS_ALLOC", 6, Gfx6..=Gfx125),
    name("HW_REG_IB_STS", 7, Gfx6..=Gfx125),
    name("HW_REG_SH_MEM_BASES", 15, Gfx9..=Gfx115),
    name("HW_REG_TBA_LO", 16, Gfx9..=Gfx103),
    name("HW_REG_TBA_HI", 17, Gfx9..=Gfx103),
    name("HW_REG_TMA_LO", 18, Gfx9..=Gfx103),
    name("HW_REG_TMA_HI", 19, Gfx9..=Gfx103),
    name("HW_REG_PERF_SNAPSHOT_PC_LO", 18, Gfx11..=Gfx115),
    name("HW_REG_PERF_SNAPSHOT_PC_HI", 19, Gfx11..=Gfx115),
    name("HW_REG_XCC_ID", 20, Gfx942..=Gfx950),
    name("HW_REG_SQ_PERF_SNAPSHOT_DATA", 21, Gfx942..=Gfx950),
    name("HW_REG_SQ_PERF_SNAPSHOT_DATA1", 22, Gfx942..=Gfx950),
    name("HW_REG_SQ_PERF_SNAPSHOT_PC_LO", 23, Gfx942..=Gfx950),
    name("HW_REG_SQ_PERF_SNAPSHOT_PC_HI", 24, Gfx942..=Gfx950),
    name("HW_REG_FLAT_SCR_LO", 20, Gfx10..=Gfx115),
    name("HW_REG_FLAT_SCR_HI", 21, Gfx10..=Gfx115),
    name("HW_REG_XNACK_MASK", 22, Gfx10..=Gfx10),
    name("HW_REG_HW_ID1", 23, Gfx10..=Gfx125),
    name("HW_REG_HW_ID", 23, Gfx10..=Gfx103),
    name("HW_REG_HW_ID2", 24, Gfx10..=Gfx125),
    name("HW_REG_POPS_PACKER", 25, Gfx10..=Gfx103),
    name("HW_REG_PERF_SNAPSHOT_DATA", 27, Gfx11..=Gfx115),
    name("HW_REG_SHADER_CYCLES", 29, Gfx103..=Gfx115),
]);

pub const MESSAGES: Names = Names(&[
    name("MSG_INTERRUPT", 1, Gfx6..=Gfx125),
    name("MSG_GS", 2, Gfx6..=Gfx103),
    name("MSG_GS_DONE", 3, Gfx6..=Gfx103),
    name("MSG_HS_TESSFACTOR", 2, Gfx11..=Gfx125),
    name("MSG_DEALLOC_VGPRS", 3, Gfx11..=Gfx125),
    name("MSG_SAVEWAVE", 4, Gfx8..=Gfx103),
    name("MSG_STALL_WAVE_GEN", 5, Gfx9..=Gfx115),
    name("MSG_HALT_WAVES", 6, Gfx9..=Gfx115),
    name("MSG_ORDERED_PS_DONE", 7, Gfx9..=Gfx103),
    name("MSG_EARLY_PRIM_DEALLOC", 8, Gfx9..=Gfx103),
    name("MSG_GS_ALLOC_REQ", 9, Gfx9..=Gfx125),
    name("MSG_GET_DOORBELL", 10, Gfx9..=Gfx103),
    name("MSG_SAVEWAVE_HAS_TDM", 10, Gfx125..=Gfx125),
    name("MSG_GET_DDID", 11, Gfx10..=Gfx103),
    name("MSG_SYSMSG", 15, Gfx6..=Gfx103),
    name("MSG_RTN_GET_DOORBELL", 128, Gfx11..=Gfx125),
    name("MSG_RTN_GET_DDID", 129, Gfx11..=Gfx125),
    name("MSG_RTN_GET_TMA", 130, Gfx11..=Gfx125),
    name("MSG_RTN_GET_REALTIME", 131, Gfx11..=Gfx125),
    name("MSG_RTN_SAVE_WAVE", 132, Gfx11..=Gfx125),
    name("MSG_RTN_GET_TBA", 133, Gfx11..=Gfx125),
    name("MSG_RTN_GET_TBA_TO_PC", 134, Gfx11..=Gfx125),
    name("MSG_RTN_GET_SE_AID_ID", 135, Gfx12..=Gfx125),
    name("MSG_RTN_GET_CLUSTER_BARRIER_STATE", 136, Gfx125..=Gfx125),
]);

const GEOMETRY_OPERATIONS: &[Name] = &[
    name("GS_OP_NOP", 0, Gfx6..=Gfx103),
    name("GS_OP_CUT", 1, Gfx6..=Gfx103),
    name("GS_OP_EMIT", 2, Gfx6..=Gfx103),
    name("GS_OP_EMIT_CUT", 3, Gfx6..=Gfx103),
];
const SYSTEM_OPERATIONS: &[Name] = &[
    name("SYSMSG_OP_ECC_ERR_INTERRUPT", 1, Gfx6..=Gfx103),
    name("SYSMSG_OP_REG_RD", 2, Gfx6..=Gfx103),
    name("SYSMSG_OP_HOST_TRAP_ACK", 3, Gfx6..=Gfx8),
    name("SYSMSG_OP_TTRACE_PC", 4, Gfx6..=Gfx103),
];

/// The operations of which a message needs one, if it does. Those of the geometry shader also take a stream.
pub fn message_operations(message: u8, target: &Target) -> Option<Names> {
    match message {
        _ if target.has(Feature::PlainMessages) => None,
        2 => Some(Names(&GEOMETRY_OPERATIONS[1..])),
        3 => Some(Names(GEOMETRY_OPERATIONS)),
        15 => Some(Names(SYSTEM_OPERATIONS)),
        _ => None,
    }
}

pub fn takes_stream(message: u8, operation: u8, target: &Target) -> bool {
    !target.has(Feature::PlainMessages) && matches!(message, 2 | 3) && operation != 0
}

/// The fields of `s_waitcnt_depctr`, with their masks. A field that is all ones waits for nothing.
pub fn dependency_counters(target: &Target) -> &'static [(&'static str, u16)] {
    let all = &[
        ("depctr_hold_cnt", 0x80),
        ("depctr_sa_sdst", 0x1),
        ("depctr_va_vdst", 0xf000),
        ("depctr_va_sdst", 0xe00),
        ("depctr_va_ssrc", 0x100),
        ("depctr_va_vcc", 0x2),
        ("depctr_vm_vsrc", 0x1c),
    ];
    &all[usize::from(target.instruction_set() < Gfx103)..]
}

const DEPENDENCIES: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
/// The fields of `s_delay_alu`, with their masks and the names of their values.
pub const DELAY_FIELDS: [(&str, u16, &[&str]); 3] = [
    ("instid0", 0xf, DEPENDENCIES),
    ("instskip", 0x70, &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"]),
    ("instid1", 0x780, DEPENDENCIES),
];

/// The version in the low byte of `s_version`, and the flags above it.
pub const VERSIONS: [(&str, u16); 7] = [
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

/// One for each bit of an indexing mode.
pub const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
pub const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
pub const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
pub const SDWA_SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub const SDWA_UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
/// The formats of a WMMA's factors, the rows of its scales, and their formats: a prefix, and what follows it.
pub const MATRIX_FORMATS: (&str, &[&str]) = ("MATRIX_FMT_", &["FP8", "BF8", "FP6", "BF6", "FP4"]);
pub const SCALE_ROWS: (&str, &[&str]) = ("MATRIX_SCALE_", &["ROW0", "ROW1"]);
pub const SCALE_FORMATS: (&str, &[&str]) = ("MATRIX_SCALE_FMT_", &["E8", "E5M3", "E4M3"]);
pub const DIMENSION_PREFIX: &str = "SQ_RSRC_IMG_";
pub const DIMENSIONS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];

pub const LAST_ATTRIBUTE: u8 = 32;
pub const BYPASS: &str = "BYPASS";

/// The name of a temporal hint of GFX12, as its prefix and the rest. It depends on the scope.
pub fn temporal_hint(hint: u8, scope: u8, access: Option<Access>) -> Option<(&'static str, &'static str)> {
    let (prefix, names): (_, &[&str]) = match access {
        Some(Access::Atomic) if scope >= 2 => {
            ("TH_ATOMIC_", &["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT"])
        }
        Some(Access::Atomic) => ("TH_ATOMIC_", &["RT", "RETURN", "NT", "NT_RETURN"]),
        Some(Access::Store) => ("TH_STORE_", &["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
        _ => ("TH_LOAD_", &["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT"]),
    };
    let bypasses = (hint, scope) == (3, 3) && access != Some(Access::Atomic);
    Some((prefix, if bypasses { BYPASS } else { names.get(usize::from(hint)).filter(|name| !name.is_empty())? }))
}

/// Export targets: a name, the code of its first number, and how many numbers follow the name, if any do.
pub fn export_targets(target: &Target) -> impl Iterator<Item = (&'static str, u8, Option<u8>)> + use<> {
    use Generation::*;
    let (is_rdna, is_new) = match target.generation() {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 => (false, false),
        Gfx10 => (true, false),
        Gfx11 | Gfx12 => (true, true),
    };
    let all = [
        (true, ("mrt", 0, Some(8))),
        (true, ("mrtz", 8, None)),
        (!is_new, ("null", 9, None)),
        (true, ("pos", 12, Some(if is_rdna { 5 } else { 4 }))),
        (is_rdna, ("prim", 20, None)),
        (is_new, ("dual_src_blend", 21, Some(2))),
        (!is_new, ("param", 32, Some(32))),
    ];
    all.into_iter().filter_map(|(exists, entry)| exists.then_some(entry))
}

/// The name and number of an export target.
pub fn export_target(code: u8, target: &Target) -> Option<(&'static str, Option<u8>)> {
    let mut targets = export_targets(target);
    let (name, first, count) =
        targets.find(|&(_, first, count)| (first..first + count.unwrap_or(1)).contains(&code))?;
    Some((name, count.map(|_| code - first)))
}

/// A DPP control other than `quad_perm`.
pub struct DppControl {
    pub name: &'static str,
    /// The code for the least of `values`.
    pub code: u32,
    /// What may follow the name and a colon, if anything does.
    pub values: Option<RangeInclusive<u32>>,
    sets: RangeInclusive<InstructionSet>,
}

impl DppControl {
    /// The codes below this are permutations within quads.
    pub const FIRST: u32 = 0x100;

    pub fn on(target: &Target) -> impl Iterator<Item = &'static DppControl> + use<> {
        let set = target.instruction_set();
        DPP_CONTROLS.iter().filter(move |control| control.sets.contains(&set))
    }

    /// The value that is written for one of this control's codes.
    pub fn value(&self, code: u32) -> Option<u32> {
        self.values.as_ref().map(|values| values.start() + code - self.code)
    }
}

pub static DPP_CONTROLS: [DppControl; 14] = [
    DppControl { name: "row_shl", code: 0x101, values: Some(1..=15), sets: Gfx8..=Gfx125 },
    DppControl { name: "row_shr", code: 0x111, values: Some(1..=15), sets: Gfx8..=Gfx125 },
    DppControl { name: "row_ror", code: 0x121, values: Some(1..=15), sets: Gfx8..=Gfx125 },
    DppControl { name: "wave_shl", code: 0x130, values: Some(1..=1), sets: Gfx8..=Gfx950 },
    DppControl { name: "wave_rol", code: 0x134, values: Some(1..=1), sets: Gfx8..=Gfx950 },
    DppControl { name: "wave_shr", code: 0x138, values: Some(1..=1), sets: Gfx8..=Gfx950 },
    DppControl { name: "wave_ror", code: 0x13c, values: Some(1..=1), sets: Gfx8..=Gfx950 },
    DppControl { name: "row_mirror", code: 0x140, values: None, sets: Gfx8..=Gfx125 },
    DppControl { name: "row_half_mirror", code: 0x141, values: None, sets: Gfx8..=Gfx125 },
    DppControl { name: "row_bcast", code: 0x142, values: Some(15..=15), sets: Gfx8..=Gfx950 },
    DppControl { name: "row_bcast", code: 0x143, values: Some(31..=31), sets: Gfx8..=Gfx950 },
    DppControl { name: "row_newbcast", code: 0x150, values: Some(0..=15), sets: Gfx90a..=Gfx950 },
    DppControl { name: "row_share", code: 0x150, values: Some(0..=15), sets: Gfx10..=Gfx125 },
    DppControl { name: "row_xmask", code: 0x160, values: Some(0..=15), sets: Gfx10..=Gfx125 },
];

pub fn dpp_control(code: u32, target: &Target) -> Option<&'static DppControl> {
    let span = |control: &DppControl| control.values.as_ref().map_or(0, |values| values.end() - values.start());
    DppControl::on(target).find(|control| (control.code..=control.code + span(control)).contains(&code))
}

/// The format of a typed buffer access that names none: eight unsigned, normalised bits.
pub const DEFAULT_FORMAT: u8 = 1;
pub const DATA_FORMATS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];

pub fn number_formats(target: &Target) -> [&'static str; 8] {
    use Generation::*;
    let sixth = match target.generation() {
        Gfx6 | Gfx7 => "SNORM_OGL",
        Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12 => "RESERVED_6",
    };
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT"]
}

/// From GFX10 on, one number stands for a data format and a number format: these are the pairs for 1 and up.
pub fn unified_formats(target: &Target) -> impl Iterator<Item = (u8, u8)> + use<> {
    use Generation::*;
    // For each data format, the set of its number formats.
    let sets: [u8; 15] = match target.generation() {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 => [0; 15],
        Gfx10 => [0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0],
        Gfx11 | Gfx12 => [0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0],
    };
    let pairs = (0..).zip(sets).flat_map(|(data, set)| (0..8).map(move |number| (data, number, set >> number & 1)));
    pairs.filter(|&(_, _, exists)| exists == 1).map(|(data, number, _)| (data, number))
}
