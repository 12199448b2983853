//! Lowers the demand on one register file to what the file has, and leaves the function in SSA form. It follows Braun
//! and Hack, "Register spilling and live-range splitting for SSA-form programs".
//!
//! One walk over the blocks follows which values are *resident* in registers. Where there are too many, the one whose
//! next use is furthest goes. Each reload gives its value a new *name*, and phis join the names where paths meet. A
//! spilled value is stored once, in the block that defines it, and a constant is rematerialised instead.

mod loops;
mod next_use;
mod rewrite;

use super::demand::operand_demand;
use super::liveness::{Gap, Liveness};
use crate::machine::{Bank, BlockId, Function, Incoming, Instruction, Kind, Mention, Span, Vreg};
use cranelift_entity::EntityRef;
use loops::LoopSummary;
use next_use::NextUses;
use smallvec::SmallVec;
use wavelift_isa::{Form, Target, ValueType, op};

/// How many instructions are searched for further reloads, how many values may make way for those, and how many
/// registers they leave free.
const LOOKAHEAD: usize = 200;
const MOST_EARLY_EVICTIONS: u32 = 12;
const LEFT_FOR_RESULTS: usize = 4;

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
    /// Where it first lost its register, if that was in the block that defines it.
    evicted_in_own_block: Option<Gap>,
    last_evicted: Gap,
    /// The last search that came across it.
    mark: u32,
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
    search: u32,
    residents: Vec<Resident>,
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
        search: 0,
        residents: Vec::new(),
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
            let bits = constant_result(instruction, target);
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
pub fn constant_result(instruction: &Instruction, target: &Target) -> Option<u64> {
    let inst = &instruction.inst;
    let ty = match (instruction.kind, inst.op) {
        (Kind::Undefined, _) => return Some(0),
        (Kind::Real, op::S_MOV_B32 | op::V_MOV_B32 | op::V_ACCVGPR_WRITE_B32) => ValueType::B32,
        (Kind::Real, op::S_MOV_B64 | op::V_MOV_B64) => ValueType::B64,
        _ => return None,
    };
    let is_plain = matches!(inst.form, Form::Native | Form::Vop3) && !instruction.pinned;
    inst.src[0].constant_bits(ty, target).filter(|_| is_plain && !instruction.definitions.is_empty())
}

impl Spiller<'_> {
    fn enter(&mut self, block: BlockId) {
        let gap = self.liveness.first_gap(block);
        while let Some(resident) = self.residents.pop() {
            self.values[resident.value.index()].resident_index = None;
        }
        let predecessors = self.function.blocks[block].predecessors(self.bank.graph());
        let forward: SmallVec<[BlockId; 4]> = predecessors.iter().copied().filter(|&from| from < block).collect();
        let Some(&first) = forward.first() else { return };
        let around = self.liveness.flow(self.bank.graph()).innermost_loop(block).filter(|it| it.header == block);

        for at in self.exits[first.index()].range() {
            let (value, name) = self.exit_names[at];
            let names = forward[1..].iter().map(|&from| self.name_at_exit(from, value));
            let (everywhere, alike) = names.fold((true, true), |(everywhere, alike), other| {
                (everywhere && other.is_some(), alike && other == Some(self.resolve(name)))
            });
            if everywhere && self.liveness.is_live(value, gap) {
                let name = if alike { self.resolve(name) } else { self.new_name() };
                if !alike {
                    self.joins.push(Join { block, value, name });
                }
                self.admit(value, name, block, gap);
            }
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
                self.admit(phi.result, phi.result, block, gap);
                if self.residents.len() > self.limit.anywhere as usize {
                    self.evict_furthest(block, gap, |_| true);
                }
            } else {
                self.phis_in_memory.push(phi.result);
            }
        }
        if around.is_some() {
            self.open_loop(block);
        }
    }

    fn step(&mut self, block: BlockId, gap: Gap, at: usize) {
        let instruction = self.function.instructions[at];
        let is_concerned = |mentions: &[Mention]| mentions.iter().any(|it| self.function.banks[it.vreg] == self.bank);
        if !is_concerned(self.function.uses(&instruction))
            && !is_concerned(self.function.definitions(&instruction))
            && !matches!(instruction.kind, Kind::Call)
            && self.residents.len() <= self.limit.anywhere as usize
        {
            return;
        }
        let mut read: SmallVec<[Vreg; 16]> = SmallVec::new();
        for value in self.function.uses(&instruction).iter().map(|mention| mention.vreg) {
            if self.function.banks[value] == self.bank && !read.contains(&value) {
                read.push(value);
            }
        }
        let reloads_before = self.reloads.len();
        for &value in &read {
            if self.values[value.index()].resident_index.is_none() {
                let name = self.new_name();
                self.reloads.push(Reload { gap, value, name, at_top: false });
                self.admit(value, name, block, gap);
            }
            let next_use = self.next_uses.after(self.liveness, value, block, gap + 1);
            self.resident_mut(value).next_use = next_use;
        }

        let mut leaving = read.clone();
        leaving.retain(|value| !self.liveness.is_live(*value, gap + 1));
        let stalls =
            |reload: &Reload| self.bank != Bank::Scalar && self.values[reload.value.index()].constant.is_none();
        if self.reloads[reloads_before..].iter().any(stalls) {
            self.reload_ahead(block, gap, at, &read);
        }
        self.evict_for(&instruction, block, gap, &read, &mut leaving);
        for at in instruction.uses.range() {
            let value = self.function.mentions[at].vreg;
            if self.function.banks[value] == self.bank {
                self.function.mentions[at].vreg = self.resident_mut(value).name;
            }
        }
        leaving.iter().for_each(|&value| self.evict(value, block, gap));
        for at in instruction.definitions.range() {
            let value = self.function.mentions[at].vreg;
            if self.function.banks[value] == self.bank && self.liveness.is_used(value) {
                self.admit(value, value, block, gap + 1);
            }
        }
    }

    /// Reloads what the next instructions will need as well, so that the wave waits once for all.
    fn reload_ahead(&mut self, block: BlockId, gap: Gap, at: usize, read: &[Vreg]) {
        let later = at + 1..(self.function.blocks[block].instructions.end as usize).min(at + LOOKAHEAD);
        let mut evictions = 0;
        for (needed, at) in (gap + 1..).zip(later) {
            let uses = self.function.instructions[at].uses;
            let may_evict = evictions < MOST_EARLY_EVICTIONS;
            for mention in uses.range() {
                let value = self.function.mentions[mention].vreg;
                let Value { resident_index, constant, .. } = self.values[value.index()];
                if self.function.banks[value] != self.bank
                    || resident_index.is_some()
                    || constant.is_some()
                    || !self.liveness.is_live(value, gap)
                {
                    continue;
                }
                if self.residents.len() + LEFT_FOR_RESULTS >= self.limit.anywhere as usize {
                    let victim = self.furthest(gap, |value| !read.contains(&value));
                    if !may_evict || victim.is_none_or(|victim| victim.next_use < needed + LOOKAHEAD as u32 / 2) {
                        return;
                    }
                    self.evict_furthest(block, gap, |value| !read.contains(&value));
                    evictions += 1;
                }
                let name = self.new_name();
                self.reloads.push(Reload { gap, value, name, at_top: false });
                self.admit(value, name, block, gap);
            }
        }
    }

    /// Evicts until the instruction fits. What it reads can go only afterwards, and is added to `leaving`.
    fn evict_for(
        &mut self,
        instruction: &Instruction,
        block: BlockId,
        gap: Gap,
        read: &[Vreg],
        leaving: &mut SmallVec<[Vreg; 16]>,
    ) {
        let is_call = instruction.kind == Kind::Call;
        let bound = self.residents.len() + 2 * (instruction.uses.len() + instruction.definitions.len());
        if bound <= self.limit.anywhere as usize && !is_call {
            return;
        }
        loop {
            let through = (self.residents.len() - leaving.len()) as u32;
            let own = operand_demand(self.function, instruction, self.bank, self.target, |it| !leaving.contains(&it));
            let is_crowded = through + own > self.limit.anywhere;
            if !(is_crowded || is_call && through > self.limit.across_calls) {
                return;
            }
            if is_crowded && self.evict_furthest(block, gap, |value| !read.contains(&value)) {
                continue;
            }
            match self.furthest(gap, |value| !leaving.contains(&value)) {
                Some(victim) if read.contains(&victim.value) => leaving.push(victim.value),
                Some(victim) => self.evict(victim.value, block, gap),
                None => return,
            }
        }
    }

    /// How well a value lends itself to eviction. One that needs no store goes sooner, and a constant sooner still.
    fn cheapness(&self, resident: &Resident, gap: Gap) -> u64 {
        let value = &self.values[resident.value.index()];
        let weight = match value.constant {
            _ if value.is_read_in_waiting_lanes => 0,
            Some(_) if self.bank == Bank::Scalar => 3,
            Some(_) => 16,
            None if resident.name != resident.value => 2,
            None => 1,
        };
        u64::from(resident.next_use.saturating_sub(gap)) * weight
    }

    fn furthest(&self, gap: Gap, may_go: impl Fn(Vreg) -> bool) -> Option<Resident> {
        let mut best = None;
        let mut best_cheapness = 0;
        for resident in &self.residents {
            let cheapness = self.cheapness(resident, gap);
            if (best.is_none() || cheapness > best_cheapness) && may_go(resident.value) {
                (best, best_cheapness) = (Some(*resident), cheapness);
            }
        }
        best
    }

    /// Tells whether there was any to evict. Dwords that were made together and are next used together go together.
    fn evict_furthest(&mut self, block: BlockId, gap: Gap, may_go: impl Fn(Vreg) -> bool) -> bool {
        let Some(victim) = self.furthest(gap, &may_go) else { return false };
        let start_of = |values: &[Value], at: usize| at.wrapping_sub(values[at].dword.into());
        let first = start_of(&self.values, victim.value.index());
        self.evict(victim.value, block, gap);
        for at in first..self.values.len() {
            if start_of(&self.values, at) != first {
                break;
            }
            let shares_use = |index: u16| self.residents[usize::from(index)].next_use == victim.next_use;
            if self.values[at].resident_index.is_some_and(shares_use) && may_go(Vreg::new(at)) {
                self.evict(Vreg::new(at), block, gap);
            }
        }
        true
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

    fn admit(&mut self, value: Vreg, name: Vreg, block: BlockId, gap: Gap) {
        self.values[value.index()].resident_index = Some(self.residents.len() as u16);
        let next_use = self.next_uses.after(self.liveness, value, block, gap);
        self.residents.push(Resident { value, name, next_use });
    }

    fn resident_mut(&mut self, value: Vreg) -> &mut Resident {
        &mut self.residents[self.values[value.index()].resident_index.map_or(usize::MAX, usize::from)]
    }

    fn evict(&mut self, value: Vreg, block: BlockId, gap: Gap) {
        let Some(index) = self.values[value.index()].resident_index.take() else { return };
        self.residents.swap_remove(index.into());
        if let Some(moved) = self.residents.get(usize::from(index)) {
            self.values[moved.value.index()].resident_index = Some(index);
        }
        self.values[value.index()].last_evicted = gap;
        if self.liveness.defining_block(value) == block {
            self.values[value.index()].evicted_in_own_block.get_or_insert(gap);
        }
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
