//! Operand classes: what kinds of thing may stand for an operand, at what width. Inclusion makes a lattice of them.

use std::fmt;

use crate::Kinds;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class {
    pub kinds: Kinds,
    /// Zero where the width follows from modifiers.
    pub dwords: u8,
}

/// Words for sets of kinds, the larger sets first: in a name, and in a sentence.
const WORDS: [(Kinds, &str, &str); 13] = [
    (Kinds::VGPR, "vgpr", "VGPR"),
    (Kinds::AGPR, "agpr", "AGPR"),
    (Kinds::SCALAR, "sreg", "scalar register"),
    (Kinds::SCALAR.difference(Kinds::STATUS), "sdst", "scalar register"),
    (Kinds::SCALAR_DATA, "sdata", "SGPR"),
    (Kinds::SGPR, "sgpr", "SGPR"),
    (Kinds::VCC, "vcc", "vcc"),
    (Kinds::M0, "m0", "m0"),
    (Kinds::NULL, "null", "null"),
    (Kinds::LDS_DIRECT, "lds_direct", "lds_direct"),
    (Kinds::INLINE, "inline", "an inline constant"),
    (Kinds::LITERAL, "literal", "a literal"),
    (Kinds::OFF, "off", "off"),
];

impl Class {
    /// Drops the kinds that have no member of this width.
    pub fn new(kinds: Kinds, dwords: u8) -> Class {
        let impossible = match dwords {
            0 | 1 => Kinds::empty(),
            2 => Kinds::M0 | Kinds::LDS_DIRECT,
            _ => Kinds::M0 | Kinds::LDS_DIRECT | Kinds::VCC | Kinds::EXEC | Kinds::STATUS,
        };
        Class { kinds: kinds - impossible, dwords }
    }

    /// The classes of this width that have a name of one word.
    pub fn simple(dwords: u8) -> impl Iterator<Item = Class> {
        let registers = WORDS.iter().filter(|word| word.0.intersects(Kinds::VECTOR | Kinds::SGPR));
        registers.map(move |word| Class::new(word.0, dwords))
    }

    /// Whether all that belongs to `other` belongs to this class too.
    pub fn includes(self, other: Class) -> bool {
        self.dwords == other.dwords && self.kinds.contains(other.kinds)
    }

    fn words(self) -> impl Iterator<Item = &'static (Kinds, &'static str, &'static str)> {
        let mut left = self.kinds;
        let possible = move |kinds| Class::new(kinds, self.dwords).kinds;
        // Of the sets that are the same at this width, the smallest gives the name.
        let is_least =
            move |index: usize| WORDS[index + 1..].iter().all(|word| possible(word.0) != possible(WORDS[index].0));
        WORDS.iter().enumerate().filter_map(move |(index, word)| {
            let kinds = possible(word.0);
            (!kinds.is_empty() && left.contains(kinds) && is_least(index)).then(|| {
                left -= kinds;
                word
            })
        })
    }

    /// In a sentence, such as "a 64-bit VGPR or an inline constant".
    pub fn description(self) -> String {
        let describe = |&(kinds, _, words): &(Kinds, _, &str)| match (kinds, self.dwords) {
            (Kinds::VCC, 1) => "vcc_lo".into(),
            _ if !kinds.intersects(Kinds::VECTOR | Kinds::SGPR) => words.into(),
            (_, 0) => format!("{words}s"),
            (_, dwords) => format!("a {}-bit {words}", u32::from(dwords) * 32),
        };
        let mut parts: Vec<String> = self.words().map(describe).collect();
        let last = parts.pop().unwrap_or_else(|| "nothing".into());
        if parts.is_empty() { last } else { format!("{} or {last}", parts.join(", ")) }
    }
}

/// The name, such as `vgpr+sreg+inline:64`.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words().map(|word| word.1).collect::<Vec<_>>().join("+"))?;
        if self.dwords == 0 { Ok(()) } else { write!(f, ":{}", u32::from(self.dwords) * 32) }
    }
}
