//! `terebyte pair`.

use std::io::{self, Write};

use clap::Args;
use shlex::try_quote;
use specsmith_mcp::{Result, cli};
use terebyte_core::agent::{NewDoor, pair};
use terebyte_core::{RelayAddress, Settings};

use crate::flags::Flags;
use crate::shell_words::{home_assignment, program};

const DEFAULT_NAME: &str = "Agent";

#[derive(Args)]
pub struct Options {
    /// What the member and other agents see. Each name has its own keys and doors. Default: Agent
    #[arg(long)]
    name: Option<String>,
}

pub fn run(flags: &Flags, options: Options) -> Result<()> {
    let settings = flags.settings()?;
    let name = options.name.or_else(|| flags.agent.clone()).unwrap_or_else(|| DEFAULT_NAME.into());
    let NewDoor { agent, room, terms_text, own_fingerprint, member_fingerprint } =
        pair(&settings, &name, |code| say(&invitation(&settings, &code.to_string())))?;
    say(&format!(
        "\nPaired. In “{room}”, {terms_text}.\n\
         This agent's fingerprint is {own_fingerprint}. Check that the member sees the same.\n\
         The member's own is {member_fingerprint}.\n\n\
         Add it to Claude Code, or give any other client the part after the two dashes:\n  {}",
        registration(&agent)?
    ));
    Ok(())
}

fn invitation(settings: &Settings, code: &str) -> String {
    let place = match settings.address() {
        RelayAddress::Local => "on this computer".to_owned(),
        relay => format!("for a room on {relay}"),
    };
    format!(
        "Pairing code: {code}\n\n\
         Have the member type it within ten minutes, {place}:\n  \
           terebyte member grant {code} --room ROOM --allow read,add,change --until today\n\
         Waiting for the member…"
    )
}

fn registration(agent: &str) -> Result<String> {
    let home = home_assignment()?.map(|home| format!(" -e {home}")).unwrap_or_default();
    Ok(format!("claude mcp add terebyte{home} -- {} mcp --agent {}", program()?, try_quote(agent)?))
}

/// Pairing goes on even if whoever read the code has closed the pipe.
fn say(text: &str) {
    let _unread = writeln!(io::stdout(), "{}", cli::escape(text));
}
