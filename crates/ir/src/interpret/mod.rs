//! The reference interpreter: what a module means, before lowering or after it.
//!
//! The lanes of a wave run in step, and part and meet as [`order`] says. Waves run one after another, each as far as its
//! next barrier, and so do workgroups, each to its end. Memory is always coherent, so a fence has nothing to do.
//! Whatever the IR leaves unspecified comes out as garbage, never as zero, and an access outside every variable, buffer
//! and live stack frame is an error.

mod arithmetic;
mod buffer;
mod cross_lane;
mod datum;
mod dispatch;
mod matrix;
mod memory;
mod order;
mod spread;
mod wave;
mod whole_wave;
mod work_item;

pub use datum::Datum;
pub use dispatch::Dispatch;

use crate::{
    AddressSpace, Body, Error, Estimates, FunctionId, GlobalId, InlineAsm, Module, Origin, SecondaryMap, Symbol,
};
use dispatch::Position;
use memory::Memory;
use order::Step;
use std::rc::Rc;
use wave::{Stop, Wave};
use whole_wave::Widening;
use work_item::WorkItem;

type Outcome<T> = Result<T, String>;

/// What a statement of inline assembly does in each lane: from the bits of its scalar inputs to those of its outputs.
pub type Meaning = Box<dyn Fn(&[u128]) -> Vec<u128>>;

/// Holds a module's memory from one launch or call to the next.
pub struct Interpreter<'a> {
    /// How many more instructions and branches may run, counted for each work-item.
    pub steps_left: u64,
    pub wave_size: u32,
    /// Whether resources have the wider [layout](crate::ResourceLayout), and count their records in bytes.
    pub has_wide_records: bool,
    pub estimates: Estimates,
    /// Runs workgroups and waves in the opposite order, which changes nothing unless they race.
    pub last_first: bool,
    /// The interpreter does not read assembly. Whoever wrote it says what it means.
    pub meaning_of: fn(&InlineAsm) -> Option<Meaning>,
    orders: SecondaryMap<FunctionId, Option<Rc<[Step]>>>,
    slices: SecondaryMap<FunctionId, Option<Rc<[Widening]>>>,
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
            has_wide_records: false,
            estimates: Estimates::Nearest,
            last_first: false,
            meaning_of: |_| None,
            orders: SecondaryMap::new(),
            slices: SecondaryMap::new(),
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
        let mut wave = Wave::new(self, function, arguments, vec![WorkItem::default()])?;
        loop {
            if let Stop::Returned(result) = wave.run(self)? {
                return Ok(result.lane(0).clone());
            }
        }
    }

    pub fn launch(&mut self, kernel: FunctionId, dispatch: &Dispatch) -> Result<(), Error> {
        let (arguments, segments) = self.prepare(kernel, dispatch)?;
        let places: Vec<_> = dispatch::points(dispatch.block).zip(0..).collect();
        for group in self.in_turn(dispatch::points(dispatch.grid).collect()) {
            self.memory.start_workgroup(self.static_lds_bytes(kernel) + u64::from(dispatch.dynamic_lds_bytes));
            let item =
                |&(item, index)| WorkItem { stack: Vec::new(), position: Position { group, item, index }, segments };
            let waves = self.in_turn(places.chunks(self.wave_size as usize).collect()).into_iter();
            let waves = waves.map(|places| Wave::new(self, kernel, &arguments, places.iter().map(item).collect()));
            let waves = waves.collect::<Result<_, _>>()?;
            self.run_workgroup(waves)?;
        }
        Ok(())
    }

    fn in_turn<T>(&self, mut all: Vec<T>) -> Vec<T> {
        if self.last_first {
            all.reverse();
        }
        all
    }

    fn run_workgroup(&mut self, mut waves: Vec<Wave<'a>>) -> Result<(), Error> {
        while !waves.is_empty() {
            for mut wave in std::mem::take(&mut waves) {
                if let Stop::Barrier = wave.run(self)? {
                    waves.push(wave);
                }
            }
        }
        Ok(())
    }

    fn steps_of(&mut self, function: FunctionId, body: &Body) -> Rc<[Step]> {
        self.orders[function].get_or_insert_with(|| order::steps(body).into()).clone()
    }

    fn slice_of(&mut self, function: FunctionId, body: &Body) -> Rc<[Widening]> {
        self.slices[function].get_or_insert_with(|| whole_wave::find_slice(body).into()).clone()
    }

    /// Where a launch's dynamic LDS starts.
    pub fn static_lds_bytes(&self, kernel: FunctionId) -> u64 {
        self.lds_variables_end.max(self.module.functions[kernel].attributes.static_lds_bytes.into())
    }

    fn spend_steps(&mut self, count: u32, origin: Origin) -> Result<(), Error> {
        self.steps_left =
            self.steps_left.checked_sub(count.into()).ok_or_else(|| Error::new(origin, "the step limit is reached"))?;
        Ok(())
    }
}
