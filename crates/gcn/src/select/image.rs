//! Image loads, stores, samples and atomics.

use super::Selector;
use super::emit::Draft;
use super::native::Site;
use super::source::{Part, Parts, Source};
use crate::machine::{Bank, Constraint};
use wavelift_ir::native::{Field, Image, Role};
use wavelift_ir::{Error, Value};
use wavelift_isa::{Access, Feature, Flags, Generation, Op, Traits, op, slot};

/// An address that is longer than this takes a tuple of 16 registers.
const LONGEST_EXACT_TUPLE: usize = 12;
/// The control of a fetch that asks for `lwe` without `tfe`.
const ONLY_WARNINGS: u64 = 2;

impl Selector<'_> {
    pub(super) fn image_access(&mut self, site: &Site, image: Image) -> Result<Parts, Error> {
        let info = image.operation.info();
        let mut draft = Draft::of(self.with_fields(site, self.image_operation(site, image)?));
        let mods = &mut draft.inst.mods;
        if self.target.has(Feature::ImageDim) {
            mods.dim = image.kind;
        } else {
            mods.flags.set(Flags::DA, image.is_layered());
        }
        if !info.traits.contains(Traits::SAMPLES) && !self.target.has(Feature::ImageAddressFields) {
            mods.flags |= Flags::UNORM;
        }
        mods.flags.set(Flags::A16, image.has_narrow_coordinates);
        mods.flags.set(Flags::D16, image.has_narrow_data);
        let has_status = mods.flags.intersects(Flags::TFE | Flags::LWE);
        let is_unpacked = image.has_narrow_data && self.target.has(Feature::UnpackedD16);

        let mut data: Parts = site.all(Role::Data).flat_map(|operand| self.parts(operand)).collect();
        let is_gather = image.gathers;
        if info.access == Some(Access::Atomic) {
            mods.dmask = (1 << data.len()) - 1;
        } else if !is_gather {
            // Components beyond the intrinsic's type have nowhere to go, or to come from.
            while mods.dmask.count_ones() > image.components.into() {
                mods.dmask ^= 1 << mods.dmask.ilog2();
            }
            mods.dmask = mods.dmask.max(1);
        } else if mods.dmask.count_ones() != 1 {
            return Err(self.misuse(site, "gathers one component, so its mask must have exactly one bit"));
        }
        let components = if is_gather { 4 } else { mods.dmask.count_ones() as usize };
        let dwords = if image.has_narrow_data && !is_unpacked { components.div_ceil(2) } else { components };

        self.image_address(&mut draft, site, image);
        self.give_descriptor(&mut draft, slot::BASE, site.get(Role::Resource));
        self.give_descriptor(&mut draft, slot::SAMPLER, site.get(Role::Sampler));
        let wanted = self.dwords(self.body[site.value].ty);
        let data_dwords = usize::from(image.components).div_ceil(1 + usize::from(image.has_narrow_data));
        if has_status && (!data.is_empty() || wanted <= data_dwords) {
            return Err(self.misuse(site, "asks for a status that its result has no member for"));
        }
        if data.is_empty() {
            let mut result = self.fetch(draft, site, dwords, has_status, is_unpacked);
            let mut status = has_status.then(|| result.pop()).flatten();
            if has_status && self.immediate(site, Field::Failure) == Some(ONLY_WARNINGS) {
                status = status.map(|status| self.without_faults(Source::single(status)).part());
            }
            result.resize(wanted.saturating_sub(status.into_iter().len()), Part::Undefined);
            result.extend(status);
            return Ok(result);
        }
        if is_unpacked {
            data = self.spread_halves(&data, components);
        }
        let tie = draft.read_slot(slot::DATA, &self.registers(&data[..dwords], Bank::Vector));
        let (returned, constraint) = if self.usage.is_used(site.value) { (dwords, tie) } else { (0, Constraint::Any) };
        Ok(self.emit_intrinsic_access(draft, site.value, returned, constraint).into_iter().take(wanted).collect())
    }

    /// The lowest bit of a status tells a fault, and a texel that has one has no warning.
    fn without_faults(&mut self, status: Source) -> Source {
        let is_fault = self.compute_with(wavelift_ir::Op::And, status, 1);
        let mask = self.compute_with(wavelift_ir::Op::Add, is_fault, u32::MAX);
        self.compute(wavelift_ir::Op::And, status, mask)
    }

    fn image_operation(&self, site: &Site, image: Image) -> Result<Op, Error> {
        let op = self.available(site, &[image.operation])?;
        if op == op::IMAGE_MSAA_LOAD && image.gathers != self.target.has(Feature::GatheredSamples) {
            let own = if image.gathers { "image.msaa.load.x" } else { "image.msaa.load" };
            return Err(self.misuse(site, &format!("has another meaning on this processor: use `llvm.amdgcn.{own}`")));
        }
        let mixes_widths = image.gradients != 0 && image.has_narrow_gradients != image.has_narrow_coordinates;
        if image.has_narrow_coordinates && !self.target.has(Feature::ImageA16)
            || image.has_narrow_data && !self.target.has(Feature::ImageD16)
            || mixes_widths && !self.target.has(Feature::ImageG16)
        {
            return Err(
                self.misuse(site, &format!("cannot take these 16-bit operands on {}", self.target.processor().name))
            );
        }
        let narrow = op.info().variant.filter(|_| image.has_narrow_gradients && self.target.has(Feature::ImageG16));
        self.available(site, &[narrow.unwrap_or(op)])
    }

    fn image_address(&mut self, draft: &mut Draft, site: &Site, image: Image) {
        let terms: Vec<Value> = site.all(Role::Address).collect();
        let (extras, rest) = terms.split_at(image.extras.into());
        let (gradients, coordinates) = rest.split_at(image.gradients.into());
        let (along_x, along_y) = gradients.split_at(gradients.len() / 2);
        let (slopes, places) = (image.has_narrow_gradients, image.has_narrow_coordinates);
        let mut parts = Parts::new();
        for (group, is_narrow) in [(extras, false), (along_x, slopes), (along_y, slopes), (coordinates, places)] {
            for chunk in group.chunks(1 + usize::from(is_narrow)) {
                let first = self.source(chunk[0]);
                let second = chunk.get(1).map_or(Source::UNDEFINED, |&term| self.source(term));
                parts.push(self.pack(first, second).part());
            }
        }

        // Where each term may have a register of its own, the last field takes what is left as a tuple.
        let fields = match self.target.generation() {
            Generation::Gfx12
                if draft.inst.op.info().traits.contains(Traits::SAMPLES) || draft.inst.op == op::IMAGE_MSAA_LOAD =>
            {
                4
            }
            Generation::Gfx12 | Generation::Gfx11 => 5,
            Generation::Gfx10 if self.target.has(Feature::NsaEncoding) && parts.len() <= 5 => 5,
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10 => 1,
        };
        let is_scattered = self.target.has(Feature::ImageAddressFields) || parts.len() > 2;
        let singles = if is_scattered { (fields - 1).min(parts.len() - 1) } else { 0 };
        if parts.len() - singles > LONGEST_EXACT_TUPLE {
            parts.resize(singles + 16, Part::Undefined);
        }
        for field in parts[..singles].chunks(1).chain([&parts[singles..]]) {
            draft.read_slot(slot::ADDRESS, &self.registers(field, Bank::Vector));
        }
    }
}
