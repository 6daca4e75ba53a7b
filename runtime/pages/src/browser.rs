//! Showing a link in the user's browser.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// Starts the program in `BROWSER` or, on a desktop, the usual browser. Says whether one started.
pub fn open_in_browser(link: &str) -> bool {
    browser().is_some_and(|program| {
        let mut command = Command::new(program);
        command.arg(link).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut child) = command.process_group(0).spawn() else { return false };
        std::thread::spawn(move || child.wait());
        true
    })
}

fn browser() -> Option<OsString> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    variable("BROWSER").or_else(|| {
        if cfg!(target_os = "macos") {
            return Some("open".into());
        }
        variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")).map(|_| "xdg-open".into())
    })
}
