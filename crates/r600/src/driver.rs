//! A module's way from IR to an object.

use wavelift_ir::{
    Aggregates, Attributes, CallingConvention, DenormalMode, Error, FloatMode, Function, Linkage, Module, Observer,
    Stage, Type, Watch, workers,
};
use wavelift_isa::r600::{Chip, decode};
use wavelift_object::r600::{self as object, Object, PROGRAM_ALIGNMENT, Program};
use wavelift_opt::Level;

use crate::emit::{Code, emit};
use crate::machine::End;
use crate::schedule::{Reach, schedule};
use crate::tables::Tables;
use crate::{allocate, dead_code, select};

/// There is no stack for calls or for variables, so everything is inlined and optimised, whatever the source asks.
pub fn compile(module: &mut Module, chip: &'static Chip, threads: usize, observer: &Observer) -> Result<Object, Error> {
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
        CallingConvention::Callable if function.body.is_some() => function.linkage = Linkage::Internal,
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
    fn compile(self, source: &mut Function, watch: &mut Watch) -> Result<(Program, Code), Error> {
        let chip = self.chip;
        wavelift_opt::optimise(source, self.aggregates, Level::Full, watch)?;
        let (body, outline) = wavelift_lower::lower_for_r600(source, self.aggregates, chip, watch)?;
        let mut function = select::select(self, source, &body, &outline)?;
        let uses = dead_code::remove(&mut function);
        watch.after("select");

        // There is nowhere to spill to. The order of the source is the last resort.
        let allocated = [Reach::FAR, Reach::NONE].into_iter().find_map(|reach| {
            let schedule = schedule(&function, &uses, chip, reach);
            watch.after("schedule");
            Some((allocate::allocate(&function, &schedule)?, schedule))
        });
        let refusal = |cause: String| Error::new(source.origin, format!("`{}` {cause}", source.name));
        let (gprs, schedule) =
            allocated.ok_or_else(|| refusal(format!("needs more than the {} GPRs of {}", Chip::GPRS, chip.name)))?;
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
        Ok((
            Program { name, bytes: 0..0, stage, gprs: gprs.count, stack_size: code.stack_size, kills, lds_bytes },
            code,
        ))
    }
}
