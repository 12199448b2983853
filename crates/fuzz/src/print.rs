//! Writes a program as LLVM IR, with a phi wherever a variable needs one.

use crate::program::{
    ARRAY_BYTES, Exit, Form, Function, MAX_RESULTS, Operand, Program, RESULT_BYTES, SHARED_BYTES, WAVE_BYTES,
    WINDOW_BYTES,
};
use std::collections::BTreeSet;
use std::fmt;

pub const KERNEL: &str = "fuzz";

/// The convention of a function other than the kernel, and what it takes before its own parameters. That ends with the
/// type of the depth of calls.
pub fn callee_head(is_graphics: bool) -> (&'static str, String) {
    let (convention, scalar) = if is_graphics { ("amdgpu_gfx ", " inreg") } else { ("", "") };
    let pointers = "ptr addrspace(1) %global, ptr addrspace(3) %local, ptr %flat";
    (convention, format!("{pointers}, ptr addrspace(4){scalar} %table, i32{scalar}"))
}

/// What a module ends with if it has the word. The metadata is a domain, two scopes, and a list of each.
const APPENDICES: [(&str, &str); 4] = [
    ("macro_xor", "module asm \".macro macro_xor to, a, b\\0Av_xor_b32 \\5Cto, \\5Ca, \\5Cb\\0A.endm\"\n"),
    (
        "@variadic",
        "define internal i32 @variadic(i1 %wants_last, ...) noinline {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  %first = va_arg ptr addrspace(5) %list, i32
  %middle = va_arg ptr addrspace(5) %list, i64
  %last = va_arg ptr addrspace(5) %list, i32
  %low = trunc i64 %middle to i32
  %chosen = select i1 %wants_last, i32 %last, i32 %low
  %result = sub i32 %first, %chosen
  ret i32 %result
}
",
    ),
    (
        "@put",
        "define internal void @put(ptr addrspace(1) %to, i32 %value) noinline {\n  store i32 %value, ptr addrspace(1) %to\n  ret void\n}\n",
    ),
    ("!alias.scope", "!0 = distinct !{!0}\n!1 = distinct !{!1, !0}\n!2 = distinct !{!2, !0}\n!3 = !{!1}\n!4 = !{!2}\n"),
];

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bodies: Vec<_> = self.functions.iter().map(body).collect();
        let mut wanted = vec![0];
        let mut next = 0;
        while let Some(&caller) = wanted.get(next) {
            let callees = (1..bodies.len()).filter(|callee| bodies[caller].contains(&format!("@function{callee}")));
            wanted.extend(callees.filter(|callee| !wanted.contains(callee)).collect::<Vec<_>>());
            next += 1;
        }
        let Self { seed, work_items, workgroups, .. } = self;
        writeln!(f, "; seed {seed}, {work_items} work-items, {workgroups} workgroups")?;
        writeln!(f, "target triple = \"amdgcn-amd-amdhsa\"")?;
        let preambles: Vec<_> = bodies.iter().enumerate().map(|(index, body)| self.preamble(index, body)).collect();
        for (name, bytes) in [("@lds", work_items * WINDOW_BYTES), ("@stage", work_items.next_multiple_of(64) * 32)] {
            if preambles[0].iter().chain(&bodies[..1]).any(|text| text.contains(name)) {
                writeln!(f, "{name} = internal addrspace(3) global [{bytes} x i8] poison, align 16")?;
            }
        }
        for &index in &wanted {
            let function = &self.functions[index];
            let mut attributes = function.attributes.join(" ");
            if self.flushes_denormals {
                attributes += r#" "denormal-fp-math-f32"="preserve-sign,preserve-sign""#;
            }
            let mark = if function.form == Form::Optimised { " local_unnamed_addr" } else { "" };
            writeln!(f, "\ndefine {}{mark} convergent {attributes} {{\nentry:", self.head(index))?;
            preambles[index].iter().try_for_each(|line| writeln!(f, "  {line}"))?;
            writeln!(f, "{}}}", bodies[index])?;
        }
        let uses = |name: &str| wanted.iter().any(|&index| bodies[index].contains(name));
        APPENDICES.iter().filter(|(name, _)| uses(name)).try_for_each(|(_, text)| write!(f, "\n{text}"))
    }
}

impl Program {
    fn head(&self, index: usize) -> String {
        if index == 0 {
            let buffers = ["results", "windows", "counters"].iter().zip(self.no_alias);
            let buffers = buffers.map(|(name, no_alias)| {
                format!("ptr addrspace(1) {}%{name}, ", if no_alias { "noalias " } else { "" })
            });
            return format!(
                "amdgpu_kernel void @{KERNEL}({}ptr addrspace(4) noalias %table)",
                buffers.collect::<String>()
            );
        }
        let Function { variables, parameters, is_graphics, .. } = &self.functions[index];
        let (convention, context) = callee_head(*is_graphics);
        let own = variables[..*parameters].iter().zip(0..).map(|(ty, at)| format!(", {ty} %argument{at}"));
        format!("internal {convention}{} @function{index}({context} %depth{})", variables[0], own.collect::<String>())
    }

    /// Defines those of the well-known names that `body` uses.
    fn preamble(&self, index: usize, body: &str) -> Vec<String> {
        let fill = |name: &str, space: u32, bytes: u32| {
            let operands = format!("ptr addrspace({space}) align 16 {name}, ptr addrspace(1) align 16 %global");
            format!("call void @llvm.memcpy.p{space}.p1.i32({operands}, i32 {bytes}, i1 false)")
        };
        let window = |name: &str, bytes: u32, space: u32, base: &str, id: &str| {
            format!("{name} = getelementptr [{bytes} x i8], ptr addrspace({space}) {base}, i32 {id}")
        };
        let slot = |name: &str, bytes: u32| {
            vec![format!("{name} = alloca [{bytes} x i8], align 16, addrspace(5)"), fill(name, 5, bytes)]
        };
        let mut definitions =
            vec![("%private", slot("%private", WINDOW_BYTES)), ("%array", slot("%array", ARRAY_BYTES))];
        if index == 0 {
            // The first work-item of the wave, and the workgroup.
            let (items, zero) = (self.work_items, "add i32 0, 0");
            let first = match self.reads_first_lane {
                _ if items <= self.wave_size => zero,
                true => "call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)",
                false => "add i32 %base, 0",
            };
            let block = if self.workgroups == 1 { zero } else { "call i32 @llvm.amdgcn.workgroup.id.x()" };
            definitions.extend([
                ("%flat", vec!["%flat = addrspacecast ptr addrspace(5) %lent to ptr".to_owned()]),
                ("%lent", slot("%lent", WINDOW_BYTES)),
                ("%neighbour", vec![window("%neighbour", WINDOW_BYTES, 3, "@lds", "%mirror") + " ; another's %local"]),
                ("%opposite", vec![window("%opposite", WINDOW_BYTES, 1, "%group", "%mirror")]),
                ("%mirror", vec![format!("%mirror = sub i32 {}, %id", items - 1)]),
                ("%local", vec![window("%local", WINDOW_BYTES, 3, "@lds", "%id"), fill("%local", 3, WINDOW_BYTES)]),
                ("%global", vec![window("%global", WINDOW_BYTES, 1, "%group", "%id")]),
                ("%group", vec![window("%group", items * WINDOW_BYTES, 1, "%windows", "%block")]),
                ("%wave", vec![window("%wave", WAVE_BYTES / 32, 1, "%waves", "%first")]),
                ("%waves", vec![window("%waves", items.div_ceil(32) * WAVE_BYTES, 1, "%spare", "%block")]),
                ("%spare", vec![window("%spare", SHARED_BYTES, 1, "%counters", "1")]),
                ("%first", vec![format!("%first = {first}")]),
                ("%base", vec![format!("%base = and i32 %id, -{}", self.wave_size)]),
                ("%own", vec![window("%own", MAX_RESULTS * RESULT_BYTES, 1, "%report", "%id")]),
                ("%report", vec![window("%report", items * MAX_RESULTS * RESULT_BYTES, 1, "%results", "%block")]),
                ("%block", vec![format!("%block = {block}")]),
                ("%id", vec!["%id = call i32 @llvm.amdgcn.workitem.id.x()".to_owned()]),
            ]);
        }
        definitions.into_iter().fold(Vec::new(), |later: Vec<String>, (name, lines)| {
            // Whoever reads LDS needs it filled.
            let is_used = body.contains(name)
                || name == "%local" && body.contains("@lds")
                || later.iter().any(|line| line.contains(name));
            if is_used { [lines, later].concat() } else { later }
        })
    }
}

/// Where a variable's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Start,
    /// A block, and a statement in it.
    Statement(usize, usize),
    Phi(usize),
}

struct Printer<'a> {
    function: &'a Function,
    /// For each reachable block, the source of each variable at its end.
    at_end: Vec<Option<Vec<Source>>>,
    at_start: Vec<Vec<Source>>,
    /// By block and variable.
    phis: BTreeSet<(usize, usize)>,
    unprinted_phis: Vec<(usize, usize)>,
    loads: usize,
}

fn body(function: &Function) -> String {
    let count = function.blocks.len();
    let (at_end, at_start) = (vec![None; count], vec![Vec::new(); count]);
    let mut printer =
        Printer { function, at_end, at_start, phis: BTreeSet::new(), unprinted_phis: Vec::new(), loads: 0 };
    while (0..count).fold(false, |changed, block| printer.flow_through(block) | changed) {}
    let reachable: Vec<_> = (0..count).filter(|&block| printer.at_end[block].is_some()).collect();
    let mut blocks = vec![Vec::new(); count];
    reachable.iter().for_each(|&block| blocks[block] = printer.block(block));
    while let Some((block, variable)) = printer.unprinted_phis.pop() {
        printer.phi(block, variable, &mut blocks);
    }
    let mut text = String::new();
    for block in reachable {
        text += &if block == 0 { String::new() } else { format!("b{block}:\n") };
        blocks[block].iter().for_each(|line| text += &format!("  {line}\n"));
    }
    text
}

impl Printer<'_> {
    /// One for each edge from a reachable block.
    fn predecessors(&self, block: usize) -> Vec<usize> {
        let edges =
            self.function.blocks.iter().enumerate().flat_map(|(at, data)| data.targets.iter().map(move |&to| (at, to)));
        edges.filter(|&(from, to)| to == block && self.at_end[from].is_some()).map(|(from, _)| from).collect()
    }

    fn flow_through(&mut self, block: usize) -> bool {
        let incoming: Vec<_> =
            self.predecessors(block).into_iter().filter_map(|from| self.at_end[from].as_ref()).collect();
        let merge = |variable: usize| {
            let was_merged = self.at_start[block].get(variable) == Some(&Source::Phi(block));
            let first = incoming.first().map_or(Source::Start, |sources| sources[variable]);
            if was_merged || incoming.iter().any(|sources| sources[variable] != first) {
                Source::Phi(block)
            } else {
                first
            }
        };
        if block != 0 && incoming.is_empty() {
            return false;
        }
        let mut sources: Vec<_> = (0..self.function.variables.len()).map(merge).collect();
        self.at_start[block] = sources.clone();
        for (at, statement) in self.function.blocks[block].statements.iter().enumerate() {
            statement.writes.into_iter().for_each(|variable| sources[variable] = Source::Statement(block, at));
        }
        self.at_end[block].replace(sources.clone()) != Some(sources)
    }

    fn name(&mut self, variable: usize, source: Source) -> String {
        match source {
            Source::Start if variable < self.function.parameters => format!("%argument{variable}"),
            Source::Start => self.function.variables[variable].splat(0),
            Source::Statement(block, at) => {
                format!("%s{block}.{at}.{}", self.function.blocks[block].statements[at].lines.len() - 1)
            }
            Source::Phi(block) => {
                if self.phis.insert((block, variable)) {
                    self.unprinted_phis.push((block, variable));
                }
                format!("%p{block}.{variable}")
            }
        }
    }

    fn phi(&mut self, block: usize, variable: usize, blocks: &mut [Vec<String>]) {
        let (ty, name) = (self.function.variables[variable], format!("%p{block}.{variable}"));
        let boxed = (self.function.form == Form::Structs).then(|| format!("{{ i8, [1 x {ty}] }}"));
        let mut incoming = Vec::new();
        for from in self.predecessors(block) {
            let source = self.at_end[from].as_ref().map_or(Source::Start, |sources| sources[variable]);
            let mut value = self.name(variable, source);
            if let Some(boxed) = &boxed {
                let line = format!("{name}.from{from} = insertvalue {boxed} poison, {ty} {value}, 1, 0");
                if !blocks[from].contains(&line) {
                    blocks[from].insert(blocks[from].len() - 1, line);
                }
                value = format!("{name}.from{from}");
            }
            incoming.push(format!("[ {value}, %{} ]", if from == 0 { "entry".to_owned() } else { format!("b{from}") }));
        }
        let (incoming, lines) = (incoming.join(", "), &mut blocks[block]);
        let Some(boxed) = boxed else { return lines.insert(0, format!("{name} = phi {ty} {incoming}")) };
        let after_phis = lines.iter().take_while(|line| line.contains(" = phi ")).count();
        lines.insert(after_phis, format!("{name} = extractvalue {boxed} {name}.whole, 1, 0"));
        lines.insert(0, format!("{name}.whole = phi {boxed} {incoming}"));
    }

    fn read(&mut self, variable: usize, sources: &[Source], lines: &mut Vec<String>) -> String {
        if self.function.form != Form::Slots {
            return self.name(variable, sources[variable]);
        }
        self.loads += 1;
        lines.push(format!(
            "%l{} = load {}, ptr addrspace(5) %v{variable}",
            self.loads, self.function.variables[variable]
        ));
        format!("%l{}", self.loads)
    }

    fn write(&mut self, variable: usize, source: Source, lines: &mut Vec<String>) {
        if self.function.form == Form::Slots {
            let value = self.name(variable, source);
            lines.push(format!("store {} {value}, ptr addrspace(5) %v{variable}", self.function.variables[variable]));
        }
    }

    fn block(&mut self, block: usize) -> Vec<String> {
        let function = self.function;
        let (data, mut sources, mut lines) = (&function.blocks[block], self.at_start[block].clone(), Vec::new());
        for (variable, ty) in
            function.variables.iter().enumerate().filter(|_| block == 0 && function.form == Form::Slots)
        {
            lines.push(format!("%v{variable} = alloca {ty}, addrspace(5)"));
            self.write(variable, Source::Start, &mut lines);
        }
        for (at, statement) in data.statements.iter().enumerate() {
            let mut text = statement.lines.join("\n").replace("%~", &format!("%s{block}.{at}."));
            for (number, operand) in statement.operands.iter().enumerate() {
                let value = match operand {
                    Operand::Variable(variable) => self.read(*variable, &sources, &mut lines),
                    Operand::Constant(constant) => constant.clone(),
                };
                text = text.replace(&format!("${number}$"), &value);
            }
            lines.extend(text.lines().map(str::to_owned));
            if let Some(variable) = statement.writes {
                sources[variable] = Source::Statement(block, at);
                self.write(variable, sources[variable], &mut lines);
            }
        }
        let mut typed =
            |variable: usize| format!("{} {}", function.variables[variable], self.read(variable, &sources, &mut lines));
        let exit = match (&data.exit, &data.targets[..]) {
            (Exit::Branch(condition), [yes, no]) => format!("br {}, label %b{yes}, label %b{no}", typed(*condition)),
            (Exit::Switch(variable, cases), [default, targets @ ..]) => {
                let ty = function.variables[*variable];
                let cases = cases
                    .iter()
                    .zip(targets)
                    .map(|(&case, target)| format!(" {ty} {}, label %b{target}", ty.splat(case)));
                format!("switch {}, label %b{default} [{} ]", typed(*variable), cases.collect::<String>())
            }
            (_, [target, ..]) => format!("br label %b{target}"),
            (_, []) if function.parameters == 0 => "ret void".to_owned(),
            (_, []) => format!("ret {}", typed(0)),
        };
        lines.push(exit);
        lines
    }
}
