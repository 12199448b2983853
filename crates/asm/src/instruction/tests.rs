//! Every row of the tables goes through encoding, decoding, printing and matching. Chosen lines have blessed outcomes.

use std::collections::HashSet;
use std::fmt::Write;

use fastrand::Rng;
use wavelift_isa::{CompactInst, Encoder, Feature, RegRange, SideTable, Syntax, Target};
use wavelift_isa::{Form, Format, Inst, InstructionSet, Item, Kinds, Modifier, Op, Operand, Place, Processor, Reg, op};

use super::{Matcher, Parsed};
use crate::cursor::Cursor;
use crate::error::Result;
use crate::symbols::Symbols;

fn parse(line: &str, target: &Target) -> Result<Parsed> {
    let mut symbols = Symbols::default();
    symbols.has_declared_target = true;
    parse_among(line, target, &mut symbols)
}

fn parse_among(line: &str, target: &Target, symbols: &mut Symbols) -> Result<Parsed> {
    let mut cursor = Cursor::new(line);
    let mnemonic = cursor.name().ok_or_else(|| cursor.expected("a mnemonic"))?;
    let parsed = Matcher::new(target).parse(mnemonic, cursor.span_from(0), &mut cursor, symbols)?;
    cursor.expect_end().map(|()| parsed)
}

/// The last processor of each instruction set that is no generic target.
fn targets() -> impl Iterator<Item = Target> {
    let member =
        |&set| Processor::all().iter().rfind(|row| row.instruction_set() == set && !row.name.ends_with("generic"));
    InstructionSet::ALL.iter().filter_map(member).map(Target::new)
}

fn bytes_of(inst: &Inst, target: &Target) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    inst.encode(target).ok()?.append_to(&mut bytes);
    Some(bytes)
}

fn random_operand(item: &Item, dwords: u8, rng: &mut Rng) -> Operand {
    let kinds = [
        Kinds::VGPR,
        Kinds::AGPR,
        Kinds::SGPR,
        Kinds::VCC,
        Kinds::M0,
        Kinds::NULL,
        Kinds::INLINE,
        Kinds::LITERAL,
        Kinds::OFF,
    ];
    let allowed: Vec<_> = kinds.into_iter().filter(|&kind| item.kinds.contains(kind)).collect();
    let first = match allowed.get(if rng.bool() { 0 } else { rng.usize(..allowed.len().max(1)) }).copied() {
        Some(_) if dwords == 0 => return Operand::None,
        Some(Kinds::VGPR) => Reg::vgpr(rng.u16(..48) * 2 + u16::from(dwords == 1 && rng.bool())),
        Some(Kinds::AGPR) => Reg::agpr(rng.u16(..48) * 2),
        Some(Kinds::SGPR) => Reg::sgpr(rng.u16(..20) * 4),
        Some(Kinds::VCC) => Reg::VCC,
        Some(Kinds::M0) => Reg::M0,
        Some(Kinds::NULL) => Reg::NULL,
        Some(Kinds::INLINE) => return Operand::integer(rng.i32(-16..=64)),
        Some(Kinds::LITERAL) => return Operand::Literal(0x1234),
        _ => return Operand::None,
    };
    Operand::reg(first, dwords)
}

/// An instruction of this syntax, which may break a rule that spans operands.
fn random_inst(op: Op, form: Form, syntax: &Syntax, target: &Target, rng: &mut Rng) -> Inst {
    let mut inst = Inst { form, ..Inst::new(op) };
    for modifier in syntax.modifiers {
        let value = match modifier {
            Modifier::Offset | Modifier::ScalarOffset | Modifier::Offset0 => {
                rng.i32(target.offset_range(op)) as u32 & !3
            }
            Modifier::Dmask => [1, 3, 15][rng.usize(..3)],
            Modifier::DppControl => [rng.u32(..256), 0x151][rng.usize(..2)],
            Modifier::Swizzle => rng.u16(..).into(),
            _ if let Some((_, names)) = modifier.matrix_choices() => rng.u32(..names.len() as u32),
            _ => rng.u32(..) & syntax.mask(modifier),
        };
        if modifier == Modifier::Dmask || rng.bool() {
            let neutral = modifier.get(&inst.mods) & !syntax.mask(modifier);
            modifier.set(&mut inst.mods, value | neutral);
        }
    }
    for item in syntax.items.iter().rev() {
        let mut operand = random_operand(item, syntax.dwords(item, &inst, target), rng);
        let is_wide = syntax.takes_literal64(item, target) && (syntax.needs_literal64() || rng.bool());
        if matches!(operand, Operand::Literal(_)) && is_wide {
            operand = Operand::Literal64;
            inst.mods.set_literal64([rng.u64(..), rng.u64(..) << 32, rng.u64(..) >> 32, rng.u64(..70)][rng.usize(..4)]);
        }
        inst.set_operand(item.place, operand);
    }
    if syntax.format == Format::Mimg {
        let mut parts =
            syntax.image_address(&inst, target).map(|dwords| RegRange::new(Reg::vgpr(rng.u16(..64) * 2), dwords));
        inst.set_operand(Place::ADDRESS, parts.next().map_or(Operand::None, Operand::Reg));
        match target.has(Feature::ImageDim) {
            false => inst.set_operand(Place::ADDRESS, Operand::reg(Reg::V0, parts.count() as u8 + 1)),
            _ => parts.for_each(|part| inst.extra_addresses.push(part)),
        }
    }
    match syntax.format {
        Format::Vopd | Format::Vopd3 => inst.complete_half(syntax, target),
        _ => inst.complete_tie(syntax.items.tie, target),
    }
    inst
}

/// What goes wrong between the bytes, their text, and the bytes of that.
fn round_trip_fault(bytes: &[u8], target: &Target) -> Option<String> {
    let Some((decoded, size)) = Inst::decode(bytes, target) else {
        return Some(format!("{target}: {bytes:02x?} do not decode"));
    };
    // Text cannot enable just one half of a compressed export's register.
    if Modifier::Compr.get(&decoded.mods) != 0 && decoded.src[..4].chunks(2).any(|pair| pair[0] != pair[1]) {
        return None;
    }
    // Nor can it ask for the long form of a pair that the short one has room for.
    if let (Form::Dual3(_), Some([x, y])) = (decoded.form, decoded.halves())
        && decoded.mods.neg == 0
        && Inst::pair(&x, &y).validate(target).is_ok()
        && ![x.op, y.op].contains(&op::V_CNDMASK_B32)
    {
        return None;
    }
    let text = decoded.display(target).to_string();
    let again = parse(&text, target).map(|parsed| bytes_of(&parsed.inst, target));
    let has_size = size == bytes.len() && decoded.size(target) as usize == size;
    let is_same = again.as_ref().is_ok_and(|again| again.as_deref() == Some(bytes));
    (!has_size || !is_same).then(|| format!("{target}: {bytes:02x?} are `{text}`, which gives {again:02x?}"))
}

#[test]
fn every_form_of_every_operation_survives_a_round_trip() {
    let rng = &mut Rng::with_seed(1);
    let mut faults = Vec::new();
    for target in &Vec::from_iter(targets()) {
        for (op, form) in Op::all().flat_map(|op| Form::SINGLE.map(|form| (op, form))) {
            let is_alias = !target.has_short_form(op) && matches!(form, Form::Vop3 | Form::Vop3Dpp16 | Form::Vop3Dpp8);
            let Some(syntax) = Syntax::of(op, form, target).filter(|_| !is_alias) else { continue };
            let bytes = (0..2000).find_map(|_| bytes_of(&random_inst(op, form, &syntax, target, rng), target));
            let decoded = bytes.as_ref().and_then(|bytes| Inst::decode(bytes, target));
            faults.extend(match (&bytes, decoded) {
                (Some(bytes), Some((inst, _))) if (inst.op, inst.form) == (op, form) => round_trip_fault(bytes, target),
                _ => Some(format!("{target}: {op:?} in the form {form:?} is {bytes:02x?}")),
            });
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_bit_of_every_modifier_is_encoded_or_refused() {
    let rng = &mut Rng::with_seed(4);
    let (mut faults, mut encoded, mut refused) = (Vec::new(), 0, 0);
    for target in &Vec::from_iter(targets()) {
        let mut seen = HashSet::new();
        for (op, form) in Op::all().flat_map(|op| Form::SINGLE.map(|form| (op, form))) {
            let Some(syntax) = Syntax::of(op, form, target) else { continue };
            let Syntax { format, neg, abs, sext, halves, listed, .. } = syntax;
            let places = Vec::from_iter(syntax.items.iter().map(|item| item.place));
            if !seen.insert((format, form, [neg, abs, sext, halves, listed], Vec::from_iter(syntax.modifiers), places))
            {
                continue;
            }
            // An instruction as it is decoded spells out what its operands imply, such as that an atomic returns.
            let bytes = (0..2000).find_map(|_| bytes_of(&random_inst(op, form, &syntax, target, rng), target)).unwrap();
            let plain = Inst { form, ..Inst::decode(&bytes, target).unwrap().0 };
            for (&modifier, bit) in Modifier::ALL.iter().flat_map(|it| [0, 1, 2, 3, 5, 7, 12, 24].map(|bit| (it, bit)))
            {
                let mut changed = plain;
                modifier.set(&mut changed.mods, modifier.get(&plain.mods) | 1 << bit);
                match (changed != plain).then(|| bytes_of(&changed, target)) {
                    Some(Some(same)) if same == bytes => {
                        faults.push(format!("{target}: `{}` loses bit {bit} of {modifier:?}", plain.display(target)))
                    }
                    Some(Some(_)) => encoded += 1,
                    Some(None) => refused += 1,
                    None => {}
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(encoded > 5000 && refused > 5000, "only {encoded} were encoded and {refused} refused");
}

#[test]
fn every_pair_survives_a_round_trip() {
    let rng = &mut Rng::with_seed(2);
    let mut faults = Vec::new();
    for target in &Vec::from_iter(targets()) {
        for format in [Format::Vopd, Format::Vopd3] {
            let halves = Vec::from_iter(Op::all().filter_map(|op| Some((op, Syntax::of_half_in(format, op, target)?))));
            let join = if format == Format::Vopd { Inst::pair } else { Inst::long_pair };
            for (x, y) in halves.iter().flat_map(|x| halves.iter().map(move |y| (x, y))) {
                if !target.has_form(x.0, join(&Inst::new(x.0), &Inst::new(y.0)).form) {
                    continue;
                }
                let mut half = |(op, syntax): &(Op, Syntax)| random_inst(*op, Form::Native, syntax, target, rng);
                let bytes = (0..2000).find_map(|_| bytes_of(&join(&half(x), &half(y)), target));
                let bytes = bytes.unwrap_or_else(|| panic!("{:?} never pairs with {:?}", x.0, y.0));
                faults.extend(round_trip_fault(&bytes, target));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn random_bytes_and_damaged_text_give_no_panic() {
    let rng = &mut Rng::with_seed(3);
    let mut faults = Vec::new();
    let mut decoded = 0;
    for target in &Vec::from_iter(targets()) {
        for _ in 0..1500 {
            let bytes: Vec<u8> =
                (0..20).map(|index| if index == 3 { rng.u8(..) } else { rng.u8(..) & rng.u8(..) }).collect();
            let Some((inst, _)) = Inst::decode(&bytes, target) else { continue };
            decoded += 1;
            let mut text = inst.display(target).to_string();
            if let Some(bytes) = bytes_of(&inst, target) {
                faults.extend(round_trip_fault(&bytes, target));
            }
            // The mnemonic is spared, since the search for a near one is slow without optimisation.
            if let Some(operands) = text.find(' ').filter(|_| rng.u8(..8) == 0) {
                text.insert(rng.usize(operands + 1..=text.len()), char::from(b"-|[]():,9v. "[rng.usize(..12)]));
                parse(&text, target).ok();
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(decoded > 5000, "only {decoded} instructions were tried");
}

/// Each line with what it assembles to, or with its error under it. A line such as `@gfx900` picks the processor.
fn outcomes(text: &str) -> String {
    let (mut report, mut target) = (String::new(), Target::new(&Processor::all()[0]));
    for line in text.lines().filter(|line| !line.is_empty()) {
        writeln!(report, "{line}").unwrap();
        if let Some(id) = line.strip_prefix('@') {
            let (id, features) = id.split_once(' ').unwrap_or((id, ""));
            target = Target::parse(id, features).unwrap();
            continue;
        }
        match parse_among(line, &target, &mut Symbols::default()) {
            Ok(Parsed { inst, encoded, .. }) => writeln!(report, "    {:08x?} {}", &*encoded, inst.display(&target)),
            Err(error) => {
                let (start, length) = (error.span.start as usize, (error.span.end - error.span.start).max(1) as usize);
                writeln!(report, "{}{} {error}", " ".repeat(start), "^".repeat(length))
            }
        }
        .unwrap();
    }
    report
}

#[test]
fn chosen_lines() {
    insta::assert_snapshot!("accepted", outcomes(include_str!("samples/accepted.txt")));
    insta::assert_snapshot!("refused", outcomes(include_str!("samples/refused.txt")));
}

#[test]
fn shrinking_and_pairing_commute_where_that_helps() {
    let target = &Target::parse("gfx1100", "").unwrap();
    let shrunk = |line, target| {
        let mut table = SideTable::default();
        let mut inst = table.pack(&parse(line, target).unwrap().inst);
        inst.shrink(&mut table, &mut Encoder::new(target), target);
        table.expand(&inst).display(target).to_string()
    };
    for (long, short) in [
        ("v_sub_f32_e64 v0, v1, s2", "v_subrev_f32_e32 v0, s2, v1"),
        ("v_cmp_lt_i32_e64 vcc_lo, v1, 7", "v_cmp_gt_i32_e32 vcc_lo, 7, v1"),
        ("v_cmp_lt_i32_e64 s0, v1, v2", "v_cmp_lt_i32_e64 s0, v1, v2"),
        ("v_add_f16_e64 v0.l, v1.h, s2 op_sel:[1,0,0]", "v_add_f16_e32 v0.l, s2, v1.h"),
        ("v_add_f16_e64 v0.l, v1.l, v128.l", "v_add_f16_e64 v0.l, v1.l, v128.l"),
        ("v_lshlrev_b32_e64 v0, v1, s2", "v_lshlrev_b32_e64 v0, v1, s2"),
    ] {
        assert_eq!(shrunk(long, target), short);
    }
    // On GFX12 the eighth bit of this source picks a half.
    let gfx12 = &Target::parse("gfx1201", "").unwrap();
    for line in ["v_cvt_pk_f32_fp8_e64 v[0:1], v200", "v_cvt_pk_f32_bf8_e64 v[0:1], v2 op_sel:[1,0]"] {
        assert_eq!(shrunk(line, gfx12), line);
    }
    let inst = |line| SideTable::default().pack(&parse(line, target).unwrap().inst);
    let text = |pair| SideTable::empty().expand(&pair).display(target).to_string();
    let pair = |x, y| CompactInst::try_pair(&inst(x), &inst(y), target).map(text);
    let commuted = "v_dual_mul_f32 v1, v5, v4 :: v_dual_and_b32 v0, v8, v9";
    assert_eq!(pair("v_and_b32 v0, v8, v9", "v_mul_f32 v1, v4, v5").as_deref(), Some(commuted));
    assert_eq!(pair("v_add_f32 v0, v4, v8", "v_mul_f32 v1, v12, v16"), None);
}
