//! Generic targets. Their code runs on several processors, so all about them follows from those members: the abilities
//! and sizes that every member has, and the errata that any has.

use super::{Feature, Features, Generation, Processor, Target};

/// A row for [`derive_generics`] to complete. It limits nothing by itself.
pub(super) const fn generic(name: &'static str, elf_mach: u8, members: &'static [&'static str]) -> Processor {
    Processor {
        name,
        aliases: &[],
        generation: Generation::Gfx6,
        elf_mach,
        features: Features::ABILITIES,
        file_sizes: [0; 3],
        vgpr_file: u16::MAX,
        vgpr_granule: 0,
        lds_bytes: u32::MAX,
        max_waves: u8::MAX,
        user_sgprs: 0,
        members,
    }
}

pub(super) const fn derive_generics<const N: usize>(mut rows: [Processor; N]) -> [Processor; N] {
    let mut index = 0;
    while index < N {
        let mut members = rows[index].members;
        while let [member, rest @ ..] = members {
            rows[index] = narrowed(&rows[index], row_named(&rows, member));
            members = rest;
        }
        index += 1;
    }
    rows
}

const fn row_named<'a>(mut rows: &'a [Processor], name: &str) -> &'a Processor {
    while let [row, rest @ ..] = rows {
        if row.name.eq_ignore_ascii_case(name) {
            return row;
        }
        rows = rest;
    }
    panic!("a generic target names a processor that has no row")
}

const fn narrowed(generic: &Processor, member: &Processor) -> Processor {
    let smaller_file = if member.vgpr_file < generic.vgpr_file { member } else { generic };
    Processor {
        generation: member.generation,
        features: generic.features.common(member.features).with(&[Feature::Generic]),
        file_sizes: member.file_sizes,
        vgpr_file: smaller_file.vgpr_file,
        vgpr_granule: smaller_file.vgpr_granule,
        lds_bytes: if member.lds_bytes < generic.lds_bytes { member.lds_bytes } else { generic.lds_bytes },
        max_waves: if member.max_waves < generic.max_waves { member.max_waves } else { generic.max_waves },
        user_sgprs: member.user_sgprs,
        ..*generic
    }
}

impl Target {
    /// Each member of a generic target, under the same settings.
    pub fn members(&self) -> impl Iterator<Item = Target> {
        self.processor.members.iter().filter_map(|name| Processor::named(name)).map(|processor| Target {
            processor,
            features: processor.features,
            instruction_set: processor.instruction_set(),
            ..*self
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Op;
    use crate::pipeline::rules;

    #[test]
    fn a_generic_target_asks_no_more_than_its_members_give_and_has_all_their_errata() {
        let generics = Processor::all().iter().filter(|processor| processor.name.ends_with("-generic"));
        for generic in generics.map(Target::new) {
            assert!(generic.has(Feature::Generic) && generic.members().count() >= 2, "{generic}");
            for member in generic.members() {
                for &feature in Feature::ALL.iter().filter(|&&feature| feature != Feature::Generic) {
                    let (lesser, greater) = if feature.is_erratum() { (member, generic) } else { (generic, member) };
                    assert!(!lesser.has(feature) || greater.has(feature), "{generic}, {member}: {feature:?}");
                }
                for rule in rules().filter(|rule| (rule.applies)(&member)) {
                    assert!((rule.applies)(&generic), "{generic} lacks {} of {member}", rule.name);
                }
                for op in Op::all().filter(|&op| generic.has_op(op)) {
                    assert!(member.has_op(op), "{generic} has {op:?}, and {member} has not");
                }
                let (own, theirs) = (generic.processor(), member.processor());
                assert!(own.lds_bytes <= theirs.lds_bytes && own.vgpr_file <= theirs.vgpr_file, "{generic}, {member}");
            }
        }
    }
}
