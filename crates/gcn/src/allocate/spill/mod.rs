//! Lowers the demand on one register file to what the file has, and leaves the function in SSA form.
//!
//! One walk over the blocks follows which values are *resident* in registers. Where there are too many, the one whose
//! next use is furthest goes. Each reload gives its value a new *name*, and phis join the names where paths meet. A
//! spilled value is stored once, in the block that defines it, and a constant is made again instead.

mod loops;
mod next_use;
mod rewrite;

use super::demand::{living_through, operand_demand};
use super::liveness::{Gap, Liveness};
use crate::machine::{Bank, BlockId, Function, Incoming, Instruction, Kind, Span, Vreg};
use cranelift_entity::EntityRef;
use next_use::NextUses;
use smallvec::SmallVec;
use wavelift_isa::{Form, Target, ValueType, op};

/// How many instructions are searched for further reloads, how many values may make way for those, and how many
/// registers they leave free.
const LOOKAHEAD: usize = 200;
const MOST_EARLY_EVICTIONS: u32 = 12;
const ROOM_FOR_RESULTS: usize = 4;

/// How many registers values may take.
#[derive(Clone, Copy, Debug)]
pub struct Room {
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
    seat: Option<u16>,
    constant: Option<u32>,
    /// A reload would not bring back the lanes that are read.
    is_read_in_waiting_lanes: bool,
    /// Which dword of its defining operand it is.
    dword: u8,
    /// Where it first lost its register, if that was in the block that defines it.
    evicted_at_home: Option<Gap>,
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
    room: Room,
    next_uses: NextUses,
    /// By how much each gap is over the limit with nothing spilled.
    excess: Vec<i32>,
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

pub fn spill(function: &mut Function, liveness: &Liveness, bank: Bank, room: Room, target: &Target) {
    let mut spiller = Spiller {
        next_uses: NextUses::new(function, liveness, bank),
        excess: measure_excess(function, liveness, bank, room, target),
        values: describe_values(function, target),
        aliases: function.banks.keys().collect(),
        function,
        liveness,
        target,
        bank,
        room,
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

fn measure_excess(function: &Function, liveness: &Liveness, bank: Bank, room: Room, target: &Target) -> Vec<i32> {
    let over = |demand: u32, limit: u32| demand as i32 - limit as i32;
    let mut excess: Vec<i32> = liveness.pressure.iter().map(|live| over(live[bank as usize], room.anywhere)).collect();
    for block in function.blocks.keys().filter(|&block| liveness.loops_around(bank.graph(), block).next().is_some()) {
        for (gap, instruction) in (liveness.first_gap(block)..).zip(function.instructions_of(block)) {
            let through = living_through(function, liveness, instruction, gap, bank);
            let own = operand_demand(function, instruction, bank, target, |vreg| liveness.is_live(vreg, gap + 1));
            let limit = if instruction.kind == Kind::Call { room.across_calls } else { room.anywhere };
            excess[gap as usize] = over(through + own, room.anywhere).max(over(through, limit));
        }
    }
    excess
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
            self.values[resident.value.index()].seat = None;
        }
        let predecessors = self.function.blocks[block].predecessors(self.bank.graph());
        let forward: SmallVec<[BlockId; 4]> = predecessors.iter().copied().filter(|&from| from < block).collect();
        let Some(&first) = forward.first() else { return };
        let around = self.liveness.loops_around(self.bank.graph(), block).next().filter(|it| it.header == block);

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
                self.seat(value, name, block, gap);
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
                self.seat(phi.result, phi.result, block, gap);
                if self.residents.len() > self.room.anywhere as usize {
                    self.evict_furthest(block, gap, |_| true);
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
        let instruction = self.function.instructions[at];
        let mut read: SmallVec<[Vreg; 16]> = SmallVec::new();
        for value in self.function.uses(&instruction).iter().map(|mention| mention.vreg) {
            if self.function.banks[value] == self.bank && !read.contains(&value) {
                read.push(value);
            }
        }
        let reloads_before = self.reloads.len();
        for &value in &read {
            if self.values[value.index()].seat.is_none() {
                let name = self.new_name();
                self.reloads.push(Reload { gap, value, name, at_top: false });
                self.seat(value, name, block, gap);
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
        self.make_room(&instruction, block, gap, &read, &mut leaving);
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
                self.seat(value, value, block, gap + 1);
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
                let Value { seat, constant, .. } = self.values[value.index()];
                if self.function.banks[value] != self.bank
                    || seat.is_some()
                    || constant.is_some()
                    || !self.liveness.is_live(value, gap)
                {
                    continue;
                }
                if self.residents.len() + ROOM_FOR_RESULTS >= self.room.anywhere as usize {
                    let victim = self.furthest(gap, |value| !read.contains(&value));
                    if !may_evict || victim.is_none_or(|victim| victim.next_use < needed + LOOKAHEAD as u32 / 2) {
                        return;
                    }
                    self.evict_furthest(block, gap, |value| !read.contains(&value));
                    evictions += 1;
                }
                let name = self.new_name();
                self.reloads.push(Reload { gap, value, name, at_top: false });
                self.seat(value, name, block, gap);
            }
        }
    }

    /// Evicts until the instruction fits. What it reads can go only afterwards, and is added to `leaving`.
    fn make_room(
        &mut self,
        instruction: &Instruction,
        block: BlockId,
        gap: Gap,
        read: &[Vreg],
        leaving: &mut SmallVec<[Vreg; 16]>,
    ) {
        let is_call = instruction.kind == Kind::Call;
        let bound = self.residents.len() + 2 * (instruction.uses.len() + instruction.definitions.len());
        if bound <= self.room.anywhere as usize && !is_call {
            return;
        }
        loop {
            let through = (self.residents.len() - leaving.len()) as u32;
            let own = operand_demand(self.function, instruction, self.bank, self.target, |it| !leaving.contains(&it));
            let is_crowded = through + own > self.room.anywhere;
            if !(is_crowded || is_call && through > self.room.across_calls) {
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
            let shares_use = |seat: u16| self.residents[usize::from(seat)].next_use == victim.next_use;
            if self.values[at].seat.is_some_and(shares_use) && may_go(Vreg::new(at)) {
                self.evict(Vreg::new(at), block, gap);
            }
        }
        true
    }

    fn leave(&mut self, block: BlockId) {
        let start = self.exit_names.len();
        self.exit_names.extend(self.residents.iter().map(|resident| (resident.value, resident.name)));
        self.exit_names[start..].sort_unstable();
        self.exits.push(Span::new(start..self.exit_names.len()));
        self.close_loop(block);
    }

    fn seat(&mut self, value: Vreg, name: Vreg, block: BlockId, gap: Gap) {
        self.values[value.index()].seat = Some(self.residents.len() as u16);
        let next_use = self.next_uses.after(self.liveness, value, block, gap);
        self.residents.push(Resident { value, name, next_use });
    }

    fn resident_mut(&mut self, value: Vreg) -> &mut Resident {
        &mut self.residents[self.values[value.index()].seat.map_or(usize::MAX, usize::from)]
    }

    fn evict(&mut self, value: Vreg, block: BlockId, gap: Gap) {
        let Some(seat) = self.values[value.index()].seat.take() else { return };
        self.residents.swap_remove(seat.into());
        if let Some(moved) = self.residents.get(usize::from(seat)) {
            self.values[moved.value.index()].seat = Some(seat);
        }
        self.values[value.index()].last_evicted = gap;
        if self.liveness.defining_block(value) == block {
            self.values[value.index()].evicted_at_home.get_or_insert(gap);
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
