//! Takes each input down through the layers, and notes which line each line was made from.

use std::path::Path;

use rustc_hash::FxHashMap;
use wavelift::{Assembler, CodeObject, Compiler, Kernel, Result, Trace};
use wavelift_object::Object;

use crate::gather::{Format, Input};
use crate::machine::{self, Machine};
use crate::model::{File, Layer};
use crate::search::read_text;
use crate::{Options, read, warning};

/// A file and a line of it, from zero.
pub type Line = (usize, usize);

enum Parent {
    Line(Line),
    /// A line of the source that debug information calls by the name with this index.
    Named(usize, usize),
}

pub struct Code {
    pub file: usize,
    pub machine: Machine,
    pub kernels: Vec<Kernel>,
}

#[derive(Default)]
pub struct Layers {
    pub files: Vec<File>,
    pub code: Vec<Code>,
    parents: Vec<(Line, Parent)>,
    source_names: Vec<String>,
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

    /// Each line that was made from another that is shown.
    pub fn parents(&self) -> impl Iterator<Item = (Line, Line)> {
        let sources: Vec<Option<usize>> = self.source_names.iter().map(|name| self.find_source(name)).collect();
        self.parents.iter().filter_map(move |(own, parent)| {
            let (file, line) = match *parent {
                Parent::Line(line) => line,
                Parent::Named(name, line) => ((*sources.get(name)?)?, line),
            };
            (line < self.files[file].line_count()).then_some((*own, (file, line)))
        })
    }

    /// The source whose path ends most like `name`. Only the files that the user has given go into the page.
    fn find_source(&self, name: &str) -> Option<usize> {
        let likeness = |file: &File| {
            Path::new(&file.name).iter().rev().zip(Path::new(name).iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let sources =
            (0..self.files.len()).filter(|&at| self.files[at].layer == Layer::Source && likeness(&self.files[at]) > 0);
        sources.max_by_key(|&at| likeness(&self.files[at]))
    }

    fn add_assembly(&mut self, name: String, text: String, kernels: Vec<Kernel>, options: &Options) -> Result<usize> {
        let (number, file) = (self.files.len(), self.files.push_mut(File::new(name, Layer::Assembly, text)));
        read::assembly::read(file);
        self.code.push(Code { file: number, machine: machine::read(file, options)?, kernels });
        Ok(number)
    }

    /// The offset and the line of each instruction of the assembly that was added last.
    fn last_instructions(&self) -> Vec<(u64, usize)> {
        self.code
            .last()
            .into_iter()
            .flat_map(|code| &code.machine.instructions)
            .map(|it| (it.offset, it.line))
            .collect()
    }

    fn compile(&mut self, name: &str, input: &[u8], ir: Option<usize>, options: &Options) -> Result<()> {
        let compiler = options.target.into_iter().fold(Compiler::new().features(&options.features), Compiler::target);
        let trace = compiler.clone().trace(name, input).or_else(|_| compiler.relocatable(true).trace(name, input));
        let Trace { code, selected, instructions, source_lines, source_files } = trace.map_err(|error| {
            let place = error.line().map(|line| format!("line {line}: ")).unwrap_or_default();
            warning(name, format!("it is not compiled: {place}{}", error.message()))
        })?;
        let first_name = self.source_names.len();
        self.source_names.extend(source_files);
        let source = |&(_, file, line): &(u32, u32, u32)| {
            Some(Parent::Named(first_name + file as usize, (line as usize).checked_sub(1)?))
        };
        let parent = |layers: &Layers, origin: u32| match ir {
            Some(ir) => Some(Parent::Line((ir, layers.files[ir].line_of(origin)))).filter(|_| origin != 0),
            None => source(&source_lines[source_lines.binary_search_by_key(&origin, |row| row.0).ok()?]),
        };
        if let Some(ir) = ir {
            self.parents.extend(
                source_lines.iter().filter_map(|row| Some(((ir, self.files[ir].line_of(row.0)), source(row)?))),
            );
        }

        let (text, origins) = as_functions(&selected);
        let mut file = File::new(format!("{name}, selected"), Layer::Selected, text);
        read::llvm::read(&mut file);
        self.files.push(file);
        for (line, origin) in origins {
            self.parents.extend(parent(self, origin).map(|parent| ((self.files.len() - 1, line), parent)));
        }

        let kernels = code.kernels().unwrap_or_default();
        let file = self.add_assembly(
            format!("{name}, {}", code.target()),
            code.listing()?,
            kernels,
            &Options { target: Some(code.target()), ..options.clone() },
        )?;
        for (offset, line) in self.last_instructions() {
            let found = instructions.binary_search_by_key(&offset, |&(offset, _)| offset.into()).ok();
            self.parents
                .extend(found.and_then(|at| parent(self, instructions[at].1)).map(|parent| ((file, line), parent)));
        }
        Ok(())
    }

    fn add_object(&mut self, code: &CodeObject, listing: String) -> Result<()> {
        let file = self.add_assembly(
            code.name().to_owned(),
            listing,
            code.kernels().unwrap_or_default(),
            &Options::default(),
        )?;
        let linked =
            Object::read(code.as_bytes()).and_then(|it| if it.linked { Ok(it) } else { Object::read(&it.link()?) });
        let Some((object, text)) =
            linked.ok().and_then(|object| object.find_section(".text").map(|text| (object, text)))
        else {
            return Ok(());
        };
        let mut rows = object.sources(|addresses| !addresses.is_empty());
        rows.sort_by_key(|(addresses, _)| addresses.start);
        let mut names = FxHashMap::default();
        for (offset, line) in self.last_instructions() {
            let address = object[text].address + offset;
            let row = rows[..rows.partition_point(|(addresses, _)| addresses.start <= address)].last();
            if let Some((_, place)) = row.filter(|(addresses, _)| addresses.contains(&address)) {
                let name = *names.entry(&place.file).or_insert_with(|| self.add_source_name(&place.file));
                self.parents.push(((file, line), Parent::Named(name, place.line as usize - 1)));
            }
        }
        Ok(())
    }

    fn add_source_name(&mut self, name: &str) -> usize {
        self.source_names.push(name.to_owned());
        self.source_names.len() - 1
    }

    /// Its `.file` and `.loc` directives lead to the source.
    fn add_written_assembly(&mut self, input: &Input, options: &Options) -> Result<()> {
        let assembler =
            options.target.into_iter().fold(Assembler::new().features(&options.features), Assembler::target);
        let watching = options.clone();
        let assembler = assembler.include_folders(["."]).on_include(move |name| watching.note_read(name));
        let code = assembler.assemble(&input.name, input.bytes.clone());
        let (text, kernels) = (input.text(), code.and_then(|code| code.kernels()).unwrap_or_default());
        let file = self.add_assembly(input.name.clone(), text.clone(), kernels, options)?;
        let (mut names, mut place) = (FxHashMap::default(), None);
        let mut places = Vec::new();
        for line in text.lines() {
            let words: Vec<&str> = read::assembly::LEXICON.tokens(line).map(|token| &line[token]).collect();
            match words[..] {
                [".file", number, ..] if let Some(name) = words.iter().rfind(|word| word.starts_with('"')) => {
                    names.insert(number, self.add_source_name(name.trim_matches('"')));
                }
                [".loc", number, line, ..] => {
                    place =
                        names.get(number).copied().zip(line.parse().ok().and_then(|line: usize| line.checked_sub(1)))
                }
                _ => {}
            }
            places.push(place);
        }
        for (_, line) in self.last_instructions() {
            self.parents.extend(places[line].map(|(name, source)| ((file, line), Parent::Named(name, source))));
        }
        Ok(())
    }
}

/// Gives the printed functions the frame that LLVM's have, and takes the origins out of their lines.
fn as_functions(printed: &[String]) -> (String, Vec<(usize, u32)>) {
    let (mut lines, mut origins) = (Vec::new(), Vec::new());
    for function in printed {
        let (heading, body) = function.split_once(" after select\n").unwrap_or_default();
        let name = heading.trim_start_matches("; ").replace(['"', '\n'], "?");
        let is_plain = name.bytes().all(|byte| read::assembly::LEXICON.is_in_name(byte));
        lines.push(if is_plain { format!("define @{name} {{") } else { format!("define @\"{name}\" {{") });
        for line in body.lines() {
            let split = line.rsplit_once(" @").and_then(|(text, origin)| Some((text, origin.parse::<u32>().ok()?)));
            origins.extend(split.map(|(_, origin)| (lines.len(), origin)));
            lines.push(split.map_or(line, |(text, _)| text).to_owned());
        }
        lines.push("}".to_owned());
    }
    (lines.join("\n"), origins)
}
