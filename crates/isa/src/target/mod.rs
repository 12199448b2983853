//! A processor together with the settings that code for it is built under.

mod feature;
mod generic;
mod idle_names;
mod occupancy;
mod operations;
mod processor;
#[cfg(test)]
mod tests;

use std::fmt;

pub use feature::{Feature, Features};
pub use idle_names::idle_names;
pub use processor::{Generation, Processor};

use crate::{InstructionSet, nearest};

/// The state of `xnack` or `sramecc` that code may meet. A processor without the feature has it `Off`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Any,
    On,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    processor: &'static Processor,
    features: Features,
    instruction_set: InstructionSet,
    wave_size: u8,
    xnack: Setting,
    sramecc: Setting,
    cumode: bool,
    tgsplit: bool,
    trap_handler: bool,
    flat_scratch: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("unknown processor '{name}'{}", suggest(*.nearest))]
    UnknownProcessor { name: String, nearest: Option<&'static str> },
    #[error("unknown feature '{name}'{}", suggest(*.nearest))]
    UnknownFeature { name: String, nearest: Option<&'static str> },
    #[error("'{0}' is no part of a target ID; expected xnack+, xnack-, sramecc+ or sramecc-")]
    BadSetting(String),
    #[error("the feature '{0}' cannot be turned on")]
    AlwaysOff(String),
    #[error("{processor} does not support {feature}")]
    Unsupported { processor: &'static str, feature: &'static str },
}

fn suggest(nearest: Option<&str>) -> String {
    nearest.map(|name| format!("; did you mean '{name}'?")).unwrap_or_default()
}

/// What `--mattr` takes besides the names of [`Feature`]s.
const MODES: &str = "wavefrontsize32 wavefrontsize64 xnack sramecc cumode tgsplit trap-handler enable-flat-scratch unaligned-access-mode";

impl Target {
    /// The processor with its default settings.
    pub fn new(processor: &'static Processor) -> Target {
        let setting = |feature| if processor.features.has(feature) { Setting::Any } else { Setting::Off };
        let is_rdna = processor.features.has(Feature::Wave32);
        Target {
            processor,
            features: processor.features,
            instruction_set: processor.instruction_set(),
            wave_size: if is_rdna { 32 } else { 64 },
            xnack: setting(Feature::XnackSupport),
            sramecc: setting(Feature::SrameccSupport),
            cumode: !processor.features.has(Feature::WorkgroupProcessors),
            tgsplit: false,
            trap_handler: true,
            flat_scratch: false,
        }
    }

    /// Reads a target ID such as `gfx942:sramecc+:xnack-`, and a list such as `+wavefrontsize64,-cumode`.
    pub fn parse(id: &str, attributes: &str) -> Result<Target, TargetError> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let unknown = || TargetError::UnknownProcessor { name: name.into(), nearest: Processor::nearest_name(name) };
        let mut target = Target::new(Processor::named(name).ok_or_else(unknown)?);
        for part in parts {
            let (mode, enable, support) = match part {
                "xnack+" | "xnack-" => ("xnack", part.ends_with('+'), Feature::XnackSupport),
                "sramecc+" | "sramecc-" => ("sramecc", part.ends_with('+'), Feature::SrameccSupport),
                _ => return Err(TargetError::BadSetting(part.into())),
            };
            target.require(target.has(support), mode)?;
            target.set(mode, enable)?;
        }
        for attribute in attributes.split(',').map(str::trim).filter(|attribute| !attribute.is_empty()) {
            target.set(attribute.trim_start_matches(['+', '-']), !attribute.starts_with('-'))?;
        }
        Ok(target)
    }

    /// Turns one mode or feature on or off, by the name that `--mattr` knows it by.
    pub fn set(&mut self, name: &str, enable: bool) -> Result<(), TargetError> {
        let setting = if enable { Setting::On } else { Setting::Off };
        let is_rdna = self.has(Feature::Wave32);
        match name {
            "wavefrontsize32" if enable => {
                self.require(is_rdna, "wavefrontsize32")?;
                self.wave_size = 32;
            }
            "wavefrontsize64" if is_rdna && !enable => self.wave_size = 32,
            "wavefrontsize32" | "wavefrontsize64" => {
                self.require(!self.has(Feature::Wave32Only), "wavefrontsize64")?;
                self.wave_size = 64;
            }
            "xnack" => {
                self.require(!enable || self.has(Feature::XnackSupport), "xnack")?;
                self.xnack = setting;
            }
            "sramecc" => {
                self.require(!enable || self.has(Feature::SrameccSupport), "sramecc")?;
                self.sramecc = setting;
            }
            "cumode" => self.cumode = enable || !self.has(Feature::WorkgroupProcessors),
            "tgsplit" => {
                self.require(!enable || self.has(Feature::Gfx90aInsts), "tgsplit")?;
                self.tgsplit = enable;
            }
            "trap-handler" => self.trap_handler = enable,
            "enable-flat-scratch" => self.flat_scratch = enable,
            "unaligned-access-mode" => {
                for feature in [Feature::UnalignedGlobalAccess, Feature::UnalignedLocalAccess] {
                    self.switch(feature, enable && self.processor.features.has(feature));
                }
            }
            "precise-memory" | "wavefrontsize16" if enable => return Err(TargetError::AlwaysOff(name.into())),
            "precise-memory" | "wavefrontsize16" => {}
            "real-true16" => self.switch(Feature::RealTrue16, enable && self.has(Feature::True16)),
            _ if let Some(feature) = Feature::named(name) => {
                self.switch(feature, self.processor.features.has(feature) && (enable || feature.is_inescapable()));
            }
            _ if idle_names().any(|idle| idle == name) => {}
            _ => {
                let names = Feature::settable().map(Feature::name).chain(MODES.split(' ')).chain(idle_names());
                return Err(TargetError::UnknownFeature { name: name.into(), nearest: nearest(name, names) });
            }
        }
        Ok(())
    }

    fn switch(&mut self, feature: Feature, enable: bool) {
        self.features = if enable { self.features.with(&[feature]) } else { self.features.without(&[feature]) };
    }

    fn require(&self, supported: bool, feature: &'static str) -> Result<(), TargetError> {
        if supported { Ok(()) } else { Err(TargetError::Unsupported { processor: self.processor.name, feature }) }
    }

    pub fn processor(&self) -> &'static Processor {
        self.processor
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.processor.generation
    }

    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    pub fn features(&self) -> Features {
        self.features
    }

    /// 32 or 64.
    #[inline]
    pub fn wave_size(&self) -> u32 {
        self.wave_size.into()
    }

    /// How many SGPRs hold one bit for each lane.
    #[inline]
    pub fn mask_dwords(&self) -> u8 {
        self.wave_size / 32
    }

    pub fn xnack(&self) -> Setting {
        self.xnack
    }

    pub fn sramecc(&self) -> Setting {
        self.sramecc
    }

    /// Whether a workgroup stays on one compute unit, as it always does but on RDNA.
    pub fn cumode(&self) -> bool {
        self.cumode
    }

    /// Whether the waves of a workgroup may be split over compute units, on CDNA2 and later.
    pub fn tgsplit(&self) -> bool {
        self.tgsplit
    }

    /// Whether a runtime that has a trap handler has installed it.
    pub fn trap_handler(&self) -> bool {
        self.trap_handler
    }

    /// Whether other objects are said to reach the stack with `scratch_` instructions.
    pub fn flat_scratch(&self) -> bool {
        self.flat_scratch
    }
}

/// The target ID, such as `gfx942:sramecc+:xnack-`.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor.name)?;
        let settings =
            [("sramecc", self.sramecc, Feature::SrameccSupport), ("xnack", self.xnack, Feature::XnackSupport)];
        for (name, setting, support) in settings {
            if self.has(support) && setting != Setting::Any {
                write!(f, ":{name}{}", if setting == Setting::On { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}
