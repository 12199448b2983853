//! Encodes the lines, with the clause and delay hints that depend on exactly which instructions are neighbours.

use super::delays::{self, Delays};
use super::line::{Line, LineView, Lines};
use super::listing::Listing;
use super::{Finished, Fixup, FixupKind};
use crate::machine::Kind;
use std::fmt::Display;
use wavelift_ir::{Error, Origin, Symbol};
use wavelift_isa::pipeline::{Class, RegSet};
use wavelift_isa::{Access, Category, CompactInst, Encoder, Feature, Setting, SideTable, Target, Traits, op};

/// RDNA1 takes a branch of this many dwords to the wrong place.
const FAULTY_DISTANCE: i64 = 0x3f;
/// Longer clauses can hang GFX11 and GFX12.
const LONGEST_CLAUSE: usize = 32;

/// The function's bytes, or nothing if a branch does not reach.
pub(super) fn emit(
    listing: &mut Listing,
    relocations: &[(FixupKind, Symbol, i32)],
    encoder: &mut Encoder,
    verifies: bool,
    target: &Target,
) -> Result<Option<Finished>, Error> {
    loop {
        let count = listing.lines.len();
        let mut emitter = Emitter {
            finished: Finished { registers: listing.registers(), ..Finished::default() },
            dwords: Vec::with_capacity(2 * count),
            patches: Vec::new(),
            program_counter: 0,
            open_hint: None,
            delays: target.has_op(op::S_DELAY_ALU).then(Delays::new),
            encoder: &mut *encoder,
            verifies,
            relocations,
            table: &listing.table,
            target,
        };
        emitter.finished.origins.reserve(count + count / 4);
        emitter.write(&listing.lines, &mut listing.offsets)?;
        match emitter.patch(&mut listing.lines, &listing.offsets) {
            Reach::All => return Ok(Some(Finished { bytes: emitter.dwords.into_flattened(), ..emitter.finished })),
            Reach::TooFar => return Ok(None),
            Reach::Padded => {}
        }
    }
}

enum Reach {
    All,
    TooFar,
    /// A branch was lengthened to get round an erratum, and all has to be encoded again.
    Padded,
}

/// A field that holds the distance to a line.
struct Patch {
    line: usize,
    /// The index of the dword, and the offset that the distance counts from.
    at: usize,
    from: u32,
}

/// A hint that has room for a second dependence.
#[derive(Clone, Copy)]
struct OpenHint {
    immediate: u16,
    at: usize,
    /// The number of the instruction that follows it.
    first: usize,
}

struct Emitter<'a> {
    /// But for its bytes.
    finished: Finished,
    dwords: Vec<[u8; 4]>,
    patches: Vec<Patch>,
    /// What the latest `s_getpc_b64` gave.
    program_counter: u32,
    open_hint: Option<OpenHint>,
    delays: Option<Delays>,
    encoder: &'a mut Encoder,
    verifies: bool,
    relocations: &'a [(FixupKind, Symbol, i32)],
    table: &'a SideTable,
    target: &'a Target,
}

impl Emitter<'_> {
    #[inline]
    fn offset(&self) -> u32 {
        4 * self.dwords.len() as u32
    }

    fn write(&mut self, lines: &Lines, offsets: &mut Vec<u32>) -> Result<(), Error> {
        let has_clauses = self.target.has_op(op::S_CLAUSE);
        let mut clause_end = 0;
        offsets.resize(lines.len(), 0);
        for (index, (line, offset)) in lines.view(0..lines.len()).zip(offsets).enumerate() {
            *offset = self.offset();
            if line.is_target || line.is(Class::BRANCH) {
                self.open_hint = None;
            }
            if line.has_prefix() {
                self.put_prefix(&line)?;
            }
            if !line.kind.has_instruction() {
                if let Kind::Data(dword) = line.kind {
                    self.finished.origins.push((self.offset(), line.origin));
                    self.dwords.push(dword.to_le_bytes());
                }
                continue;
            }
            let hint =
                self.delays.as_mut().map_or(0, |delays| delays.issue(line, index, lines, self.table, self.target));
            if !line.is_real() {
                self.put_unmovable(&line, index)?;
                continue;
            }
            self.hint(hint, line.origin)?;
            if line.is(Class::SMEM | Class::VMEM) && has_clauses && index >= clause_end {
                clause_end = index + self.open_clause(lines, index)?;
            }
            self.put_inline(&line.inst, line.origin)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn put_prefix(&mut self, line: &Line) -> Result<(), Error> {
        let mut result = Ok(());
        line.for_each_in_prefix(self.target, |inst| {
            if result.is_ok() {
                result = self.put(inst, line.origin);
            }
        });
        result
    }

    /// Gives the count of lines that need not be asked again.
    #[inline(never)]
    fn open_clause(&mut self, lines: &Lines, first: usize) -> Result<usize, Error> {
        let (members, length) = clause(lines, first, self.table, self.target);
        if members > 1 {
            self.put(&CompactInst::with_simm16(op::S_CLAUSE, members as u16 - 1), lines[first].origin)?;
        }
        Ok(length)
    }

    /// Only these refer to other places.
    #[inline(never)]
    fn put_unmovable(&mut self, line: &Line, index: usize) -> Result<(), Error> {
        self.open_hint = None;
        if matches!(line.kind, Kind::Assembly | Kind::Verbatim) {
            self.verify(&line.inst, line.origin)?;
        }
        self.put(&line.inst, line.origin)?;
        self.note_references(line, index);
        Ok(())
    }

    #[inline(never)]
    fn put(&mut self, inst: &CompactInst, origin: Origin) -> Result<(), Error> {
        self.put_inline(inst, origin)
    }

    /// For the lines' own instructions, which are most.
    #[inline(always)]
    fn put_inline(&mut self, inst: &CompactInst, origin: Origin) -> Result<(), Error> {
        if self.verifies {
            self.verify(inst, origin)?;
        }
        self.finished.origins.push((self.offset(), origin));
        self.encoder.encode(inst, self.table, &mut self.dwords).map_err(|error| self.fault(inst, origin, &error))
    }

    /// Validates an instruction in full, and holds the encoder's templates against the general way.
    #[cold]
    fn verify(&mut self, inst: &CompactInst, origin: Origin) -> Result<(), Error> {
        let general = self.table.expand(inst).encode(self.target).map_err(|error| self.fault(inst, origin, &error))?;
        let start = self.dwords.len();
        let is_encoded = self.encoder.encode(inst, self.table, &mut self.dwords).is_ok();
        let is_same = self.dwords.drain(start..).eq(general.bytes()) && is_encoded;
        if is_same { Ok(()) } else { Err(self.fault(inst, origin, &"its template gives other bits")) }
    }

    #[cold]
    fn fault(&self, inst: &CompactInst, origin: Origin, why: &dyn Display) -> Error {
        Error::new(origin, format!("internal error: '{}': {why}", self.table.expand(inst).display(self.target)))
    }

    #[inline]
    fn hint(&mut self, hint: u16, origin: Origin) -> Result<(), Error> {
        if hint == 0 {
            return Ok(());
        }
        let number = self.finished.origins.len();
        match self.open_hint.take() {
            Some(open) if delays::is_single(hint) && number - open.first <= delays::LONGEST_SKIP => {
                let merged = delays::merge(open.immediate, hint, number - open.first);
                self.dwords[open.at][..2].copy_from_slice(&merged.to_le_bytes());
                Ok(())
            }
            _ => {
                let open = OpenHint { immediate: hint, at: self.dwords.len(), first: number + 1 };
                self.open_hint = delays::is_single(hint).then_some(open);
                self.put(&CompactInst::with_simm16(op::S_DELAY_ALU, hint), origin)
            }
        }
    }

    /// Notes what the last dword, which ends this line, must come to hold.
    #[inline]
    fn note_references(&mut self, line: &Line, index: usize) {
        let end = self.offset();
        let at = end - 4;
        match line.kind {
            Kind::Relocated(relocation) => {
                let (kind, symbol, offset) = self.relocations[relocation as usize];
                let is_absolute = matches!(kind, FixupKind::AbsoluteLow | FixupKind::AbsoluteHigh);
                let addend = if is_absolute { offset } else { offset.wrapping_add_unsigned(at - self.program_counter) };
                self.finished.fixups.push(Fixup { offset: at, kind, symbol, addend });
            }
            Kind::Distance { .. } => {
                self.patches.push(Patch { line: index, at: at as usize / 4, from: self.program_counter })
            }
            Kind::Branch(_) if line.inst.op != op::S_SETPC_B64 => {
                self.patches.push(Patch { line: index, at: at as usize / 4, from: end });
            }
            _ if line.inst.op == op::S_GETPC_B64 => self.program_counter = end,
            _ => {}
        }
    }

    fn patch(&mut self, lines: &mut [Line], offsets: &[u32]) -> Reach {
        let mut reach = Reach::All;
        for patch in &self.patches {
            let distance = |to: u32| i64::from(offsets[to as usize]) - i64::from(patch.from);
            let field = &mut self.dwords[patch.at];
            match lines[patch.line].kind {
                Kind::Distance { to, is_high } => {
                    field.copy_from_slice(&((distance(to) >> if is_high { 32 } else { 0 }) as u32).to_le_bytes());
                }
                Kind::Branch(to) => {
                    let Ok(dwords) = i16::try_from(distance(to) / 4) else { return Reach::TooFar };
                    field[..2].copy_from_slice(&dwords.to_le_bytes());
                    if i64::from(dwords) == FAULTY_DISTANCE && self.target.has(Feature::Offset3fBug) {
                        pad(&mut lines[patch.line + 1]);
                        reach = Reach::Padded;
                    }
                }
                _ => {}
            }
        }
        reach
    }
}

/// Puts one more `s_nop` before a line.
fn pad(line: &mut Line) {
    line.remedy.wait_states = line.remedy.wait_states.next_multiple_of(8) + 1;
}

/// How many memory instructions from the first on can form a clause, and how many lines they take.
fn clause(lines: &Lines, first: usize, table: &SideTable, target: &Target) -> (usize, usize) {
    let kind = clause_kind(lines.at(first), target);
    let (mut members, mut length, mut reads) = (0, 1, RegSet::default());
    for (index, line) in lines.view(first..lines.len()).enumerate() {
        if members == LONGEST_CLAUSE || index > 0 && (line.is_target || line.has_prefix()) {
            break;
        }
        if matches!(line.kind, Kind::Empty | Kind::Async(_) | Kind::Hint(_)) {
            continue;
        }
        if kind.is_none() || index > 0 && clause_kind(line, target) != kind {
            break;
        }
        if target.xnack() != Setting::Off {
            reads.add_reads(line.step(table));
            if reads.is_written_by(line.step(table)) {
                break;
            }
        }
        (members, length) = (members + 1, index + 1);
    }
    (members, length)
}

/// What the members of a clause have in common: their path, their kind of access, and whether they sample.
fn clause_kind(line: LineView, target: &Target) -> Option<(Category, Access, bool)> {
    let info = line.inst.op.info();
    let path = match info.category {
        _ if !line.is_real() => return None,
        Category::Buffer | Category::Global | Category::Scratch => Category::Global,
        // RDNA1 mishandles scattered addresses in a clause, and ray tracing has clauses of its own.
        Category::Image if line.is(Class::SCATTERED_ADDRESSES) && target.has(Feature::NsaClauseBug) => return None,
        Category::Image if info.traits.contains(Traits::TRACES_RAYS) => return None,
        category @ (Category::Smem | Category::Flat | Category::Image) => category,
        _ => return None,
    };
    let has_stores = target.has(Feature::StoreClauses);
    let access = info.access.filter(|&access| access == Access::Load || access == Access::Store && has_stores)?;
    Some((path, access, info.traits.contains(Traits::SAMPLES) || line.inst.op == op::IMAGE_MSAA_LOAD))
}
