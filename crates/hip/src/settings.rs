//! The options of `wavelift exec`, which passes them in a variable as words such as `mcpu=gfx942 threads=2 keep-going`.

use std::str::FromStr;
use std::sync::LazyLock;

use wavelift::Launch;
use wavelift_isa::Target;

use crate::report;

const VARIABLE: &str = "WAVELIFT_HIP";

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let words = std::env::var(VARIABLE).unwrap_or_default();
    Settings::parse(&words).unwrap_or_else(|cause| report::fatal(format!("{VARIABLE}: {cause}")))
});

pub struct Settings {
    pub target: Target,
    pub devices: i32,
    pub compute_units: i32,
    pub explains: bool,
    pub stack: u32,
    max_steps: u64,
    threads: Option<usize>,
    keeps_going: bool,
    allows_lds_races: bool,
    allows_global_races: bool,
}

impl Settings {
    fn parse(text: &str) -> Result<Settings, String> {
        let mut words = Words(text.split_whitespace().map(|word| word.split_once('=').unwrap_or((word, ""))).collect());
        let id = words.take("mcpu").ok_or("no processor is named; run the program with `wavelift exec`")?;
        let settings = Settings {
            target: Target::parse(id, "").map_err(|error| error.to_string())?,
            devices: words.number("devices")?.unwrap_or(1),
            compute_units: words.number("compute-units")?.unwrap_or(1),
            explains: words.take("explain").is_some(),
            stack: words.number("stack")?.unwrap_or(Launch::DEFAULT_DYNAMIC_STACK),
            max_steps: words.number("max-steps")?.unwrap_or(Launch::DEFAULT_MAX_STEPS),
            threads: words.number("threads")?,
            keeps_going: words.take("keep-going").is_some(),
            allows_lds_races: words.take("allow-lds-races").is_some(),
            allows_global_races: words.take("allow-global-races").is_some(),
        };
        match words.0.first() {
            Some((name, _)) => {
                Err(format!("unknown setting `{name}`; are the command and the library of one version?"))
            }
            None => Ok(settings),
        }
    }

    pub fn apply<'a>(&self, mut launch: Launch<'a>) -> Launch<'a> {
        if let Some(threads) = self.threads {
            launch = launch.threads(threads);
        }
        if self.keeps_going {
            launch = launch.keep_going();
        }
        if self.allows_lds_races {
            launch = launch.allow_lds_races();
        }
        if self.allows_global_races {
            launch = launch.allow_global_races();
        }
        launch.max_steps(self.max_steps)
    }
}

/// The names and values that have not been taken yet.
struct Words<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Words<'a> {
    fn take(&mut self, name: &str) -> Option<&'a str> {
        self.0.extract_if(.., |word| word.0 == name).last().map(|word| word.1)
    }

    fn number<T: FromStr>(&mut self, name: &str) -> Result<Option<T>, String> {
        self.take(name).map(|value| value.parse().map_err(|_| format!("`{value}` is no value for {name}"))).transpose()
    }
}
