//! Decides whose definition of each name holds, and what the result says about it.

use super::part::{Claim, Entity, Part, Strength};
use super::{Exports, Role};
use crate::Result;
use crate::translate::Nuance;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use wavelift_ir::{Layout, Linkage, Symbol, Visibility};

/// The entity that a name stands for, with what all its claims add up to.
#[derive(Clone, Copy)]
pub struct Holder {
    pub part: usize,
    pub entity: Entity,
    pub strength: Strength,
    pub visibility: Visibility,
    /// The most that any module counts on, for a variable.
    pub align: u32,
    /// Whether any module has a definition that must stay even if it is unused.
    is_wanted: bool,
}

pub struct Names {
    holders: FxHashMap<String, Holder>,
    /// The part whose members of each comdat are kept.
    comdats: FxHashMap<String, usize>,
    exports: Exports,
}

pub fn resolve(parts: &[Part], exports: Exports) -> Result<Names> {
    let mut names = Names { holders: FxHashMap::default(), comdats: FxHashMap::default(), exports };
    for (index, part) in parts.iter().enumerate() {
        for comdat in part.symbols().filter_map(|symbol| part.comdat(Entity::Symbol(symbol))) {
            names.comdats.entry(comdat.to_owned()).or_insert(index);
        }
        part.claims().try_for_each(|claim| names.add(parts, index, claim))?;
    }
    (0..parts.len()).try_for_each(|index| names.check_aliasees(parts, index))?;
    Ok(names)
}

fn layout(part: &Part, entity: Entity) -> Layout {
    match entity {
        Entity::Symbol(Symbol::Global(id)) => part.module().globals[id].layout,
        _ => Layout { size: 0, align: 1 },
    }
}

impl Names {
    fn add(&mut self, parts: &[Part], index: usize, claim: Claim) -> Result<()> {
        let (part, Claim { entity, visibility, .. }) = (&parts[index], claim);
        let strength = if self.is_dropped(part, index, entity) { Strength::Reference } else { claim.strength };
        // A library's hidden declaration must not hide what a module exports.
        let visibility = if part.file.role == Role::Library { Visibility::Default } else { visibility };
        let (own, is_wanted) = (layout(part, entity), claim.strength >= Strength::Weak);
        let new = Holder { part: index, entity, strength, visibility, align: own.align, is_wanted };
        let held = match self.holders.entry(claim.name.to_owned()) {
            Entry::Vacant(entry) => entry.insert(new),
            Entry::Occupied(entry) if (entry.get().strength, strength) == (Strength::Strong, Strength::Strong) => {
                let other = parts[entry.get().part].file.name;
                return part.fail(claim.origin, format!("`@{}` is already defined in {other}", claim.name));
            }
            Entry::Occupied(entry) => entry.into_mut(),
        };
        let is_larger = strength == Strength::Common && own.size > layout(&parts[held.part], held.entity).size;
        if strength > held.strength || strength == held.strength && is_larger {
            (held.part, held.entity, held.strength) = (index, entity, strength);
        }
        if held.visibility == Visibility::Default || visibility == Visibility::Hidden {
            held.visibility = visibility;
        }
        (held.align, held.is_wanted) = (held.align.max(own.align), held.is_wanted || is_wanted);
        Ok(())
    }

    /// An alias means one definition, and not whatever takes its name. The reader has lost that difference.
    fn check_aliasees(&self, parts: &[Part], index: usize) -> Result<()> {
        let part = &parts[index];
        let aliasees: FxHashSet<_> = part.out.aliasees().collect();
        let is_aliased = |claim: &Claim| matches!(claim.entity, Entity::Symbol(symbol) if aliasees.contains(&symbol));
        part.claims().filter(is_aliased).try_for_each(|claim| self.check_may_yield(parts, index, claim))
    }

    /// Refuses to replace a definition that its module's code is bound to, unless all definitions do the same.
    pub fn check_may_yield(&self, parts: &[Part], index: usize, claim: Claim) -> Result<()> {
        let (part, holder) = (&parts[index], self.holders[claim.name]);
        let may_differ = claim.strength >= Strength::Weak
            && part.notes.nuances.get(claim.name) != Some(&Nuance::WeakOdr)
            && !self.is_dropped(part, index, claim.entity);
        if holder.part == index || !may_differ {
            return Ok(());
        }
        let (name, other) = (claim.name, parts[holder.part].file.name);
        part.fail(claim.origin, format!("{other} cannot replace `@{name}`, since an alias binds this module to it"))
    }

    /// Whether it belongs to a comdat that an earlier part has too.
    pub fn is_dropped(&self, part: &Part, index: usize, entity: Entity) -> bool {
        part.comdat(entity).is_some_and(|comdat| self.comdats[comdat] != index)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.holders.contains_key(name)
    }

    /// What holds the name of an entity, unless that is local.
    pub fn holder(&self, part: &Part, entity: Entity) -> Option<Holder> {
        part.claim(entity).map(|claim| self.holders[claim.name])
    }

    /// The linkage in the result. `is_for_runtime` is true of entry points and variables.
    pub fn linkage(&self, holder: Holder, is_for_runtime: bool) -> Linkage {
        let is_exported = match self.exports {
            Exports::All => true,
            Exports::NotHidden => holder.visibility != Visibility::Hidden,
            Exports::ForRuntime => holder.visibility != Visibility::Hidden && is_for_runtime,
        };
        if is_exported || holder.strength < Strength::AvailableExternally {
            holder.linkage()
        } else {
            Linkage::Internal
        }
    }
}

impl Holder {
    /// The linkage if nothing is made internal for not being exported.
    pub fn linkage(self) -> Linkage {
        match self.strength {
            Strength::AvailableExternally | Strength::Library => Linkage::Internal,
            Strength::LinkOnce if !self.is_wanted => Linkage::LinkOnce,
            Strength::WeakReference | Strength::LinkOnce | Strength::Weak | Strength::Common => Linkage::Weak,
            Strength::Reference | Strength::Strong => Linkage::External,
        }
    }

    pub fn is_defined(self) -> bool {
        self.strength > Strength::Reference
    }
}
