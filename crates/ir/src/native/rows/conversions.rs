//! The rows of the conversions, most of which go to or from floats of 8 bits and fewer.

use super::{ONE, Row, THREE, TWO, pure, reading};
use crate::native::Field::*;
use crate::native::Role::{self, Immediate, Kept, Scale, Vector};
use wavelift_isa::{Feature, Modifier, Op, op::*};

/// Its 8-bit floats have no sign, and five bits of exponent.
const fn unsigned(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row { feature: Some(Feature::Fp8E5m3), ..pure(name, operations, roles) }
}

// The CDNA4 manual allows only VGPRs for what is converted to or from floats of 8 bits and fewer.
const TWO_INTO_HALF: &[Role] = &[Vector, Vector, Kept, Immediate(Select(3))];
const TWO_INTO_BYTE: &[Role] = &[Vector, Vector, Kept, Immediate(Select(2))];
const SCALED_INTO_HALF: &[Role] = &[Kept, Vector, Scale, Immediate(Select(3))];
const TWO_SCALED_INTO_HALF: &[Role] = &[Kept, Vector, Vector, Scale, Immediate(Select(3))];
const SCALED_FROM_PART: &[Role] = &[Vector, Scale, Immediate(Select(0))];
const SCALED_INTO_BYTE: &[Role] = &[Kept, Vector, Scale, Immediate(Select(2))];
const SCALED_BETWEEN_PARTS: &[Role] = &[Kept, Vector, Scale, Immediate(Select(0)), Immediate(Select(3))];
const TWO_SCALED_INTO_BYTE: &[Role] = &[Kept, Vector, Vector, Scale, Immediate(Select(2))];
const SCALED: &[Role] = &[Vector, Scale];
const TWO_SCALED: &[Role] = &[Vector, Vector, Scale];
const SEEDED_INTO_HALF: &[Role] = &[Kept, Vector, Vector, Immediate(Select(3))];
const BLOCK_SCALED: &[Role] = &[Vector, Vector, Immediate(Named(Modifier::ScaleSel))];

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    pure("cvt.pk.u8.f32", &[V_CVT_PK_U8_F32], THREE),
    pure("cvt.pk.i16", &[V_CVT_PK_I16_I32], TWO),
    pure("cvt.pk.u16", &[V_CVT_PK_U16_U32], TWO),
    pure("cvt.pknorm.i16", &[V_CVT_PK_NORM_I16_F32], TWO),
    pure("cvt.pknorm.u16", &[V_CVT_PK_NORM_U16_F32], TWO),
    pure("cvt.off.f32.i4", &[V_CVT_OFF_F32_I4], ONE),
    pure("cvt.pk.fp8.f32", &[V_CVT_PK_FP8_F32], TWO_INTO_HALF),
    pure("cvt.pk.bf8.f32", &[V_CVT_PK_BF8_F32], TWO_INTO_HALF),
    pure("cvt.sr.fp8.f32", &[V_CVT_SR_FP8_F32], TWO_INTO_BYTE),
    pure("cvt.sr.bf8.f32", &[V_CVT_SR_BF8_F32], TWO_INTO_BYTE),
    pure("cvt.f32.fp8", &[V_CVT_F32_FP8], &[Vector, Immediate(SourceByte)]),
    pure("cvt.f32.bf8", &[V_CVT_F32_BF8], &[Vector, Immediate(SourceByte)]),
    pure("cvt.pk.f32.fp8", &[V_CVT_PK_F32_FP8], &[Vector, Immediate(SourceHalf)]),
    pure("cvt.pk.f32.bf8", &[V_CVT_PK_F32_BF8], &[Vector, Immediate(SourceHalf)]),
    pure("cvt.scalef32.pk.fp8.f32", &[V_CVT_SCALEF32_PK_FP8_F32], TWO_SCALED_INTO_HALF),
    pure("cvt.scalef32.pk.bf8.f32", &[V_CVT_SCALEF32_PK_BF8_F32], TWO_SCALED_INTO_HALF),
    pure("cvt.scalef32.pk.fp8.f16", &[V_CVT_SCALEF32_PK_FP8_F16], SCALED_INTO_HALF),
    pure("cvt.scalef32.pk.bf8.f16", &[V_CVT_SCALEF32_PK_BF8_F16], SCALED_INTO_HALF),
    pure("cvt.scalef32.pk.fp8.bf16", &[V_CVT_SCALEF32_PK_FP8_BF16], SCALED_INTO_HALF),
    pure("cvt.scalef32.pk.bf8.bf16", &[V_CVT_SCALEF32_PK_BF8_BF16], SCALED_INTO_HALF),
    pure("cvt.scalef32.pk.fp4.f32", &[V_CVT_SCALEF32_PK_FP4_F32], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.f32.fp8", &[V_CVT_SCALEF32_F32_FP8], SCALED_FROM_PART),
    pure("cvt.scalef32.f32.bf8", &[V_CVT_SCALEF32_F32_BF8], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.f32.fp8", &[V_CVT_SCALEF32_PK_F32_FP8], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.f32.bf8", &[V_CVT_SCALEF32_PK_F32_BF8], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.f32.fp4", &[V_CVT_SCALEF32_PK_F32_FP4], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.f16.fp8", &[V_CVT_SCALEF32_PK_F16_FP8], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.f16.bf8", &[V_CVT_SCALEF32_PK_F16_BF8], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.f16.fp4", &[V_CVT_SCALEF32_PK_F16_FP4], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.bf16.fp8", &[V_CVT_SCALEF32_PK_BF16_FP8], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.bf16.bf8", &[V_CVT_SCALEF32_PK_BF16_BF8], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.bf16.fp4", &[V_CVT_SCALEF32_PK_BF16_FP4], SCALED_FROM_PART),
    pure("cvt.scalef32.pk.fp4.f16", &[V_CVT_SCALEF32_PK_FP4_F16], SCALED_INTO_BYTE),
    pure("cvt.scalef32.pk.fp4.bf16", &[V_CVT_SCALEF32_PK_FP4_BF16], SCALED_INTO_BYTE),
    pure("cvt.scalef32.f16.fp8", &[V_CVT_SCALEF32_F16_FP8], SCALED_BETWEEN_PARTS),
    pure("cvt.scalef32.f16.bf8", &[V_CVT_SCALEF32_F16_BF8], SCALED_BETWEEN_PARTS),
    pure("cvt.scalef32.2xpk16.fp6.f32", &[V_CVT_SCALEF32_2XPK16_FP6_F32], TWO_SCALED),
    pure("cvt.scalef32.pk32.fp6.f16", &[V_CVT_SCALEF32_PK32_FP6_F16], SCALED),
    pure("cvt.scalef32.pk32.fp6.bf16", &[V_CVT_SCALEF32_PK32_FP6_BF16], SCALED),
    pure("cvt.scalef32.pk32.f32.fp6", &[V_CVT_SCALEF32_PK32_F32_FP6], SCALED),
    pure("cvt.scalef32.pk32.f16.fp6", &[V_CVT_SCALEF32_PK32_F16_FP6], SCALED),
    pure("cvt.scalef32.pk32.bf16.fp6", &[V_CVT_SCALEF32_PK32_BF16_FP6], SCALED),
    pure("cvt.scalef32.2xpk16.bf6.f32", &[V_CVT_SCALEF32_2XPK16_BF6_F32], TWO_SCALED),
    pure("cvt.scalef32.pk32.bf6.f16", &[V_CVT_SCALEF32_PK32_BF6_F16], SCALED),
    pure("cvt.scalef32.pk32.bf6.bf16", &[V_CVT_SCALEF32_PK32_BF6_BF16], SCALED),
    pure("cvt.scalef32.pk32.f32.bf6", &[V_CVT_SCALEF32_PK32_F32_BF6], SCALED),
    pure("cvt.scalef32.pk32.f16.bf6", &[V_CVT_SCALEF32_PK32_F16_BF6], SCALED),
    pure("cvt.scalef32.pk32.bf16.bf6", &[V_CVT_SCALEF32_PK32_BF16_BF6], SCALED),
    pure("cvt.sr.f16.f32", &[V_CVT_SR_F16_F32], SEEDED_INTO_HALF),
    pure("cvt.sr.bf16.f32", &[V_CVT_SR_BF16_F32], SEEDED_INTO_HALF),
    pure("cvt.scalef32.sr.fp8.f32", &[V_CVT_SCALEF32_SR_FP8_F32], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.fp8.f16", &[V_CVT_SCALEF32_SR_FP8_F16], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.fp8.bf16", &[V_CVT_SCALEF32_SR_FP8_BF16], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.bf8.f32", &[V_CVT_SCALEF32_SR_BF8_F32], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.bf8.f16", &[V_CVT_SCALEF32_SR_BF8_F16], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.bf8.bf16", &[V_CVT_SCALEF32_SR_BF8_BF16], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.pk.fp4.f32", &[V_CVT_SCALEF32_SR_PK_FP4_F32], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.pk.fp4.f16", &[V_CVT_SCALEF32_SR_PK_FP4_F16], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.pk.fp4.bf16", &[V_CVT_SCALEF32_SR_PK_FP4_BF16], TWO_SCALED_INTO_BYTE),
    pure("cvt.scalef32.sr.pk32.fp6.f32", &[V_CVT_SCALEF32_SR_PK32_FP6_F32], TWO_SCALED),
    pure("cvt.scalef32.sr.pk32.fp6.f16", &[V_CVT_SCALEF32_SR_PK32_FP6_F16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk32.fp6.bf16", &[V_CVT_SCALEF32_SR_PK32_FP6_BF16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk32.bf6.f32", &[V_CVT_SCALEF32_SR_PK32_BF6_F32], TWO_SCALED),
    pure("cvt.scalef32.sr.pk32.bf6.f16", &[V_CVT_SCALEF32_SR_PK32_BF6_F16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk32.bf6.bf16", &[V_CVT_SCALEF32_SR_PK32_BF6_BF16], TWO_SCALED),

    pure("cvt.f16.fp8", &[V_CVT_F16_FP8], &[Vector, Immediate(SourceByte)]),
    pure("cvt.pk.f16.fp8", &[V_CVT_PK_F16_FP8], &[Vector]),
    pure("cvt.pk.fp8.f16", &[V_CVT_PK_FP8_F16], &[Vector]),
    pure("cvt.sr.fp8.f16", &[V_CVT_SR_FP8_F16], TWO_INTO_BYTE),
    pure("cvt.f16.bf8", &[V_CVT_F16_BF8], &[Vector, Immediate(SourceByte)]),
    pure("cvt.pk.f16.bf8", &[V_CVT_PK_F16_BF8], &[Vector]),
    pure("cvt.pk.bf8.f16", &[V_CVT_PK_BF8_F16], &[Vector]),
    pure("cvt.sr.bf8.f16", &[V_CVT_SR_BF8_F16], TWO_INTO_BYTE),
    unsigned("cvt.pk.fp8.f32.e5m3", &[V_CVT_PK_FP8_F32], TWO_INTO_HALF),
    unsigned("cvt.sr.fp8.f32.e5m3", &[V_CVT_SR_FP8_F32], TWO_INTO_BYTE),
    unsigned("cvt.f32.fp8.e5m3", &[V_CVT_F32_FP8], &[Vector, Immediate(SourceByte)]),
    pure("cvt.sr.pk.f16.f32", &[V_CVT_SR_PK_F16_F32], THREE),
    pure("cvt.sr.pk.bf16.f32", &[V_CVT_SR_PK_BF16_F32], THREE),
    pure("cvt.scalef32.pk8.fp8.f32", &[V_CVT_SCALEF32_PK8_FP8_F32], SCALED),
    pure("cvt.scalef32.pk8.fp8.f16", &[V_CVT_SCALEF32_PK8_FP8_F16], SCALED),
    pure("cvt.scalef32.pk8.fp8.bf16", &[V_CVT_SCALEF32_PK8_FP8_BF16], SCALED),
    pure("cvt.scalef32.pk8.bf8.f32", &[V_CVT_SCALEF32_PK8_BF8_F32], SCALED),
    pure("cvt.scalef32.pk8.bf8.f16", &[V_CVT_SCALEF32_PK8_BF8_F16], SCALED),
    pure("cvt.scalef32.pk8.bf8.bf16", &[V_CVT_SCALEF32_PK8_BF8_BF16], SCALED),
    pure("cvt.scalef32.pk8.fp4.f32", &[V_CVT_SCALEF32_PK8_FP4_F32], SCALED),
    pure("cvt.scalef32.pk8.fp4.f16", &[V_CVT_SCALEF32_PK8_FP4_F16], SCALED),
    pure("cvt.scalef32.pk8.fp4.bf16", &[V_CVT_SCALEF32_PK8_FP4_BF16], SCALED),
    pure("cvt.scalef32.pk16.fp6.f32", &[V_CVT_SCALEF32_PK16_FP6_F32], SCALED),
    pure("cvt.scalef32.pk16.fp6.f16", &[V_CVT_SCALEF32_PK16_FP6_F16], SCALED),
    pure("cvt.scalef32.pk16.fp6.bf16", &[V_CVT_SCALEF32_PK16_FP6_BF16], SCALED),
    pure("cvt.scalef32.pk16.bf6.f32", &[V_CVT_SCALEF32_PK16_BF6_F32], SCALED),
    pure("cvt.scalef32.pk16.bf6.f16", &[V_CVT_SCALEF32_PK16_BF6_F16], SCALED),
    pure("cvt.scalef32.pk16.bf6.bf16", &[V_CVT_SCALEF32_PK16_BF6_BF16], SCALED),
    pure("cvt.scalef32.sr.pk8.fp8.f32", &[V_CVT_SCALEF32_SR_PK8_FP8_F32], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.fp8.f16", &[V_CVT_SCALEF32_SR_PK8_FP8_F16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.fp8.bf16", &[V_CVT_SCALEF32_SR_PK8_FP8_BF16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.bf8.f32", &[V_CVT_SCALEF32_SR_PK8_BF8_F32], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.bf8.f16", &[V_CVT_SCALEF32_SR_PK8_BF8_F16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.bf8.bf16", &[V_CVT_SCALEF32_SR_PK8_BF8_BF16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.fp4.f32", &[V_CVT_SCALEF32_SR_PK8_FP4_F32], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.fp4.f16", &[V_CVT_SCALEF32_SR_PK8_FP4_F16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk8.fp4.bf16", &[V_CVT_SCALEF32_SR_PK8_FP4_BF16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk16.fp6.f32", &[V_CVT_SCALEF32_SR_PK16_FP6_F32], TWO_SCALED),
    pure("cvt.scalef32.sr.pk16.fp6.f16", &[V_CVT_SCALEF32_SR_PK16_FP6_F16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk16.fp6.bf16", &[V_CVT_SCALEF32_SR_PK16_FP6_BF16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk16.bf6.f32", &[V_CVT_SCALEF32_SR_PK16_BF6_F32], TWO_SCALED),
    pure("cvt.scalef32.sr.pk16.bf6.f16", &[V_CVT_SCALEF32_SR_PK16_BF6_F16], TWO_SCALED),
    pure("cvt.scalef32.sr.pk16.bf6.bf16", &[V_CVT_SCALEF32_SR_PK16_BF6_BF16], TWO_SCALED),
    // These take their scales from other lanes.
    reading("cvt.scale.pk8.f32.fp8", &[V_CVT_SCALE_PK8_F32_FP8], BLOCK_SCALED),
    reading("cvt.scale.pk8.f16.fp8", &[V_CVT_SCALE_PK8_F16_FP8], BLOCK_SCALED),
    reading("cvt.scale.pk8.bf16.fp8", &[V_CVT_SCALE_PK8_BF16_FP8], BLOCK_SCALED),
    reading("cvt.scale.pk8.f32.bf8", &[V_CVT_SCALE_PK8_F32_BF8], BLOCK_SCALED),
    reading("cvt.scale.pk8.f16.bf8", &[V_CVT_SCALE_PK8_F16_BF8], BLOCK_SCALED),
    reading("cvt.scale.pk8.bf16.bf8", &[V_CVT_SCALE_PK8_BF16_BF8], BLOCK_SCALED),
    reading("cvt.scale.pk8.f32.fp4", &[V_CVT_SCALE_PK8_F32_FP4], BLOCK_SCALED),
    reading("cvt.scale.pk8.f16.fp4", &[V_CVT_SCALE_PK8_F16_FP4], BLOCK_SCALED),
    reading("cvt.scale.pk8.bf16.fp4", &[V_CVT_SCALE_PK8_BF16_FP4], BLOCK_SCALED),
    reading("cvt.scale.pk16.f32.fp6", &[V_CVT_SCALE_PK16_F32_FP6], BLOCK_SCALED),
    reading("cvt.scale.pk16.f16.fp6", &[V_CVT_SCALE_PK16_F16_FP6], BLOCK_SCALED),
    reading("cvt.scale.pk16.bf16.fp6", &[V_CVT_SCALE_PK16_BF16_FP6], BLOCK_SCALED),
    reading("cvt.scale.pk16.f32.bf6", &[V_CVT_SCALE_PK16_F32_BF6], BLOCK_SCALED),
    reading("cvt.scale.pk16.f16.bf6", &[V_CVT_SCALE_PK16_F16_BF6], BLOCK_SCALED),
    reading("cvt.scale.pk16.bf16.bf6", &[V_CVT_SCALE_PK16_BF16_BF6], BLOCK_SCALED),
];
