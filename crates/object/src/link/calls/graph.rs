//! The functions of the joined objects, and which may call which.

use rustc_hash::FxHashSet;

use super::scan::{Registers, Scan};
use super::{Part, Source};
use crate::terms::{Term, Terms};
use crate::{Object, Place, Relocation, RelocationKind, SectionId, SymbolKind};

/// LLVM's functions look their variables up in these, by a number that only the kernels of their own module have.
const LLVM_LDS_TABLES: [&str; 2] = ["llvm.amdgcn.lds.offset.table", "llvm.amdgcn.dynlds.offset.table"];

type Position = (SectionId, u64);

/// A function, or code that no symbol covers.
pub struct Node {
    start: Position,
    pub name: String,
    pub input: usize,
    pub terms: Terms,
    pub scan: Scan,
    pub is_kernel: bool,
    /// The functions that it names, if it makes calls.
    pub callees: Vec<usize>,
    /// Whether it is certain to call through a pointer.
    pub calls_pointer: bool,
    /// Whether it names something that only the loader can find.
    pub names_undefined: bool,
    /// Whether some object is certain to take its address.
    pub is_address_taken: bool,
}

impl Node {
    pub fn registers(&self) -> Registers {
        let [vgprs, agprs, sgprs] =
            [Term::Vgprs, Term::Agprs, Term::Sgprs].map(|term| self.terms.get(term).unwrap_or(0).min(u16::MAX.into()));
        if self.terms.are_complete() {
            self.scan.registers.or(Registers { vgprs, agprs, sgprs })
        } else {
            self.scan.registers
        }
    }
}

/// The nodes stand in the order of their addresses.
pub struct Graph(pub Vec<Node>);

impl Graph {
    pub fn new(object: &Object, parts: Vec<Part>, sources: &[Source]) -> Self {
        let mut graph = Self(cut(object, parts));
        let kernels: FxHashSet<_> = object.kernel_descriptors().map(|found| found.name).collect();
        let mut tables = FxHashSet::default();
        for symbol in &object.symbols {
            let Place::Section(section, offset) = symbol.place else { continue };
            if LLVM_LDS_TABLES.contains(&symbol.name.as_str()) {
                tables.insert((section, offset));
            }
            let Some(index) = graph.find((section, offset)).filter(|_| symbol.kind == SymbolKind::Function) else {
                continue;
            };
            let node = &mut graph.0[index];
            node.is_kernel |= kernels.contains(symbol.name.as_str());
            node.is_address_taken |= sources.iter().any(|source| source.terms_of(&symbol.name).has(Term::AddressTaken));
            // Of a function's names, the one that has terms is its own.
            if !node.terms.are_complete() {
                (node.name, node.terms) = (symbol.name.clone(), sources[node.input].terms_of(&symbol.name));
            }
        }
        for (id, section) in object.sections().filter(|(_, section)| section.is_allocated()) {
            section.relocations.iter().for_each(|relocation| graph.follow(object, id, relocation, &tables));
        }
        for node in &mut graph.0 {
            node.callees.sort_unstable();
            node.callees.dedup();
            let names_none = node.scan.calls && node.scan.bases.is_empty();
            node.calls_pointer = node.terms.has(Term::CallsPointer) || names_none;
        }
        graph
    }

    /// The node that holds this byte, if it is code.
    pub fn find(&self, position: Position) -> Option<usize> {
        let index = self.0.partition_point(|node| node.start <= position).checked_sub(1)?;
        (self.0[index].start.0 == position.0).then_some(index)
    }

    fn follow(&mut self, object: &Object, section: SectionId, relocation: &Relocation, tables: &FxHashSet<Position>) {
        use RelocationKind::*;
        let user = self.find((section, relocation.offset));
        let addend = match (relocation.kind, user.map(|user| &self.0[user])) {
            (Got32 | Got32Low, _) => 0,
            (Absolute64 | Absolute32Low | Branch, _) => relocation.addend,
            // The addend makes up for the distance between the field and the address that it is added to.
            (Relative32 | Relative32Low | Relative64, Some(user)) => {
                let (bases, field) = (&user.scan.bases, relocation.offset - user.start.1);
                let base = bases[..bases.partition_point(|&base| base <= field)].last();
                relocation.addend.wrapping_sub(base.map_or(0, |base| field - base) as i64)
            }
            _ => return,
        };
        let Place::Section(section, offset) = object[relocation.symbol].place else {
            user.into_iter().for_each(|user| self.0[user].names_undefined = true);
            return;
        };
        let position = (section, offset.wrapping_add_signed(addend));
        match (user, self.find(position).filter(|&named| !self.0[named].is_kernel)) {
            (Some(user), Some(named)) if self.0[user].scan.calls || relocation.kind == Branch => {
                self.0[user].callees.push(named)
            }
            (_, Some(named)) => self.0[named].is_address_taken = true,
            (Some(user), None) if tables.contains(&position) => self.0[user].terms.set_flag(Term::LdsVariables, true),
            _ => {}
        }
    }

    /// `roots`, and then all that they lead to: anywhere, or else by name within one input.
    pub fn reach(&self, roots: impl IntoIterator<Item = usize>, within: Option<usize>) -> Vec<usize> {
        let (mut reached, mut next) = (Vec::from_iter(roots), 0);
        let (mut seen, mut unnamed) = (FxHashSet::from_iter(reached.iter().copied()), 0..self.0.len());
        while let Some(node) = reached.get(next).map(|&index| &self.0[index]) {
            let pointed = if node.calls_pointer && within.is_none() { std::mem::take(&mut unnamed) } else { 0..0 };
            let callees = node.callees.iter().copied().chain(pointed.filter(|&index| self.0[index].is_address_taken));
            reached.extend(
                callees.filter(|&index| within.is_none_or(|input| self.0[index].input == input) && seen.insert(index)),
            );
            next += 1;
        }
        reached
    }
}

/// Cuts the code wherever an input's section or a function starts or ends.
fn cut(object: &Object, mut parts: Vec<Part>) -> Vec<Node> {
    parts.retain(|part| object[part.section].is_code());
    parts.sort_by_key(|part| (part.section, part.start));
    let mut cuts: Vec<Position> = parts.iter().map(|part| (part.section, part.start)).collect();
    for symbol in object.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function) {
        if let Place::Section(section, offset) = symbol.place {
            cuts.extend([(section, offset), (section, offset.saturating_add(symbol.size))]);
        }
    }
    cuts.retain(|&(section, offset)| object[section].is_code() && offset < object[section].size());
    cuts.sort_unstable();
    cuts.dedup();
    let node = |(index, &start): (usize, &Position)| {
        let code = &object[start.0].data;
        let end = cuts.get(index + 1).filter(|next| next.0 == start.0).map_or(code.len(), |next| next.1 as usize);
        let part = parts[..parts.partition_point(|part| (part.section, part.start) <= start)].last();
        Node {
            start,
            name: format!("{}+{:#x}", object[start.0].name, start.1),
            input: part.map_or(0, |part| part.input),
            terms: Terms::default(),
            scan: Scan::new(&code[start.1 as usize..end], &object.target),
            is_kernel: false,
            callees: Vec::new(),
            calls_pointer: false,
            names_undefined: false,
            is_address_taken: false,
        }
    };
    cuts.iter().enumerate().map(node).collect()
}
