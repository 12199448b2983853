//! The compiler's way from compact instructions to their dwords.
//!
//! Code has few shapes of instruction: an operation with its form, its modifiers, and the kind and width of each
//! operand. The first of a shape is validated and encoded in full, and leaves a [`Template`] for the others.

use super::frame::Frame;
use super::pair::{HALVES, second_opcode};
use super::template::{Template, Words};
use super::{Encoded, LITERAL, MAX_DWORDS, Position};
use crate::{CompactInst, Form, Format, InstError, RareId, SideTable, Slot, Target};

const PLACE_BITS: u32 = 11;
/// A shape has a template for each special register that it names, and for each number that must stay as it is.
const LONGEST_CHAIN: usize = 8;

#[derive(Debug)]
struct Entry {
    /// The operation, the form and the modifiers.
    head: u64,
    template: Template,
    /// The index of the next entry of its place.
    next: u16,
}

/// A cache of templates, with a short chain of them for each shape. It serves one function after another.
#[derive(Debug)]
pub struct Encoder {
    target: Target,
    /// A function's ids of modifiers hold for it alone, so templates go by those of this table.
    modifiers: SideTable,
    /// For each entry of the function's table, its id in that one, as far as it is known.
    own_ids: Vec<RareId>,
    /// Indices of the first entries; any other number for none.
    places: Box<[u16; 1 << PLACE_BITS]>,
    entries: Vec<Entry>,
}

impl Encoder {
    pub fn new(target: &Target) -> Encoder {
        Encoder {
            target: *target,
            modifiers: SideTable::default(),
            own_ids: Vec::new(),
            places: Box::new([u16::MAX; _]),
            entries: Vec::with_capacity(192),
        }
    }

    /// Must come before the instructions of another [`SideTable`] or another target.
    pub fn start_function(&mut self, target: &Target) {
        if self.target != *target || self.modifiers.len() > self.places.len() {
            *self = Encoder::new(target);
        }
        self.own_ids.clear();
    }

    /// Appends the instruction's dwords. A pair must be one that [`CompactInst::try_pair`] has made. Anything else that
    /// is invalid is refused.
    #[inline(always)]
    pub fn encode(
        &mut self,
        inst: &CompactInst,
        table: &SideTable,
        dwords: &mut Vec<[u8; 4]>,
    ) -> Result<(), InstError> {
        if inst.form.second().is_some() {
            return self.encode_any_pair(inst, table).map(|encoded| dwords.extend(encoded.bytes()));
        }
        let (head, slots) = (self.head(inst, table), inst.words());
        match self.find(inst, head, slots) {
            Some(template) => template.append(inst, slots, dwords),
            None => dwords.extend(self.learn(inst, table, head)?.bytes()),
        }
        Ok(())
    }

    #[inline(never)]
    fn encode_any_pair(&self, pair: &CompactInst, table: &SideTable) -> Result<Encoded, InstError> {
        encode_pair(pair, &self.target).map_or_else(|| table.expand(pair).encode(&self.target), Ok)
    }

    /// Whether a single instruction is valid.
    #[inline]
    pub fn accepts(&mut self, inst: &CompactInst, table: &SideTable) -> bool {
        let head = self.head(inst, table);
        self.find(inst, head, inst.words()).is_some() || self.learn(inst, table, head).is_ok()
    }

    #[inline(always)]
    fn head(&mut self, inst: &CompactInst, table: &SideTable) -> u64 {
        let modifiers = match inst.rare {
            RareId::NONE => RareId::NONE,
            rare => match self.own_ids.get(rare.index()) {
                None | Some(&RareId::NONE) => self.adopt(inst, table),
                Some(&known) => known,
            },
        };
        inst.op.index() as u64 | form_number(inst.form) << 16 | u64::from(modifiers.0) << 32
    }

    #[inline(never)]
    fn adopt(&mut self, inst: &CompactInst, table: &SideTable) -> RareId {
        self.own_ids.resize(table.len(), RareId::NONE);
        let id = self.modifiers.adopt(inst, table);
        self.own_ids[inst.rare.index()] = id;
        id
    }

    #[inline(always)]
    fn find(&self, inst: &CompactInst, head: u64, slots: Words) -> Option<&Template> {
        let mut index = self.places[place(head, slots)];
        loop {
            let entry = self.entries.get(usize::from(index))?;
            if entry.head == head && entry.template.matches(inst, slots) {
                return Some(&entry.template);
            }
            index = entry.next;
        }
    }

    #[inline(never)]
    fn learn(&mut self, inst: &CompactInst, table: &SideTable, head: u64) -> Result<Encoded, InstError> {
        let (full, target) = (table.expand(inst), &self.target);
        let syntax = full.syntax(target)?;
        let (encoded, positions) = full.encode_with_positions(&syntax, target)?;
        let template = Template::new(inst, encoded, &positions, &syntax, target);
        let first = &mut self.places[place(head, inst.words())];
        let chain = std::iter::successors(self.entries.get(usize::from(*first)), |entry| {
            self.entries.get(usize::from(entry.next))
        });
        if chain.count() < LONGEST_CHAIN {
            let next = std::mem::replace(first, self.entries.len() as u16);
            self.entries.push(Entry { head, template, next });
        } else {
            let newest = &mut self.entries[usize::from(*first)];
            (newest.head, newest.template) = (head, template);
        }
        Ok(encoded)
    }
}

/// A hash of the shape. The high byte of a slot has the kind and the width of its operand.
#[inline(always)]
fn place(head: u64, [low, high]: Words) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    const HIGH_BYTES: u64 = 0xff00_ff00_ff00_ff00;
    let kinds = low & HIGH_BYTES | (high & HIGH_BYTES) >> 8;
    ((kinds.wrapping_mul(ODD).rotate_left(32) ^ head).wrapping_mul(ODD) >> (64 - PLACE_BITS)) as usize
}

#[inline]
fn form_number(form: Form) -> u64 {
    match form {
        Form::Native => 0,
        Form::Vop3 => 1,
        Form::Sdwa => 2,
        Form::Dpp16 => 3,
        Form::Dpp8 => 4,
        Form::Vop3Dpp16 => 5,
        Form::Vop3Dpp8 => 6,
        Form::Dual(_) => 7,
        Form::Dual3(_) => 8,
    }
}

/// Pairs have too many shapes to be worth templates, and the short ones only one layout.
fn encode_pair(pair: &CompactInst, target: &Target) -> Option<Encoded> {
    let Form::Dual(second) = pair.form else { return None };
    let opcode = |op| target.encoding(op)?.dual_opcode.map(u32::from);
    let frame = Frame::of(Format::Vopd, target.generation())?;
    let mark = frame.mark(Format::Vopd, target.generation(), opcode(pair.op)?, false)[0];
    let mut bits = u64::from(mark | opcode(second)? << second_opcode(Format::Vopd).0);
    for (half, [first, second, result]) in HALVES.into_iter().enumerate() {
        let sources = &pair.src[3 * half..][..3];
        let code = match sources[0].range() {
            Some(range) => target.register_code(range.first)?,
            None => u32::from(sources[0].0) & LITERAL,
        };
        let vgpr = if sources[1] == Slot::LITERAL { sources[2] } else { sources[1] };
        let mut put = |value: u32, Position { skip, first, count }| {
            bits |= u64::from((value >> skip) % (1 << count)) << first;
        };
        put(code, first);
        put(if vgpr.is_some() { vgpr.0.into() } else { 0 }, second);
        put(pair.dst[half].0.into(), result);
    }
    let mut dwords = [0; MAX_DWORDS];
    dwords[..3].copy_from_slice(&[bits as u32, (bits >> 32) as u32, pair.literal().unwrap_or(0)]);
    Some(Encoded { dwords, count: frame.dwords as u8 + u8::from(pair.literal().is_some()) })
}
