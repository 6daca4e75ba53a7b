//! The branch that a worktree started from, and how far the two have moved apart.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::command::Git;
use crate::config::BASE_KEY;
use crate::{Checkout, Config, Error, Result, branch};

const MAX_CACHED: usize = 256;
/// How many of the base's commits are searched for a squashed copy of the branch.
const MAX_SQUASH_CANDIDATES: &str = "--max-count=200";

/// A branch's name, its commit and its base's commit.
type Pair = (Option<String>, String, String);

/// A cache of comparisons. Commits are immutable, so an entry never becomes stale.
static CACHE: Mutex<BTreeMap<Pair, Arc<Divergence>>> = Mutex::new(BTreeMap::new());

pub struct Base {
    /// As a person writes it, such as `main` or `origin/main`.
    pub name: String,
    commit: String,
}

pub struct Divergence {
    pub ahead: u64,
    pub behind: u64,
    /// The branch has commits of its own, and the base contains them all, perhaps squashed or
    /// rebased.
    pub is_merged: bool,
    /// The merge base of the branch and its base.
    pub(crate) merge_base: String,
    /// The files that the branch's commits have changed since the merge base.
    pub(crate) paths: Vec<PathBuf>,
}

impl Base {
    /// Finds a checkout's base: the branch recorded for it, if that still exists, and otherwise the
    /// main checkout's branch. The main checkout has no base. `all` lists every checkout.
    pub fn of(
        repository: &Path,
        checkout: &Checkout,
        all: &[Checkout],
        config: &Config,
    ) -> Result<Option<Self>> {
        if checkout.is_main {
            return Ok(None);
        }
        let reference_of = |one: &Checkout| Some(format!("refs/heads/{}", one.branch.as_ref()?));
        let recorded = checkout.branch.as_deref().and_then(|branch| config.base_of(branch));
        for reference in
            recorded.map(str::to_owned).into_iter().chain(all.first().and_then(reference_of))
        {
            let commit = match all.iter().find(|one| reference_of(one).as_ref() == Some(&reference))
            {
                Some(holder) => holder.head.clone(),
                None => branch::commit_of(repository, &reference)?,
            };
            if let Some(commit) = commit {
                let name = reference.splitn(3, '/').last().unwrap_or_default().to_owned();
                return Ok(Some(Self { name, commit }));
            }
        }
        Ok(None)
    }

    /// Notes that `branch` started from `start`, or from the current branch if that names no reference.
    pub(crate) fn record(repository: &Path, branch: &str, start: Option<&str>) -> Result<()> {
        for name in start.into_iter().chain(["HEAD"]) {
            let resolve = [
                "rev-parse",
                "--verify",
                "--quiet",
                "--symbolic-full-name",
                "--end-of-options",
                name,
            ];
            let reference = Git::read_only(repository).answer(&resolve)?.unwrap_or_default();
            if reference.starts_with("refs/") && reference != format!("refs/heads/{branch}") {
                let key = format!("branch.{branch}.{BASE_KEY}");
                return Git::read_only(repository).run(&["config", &key, &reference]).map(drop);
            }
        }
        Ok(())
    }

    /// `None` if the checkout shares no commit with this base.
    pub fn divergence(
        &self,
        repository: &Path,
        checkout: &Checkout,
    ) -> Result<Option<Arc<Divergence>>> {
        let Some(head) = &checkout.head else { return Ok(None) };
        let pair = (checkout.branch.clone(), head.clone(), self.commit.clone());
        let cached = CACHE.lock().get(&pair).cloned();
        let Some(found) =
            cached.map_or_else(|| compare(repository, &pair), |cached| Ok(Some(cached)))?
        else {
            return Ok(None);
        };
        let mut cached = CACHE.lock();
        if cached.len() >= MAX_CACHED && !cached.contains_key(&pair) {
            cached.clear();
        }
        cached.insert(pair, Arc::clone(&found));
        Ok(Some(found))
    }
}

fn compare(repository: &Path, (branch, head, base): &Pair) -> Result<Option<Arc<Divergence>>> {
    let git = || Git::read_only(repository);
    let (mut merge_base, mut behind, mut ahead) = (head.clone(), 0, 0);
    if head != base {
        let Some(common) = git().answer(&["merge-base", head, base])? else { return Ok(None) };
        let counts =
            git().answer(&["rev-list", "--left-right", "--count", &format!("{base}...{head}")])?;
        let counts = counts.and_then(|line| {
            let (left, right) = line.split_once('\t')?;
            left.parse().ok().zip(right.parse().ok())
        });
        (behind, ahead) =
            counts.ok_or_else(|| Error::failed_in(repository, "it counted no commits."))?;
        merge_base = common;
    }
    let mut found = Divergence { ahead, behind, is_merged: false, merge_base, paths: Vec::new() };
    if ahead == 0 {
        found.is_merged =
            branch.as_ref().map_or(Ok(false), |branch| has_committed(repository, branch))?;
    } else {
        let list = ["diff-tree", "-r", "--name-only", "-z", &found.merge_base, head];
        found.paths = git().records(&list, |path| Some(OsStr::from_bytes(path).into()))?;
        found.is_merged = behind > 0
            && (is_rebased(repository, head, base)?
                || is_squashed(repository, head, base, &found)?);
    }
    Ok(Some(Arc::new(found)))
}

/// Whether the branch ever had a commit of its own. Only the reflog distinguishes a merged branch
/// from one that never had any.
fn has_committed(repository: &Path, branch: &str) -> Result<bool> {
    let log = [
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "-z",
        "--format=%gs",
        &format!("refs/heads/{branch}"),
        "--",
    ];
    let makes_commit = |entry: &[u8]| {
        ["commit", "cherry-pick", "revert", "am"]
            .iter()
            .any(|verb| entry.starts_with(verb.as_bytes()))
            .then_some(())
    };
    Ok(!Git::read_only(repository).records(&log, makes_commit)?.is_empty())
}

/// Whether each of the branch's commits has a commit with the same patch on the base.
fn is_rebased(repository: &Path, head: &str, base: &str) -> Result<bool> {
    let missing =
        ["rev-list", "--cherry-pick", "--right-only", "--max-count=1", &format!("{base}...{head}")];
    Ok(Git::read_only(repository).run(&missing)?.is_empty())
}

/// Whether one commit on the base makes the same change as all the branch's commits together.
fn is_squashed(repository: &Path, head: &str, base: &str, found: &Divergence) -> Result<bool> {
    let git = || Git::read_only(repository);
    let Some(path) = found.paths.first() else { return Ok(false) };
    let range = format!("{}..{base}", found.merge_base);
    let list =
        ["--literal-pathspecs", "rev-list", "--no-merges", MAX_SQUASH_CANDIDATES, &range, "--"]
            .map(Path::new);
    let candidates = git().output(&[&list[..], &[path]].concat())?;
    if candidates.metadata()?.len() == 0 {
        return Ok(false);
    }
    let patch_ids = |patches| -> Result<Vec<String>> {
        let lines = git().with_stdin(patches).run(&["patch-id", "--stable"])?;
        let lines = String::from_utf8_lossy(&lines);
        Ok(lines.lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect())
    };
    let own =
        patch_ids(git().output(&["diff-tree", "-p", "--full-index", &found.merge_base, head])?)?;
    let theirs = patch_ids(git().with_stdin(candidates).output(&[
        "diff-tree",
        "-p",
        "--full-index",
        "--stdin",
    ])?)?;
    Ok(own.first().is_some_and(|id| theirs.contains(id)))
}
