//! What a checkout holds that its commits do not. Every call blocks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use specsmith_mcp::Result;

use super::git::Git;
use super::{Checkout, is_repository};
use crate::api::ErrorCode;
use crate::budget;
use crate::origin::shown;

/// Each record is two letters, a space and a path as it is, whatever the user has configured.
const STATUS: [&str; 5] =
    ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
/// Entering a submodule, git would run the filters of its own configuration.
const NO_SUBMODULES: &str = "--ignore-submodules=dirty";
const SUBMODULE_MODE: &str = "160000";
/// While one of these is in git's folder, changes may be set aside beside it.
const UNFINISHED: [&str; 3] = ["rebase-merge", "rebase-apply", "MERGE_HEAD"];
const MOST_PATHS_IN_COMMAND: usize = 200;

/// Runs none of the repository's code, nor any of a submodule's.
pub fn is_dirty(folder: &Path) -> Result<bool> {
    if !status(Git::question(folder).without_filters()?, &[NO_SUBMODULES])?.is_empty() {
        return Ok(true);
    }
    for submodule in submodules(folder)? {
        if is_dirty(&submodule)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The ignored files and folders, as a list in words.
pub fn ignored(folder: &Path) -> Result<Option<String>> {
    let found = status(Git::question(folder).without_filters()?, &[NO_SUBMODULES, "--ignored"])?;
    let names: Vec<_> = found.iter().filter_map(|record| record.strip_prefix("!! ")).collect();
    Ok((!names.is_empty()).then(|| listed(&names)))
}

/// Refuses if deleting the checkout would lose work.
pub fn check_saved(checkout: &Checkout) -> Result<()> {
    let mut unsaved = if checkout.path.exists() { work_in(&checkout.path)? } else { None };
    if let (None, Some(commit)) = (&unsaved, &checkout.detached_at) {
        let holders = ["for-each-ref", "--count=1", "--contains", commit];
        let is_adrift = Git::question(checkout.project.path.as_ref()).run(&holders)?.is_empty();
        unsaved =
            is_adrift.then(|| "commits on no branch. Keep them with git switch -c NAME".into());
    }
    let Some(unsaved) = unsaved else { return Ok(()) };
    Err(ErrorCode::WorktreeDirty.error(format!(
        "{} was kept. It has {unsaved}, or set force to discard them.",
        shown(&checkout.path)
    )))
}

/// What would be lost, and how to keep it.
fn work_in(folder: &Path) -> Result<Option<String>> {
    let changes = status(Git::change(folder), &["--ignore-submodules=none"])?;
    let files: Vec<_> = changes.iter().filter_map(|record| record.get(3..)).collect();
    if !files.is_empty() {
        return Ok(Some(format!("uncommitted changes ({}). Commit or stash them", listed(&files))));
    }
    let hidden = hidden_changes(folder)?;
    if !hidden.is_empty() {
        return Ok(Some(format!(
            "changes that skip-worktree or assume-unchanged hides ({}). Copy and restore them",
            listed(&hidden)
        )));
    }
    let unused = filled_submodule_folders(folder)?;
    if !unused.is_empty() {
        return Ok(Some(format!(
            "files in the folder of a submodule that is not checked out ({}). Move them",
            listed(&unused)
        )));
    }
    let data = Git::question(folder).run(&["rev-parse", "--absolute-git-dir"])?;
    let data = Path::new(OsStr::from_bytes(data.trim_ascii_end()));
    let work = if UNFINISHED.iter().any(|name| data.join(name).exists()) {
        Some("the changes of an unfinished rebase or merge. Finish or abort that")
    } else if data.join("modules").exists() || !submodules(folder)?.is_empty() {
        Some("submodules, whose own commits would go with it. Leave it while any is not pushed")
    } else {
        None
    };
    Ok(work.map(str::to_owned))
}

fn status(git: Git, options: &[&str]) -> Result<Vec<String>> {
    git.records(&[&STATUS, options].concat(), |record| Some(String::from_utf8_lossy(record).into()))
}

/// The folders of those that are checked out. None is behind a symlink, which could lead back here.
fn submodules(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = folder.canonicalize()?;
    let all = tracked(&folder, |file| file.mode == SUBMODULE_MODE)?;
    let is_there =
        |path: &PathBuf| is_repository(path) && path.canonicalize().is_ok_and(|real| real == *path);
    Ok(all.iter().map(|file| folder.join(&file.path)).filter(is_there).collect())
}

/// Git never looks into these, and would delete what they hold.
fn filled_submodule_folders(folder: &Path) -> Result<Vec<String>> {
    let is_filled = |path: &Path| {
        !is_repository(path) && path.read_dir().is_ok_and(|mut in_it| in_it.next().is_some())
    };
    let filled =
        tracked(folder, |file| file.mode == SUBMODULE_MODE && is_filled(&folder.join(&file.path)))?;
    Ok(filled.iter().map(|file| file.path.display().to_string()).collect())
}

/// The edited files that git was told not to look at. Its own check would let them be deleted.
fn hidden_changes(folder: &Path) -> Result<Vec<String>> {
    let is_file = |path: &Path| folder.join(path).symlink_metadata().is_ok_and(|it| it.is_file());
    let hidden = tracked(folder, |file| file.is_hidden && is_file(&file.path))?;
    let mut changed = Vec::new();
    for files in hidden.chunks(MOST_PATHS_IN_COMMAND) {
        let mut arguments = vec![Path::new("hash-object"), Path::new("--")];
        arguments.extend(files.iter().map(|file| &*file.path));
        let objects = Git::change(folder).run(&arguments)?;
        for (file, object) in files.iter().zip(String::from_utf8_lossy(&objects).lines()) {
            changed.extend((file.object != object).then(|| file.path.display().to_string()));
        }
    }
    Ok(changed)
}

/// An entry of git's index.
struct Tracked {
    is_hidden: bool,
    mode: String,
    object: String,
    path: PathBuf,
}

fn tracked(folder: &Path, is_wanted: impl Fn(&Tracked) -> bool) -> Result<Vec<Tracked>> {
    Git::question(folder).records(&["ls-files", "-v", "--stage", "--sparse", "-z"], |record| {
        let (fields, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
        let mut fields = str::from_utf8(fields).ok()?.split(' ');
        let file = Tracked {
            is_hidden: matches!(fields.next()?, "S" | "s" | "h"),
            mode: fields.next()?.to_owned(),
            object: fields.next()?.to_owned(),
            path: OsStr::from_bytes(&path[1..]).into(),
        };
        is_wanted(&file).then_some(file)
    })
}

fn listed(names: &[impl std::borrow::Borrow<str>]) -> String {
    let all = names.join(", ");
    match budget::abridged(&all, 1000) {
        cut if cut != all => format!("{cut} {} in all", names.len()),
        whole => whole,
    }
}
