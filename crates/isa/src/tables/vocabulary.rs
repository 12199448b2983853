//! The axes of the instruction tables. The build script shares this file, so it depends on nothing.

macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            /// What the tables call it.
            pub const fn word(self) -> &'static str {
                match self {
                    $($name::$variant => $word,)*
                }
            }
        }
    };
}

named_enum! {
    /// Processors that share their opcodes. Within one, a feature may still withhold an operation.
    InstructionSet {
        Gfx6 = "6",
        Gfx7 = "7",
        Gfx8 = "8",
        Gfx9 = "9",
        /// GFX9 with fused mixed-precision arithmetic: gfx904 and gfx906.
        Gfx906 = "906",
        Gfx908 = "908",
        Gfx90a = "90a",
        Gfx942 = "942",
        Gfx950 = "950",
        Gfx10 = "10",
        Gfx103 = "103",
        Gfx11 = "11",
        Gfx115 = "115",
        Gfx12 = "12",
        /// CDNA5: gfx1250 and gfx1251.
        Gfx125 = "125",
    }
}

named_enum! {
    /// A family of encodings, with its own range of opcodes.
    Format {
        Sop1 = "sop1",
        Sop2 = "sop2",
        Sopk = "sopk",
        Sopc = "sopc",
        Sopp = "sopp",
        /// SMRD on GFX6 and GFX7.
        Smem = "smem",
        Vop1 = "vop1",
        Vop2 = "vop2",
        Vopc = "vopc",
        Vop3p = "vop3p",
        /// A scaled product: two VOP3P encodings in a row, of which the first holds the scales. Where those have 64
        /// bits, [`WIDE_SCALES`] is added to the opcode.
        Vop3px = "vop3px",
        Vopd = "vopd",
        /// The long form of a pair, with three sources for each half.
        Vopd3 = "vopd3",
        Vintrp = "vintrp",
        Vinterp = "vinterp",
        LdsDir = "ldsdir",
        Ds = "ds",
        Mubuf = "mubuf",
        Mtbuf = "mtbuf",
        Mimg = "mimg",
        Flat = "flat",
        Global = "global",
        Scratch = "scratch",
        Exp = "exp",
        /// VIMAGE, with scalar registers in the fields of the addresses.
        Tensor = "tensor",
        /// Last, because it has 1024 opcodes.
        Vop3 = "vop3",
    }
}

/// The length of one instruction set's part of the table from opcodes to operations.
pub const OPCODE_SLOTS: usize = Format::Vop3.slot(1024);
pub const WIDE_SCALES: u16 = 256;
/// The size of the hash table of spellings.
pub const SPELLING_SLOTS: usize = 8192;
/// Marks an empty place in a table of indices.
pub const ABSENT: u16 = u16::MAX;

impl Format {
    pub const fn slot(self, opcode: u16) -> usize {
        let room = if self as u8 > Format::Vop3px as u8 { WIDE_SCALES } else { 0 };
        self as usize * 256 + (room + opcode) as usize
    }

    /// Whether this is a 32-bit vector format whose operations can also have a VOP3 form.
    #[inline]
    pub const fn is_short(self) -> bool {
        matches!(self, Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vintrp)
    }

    #[inline]
    pub const fn is_pair(self) -> bool {
        matches!(self, Format::Vopd | Format::Vopd3)
    }

    /// What is added to a short format's opcode to get that of the VOP3 form.
    #[inline]
    pub const fn vop3_base(self, set: InstructionSet) -> u16 {
        use InstructionSet::*;
        let is_gcn3 = match set {
            Gfx8 | Gfx9 | Gfx906 | Gfx908 | Gfx90a | Gfx942 | Gfx950 => true,
            Gfx6 | Gfx7 | Gfx10 | Gfx103 | Gfx11 | Gfx115 | Gfx12 | Gfx125 => false,
        };
        match (self, is_gcn3) {
            (Format::Vop2, _) => 256,
            (Format::Vop1, true) => 320,
            (Format::Vop1, false) => 384,
            (Format::Vintrp, true) => 624,
            (Format::Vintrp, false) => 512,
            _ => 0,
        }
    }
}

/// Where the search for a spelling starts in the hash table.
#[inline]
pub fn spelling_slot(name: &str) -> usize {
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (words, rest) = name.as_bytes().as_chunks();
    let hash = words.iter().fold(0, |hash, &word| mix(hash, u64::from_le_bytes(word)));
    let rest = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    (mix(hash, rest) >> 40) as usize % SPELLING_SLOTS
}
