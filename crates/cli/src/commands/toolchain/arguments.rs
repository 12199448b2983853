//! LLD's command line. Each option is honoured, known to be a mere hint, or refused by its name.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use wildmatch::WildMatch;

/// Options, without their dashes, that change neither what the code does nor what the object exports.
const HINTS: &str = "Bdynamic Bstatic Bsymbolic O? ( ) start-group end-group as-needed no-as-needed gc-sections \
    no-gc-sections color-diagnostics* no-color-diagnostics demangle no-demangle error-limit=* fatal-warnings \
    no-fatal-warnings compress-debug-sections=* save-temps* lto=* lto-CGO? lto-partitions=* thinlto-* opt-remarks-*";

/// The same for what follows `-plugin-opt=` or `-mllvm`: how LLVM divides its work, tunes its passes and tells of them.
const LLVM_HINTS: &str = "thinlto* jobs=* lto-partitions=* save-temps force-import-all avail-extern-* function-sections* \
    data-sections* debugger-tune=* generate-arange-section emulated-tls* opt-remarks-* pass-remarks* \
    inline-threshold=* unroll-* pragma-unroll-threshold=* enable-post-misched* enable-misched* greedy-* \
    lsr-drop-solution* vectorize-* amdgpu-early-inline-all* amdgpu-function-calls* amdgpu-inline-* \
    amdgpu-unroll-* amdgpu-sched* amdgpu-use-amdgpu-trackers* amdgpu-coerce-illegal-types* amdgpu-kernarg-preload* \
    amdgpu-promote-alloca-* amdgpu-mfma-vgpr-form* amdgpu-spill-cfi-saved-regs*";

/// The options whose value may be the next word.
const WITH_VALUE: [&str; 11] =
    ["flavor", "m", "o", "output", "L", "library-path", "l", "library", "z", "mllvm", "plugin-opt"];

/// Response files may name each other so deep.
const MAX_DEPTH: u32 = 16;

#[derive(Default)]
pub struct Request {
    /// Each with whether all members of an archive are wanted.
    inputs: Vec<(Named, bool)>,
    folders: Vec<PathBuf>,
    whole_archive: bool,
    /// Whether the linker is to make code for an AMD GPU, if there is any bitcode.
    is_for_gpu: bool,
    makes_no_code: bool,
    pub output: Option<PathBuf>,
    pub mcpu: Option<String>,
    pub features: Vec<String>,
    pub is_unoptimised: bool,
    pub threads: usize,
    pub is_shared: bool,
    pub is_relocatable: bool,
    pub internalise: bool,
    pub no_undefined: bool,
    /// The first thing that is wrong. It matters only if the call is ours.
    pub refusal: Option<String>,
}

enum Named {
    File(PathBuf),
    /// What follows `-l`.
    Library(OsString),
}

fn is_among(patterns: &str, option: &str) -> bool {
    patterns.split_whitespace().any(|pattern| WildMatch::new(pattern).matches(option))
}

impl Request {
    pub fn parse(words: &[OsString]) -> Request {
        let (mut request, mut all) = (Request::default(), Vec::new());
        words.iter().for_each(|word| request.expand(word.clone(), 0, &mut all));
        let mut words = all.iter();
        while let Some(word) = words.next() {
            let Some(option) = word.as_bytes().strip_prefix(b"-").filter(|option| !option.is_empty()) else {
                request.inputs.push((Named::File(word.into()), request.whole_archive));
                continue;
            };
            let (name, mut value) = split(option);
            if value.is_none() && WITH_VALUE.contains(&name) {
                value = words.next().map(OsString::as_os_str);
            }
            if request.apply(name, value).is_none() {
                let shown = match value.filter(|_| option.ends_with(name.as_bytes()) && WITH_VALUE.contains(&name)) {
                    Some(value) => format!("{} {}", word.display(), value.display()),
                    None => word.display().to_string(),
                };
                request.refuse(format!("the linker option `{shown}` is not supported"));
            }
        }
        request
    }

    pub fn is_for_gpu(&self) -> bool {
        self.is_for_gpu && !self.makes_no_code
    }

    fn refuse(&mut self, message: String) {
        self.refusal.get_or_insert(message);
    }

    /// Puts the words of a response file in its place.
    fn expand(&mut self, word: OsString, depth: u32, all: &mut Vec<OsString>) {
        let path = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        let Some(text) = path.and_then(|path| std::fs::read(path).ok()) else { return all.push(word) };
        match shlex::bytes::split(&text).filter(|_| depth < MAX_DEPTH && self.refusal.is_none()) {
            Some(words) => words.into_iter().for_each(|word| self.expand(OsString::from_vec(word), depth + 1, all)),
            None => self.refuse(format!("`{}` has an open quote, or names itself", word.display())),
        }
    }

    /// `None` if the option is not known.
    fn apply(&mut self, name: &str, value: Option<&OsStr>) -> Option<()> {
        let text = value.map(OsStr::to_string_lossy);
        match (name, text.as_deref()) {
            ("flavor", Some("gnu")) | ("z", Some("now" | "relro" | "noexecstack")) => {}
            ("m", Some("elf64_amdgpu")) => self.is_for_gpu = true,
            ("o" | "output", _) => self.output = Some(value?.into()),
            ("L" | "library-path", _) => self.folders.push(value?.into()),
            ("l" | "library", _) => self.inputs.push((Named::Library(value?.into()), self.whole_archive)),
            ("whole-archive", None) => self.whole_archive = true,
            ("no-whole-archive", None) => self.whole_archive = false,
            ("shared" | "Bshareable", None) => self.is_shared = true,
            ("r" | "relocatable", None) => self.is_relocatable = true,
            ("no-undefined", None) | ("z", Some("defs")) => self.no_undefined = true,
            ("z", Some("undefs")) => self.no_undefined = false,
            ("threads", Some(count)) => self.threads = count.parse().ok()?,
            ("lto-O0" | "lto-O1" | "lto-O2" | "lto-O3", None) => self.is_unoptimised = name == "lto-O0",
            ("lto-emit-llvm" | "version" | "help", None) => self.makes_no_code = true,
            ("plugin-opt" | "mllvm", Some(option)) => self.apply_for_llvm(option.trim_start_matches('-'))?,
            (_, None) => is_among(HINTS, name).then_some(())?,
            (_, Some(value)) => is_among(HINTS, &format!("{name}={value}")).then_some(())?,
        }
        Some(())
    }

    fn apply_for_llvm(&mut self, option: &str) -> Option<()> {
        match option.split_once('=').unwrap_or((option, "")) {
            ("mcpu", processor) => {
                self.is_for_gpu |= processor.starts_with("gfx");
                self.mcpu = Some(processor.to_owned());
            }
            ("mattr", features) => self.features.push(features.to_owned()),
            ("O0" | "O1" | "O2" | "O3", "") => self.is_unoptimised = option == "O0",
            ("amdgpu-internalize-symbols", "" | "1" | "true") => self.internalise = true,
            ("amdgpu-internalize-symbols", "0" | "false") => self.internalise = false,
            ("emit-llvm", "") => self.makes_no_code = true,
            // The module's flag has the last word, and clang always sets that too.
            ("amdhsa-code-object-version", _) => {}
            _ => is_among(LLVM_HINTS, option).then_some(())?,
        }
        Some(())
    }

    /// The files to link, each with whether it is wanted whole. `-L` holds for every `-l`, before it or after.
    pub fn take_inputs(&mut self) -> Vec<(PathBuf, bool)> {
        let mut paths = Vec::new();
        for (named, is_whole) in std::mem::take(&mut self.inputs) {
            match named {
                Named::File(path) => paths.push((path, is_whole)),
                Named::Library(name) => {
                    let exact = name.as_bytes().strip_prefix(b":").map(<[u8]>::to_vec);
                    let file = OsString::from_vec(exact.unwrap_or_else(|| [b"lib", name.as_bytes(), b".a"].concat()));
                    match self.folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file()) {
                        Some(path) => paths.push((path, is_whole)),
                        None => self.refuse(format!("no folder of `-L` has {}", file.display())),
                    }
                }
            }
        }
        paths
    }
}

/// The name and the value of an option whose first dash is gone. A name that is not text is empty.
fn split(option: &[u8]) -> (&str, Option<&OsStr>) {
    let long = option.strip_prefix(b"-").unwrap_or(option);
    let (name, value) = match (option, long.iter().position(|&byte| byte == b'=')) {
        ([b'L' | b'l' | b'o' | b'z', _, ..], _) | ([b'm', b'e', b'l', b'f', ..], _) if !is_long(option) => {
            (&option[..1], Some(&option[1..]))
        }
        (_, Some(at)) => (&long[..at], Some(&long[at + 1..])),
        (_, None) => (long, None),
    };
    (str::from_utf8(name).unwrap_or_default(), value.map(OsStr::from_bytes))
}

/// Whether a word that starts like `-l` is a long option with one dash.
fn is_long(option: &[u8]) -> bool {
    option.starts_with(b"lto-") || option.starts_with(b"library")
}
