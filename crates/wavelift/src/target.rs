//! The processor that code is for.

use std::fmt;
use std::str::FromStr;

use crate::{Diagnostic, Result};

/// A processor with its settings.
///
/// ```
/// let target: wavelift::Target = "gfx942:xnack-".parse()?;
/// assert_eq!((target.processor(), target.wave_size()), ("gfx942", 64));
/// # Ok::<(), wavelift::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target(pub(crate) wavelift_isa::Target);

impl Target {
    /// Reads a target ID such as `gfx1100` or `gfx942:sramecc+:xnack-`, and a list of features such as
    /// `+wavefrontsize64,-cumode`, which may be empty.
    pub fn new(id: &str, features: &str) -> Result<Target> {
        wavelift_isa::Target::parse(id, features).map(Target).map_err(Diagnostic::error)
    }

    /// The processor's name, such as `gfx942`.
    pub fn processor(&self) -> &str {
        self.0.processor().name
    }

    /// How many lanes a wave has.
    pub fn wave_size(&self) -> u32 {
        self.0.wave_size()
    }
}

impl FromStr for Target {
    type Err = Diagnostic;

    fn from_str(id: &str) -> Result<Target> {
        Target::new(id, "")
    }
}

/// The target ID.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
