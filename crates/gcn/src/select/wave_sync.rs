//! Global wave sync, with which the device libraries synchronise a grid on most processors before GFX11, and the ordered
//! counters beside it.
//!
//! The manuals want such an instruction between two waits for all that is under way, with its operand in an even register
//! and never just before the program's end. As inline assembly it is one instruction to every pass, so nothing can come between.

use super::Selector;
use wavelift_ir::{CallingConvention, Error, InlineAsm, Intrinsic, Stage, Value};
use wavelift_isa::{Feature, op};

/// The bit of `TRAPSTS` that tells a memory violation.
const VIOLATION: &str = "hwreg(3, 8, 1)";

impl Selector<'_> {
    /// Its last operand is the number of the resource. Before it may stand a count of waves.
    pub(super) fn wave_sync(&mut self, value: Value, intrinsic: Intrinsic) -> Result<(), Error> {
        let op = match intrinsic {
            Intrinsic::GwsInit => op::DS_GWS_INIT,
            Intrinsic::GwsBarrier => op::DS_GWS_BARRIER,
            Intrinsic::GwsSignal => op::DS_GWS_SEMA_V,
            Intrinsic::GwsSignalMany => op::DS_GWS_SEMA_BR,
            Intrinsic::GwsSignalAll => op::DS_GWS_SEMA_RELEASE_ALL,
            _ => op::DS_GWS_SEMA_P,
        };
        let name = self.require(op, intrinsic)?.name();
        let (resource, count, inputs) =
            if intrinsic.operand_count() == 2 { ("$1", "$0", "{v0},s") } else { ("$0", "", "s") };
        let mut template = format!("s_lshl_b32 m0, {resource}, 16\n{}", between_waits(&format!("{name} {count} gds")));
        if !self.target.has(Feature::GwsReplay) {
            template = format!(
                "1: s_setreg_imm32_b32 {VIOLATION}, 0\n{template}\ns_getreg_b32 m0, {VIOLATION}\n\
                 s_cmp_lg_u32 m0, 0\ns_cbranch_scc1 1b"
            );
        }
        let constraints = format!("{inputs},~{{m0}},~{{memory}}");
        self.inline_assembly(value, &InlineAsm { template, constraints, side_effects: true, output_dwords: Vec::new() })
    }

    pub(super) fn ordered_count(&mut self, value: Value, intrinsic: Intrinsic) -> Result<(), Error> {
        let name = self.require(op::DS_ORDERED_COUNT, intrinsic)?.name();
        let [.., counter, releases, is_done] = self.operands::<8>(value).map(|it| self.constant(it).unwrap_or(0));
        // From GFX10 on, a count of dwords stands above the counter's index.
        let (index, dwords, has_count) = (counter & 0xff_ffff, counter >> 24, self.target.has(Feature::Wave32));
        let convention = self.function.signature.convention;
        let fault = match dwords {
            _ if matches!(convention, CallingConvention::Shader(Stage::Local | Stage::Hull | Stage::Export)) => {
                Some("has no counter for this stage")
            }
            _ if is_done > releases => Some("can be done only if it releases the wave"),
            _ if index >= 64 => Some("takes an index below 64"),
            1..=4 if has_count => None,
            0 if !has_count => None,
            _ => Some("takes a count of 1 to 4 dwords in bits 24 to 27 from GFX10 on, and none before"),
        };
        if let Some(fault) = fault {
            return Err(Error::new(self.origin, format!("`llvm.{}` {fault}", intrinsic.name())));
        }
        let stage = match convention {
            _ if self.target.has_op(op::DS_ADD_GS_REG_RTN) => 0,
            CallingConvention::Shader(Stage::Pixel) => 1,
            CallingConvention::Shader(Stage::Vertex) => 2,
            CallingConvention::Shader(Stage::Geometry) => 3,
            _ => 0,
        };
        let swaps = u64::from(intrinsic == Intrinsic::OrderedSwap);
        let controls = releases | is_done << 1 | stage << 2 | swaps << 4 | dwords.saturating_sub(1) << 6;
        let template = between_waits(&format!("{name} $0, $2 offset:{} gds", controls << 8 | index << 2));
        // A refused request may have written its result, and is then made again.
        let constraints = "=&v,{m0},{v0},~{memory}".to_owned();
        self.inline_assembly(value, &InlineAsm { template, constraints, side_effects: true, output_dwords: vec![1] })
    }
}

fn between_waits(instruction: &str) -> String {
    format!("s_waitcnt lgkmcnt(0)\n{instruction}\ns_waitcnt 0\ns_nop 0")
}
