//! Runs the user's program for each new issue.

use std::time::Duration;

use tokio::process::Command;
use tokio::time::timeout;

use crate::api::{Issue, Settings};

const MAX_HOOK_TIME: Duration = Duration::from_secs(10);

/// Runs the hook if there is one, and says why if it fails.
pub async fn announce(issue: &Issue, settings: &Settings) -> Result<(), String> {
    let Some(program) = &settings.hook else { return Ok(()) };
    let mut command = Command::new(program);
    command.arg(issue.id.to_string()).arg(&issue.title).kill_on_drop(true);
    command.envs(settings.hook_key.iter().map(|key| ("HOOK_KEY", key.expose())));
    match timeout(MAX_HOOK_TIME, command.output()).await {
        Ok(Ok(output)) if output.status.success() => Ok(()),
        Ok(Ok(output)) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        Ok(Err(error)) => Err(format!("cannot run {program}: {error}")),
        Err(_) => Err(format!("{program} did not end in {MAX_HOOK_TIME:?}")),
    }
}
