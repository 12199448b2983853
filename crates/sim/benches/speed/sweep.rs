//! Each instruction by itself, over and over in one wave with all lanes active.
//!
//! Its operands are *ordinary*: vector registers without modifiers, in the default mode, that hold finite numbers near
//! one. The launch and the loop count toward its time.

use std::num::NonZeroUsize;

use wavelift_isa::{Category, Feature, Form, Inst, Op, Target};
use wavelift_sim::{Argument, Dispatch};

use crate::sample::{REGISTERS, sample};
use crate::{assemble, best_time};

const PROCESSORS: [&str; 6] = ["gfx906", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"];
const FORMS: [Form; 4] = [Form::Native, Form::Sdwa, Form::Dpp16, Form::Dpp8];
const UNROLLED: usize = 8;
const ROUNDS: usize = 3;
const MEASURED_AGAIN: usize = 60;
const SLOWEST_SHOWN: usize = 10;

/// The vector instructions that are not ordinary themselves, by a piece of their names.
const APART: [(&[&str], &str); 2] =
    [(&["pk32", "2xpk16"], "convert 32 values in each lane"), (&["trig_preop"], "reduce huge angles, lane by lane")];

struct Case {
    target: Target,
    inst: Inst,
    label: String,
}

fn cases(passes: impl Fn(Category) -> bool) -> Vec<Case> {
    let mut cases = Vec::new();
    for processor in PROCESSORS {
        let target = Target::parse(processor, "").expect("the processor exists");
        for (op, form) in Op::all().filter(|op| passes(op.info().category)).flat_map(|op| FORMS.map(|form| (op, form)))
        {
            let runs = |inst: &Inst| wavelift_sim::has_semantics(inst, &target) && op.name() != "v_illegal";
            let Some(inst) = sample(op, form, &target, |_, _| {}).filter(runs) else { continue };
            let (name, suffix) = (target.mnemonic(op).unwrap_or(op.name()), format!(" {form:?}").to_lowercase());
            let label = format!("{processor} {name}{}", if form == Form::Native { "" } else { &suffix });
            cases.push(Case { target, inst, label });
        }
    }
    cases
}

impl Case {
    fn source(&self, iterations: usize) -> String {
        let (name, target) = (self.inst.op.name(), &self.target);
        let load = |first| {
            let registers = format!("v[{first}:{}]", first + 3);
            format!("global_load_dwordx4 {registers}, v200, s[0:1] offset:{}\n", 4 * first)
        };
        let values: String = (0..REGISTERS).step_by(4).map(load).collect();
        let exponent = if name.contains("ldexp") { "v_mov_b32 v64, 3" } else { "" };
        // Otherwise the lanes would drop out.
        let restore = if name.contains("cmpx") { "s_mov_b64 exec, -1" } else { "" };
        let (vgprs, accumulators) =
            if target.has(Feature::Gfx90aInsts) { (256 + REGISTERS, ".amdhsa_accum_offset 256") } else { (256, "") };
        format!(
            ".text\n.globl k\n.p2align 8\n.type k,@function\nk:\n\
             s_load_dwordx2 s[0:1], s[0:1], 0\nv_lshlrev_b32 v200, 4, v0\ns_waitcnt 0\n{values}s_waitcnt 0\n{exponent}\n\
             s_mov_b64 vcc, 0\ns_mov_b32 m0, 0\ns_mov_b32 s10, 0x3f013f01\ns_mov_b32 s4, {iterations}\n\
             again:\n.rept {UNROLLED}\n{inst}\n{restore}\n.endr\ns_sub_u32 s4, s4, 1\ns_cbranch_scc0 again\ns_endpgm\n\
             .rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 24\n\
             .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_float_denorm_mode_32 3\n{accumulators}\n.end_amdhsa_kernel\n",
            inst = self.inst.display(target),
            iterations = iterations - 1,
        )
    }

    /// Millions a second, in launches of `count` of them.
    fn rate(&self, count: usize) -> f64 {
        let code = assemble(&self.source(count / UNROLLED), self.target);
        // These bits are normal numbers in every format, whichever way they are divided.
        let mut random = fastrand::Rng::with_seed(1);
        let values: Vec<_> =
            (0..512).flat_map(|_| (random.u32(..) & 0x00be_00be | 0x3f01_3f01).to_le_bytes()).collect();
        let time = best_time(ROUNDS, || {
            let (block, arguments) = (vec![self.target.wave_size()], vec![Argument::Input(&values)]);
            let dispatch = Dispatch { block, arguments, threads: Some(NonZeroUsize::MIN), ..Dispatch::default() };
            wavelift_sim::run(&code, dispatch).unwrap_or_else(|error| panic!("{}: {error}", self.label));
        });
        count as f64 / time / 1e6
    }
}

/// The slowest first.
fn measure(cases: impl IntoIterator<Item = Case>, count: usize) -> Vec<(f64, Case)> {
    let mut rates: Vec<_> = cases.into_iter().map(|case| (case.rate(count), case)).collect();
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    rates
}

fn print(heading: &str, rates: &[(f64, Case)]) {
    println!("{heading}, in millions a second:");
    rates.iter().for_each(|(rate, case)| println!("{rate:8.2}  {}", case.label));
}

pub fn matrix() {
    print("Matrix instructions", &measure(cases(|category| category == Category::Matrix), 1 << 10));
}

/// A short launch of each finds the slow ones, which then get a longer one.
pub fn vector() {
    let mut ordinary = cases(is_vector);
    for (pieces, what) in APART {
        let is_apart = |case: &mut Case| pieces.iter().any(|piece| case.label.contains(piece));
        let rates = measure(ordinary.extract_if(.., is_apart), 1 << 8);
        print(&format!("The slowest of the {} that {what}", rates.len()), &rates[..1]);
    }
    let (ordinary, modified): (Vec<_>, _) = ordinary.into_iter().partition(|case| case.inst.form == Form::Native);
    for (cases, what) in [(modified, "SDWA and DPP forms"), (ordinary, "ordinary vector instructions")] {
        let heading = format!("The slowest of the {} {what}", cases.len());
        let slow = measure(cases, 1 << 11).into_iter().take(MEASURED_AGAIN).map(|(_, case)| case);
        print(&heading, &measure(slow, 1 << 15)[..SLOWEST_SHOWN]);
    }
}

pub fn matching(filter: &str) {
    let all = cases(|category| is_vector(category) || category == Category::Matrix);
    print(filter, &measure(all.into_iter().filter(|case| case.label.contains(filter)), 1 << 13));
}

fn is_vector(category: Category) -> bool {
    matches!(category, Category::Valu | Category::Transcendental)
}
