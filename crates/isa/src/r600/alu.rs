//! ALU instructions and bundles, with their encodings.

use super::layout::{get, layout, put};
use super::{AluOp, Family, Units};

/// The transcendental slot.
pub const TRANS: usize = 4;

layout! {
    pub struct Source {
        select: u16 = 0 + 9,
        /// The address register is added to the GPR's number.
        is_relative: bool = 9 + 1,
        channel: u8 = 10 + 2,
        negated: bool = 12 + 1,
        /// This one lies elsewhere in the instruction.
        absolute: bool = 13 + 1,
    }
}

/// What a source selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Gpr(u8),
    /// One of the 32 vectors under one of the clause's locks.
    Locked {
        lock: u8,
        index: u8,
    },
    Inline(u32),
    Literal,
    /// A result of the previous bundle: PV, and PS for the transcendental slot.
    PreviousVector,
    PreviousScalar,
    /// Takes the oldest value that LDS has given.
    Queue,
    WaveSlot,
    ShaderEngine,
}

const SPECIAL: [(u16, Input); 11] = [
    (221, Input::Queue),
    (231, Input::WaveSlot),
    (233, Input::ShaderEngine),
    (248, Input::Inline(0)),
    (249, Input::Inline(1f32.to_bits())),
    (250, Input::Inline(1)),
    (251, Input::Inline(u32::MAX)),
    (252, Input::Inline(0.5f32.to_bits())),
    (253, Input::Literal),
    (254, Input::PreviousVector),
    (255, Input::PreviousScalar),
];

impl Input {
    /// `None` for a constant that cannot be inline.
    #[inline]
    pub fn select(self) -> Option<u16> {
        match self {
            Input::Gpr(number) => Some(number.into()),
            Input::Locked { lock, index } => Some((128 + 32 * lock + index).into()),
            _ => SPECIAL.iter().find(|row| row.1 == self).map(|row| row.0),
        }
    }
}

impl Source {
    pub fn input(self) -> Option<Input> {
        match self.select {
            ..128 => Some(Input::Gpr(self.select as u8)),
            128..192 => Some(Input::Locked { lock: (self.select / 32 % 2) as u8, index: (self.select % 32) as u8 }),
            _ => SPECIAL.iter().find(|row| row.0 == self.select).map(|row| row.1),
        }
    }
}

layout! {
    pub struct Destination {
        gpr: u8 = 0 + 7,
        is_relative: bool = 7 + 1,
        channel: u8 = 8 + 2,
        clamps: bool = 10 + 1,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alu {
    pub op: AluOp,
    pub sources: [Source; 3],
    pub destination: Destination,
    /// With three sources it always does.
    pub writes: bool,
    /// The result is multiplied by 1, 2, 4 or 1/2.
    pub scale: u8,
    /// In which cycles the sources are read.
    pub bank_swizzle: u8,
    /// It runs only for the lanes whose predicate is this.
    pub predicate: Option<bool>,
    pub updates_exec: bool,
    pub updates_predicate: bool,
}

const LAST: u64 = 1 << 31;
const LDS_OPCODE: u8 = 0x11;

impl Alu {
    pub fn new(op: AluOp) -> Alu {
        let (sources, destination) = Default::default();
        Alu {
            op,
            sources,
            destination,
            writes: false,
            scale: 0,
            bank_swizzle: 0,
            predicate: None,
            updates_exec: false,
            updates_predicate: false,
        }
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources[..self.op.source_count()]
    }

    fn encode(&self, family: Family) -> u64 {
        let ([first, second, third], opcode) = (self.sources, self.op.opcode(family));
        let predicate = self.predicate.map_or(0, |wanted| 2 + u8::from(wanted));
        let common = put(first, 0, 13) | put(second, 13, 13) | put(predicate, 29, 2) | put(self.bank_swizzle, 50, 3);
        let rest = if self.op.is_lds() {
            put(third, 32, 13) | put(LDS_OPCODE, 45, 5) | put(opcode, 53, 6) | put(self.destination.channel, 61, 2)
        } else if self.op.source_count() == 3 {
            put(third, 32, 13) | put(opcode, 45, 5) | put(self.destination, 53, 11)
        } else {
            let flags = [first.absolute, second.absolute, self.updates_exec, self.updates_predicate, self.writes];
            let (flags, at) = (flags.into_iter().zip(32..).map(|(flag, at)| put(flag, at, 1)), scale_field(family));
            flags.sum::<u128>() | put(self.scale, at, 2) | put(opcode, at + 2, 8) | put(self.destination, 53, 11)
        };
        (common | rest) as u64
    }

    fn decode(word: u64, family: Family) -> Option<Alu> {
        let (bits, at) = (u128::from(word), scale_field(family));
        let is_long = get::<u8>(bits, 47, 3) != 0;
        let is_lds = is_long && family >= Family::Evergreen && get::<u8>(bits, 45, 5) == LDS_OPCODE;
        let opcode: u8 = if is_lds {
            get(bits, 53, 6)
        } else if is_long {
            get(bits, 45, 5)
        } else {
            get(bits, at + 2, 8)
        };
        let is_meant = |op: &&AluOp| {
            op.opcode(family) == opcode
                && op.is_lds() == is_lds
                && (is_lds || is_long == (op.source_count() == 3))
                && op.units(family).is_some()
        };
        let mut alu = Alu {
            sources: [get(bits, 0, 13), get(bits, 13, 13), if is_long { get(bits, 32, 13) } else { Source::default() }],
            destination: get(bits, 53, 11),
            writes: is_long && !is_lds,
            bank_swizzle: get(bits, 50, 3),
            predicate: get::<bool>(bits, 30, 1).then(|| get(bits, 29, 1)),
            ..Alu::new(*AluOp::ALL.iter().find(is_meant)?)
        };
        if !is_long {
            [alu.sources[0].absolute, alu.sources[1].absolute, alu.updates_exec, alu.updates_predicate, alu.writes] =
                [32, 33, 34, 35, 36].map(|at| get(bits, at, 1));
            alu.scale = get(bits, at, 2);
        }
        // In an LDS instruction the signs are bits of an offset.
        let is_understood = |source: &Source| source.input().is_some() && !(is_lds && source.negated);
        (alu.encode(family) == word & !LAST && alu.sources().iter().all(is_understood)).then_some(alu)
    }
}

/// The opcode follows it.
fn scale_field(family: Family) -> u32 {
    if family == Family::R600 { 38 } else { 37 }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    pub slots: [Option<Alu>; 5],
    pub literals: [u32; 4],
}

impl Bundle {
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &Alu)> {
        self.slots.iter().enumerate().filter_map(|(slot, alu)| Some((slot, alu.as_ref()?)))
    }

    /// They follow the instructions, two in each.
    pub fn literal_words(&self) -> usize {
        let sources = self.instructions().flat_map(|(_, alu)| alu.sources());
        let literals = sources.filter(|source| Some(source.select) == Input::Literal.select());
        literals.map(|source| usize::from(source.channel) / 2 + 1).max().unwrap_or(0)
    }

    pub fn words(&self) -> usize {
        self.instructions().count() + self.literal_words()
    }

    pub fn encode(&self, family: Family, words: &mut Vec<u64>) {
        words.extend(self.instructions().map(|(_, alu)| alu.encode(family)));
        words.last_mut().into_iter().for_each(|last| *last |= LAST);
        let pairs = self.literals.chunks(2).take(self.literal_words());
        words.extend(pairs.map(|pair| u64::from(pair[1]) << 32 | u64::from(pair[0])));
    }

    /// An instruction goes to the slot of its destination's channel, unless it cannot or that is taken.
    pub(super) fn decode(words: &[u64], family: Family) -> Result<Bundle, &'static str> {
        const CUT_OFF: &str = "a bundle runs past the end of its clause";
        let count = 1 + words.iter().position(|word| word & LAST != 0).ok_or(CUT_OFF)?;
        let (mut bundle, mut next) = (Bundle::default(), 0);
        for &word in &words[..count] {
            let alu = Alu::decode(word, family).ok_or("this is no ALU instruction that is known")?;
            let channel = usize::from(alu.destination.channel);
            let slot = match alu.op.units(family) {
                Some(Units::Transcendental) => TRANS,
                Some(Units::Any) if bundle.slots[channel].is_some() => TRANS,
                _ => channel,
            };
            if slot < next {
                return Err("the instructions of a bundle must go to different slots, in order");
            }
            (bundle.slots[slot], next) = (Some(alu), slot + 1);
        }
        let literals = words[count..].get(..bundle.literal_words()).ok_or(CUT_OFF)?;
        let dwords = literals.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        bundle.literals.iter_mut().zip(dwords).for_each(|(literal, dword)| *literal = dword);
        Ok(bundle)
    }
}
