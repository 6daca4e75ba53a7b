//! The flag that keeps an agent's work inside its own pane.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::timeout;

use super::profile::Profile;
use crate::config::Role;

const HELP_DEADLINE: Duration = Duration::from_secs(10);

/// What to put before the role's own arguments. A wrapper script gets nothing, and neither does
/// an older version, which would refuse the flag.
pub async fn standalone_flag(role: &Role) -> Option<&'static str> {
    let (name, flag) = Profile::of(role).standalone?;
    let (program, arguments) = role.command.split_first()?;
    if Path::new(program).file_name()? != name || arguments.iter().any(|given| given == flag) {
        return None;
    }
    let mut help = Command::new(program);
    help.arg("--help").env_remove("INITECH_MCP_TOKEN").stdin(Stdio::null()).kill_on_drop(true);
    let help = timeout(HELP_DEADLINE, help.output()).await.ok()?.ok()?;
    String::from_utf8_lossy(&help.stdout).contains(flag).then_some(flag)
}
