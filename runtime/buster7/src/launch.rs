//! Turns the arguments of `new_session` into a program, a folder and an environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use specsmith_mcp::{Caller, Error, Result};
use specsmith_terminal::{Launch, Size};

use crate::api::{ErrorCode, NewSessionInput};
use crate::session::Program;
use crate::{budget, shell};

/// A session that is checked and ready to start.
pub struct Plan {
    pub id: String,
    pub name: Option<String>,
    pub program: Program,
    pub launch: Launch,
}

pub fn plan(input: NewSessionInput, caller: Option<&Caller>, home: &Path) -> Result<Plan> {
    check_texts(&input)?;
    let id = format!("s{}", random_hex::<4>()?);
    let Caller { cwd: base, mut env } = caller.cloned().unwrap_or_else(Caller::current);
    let cwd = match &input.cwd {
        Some(path) => resolve(path, caller.map(|_| base.as_path()), &env)?,
        None => base,
    };
    let cwd = existing_folder(&cwd)?;

    env.remove("B7_TOKEN");
    env.extend(["PAGER", "GIT_PAGER"].map(|name| (name.into(), "cat".into())));
    env.insert("PWD".into(), cwd.to_string_lossy().into_owned());
    env.insert("B7_SESSION".into(), id.clone());
    env.extend(input.env.unwrap_or_default());

    let user_shell = env.get("SHELL").filter(|path| !path.is_empty());
    let nonce = random_hex::<8>()?;
    let mut launch = Launch {
        program: user_shell.map_or(shell::fallback(), String::as_str).to_owned(),
        args: Vec::new(),
        cwd,
        env,
        size: size(input.cols, input.rows),
        mark_nonce: Some(nonce.clone()),
        secret_variables: Vec::new(),
    };
    let program = match input.command {
        Some(command) => {
            launch.args = vec!["-c".into(), "--".into(), command.clone()];
            Program::Command(command)
        }
        None => {
            let scripts = home.join("shell");
            let has_marks = shell::add_marks(&mut launch, &nonce, &scripts).map_err(|error| {
                ErrorCode::TerminalFailed.error(format!(
                    "Cannot write the shell's start-up script in {}: {error}. Make that folder \
                     writable, or free some space.",
                    scripts.display()
                ))
            })?;
            Program::Shell { path: launch.program.clone(), has_marks }
        }
    };
    Ok(Plan { id, name: input.name, program, launch })
}

/// The spec's bounds keep both numbers within a `u16`.
pub fn size(cols: u64, rows: u64) -> Size {
    Size { cols: cols as u16, rows: rows as u16 }
}

fn check_texts(input: &NewSessionInput) -> Result<()> {
    let is_unusable = |name: &String| name.trim() != name || name.contains(char::is_control);
    if input.name.as_ref().is_some_and(is_unusable) {
        return Err(Error::invalid_arguments(
            "name must hold no control character, and no space at either end.",
        ));
    }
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

/// `base` is the caller's folder, which only a caller on this machine has.
fn resolve(path: &str, base: Option<&Path>, env: &BTreeMap<String, String>) -> Result<PathBuf> {
    let path = Path::new(path);
    if let (Ok(rest), Some(home)) = (path.strip_prefix("~"), env.get("HOME")) {
        return Ok(Path::new(home).join(rest));
    }
    match base {
        Some(base) => Ok(base.join(path)),
        None if path.is_absolute() => Ok(path.to_owned()),
        None => Err(ErrorCode::InvalidPath.error(format!(
            "{} is relative, and the daemon does not know your folder. Give an absolute cwd.",
            path.display()
        ))),
    }
}

fn existing_folder(path: &Path) -> Result<PathBuf> {
    let reason = match path.canonicalize() {
        Ok(folder) if folder.is_dir() => return Ok(folder),
        Ok(_) => "it is a file".to_owned(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            "it does not exist".to_owned()
        }
        Err(error) => error.kind().to_string(),
    };
    let path = path.display();
    Err(ErrorCode::InvalidPath
        .error(format!("Cannot start in {path}: {reason}. Give an existing folder as cwd.")))
}

fn random_hex<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| Error::new(error.to_string()))?;
    Ok(hex::encode(bytes))
}
