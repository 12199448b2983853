//! The compiler's way from compact instructions to their dwords.
//!
//! Code has few shapes of instruction: an operation with its form, its modifiers, and the kind and width of each
//! operand. The first of a shape is validated and encoded in full, and leaves a [`Template`] for the others.

use super::frame::Frame;
use super::layout::{HALVES, SECOND_OPCODE};
use super::template::{Template, Words, words};
use super::{Encoded, LITERAL, MAX_DWORDS, Position};
use crate::{CompactInst, Form, Format, InstError, Op, RareId, Reg, RegFile, SideTable, Slot, Target};

const PLACE_BITS: u32 = 11;
/// A one in each of the four slots of a word.
const LANES: u64 = 0x0001_0001_0001_0001;

#[derive(Debug)]
struct Entry {
    /// The operation, the form and the modifiers.
    head: u64,
    template: Template,
}

/// A cache of templates, with one place for each shape. It serves one function after another.
#[derive(Debug)]
pub struct Encoder {
    target: Target,
    named_sgprs: u16,
    /// A function's ids of modifiers hold for it alone, so templates go by those of this table.
    modifiers: SideTable,
    /// For each entry of the function's table, its id in that one, as far as it is known.
    own_ids: Vec<RareId>,
    /// Indices of entries; any other number for none.
    places: Box<[u16; 1 << PLACE_BITS]>,
    entries: Vec<Entry>,
}

impl Encoder {
    pub fn new(target: &Target) -> Encoder {
        Encoder {
            target: *target,
            named_sgprs: target.file_size(RegFile::Scalar),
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

    /// A pair must be one that [`CompactInst::try_pair`] has made. Anything else that is invalid is refused.
    #[inline(always)]
    pub fn encode(&mut self, inst: &CompactInst, table: &SideTable) -> Result<Encoded, InstError> {
        if let Form::Dual(second) = inst.form {
            return self.encode_any_pair(inst, second, table);
        }
        let head = self.head(inst, table);
        match self.find(inst, head) {
            Ok(template) => Ok(template.fill(inst)),
            Err(place) => self.learn(inst, table, head, place),
        }
    }

    #[inline(never)]
    fn encode_any_pair(&self, pair: &CompactInst, second: Op, table: &SideTable) -> Result<Encoded, InstError> {
        encode_pair(pair, second, &self.target).map_or_else(|| table.expand(pair).encode(&self.target), Ok)
    }

    /// Whether a single instruction is valid.
    pub fn accepts(&mut self, inst: &CompactInst, table: &SideTable) -> bool {
        let head = self.head(inst, table);
        match self.find(inst, head) {
            Ok(_) => true,
            Err(place) => self.learn(inst, table, head, place).is_ok(),
        }
    }

    #[inline(always)]
    fn head(&mut self, inst: &CompactInst, table: &SideTable) -> u64 {
        let modifiers = if inst.rare == RareId::NONE { RareId::NONE } else { self.own_id(inst, table) };
        inst.op.index() as u64 | form_number(inst.form) << 16 | u64::from(modifiers.0) << 32
    }

    #[inline(never)]
    fn own_id(&mut self, inst: &CompactInst, table: &SideTable) -> RareId {
        if self.own_ids.len() < table.len() {
            self.own_ids.resize(table.len(), RareId::NONE);
        }
        let id = &mut self.own_ids[inst.rare.index()];
        if *id == RareId::NONE {
            *id = self.modifiers.adopt(inst, table);
        }
        *id
    }

    /// The template that the instruction matches, or else the place for one.
    #[inline(always)]
    fn find(&self, inst: &CompactInst, head: u64) -> Result<&Template, usize> {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let slots = words(inst.slots());
        let special: Words = [self.special_bits(slots[0]), self.special_bits(slots[1])];
        let shape = |at: usize| slots[at] & (special[at] | (LANES * 0xff00));
        let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(ODD);
        let place = (mix(mix(mix(0, head), shape(0)), shape(1)) >> (64 - PLACE_BITS)) as usize;
        match self.entries.get(usize::from(self.places[place])) {
            Some(entry) if entry.head == head && entry.template.matches(inst, slots, special) => Ok(&entry.template),
            _ => Err(place),
        }
    }

    /// The low byte of each of four slots that names a scalar register beyond the SGPRs.
    #[inline]
    fn special_bits(&self, slots: u64) -> u64 {
        const CODES: u64 = 1 << Slot::CODE_BITS;
        let codes = slots & (LANES * (CODES - 1));
        let carries_from = |first: u16| codes + LANES * (CODES - u64::from(first));
        ((carries_from(self.named_sgprs) & !carries_from(Reg::V0.0)) >> Slot::CODE_BITS & LANES) * 0xff
    }

    #[inline(never)]
    fn learn(&mut self, inst: &CompactInst, table: &SideTable, head: u64, place: usize) -> Result<Encoded, InstError> {
        let (full, target) = (table.expand(inst), &self.target);
        let syntax = full.syntax(target)?;
        let (encoded, positions) = full.encode_with_positions(&syntax, target)?;
        let entry = Entry { head, template: Template::new(inst, encoded, &positions, &syntax, target) };
        match self.entries.get_mut(usize::from(self.places[place])) {
            Some(old) => *old = entry,
            None => {
                self.places[place] = self.entries.len() as u16;
                self.entries.push(entry);
            }
        }
        Ok(encoded)
    }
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
    }
}

/// Pairs have too many shapes to be worth templates, and only one layout.
fn encode_pair(pair: &CompactInst, second: Op, target: &Target) -> Option<Encoded> {
    let opcode = |op| target.encoding(op)?.dual_opcode.map(u32::from);
    let frame = Frame::of(Format::Vopd, target.generation())?;
    let mark = frame.mark(Format::Vopd, target.generation(), opcode(pair.op)?, false)[0];
    let mut bits = u64::from(mark | opcode(second)? << SECOND_OPCODE);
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
