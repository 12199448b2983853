//! `amd_kernel_code_t`: the 256 bytes before a kernel's code that Mesa has in place of a descriptor.

use wavelift_isa::{Feature, RegFile, Target};

use crate::{Field, KernelDescriptor};

const RSRC1: u8 = 48;
const RSRC2: u8 = 52;
const PROPERTIES: u8 = 56;

/// Each field's name, the offset of its word, its first bit there and its width.
const FIELDS: &[(&str, u8, u8, u8)] = &[
    ("amd_code_version_major", 0, 0, 32),
    ("amd_code_version_minor", 4, 0, 32),
    ("amd_machine_kind", 8, 0, 16),
    ("amd_machine_version_major", 10, 0, 16),
    ("amd_machine_version_minor", 12, 0, 16),
    ("amd_machine_version_stepping", 14, 0, 16),
    ("kernel_code_entry_byte_offset", 16, 0, 64),
    ("kernel_code_prefetch_byte_size", 32, 0, 64),
    ("granulated_workitem_vgpr_count", RSRC1, 0, 6),
    ("granulated_wavefront_sgpr_count", RSRC1, 6, 4),
    ("priority", RSRC1, 10, 2),
    ("float_mode", RSRC1, 12, 8),
    ("priv", RSRC1, 20, 1),
    ("enable_dx10_clamp", RSRC1, 21, 1),
    ("debug_mode", RSRC1, 22, 1),
    ("enable_ieee_mode", RSRC1, 23, 1),
    ("enable_wgp_mode", RSRC1, 29, 1),
    ("enable_mem_ordered", RSRC1, 30, 1),
    ("enable_fwd_progress", RSRC1, 31, 1),
    ("enable_sgpr_private_segment_wave_byte_offset", RSRC2, 0, 1),
    ("user_sgpr_count", RSRC2, 1, 5),
    ("enable_trap_handler", RSRC2, 6, 1),
    ("enable_sgpr_workgroup_id_x", RSRC2, 7, 1),
    ("enable_sgpr_workgroup_id_y", RSRC2, 8, 1),
    ("enable_sgpr_workgroup_id_z", RSRC2, 9, 1),
    ("enable_sgpr_workgroup_info", RSRC2, 10, 1),
    ("enable_vgpr_workitem_id", RSRC2, 11, 2),
    ("enable_exception_msb", RSRC2, 13, 2),
    ("granulated_lds_size", RSRC2, 15, 9),
    ("enable_exception", RSRC2, 24, 7),
    ("enable_sgpr_private_segment_buffer", PROPERTIES, 0, 1),
    ("enable_sgpr_dispatch_ptr", PROPERTIES, 1, 1),
    ("enable_sgpr_queue_ptr", PROPERTIES, 2, 1),
    ("enable_sgpr_kernarg_segment_ptr", PROPERTIES, 3, 1),
    ("enable_sgpr_dispatch_id", PROPERTIES, 4, 1),
    ("enable_sgpr_flat_scratch_init", PROPERTIES, 5, 1),
    ("enable_sgpr_private_segment_size", PROPERTIES, 6, 1),
    ("enable_sgpr_grid_workgroup_count_x", PROPERTIES, 7, 1),
    ("enable_sgpr_grid_workgroup_count_y", PROPERTIES, 8, 1),
    ("enable_sgpr_grid_workgroup_count_z", PROPERTIES, 9, 1),
    ("enable_wavefront_size32", PROPERTIES, 10, 1),
    ("enable_ordered_append_gds", PROPERTIES, 16, 1),
    ("private_element_size", PROPERTIES, 17, 2),
    ("is_ptr64", PROPERTIES, 19, 1),
    ("is_dynamic_callstack", PROPERTIES, 20, 1),
    ("is_debug_enabled", PROPERTIES, 21, 1),
    ("is_xnack_enabled", PROPERTIES, 22, 1),
    ("workitem_private_segment_byte_size", 60, 0, 32),
    ("workgroup_group_segment_byte_size", 64, 0, 32),
    ("gds_segment_byte_size", 68, 0, 32),
    ("kernarg_segment_byte_size", 72, 0, 64),
    ("workgroup_fbarrier_count", 80, 0, 32),
    ("wavefront_sgpr_count", 84, 0, 16),
    ("workitem_vgpr_count", 86, 0, 16),
    ("reserved_vgpr_first", 88, 0, 16),
    ("reserved_vgpr_count", 90, 0, 16),
    ("reserved_sgpr_first", 92, 0, 16),
    ("reserved_sgpr_count", 94, 0, 16),
    ("debug_wavefront_private_segment_offset_sgpr", 96, 0, 16),
    ("debug_private_segment_buffer_sgpr", 98, 0, 16),
    ("kernarg_segment_alignment", 100, 0, 8),
    ("group_segment_alignment", 101, 0, 8),
    ("private_segment_alignment", 102, 0, 8),
    ("wavefront_size", 103, 0, 8),
    ("call_convention", 104, 0, 32),
    ("runtime_loader_kernel_symbol", 120, 0, 64),
];

/// The fields that a descriptor has elsewhere.
const MOVED: [(&str, Field); 4] = [
    ("workitem_private_segment_byte_size", Field::PrivateSegmentFixedSize),
    ("workgroup_group_segment_byte_size", Field::GroupSegmentFixedSize),
    ("kernarg_segment_byte_size", Field::KernargSize),
    ("is_dynamic_callstack", Field::UsesDynamicStack),
];
/// The two registers and the bits that ask for user SGPRs and for waves of 32 lanes are where a descriptor has them.
const SHARED_PROPERTIES: u16 = 0x47f;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelCode([u8; KernelCode::SIZE]);

impl KernelCode {
    pub const SIZE: usize = 256;

    /// What an `.amd_kernel_code_t` block starts from.
    pub fn new(target: &Target) -> Self {
        let ([major, minor, stepping], is_rdna) = (version(target), target.has(Feature::Wave32));
        let defaults = [
            ("amd_code_version_major", 1),
            ("amd_code_version_minor", 2),
            ("amd_machine_kind", 1),
            ("amd_machine_version_major", major),
            ("amd_machine_version_minor", minor),
            ("amd_machine_version_stepping", stepping),
            ("kernel_code_entry_byte_offset", Self::SIZE as i64),
            ("enable_wgp_mode", (!target.cumode()).into()),
            ("enable_mem_ordered", is_rdna.into()),
            ("enable_fwd_progress", is_rdna.into()),
            ("enable_wavefront_size32", (target.wave_size() == 32).into()),
            ("kernarg_segment_alignment", 4),
            ("group_segment_alignment", 4),
            ("private_segment_alignment", 4),
            ("wavefront_size", target.wave_size().ilog2().into()),
            ("call_convention", -1),
        ];
        let mut code = Self([0; Self::SIZE]);
        defaults.into_iter().for_each(|(name, value)| code.set(name, value as u64));
        code
    }

    /// With all that `descriptor` says and that it has room for.
    pub fn from_descriptor(descriptor: &KernelDescriptor, target: &Target) -> Self {
        let mut code = Self::new(target);
        copy_shared(descriptor.as_bytes(), &mut code.0);
        MOVED.into_iter().for_each(|(name, field)| code.set(name, descriptor.get(target, field).into()));
        code
    }

    /// The descriptor that starts a wave in the same way. It has no room for AGPRs, since nothing tells where they start.
    pub fn descriptor(&self, target: &Target) -> KernelDescriptor {
        let mut bytes = [0; KernelDescriptor::SIZE];
        copy_shared(&self.0, &mut bytes);
        let mut descriptor = KernelDescriptor::from_bytes(bytes);
        MOVED.into_iter().for_each(|(name, field)| descriptor.set(target, field, self.get(name) as u32));
        descriptor.set_accum_offset(target, descriptor.vgprs(target).min(target.file_size(RegFile::Vector).into()));
        descriptor
    }

    /// The one that `bytes` start with.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        bytes.first_chunk().copied().map(Self)
    }

    pub fn as_bytes(&self) -> &[u8; Self::SIZE] {
        &self.0
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        FIELDS.iter().map(|row| row.0)
    }

    /// The offset of a field's word, its first bit there and its width.
    pub fn place(name: &str) -> Option<(u8, u8, u8)> {
        FIELDS.iter().find(|row| row.0 == name).map(|&(_, offset, shift, width)| (offset, shift, width))
    }

    /// `name` must be one of [`Self::names`].
    pub fn get(&self, name: &str) -> u64 {
        let (offset, shift, mask) = Self::bits(name);
        (self.word(offset) & mask) >> shift
    }

    /// Likewise. It keeps the bits of `value` that fit.
    pub fn set(&mut self, name: &str, value: u64) {
        let (offset, shift, mask) = Self::bits(name);
        let word = self.word(offset) & !mask | value << shift & mask;
        self.0[offset..][..8].copy_from_slice(&word.to_le_bytes());
    }

    fn bits(name: &str) -> (usize, u8, u64) {
        let (offset, shift, width) = Self::place(name).expect("the name is that of a field");
        (offset.into(), shift, u64::MAX >> (64 - width) << shift)
    }

    fn word(&self, offset: usize) -> u64 {
        u64::from_le_bytes(self.0[offset..].as_chunks().0[0])
    }
}

fn copy_shared(from: &[u8], to: &mut [u8]) {
    let (registers, properties) = (usize::from(RSRC1), usize::from(PROPERTIES));
    to[registers..properties + 2].copy_from_slice(&from[registers..properties + 2]);
    to[properties..].iter_mut().zip(SHARED_PROPERTIES.to_le_bytes()).for_each(|(byte, mask)| *byte &= mask);
}

/// The three numbers in the processor's name: 9, 0 and 10 for gfx90a. A generic one has zeros for those that it lacks.
pub fn version(target: &Target) -> [i64; 3] {
    let major = target.generation().major();
    let rest = target.processor().name.trim_start_matches("gfx").trim_end_matches("generic");
    let mut digits = rest.chars().skip(major.ilog10() as usize + 1).filter_map(|digit| digit.to_digit(16));
    [major.into(), digits.next().unwrap_or(0).into(), digits.next().unwrap_or(0).into()]
}
