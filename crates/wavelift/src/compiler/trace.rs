//! What ties the layers of a compilation together, for the explorer. It is internal, and may change in any release.

use wavelift_ir::{Observation, Observer};

use super::{Compiler, Input, Inputs};
use crate::{CodeObject, Result};

/// An *origin* is the offset in the input of an IR instruction.
pub struct Trace {
    /// What `compile` gives.
    pub code: CodeObject,
    /// Each function after selection. An instruction ends with ` @` and its origin.
    pub selected: Vec<String>,
    /// The offset in `.text` of each instruction, with its origin.
    pub instructions: Vec<(u32, u32)>,
    /// Each origin that has debug information, with its file and line, in order.
    pub source_lines: Vec<(u32, u32, u32)>,
    /// The paths that those file numbers stand for.
    pub source_files: Vec<String>,
}

impl Compiler {
    #[doc(hidden)]
    pub fn trace(&self, name: &str, source: &[u8]) -> Result<Trace> {
        let print_after = vec!["select".to_owned()];
        let mut observer = Observer::new(Observation { print_after, origins: true, ..Observation::default() });
        let (mut instructions, mut source_lines, mut source_files) = Default::default();
        let code = self.run(
            Inputs::Held(&[Input::new(name, source)]),
            &mut observer,
            &mut String::new(),
            |module, output| {
                instructions = output.origins.iter().map(|&(offset, origin)| (offset, origin.0)).collect();
                source_lines =
                    module.source_lines.iter().map(|(origin, place)| (origin.0, place.file, place.line)).collect();
                source_files = module.source_files.clone();
            },
        )?;
        let selected = observer.into_report().printed.into_iter().map(|(_, text)| text).collect();
        Ok(Trace { code, selected, instructions, source_lines, source_files })
    }
}
