//! Lowers the demand on one register file to what the file has, and leaves the function in SSA form. It follows Braun
//! and Hack, "Register spilling and live-range splitting for SSA-form programs" (2009).
//!
//! One walk over the blocks follows which values are *resident* in registers. Where there are too many, the one whose
//! next use is furthest goes. Each reload gives its value a new *name*, and phis join the names where paths meet. A
//! spilled value is stored once, and a constant is rematerialised instead.

mod evict;
mod loops;
mod next_use;
mod rematerialise;
mod rewrite;
mod stores;
mod to_accumulators;

pub use rematerialise::rematerialise;
pub use to_accumulators::move_slots_to_accumulators;

use super::liveness::{Gap, Liveness};
use crate::machine::{Bank, BlockId, Function, Incoming, Instruction, Kind, Span, Vreg};
use cranelift_entity::EntityRef;
use evict::Among;
use loops::LoopSummary;
use next_use::NextUses;
use smallvec::SmallVec;
use wavelift_isa::{Form, SideTable, Slot, Target, ValueType, op};

/// How many instructions are searched for further reloads, how many values may make way for those, and how many
/// registers they leave free.
const LOOKAHEAD: usize = 200;
const MOST_EARLY_EVICTIONS: u32 = 12;
const LEFT_FOR_RESULTS: usize = 4;
const SHORTEST_LEAD: u32 = 8;
/// For so many instructions after its load a value is evicted last, so that the loads that follow can start.
const LOAD_SHELTER: u32 = 16;

/// How many registers values may take.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub anywhere: u32,
    pub across_calls: u32,
}

#[derive(Clone, Copy)]
struct Resident {
    value: Vreg,
    name: Vreg,
    next_use: u32,
    /// The gap from which the next use has yet to be looked for.
    stale_from: Option<Gap>,
    /// Up to this gap its load is under way, and a store would have to wait for that.
    arrival: Gap,
    /// See [`Spiller::weight`].
    weight: u8,
}

/// What is known about a register of the function as it came.
#[derive(Clone, Copy, Default)]
struct Value {
    /// Its place among the residents.
    resident_index: Option<u16>,
    constant: Option<u32>,
    /// A reload would not bring back the lanes that are read.
    is_read_in_waiting_lanes: bool,
    /// Which dword of its defining operand it is.
    dword: u8,
    /// Where it first lost its register while it was still live, and its name then.
    first_eviction: Option<(Gap, Vreg)>,
    last_evicted: Gap,
    /// The gap after the last instruction that read it, and whether it gives up its register there.
    read_before: Gap,
    leaves: bool,
}

impl Value {
    fn is_read_at(&self, gap: Gap) -> bool {
        self.read_before == gap + 1
    }

    fn is_leaving_at(&self, gap: Gap) -> bool {
        self.is_read_at(gap) && self.leaves
    }
}

#[derive(Clone, Copy)]
struct Reload {
    gap: Gap,
    value: Vreg,
    name: Vreg,
    /// It stands for a phi, so it comes before all else in its block.
    at_top: bool,
}

/// A new name that a value has from the start of a block.
#[derive(Clone, Copy)]
struct Join {
    block: BlockId,
    value: Vreg,
    name: Vreg,
}

struct Spiller<'a> {
    function: &'a mut Function,
    liveness: &'a Liveness,
    target: &'a Target,
    bank: Bank,
    limit: Limit,
    next_uses: NextUses,
    /// Those of the loops that are still to come, the next last.
    loops: Vec<LoopSummary>,
    values: Vec<Value>,
    residents: Vec<Resident>,
    /// Those that the instruction at hand reads, and that give up their registers to it.
    leaving: Vec<Vreg>,
    /// The values and their names at the end of each block, in the order of the values.
    exits: Vec<Span>,
    exit_names: Vec<(Vreg, Vreg)>,
    /// What each name has turned out to be another word for, or the name itself.
    aliases: Vec<Vreg>,
    reloads: Vec<Reload>,
    joins: Vec<Join>,
    /// The names given at the tops of the loops that are still open.
    open: Vec<Join>,
    /// The function's own phis that get no register.
    phis_in_memory: Vec<Vreg>,
}

pub fn spill(function: &mut Function, liveness: &Liveness, bank: Bank, limit: Limit, target: &Target) {
    let mut spiller = Spiller {
        next_uses: NextUses::new(function, liveness, bank),
        loops: loops::summarise(function, liveness, bank, limit, target),
        values: describe_values(function, target),
        aliases: function.banks.keys().collect(),
        function,
        liveness,
        target,
        bank,
        limit,
        residents: Vec::new(),
        leaving: Vec::new(),
        exits: Vec::new(),
        exit_names: Vec::new(),
        reloads: Vec::new(),
        joins: Vec::new(),
        open: Vec::new(),
        phis_in_memory: Vec::new(),
    };
    for block in spiller.function.blocks.keys() {
        spiller.enter(block);
        for (gap, at) in (liveness.first_gap(block)..).zip(spiller.function.blocks[block].instructions.range()) {
            spiller.step(block, gap, at);
        }
        spiller.leave(block);
    }
    spiller.rewrite();
}

fn describe_values(function: &Function, target: &Target) -> Vec<Value> {
    let mut values = vec![Value::default(); function.banks.len()];
    for block in function.blocks.keys() {
        for instruction in function.instructions_of(block) {
            let bits = constant_result(instruction, &function.side_table, target);
            for mention in function.definitions(instruction) {
                let constant = bits.map(|bits| bits.unbounded_shr(32 * u32::from(mention.index)) as u32);
                values[mention.vreg.index()] = Value { constant, dword: mention.index, ..Value::default() };
            }
        }
    }
    function.read_in_waiting_lanes.iter().for_each(|vreg| values[vreg.index()].is_read_in_waiting_lanes = true);
    values
}

/// The bits that an instruction gives, if all that it does is to give them.
pub fn constant_result(instruction: &Instruction, table: &SideTable, target: &Target) -> Option<u64> {
    let inst = &instruction.inst;
    let ty = match (instruction.kind, inst.op) {
        (Kind::Undefined, _) => return Some(0),
        (Kind::Real, op::S_MOV_B32 | op::V_MOV_B32 | op::V_ACCVGPR_WRITE_B32) => ValueType::B32,
        (Kind::Real, op::S_MOV_B64 | op::V_MOV_B64) => ValueType::B64,
        _ => return None,
    };
    let is_plain = matches!(inst.form, Form::Native | Form::Vop3) && !instruction.pinned;
    let is_wide = inst.src[0] == Slot::LITERAL64;
    let bits = if is_wide { Some(table.modifiers(inst).literal64()) } else { inst.source(0).constant_bits(ty, target) };
    bits.filter(|_| is_plain && !instruction.definitions.is_empty())
}

impl Spiller<'_> {
    fn enter(&mut self, block: BlockId) {
        let gap = self.liveness.first_gap(block);
        while let Some(resident) = self.residents.pop() {
            self.values[resident.value.index()].resident_index = None;
        }
        let predecessors = self.function.blocks[block].predecessors(self.bank.graph());
        let forward: SmallVec<[BlockId; 4]> = predecessors.iter().copied().filter(|&from| from < block).collect();
        // What a cold block has evicted is reloaded on its way back.
        let is_cold = |block: BlockId| self.function.blocks[block].is_cold;
        let Some(&first) = forward.iter().min_by_key(|&&from| is_cold(from)) else { return };
        let detours: SmallVec<[bool; 4]> = forward.iter().map(|&from| is_cold(from) && !is_cold(first)).collect();
        let around = self.liveness.flow(self.bank.graph()).innermost_loop(block).filter(|it| it.header == block);

        'values: for at in self.exits[first.index()].range() {
            let (value, name) = self.exit_names[at];
            if !self.liveness.is_live(value, gap) {
                continue;
            }
            let (mut name, mut is_alike) = (self.resolve(name), true);
            for (&from, &is_detour) in forward.iter().zip(&detours) {
                if self.exits[from.index()] == self.exits[first.index()] {
                    continue;
                }
                let other = self.name_at_exit(from, value);
                if other.is_none() && !is_detour {
                    continue 'values;
                }
                is_alike &= other == Some(name);
            }
            if !is_alike {
                name = self.new_name();
                self.joins.push(Join { block, value, name });
            }
            self.admit(value, name, gap);
        }
        for at in self.function.blocks[block].phis.range() {
            let phi = self.function.phis[at];
            if self.function.banks[phi.result] != self.bank {
                continue;
            }
            let is_at_hand = |(&from, incoming): (&BlockId, &Incoming)| match *incoming {
                Incoming::Register(value) => self.name_at_exit(from, value).is_some(),
                _ => true,
            };
            if around.is_some() || forward.iter().zip(self.function.incoming_of(&phi)).any(is_at_hand) {
                self.admit(phi.result, phi.result, gap);
                if self.residents.len() > self.limit.anywhere as usize {
                    self.evict_furthest(block, gap, Among::All);
                }
            } else {
                self.phis_in_memory.push(phi.result);
            }
        }
        if let Some(around) = around {
            self.open_loop(around);
        }
    }

    fn step(&mut self, block: BlockId, gap: Gap, at: usize) {
        let Instruction { uses, definitions, .. } = self.function.instructions[at];
        let mut stalls = false;
        for mention in uses.range() {
            let value = self.function.mentions[mention].vreg;
            if self.function.banks[value] != self.bank || self.values[value.index()].is_read_at(gap) {
                continue;
            }
            let state = &mut self.values[value.index()];
            (state.read_before, state.leaves) = (gap + 1, false);
            if state.resident_index.is_none() {
                stalls |= self.bank != Bank::Scalar && state.constant.is_none();
                self.reload_at(value, gap);
            }
            self.resident_mut(value).stale_from = Some(gap + 1);
            if !self.liveness.is_live(value, gap + 1) {
                self.let_leave(value);
            }
        }
        if stalls {
            self.reload_ahead(block, gap, at);
        }
        self.evict_for(at, block, gap);
        for mention in &mut self.function.mentions[uses.range()] {
            if let Some(index) = self.values[mention.vreg.index()].resident_index {
                mention.vreg = self.residents[usize::from(index)].name;
            }
        }
        (0..self.leaving.len()).for_each(|at| self.evict(self.leaving[at], gap));
        self.leaving.clear();
        let is_load = self.function.instructions[at].inst.op.info().category.is_vmem();
        for mention in definitions.range() {
            let value = self.function.mentions[mention].vreg;
            if self.function.banks[value] == self.bank && self.liveness.is_used(value) {
                self.admit(value, value, gap + 1);
                if is_load {
                    self.resident_mut(value).arrival = gap + LOAD_SHELTER;
                }
            }
        }
    }

    fn reload_at(&mut self, value: Vreg, gap: Gap) {
        let name = self.new_name();
        self.reloads.push(Reload { gap, value, name, at_top: false });
        self.admit(value, name, gap);
    }

    /// Reloads what the next instructions will need as well, so that the wave waits once for all.
    fn reload_ahead(&mut self, block: BlockId, gap: Gap, at: usize) {
        let later = at + 1..(self.function.blocks[block].instructions.end as usize).min(at + LOOKAHEAD);
        let mut evictions = 0;
        for (needed, at) in (gap + 1..).zip(later) {
            let may_evict = evictions < MOST_EARLY_EVICTIONS;
            for mention in self.function.instructions[at].uses.range() {
                let value = self.function.mentions[mention].vreg;
                let Value { resident_index: None, constant: None, .. } = self.values[value.index()] else { continue };
                if self.function.banks[value] != self.bank || !self.liveness.is_live(value, gap) {
                    continue;
                }
                if self.residents.len() + LEFT_FOR_RESULTS >= self.limit.anywhere as usize {
                    let victim = if may_evict { self.furthest(block, gap, Among::Unread) } else { None };
                    // It makes way only for what is needed well before it.
                    let lead = (SHORTEST_LEAD + needed - gap).min(LOOKAHEAD as u32 / 2);
                    let Some(victim) = victim.filter(|it| it.next_use >= needed + lead) else { return };
                    self.evict_tuple(victim, gap, Among::Unread);
                    evictions += 1;
                }
                self.reload_at(value, gap);
            }
        }
    }

    fn leave(&mut self, block: BlockId) {
        let start = self.exit_names.len();
        self.exit_names.extend(self.residents.iter().map(|resident| (resident.value, resident.name)));
        // They were in order at the block's top, and most have kept their places.
        self.exit_names[start..].sort_by_key(|&(value, _)| value);
        match self.exits.last() {
            Some(&previous) if self.exit_names[previous.range()] == self.exit_names[start..] => {
                self.exit_names.truncate(start);
                self.exits.push(previous);
            }
            _ => self.exits.push(Span::new(start..self.exit_names.len())),
        }
        self.close_loop(block);
    }

    #[inline]
    fn admit(&mut self, value: Vreg, name: Vreg, gap: Gap) {
        self.values[value.index()].resident_index = Some(self.residents.len() as u16);
        let weight = self.weight(value, name);
        self.residents.push(Resident { value, name, next_use: 0, stale_from: Some(gap), arrival: 0, weight });
    }

    fn resident_mut(&mut self, value: Vreg) -> &mut Resident {
        &mut self.residents[self.values[value.index()].resident_index.map_or(usize::MAX, usize::from)]
    }

    fn new_name(&mut self) -> Vreg {
        let name = self.function.banks.push(self.bank);
        self.aliases.push(name);
        name
    }

    fn resolve(&self, mut name: Vreg) -> Vreg {
        while self.aliases[name.index()] != name {
            name = self.aliases[name.index()];
        }
        name
    }

    fn name_at_exit(&self, block: BlockId, value: Vreg) -> Option<Vreg> {
        let names = &self.exit_names[self.exits[block.index()].range()];
        names.binary_search_by_key(&value, |&(value, _)| value).ok().map(|at| self.resolve(names[at].1))
    }
}
