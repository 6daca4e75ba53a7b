//! Linker settings that make a server start sooner and hold less memory.
//!
//! Most of a start is spent on page faults. These settings avoid some, and change nothing that the
//! program does. They are for Linux with glibc: Apple's linker already packs relocations and
//! applies them page by page, and the system's libraries there are loaded in advance.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The functions that a server runs from its start to its first calls. Each line has a crate, or `.`
/// for the binary, and a pattern for names. `tests/bench/hot-functions` writes it from a profile.
const HOT_FUNCTIONS: &str = include_str!("hot-functions.txt");
/// The other functions that each call over HTTP runs, in the same form.
const HTTP_FUNCTIONS: &str = include_str!("http-functions.txt");

const PACK_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";
const INCLUDE_UNWINDER: &str = "-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state";

/// Makes the package's release binaries start sooner and hold less memory. Call it from the
/// `build.rs` of a package that has a binary.
///
/// On Linux, it asks the linker to:
///
/// - put the functions that run at start together, since the system maps code 64 KiB at a time,
///   and then those that each call over HTTP runs (only with LLD, which is Rust's default on x86-64);
/// - pack the table of relocations, after which the binary needs glibc 2.36 or later;
/// - include the unwinder, which saves loading `libgcc_s`.
///
/// Each is first tried on an empty program, and left out if that does not link or run. So a build
/// on an older system, or with another linker, still works. It does nothing in a debug build, when
/// cross-compiling, or on other systems.
pub fn optimize_startup() {
    optimize_startup_of("");
}

/// Like [`optimize_startup`], with more lines for [`HOT_FUNCTIONS`].
#[doc(hidden)]
pub fn optimize_startup_of(own_hot_functions: &str) {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    if variable("PROFILE") != "release"
        || target != variable("HOST")
        || !target.ends_with("linux-gnu")
    {
        return;
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let script = folder.join("hot-functions.ld");
    let functions = HOT_FUNCTIONS.lines().chain(own_hot_functions.lines());
    let _found_by_the_trial = fs::write(&script, linker_script(functions));
    let mut accepted = Vec::new();
    let mut accept = |setting: String| {
        accepted.push(setting);
        let program = trial_program(&accepted, &folder);
        if program.is_none() {
            accepted.pop();
        }
        program
    };
    let programs = [PACK_RELOCATIONS, INCLUDE_UNWINDER].map(|setting| accept(setting.to_owned()));
    // GNU ld accepts the script, but takes many minutes to apply it to a real server.
    if programs.iter().flatten().any(|program| contains(program, b"Linker: LLD")) {
        accept(format!("-T{}", script.display()));
    }
    for setting in accepted {
        println!("cargo::rustc-link-arg-bins={setting}");
    }
}

/// Changes the linker's usual layout in two ways. The hot functions start the `.text` section, where
/// profilers expect all code to be, and the constants of their crates get a section of their own.
/// A pattern that no longer matches anything does no harm.
fn linker_script<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let (crates, http) = (patterns_by_crate(lines), patterns_by_crate(HTTP_FUNCTIONS.lines()));
    let sections = |name: &str, patterns: &str| match name {
        "." => format!("*(EXCLUDE_FILE(*.rlib:* *.a:*){patterns})\n"),
        _ => format!("*/lib{name}-*.rlib:*({patterns})\n"),
    };
    let code: String =
        crates.iter().chain(&http).map(|(name, patterns)| sections(name, patterns)).collect();
    let constants: String = crates.keys().map(|name| sections(name, " .rodata.*")).collect();
    format!(
        "SECTIONS {{ .text : {{\n{code}}} }} INSERT BEFORE .init;\n\
         SECTIONS {{ .rodata.hot : {{\n{constants}}} }} INSERT BEFORE .rodata;\n"
    )
}

fn patterns_by_crate<'a>(lines: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, String> {
    let mut crates = BTreeMap::<_, String>::new();
    for (name, pattern) in lines.filter_map(|line| line.split_once(' ')) {
        *crates.entry(name).or_default() += &format!(" .text.*{pattern}*");
    }
    crates
}

/// Links a small program with these settings and the user's own flags. Gives its bytes if it links
/// without a warning, runs and can unwind.
fn trial_program(settings: &[String], folder: &Path) -> Option<Vec<u8>> {
    const PROGRAM: &str = "fn main() { let _ = std::panic::catch_unwind(|| panic!()); }";
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc
        .arg(&source)
        .arg("-o")
        .arg(&program)
        .args(["-Cstrip=symbols", "-Clink-arg=-Wl,--fatal-warnings"]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(settings.iter().map(|setting| format!("-Clink-arg={setting}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|run| run.status.success());
    fs::write(&source, PROGRAM).ok()?;
    let works = succeeds(&mut rustc) && succeeds(&mut Command::new(&program));
    fs::read(program).ok().filter(|_| works)
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[cfg(all(test, target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn the_script_is_used_and_a_setting_that_the_linker_refuses_is_found() {
        let folder = tempfile::tempdir().unwrap();
        let script = folder.path().join("a script.ld");
        fs::write(&script, linker_script(HOT_FUNCTIONS.lines())).unwrap();
        let program = trial_program(&[format!("-T{}", script.display())], folder.path()).unwrap();
        assert!(contains(&program, b"Linker: LLD") && contains(&program, b".rodata.hot\0"));
        assert!(trial_program(&["-Wl,-z,no-such-setting".to_owned()], folder.path()).is_none());
    }
}
