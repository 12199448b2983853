//! `wavelift info`.

mod loops;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use wavelift::{Argument, Kernel, Limit, Loop, Occupancy};

use crate::options::TargetOptions;
use crate::{Outcome, files, load};

const EXAMPLES: &str = "Examples:
  wavelift info kernel.hsaco
  wavelift info kernel.ll --mcpu gfx942 --block 256 --lds 16384 --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A code object, assembly or LLVM IR
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
    /// The work-items of a workgroup, for the occupancy and the loops [default: the most that the kernel allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    block: Option<u32>,
    /// The dynamic LDS of a workgroup, for the occupancy and the loops
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    lds: u32,
    /// Leave out the loops and their cycles, which take time in a large library
    #[arg(long)]
    no_loops: bool,
    /// Print a JSON array with an object for each kernel
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let code = load::code_object(&arguments.input, &arguments.target)?;
    let kernels = code.kernels()?;
    let occupancy =
        |kernel: &Kernel| kernel.occupancy(arguments.block.unwrap_or(kernel.max_workgroup_size), arguments.lds);
    let mut by_kernel = HashMap::<_, Vec<Loop>>::new();
    for found in if arguments.no_loops { Vec::new() } else { code.loops(arguments.block, arguments.lds)? } {
        by_kernel.entry(found.kernel.clone()).or_default().push(found);
    }
    let loops_of = |kernel: &Kernel| by_kernel.get(&Some(kernel.name.clone())).map_or(&[][..], Vec::as_slice);
    let text = if arguments.json {
        format!("{:#}\n", Value::from_iter(kernels.iter().map(|it| kernel_json(it, occupancy(it), loops_of(it)))))
    } else {
        let own = kernels.iter().map(|it| describe(it, occupancy(it)) + &loops::describe(loops_of(it)));
        let none = kernels.is_empty().then(|| format!("no kernels for {}\n", code.target()));
        let others =
            by_kernel.get(&None).map(|rest| format!("code that no kernel calls by name\n{}", loops::describe(rest)));
        Vec::from_iter(own.chain(none).chain(others)).join("\n")
    };
    files::print(text).map(|()| ExitCode::SUCCESS)
}

fn describe(kernel: &Kernel, Occupancy { waves, max_waves, limit, .. }: Occupancy) -> String {
    let remark = |count: u32, what: &str| if count == 0 { String::new() } else { format!(", {count} {what}") };
    let cause = if limit == Limit::WaveSlots { String::new() } else { format!(", limited by {limit}") };
    let hidden = kernel.arguments.iter().filter(|argument| argument.is_hidden).count() as u32;
    let rows = [
        (
            "VGPRs",
            format!("{}{}{}", kernel.vgprs, remark(kernel.agprs, "AGPRs"), remark(kernel.spilled_vgprs, "spilled")),
        ),
        ("SGPRs", format!("{}{}", kernel.sgprs, remark(kernel.spilled_sgprs, "spilled"))),
        ("LDS", format!("{} bytes", kernel.lds_bytes)),
        (
            "scratch",
            format!(
                "{} bytes{}",
                kernel.scratch_bytes,
                if kernel.has_dynamic_stack { " and a dynamic stack" } else { "" }
            ),
        ),
        ("code", format!("{} bytes", kernel.code_bytes)),
        (
            "workgroup",
            format!("up to {} work-items, in waves of {}", kernel.max_workgroup_size, kernel.target.wave_size()),
        ),
        ("cluster", kernel.cluster.map_or(String::new(), |[x, y, z]| format!("{x} by {y} by {z} workgroups"))),
        (
            "barriers",
            if kernel.named_barriers == 0 { String::new() } else { format!("{} named", kernel.named_barriers) },
        ),
        ("occupancy", format!("{waves} of {max_waves} waves per SIMD{cause}")),
        ("arguments", format!("{} bytes{}", kernel.argument_bytes, remark(hidden, "hidden ones not shown"))),
    ];
    let mut text = format!("{} for {}\n", kernel.name.escape_debug(), kernel.target);
    text.extend(
        rows.iter().filter(|(_, value)| !value.is_empty()).map(|(label, value)| format!("  {label:<10} {value}\n")),
    );
    for Argument { name, type_name, kind, offset, size, .. } in
        kernel.arguments.iter().filter(|argument| !argument.is_hidden)
    {
        let source =
            type_name.iter().chain(name).map(|word| word.escape_debug().to_string()).collect::<Vec<_>>().join(" ");
        text += format!("    at {offset:<4} {size:>3} bytes  {kind:<22} {source}").trim_end();
        text.push('\n');
    }
    text
}

fn kernel_json(kernel: &Kernel, occupancy: Occupancy, loops: &[Loop]) -> Value {
    let argument = |Argument { name, type_name, kind, offset, size, .. }: &Argument| json!({ "name": name, "type": type_name, "kind": kind, "offset": offset, "size": size });
    json!({
        "name": kernel.name,
        "target": kernel.target.to_string(),
        "wave_size": kernel.target.wave_size(),
        "arguments": Value::from_iter(kernel.arguments.iter().map(argument)),
        "argument_bytes": kernel.argument_bytes,
        "vgprs": kernel.vgprs,
        "agprs": kernel.agprs,
        "sgprs": kernel.sgprs,
        "spilled_vgprs": kernel.spilled_vgprs,
        "spilled_sgprs": kernel.spilled_sgprs,
        "lds_bytes": kernel.lds_bytes,
        "scratch_bytes": kernel.scratch_bytes,
        "dynamic_stack": kernel.has_dynamic_stack,
        "code_bytes": kernel.code_bytes,
        "max_workgroup_size": kernel.max_workgroup_size,
        "cluster": kernel.cluster,
        "named_barriers": kernel.named_barriers,
        "occupancy": { "waves": occupancy.waves, "max_waves": occupancy.max_waves, "limit": occupancy.limit.to_string() },
        "modelled_loops": Value::from_iter(loops.iter().map(loops::json)),
    })
}
