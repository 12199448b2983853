//! What ties the layers of a compilation together, for the explorer. It is internal, and may change in any release.

use wavelift_ir::source_map::SourceMap;
use wavelift_ir::{Observation, Observer, Origin};

use super::{Compiler, Input, Inputs};
use crate::{CodeObject, Result};

/// A compilation, with the origin of each instruction.
pub struct Trace {
    /// What `compile` gives, less its debug information.
    pub code: CodeObject,
    /// Each function after selection. An instruction ends with ` @` and its origin.
    pub selected: Vec<String>,
    /// The offset in `.text` of each instruction with its origin, in order. A VOPD pair stands once for each half.
    pub instructions: Vec<(u32, Origin)>,
    /// What those origins stand for.
    pub source_map: SourceMap,
}

impl Compiler {
    #[doc(hidden)]
    pub fn trace(&self, name: &str, source: &[u8]) -> Result<Trace> {
        let observation = Observation { print_after: vec!["select".to_owned()], origins: true, ..Default::default() };
        let (mut observer, mut instructions, mut source_map) =
            (Observer::new(observation), Vec::new(), SourceMap::default());
        let code = self.clone().line_table(true).run(
            Inputs::Held(&[Input::new(name, source)]),
            &mut observer,
            &mut String::new(),
            |module, output| {
                instructions = [&output.origins[..], &output.second_origins].concat();
                source_map = std::mem::take(&mut module.source_map);
                Ok(())
            },
        )?;
        instructions.sort_by_key(|&(offset, _)| offset);
        let selected = observer.into_report().printed.into_iter().map(|(_, text)| text).collect();
        Ok(Trace { code, selected, instructions, source_map })
    }
}
