//! Memory instructions. Each family works out where its lanes go, and hands the moving of data to [`transfer`].

mod atomic;
pub mod buffer;
mod element;
pub mod flat;
pub mod image;
pub mod lds;
mod permute;
mod resource;
mod sampler;
pub mod scalar;
mod transfer;

pub use resource::scratch_resource;

use crate::action::Parsed;
use crate::number::Number;

impl Parsed {
    /// Memory mnemonics are looser than arithmetic ones, so they are searched word by word.
    fn words(&self) -> impl DoubleEndedIterator<Item = &'static str> + use<> {
        self.inst.op.name().split('_')
    }

    fn says(&self, word: &str) -> bool {
        self.words().any(|known| known == word)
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
