//! Each `.ll` file is optimised, with the verifier on, and held against its snapshot.

use wavelift_ir::{Observer, SymbolNames, print_function};
use wavelift_opt::{Level, optimise, optimise_module};

#[test]
fn optimised() {
    insta::glob!("inputs/*.ll", |path| {
        let mut module = wavelift_reader::read(&std::fs::read(path).unwrap()).unwrap();
        let (observer, names, mut text) = (Observer::verifying(), SymbolNames::new(&module), String::new());
        optimise_module(&mut module, Level::Full, &observer).unwrap();
        for function in module.functions.values_mut() {
            optimise(function, &module.aggregates, Level::Full, &mut observer.watch_module()).unwrap();
            if let Some(body) = &function.body {
                text += &print_function(&function.name, &module.aggregates, &function.signature, body, &names);
            }
        }
        insta::assert_snapshot!(text);
    });
}
