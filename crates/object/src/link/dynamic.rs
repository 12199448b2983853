//! The tables that a loader reads: exported symbols, their two hash tables, and relocations.

use object::elf;

use super::relocate::is_preemptible;
use crate::elf::file::{self, RELA_SIZE, SYMBOL_SIZE};
use crate::relocation::LOAD_RELATIVE;
use crate::{Object, Place, Relocation, SectionId, SectionKind, SymbolId};

/// The shape of the GNU hash table is `ld.lld`'s, so that both linkers give the same addresses.
const SYMBOLS_PER_BUCKET: usize = 4;
const BLOOM_BITS_PER_SYMBOL: usize = 12;
const BLOOM_SHIFT: u32 = 26;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Table {
    Symbols,
    GnuHash,
    Hash,
    Strings,
    Relocations,
    Dynamic,
}

/// Where things are in the file. Before that is known, zeros give tables of the right size.
pub(super) trait Places {
    fn table_address(&self, table: Table) -> u64;
    fn section_index(&self, section: SectionId) -> u32;
}

pub(super) struct Tables {
    /// The undefined ones, then the others by their bucket in the GNU hash table.
    symbols: Vec<SymbolId>,
    undefined_count: usize,
    bucket_count: u32,
    /// Each with its symbol's index in the table, or 0 if it is relative to the load address. Those come first.
    relocations: Vec<(u32, SectionId, Relocation)>,
}

impl Tables {
    pub fn new(object: &Object, relocations: Vec<(SectionId, Relocation)>) -> Tables {
        let mut symbols: Vec<_> =
            object.symbols().filter(|(_, symbol)| symbol.is_exported()).map(|(id, _)| id).collect();
        let undefined_count = symbols.iter().filter(|&&id| object[id].place == Place::Undefined).count();
        let bucket_count = ((symbols.len() - undefined_count) / SYMBOLS_PER_BUCKET).max(1) as u32;
        let bucket = |id: SymbolId| elf::gnu_hash(object[id].name.as_bytes()) % bucket_count;
        symbols.sort_by_cached_key(|&id| (object[id].place != Place::Undefined).then(|| bucket(id)));

        let mut index_of = vec![0; object.symbols.len()];
        for (index, &id) in (1..).zip(&symbols).filter(|&(_, &id)| is_preemptible(&object[id])) {
            index_of[id.0 as usize] = index;
        }
        let indexed =
            |(section, relocation): (_, Relocation)| (index_of[relocation.symbol.0 as usize], section, relocation);
        let mut relocations: Vec<_> = relocations.into_iter().map(indexed).collect();
        relocations.sort_by_key(|entry| entry.0);
        Tables { symbols, undefined_count, bucket_count, relocations }
    }

    pub fn has_relocations(&self) -> bool {
        !self.relocations.is_empty()
    }

    pub fn size(&self, table: Table, object: &Object, places: &impl Places) -> u64 {
        let count = self.symbols.len() as u64 + 1;
        match table {
            Table::Symbols => count * SYMBOL_SIZE,
            Table::Hash => 4 * (2 + 2 * count),
            Table::Strings => self.symbols.iter().map(|&id| object[id].name.len() as u64).sum::<u64>() + count,
            Table::Relocations => self.relocations.len() as u64 * RELA_SIZE,
            Table::GnuHash | Table::Dynamic => self.contents(table, object, places).len() as u64,
        }
    }

    pub fn contents(&self, table: Table, object: &Object, places: &impl Places) -> Vec<u8> {
        let mut out = Vec::with_capacity(256);
        let names = self.symbols.iter().map(|&id| object[id].name.as_bytes());
        match table {
            Table::Symbols => self.symbol_table(object, places, &mut out),
            Table::GnuHash => {
                self.gnu_hash(&names.skip(self.undefined_count).map(elf::gnu_hash).collect::<Vec<_>>(), &mut out)
            }
            Table::Hash => hash(names.map(elf::hash), &mut out),
            Table::Strings => [&[][..]].into_iter().chain(names).for_each(|name| {
                out.extend_from_slice(name);
                out.push(0);
            }),
            Table::Relocations => self.relocation_table(object, &mut out),
            Table::Dynamic => self.dynamic_section(object, places, &mut out),
        }
        out
    }

    fn symbol_table(&self, object: &Object, places: &impl Places, out: &mut Vec<u8>) {
        out.resize(SYMBOL_SIZE as usize, 0);
        let mut name_offset = 1;
        for &id in &self.symbols {
            let entry =
                file::symbol_entry(&object[id], |section| (places.section_index(section), object[section].address));
            file::append_words(out, [name_offset]);
            out.extend([entry.st_info, entry.st_other].into_iter().chain(entry.st_shndx.to_le_bytes()));
            out.extend_from_slice([entry.st_value, entry.st_size].map(u64::to_le_bytes).as_flattened());
            name_offset += object[id].name.len() as u32 + 1;
        }
    }

    fn gnu_hash(&self, hashes: &[u32], out: &mut Vec<u8>) {
        let first_index = self.undefined_count as u32 + 1;
        let mut bloom = vec![0u64; (hashes.len() * BLOOM_BITS_PER_SYMBOL / 64 + 1).next_power_of_two()];
        let (mut buckets, words) = (vec![0; self.bucket_count as usize], bloom.len());
        for (index, &hash) in hashes.iter().enumerate().rev() {
            bloom[hash as usize / 64 % words] |= 1 << (hash % 64) | 1 << ((hash >> BLOOM_SHIFT) % 64);
            buckets[(hash % self.bucket_count) as usize] = first_index + index as u32;
        }
        file::append_words(out, [self.bucket_count, first_index, words as u32, BLOOM_SHIFT]);
        out.extend(bloom.into_iter().flat_map(u64::to_le_bytes));
        file::append_words(out, buckets);
        for (index, hash) in hashes.iter().enumerate() {
            let ends_bucket =
                hashes.get(index + 1).is_none_or(|next| next % self.bucket_count != hash % self.bucket_count);
            file::append_words(out, [hash & !1 | u32::from(ends_bucket)]);
        }
    }

    fn relocation_table(&self, object: &Object, out: &mut Vec<u8>) {
        for &(index, section, Relocation { offset, kind, symbol, addend }) in &self.relocations {
            let (kind, addend) = match index {
                0 => (LOAD_RELATIVE, addend.wrapping_add(object.address_of(symbol).unwrap_or(0) as i64)),
                _ => (kind as u32, addend),
            };
            file::append_relocation(out, object[section].address + offset, kind, index, Some(addend));
        }
    }

    fn dynamic_section(&self, object: &Object, places: &impl Places, out: &mut Vec<u8>) {
        let mut add =
            |tag: u32, value: u64| out.extend_from_slice([tag.into(), value].map(u64::to_le_bytes).as_flattened());
        if self.has_relocations() {
            add(elf::DT_RELA, places.table_address(Table::Relocations));
            add(elf::DT_RELASZ, self.size(Table::Relocations, object, places));
            add(elf::DT_RELAENT, RELA_SIZE);
        }
        if let relative @ 1.. = self.relocations.partition_point(|entry| entry.0 == 0) {
            add(elf::DT_RELACOUNT, relative as u64);
        }
        add(elf::DT_SYMTAB, places.table_address(Table::Symbols));
        add(elf::DT_SYMENT, SYMBOL_SIZE);
        add(elf::DT_STRTAB, places.table_address(Table::Strings));
        add(elf::DT_STRSZ, self.size(Table::Strings, object, places));
        add(elf::DT_GNU_HASH, places.table_address(Table::GnuHash));
        add(elf::DT_HASH, places.table_address(Table::Hash));
        for (kind, address_tag, size_tag) in [
            (SectionKind::INIT_ARRAY, elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
            (SectionKind::FINI_ARRAY, elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
        ] {
            if let Some(section) = object.sections.iter().find(|section| section.kind == kind) {
                add(address_tag, section.address);
                add(size_tag, section.size());
            }
        }
        add(elf::DT_NULL, 0);
    }
}

/// The System V hash table, with as many buckets as symbols.
fn hash(hashes: impl ExactSizeIterator<Item = u32>, out: &mut Vec<u8>) {
    let count = hashes.len() + 1;
    let (mut buckets, mut chains) = (vec![0; count], vec![0]);
    for (index, hash) in (1..).zip(hashes) {
        chains.push(std::mem::replace(&mut buckets[hash as usize % count], index));
    }
    file::append_words(out, [count as u32; 2].into_iter().chain(buckets).chain(chains));
}
