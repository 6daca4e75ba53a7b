//! The settings that reading a checkout depends on, from one run of `git config`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::Result;
use crate::command::Git;

/// `branch.NAME.worktreebase` names the reference that a branch started from. Git renames and
/// deletes it with the branch.
pub(crate) const BASE_KEY: &str = "worktreebase";

#[derive(Clone)]
pub struct Config {
    filter_keys: Vec<OsString>,
    bases: HashMap<String, String>,
    /// No setting depends on the worktree or its branch.
    is_shared: bool,
}

impl Config {
    pub fn of(folder: &Path) -> Result<Self> {
        let mut config = Self { filter_keys: Vec::new(), bases: HashMap::new(), is_shared: true };
        Git::read_only(folder).records(&["config", "--list", "-z"], |setting| {
            let mut parts = setting.splitn(2, |byte| *byte == b'\n');
            config.note(parts.next()?, parts.next().unwrap_or_default());
            None::<()>
        })?;
        Ok(config)
    }

    /// The settings of another checkout of the same repository. Git runs only if they can differ.
    pub fn of_sibling(&self, folder: &Path) -> Result<Self> {
        if self.is_shared { Ok(self.clone()) } else { Self::of(folder) }
    }

    /// A read-only git command, with every filter turned off.
    pub(crate) fn read_only<'a>(&self, folder: &'a Path) -> Git<'a> {
        self.filter_keys.iter().fold(Git::read_only(folder), |git, key| git.set(key, ""))
    }

    pub(crate) fn has_filters(&self) -> bool {
        !self.filter_keys.is_empty()
    }

    pub(crate) fn base_of(&self, branch: &str) -> Option<&str> {
        self.bases.get(branch).map(String::as_str)
    }

    fn note(&mut self, key: &[u8], value: &[u8]) {
        let text = String::from_utf8_lossy(key);
        let of_branch = text.strip_prefix("branch.").and_then(|rest| rest.rsplit_once('.'));
        if text.starts_with("filter.") {
            self.filter_keys.push(OsStr::from_bytes(key).to_owned());
        } else if text.starts_with("includeif.") || text == "extensions.worktreeconfig" {
            self.is_shared = false;
        } else if let Some((branch, BASE_KEY)) = of_branch {
            self.bases.insert(branch.to_owned(), String::from_utf8_lossy(value).into_owned());
        }
    }
}
