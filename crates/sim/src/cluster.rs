//! The workgroups that start together and share a barrier. In a launch without clusters, each is alone.
//!
//! They stay on one thread, and take turns. Like a wave in its workgroup, each runs for as long as it can.

use crate::fault::Fault;
use crate::grid::Grid;
use crate::start::{Position, coordinates};
use crate::statistics::Statistics;
use crate::workgroup::{Pause, Workgroup};

pub struct Cluster<'a> {
    grid: &'a Grid<'a>,
    pub number: u64,
    /// Those that have not ended come first.
    members: Vec<Workgroup<'a>>,
    living: usize,
    /// The signals at its barrier since that last opened.
    signals: u64,
}

impl<'a> Cluster<'a> {
    pub fn new(grid: &'a Grid<'a>) -> Self {
        let members = (0..grid.environment.cluster_size()).map(|_| Workgroup::new(grid)).collect();
        Self { grid, number: 0, members, living: 0, signals: 0 }
    }

    /// Gives its waves back to the device, and adds what it has counted to `total`.
    pub fn dissolve(self, total: &mut Statistics) {
        self.members.into_iter().for_each(|member| total.absorb(&member.dissolve()));
    }

    pub fn start(&mut self, number: u64) {
        let environment = self.grid.environment;
        let extents = environment.cluster.unwrap_or([1; 3]);
        let cluster = coordinates(number, std::array::from_fn(|axis| environment.grid[axis] / extents[axis]));
        (self.number, self.living, self.signals) = (number, self.members.len(), 0);
        for (rank, member) in (0..).zip(&mut self.members) {
            member.start(Position { cluster, extents, rank });
        }
    }

    /// Runs until all have ended, or until those that live wait for something outside.
    pub fn resume(&mut self, after_turn: &mut dyn FnMut(u64)) -> Result<Pause, Box<Fault>> {
        loop {
            let (mut pause, mut index) = (Pause::AtClusterBarrier, 0);
            while index < self.living {
                let member = &mut self.members[index];
                member.barriers().cluster.known = [self.living as u64, self.signals];
                let own = member.resume(after_turn)?;
                self.signals += std::mem::take(&mut member.barriers().cluster.new_signals);
                match own {
                    Pause::Abandoned => return Ok(own),
                    Pause::Ended => {
                        self.grid.dispatch.progress.iter().for_each(|report| report());
                        self.members[index..self.living].rotate_left(1);
                        self.living -= 1;
                    }
                    _ => (pause, index) = (pause.and(own), index + 1),
                }
            }
            if self.living == 0 {
                return Ok(Pause::Ended);
            }
            match (self.open_barrier(), pause) {
                (true, Pause::AtClusterBarrier) => {}
                (true, _) => return Ok(Pause::Waiting),
                (false, Pause::AtClusterBarrier) => {
                    return Err(self.members[0].dead_cluster_barrier(self.signals, self.living));
                }
                (false, pause) => return Ok(pause),
            }
        }
    }

    /// It counts signals, whoever gives them, and wants one for each workgroup that lives.
    fn open_barrier(&mut self) -> bool {
        let openings = self.signals / self.living as u64;
        self.signals %= self.living as u64;
        self.members.iter_mut().for_each(|member| member.barriers().cluster.openings += openings);
        openings != 0
    }

    /// The fault of a cluster that waits for what never comes.
    pub fn endless_wait(&self) -> Box<Fault> {
        let living = &self.members[..self.living];
        living.iter().find(|member| !member.awaits_cluster()).unwrap_or(&living[0]).endless_wait()
    }
}
