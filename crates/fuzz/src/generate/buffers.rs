//! Accesses through buffer resources, to bytes that plain accesses reach too, and loads into LDS.

use super::Generator;
use crate::program::{SHARED_BYTES, WINDOW_BYTES};
use crate::types::Ty;
use wavelift_isa::{Feature, op};

impl Generator<'_> {
    /// With its type. The last dword asks for plain dwords, and from GFX10 on says what a range check looks at.
    pub(super) fn resource(&mut self, base: &str, space: u32, stride: u32, records: u32) -> String {
        let rest = match (self.plan.abilities.has(Feature::UnifiedFormats), stride) {
            (false, _) => 0x2_7000,
            (true, 0) => 0x3101_4000,
            (true, _) => 0x1101_4000,
        };
        let operands = format!("ptr addrspace({space}) {base}, i16 {stride}, i64 {records}, i32 {rest}");
        let resource =
            self.emit(format!("call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p{space}({operands})"));
        format!("ptr addrspace(8) {resource}")
    }

    /// Whether the access is `raw` or `struct`, its resource, and its index and offsets. It has `bytes` within the
    /// work-item's window, unless it `may_miss` the range.
    fn buffer_place(&mut self, bytes: u32, may_miss: bool) -> (&'static str, String, String) {
        let (align, items) = (bytes.next_power_of_two().min(8), self.plan.work_items);
        let (is_cut, reach) = (may_miss && self.one_in(3), self.pick(&[16, WINDOW_BYTES - 32 - bytes]));
        let mut offset = (self.rng.u32(..=reach) & !(align - 1)).to_string();
        if self.rng.bool() {
            let index = self.operand(Ty::I32);
            let varying = self.emit(format!("and i32 {index}, {}", 15 & !(align - 1)));
            offset = self.emit(format!("add i32 {varying}, {offset}"));
        }
        // Processors differ in whether a range check counts the scalar offset.
        let scalar_offset = match self.rng.u8(..4) {
            _ if is_cut => "0".to_owned(),
            0 => "8".to_owned(),
            1 => {
                let number = if self.one_in(4) { self.operand(Ty::I32) } else { self.scalar() };
                self.emit(format!("and i32 {number}, 8"))
            }
            _ => "0".to_owned(),
        };
        let mut records = |all: u32, step: u32| if is_cut { self.rng.u32(..all / step) * step } else { all };
        let [own_bytes, all_bytes] = [records(WINDOW_BYTES / 2, 8) * 2, records(items * WINDOW_BYTES, 16)];
        let own_bytes = if is_cut && bytes > 8 { own_bytes + 4 } else { own_bytes };
        let resource = match self.rng.u8(..5) {
            // A resource of its own for each lane.
            choice if choice == 0 || !self.is_kernel() => self.resource("%global", 1, 0, own_bytes),
            1 => {
                // GFX8 and CDNA5 count these records in bytes.
                let counts_bytes = [Feature::ByteCountedRecords, Feature::WideBufferRecords]
                    .into_iter()
                    .any(|it| self.plan.abilities.has(it));
                let records = if counts_bytes { items * WINDOW_BYTES } else { all_bytes / WINDOW_BYTES };
                let resource = self.resource("%group", 1, WINDOW_BYTES, records);
                return ("struct", resource, format!("i32 %id, i32 {offset}, i32 {scalar_offset}"));
            }
            _ => {
                let start = self.emit(format!("mul i32 %id, {WINDOW_BYTES}"));
                offset = self.emit(format!("add i32 {start}, {offset}"));
                self.resource("%group", 1, 0, all_bytes)
            }
        };
        if may_miss && self.one_in(4) {
            let is_masked = self.operand(Ty::I1);
            offset = self.emit(format!("select i1 {is_masked}, i32 {}, i32 {offset}", i32::MIN));
        }
        ("raw", resource, format!("i32 {offset}, i32 {scalar_offset}"))
    }

    pub(super) fn buffer_access(&mut self) -> Option<()> {
        self.plan.abilities.gcn?;
        let fits =
            |ty: Ty| ty.bits().is_power_of_two() && ty.bits() >= 8 && matches!(ty.bytes(), 1 | 2 | 4 | 8 | 12 | 16);
        let choice = self.rng.u8(..10);
        if choice == 0 && self.load_into_lds().is_some() {
            return Some(());
        }
        let variable = self.variable(|ty| if choice < 4 { ty == Ty::I32 || ty == Ty::int(64) } else { fits(ty) })?;
        let ty = self.function.variables[variable];
        let suffix = ty.suffix();
        if choice == 1 {
            let (resource, index) = (self.resource("%table", 4, 0, SHARED_BYTES), self.operand(Ty::I32));
            let number = self.emit(format!("ptrtoint {resource} to i128"));
            let dwords = self.emit(format!("bitcast i128 {number} to <4 x i32>"));
            let index = if self.rng.bool() { self.scalar() } else { index };
            let offset = self.emit(format!("and i32 {index}, {}", 2 * SHARED_BYTES - 8));
            self.emit(format!(
                "call {ty} @llvm.amdgcn.s.buffer.load.{suffix}(<4 x i32> {dwords}, i32 {offset}, i32 0)"
            ));
            self.end(Some(variable));
            return Some(());
        }
        let (kind, resource, offsets) = self.buffer_place(ty.bytes(), true);
        let (name, place, data) =
            (format!("@llvm.amdgcn.{kind}.ptr.buffer"), format!("{resource}, {offsets}, i32 0"), self.operand(ty));
        match choice {
            0..4 => {
                let operation = self.pick(&["swap", "add", "sub", "smin", "umax", "xor", "inc", "dec", "cmpswap"]);
                let expected = match operation {
                    "cmpswap" => format!("{ty} {}, ", self.emit(format!("call {ty} {name}.load.{suffix}({place})"))),
                    _ => String::new(),
                };
                self.emit(format!("call {ty} {name}.atomic.{operation}.{suffix}({ty} {data}, {expected}{place})"));
            }
            4..7 => _ = self.emit(format!("call {ty} {name}.load.{suffix}({place})")),
            _ => {
                let data = self.settled(ty, &data);
                self.perform(format!("call void {name}.store.{suffix}({ty} {data}, {place})"));
                self.load_from(ty, "%global", 1, true);
            }
        }
        self.end(Some(variable));
        Some(())
    }

    /// Each lane's bytes go to its place in the wave's part of `@stage`, and are read back from there.
    fn load_into_lds(&mut self) -> Option<()> {
        let abilities = self.plan.abilities;
        (self.is_kernel() && abilities.has(Feature::GlobalLoadIntoLds)).then_some(())?;
        let widest = if abilities.has_op(op::GLOBAL_LOAD_LDS_DWORDX4) { 16 } else { 4 };
        let (bytes, both) = (self.pick(&[1, 2, 4, 4, widest]), self.pick(&[0, 0, 16]));
        let stage = self.emit("getelementptr [32 x i8], ptr addrspace(3) @stage, i32 %first".to_owned());
        let destination = format!("ptr addrspace(3) {stage}, i32 {bytes}");
        let how = self.pick(&["", "", ".async"]);
        let call = if how.is_empty() && self.one_in(4) {
            format!("load.to.lds.p1(ptr addrspace(1) %global, {destination}")
        } else if self.rng.bool() {
            format!("global.load{how}.lds(ptr addrspace(1) %global, {destination}")
        } else {
            let (kind, resource, offsets) = self.buffer_place(bytes + 16, false);
            format!("{kind}.ptr.buffer.load{how}.lds({resource}, {destination}, {offsets}")
        };
        self.perform(format!("call void @llvm.amdgcn.{call}, i32 {both}, i32 0)"));
        if !how.is_empty() {
            self.perform("call void @llvm.amdgcn.asyncmark()".to_owned());
            self.perform("call void @llvm.amdgcn.wait.asyncmark(i16 0)".to_owned());
        }
        let (lane, variable) = (self.lane_number(), self.variable(|ty| ty == Ty::I32));
        let (stride, last) = (bytes.max(4), both + bytes.max(4) - 4);
        let place =
            self.emit(format!("getelementptr [{stride} x i8], ptr addrspace(3) {stage}, i32 {lane}, i32 {last}"));
        let dword = self.emit(format!("load i32, ptr addrspace(3) {place}, align 4"));
        self.masked(Ty::I32, &dword, 8 * bytes);
        self.end(variable);
        Some(())
    }
}
