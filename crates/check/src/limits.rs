//! Finds registers beyond those that a kernel's descriptor asks for, in the kernel and in what it calls.

use wavelift_isa::Target;
use wavelift_isa::pipeline::Class;
use wavelift_object::load::{Image, Kernel};

use crate::routine::Routine;
use crate::{Finding, Site};

const FILES: [(&str, char); 3] = [("SGPRs", 's'), ("VGPRs", 'v'), ("AGPRs", 'a')];

/// What one function uses.
#[derive(Debug)]
pub struct Usage {
    start: u64,
    /// For each file, the count of registers and an instruction that uses the last of them.
    highest: [Option<(u16, Site)>; 3],
    uses_vcc: bool,
    /// The addresses that it may call.
    callees: Vec<u64>,
}

impl Usage {
    pub fn of(routine: &Routine) -> Usage {
        let mut highest = [(0, 0); 3];
        let (mut uses_vcc, mut calls) = (false, false);
        for (index, decoded) in routine.code.iter().enumerate() {
            let counts = decoded.footprint.register_counts();
            for (highest, count) in highest.iter_mut().zip(counts).filter(|(highest, count)| *count > highest.0) {
                *highest = (count, index);
            }
            uses_vcc |= decoded.footprint.uses_vcc();
            calls |= decoded.footprint.class.contains(Class::INDIRECT);
        }
        Usage {
            start: routine.extent.addresses.start,
            highest: highest.map(|(count, index)| (count > 0).then(|| (count, routine.site(index)))),
            uses_vcc,
            callees: if calls { routine.references.clone() } else { Vec::new() },
        }
    }
}

/// `usage` is in the order of addresses.
pub fn check(image: &Image, usage: &[Usage], findings: &mut Vec<Finding>) {
    let mut seen_by = vec![usize::MAX; usage.len()];
    for (number, kernel) in image.kernels.iter().enumerate() {
        let (mut unvisited, mut reached) = (vec![kernel.entry], Vec::new());
        while let Some(address) = unvisited.pop() {
            if let Ok(index) = usage.binary_search_by_key(&address, |usage| usage.start)
                && std::mem::replace(&mut seen_by[index], number) != number
            {
                reached.push(&usage[index]);
                unvisited.extend(&usage[index].callees);
            }
        }
        let uses_agprs = reached.iter().any(|usage| usage.highest[2].is_some());
        let limits = limits(kernel, &image.target, reached.iter().any(|usage| usage.uses_vcc), uses_agprs);
        for (file, limit) in limits.into_iter().enumerate() {
            let highest =
                reached.iter().filter_map(|usage| usage.highest[file].as_ref()).max_by_key(|highest| highest.0);
            if let Some((count, site)) = highest.filter(|highest| u32::from(highest.0) > limit) {
                let (plural, letter) = FILES[file];
                findings.push(Finding {
                    rule: "register-count",
                    is_error: true,
                    message: format!(
                        "uses {letter}{}, and kernel `{}` has only {limit} {plural}",
                        count - 1,
                        kernel.name
                    ),
                    site: site.clone(),
                    producer: None,
                    cure: format!("give the descriptor at least {count} {plural}"),
                });
            }
        }
    }
}

fn limits(kernel: &Kernel, target: &Target, uses_vcc: bool, uses_agprs: bool) -> [u32; 3] {
    let (descriptor, target) = (&kernel.descriptor, &kernel.descriptor.target(target));
    // Where the descriptor counts SGPRs, VCC is the last two of them.
    let sgprs = descriptor.sgprs(target).map_or(u32::MAX, |count| count.saturating_sub(2 * u32::from(uses_vcc)));
    let vectors = descriptor.vgprs(target);
    match descriptor.accum_offset(target) {
        // Both kinds share one file. The VGPRs can reach its end unless they would then lie on AGPRs.
        Some(offset) if uses_agprs => [sgprs, offset.min(vectors), vectors.saturating_sub(offset)],
        _ => [sgprs, vectors, vectors],
    }
}
