//! Scalar integer arithmetic, and the instructions that change EXEC.

use wavelift_isa::{Operand, Reg, ValueType};

use crate::action::{Action, Parsed, in_registers};
use crate::bits::{
    bit, field, first_change_from_top, first_one_from_bottom, first_one_from_top, mask_of, ones, signed,
};
use crate::number::Number;
use crate::vector::Relation;
use crate::wave::Uniform;

/// Signed sources come extended to 64 bits.
#[derive(Clone, Copy)]
struct Operands {
    a: u64,
    b: u64,
    /// What the destination holds.
    old: u64,
    scc: bool,
    /// The width of the sources.
    bits: u32,
}

impl Operands {
    fn place(&self, position: u64) -> u32 {
        position as u32 & (self.bits - 1)
    }

    /// The position and width that the second source packs.
    fn bit_field(&self) -> (u32, u32) {
        (self.place(self.b), (field(self.b, 16, 7) as u32).min(self.bits))
    }
}

#[derive(Clone, Copy)]
enum Formula {
    KeepsScc(fn(&Operands) -> u64),
    TestsResult(fn(&Operands) -> u64),
    SetsScc(fn(&Operands) -> (u64, bool)),
}

fn carry(sum: u64) -> (u64, bool) {
    (sum, sum >> 32 != 0)
}

fn overflow(sum: u64) -> (u64, bool) {
    (sum, sum as i64 != signed(sum, 32))
}

fn choose(first: bool, x: &Operands) -> (u64, bool) {
    (if first { x.a } else { x.b }, first)
}

fn bitwise(stem: &str) -> Option<fn(&Operands) -> u64> {
    Some(match stem {
        "and" => |x| x.a & x.b,
        "or" => |x| x.a | x.b,
        "xor" => |x| x.a ^ x.b,
        "nand" => |x| !(x.a & x.b),
        "nor" => |x| !(x.a | x.b),
        "xnor" => |x| !(x.a ^ x.b),
        "and_not0" => |x| !x.a & x.b,
        "or_not0" => |x| !x.a | x.b,
        "and_not1" => |x| x.a & !x.b,
        "or_not1" => |x| x.a | !x.b,
        _ => return None,
    })
}

fn formula(stem: &str, number: Number) -> Option<Formula> {
    use Formula::{KeepsScc, SetsScc, TestsResult};
    Some(match (stem, number.is_signed()) {
        ("mov" | "movk" | "movrels" | "movreld" | "movrelsd_2" | "sext", _) => KeepsScc(|x| x.a),
        ("cmov" | "cmovk", _) => KeepsScc(|x| if x.scc { x.a } else { x.old }),
        ("cselect", _) => KeepsScc(|x| if x.scc { x.a } else { x.b }),
        ("add", false) => SetsScc(|x| carry(x.a + x.b)),
        ("sub", false) => SetsScc(|x| carry(x.a.wrapping_sub(x.b))),
        ("addc", _) => SetsScc(|x| carry(x.a + x.b + u64::from(x.scc))),
        ("subb", _) => SetsScc(|x| carry(x.a.wrapping_sub(x.b + u64::from(x.scc)))),
        ("add", true) => SetsScc(|x| overflow(x.a.wrapping_add(x.b))),
        ("sub", true) => SetsScc(|x| overflow(x.a.wrapping_sub(x.b))),
        ("addk", _) => SetsScc(|x| overflow(x.a.wrapping_add_signed(signed(x.old, 32)))),
        ("add_nc", _) => KeepsScc(|x| x.a.wrapping_add(x.b)),
        ("sub_nc", _) => KeepsScc(|x| x.a.wrapping_sub(x.b)),
        ("lshl1_add", _) => SetsScc(|x| carry((x.a << 1) + x.b)),
        ("lshl2_add", _) => SetsScc(|x| carry((x.a << 2) + x.b)),
        ("lshl3_add", _) => SetsScc(|x| carry((x.a << 3) + x.b)),
        ("lshl4_add", _) => SetsScc(|x| carry((x.a << 4) + x.b)),
        ("mul", _) => KeepsScc(|x| x.a.wrapping_mul(x.b)),
        ("mulk", _) => KeepsScc(|x| x.a.wrapping_mul(x.old)),
        ("mul_hi", _) => KeepsScc(|x| x.a.wrapping_mul(x.b) >> 32),
        ("min", _) => SetsScc(|x| choose((x.a as i64) < x.b as i64, x)),
        ("max", _) => SetsScc(|x| choose(x.a as i64 >= x.b as i64, x)),
        ("abs", _) => TestsResult(|x| (x.a as i64).unsigned_abs()),
        ("absdiff", _) => TestsResult(|x| signed(x.a.wrapping_sub(x.b), 32).unsigned_abs()),
        ("not", _) => TestsResult(|x| !x.a),
        ("lshl", _) => TestsResult(|x| x.a << x.place(x.b)),
        ("lshr", _) => TestsResult(|x| x.a >> x.place(x.b)),
        ("ashr", _) => TestsResult(|x| (x.a as i64 >> x.place(x.b)) as u64),
        ("bfe", false) => TestsResult(|x| field(x.a, x.bit_field().0, x.bit_field().1)),
        ("bfe", true) => TestsResult(|x| signed((x.a as i64 >> x.bit_field().0) as u64, x.bit_field().1) as u64),
        ("bfm", _) => KeepsScc(|x| ones(x.place(x.a)) << x.place(x.b)),
        ("brev", _) => KeepsScc(|x| x.a.reverse_bits() >> (64 - x.bits)),
        ("bcnt0", _) => TestsResult(|x| (x.bits - x.a.count_ones()).into()),
        ("bcnt1", _) => TestsResult(|x| x.a.count_ones().into()),
        ("ff0", _) => KeepsScc(|x| first_one_from_bottom(!x.a & ones(x.bits))),
        ("ctz", _) => KeepsScc(|x| first_one_from_bottom(x.a)),
        ("clz", _) => KeepsScc(|x| first_one_from_top(x.a, x.bits)),
        ("cls", _) => KeepsScc(|x| first_change_from_top(x.a, x.bits)),
        ("bitset0", _) => KeepsScc(|x| x.old & !(1 << x.place(x.a))),
        ("bitset1", _) => KeepsScc(|x| x.old | 1 << x.place(x.a)),
        ("bitcmp0", _) => SetsScc(|x| (0, !bit(x.a, x.place(x.b) as usize))),
        ("bitcmp1", _) => SetsScc(|x| (0, bit(x.a, x.place(x.b) as usize))),
        ("bitreplicate", _) => KeepsScc(|x| mask_of(64, |position| bit(x.a, position / 2))),
        ("quadmask", _) => TestsResult(|x| mask_of(16, |quad| field(x.a, quad as u32 * 4, 4) != 0)),
        ("wqm", _) => TestsResult(|x| mask_of(64, |lane| field(x.a, lane as u32 & !3, 4) != 0)),
        ("pack_ll", _) => KeepsScc(|x| x.a & 0xffff | x.b << 16),
        ("pack_lh", _) => KeepsScc(|x| x.a & 0xffff | x.b & !0xffff),
        ("pack_hl", _) => KeepsScc(|x| x.a >> 16 | x.b << 16),
        ("pack_hh", _) => KeepsScc(|x| x.a >> 16 | x.b & !0xffff),
        _ => TestsResult(bitwise(stem)?),
    })
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (stem, number) = (parsed.name.stem, parsed.name.source());
    if let Some(operation) = stem.strip_suffix("_saveexec") {
        return change_exec(parsed, bitwise(operation)?, |before, _| before);
    }
    if let Some(operation) = stem.strip_suffix("_wrexec") {
        return change_exec(parsed, bitwise(operation)?, |_, after| after);
    }
    if let Some((kind @ ("cmp" | "cmpk"), relation)) = stem.split_once('_') {
        let (relation, a) = (Relation::parse(relation)?, parsed.uniform(0));
        let b = if kind == "cmpk" { immediate(parsed) } else { parsed.uniform(1) };
        return in_registers(move |wave| {
            wave.scc = relation.holds(number.integer(a.read(wave)), number.integer(b.read(wave)));
        });
    }
    let formula = formula(stem, number)?;
    let a = if matches!(stem, "movk" | "cmovk" | "addk" | "mulk") { immediate(parsed) } else { parsed.uniform(0) };
    let (b, destination) = (parsed.uniform(1), parsed.inst.dst[0]);
    let old = Uniform::new(destination, ValueType::B32, &parsed.target);
    let (bits, result_mask) = (number.bits(), ones(parsed.name.result().bits()));
    let unused = if number.is_signed() { 64 - bits } else { 0 };
    in_registers(move |wave| {
        let [a, b] = [a, b].map(|source| ((source.read(wave) << unused) as i64 >> unused) as u64);
        let operands = Operands { a, b, old: old.read(wave), scc: wave.scc, bits };
        let (result, scc) = match formula {
            Formula::KeepsScc(compute) => (compute(&operands), wave.scc),
            Formula::SetsScc(compute) => compute(&operands),
            Formula::TestsResult(compute) => {
                let result = compute(&operands);
                (result, result & result_mask != 0)
            }
        };
        wave.scc = scc;
        wave.set_scalar(destination, result);
    })
}

fn immediate(parsed: &Parsed) -> Uniform {
    Uniform::Constant(parsed.name.source().resized(16).integer(parsed.inst.mods.simm16.into()) as u64)
}

/// `kept` picks which value of EXEC goes to the destination.
fn change_exec(parsed: &Parsed, combine: fn(&Operands) -> u64, kept: fn(u64, u64) -> u64) -> Option<Action> {
    let (source, destination, bits) = (parsed.uniform(0), parsed.inst.dst[0], parsed.name.source().bits());
    in_registers(move |wave| {
        let before = wave.pair(Reg::EXEC) & ones(bits);
        let after = combine(&Operands { a: source.read(wave), b: before, old: 0, scc: wave.scc, bits }) & ones(bits);
        wave.set_scalar(destination, kept(before, after));
        wave.set_scalar(Operand::reg(Reg::EXEC, (bits / 32) as u8), after);
        wave.scc = after != 0;
    })
}
