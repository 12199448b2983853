//! Sets up a wave as the hardware does: from the kernel descriptor alone. Whatever it does not ask for is garbage.

use wavelift_isa::{Feature, Reg, Target};
use wavelift_object::Field;
use wavelift_object::load::Kernel;

use crate::access::scratch_resource;
use crate::bits::ones;
use crate::garbage::{GARBAGE_ROWS, garbage};
use crate::memory::{HIDDEN_PRIVATE_BASE, SCRATCH_BASE, flat_scratch_base};
use crate::mode::Mode;
use crate::program::Program;
use crate::runtime::Environment;
use crate::wave::{State, Wave};

/// With preloaded arguments, the code starts with this many bytes for firmware that cannot preload.
const PRELOAD_PROLOGUE: u64 = 256;

/// The coordinates of the `index`th element of a box, with X running fastest.
pub fn coordinates(index: u64, extents: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extents.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

/// Where a workgroup lies. In a launch without clusters, each counts as a cluster of one.
#[derive(Clone, Copy)]
pub struct Position {
    pub cluster: [u32; 3],
    /// The workgroups of a cluster.
    pub extents: [u32; 3],
    /// Its number among those.
    pub rank: u8,
}

impl Position {
    fn in_cluster(self) -> [u32; 3] {
        coordinates(self.rank.into(), self.extents)
    }

    pub fn workgroup(self) -> [u32; 3] {
        let within = self.in_cluster();
        std::array::from_fn(|axis| self.cluster[axis] * self.extents[axis] + within[axis])
    }

    /// Four bits each: its coordinates in the cluster, the greatest of those, and the greatest rank.
    fn ttmp6(self) -> u32 {
        let greatest = self.extents.into_iter().chain([self.extents.iter().product()]).map(|count| count - 1);
        self.in_cluster().into_iter().chain(greatest).zip(0..).map(|(value, place)| value << (4 * place)).sum()
    }
}

pub struct Starter<'a> {
    kernel: &'a Kernel,
    environment: &'a Environment<'a>,
    program: &'a Program,
    /// What all waves have in common.
    scalars: [u32; Reg::V0.0 as usize],
    mode: Mode,
    work_items: Vec<[u32; 3]>,
}

impl<'a> Starter<'a> {
    pub fn new(kernel: &'a Kernel, environment: &'a Environment<'a>, program: &'a Program) -> Self {
        let size = environment.workgroup_size() as u64;
        let work_items = (0..size).map(|index| coordinates(index, environment.block)).collect();
        let scalars = std::array::from_fn(garbage);
        let mut starter = Self { kernel, environment, program, scalars, mode: Mode::default(), work_items };
        let user = starter.user_sgprs();
        starter.scalars[..user.len()].copy_from_slice(&user);
        if let Some(table) = crate::drivers::global_table(&program.image) {
            starter.scalars[0] = table;
        }
        // Before GFX9 M0 limits LDS addresses, and large garbage would hide that it was never set.
        if starter.target().has(Feature::LdsBoundsInM0) {
            starter.scalars[usize::from(Reg::M0.0)] = 0;
        }
        starter.mode = starter.initial_mode();
        starter
    }

    fn target(&self) -> &Target {
        &self.program.target
    }

    fn get(&self, field: Field) -> u32 {
        self.kernel.descriptor.get(self.target(), field)
    }

    pub fn waves(&self) -> usize {
        self.work_items.len().div_ceil(self.target().wave_size() as usize)
    }

    /// `None` where the descriptor has no count.
    pub fn named_barriers(&self) -> Option<usize> {
        self.target().has(Feature::NamedBarriers).then(|| 4 * self.get(Field::NamedBarrierCount) as usize)
    }

    pub fn work_item(&self, wave: &Wave, lane: usize) -> Option<[u32; 3]> {
        self.work_items.get(wave.index * wave.lanes + lane).copied()
    }

    fn initial_mode(&self) -> Mode {
        let fields = [
            (Field::RoundMode32, Mode::ROUNDING),
            (Field::RoundMode16And64, Mode::ROUNDING + 2),
            (Field::DenormMode32, Mode::DENORMALS),
            (Field::DenormMode16And64, Mode::DENORMALS + 2),
            (Field::Dx10Clamp, Mode::DX10_CLAMP),
            (Field::IeeeMode, Mode::IEEE),
            (Field::Fp16Overflow, Mode::FP16_OVERFLOW),
        ];
        Mode(fields.into_iter().map(|(field, position)| self.get(field) << position).sum())
    }

    fn user_sgprs(&self) -> Vec<u32> {
        let (environment, mut values) = (self.environment, Vec::new());
        for (field, dwords) in Field::USER_SGPRS.into_iter().filter(|&(field, _)| self.get(field) != 0) {
            let value: u128 = match field {
                Field::PrivateSegmentBuffer => scratch_resource(SCRATCH_BASE, self.target()),
                Field::DispatchPtr => environment.packet_address.into(),
                Field::QueuePtr => environment.queue_address.into(),
                Field::KernargSegmentPtr => environment.kernarg_address.into(),
                Field::FlatScratchInit if !self.target().has(Feature::ApertureRegisters) => {
                    u128::from(SCRATCH_BASE - HIDDEN_PRIVATE_BASE) | u128::from(environment.scratch_bytes) << 32
                }
                Field::FlatScratchInit => SCRATCH_BASE.into(),
                Field::PrivateSegmentSize => environment.scratch_bytes.into(),
                _ => 0,
            };
            values.extend((0..dwords).map(|dword| (value >> (32 * dword)) as u32));
        }
        let arguments = environment.kernargs.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword));
        let preloaded = arguments.skip(self.get(Field::KernargPreloadOffset) as usize);
        values.extend(preloaded.take(self.get(Field::KernargPreloadLength) as usize));
        values
    }

    /// `number` is that of the workgroup in the whole grid.
    pub fn start(&self, wave: &mut Wave, position: Position, number: u64) {
        // All firmware for processors with clusters can preload.
        let preloads = self.get(Field::KernargPreloadLength) != 0 && !self.target().has(Feature::Clusters);
        wave.pc = self.kernel.entry + if preloads { PRELOAD_PROLOGUE } else { 0 };
        (wave.state, wave.mode, wave.scalars) = (State::Running, self.mode, self.scalars);
        (wave.steps, wave.arrivals, wave.passages, wave.exceptions) = (0, 0, 0, 0);
        (wave.scc, wave.indexing) = (wave.index.is_multiple_of(2), false);
        wave.pending.reset();
        wave.scratch.reset();
        wave.arriving.clear();
        (wave.vgpr_msb, wave.cluster_rank) = (0, None);
        if self.environment.cluster.is_some() && self.target().has(Feature::Clusters) {
            wave.cluster_rank = Some(position.rank);
            wave.scalars[usize::from(Reg::ttmp(6).0)] = position.ttmp6();
        }
        if self.target().has(Feature::GloballyAddressableScratch) {
            wave.set_pair(Reg::FLAT_SCRATCH_BASE, flat_scratch_base(number, wave.index));
        }
        self.set_system_sgprs(wave, position.cluster);
        self.set_vector_registers(wave);
    }

    fn set_system_sgprs(&self, wave: &mut Wave, [x, y, z]: [u32; 3]) {
        const WAVE_NUMBER_IN_TTMP8: u32 = 25;
        let (architected, has_scratch) =
            (self.target().has(Feature::ArchitectedSgprs), self.get(Field::EnablePrivateSegment) != 0);
        let scratch_is_architected = self.target().has(Feature::ArchitectedFlatScratch);
        let inputs = [
            (self.get(Field::WorkgroupIdX) != 0 && !architected, x),
            (self.get(Field::WorkgroupIdY) != 0 && !architected, y),
            (self.get(Field::WorkgroupIdZ) != 0 && !architected, z),
            (self.get(Field::WorkgroupInfo) != 0, u32::from(wave.index == 0) << 31 | self.waves() as u32),
            (has_scratch && !scratch_is_architected, wave.scratch.wave_offset),
        ];
        let enabled = inputs.into_iter().filter_map(|(enabled, value)| enabled.then_some(value));
        let slots = wave.scalars.iter_mut().skip(self.get(Field::UserSgprCount) as usize);
        slots.zip(enabled).for_each(|(slot, value)| *slot = value);
        if architected {
            let mut set = |ttmp, value| wave.scalars[usize::from(Reg::ttmp(ttmp).0)] = value;
            set(9, x);
            if self.get(Field::WorkgroupIdY) | self.get(Field::WorkgroupIdZ) != 0 {
                set(7, y & 0xffff | (z * self.get(Field::WorkgroupIdZ)) << 16);
            }
            set(8, (wave.index as u32) << WAVE_NUMBER_IN_TTMP8);
        }
        if has_scratch && scratch_is_architected {
            wave.set_pair(Reg::FLAT_SCRATCH, wave.scratch.base());
        }
    }

    fn set_vector_registers(&self, wave: &mut Wave) {
        let allowance = &self.program.allowance;
        let registers = (0..allowance.vgprs as u16).map(Reg::vgpr).chain((0..allowance.agprs as u16).map(Reg::agpr));
        registers.zip(GARBAGE_ROWS.iter().cycle()).for_each(|(reg, noise)| *wave.row_mut(reg) = *noise);
        let work_items = &self.work_items[wave.index * wave.lanes..];
        let work_items = &work_items[..work_items.len().min(wave.lanes)];
        wave.set_pair(Reg::EXEC, ones(work_items.len() as u32));
        let axes = (self.get(Field::WorkitemId) as usize + 1).min(3);
        let packed = self.target().has(Feature::PackedTid);
        for (lane, ids) in work_items.iter().enumerate() {
            if packed {
                wave.row_mut(Reg::V0)[lane] = (0..axes).map(|axis| ids[axis] << (10 * axis)).sum();
            } else {
                (0..axes).for_each(|axis| wave.row_mut(Reg::vgpr(axis as u16))[lane] = ids[axis]);
            }
        }
    }
}
