//! What the assembly of a module has in common: its text outside all functions, definitions, and the module's symbols.
//!
//! LLVM assembles a module as one file, so a macro or a constant lasts from its definition to the end. A module that
//! has any is therefore finished on one thread, in LLVM's order: that of its code, but callees before their callers.

use crate::Options;
use rustc_hash::FxHashSet;
use wavelift_asm::{Level, Scope};
use wavelift_ir::{
    AddressSpace, Callee, Error, Global, InlineAsm, Layout, Linkage, Module, Origin, Symbol, Visibility,
};
use wavelift_object::Object;

fn statements(module: &Module) -> impl Iterator<Item = (Origin, &InlineAsm)> {
    module.functions.values().flat_map(|function| {
        let calls = function.body.iter().flat_map(|body| body.calls.values());
        calls.filter_map(|call| if let Callee::Asm(asm) = &call.callee { Some((function.origin, asm)) } else { None })
    })
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.$".contains(letter)
}

fn may_define(text: &str) -> bool {
    let assigns = |(at, _)| text[..at].trim_end().ends_with(is_in_name) && !text[at..].starts_with("==");
    let is_directive = |(at, _)| {
        let starts = |name: &str| text.get(at..at + name.len()).is_some_and(|word| word.eq_ignore_ascii_case(name));
        [".macro", ".set", ".equ"].into_iter().any(starts)
    };
    text.match_indices('.').any(is_directive) || text.match_indices('=').any(assigns)
}

pub fn symbol_named(module: &Module, name: &str) -> Option<Symbol> {
    let function = module.functions.iter().find(|(_, it)| it.name == name).map(|(id, _)| Symbol::Function(id));
    function.or_else(|| module.globals.iter().find(|(_, it)| it.name == name).map(|(id, _)| Symbol::Global(id)))
}

/// Notes whether definitions are shared, keeps the symbols that any text may name, and declares those that it lacks.
pub fn survey(module: &mut Module) {
    let (mut is_shared, mut takes_addresses) = (!module.assembly.is_empty(), !module.assembly.is_empty());
    for (_, asm) in statements(module).filter(|(_, asm)| asm.template.bytes().any(|byte| b".=@".contains(&byte))) {
        is_shared |= may_define(&asm.template);
        takes_addresses |= asm.template.contains('@');
    }
    module.shares_assembly = is_shared;
    if !takes_addresses {
        return;
    }
    let outside = module.assembly.iter().map(|(origin, text)| (*origin, text));
    let texts: Vec<_> = outside.chain(statements(module).map(|(origin, asm)| (origin, &asm.template))).collect();
    let words: FxHashSet<_> = texts.iter().flat_map(|(_, text)| text.split(|it| !is_in_name(it))).collect();
    let symbols = module.functions.keys().map(Symbol::Function).chain(module.globals.keys().map(Symbol::Global));
    let kept: Vec<_> = symbols.filter(|&symbol| words.contains(module.name(symbol))).collect();
    let mut known: FxHashSet<_> = kept.iter().map(|&symbol| module.name(symbol)).collect();
    let addressed = texts.iter().flat_map(|&(origin, text)| {
        let names =
            text.split_inclusive('@').filter_map(|part| part.strip_suffix('@')?.rsplit(|it| !is_in_name(it)).next());
        names.map(move |name| (origin, name))
    });
    let missing: Vec<_> = addressed.filter(|(_, name)| known.insert(name)).map(declaration).collect();
    module.kept.extend(kept);
    module.globals.extend(missing);
}

fn declaration((origin, name): (Origin, &str)) -> Global {
    Global {
        name: name.to_owned(),
        origin,
        linkage: Linkage::External,
        visibility: Visibility::Hidden,
        space: AddressSpace::Global,
        layout: Layout { size: 0, align: 1 },
        constant: false,
        fixed_address: None,
        is_barrier: false,
        is_placed_by_driver: false,
        section: None,
        initialiser: None,
    }
}

/// The object that the compiled code is added to, with what the assembly outside all functions makes and defines.
pub fn assemble_outside(module: &Module, &Options { target, runtime, .. }: &Options) -> Result<(Object, Scope), Error> {
    if module.assembly.is_empty() {
        return Ok((Object::new(target, runtime), Scope::default()));
    }
    let lines = || module.assembly.iter().flat_map(|(origin, text)| text.split('\n').map(move |line| (*origin, line)));
    let text = lines().map(|(_, line)| line).collect::<Vec<_>>().join("\n");
    let options = wavelift_asm::Options { abi: Some(runtime), ..wavelift_asm::Options::new(target) };
    let (assembly, scope) = Scope::of_file(&text, &options);
    if let Some(object) = assembly.object {
        return Ok((Object { target, abi: runtime, ..object }, scope));
    }
    let error = assembly.messages.iter().find(|message| message.level == Level::Error).expect("an error explains it");
    let origin = lines().nth((error.line as usize).saturating_sub(1)).map(|(origin, _)| origin).unwrap_or_default();
    Err(Error::new(origin, format!("in `{}` of the module's assembly: {}", error.line_text.trim(), error.text)))
}
