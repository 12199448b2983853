//! Which instruction must wait for which, within each region.

use cranelift_entity::EntityRef;

use crate::machine::{Function, Tie, Touch};

const NONE: u32 = u32::MAX;

/// Lists that share one vector.
struct Lists {
    heads: Vec<u32>,
    links: Vec<(u32, u32)>,
}

impl Lists {
    fn new(count: usize) -> Lists {
        Lists { heads: vec![NONE; count], links: Vec::with_capacity(2 * count) }
    }

    fn add(&mut self, list: usize, member: u32) {
        self.links.push((member, self.heads[list]));
        self.heads[list] = self.links.len() as u32 - 1;
    }

    fn members(&self, list: usize) -> impl Iterator<Item = usize> {
        let link = |at: u32| self.links.get(at as usize);
        std::iter::successors(link(self.heads[list]), move |(_, next)| link(*next)).map(|&(member, _)| member as usize)
    }
}

/// Of instructions that are tied together, the first waits for all.
pub struct Graph {
    successors: Lists,
    /// How many that each waits for are not done yet.
    pub waiting: Vec<u32>,
    /// The length of the longest chain that starts with each.
    pub heights: Vec<u32>,
}

impl Graph {
    pub fn new(function: &Function) -> Graph {
        let count = function.insts.len();
        let mut graph = Graph { successors: Lists::new(count), waiting: vec![0; count], heights: vec![0; count] };
        // The memories count as three more registers.
        let [global, lds, private] = [0, 1, 2].map(|number| function.registers.len() + number);
        let (mut writers, mut readers) = (vec![usize::MAX; private + 1], Lists::new(private + 1));
        for region in &function.regions {
            let mut first = region.insts.start;
            for at in region.insts.clone() {
                let mut note = |place: usize, writes: bool| {
                    let earlier = std::iter::once(writers[place]).chain(readers.members(place).take_while(|_| writes));
                    for earlier in earlier.filter(|earlier| (region.insts.start..first).contains(earlier)) {
                        graph.successors.add(earlier, first as u32);
                        graph.waiting[first] += 1;
                    }
                    if writes {
                        (writers[place], readers.heads[place]) = (at, NONE);
                    } else {
                        readers.add(place, at as u32);
                    }
                };
                let inst = &function.insts[at];
                inst.for_reads(|register| note(register.index(), false));
                inst.for_writes(|register| note(register.index(), true));
                match inst.touch {
                    Touch::Nothing => {}
                    Touch::ReadsGlobal | Touch::WritesGlobal => note(global, inst.touch == Touch::WritesGlobal),
                    Touch::ReadsPrivate | Touch::WritesPrivate => note(private, inst.touch == Touch::WritesPrivate),
                    Touch::Lds => note(lds, true),
                    Touch::Shared => [global, lds].into_iter().for_each(|place| note(place, true)),
                }
                if inst.tie() == Tie::None {
                    first = at + 1;
                }
            }
        }
        for at in (0..count).rev() {
            let tied = (function.insts[at].tie() != Tie::None).then_some(at + 1);
            graph.heights[at] =
                graph.successors.members(at).chain(tied).map(|next| graph.heights[next] + 1).max().unwrap_or(0);
        }
        graph
    }

    pub fn finish(&mut self, inst: usize) {
        self.successors.members(inst).for_each(|next| self.waiting[next] -= 1);
    }
}
