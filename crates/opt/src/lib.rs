//! Internal to wavelift, with no stable interface: target-independent optimisation

use wavelift_ir::{Aggregates, Error, Function, Module, Observer, Watch};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    None,
    #[default]
    Full,
}

pub fn optimise_module(module: &mut Module, _level: Level, observer: &Observer) -> Result<(), Error> {
    observer.watch_module().after_module("inline", module)
}

pub fn optimise(
    function: &mut Function,
    aggregates: &Aggregates,
    _level: Level,
    watch: &mut Watch,
) -> Result<(), Error> {
    function.body.iter().try_for_each(|body| watch.after_ir("simplify", aggregates, &function.signature, body))
}
