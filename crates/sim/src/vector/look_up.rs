//! `v_perm_pk16_*`: sixteen indices of four bits each pick an entry from a table in two sources.

use wavelift_isa::op;

use crate::action::{Action, Parsed, in_registers};
use crate::bits::{field, ones, set_bits};
use crate::wave::Wave;

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let bits = match parsed.inst.op {
        op::V_PERM_PK16_B4_U4 => 4,
        op::V_PERM_PK16_B6_U4 => 6,
        op::V_PERM_PK16_B8_U4 => 8,
        _ => return None,
    };
    let destination = parsed.vector_destination()?;
    let sources = [0, 1, 2].map(|slot| {
        (
            parsed.vector_source(slot),
            parsed.uniform(slot),
            32 * u32::from(parsed.source_type(slot).dwords(&parsed.target)),
        )
    });
    let read = move |wave: &Wave, lane: usize| {
        sources.map(|(reg, uniform, size)| {
            reg.map_or_else(|| uniform.read(wave) & ones(size), |reg| wave.lane_bits(reg, lane, 0, size))
        })
    };
    in_registers(move |wave| {
        for lane in set_bits(wave.exec()) {
            let [high, low, indices] = read(wave, lane);
            let table = u128::from(high) << sources[1].2 | u128::from(low);
            let entry = |place: u32| table >> (field(indices, 4 * place, 4) as u32 * bits) & u128::from(ones(bits));
            let entries: u128 = (0..16).map(|place| entry(place) << (place * bits)).sum();
            for dword in 0..bits / 2 {
                wave.row_mut(destination.plus(dword as u16))[lane] = (entries >> (32 * dword)) as u32;
            }
        }
    })
}
