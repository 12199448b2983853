//! How a function reaches its private memory, and how an entry point sets that up under each runtime.

use super::Setup;
use wavelift_isa::{Feature, Generation, HwReg, Inst, Operand, Reg, Target, op, slot};

const FLAT_SCRATCH_HARDWARE_REGISTERS: [u8; 2] = [20, 21];
/// The lower of the two bits in a resource's last dword that give the number of lanes which take turns.
const INDEX_STRIDE: u32 = 21;
/// The bits of a resource's second dword that belong to its address.
const ADDRESS_BITS: i32 = 0xffff;

/// How private memory is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scratch {
    /// By `scratch_` instructions. The stack and frame pointers count the bytes of one lane.
    Instructions,
    /// By buffer instructions, through a resource in four SGPRs that nothing else may use. The stack and frame pointers
    /// count the bytes of the whole wave, while a private pointer counts those of one lane.
    Buffer { resource: Reg },
}

impl Scratch {
    pub fn of(target: &Target) -> Self {
        if target.has(Feature::ArchitectedFlatScratch) {
            Self::Instructions
        } else {
            Self::Buffer { resource: Reg::sgpr(0) }
        }
    }

    /// What the stack pointer moves by for each byte of a lane's frame.
    pub fn pointer_scale(self, target: &Target) -> u32 {
        if self == Self::Instructions { 1 } else { target.wave_size() }
    }
}

/// Where an entry point gets the scratch resource from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResourceSource {
    /// It arrives in its registers.
    #[default]
    Given,
    /// The driver writes its first half into the code.
    Relocations,
    /// That half is in the first two SGPRs.
    FirstSgprs,
    /// They hold the address of that half.
    BehindFirstSgprs,
    /// It is at this offset in PAL's global table. The upper half of that address is the code's, unless it is stated.
    GlobalTable { low: Reg, high: Option<u32>, offset: i32 },
}

/// Whether flat instructions can reach private memory where no input says how. Before GFX9 they want an offset from a
/// base that no code knows.
pub(super) fn can_derive_flat_scratch(target: &Target) -> bool {
    !target.has(Feature::FlatAddressSpace) || target.has(Feature::ApertureRegisters)
}

fn one(reg: Reg) -> Operand {
    Operand::reg(reg, 1)
}

fn copy(to: Reg, from: Operand) -> Inst {
    Inst::with_operands(op::S_MOV_B32, &[one(to)], &[from])
}

/// The moves that make the second half of the scratch resource.
pub fn resource_format(resource: Reg, target: &Target) -> [Inst; 2] {
    const ADD_LANE_ID: u32 = 1 << 23;
    let index_stride = (target.wave_size().ilog2() - 3) << INDEX_STRIDE;
    let format = match target.generation() {
        // Elements of four bytes, and before GFX8 a data format that is not zero.
        Generation::Gfx6 | Generation::Gfx7 => 1 << 19 | 0xf000,
        Generation::Gfx8 => 1 << 19,
        Generation::Gfx9 => 0,
        // No range check, the resource level that must be set, and 32-bit floats.
        Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => 3 << 28 | 1 << 24 | 22 << 12,
    };
    let last = Operand::Literal(ADD_LANE_ID | index_stride | format);
    [copy(resource.plus(2), Operand::integer(-1)), copy(resource.plus(3), last)]
}

impl ResourceSource {
    fn fetch(self, resource: Reg, target: &Target) -> Vec<Inst> {
        let (pair, first) = (Operand::reg(resource, 2), Operand::reg(Reg::sgpr(0), 2));
        let load = |op, dwords, address, offset| {
            let mut load = Inst::with_operands(op, &[Operand::reg(resource, dwords)], &[]);
            (load.src[slot::BASE], load.mods.offset) = (address, offset);
            load
        };
        let with_format = |first| [first].into_iter().chain(resource_format(resource, target)).collect();
        match self {
            Self::Given | Self::Relocations => Vec::new(),
            Self::FirstSgprs => with_format(Inst::with_operands(op::S_MOV_B64, &[pair], &[first])),
            Self::BehindFirstSgprs => with_format(load(op::S_LOAD_B64, 2, first, 0)),
            Self::GlobalTable { low, high, offset } => {
                let high = match high {
                    Some(bits) => copy(resource.plus(1), Operand::integer(bits as i32)),
                    None => Inst::with_operands(op::S_GETPC_B64, &[pair], &[]),
                };
                let mut code = vec![high, copy(resource, one(low)), load(op::S_LOAD_B128, 4, pair, offset)];
                // The table's is for waves of 64 lanes.
                if target.wave_size() == 32 {
                    let last = one(resource.plus(3));
                    code.push(Inst::with_operands(
                        op::S_AND_B32,
                        &[last],
                        &[last, Operand::integer(!(1 << INDEX_STRIDE))],
                    ));
                }
                code
            }
        }
    }
}

impl Setup {
    /// What an entry point that has scratch does before anything else. It writes only the scratch resource, the flat
    /// scratch registers, VCC and SCC, and afterwards the registers that it reads are free.
    pub fn scratch_prologue(&self, target: &Target) -> Vec<Inst> {
        let (Some(resource), Some(offset)) = (self.scratch_resource, self.wave_offset) else {
            return Vec::new();
        };
        let add_offset = |to: Reg, from: Reg| {
            let low = Inst::with_operands(op::S_ADD_U32, &[one(to)], &[one(from), one(offset)]);
            [low, Inst::with_operands(op::S_ADDC_U32, &[one(to.plus(1))], &[one(from.plus(1)), Operand::integer(0)])]
        };
        let mut code = self.resource_source.fetch(resource, target);
        if self.derives_flat_scratch {
            let address_bits = [one(resource.plus(1)), Operand::integer(ADDRESS_BITS)];
            code.push(copy(Reg::VCC, one(resource)));
            code.push(Inst::with_operands(op::S_AND_B32, &[one(Reg::VCC_HI)], &address_bits));
        }
        code.extend(add_offset(resource, resource));
        match (self.flat_scratch_init.or(self.derives_flat_scratch.then_some(Reg::VCC)), target.generation()) {
            (None, _) => {}
            // These want a lane's size, and the wave's offset in units of 256 bytes.
            (Some(init), Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8) => code.extend([
                Inst::with_operands(op::S_MOV_B32, &[one(Reg::FLAT_SCRATCH)], &[one(init.plus(1))]),
                Inst::with_operands(op::S_ADD_U32, &[one(init)], &[one(init), one(offset)]),
                Inst::with_operands(
                    op::S_LSHR_B32,
                    &[one(Reg::FLAT_SCRATCH.plus(1))],
                    &[one(init), Operand::integer(8)],
                ),
            ]),
            (Some(init), Generation::Gfx9) => code.extend(add_offset(Reg::FLAT_SCRATCH, init)),
            (Some(init), Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12) => {
                code.extend(add_offset(init, init));
                code.extend(FLAT_SCRATCH_HARDWARE_REGISTERS.into_iter().zip(0..).map(|(id, half)| {
                    let mut write = Inst::with_operands(op::S_SETREG_B32, &[], &[one(init.plus(half))]);
                    write.mods.simm16 = HwReg { id, offset: 0, size: 32 }.pack();
                    write
                }));
            }
        }
        code
    }
}
