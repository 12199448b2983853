//! Computations in lanes that are not active, and the atomics that a whole wave makes as one.

use super::{Company, Generator};
use crate::program::{WAVE_BYTES, WINDOW_BYTES};
use crate::types::{Element, Ty};
use wavelift_isa::Feature;

impl Generator<'_> {
    /// It starts from `set.inactive`, constants and the lane's number, so that each lane has a value.
    pub(super) fn in_whole_wave(&mut self) -> Option<()> {
        self.plan.abilities.gcn.filter(|_| self.company >= Company::Lanes)?;
        let variable = self.variable(|ty| ty.is_int() && ty.lanes == 1 && matches!(ty.bits(), 16 | 32 | 64))?;
        let (ty, is_quads) = (self.function.variables[variable], self.one_in(4));
        let mut values = vec![self.with_inactive_lanes(ty)];
        for _ in 0..self.rng.u32(1..6) {
            let (latest, other) = (values[values.len() - 1].clone(), self.pick(&values));
            let other = match self.rng.u8(..8) {
                0 => self.with_inactive_lanes(ty),
                1 => ty.random_constant(self.rng),
                2 if ty == Ty::I32 => self.lane_number(),
                3 if !is_quads => self.seen_by_all(ty, &other),
                _ => self.fetched(ty, &other, is_quads),
            };
            values.push(match self.pick(&["add", "add", "sub", "xor", "mul", "umin", "select"]) {
                "umin" => self.intrinsic("umin", ty, &[&latest, &other], ""),
                "select" => {
                    let is_less = self.emit(format!("icmp slt {ty} {latest}, {other}"));
                    self.emit(format!("select i1 {is_less}, {ty} {other}, {ty} {}", values[0]))
                }
                op => self.emit(format!("{op} {ty} {latest}, {other}")),
            });
        }
        let name = if is_quads { "amdgcn.strict.wqm" } else { "amdgcn.strict.wwm" };
        let result = self.intrinsic(name, ty, &[&values[values.len() - 1]], "");
        self.assign(variable, &result);
        Some(())
    }

    fn with_inactive_lanes(&mut self, ty: Ty) -> String {
        let depth = self.pick(&[0, 0, 1]);
        let (active, inactive) = (self.term(ty, depth), ty.random_constant(self.rng));
        self.intrinsic("amdgcn.set.inactive", ty, &[&active, &inactive], "")
    }

    /// What another lane has.
    fn fetched(&mut self, ty: Ty, source: &str, is_quads: bool) -> String {
        let in_quad = self.rng.u32(..0x100);
        if self.plan.abilities.has(Feature::Dpp) && !self.one_in(4) {
            let control = if is_quads { in_quad } else { self.pick(&[in_quad, 0x101, 0x111, 0x114, 0x128, 0x140]) };
            let fields = format!(", i32 {control}, i32 {}, i32 15, i1 {}", self.pick(&[15, 15, 10]), self.rng.bool());
            let old = if self.rng.bool() { source.to_owned() } else { ty.random_constant(self.rng) };
            return self.intrinsic("amdgcn.update.dpp", ty, &[&old, source], &fields);
        }
        if ty != Ty::I32 {
            return source.to_owned();
        }
        let pattern = if is_quads { 0x8000 | in_quad } else { self.rng.u32(..0x8000) };
        self.emit(format!("call i32 @llvm.amdgcn.ds.swizzle(i32 {source}, i32 {pattern})"))
    }

    /// A uniform value that lanes which are not active have a part in.
    fn seen_by_all(&mut self, ty: Ty, source: &str) -> String {
        match self.rng.u8(..3) {
            0 if ty.bits() == 64 => {
                let is_negative = self.emit(format!("icmp slt {ty} {source}, 0"));
                self.ballot(&is_negative)
            }
            1 => self.intrinsic("amdgcn.readfirstlane", ty, &[source], ""),
            _ => {
                let lane = self.rng.u32(..self.plan.abilities.wave_size);
                self.intrinsic("amdgcn.readlane", ty, &[source], &format!(", i32 {lane}"))
            }
        }
    }

    /// The lanes that come here all update one place of the wave's memory, and each gets what it finds in its turn.
    pub(super) fn atomic_of_wave(&mut self) -> Option<()> {
        self.plan.abilities.gcn.filter(|_| self.is_kernel() && self.company >= Company::Lanes)?;
        let is_float = |ty: Ty| ty.lanes == 1 && matches!(ty.element, Element::Float | Element::Double);
        let variable = self.variable(|ty| ty == Ty::I32 || is_float(ty))?;
        let (ty, offset, is_uniform) =
            (self.function.variables[variable], self.rng.u32(..WINDOW_BYTES / 8) * 8, self.rng.bool());
        let place = self.emit(format!("getelementptr inbounds i8, ptr addrspace(1) %wave, i32 {offset}"));
        // An instruction takes the lanes in their order, and so do combined floats. A loop of swaps need not.
        let metadata = if ty.is_int() || self.rng.bool() { ", !amdgpu.no.fine.grained.memory !{}" } else { "" };
        let rest = format!(r#"syncscope("agent") monotonic{metadata}"#);
        let data = if is_uniform { self.scalar() } else { self.operand(Ty::I32) };
        let old = if ty.is_int() {
            let operation = self.pick(&["add", "add", "sub", "xor", "and", "umax"]);
            if self.rng.bool() {
                self.emit(format!("atomicrmw {operation} ptr addrspace(1) {place}, i32 {data} {rest}"))
            } else {
                let records = self.pick(&[WAVE_BYTES, offset + 4, offset]);
                let resource = self.resource("%wave", 1, 0, records);
                let operands = format!("i32 {data}, {resource}, i32 {offset}, i32 0, i32 0");
                self.emit(format!("call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.{operation}.i32({operands})"))
            }
        } else {
            // Sums of small whole numbers are the same in any order.
            self.perform(format!("store atomic {ty} 100.0, ptr addrspace(1) {place} monotonic, align 8"));
            let small = self.masked(Ty::I32, &data, 8);
            let (data, operation) =
                (self.emit(format!("uitofp i32 {small} to {ty}")), self.pick(&["fadd", "fsub", "fmin", "fmax"]));
            self.emit(format!("atomicrmw {operation} ptr addrspace(1) {place}, {ty} {data} {rest}"))
        };
        if self.rng.bool() {
            self.assign(variable, &old);
        } else {
            self.end(None);
        }
        Some(())
    }
}
