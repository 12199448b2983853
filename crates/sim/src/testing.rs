//! Seeded instructions and waves, on which the tests hold each quick path against the exact one.

#[path = "../tests/support/sample.rs"]
mod sample;

use fastrand::Rng;
use wavelift_isa::{Feature, Form, Inst, Op, Operand, Processor, Reg, Target};

use crate::action::Parsed;
use crate::bits::ones;
use crate::float::Format;
use crate::memory::Scratch;
use crate::mode::Mode;
use crate::wave::Wave;

/// `WAVELIFT_FUZZ` asks for more.
pub fn rounds(usual: usize) -> usize {
    std::env::var("WAVELIFT_FUZZ").map_or(usual, |count| count.parse().unwrap())
}

/// Random bits that favour the ends of the range, the neighbourhood of one, and short fractions, which give ties.
pub fn awkward(random: &mut Rng, format: Format) -> u64 {
    let top = format.exponent(format.infinity()) as u64;
    let exponent = match random.u8(..5) {
        0 => random.u64(..3),
        1 => top - random.u64(..3),
        2 => random.u64(..=top),
        _ => top / 2 - 3 + random.u64(..7),
    };
    let ones = (1 << format.fraction_bits()) - 1;
    let fraction = match random.u8(..4) {
        0 => ones << random.u32(..=format.fraction_bits()),
        1 => 1 << random.u32(..=format.fraction_bits()),
        _ => random.u64(..),
    };
    random.u64(..) & format.sign() | exponent << format.fraction_bits() | fraction & ones
}

/// The operation on some processor, often with modifiers, a constant, or a result that overwrites a source.
pub fn instruction(random: &mut Rng, op: Op) -> Option<Parsed> {
    let targets = Processor::all().iter().map(Target::new).filter(|target| target.has_op(op));
    let mut target = random.choice(targets.collect::<Vec<_>>())?;
    if random.bool() && !target.has(Feature::Wave32Only) {
        target.set("wavefrontsize64", true).unwrap();
    }
    let form = random.choice([Form::Native, Form::Vop3, Form::Sdwa]).unwrap();
    let modified = sample::sample(op, form, &target, |syntax, mods| {
        for modifier in syntax.modifiers {
            if random.u8(..4) == 0 {
                modifier.set(mods, random.u32(..) & syntax.mask(modifier));
            }
        }
    });
    let inst = modified.or_else(|| sample::sample(op, Form::Native, &target, |_, _| {}))?;
    let (mut varied, slot) = (inst, random.usize(..3));
    varied.src[slot] = match (inst.src[slot].range(), inst.dst[0].range()) {
        (Some(source), Some(result)) if random.bool() => Operand::reg(result.first, source.dwords),
        _ => Operand::integer(random.i8(-2..3).into()),
    };
    let is_varied = random.u8(..3) == 0 && inst.src[slot].is_some() && varied.encode(&target).is_ok();
    Some(Parsed::new(if is_varied { &varied } else { &inst }, &target))
}

/// Two waves that are alike, mostly in the usual mode. `element` gives the width and the bits of the next value for a
/// source.
pub fn twins(random: &mut Rng, parsed: &Parsed, mut element: impl FnMut(&mut Rng, usize) -> (u32, u64)) -> [Wave; 2] {
    let lanes = parsed.target.wave_size() as usize;
    let mut waves = [(); 2].map(|()| Wave::new(0, lanes, Scratch::new(0, lanes, 0)));
    let other_bits = random.u32(..) & !0xff;
    let mode = Mode(other_bits | random.choice([0xf0, 0xf0, 0xf0, 0xc0, random.clone().u32(..0x100)]).unwrap());
    let (exec, vcc) = (if random.bool() { u64::MAX } else { random.u64(..) }, random.u64(..) & random.u64(..));
    for wave in &mut waves {
        wave.mode = mode;
        wave.set_pair(Reg::EXEC, exec);
        wave.set_pair(Reg::VCC, vcc);
    }
    let sources = parsed.inst.src.iter().enumerate().filter_map(|(slot, source)| Some((slot, source.range()?)));
    for (slot, range) in parsed.inst.dst[0].range().map(|range| (2, range)).into_iter().chain(sources) {
        for lane in 0..if range.first.is_scalar() { 0 } else { lanes } {
            let (mut start, end) = (0, 32 * u32::from(range.dwords));
            while start < end {
                let (count, bits) = element(random, slot);
                let count = count.min(end - start).min(64 - start % 64);
                waves
                    .iter_mut()
                    .for_each(|wave| wave.set_lane_bits(range.first, lane, start, count, bits & ones(count)));
                start += count;
            }
        }
    }
    waves
}

#[track_caller]
pub fn assert_alike(inst: &Inst, target: &Target, [quick, exact]: &[Wave; 2]) {
    let describe = || format!("{} on {}, {:x?}", inst.display(target), target.processor().name, quick.mode);
    assert!(quick.scalars == exact.scalars, "{}", describe());
    for reg in (0..sample::REGISTERS).flat_map(|index| [Reg::vgpr(index), Reg::agpr(index)]) {
        if quick.row(reg) != exact.row(reg) {
            let lane = (0..).find(|&lane| quick.row(reg)[lane] != exact.row(reg)[lane]).unwrap();
            let sources = [32, 33, 64, 65, 96, 97].map(|index| exact.row(Reg::vgpr(index))[lane]);
            let (ours, expected) = (quick.row(reg)[lane], exact.row(reg)[lane]);
            panic!("{}: {reg:?} is {ours:x} in lane {lane}, expected {expected:x}, from {sources:x?}", describe());
        }
    }
}
