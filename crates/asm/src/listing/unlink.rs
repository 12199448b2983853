//! Finds the relocations again that a linker has applied, so that the listing of a linked file names what its code
//! refers to, and stays right when it is edited.

use wavelift_isa::{Inst, Operand, RegRange, Target, op};
use wavelift_object::RelocationKind::{Got32, Got32High, Got32Low, Relative32High, Relative32Low, Relative64};
use wavelift_object::{Binding, KernelDescriptor, Object, Place, Relocation, SectionId};
use wavelift_object::{Symbol, SymbolId, SymbolKind, Visibility};

pub(super) const GOT: &str = ".got";
/// The bits of `s_getpc_b64` that name its destination.
const DESTINATION_BITS: u32 = 0x7f << 16;
/// How many instructions after it are searched for the two additions.
const WINDOW: usize = 8;

/// `s_getpc_b64` and the additions to its two halves, or to both at once.
struct Computation {
    section: SectionId,
    /// The offset that the program counter held, and those of the literals.
    counter: u64,
    literals: Vec<u64>,
    distance: u64,
}

pub(super) fn unlink(mut object: Object) -> Object {
    object.linked = false;
    object.sections.iter_mut().for_each(|section| section.relocations.sort_by_key(|relocation| relocation.offset));
    let placed =
        object.symbols().filter(|(_, symbol)| matches!(symbol.place, Place::Section(..)) && !symbol.name.is_empty());
    let mut symbols: Vec<_> = placed.filter_map(|(id, _)| Some((object.address_of(id)?, id))).collect();
    symbols.sort_by_key(|&(address, id)| (address, object[id].size));

    let descriptors: Vec<_> =
        object.kernel_descriptors().map(|found| (found.section, found.offset, found.descriptor)).collect();
    for (section, offset, descriptor) in descriptors {
        let entry = (object[section].address + offset).wrapping_add_signed(descriptor.entry_offset());
        if let Some((symbol, addend)) = refer_to(&mut object, &symbols, entry, false) {
            let addend = addend + KernelDescriptor::ENTRY_FIELD as i64;
            relocate(&mut object, section, Relocation { addend, ..Relocation::kernel_entry(offset, symbol) });
        }
    }

    let got = object.find_section(GOT);
    let mut unused_entries = got.map_or(Vec::new(), |got| vec![true; object[got].data.len().div_ceil(8)]);
    let code = object.sections().filter(|(_, section)| section.is_code()).map(|(id, _)| id);
    for Computation { section, counter, literals, distance } in
        code.flat_map(|id| computations(&object, id)).collect::<Vec<_>>()
    {
        let address = (object[section].address + counter).wrapping_add(distance);
        let is_whole = literals.len() == 1;
        let (kinds, target): (&[_], _) = match object.locate(address).filter(|&(id, _)| Some(id) == got) {
            // The relocation of an entry fills the low half of a whole literal only.
            Some(_) if is_whole && distance >> 31 != 0 => continue,
            Some((got, offset)) => {
                let symbol = table_entry(&mut object, &symbols, got, offset);
                unused_entries.get_mut(offset as usize / 8).into_iter().for_each(|unused| *unused = symbol.is_none());
                (if is_whole { &[Got32] } else { &[Got32Low, Got32High] }, symbol.map(|symbol| (symbol, 0)))
            }
            None => (
                if is_whole { &[Relative64] } else { &[Relative32Low, Relative32High] },
                refer_to(&mut object, &symbols, address, false),
            ),
        };
        let Some((symbol, addend)) = target else { continue };
        for (&kind, offset) in kinds.iter().zip(literals) {
            relocate(
                &mut object,
                section,
                Relocation { offset, kind, symbol, addend: addend + (offset - counter) as i64 },
            );
        }
    }
    // The linker makes the table again.
    if let Some(got) = got.filter(|_| !unused_entries.contains(&true)) {
        (object[got].data, object[got].relocations) = Default::default();
    }
    object
}

fn relocate(object: &mut Object, section: SectionId, relocation: Relocation) {
    relocation.store(&mut object[section].data, 0);
    object[section].relocations.push(relocation);
}

/// A symbol and an addend for `address`: the symbol that covers it, or else a new label.
fn refer_to(object: &mut Object, symbols: &[(u64, SymbolId)], address: u64, exactly: bool) -> Option<(SymbolId, i64)> {
    let (section, offset) = object.locate(address).filter(|&(section, offset)| offset <= object[section].size())?;
    if let Some(&(start, id)) = symbols[..symbols.partition_point(|symbol| symbol.0 <= address)].last() {
        let symbol = &object[id];
        let is_fixed = symbol.binding == Binding::Local || symbol.visibility != Visibility::Default;
        let covers = start == address || !exactly && symbol.kind == SymbolKind::Data && address - start < symbol.size;
        if is_fixed && covers {
            return Some((id, (address - start) as i64));
        }
    }
    Some((object.add_symbol(Symbol::new(format!(".Laddress_{address:x}"), Place::Section(section, offset))), 0))
}

/// The symbol whose address the global offset table holds at `offset`.
fn table_entry(object: &mut Object, symbols: &[(u64, SymbolId)], got: SectionId, offset: u64) -> Option<SymbolId> {
    let relocations = &object[got].relocations;
    let entry = relocations[relocations.binary_search_by_key(&offset, |relocation| relocation.offset).ok()?];
    if object[entry.symbol].kind != SymbolKind::Section {
        return (entry.addend == 0).then_some(entry.symbol);
    }
    let address = object.address_of(entry.symbol)?.wrapping_add_signed(entry.addend);
    refer_to(object, symbols, address, true).map(|(symbol, _)| symbol)
}

fn computations(object: &Object, section: SectionId) -> impl Iterator<Item = Computation> {
    let pair = Operand::reg(wavelift_isa::Reg::sgpr(0), 2);
    let pattern =
        Inst::with_operands(op::S_GETPC_B64, &[pair], &[]).encode(&object.target).ok().map(|encoded| encoded[0]);
    let code = &object[section].data;
    let words = (0..).step_by(4).zip(code.as_chunks().0);
    let candidates = words.filter(move |&(_, &word)| Some(u32::from_le_bytes(word) & !DESTINATION_BITS) == pattern);
    candidates.filter_map(move |(start, _)| computation(code, section, start, &object.target))
}

fn computation(code: &[u8], section: SectionId, start: usize, target: &Target) -> Option<Computation> {
    let RegRange { first, .. } = Inst::decode(&code[start..], target)?.0.dst[0].range()?;
    let (mut position, mut literals, mut distance, counter) = (start + 4, Vec::new(), 0, start as u64 + 4);
    for _ in 0..WINDOW {
        let (inst, size) = Inst::decode(&code[position..], target).filter(|(inst, _)| inst.op != op::S_GETPC_B64)?;
        position += size;
        let half = literals.len();
        if !inst.src[..2].iter().any(|source| source.starts_at(first.plus(half as u16))) {
            continue;
        }
        if inst.op == op::S_ADD_NC_U64 && half == 0 {
            let distance = inst.literal64()?;
            return Some(Computation { section, counter, literals: vec![position as u64 - 8], distance });
        }
        if inst.op == [op::S_ADD_U32, op::S_ADDC_U32][half] {
            distance |= u64::from(inst.literal()?) << (32 * half);
            literals.push(position as u64 - 4);
        }
        if literals.len() == 2 {
            return Some(Computation { section, counter, literals, distance });
        }
    }
    None
}
