//! Gives the properties of a row their meaning: an `OpInfo` for the operation, and `Rules` for each instruction set.

use crate::operands::Place;
use crate::row::Row;
use crate::vocabulary::Format::{self, *};
use crate::vocabulary::InstructionSet::{self, *};

const CATEGORIES: [&str; 6] = ["branch", "control", "transcendental", "matrix", "interpolation", "tensor"];
const ACCESSES: [&str; 3] = ["load", "store", "atomic"];
const TRAITS: [&str; 6] = ["reads-dst", "early-clobber", "packed", "mixed", "sparse", "traces-rays"];
/// The other words that are used up here. Any word that is in no list must be a flag of `Rules`.
const DIRECTIONS: [&str; 8] = ["commutes", "compares", "ignores-exec", "no-vop3", "no-sdwa", "sdwa", "no-dpp", "dpp"];

pub fn camel_case(word: &str) -> String {
    word.split('_').map(|part| part[..1].to_uppercase() + &part[1..]).collect()
}

/// The union of flags of a `bitflags` type, as a constant expression.
pub fn flags<'a>(ty: &str, words: impl IntoIterator<Item = &'a str>) -> String {
    let flag = |word: &str| format!(".union({ty}::{})", word.to_uppercase().replace('-', "_"));
    format!("{ty}::empty(){}", words.into_iter().map(flag).collect::<String>())
}

/// All of the `OpInfo` but its relatives, as Rust source.
pub fn info(row: &Row) -> String {
    let first_of = |words: &[&str]| words.iter().find(|word| row.has(word)).map(|word| camel_case(word));
    let is_scalar = matches!(row.format(), Sop1 | Sop2 | Sopk | Sopc | Sopp | Smem);
    let category = category(row);
    let access = first_of(&ACCESSES).map_or("None".into(), |access| format!("Some(Access::{access})"));
    let ty = |place| row.operands.at(place).map_or("None".into(), |operand| format!("Some({})", operand.ty));
    let dst = [0, 1].map(|index| ty(Place::Dst(index))).join(", ");
    let src = [0, 1, 2, 3, 4, 5].map(|index| ty(Place::Src(index))).join(", ");
    let registers = |key| row.value(key).unwrap_or_default().split_terminator(',');
    let reads = flags("Implicit", registers("reads").chain((!is_scalar && !row.has("ignores-exec")).then_some("exec")));
    let writes = flags("Implicit", registers("writes"));
    let has_unnamed = ["reads", "writes"].iter().any(|key| row.value(key).is_some())
        || ["reads-dst", "ignores-exec"].iter().any(|word| row.has(word));
    let implied = [
        (matches!(&*category, "Valu" | "Transcendental") && !has_unnamed).then_some("only-named"),
        (row.operands.tie == "Accumulates").then_some("accumulates"),
        (row.format() == Vopc).then_some("compare"),
        row.operands.at(Place::Src(5)).map(|_| "samples"),
        row.has("gathers").then_some("gathers"),
    ];
    let traits = flags("Traits", TRAITS.into_iter().filter(|word| row.has(word)).chain(implied.into_iter().flatten()));
    let class = flags("Class", registers("is").chain(row.semantics.split(' ').filter(|&word| word == "async")));
    format!(
        "OpInfo {{ category: Category::{category}, access: {access}, dst: [{dst}], src: [{src}], \
         implicit_reads: {reads}, implicit_writes: {writes}, traits: {traits}, \
         class: {class}.with_those_of(Category::{category}), commuted: None, variant: None }}"
    )
}

pub fn category(row: &Row) -> String {
    CATEGORIES.iter().find(|word| row.has(word)).map_or(category_of(row.format()).into(), |word| camel_case(word))
}

/// The name that the row's `OpInfo::variant` has, if there is such a row.
pub fn variant(row: &Row) -> Option<String> {
    let writing_exec = row.name.strip_prefix("v_cmp_").map(|rest| format!("v_cmpx_{rest}"));
    writing_exec.or(row.has("gradients").then(|| format!("{}_g16", row.name)))
}

fn category_of(format: Format) -> &'static str {
    match format {
        Sop1 | Sop2 | Sopk | Sopc | Sopp => "Salu",
        Smem => "Smem",
        Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vop3px | Vopd | Vopd3 | Vintrp | Vinterp => "Valu",
        LdsDir => "LdsDirect",
        Ds => "Lds",
        Mubuf | Mtbuf => "Buffer",
        Mimg => "Image",
        Flat => "Flat",
        Global => "Global",
        Scratch => "Scratch",
        Exp => "Export",
        Tensor => "Tensor",
    }
}

/// The name of the operation that does the same with its first two sources exchanged.
pub fn commuted(row: &Row) -> Option<String> {
    if row.has("compares") {
        let pairs = [("lt", "gt"), ("le", "ge"), ("nlt", "ngt"), ("nle", "nge")];
        let both_ways = || pairs.into_iter().flat_map(|(less, greater)| [(less, greater), (greater, less)]);
        let mirror = |part| both_ways().find(|pair| pair.0 == part).map_or(part, |pair| pair.1);
        return Some(row.name.split('_').map(mirror).collect::<Vec<_>>().join("_"));
    }
    row.value("mirror").or(row.has("commutes").then_some(&row.name)).map(String::from)
}

/// The `Rules` of the row on one instruction set, and the `Option<Feature>` that it needs there, as Rust source.
pub fn rules(row: &Row, set: InstructionSet, format: Format) -> (String, String) {
    let words = || row.properties.iter().filter(|(_, sets)| sets.contains(set)).map(|(word, _)| word.as_str());
    let has = |wanted| words().any(|word| word == wanted);
    let is_used_up = |word: &&str| {
        word.contains('=') || [&CATEGORIES[..], &ACCESSES, &TRAITS, &DIRECTIONS].iter().any(|list| list.contains(word))
    };
    let is_plain_short = matches!(format, Vop1 | Vop2 | Vopc) && !row.operands.has_fixed_literal();
    let is_narrow = row.operands.are_narrow();
    // Whether the set has SDWA, and DPP in short forms, on wide operands, and in comparisons and long forms.
    let [has_sdwa, short_dpp, wide_dpp, long_dpp] = match set {
        Gfx6 | Gfx7 => [false; 4],
        Gfx8 | Gfx9 | Gfx906 | Gfx908 | Gfx10 | Gfx103 => [true, true, false, false],
        Gfx90a | Gfx942 | Gfx950 => [true, true, true, false],
        Gfx11 | Gfx115 | Gfx12 | Gfx125 => [false, true, false, true],
    };
    let sdwa = is_plain_short && is_narrow && has_sdwa;
    let sdwa = sdwa && (set == Gfx8 || row.operands.tie != "Accumulates") && !has("no-sdwa") || has("sdwa");
    let dpp = match format {
        Vop1 | Vop2 => is_plain_short && short_dpp && (is_narrow || wide_dpp),
        Vopc | Vop3 => is_narrow && long_dpp,
        _ => false,
    };
    let vop3 = format.is_short() && !row.operands.has_fixed_literal() && !has("no-vop3");
    let forms = [("vop3", vop3), ("sdwa", sdwa), ("dpp", dpp && !has("no-dpp") || has("dpp"))];
    let forms = forms.into_iter().filter_map(|(form, exists)| exists.then_some(form));
    let needs = words().find_map(|word| word.strip_prefix("needs="));
    let needs = needs.map_or("None".into(), |feature| format!("Some(Feature::{feature})"));
    (flags("Rules", words().filter(|word| !is_used_up(word)).chain(forms)), needs)
}
