//! Constant tables. They lie after the code, in a buffer of their own, so each load must know whether it reads one.

use std::ops::Range;

use wavelift_ir::{AddressSpace, Body, EntityRef, Error, Flows, GlobalId, Module, Op, SecondaryMap, Symbol, Value};
use wavelift_isa::r600::buffer;
use wavelift_object::r600::{Object, PROGRAM_ALIGNMENT};

const MAX_BYTES: u64 = 1 << 28;

#[derive(Default)]
pub struct Tables {
    offsets: SecondaryMap<GlobalId, Option<u32>>,
    bytes: Vec<u8>,
    names: Vec<(String, Range<usize>)>,
    /// The places in `bytes` that hold an offset into it.
    addresses: Vec<usize>,
}

impl Tables {
    pub fn lay_out(module: &Module) -> Result<Tables, Error> {
        let mut tables = Tables::default();
        let constants = || {
            module
                .globals
                .iter()
                .filter(|(_, it)| it.space == AddressSpace::Constant32)
                .filter_map(|(id, it)| Some((id, it, it.initialiser.as_ref()?)))
        };
        for (id, variable, initialiser) in constants() {
            let start = tables.bytes.len().next_multiple_of(variable.layout.align.max(4) as usize);
            if start as u64 + variable.layout.size > MAX_BYTES || variable.layout.align as usize > PROGRAM_ALIGNMENT {
                return Err(Error::new(
                    variable.origin,
                    format!("tables may take {MAX_BYTES} bytes, aligned to at most {PROGRAM_ALIGNMENT}"),
                ));
            }
            tables.bytes.resize(start, 0);
            tables.bytes.extend(&initialiser.bytes);
            tables.bytes.resize(start + variable.layout.size as usize, 0);
            tables.offsets[id] = Some(start as u32);
            tables.names.push((variable.name.clone(), start..tables.bytes.len()));
        }
        for ((_, variable, initialiser), (_, bytes)) in constants().zip(&tables.names) {
            for place in &initialiser.addresses {
                let offset = tables.offset(place.symbol).filter(|_| place.bytes == 4);
                let offset = offset.ok_or_else(|| {
                    Error::new(variable.origin, "a table can hold only the addresses of other tables")
                })?;
                let at = *tables.addresses.push_mut(bytes.start + place.offset as usize);
                tables.bytes[at..at + 4].copy_from_slice(&offset.wrapping_add(place.addend as u32).to_le_bytes());
            }
        }
        Ok(tables)
    }

    /// From the first table.
    pub fn offset(&self, symbol: Symbol) -> Option<u32> {
        if let Symbol::Global(id) = symbol { self.offsets[id] } else { None }
    }

    /// Until now the addresses in the object count from the first table.
    pub fn append_to(self, object: &mut Object) {
        if self.names.is_empty() {
            return;
        }
        let start = object.text.len().next_multiple_of(PROGRAM_ALIGNMENT);
        object.text.resize(start, 0);
        object.text.extend(self.bytes);
        object
            .tables
            .extend(self.names.into_iter().map(|(name, bytes)| (name, start + bytes.start..start + bytes.end)));
        object.addresses.extend(self.addresses.iter().map(|offset| start + offset));
        for &at in &object.addresses {
            let field = object.text[at..].first_chunk_mut().expect("an address lies within the text");
            *field = u32::from_le_bytes(*field).wrapping_add(start as u32).to_le_bytes();
        }
    }

    /// For each value, the buffer that it points into as a constant address, if that can be told. Empty without tables.
    pub fn buffers(&self, body: &Body) -> Vec<Option<u8>> {
        if self.names.is_empty() {
            return Vec::new();
        }
        let flows = Flows::new(body, |_| true, passed_on);
        let spread = |marks: &mut Vec<bool>| {
            flows.spread(|source, user| marks[source.index()] && !std::mem::replace(&mut marks[user.index()], true))
        };
        let mut is_table: Vec<bool> =
            (0..body.value_count()).map(|at| matches!(body[Value::new(at)].op, Op::Address(_))).collect();
        spread(&mut is_table);
        let mut is_mixed = vec![false; is_table.len()];
        flows.spread(|source, user| {
            let is_choice = matches!(body[user].op, Op::Select | Op::Parameter) && !body[source].op.is_constant();
            is_mixed[user.index()] |= is_choice && is_table[user.index()] && !is_table[source.index()];
            false
        });
        spread(&mut is_mixed);
        let loses_track = |&value: &Value| {
            let operands = &body.operands(value)[usize::from(body[value].op.access().is_some())..];
            !is_table[value.index()]
                && !matches!(body[value].op, Op::ICmp(_))
                && operands.iter().any(|it| is_table[it.index()])
        };
        let escapes =
            !self.addresses.is_empty() || body.blocks.values().flat_map(|block| &block.insts).any(loses_track);
        let buffer = |(is_table, is_mixed): (bool, bool)| {
            if is_table { (!is_mixed).then_some(buffer::CODE) } else { (!escapes).then_some(buffer::GLOBAL) }
        };
        is_table.into_iter().zip(is_mixed).map(buffer).collect()
    }
}

/// The operands that a pointer can come through.
fn passed_on(body: &Body, value: Value) -> &[Value] {
    match body[value].op {
        Op::Add | Op::Or | Op::Freeze => body.operands(value),
        Op::Sub => &body.operands(value)[..1],
        Op::Select => &body.operands(value)[1..],
        _ => &[],
    }
}
