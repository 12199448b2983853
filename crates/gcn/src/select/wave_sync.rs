//! Global wave sync, with which the device libraries synchronise a grid on most processors before GFX11.
//!
//! The manuals want its operand in an even register, and `s_waitcnt 0` right after it. As inline assembly it is one
//! instruction to every pass, so nothing can come between the two.

use super::Selector;
use wavelift_ir::{Error, InlineAsm, Intrinsic, Value};
use wavelift_isa::{Feature, op};

impl Selector<'_> {
    /// Its operands are a count of waves, less one, and the number of the barrier.
    pub(super) fn wave_sync(&mut self, value: Value, intrinsic: Intrinsic) -> Result<(), Error> {
        let op = if intrinsic == Intrinsic::GwsInit { op::DS_GWS_INIT } else { op::DS_GWS_BARRIER };
        let (op, name) = (self.require(op, intrinsic)?, intrinsic.name());
        if !self.target.has(Feature::GwsReplay) {
            return Err(Error::new(self.origin, format!("`llvm.{name}` is not supported before GFX9")));
        }
        if self.uniformity.is_divergent(self.body.operands(value)[1]) {
            return Err(Error::new(self.origin, format!("`llvm.{name}` needs the same barrier in all lanes")));
        }
        let asm = InlineAsm {
            template: format!("s_lshl_b32 m0, $1, 16\n{} $0 gds\ns_waitcnt 0", op.name()),
            constraints: "{v0},s,~{m0},~{memory}".to_owned(),
            side_effects: true,
            output_dwords: Vec::new(),
        };
        self.inline_assembly(value, &asm)
    }
}
