//! Turns the arguments of `new_session` into a program, a folder and an environment.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specsmith_mcp::{Caller, Error, Result};
use specsmith_terminal::{Launch, Size, inherit_environment, inline_command};

use crate::api::{ErrorCode, NewSessionInput};
use crate::origin::{self, Origin};
use crate::session::MAX_SHOWN_BYTES;
use crate::store::Store;
use crate::{budget, names, shell, workspaces};

/// A session that is checked and ready to start.
pub struct Plan {
    pub id: String,
    pub name: Option<String>,
    pub workspace: Option<String>,
    pub made_by: String,
    pub program: Program,
    pub launch: Launch,
    pub link: shell::Link,
}

/// What a session was started with, cut to the length that is shown.
#[derive(Serialize, Deserialize)]
pub enum Program {
    Shell(String),
    Command(String),
}

/// Blocks on the disk and on git.
pub fn plan(
    input: NewSessionInput,
    made_by: String,
    caller: Option<&Caller>,
    store: &Store,
    home: &Path,
) -> Result<Plan> {
    check_texts(&input)?;
    let id = format!("s{}", names::random_hex::<4>()?);
    let Caller { cwd: base, env } = caller.cloned().unwrap_or_else(Caller::current);
    let mut origin = Origin::of(caller);
    let named =
        input.workspace.map(|wanted| workspaces::find(store, &origin, &wanted)).transpose()?;
    if let Some(checkout) = &named {
        origin.cwd = Some(checkout.path.clone());
    }
    let cwd = match &input.cwd {
        Some(path) => origin.resolve(path, "cwd")?,
        None => origin.cwd.unwrap_or(base),
    };
    let cwd = origin::existing_folder(&cwd, "start in", "cwd")?;
    let place = named.or_else(|| workspaces::holding(store, &cwd));
    let workspace = place.as_ref().map(workspaces::Location::id);

    let mut env = inherit_environment(env);
    env.retain(|name, _| name != "B7_ROOT" && name != "B7_PORT");
    env.extend(place.iter().flat_map(|place| place.variables(store)));
    env.remove("B7_TOKEN");
    env.extend(["PAGER", "GIT_PAGER"].map(|name| (name.into(), "cat".into())));
    env.insert("PWD".into(), cwd.to_string_lossy().into_owned());
    env.insert("B7_SESSION".into(), id.clone());
    env.extend(input.env.unwrap_or_default());

    let user_shell = env.get("SHELL").filter(|path| !path.is_empty());
    let mut launch = Launch {
        program: user_shell.map_or(shell::fallback(), String::as_str).to_owned(),
        args: Vec::new(),
        cwd,
        env,
        size: size(input.cols, input.rows),
        mark_nonce: None,
        secret_variables: Vec::new(),
        theme: Default::default(),
    };
    let program = match input.command {
        Some(command) => {
            launch.args = shell::command_arguments(&inline_command(&command));
            Program::Command(budget::abridged(&command, MAX_SHOWN_BYTES))
        }
        None => Program::Shell(budget::abridged(&launch.program, MAX_SHOWN_BYTES)),
    };
    let link = shell::prepare(&mut launch, home).map_err(|error| {
        ErrorCode::TerminalFailed.error(format!(
            "Cannot write the session's files in {}: {error}. Make that folder writable, or free \
             some space.",
            home.display()
        ))
    })?;
    Ok(Plan { id, name: input.name, workspace, made_by, program, launch, link })
}

/// The spec's bounds keep both numbers within a `u16`.
pub fn size(cols: u64, rows: u64) -> Size {
    Size { cols: cols as u16, rows: rows as u16 }
}

fn check_texts(input: &NewSessionInput) -> Result<()> {
    names::check("name", input.name.as_deref())?;
    if input.command.as_ref().is_some_and(|command| command.contains('\0')) {
        return Err(Error::invalid_arguments("command must hold no NUL character."));
    }
    for (name, value) in input.env.iter().flatten() {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(Error::invalid_arguments(format!(
                "env cannot set {:?}: a name must not be empty or hold '=', and neither a name \
                 nor a value may hold a NUL character.",
                budget::abridged(name, 100)
            )));
        }
    }
    Ok(())
}
