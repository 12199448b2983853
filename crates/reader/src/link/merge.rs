//! Moves what is used into one module, in the order of the files.

use super::Role;
use super::part::{Claim, Entity, Part, Strength, moved_by};
use super::reach::{Node, Reached};
use super::relink::relink;
use super::resolve::Names;
use crate::structors::{self, Structor};
use crate::{Result, fail};
use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_ir::{Alias, Function, Global, Linkage, Module, Origin, Symbol, Type, Visibility};

struct Merger<'m> {
    whole: Module,
    names: &'m Names,
    reached: &'m Reached,
    /// What each live symbol is in `whole`.
    moved: FxHashMap<Node, Symbol>,
    /// The names that local symbols have taken.
    local_names: FxHashSet<String>,
}

pub fn merge(header: Module, mut parts: Vec<Part>, names: &Names, reached: &Reached) -> Result<Module> {
    let (moved, local_names) = Default::default();
    let mut merger = Merger { whole: header, names, reached, moved, local_names };
    for index in 0..parts.len() {
        parts[index].out.settle().map_err(moved_by(parts[index].base))?;
        // Settling has made strong each weak alias that the module's own code has gone through.
        let bound = |claim: &Claim| matches!(claim.entity, Entity::Alias(_)) && claim.strength == Strength::Strong;
        parts[index].claims().filter(bound).try_for_each(|claim| names.check_may_yield(&parts, index, claim))?;
    }
    let mut renamings = Vec::new();
    for (index, part) in parts.iter_mut().enumerate() {
        let Some(rename) = merger.whole.aggregates.absorb(std::mem::take(&mut part.out.module.aggregates)) else {
            return fail(Origin(part.base), "there are too many types");
        };
        part.symbols().for_each(|symbol| merger.declare(part, (index, symbol), &rename));
        merger.whole.source_map.append(&part.module().source_map, part.base);
        let assembly = part.module().assembly.iter().map(|(origin, text)| (Origin(origin.0 + part.base), text.clone()));
        merger.whole.assembly.extend(assembly);
        renamings.push(rename);
    }
    for ((index, part), rename) in parts.iter_mut().enumerate().zip(renamings) {
        part.symbols().for_each(|symbol| merger.define(part, (index, symbol), &rename));
    }
    Ok(merger.finish(&parts))
}

impl Merger<'_> {
    /// What a part's reference means in the whole, and the offset from there.
    fn target(&self, reference: Node) -> (Symbol, u64) {
        let (target, offset) = self.reached.targets[&reference];
        (self.moved[&target], offset)
    }

    /// A listing could not tell two local symbols of one name apart.
    fn local_name(&mut self, name: &str, part: usize) -> String {
        let mut name = name.to_owned();
        while self.names.contains(&name) || !self.local_names.insert(name.clone()) {
            name += &format!(".{part}");
        }
        name
    }

    fn declare(&mut self, part: &Part, node @ (index, symbol): Node, rename: impl Fn(Type) -> Type) {
        let Some(live) = self.reached.live.get(&node) else { return };
        let (module, holder) = (part.module(), self.names.holder(part, Entity::Symbol(symbol)));
        let name = module.name(symbol);
        let name = if holder.is_some() { name.to_owned() } else { self.local_name(name, index) };
        let visibility = holder.filter(|_| live.linkage != Some(Linkage::Internal));
        let visibility = visibility.map_or(Visibility::Default, |holder| holder.visibility);
        let origin = Origin(part.origin(symbol).0 + part.base);
        let new = match symbol {
            Symbol::Function(id) => {
                let old = &module.functions[id];
                let (mut signature, mut attributes) = (old.signature.clone(), old.attributes.clone());
                signature.result = rename(signature.result);
                signature.parameters.iter_mut().for_each(|parameter| parameter.ty = rename(parameter.ty));
                attributes.required_tail_call.iter_mut().for_each(|origin| origin.0 += part.base);
                if part.file.role == Role::Library {
                    (attributes.target_cpu, attributes.target_features) = (None, None);
                }
                let linkage = live.linkage.unwrap_or(old.linkage);
                let function = Function { name, origin, linkage, visibility, signature, attributes, body: None };
                Symbol::Function(self.whole.functions.push(function))
            }
            Symbol::Global(id) => {
                let old = &module.globals[id];
                let (linkage, section) = (live.linkage.unwrap_or(old.linkage), old.section.clone());
                let mut variable = Global { name, origin, linkage, visibility, section, initialiser: None, ..*old };
                // Padding would break a section that is walked as a list.
                if let Some(holder) = holder.filter(|_| old.section.is_none()) {
                    variable.layout.align = holder.align;
                }
                Symbol::Global(self.whole.globals.push(variable))
            }
        };
        self.moved.insert(node, new);
    }

    fn define(&mut self, part: &mut Part, node @ (index, symbol): Node, rename: impl Fn(Type) -> Type) {
        if !self.reached.live.get(&node).is_some_and(|live| live.is_defined) {
            return;
        }
        match (symbol, self.moved[&node]) {
            (Symbol::Function(old), Symbol::Function(new)) => {
                let Some(mut body) = part.out.module.functions[old].body.take() else { return };
                relink(&mut body, &self.whole, part.base, rename, |symbol| self.target((index, symbol)));
                self.whole.functions[new].body = Some(body);
                let refusal = part.module().refusals.iter().find(|(function, _)| *function == old);
                self.whole.refusals.extend(refusal.map(|(_, error)| (new, *moved_by(part.base)(error.clone().into()))));
            }
            (Symbol::Global(old), Symbol::Global(new)) => {
                let mut contents = part.out.module.globals[old].initialiser.take();
                for place in contents.iter_mut().flat_map(|contents| &mut contents.addresses) {
                    let (symbol, offset) = self.target((index, place.symbol));
                    (place.symbol, place.addend) = (symbol, place.addend.wrapping_add_unsigned(offset));
                }
                self.whole.globals[new].initialiser = contents;
            }
            _ => unreachable!("a symbol keeps its kind"),
        }
    }

    fn finish(mut self, parts: &[Part]) -> Module {
        for &(index, at, linkage) in &self.reached.aliases {
            let (part, old) = (&parts[index], &parts[index].module().aliases[at]);
            let (symbol, offset) = self.target((index, old.symbol));
            self.whole.aliases.push(Alias {
                name: old.name.clone(),
                origin: Origin(old.origin.0 + part.base),
                linkage: if old.linkage == Linkage::External { old.linkage } else { linkage },
                visibility: self.names.holder(part, Entity::Alias(at)).map_or(old.visibility, |it| it.visibility),
                symbol,
                offset: offset.wrapping_add(old.offset),
            });
        }
        self.whole.kept = self.reached.kept.iter().map(|node| self.moved[node]).collect();
        let moved = |&(index, old): &(usize, Structor)| {
            let origin = Origin(old.origin.0 + parts[index].base);
            Structor { function: self.target((index, old.function)).0, key: None, origin, ..old }
        };
        let structors: Vec<_> = self.reached.structors.iter().map(moved).collect();
        structors::lower(&mut self.whole, &structors);
        self.whole.source_map.sort();
        self.whole
    }
}
