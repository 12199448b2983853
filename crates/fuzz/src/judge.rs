//! Runs a program at each stage of its compilation, and names the first stage at which it does something else.

use crate::generate::{Abilities, generate};
use crate::print::KERNEL;
use crate::program::{MAX_RESULTS, Program, RESULT_BYTES, SHARED_BYTES, WINDOW_BYTES};
use crate::types::{Element, Ty};
use fastrand::Rng;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use wavelift::{CodeObject, Compiler, Launch, Target};
use wavelift_ir::{Dispatch, Error, Interpreter, Module, Observer};
use wavelift_opt::Level;

/// A program that runs longer than this for each work-item is passed over. Lowering may multiply the steps.
const STEPS: u64 = 20_000;
const LOWERED_STEPS: u64 = 200 * STEPS;
const MACHINE_STEPS: u64 = 1000 * STEPS;
/// Programs are written for GCN. These are all the words that differ on R600 to Cayman.
const R600_SPELLINGS: [(&str, &str); 3] = [
    ("amdgcn-amd-amdhsa", "r600--"),
    ("amdgcn.workitem.id", "r600.read.tidig"),
    ("amdgcn.s.barrier", "r600.group.barrier"),
];
const BUFFER_NAMES: [&str; 4] = ["results", "windows", "counters", "table"];

/// How programs are compiled, and how far.
#[derive(Clone, Debug)]
pub struct Setup {
    pub target: Target,
    pub optimises: bool,
    pub last_stage: Stage,
}

impl Setup {
    /// The target as the passes know it, unless it is one of R600 to Cayman.
    pub fn gcn(&self) -> Option<wavelift_isa::Target> {
        let wave = format!("+wavefrontsize{}", self.target.wave_size());
        wavelift_isa::Target::parse(&self.target.to_string(), &wave).ok()
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, wave{}, -O{}", self.target, self.target.wave_size(), if self.optimises { 2 } else { 0 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Stage {
    /// The generator's own IR, on the interpreter.
    Source,
    Optimised,
    Lowered,
    /// The code object, through the checker and on the simulator.
    Machine,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub stage: Stage,
    pub message: String,
}

impl Fault {
    /// Whether the two differ only in numbers and places, as one fault does while its program shrinks.
    pub fn is_like(&self, other: &Self) -> bool {
        let gist =
            |fault: &Self| fault.message.chars().filter(|letter| letter.is_alphabetic()).take(28).collect::<String>();
        self.stage == other.stage && gist(self) == gist(other)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.stage, self.message)
    }
}

/// How a program without a fault ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    /// It runs too long, or needs more registers than a processor has that cannot spill.
    PassedOver,
}

pub type Buffers = [Vec<u8>; 4];

/// A program as text. Its comment that begins `; seed` says how it is launched.
pub struct Case {
    pub text: String,
    pub work_items: u32,
    /// The kernel's arguments before it runs.
    pub start: Buffers,
}

impl Case {
    pub fn from_seed(seed: u64, setup: &Setup) -> Self {
        Self::of(&generate(seed, Abilities::of(setup)))
    }

    pub(crate) fn of(program: &Program) -> Self {
        Self::new(program.to_string()).expect("it names its seed")
    }

    pub fn new(text: String) -> Option<Self> {
        let (seed, rest) = text.lines().find_map(|line| line.strip_prefix("; seed "))?.split_once(", ")?;
        let (mut rng, work_items) = (Rng::with_seed(seed.parse().ok()?), rest.split(' ').next()?.parse::<u32>().ok()?);
        let table = random_bytes(&mut rng, SHARED_BYTES);
        let (counters, windows) =
            (random_bytes(&mut rng, SHARED_BYTES), random_bytes(&mut rng, work_items * WINDOW_BYTES));
        let results = vec![0; (work_items * MAX_RESULTS * RESULT_BYTES) as usize];
        Some(Self { text, work_items, start: [results, windows, counters, table] })
    }

    pub fn judge(&self, setup: &Setup) -> Result<Verdict, Fault> {
        let mut module = at_stage(Stage::Source, || {
            wavelift_reader::read(self.text.as_bytes()).map_err(|error| self.placed(&error))
        })?;
        let wanted = at_stage(Stage::Source, || match self.interpret(&module, STEPS) {
            Err(error) if error.contains("step limit") => Ok(None),
            outcome => outcome.map(Some),
        })?;
        let Some(wanted) = wanted else { return Ok(Verdict::PassedOver) };
        let on_machine = || match self.compile(setup).and_then(|code| self.simulate(&code)) {
            Ok(got) => compare(&wanted, &got).map(|()| Verdict::Agrees),
            Err(error) if error.message().contains("GPRs of") && setup.gcn().is_none() => Ok(Verdict::PassedOver),
            Err(error) => Err(error.to_string()),
        };
        let outcome = (setup.last_stage == Stage::Machine).then(|| at_stage(Stage::Machine, on_machine));
        // The stages between are run only to find out which one is to blame.
        if let Some(target) = setup.gcn().filter(|_| !matches!(outcome, Some(Ok(_)))) {
            for stage in [Stage::Optimised, Stage::Lowered].into_iter().filter(|&stage| stage <= setup.last_stage) {
                at_stage(stage, || {
                    advance(&mut module, stage, &target, setup.optimises).map_err(|error| self.placed(&error))?;
                    compare(&wanted, &self.interpret(&module, LOWERED_STEPS)?)
                })?;
            }
        }
        outcome.unwrap_or(Ok(Verdict::Agrees))
    }

    pub fn compile(&self, setup: &Setup) -> wavelift::Result<CodeObject> {
        let spellings = if setup.gcn().is_some() { &[][..] } else { &R600_SPELLINGS };
        let text = spellings.iter().fold(self.text.clone(), |text, (gcn, r600)| text.replace(gcn, r600));
        let compiler = Compiler::new().target(setup.target).optimise(setup.optimises).verify(true).threads(1);
        compiler.compile("program", text.as_bytes())
    }

    pub fn simulate(&self, code: &CodeObject) -> wavelift::Result<Buffers> {
        let mut buffers = self.start.clone();
        let launch = Launch::new(code, &[1], &[self.work_items]).threads(1).max_steps(MACHINE_STEPS);
        buffers.iter_mut().fold(launch, |launch, bytes| launch.buffer(bytes)).run()?;
        Ok(buffers)
    }

    fn placed(&self, error: &Error) -> String {
        format!("{error} (line {})", self.text[..error.origin.0 as usize].matches('\n').count() + 1)
    }

    fn interpret(&self, module: &Module, steps: u64) -> Result<Buffers, String> {
        let kernel =
            module.functions.keys().find(|&id| module.functions[id].name == KERNEL).ok_or("there is no kernel")?;
        let mut interpreter = Interpreter::new(module);
        interpreter.steps_left = steps * u64::from(self.work_items);
        let addresses = self.start.each_ref().map(|bytes| interpreter.allocate(bytes));
        let arguments = addresses.iter().map(|address| address.to_le_bytes().to_vec()).collect();
        let dispatch = Dispatch { grid: [1; 3], block: [self.work_items, 1, 1], dynamic_lds_bytes: 0, arguments };
        interpreter.launch(kernel, &dispatch).map_err(|error| self.placed(&error))?;
        Ok(addresses.map(|address| interpreter.buffer(address).to_vec()))
    }
}

/// Eight bytes at a time of edge cases of one type.
fn random_bytes(rng: &mut Rng, count: u32) -> Vec<u8> {
    use Element::*;
    let mut bytes = Vec::new();
    while bytes.len() < count as usize {
        let ty =
            Ty { element: [Int(8), Int(32), Int(32), Int(64), Half, Float, Float, Double][rng.usize(..8)], lanes: 1 };
        (0..8 / ty.bytes()).for_each(|_| bytes.extend(&ty.random_bits(rng).to_le_bytes()[..ty.bytes() as usize]));
    }
    bytes
}

fn at_stage<T>(stage: Stage, work: impl FnOnce() -> Result<T, String>) -> Result<T, Fault> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("panic: {}", text.unwrap_or_default()))
    });
    outcome.map_err(|message| Fault { stage, message })
}

/// Takes a module from the stage before to `stage`.
fn advance(module: &mut Module, stage: Stage, target: &wavelift_isa::Target, optimises: bool) -> Result<(), Error> {
    let (observer, level) = (Observer::verifying(), if optimises { Level::Full } else { Level::None });
    match stage {
        Stage::Optimised => wavelift_opt::optimise_module(module, level, &observer)?,
        _ => wavelift_lower::lay_out_lds(module, target)?,
    }
    for function in module.functions.values_mut().filter(|function| function.body.is_some()) {
        let watch = &mut observer.watch(&function.name, function.origin);
        match stage {
            Stage::Optimised => wavelift_opt::optimise(function, &module.aggregates, level, watch)?,
            _ => drop(wavelift_lower::lower(function, &module.aggregates, target, watch)?),
        }
    }
    Ok(())
}

pub fn compare(wanted: &Buffers, got: &Buffers) -> Result<(), String> {
    for (((wanted, got), name), stride) in
        wanted.iter().zip(got).zip(BUFFER_NAMES).zip([MAX_RESULTS * RESULT_BYTES, WINDOW_BYTES, SHARED_BYTES])
    {
        let words =
            |bytes: &'_ [u8]| bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>();
        if let Some(((wanted, got), at)) =
            words(wanted).into_iter().zip(words(got)).zip(0u32..).find(|((wanted, got), _)| wanted != got)
        {
            let (item, offset) = (4 * at / stride, 4 * at % stride);
            return Err(format!(
                "a wrong result: {got:#010x}, not {wanted:#010x}, at byte {offset} of work-item {item}'s {name}"
            ));
        }
    }
    Ok(())
}
