//! The module's own block: its tables and its symbols.

use super::attributes::{FIRST_PARAMETER, FOR_RESULT};
use super::codes::{self, block, module::*};
use super::stream::{Entry, Extent, Record, text};
use super::{Definition, Numbered, Reader};
use crate::Result;
use crate::translate::{ARGUMENT_LIST, COMDAT_REFUSAL, Form, IFUNC_REFUSAL, Meaning, Node, SymbolId, Variable};
use crate::translate::{absolute_address, describe_module, unsupported_attribute};
use std::collections::VecDeque;
use wavelift_ir::{
    AddressSpace, Attributes, Function, FunctionId, Linkage, Origin, Parameter, Signature, Type, Visibility,
};

/// Values are named by their distance from the instruction, and symbols by their place in the table of strings.
const SUPPORTED_VERSION: u64 = 2;

#[derive(Default)]
struct Outline {
    sections: Vec<String>,
    /// The start and the length of each one's name.
    comdats: Vec<[u64; 2]>,
    /// For each body that is yet to come: its function unless that is not wanted, its attributes, and whether it is variadic.
    bodies: VecDeque<(Option<FunctionId>, u64, bool)>,
    /// These wait for the constants that they name, here by number.
    variables: Vec<(Origin, SymbolId, Variable, Option<u64>)>,
    aliases: Vec<(Origin, SymbolId, Linkage, Visibility, u64)>,
    unnamed: u32,
}

impl<'a> Reader<'_, 'a> {
    pub fn module(&mut self, block: Extent<'a>) -> Result<()> {
        let (mut cursor, mut record, mut outline) =
            (self.unit.shared.enter(block), Record::default(), Outline::default());
        while let Some(entry) = cursor.next(&mut record)? {
            self.out.origin = record.origin;
            match entry {
                Entry::Record => self.module_record(&record, &mut outline)?,
                Entry::Block(block) => self.module_block(block, &mut outline)?,
            }
        }
        if !outline.bodies.is_empty() {
            return self.out.fail("the body of a function is missing");
        }
        for (origin, id, variable, initialiser) in outline.variables {
            self.out.origin = origin;
            let initialiser = initialiser.map(|number| self.constant(number)).transpose()?;
            if initialiser.is_some_and(|contents| self.out.constant(contents).ty != variable.ty) {
                return self.out.fail("this variable's initialiser is of another type");
            }
            let variable = Variable { initialiser, ..variable };
            if self.unit.is_library {
                self.out.offer_variable(id, variable)?
            } else {
                self.out.define_variable(id, variable)?
            }
        }
        for (origin, id, linkage, visibility, target) in outline.aliases {
            self.out.origin = origin;
            let linkage = if self.unit.is_library { Linkage::Internal } else { linkage };
            if !self.unit.is_library || matches!(self.out.meaning(id), Meaning::Undefined) {
                self.out.define_symbol(id, Meaning::Alias { target: self.constant(target)?, linkage, visibility })?;
            }
        }
        self.out.finish_symbols()?;
        self.fix_addresses()?;
        let lists = if self.unit.is_library { Vec::new() } else { std::mem::take(&mut self.unit.metadata.lists) };
        lists.iter().try_for_each(|(name, members)| {
            describe_module(
                self,
                name.as_bytes(),
                &members.iter().map(|&member| Node(member as u32)).collect::<Vec<_>>(),
            )
        })
    }

    fn fix_addresses(&mut self) -> Result<()> {
        for [value, kind, node] in std::mem::take(&mut self.unit.metadata.attachments) {
            if self.unit.metadata.kinds.get(&kind).is_some_and(|kind| kind == "absolute_symbol") {
                let variable = self.constant(value)?;
                let Form::Symbol(id) = self.out.constant(variable).form else { continue };
                let address = absolute_address(self, Node(node as u32))?;
                self.out.fix_address(id, address)?;
            }
        }
        Ok(())
    }

    fn module_block(&mut self, inner: Extent<'a>, outline: &mut Outline) -> Result<()> {
        match inner.id {
            block::TYPES => self.types(inner),
            block::ATTRIBUTE_GROUPS => self.records(inner, |reader, record| reader.unit.attributes.add_group(record)),
            block::ATTRIBUTE_LISTS => self.records(inner, |reader, record| {
                reader.unit.attributes.add_list(record);
                Ok(())
            }),
            block::CONSTANTS => self.constants(inner),
            block::METADATA | block::METADATA_KINDS => {
                self.records(inner, |reader, record| reader.unit.metadata.add(record))
            }
            block::SCOPES => self.records(inner, |reader, record| {
                reader.unit.scopes.push(text(&record.operands));
                Ok(())
            }),
            block::BUNDLE_TAGS => {
                self.unit.bundle_tags = Some(inner);
                Ok(())
            }
            block::FUNCTION => {
                let Some((function, attributes, is_variadic)) = outline.bodies.pop_front() else {
                    return self.out.fail("this body belongs to no function");
                };
                self.unit
                    .definitions
                    .extend(function.map(|function| (function, Definition { attributes, is_variadic, block: inner })));
                Ok(())
            }
            _ => self.unit.shared.learn(inner),
        }
    }

    fn module_record(&mut self, record: &Record, outline: &mut Outline) -> Result<()> {
        match (record.code, &record.operands[..]) {
            (VERSION, &[SUPPORTED_VERSION]) | (ASSEMBLY, []) => {}
            (VERSION, _) => return self.out.fail("this version of bitcode is not supported"),
            (TRIPLE, triple) if !self.unit.is_library => self.out.set_triple(text(triple)),
            (DATA_LAYOUT, layout) => {
                let number = text(layout).split('-').find_map(|part| part.strip_prefix('A')?.parse().ok());
                self.unit.alloca_space = number.and_then(AddressSpace::from_number);
                self.out.set_data_layout(text(layout));
            }
            (ASSEMBLY, lines) => self.out.module.assembly.push((record.origin, text(lines))),
            (SECTION_NAME, name) => outline.sections.push(text(name)),
            (VARIABLE, _) => self.variable(record, outline)?,
            (FUNCTION, _) => self.function(record, outline)?,
            (ALIAS, &[_, _, _, space, target, linkage, visibility, ..]) => {
                let (id, linkage, visibility) = self.symbol(record, space, linkage, visibility, outline)?;
                outline.aliases.push((record.origin, id, linkage, visibility, target));
            }
            (ALIAS, _) => return record.malformed(),
            (INDIRECT_FUNCTION, _) => return self.out.fail(IFUNC_REFUSAL),
            (COMDAT, &[start, length, kind, ..]) => {
                match kind {
                    codes::ANY => {}
                    codes::NO_DEDUPLICATE => {
                        self.out.note_unshared_comdat(self.name([start, length]).unwrap_or_default())
                    }
                    _ => return self.out.fail(COMDAT_REFUSAL),
                }
                outline.comdats.push([start, length]);
            }
            _ => {}
        }
        Ok(())
    }

    fn name(&self, place: [u64; 2]) -> Option<&'a [u8]> {
        let [start, length] = place.map(|number| usize::try_from(number).unwrap_or(usize::MAX));
        self.unit.strings.get(start..)?.get(..length)
    }

    /// Comdats count from one.
    fn join_comdat(&mut self, id: SymbolId, number: Option<&u64>, outline: &Outline) -> Result<()> {
        if let Some(index) = number.and_then(|number| number.checked_sub(1)) {
            self.out.note_comdat(id, self.name(*self.lookup(&outline.comdats, index, "comdat")?));
        }
        Ok(())
    }

    /// Numbers the symbol whose name the record starts with.
    fn symbol(
        &mut self,
        record: &Record,
        space: u64,
        linkage: u64,
        visibility: u64,
        outline: &mut Outline,
    ) -> Result<(SymbolId, Linkage, Visibility)> {
        let (name, nuance) = (self.name([record.operands[0], record.operands[1]]), codes::nuance(linkage));
        let (Some(name), Some(linkage), Some(visibility)) =
            (name, codes::linkage(linkage), codes::visibility(visibility))
        else {
            return record.malformed();
        };
        let name = if name.is_empty() { Err(outline.unnamed) } else { Ok(name) };
        outline.unnamed += u32::from(name.is_err());
        let is_local = matches!(linkage, Linkage::Internal | Linkage::Private);
        let id = if self.unit.is_library {
            self.out.add_library_symbol(name, is_local)
        } else {
            self.out.add_symbol(name, record.origin)
        };
        self.out.note_nuance(id, nuance);
        let address = self.out.add_constant(Type::pointer(self.out.address_space(space)?), Form::Symbol(id));
        self.unit.values.push(Numbered::Constant(address));
        Ok((id, linkage, visibility))
    }

    fn variable(&mut self, record: &Record, outline: &mut Outline) -> Result<()> {
        let [_, _, ty, flags, initialiser, linkage_code, align, section, ref optional @ ..] = record.operands[..]
        else {
            return record.malformed();
        };
        let [visibility, thread_local, _, host_writes] =
            std::array::from_fn(|index| optional.get(index).copied().unwrap_or(0));
        if thread_local != 0 {
            return self.out.fail("thread-local variables are not supported");
        }
        let (id, linkage, visibility) = self.symbol(record, flags >> 2, linkage_code, visibility, outline)?;
        self.join_comdat(id, optional.get(5), outline)?;
        let section =
            section.checked_sub(1).map(|index| self.lookup(&outline.sections, index, "section")).transpose()?;
        let variable = Variable {
            linkage,
            visibility,
            space: self.out.address_space(flags >> 2)?,
            constant: flags & 1 != 0 && host_writes == 0,
            ty: self.ty(ty)?,
            align: self.alignment(align)?,
            initialiser: None,
            section: section.cloned().unwrap_or_default(),
        };
        let initialiser = initialiser.checked_sub(1).filter(|_| linkage_code != codes::AVAILABLE_EXTERNALLY);
        outline.variables.push((record.origin, id, variable, initialiser));
        Ok(())
    }

    /// An alignment is written as its logarithm plus one, and zero states none.
    pub fn alignment(&self, code: u64) -> Result<Option<u32>> {
        code.checked_sub(1).map(|log| self.out.alignment(1 << log.min(63))).transpose()
    }

    fn function(&mut self, record: &Record, outline: &mut Outline) -> Result<()> {
        let [_, _, ty, convention, is_declaration, linkage_code, attributes, align, _, visibility, ref optional @ ..] =
            record.operands[..]
        else {
            return record.malformed();
        };
        let is_stated = |&(index, _): &(usize, _)| optional.get(index).is_some_and(|&field| field != 0);
        if let Some((_, name)) = [(0, "gc"), (2, "prologue"), (5, "prefix")].into_iter().find(is_stated) {
            return self.out.fail(unsupported_attribute(name));
        }
        let (id, linkage, visibility) = self.symbol(record, 0, linkage_code, visibility, outline)?;
        self.join_comdat(id, optional.get(4), outline)?;
        let (has_body, ty) = (is_declaration == 0, self.function_type(ty)?);
        if !has_body && matches!(self.out.meaning(id), Meaning::Builtin) {
            return Ok(());
        }
        let parameter = |(&ty, subject)| self.parameter(self.value_type(ty)?, attributes, subject);
        let mut parameters: Vec<_> =
            ty.parameters.iter().zip(FIRST_PARAMETER..).map(parameter).collect::<Result<_>>()?;
        if ty.is_variadic {
            parameters.push(Parameter::new(ARGUMENT_LIST));
        }
        let is_optimised = codes::marks_optimised(convention, optional.get(1).copied().unwrap_or(0));
        let function = Function {
            name: self.out.symbol_name(id).to_owned(),
            origin: record.origin,
            linkage: if linkage_code == codes::AVAILABLE_EXTERNALLY { Linkage::Internal } else { linkage },
            visibility,
            signature: Signature { parameters, ..self.bare_signature(convention, ty.result, attributes)? },
            attributes: Attributes {
                code_align: self.alignment(align)?.unwrap_or(0),
                is_optimised,
                ..Attributes::default()
            },
            body: None,
        };
        let function = if self.unit.is_library {
            self.out.offer_function(id, function, has_body)?
        } else {
            Some(self.out.define_function(id, function)?)
        };
        outline.bodies.extend(has_body.then_some((function, attributes, ty.is_variadic)));
        Ok(())
    }

    /// A signature without its parameters.
    pub fn bare_signature(&self, convention: u64, result: u64, attributes: u64) -> Result<Signature> {
        let Some(convention) = codes::convention(convention) else {
            return self.out.fail(format!("the calling convention number {convention} is not supported"));
        };
        let result = self.parameter(self.ty(result)?, attributes, FOR_RESULT)?;
        self.out.check_result(convention, &result)?;
        Ok(Signature { convention, parameters: Vec::new(), result: result.ty, result_extension: result.extension })
    }
}
