//! Decides what each name defines, declares or refers to.

use std::ops::Range;

use super::Reader;
use super::syntax::{self, Place, Step};
use crate::model::{Binding, Entity, Kind, Lookup, Number, Occurrence, Path, Role};

impl<'a> Reader<'a> {
    pub(super) fn name(&mut self, path: &[Step<'a>]) {
        let (span, text) = (path[path.len() - 1].node.byte_range(), self.text);
        let place = Place::of(path, text);
        let (is_local, has_body) = (self.scope().is_local, place.holder.child_by_field_name("body").is_some());
        match (place.holder.kind(), place.field) {
            ("function_definition", "declarator") => self.define_function(span, &place),
            // Within a function, `Tile tile(rows);` is a variable.
            ("declaration" | "field_declaration", "declarator") if place.function.is_some() && !is_local => {
                self.prototype = Some(self.add_entity(span, Role::Declaration, Kind::Function, &place));
            }
            ("field_declaration", "declarator") => _ = self.add_entity(span, Role::Definition, Kind::Member, &place),
            ("declaration" | "for_range_loop", "declarator") if is_local && !place.says("extern", text) => {
                self.define_local(span, Kind::Local, &place);
            }
            ("declaration", "declarator") => {
                let role = if place.says("extern", text) && !place.has_initialiser {
                    Role::Declaration
                } else {
                    Role::Definition
                };
                self.add_entity(span, role, Kind::Variable, &place);
            }
            (
                "parameter_declaration" | "optional_parameter_declaration" | "variadic_parameter_declaration",
                "declarator",
            ) => {
                self.parameter(span, &place);
            }
            ("preproc_params", _) => self.define_local(span, Kind::Argument, &place),
            ("type_parameter_declaration" | "variadic_type_parameter_declaration", _)
            | ("optional_type_parameter_declaration", "name") => self.define_local(span, Kind::Type, &place),
            ("type_definition", "declarator") | ("alias_declaration", "name") if is_local => {
                self.define_local(span, Kind::Type, &place)
            }
            ("type_definition", "declarator") | ("alias_declaration", "name") => {
                _ = self.add_entity(span, Role::Definition, Kind::Type, &place)
            }
            ("enum_specifier", "name") if has_body => _ = self.add_entity(span, Role::Definition, Kind::Type, &place),
            ("class_specifier" | "struct_specifier" | "union_specifier", "name")
                if has_body || stands_alone(&place) =>
            {
                self.add_entity(span, if has_body { Role::Definition } else { Role::Declaration }, Kind::Class, &place);
            }
            ("enumerator", "name") => _ = self.add_entity(span, Role::Definition, Kind::Enumerator, &place),
            ("namespace_definition", "name") => _ = self.add_entity(span, Role::Definition, Kind::Namespace, &place),
            ("preproc_def" | "preproc_function_def", "name") => {
                _ = self.add_entity(span, Role::Definition, Kind::Macro, &place)
            }
            ("labeled_statement", "label") => _ = self.add_entity(span, Role::Definition, Kind::Label, &place),
            _ => self.refer(span, &place),
        }
    }

    fn add(&mut self, span: Range<usize>, role: Role, kind: Kind, binding: Binding) -> Number {
        let (name, function) = (self.word(&span), self.scope().function);
        self.found.push(Occurrence { binding, function, ..Occurrence::new(span, name, role, kind) });
        self.found.len() as Number - 1
    }

    fn function_name(&self) -> Option<Box<str>> {
        self.scope().function.map(|function| self.found[function as usize].name.as_str().into())
    }

    fn add_entity(&mut self, span: Range<usize>, role: Role, kind: Kind, place: &Place) -> Number {
        let (scope, text) = (self.scope(), self.text);
        let is_member = scope.is_in_class && !scope.is_local && place.outer_kind(1) != "friend_declaration";
        let overrides = |declarator| syntax::has_child(declarator, |child| child.kind() == "virtual_specifier");
        let mut entity = Entity {
            owner: place
                .qualifier
                .map(Box::from)
                .or_else(|| scope.owners.get(usize::from(scope.is_in_class && !is_member)).cloned()),
            is_member,
            is_internal: !is_member && place.says("static", text),
            is_virtual: place.says("virtual", text) || place.function.is_some_and(overrides),
            bases: syntax::bases(place.holder, text),
            parameters: place.function.and_then(|declarator| syntax::parameters(declarator, text)),
        };
        match kind {
            Kind::Type => entity.bases.extend(place.declared_type(text).map(Box::from)),
            Kind::Macro => entity = Entity::default(),
            Kind::Label => entity = Entity { owner: self.function_name(), is_internal: true, ..Entity::default() },
            _ => {}
        }
        self.add(span, role, kind, Binding::Entity(Box::new(entity)))
    }

    fn define_function(&mut self, span: Range<usize>, place: &Place) {
        let is_pure = syntax::has_child(place.holder, |child| child.kind() == "pure_virtual_clause");
        let number =
            self.add_entity(span, if is_pure { Role::Declaration } else { Role::Definition }, Kind::Function, place);
        let last = self.scopes.len() - 1;
        let scope = &mut self.scopes[last];
        scope.function = Some(number);
        if let Some(class) = place.qualifier {
            scope.owners = [class.into()].into_iter().chain(scope.owners.iter().cloned()).collect();
        }
    }

    fn parameter(&mut self, span: Range<usize>, place: &Place) {
        let is_in_signature =
            self.scope().node.kind() == "function_definition" && place.outer_kind(3) != "parameter_declaration";
        let has_own_scope = place.outer_kind(1) == "template_parameter_list"
            || place.outer_kind(2) == "catch_clause"
            || place.outer_kind(3) == "lambda_expression";
        let list = place.around.last().map_or(place.holder, |step| step.node);
        let index = list.named_children(&mut list.walk()).filter(|it| !it.is_extra()).position(|it| it == place.holder);
        let binding = index.filter(|_| !has_own_scope && place.outer_kind(3) != "parameter_declaration");
        let binding = binding.map_or(Binding::NONE, Binding::Argument);
        if is_in_signature || has_own_scope {
            let number = self.found.len();
            self.define_local(span, Kind::Argument, place);
            return self.found[number].binding = binding;
        }
        let number = self.add(span, Role::Declaration, Kind::Argument, binding);
        let is_in_prototype = place.around.iter().any(|step| {
            self.prototype.is_some_and(|it| {
                step.node.kind() == "function_declarator"
                    && step.node.byte_range().contains(&(self.found[it as usize].span.start as usize))
            })
        });
        if is_in_prototype {
            self.found[number as usize].function = self.prototype;
        }
    }

    fn define_local(&mut self, span: Range<usize>, kind: Kind, place: &Place) {
        let declared_type = place.holder.child_by_field_name("type").and_then(|it| syntax::plain_name(it, self.text));
        let (name, number) = (self.word(&span), self.add(span, Role::Definition, kind, Binding::NONE));
        self.locals.entry(name).or_default().push((number, declared_type));
        self.declared.push(name);
    }

    fn local(&self, name: &str) -> Option<(Number, Option<&'a str>)> {
        self.locals.get(name)?.last().copied()
    }

    fn refer(&mut self, span: Range<usize>, place: &Place) {
        let own_class = || self.scope().owners.first().cloned();
        let path = match (place.holder.kind(), place.field, place.qualifier) {
            (.., Some(scope)) => Path::Qualified(scope.into()),
            ("field_expression", "field", _) => {
                let receiver =
                    place.holder.child_by_field_name("argument").map_or("", |it| self.word(&it.byte_range()));
                Path::Member(if receiver == "this" {
                    own_class()
                } else {
                    self.local(receiver).and_then(|(_, ty)| ty.map(Box::from))
                })
            }
            ("field_designator", ..) => Path::Member(None),
            ("goto_statement", ..) => Path::Qualified(self.function_name().unwrap_or_default()),
            // In `Tile(int rows) : rows(rows)`, the first is no argument.
            ("field_initializer", ..) => Path::Within(self.scope().owners.clone()),
            _ if self.local(self.word(&span)).is_some() => return self.refer_to_bare(span),
            _ => Path::Within(self.scope().owners.clone()),
        };
        let arguments = place.arguments();
        let kind = if arguments.is_some() { Kind::Function } else { Kind::Unknown };
        self.add(span, Role::Reference, kind, Binding::Lookup(Lookup { path, arguments }));
    }

    /// A name about whose surroundings nothing is known.
    pub(super) fn refer_to_bare(&mut self, span: Range<usize>) {
        let local = self.local(self.word(&span)).map(|(number, _)| Binding::to(number));
        self.add(span, Role::Reference, Kind::Unknown, local.unwrap_or(Binding::Lookup(Lookup::default())));
    }
}

/// Whether a class without a body is a declaration of its own, as in `struct Tile;`.
fn stands_alone(place: &Place) -> bool {
    place.holder.next_sibling().is_some_and(|next| next.kind() == ";")
}
