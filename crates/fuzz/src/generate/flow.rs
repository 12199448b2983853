//! Control flow: nested choices and counted loops, and *tangles* in which any part may lead to any other.
//!
//! An edge that goes back in a tangle burns fuel, so every program ends. The endless loops are never entered.

use super::{Company, Generator, Kind};
use crate::program::{Block, Exit};
use crate::types::Ty;

const FUEL: u32 = 5;

impl Generator<'_> {
    pub(super) fn body(&mut self) {
        let fuel = self.steering(Ty::I32);
        self.assign(fuel, &FUEL.to_string());
        if self.is_kernel() {
            let depth = self.pick(&[0, 1, 2, 2, 3]);
            // Here nothing has been stored yet, so the loads can be scalar.
            self.company = Company::Workgroup;
            if self.plan.kinds.contains(&Kind::WaveAccess) && self.rng.bool() {
                self.drain();
            }
            self.sequence(depth, fuel, Company::Workgroup);
            if (self.plan.hands_over || self.plan.workgroups > 1) && self.one_in(4) {
                self.last_reads();
            }
            return;
        }
        let (has_room, depth) = (self.steering(Ty::I1), self.rng.u32(..=1));
        self.emit("icmp ne i32 %depth, 0".to_owned());
        self.end(Some(has_room));
        let [work, early] = [(); 2].map(|()| self.add_block());
        self.leave(Exit::Branch(has_room), &[work, early], work);
        self.sequence(depth, fuel, Company::Lanes);
    }

    pub(super) fn steering(&mut self, ty: Ty) -> usize {
        self.function.variables.push(ty);
        self.function.variables.len() - 1
    }

    pub(super) fn add_block(&mut self) -> usize {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    /// Ends the present block, and goes on in `next`.
    pub(super) fn leave(&mut self, exit: Exit, targets: &[usize], next: usize) {
        let block = &mut self.function.blocks[self.block];
        (block.exit, block.targets, self.block) = (exit, targets.to_vec(), next);
    }

    pub(super) fn sequence(&mut self, depth: u32, fuel: usize, company: Company) {
        let together = company == Company::Workgroup;
        for _ in 0..self.rng.u32(1..=2) {
            self.company = company;
            (0..self.pick(&[0, 1, 3, if depth == 0 && together { 30 } else { 6 }]))
                .for_each(|_| self.random_statement());
            match self.rng.u8(..7) {
                0..4 if together && self.plan.hands_over => self.hand_over(depth.saturating_sub(1), fuel),
                0 if together => self.exchange(),
                0 if self.one_in(3) => self.dead_end(),
                1 if self.one_in(6) => self.masked_loads(),
                6 if self.one_in(3) => self.tile(),
                _ if depth == 0 => {}
                1 | 2 => self.choice(depth - 1, fuel, company),
                3 | 4 => self.counted_loop(depth - 1, fuel, company),
                _ => self.tangle(depth - 1, fuel),
            }
        }
    }

    pub(super) fn condition(&mut self) -> usize {
        let variable = self.steering(Ty::I1);
        self.wants_uniform = self.one_in(3);
        let depth = self.rng.u32(..=1);
        let value = self.expression(Ty::I1, depth);
        self.assign(variable, &value);
        variable
    }

    /// Whether an odd number of the active lanes meet a condition.
    fn vote_on(&mut self, condition: usize) -> usize {
        let (wish, outcome) = (self.read(condition), self.steering(Ty::I1));
        let mask = self.ballot(&wish);
        let count = self.intrinsic("ctpop", Ty::int(64), &[&mask], "");
        self.emit(format!("trunc i64 {count} to i1"));
        self.end(Some(outcome));
        outcome
    }

    fn choice(&mut self, depth: u32, fuel: usize, company: Company) {
        let (mut condition, [yes, join]) = (self.condition(), [(); 2].map(|()| self.add_block()));
        let votes = self.sees_lanes() && company >= Company::Lanes && !self.plan.abilities.is_r600() && self.rng.bool();
        if votes {
            condition = self.vote_on(condition);
        }
        let company = company.min(if votes { Company::Wave } else { Company::Lanes });
        let no = if self.rng.bool() { self.add_block() } else { join };
        self.leave(Exit::Branch(condition), &[yes, no], join);
        for arm in [yes, no].into_iter().filter(|&arm| arm != join) {
            self.block = arm;
            self.sequence(depth, fuel, company);
            self.leave(Exit::Plain, &[join], join);
        }
    }

    /// False, for a reason that the compiler cannot see: `x * (x + 1)` is even.
    pub(super) fn never(&mut self, value: &str) -> String {
        let next = self.emit(format!("add i32 {value}, 1"));
        let even = self.emit(format!("mul i32 {value}, {next}"));
        self.emit(format!("trunc i32 {even} to i1"))
    }

    /// An endless loop that no work-item enters.
    fn dead_end(&mut self) {
        let (enters, [endless, rest]) = (self.steering(Ty::I1), [(); 2].map(|()| self.add_block()));
        self.wants_uniform = self.rng.bool();
        let value = self.operand(Ty::I32);
        self.never(&value);
        self.end(Some(enters));
        self.leave(Exit::Branch(enters), &[endless, rest], endless);
        self.company = Company::Unknown;
        (0..self.rng.u32(..3)).for_each(|_| self.random_statement());
        self.leave(Exit::Plain, &[endless], rest);
    }

    fn counted_loop(&mut self, depth: u32, fuel: usize, company: Company) {
        let [counter, bound, goes_on] = [Ty::I32, Ty::I32, Ty::I1].map(|ty| self.steering(ty));
        let (is_fixed, has_break, tests_at_top) = (self.rng.bool(), self.one_in(4), self.rng.bool());
        let trips = if is_fixed { self.pick(&[0, 1, 2, 3, 4, 6]).to_string() } else { self.operand(Ty::I32) };
        self.emit(format!("and i32 {trips}, {}", if is_fixed { 7 } else { 3 }));
        self.end(Some(bound));
        self.assign(counter, "0");
        let test = |this: &mut Self, targets: [usize; 2], next: usize| {
            let (counter, bound) = (this.read(counter), this.read(bound));
            this.emit(format!("icmp ult i32 {counter}, {bound}"));
            this.end(Some(goes_on));
            this.leave(Exit::Branch(goes_on), &targets, next);
        };
        let [header, exit] = [(); 2].map(|()| self.add_block());
        self.leave(Exit::Plain, &[header], header);
        if tests_at_top {
            let inside = self.add_block();
            test(self, [inside, exit], inside);
        }
        // The count is a uniform value that lanes may carry out of the loop at different times.
        if let Some(variable) = self.variable(|ty| ty == Ty::I32) {
            let count = self.derived_from(counter);
            self.assign(variable, &count);
        }
        self.sequence(depth, fuel, if is_fixed && !has_break { company } else { company.min(Company::Lanes) });
        if has_break {
            let (condition, rest) = (self.condition(), self.add_block());
            self.leave(Exit::Branch(condition), &[exit, rest], rest);
        }
        let tests_old_count = !tests_at_top && self.one_in(3);
        if tests_old_count {
            let (counter, bound) = (self.read(counter), self.read(bound));
            self.emit(format!("icmp ne i32 {counter}, {bound}"));
            self.end(Some(goes_on));
        }
        let count = self.read(counter);
        self.emit(format!("add i32 {count}, 1"));
        self.end(Some(counter));
        if let Some(variable) = self.variable(|ty| ty == Ty::I32).filter(|_| self.one_in(3)) {
            let derived = self.derived_from(counter);
            self.assign(variable, &derived);
        }
        match (tests_at_top, tests_old_count) {
            (true, _) => self.leave(Exit::Plain, &[header], exit),
            (_, true) => self.leave(Exit::Branch(goes_on), &[header, exit], exit),
            _ => test(self, [header, exit], exit),
        }
    }

    fn tangle(&mut self, depth: u32, fuel: usize) {
        let parts: Vec<_> = (0..self.rng.usize(2..6)).map(|_| self.add_block()).collect();
        self.go_forward(&parts);
        for (at, &part) in parts[..parts.len() - 1].iter().enumerate() {
            self.block = part;
            let depth = if self.one_in(3) { depth } else { 0 };
            self.sequence(depth, fuel, Company::Unknown);
            if self.rng.bool() {
                self.go_forward(&parts[at + 1..]);
                continue;
            }
            let left = self.read(fuel);
            self.emit(format!("sub i32 {left}, 1"));
            self.end(Some(fuel));
            let wish = self.condition();
            let (left, wished) = (self.read(fuel), self.read(wish));
            let has_fuel = self.emit(format!("icmp sgt i32 {left}, 0"));
            self.emit(format!("and i1 {has_fuel}, {wished}"));
            self.end(Some(wish));
            let targets = [self.pick(&parts[..=at]), self.pick(&parts[at + 1..])];
            self.leave(Exit::Branch(wish), &targets, part);
        }
        self.block = parts[parts.len() - 1];
    }

    /// Leads to the first of `parts`, and perhaps to others.
    fn go_forward(&mut self, parts: &[usize]) {
        let (exit, others) = match self.rng.u8(..4) {
            0 => (Exit::Plain, 0),
            1 => {
                let (selector, value) = (self.steering(Ty::I32), self.operand(Ty::I32));
                self.emit(format!("and i32 {value}, 15"));
                self.end(Some(selector));
                let density = self.pick(&[1, 2, 6]);
                let cases: Vec<u128> = (0..14).filter(|_| self.one_in(density)).collect();
                let count = cases.len();
                (Exit::Switch(selector, cases), count)
            }
            _ => (Exit::Branch(self.condition()), 1),
        };
        let mut targets: Vec<_> = (0..others).map(|_| self.pick(parts)).chain([parts[0]]).collect();
        self.rng.shuffle(&mut targets);
        self.leave(exit, &targets, parts[0]);
    }
}
