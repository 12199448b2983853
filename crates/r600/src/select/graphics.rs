//! Textures, exports and the operations that take four slots.

use smallvec::smallvec;
use wavelift_ir::{Intrinsic, Value};
use wavelift_isa::r600::{AluOp, Export, Family, Fetch, FlowOp, RatOp, Swizzle, Texture, TextureOp};

use super::{Dwords, Selector};
use crate::machine::{Action, Alu, End, Input, Inst, Output, Touch};

fn texture_operation(intrinsic: Intrinsic) -> Option<TextureOp> {
    Some(match intrinsic {
        Intrinsic::Sample => TextureOp::Sample,
        Intrinsic::SampleCompare => TextureOp::Compare,
        Intrinsic::SampleLevel => TextureOp::SampleLevel,
        Intrinsic::SampleLevelCompare => TextureOp::CompareLevel,
        Intrinsic::SampleBias => TextureOp::SampleBias,
        Intrinsic::SampleBiasCompare => TextureOp::CompareBias,
        Intrinsic::LoadTexel => TextureOp::Load,
        Intrinsic::TextureSize => TextureOp::Size,
        Intrinsic::GradientAcross => TextureOp::GradientAcross,
        Intrinsic::GradientDown => TextureOp::GradientDown,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn graphics(&mut self, intrinsic: Intrinsic, value: Value) -> Option<Dwords> {
        let operands = self.body.operands(value);
        let first = self.dwords(*operands.first()?);
        match intrinsic {
            Intrinsic::Dot4 => {
                let second = self.dwords(operands[1]);
                let (left, right) = (self.in_own_channels::<4>(&first), self.in_own_channels::<4>(&second));
                return Some(smallvec![self.gang([0, 1, 2, 3].map(|at| (AluOp::Dot4, [left[at], right[at]])))[0]]);
            }
            Intrinsic::Cube => {
                let [x, y, z] = self.in_own_channels(&first);
                return Some(Dwords::from_buf(
                    self.gang([[z, y], [z, x], [x, z], [y, z]].map(|sources| (AluOp::Cube, sources))),
                ));
            }
            Intrinsic::KillIfNegative => {
                self.push(Alu::new(AluOp::KillGt, Output::None(None), &[Input::ZERO, first[0]]), Touch::Nothing);
                self.end_region(End::Kill);
            }
            Intrinsic::Export => {
                if self.depth != 0 {
                    self.lacks("an export within a branch or a loop");
                }
                let (base, kind) =
                    (self.immediate(operands[1], "target", 0..1 << 13), self.immediate(operands[2], "kind", 0..3));
                let (data, swizzle) = self.swizzled(&first);
                self.export(
                    FlowOp::Export,
                    Export { base, kind: kind as u8, element_size: 3, swizzle, ..Export::default() },
                    data,
                    [None; 4],
                );
            }
            Intrinsic::StreamOutput => {
                let (base, buffer) =
                    (self.immediate(operands[1], "offset", 0..1 << 13), self.immediate(operands[2], "buffer", 0..4));
                let mask = self.immediate(operands[3], "mask", 1..16) as u8;
                let data = self.tuple([0, 1, 2, 3].map(|at| (mask >> at & 1 != 0).then(|| first[at])));
                // These bits give the array its greatest size.
                let export = Export { base, mask, swizzle: Swizzle([7; 4]), ..Export::default() };
                self.export(
                    [FlowOp::Stream0, FlowOp::Stream1, FlowOp::Stream2, FlowOp::Stream3][usize::from(buffer)],
                    export,
                    data,
                    [None; 4],
                );
            }
            Intrinsic::StoreTyped if self.context.chip.family >= Family::Evergreen => {
                let (target, coordinates) =
                    (self.immediate(operands[2], "target", 0..12) as u8, self.dwords(operands[1]));
                let [data, index] =
                    [first, coordinates].map(|parts| self.tuple([0, 1, 2, 3].map(|at| Some(parts[at]))));
                self.export(FlowOp::Rat, Export::to_rat(target, RatOp::StoreTyped, false, 0xf), data, index);
            }
            _ => return Some(self.texture(texture_operation(intrinsic)?, &first, &operands[1..])),
        }
        Some(Dwords::new())
    }

    /// With each source in the channel of its own number, no read port is asked for more than two.
    fn in_own_channels<const N: usize>(&mut self, parts: &[Input]) -> [Input; N] {
        std::array::from_fn(|at| Input::Virtual(self.in_channel(parts[at], at as u8)))
    }

    fn immediate(&mut self, value: Value, what: &str, range: std::ops::Range<i32>) -> u16 {
        let number = self.body.constant_bits(value).map(|bits| bits as i32).filter(|number| range.contains(number));
        if number.is_none() {
            self.refuse(format!("the {what} must be a constant from {} to {}", range.start, range.end - 1));
        }
        number.unwrap_or(range.start) as u16
    }

    fn texture(&mut self, op: TextureOp, coordinates: &[Input], settings: &[Value]) -> Dwords {
        let [offset_x, offset_y, offset_z] =
            [0, 1, 2].map(|at| self.immediate(settings[at], "offset", -16..32) as u8 % 32);
        let (resource, sampler) = (
            self.immediate(settings[3], "resource", 0..256) as u8,
            self.immediate(settings[4], "sampler", 0..18) as u8,
        );
        let normalised =
            (0..4).map(|at| (self.immediate(settings[5 + at], "type of a coordinate", 0..2) as u8) << at).sum();
        let ((sources, source_swizzle), results) = (self.swizzled(coordinates), self.results(4));
        let texture = Texture {
            resource,
            normalised,
            offset_x,
            offset_y,
            offset_z,
            sampler,
            source_swizzle,
            ..Texture::default()
        };
        self.out.insts.push(Inst {
            action: Action::Fetch { fetch: Fetch::Texture(op, texture), sources, results },
            touch: Touch::Nothing,
        });
        results.into_iter().flatten().map(Input::Virtual).collect()
    }
}
