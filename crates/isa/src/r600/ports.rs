//! The read ports of a bundle.
//!
//! Sources are read in three cycles, in each of which each channel gives one GPR. An instruction's *bank swizzle* says
//! which of its sources is read when. Constant buffers have ports of their own.

use std::ops::Range;

use super::{Family, TRANS};

/// What a source asks of the ports. Registers and vectors need only be told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Read {
    #[default]
    Nothing,
    Gpr {
        register: u32,
        channel: u8,
    },
    Buffer {
        vector: u32,
        channel: u8,
    },
    /// Inline, or a literal.
    Constant,
    /// PV or PS.
    Forwarded,
}

/// For each bank swizzle, the cycle of each source.
const VECTOR_CYCLES: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
const TRANS_CYCLES: [[usize; 3]; 4] = [[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

const FREE: u32 = u32::MAX;
/// The register that each channel gives in each cycle.
type Ports = [[u32; 4]; 3];

/// A bank swizzle for each slot, out of its `choices`, with which all the reads can be made; or else the rule that is broken.
pub fn assign_swizzles(
    reads: &[[Read; 3]; 5],
    choices: &[Range<u8>; 5],
    family: Family,
) -> Result<[u8; 5], &'static str> {
    let (mut wanted, mut count) = ([(0, 0); 4], 0);
    for read in reads.as_flattened() {
        let &Read::Buffer { vector, channel } = read else { continue };
        let (part, most) = if family == Family::R600 { (channel, 4) } else { (channel / 2, 2) };
        if !wanted[..count].contains(&(vector, part)) {
            *wanted[..most]
                .get_mut(count)
                .ok_or("a bundle reads more of the constant buffers than it has ports for")? = (vector, part);
            count += 1;
        }
    }
    let mut swizzles = [0; 5];
    let fits = search(reads, choices, TRANS + 1, [[FREE; 4]; 3], &mut swizzles);
    if fits { Ok(swizzles) } else { Err("the bank swizzles of a bundle ask one read port for two values") }
}

/// Settles the first `left` slots, the last first.
fn search(reads: &[[Read; 3]; 5], choices: &[Range<u8>; 5], left: usize, ports: Ports, swizzles: &mut [u8; 5]) -> bool {
    let Some(slot) = left.checked_sub(1) else { return true };
    for swizzle in choices[slot].clone() {
        let Some(taken) = take_ports(reads[slot], slot, swizzle, ports) else { continue };
        swizzles[slot] = swizzle;
        let fits = search(reads, choices, slot, taken, swizzles);
        // No other choice can do better than one that takes nothing.
        if fits || taken == ports {
            return fits;
        }
    }
    false
}

#[inline]
fn take_ports(reads: [Read; 3], slot: usize, swizzle: u8, mut ports: Ports) -> Option<Ports> {
    let cycles = if slot == TRANS { &TRANS_CYCLES[..] } else { &VECTOR_CYCLES }.get(usize::from(swizzle))?;
    // The transcendental unit spends its first cycles on its constants, of which it can have two.
    let is_constant = |read: &&Read| slot == TRANS && matches!(read, Read::Buffer { .. } | Read::Constant);
    let busy = Some(reads.iter().filter(is_constant).count()).filter(|&count| count <= 2)?;
    for (source, (&read, &cycle)) in reads.iter().zip(cycles).enumerate() {
        match read {
            Read::Gpr { .. } | Read::Forwarded if cycle < busy => return None,
            Read::Gpr { .. } if slot != TRANS && source == 1 && read == reads[0] => {}
            Read::Gpr { register, channel } => {
                let port = &mut ports[cycle][usize::from(channel)];
                *port = (*port == FREE || *port == register).then_some(register)?;
            }
            _ => {}
        }
    }
    Some(ports)
}
