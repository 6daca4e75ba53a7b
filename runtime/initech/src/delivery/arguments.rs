//! What initech adds to an agent's command, and what it takes away.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use specsmith_terminal::{Terminal, inline_arguments};
use tokio::process::Command;
use tokio::time::timeout;

use super::profile::Profile;
use crate::config::{AgentType, Role};

const HELP_DEADLINE: Duration = Duration::from_secs(10);
/// What Claude Code says before it exits, in a folder where it has not run yet.
const NOTHING_TO_CONTINUE: &str = "No conversation found";

/// The role's own arguments, after those that keep its work and its answers in its pane.
pub async fn arguments(role: &Role) -> Vec<String> {
    let Some((program, own)) = role.command.split_first() else { return Vec::new() };
    let inline = if role.alternate_screen { &[] } else { inline_arguments(program) };
    let added = standalone_flag(role).await.into_iter().chain(inline.iter().copied());
    added.map(String::from).chain(own.iter().cloned()).collect()
}

/// The role as it starts a new conversation, if its command asks to continue the last one.
pub fn without_continue(role: &Role) -> Option<Role> {
    // To a wrapper such as `sh`, `-c` means something else.
    let is_claude = AgentType::of(&role.command) == AgentType::ClaudeCode;
    let is_flag = |word: &String| word == "--continue" || is_claude && word == "-c";
    let at = role.command.iter().rposition(is_flag)?;
    let mut fresh = role.clone();
    fresh.command.remove(at);
    Some(fresh)
}

pub fn found_nothing_to_continue(terminal: &Terminal) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let last = || terminal.last_lines(4).into_iter().map(|line| line.text).collect::<String>();
    terminal.state().exit.is_some_and(|exit| exit.code != 0)
        && squeezed(&last()).contains(&squeezed(NOTHING_TO_CONTINUE))
}

/// A wrapper script gets no flag, and neither does an older version, which would refuse it.
async fn standalone_flag(role: &Role) -> Option<&'static str> {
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
