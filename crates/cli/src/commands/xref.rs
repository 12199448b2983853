//! `wavelift xref`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use serde_json::{Value, json};
use wavelift::Result;
use wavelift_xref::{Answer, Match, Options, Position, Query};

use crate::options::TargetOptions;
use crate::{Outcome, files, report};

const EXAMPLES: &str = "Examples:
  wavelift xref defs:softmax src
  wavelift xref refs:v12 kernel.s --mcpu gfx1100 --function attention";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// defs:NAME for definitions and declarations, or refs:NAME for every use. NAME may have * and ?
    query: Query,
    /// Files and folders of source, IR, assembly and code objects
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Only within the functions that match
    #[arg(long, value_name = "PATTERN")]
    function: Option<String>,
    /// Only in the files whose paths hold a match
    #[arg(long, value_name = "PATTERN")]
    path: Option<String>,
    /// Only the symbol that stands there; NAME may then be left out
    #[arg(long, value_name = "FILE:LINE:COLUMN")]
    at: Option<Position>,
    /// Only definitions that nothing refers to; NAME may then be left out
    #[arg(long)]
    unreferenced: bool,
    #[command(flatten)]
    target: TargetOptions,
    /// Print a JSON array with an object for each line
    #[arg(long)]
    json: bool,
}

pub fn options(target: &TargetOptions) -> Result<Options> {
    Ok(Options { target: target.target()?, features: target.features(), on_read: Some(files::protect) })
}

pub fn run(arguments: &Arguments) -> Outcome {
    let Arguments { function, path, at, unreferenced, .. } = arguments;
    let query = Query {
        function: function.clone(),
        path: path.clone(),
        at: at.clone(),
        unreferenced: *unreferenced,
        ..arguments.query.clone()
    };
    if query.name.is_empty() && at.is_none() && !unreferenced {
        clap::Error::raw(ErrorKind::ValueValidation, "the query needs a name, as in refs:v12\n").exit();
    }
    let Answer { found, warnings } = wavelift_xref::search(&query, &arguments.paths, &options(&arguments.target)?)?;
    warnings.iter().for_each(report);
    let text = if arguments.json {
        format!("{:#}\n", Value::from_iter(found.iter().map(as_json)))
    } else {
        as_text(&query, &found)
    };
    files::print(text).map(|()| ExitCode::SUCCESS)
}

fn as_json(Match { file, line, text, function, kind, .. }: &Match) -> Value {
    json!({ "file": file, "line": line, "text": text, "function": function, "kind": kind.word() })
}

fn as_text(query: &Query, found: &[Match]) -> String {
    let has_colour = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    // A file's text must not steer the terminal.
    let plain = |text: &str| text.replace(|it: char| it.is_control() && it != '\t', "\u{fffd}");
    let styled =
        |style: u8, text: &str| if has_colour { format!("\x1b[{style}m{}\x1b[0m", plain(text)) } else { plain(text) };
    let (bold, faint, reversed) = (1, 2, 7);
    let mut text = styled(bold, &query.to_string()) + if found.is_empty() { ": nothing matches\n" } else { "\n" };
    for lines in found.chunk_by(|left, right| left.file == right.file) {
        text += &format!("\n{}\n", styled(bold, &lines[0].file));
        let digits = lines[lines.len() - 1].line.to_string().len();
        for Match { line, text: own, highlights, function, kind, .. } in lines {
            text += &format!("  {line:>digits$}  ");
            let mut done = own.len() - own.trim_start().len();
            for name in highlights {
                text += &(plain(&own[done.min(name.start)..name.start]) + &styled(reversed, &own[name.clone()]));
                done = name.end;
            }
            let function = function.as_ref().map(|name| format!("in {name}() ")).unwrap_or_default();
            text += &format!("{}   {}\n", plain(own[done..].trim_end()), styled(faint, &(function + &kind.word())));
        }
    }
    text
}
