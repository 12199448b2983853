//! `s_delay_alu`, from GFX11 on: tells the sequencer that an instruction needs a recent result, so that it runs
//! another wave rather than stall the ALU. It is a hint, so this follows the lines in order and ignores branches.

use super::line::{LineView, Lines};
use wavelift_isa::pipeline::{Class, Step, scalar_mask};
use wavelift_isa::{Op, SideTable, Target, op};

/// No result that a hint can name takes longer.
const LONGEST_LATENCY: u32 = 10;

/// The codes for the latest instruction of each kind. Earlier ones count up from these.
const VALU_CODE: u16 = 1;
const TRANSCENDENTAL_CODE: u16 = 5;
const SALU_CODE: u16 = 9;

const SKIP_SHIFT: u16 = 4;
const SECOND_SHIFT: u16 = 7;
/// The furthest that the second instruction of a hint may be from its first.
pub(super) const LONGEST_SKIP: usize = 5;

/// The latest instructions of one kind, newest first: their lines, and the cycles at which their results are ready.
#[derive(Debug)]
struct Latest<const COUNT: usize>([(u32, u32); COUNT]);

impl<const COUNT: usize> Latest<COUNT> {
    #[inline]
    fn push(&mut self, line: usize, ready: u32) {
        let old = self.0;
        self.0[1..].copy_from_slice(&old[..COUNT - 1]);
        self.0[0] = (line as u32, ready);
    }

    /// The newest one that is not ready and feeds the user, by a VGPR or by one of `scalars`: how far back it is, and when it will be ready.
    #[inline(always)]
    fn awaited(&self, lines: &Lines, user: Step, scalars: u128, now: u32) -> Option<(u16, u32)> {
        let feeds =
            |line: LineView| line.footprint.scalar_writes & scalars != 0 || line.step(user.table).feeds_vector(user);
        let mut unready = self.0.iter().zip(0..).take_while(|((_, ready), _)| *ready > now);
        unready.find(|((line, _), _)| feeds(lines.at(*line as usize))).map(|(&(_, ready), back)| (back, ready))
    }
}

#[derive(Debug)]
pub(super) struct Delays {
    now: u32,
    valu: Latest<4>,
    transcendental: Latest<3>,
    salu: Latest<1>,
}

impl Delays {
    pub fn new() -> Delays {
        Delays { now: 0, valu: Latest([(0, 0); 4]), transcendental: Latest([(0, 0); 3]), salu: Latest([(0, 0)]) }
    }

    /// Issues a line, and gives the immediate of the hint that it wants, or zero.
    #[inline]
    pub fn issue(&mut self, line: LineView, index: usize, lines: &Lines, table: &SideTable, target: &Target) -> u16 {
        if line.has_prefix() || line.is(Class::VECTOR_TRANSFER) {
            // These wait for longer than any result takes.
            self.now += LONGEST_LATENCY;
        }
        let mut hint = 0;
        if line.is(Class::VALU) {
            let (user, now) = (line.step(table), self.now);
            let scalars = user.scalars_read() & !scalar_mask::EXEC;
            let unforwarded = if takes_forwarded_mask(line.inst.op) { 0 } else { scalars };
            // A hint has room for two dependences.
            let mut name = |code: u16, awaited: Option<(u16, u32)>| {
                if let Some((back, ready)) = awaited.filter(|_| is_single(hint)) {
                    hint |= (code + back) << if hint == 0 { 0 } else { SECOND_SHIFT };
                    self.now = self.now.max(ready);
                }
            };
            name(TRANSCENDENTAL_CODE, self.transcendental.awaited(lines, user, scalars, now));
            name(VALU_CODE, self.valu.awaited(lines, user, unforwarded, now));
            name(SALU_CODE, self.salu.awaited(lines, user, scalars, now));
        }
        let ready = self.now + LONGEST_LATENCY.min(target.timing(line.inst.op).latency.into());
        if line.is(Class::TRANSCENDENTAL | Class::MATRIX) {
            self.transcendental.push(index, ready);
        } else if line.is(Class::VALU) {
            self.valu.push(index, ready);
        } else if line.is(Class::SALU) {
            self.salu.push(index, ready);
        }
        self.now += 1;
        hint
    }
}

/// The vector ALU hands a comparison's mask straight to a select, and a carry to the next sum.
fn takes_forwarded_mask(op: Op) -> bool {
    matches!(op, op::V_CNDMASK_B32 | op::V_ADD_CO_CI_U32 | op::V_SUB_CO_CI_U32 | op::V_SUBREV_CO_CI_U32)
}

/// Whether a hint names one dependence, and so has room for another.
pub(super) fn is_single(hint: u16) -> bool {
    hint >> SECOND_SHIFT == 0
}

/// One hint for two instructions, the second of which comes `skip` after the first.
pub(super) fn merge(first: u16, second: u16, skip: usize) -> u16 {
    first | (skip as u16) << SKIP_SHIFT | second << SECOND_SHIFT
}
