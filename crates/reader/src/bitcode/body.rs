//! A function's block: its values and blocks by number, and what is attached to its instructions afterwards.

use super::codes::{block, function::*};
use super::stream::{Entry, Extent, Record, text};
use super::{Definition, Numbered, Reader};
use crate::Result;
use crate::translate::locations::Locations;
use crate::translate::{ARGUMENT_LIST, Attachment, Emitted, Node, default_attributes, describe_function};
use rustc_hash::FxHashMap;
use wavelift_ir::source_map::PlaceId;
use wavelift_ir::{ArgumentDescription, Attributes, Block, Body, EntityRef, FunctionId, Op, Origin, Type, Value};

/// About how much bitcode makes one value, to size a body at once.
const BYTES_PER_VALUE: usize = 4;
const VALUE_NAME: u64 = 1;

pub struct BodyReader<'b, 'r, 'a> {
    pub reader: &'b mut Reader<'r, 'a>,
    pub function: FunctionId,
    attributes: Attributes,
    first_argument: usize,
    /// The stand-ins for values that are used before their definition, by number.
    forward: FxHashMap<u32, Value>,
    blocks_ended: usize,
    /// Whether an operand bundle that is not understood has come for the next call.
    pub has_bundle: bool,
    /// What each instruction has become.
    emitted: Vec<Emitted>,
    /// The numbers of metadata hold for one body alone.
    locations: Locations,
    latest_place: Option<PlaceId>,
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn body(&mut self, function: FunctionId, definition: Definition<'a>) -> Result<()> {
        let (first_argument, first_node, first_constant) =
            (self.unit.values.len(), self.unit.metadata.entries.len(), self.out.next_constant());
        let outcome = self.read_body(function, definition);
        self.unit.values.truncate(first_argument);
        self.unit.metadata.entries.truncate(first_node);
        self.out.drop_constants(first_constant);
        outcome.or_else(|error| self.out.abandon_body(function, error))
    }

    fn read_body(&mut self, function: FunctionId, definition: Definition<'a>) -> Result<()> {
        let first_argument = self.unit.values.len();
        let declared = &self.out.module.functions[function];
        let (signature, mut attributes) =
            (declared.signature.clone(), default_attributes(declared.signature.convention));
        if declared.is_kernel() {
            attributes.description.arguments = vec![ArgumentDescription::default(); signature.parameters.len()];
        }
        self.out.origin = declared.origin;
        self.function_attributes(definition.attributes, &mut attributes)?;
        if self.unit.is_library {
            (attributes.target_cpu, attributes.target_features) = (None, None);
        }
        self.out.begin_body(definition.block.len() / BYTES_PER_VALUE);
        self.out.enter_block(Body::ENTRY);
        let named = signature.parameters.len() - usize::from(definition.is_variadic);
        for (parameter, index) in signature.parameters[..named].iter().zip(0..) {
            self.unit.values.push(Numbered::Value(self.out.body.intern(Op::Argument(index), parameter.ty)));
        }
        self.out.extra_arguments =
            definition.is_variadic.then(|| self.out.body.intern(Op::Argument(named as u32), ARGUMENT_LIST));
        let (forward, emitted) = (FxHashMap::default(), Vec::new());
        BodyReader {
            reader: self,
            function,
            attributes,
            first_argument,
            forward,
            blocks_ended: 0,
            has_bundle: false,
            emitted,
            locations: Locations::default(),
            latest_place: None,
        }
        .read(definition.block)
    }
}

impl<'a> BodyReader<'_, '_, 'a> {
    fn read(mut self, extent: Extent<'a>) -> Result<()> {
        let (mut cursor, mut record, mut origin) =
            (self.reader.unit.shared.enter(extent), Record::default(), extent.origin());
        while let Some(entry) = cursor.next(&mut record)? {
            self.reader.out.origin = record.origin;
            match (entry, record.code, &record.operands[..]) {
                (Entry::Block(inner), ..) => self.inner_block(inner)?,
                // Each block takes at least a byte, for its terminator.
                (_, BLOCK_COUNT, &[count]) if count <= extent.len() as u64 && self.emitted.is_empty() => {
                    (self.reader.out.body.blocks.len() as u64..count)
                        .for_each(|_| _ = self.reader.out.body.add_block());
                }
                (_, LOCATION, &[line, column, scope, inlined_at, ..]) => {
                    let location = super::metadata::location([line, column, scope, inlined_at]);
                    self.latest_place = self.locations.place(self.reader, location)?;
                    self.locate(origin);
                }
                (_, SAME_LOCATION, _) => self.locate(origin),
                (_, OPERAND_BUNDLE, _) => self.bundle(&record)?,
                (_, FIRST_DEBUG_RECORD..=LAST_DEBUG_RECORD, _) => {}
                _ => {
                    origin = record.origin;
                    self.statement(&record)?;
                }
            }
        }
        let out = &mut *self.reader.out;
        if self.blocks_ended != out.body.blocks.len() {
            return out.fail("the last block of this function does not end");
        }
        if let Some(origin) = self.forward.values().map(|&stand_in| out.body[stand_in].origin).min() {
            return crate::fail(origin, "this uses a value that is not defined");
        }
        out.finish_body(self.function, self.attributes)
    }

    fn inner_block(&mut self, inner: Extent<'a>) -> Result<()> {
        let Self { reader, attributes, emitted, .. } = self;
        match inner.id {
            block::CONSTANTS => reader.constants(inner),
            block::METADATA => reader.records(inner, |reader, record| reader.unit.metadata.add(record)),
            block::NAMES if !attributes.description.arguments.is_empty() => reader.records(inner, |_, record| {
                if let (VALUE_NAME, [number, name @ ..]) = (record.code, &record.operands[..])
                    && let Some(argument) =
                        attributes.description.arguments.get_mut((*number as usize).wrapping_sub(self.first_argument))
                {
                    argument.name = text(name);
                }
                Ok(())
            }),
            // Pairs of a kind and a node, after an instruction's number unless they are for the function.
            block::ATTACHMENTS => reader.records(inner, |reader, record| {
                let (instruction, pairs) = record.operands.as_rchunks::<2>();
                for &[kind, node] in pairs {
                    let (kind, node) =
                        (reader.unit.metadata.kinds.get(&kind).map_or("", String::as_str), Node(node as u32));
                    if instruction.is_empty() {
                        describe_function(reader, self.function, attributes, kind.to_owned().as_bytes(), node)?;
                    } else if let Some(unread) = Attachment::of_kind(kind.as_bytes()) {
                        let attachment = unread.with_node(node, reader)?;
                        reader.out.attach(*reader.lookup(emitted, instruction[0], "instruction")?, attachment);
                    }
                }
                Ok(())
            }),
            _ => Ok(()),
        }
    }

    fn locate(&mut self, origin: Origin) {
        self.latest_place.into_iter().for_each(|place| self.reader.out.add_source_line(origin, place));
    }

    fn statement(&mut self, record: &Record) -> Result<()> {
        if self.blocks_ended == self.reader.out.body.blocks.len() {
            return self.reader.out.fail("this instruction stands in no block");
        }
        let position = self.reader.out.position();
        let ends_block = matches!(record.code, RETURN | BRANCH | SWITCH | INVOKE | UNREACHABLE | RESUME);
        let value = if ends_block { self.terminator(record)? } else { self.instruction(record)? };
        let Reader { unit, out } = &mut *self.reader;
        self.emitted.push(out.emitted_since(position));
        if record.code != PHI {
            out.end_phis();
        }
        self.blocks_ended += usize::from(ends_block);
        if ends_block && self.blocks_ended < out.body.blocks.len() {
            out.enter_block(Block::new(self.blocks_ended));
        }
        let Some(value) = value.filter(|&value| out.ty(value) != Type::VOID) else { return Ok(()) };
        let value = out.nameable(value);
        if !self.forward.is_empty()
            && let Some(stand_in) = self.forward.remove(&(unit.values.len() as u32))
        {
            out.resolve_forward(stand_in, value)?;
        }
        unit.values.push(Numbered::Value(value));
        Ok(())
    }

    /// The number of the value that lies `distance` before the current instruction's.
    pub fn number(&self, distance: u64) -> u32 {
        (self.reader.unit.values.len() as u32).wrapping_sub(distance as u32)
    }

    /// The value with this number, which must have type `ty`.
    #[inline]
    pub fn value(&mut self, (number, ty): (u32, Type)) -> Result<Value> {
        let out = &mut *self.reader.out;
        let value = match self.reader.unit.values.get(number as usize) {
            Some(&Numbered::Value(value)) => value,
            Some(&Numbered::Constant(constant)) => out.materialise(constant)?,
            Some(Numbered::Asm(_)) => return out.fail("inline assembly can only be called"),
            None => *self.forward.entry(number).or_insert_with(|| out.forward(ty, out.origin)),
        };
        if out.ty(value) == ty {
            Ok(value)
        } else {
            out.fail(format!("an operand has type {}, not {}", out.show(out.ty(value)), out.show(ty)))
        }
    }

    pub fn block(&self, number: u64) -> Result<Block> {
        let exists = number < self.reader.out.body.blocks.len() as u64;
        if exists {
            Ok(Block::new(number as usize))
        } else {
            self.reader.out.fail(format!("there is no block number {number}"))
        }
    }
}
