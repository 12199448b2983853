//! Follows the references from what must stay, and reads each body that they lead to.

use super::Role;
use super::part::{Entity, Part};
use super::resolve::Names;
use crate::Result;
use crate::structors::Structor;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_ir::{AddressSpace, Callee, Linkage, Module, Op, Symbol};

/// A symbol of one part.
pub type Node = (usize, Symbol);

#[derive(Default)]
pub struct Reached {
    /// For each symbol that is named: the one that holds its name, and the offset if an alias leads there.
    pub targets: FxHashMap<Node, (Node, u64)>,
    /// What goes into the result.
    pub live: FxHashMap<Node, Live>,
    /// What `llvm.used` names.
    pub kept: Vec<Node>,
    /// The aliases that are exported, by their parts and their indices.
    pub aliases: Vec<(usize, usize, Linkage)>,
    pub structors: Vec<(usize, Structor)>,
}

pub struct Live {
    pub is_defined: bool,
    /// In the result, unless it was local all along.
    pub linkage: Option<Linkage>,
    /// What its body or its initialiser leads to.
    pub named: Vec<Node>,
}

struct Walk<'w, 'a> {
    parts: &'w mut [Part<'a>],
    names: &'w Names,
    reached: Reached,
    /// Those that keep their linkage whatever is exported.
    pinned: FxHashSet<Node>,
    work: Vec<Node>,
}

pub fn read_what_is_used(parts: &mut [Part], names: &Names) -> Result<Reached> {
    let modules = parts.partition_point(|part| part.file.role != Role::Library);
    let mut walk = Walk { parts, names, reached: Reached::default(), pinned: FxHashSet::default(), work: Vec::new() };
    (0..modules).try_for_each(|index| walk.follow_lists(index))?;
    (0..modules).try_for_each(|index| walk.follow_exports(index))?;
    // In order, so that of several errors an early one is reported.
    let mut visited = 0;
    while let Some(&node) = walk.work.get(visited) {
        walk.visit(node)?;
        visited += 1;
    }
    Ok(walk.reached)
}

fn is_entry_point(module: &Module, symbol: Symbol) -> bool {
    matches!(symbol, Symbol::Function(id) if module.functions[id].is_entry_point())
}

impl Walk<'_, '_> {
    /// Whether this very entity is what its name stands for.
    fn holds(&self, index: usize, entity: Entity) -> bool {
        let (part, names) = (&self.parts[index], self.names);
        !names.is_dropped(part, index, entity) && names.holder(part, entity).is_none_or(|holder| holder.part == index)
    }

    /// The linkage in the result of an entity that stands for `symbol`.
    fn linkage(&self, (index, symbol): Node, entity: Entity) -> Option<Linkage> {
        let part = &self.parts[index];
        let holder = self.names.holder(part, entity)?;
        let is_pinned = entity == Entity::Symbol(symbol) && self.pinned.contains(&(index, symbol));
        Some(match is_pinned || is_entry_point(part.module(), symbol) {
            true => holder.linkage(),
            false => self.names.linkage(holder, matches!(symbol, Symbol::Global(_))),
        })
    }

    fn follow_lists(&mut self, index: usize) -> Result<()> {
        for symbol in self.parts[index].module().kept.clone() {
            let node = self.follow((index, symbol))?;
            if self.pinned.insert(node) {
                self.reached.kept.push(node);
            }
        }
        for structor in std::mem::take(&mut self.parts[index].out.structors) {
            if structor.key.is_none_or(|key| self.holds(index, Entity::Symbol(key))) {
                self.follow((index, structor.function))?;
                self.reached.structors.push((index, structor));
            }
        }
        Ok(())
    }

    fn follow_exports(&mut self, index: usize) -> Result<()> {
        let is_exported = |linkage| matches!(linkage, Linkage::External | Linkage::Weak);
        for symbol in self.parts[index].symbols() {
            let (part, entity) = (&self.parts[index], Entity::Symbol(symbol));
            let linkage = self.linkage((index, symbol), entity);
            let stays = match symbol {
                Symbol::Function(_) if is_entry_point(part.module(), symbol) => linkage != Some(Linkage::Internal),
                Symbol::Global(id) if part.module().globals[id].section.is_some() => true,
                _ => linkage.is_some_and(is_exported),
            };
            if stays && self.holds(index, entity) && self.names.holder(part, entity).is_none_or(|it| it.is_defined()) {
                self.follow((index, symbol))?;
            }
        }
        for at in 0..self.parts[index].module().aliases.len() {
            let node = (index, self.parts[index].module().aliases[at].symbol);
            let linkage = self.linkage(node, Entity::Alias(at)).filter(|&linkage| linkage != Linkage::Internal);
            if let Some(linkage) = linkage.filter(|_| self.holds(index, Entity::Alias(at))) {
                self.follow(node)?;
                self.reached.aliases.push((index, at, linkage));
            }
        }
        Ok(())
    }

    /// Gives what a reference means, and sees that it is visited.
    fn follow(&mut self, reference: Node) -> Result<Node> {
        if let Some(&(target, _)) = self.reached.targets.get(&reference) {
            return Ok(target);
        }
        let (target, offset) = self.target(reference)?;
        self.check_alike(reference, target)?;
        self.reached.targets.insert(reference, (target, offset));
        if !self.reached.live.contains_key(&target) {
            let entity = Entity::Symbol(target.1);
            let is_defined = self.names.holder(&self.parts[target.0], entity).is_none_or(|it| it.is_defined());
            self.reached.live.insert(target, Live { is_defined, linkage: None, named: Vec::new() });
            self.work.push(target);
        }
        Ok(target)
    }

    fn target(&self, reference: Node) -> Result<(Node, u64)> {
        let (mut node, mut offset) = (reference, 0u64);
        for _ in 0..crate::MAX_DEPTH {
            let holder = self.names.holder(&self.parts[node.0], Entity::Symbol(node.1));
            match holder.map(|holder| (holder.part, holder.entity)) {
                None => return Ok((node, offset)),
                Some((part, Entity::Symbol(symbol))) => return Ok(((part, symbol), offset)),
                Some((part, Entity::Alias(at))) => {
                    let alias = &self.parts[part].module().aliases[at];
                    (node, offset) = ((part, alias.symbol), offset.wrapping_add(alias.offset));
                }
            }
        }
        self.refuse(reference, "leads round a circle of aliases")
    }

    /// Global, constant and flat addresses are the same number, and clang does mix them for a `const` variable.
    fn check_alike(&self, reference: Node, target: Node) -> Result<()> {
        let [ours, theirs] = [reference, target].map(|(part, symbol)| {
            let module = self.parts[part].module();
            match symbol {
                Symbol::Function(id) if module.functions[id].is_entry_point() => "an entry point",
                Symbol::Function(_) => "a function",
                Symbol::Global(id) => match module.globals[id].space {
                    AddressSpace::Flat | AddressSpace::Global | AddressSpace::Constant => "a variable in global memory",
                    AddressSpace::Local => "a variable in LDS",
                    AddressSpace::Region => "a variable in GDS",
                    _ => "a variable with an address of 32 bits",
                },
            }
        });
        if ours == theirs {
            return Ok(());
        }
        self.refuse(reference, &format!("is {ours} here, but {theirs} in {}", self.parts[target.0].file.name))
    }

    fn refuse<T>(&self, (index, symbol): Node, problem: &str) -> Result<T> {
        let part = &self.parts[index];
        part.fail(part.origin(symbol), format!("`@{}` {problem}", part.module().name(symbol)))
    }

    fn visit(&mut self, node @ (index, symbol): Node) -> Result<()> {
        let (is_defined, mut named) = (self.reached.live[&node].is_defined, Vec::new());
        if is_defined {
            if let Symbol::Function(id) = symbol {
                self.parts[index].read_body(id)?;
            }
            for other in mentions(self.parts[index].module(), symbol) {
                named.push(self.follow((index, other))?);
            }
        }
        let linkage = self.linkage(node, Entity::Symbol(symbol));
        self.reached.live.insert(node, Live { is_defined, linkage, named });
        Ok(())
    }
}

/// The symbols in a body or in an initialiser.
fn mentions(module: &Module, symbol: Symbol) -> Vec<Symbol> {
    match symbol {
        Symbol::Global(id) => {
            module.globals[id].initialiser.iter().flat_map(|it| &it.addresses).map(|place| place.symbol).collect()
        }
        Symbol::Function(id) => {
            let Some(body) = &module.functions[id].body else { return Vec::new() };
            let mut values: Vec<_> = body.interned().filter(|&it| matches!(body[it].op, Op::Address(_))).collect();
            values.sort_unstable();
            let addresses = values.into_iter().filter_map(|value| match body[value].op {
                Op::Address(symbol) => Some(symbol),
                _ => None,
            });
            let callees = body.calls.values().filter_map(|call| match call.callee {
                Callee::Direct(callee) => Some(Symbol::Function(callee)),
                _ => None,
            });
            addresses.chain(callees).collect()
        }
    }
}
