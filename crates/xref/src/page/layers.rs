//! Takes each input down through the layers, and notes which line each line was made from.

use rustc_hash::FxHashMap;
use wavelift::{Assembler, CodeObject, Compiler, Kernel, Result, Trace};
use wavelift_ir::Origin;

use super::ties::{Line, Tie, Ties};
use crate::gather::{Format, Input};
use crate::machine::{self, Machine};
use crate::model::{File, Layer};
use crate::search::read_text;
use crate::{Options, read, warning};

pub struct Code {
    pub file: usize,
    pub machine: Machine,
    pub kernels: Vec<Kernel>,
}

#[derive(Default)]
pub struct Layers {
    pub files: Vec<File>,
    pub code: Vec<Code>,
    ties: Ties,
}

impl Layers {
    /// What can be shown of the input stays, even if there is a warning.
    pub fn add(&mut self, input: Input, options: &Options) -> Result<()> {
        match input.format {
            Format::Ir => {
                self.files.push(read_text(&input)?);
                self.compile(&input.name, input.text().as_bytes(), Some(self.files.len() - 1), options)
            }
            Format::Bitcode => self.compile(&input.name, &input.bytes, None, options),
            Format::CodeObject => {
                input.code_objects()?.into_iter().try_for_each(|(code, listing)| self.add_object(&code, listing))
            }
            Format::Assembly => self.add_written_assembly(&input, options),
            _ => read_text(&input).map(|file| self.files.push(file)),
        }
    }

    pub fn ties(&self) -> impl Iterator<Item = (Line, Tie, Line)> {
        self.ties.among(&self.files)
    }

    /// Gives the offset and the line of each instruction.
    fn add_assembly(&mut self, file: File, kernels: Vec<Kernel>, options: &Options) -> Result<Vec<(u64, Line)>> {
        let (number, file) = (self.files.len(), self.files.push_mut(file));
        read::assembly::read(file);
        let code = self.code.push_mut(Code { file: number, machine: machine::read(file, options)?, kernels });
        Ok(code.machine.instructions.iter().map(|it| (it.offset, (number, it.line))).collect())
    }

    fn compile(&mut self, name: &str, input: &[u8], ir: Option<usize>, options: &Options) -> Result<()> {
        let compiler = options.target.into_iter().fold(Compiler::new().features(&options.features), Compiler::target);
        let trace = compiler.clone().trace(name, input).or_else(|_| compiler.relocatable(true).trace(name, input));
        let Trace { code, selected, instructions, source_map: map } = trace.map_err(|error| {
            let place = error.line().map(|line| format!("line {line}: ")).unwrap_or_default();
            warning(name, format!("it is not compiled: {place}{}", error.message()))
        })?;
        for (ir, &(origin, place)) in ir.into_iter().flat_map(|ir| std::iter::repeat(ir).zip(&map.lines)) {
            self.ties.add_place((ir, self.files[ir].line_of(origin.0)), &map, place, false);
        }

        let (text, origins) = as_functions(selected);
        read::llvm::read(self.files.push_mut(File::new(format!("{name}, selected"), Layer::Selected, text)));
        for (line, origin) in origins {
            self.ties.add_origin((self.files.len() - 1, line), &map, origin, ir.map(|ir| (ir, &self.files[ir])));
        }

        let listing = File::new(format!("{name}, {}", code.target()), Layer::Assembly, code.listing()?);
        let options = Options { target: Some(code.target()), ..options.clone() };
        for (offset, line) in self.add_assembly(listing, code.kernels().unwrap_or_default(), &options)? {
            let later = &instructions[instructions.partition_point(|it| u64::from(it.0) < offset)..];
            for &(_, origin) in later.iter().take_while(|it| u64::from(it.0) == offset) {
                self.ties.add_origin(line, &map, origin, ir.map(|ir| (ir, &self.files[ir])));
            }
        }
        Ok(())
    }

    fn add_object(&mut self, code: &CodeObject, listing: String) -> Result<()> {
        let listing = File::new(code.name().to_owned(), Layer::Assembly, listing);
        let instructions = self.add_assembly(listing, code.kernels().unwrap_or_default(), &Options::default())?;
        self.ties.add_object(code.as_bytes(), &instructions, true);
        Ok(())
    }

    /// Its `.file` and `.loc` directives lead to the source, even if it cannot be linked.
    fn add_written_assembly(&mut self, input: &Input, options: &Options) -> Result<()> {
        let assembler =
            options.target.into_iter().fold(Assembler::new().features(&options.features), Assembler::target);
        let watching = options.clone();
        let assembler = assembler.include_folders(["."]).on_include(move |name| watching.note_read(name));
        let (code, text) = (assembler.assemble(&input.name, input.bytes.clone()).ok(), input.text());
        let kernels = code.as_ref().and_then(|code| code.kernels().ok()).unwrap_or_default();
        let instructions =
            self.add_assembly(File::new(input.name.clone(), Layer::Assembly, text.clone()), kernels, options)?;
        let (mut names, mut place, mut places) = (FxHashMap::default(), None, Vec::new());
        for line in text.lines() {
            let words: Vec<&str> = read::assembly::LEXICON.tokens(line).map(|token| &line[token]).collect();
            match words[..] {
                [".file", number, ..] if let Some(name) = words.iter().rfind(|word| word.starts_with('"')) => {
                    names.insert(number, name.trim_matches('"'));
                }
                [".loc", number, line, ..] => place = names.get(number).copied().zip(line.parse().ok()),
                _ => {}
            }
            places.push(place);
        }
        for &(_, own) in &instructions {
            places[own.1].into_iter().for_each(|(name, line)| self.ties.add_source(own, Tie::MadeFrom, name, line));
        }
        code.into_iter().for_each(|code| self.ties.add_object(code.as_bytes(), &instructions, names.is_empty()));
        Ok(())
    }
}

/// Gives the printed functions the frame that LLVM's have, and takes the origins out of their lines.
fn as_functions(printed: Vec<String>) -> (String, Vec<(usize, Origin)>) {
    let (mut lines, mut origins) = (Vec::new(), Vec::new());
    for function in printed {
        let (heading, body) = function.split_once(" after select\n").unwrap_or_default();
        let name = heading.trim_start_matches("; ").replace(['"', '\n'], "?");
        let is_plain = name.bytes().all(|byte| read::assembly::LEXICON.is_in_name(byte));
        lines.push(if is_plain { format!("define @{name} {{") } else { format!("define @\"{name}\" {{") });
        for line in body.lines() {
            let split = line.rsplit_once(" @").and_then(|(text, origin)| Some((text, origin.parse::<u32>().ok()?)));
            origins.extend(split.map(|(_, origin)| (lines.len(), Origin(origin))));
            lines.push(split.map_or(line, |(text, _)| text).to_owned());
        }
        lines.push("}".to_owned());
    }
    (lines.join("\n"), origins)
}
