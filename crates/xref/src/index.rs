//! Settles the names that their own files could not, by narrowing down all the entities of that name.
//!
//! Most steps apply only if they leave something, so that doubt ends in several answers rather than in none.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Binding, Entity, File, Kind, Layer, Lookup, Number, Occurrence, Path, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub file: usize,
    pub number: Number,
}

pub struct Index<'a> {
    pub files: &'a [File],
    entities: FxHashMap<(Layer, &'a str), Vec<Id>>,
    /// For each class and type, its bases or what it stands for.
    bases: FxHashMap<&'a str, Vec<&'a str>>,
    /// The other way round, for classes alone.
    derived: FxHashMap<&'a str, Vec<Id>>,
}

fn narrow(ids: &mut Vec<Id>, keeps: impl Fn(Id) -> bool) -> bool {
    let leaves_any = ids.iter().any(|&id| keeps(id));
    if leaves_any {
        ids.retain(|&id| keeps(id));
    }
    leaves_any
}

impl<'a> Index<'a> {
    pub fn new(files: &'a [File]) -> Index<'a> {
        let mut index =
            Index { files, entities: FxHashMap::default(), bases: FxHashMap::default(), derived: FxHashMap::default() };
        for id in index.all().collect::<Vec<_>>() {
            let it = index.get(id);
            let Some(entity) = it.entity() else { continue };
            index.entities.entry((files[id.file].layer, &it.name)).or_default().push(id);
            if matches!(it.kind, Kind::Class | Kind::Type) {
                index.bases.entry(&it.name).or_default().extend(entity.bases.iter().map(|base| &**base));
            }
            for base in entity.bases.iter().filter(|_| it.kind == Kind::Class) {
                index.derived.entry(base).or_default().push(id);
            }
        }
        index
    }

    pub fn all(&self) -> impl Iterator<Item = Id> + use<'a> {
        let ids =
            |(file, it): (usize, &File)| (0..it.occurrences.len() as Number).map(move |number| Id { file, number });
        self.files.iter().enumerate().flat_map(ids)
    }

    pub fn get(&self, id: Id) -> &'a Occurrence {
        &self.files[id.file].occurrences[id.number as usize]
    }

    fn entity(&self, id: Id) -> &'a Entity {
        self.get(id).entity().expect("only entities are listed by name")
    }

    pub fn owner(&self, id: Id) -> Option<&'a str> {
        self.get(id).entity()?.owner.as_deref()
    }

    /// Where an occurrence leads: to its definitions, or to its declarations if those are not among the files.
    pub fn targets(&self, id: Id) -> Vec<Id> {
        let it = self.get(id);
        let mut found = match &it.binding {
            Binding::Local(numbers) => return numbers.iter().map(|&number| Id { number, ..id }).collect(),
            Binding::Entity(_) | Binding::Argument(_) if it.role == Role::Definition => return Vec::new(),
            Binding::Argument(index) => {
                let definitions = it.function.into_iter().flat_map(|number| self.targets(Id { number, ..id }));
                return definitions.filter_map(|function| self.argument(function, *index)).collect();
            }
            Binding::Entity(declared) => self.definitions_of(id, declared),
            Binding::Lookup(lookup) => self.look_up(id, lookup),
        };
        // A declaration stands for its definitions.
        let definitions = |&id: &Id| Some(self.targets(id)).filter(|it| !it.is_empty()).unwrap_or(vec![id]);
        if it.role == Role::Reference {
            found = found.iter().flat_map(definitions).collect();
            found.sort_unstable();
            found.dedup();
        }
        found
    }

    /// The argument with this index of a function's definition, if it has a name.
    fn argument(&self, function: Id, index: usize) -> Option<Id> {
        let later = self.files[function.file].occurrences.iter().zip(0..).skip(function.number as usize + 1);
        let mut own = later.take_while(|(it, _)| it.function == Some(function.number));
        let is_it = |it: &Occurrence| matches!(it.binding, Binding::Argument(own) if own == index);
        own.find(|(it, _)| it.role == Role::Definition && is_it(it)).map(|(_, number)| Id { number, ..function })
    }

    /// A reference is of the kind of what it leads to.
    pub fn kind(&self, id: Id, targets: &[Id]) -> Kind {
        let it = self.get(id);
        targets.first().filter(|_| it.role == Role::Reference).map_or(it.kind, |&target| self.get(target).kind)
    }

    /// Whether it is a word of assembly, such as a mnemonic, that only looks like a reference.
    pub fn is_mere_word(&self, id: Id, targets: &[Id]) -> bool {
        self.files[id.file].layer == Layer::Assembly && self.get(id).kind == Kind::Unknown && targets.is_empty()
    }

    /// The entities that have the name of `id` and that its file may see.
    fn namesakes(&self, id: Id) -> Vec<Id> {
        let file = &self.files[id.file];
        let mut found = self.entities.get(&(file.layer, &*self.get(id).name)).cloned().unwrap_or_default();
        let is_internal = |other: Id| self.entity(other).is_internal;
        if file.layer == Layer::Source {
            let is_unit = |other: Id| {
                [".c", ".cc", ".cpp", ".cxx", ".hip", ".cu"].iter().any(|it| self.files[other.file].name.ends_with(it))
            };
            found.retain(|&other| other.file == id.file || !is_internal(other) || !is_unit(other));
            if found.iter().any(|&other| other.file == id.file && is_internal(other)) {
                found.retain(|&other| other.file == id.file || self.owner(other).is_some());
            }
        } else {
            found.retain(|&other| other.file == id.file || !is_internal(other));
            narrow(&mut found, |other| other.file == id.file && self.get(other).role == Role::Definition);
        }
        found
    }

    fn definitions_of(&self, id: Id, declared: &Entity) -> Vec<Id> {
        let (mut found, kind) = (self.namesakes(id), self.get(id).kind);
        found.retain(|&other| self.get(other).role == Role::Definition && self.get(other).kind == kind);
        found.retain(|&other| self.entity(other).owner == declared.owner);
        if let Some(own) = &declared.parameters {
            let parameters = |other: Id| self.entity(other).parameters.as_ref();
            found.retain(|&other| parameters(other).is_none_or(|theirs| theirs.most == own.most));
            narrow(&mut found, |other| parameters(other).is_some_and(|theirs| theirs.types == own.types));
        }
        found
    }

    fn look_up(&self, id: Id, lookup: &Lookup) -> Vec<Id> {
        let mut found = self.namesakes(id);
        if self.files[id.file].layer != Layer::Source {
            let is_type = self.get(id).kind == Kind::Value;
            found.retain(|&other| (self.get(other).kind == Kind::Type) == is_type);
            return found;
        }
        if narrow(&mut found, |other| self.get(other).kind == Kind::Macro) {
            narrow(&mut found, |other| other.file == id.file);
            return found;
        }
        // A constructor has the name of its class.
        narrow(&mut found, |other| {
            self.owner(other) != Some(&self.get(other).name) || self.get(other).kind != Kind::Function
        });
        let is_member =
            |other: Id| self.entity(other).is_member || self.owner(other).is_some_and(|it| self.bases.contains_key(it));
        let mut within = |scope: &str| {
            self.ancestry(scope).iter().any(|class| narrow(&mut found, |other| self.owner(other) == Some(class)))
        };
        match &lookup.path {
            Path::Anywhere => {}
            Path::Qualified(scope) if within(scope) => {}
            Path::Qualified(scope) if scope.is_empty() => found.retain(|&other| self.owner(other).is_none()),
            Path::Qualified(_) => {
                found.retain(|&other| self.owner(other).is_some() || self.get(other).kind == Kind::Enumerator)
            }
            Path::Member(Some(class)) if within(class) => {}
            Path::Member(_) => found.retain(|&other| is_member(other)),
            Path::Within(scopes) if scopes.iter().any(|scope| within(scope)) => {}
            Path::Within(scopes) => {
                found.retain(|&other| self.get(other).kind != Kind::Label);
                // Within a class, it may be a member of a base that is not among the files.
                if !narrow(&mut found, |other| self.owner(other).is_none()) && scopes.is_empty() {
                    found.retain(|&other| !is_member(other));
                }
            }
        }
        if let Some(count) = lookup.arguments {
            narrow(&mut found, |other| {
                self.entity(other).parameters.as_ref().is_none_or(|it| (it.required..=it.most).contains(&count))
            });
        }
        found
    }

    /// A class, and then its bases from the nearest on.
    fn ancestry<'b>(&'b self, class: &'b str) -> Vec<&'b str> {
        let (mut all, mut next) = (vec![class], 0);
        while let Some(&class) = all.get(next) {
            for base in self.bases.get(class).into_iter().flatten() {
                if !all.contains(base) {
                    all.push(base);
                }
            }
            next += 1;
        }
        all
    }

    /// The classes that derive from this one, directly or not.
    pub fn derived_classes(&self, id: Id) -> Vec<Id> {
        let (mut found, mut seen, mut next) = (vec![id], FxHashSet::from_iter([id]), 0);
        while let Some(&class) = found.get(next).filter(|_| self.get(id).kind == Kind::Class) {
            found.extend(self.derived.get(&*self.get(class).name).into_iter().flatten().filter(|&&it| seen.insert(it)));
            next += 1;
        }
        found.split_off(1)
    }

    /// The functions of derived classes that take the place of this one, if it is virtual.
    pub fn overrides(&self, id: Id) -> Vec<Id> {
        let Some(Entity { owner: Some(class), parameters: Some(own), .. }) = self.get(id).entity() else {
            return Vec::new();
        };
        let mut found = self.namesakes(id);
        found.retain(|&other| self.entity(other).parameters.as_ref().is_some_and(|theirs| theirs.most == own.most));
        let above = self.ancestry(class);
        let is_virtual =
            found.iter().any(|&it| self.entity(it).is_virtual && self.owner(it).is_some_and(|it| above.contains(&it)));
        let is_below = |other| self.owner(other).is_some_and(|theirs| self.ancestry(theirs)[1..].contains(&&**class));
        found.retain(|&other| is_virtual && is_below(other) && self.targets(other).is_empty());
        found
    }
}
