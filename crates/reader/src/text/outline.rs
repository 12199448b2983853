//! The top level of a module.

use super::Parser;
use super::scanner::Name;
use crate::translate::{
    ARGUMENT_LIST, COMDAT_REFUSAL, IFUNC_REFUSAL, Meaning, Nuance, SymbolId, Translator, Variable,
    unsupported_attribute,
};
use crate::{Result, fail};
use std::borrow::Cow;
use std::ops::Range;
use wavelift_ir::{
    AddressSpace, Attributes, Function, FunctionId, Linkage, Origin, Parameter, Signature, Type, Visibility,
};

/// What was leapt over, and must be read once all names are known.
#[derive(Default)]
pub struct Outline<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub named_metadata: Vec<(&'a [u8], Origin)>,
    /// Each variable with `!absolute_symbol`, and the place of the node.
    pub fixed_variables: Vec<(SymbolId, Origin)>,
}

pub struct Definition<'a> {
    pub function: FunctionId,
    /// The last parameter of a variadic function has none.
    pub parameter_names: Vec<(Origin, Option<Name<'a>>)>,
    pub attributes: Range<Origin>,
    /// The kind and the place of each attached node.
    pub attachments: Vec<(&'a [u8], Origin)>,
    /// From the `{` to the next thing after the `}`.
    pub body: Range<Origin>,
}

/// The words that may come before `global` or a function's calling convention.
#[derive(Default)]
struct Prefix {
    linkage: Linkage,
    visibility: Visibility,
    is_declaration: bool,
    nuance: Option<Nuance>,
}

impl<'a> Parser<'a> {
    pub fn outline(&mut self) -> Result<Outline<'a>> {
        let mut outline = Outline::default();
        while !self.scanner.at_end() {
            self.out.origin = self.scanner.origin();
            match self.scanner.peek() {
                b'!' => outline.named_metadata.extend(self.metadata_definition()?),
                b'@' => self.variable_or_alias(&mut outline)?,
                b'%' => self.type_definition()?,
                b'$' => {
                    let name = self.comdat_name()?;
                    self.scanner.expect(b'=')?;
                    self.scanner.expect_word(b"comdat")?;
                    if self.scanner.eat_word(b"nodeduplicate") {
                        self.out.note_unshared_comdat(&name);
                    } else if !self.scanner.eat_word(b"any") {
                        return fail(self.scanner.origin(), COMDAT_REFUSAL);
                    }
                }
                _ if self.scanner.eat_word(b"define") => outline.definitions.extend(self.function(true)?),
                _ if self.scanner.eat_word(b"declare") => drop(self.function(false)?),
                _ => self.directive()?,
            }
        }
        Ok(outline)
    }

    fn directive(&mut self) -> Result<()> {
        if self.scanner.eat_word(b"attributes") {
            let group = self.scanner.number_after(1)?;
            self.scanner.expect(b'=')?;
            if let Some(earlier) = self.groups.insert(group, self.scanner.origin()) {
                self.earlier_groups.push((group, earlier));
            }
            return self.scanner.skip_group();
        }
        // The order of a value's uses only steers LLVM's own passes.
        let orders_block = self.scanner.eat_word(b"uselistorder_bb");
        if orders_block || self.scanner.eat_word(b"uselistorder") {
            if orders_block {
                self.symbol()?;
                self.scanner.expect(b',')?;
                self.scanner.name(1)?;
            } else {
                self.typed_constant()?;
            }
            self.scanner.expect(b',')?;
            return self.scanner.skip_group();
        }
        if self.scanner.eat_word(b"module") {
            self.scanner.expect_word(b"asm")?;
            self.out.module.assembly.push((self.out.origin, self.scanner.text()?));
            return Ok(());
        }
        let apply: fn(&mut Translator, String) = if !self.scanner.eat_word(b"target") {
            self.scanner
                .expect_keyword("a definition or a declaration", |word| (word == b"source_filename").then_some(()))?;
            |_, _| {}
        } else if self.scanner.eat_word(b"triple") {
            Translator::set_triple
        } else {
            self.scanner.expect_word(b"datalayout")?;
            Translator::set_data_layout
        };
        self.scanner.expect(b'=')?;
        apply(&mut self.out, self.scanner.text()?);
        Ok(())
    }

    fn prefix(&mut self) -> Prefix {
        let mut prefix = Prefix::default();
        loop {
            let word = self.scanner.peek_word();
            match word {
                b"private" => prefix.linkage = Linkage::Private,
                b"internal" => prefix.linkage = Linkage::Internal,
                b"linkonce_odr" => prefix.linkage = Linkage::LinkOnce,
                b"weak" | b"linkonce" => prefix.linkage = Linkage::Weak,
                b"weak_odr" => (prefix.linkage, prefix.nuance) = (Linkage::Weak, Some(Nuance::WeakOdr)),
                b"common" => (prefix.linkage, prefix.nuance) = (Linkage::Weak, Some(Nuance::Common)),
                b"extern_weak" => (prefix.linkage, prefix.is_declaration) = (Linkage::Weak, true),
                b"external" => prefix.is_declaration = true,
                b"available_externally" => prefix.nuance = Some(Nuance::AvailableExternally),
                b"hidden" => prefix.visibility = Visibility::Hidden,
                b"protected" => prefix.visibility = Visibility::Protected,
                b"appending" | b"default" | b"dso_local" | b"dso_preemptable" | b"dllimport" | b"dllexport" => {}
                b"unnamed_addr" | b"local_unnamed_addr" => {}
                _ => return prefix,
            }
            self.scanner.advance(word.len());
        }
    }

    fn variable_or_alias(&mut self, outline: &mut Outline) -> Result<()> {
        let id = self.symbol()?;
        self.scanner.expect(b'=')?;
        let Prefix { linkage, visibility, is_declaration, nuance } = self.prefix();
        self.out.note_nuance(id, nuance);
        if self.scanner.peek_word() == b"thread_local" {
            return fail(self.scanner.origin(), "thread-local variables are not supported");
        }
        if self.scanner.peek_word() == b"ifunc" {
            return fail(self.scanner.origin(), IFUNC_REFUSAL);
        }
        if self.scanner.eat_word(b"alias") {
            self.ty()?;
            self.scanner.expect(b',')?;
            let target = self.aliasee()?;
            while self.scanner.eat(b',') && self.skip_placement(id)? {}
            return self.out.define_symbol(id, Meaning::Alias { target, linkage, visibility });
        }
        let space = self.address_space()?.unwrap_or(AddressSpace::Flat);
        let host_writes = self.scanner.eat_word(b"externally_initialized");
        let constant = self.scanner.expect_keyword("`global`, `constant` or `alias`", |word| match word {
            b"global" => Some(false),
            b"constant" => Some(!host_writes),
            _ => None,
        })?;
        let ty = if is_declaration { self.ty()? } else { self.value_type()? };
        let initialiser = if is_declaration { None } else { Some(self.constant(ty)?) }
            .filter(|_| nuance != Some(Nuance::AvailableExternally));
        let mut variable =
            Variable { linkage, visibility, space, constant, ty, align: None, initialiser, section: String::new() };
        while self.scanner.eat(b',') {
            if self.scanner.peek() == b'!' {
                if self.scanner.metadata_kind() == b"absolute_symbol" {
                    outline.fixed_variables.push((id, self.scanner.origin()));
                }
                self.skip_node()?;
            } else if self.scanner.eat_word(b"align") {
                variable.align = Some(self.alignment()?);
            } else if self.scanner.eat_word(b"section") {
                variable.section = self.scanner.text()?;
            } else if !self.skip_placement(id)? {
                return self.scanner.expected("a property of a variable");
            }
        }
        self.skip_function_attributes()?;
        self.out.define_variable(id, variable)
    }

    /// Steps over a wish for where the linker puts something, if one stands here.
    fn skip_placement(&mut self, id: SymbolId) -> Result<bool> {
        let word = self.scanner.peek_word();
        let known = matches!(word, b"section" | b"partition" | b"code_model" | b"comdat" | b"prefalign")
            || word.starts_with(b"no_sanitize_")
            || word.starts_with(b"sanitize_");
        if known {
            self.scanner.advance(word.len());
            match word {
                b"section" | b"partition" | b"code_model" => drop(self.scanner.string()?),
                b"comdat" if self.scanner.eat(b'(') => {
                    let name = self.comdat_name()?;
                    self.out.note_comdat(id, Some(&name));
                    self.scanner.expect(b')')?;
                }
                b"comdat" => self.out.note_comdat(id, None),
                _ => self.scanner.skip_arguments()?,
            }
        }
        Ok(known)
    }

    /// `$name`
    fn comdat_name(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.scanner.peek() != b'$' {
            return self.scanner.expected("a comdat");
        }
        Ok(match self.scanner.name(1)? {
            Name::Number(number) => number.to_string().into_bytes().into(),
            Name::Text(text) => text,
        })
    }

    fn skip_attachments(&mut self) -> Result<Vec<(&'a [u8], Origin)>> {
        let mut attachments = Vec::new();
        while self.scanner.peek() == b'!' {
            attachments.push((self.scanner.metadata_kind(), self.scanner.origin()));
            self.skip_node()?;
        }
        Ok(attachments)
    }

    /// What follows `define` or `declare`.
    fn function(&mut self, has_body: bool) -> Result<Option<Definition<'a>>> {
        self.skip_attachments()?;
        let Prefix { linkage, visibility, nuance, .. } = self.prefix();
        let is_fast = self.scanner.peek_word() == b"fastcc";
        let convention = self.calling_convention()?;
        let mut result = Parameter::new(Type::VOID);
        self.parameter_attributes(&mut result)?;
        result.ty = self.ty()?;
        self.out.origin = self.scanner.origin();
        let id = self.symbol()?;
        if !has_body && matches!(self.out.meaning(id), Meaning::Builtin) {
            self.scanner.skip_group()?;
            return self.function_suffix(id).map(|_| None);
        }
        self.out.note_nuance(id, nuance);
        let (mut parameters, mut parameter_names) = (Vec::new(), Vec::new());
        self.scanner.expect(b'(')?;
        self.list(b')', |parser| {
            if parser.scanner.eat_word(b"...") {
                parameters.push(Parameter::new(ARGUMENT_LIST));
                return if parser.scanner.peek() == b')' { Ok(()) } else { parser.scanner.expected("`)`") };
            }
            let mut parameter = Parameter::new(parser.value_type()?);
            parser.parameter_attributes(&mut parameter)?;
            parameters.push(parameter);
            let origin = parser.scanner.origin();
            parameter_names
                .push((origin, (parser.scanner.peek() == b'%').then(|| parser.scanner.name(1)).transpose()?));
            Ok(())
        })?;
        self.out.check_result(convention, &result)?;
        let is_optimised = match self.scanner.peek_word() {
            b"unnamed_addr" => is_fast,
            word => word == b"local_unnamed_addr",
        };
        let (attributes, code_align) = self.function_suffix(id)?;
        let function = Function {
            name: self.out.symbol_name(id).to_owned(),
            origin: self.out.origin,
            // A copy of our own serves as well as the one that is promised elsewhere.
            linkage: if nuance == Some(Nuance::AvailableExternally) { Linkage::Internal } else { linkage },
            visibility,
            signature: Signature { convention, parameters, result: result.ty, result_extension: result.extension },
            attributes: Attributes { code_align, is_optimised, ..Attributes::default() },
            body: None,
        };
        let function = self.out.define_function(id, function)?;
        if !has_body {
            return Ok(None);
        }
        let attachments = self.skip_attachments()?;
        let start = self.scanner.origin();
        if self.scanner.peek() != b'{' {
            return self.scanner.expected("an attribute or `{`");
        }
        self.scanner.skip_group()?;
        Ok(Some(Definition { function, parameter_names, attributes, attachments, body: start..self.scanner.origin() }))
    }

    /// Steps over what follows the parameters, and gives the place of the attributes and the alignment.
    fn function_suffix(&mut self, id: SymbolId) -> Result<(Range<Origin>, u32)> {
        let _ = self.scanner.eat_word(b"local_unnamed_addr") || self.scanner.eat_word(b"unnamed_addr");
        self.address_space()?;
        let start = self.scanner.origin();
        self.skip_function_attributes()?;
        let (attributes, mut align) = (start..self.scanner.origin(), 0);
        loop {
            if self.scanner.eat_word(b"align") {
                align = self.alignment()?;
            } else if !self.skip_placement(id)? {
                break;
            }
        }
        if let word @ (b"gc" | b"prefix" | b"prologue") = self.scanner.peek_word() {
            return fail(self.scanner.origin(), unsupported_attribute(&word.escape_ascii().to_string()));
        }
        // Nothing throws on a GPU, so the routine that would unwind is never called.
        if self.scanner.eat_word(b"personality") {
            self.typed_constant()?;
        }
        Ok((attributes, align))
    }
}
