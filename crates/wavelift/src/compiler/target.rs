//! Settles what a module is compiled for, from what the caller and the module each say.

use wavelift_ir::{Error, Function, Module, Symbol};
use wavelift_isa::r600::Chip;
use wavelift_isa::{Feature, Processor, Setting, Target};
use wavelift_object::Abi;
use wavelift_reader::is_r600;

use super::{Compiler, Source};
use crate::target::Family;
use crate::{Diagnostic, Result, Severity};

/// The features of a function that are a choice. The others only repeat what its processor has.
const MODES: [&str; 6] = ["wavefrontsize32", "wavefrontsize64", "cumode", "tgsplit", "xnack", "sramecc"];

impl Compiler {
    fn triple_for<'a>(&'a self, module: &'a Module) -> Option<&'a str> {
        self.triple.as_deref().or(module.triple.as_deref()).filter(|triple| !triple.is_empty())
    }

    /// The processor, if it is one of R600 to Cayman. Their IR differs from that for later ones, down to the size of a pointer.
    pub(super) fn choose_chip(&self, module: &Module, source: Source) -> Result<Option<&'static Chip>> {
        let refusal = |message: String| Diagnostic::error(message).in_file(source.name);
        let named =
            || module.functions.values().find_map(|function| Chip::named(function.attributes.target_cpu.as_deref()?));
        let triple = module.triple.as_deref().filter(|triple| is_r600(triple)).or(self.triple_for(module));
        match (self.target.map(|target| target.0), triple.map(is_r600)) {
            (Some(Family::R600(chip)), None | Some(true)) => Ok(Some(chip)),
            (None, Some(true)) => named()
                .map(Some)
                .ok_or_else(|| refusal("the module names no processor, so one must be given, such as cypress".into())),
            (None, _) | (Some(Family::Gcn(_)), None | Some(false)) => Ok(None),
            (Some(family), _) => Err(refusal(format!(
                "IR for `{}` cannot be compiled for {}",
                triple.unwrap_or_default(),
                crate::Target(family)
            ))),
        }
    }

    /// Objects for R600 to Cayman have one name for each program.
    pub(super) fn check_r600_aliases(module: &Module) -> std::result::Result<(), Error> {
        let is_program = |symbol| matches!(symbol, Symbol::Function(id) if module.functions[id].is_entry_point());
        match module.aliases.iter().find(|alias| is_program(alias.symbol)) {
            Some(alias) => {
                Err(Error::new(alias.origin, "a kernel or a shader for R600 to Cayman cannot have an alias"))
            }
            None => Ok(()),
        }
    }

    pub(super) fn choose_target(&self, module: &mut Module, source: Source, log: &mut String) -> Result<(Target, Abi)> {
        let refusal = |message: String| Diagnostic::error(message).in_file(source.name);
        let triple = self.triple_for(module);
        let has_shader = module.functions.values().any(|function| function.is_entry_point() && !function.is_kernel());
        let triple = triple.unwrap_or(if has_shader { Abi::None } else { Abi::DEFAULT }.triple());
        let architecture = triple.split('-').next().unwrap_or_default();
        if architecture != "amdgcn" && !architecture.starts_with("amdgpu") {
            return Err(refusal(format!(
                "the target triple `{triple}` is not supported; it must start with amdgcn, amdgpu or r600"
            )));
        }
        let mut named = module
            .functions
            .values()
            .filter_map(|function| Some((function, function.attributes.target_cpu.as_deref()?)));
        let mut target = match (self.target, named.clone().next(), architecture.strip_prefix("amdgpu")) {
            (Some(target), ..) => target.gcn("this module")?,
            (None, Some((function, name)), _) => {
                Target::parse(name, "").map_err(|error| source.place(Diagnostic::error(error), function.origin))?
            }
            // LLVM 24 writes gfx90a as `amdgpu9.0a`.
            (None, None, Some(version)) if version.contains('.') => {
                Target::parse(&format!("gfx{}", version.replace('.', "")), "")
                    .map_err(|error| refusal(error.to_string()))?
            }
            _ => return Err(refusal("the module names no processor, so one must be given, such as gfx1100".into())),
        };
        let is_other = |name: &str| {
            name != target.processor().name && Processor::named(name).is_some_and(|named| named != target.processor())
        };
        if let Some((function, name)) = named.find(|(_, name)| is_other(name)) {
            let message =
                format!("`{}` was made for {name}, but is compiled for {}", function.name, target.processor().name);
            *log += &source.place(Diagnostic::new(Severity::Warning, message), function.origin).report();
        }
        for (name, enable) in switches(&self.features) {
            target.set(name, enable).map_err(Diagnostic::error)?;
        }
        let (runtime, asked) = (Abi::from_triple(triple).map_err(|error| refusal(error.message))?, target);
        if apply_modes(module, &mut target).is_err() {
            target = asked;
            separate_wave_sizes(module, &target);
            apply_modes(module, &mut target)
                .map_err(|(function, message)| source.place(Diagnostic::error(message), function.origin))?;
        }
        let runtime = match (runtime, module.code_object_version) {
            (Abi::Hsa(_), Some(version)) => {
                match u8::try_from(version).ok().filter(|it| Abi::HSA_VERSIONS.contains(it)) {
                    None => {
                        return Err(refusal(format!("code object version {version} is not supported, only 4 to 6")));
                    }
                    Some(..6) if target.has(Feature::Generic) => {
                        return Err(refusal(format!(
                            "{target} needs code object version 6, but the module asks for {version}"
                        )));
                    }
                    Some(version) => Abi::Hsa(version),
                }
            }
            (runtime, _) => runtime,
        };
        Ok((target, runtime))
    }
}

/// The names in a list such as `+a,-b`, and whether each is turned on.
fn switches(features: &str) -> impl Iterator<Item = (&str, bool)> {
    let words = features.split(',').map(str::trim).filter(|word| !word.is_empty());
    words.map(|word| (word.trim_start_matches(['+', '-']), !word.starts_with('-')))
}

/// Lets each entry point keep the wave size that it asks for, as the stages of a pipeline often differ in that.
#[cold]
fn separate_wave_sizes(module: &mut Module, target: &Target) {
    let has_both = target.has(Feature::Wave32) && !target.has(Feature::Wave32Only);
    let entry_points = module.functions.values_mut().filter(|it| it.is_entry_point() && has_both);
    for attributes in entry_points.map(|function| &mut function.attributes) {
        let Some(features) = &mut attributes.target_features else { continue };
        for lanes in [32, 64] {
            let feature = format!("+wavefrontsize{lanes}");
            if features.contains(&feature) {
                (*features, attributes.wave_size) = (features.replace(&feature, ""), Some(lanes));
            }
        }
    }
}

/// A mode that any function asks for holds for all, since they may call each other.
fn apply_modes<'m>(module: &'m Module, target: &mut Target) -> Result<(), (&'m Function, String)> {
    let (mut modes, mut previous) = (Vec::new(), "");
    for function in module.functions.values() {
        // Most functions have the same long list.
        let Some(features) = function.attributes.target_features.as_deref().filter(|&it| it != previous) else {
            continue;
        };
        previous = features;
        // That a wave is not of one size says nothing beside the flag for the size that it is.
        let is_mode =
            |(name, enable): &(&str, bool)| MODES.contains(name) && (*enable || !name.starts_with("wavefrontsize"));
        modes.extend(switches(features).filter(is_mode).map(|mode| (function, mode)));
    }
    let asked = *target;
    for is_checking in [false, true] {
        for &(function, (name, enable)) in &modes {
            let before = *target;
            target.set(name, enable).map_err(|error| (function, error.to_string()))?;
            let overrules =
                |setting: fn(&Target) -> Setting| setting(&asked) != Setting::Any && setting(&asked) != setting(target);
            if is_checking && before != *target || overrules(Target::xnack) || overrules(Target::sramecc) {
                let sign = if enable { '+' } else { '-' };
                return Err((
                    function,
                    format!(
                        "`{}` asks for `{sign}{name}`, which the target or another function rules out",
                        function.name
                    ),
                ));
            }
        }
    }
    Ok(())
}
