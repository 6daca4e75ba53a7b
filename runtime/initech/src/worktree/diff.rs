//! An agent's changes as a unified diff.

use std::io::Read;
use std::path::Path;

use specsmith_git::{self as git, Comparison};

use super::Worktree;
use crate::excerpt::{CUT_NOTE, counted};

/// Each file costs two runs of git.
const MAX_FILES: usize = 300;

impl Worktree {
    /// Gives a line that says what is compared, and then up to about `budget` bytes of diff. Blocks.
    pub fn diff(&self, under: Option<&str>, budget: usize) -> git::Result<String> {
        self.compare(|comparison, base| diff(comparison, base, under, budget))
    }
}

fn diff(
    comparison: &Comparison,
    base: Option<&str>,
    under: Option<&str>,
    budget: usize,
) -> git::Result<String> {
    let top = &comparison.checkout.path;
    let wanted = top.join(under.unwrap_or_default());
    let mut changes = comparison.changes()?;
    changes.retain(|change| top.join(&change.path).starts_with(&wanted));
    let mut text = format!(
        "{} has changed {}{} since {}.\n",
        comparison.checkout.branch.as_deref().unwrap_or("A detached HEAD"),
        counted(changes.len() as u64, "file"),
        under.map(|path| format!(" at {path:?}")).unwrap_or_default(),
        base.map_or("its last commit".into(), |base| format!("it left {base}")),
    );
    let mut left_out = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        let room = budget.saturating_sub(text.len());
        let mut bytes = Vec::new();
        if index < MAX_FILES {
            comparison.patch(&change.path)?.take(room as u64 + 1).read_to_end(&mut bytes)?;
        }
        if bytes.is_empty() {
            // Git prints nothing for an untracked repository, or an untracked link to a folder.
            bytes = format!("Changed, with no diff to show: {:?}\n", change.path).into();
        }
        let patch = String::from_utf8_lossy(&bytes);
        if index < MAX_FILES && patch.len() <= room {
            text += &patch;
        } else if changes.len() == 1 {
            text += &patch[..patch.floor_char_boundary(room)];
            return Ok(format!("{CUT_NOTE}: the end of this file's diff is left out.]\n{text}"));
        } else {
            left_out.push(change.path.as_path());
        }
    }
    Ok(if left_out.is_empty() { text } else { note(&left_out) + &text })
}

fn note(left_out: &[&Path]) -> String {
    format!(
        "{CUT_NOTE}: it leaves out {} ({}). Give a path to see one.]\n",
        counted(left_out.len() as u64, "file"),
        git::listed(left_out)
    )
}
