//! Memory that lasts from launch to launch, and what the host can do to it.

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use wavelift_object::Image;

use crate::fault::{Error, Problem};
use crate::lock;
use crate::memory::{Kind, MODULE_ZONE, PAGE, RESERVED_ZONE, Region, SHARED_APERTURE, Scratch, Table};
use crate::wave::Wave;

/// The device libraries keep the state of `malloc` in about a tenth of this. All zeros is its start.
const HEAP_BYTES: u64 = 1 << 20;
const GAP_BETWEEN_MODULES: u64 = 1 << 20;
/// Making a wave takes longer than running a small kernel, so this many are kept.
const MOST_SPARE_WAVES: usize = 256;

type Result<T> = std::result::Result<T, String>;

#[derive(Default)]
pub struct Device {
    table: RwLock<Table>,
    /// How much of their zone modules have taken. No address there is used twice.
    module_bytes: Mutex<u64>,
    heap: Mutex<Option<u64>>,
    spare_waves: Mutex<Vec<Wave>>,
}

impl Device {
    fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn table_mut(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a region that lies at its host address.
    pub fn insert(&self, region: Region) -> Result<Arc<Region>> {
        let (start, end) = (region.base, region.end());
        if (start == 0 && end != 0) || end > SHARED_APERTURE || (start < RESERVED_ZONE.end && end > RESERVED_ZONE.start)
        {
            return Err(format!("{} lies at {start:#x}, where the simulator cannot have host memory", region.name));
        }
        let region = Arc::new(region);
        self.table_mut().insert(region.clone());
        Ok(region)
    }

    pub fn remove(&self, region: &Arc<Region>) {
        self.table_mut().remove(region);
    }

    pub fn allocate(&self, name: String, size: u64) -> Result<u64> {
        Ok(self.insert(Region::allocated(name, size)?)?.base)
    }

    pub fn free(&self, address: u64) -> Result<()> {
        if self.table_mut().free(address) {
            return Ok(());
        }
        Err(match self.find(address, 1).map_err(|problem| *problem) {
            Ok(region) => format!("{} is not the start of an allocation", region.describe(address)),
            Err(Problem::Freed { place }) => format!("{place} has been freed already"),
            Err(_) => format!("address {address:#x} is not the start of an allocation"),
        })
    }

    pub fn region_at(&self, address: u64) -> Option<Arc<Region>> {
        let table = self.table();
        table.find(address, 1).or_else(|| table.find(address, 0).filter(|region| region.size == 0)).cloned()
    }

    pub(crate) fn find(&self, address: u64, size: u64) -> crate::fault::Result<Arc<Region>> {
        let table = self.table();
        table.find(address, size).cloned().ok_or_else(|| table.stray(address, size).into())
    }

    /// Nothing need hold an empty range.
    fn source(&self, address: u64, size: u64) -> Result<Option<Arc<Region>>> {
        (size != 0).then(|| self.find(address, size).map_err(|problem| problem.to_string())).transpose()
    }

    /// The host may change a module's constants.
    fn destination(&self, address: u64, size: u64) -> Result<Option<Arc<Region>>> {
        match self.source(address, size)? {
            Some(region) if region.kind != Kind::Module && !region.is_writable(address, size) => {
                Err(Problem::ReadOnly { place: region.describe(address) }.to_string())
            }
            region => Ok(region),
        }
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.source(address, bytes.len() as u64)?.inspect(|region| region.copy_out(address, bytes));
        Ok(())
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.destination(address, bytes.len() as u64)?.inspect(|region| region.copy_in(address, bytes));
        Ok(())
    }

    pub fn copy(&self, to: u64, from: u64, size: u64) -> Result<()> {
        if let (Some(source), Some(destination)) = (self.source(from, size)?, self.destination(to, size)?) {
            destination.copy_from(to, &source, from, size as usize);
        }
        Ok(())
    }

    pub fn fill(&self, address: u64, pattern: &[u8], count: u64) -> Result<()> {
        let size = count.saturating_mul(pattern.len() as u64);
        let Some(region) = self.destination(address, size)? else { return Ok(()) };
        let block = pattern.repeat(count.min(PAGE.div_ceil(pattern.len() as u64)) as usize);
        for done in (0..size).step_by(block.len()) {
            region.copy_in(address + done, &block[..block.len().min((size - done) as usize)]);
        }
        Ok(())
    }

    /// The first module starts just below a multiple of 4 GiB, so that address arithmetic which drops a carry goes wrong.
    pub(crate) fn load(&self, name: &str, file: &[u8]) -> std::result::Result<(Arc<Image>, Arc<Region>), Error> {
        let mut taken = lock(&self.module_bytes);
        let mut image = Image::load(file, MODULE_ZONE.start + (1 << 32) - PAGE + *taken)?;
        crate::drivers::add_global_table(&mut image);
        let image = Arc::new(image);
        let region = Arc::new(Region::of_module(name.into(), &image).map_err(Error::Launch)?);
        if region.end() > MODULE_ZONE.end {
            return Err(Error::Launch("the device has no addresses left for modules".into()));
        }
        *taken += (region.size + GAP_BETWEEN_MODULES).next_multiple_of(GAP_BETWEEN_MODULES);
        self.table_mut().insert(region.clone());
        Ok((image, region))
    }

    pub(crate) fn heap(&self) -> Result<u64> {
        let mut heap = lock(&self.heap);
        let address = heap.map_or_else(|| self.allocate("the state of the device's malloc".into(), HEAP_BYTES), Ok)?;
        Ok(*heap.insert(address))
    }

    pub(crate) fn wave(&self, index: usize, lanes: usize, scratch: Scratch) -> Wave {
        let spare = lock(&self.spare_waves).pop().filter(|wave| wave.lanes == lanes);
        let Some(mut wave) = spare else { return Wave::new(index, lanes, scratch) };
        (wave.index, wave.scratch) = (index, scratch);
        wave
    }

    /// Takes back waves that have ended in good order.
    pub(crate) fn keep_waves(&self, waves: Vec<Wave>) {
        let mut spare = lock(&self.spare_waves);
        let room = MOST_SPARE_WAVES - spare.len();
        spare.extend(waves.into_iter().take(room));
    }
}
