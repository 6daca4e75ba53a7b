//! Notifies the user when an agent needs attention and no window is open.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use initech_core::Fleet;
use initech_core::config::Config;
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use crate::tui::{Alert, AlertTracker, Windows};

/// A window gets this long to open, or to come back after a reload, before it counts as closed.
const WINDOW_GRACE: Duration = Duration::from_secs(2);
const MAX_COMMAND_TIME: Duration = Duration::from_secs(30);
/// Each takes the text as its last argument, so that no text is read as code.
const DESKTOP_COMMAND: &[&str] = match cfg!(target_os = "macos") {
    true => &[
        "osascript",
        "-e",
        "on run argv",
        "-e",
        "display notification (item 1 of argv) with title \"initech\"",
        "-e",
        "end run",
    ],
    false => &["notify-send", "initech"],
};

/// Runs one notification command at a time. An event that happens meanwhile is reported afterwards,
/// if it still applies.
pub async fn run(windows: Arc<Windows>) {
    let fleet = &windows.fleet;
    let Some(command) = command(fleet.config()) else { return };
    let (mut changes, mut open) = (fleet.changes(), windows.subscribe());
    let mut trackers = BTreeMap::<String, AlertTracker>::new();
    sleep(WINDOW_GRACE).await;
    let mut was_open = false;
    loop {
        let is_open = !open.borrow_and_update().is_empty();
        let mut earlier = std::mem::take(&mut trackers);
        for agent in fleet.agents() {
            let mut tracker = earlier.remove(agent.name()).unwrap_or_default();
            let new_alert = tracker.follow(&agent, agent.activity());
            // When the last window closes, report any dialog that is still open. The window may
            // have closed only because the connection dropped.
            let left = tracker.alert().filter(|alert| was_open && *alert == Alert::Waiting);
            if let Some(alert) = new_alert.or(left).filter(|_| !is_open) {
                let text = format!("{}: {}", fleet.config().project, alert.describe(&agent));
                notify(fleet, &command, &text).await;
            }
            trackers.insert(agent.name().into(), tracker);
        }
        was_open = is_open;
        tokio::select! {
            _ = changes.changed() => {}
            _ = open.changed() => {}
        }
    }
}

fn command(config: &Config) -> Option<Vec<String>> {
    let desktop = || DESKTOP_COMMAND.iter().map(|&word| word.into()).collect();
    config.notify_command.clone().or_else(|| config.notify.then(desktop))
}

async fn notify(fleet: &Fleet, words: &[String], text: &str) {
    let Some((program, arguments)) = words.split_first() else { return };
    let mut command = Command::new(program);
    // The text must not be taken for an option, or by curl for a file.
    command.args(arguments).arg(text.trim_start_matches(['-', '@']));
    command.current_dir(&fleet.config().root).env_clear().envs(fleet.environment());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
    let problem = match timeout(MAX_COMMAND_TIME, command.status()).await {
        Ok(Ok(status)) if status.success() => return,
        Ok(Ok(status)) => status.to_string(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("it did not end within {MAX_COMMAND_TIME:?}"),
    };
    fleet.add_to_log(&format!("Could not notify with {program}: {problem}. Check notify_command"));
}
