//! Bytes as instructions.
//!
//! Each instruction is decoded, printed, and checked against its bytes. A branch names its target by address, and the labels are put in afterwards.

use std::fmt::Write;
use std::hash::{Hash, Hasher};

use wavelift_isa::{Feature, Inst, Operand, Reg, Syntax, Traits, op};
use wavelift_object::RelocationKind;

use super::data::{push_hex, push_numbers};
use super::{KERNEL_ALIGNMENT, Walk, Writer, put};
use crate::assembler::{FAULTY_BRANCH_DISTANCE, nop};
use crate::cursor::Cursor;
use crate::instruction::Matcher;

const COMMENT_COLUMN: usize = 56;
const BLANKS: &str = "                                                        ";
/// Outside a function, so many equal dwords are written as one line.
const LEAST_FILL: usize = 4;

/// Where a branch of `size` bytes at `offset` leads.
pub(crate) fn branch_target(inst: &Inst, offset: u64, size: usize) -> Option<u64> {
    let distance = inst.op.is_relative_branch().then_some(i64::from(inst.mods.simm16 as i16) * 4)?;
    (offset + size as u64).checked_add_signed(distance)
}

/// An instruction without the numbers that are simply printed and read: those of its registers, its offset and its
/// distance.
#[derive(PartialEq, Eq)]
pub(super) struct Shape(Inst);

impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Inst { op, src, mods, .. } = &self.0;
        (op, src[0], src[1], src[2], mods.offset, mods.offset1, mods.simm16).hash(state);
    }
}

fn shape(inst: &Inst) -> Shape {
    let mut shape = *inst;
    for operand in shape.dst.iter_mut().chain(&mut shape.src) {
        match operand {
            Operand::Reg(range) if range.first.is_vgpr() => range.first = Reg::V0,
            Operand::Reg(range) if range.first.is_sgpr() => range.first = Reg::sgpr(0),
            _ => {}
        }
    }
    if inst.op.info().category.is_vmem() {
        shape.mods.offset = inst.mods.offset.signum();
    }
    if inst.op.is_relative_branch() {
        shape.mods.simm16 = 0;
    }
    Shape(shape)
}

impl Writer<'_> {
    pub(super) fn code(&mut self, walk: &mut Walk, end: u64) {
        let section = &self.object[walk.id];
        while walk.position < end {
            let (start, bytes) = (self.out.len(), &section.data[walk.position as usize..end as usize]);
            walk.lines.push((walk.position, start));
            if walk.position >= walk.code_end && self.padding(walk, bytes) {
                continue;
            }
            let decoded = Inst::decode(bytes, &self.target).filter(|_| walk.position.is_multiple_of(4));
            let size = match decoded {
                Some((inst, size)) if self.instruction(walk, &inst, &bytes[..size]) => size,
                _ => {
                    self.out.truncate(start);
                    if self.relocated_field(walk) {
                        continue;
                    }
                    let limit = walk.relocations.last().map_or(end, |next| next.offset.min(end));
                    let whole = decoded.map_or(4 - walk.position % 4, |(_, size)| size as u64);
                    let size = (limit - walk.position).min(whole) as usize;
                    push_numbers(&mut self.out, &bytes[..size]);
                    if let Some((inst, _)) = decoded {
                        self.out.push_str(" ; ");
                        inst.print(&self.target, &mut self.out);
                    }
                    size
                }
            };
            if let Some(original) = self.annotated {
                let bytes = &original[walk.id].data[walk.position as usize..][..size];
                self.annotate(start, section.address + walk.position, bytes);
            }
            self.out.push('\n');
            walk.position += size as u64;
        }
    }

    /// Writes what fills the gap up to the next function, or the end of the section.
    fn padding(&mut self, walk: &mut Walk, bytes: &[u8]) -> bool {
        let (section, words) = (&self.object[walk.id], bytes.as_chunks::<4>().0);
        let room = walk.relocations.last().map_or(u64::MAX, |next| next.offset.saturating_sub(walk.position) / 4);
        let count = words.iter().take(room as usize).take_while(|&word| *word == words[0]).count();
        let end = walk.position + 4 * count as u64;
        let is_kernel_gap =
            4 * count == bytes.len() && bytes.len() < KERNEL_ALIGNMENT as usize && end.is_multiple_of(KERNEL_ALIGNMENT);
        if !is_kernel_gap && count < LEAST_FILL {
            return false;
        }
        match Inst::decode(&bytes[..4], &self.target).map(|(inst, _)| inst) {
            _ if is_kernel_gap && words[0] == nop(&self.target) && section.alignment >= KERNEL_ALIGNMENT => {
                put!(self.out, "\t.p2align {}", KERNEL_ALIGNMENT.ilog2());
            }
            Some(inst) if count >= LEAST_FILL && matches!(inst.op, op::S_NOP | op::S_CODE_END) => {
                put!(
                    self.out,
                    "\t.fill {count}, 4, {:#x} ; {}",
                    u32::from_le_bytes(words[0]),
                    inst.display(&self.target)
                );
            }
            _ if count >= LEAST_FILL && words[0] == [0; 4] => put!(self.out, "\t.zero {}", 4 * count),
            _ => {
                walk.code_end = end;
                return false;
            }
        }
        walk.position = end;
        true
    }

    /// Prints `inst`, and tells whether that text assembles to `bytes` or their equivalent. It does not if the
    /// instruction is invalid, has bits set that mean nothing, or is the long form of something that has no spelling
    /// for that.
    fn print_exactly(&mut self, inst: &Inst, bytes: &[u8]) -> bool {
        let encode = |syntax: &Syntax| {
            inst.encode_as(syntax, &self.target).ok().filter(|encoded| encoded.is_equivalent(bytes, syntax.format))
        };
        // Reading is slow, and goes the same way for all instructions of one shape.
        let (shape, start) = (shape(inst), self.out.len());
        if let Some(syntax) = self.readable.get(&shape) {
            inst.print_as(syntax, &self.target, &mut self.out);
            return encode(syntax).is_some();
        }
        inst.print(&self.target, &mut self.out);
        let Some(syntax) = Syntax::of(inst.op, inst.form, &self.target) else { return false };
        let mut cursor = Cursor::new(&self.out[start..]);
        let (span, mnemonic) = (cursor.token_span(), cursor.name().unwrap_or_default());
        let parsed = Matcher::new(&self.target).parse(mnemonic, span, &mut cursor, &mut self.symbols);
        let is_exact = parsed
            .is_ok_and(|parsed| cursor.at_end() && parsed.fixup.is_none() && Some(parsed.encoded) == encode(&syntax));
        self.readable.extend(is_exact.then_some((shape, syntax)));
        is_exact
    }

    /// Gives `false` if what it has written does not stand for these bytes and their relocation.
    fn instruction(&mut self, walk: &mut Walk, inst: &Inst, bytes: &[u8]) -> bool {
        let (start, size, end) = (self.out.len(), bytes.len(), walk.position + bytes.len() as u64);
        self.out.push('\t');
        // `llvm-mc` has no text for a literal of single precision among mixed sources.
        let is_unspellable = inst.op.info().traits.contains(Traits::MIXED) && inst.literal() > Some(0xffff);
        if is_unspellable || !self.print_exactly(inst, bytes) {
            return false;
        }
        let banked = walk.modes.apply(inst, &self.object[walk.id].data, walk.position as usize);
        let mut symbolic = String::new();
        if let Some(relocation) = walk.relocations.last().filter(|relocation| relocation.offset < end) {
            let is_operand = match relocation.kind {
                RelocationKind::Branch => inst.op.is_relative_branch() && relocation.offset == walk.position,
                kind if inst.literal64().is_some() => kind.specifier().is_some() && relocation.offset + 8 == end,
                kind => inst.literal().is_some() && kind.width() == 4 && relocation.offset + 4 == end,
            };
            if !is_operand {
                return false;
            }
            symbolic = self.expression(relocation, true);
            walk.relocations.pop();
        } else if let Some(target) = branch_target(inst, walk.position, size)
            && target <= self.object[walk.id].size()
            // With a label, an assembler would move such a branch away from that distance.
            && !(inst.mods.simm16 == FAULTY_BRANCH_DISTANCE && self.target.has(Feature::Offset3fBug))
        {
            match self.names.local_at(walk.id, target) {
                Some(name) => symbolic.push_str(name),
                None => {
                    self.names.invent(self.object, walk.id, target, &mut symbolic);
                    walk.targets.push(target);
                }
            }
        }
        if !symbolic.is_empty() {
            self.out.truncate(start + 1);
            banked.as_ref().unwrap_or(inst).print_symbolic(&self.target, &mut self.out, &symbolic);
        } else if let Some(banked) = banked {
            self.out.truncate(start + 1);
            banked.print(&self.target, &mut self.out);
        }
        true
    }

    fn annotate(&mut self, line_start: usize, address: u64, bytes: &[u8]) {
        let out = &mut self.out;
        out.push_str(&BLANKS[..COMMENT_COLUMN.saturating_sub(out.len() - line_start)]);
        out.push_str(" ; ");
        push_hex(out, &address.to_le_bytes()[..(address | 1).ilog(256).max(2) as usize + 1]);
        out.push(':');
        for word in bytes.as_chunks::<4>().0 {
            out.push(' ');
            push_hex(out, word);
        }
    }

    /// Defines the labels that branches have named. One within a line is set by its distance from the line's start.
    pub(super) fn insert_labels(&mut self, walk: &mut Walk) {
        walk.targets.sort_unstable();
        walk.targets.dedup();
        walk.lines.push((walk.position, self.out.len()));
        let line_of = |target: u64| walk.lines[walk.lines.partition_point(|line| line.0 <= target) - 1];
        let mut labels = String::new();
        let mut insertions = Vec::with_capacity(walk.targets.len());
        for &target in &walk.targets {
            let ((offset, at), start) = (line_of(target), labels.len());
            labels.push_str(if offset == target { "" } else { "\t.set " });
            self.names.invent(self.object, walk.id, target, &mut labels);
            match target - offset {
                0 => labels.push_str(":\n"),
                distance => put!(labels, ", .+{distance}"),
            }
            insertions.push((at, start..labels.len()));
        }
        // From the end backward, so that the text moves once and within its own buffer.
        let mut text = std::mem::take(&mut self.out).into_bytes();
        let mut end = text.len();
        text.resize(end + labels.len(), 0);
        for (at, label) in insertions.into_iter().rev() {
            text.copy_within(at..end, at + label.end);
            text[at + label.start..at + label.end].copy_from_slice(labels[label].as_bytes());
            end = at;
        }
        self.out = String::from_utf8(text).expect("labels go between lines");
    }
}
