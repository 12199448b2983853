//! What lowering needs to know of a processor, whether it is a GCN or a TeraScale one.

use wavelift_ir::Attributes;
use wavelift_isa::r600::Chip;
use wavelift_isa::{Feature, Features, Generation, Op, Target};

#[derive(Clone, Copy)]
pub struct Abilities {
    pub(crate) name: &'static str,
    pub(crate) lds_bytes: u32,
    pub(crate) features: Features,
    wave_size: u32,
    /// How many VGPRs a wave may have in the largest workgroup.
    pub(crate) least_vgprs: u32,
    gcn: Option<Target>,
    terascale: Option<&'static Chip>,
}

impl From<&Target> for Abilities {
    fn from(target: &Target) -> Self {
        let (name, lds_bytes, features) = (target.processor().name, target.processor().lds_bytes, target.features());
        Self {
            name,
            lds_bytes,
            features,
            wave_size: target.wave_size(),
            least_vgprs: target
                .vgprs_for_waves(Attributes::MAX_WORKGROUP_SIZE / target.wave_size() / target.workgroup_simds()),
            gcn: Some(*target),
            terascale: None,
        }
    }
}

/// It has none of the features, and nothing that came after GFX6.
impl From<&'static Chip> for Abilities {
    fn from(chip: &'static Chip) -> Self {
        let (name, lds_bytes, wave_size) = (chip.name, chip.lds_bytes(), chip.wave_size.into());
        Self { name, lds_bytes, features: Features::NONE, wave_size, least_vgprs: 0, gcn: None, terascale: Some(chip) }
    }
}

impl Abilities {
    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    pub(crate) fn has_op(&self, op: Op) -> bool {
        self.gcn.as_ref().is_some_and(|target| target.has_op(op))
    }

    pub(crate) fn generation(&self) -> Generation {
        self.gcn.as_ref().map_or(Generation::Gfx6, Target::generation)
    }

    pub(crate) fn wave_size(&self) -> u32 {
        self.wave_size
    }

    pub(crate) fn cumode(&self) -> bool {
        self.gcn.as_ref().is_none_or(Target::cumode)
    }

    pub(crate) fn is_terascale(&self) -> bool {
        self.terascale.is_some()
    }

    pub(crate) fn has_fma(&self) -> bool {
        self.terascale.is_none_or(|chip| chip.has_fma)
    }

    /// The bits of the widest integer that is computed with.
    pub(crate) fn widest(&self) -> u32 {
        if self.is_terascale() { 32 } else { 64 }
    }
}
