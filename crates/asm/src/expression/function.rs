//! The functions in which `llc` writes a kernel's resources as totals over its callees.

use wavelift_isa::{Feature, Target};
use wavelift_object::descriptor::extra_sgprs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Max,
    Or,
    /// A value, rounded up to a multiple of another.
    AlignTo,
    /// The SGPRs that VCC, flat scratch and the xnack mask take, given whether each is used.
    ExtraSgprs,
    /// The vector registers that some AGPRs and some VGPRs take together.
    TotalVgprs,
}

impl Function {
    pub(super) fn named(name: &str) -> Option<Function> {
        Some(match name {
            "max" => Function::Max,
            "or" => Function::Or,
            "alignto" => Function::AlignTo,
            "extrasgprs" => Function::ExtraSgprs,
            "totalnumvgprs" => Function::TotalVgprs,
            _ => return None,
        })
    }

    pub(super) fn apply(self, arguments: &[i64], target: Option<&Target>) -> Result<i64, &'static str> {
        let round_up = |value: i64, multiple: i64| (value as u64).checked_next_multiple_of(multiple as u64);
        let target = || target.ok_or("this function needs a processor");
        match (self, arguments) {
            (Function::Max, _) => Ok(arguments.iter().copied().fold(i64::MIN, i64::max)),
            (Function::Or, _) => Ok(arguments.iter().fold(0, |all, value| all | value)),
            (Function::AlignTo, &[value, multiple]) => {
                round_up(value, multiple).map(|value| value as i64).ok_or("this cannot be rounded to that multiple")
            }
            (Function::ExtraSgprs, &[vcc, flat_scratch, xnack]) => {
                Ok(extra_sgprs(target()?, vcc != 0, flat_scratch != 0, xnack != 0).into())
            }
            (Function::TotalVgprs, &[agprs, vgprs]) if agprs != 0 && target()?.has(Feature::Gfx90aInsts) => {
                Ok(round_up(vgprs, 4).map_or(i64::MAX, |vgprs| agprs.saturating_add_unsigned(vgprs)))
            }
            (Function::TotalVgprs, &[agprs, vgprs]) => Ok(agprs.max(vgprs)),
            (Function::ExtraSgprs, _) => Err("this function takes three arguments"),
            (Function::AlignTo | Function::TotalVgprs, _) => Err("this function takes two arguments"),
        }
    }
}
