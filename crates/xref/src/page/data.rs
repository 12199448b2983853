//! All that the page knows. `model.js` gives names to the fields of its rows.
//!
//! A large kernel has a million names, so their rows are made one at a time as the JSON is written.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use wavelift::{Kernel, Reference};
use wavelift_estimate::{Cause, Loop};
use wavelift_isa::{Reg, Target};

use super::layers::{Code, Layers};
use crate::index::{Id, Index};
use crate::machine::Instruction;
use crate::model::{File, Kind, Role};

/// An array of what the function yields.
struct Rows<Make>(Make);

impl<Make: Fn() -> All, All: Iterator<Item: Serialize>> Serialize for Rows<Make> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// With no `<` in it, nothing in the data can end its element.
struct WithoutTags;

impl serde_json::ser::Formatter for WithoutTags {
    fn write_string_fragment<Out: Write + ?Sized>(&mut self, out: &mut Out, text: &str) -> io::Result<()> {
        out.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}

#[derive(Serialize)]
struct Data<Files, Names, Ties, Codes> {
    files: Files,
    kinds: Vec<String>,
    /// The numbers of `v0` and `a0`.
    banks: [u16; 2],
    names: Names,
    heirs: Vec<(Option<usize>, Vec<usize>, Vec<usize>)>,
    ties: Ties,
    code: Codes,
    forms: BTreeMap<&'static str, Vec<[String; 6]>>,
}

pub fn write(layers: &Layers, out: impl Write) -> serde_json::Result<()> {
    let index = &Index::new(&layers.files);
    let (mut shown, mut kinds) = (Vec::new(), BTreeSet::<Kind>::new());
    for id in index.all() {
        let targets = index.targets(id);
        if !index.is_mere_word(id, &targets) {
            shown.push(id);
            kinds.insert(index.kind(id, &targets));
        }
    }
    let number = |id: Id| shown.binary_search(&id).ok();
    let numbers = |ids: &[Id]| ids.iter().filter_map(|&id| number(id)).collect::<Vec<_>>();

    let name = |&id: &Id| {
        let (file, it, targets) = (&layers.files[id.file], index.get(id), index.targets(id));
        let line = file.line_of(it.span.start);
        let column = |offset: u32| {
            file.text.get(file.line_start(line)..offset as usize).map_or(0, |it| it.encode_utf16().count())
        };
        let (start, end) = (column(it.span.start), column(it.span.end));
        let kind = kinds.range(..index.kind(id, &targets)).count();
        let function = it.function.and_then(|it| number(Id { number: it, ..id }));
        let registers = it.registers.map(|range| [range.first.0, range.end()]);
        (
            id.file,
            line,
            start,
            end,
            it.name.as_str(),
            it.role as u8,
            kind,
            function,
            numbers(&targets),
            registers,
            index.owner(id),
        )
    };
    let heirs = |&id: &Id| {
        index.get(id).entity()?;
        let (derived, overrides) = (index.derived_classes(id), index.overrides(id));
        let is_shown = index.get(id).role == Role::Definition || index.targets(id).is_empty();
        (is_shown && derived.len() + overrides.len() > 0).then(|| (number(id), numbers(&derived), numbers(&overrides)))
    };
    let data = Data {
        files: Rows(|| layers.files.iter().map(file)),
        kinds: kinds.iter().map(|kind| kind.word()).collect(),
        banks: [Reg::V0.0, Reg::A0.0],
        names: Rows(|| shown.iter().map(name)),
        heirs: shown.iter().filter_map(heirs).collect(),
        ties: Rows(|| layers.ties().map(|(own, tie, upper)| (own.0, own.1, tie as u8, upper.0, upper.1))),
        code: Rows(|| layers.code.iter().map(code)),
        forms: forms(layers),
    };
    data.serialize(&mut serde_json::Serializer::with_formatter(out, WithoutTags))
}

fn file(file: &File) -> impl Serialize {
    (&file.name, file.layer as u8, Rows(|| (0..file.line_count()).map(|line| file.line(line))))
}

fn code(Code { file, machine, kernels }: &Code) -> impl Serialize {
    let instruction = |it: &Instruction| (it.line, it.mnemonic, it.pressure);
    let stall = |it: &Instruction| it.stall.map(|stall| (it.line, stall.cycles, stall.cause.to_string()));
    let named =
        |causes: &[(Cause, u32)]| Vec::from_iter(causes.iter().map(|&(cause, cycles)| (cause.to_string(), cycles)));
    let timed = move |&([first, last], ref it): &([usize; 2], Loop)| {
        (first, last, it.cycles_alone, it.bound.to_string(), named(&it.busy), named(&it.stalled))
    };
    (
        file,
        Rows(move || machine.instructions.iter().map(instruction)),
        Rows(move || machine.instructions.iter().filter_map(stall)),
        Rows(move || machine.loops.iter().map(timed)),
        Rows(|| machine.notes.iter().map(|note| (note.line, &note.text, &note.lines))),
        Rows(|| kernels.iter().map(kernel)),
    )
}

fn kernel(kernel: &Kernel) -> impl Serialize {
    let occupancy = kernel.occupancy(kernel.max_workgroup_size, 0);
    let with_spills =
        |count: u32, spilled: u32| if spilled == 0 { count.to_string() } else { format!("{count}, {spilled} spilled") };
    let summary = [
        ("processor", format!("{}, wave{}", kernel.target, kernel.target.wave_size())),
        ("VGPRs", with_spills(kernel.vgprs, kernel.spilled_vgprs)),
        ("AGPRs", kernel.agprs.to_string()),
        ("SGPRs", with_spills(kernel.sgprs, kernel.spilled_sgprs)),
        ("LDS", format!("{} B", kernel.lds_bytes)),
        ("scratch", format!("{} B", kernel.scratch_bytes)),
        ("code", format!("{} B", kernel.code_bytes)),
        ("occupancy", format!("{} of {} waves, limited by {}", occupancy.waves, occupancy.max_waves, occupancy.limit)),
    ];
    // For each count of VGPRs that is the last to allow some occupancy, that occupancy.
    let target = Target::parse(kernel.target.processor(), &format!("+wavefrontsize{}", kernel.target.wave_size()));
    let steps =
        target.iter().flat_map(|target| (1..=target.max_waves()).map(|waves| (target.vgprs_for_waves(waves), waves)));
    (&kernel.name, summary, Vec::from_iter(steps.collect::<BTreeMap<_, _>>()))
}

fn forms(layers: &Layers) -> BTreeMap<&'static str, Vec<[String; 6]>> {
    let mnemonics: BTreeSet<&str> =
        layers.code.iter().flat_map(|code| &code.machine.instructions).map(|it| it.mnemonic).collect();
    let rows = |mnemonic: &str| {
        let Ok(Reference::Instruction(forms)) = Reference::look_up(mnemonic, None) else { return Vec::new() };
        Vec::from_iter(forms.into_iter().map(|form| {
            let operands = form
                .operands
                .iter()
                .map(|(role, class)| class.as_ref().map_or(role.clone(), |class| format!("{role}: {class}")));
            let (opcode, operands) = (format!("{:#x}", form.opcode), operands.collect::<Vec<_>>().join(", "));
            [
                form.processors.to_string(),
                form.mnemonic.to_string(),
                form.format.to_string(),
                opcode,
                operands,
                form.modifiers.join(" "),
            ]
        }))
    };
    mnemonics.into_iter().map(|mnemonic| (mnemonic, rows(mnemonic))).collect()
}
