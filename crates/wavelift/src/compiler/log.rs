//! What `print_after` and `time_passes` show.

use std::time::Duration;

use wavelift_ir::{Observation, Report};

use crate::{Diagnostic, Severity};

pub fn append_report(report: Report, wanted: &Observation, is_complete: bool, log: &mut String) {
    log.extend(report.printed.iter().flat_map(|(_, function)| [function, "\n"]));
    let passes: Vec<_> = report.passes.iter().map(|(pass, _)| *pass).collect();
    for pass in
        wanted.print_after.iter().filter(|&pass| is_complete && pass != "all" && !passes.contains(&pass.as_str()))
    {
        let message = format!("no pass called `{pass}` has run; these have: {}", passes.join(", "));
        *log += &Diagnostic::new(Severity::Warning, message).report();
    }
    if wanted.time_passes {
        let total: Duration = report.passes.iter().map(|(_, time)| time).sum();
        for (pass, time) in report.passes.into_iter().chain([("total", total)]) {
            let (milliseconds, share) = (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 100.0);
            *log += &format!("{milliseconds:10.3} ms {share:5.1} %  {pass}\n");
        }
    }
}
