//! A code object as a loader sees it: one image at one address, with its kernels and functions.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavelift_isa::Target;

use crate::error::{Error, Result};
use crate::{Abi, Binding, KernelCode, KernelDescriptor, MAX_SIZE, Object, Place, SymbolKind, metadata};

/// Every address in it includes `base`.
#[derive(Clone, Debug)]
pub struct Image {
    pub target: Target,
    pub abi: Abi,
    pub base: u64,
    /// Memory from `base` on, with relocations applied.
    pub bytes: Vec<u8>,
    /// The parts of `bytes` that belong to a section, in ascending order.
    pub regions: Vec<Region>,
    /// In the order of their code.
    pub kernels: Vec<Kernel>,
    /// Every function symbol, kernels included, in ascending order. One without a size extends to the next.
    pub functions: Vec<Extent>,
    /// Every data symbol, in ascending order.
    pub variables: Vec<Extent>,
    /// Names that another code object or the runtime would have to define. Pointers to them are null.
    pub unresolved: Vec<String>,
    /// What the records in a `printf` buffer refer to.
    pub printf_formats: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: String,
    pub addresses: Range<u64>,
    pub writable: bool,
    pub executable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub name: String,
    pub addresses: Range<u64>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// The address of its first instruction, which lies in an executable region.
    pub entry: u64,
    /// Null for Mesa and PAL, whose descriptor is made up from what they have in its place.
    pub descriptor_address: u64,
    pub descriptor: KernelDescriptor,
    /// Hand-written code often has none.
    pub metadata: Option<metadata::Kernel>,
}

impl Image {
    /// Loads a linked file at `base`, a multiple of the page size. A relocatable file is linked first.
    pub fn load(file: &[u8], base: u64) -> Result<Image> {
        let object = Object::read(file)?.into_loadable()?;
        let mut image = Image {
            target: object.target,
            abi: object.abi,
            base,
            bytes: Vec::new(),
            regions: Vec::new(),
            kernels: Vec::new(),
            functions: extents(&object, base, SymbolKind::Function),
            variables: extents(&object, base, SymbolKind::Data),
            unresolved: Vec::new(),
            printf_formats: object.metadata.iter().flat_map(metadata::printf_formats).collect(),
        };
        image.copy_sections(&object)?;
        image.find_kernels(&object)?;
        Ok(image)
    }

    pub fn region_at(&self, address: u64) -> Option<&Region> {
        self.regions.iter().find(|region| region.addresses.contains(&address))
    }

    pub fn function_at(&self, address: u64) -> Option<&Extent> {
        let before = self.functions.partition_point(|function| function.addresses.start <= address);
        self.functions[..before].last().filter(|function| function.addresses.contains(&address))
    }

    /// The bytes of a region or an extent.
    pub fn slice(&self, addresses: &Range<u64>) -> &[u8] {
        &self.bytes[(addresses.start - self.base) as usize..(addresses.end - self.base) as usize]
    }

    fn copy_sections(&mut self, object: &Object) -> Result<()> {
        let sections = || object.sections.iter().filter(|section| section.is_allocated());
        let size = sections().map(|section| section.address + section.size()).max().unwrap_or(0);
        if size > MAX_SIZE {
            return Err(Error::new(format!(
                "the code object needs {size} bytes of memory, and the limit is {MAX_SIZE}"
            )));
        }
        self.bytes = vec![0; size as usize];
        for section in sections() {
            let (start, bytes) = (self.base + section.address, &mut self.bytes[section.address as usize..]);
            bytes[..section.data.len()].copy_from_slice(&section.data);
            for relocation in &section.relocations {
                let symbol = &object[relocation.symbol];
                let base = if matches!(symbol.place, Place::Section(..)) { self.base } else { 0 };
                let address = object.address_of(relocation.symbol);
                if address.is_none() && symbol.binding != Binding::Weak {
                    self.unresolved.push(symbol.name.clone());
                }
                let target = base.wrapping_add(address.unwrap_or(0)).wrapping_add_signed(relocation.addend);
                let value = relocation.kind.value(target, start + relocation.offset);
                let too_far = || Error::new(format!("the address of `{}` does not fit its field", symbol.name));
                relocation.store(bytes, value.ok_or_else(too_far)?);
            }
            let (writable, executable) = (section.is_writable(), section.is_code());
            self.regions.push(Region {
                name: section.name.clone(),
                addresses: start..start + section.size(),
                writable,
                executable,
            });
        }
        self.regions.sort_by_key(|region| region.addresses.start);
        self.unresolved.sort_unstable();
        self.unresolved.dedup();
        Ok(())
    }

    fn find_kernels(&mut self, object: &Object) -> Result<()> {
        let described = object.metadata.as_ref().map(metadata::kernels).transpose()?.unwrap_or_default();
        let mut described: FxHashMap<_, _> =
            described.into_iter().map(|kernel| (kernel.symbol.clone(), kernel)).collect();
        for found in object.kernel_descriptors().filter(|found| object[found.section].is_allocated()) {
            let descriptor_address = self.base + object[found.section].address + found.offset;
            let entry = descriptor_address.wrapping_add_signed(found.descriptor.entry_offset());
            if !self.region_at(entry).is_some_and(|region| region.executable) {
                return Err(Error::new(format!("the descriptor of kernel `{}` does not point at code", found.name)));
            }
            let metadata = described.remove(&object[found.symbol].name);
            let name = found.name.to_owned();
            self.kernels.push(Kernel { name, entry, descriptor_address, descriptor: found.descriptor, metadata });
        }
        self.find_mesa_kernels(object)?;
        let stage = object.metadata.as_ref().and_then(|metadata| metadata::pal::kernel(metadata, &self.target));
        if let Some((name, descriptor)) = stage
            && let Some(function) = self.functions.iter().find(|function| function.name == name)
        {
            self.add_undescribed_kernel(function.name.clone(), function.addresses.start, descriptor)?;
        }
        self.kernels.sort_by_key(|kernel| kernel.entry);
        Ok(())
    }

    fn find_mesa_kernels(&mut self, object: &Object) -> Result<()> {
        for Extent { name, addresses } in extents(object, self.base, SymbolKind::KernelCode) {
            let code = KernelCode::read(self.slice(&addresses));
            let code = code.ok_or_else(|| Error::new(format!("kernel `{name}` is shorter than its header")))?;
            let entry = addresses.start.wrapping_add(code.get("kernel_code_entry_byte_offset"));
            self.add_undescribed_kernel(name.clone(), entry, code.descriptor(&self.target))?;
            self.functions
                .extend(addresses.contains(&entry).then_some(Extent { name, addresses: entry..addresses.end }));
        }
        self.functions.sort_by_key(|function| function.addresses.start);
        Ok(())
    }

    fn add_undescribed_kernel(&mut self, name: String, entry: u64, descriptor: KernelDescriptor) -> Result<()> {
        if !self.region_at(entry).is_some_and(|region| region.executable) {
            return Err(Error::new(format!("kernel `{name}` does not start in code")));
        }
        self.kernels.push(Kernel { name, entry, descriptor_address: 0, descriptor, metadata: None });
        Ok(())
    }
}

/// The symbols of one kind, cut off at the end of their section.
fn extents(object: &Object, base: u64, kind: SymbolKind) -> Vec<Extent> {
    let mut found = Vec::new();
    for symbol in object.symbols.iter().filter(|symbol| symbol.kind == kind) {
        if let Place::Section(id, offset) = symbol.place
            && object[id].is_allocated()
            && offset < object[id].size()
        {
            let start = base + object[id].address;
            found.push((start + offset, symbol, start + object[id].size()));
        }
    }
    found.sort_by_key(|entry| entry.0);
    let extent = |&(start, symbol, section_end): &(u64, &crate::Symbol, u64)| {
        let next = found.get(found.partition_point(|entry| entry.0 <= start)).map_or(section_end, |entry| entry.0);
        let end = if symbol.size == 0 { next } else { start + symbol.size };
        Extent { name: symbol.name.clone(), addresses: start..end.min(section_end) }
    };
    found.iter().map(extent).collect()
}
