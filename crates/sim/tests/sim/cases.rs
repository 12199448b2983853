//! The files in `tests/cases`, whose expected values are worked out from the manuals rather than recorded.
//!
//! Each paragraph is a kernel under a heading `// WHAT | PROCESSORS | block SIZE | cluster SIZE`, with a buffer of the
//! bytes 0 to 255. There is one workgroup, or one cluster.
//! After `;`, a line gives what the first wave's trace must show for it, or `error:` and the fault that it must cause.

use std::sync::Mutex;

use wavelift_sim::{Argument, Dispatch, Error, Trace};

/// What is wrong with one case on one processor.
fn complaints(processor: &str, block: u32, cluster: Option<u32>, body: &str) -> Vec<String> {
    let lines =
        || body.lines().enumerate().map(|(number, line)| (number, line.split_once(" ; ").unwrap_or((line, ""))));
    // Traces and faults name the function that an instruction is in, so each line that expects something becomes one.
    let labelled = lines().map(|(number, (code, expected))| match expected {
        "" => format!("{code}\n"),
        _ => format!(".type line{number},@function\nline{number}: {code}\n"),
    });
    let code = crate::kernel(processor, &labelled.collect::<String>());
    let (buffer, trace): (Vec<u8>, _) = ((0..=255).collect(), Mutex::new(Vec::new()));
    let sink = Box::new(|line: &str| trace.lock().unwrap().push(line.to_owned()));
    let dispatch = Dispatch {
        block: vec![block],
        grid: vec![cluster.unwrap_or(1)],
        cluster: cluster.map(|size| vec![size]),
        arguments: vec![Argument::Input(&buffer)],
        max_steps: 20_000,
        trace: Some(Trace { workgroup: [0; 3], wave: 0, sink }),
        ..Dispatch::default()
    };
    let (outcome, trace) = (wavelift_sim::run(&code, dispatch), trace.into_inner().unwrap());
    let mut complaints = Vec::new();
    for (number, (code, expected)) in lines().filter(|(_, (_, expected))| !expected.is_empty()) {
        let label = format!("line{number}+0x0");
        let traced = trace.iter().rfind(|line| line.starts_with(&label)).and_then(|line| line.split_once(" ; "));
        let holds = match (expected.strip_prefix("error: "), &outcome) {
            (Some(text), Err(Error::Fault(fault))) => {
                fault.site.label == label && fault.problem.to_string().ends_with(text)
            }
            _ => traced.is_some_and(|(_, values)| values == expected),
        };
        if !holds {
            complaints.push(format!("{}\n  expected {expected}\n  got {:?}", code.trim(), traced.map(|line| line.1)));
        }
    }
    if !complaints.is_empty() || !body.contains("; error:") {
        complaints.extend(outcome.err().map(|error| error.to_string()));
    }
    complaints
}

fn run_all(file: &str) {
    let mut report = String::new();
    for case in file.replace('\r', "").split("\n\n") {
        let (heading, body) = case.split_once('\n').unwrap();
        let fields: Vec<_> = heading.split(" | ").collect();
        let size = |name| fields.iter().find_map(|field| field.strip_prefix(name)?.parse().ok());
        assert!(body.contains(" ; "), "{heading} expects nothing");
        for processor in fields[1].split(' ') {
            for complaint in complaints(processor, size("block ").unwrap_or(1), size("cluster "), body) {
                report += &format!("{} on {processor}: {complaint}\n", fields[0]);
            }
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run_all(include_str!(concat!("../cases/", stringify!($name), ".s")));
        }
    )*};
}

files!(scalar integer float lanes memory faults cdna5_alu cdna5_matrices cdna5_memory cdna5_copies cdna5_barriers);
