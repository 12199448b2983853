//! Memory that work-items share: what the lanes of one wave read and write as one, and what goes from one work-item or
//! wave to another across a barrier or an atomic counter.

use super::{Company, Generator};
use crate::program::{Exit, TICKETS_START, WAVE_BYTES, WINDOW_BYTES};
use crate::types::Ty;

const RELEASE: &str = r#"fence syncscope("workgroup") release"#;
const BARRIER: &str = "call void @llvm.amdgcn.s.barrier()";
const ACQUIRE: &str = r#"fence syncscope("workgroup") acquire"#;

impl Generator<'_> {
    fn perform_all(&mut self, instructions: &[&str]) {
        instructions.iter().for_each(|&instruction| self.perform(instruction.to_owned()));
    }

    fn barrier(&mut self) {
        self.perform_all(&[RELEASE, BARRIER, ACQUIRE]);
        self.end(None);
    }

    /// Reads a neighbour's window.
    pub(super) fn exchange(&mut self) {
        let (variable, (base, space)) =
            (self.rng.usize(..self.pool), self.pick(&[("%neighbour", 3), ("%opposite", 1)]));
        self.perform_all(&[RELEASE, BARRIER, ACQUIRE]);
        let value = self.load_from(self.function.variables[variable], base, space, true);
        self.perform_all(&[RELEASE, BARRIER, ACQUIRE]);
        self.assign(variable, &value);
    }

    /// One wave stores, and the others take another branch and load. Each branch has its own barrier, or one stands
    /// between two branches.
    pub(super) fn hand_over(&mut self, depth: u32, fuel: usize) {
        let (size, items) = (self.plan.abilities.wave_size, self.plan.work_items);
        let (first, is_gcn) = (self.rng.u32(..items.div_ceil(size)) * size, self.plan.abilities.gcn.is_some());
        let (produces, splits) = (self.steering(Ty::I1), !is_gcn || self.one_in(3));
        let own_first = self.pick(&["%first", "%first", "%first", "%base"]);
        self.emit(format!("icmp eq i32 {own_first}, {first}"));
        self.end(Some(produces));

        let item = self.rng.u32(first..items.min(first + size));
        let (own, all, space, start) = self.pick(&[
            ("%wave", "%waves", 1, first / 32 * WAVE_BYTES),
            ("%global", "%group", 1, item * WINDOW_BYTES),
            ("%local", "@lds", 3, item * WINDOW_BYTES),
        ]);
        let offset = self.rng.u32(..WINDOW_BYTES / 4) * 4;
        let place = |this: &mut Self, base: &str, offset: u32| {
            let place = this.emit(format!("getelementptr inbounds i8, ptr addrspace({space}) {base}, i32 {offset}"));
            format!("ptr addrspace({space}) {place}, align 4")
        };
        let store = |this: &mut Self, then: &[&str]| {
            let (value, place) =
                (if own == "%wave" { this.scalar() } else { this.operand(Ty::I32) }, place(this, own, offset));
            this.perform(format!("store i32 {value}, {place}"));
            this.perform_all(then);
            this.end(None);
        };
        let load = |this: &mut Self, after: &[&str]| {
            this.perform_all(after);
            let (place, variable) = (place(this, all, start + offset), this.variable(|ty| ty == Ty::I32));
            this.emit(format!("load i32, {place}"));
            this.end(variable);
        };

        // What has been loaded before must be loaded again.
        if self.one_in(3) {
            load(self, &[RELEASE, BARRIER, ACQUIRE]);
            self.barrier();
        }
        let [producer, consumer, join] = [(); 3].map(|()| self.add_block());
        self.leave(Exit::Branch(produces), &[producer, consumer], producer);
        if self.rng.bool() {
            self.sequence(depth, fuel, Company::Wave);
        }
        self.company = Company::Wave;
        store(self, if splits { &[] } else { &[RELEASE, BARRIER] });
        self.leave(Exit::Plain, &[if splits { consumer } else { join }], consumer);
        if splits {
            self.barrier();
            let loader = self.add_block();
            self.leave(Exit::Branch(produces), &[join, loader], loader);
        } else if self.one_in(3) {
            self.sequence(depth, fuel, Company::Wave);
        }
        load(self, if splits { &[] } else { &[BARRIER, ACQUIRE] });
        self.leave(Exit::Plain, &[join], join);
        // The next store waits for the loads.
        self.barrier();
    }

    /// Each work-item of the launch takes a ticket, and the last reads what the first wave has stored.
    pub(super) fn last_reads(&mut self) {
        let ([is_first, is_last], index) = ([(); 2].map(|()| self.steering(Ty::I1)), self.rng.u32(..WINDOW_BYTES / 4));
        let [writer, counter, reader, end] = [(); 4].map(|()| self.add_block());
        let both = self.emit("or i32 %first, %block".to_owned());
        self.emit(format!("icmp eq i32 {both}, 0"));
        self.end(Some(is_first));
        self.leave(Exit::Branch(is_first), &[writer, counter], writer);
        self.company = Company::Wave;
        self.overwrite(index, index + 1);
        self.end(None);
        self.leave(Exit::Plain, &[counter], counter);

        let scope = format!(r#"syncscope("{}")"#, if self.plan.workgroups > 1 { "agent" } else { "workgroup" });
        let (tickets, has_fences) = (self.dword_of("%counters", TICKETS_START / 4), self.rng.bool());
        if has_fences {
            self.perform(format!("fence {scope} release"));
        }
        let ordering = if has_fences { "monotonic" } else { "acq_rel" };
        let ticket = self.emit(format!("atomicrmw add ptr addrspace(1) {tickets}, i32 1 {scope} {ordering}"));
        self.emit(format!("icmp eq i32 {ticket}, {}", self.plan.workgroups * self.plan.work_items - 1));
        self.end(Some(is_last));
        self.leave(Exit::Branch(is_last), &[reader, end], reader);
        if has_fences {
            self.perform(format!("fence {scope} acquire"));
        }
        let (from, to) = (self.dword_of("%spare", index), self.dword_of("%counters", TICKETS_START / 4 + 1));
        let value = self.emit(format!("load i32, ptr addrspace(1) {from}, align 4"));
        self.perform(format!("store i32 {value}, ptr addrspace(1) {to}, align 4"));
        self.end(None);
        self.leave(Exit::Plain, &[end], end);
    }

    /// Any lanes may load from the wave's memory, but only all of them together store there, and all the same value.
    pub(super) fn wave_access(&mut self) -> Option<()> {
        self.is_kernel().then_some(())?;
        match self.rng.u8(..5) {
            0 if self.company >= Company::Wave => self.drain(),
            1 | 2 if self.company >= Company::Wave => {
                self.overwrite(0, WINDOW_BYTES / 4);
                self.end(None);
            }
            _ => {
                let (variable, base, may_vary) = (self.rng.usize(..self.pool), self.alias("%wave"), self.one_in(4));
                let value = self.load_from(self.function.variables[variable], &base, 1, may_vary);
                self.assign(variable, &value);
            }
        }
        Some(())
    }

    fn dword_of(&mut self, base: &str, index: u32) -> String {
        self.emit(format!("getelementptr inbounds i32, ptr addrspace(1) {base}, i32 {index}"))
    }

    /// Writes to one of the wave's dwords from `start` up to `end`, in any way that there is.
    fn overwrite(&mut self, start: u32, end: u32) {
        let (value, base, index) = (self.scalar(), self.alias("%wave"), self.rng.u32(start..end));
        let (place, abilities) = (format!("ptr addrspace(1) {}", self.dword_of(&base, index)), self.plan.abilities);
        let write = match self.rng.u8(..14) {
            0 | 1 if !abilities.is_r600() => {
                let resource = self.resource(&base, 1, 0, WAVE_BYTES);
                let operands = format!("i32 {value}, {resource}, i32 {}, i32 0, i32 0", 4 * index);
                format!("call void @llvm.amdgcn.raw.ptr.buffer.store.i32({operands})")
            }
            2 if abilities.has_flat_pointers() => {
                format!("store i32 {value}, ptr {}, align 4", self.emit(format!("addrspacecast {place} to ptr")))
            }
            3 if self.plan.signatures.len() > 1 => format!("call void @put({place}, i32 {value})"),
            4 => format!("%~{} = atomicrmw xchg {place}, i32 {value} monotonic", self.statement.lines.len()),
            5 => {
                let byte = self.emit(format!("trunc i32 {value} to i8"));
                format!("call void @llvm.memset.p1.i32({place}, i8 {byte}, i32 {}, i1 false)", self.rng.u32(1..=4))
            }
            6 => format!("store atomic i32 {value}, {place} monotonic, align 4"),
            _ => format!("store i32 {value}, {place}, align 4"),
        };
        self.perform(write);
    }

    /// Loads more than the scalar registers hold, overwrites some of it, and only then uses it.
    pub(super) fn drain(&mut self) {
        const HALF: u32 = WAVE_BYTES / 8;
        let dwords = if self.plan.abilities.gcn.is_some() { self.pick(&[16, 48, 64, HALF]) } else { 16 };
        let ty = Ty { lanes: self.pick(&[dwords / 16, 4, 16, dwords]), ..Ty::I32 };
        let starts: Vec<_> = (0..dwords).step_by(ty.lanes as usize).take(16).collect();
        let loads = starts.iter().map(|&start| {
            let place = self.dword_of("%wave", start);
            (start, self.emit(format!("load {ty}, ptr addrspace(1) {place}, align 4")))
        });
        let mut loaded: Vec<_> = loads.collect();
        for _ in 0..self.rng.u32(1..4) {
            let start = self.pick(&starts);
            self.overwrite(start, start + ty.lanes);
        }
        if self.rng.bool() {
            self.rng.shuffle(&mut loaded);
        }
        for (start, value) in loaded {
            let place = self.dword_of("%wave", HALF + start);
            self.perform(format!("store {ty} {value}, ptr addrspace(1) {place}, align 4"));
        }
        self.end(None);
    }
}
