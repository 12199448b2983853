//! The regions that a device has, by address. The host's ranges may overlap, so those that do form a cluster.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::region::{Kind, Region};
use crate::fault::Problem;

/// So many freed allocations keep their addresses, so that a late use of one is told from a use of its successor.
const QUARANTINE: usize = 256;

struct Cluster {
    end: u64,
    regions: SmallVec<[Arc<Region>; 1]>,
}

#[derive(Default)]
pub struct Table {
    /// By their first address. No two overlap.
    clusters: BTreeMap<u64, Cluster>,
    freed: VecDeque<Arc<Region>>,
}

impl Table {
    pub fn insert(&mut self, region: Arc<Region>) {
        // An empty region takes a byte, so that it has a place.
        let (mut start, end) = (region.base, region.base + region.size.max(1));
        let mut cluster = Cluster { end, regions: smallvec![region] };
        while let Some((&key, _)) = self.clusters.range(..end).next_back().filter(|(_, other)| other.end > start)
            && let Some(mut other) = self.clusters.remove(&key)
        {
            other.regions.append(&mut cluster.regions);
            (start, cluster) = (start.min(key), Cluster { end: cluster.end.max(other.end), ..other });
        }
        self.clusters.insert(start, cluster);
    }

    pub fn remove(&mut self, region: &Arc<Region>) {
        let key = self.clusters.range(..=region.base).next_back().map(|(&key, _)| key);
        let Some(mut cluster) = key.and_then(|key| self.clusters.remove(&key)) else { return };
        cluster.regions.retain(|other| !Arc::ptr_eq(other, region));
        cluster.regions.into_iter().for_each(|other| self.insert(other));
    }

    /// Takes out the allocation that starts at `address`, and says whether there was one.
    pub fn free(&mut self, address: u64) -> bool {
        let is_wanted = |region: &&Arc<Region>| (region.base, region.kind) == (address, Kind::Allocated);
        let Some(region) = self.before(address).find(is_wanted).cloned() else { return false };
        self.remove(&region);
        region.release();
        self.freed.truncate(QUARANTINE - 1);
        self.freed.push_front(region);
        true
    }

    /// The regions of the last cluster that starts no later than `address`.
    fn before(&self, address: u64) -> impl Iterator<Item = &Arc<Region>> {
        self.clusters.range(..=address).next_back().into_iter().flat_map(|(_, cluster)| &cluster.regions)
    }

    /// A region that has all these bytes, and if there is a choice, one that lets kernels store to them.
    pub fn find(&self, address: u64, size: u64) -> Option<&Arc<Region>> {
        let holders = self.before(address).filter(|region| region.contains(address, size));
        holders.min_by_key(|region| !region.is_writable(address, size))
    }

    /// What is wrong with an access that [`find`](Self::find) has no region for.
    pub fn stray(&self, address: u64, size: u64) -> Problem {
        if let Some(region) = self.freed.iter().find(|region| region.contains(address, 1)) {
            return Problem::Freed { place: region.describe(address) };
        }
        let after = self.clusters.range(address..).next().into_iter().flat_map(|(_, cluster)| &cluster.regions);
        let near = self.before(address).chain(after).filter(|region| region.is_near(address));
        match near.min_by_key(|region| (region.distance(address), !region.contains(address, 1))) {
            Some(region) => Problem::outside(region, address, size),
            None => Problem::Unmapped { address },
        }
    }
}
