//! The file header, which holds the target and the ABI.

use std::fmt;

use object::read::elf::FileHeader as _;
use object::write::elf::FileHeader;
use object::{LittleEndian, elf};
use wavelift_isa::{Feature, Processor, Setting, Target};

use crate::error::{Error, Result};
use crate::{Object, SectionFlags};

/// The runtime that code is meant for: the operating system of its triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// With the code object version, which is one of [`Abi::HSA_VERSIONS`].
    Hsa(u8),
    Pal,
    Mesa,
    None,
}

const SYSTEMS: [(&str, Abi); 3] = [("amdhsa", Abi::DEFAULT), ("amdpal", Abi::Pal), ("mesa3d", Abi::Mesa)];
/// What may stand in a system's place without naming a runtime for the GPU: nothing, a vendor, or the host's system.
const NO_RUNTIME: [&str; 6] = ["", "unknown", "none", "amd", "mesa", "linux"];

const OS_HSA: u8 = 64;
const OS_PAL: u8 = 65;
const OS_MESA: u8 = 66;
/// The header counts code object versions from 2.
const FIRST_HSA_VERSION: u8 = 2;

const CLASS_FIELD: u64 = 4;
const OS_FIELD: u64 = 7;
const TYPE_FIELD: u64 = 16;
const MACHINE_FIELD: u64 = 18;
const FLAGS_FIELD: u64 = 48;

/// Each setting's name, the feature that brings it, its two bits in an HSA file's flags, and its one bit in others.
type SettingRow = (&'static str, Feature, fn(&Target) -> Setting, u32, u32);
const SETTINGS: [SettingRow; 2] = [
    ("xnack", Feature::XnackSupport, Target::xnack, 8, 8),
    ("sramecc", Feature::SrameccSupport, Target::sramecc, 10, 9),
];
const SETTING_ANY: u32 = 1;
const SETTING_OFF: u32 = 2;
const SETTING_ON: u32 = 3;
const GENERIC_VERSION: u32 = 1 << 24;

impl Abi {
    pub const DEFAULT: Abi = Abi::Hsa(6);
    pub const HSA_VERSIONS: std::ops::RangeInclusive<u8> = 4..=6;

    /// The ABI of a triple such as `amdgcn-amd-amdhsa`, whose system may end with a version. For HSA that is the
    /// default version of code objects, which has nothing to do with the system's.
    pub fn from_triple(triple: &str) -> Result<Abi> {
        let parts = triple.split('-').skip(1);
        let names = |system: &str, part: &str| {
            part.strip_prefix(system).is_some_and(|version| version.bytes().all(|it| it.is_ascii_digit() || it == b'.'))
        };
        // The vendor may be left out, so the system has no fixed place.
        let known = |part| SYSTEMS.into_iter().find(|(system, _)| names(system, part));
        if let Some((_, abi)) = parts.clone().find_map(known) {
            return Ok(abi);
        }
        let is_neutral = |part: &&str| NO_RUNTIME.iter().any(|name| names(name, part));
        let (mut parts, has_system) = (parts.clone(), parts.count() > 1);
        match parts.nth(has_system.into()).filter(|part| !is_neutral(part)) {
            Some(system) => Err(Error::new(format!(
                "the system `{system}` in the triple `{triple}` is not known; it must be amdhsa, amdpal, mesa3d or unknown"
            ))),
            None => Ok(Abi::None),
        }
    }

    pub fn triple(self) -> &'static str {
        match self {
            Abi::Hsa(_) => "amdgcn-amd-amdhsa",
            Abi::Pal => "amdgcn-amd-amdpal",
            Abi::Mesa => "amdgcn-mesa-mesa3d",
            Abi::None => "amdgcn-unknown-unknown",
        }
    }

    /// Otherwise an addend stands in the field that it applies to.
    pub(crate) fn has_explicit_addends(self) -> bool {
        matches!(self, Abi::Hsa(_))
    }

    /// Only HSA's runtime reads notes from memory.
    pub fn note_flags(self) -> SectionFlags {
        if matches!(self, Abi::Hsa(_)) { SectionFlags::ALLOCATE } else { SectionFlags::empty() }
    }
}

impl fmt::Display for Abi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Abi::Hsa(version) => write!(f, "an HSA code object of version {version}"),
            other => write!(f, "an object for {}", other.triple()),
        }
    }
}

pub(crate) fn encode(object: &Object, e_type: u16) -> FileHeader {
    let (os_abi, abi_version) = match object.abi {
        Abi::Hsa(version) => (OS_HSA, version - FIRST_HSA_VERSION),
        Abi::Pal => (OS_PAL, 0),
        Abi::Mesa => (OS_MESA, 0),
        Abi::None => (elf::ELFOSABI_NONE, 0),
    };
    let target = &object.target;
    let mut e_flags = u32::from(target.processor().elf_mach);
    for (_, _, setting, hsa_shift, shift) in SETTINGS.into_iter().filter(|row| target.has(row.1)) {
        e_flags |= match (object.abi, setting(target)) {
            (Abi::Hsa(_), Setting::Any) => SETTING_ANY << hsa_shift,
            (Abi::Hsa(_), Setting::Off) => SETTING_OFF << hsa_shift,
            (Abi::Hsa(_), Setting::On) => SETTING_ON << hsa_shift,
            (_, setting) => u32::from(setting != Setting::Off) << shift,
        };
    }
    if target.has(Feature::Generic) && matches!(object.abi, Abi::Hsa(6..)) {
        e_flags |= GENERIC_VERSION;
    }
    FileHeader { os_abi, abi_version, e_type, e_machine: elf::EM_AMDGPU, e_entry: 0, e_flags }
}

/// The header, and an empty object of the kind that it describes.
pub(super) fn decode(bytes: &[u8]) -> Result<(&elf::FileHeader64<LittleEndian>, Object)> {
    if !Object::is_elf(bytes) {
        return Err(Error::at(0, "this is not an ELF file"));
    }
    let header = elf::FileHeader64::<LittleEndian>::parse(bytes).ok().filter(|header| header.is_little_endian());
    let header =
        header.ok_or_else(|| Error::at(CLASS_FIELD, "this is no header of a 64-bit little-endian ELF file"))?;
    let machine = header.e_machine(LittleEndian);
    if machine != elf::EM_AMDGPU {
        return Err(Error::at(MACHINE_FIELD, format!("this ELF file is for machine {machine}, not for an AMD GPU")));
    }
    let linked = match header.e_type(LittleEndian) {
        elf::ET_REL => false,
        elf::ET_DYN | elf::ET_EXEC => true,
        other => return Err(Error::at(TYPE_FIELD, format!("ELF files of type {other} are not supported"))),
    };
    let abi = decode_abi(header.e_ident())?;
    Ok((header, Object { linked, ..Object::new(decode_target(header.e_flags(LittleEndian), abi)?, abi) }))
}

fn decode_abi(ident: &elf::Ident) -> Result<Abi> {
    match (ident.os_abi, ident.abi_version.saturating_add(FIRST_HSA_VERSION)) {
        (OS_HSA, version) if Abi::HSA_VERSIONS.contains(&version) => Ok(Abi::Hsa(version)),
        (OS_HSA, version) => {
            Err(Error::at(OS_FIELD + 1, format!("code object version {version} is not supported, only 4 to 6")))
        }
        (OS_PAL, _) => Ok(Abi::Pal),
        (OS_MESA, _) => Ok(Abi::Mesa),
        (elf::ELFOSABI_NONE, _) => Ok(Abi::None),
        (other, _) => Err(Error::at(OS_FIELD, format!("unknown operating system {other}"))),
    }
}

fn decode_target(flags: u32, abi: Abi) -> Result<Target> {
    let unknown = || Error::at(FLAGS_FIELD, format!("unknown processor number {:#x}", flags as u8));
    let mut target = Target::new(Processor::from_elf_mach(flags as u8).ok_or_else(unknown)?);
    for (name, _, _, hsa_shift, shift) in SETTINGS {
        let enable = match abi {
            Abi::Hsa(_) => (flags >> hsa_shift & 3 >= SETTING_OFF).then_some(flags >> hsa_shift & 3 == SETTING_ON),
            _ => (flags >> shift & 1 == 0).then_some(false),
        };
        enable.map_or(Ok(()), |enable| target.set(name, enable)).map_err(|cause| Error::at(FLAGS_FIELD, cause))?;
    }
    Ok(target)
}

/// The target on which code for both runs: the same processor, with each setting that either one demands.
pub fn common_target(first: &Target, second: &Target) -> Option<Target> {
    let mut common = Some(*first).filter(|_| first.processor().elf_mach == second.processor().elf_mach)?;
    for (name, _, setting, ..) in SETTINGS {
        match (setting(first), setting(second)) {
            (_, Setting::Any) => {}
            (Setting::Any, demanded) => common.set(name, demanded == Setting::On).ok()?,
            (first, second) if first == second => {}
            _ => return None,
        }
    }
    Some(common)
}
