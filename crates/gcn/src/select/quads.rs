//! Whole-quad mode, and the ending of pixels.
//!
//! A pixel shader that takes derivatives runs with every lane of each quad that has a pixel. A mask of the *live* lanes
//! travels with the wave as a variable, and each store, atomic and export is kept to it. Once nothing needs the helper
//! lanes any more, in the last block, they are dropped for good. Any other entry point that ends lanes keeps
//! the same mask.

use super::Selector;
use super::boolean::Logic;
use super::emit::Draft;
use super::merge::Variable;
use super::source::Source;
use crate::abi::Scratch;
use crate::machine::{Bank, Constraint, Kind, Place, Pseudo};
use wavelift_ir::{Block, CallingConvention, EntityRef, Error, Intrinsic, Op, Stage, Value};
use wavelift_isa::{Access, Category, op, slot};

#[derive(Clone, Copy)]
pub(super) struct Quads {
    /// The lanes that were pixels at the start.
    pixels: Source,
    /// Whether EXEC may have lanes that are not live.
    has_helpers: bool,
    /// The last instruction of the last block that needs helpers, until it has been selected.
    last_need: Option<Value>,
}

impl Selector<'_> {
    fn needs_helpers(&self, value: Value) -> bool {
        match self.body[value].op {
            Op::Native(native) => native.needs_whole_quads(),
            op => matches!(op, Op::Intrinsic(Intrinsic::WholeQuad | Intrinsic::QuadVote)),
        }
    }

    pub(super) fn start_quads(&mut self) {
        let is_pixel = self.function.signature.convention == CallingConvention::Shader(Stage::Pixel);
        let mut insts = self.body.blocks.values().flat_map(|block| &block.insts);
        let has_helpers = is_pixel && insts.any(|&value| self.needs_helpers(value));
        if !(has_helpers || self.function.attributes.ends_lanes && self.out.is_kernel) {
            return;
        }
        let last = self.body.blocks.values().next_back().into_iter().flat_map(|block| &block.insts);
        let last_need = last.copied().rfind(|&value| self.needs_helpers(value));
        let pixels = self.read_physical(self.exec());
        self.set_live_lanes(pixels);
        if has_helpers {
            self.set_exec(self.for_masks([op::S_WQM_B32, op::S_WQM_B64]), &[self.exec()]);
        }
        self.quads = Some(Quads { pixels, has_helpers: true, last_need });
    }

    /// It belongs to a block past the last, so it is never forgotten.
    pub(super) fn live_lanes_variable(&self) -> Variable {
        Variable { block: Block::new(self.body.blocks.len()), parameter: None }
    }

    fn live_lanes(&self) -> Source {
        Source::from_parts(&self.variable(&self.variables, self.live_lanes_variable()))
    }

    fn set_live_lanes(&mut self, lanes: Source) {
        let lanes = self.store(lanes.parts());
        self.variables.set(self.live_lanes_variable(), lanes);
    }

    /// Drops the helpers if nothing from `next` on needs them. `None` is the block's end.
    #[inline]
    pub(super) fn drop_helpers_before(&mut self, next: Option<Value>) {
        let Some(quads) = &mut self.quads else { return };
        if self.block.index() + 1 != self.body.blocks.len() || !quads.has_helpers {
            return;
        }
        if quads.last_need.is_some() {
            quads.last_need = quads.last_need.filter(|&need| Some(need) != next);
            return;
        }
        quads.has_helpers = false;
        self.keep_live_lanes();
    }

    fn keep_live_lanes(&mut self) {
        self.set_exec(self.logic_op(Logic::And), &[self.exec(), self.live_lanes()]);
        // No block's plan has a higher number than the count of blocks.
        self.lanes += self.body.blocks.len() as u32;
    }

    /// Keeps helpers from running `draft`, if it has an effect beyond a lane's own stack.
    #[cold]
    pub(super) fn keep_to_live_lanes(&mut self, draft: &mut Draft) {
        let info = draft.inst.op.info();
        let has_effect =
            matches!(info.access, Some(Access::Store | Access::Atomic)) || info.category == Category::Export;
        let reaches_stack = match self.abi.scratch {
            Scratch::Instructions => info.category == Category::Scratch,
            Scratch::Buffer { resource } => draft.inst.src[slot::BASE].starts_at(resource),
        };
        if !has_effect || reaches_stack || !self.quads.is_some_and(|quads| quads.has_helpers) {
            return;
        }
        let live = self.cleaned(self.live_lanes());
        self.run_for_lanes(draft, live);
    }

    /// Keeps `draft`, which has all its operands, to some of the active lanes.
    pub(super) fn run_for_lanes(&mut self, draft: &mut Draft, some: Source) {
        for lanes in [some, self.read_physical(self.exec())] {
            draft.read(Place::Hidden, &self.registers(lanes.parts(), Bank::Scalar), Constraint::Any);
        }
        (draft.kind, draft.pinned) = (Kind::Pseudo(Pseudo::ForLanes), true);
    }

    pub(super) fn end_pixels(&mut self, value: Value) -> Result<(), Error> {
        let quads =
            self.quads.ok_or_else(|| Error::new(self.origin, "only an entry point can kill or demote lanes"))?;
        let [survivors] = self.sources(value);
        let ended = self.other_lanes(survivors);
        let live = self.logic(Logic::AndNot, self.live_lanes(), ended);
        self.set_live_lanes(live);

        let mut end = self.scalar_draft(self.logic_op(Logic::Or), &[live, live]).pinned();
        end.kind = Kind::Pseudo(Pseudo::EndIfNone);
        self.emit_result(end, Bank::Scalar, live.dwords());
        if !quads.has_helpers {
            self.keep_live_lanes();
        }
        Ok(())
    }

    pub(super) fn quad_value(&mut self, value: Value, intrinsic: Intrinsic) -> Source {
        match (intrinsic, self.quads) {
            (Intrinsic::IsLive, Some(_)) => self.live_lanes(),
            (Intrinsic::IsPixel, Some(quads)) => quads.pixels,
            (Intrinsic::IsLive | Intrinsic::IsPixel, None) => self.constant_mask(true),
            (Intrinsic::QuadVote, _) => {
                let [mask] = self.sources(value);
                let mask = self.cleaned(mask);
                self.scalar(self.for_masks([op::S_WQM_B32, op::S_WQM_B64]), &[mask])
            }
            _ => self.sources::<1>(value)[0],
        }
    }
}
