//! Repairs the constraints of one instruction in one file, by a parallel copy before it.
//!
//! Each operand claims a *window* of registers, the widest first. Then whatever lives on and is in the way moves to
//! free registers, and all the moves happen at once. The first attempt claims the windows that take the fewest moves.
//! If that leaves the free registers too scattered, the last packs the windows tightly, as [`operand_demand`] counts.
//!
//! [`operand_demand`]: crate::allocate::demand::operand_demand

use super::{Inputs, Walker};
use crate::allocate::demand::{operands, tied_definition};
use crate::allocate::liveness::Gap;
use crate::allocate::moves::{Location, Source, sequence};
use crate::allocate::registers::{LOW_VGPRS, RegisterSet, alignment, file_size, number, register};
use crate::machine::{Bank, Constraint, Instruction, Kind, Mention, Vreg};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use std::cmp::Reverse;
use wavelift_ir::Error;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    Frugal,
    Packed,
}

/// An operand that wants a window. One that is tied is both read and written.
#[derive(Clone, Copy)]
struct Request {
    /// The first mentions.
    read: Option<usize>,
    written: Option<usize>,
    width: usize,
    fixed: Option<usize>,
    is_early: bool,
    /// It is read, and some of it lives on.
    is_kept: bool,
    /// It must lie in the first 256 VGPRs.
    is_low: bool,
}

/// The windows that have been claimed so far.
struct Claims {
    bank: Bank,
    gap: Gap,
    manner: Manner,
    allowed: RegisterSet,
    /// The registers whose values die at the instruction.
    dying: RegisterSet,
    /// The other registers that are taken.
    staying: RegisterSet,
    read: RegisterSet,
    kept: RegisterSet,
    written: RegisterSet,
    early: RegisterSet,
}

impl Walker<'_> {
    #[inline(never)]
    pub(super) fn repair(&mut self, instruction: &Instruction, gap: Gap) -> Result<(), Error> {
        self.has_copies = true;
        let function = self.inputs.function;
        let mentions = function.uses(instruction).iter().chain(function.definitions(instruction));
        let all = if instruction.kind == Kind::Call { u8::MAX } else { 0 };
        let banks = mentions.fold(all, |banks, mention| banks | 1 << function.banks[mention.vreg] as u8);
        for bank in Bank::FILES.into_iter().filter(|&bank| banks & 1 << bank as u8 != 0) {
            let mut requests = self.requests(instruction, bank, gap);
            if requests.is_empty() && instruction.kind != Kind::Call {
                self.note_plain_uses(instruction, &requests, bank);
                continue;
            }
            self.file.expire(bank, gap);
            let (preferred, allowed) = (self.inputs.preferred.of(bank), self.inputs.allowed.of(bank));
            let mut attempts =
                [(Manner::Frugal, preferred), (Manner::Frugal, allowed), (Manner::Packed, allowed)].into_iter();
            if !attempts.any(|(manner, allowed)| self.attempt(instruction, &mut requests, (bank, gap), manner, allowed))
            {
                return Err(Error::new(
                    instruction.origin,
                    "the operands of this instruction do not fit in the registers",
                ));
            }
        }
        sequence(&mut self.scratch.moves, self.inputs.target, &mut self.out.steps);
        Ok(())
    }

    /// The operands that need a window. A single dword that lives on needs none: it is read wherever it ends up.
    fn requests(&self, instruction: &Instruction, bank: Bank, gap: Gap) -> SmallVec<[Request; 8]> {
        let Inputs { function, liveness, .. } = self.inputs;
        let (uses, definitions) = (function.uses(instruction), function.definitions(instruction));
        let (first_use, first_definition) = (instruction.uses.start as usize, instruction.definitions.start as usize);
        let is_low = |operand: &[Mention]| {
            self.has_high_vgprs && bank == Bank::Vector && instruction.wants_low_vgprs(&operand[0])
        };
        let mut requests = SmallVec::new();
        for (position, operand) in operands(uses).filter(|(_, operand)| function.banks[operand[0].vreg] == bank) {
            let request = Request {
                read: Some(first_use + position),
                written: tied_definition(definitions, position).map(|at| first_definition + at),
                width: operand.len(),
                fixed: operand[0].fixed().map(number),
                is_early: operand[0].constraint.is_early(),
                is_kept: operand.iter().any(|mention| liveness.is_live(mention.vreg, gap + 1)),
                is_low: is_low(operand),
            };
            if request.width > 1
                || request.is_low
                || !request.is_kept
                || request.fixed.is_some()
                || request.written.is_some()
            {
                requests.push(request);
            }
        }
        for (position, result) in operands(definitions).filter(|(_, result)| function.banks[result[0].vreg] == bank) {
            if !matches!(result[0].constraint, Constraint::Tied(_)) {
                requests.push(Request {
                    read: None,
                    written: Some(first_definition + position),
                    width: result.len(),
                    fixed: result[0].fixed().map(number),
                    is_early: result[0].constraint.is_early(),
                    is_kept: false,
                    is_low: is_low(result),
                });
            }
        }
        requests
    }

    fn attempt(
        &mut self,
        instruction: &Instruction,
        requests: &mut [Request],
        (bank, gap): (Bank, Gap),
        manner: Manner,
        allowed: RegisterSet,
    ) -> bool {
        let Inputs { function, liveness, .. } = self.inputs;
        let uses =
            function.uses(instruction).iter().map(|mention| mention.vreg).filter(|&it| function.banks[it] == bank);
        let dying = uses.filter(|&vreg| !liveness.is_live(vreg, gap + 1)).map(|vreg| self.number_of(vreg)).collect();
        let (none, staying) = (RegisterSet::EMPTY, self.file.taken.of(bank) - dying);
        let mut claims =
            Claims { bank, gap, manner, allowed, dying, staying, read: none, kept: none, written: none, early: none };
        requests.sort_by_key(|request| {
            let goes_first = match manner {
                Manner::Frugal => {
                    request.width > 1 && request.written.is_none() && self.window_in_place(request, bank).is_some()
                }
                Manner::Packed => {
                    request.is_kept || request.is_early || request.read.is_some() && request.written.is_some()
                }
            };
            let is_tied = request.read.is_some() && request.written.is_some();
            (request.fixed.is_none(), !(goes_first || is_tied), Reverse(request.width), request.written.is_none())
        });
        for request in requests.iter() {
            let Some(first) = request.fixed.or_else(|| self.find_window(request, &claims)) else { return false };
            self.claim(request, first, &mut claims);
        }
        if instruction.kind == Kind::Call {
            claims.written |=
                RegisterSet::range(0..file_size(bank, self.inputs.target)) - self.inputs.preserved.of(bank);
        }
        let Some(displaced) = self.displace(&claims) else { return false };
        self.commit(&claims, &displaced);
        self.note_plain_uses(instruction, requests, bank);
        for request in requests.iter() {
            if let Some(at) = request.written {
                self.adopt(function.mentions[at].vreg, number(self.out.registers[at]));
            }
        }
        true
    }

    fn note_plain_uses(&mut self, instruction: &Instruction, requests: &[Request], bank: Bank) {
        let function = self.inputs.function;
        for (at, mention) in instruction.uses.range().zip(function.uses(instruction)) {
            if function.banks[mention.vreg] == bank
                && mention.width == 1
                && !requests.iter().any(|it| it.read == Some(at))
            {
                self.out.registers[at] = self.scratch.locations[mention.vreg.index()];
            }
        }
    }

    fn number_of(&self, vreg: Vreg) -> usize {
        number(self.scratch.locations[vreg.index()])
    }

    fn values_read(&self, request: &Request) -> &[Mention] {
        request.read.map_or(&[], |at| &self.inputs.function.mentions[at..at + request.width])
    }

    /// Where the operand is, if its dwords are side by side already.
    fn window_in_place(&self, request: &Request, bank: Bank) -> Option<usize> {
        let values = self.values_read(request);
        let first = self.number_of(values.first()?.vreg);
        let is_whole = (first..).zip(values).all(|(number, mention)| self.number_of(mention.vreg) == number);
        (is_whole && first.is_multiple_of(alignment(bank, request.width, self.inputs.target))).then_some(first)
    }

    fn find_window(&self, request: &Request, claims: &Claims) -> Option<usize> {
        let Inputs { function, coalescing, colouring, target, .. } = self.inputs;
        let (bank, width, values) = (claims.bank, request.width, self.values_read(request));
        let alignment = alignment(bank, width, target);
        let is_packed = claims.manner == Manner::Packed;
        let mut barred = claims.early;
        if request.is_low {
            barred.insert_range(LOW_VGPRS..file_size(bank, target));
        }
        if request.written.is_some() || is_packed && request.is_kept {
            barred |= claims.written;
        }
        if request.is_early {
            barred |= claims.read;
        }
        if is_packed && request.written.is_some() {
            barred |= claims.kept;
        }
        let is_open = |&first: &usize| {
            let agrees =
                |(at, value): (usize, &Mention)| !claims.read.contains(at) || self.scratch.wanted[at] == value.vreg;
            first + width <= file_size(bank, target)
                && first % alignment == 0
                && !(first..first + width).any(|at| barred.contains(at))
                && (first..).zip(values).all(agrees)
        };
        let result = request.written.map(|at| function.mentions[at].vreg);
        // Equal operands must be the same registers, since the constant bus carries them as one.
        let is_twin = |&first: &usize| is_open(&first) && (first..first + width).all(|at| claims.read.contains(at));
        if result.is_none()
            && let Some(first) = claims.read.iter().find(is_twin)
        {
            return Some(first);
        }
        let staying = &claims.staying;
        let windows = || (claims.allowed - barred).windows(width, alignment).iter().filter(is_open);
        if is_packed {
            let claimed = claims.read | claims.written;
            return windows().min_by_key(|&first| (first..first + width).filter(|&at| !claimed.contains(at)).count());
        }

        let in_place = self.window_in_place(request, bank).filter(|_| result.is_none() || !request.is_kept);
        if let Some(first) = in_place.filter(is_open) {
            return Some(first);
        }
        let coloured = [
            request.read.and_then(|at| colouring.window(coalescing, at)),
            result.and_then(|it| colouring.colour(it)).map(number),
        ];
        let was_gathered = values.first().filter(|_| result.is_none() && width > 1).and_then(|first| {
            let holds = |(at, value): (usize, &Mention)| self.content(bank, at) == Some(value.vreg);
            let starts_well = |&at: &usize| self.content(bank, at) == Some(first.vreg);
            (self.file.used.of(bank) - self.file.taken.of(bank))
                .iter()
                .filter(starts_well)
                .filter(is_open)
                .find(|&at| (at..).zip(values).all(holds))
        });
        if let Some(first) = was_gathered.into_iter().chain(coloured.into_iter().flatten()).find(is_open) {
            return Some(first);
        }
        if let (Some(result), None) = (result, request.read) {
            let free = claims.allowed - barred - if request.is_early { self.file.taken.of(bank) } else { *staying };
            let preference = self.preference(result).filter(|&it| free.windows(width, alignment).contains(it));
            if let Some(first) =
                preference.or_else(|| self.longest_free(result, claims.gap + 1, free, width, alignment))
            {
                return Some(first);
            }
        }
        let cost = |at: usize, value: Option<&Mention>| {
            let is_there =
                value.is_some_and(|value| self.content(bank, at) == Some(value.vreg) || claims.read.contains(at));
            let displaces = staying.contains(at) && (result.is_some() || !is_there);
            let disturbs = claims.dying.contains(at) && !is_there && (value.is_some() || request.is_early);
            2 * usize::from(value.is_some() && !is_there) + 4 * usize::from(displaces) + usize::from(disturbs)
        };
        windows().min_by_key(|&first| (0..width).map(|offset| cost(first + offset, values.get(offset))).sum::<usize>())
    }

    fn content(&self, bank: Bank, number: usize) -> Option<Vreg> {
        self.file.content(register(bank, number))
    }

    fn claim(&mut self, request: &Request, first: usize, claims: &mut Claims) {
        let (window, wanted) = (first..first + request.width, &mut self.scratch.wanted);
        wanted.resize(wanted.len().max(window.end), Vreg::new(0));
        let values = request.read.map_or(&[][..], |at| &self.inputs.function.mentions[at..at + request.width]);
        wanted[first..].iter_mut().zip(values).for_each(|(wanted, value)| *wanted = value.vreg);
        let roles = [
            (request.read.is_some(), &mut claims.read),
            (request.is_kept, &mut claims.kept),
            (request.written.is_some(), &mut claims.written),
            (request.is_early, &mut claims.early),
        ];
        roles.into_iter().filter(|(applies, _)| *applies).for_each(|(_, set)| set.insert_range(window.clone()));
        for start in [request.read, request.written].into_iter().flatten() {
            (0..request.width)
                .for_each(|offset| self.out.registers[start + offset] = register(claims.bank, first + offset));
        }
    }

    /// Finds a register for each value that lives on and is in the way.
    fn displace(&self, claims: &Claims) -> Option<SmallVec<[(Vreg, usize); 8]>> {
        let (bank, staying, wanted) = (claims.bank, claims.staying, &self.scratch.wanted);
        let is_in_the_way = |&at: &usize| claims.written.contains(at) || Some(wanted[at]) != self.content(bank, at);
        let in_the_way: RegisterSet = (staying & (claims.read | claims.written)).iter().filter(is_in_the_way).collect();
        let copy_of = |vreg: Vreg| (claims.read - claims.written).iter().find(|&at| wanted[at] == vreg);
        // Where room is short, a value that has been copied into a window gives up its old register.
        let mut leaving = in_the_way;
        if claims.manner == Manner::Packed {
            let yields = |&at: &usize| self.content(bank, at).and_then(copy_of).is_some();
            leaving |= (staying - claims.read).iter().filter(yields).collect();
        }
        if leaving.is_empty() {
            return Some(SmallVec::new());
        }
        let mut free = claims.allowed - claims.read - claims.written - (staying - leaving);
        let mut displaced = SmallVec::new();
        for vreg in leaving.iter().filter_map(|at| self.content(bank, at)) {
            let new = copy_of(vreg).or_else(|| self.choose(vreg, claims.gap, free))?;
            free.remove(new);
            displaced.push((vreg, new));
        }
        Some(displaced)
    }

    fn commit(&mut self, claims: &Claims, displaced: &[(Vreg, usize)]) {
        let bank = claims.bank;
        let elsewhere = displaced.iter().copied().filter(|&(_, at)| !claims.read.contains(at));
        let gathered = claims.read.iter().map(|at| (self.scratch.wanted[at], at));
        let arrivals: SmallVec<[_; 16]> =
            gathered.chain(elsewhere).filter(|&(vreg, at)| self.content(bank, at) != Some(vreg)).collect();
        for &(vreg, at) in &arrivals {
            let from = Location::Register(self.scratch.locations[vreg.index()]);
            self.scratch.moves.push((Location::Register(register(bank, at)), Source::At(from)));
        }
        displaced.iter().for_each(|&(vreg, _)| self.file.release(self.scratch.locations[vreg.index()]));
        claims.dying.iter().for_each(|at| self.file.release(register(bank, at)));
        for (vreg, at) in arrivals {
            self.file.copy_to(register(bank, at), vreg);
        }
        displaced.iter().for_each(|&(vreg, at)| self.occupy(vreg, register(bank, at), claims.gap));
    }
}
