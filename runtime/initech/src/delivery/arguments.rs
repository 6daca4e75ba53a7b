//! What initech adds to an agent's command.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use specsmith_terminal::inline_arguments;
use tokio::process::Command;
use tokio::time::timeout;

use super::profile::Profile;
use crate::config::Role;
use crate::note::Environment;

const HELP_DEADLINE: Duration = Duration::from_secs(10);

/// Returns the role's arguments, preceded by flags that keep the agent off the alternate screen and
/// away from a shared background server.
pub async fn arguments(role: &Role, environment: &Environment) -> Vec<String> {
    let Some((program, own)) = role.command.split_first() else { return Vec::new() };
    let inline = if role.alternate_screen { &[] } else { inline_arguments(program) };
    let added = standalone_flag(role, environment).await.into_iter().chain(inline.iter().copied());
    added.map(String::from).chain(own.iter().cloned()).collect()
}

/// The flag that disables a shared background server. It is not passed to a wrapper script, or to
/// an older version whose help does not list it and which would reject it.
async fn standalone_flag(role: &Role, environment: &Environment) -> Option<&'static str> {
    let (name, flag) = Profile::of(role).standalone?;
    let (program, arguments) = role.command.split_first()?;
    if Path::new(program).file_name()? != name || arguments.iter().any(|given| given == flag) {
        return None;
    }
    let mut help = Command::new(program);
    help.arg("--help").env_clear().envs(environment).stdin(Stdio::null()).kill_on_drop(true);
    let help = timeout(HELP_DEADLINE, help.output()).await.ok()?.ok()?;
    String::from_utf8_lossy(&help.stdout).contains(flag).then_some(flag)
}
