//! The reference interpreter: what a module means, before lowering or after it.
//!
//! The work-items of a workgroup run one after another, each as far as its next barrier, so it knows no waves: each is
//! its own first lane, and other operations that look across lanes are refused. Whatever the IR leaves unspecified comes
//! out as garbage, never as zero, and an access outside every variable, buffer and live stack frame is an error.

mod arithmetic;
mod datum;
mod dispatch;
mod memory;
mod work_item;

pub use datum::Datum;
pub use dispatch::Dispatch;

use crate::{AddressSpace, Error, Estimates, FunctionId, GlobalId, Module, Origin, SecondaryMap, Symbol};
use dispatch::{Position, Segments};
use memory::Memory;
use work_item::{Stop, WorkItem};

/// Holds a module's memory from one launch or call to the next.
pub struct Interpreter<'a> {
    /// How many more instructions and branches may run.
    pub steps_left: u64,
    pub wave_size: u32,
    pub estimates: Estimates,
    module: &'a Module,
    memory: Memory,
    variables: SecondaryMap<GlobalId, u64>,
    /// The end of the variables in LDS that still have no address of the compiler's choosing.
    lds_variables_end: u64,
    garbage: Garbage,
}

/// Bits that look like no useful value, and are the same in every run.
#[derive(Default)]
struct Garbage(u128);

impl Garbage {
    fn next(&mut self) -> u128 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        self.0
    }
}

impl<'a> Interpreter<'a> {
    const DEFAULT_STEPS: u64 = 100_000_000;

    pub fn new(module: &'a Module) -> Self {
        let mut interpreter = Self {
            steps_left: Self::DEFAULT_STEPS,
            wave_size: 64,
            estimates: Estimates::Nearest,
            module,
            memory: Memory::default(),
            variables: SecondaryMap::new(),
            lds_variables_end: 0,
            garbage: Garbage::default(),
        };
        interpreter.place_variables();
        interpreter.initialise_variables();
        interpreter
    }

    fn place_variables(&mut self) {
        let mut variables: Vec<_> = self.module.globals.iter().collect();
        // Dynamic LDS has no size, and starts where all the rest ends.
        variables.sort_by_key(|(_, variable)| (variable.layout.size == 0, std::cmp::Reverse(variable.layout.align)));
        for (id, variable) in variables {
            if variable.space == AddressSpace::Local {
                self.variables[id] = self.lds_variables_end.next_multiple_of(variable.layout.align.into());
                self.lds_variables_end = self.variables[id] + variable.layout.size;
            } else {
                self.variables[id] = self.memory.allocate(vec![0; variable.layout.size as usize]);
            }
        }
    }

    fn initialise_variables(&mut self) {
        for (id, variable) in self.module.globals.iter().filter(|(_, variable)| variable.space != AddressSpace::Local) {
            let Some(initialiser) = &variable.initialiser else { continue };
            let mut bytes = initialiser.bytes.clone();
            bytes.resize(variable.layout.size as usize, 0);
            for place in &initialiser.addresses {
                let (address, length) =
                    (self.address(place.symbol).wrapping_add_signed(place.addend), place.bytes.into());
                bytes[place.offset as usize..][..length].copy_from_slice(&address.to_le_bytes()[..length]);
            }
            self.memory.buffer_mut(self.variables[id]).copy_from_slice(&bytes);
        }
    }

    pub fn address(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Function(id) => memory::function_address(id),
            Symbol::Global(id) => self.variables[id],
        }
    }

    /// The address of a new buffer in global memory.
    pub fn allocate(&mut self, contents: &[u8]) -> u64 {
        self.memory.allocate(contents.to_vec())
    }

    /// The contents of the buffer or variable at `address` in global memory.
    pub fn buffer(&self, address: u64) -> &[u8] {
        self.memory.buffer(address)
    }

    /// Runs any function as the only work-item of a launch, and gives its result.
    pub fn call(&mut self, function: FunctionId, arguments: &[Datum]) -> Result<Datum, Error> {
        self.memory.start_workgroup(self.static_lds_bytes(function));
        let mut item = WorkItem::new(self, function, arguments.to_vec(), Position::default(), Segments::default())?;
        loop {
            if let Stop::Returned(result) = item.run(self)? {
                return Ok(result);
            }
        }
    }

    pub fn launch(&mut self, kernel: FunctionId, dispatch: &Dispatch) -> Result<(), Error> {
        let (arguments, segments) = self.prepare(kernel, dispatch)?;
        for group in dispatch::points(dispatch.grid) {
            self.memory.start_workgroup(self.static_lds_bytes(kernel) + u64::from(dispatch.dynamic_lds_bytes));
            let start = |(item, index)| {
                WorkItem::new(self, kernel, arguments.clone(), Position { group, item, index }, segments)
            };
            let items = dispatch::points(dispatch.block).zip(0..).map(start).collect::<Result<_, _>>()?;
            self.run_workgroup(items)?;
        }
        Ok(())
    }

    fn run_workgroup(&mut self, mut items: Vec<WorkItem<'a>>) -> Result<(), Error> {
        while !items.is_empty() {
            for mut item in std::mem::take(&mut items) {
                if let Stop::Barrier = item.run(self)? {
                    items.push(item);
                }
            }
        }
        Ok(())
    }

    /// Where a launch's dynamic LDS starts.
    pub fn static_lds_bytes(&self, kernel: FunctionId) -> u64 {
        self.lds_variables_end.max(self.module.functions[kernel].attributes.static_lds_bytes.into())
    }

    fn spend_step(&mut self, origin: Origin) -> Result<(), Error> {
        self.steps_left =
            self.steps_left.checked_sub(1).ok_or_else(|| Error::new(origin, "the step limit is reached"))?;
        Ok(())
    }
}
