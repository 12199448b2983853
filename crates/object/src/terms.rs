//! The terms of a call between objects: what a function needs of the kernel that it runs in, and of its caller.
//!
//! A relocatable object states them in local absolute symbols such as `f.num_vgpr`, which pass through a listing and
//! either assembler, and which [the linker](crate::link) reads and drops. Where LLVM has a name for one, it is LLVM's.
//!
//! Other linkers ignore those, so there are also *guards*. A caller and its callee each define the same symbol, in a
//! comdat group that is named for what they assume. If they agree, one copy goes; if not, the symbol is a duplicate.

use rustc_hash::FxHashMap;

use crate::{Binding, Group, Object, Place, Section, SectionFlags, Symbol, Visibility};

const GUARD_SECTION: &str = ".wavelift.guard";

/// Each covers the function and all that it calls within its own object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// Every function that wavelift states terms for has this one.
    WaveSize,
    Vgprs,
    Agprs,
    /// Without VCC and the others that the hardware adds.
    Sgprs,
    /// The bytes of one lane.
    Stack,
    /// It keeps memory in order only for a workgroup that stays on one compute unit.
    OneComputeUnit,
    /// It uses variables in LDS, at the addresses that its own object has given them.
    LdsVariables,
    /// Where it takes dynamic LDS to start.
    DynamicLds,
    CallsPointer,
    AddressTaken,
    /// It takes or gives 16-bit floats, each as a `float`.
    WidensFloats,
    /// The number of the last SGPR that holds an argument.
    LastArgumentSgpr,
}

const NAMES: [(Term, &str); 12] = [
    (Term::WaveSize, "wavefront_size"),
    (Term::Vgprs, "num_vgpr"),
    (Term::Agprs, "num_agpr"),
    (Term::Sgprs, "numbered_sgpr"),
    (Term::Stack, "private_seg_size"),
    (Term::OneComputeUnit, "assumes_one_cu"),
    (Term::LdsVariables, "uses_lds_variables"),
    (Term::DynamicLds, "dynamic_lds_start"),
    (Term::CallsPointer, "calls_pointer"),
    (Term::AddressTaken, "is_address_taken"),
    (Term::WidensFloats, "widens_16_bit_floats"),
    (Term::LastArgumentSgpr, "last_argument_sgpr"),
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Terms([Option<u32>; NAMES.len()]);

impl Terms {
    pub fn get(&self, term: Term) -> Option<u32> {
        self.0[term as usize]
    }

    pub fn has(&self, term: Term) -> bool {
        self.get(term).is_some()
    }

    pub fn set(&mut self, term: Term, value: Option<u32>) {
        self.0[term as usize] = value;
    }

    pub fn set_flag(&mut self, term: Term, holds: bool) {
        self.set(term, holds.then_some(1));
    }

    /// Whether they are wavelift's, so that a term that is missing does not hold.
    pub fn are_complete(&self) -> bool {
        self.has(Term::WaveSize)
    }
}

impl Object {
    pub fn state_terms(&mut self, function: &str, terms: &Terms) {
        for (term, name) in NAMES {
            if let Some(value) = terms.get(term) {
                self.add_symbol(Symbol::new(format!("{function}.{name}"), Place::Absolute(value.into())));
            }
        }
    }

    /// Makes any linker refuse an object whose guard for this function and topic has another choice. Without a
    /// choice, it refuses every other.
    pub fn add_guard(&mut self, function: &str, topic: &str, choice: Option<&str>) {
        let section = self.add_section(Section::named(GUARD_SECTION));
        let (name, place) = (format!("{function}.{topic}"), Place::Section(section, 0));
        self[section].group = choice.map(|choice| Group {
            signature: self.add_symbol(Symbol::new(format!("{name}.{choice}"), place)),
            comdat: true,
        });
        self.add_symbol(Symbol {
            binding: Binding::Global,
            visibility: Visibility::Hidden,
            ..Symbol::new(name, place)
        });
    }

    /// The terms by function. Their symbols and the guards are left out of whatever is then linked.
    pub(crate) fn take_terms(&mut self) -> FxHashMap<String, Terms> {
        let mut found = FxHashMap::<_, Terms>::default();
        for symbol in &mut self.symbols {
            match symbol.place {
                Place::Absolute(value) if symbol.binding == Binding::Local => {
                    let Some((function, suffix)) = symbol.name.rsplit_once('.') else { continue };
                    let Some(&(term, _)) = NAMES.iter().find(|(_, name)| *name == suffix) else { continue };
                    found.entry(function.to_owned()).or_default().set(term, Some(value.try_into().unwrap_or(u32::MAX)));
                }
                Place::Section(section, _) if self.sections[section.0 as usize].name == GUARD_SECTION => {
                    self.sections[section.0 as usize].flags |= SectionFlags::EXCLUDE;
                }
                _ => continue,
            }
            symbol.binding = Binding::Local;
            symbol.name.insert_str(0, ".L");
        }
        found
    }
}
