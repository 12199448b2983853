//! Seeded damage to files and texts ends in an error or in a result, never in a panic.

use fastrand::Rng;
use wavelift_asm::{ListingStyle, listing};
use wavelift_object::{Image, Object, Section, bundle};

use crate::linking::bundled;
use crate::{assemble, describe, object, sample, target};

const SAMPLES: [&str; 8] =
    ["kernel.s", "calls.s", "sections.s", "lines.s", "data.s", "macros.s", "mesa.s", "expressions.s"];

/// How many damaged copies of each sample are tried. Set `WAVELIFT_ROUNDS` for a longer search.
fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("WAVELIFT_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn damage_binary(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..16) {
            0 => bytes.truncate(at + 1),
            1..4 => bytes[at & !7..].iter_mut().take(8).for_each(|byte| *byte = 0xff),
            4..10 => bytes[at & !3] = rng.u8(..16),
            _ => bytes[at] = rng.u8(..),
        }
    }
    bytes
}

#[test]
fn damaged_code_objects() {
    let relocatable = SAMPLES[..4].iter().map(|name| object(&sample(name)).to_relocatable());
    let linked = SAMPLES[..2].iter().map(|name| object(&sample(name)).link().unwrap());
    let (mut read, mut refused) = (0, 0);
    for file in relocatable.chain(linked) {
        for seed in rounds(250) {
            let bytes = damage_binary(&file, &mut Rng::with_seed(seed));
            let Ok(object) = Object::read(&bytes).inspect_err(|_| refused += 1) else { continue };
            read += usize::from(listing(&object, ListingStyle::Annotated).contains(".amdgcn_target"));
            Image::load(&bytes, 1 << 32).ok();
        }
    }
    assert!(read > 100 && refused > 100, "{read} read, {refused} refused");
}

#[test]
fn damaged_bundles() {
    let bundle = bundled(b"\x7fELF");
    let refused =
        rounds(2000).filter(|&seed| bundle::entries(&damage_binary(&bundle, &mut Rng::with_seed(seed))).is_err());
    assert!(refused.count() > 100);
}

#[test]
fn damaged_texts() {
    let texts = SAMPLES.map(sample);
    let mut refused = 0;
    for (text, seed) in texts.iter().flat_map(|text| rounds(60).map(move |seed| (text, seed))) {
        let (mut bytes, mut rng) = (text.clone().into_bytes(), Rng::with_seed(seed));
        for _ in 0..rng.usize(1..4) {
            let (at, other) = (rng.usize(..bytes.len()), texts[rng.usize(..texts.len())].as_bytes());
            let inserted: Vec<_> = match rng.u8(..4) {
                0 => vec![*rng.choice(b"\0\xff\n\"'\\(),-:.@<%").unwrap()],
                1 => Vec::new(),
                _ => other[rng.usize(..other.len())..].iter().copied().take(rng.usize(1..40)).collect(),
            };
            bytes.splice(at..bytes.len().min(at + rng.usize(..8)), inserted);
        }
        let assembly = assemble(&bytes);
        match assembly.object {
            Some(object) => drop(Object::read(&object.to_relocatable())),
            None => refused += usize::from(assembly.messages.iter().all(|message| message.line > 0)),
        }
    }
    assert!(refused > 100);
}

/// Whatever the bytes are, their listing gives them again.
#[test]
fn random_code_survives_its_listing() {
    for processor in ["gfx600", "gfx700", "gfx803", "gfx906", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1201"] {
        for seed in rounds(2) {
            let mut rng = Rng::with_seed(seed);
            // Sparse words are more often instructions.
            let mut word = || rng.u32(..) & (rng.u32(..) | 0xffff_0000 << rng.u32(..12));
            let data: Vec<_> = (0..1000).flat_map(|_| word().to_le_bytes()).chain([1]).collect();
            let mut random = Object::new(target(processor), wavelift_object::Abi::DEFAULT);
            random.add_section(Section { data: data.clone(), ..Section::named(".text") });
            let text = listing(&random, ListingStyle::Annotated);
            let assembly = assemble(text.as_bytes());
            let again = assembly.object.unwrap_or_else(|| panic!("{processor}: {}", describe(&assembly.messages)));
            let difference = data.iter().zip(&again.sections[0].data).position(|(old, new)| old != new);
            let line = difference.and_then(|at| {
                text.lines()
                    .rfind(|line| line.rsplit("; ").next() <= Some(&format!("{at:06x};")) && line.contains(" ; 0"))
            });
            assert!(again.sections[0].data == data, "{processor}: {line:?}");
        }
    }
}
