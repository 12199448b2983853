//! Finds the code for the device in an image, which is a code object or a bundle of them for several processors.

use object::{LittleEndian, elf};
use wavelift::CodeObject;
use wavelift_isa::{Setting, Target};
use wavelift_object::bundle;

use crate::error::{Code, Result};
use crate::ffi::In;
use crate::settings::SETTINGS;

/// HIP passes an image without its size, so its headers have to tell.
pub fn size(image: In<u8>) -> Result<usize> {
    let number = |offset: usize, size: usize| -> Result<usize> {
        let bytes = &image.slice(offset + size)?[offset..];
        Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    let size = match image.slice(4)? {
        b"\x7fELF" => elf_size(image)?,
        b"CCOB" => match number(4, 2)? {
            2 => number(8, 4)?,
            3 => number(8, 8)?,
            version => return Err(Code::InvalidImage.because(format!("a compressed bundle has version {version}"))),
        },
        b"__CL" => {
            // Each entry is an offset, a size, and the length of the name that follows.
            let (mut position, mut end) = (32, 0);
            for _ in 0..number(24, 8)? {
                end = number(position, 8)?.saturating_add(number(position + 8, 8)?).max(end);
                position += 24 + number(position + 16, 4)?;
            }
            end.max(position)
        }
        _ => return Err(Code::InvalidImage.because("the image is neither a code object nor a bundle")),
    };
    Code::InvalidImage.unless(size as u64 <= crate::memory::total_bytes()).map(|()| size)
}

fn elf_size(image: In<u8>) -> Result<usize> {
    type Section = elf::SectionHeader64<LittleEndian>;
    let header = image.cast::<elf::FileHeader64<LittleEndian>>().get()?;
    let table = header.e_shoff.get(LittleEndian) as u32 as usize;
    let count = usize::from(header.e_shnum.get(LittleEndian));
    let table_end = table + count * size_of::<Section>();
    let (sections, _) = object::pod::slice_from_bytes::<Section>(&image.slice(table_end)?[table..], count)
        .map_err(|()| Code::InvalidImage)?;
    let filled = sections.iter().filter(|section| section.sh_type.get(LittleEndian) != elf::SHT_NOBITS);
    let ends = filled.map(|it| it.sh_offset.get(LittleEndian).saturating_add(it.sh_size.get(LittleEndian)) as usize);
    Ok(ends.fold(table_end, usize::max))
}

/// How well code for a target ID suits the device, if it runs there: its own processor is better than a generic one.
/// Where `--mcpu` leaves xnack open, a GPU has it off.
fn fitness(id: &str) -> Option<(bool, bool)> {
    let (code, device) = (Target::parse(id, "").ok()?, &SETTINGS.target);
    let is_own = code.processor() == device.processor();
    let agree = |one, other| one == other || one == Setting::Any || other == Setting::Any;
    let runs = (is_own || code.processor().members.contains(&device.processor().name))
        && agree(code.xnack(), device.xnack())
        && agree(code.sramecc(), device.sramecc());
    runs.then_some((is_own, code.xnack() != Setting::On))
}

/// Diagnostics call the image `name`.
pub fn code_for_device(name: &str, image: &[u8]) -> Result<CodeObject> {
    let invalid = |cause: &dyn std::fmt::Display| Code::InvalidImage.because(format!("cannot load {name}: {cause}"));
    let read = |bytes| CodeObject::read(name, bytes).map_err(|diagnostic| invalid(&diagnostic.message()));
    // Only the entry that is chosen is read, since the others may be for processors that we do not know.
    let mut entries: Vec<(String, Vec<u8>)> = if bundle::recognises(image) {
        let entries = bundle::entries(image).map_err(|error| invalid(&error))?.into_iter();
        entries.map(|entry| (entry.id[entry.id.find("gfx").unwrap_or(0)..].to_owned(), entry.bytes)).collect()
    } else {
        let code = read(image.to_vec())?;
        vec![(code.target().to_string(), code.into_bytes())]
    };
    let best = (0..entries.len()).filter_map(|index| Some((fitness(&entries[index].0)?, index))).max();
    let Some((_, best)) = best else {
        let ids: Vec<_> = entries.iter().map(|entry| entry.0.as_str()).collect();
        let others = if ids.is_empty() { String::new() } else { format!(", only for {}", ids.join(", ")) };
        return Err(Code::NoBinaryForGpu.because(format!("{name} has no code for {}{others}", SETTINGS.target)));
    };
    read(entries.swap_remove(best).1)
}
