//! A descriptor as the lines of an `.amdhsa_kernel` block, in both directions.

use wavelift_isa::Generation::*;
use wavelift_isa::{Feature, Target};

use super::{ACCUM_OFFSET_GRANULE, Field, KernelDescriptor, extra_sgprs, reserves_xnack_mask};

const SHARED_VGPR_LIMIT: u32 = 63;

/// One kind of line. Those for fields that count blocks take a number of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    Field(Field),
    ReserveVcc,
    ReserveFlatScratch,
    ReserveXnackMask,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirectiveError {
    /// The line at fault, which may be missing from the block.
    pub directive: Directive,
    pub message: String,
}

impl Directive {
    pub const PREFIX: &str = ".amdhsa_";

    pub fn all() -> impl Iterator<Item = Directive> {
        let fields = Field::ALL.iter().map(|&field| Directive::Field(field));
        fields.chain([Directive::ReserveVcc, Directive::ReserveFlatScratch, Directive::ReserveXnackMask])
    }

    /// What follows [`Directive::PREFIX`].
    pub fn name(self, target: &Target) -> &'static str {
        match self {
            Directive::Field(field) => field.directive(target),
            Directive::ReserveVcc => "reserve_vcc",
            Directive::ReserveFlatScratch => "reserve_flat_scratch",
            Directive::ReserveXnackMask => "reserve_xnack_mask",
        }
    }

    pub fn exists_on(self, target: &Target) -> bool {
        match self {
            Directive::Field(field) => field.exists_on(target),
            Directive::ReserveVcc => true,
            Directive::ReserveFlatScratch => match target.generation() {
                Gfx6 => false,
                Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12 => !target.has(Feature::ArchitectedFlatScratch),
            },
            Directive::ReserveXnackMask => target.has(Feature::SpecialSgprsApart),
        }
    }
}

/// The lines of one block.
struct Lines<'a> {
    target: &'a Target,
    values: &'a [(Directive, i64)],
}

impl Lines<'_> {
    fn error(&self, directive: Directive, problem: impl AsRef<str>) -> DirectiveError {
        let message = format!("`{}{}` {}", Directive::PREFIX, directive.name(self.target), problem.as_ref());
        DirectiveError { directive, message }
    }

    fn get(&self, directive: Directive, maximum: u32) -> Result<Option<u32>, DirectiveError> {
        let Some(&(_, value)) = self.values.iter().find(|line| line.0 == directive) else { return Ok(None) };
        let fitting = u32::try_from(value).ok().filter(|&value| value <= maximum);
        fitting.map(Some).ok_or_else(|| self.error(directive, format!("must be from 0 to {maximum}, but is {value}")))
    }

    fn required(&self, field: Field, maximum: u32) -> Result<u32, DirectiveError> {
        self.get(Directive::Field(field), maximum)?.ok_or_else(|| self.error(Directive::Field(field), "is required"))
    }

    fn require(&self, holds: bool, field: Field, problem: impl AsRef<str>) -> Result<(), DirectiveError> {
        if holds { Ok(()) } else { Err(self.error(Directive::Field(field), problem)) }
    }
}

impl KernelDescriptor {
    /// Builds the descriptor of a block whose lines all exist on `target`.
    pub fn from_directives(target: &Target, values: &[(Directive, i64)]) -> Result<KernelDescriptor, DirectiveError> {
        let (lines, mut descriptor) = (Lines { target, values }, KernelDescriptor::new(target));
        for &field in Field::ALL {
            if !matches!(field, Field::VgprBlocks | Field::SgprBlocks | Field::AccumOffsetBlocks)
                && let Some(value) = lines.get(Directive::Field(field), field.maximum(target))?
            {
                descriptor.set(target, field, value);
            }
        }
        let has_wave_size = descriptor.is_set(target, Field::Wave32) || !target.has(Feature::Wave32Only);
        lines.require(has_wave_size, Field::Wave32, format!("must be 1 for {target}"))?;
        descriptor.read_user_sgprs(&lines)?;
        descriptor.read_vgprs(&lines)?;
        descriptor.read_sgprs(&lines)?;
        Ok(descriptor)
    }

    fn read_user_sgprs(&mut self, lines: &Lines) -> Result<(), DirectiveError> {
        let (target, count) = (lines.target, Field::UserSgprCount);
        let implied = self.implied_user_sgprs(target);
        let most = target.max_user_sgprs();
        let fits = self.get(target, Field::KernargPreloadLength) <= most;
        lines.require(fits, Field::KernargPreloadLength, format!("must be at most {most}"))?;
        let given = lines.get(Directive::Field(count), u32::MAX)?.unwrap_or(implied);
        lines.require(given >= implied, count, format!("is {given}, but the enabled inputs fill {implied} SGPRs"))?;
        self.set(target, count, given);

        let (length, size) = (self.get(target, Field::KernargPreloadLength), self.get(target, Field::KernargSize));
        let within = length == 0 || size == 0 || (length + self.get(target, Field::KernargPreloadOffset)) * 4 <= size;
        lines.require(within, Field::KernargPreloadLength, "reaches beyond the kernel's arguments")
    }

    fn read_vgprs(&mut self, lines: &Lines) -> Result<(), DirectiveError> {
        let target = lines.target;
        let encodable = (Field::VgprBlocks.maximum(target) + 1) * self.target(target).vgpr_encoding_granule();
        self.set_vgprs(target, lines.required(Field::VgprBlocks, encodable)?);

        let accum = Field::AccumOffsetBlocks;
        if accum.exists_on(target) {
            let offset = lines.required(accum, (accum.maximum(target) + 1) * ACCUM_OFFSET_GRANULE)?;
            lines.require(
                offset != 0 && offset % ACCUM_OFFSET_GRANULE == 0,
                accum,
                "must be a positive multiple of 4",
            )?;
            let total = lines.required(Field::VgprBlocks, encodable)?.max(1).next_multiple_of(ACCUM_OFFSET_GRANULE);
            lines.require(offset <= total, accum, format!("is beyond the kernel's {total} vector registers"))?;
            self.set_accum_offset(target, offset);
        }

        let shared = self.get(target, Field::SharedVgprCount);
        lines.require(
            shared == 0 || !self.is_set(target, Field::Wave32),
            Field::SharedVgprCount,
            "needs waves of 64 lanes",
        )?;
        let fits = shared * 2 + self.get(target, Field::VgprBlocks) <= SHARED_VGPR_LIMIT;
        lines.require(fits, Field::SharedVgprCount, "leaves too few VGPRs for the kernel's own")
    }

    fn read_sgprs(&mut self, lines: &Lines) -> Result<(), DirectiveError> {
        let target = lines.target;
        let xnack = reserves_xnack_mask(target);
        if lines.get(Directive::ReserveXnackMask, 1)?.is_some_and(|value| value != u32::from(xnack)) {
            return Err(lines.error(Directive::ReserveXnackMask, format!("must be {} for {target}", u32::from(xnack))));
        }
        let reserves = |directive| lines.get(directive, 1).map(|value| value != Some(0));
        let extra =
            extra_sgprs(target, reserves(Directive::ReserveVcc)?, reserves(Directive::ReserveFlatScratch)?, xnack);
        let count = lines.required(Field::SgprBlocks, max_numbered_sgprs(target, extra))?;
        self.set_sgprs(target, count.saturating_add(extra));
        Ok(())
    }

    /// The lines that give this descriptor, or `None` if it has bits that no line can set.
    ///
    /// It holds its register counts rounded up. `exact` gives the VGPRs and the SGPRs that the metadata states, which are
    /// used where they round to the same.
    pub fn to_directives(&self, target: &Target, exact: Option<(u32, u32)>) -> Option<Vec<(Directive, i64)>> {
        let extra = extra_sgprs(target, true, true, reserves_xnack_mask(target));
        let rounded = (self.vgprs(target), self.sgprs(target).unwrap_or(target.addressable_sgprs() + extra));
        let mut expected = *self;
        expected.0[Self::ENTRY_FIELD..][..8].fill(0);
        let partly_exact = exact.into_iter().flat_map(|exact| [exact, (exact.0, rounded.1), (rounded.0, exact.1)]);
        let mut attempts = partly_exact.chain([rounded]).map(|(vgprs, sgprs)| {
            let value = |field| match field {
                Field::VgprBlocks => vgprs,
                Field::SgprBlocks => sgprs.saturating_sub(extra).min(max_numbered_sgprs(target, extra)),
                Field::AccumOffsetBlocks => self.accum_offset(target).unwrap_or(0),
                _ => self.get(target, field),
            };
            let fields = Field::ALL.iter().filter(|field| field.exists_on(target));
            fields.map(|&field| (Directive::Field(field), value(field).into())).collect::<Vec<_>>()
        });
        attempts.find(|lines| KernelDescriptor::from_directives(target, lines) == Ok(expected))
    }
}

/// On the first generations, and where the count is fixed, the extra SGPRs come out of the addressable ones.
fn max_numbered_sgprs(target: &Target, extra: u32) -> u32 {
    match target.generation() {
        Gfx6 | Gfx7 => target.addressable_sgprs() - extra,
        Gfx8 if target.has(Feature::SgprInitBug) => target.addressable_sgprs() - extra,
        Gfx8 | Gfx9 => target.addressable_sgprs(),
        Gfx10 | Gfx11 | Gfx12 => u32::MAX,
    }
}
