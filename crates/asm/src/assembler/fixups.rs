//! Fields whose value is known only at the end: each is then filled in, or becomes a relocation.

use std::mem::take;
use std::rc::Rc;

use wavelift_isa::Feature;
use wavelift_object::{Binding, MAX_ZERO_SIZE, Relocation, RelocationKind, SectionKind};

use super::Assembler;
use super::data::leb128;
use super::output::Listed;
use crate::error::{Error, Result, Span};
use crate::expression::{Anchor, Expression, Sum};
use crate::source::{Level, Source};
use crate::symbols::{Definition, Position, SymbolId};

/// The distance at which a branch goes wrong on processors with [`Feature::Offset3fBug`].
pub(crate) const FAULTY_BRANCH_DISTANCE: u16 = 0x3f;

pub(super) struct Fixup {
    position: Position,
    field: Field,
    value: Expression,
    source: Rc<Source>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    /// With its width in bytes, as is the next.
    Data(u8),
    Literal(u8),
    Branch,
    Leb128 {
        signed: bool,
        size: u8,
    },
    /// Some of the 64 bits at the position.
    Bits {
        shift: u8,
        width: u8,
    },
    /// Not in a section at all.
    SizeOf(SymbolId),
}

/// `value`, if it fits so many bits with or without a sign.
pub(super) fn fits(value: i64, bits: u8, span: Span) -> Result<i64> {
    let fits = bits == 64 || (-1 << (bits - 1)..1 << bits).contains(&value);
    fits.then_some(value).ok_or_else(|| Error::new(span, format!("{value} does not fit {bits} bits")))
}

impl Assembler<'_> {
    pub(super) fn add_fixup(&mut self, offset: u64, field: Field, value: Expression) {
        self.fixups.push(Fixup { position: (self.section, offset), field, value, source: self.source.clone() });
    }

    /// Adds `size` bytes for `value`.
    pub(super) fn emit_pending(&mut self, field: Field, size: u8, value: Expression) -> Result<()> {
        if self.object[self.section].kind == SectionKind::ZEROS {
            return Err(self.only_zeros());
        }
        self.add_fixup(self.position().1, field, value);
        self.object[self.section].append_zeros(size.into());
        Ok(())
    }

    /// How many bytes beyond its least size the next fixup has turned out to need.
    pub(super) fn growth(&self) -> u8 {
        self.hints.growth.get(&self.fixups.len()).copied().unwrap_or(0)
    }

    pub(super) fn apply_fixups(&mut self, mut listed: Listed) {
        for (index, fixup) in take(&mut self.fixups).iter().enumerate() {
            if let Err(error) = self.apply(index, fixup, &mut listed) {
                self.report(Level::Error, &fixup.source, error);
            }
        }
    }

    fn apply(&mut self, index: usize, fixup: &Fixup, listed: &mut Listed) -> Result<()> {
        let Fixup { position, field, value, .. } = *fixup;
        match field {
            Field::Data(_) | Field::Literal(_) | Field::Branch => self.apply_address(index, fixup, listed)?,
            Field::Leb128 { signed, size } => {
                let bytes = leb128(self.symbols.evaluate_constant(value)?, signed, size);
                if bytes.len() > size.into() {
                    self.hints.growth.insert(index, bytes.len() as u8 - 1);
                } else {
                    self.field(position, size).copy_from_slice(&bytes);
                }
            }
            Field::Bits { shift, width } => {
                let bits = fits(self.symbols.evaluate_constant(value)?, width, value.span)?;
                store_bits(self.field(position, 8), shift, width, bits as u64);
            }
            Field::SizeOf(symbol) => {
                let size = self.symbols.evaluate_constant(value)?;
                if size as u64 > MAX_ZERO_SIZE {
                    return Err(Error::new(value.span, format!("{size} cannot be a symbol's size")));
                }
                if let Some(entry) = self.listed_symbol(listed, symbol) {
                    self.object[entry].size = size as u64;
                }
            }
        }
        Ok(())
    }

    fn field(&mut self, (section, offset): Position, size: u8) -> &mut [u8] {
        &mut self.object[section].data[offset as usize..][..size.into()]
    }

    fn apply_address(&mut self, index: usize, fixup: &Fixup, listed: &mut Listed) -> Result<()> {
        let Fixup { position: (section, offset), field, value, .. } = *fixup;
        let refusal = |message: String| Error::new(value.span, message);
        let width = match field {
            Field::Data(width) | Field::Literal(width) => width,
            _ => 2,
        };
        let sum = self.symbols.evaluate(value)?;
        let Some(anchor) = sum.plus else {
            let constant = self.symbols.evaluate_constant(value)?;
            self.measures_itself |= sum.measures;
            let bytes = fits(constant, width * 8, value.span)?.to_le_bytes();
            self.field(fixup.position, width).copy_from_slice(&bytes[..width.into()]);
            return Ok(());
        };
        let name = self.symbols[anchor.symbol].name.clone();
        let symbol = &self.symbols[anchor.symbol];
        let is_needed_here = symbol.is_temporary() || field == Field::Branch && symbol.binding.is_none();
        if symbol.definition == Definition::Undefined && is_needed_here {
            return Err(refusal(format!("label `{name}` is not defined")));
        }

        let (kind, addend) = self.relocation_for(fixup, &sum, width)?;
        if let Some(target) =
            self.near(anchor, fixup.position).filter(|_| sum.specifier.is_none() && !kind.is_absolute())
        {
            let target = target.wrapping_add_signed(addend);
            if field == Field::Branch && !target.wrapping_sub(offset).is_multiple_of(4) {
                return Err(refusal(format!("`{name}` is not a whole number of dwords away")));
            }
            let distance = kind.value(target, offset);
            let distance =
                distance.ok_or_else(|| refusal(format!("`{name}` is too far away: a branch reaches 128 KiB")))?;
            let is_faulty = distance == FAULTY_BRANCH_DISTANCE.into() && self.object.target.has(Feature::Offset3fBug);
            if field == Field::Branch && is_faulty {
                self.hints.growth.insert(index, 4);
            }
            self.measures_itself |= field != Field::Branch;
            self.field(fixup.position, width).copy_from_slice(&distance.to_le_bytes()[..width.into()]);
            return Ok(());
        }
        let symbol = self.listed_symbol(listed, anchor.symbol);
        let symbol = symbol.ok_or_else(|| refusal(format!("`{name}` is not an address")))?;
        if field == Field::Branch {
            // Until it is linked, such a branch leads to itself.
            self.field(fixup.position, width).fill(0xff);
        }
        self.object[section].relocations.push(Relocation { offset, kind, symbol, addend });
        Ok(())
    }

    /// The anchor's offset, if its distance from `position` is settled already.
    fn near(&self, anchor: Anchor, position: Position) -> Option<u64> {
        let is_local = self.symbols[anchor.symbol].binding.is_none_or(|binding| binding == Binding::Local);
        anchor.position.filter(|target| is_local && target.0 == position.0).map(|target| target.1)
    }

    /// The kind of relocation that puts `sum` into the field, and its addend.
    fn relocation_for(&self, fixup: &Fixup, sum: &Sum, width: u8) -> Result<(RelocationKind, i64)> {
        let refusal = |message: String| Error::new(fixup.value.span, message);
        let ((section, offset), mut addend) = (fixup.position, sum.constant);
        if let Some(Anchor { symbol, position }) = sum.minus {
            let elsewhere =
                || refusal(format!("`{}` can be subtracted only in its own section", self.symbols[symbol].name));
            let (_, start) =
                position.filter(|start| start.0 == section && fixup.field != Field::Branch).ok_or_else(elsewhere)?;
            addend = addend.wrapping_add_unsigned(offset).wrapping_sub_unsigned(start);
        }
        let is_relative = sum.minus.is_some()
            || matches!(fixup.field, Field::Literal(_)) && self.symbols.is_relative_literal(fixup.value);
        let kind = sum.specifier.unwrap_or(match (width, is_relative) {
            _ if fixup.field == Field::Branch => RelocationKind::Branch,
            (8, true) => RelocationKind::Relative64,
            (8, false) => RelocationKind::Absolute64,
            (_, true) => RelocationKind::Relative32,
            (_, false) => RelocationKind::Absolute32,
        });
        if kind.width() > width.into() {
            return Err(refusal(format!("this address takes {} bytes, but there are only {width}", kind.width())));
        }
        Ok((kind, addend))
    }
}

/// Replaces `width` bits from bit `shift` on, in eight bytes.
pub(super) fn store_bits(bytes: &mut [u8], shift: u8, width: u8, value: u64) {
    let (bytes, mask) = (bytes.first_chunk_mut().expect("there are eight bytes"), u64::MAX >> (64 - width) << shift);
    *bytes = (u64::from_le_bytes(*bytes) & !mask | value << shift & mask).to_le_bytes();
}
