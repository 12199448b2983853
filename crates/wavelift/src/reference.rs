//! Looking up instructions and operand classes in the tables.

use std::collections::BTreeSet;

use wavelift_isa::{self as isa, Class, Feature, Form, Generation, Op, Processor, Spelling, Syntax, nearest};

use crate::target::Family;
use crate::{Diagnostic, Result, Target, r600};

/// What the instruction tables say of a mnemonic or of an operand class.
///
/// ```
/// use wavelift::Reference;
///
/// let Reference::Instruction(forms) = Reference::look_up("s_load_dwordx16", Some(&"gfx1100".parse()?))? else {
///     panic!("this is a mnemonic");
/// };
/// assert_eq!((forms[0].mnemonic.as_str(), forms[0].opcode), ("s_load_b512", 4));
/// # Ok::<(), wavelift::Diagnostic>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reference {
    /// Each form of each operation that the mnemonic means anywhere, the oldest processors first.
    Instruction(Vec<InstructionForm>),
    /// One class, or all of them for the query `classes`.
    Classes(Vec<OperandClass>),
}

/// One way to write and encode an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionForm {
    /// The processors that have this form, as in `gfx900 to gfx950, gfx1010`.
    pub processors: String,
    /// With the suffix of the form.
    pub mnemonic: String,
    /// The encoding's family, such as `VOP2` or `VOP3 DPP8`.
    pub format: String,
    /// The opcode within that family.
    pub opcode: u16,
    /// What each operand is for, and the name of its class unless it has a syntax of its own.
    pub operands: Vec<(String, Option<String>)>,
    /// The modifiers that may follow. An offset comes with its range in bytes.
    pub modifiers: Vec<String>,
}

/// A set of things that may stand for an operand. Inclusion orders the classes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandClass {
    /// Such as `vgpr+inline:64`.
    pub name: String,
    /// The same in words.
    pub description: String,
    /// The classes that this one includes.
    pub subclasses: Vec<String>,
    /// The classes that include this one.
    pub superclasses: Vec<String>,
    /// Each generation, with its instructions that take any member of the class. Empty in the list of all classes.
    pub instructions: Vec<(String, Vec<String>)>,
}

impl Reference {
    /// Answers for one target, or else for every processor with its default settings.
    pub fn look_up(query: &str, target: Option<&Target>) -> Result<Reference> {
        let specific = Processor::all().iter().filter(|processor| !processor.features.has(Feature::Generic));
        let targets: Vec<_> = match target.map(|target| target.0) {
            Some(Family::Gcn(target)) => vec![target],
            Some(Family::R600(chip)) => {
                return r600::forms(query, std::slice::from_ref(chip)).map(Reference::Instruction);
            }
            None if Spelling::find(&query.to_ascii_lowercase()).next().is_none()
                && let Ok(forms) = r600::forms(query, isa::r600::Chip::ALL) =>
            {
                return Ok(Reference::Instruction(forms));
            }
            None => specific.map(isa::Target::new).collect(),
        };
        let query = query.to_ascii_lowercase();
        let suffixes = ["_e64_dpp", "_e32", "_e64", "_sdwa", "_dpp"];
        let mnemonic = suffixes.iter().find_map(|suffix| query.strip_suffix(suffix)).unwrap_or(&query);
        let ops: BTreeSet<Op> =
            Spelling::find(&mnemonic.replace("v_dual_", "v_")).map(|spelling| spelling.op).collect();
        if ops.is_empty() {
            return look_up_class(&query, &targets).map(Reference::Classes);
        }
        match instruction_forms(&ops, &targets) {
            forms if forms.is_empty() => {
                let has = |processor| ops.iter().any(|&op| forms_of(op, &isa::Target::new(processor)).next().is_some());
                let (here, others) = (targets[0].processor().name, Processor::summary(has));
                Err(Diagnostic::error(format!("{here} does not have `{mnemonic}`; it exists on {others}")))
            }
            forms => Ok(Reference::Instruction(forms)),
        }
    }
}

fn forms_of(op: Op, target: &isa::Target) -> impl Iterator<Item = (Form, Syntax)> {
    // Without a short form, the long ones are the native ones again.
    let is_distinct =
        move |form: &Form| target.has_short_form(op) || !matches!(form, Form::Vop3 | Form::Vop3Dpp16 | Form::Vop3Dpp8);
    let single = Form::SINGLE.into_iter().filter(is_distinct);
    let single = single.filter_map(move |form| Some((form, Syntax::of(op, form, target)?)));
    let halves = [(Form::Dual(op), Syntax::of_half(op, target)), (Form::Dual3(op), Syntax::of_long_half(op, target))];
    single.chain(halves.into_iter().filter_map(|(form, syntax)| Some((form, syntax?))))
}

fn full_mnemonic(form: Form, syntax: &Syntax, target: &isa::Target) -> String {
    match form {
        Form::Dual(_) | Form::Dual3(_) => syntax.mnemonic().replacen("v_", "v_dual_", 1),
        _ => [syntax.mnemonic(), syntax.suffix(form, target)].concat(),
    }
}

fn instruction_forms(ops: &BTreeSet<Op>, targets: &[isa::Target]) -> Vec<InstructionForm> {
    let mut found: Vec<(InstructionForm, Vec<&Processor>)> = Vec::new();
    for target in targets {
        for form in ops
            .iter()
            .flat_map(|&op| forms_of(op, target).map(move |(form, syntax)| describe(op, form, &syntax, target)))
        {
            match found.iter_mut().find(|(known, _)| *known == form) {
                Some((_, processors)) => processors.push(target.processor()),
                None => found.push((form, vec![target.processor()])),
            }
        }
    }
    let with_processors = |(form, processors): (_, Vec<&Processor>)| match processors[..] {
        [only] => InstructionForm { processors: only.name.into(), ..form },
        _ => InstructionForm { processors: Processor::summary(|processor| processors.contains(&processor)), ..form },
    };
    found.into_iter().map(with_processors).collect()
}

fn describe(op: Op, form: Form, syntax: &Syntax, target: &isa::Target) -> InstructionForm {
    let extension = match form {
        Form::Sdwa => " SDWA",
        _ if form.is_dpp16() => " DPP16",
        _ if form.is_dpp8() => " DPP8",
        _ => "",
    };
    let operand = |item| (syntax.role(item), syntax.class(item, target).map(|class| class.to_string()));
    let modifier = |modifier: isa::Modifier| match (modifier.name(), target.offset_range(op)) {
        ("offset", range) => format!("offset:{}..{}", range.start(), range.end()),
        (name, _) => name.into(),
    };
    InstructionForm {
        processors: String::new(),
        mnemonic: full_mnemonic(form, syntax, target),
        format: syntax.format.word().to_uppercase() + extension,
        opcode: syntax.opcode(target),
        operands: syntax.items.iter().map(operand).collect(),
        modifiers: syntax.modifiers.trailing().map(modifier).collect(),
    }
}

fn look_up_class(query: &str, targets: &[isa::Target]) -> Result<Vec<OperandClass>> {
    let uses = || {
        let forms = targets
            .iter()
            .flat_map(|target| Op::all().flat_map(move |op| forms_of(op, target)).map(move |form| (target, form)));
        forms.flat_map(|(target, (form, syntax))| {
            (0..syntax.items.len())
                .filter_map(move |index| Some((syntax.class(&syntax.items[index], target)?, target, form, syntax)))
        })
    };
    let used: BTreeSet<Class> = uses().map(|entry| entry.0).collect();
    let simple = used.iter().flat_map(|class| Class::simple(class.dwords));
    let mut classes: Vec<Class> = simple.chain(used.iter().copied()).collect::<BTreeSet<_>>().into_iter().collect();
    classes.sort_by_key(|class| (class.dwords, class.kinds.bits().count_ones()));
    let related = |class: Class, holds: fn(Class, Class) -> bool| {
        classes.iter().filter(|&&other| other != class && holds(class, other)).map(Class::to_string).collect()
    };
    let describe = |&class: &Class| OperandClass {
        name: class.to_string(),
        description: class.description(),
        subclasses: related(class, Class::includes),
        superclasses: related(class, |class, other| other.includes(class)),
        instructions: Vec::new(),
    };
    if query == "classes" {
        return Ok(classes.iter().map(describe).collect());
    }
    let names: Vec<String> = classes.iter().map(Class::to_string).collect();
    let Some(class) = names.iter().position(|name| name == query).map(|index| classes[index]) else {
        let known = names.iter().map(String::as_str).chain(Spelling::all().map(|spelling| -> &str { spelling.name }));
        let hint = nearest(query, known)
            .map_or("`classes` lists the classes".into(), |name| format!("did you mean `{name}`?"));
        return Err(Diagnostic::error(format!(
            "`{}` is no mnemonic and no operand class; {hint}",
            query.escape_debug()
        )));
    };
    let mut takers = Generation::ALL.map(|_| BTreeSet::new());
    for (_, target, form, syntax) in uses().filter(|entry| entry.0.includes(class)) {
        takers[target.generation() as usize].insert(full_mnemonic(form, &syntax, target));
    }
    let by_generation = Generation::ALL.iter().zip(takers).filter(|(_, mnemonics)| !mnemonics.is_empty());
    let named = |(generation, mnemonics): (&Generation, BTreeSet<_>)| {
        (format!("GFX{}", generation.major()), Vec::from_iter(mnemonics))
    };
    Ok(vec![OperandClass { instructions: by_generation.map(named).collect(), ..describe(&class) }])
}
