//! The intrinsics whose instruction and operands are fixed.

mod conversions;
mod transfers;

use super::Field::*;
use super::Reach;
use super::Role::{self, Barrier, BarrierNumber, Data, Factor, Immediate, Kept, M0, Members, Offset};
use super::Role::{Resource, Scalar, Source, Vector};
use crate::Effects;
use crate::intrinsic::Variation;
use wavelift_isa::{Feature, Op, op::*};

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub name: &'static str,
    pub operations: &'static [Op],
    pub roles: &'static [Role],
    pub effects: Effects,
    pub variation: Variation,
    pub reach: Reach,
    /// What a target needs besides the operation.
    pub feature: Option<Feature>,
}

/// Depends on its operands alone.
const fn pure(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row {
        name,
        operations,
        roles,
        effects: Effects::None,
        variation: Variation::AsOperands,
        reach: Reach::AsInstruction,
        feature: None,
    }
}

/// Depends on memory or on other lanes.
const fn reading(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row { effects: Effects::Reads, variation: Variation::Divergent, ..pure(name, operations, roles) }
}

/// Keeps its place. What it gives is the same for the whole wave.
const fn acting(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row { effects: Effects::Writes, variation: Variation::Uniform, ..pure(name, operations, roles) }
}

/// Keeps its place, and gives each lane a value of its own.
const fn updating(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row { variation: Variation::Divergent, ..acting(name, operations, roles) }
}

/// Works on the first lane's operand, on the scalar unit.
const fn scalar(name: &'static str, operations: &'static [Op]) -> Row {
    Row { variation: Variation::Uniform, ..reading(name, operations, &[Scalar]) }
}

const ONE: &[Role] = &[Source];
const TWO: &[Role] = &[Source; 2];
const THREE: &[Role] = &[Source; 3];
const PLAIN_DOT: &[Role] = &[Factor, Factor, Source];
const DOT: &[Role] = &[Factor, Factor, Source, Immediate(Clamp)];
const MIXED_DOT: &[Role] = &[Immediate(Signed(0)), Factor, Immediate(Signed(1)), Factor, Source, Immediate(Clamp)];
const SUM_AND_BOUND: &[Role] = &[Source, Source, Source, Immediate(Clamp)];
const TREE_STACK: &[Role] = &[Kept, Data, Data, Immediate(ByteOffset)];
const RAY_AND_INSTANCES: &[Role] = &[Vector, Vector, Vector, Vector, Vector, Vector, Resource];
const SWAP: &[Role] = &[Kept, Kept, Immediate(Select(0)), Immediate(Select(1))];
const NUMBER: &[Role] = &[Immediate(Simm16)];
const PLACE: [Role; 2] = [Immediate(Channel), Immediate(Attribute)];
const EXPORT: [Role; 4] = [Immediate(ExportTarget), Immediate(ExportMask), Immediate(Done), Immediate(ValidMask)];

#[rustfmt::skip]
const OTHERS: &[Row] = &[
    pure("fdot2", &[V_DOT2_F32_F16], DOT),
    pure("fdot2.f32.bf16", &[V_DOT2_F32_BF16], DOT),
    pure("fdot2.f16.f16", &[V_DOT2_F16_F16], PLAIN_DOT),
    pure("fdot2.bf16.bf16", &[V_DOT2_BF16_BF16], PLAIN_DOT),
    pure("fdot2c.f32.bf16", &[V_DOT2_F32_BF16], DOT),
    pure("sdot2", &[V_DOT2_I32_I16], DOT),
    pure("udot2", &[V_DOT2_U32_U16], DOT),
    pure("sdot4", &[V_DOT4_I32_I8, V_DOT4_I32_IU8], DOT),
    pure("udot4", &[V_DOT4_U32_U8], DOT),
    pure("sudot4", &[V_DOT4_I32_IU8], MIXED_DOT),
    pure("sdot8", &[V_DOT8_I32_I4, V_DOT8_I32_IU4], DOT),
    pure("udot8", &[V_DOT8_U32_U4], DOT),
    pure("sudot8", &[V_DOT8_I32_IU4], MIXED_DOT),
    pure("dot4.f32.fp8.fp8", &[V_DOT4_F32_FP8_FP8], PLAIN_DOT),
    pure("dot4.f32.fp8.bf8", &[V_DOT4_F32_FP8_BF8], PLAIN_DOT),
    pure("dot4.f32.bf8.fp8", &[V_DOT4_F32_BF8_FP8], PLAIN_DOT),
    pure("dot4.f32.bf8.bf8", &[V_DOT4_F32_BF8_BF8], PLAIN_DOT),

    pure("cubeid", &[V_CUBEID_F32], THREE),
    pure("cubesc", &[V_CUBESC_F32], THREE),
    pure("cubetc", &[V_CUBETC_F32], THREE),
    pure("cubema", &[V_CUBEMA_F32], THREE),
    pure("fmul.legacy", &[V_MUL_DX9_ZERO_F32], TWO),
    pure("fma.legacy", &[V_FMA_DX9_ZERO_F32], THREE),
    pure("rcp.legacy", &[V_RCP_LEGACY_F32], ONE),
    pure("rsq.legacy", &[V_RSQ_LEGACY_F32], ONE),
    pure("log.clamp", &[V_LOG_CLAMP_F32], ONE),
    pure("lerp", &[V_LERP_U8], THREE),
    pure("sad.u8", &[V_SAD_U8], THREE),
    pure("sad.hi.u8", &[V_SAD_HI_U8], THREE),
    pure("sad.u16", &[V_SAD_U16], THREE),
    pure("msad.u8", &[V_MSAD_U8], THREE),
    pure("qsad.pk.u16.u8", &[V_QSAD_PK_U16_U8], THREE),
    pure("mqsad.pk.u16.u8", &[V_MQSAD_PK_U16_U8], THREE),
    pure("mqsad.u32.u8", &[V_MQSAD_U32_U8], &[Source, Source, Vector]),
    pure("mulhi.u24", &[V_MUL_HI_U32_U24], TWO),
    pure("mulhi.i24", &[V_MUL_HI_I32_I24], TWO),
    pure("bitop3", &[V_BITOP3_B32], &[Source, Source, Source, Immediate(Simm16)]),
    pure("ashr.pk.i8.i32", &[V_ASHR_PK_I8_I32], THREE),
    pure("ashr.pk.u8.i32", &[V_ASHR_PK_U8_I32], THREE),
    pure("prng.b32", &[V_PRNG_B32], ONE),
    pure("add.max.i32", &[V_ADD_MAX_I32], SUM_AND_BOUND),
    pure("add.max.u32", &[V_ADD_MAX_U32], SUM_AND_BOUND),
    pure("add.min.i32", &[V_ADD_MIN_I32], SUM_AND_BOUND),
    pure("add.min.u32", &[V_ADD_MIN_U32], SUM_AND_BOUND),
    pure("pk.add.max.i16", &[V_PK_ADD_MAX_I16], SUM_AND_BOUND),
    pure("pk.add.max.u16", &[V_PK_ADD_MAX_U16], SUM_AND_BOUND),
    pure("pk.add.min.i16", &[V_PK_ADD_MIN_I16], SUM_AND_BOUND),
    pure("pk.add.min.u16", &[V_PK_ADD_MIN_U16], SUM_AND_BOUND),
    pure("sat.pk4.i4.i8", &[V_SAT_PK4_I4_I8], ONE),
    pure("sat.pk4.u4.u8", &[V_SAT_PK4_U4_U8], ONE),
    pure("tanh.f32", &[V_TANH_F32], ONE),
    pure("tanh.f16", &[V_TANH_F16], ONE),
    pure("perm.pk16.b4.u4", &[V_PERM_PK16_B4_U4], &[Vector; 3]),
    pure("perm.pk16.b6.u4", &[V_PERM_PK16_B6_U4], &[Vector; 3]),
    pure("perm.pk16.b8.u4", &[V_PERM_PK16_B8_U4], &[Vector; 3]),
    pure("tanh.bf16", &[V_TANH_BF16], &[Vector]),
    pure("rcp.bf16", &[V_RCP_BF16], &[Vector]),
    pure("rsq.bf16", &[V_RSQ_BF16], &[Vector]),
    pure("sqrt.bf16", &[V_SQRT_BF16], &[Vector]),
    pure("exp2.bf16", &[V_EXP_BF16], &[Vector]),
    pure("log.bf16", &[V_LOG_BF16], &[Vector]),
    pure("sin.bf16", &[V_SIN_BF16], &[Vector]),
    pure("cos.bf16", &[V_COS_BF16], &[Vector]),
    scalar("s.bitreplicate", &[S_BITREPLICATE_B64_B32]),
    scalar("s.quadmask", &[S_QUADMASK_B32, S_QUADMASK_B64]),
    scalar("s.wqm", &[S_WQM_B32, S_WQM_B64]),

    reading("permlane16.swap", &[V_PERMLANE16_SWAP_B32], SWAP),
    reading("permlane32.swap", &[V_PERMLANE32_SWAP_B32], SWAP),
    reading("permlane16.var", &[V_PERMLANE16_VAR_B32], &[Kept, Vector, Vector, Immediate(Select(0)), Immediate(Select(1))]),
    reading("permlanex16.var", &[V_PERMLANEX16_VAR_B32], &[Kept, Vector, Vector, Immediate(Select(0)), Immediate(Select(1))]),
    reading("permlane.bcast", &[V_PERMLANE_BCAST_B32], &[Vector, Scalar, Scalar]),
    reading("permlane.up", &[V_PERMLANE_UP_B32], &[Vector, Scalar, Scalar]),
    reading("permlane.down", &[V_PERMLANE_DOWN_B32], &[Vector, Scalar, Scalar]),
    reading("permlane.xor", &[V_PERMLANE_XOR_B32], &[Vector, Scalar, Scalar]),
    reading("permlane.idx.gen", &[V_PERMLANE_IDX_GEN_B32], &[Vector, Scalar]),
    reading("ds.bpermute.fi.b32", &[DS_BPERMUTE_FI_B32], &[Offset, Data]),

    reading("image.bvh.intersect.ray", &[IMAGE_BVH_INTERSECT_RAY], &[Vector, Vector, Vector, Vector, Vector, Resource]),
    reading("image.bvh.dual.intersect.ray", &[IMAGE_BVH_DUAL_INTERSECT_RAY], RAY_AND_INSTANCES),
    reading("image.bvh8.intersect.ray", &[IMAGE_BVH8_INTERSECT_RAY], RAY_AND_INSTANCES),
    updating("ds.bvh.stack.rtn", &[DS_BVH_STACK_RTN_B32], TREE_STACK),
    updating("ds.bvh.stack.push4.pop1.rtn", &[DS_BVH_STACK_RTN_B32], TREE_STACK),
    updating("ds.bvh.stack.push8.pop1.rtn", &[DS_BVH_STACK_PUSH8_POP1_RTN_B32], TREE_STACK),
    updating("ds.bvh.stack.push8.pop2.rtn", &[DS_BVH_STACK_PUSH8_POP2_RTN_B64], TREE_STACK),

    reading("interp.p1", &[V_INTERP_P1_F32], &[Vector, PLACE[0], PLACE[1], M0]),
    reading("interp.p2", &[V_INTERP_P2_LDS_F32], &[Kept, Vector, PLACE[0], PLACE[1], M0]),
    reading("interp.mov", &[V_INTERP_MOV_F32], &[Immediate(Parameter), PLACE[0], PLACE[1], M0]),
    reading("interp.p1.f16", &[V_INTERP_P1LL_F16], &[Vector, PLACE[0], PLACE[1], Immediate(High), M0]),
    reading("interp.p2.f16", &[V_INTERP_P2_LEGACY_F16, V_INTERP_P2_F16], &[Vector, Vector, PLACE[0], PLACE[1], Immediate(High), M0]),
    reading("lds.param.load", &[LDS_PARAM_LOAD], &[PLACE[0], PLACE[1], M0]),
    reading("lds.direct.load", &[LDS_DIRECT_LOAD], &[M0]),
    reading("interp.inreg.p10", &[V_INTERP_P10_F32], &[Vector; 3]),
    reading("interp.inreg.p2", &[V_INTERP_P2_F32], &[Vector; 3]),
    reading("interp.inreg.p10.f16", &[V_INTERP_P10_F16_F32], &[Vector, Vector, Vector, Immediate(High)]),
    reading("interp.inreg.p2.f16", &[V_INTERP_P2_F16_F32], &[Vector, Vector, Vector, Immediate(High)]),
    reading("interp.p10.rtz.f16", &[V_INTERP_P10_RTZ_F16_F32], &[Vector, Vector, Vector, Immediate(High)]),
    reading("interp.p2.rtz.f16", &[V_INTERP_P2_RTZ_F16_F32], &[Vector, Vector, Vector, Immediate(High)]),
    acting("exp", &[EXP], &[EXPORT[0], EXPORT[1], Vector, Vector, Vector, Vector, EXPORT[2], EXPORT[3]]),
    acting("exp.compr", &[EXP], &[EXPORT[0], EXPORT[1], Vector, Vector, EXPORT[2], EXPORT[3]]),
    acting("exp.row", &[EXP], &[EXPORT[0], EXPORT[1], Vector, Vector, Vector, Vector, EXPORT[2], M0]),
    acting("s.wait.event.export.ready", &[S_WAIT_EVENT], &[]),
    updating("ds.add.gs.reg.rtn", &[DS_ADD_GS_REG_RTN], &[Data, Immediate(ByteOffset)]),
    updating("ds.sub.gs.reg.rtn", &[DS_SUB_GS_REG_RTN], &[Data, Immediate(ByteOffset)]),

    acting("s.barrier.init", &[S_BARRIER_INIT], &[Barrier, Members]),
    acting("s.barrier.join", &[S_BARRIER_JOIN], &[Barrier]),
    acting("s.barrier.leave", &[S_BARRIER_LEAVE], &[Immediate(Unused)]),
    acting("s.barrier.signal.var", &[S_BARRIER_SIGNAL], &[Barrier, Members]),
    acting("s.barrier.signal.isfirst", &[S_BARRIER_SIGNAL_ISFIRST], &[BarrierNumber]),
    acting("s.wakeup.barrier", &[S_WAKEUP_BARRIER], &[Barrier]),
    acting("s.get.barrier.state", &[S_GET_BARRIER_STATE], &[BarrierNumber]),
    acting("s.get.named.barrier.state", &[S_GET_BARRIER_STATE], &[Barrier]),

    acting("s.getreg", &[S_GETREG_B32], NUMBER),
    acting("s.setreg", &[S_SETREG_B32], &[Immediate(Simm16), Scalar]),
    acting("s.sendmsg", &[S_SENDMSG], &[Immediate(Simm16), M0]),
    acting("s.sendmsghalt", &[S_SENDMSGHALT], &[Immediate(Simm16), M0]),
    acting("s.sendmsg.rtn.i32", &[S_SENDMSG_RTN_B32], NUMBER),
    acting("s.sendmsg.rtn.i64", &[S_SENDMSG_RTN_B64], NUMBER),
    acting("s.memtime", &[S_MEMTIME], &[]),
    acting("s.memrealtime", &[S_MEMREALTIME], &[]),
    acting("s.getpc", &[S_GETPC_B64], &[]),
    acting("s.get.waveid.in.workgroup", &[S_GET_WAVEID_IN_WORKGROUP], &[]),
    acting("s.sleep.var", &[S_SLEEP_VAR], &[Scalar]),
    acting("s.monitor.sleep", &[S_MONITOR_SLEEP], NUMBER),
    acting("s.setprio.inc.wg", &[S_SETPRIO_INC_WG], NUMBER),
    acting("s.nop", &[S_NOP], NUMBER),
    acting("s.sethalt", &[S_SETHALT], NUMBER),
    acting("s.incperflevel", &[S_INCPERFLEVEL], NUMBER),
    acting("s.decperflevel", &[S_DECPERFLEVEL], NUMBER),
    acting("s.ttracedata", &[S_TTRACEDATA], &[M0]),
    acting("s.ttracedata.imm", &[S_TTRACEDATA_IMM], NUMBER),
    acting("s.dcache.inv", &[S_DCACHE_INV], &[]),
    acting("s.dcache.inv.vol", &[S_DCACHE_INV_VOL], &[]),
    acting("s.dcache.wb", &[S_DCACHE_WB], &[]),
    acting("s.dcache.wb.vol", &[S_DCACHE_WB_VOL], &[]),
    acting("buffer.wbinvl1.sc", &[BUFFER_WBINVL1_SC], &[]),
    acting("buffer.wbinvl1", &[BUFFER_WBINVL1], &[]),
    acting("buffer.wbinvl1.vol", &[BUFFER_WBINVL1_VOL], &[]),
    acting("s.wait.loadcnt", &[S_WAIT_LOADCNT], NUMBER),
    acting("s.wait.storecnt", &[S_WAIT_STORECNT], NUMBER),
    acting("s.wait.samplecnt", &[S_WAIT_SAMPLECNT], NUMBER),
    acting("s.wait.bvhcnt", &[S_WAIT_BVHCNT], NUMBER),
    acting("s.wait.expcnt", &[S_WAIT_EXPCNT], NUMBER),
    acting("s.wait.dscnt", &[S_WAIT_DSCNT], NUMBER),
    acting("s.wait.kmcnt", &[S_WAIT_KMCNT], NUMBER),
];

const COUNT: usize = OTHERS.len() + conversions::ROWS.len() + transfers::ROWS.len();

pub(super) static ROWS: [Row; COUNT] = {
    let mut rows = [OTHERS[0]; COUNT];
    let (others, rest) = rows.split_at_mut(OTHERS.len());
    let (conversions, transfers) = rest.split_at_mut(conversions::ROWS.len());
    others.copy_from_slice(OTHERS);
    conversions.copy_from_slice(conversions::ROWS);
    transfers.copy_from_slice(transfers::ROWS);
    rows
};

/// The number of each row, in the order of their names' lengths and then of the names.
static BY_NAME: [u16; COUNT] = {
    let (mut order, mut count) = ([0; COUNT], 0);
    while count < COUNT {
        let mut at = count;
        while at > 0 && precedes(ROWS[count].name.as_bytes(), ROWS[order[at - 1] as usize].name.as_bytes()) {
            (order[at], at) = (order[at - 1], at - 1);
        }
        (order[at], count) = (count as u16, count + 1);
    }
    order
};

const fn precedes(first: &[u8], second: &[u8]) -> bool {
    match (first, second) {
        _ if first.len() != second.len() => first.len() < second.len(),
        ([own, rest @ ..], [other, others @ ..]) => *own < *other || *own == *other && precedes(rest, others),
        _ => false,
    }
}

pub(super) fn find(name: &str) -> Option<u16> {
    let key = |&row: &u16| (ROWS[usize::from(row)].name.len(), ROWS[usize::from(row)].name);
    BY_NAME.binary_search_by_key(&(name.len(), name), key).ok().map(|at| BY_NAME[at])
}
