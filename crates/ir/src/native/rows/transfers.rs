//! The rows of the loads, stores and prefetches that need no resource, and of the waits for the asynchronous ones.

use super::{NUMBER, Reach, Row, acting, reading, updating};
use crate::native::Field::*;
use crate::native::Role::{self, Address, Data, Immediate, Length, M0, Scalar};
use wavelift_isa::{Feature, Op, op::*};

/// Keeps its place, but writes no global memory.
const fn aside(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row { reach: Reach::Lds, ..acting(name, operations, roles) }
}

/// Copies from LDS to global memory.
const fn draining(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row { reach: Reach::FromLds, ..acting(name, operations, roles) }
}

/// A plain instruction, where that moves the 128 bytes of a group of lanes as one.
const fn cooperating(name: &'static str, operations: &'static [Op], roles: &'static [Role]) -> Row {
    Row { feature: Some(Feature::CooperativeAtomics), reach: Reach::Atomic, ..updating(name, operations, roles) }
}

const COUNTER: &[Role] = &[M0, Immediate(Gds)];
const WITH_POLICY: &[Role] = &[Address, Immediate(Policy)];
const TO_LDS: &[Role] = &[Address, M0, Immediate(Bytes), Immediate(ByteOffset), Immediate(Policy)];
/// The address in LDS has the place of the data.
const THROUGH_LDS: &[Role] = &[Address, Data, Immediate(ByteOffset), Immediate(Policy)];
const MULTICAST_TO_LDS: &[Role] = &[Address, Data, Immediate(ByteOffset), Immediate(Policy), M0];
const TENSOR: &[Role] = &[Scalar, Scalar, Scalar, Scalar, Immediate(Policy)];
const FLAT_TENSOR: &[Role] = &[Scalar, Scalar, Immediate(Policy)];

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    reading("ds.read.tr4.b64", &[DS_READ_B64_TR_B4], &[Address]),
    reading("ds.read.tr6.b96", &[DS_READ_B96_TR_B6], &[Address]),
    reading("ds.read.tr8.b64", &[DS_READ_B64_TR_B8], &[Address]),
    reading("ds.read.tr16.b64", &[DS_READ_B64_TR_B16], &[Address]),
    reading("global.load.tr.b64", &[GLOBAL_LOAD_TR_B64, GLOBAL_LOAD_TR8_B64], &[Address]),
    reading("global.load.tr.b128", &[GLOBAL_LOAD_TR_B128, GLOBAL_LOAD_TR16_B128], &[Address]),
    reading("global.load.tr4.b64", &[GLOBAL_LOAD_TR4_B64], &[Address]),
    reading("global.load.tr6.b96", &[GLOBAL_LOAD_TR6_B96], &[Address]),
    reading("ds.load.tr4.b64", &[DS_LOAD_TR4_B64], &[Address]),
    reading("ds.load.tr6.b96", &[DS_LOAD_TR6_B96], &[Address]),
    reading("ds.load.tr8.b64", &[DS_LOAD_TR8_B64], &[Address]),
    reading("ds.load.tr16.b128", &[DS_LOAD_TR16_B128], &[Address]),

    Row {
        feature: Some(Feature::GlobalLoadIntoLds),
        ..aside("global.load.lds", &[GLOBAL_LOAD_LDS_DWORD, GLOBAL_LOAD_B32], TO_LDS)
    },
    updating("global.atomic.ordered.add.b64", &[GLOBAL_ATOMIC_ORDERED_ADD_B64], &[Address, Data]),
    updating("ds.append", &[DS_APPEND], COUNTER),
    updating("ds.consume", &[DS_CONSUME], COUNTER),
    aside("s.prefetch.data", &[S_PREFETCH_DATA], &[Scalar, Length]),
    aside("s.buffer.prefetch.data", &[S_BUFFER_PREFETCH_DATA], &[Scalar, Immediate(ByteOffset), Length]),
    aside("global.prefetch", &[GLOBAL_PREFETCH_B8], WITH_POLICY),
    aside("flat.prefetch", &[FLAT_PREFETCH_B8], WITH_POLICY),

    reading("cluster.load.b32", &[CLUSTER_LOAD_B32], &[Address, Immediate(Policy), M0]),
    reading("cluster.load.b64", &[CLUSTER_LOAD_B64], &[Address, Immediate(Policy), M0]),
    reading("cluster.load.b128", &[CLUSTER_LOAD_B128], &[Address, Immediate(Policy), M0]),
    updating("global.load.monitor.b32", &[GLOBAL_LOAD_MONITOR_B32], WITH_POLICY),
    updating("global.load.monitor.b64", &[GLOBAL_LOAD_MONITOR_B64], WITH_POLICY),
    updating("global.load.monitor.b128", &[GLOBAL_LOAD_MONITOR_B128], WITH_POLICY),
    updating("flat.load.monitor.b32", &[FLAT_LOAD_MONITOR_B32], WITH_POLICY),
    updating("flat.load.monitor.b64", &[FLAT_LOAD_MONITOR_B64], WITH_POLICY),
    updating("flat.load.monitor.b128", &[FLAT_LOAD_MONITOR_B128], WITH_POLICY),
    cooperating("cooperative.load.32x4B", &[GLOBAL_LOAD_B32], WITH_POLICY),
    cooperating("cooperative.store.32x4B", &[GLOBAL_STORE_B32], &[Address, Data, Immediate(Policy)]),
    cooperating("cooperative.load.16x8B", &[GLOBAL_LOAD_B64], WITH_POLICY),
    cooperating("cooperative.store.16x8B", &[GLOBAL_STORE_B64], &[Address, Data, Immediate(Policy)]),
    cooperating("cooperative.load.8x16B", &[GLOBAL_LOAD_B128], WITH_POLICY),
    cooperating("cooperative.store.8x16B", &[GLOBAL_STORE_B128], &[Address, Data, Immediate(Policy)]),

    aside("global.load.async.to.lds.b8", &[GLOBAL_LOAD_ASYNC_TO_LDS_B8], THROUGH_LDS),
    aside("global.load.async.to.lds.b32", &[GLOBAL_LOAD_ASYNC_TO_LDS_B32], THROUGH_LDS),
    aside("global.load.async.to.lds.b64", &[GLOBAL_LOAD_ASYNC_TO_LDS_B64], THROUGH_LDS),
    aside("global.load.async.to.lds.b128", &[GLOBAL_LOAD_ASYNC_TO_LDS_B128], THROUGH_LDS),
    aside("cluster.load.async.to.lds.b8", &[CLUSTER_LOAD_ASYNC_TO_LDS_B8], MULTICAST_TO_LDS),
    aside("cluster.load.async.to.lds.b32", &[CLUSTER_LOAD_ASYNC_TO_LDS_B32], MULTICAST_TO_LDS),
    aside("cluster.load.async.to.lds.b64", &[CLUSTER_LOAD_ASYNC_TO_LDS_B64], MULTICAST_TO_LDS),
    aside("cluster.load.async.to.lds.b128", &[CLUSTER_LOAD_ASYNC_TO_LDS_B128], MULTICAST_TO_LDS),
    draining("global.store.async.from.lds.b8", &[GLOBAL_STORE_ASYNC_FROM_LDS_B8], THROUGH_LDS),
    draining("global.store.async.from.lds.b32", &[GLOBAL_STORE_ASYNC_FROM_LDS_B32], THROUGH_LDS),
    draining("global.store.async.from.lds.b64", &[GLOBAL_STORE_ASYNC_FROM_LDS_B64], THROUGH_LDS),
    draining("global.store.async.from.lds.b128", &[GLOBAL_STORE_ASYNC_FROM_LDS_B128], THROUGH_LDS),
    aside("tensor.load.to.lds", &[TENSOR_LOAD_TO_LDS], TENSOR),
    aside("tensor.load.to.lds.d2", &[TENSOR_LOAD_TO_LDS], FLAT_TENSOR),
    draining("tensor.store.from.lds", &[TENSOR_STORE_FROM_LDS], TENSOR),
    draining("tensor.store.from.lds.d2", &[TENSOR_STORE_FROM_LDS], FLAT_TENSOR),
    aside("s.wait.asynccnt", &[S_WAIT_ASYNCCNT], NUMBER),
    aside("s.wait.tensorcnt", &[S_WAIT_TENSORCNT], NUMBER),
    acting("ds.atomic.async.barrier.arrive.b64", &[DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64], &[Address]),
    updating("ds.atomic.barrier.arrive.rtn.b64", &[DS_ATOMIC_BARRIER_ARRIVE_RTN_B64], &[Address, Data]),
];
