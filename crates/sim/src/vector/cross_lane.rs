//! Instructions whose purpose is to move values between lanes.

use wavelift_isa::{Reg, op};

use super::dpp::{fed_lanes, gather};
use crate::action::{Action, Parsed, in_registers, no_effect};
use crate::bits::{bit, field, mask_of, ones, set_bits};
use crate::wave::Row;

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (result, source, destination) = (parsed.inst.dst[0], parsed.vector_source(0), parsed.vector_destination());
    let (first, second) = (parsed.uniform(0), parsed.uniform(1));
    match parsed.inst.op {
        op::V_READFIRSTLANE_B32 => {
            let source = source?;
            in_registers(move |wave| {
                let lane = set_bits(wave.exec()).next().unwrap_or(0);
                wave.set_scalar(result, wave.row(source)[lane].into());
            })
        }
        op::V_READLANE_B32 => {
            let source = source?;
            in_registers(move |wave| {
                wave.set_scalar(result, wave.row(source)[second.read(wave) as usize % wave.lanes].into())
            })
        }
        op::V_WRITELANE_B32 => {
            let destination = destination?;
            in_registers(move |wave| {
                let (value, lane) = (first.read(wave), second.read(wave) as usize % wave.lanes);
                wave.row_mut(destination)[lane] = value as u32;
            })
        }
        op::V_PERMLANE16_B32 | op::V_PERMLANEX16_B32 | op::V_PERMLANE16_VAR_B32 | op::V_PERMLANEX16_VAR_B32 => {
            within_rows(parsed, source?, destination?)
        }
        op::V_PERMLANE64_B32 if parsed.target.wave_size() == 32 => no_effect(),
        op::V_PERMLANE64_B32 => {
            let (source, destination) = (source?, destination?);
            in_registers(move |wave| {
                wave.set_row(destination, &std::array::from_fn(|lane| wave.row(source)[lane ^ 32]), wave.exec())
            })
        }
        op::V_PERMLANE16_SWAP_B32 => swap_rows(source?, destination?, 16),
        op::V_PERMLANE32_SWAP_B32 => swap_rows(source?, destination?, 32),
        op::V_PERMLANE_BCAST_B32 => {
            within_groups(parsed, |lane, place, width| Some(lane & !(width - 1) | place & (width - 1)))
        }
        op::V_PERMLANE_UP_B32 => {
            within_groups(parsed, |lane, distance, width| (lane & (width - 1) >= distance).then(|| lane - distance))
        }
        op::V_PERMLANE_DOWN_B32 => within_groups(parsed, |lane, distance, width| {
            ((lane & (width - 1)) + distance < width).then(|| lane + distance)
        }),
        // A lane may read from an earlier group, but not from a later one.
        op::V_PERMLANE_XOR_B32 => {
            within_groups(parsed, |lane, mask, width| Some(lane ^ mask).filter(|&other| other <= lane | (width - 1)))
        }
        _ => None,
    }
}

/// `other` gives the lane to read from that lane's own number, the second source and the width of a group. With none, a lane
/// reads itself.
fn within_groups(
    parsed: &Parsed,
    other: impl Fn(u64, u64, u64) -> Option<u64> + Send + Sync + 'static,
) -> Option<Action> {
    let (source, destination) = (parsed.vector_source(0)?, parsed.vector_destination()?);
    let (operand, width) = (parsed.uniform(1), parsed.uniform(2));
    in_registers(move |wave| {
        // The manual defines only widths that are powers of two.
        let (operand, width) = (operand.read(wave) & ones(32), width.read(wave).clamp(1, wave.lanes as u64));
        let from = std::array::from_fn(|lane| other(lane as u64, operand, width).unwrap_or(lane as u64) as u32);
        wave.set_row(destination, &gather(wave, source, &from, wave.all_lanes()), wave.exec());
    })
}

/// Each lane picks one of sixteen lanes, from its own row or from the neighbouring one.
fn within_rows(parsed: &Parsed, source: Reg, destination: Reg) -> Option<Action> {
    let row_change = if matches!(parsed.inst.op, op::V_PERMLANEX16_B32 | op::V_PERMLANEX16_VAR_B32) { 16 } else { 0 };
    let (choices, low, high) = (parsed.vector_source(1), parsed.uniform(1), parsed.uniform(2));
    let [fetch_inactive, zero_fill] = [0, 1].map(|position| bit(parsed.inst.mods.op_sel.into(), position));
    in_registers(move |wave| {
        let columns = low.read(wave) | high.read(wave) << 32;
        let mut from: Row = match choices {
            Some(reg) => *wave.row(reg),
            None => pulp::cast([std::array::from_fn::<_, 16, _>(|lane| field(columns, 4 * lane as u32, 4) as u32); 4]),
        };
        from.iter_mut().zip(0..).for_each(|(from, lane)| *from = (lane & !15 ^ row_change) + *from % 16);
        let fed = fed_lanes(wave, &from, fetch_inactive);
        let writing = if zero_fill { wave.exec() } else { wave.exec() & fed };
        wave.set_row(destination, &gather(wave, source, &from, fed), writing);
    })
}

/// Exchanges the odd groups of `size` lanes in the destination with the even groups in the source.
fn swap_rows(source: Reg, destination: Reg, size: usize) -> Option<Action> {
    let odd = mask_of(64, |lane| lane & size != 0);
    in_registers(move |wave| {
        let swapped = |reg| {
            let quarters: &[[u32; 16]] = wave.row(reg).as_chunks().0;
            pulp::cast([0, 1, 2, 3].map(|quarter| quarters[quarter ^ (size / 16)]))
        };
        let (from_source, from_destination): (Row, Row) = (swapped(source), swapped(destination));
        wave.set_row(destination, &from_source, wave.exec() & odd);
        wave.set_row(source, &from_destination, wave.exec() & !odd);
    })
}
