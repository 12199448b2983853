//! Remembers what runs of words have meant, since a module spells the same few over and over.
//!
//! A *phrase* is the text up to and including the next `%`. The parser never looks past that byte before it has taken
//! it. So if it has read something at the start of a phrase and stayed within it, it would read the same wherever the
//! phrase stands again, and one comparison takes the place of the parsing.

use super::scanner::Scanner;
use wavelift_ir::Origin;

const MAX_LENGTH: usize = 128;
const SLOT_BITS: u32 = 9;

/// A phrase that has not been met before.
#[derive(Clone, Copy)]
pub struct Unknown<'a> {
    /// Empty if it is too long to be remembered.
    phrase: &'a [u8],
    start: Origin,
    slot: usize,
}

struct Entry<'a, T> {
    phrase: &'a [u8],
    /// How many of its bytes were read.
    taken: u32,
    meaning: T,
}

/// A cache with one place for each phrase.
pub struct Phrases<'a, T> {
    /// Indices into `entries`.
    slots: Box<[u16; 1 << SLOT_BITS]>,
    entries: Vec<Entry<'a, T>>,
}

impl<'a, T: Copy> Phrases<'a, T> {
    pub fn new() -> Self {
        Self { slots: Box::new([u16::MAX; _]), entries: Vec::with_capacity(64) }
    }

    /// Takes the start of the phrase that stands here, if its meaning is known.
    #[inline(always)]
    pub fn recall(&self, scanner: &mut Scanner<'a>) -> Result<T, Unknown<'a>> {
        let start = scanner.origin();
        let (phrase, slot) = scanner.window(0).and_then(phrase_and_slot).unwrap_or_default();
        match self.entries.get(usize::from(self.slots[slot])) {
            Some(entry) if entry.phrase == phrase => {
                *scanner = scanner.moved_to(Origin(start.0 + entry.taken));
                Ok(entry.meaning)
            }
            _ => Err(Unknown { phrase, start, slot }),
        }
    }

    /// Notes that the text from the start of the phrase up to `end` has this meaning.
    pub fn remember(&mut self, Unknown { phrase, start, slot }: Unknown<'a>, end: Origin, meaning: T) {
        let entry = Entry { phrase, taken: end.0 - start.0, meaning };
        match self.entries.get_mut(usize::from(self.slots[slot])) {
            _ if entry.taken as usize >= phrase.len() => {}
            Some(earlier) => *earlier = entry,
            None => {
                self.slots[slot] = self.entries.len() as u16;
                self.entries.push(entry);
            }
        }
    }
}

/// Searches and hashes eight bytes at a time.
#[inline(always)]
fn phrase_and_slot(window: &[u8; MAX_LENGTH]) -> Option<(&[u8], usize)> {
    const ONES: u64 = u64::MAX / 0xff;
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut hash = 0;
    for (index, chunk) in window.as_chunks().0.iter().enumerate() {
        let word = u64::from_le_bytes(*chunk) ^ (ONES * u64::from(b'%'));
        let zeros = word.wrapping_sub(ONES) & !word & (ONES * 0x80);
        if zeros != 0 {
            let length = 8 * index + zeros.trailing_zeros() as usize / 8 + 1;
            return Some((&window[..length], (mix(hash, word & (zeros ^ (zeros - 1))) >> (64 - SLOT_BITS)) as usize));
        }
        hash = mix(hash, word);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_within_the_same_phrase_is_recalled() {
        let text = format!("add i32 %1 add i32 %2 add i64 %3 add %t %4 add %t %5{:MAX_LENGTH$}", "");
        let (mut phrases, scanner) = (Phrases::new(), Scanner::new(text.as_bytes()));
        let mut read = |start: u32, end: u32| {
            let mut scanner = scanner.moved_to(Origin(start));
            let recalled = phrases.recall(&mut scanner).map(|meaning| (meaning, scanner.origin().0));
            recalled.map_err(|unknown| phrases.remember(unknown, Origin(end), start)).ok()
        };
        let found = [(0, 8), (11, 19), (22, 30), (33, 40), (43, 50)].map(|(start, end)| read(start, end));
        assert_eq!(found, [None, Some((0, 19)), None, None, None]);
    }
}
