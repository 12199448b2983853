//! A module's way from IR to an object.

use crate::abi::{Abi, Needs, check_stack_convention, lay_out_gds, leave_lds_to_driver, settle_linkage};
use crate::assembly;
use crate::call_order::compile_callees_first;
use crate::emit::{self, Compiled, Output};
use crate::pipeline::Pipeline;
use crate::select::Subject;
use wavelift_ir::{Body, Error, Function, FunctionId, Module, Observer, SecondaryMap, workers};
use wavelift_isa::Target;
use wavelift_opt::{Contraction, Level};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Target,
    pub runtime: wavelift_object::Abi,
    pub level: Level,
    pub contraction: Contraction,
    /// The most threads to use, or zero for one on each core.
    pub threads: usize,
    /// Whether the object will be linked by itself, so that it must define each function that it names.
    pub stands_alone: bool,
}

impl Options {
    /// The same, with an entry point's own wave size.
    pub(crate) fn for_function(mut self, function: &Function) -> Self {
        if let Some(lanes) = function.attributes.wave_size {
            self.target.set("wavefrontsize64", lanes == 64).expect("a function has its own size only where both exist");
        }
        self
    }
}

pub fn compile(module: &mut Module, options: &Options, observer: &Observer) -> Result<Output, Error> {
    let (target, level) = (&options.target, options.level);
    emit::prepare_entry_points(module, options.runtime)?;
    assembly::survey(module);
    wavelift_lower::inline_for_whole_wave(module);
    wavelift_opt::optimise_module(module, level, observer)?;
    if !options.stands_alone {
        settle_linkage(module);
        check_stack_convention(module, target)?;
    }
    // After inlining, when most variables are named by kernels alone.
    let mut watch = observer.watch_module();
    lay_out_gds(module)?;
    leave_lds_to_driver(module, options.runtime)?;
    wavelift_lower::lay_out_lds(module, target)?;
    watch.after_module("lay-out-lds", module)?;

    let interfaces = emit::Interfaces::new(module, options);

    let size = |function: &Function| function.body.as_ref().map_or(0, |body| body.value_count());
    let Module { functions, aggregates, .. } = module;
    let defined = functions.iter_mut().filter(|(_, function)| function.body.is_some());
    let jobs = defined.map(|(id, function)| (size(function), (id, function))).collect();
    let mut lowered =
        workers::run(options.threads, jobs, |(): &mut (), (id, function): (FunctionId, &mut Function)| {
            let mut watch = observer.watch(&function.name, function.origin);
            let options = &options.for_function(function);
            function.body.iter_mut().for_each(|body| options.contraction.apply(body));
            wavelift_opt::optimise(function, aggregates, level, target.features(), &mut watch)?;
            emit::check_sizes(function, aggregates, options)?;
            if level == Level::Full && matches!(options.runtime, wavelift_object::Abi::Hsa { .. }) {
                wavelift_lower::promote_to_lds(function, &options.target);
                if let Some(body) = &function.body {
                    watch.after_ir("promote-to-lds", aggregates, &function.signature, body)?;
                }
            }
            let source = function.signature.clone();
            Ok((id, source, wavelift_lower::lower(function, aggregates, &options.target, &mut watch)?))
        })?;

    // A caller must know what its callees read, and only legal IR shows that.
    let mut watch = observer.watch_module();
    let needs = &Needs::new(module, options);
    needs.check_tail_calls(module)?;
    watch.after("find-inputs");

    if module.shares_assembly {
        let mut ranks = SecondaryMap::new();
        needs.groups.iter().flatten().enumerate().for_each(|(rank, &id)| ranks[id] = rank);
        lowered.sort_by_key(|&(id, ..)| ranks[id]);
    }

    // Each job takes its IR along, and leaves an empty body as the sign that the function is defined.
    let with_body = |(id, source, facts): (FunctionId, _, _)| {
        let abi = Abi::new(module, id, &source, needs, options)?;
        let body = module.functions[id].body.replace(Body::default()).expect("lowering leaves a body");
        Ok((body.value_count(), (id, abi, (body, facts))))
    };
    let (jobs, module) = (lowered.into_iter().map(with_body).collect::<Result<Vec<_>, Error>>()?, &*module);
    let compile = |pipeline: &mut Pipeline, (id, abi, (body, facts)): (FunctionId, Abi, _)| {
        let target = &abi.target;
        let function = &module.functions[id];
        let mut watch = observer.watch(&function.name, function.origin);
        pipeline.select(Subject { module, function, body: &body, facts: &facts, abi: &abi, needs, target })?;
        drop((body, facts));
        let (code, usage) = pipeline.finish(module, &abi, target, &mut watch)?;
        Ok(Compiled { id, abi, code, usage })
    };
    let (object, scope) = assembly::assemble_outside(module, options)?;
    let compiled = if module.shares_assembly {
        // One pipeline carries the statements' symbols from each function to the next.
        let mut pipeline = Pipeline::sharing(scope);
        let mut compiled =
            jobs.into_iter().map(|(_, job)| compile(&mut pipeline, job)).collect::<Result<Vec<_>, _>>()?;
        compiled.sort_by_key(|it| it.id);
        compiled
    } else {
        compile_callees_first(needs, jobs, |round| workers::run(options.threads, round, compile))?
    };

    let mut watch = observer.watch_module();
    let output = emit::emit(object, module, needs, &interfaces, &compiled, options)?;
    watch.after("emit");
    Ok(output)
}
