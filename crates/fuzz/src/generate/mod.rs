//! Makes a program from a seed. Each one draws a few types and leans to a few kinds of statement, so that operations
//! meet in the combinations that rewrite rules look for.

mod arithmetic;
mod assembly;
mod ballast;
mod buffers;
mod flow;
mod folds;
mod front_ends;
mod idioms;
mod lanes;
mod matrices;
mod memory;
mod reductions;
mod rounding;
mod sharing;
mod tiles;
mod whole_wave;

use crate::Setup;
use crate::print::callee_head;
use crate::program::{Block, Form, Function, MAX_RESULTS, Operand, Program, Statement};
use crate::types::{Element, Ty};
use fastrand::Rng;
use matrices::Product;
use std::ops::Range;
use wavelift_isa::{Feature, Op, Target};

/// How deep calls nest, recursive ones included.
const CALL_DEPTH: u32 = 2;

/// What a program may use.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// None for R600 to Cayman, which have no stack, no `double`, no denormals, no atomics of 64 bits and none of the
    /// target's intrinsics.
    gcn: Option<Target>,
    wave_size: u32,
}

impl Abilities {
    pub fn of(setup: &Setup) -> Self {
        Self { gcn: setup.gcn(), wave_size: setup.target.wave_size() }
    }

    fn is_r600(self) -> bool {
        self.gcn.is_none()
    }

    fn has_flat_pointers(self) -> bool {
        self.has(Feature::FlatAddressSpace)
    }

    fn has_op(self, op: Op) -> bool {
        self.gcn.is_some_and(|target| target.has_op(op))
    }

    fn has(self, feature: Feature) -> bool {
        self.gcn.is_some_and(|target| target.has(feature))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Arithmetic,
    Access,
    Call,
    CrossLane,
    WaveAccess,
    Buffer,
    Matrix,
    Assembly,
    Reduction,
    Rounding,
    WholeWave,
}

/// Who is sure to reach a statement together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    /// In a tangle, where lanes meet is the compiler's choice.
    Unknown,
    /// Just the lanes that take this way.
    Lanes,
    Wave,
    Workgroup,
}

/// What all the functions of a program share.
struct Plan {
    abilities: Abilities,
    flushes_denormals: bool,
    types: Vec<Ty>,
    /// The parameters of each function; none for the kernel.
    signatures: Vec<Vec<Ty>>,
    /// Whether each has the convention `amdgpu_gfx`.
    is_graphics: Vec<bool>,
    /// Each kind of statement, as often as it is likely.
    kinds: Vec<Kind>,
    product: Option<Product>,
    hands_over: bool,
    /// Whether it has what the reader rewrites.
    is_exotic: bool,
    work_items: u32,
    workgroups: u32,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    plan: &'a Plan,
    function: Function,
    /// The variables that statements may use. Those after them are accumulators, or steer loops.
    pool: usize,
    /// Variables that are kept from anything that differs between work-items, other than control flow.
    is_uniform: Vec<bool>,
    accumulators: Range<usize>,
    company: Company,
    block: usize,
    statement: Statement,
    wants_uniform: bool,
    latest: usize,
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn random_type(rng: &mut Rng, lanes: u32, flushes_denormals: bool) -> Ty {
    use Element::*;
    let element = match rng.u8(..10) {
        0 => Int(pick(rng, &[1, 7, 24, 33, 48, 65, 96, 128, 128])),
        // Whether a `bfloat` is flushed depends on how it is widened, which is the compiler's choice.
        1 => pick(rng, &[Half, if flushes_denormals { Half } else { BFloat }]),
        _ => pick(rng, &[Int(8), Int(16), Int(32), Int(32), Int(64), Int(64), Half, Float, Float, Double]),
    };
    let ty = Ty { element, lanes: if rng.u8(..3) == 0 { lanes } else { 1 } };
    if ty.bits().next_power_of_two() * ty.lanes > 512 { ty.scalar() } else { ty }
}

pub fn generate(seed: u64, abilities: Abilities) -> Program {
    let rng = &mut Rng::with_seed(seed);
    let (lanes, flushes_denormals) = (pick(rng, &[1, 1, 2, 2, 3, 4, 8]), rng.u8(..6) == 0 || abilities.is_r600());
    let mut types = vec![Ty::I32];
    types.extend((0..rng.usize(..6)).map(|_| random_type(rng, lanes, flushes_denormals)));
    types.retain(|ty| !abilities.is_r600() || ty.element != Element::Double && ty.bytes() <= 32);
    let (mut signatures, mut is_graphics) = (vec![Vec::new()], vec![false]);
    // That convention has no input that tells older processors where the apertures are.
    let has_graphics = abilities.has(Feature::ApertureRegisters) || !abilities.has_flat_pointers();
    for _ in 0..if abilities.is_r600() { 0 } else { pick(rng, &[0, 0, 0, 1, 2]) } {
        let signature: Vec<_> = (0..pick(rng, &[1, 2, 3, 5, 30])).map(|_| pick(rng, &types)).collect();
        signatures.extend(vec![signature; rng.usize(1..=2)]);
        is_graphics.resize(signatures.len(), has_graphics && rng.u8(..5) < 2);
    }
    let mut kinds = vec![Kind::Arithmetic; 20];
    kinds.extend(vec![Kind::Access; pick(rng, &[0, 2, 10])]);
    kinds.extend(vec![Kind::Call; usize::from(signatures.len() > 1) * 2]);
    for kind in [
        Kind::CrossLane,
        Kind::WaveAccess,
        Kind::Buffer,
        Kind::Assembly,
        Kind::Reduction,
        Kind::Rounding,
        Kind::WholeWave,
    ] {
        kinds.extend(vec![kind; pick(rng, &[0, 0, 0, 0, 0, 0, 4, 12])]);
    }
    let product = (rng.u8(..5) == 0).then(|| rng.choice(Product::all(abilities))).flatten();
    kinds.extend(product.iter().flat_map(|_| [Kind::Matrix; 10]));
    let (size, hands_over) = (abilities.wave_size, rng.u8(..8) == 0);
    let work_items = match (product, hands_over) {
        (Some(_), _) => size * (1 + u32::from(hands_over)),
        (None, true) => pick(rng, &[size + 3, 70]),
        (None, false) if kinds.contains(&Kind::CrossLane) || kinds.contains(&Kind::Reduction) => {
            pick(rng, &[size, size, 19, 70])
        }
        (None, false) => pick(rng, &[3, 3, 33, 70]),
    };
    let workgroups = pick(rng, if work_items > 33 { &[1, 1, 1, 1, 1, 1, 2] } else { &[1, 1, 2, 3] });
    let is_exotic = rng.u8(..5) == 0;
    let plan = Plan {
        abilities,
        flushes_denormals,
        types,
        signatures,
        is_graphics,
        kinds,
        product,
        hands_over,
        is_exotic,
        work_items,
        workgroups,
    };
    let function = |(signature, &is_graphics): (&Vec<Ty>, _)| Function {
        is_graphics,
        ..Generator::new(rng, &plan, signature).finish()
    };
    let functions = plan.signatures.iter().zip(&plan.is_graphics).map(function).collect();
    let no_alias = if rng.bool() { [rng.bool(); 3] } else { [(); 3].map(|()| rng.bool()) };
    let reads_first_lane = !abilities.is_r600();
    Program { functions, work_items, workgroups, wave_size: size, reads_first_lane, no_alias, flushes_denormals, seed }
}

impl<'a> Generator<'a> {
    fn new(rng: &'a mut Rng, plan: &'a Plan, signature: &[Ty]) -> Self {
        let count = pick(rng, if signature.is_empty() { &[4, 8, 8, 16, 40] } else { &[2, 6, 20] });
        let mut variables = [signature, &[Ty::I1, Ty::I1, Ty::I32, Ty::I32]].concat();
        variables.extend((0..count).map(|_| pick(rng, &plan.types)));
        let uniform_share = if signature.is_empty() { pick(rng, &[0, 3, 5, 9]) } else { 0 };
        let is_uniform = variables.iter().map(|_| rng.u8(..10) < uniform_share).collect();
        let form = pick(rng, &[Form::Slots, Form::Structs, Form::Phis, Form::Optimised]);
        let (pool, blocks) = (variables.len(), vec![Block::default()]);
        if let Some(product) = plan.product.filter(|_| signature.is_empty()) {
            variables.extend(vec![product.sum; rng.usize(1..=2)]);
        }
        let accumulators = pool..variables.len();
        let function = Function { variables, parameters: signature.len(), form, blocks, ..Function::default() };
        Self {
            rng,
            plan,
            function,
            pool,
            is_uniform,
            accumulators,
            company: Company::Lanes,
            block: 0,
            statement: Statement::default(),
            wants_uniform: false,
            latest: 0,
        }
    }

    fn is_kernel(&self) -> bool {
        self.function.parameters == 0
    }

    fn has_full_wave(&self) -> bool {
        self.company >= Company::Wave && self.plan.work_items.is_multiple_of(self.plan.abilities.wave_size)
    }

    fn finish(mut self) -> Function {
        (self.function.parameters..self.pool).for_each(|variable| self.initialise(variable));
        let ballast = self.take_ballast();
        self.body();
        self.drop_ballast(ballast.clone());
        if self.is_kernel() {
            (0..self.pool).for_each(|variable| self.report(variable, variable as u32));
            // An accumulator may fill two places.
            self.accumulators
                .clone()
                .zip([2, 4])
                .for_each(|(variable, back)| self.report(variable, MAX_RESULTS - back));
        }
        let for_matrices = self.plan.product.map_or(0, |product| product.sum.bytes());
        let choices: &[String] = &match self.is_kernel() {
            true if !ballast.is_empty() => vec![r#""amdgpu-flat-work-group-size"="1,128""#.to_owned(); 5],
            true if self.plan.signatures.len() == 1 => vec![
                format!(r#""amdgpu-num-vgpr"="{}""#, self.pick(&[24, 32, 48]) + for_matrices),
                format!(r#""amdgpu-num-sgpr"="{}""#, self.pick(&[40, 56])),
                r#""amdgpu-flat-work-group-size"="1,128""#.to_owned(),
            ],
            true => Vec::new(),
            false => vec![self.pick(&["noinline", "noinline", "alwaysinline", "noinline optnone"]).to_owned(); 2],
        };
        self.function.attributes = choices.iter().filter(|_| self.rng.bool()).cloned().collect();
        self.function.attributes.dedup();
        self.function
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(self.rng, choices)
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    /// A variable of a type that suits; often the one written last, so that values feed each other.
    fn variable(&mut self, suits: impl Fn(Ty) -> bool) -> Option<usize> {
        let may_read = |at: usize| suits(self.function.variables[at]) && (self.is_uniform[at] || !self.wants_uniform);
        let candidates: Vec<_> = (0..self.pool).filter(|&at| may_read(at)).collect();
        if candidates.contains(&self.latest) && self.one_in(3) {
            return Some(self.latest);
        }
        self.rng.choice(candidates)
    }

    fn type_where(&mut self, suits: impl Fn(Ty) -> bool) -> Option<Ty> {
        self.variable(suits).map(|variable| self.function.variables[variable])
    }

    fn read(&mut self, variable: usize) -> String {
        self.statement.operands.push(Operand::Variable(variable));
        format!("${}$", self.statement.operands.len() - 1)
    }

    fn operand(&mut self, ty: Ty) -> String {
        match self.variable(|other| other == ty).filter(|_| !self.one_in(5)) {
            Some(variable) => self.read(variable),
            None => ty.random_constant(self.rng),
        }
    }

    /// Adds an instruction that gives a value, and names that.
    fn emit(&mut self, instruction: String) -> String {
        let name = format!("%~{}", self.statement.lines.len());
        self.statement.lines.push(format!("{name} = {instruction}"));
        name
    }

    fn perform(&mut self, instruction: String) {
        self.statement.lines.push(instruction);
    }

    /// Ends the statement. If it `writes`, its last instruction gives the value.
    fn end(&mut self, writes: Option<usize>) {
        let statement = Statement { writes, ..std::mem::take(&mut self.statement) };
        self.function.blocks[self.block].statements.push(statement);
        (self.wants_uniform, self.latest) = (false, writes.unwrap_or(self.latest));
    }

    /// Ends a statement whose value may be an operand or a constant.
    fn assign(&mut self, variable: usize, value: &str) {
        let ty = self.function.variables[variable];
        if self.statement.lines.last().is_none_or(|line| !line.starts_with(&format!("{value} ="))) {
            self.emit(format!("bitcast {ty} {value} to {ty}"));
        }
        self.end(Some(variable));
    }

    fn random_statement(&mut self) {
        let kind = pick(self.rng, &self.plan.kinds);
        let done = match kind {
            Kind::Arithmetic | Kind::Access => None,
            Kind::Call => self.call(),
            Kind::CrossLane => self.cross_lane(),
            Kind::WaveAccess => self.wave_access(),
            Kind::Buffer => self.buffer_access(),
            Kind::Matrix => self.matrix(),
            Kind::Assembly => self.assembly(),
            Kind::Reduction => self.over_active_lanes(),
            Kind::Rounding => self.rounded(),
            Kind::WholeWave if self.one_in(3) => self.atomic_of_wave(),
            Kind::WholeWave => self.in_whole_wave(),
        };
        // What the processor or the place does not allow makes way for arithmetic.
        if done.is_some() {
            return;
        }
        let variable = self.rng.usize(..self.pool);
        self.wants_uniform = self.is_uniform[variable];
        if self.plan.is_exotic && !self.wants_uniform && self.one_in(3) && self.exotic(variable).is_some() {
            return;
        }
        if kind == Kind::Access {
            return self.access(variable);
        }
        let depth = self.pick(&[0, 0, 1, 2]);
        let value = self.expression(self.function.variables[variable], depth);
        self.assign(variable, &value);
    }

    /// Whether the program is one of those that look at which lanes are active.
    fn sees_lanes(&self) -> bool {
        self.plan.kinds.iter().any(|kind| !matches!(kind, Kind::Arithmetic | Kind::Access | Kind::Call))
    }

    fn call(&mut self) -> Option<()> {
        (self.company >= Company::Lanes || !self.sees_lanes()).then_some(())?;
        let (plan, callee) = (self.plan, self.rng.usize(1..self.plan.signatures.len()));
        let (signature, mut name) = (&plan.signatures[callee], format!("@function{callee}"));
        let is_graphics = plan.is_graphics[callee];
        let is_alike = |other: usize| plan.signatures[other] == *signature && plan.is_graphics[other] == is_graphics;
        if let Some(other) = (1..plan.signatures.len()).find(|&other| other != callee && is_alike(other))
            && self.rng.bool()
        {
            let condition = self.operand(Ty::I1);
            name = self.emit(format!("select i1 {condition}, ptr {name}, ptr @function{other}"));
        }
        let depth = if self.is_kernel() { CALL_DEPTH.to_string() } else { self.emit("sub i32 %depth, 1".to_owned()) };
        let arguments: String = signature.iter().map(|&ty| format!(", {ty} {}", self.operand(ty))).collect();
        let (convention, context) = callee_head(is_graphics);
        let context = if plan.abilities.has_flat_pointers() { context } else { context.replace("%flat", "null") };
        self.emit(format!("call {convention}{} {name}({context} {depth}{arguments})", signature[0]));
        let result = self.variable(|ty| ty == signature[0]);
        self.end(result);
        Some(())
    }
}
