//! Memory instructions. Each family works out where its lanes go, and hands the moving of data to [`transfer`].

mod asynchronous;
mod atomic;
mod buffer;
mod coalesce;
mod element;
mod flat;
mod gds;
mod image;
mod lds;
mod lds_rows;
mod ordering;
mod permute;
mod resource;
mod sampler;
mod scalar;
mod tensor;
mod transfer;

pub use resource::scratch_resource;

use wavelift_isa::{Category, Flags, Verb};

use crate::action::{Action, Parsed};
use crate::number::Number;

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let translate = match parsed.inst.op.info().category {
        _ if parsed.verb() == Verb::WaveSync => return ordering::wave_sync(parsed),
        _ if parsed.has_flag(Flags::GDS) => return ordering::with_order(parsed, gds::translate(parsed)?),
        Category::Lds => return lds::translate(parsed),
        Category::Smem => scalar::translate,
        Category::Buffer => buffer::translate,
        Category::Image => image::translate,
        Category::Tensor => tensor::translate,
        _ => flat::translate,
    };
    ordering::with_order(parsed, translate(parsed)?)
}

impl Parsed {
    /// What one lane moves.
    fn moved(&self) -> Option<Number> {
        self.numbers.first().copied()
    }

    /// What the offset in a register is multiplied by.
    fn offset_scale(&self) -> u64 {
        self.moved().filter(|_| self.has_flag(Flags::SCALE_OFFSET)).map_or(1, |number| u64::from(number.bits()) / 8)
    }

    /// The simulated memory is always coherent, and nothing is gained by fetching early.
    fn is_cache_control(&self) -> bool {
        matches!(self.verb(), Verb::Invalidate | Verb::WriteBack | Verb::Discard | Verb::Prefetch)
    }
}
