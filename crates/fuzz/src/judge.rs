//! Runs a program at each stage of its compilation, and names the first stage at which it does something else.

use crate::assembly::meaning;
use crate::generate::{Abilities, generate};
use crate::print::KERNEL;
use crate::program::{MAX_RESULTS, Program, RESULT_BYTES, SHARED_BYTES, TICKETS_START, WAVE_BYTES, WINDOW_BYTES};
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
const R600_SPELLINGS: [(&str, &str); 4] = [
    ("amdgcn-amd-amdhsa", "r600--"),
    ("amdgcn.workitem.id", "r600.read.tidig"),
    ("amdgcn.workgroup.id", "r600.read.tgid"),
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
    /// Both levels of optimisation, but for R600 to Cayman, which know only one.
    pub fn each_level(target: Target, last_stage: Stage) -> Vec<Self> {
        let both = [true, false].map(|optimises| Self { target, optimises, last_stage });
        both.into_iter().filter(|setup| setup.optimises || setup.gcn().is_some()).collect()
    }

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
    pub setup: Setup,
    pub stage: Stage,
    pub message: String,
}

impl Fault {
    /// Whether the two differ only in numbers and places, as one fault does while its program shrinks.
    pub fn is_like(&self, other: &Self) -> bool {
        let gist = |fault: &Self| {
            let words = fault.message.split_whitespace().filter(|word| !word.contains(|it: char| it.is_ascii_digit()));
            words.take(6).collect::<String>()
        };
        self.stage == other.stage && gist(self) == gist(other)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}: {}", self.setup, self.stage, self.message)
    }
}

/// How a program without a fault ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    /// It runs too long.
    PassedOver,
}

pub type Buffers = [Vec<u8>; 4];

/// A program as text. Its comment that begins `; seed` says how it is launched.
pub struct Case {
    pub text: String,
    /// In each workgroup.
    pub work_items: u32,
    pub workgroups: u32,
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
        let launch = text.lines().find_map(|line| line.strip_prefix("; seed "))?;
        let mut numbers = launch.split([' ', ',']).filter_map(|word| word.parse::<u64>().ok());
        let rng = &mut Rng::with_seed(numbers.next()?);
        let (work_items, workgroups) = (numbers.next()? as u32, numbers.next().unwrap_or(1) as u32);
        let (table, mut counters) = (random_bytes(rng, SHARED_BYTES), random_bytes(rng, SHARED_BYTES));
        counters[TICKETS_START as usize..].fill(0);
        let windows = random_bytes(rng, workgroups * work_items * WINDOW_BYTES);
        counters.extend(random_bytes(rng, workgroups * work_items.div_ceil(32) * WAVE_BYTES));
        let results = vec![0; (workgroups * work_items * MAX_RESULTS * RESULT_BYTES) as usize];
        Some(Self { text, work_items, workgroups, start: [results, windows, counters, table] })
    }

    /// The processor and wave size on which a saved program showed its fault, from its first line.
    pub fn target(&self) -> Option<Target> {
        let (processor, rest) = self.text.strip_prefix("; ")?.split_once(", wave")?;
        Target::new(processor, &format!("+wavefrontsize{}", rest.get(..2)?))
            .or_else(|_| Target::new(processor, ""))
            .ok()
    }

    /// The setups must have one wave size, since the program is interpreted only once.
    pub fn judge(&self, setups: &[Setup]) -> Result<Verdict, Fault> {
        let first = &setups[0];
        let module = at_stage(first, Stage::Source, || self.read())?;
        let wanted = at_stage(first, Stage::Source, || match self.interpret(&module, first, STEPS, false) {
            Err(error) if error.contains("step limit") => Ok(None),
            outcome => outcome.map(Some),
        })?;
        let Some(wanted) = wanted else { return Ok(Verdict::PassedOver) };
        let mut verdicts = setups.iter().map(|setup| self.hold_against(&wanted, setup));
        let verdict = verdicts.find(|verdict| !matches!(verdict, Ok(Verdict::Agrees))).unwrap_or(Ok(Verdict::Agrees));
        // Shrinking may cut out a barrier, and then the fault is the program's.
        if verdict.is_err() {
            let again = || compare(&wanted, &self.interpret(&module, first, STEPS, true)?);
            at_stage(first, Stage::Source, || again().map_err(|difference| format!("a race gives {difference}")))?;
        }
        verdict
    }

    fn read(&self) -> Result<Module, String> {
        wavelift_reader::read(self.text.as_bytes()).map_err(|error| self.placed(&error))
    }

    fn hold_against(&self, wanted: &Buffers, setup: &Setup) -> Result<Verdict, Fault> {
        let on_machine = || match self.compile(setup).and_then(|code| self.simulate(&code)) {
            Ok(got) => compare(wanted, &got).map(|()| Verdict::Agrees),
            Err(error) => Err(error.to_string()),
        };
        let outcome = (setup.last_stage == Stage::Machine).then(|| at_stage(setup, Stage::Machine, on_machine));
        // The stages between are run only to find out which one is to blame.
        if let Some(target) = setup.gcn().filter(|_| !matches!(outcome, Some(Ok(_)))) {
            let mut module = at_stage(setup, Stage::Source, || self.read())?;
            for stage in [Stage::Optimised, Stage::Lowered].into_iter().filter(|&stage| stage <= setup.last_stage) {
                at_stage(setup, stage, || {
                    advance(&mut module, stage, &target, setup.optimises).map_err(|error| self.placed(&error))?;
                    compare(wanted, &self.interpret(&module, setup, LOWERED_STEPS, false)?)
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
        let launch = Launch::new(code, &[self.workgroups], &[self.work_items]).threads(1).max_steps(MACHINE_STEPS);
        buffers.iter_mut().fold(launch, |launch, bytes| launch.buffer(bytes)).run()?;
        Ok(buffers)
    }

    fn placed(&self, error: &Error) -> String {
        format!("{error} (line {})", self.text[..error.origin.0 as usize].matches('\n').count() + 1)
    }

    fn interpret(&self, module: &Module, setup: &Setup, steps: u64, last_first: bool) -> Result<Buffers, String> {
        let kernel =
            module.functions.keys().find(|&id| module.functions[id].name == KERNEL).ok_or("there is no kernel")?;
        let mut interpreter = Interpreter::new(module);
        interpreter.steps_left = steps * u64::from(self.work_items * self.workgroups);
        (interpreter.wave_size, interpreter.last_first, interpreter.meaning_of) =
            (setup.target.wave_size(), last_first, meaning);
        interpreter.has_wide_records = setup.gcn().is_some_and(|it| it.has(wavelift_isa::Feature::WideBufferRecords));
        let addresses = self.start.each_ref().map(|bytes| interpreter.allocate(bytes));
        let arguments = addresses.iter().map(|address| address.to_le_bytes().to_vec()).collect();
        let dispatch =
            Dispatch { grid: [self.workgroups, 1, 1], block: [self.work_items, 1, 1], dynamic_lds_bytes: 0, arguments };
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

fn at_stage<T>(setup: &Setup, stage: Stage, work: impl FnOnce() -> Result<T, String>) -> Result<T, Fault> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("panic: {}", text.unwrap_or_default()))
    });
    outcome.map_err(|message| Fault { setup: setup.clone(), stage, message })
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
            Stage::Optimised => wavelift_opt::optimise(function, &module.aggregates, level, target.features(), watch)?,
            _ => drop(wavelift_lower::lower(function, &module.aggregates, target, watch)?),
        }
    }
    Ok(())
}

pub fn compare(wanted: &Buffers, got: &Buffers) -> Result<(), String> {
    let Some(buffer) = (0..wanted.len()).find(|&buffer| wanted[buffer] != got[buffer]) else { return Ok(()) };
    let [wanted, got] = [wanted, got].map(|buffers| buffers[buffer].as_chunks::<4>().0);
    let word = wanted.iter().zip(got).position(|(wanted, got)| wanted != got).unwrap_or_default();
    let ([wanted, got], at) = ([wanted, got].map(|words| u32::from_le_bytes(words[word])), 4 * word as u32);
    let owner = match [MAX_RESULTS * RESULT_BYTES, WINDOW_BYTES].get(buffer) {
        Some(stride) => format!("{} of work-item {}'s", at % stride, at / stride),
        None => format!("{at} of the"),
    };
    Err(format!("a wrong result: {got:#010x}, not {wanted:#010x}, at byte {owner} {}", BUFFER_NAMES[buffer]))
}
