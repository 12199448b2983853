//! Lines a second against LLVM's tools, in both directions: `cargo bench -p wavelift-cli --bench assembler`.
//!
//! It needs `llvm-mc-22` and `llvm-objdump-22`. Each figure is from the least CPU time of several runs of a whole
//! process, less that of the same command on a listing of one kernel, so that LLVM's start-up does not count.
//! `WAVELIFT` names another binary to measure.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode};

use fastrand::Rng;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

const KERNELS: usize = 200;
const BLOCKS: usize = 40;
const BLOCK_LENGTH: usize = 24;
const RUNS: usize = 5;
const LEAST_RATIO: f64 = 5.0;

/// `V` and `S` stand for registers, `W` and `T` for pairs of them, and `N` for a number.
const COMMON: &[&str] = &[
    "v_mov_b32_e32 V, V",
    "v_add_f32_e32 V, S, V",
    "v_mul_f32_e64 V, -V, |V|",
    "v_fma_f32 V, V, V, 1.0",
    "v_and_b32_e32 V, 0xNff, V",
    "v_lshlrev_b64 W, 2, W",
    "v_add3_u32 V, V, S, V",
    "v_fma_f64 W, W, W, W",
    "v_pk_add_f16 V, V, V op_sel_hi:[1,0]",
    "v_mov_b32_dpp V, V row_shr:1 row_mask:0xf bank_mask:0xf",
    "s_add_u32 S, S, N",
    "s_lshl_b64 T, T, 3",
    "s_cmp_lt_i32 S, S",
    "s_waitcnt vmcnt(1) lgkmcnt(0)",
];
const PROCESSORS: [(&str, &[&str]); 2] = [
    (
        "gfx1100",
        &[
            "global_load_b64 W, V, T offset:N",
            "buffer_store_b32 V, V, s[4:7], 0 offen offset:N",
            "ds_load_b32 V, V offset:N",
            "s_load_b64 T, T, 0x10",
            "v_cndmask_b32_e32 V, V, V, vcc_lo",
            "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v2, v4",
            "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_2)",
        ],
    ),
    (
        "gfx942",
        &[
            "global_load_dwordx2 W, V, T offset:N",
            "buffer_store_dword V, V, s[4:7], 0 offen offset:N",
            "ds_read_b32 V, V offset:N",
            "s_load_dwordx2 T, T, 0x10",
            "v_cndmask_b32_e32 V, V, V, vcc",
            "v_mfma_f32_16x16x16_f16 a[0:3], W, W, a[0:3]",
        ],
    ),
];

fn generate(processor: &str, own: &[&str], kernels: usize) -> String {
    let (mut text, mut rng, templates) = (String::new(), Rng::with_seed(1), [COMMON, own].concat());
    for kernel in 0..kernels {
        text += &format!("\t.text\n\t.globl k{kernel}\n\t.p2align 8\n\t.type k{kernel},@function\nk{kernel}:\n");
        for block in 0..BLOCKS {
            text += &format!(".LBB{kernel}_{block}:\n");
            for _ in 0..BLOCK_LENGTH {
                text += &format!("\t{}\n", instruction(templates[rng.usize(..templates.len())], &mut rng));
            }
            text += &format!("\ts_cbranch_scc1 .LBB{kernel}_{}\n", rng.usize(..BLOCKS));
        }
        let accumulators = if processor == "gfx942" { "\t.amdhsa_accum_offset 128\n" } else { "" };
        text += &format!(
            "\ts_endpgm\n\t.size k{kernel}, .-k{kernel}\n\t.rodata\n\t.p2align 6\n\t.amdhsa_kernel k{kernel}\n{accumulators}\
             \t.amdhsa_next_free_vgpr 132\n\t.amdhsa_next_free_sgpr 96\n\t.end_amdhsa_kernel\n"
        );
    }
    text
}

fn instruction(template: &str, rng: &mut Rng) -> String {
    let mut line = String::new();
    for character in template.chars() {
        let even = 2 * rng.u8(..48);
        match character {
            _ if template.starts_with("s_delay") => write!(line, "{character}"),
            'V' => write!(line, "v{}", rng.u8(..128)),
            'S' => write!(line, "s{}", rng.u8(..96)),
            'W' => write!(line, "v[{even}:{}]", even + 1),
            'T' => write!(line, "s[{even}:{}]", even + 1),
            'N' => write!(line, "{}", rng.u16(1..2000)),
            _ => write!(line, "{character}"),
        }
        .unwrap();
    }
    line
}

fn children_seconds() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

/// Runs `command` in `folder` with its output in the file `out`, and gives its CPU time.
fn run(command: &str, folder: &Path) -> f64 {
    let wavelift = std::env::var("WAVELIFT").unwrap_or(env!("CARGO_BIN_EXE_wavelift").to_owned());
    let mut words = command.split(' ').map(|word| if word == "wavelift" { &wavelift } else { word });
    let (before, out) = (children_seconds(), File::create(folder.join("out")).unwrap());
    let status = Command::new(words.next().unwrap()).args(words).current_dir(folder).stdout(out).status();
    assert!(status.as_ref().is_ok_and(|status| status.success()), "{command}: {status:?}");
    children_seconds() - before
}

/// Writes the listing `in.s` and its bytes as `in.hex`, and gives their numbers of lines.
fn prepare(folder: &Path, processor: &str, listing: &str, llvm_mc: &str) -> [usize; 2] {
    let encodings = |command: String| {
        run(&command, folder);
        let out = fs::read_to_string(folder.join("out")).unwrap();
        let bytes = out.lines().filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'));
        bytes.map(|bytes| bytes.replace('A', "0x00").replace(',', " ") + "\n").collect::<String>()
    };
    fs::write(folder.join("in.s"), listing).unwrap();
    let hex = encodings(format!("{llvm_mc} -show-encoding in.s"));
    assert!(hex == encodings(format!("wavelift asm --mcpu {processor} --show-encoding in.s")), "the assemblers differ");
    fs::write(folder.join("in.hex"), &hex).unwrap();
    [listing.lines().count(), hex.lines().count()]
}

fn main() -> ExitCode {
    let mut all_met = true;
    println!("processor  work                 lines    LLVM lines/s  wavelift lines/s  ratio");
    for (processor, own) in PROCESSORS {
        let llvm_mc = format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={processor}");
        let folders = [KERNELS, 1].map(|kernels| {
            let folder = tempfile::tempdir().unwrap();
            (prepare(folder.path(), processor, &generate(processor, own, kernels), &llvm_mc), folder)
        });
        let [([lines, instructions], large), ([few_lines, few_instructions], small)] = &folders;
        let ours = |command| format!("wavelift {command} --mcpu {processor}");
        let races = [
            (
                "assemble",
                lines - few_lines,
                format!("{llvm_mc} -filetype=obj in.s -o in.o"),
                ours("asm --emit obj in.s -o ours.o"),
            ),
            (
                "disassemble bytes",
                instructions - few_instructions,
                format!("{llvm_mc} -disassemble in.hex"),
                ours("disasm --hex in.hex"),
            ),
            (
                "disassemble object",
                instructions - few_instructions,
                "llvm-objdump-22 -d in.o".into(),
                ours("disasm in.o"),
            ),
        ];
        for (work, count, theirs, ours) in races {
            let least = |command, folder| (0..RUNS).map(|_| run(command, folder)).fold(f64::MAX, f64::min);
            let [theirs, ours] = [&theirs, &ours]
                .map(|command| count as f64 / (least(command, large.path()) - least(command, small.path())));
            println!("{processor:<10} {work:<19} {count:>6} {theirs:>15.0} {ours:>17.0} {:>6.1}", ours / theirs);
            all_met &= ours / theirs >= LEAST_RATIO;
        }
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
