//! Memory instructions. Each family works out where its lanes go, and hands the moving of data to [`transfer`].

mod atomic;
mod buffer;
mod coalesce;
mod element;
mod flat;
mod image;
mod lds;
mod lds_rows;
mod ordering;
mod permute;
mod resource;
mod sampler;
mod scalar;
mod transfer;

pub use resource::scratch_resource;

use wavelift_isa::{Category, Flags};

use crate::action::{Action, Parsed};
use crate::number::Number;

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let translate = match parsed.inst.op.info().category {
        _ if parsed.says("gws") => return ordering::wave_sync(parsed),
        _ if parsed.has_flag(Flags::GDS) => return None,
        Category::Lds => return lds::translate(parsed),
        Category::Smem => scalar::translate,
        Category::Buffer => buffer::translate,
        Category::Image => image::translate,
        _ => flat::translate,
    };
    ordering::with_order(parsed, translate(parsed)?)
}

impl Parsed {
    /// Memory mnemonics are looser than arithmetic ones, so they are searched word by word.
    fn words(&self) -> impl DoubleEndedIterator<Item = &'static str> + use<> {
        self.inst.op.name().split('_')
    }

    fn says(&self, word: &str) -> bool {
        self.inst.op.name().as_bytes().split(|&byte| byte == b'_').any(|known| known == word.as_bytes())
    }

    /// What one lane moves, in either of the two vocabularies.
    fn moved(&self) -> Option<Number> {
        self.words().find_map(|word| match word {
            "ubyte" => Some(Number::Unsigned(8)),
            "sbyte" => Some(Number::Signed(8)),
            "ushort" => Some(Number::Unsigned(16)),
            "sshort" => Some(Number::Signed(16)),
            "dword" => Some(Number::Unsigned(32)),
            _ => match word.strip_prefix("dwordx") {
                Some(count) => Some(Number::Unsigned(32 * count.parse::<u32>().ok()?)),
                None => Number::parse(word, &self.target),
            },
        })
    }

    /// The simulated memory is always coherent, and nothing is gained by fetching early.
    fn is_cache_control(&self) -> bool {
        let words = ["inv", "invl2", "wb", "wbinv", "wbinvl1", "wbl2", "discard", "prefetch", "probe"];
        words.into_iter().any(|word| self.says(word))
    }
}
