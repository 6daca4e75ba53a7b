//! Turns the paths that a caller writes into paths on this machine.

use std::io;
use std::path::{Path, PathBuf};

use specsmith_mcp::{Caller, Error, Result};

use crate::api::ErrorCode;
use crate::budget;

/// What `~` and a relative path mean to a caller.
#[derive(Clone)]
pub struct Origin {
    /// Only a caller on this machine has one.
    pub cwd: Option<PathBuf>,
    home: Option<PathBuf>,
}

impl Origin {
    pub fn of(caller: Option<&Caller>) -> Self {
        let home = caller.and_then(|caller| caller.env.get("HOME")).map(PathBuf::from);
        Self {
            cwd: caller.map(|caller| caller.cwd.clone()),
            home: home.or_else(std::env::home_dir),
        }
    }

    /// `parameter` is the name under which the caller gave `path`.
    pub fn resolve(&self, path: &str, parameter: &str) -> Result<PathBuf> {
        let path = Path::new(path);
        if let (Ok(rest), Some(home)) = (path.strip_prefix("~"), &self.home) {
            return Ok(home.join(rest));
        }
        match &self.cwd {
            Some(cwd) => Ok(cwd.join(path)),
            None if path.is_absolute() => Ok(path.to_owned()),
            None => Err(ErrorCode::InvalidPath.error(format!(
                "{} is relative, and the daemon does not know your folder. Give an absolute \
                 {parameter}.",
                shown(path)
            ))),
        }
    }

    /// The real path of an existing folder, in which the caller wants to do `action`.
    pub fn folder(&self, path: &str, action: &str, parameter: &str) -> Result<PathBuf> {
        existing_folder(&self.resolve(path, parameter)?, action, parameter)
    }

    /// The real path of what `text` names if it exists, and otherwise its absolute path.
    pub fn as_path(&self, text: &str) -> Option<PathBuf> {
        let path = self.resolve(text, "path").ok().filter(|_| !text.is_empty())?;
        Some(path.canonicalize().unwrap_or(path))
    }
}

pub fn existing_folder(path: &Path, action: &str, parameter: &str) -> Result<PathBuf> {
    let reason = match path.canonicalize() {
        Ok(folder) if folder.is_dir() => return Ok(folder),
        Ok(_) => "it is a file".to_owned(),
        Err(error) => reason(&error),
    };
    Err(unusable(action, path, &reason, &format!("Give an existing folder as {parameter}.")))
}

pub fn unusable(action: &str, path: &Path, reason: &str, advice: &str) -> Error {
    ErrorCode::InvalidPath.error(format!("Cannot {action} {}: {reason}. {advice}", shown(path)))
}

pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "it does not exist".to_owned(),
        kind => kind.to_string(),
    }
}

/// A path, short enough for a message.
pub fn shown(path: &Path) -> String {
    budget::abridged(&path.to_string_lossy(), 2000)
}
