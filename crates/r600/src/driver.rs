//! A module's way from IR to an object.

use wavelift_ir::{
    Aggregates, Attributes, CallingConvention, DenormalMode, Error, FloatMode, Function, Linkage, Module, Observer,
    Stage, Type, Watch, workers,
};
use wavelift_isa::r600::{Chip, decode};
use wavelift_object::r600::{self as object, Object, PROGRAM_ALIGNMENT, Program};
use wavelift_opt::Level;

use crate::allocate::{Gprs, allocate};
use crate::dead_code::{self, Uses};
use crate::emit::{Code, emit};
use crate::machine::{self, End};
use crate::schedule::{Reach, Schedule, schedule};
use crate::select::select;
use crate::spill::spill;
use crate::tables::Tables;

/// How many values are left in each channel by one attempt at spilling after another. The rest of the GPRs are for
/// what is loaded again, and for the gaps that tuples leave.
const SPILL_TARGETS: [usize; 5] = [108, 92, 64, 32, 8];

/// There is no stack for calls, so everything is inlined and optimised, whatever the source asks.
pub fn compile(module: &mut Module, chip: &'static Chip, threads: usize, observer: &Observer) -> Result<Object, Error> {
    if let Some(&(origin, _)) = module.assembly.iter().find(|(_, text)| !text.trim().is_empty()) {
        return Err(Error::new(origin, format!("{} does not support assembly", chip.name)));
    }
    module.functions.values_mut().try_for_each(adapt)?;
    wavelift_opt::optimise_module(module, Level::Full, observer)?;
    wavelift_lower::lay_out_lds(module, chip)?;
    let tables = Tables::lay_out(module)?;
    let names: Vec<String> = module.functions.values().map(|function| function.name.clone()).collect();
    let context = Context { chip, tables: &tables, aggregates: &module.aggregates, names: &names };
    let entry_points = module.functions.values_mut().filter(|function| function.is_entry_point());
    let jobs = entry_points.filter_map(|function| Some((function.body.as_ref()?.value_count(), function))).collect();
    let compiled = workers::run(threads, jobs, |(): &mut (), function: &mut Function| {
        context.compile(function, &mut observer.watch(&function.name, function.origin))
    })?;

    let mut object = Object { chip, text: Vec::new(), programs: Vec::new(), tables: Vec::new(), addresses: Vec::new() };
    for (program, code) in compiled {
        let start = object.text.len().next_multiple_of(PROGRAM_ALIGNMENT);
        object.text.resize(start, 0);
        object.text.extend(code.bytes);
        object.addresses.extend(code.addresses.iter().map(|offset| start + offset));
        object.programs.push(Program { bytes: start..object.text.len(), ..program });
    }
    tables.append_to(&mut object);
    Ok(object)
}

fn adapt(function: &mut Function) -> Result<(), Error> {
    let f32_denormals = DenormalMode { flush_inputs: true, flush_outputs: true, dynamic: false };
    let float_mode = FloatMode { f32_denormals, ieee: false, ..FloatMode::default() };
    let attributes = std::mem::take(&mut function.attributes);
    let first_argument_offset = Attributes::SIZES_BEFORE_ARGUMENTS;
    function.attributes = Attributes {
        float_mode,
        first_argument_offset,
        always_inline: true,
        no_inline: false,
        optimise_none: false,
        ..attributes
    };
    let is_register = |ty: Type| ty.lanes() == 4 && ty.element_bits() == 32;
    let signature = &function.signature;
    match signature.convention {
        _ if !function.is_entry_point() && function.body.is_some() => function.linkage = Linkage::Internal,
        CallingConvention::Shader(Stage::Local | Stage::Hull | Stage::Export) => {
            return Err(Error::new(function.origin, "this stage is not supported on R600 to Cayman"));
        }
        CallingConvention::Shader(_)
            if signature.result != Type::VOID || !signature.parameters.iter().all(|it| is_register(it.ty)) =>
        {
            return Err(Error::new(
                function.origin,
                "a shader for R600 to Cayman takes vectors of four dwords, and returns nothing",
            ));
        }
        _ => {}
    }
    Ok(())
}

/// What the functions of a module share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub chip: &'static Chip,
    pub tables: &'a Tables,
    aggregates: &'a Aggregates,
    /// Of each function.
    pub names: &'a [String],
}

impl Context<'_> {
    /// If the GPRs do not suffice even in the order of the source, the error has that order.
    fn fit(self, function: &machine::Function, uses: &Uses, watch: &mut Watch) -> Result<(Gprs, Schedule), Schedule> {
        let mut attempt = |reach| {
            let schedule = schedule(function, uses, self.chip, reach);
            watch.after("schedule");
            match allocate(function, &schedule) {
                Some(gprs) => Ok((gprs, schedule)),
                None => Err(schedule),
            }
        };
        attempt(Reach::FAR).or_else(|_| attempt(Reach::NONE))
    }

    fn compile(self, source: &mut Function, watch: &mut Watch) -> Result<(Program, Code), Error> {
        let chip = self.chip;
        wavelift_opt::optimise(source, self.aggregates, Level::Full, wavelift_isa::Features::NONE, watch)?;
        let (body, outline) = wavelift_lower::lower_for_r600(source, self.aggregates, chip, watch)?;
        let mut select_and_fit = |may_use_gprs| {
            let mut function = select(self, source, &body, &outline, may_use_gprs)?;
            let uses = dead_code::remove(&mut function);
            watch.after("select");
            Ok((self.fit(&function, &uses, watch), function))
        };
        // Private memory leaves the GPRs first, and then values do.
        let (mut fitted, mut function) = select_and_fit(true)?;
        if fitted.is_err() && function.private_dwords != 0 {
            (fitted, function) = select_and_fit(false)?;
        }
        let refusal = |cause: String| Error::new(source.origin, format!("`{}` {cause}", source.name));
        let ((gprs, schedule), function) = match fitted {
            Ok(fitted) => (fitted, function),
            Err(crowded) => {
                let mut attempts = SPILL_TARGETS.into_iter().map_while(|gprs| spill(&function, &crowded, chip, gprs));
                let fitted =
                    attempts.find_map(|(spilled, uses)| Some((self.fit(&spilled, &uses, watch).ok()?, spilled)));
                fitted.ok_or_else(|| {
                    refusal(format!("does not fit into the GPRs and the scratch memory of {}", chip.name))
                })?
            }
        };
        watch.after("allocate");

        let stage = match source.signature.convention {
            CallingConvention::Shader(Stage::Vertex) => object::Stage::Vertex,
            CallingConvention::Shader(Stage::Geometry) => object::Stage::Geometry,
            CallingConvention::Shader(Stage::Pixel) => object::Stage::Pixel,
            _ => object::Stage::Compute,
        };
        let code = emit(&function, &schedule, &gprs, chip, stage).map_err(|cause| refusal(cause.into()))?;
        watch.after("emit");
        if watch.verifies() {
            let check = |steps: Vec<_>| {
                (0..)
                    .zip(&steps)
                    .try_for_each(|(address, step)| wavelift_isa::r600::Step::check(step, address, chip, gprs.count))
            };
            decode(&code.bytes, chip)
                .and_then(check)
                .map_err(|it| refusal(format!("has an internal error at {}: {}", it.address, it.rule)))?;
        }
        let (name, lds_bytes, kills) = (
            source.name.clone(),
            source.attributes.static_lds_bytes,
            function.regions.iter().any(|it| it.end == End::Kill),
        );
        let (stack_size, scratch_dwords) = (code.stack_size, 4 * u32::from(function.scratch_elements));
        Ok((Program { name, bytes: 0..0, stage, gprs: gprs.count, stack_size, kills, lds_bytes, scratch_dwords }, code))
    }
}
