//! Constrained arithmetic, and the intrinsics that read and change the float environment.
//!
//! A constrained operation becomes the plain one, with an *anchor* on each operand and on its result. No pass looks
//! through an anchor or moves one, so the operation is neither folded, merged nor fused, and runs under the mode that
//! holds where it stands. Its stated rounding only tells what that mode is.

use super::{Argument, SymbolId, Translator, comparison};
use crate::Result;
use smallvec::SmallVec;
use wavelift_ir::{
    Call, Callee, CallingConvention, Extension, Flags, InlineAsm, IntPredicate, Intrinsic, Native, Op, Rounding,
    Signature, Type, Value,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Environment {
    GetRounding,
    SetRounding,
    GetMode,
    SetMode,
    ResetMode,
    Get,
    Set,
    Reset,
}

impl Environment {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "get.rounding" | "flt.rounds" => Self::GetRounding,
            "set.rounding" => Self::SetRounding,
            "get.fpmode" => Self::GetMode,
            "set.fpmode" => Self::SetMode,
            "reset.fpmode" => Self::ResetMode,
            "get.fpenv" => Self::Get,
            "set.fpenv" => Self::Set,
            "reset.fpenv" => Self::Reset,
            _ => return None,
        })
    }
}

/// An intrinsic whose last arguments are words, as metadata.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worded {
    /// With its number in [`CONSTRAINED`].
    Constrained(u8),
    Truncation,
    /// What the linker makes of a name.
    Relocation,
    /// Its word is a scope.
    Cooperative(Native),
}

impl Worded {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "fptrunc.round" => Some(Self::Truncation),
            "amdgcn.reloc.constant" => Some(Self::Relocation),
            _ if let Some(access) = name.strip_prefix("amdgcn.cooperative.atomic.") => {
                Native::named(&format!("cooperative.{access}")).map(Self::Cooperative)
            }
            _ => {
                let name = name.strip_prefix("experimental.constrained.")?;
                CONSTRAINED.iter().position(|&(known, _)| known == name).map(|at| Self::Constrained(at as u8))
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Constrained {
    Plain(Op),
    Compare,
    /// To a whole number as the mode says, and to an integer if the result is one.
    Rint,
    /// The same, with ties away from zero in any mode.
    Round,
}

use Constrained::{Compare, Plain, Rint, Round};

#[rustfmt::skip]
const CONSTRAINED: &[(&str, Constrained)] = &[
    ("fadd", Plain(Op::FAdd)), ("fsub", Plain(Op::FSub)), ("fmul", Plain(Op::FMul)), ("fdiv", Plain(Op::FDiv)),
    ("frem", Plain(Op::FRem)), ("fma", Plain(Op::Fma)), ("fmuladd", Plain(Op::FMulAdd)), ("sqrt", Plain(Op::Sqrt)),
    ("ldexp", Plain(Op::Ldexp)), ("fcmp", Compare), ("fcmps", Compare),
    ("fptrunc", Plain(Op::FpTrunc)), ("fpext", Plain(Op::FpExt)), ("fptoui", Plain(Op::FpToUi)),
    ("fptosi", Plain(Op::FpToSi)), ("uitofp", Plain(Op::UiToFp)), ("sitofp", Plain(Op::SiToFp)),
    ("minnum", Plain(Op::MinNum)), ("maxnum", Plain(Op::MaxNum)),
    ("minimum", Plain(Op::Minimum)), ("maximum", Plain(Op::Maximum)),
    ("floor", Plain(Op::Floor)), ("ceil", Plain(Op::Ceil)), ("trunc", Plain(Op::FTrunc)),
    ("roundeven", Plain(Op::RoundEven)), ("round", Round), ("lround", Round), ("llround", Round),
    ("rint", Rint), ("nearbyint", Rint), ("lrint", Rint), ("llrint", Rint),
    ("exp", Plain(Op::Exp)), ("exp2", Plain(Op::Exp2)), ("log", Plain(Op::Log)), ("log2", Plain(Op::Log2)),
    ("log10", Plain(Op::Log10)), ("sin", Plain(Op::Sin)), ("cos", Plain(Op::Cos)), ("pow", Plain(Op::Pow)),
    ("powi", Plain(Op::PowInt)),
];

/// In the order of [`Rounding`], and then the one that is left to the mode.
const ROUNDINGS: [&str; 5] = ["round.tonearest", "round.upward", "round.downward", "round.towardzero", "round.dynamic"];
const TO_WHOLE_NUMBER: [Op; 4] = [Op::RoundEven, Op::Ceil, Op::Floor, Op::FTrunc];
/// From LLVM's number 1 on.
const PREDICATES: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];

/// C's numbers for the rounding modes end at 3. From 8 on follow AMDGPUUsage's for the twelve cases in which `float`
/// is rounded in another way than the rest. Less this gap, they all fit in four bits.
const GAP: u128 = 4;

/// Two tables of 16 entries of four bits: such a number for each value of [`Intrinsic::RoundingBits`], and the reverse.
const TABLES: [u128; 2] = {
    let (mut tables, mut bits) = ([0; 2], 0);
    while bits < 16 {
        let (single, other) = (bits % 4, bits / 4);
        let number = if single == other { (single + 1) % 4 } else { 4 + 3 * single + other - (other > single) as u128 };
        tables = [tables[0] | number << (4 * bits), tables[1] | bits << (4 * number)];
        bits += 1;
    }
    tables
};

impl Translator {
    fn hardware(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Value {
        self.append(Op::Intrinsic(intrinsic), ty, operands, Flags::empty())
    }

    fn with_number(&mut self, op: Op, left: Value, number: u128) -> Result<Value> {
        let right = self.body.constant(self.ty(left), number);
        self.emit_plain(op, if matches!(op, Op::ICmp(_)) { Type::I1 } else { self.ty(left) }, &[left, right])
    }

    fn look_up(&mut self, table: u128, index: Value) -> Result<Value> {
        let (table, position) = (self.body.constant(Type::I64, table), self.with_number(Op::Shl, index, 2)?);
        let shifted = self.emit_plain(Op::LShr, Type::I64, &[table, position])?;
        let low = self.emit_plain(Op::Trunc, Type::I32, &[shifted])?;
        self.with_number(Op::And, low, 0xf)
    }

    /// The whole environment is the mode, with the exceptions in the dword above it.
    pub(super) fn float_environment(&mut self, access: Environment, operands: &[Value]) -> Result<Option<Value>> {
        self.strict_floats = true;
        Ok(Some(match (access, operands) {
            (Environment::GetRounding, []) => {
                let bits = self.hardware(Intrinsic::RoundingBits, Type::I32, &[]);
                let number = self.look_up(TABLES[0], bits)?;
                let is_standard = self.with_number(Op::ICmp(IntPredicate::ULt), number, GAP)?;
                let extended = self.with_number(Op::Add, number, GAP)?;
                self.emit_plain(Op::Select, Type::I32, &[is_standard, number, extended])?
            }
            (Environment::SetRounding, &[number]) => {
                let extended = self.with_number(Op::Sub, number, GAP)?;
                let number = self.emit_plain(Op::UMin, Type::I32, &[number, extended])?;
                let bits = self.look_up(TABLES[1], number)?;
                self.hardware(Intrinsic::SetRoundingBits, Type::VOID, &[bits])
            }
            (Environment::GetMode, []) => self.hardware(Intrinsic::FloatMode, Type::I32, &[]),
            (Environment::SetMode, &[mode]) if self.ty(mode) == Type::I32 => {
                self.hardware(Intrinsic::SetFloatMode, Type::VOID, &[mode])
            }
            (Environment::ResetMode | Environment::Reset, []) => {
                if access == Environment::Reset {
                    let none = self.body.constant(Type::I32, 0);
                    self.hardware(Intrinsic::SetExceptions, Type::VOID, &[none]);
                }
                let mode = self.hardware(Intrinsic::DefaultFloatMode, Type::I32, &[]);
                self.hardware(Intrinsic::SetFloatMode, Type::VOID, &[mode])
            }
            (Environment::Get, []) => {
                let halves = [Intrinsic::FloatMode, Intrinsic::Exceptions].map(|it| self.hardware(it, Type::I32, &[]));
                let both = self.emit_plain(Op::Build, Type::dwords(2), &halves)?;
                self.emit_plain(Op::Bitcast, Type::I64, &[both])?
            }
            (Environment::Set, &[both]) => {
                let both = self.emit_plain(Op::Bitcast, Type::dwords(2), &[both])?;
                let [mode, exceptions] = [0, 1].map(|half| self.lane(both, half));
                self.hardware(Intrinsic::SetFloatMode, Type::VOID, &[mode]);
                self.hardware(Intrinsic::SetExceptions, Type::VOID, &[exceptions])
            }
            _ => return Ok(None),
        }))
    }

    pub fn call_worded(
        &mut self,
        (id, builtin): (SymbolId, Worded),
        ty: Type,
        (arguments, words): (&[Argument], &[String]),
        flags: Flags,
    ) -> Result<Value> {
        let words: SmallVec<[&str; 2]> = words.iter().map(String::as_str).collect();
        let value = match (builtin, arguments, &words[..]) {
            (Worded::Constrained(at), ..) => {
                self.constrained(CONSTRAINED[usize::from(at)].1, ty, arguments, &words, flags)
            }
            (Worded::Truncation, &[number], &[rounding]) => self.truncation(ty, number.value, rounding),
            (Worded::Cooperative(native), _, &[scope]) => {
                let operands: SmallVec<[Value; 3]> = arguments.iter().map(|it| it.value).collect();
                self.cooperative_atomic(native, ty, &operands, scope)
            }
            (Worded::Relocation, [], &[name]) if ty == Type::I32 => self.relocation(name),
            _ => None,
        };
        value.map_or_else(
            || self.fail(format!("`{}` cannot take these operands and {words:?}", self.symbol_name(id))),
            Ok,
        )
    }

    fn constrained(
        &mut self,
        kind: Constrained,
        ty: Type,
        arguments: &[Argument],
        words: &[&str],
        flags: Flags,
    ) -> Option<Value> {
        self.strict_floats = true;
        let (stated, exceptions) = match *words {
            [exceptions] => (None, exceptions),
            [stated, exceptions] => (Some(stated), exceptions),
            _ => return None,
        };
        let anchor = match exceptions {
            "fpexcept.ignore" | "fpexcept.maytrap" => Intrinsic::Anchor,
            "fpexcept.strict" => Intrinsic::StrictAnchor,
            _ => return None,
        };
        let anchored = |it: &Argument| self.hardware(Intrinsic::Anchor, it.parameter.ty, &[it.value]);
        let operands: SmallVec<[Value; 3]> = arguments.iter().map(anchored).collect();
        let rounding = stated.and_then(|stated| ROUNDINGS.iter().position(|&known| known == stated));
        let result = match (kind, &operands[..]) {
            (Compare, _) => {
                let op = comparison(1 + PREDICATES.iter().position(|&known| Some(known) == stated)? as u64)?;
                self.emit(op, ty, &operands, flags)
            }
            _ if stated.is_some() && rounding.is_none() => return None,
            (Plain(op), _) => self.emit(op, ty, &operands, flags),
            (Round, &[number]) => self.emit(Op::Round, self.ty(number), &[number], flags),
            (Rint, &[number]) => self.rint(number, rounding?),
            _ => return None,
        };
        let mut result = result.ok()?;
        if self.ty(result) != ty {
            result = self.emit_plain(Op::FpToSi, ty, &[result]).ok()?;
        }
        Some(self.hardware(anchor, ty, &[result]))
    }

    /// The instructions that round to a whole number ignore the mode.
    fn rint(&mut self, number: Value, rounding: usize) -> Result<Value> {
        let ty = self.ty(number);
        if let Some(&op) = TO_WHOLE_NUMBER.get(rounding) {
            return self.emit_plain(op, ty, &[number]);
        }
        let bits = self.hardware(Intrinsic::RoundingBits, Type::I32, &[]);
        let bits = self.with_number(Op::And, bits, 3 << Rounding::position(ty))?;
        (1..4).try_fold(self.rint(number, 0)?, |others, rounding| {
            let applies = self.with_number(Op::ICmp(IntPredicate::Eq), bits, rounding << Rounding::position(ty))?;
            let rounded = self.rint(number, rounding as usize)?;
            self.emit_plain(Op::Select, ty, &[applies, rounded, others])
        })
    }

    fn truncation(&mut self, ty: Type, number: Value, rounding: &str) -> Option<Value> {
        let rounding = ROUNDINGS[..Rounding::ALL.len()].iter().position(|&known| known == rounding)?;
        let (from, rounding) = (self.ty(number), self.body.constant(Type::I32, rounding as u128));
        let narrows =
            from.is_float() && ty.is_float() && from.with_element(ty.element()) == ty && ty.bits() < from.bits();
        narrows.then(|| self.hardware(Intrinsic::TruncateRounding, ty, &[number, rounding]))
    }

    fn relocation(&mut self, name: &str) -> Option<Value> {
        let is_plain = !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.".contains(&it));
        let (template, constraints) = (format!("s_mov_b32 $0, {name}@abs32@lo"), "=s".to_owned());
        let callee = Callee::Asm(InlineAsm { template, constraints, side_effects: false, output_dwords: Vec::new() });
        let (convention, result_extension) = (CallingConvention::Callable, Extension::None);
        let signature = Signature { convention, parameters: Vec::new(), result: Type::I32, result_extension };
        let call = self.body.calls.push(Call { callee, signature, tail: false });
        is_plain.then(|| self.append(Op::Call(call), Type::I32, &[], Flags::empty()))
    }
}
