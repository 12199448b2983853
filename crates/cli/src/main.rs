//! The `wavelift` command line: a thin door onto the library, with one file for each command.

mod commands;
mod files;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
#[cfg(laid_out)]
mod huge_pages;
mod load;
mod options;
#[cfg(static_libc)]
mod static_libc;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use wavelift::Diagnostic;

const AFTER_HELP: &str = "A file named `-` is standard input or output. Each command's --help has more examples.

Examples:
  wavelift compile kernel.ll --mcpu gfx1100 -o kernel.hsaco
  wavelift info kernel.hsaco
  wavelift run kernel.hsaco --grid 1 --block 8 --arg out:f32:8";

/// A compiler back end, assembler and simulator for AMD GPUs.
#[derive(Parser)]
#[command(name = "wavelift", version, defer = true, after_help = AFTER_HELP)]
enum Command {
    /// Compile LLVM IR to a code object
    Compile(commands::compile::Arguments),
    /// Run a kernel on the checking simulator
    Run(commands::run::Arguments),
    /// Run a HIP program with the simulator as its GPU
    Exec(commands::exec::Arguments),
    /// Assemble a text into a code object
    Asm(commands::asm::Arguments),
    /// Print a code object as assembly
    Disasm(commands::disasm::Arguments),
    /// Show the arguments, resources and occupancy of kernels
    Info(commands::info::Arguments),
    /// Look up an instruction or an operand class
    Isa(commands::isa::Arguments),
    /// Link relocatable objects into a loadable code object
    Link(commands::link::Arguments),
    /// Fill a folder with which clang generates HIP's device code through wavelift
    #[cfg(unix)]
    Toolchain(commands::toolchain::Arguments),
    /// What the scripts in that folder run
    #[cfg(unix)]
    #[command(hide = true)]
    Lld(commands::toolchain::linker::Arguments),
    /// Find missing waits and wait states without running the code
    Check(commands::check::Arguments),
    /// Find the definitions or the uses of a name in source, IR and machine code
    Xref(commands::xref::Arguments),
    /// Write a page that shows a kernel from its source to its machine code
    Explore(commands::explore::Arguments),
    /// Print a script that makes a shell complete commands and options
    Completions(commands::completions::Arguments),
}

/// A command's exit status, or the fault in its input, which gives status 1. A wrong command line gives 2.
type Outcome = wavelift::Result<ExitCode>;

fn main() -> ExitCode {
    // The simulator counts on zeroed memory that costs nothing until it is touched.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if std::env::args_os().nth(1).is_some_and(|command| command != "run" && command != "exec") {
        #[cfg(laid_out)]
        huge_pages::prepare();
        // The first file that is named, but for the output, is the input. Parsing the words would already need the heap.
        let after_flags = std::env::args_os().skip(1).zip(std::env::args_os().skip(2));
        let input = after_flags.filter(|(flag, _)| flag != "-o").find_map(|(_, word)| std::fs::metadata(word).ok());
        heap::prepare(input.filter(std::fs::Metadata::is_file).map(|file| file.len()));
    }
    let outcome = match Command::parse_from(std::env::args_os().map(options::respell)) {
        Command::Compile(arguments) => commands::compile::run(&arguments),
        Command::Run(arguments) => commands::run::run(&arguments),
        Command::Exec(arguments) => commands::exec::run(&arguments),
        Command::Asm(arguments) => commands::asm::run(&arguments),
        Command::Disasm(arguments) => commands::disasm::run(&arguments),
        Command::Info(arguments) => commands::info::run(&arguments),
        Command::Check(arguments) => commands::check::run(&arguments),
        Command::Isa(arguments) => commands::isa::run(&arguments),
        Command::Xref(arguments) => commands::xref::run(&arguments),
        Command::Explore(arguments) => commands::explore::run(&arguments),
        Command::Link(arguments) => commands::link::run(&arguments),
        #[cfg(unix)]
        Command::Toolchain(arguments) => commands::toolchain::run(&arguments),
        #[cfg(unix)]
        Command::Lld(_) => commands::toolchain::linker::run(),
        Command::Completions(arguments) => commands::completions::run(&arguments),
    };
    outcome.unwrap_or_else(|diagnostic| {
        report(&diagnostic);
        ExitCode::FAILURE
    })
}

/// Prints an error or a warning. If standard error is closed, the exit status alone has to tell.
fn report(diagnostic: &Diagnostic) {
    std::io::stderr().write_all(diagnostic.report().as_bytes()).ok();
}

#[test]
fn every_command_has_examples_that_parse() {
    let mut all = <Command as clap::CommandFactory>::command();
    all.build();
    for command in
        all.get_subcommands().filter(|command| command.get_name() != "help" && !command.is_hide_set()).chain([&all])
    {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let (_, examples) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{command} has no examples"));
        for example in examples.lines() {
            let words = example.split_whitespace().take_while(|&word| word != ">");
            assert!(Command::try_parse_from(words).is_ok(), "{example}");
        }
    }
}
