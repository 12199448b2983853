//! One row for each processor.

/// An instruction set. Northern Islands has that of Evergreen, but for Cayman.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    R600,
    R700,
    Evergreen,
    Cayman,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Chip {
    pub name: &'static str,
    pub family: Family,
    /// The `EF_AMDGPU_MACH` value of the ELF header.
    pub elf_mach: u8,
    pub wave_size: u8,
    pub has_fma: bool,
    /// `ALU_PUSH_BEFORE` goes wrong at some depths of the stack.
    pub has_push_erratum: bool,
    /// `MOVA_INT` does not work.
    pub has_index_erratum: bool,
}

const fn chip(name: &'static str, family: Family, elf_mach: u8, wave_size: u8) -> Chip {
    Chip { name, family, elf_mach, wave_size, has_fma: false, has_push_erratum: false, has_index_erratum: false }
}

impl Chip {
    pub const ALL: &[Chip] = &[
        Chip { has_index_erratum: true, ..chip("r600", Family::R600, 1, 64) },
        Chip { has_index_erratum: true, ..chip("r630", Family::R600, 2, 32) },
        chip("rs880", Family::R600, 3, 16),
        chip("rv670", Family::R600, 4, 64),
        chip("rv710", Family::R700, 5, 32),
        chip("rv730", Family::R700, 6, 32),
        chip("rv770", Family::R700, 7, 64),
        Chip { has_push_erratum: true, ..chip("cedar", Family::Evergreen, 8, 32) },
        Chip { has_fma: true, ..chip("cypress", Family::Evergreen, 9, 64) },
        chip("juniper", Family::Evergreen, 10, 64),
        Chip { has_push_erratum: true, ..chip("redwood", Family::Evergreen, 11, 64) },
        Chip { has_push_erratum: true, ..chip("sumo", Family::Evergreen, 12, 64) },
        Chip { has_push_erratum: true, ..chip("barts", Family::Evergreen, 13, 64) },
        Chip { has_push_erratum: true, ..chip("caicos", Family::Evergreen, 14, 64) },
        Chip { has_push_erratum: true, ..chip("turks", Family::Evergreen, 16, 64) },
        Chip { has_fma: true, ..chip("cayman", Family::Cayman, 15, 64) },
    ];

    /// Of the 128, drivers set four aside as temporaries of a clause.
    pub const GPRS: u8 = 124;
    pub const MAX_WORKGROUP_SIZE: u32 = 256;
    /// On one SIMD.
    pub const MAX_WAVES: u32 = 32;

    pub fn named(name: &str) -> Option<&'static Chip> {
        Chip::ALL.iter().find(|chip| chip.name == name)
    }

    pub fn lds_bytes(&self) -> u32 {
        if self.family >= Family::Evergreen { 32 << 10 } else { 0 }
    }

    /// Two waves run at a time, and each has its own temporaries.
    pub fn waves_for_gprs(&self, gprs: u32) -> u32 {
        2 * u32::from(Chip::GPRS) / gprs.max(1)
    }

    pub fn waves_for_lds(&self, bytes: u32, workgroup_size: u32) -> u32 {
        self.lds_bytes()
            .checked_div(bytes)
            .map_or(u32::MAX, |workgroups| workgroups.saturating_mul(workgroup_size.div_ceil(self.wave_size.into())))
    }

    pub fn max_clause_fetches(&self) -> usize {
        if self.family == Family::R600 { 8 } else { 16 }
    }

    /// The `STACK_SIZE` that it takes to be within so many loops and branches at once.
    pub fn stack_size(&self, loops: u32, branches: u32) -> u32 {
        let reserved = match self.family {
            Family::R600 | Family::R700 if branches != 0 => 2,
            Family::Evergreen if branches != 0 => 1,
            Family::Cayman if loops + branches != 0 => 2,
            _ => 0,
        };
        (loops * if self.wave_size <= 32 { 8 } else { 4 } + branches + reserved).div_ceil(4)
    }
}
