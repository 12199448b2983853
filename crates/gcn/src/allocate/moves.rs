//! Sequentialises a parallel copy: turns moves that happen all at once into steps that happen one after another. See
//! Rideau, Serpette and Leroy, "Tilting at windmills with Coq" (2008).

use smallvec::SmallVec;
use wavelift_isa::{Reg, Target, op};

/// A place that holds one dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Register(Reg),
    /// One of the lanes that hold spilled scalars.
    Lane(u32),
    /// One of the dwords of the stack that hold spilled vectors.
    Stack(u32),
    Temporary(Temporary),
}

/// Where one value of a cycle waits while the others move. Each is chosen once all else has its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Temporary {
    Scalar,
    Vector,
    Stack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    At(Location),
    Constant(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Copy {
        to: Location,
        from: Source,
    },
    /// Of two VGPRs.
    Swap(Reg, Reg),
}

impl Location {
    fn is_scalar(self) -> bool {
        matches!(self, Location::Lane(_)) || matches!(self, Location::Register(reg) if reg.is_scalar())
    }

    fn vgpr(self) -> Option<Reg> {
        if let Location::Register(reg) = self { Some(reg).filter(|reg| reg.is_vgpr()) } else { None }
    }
}

/// Empties `moves`, whose destinations all differ, into `steps`. Neighbours stay together where their order is free.
pub fn sequence(moves: &mut Vec<(Location, Source)>, target: &Target, steps: &mut Vec<Step>) {
    moves.retain(|&(to, from)| from != Source::At(to));
    if moves.len() < 2 {
        return steps.extend(moves.pop().map(|(to, from)| Step::Copy { to, from }));
    }
    moves.sort_unstable_by_key(|&(to, _)| to);
    // The move that overwrites each move's source, and how many moves still want what each overwrites.
    let overwriter = |from: Source| match from {
        Source::At(location) => moves.binary_search_by_key(&location, |&(to, _)| to).ok(),
        Source::Constant(_) => None,
    };
    let next: SmallVec<[Option<usize>; 16]> = moves.iter().map(|&(_, from)| overwriter(from)).collect();
    let mut readers: SmallVec<[u32; 16]> = SmallVec::from_elem(0, moves.len());
    next.iter().flatten().for_each(|&at| readers[at] += 1);

    let mut ready: SmallVec<[usize; 16]> = (0..moves.len()).filter(|&at| readers[at] == 0).collect();
    let mut done = 0;
    while let Some(&at) = ready.get(done) {
        done += 1;
        steps.push(Step::Copy { to: moves[at].0, from: moves[at].1 });
        if let Some(blocked) = next[at] {
            readers[blocked] -= 1;
            if readers[blocked] == 0 {
                ready.push(blocked);
            }
        }
    }
    for start in (0..moves.len()).take_while(|_| done < moves.len()) {
        let mut cycle: SmallVec<[Location; 8]> = SmallVec::new();
        let mut at = Some(start);
        while let Some(member) = at.filter(|&member| std::mem::take(&mut readers[member]) > 0) {
            cycle.push(moves[member].0);
            at = next[member];
        }
        rotate(&cycle, target, steps);
    }
    moves.clear();
}

/// Gives each location the value of the next, and the last that of the first.
fn rotate(cycle: &[Location], target: &Target, steps: &mut Vec<Step>) {
    let [first, .., last] = *cycle else { return };
    if let Some(vgprs) = cycle.iter().map(|location| location.vgpr()).collect::<Option<SmallVec<[Reg; 8]>>>() {
        return steps.extend(vgprs.windows(2).map(|pair| Step::Swap(pair[0], pair[1])));
    }
    let is_in_registers = cycle.iter().all(|location| matches!(location, Location::Register(_)));
    // Any other move might pass through the vector temporary itself.
    let moves_directly = is_in_registers && target.has_op(op::V_ACCVGPR_MOV_B32);
    let temporary = Location::Temporary(match moves_directly {
        _ if first.is_scalar() => Temporary::Scalar,
        true => Temporary::Vector,
        false => Temporary::Stack,
    });
    let copy = |to, from| Step::Copy { to, from: Source::At(from) };
    steps.push(copy(temporary, first));
    steps.extend(cycle.windows(2).map(|pair| copy(pair[0], pair[1])));
    steps.push(copy(last, temporary));
}
