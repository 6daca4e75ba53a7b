//! What a checkout has changed since it left its base, with its uncommitted work.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::status::{NO_SUBMODULES, uncommitted};
use crate::{Checkout, Config, Divergence, Result};

/// A larger untracked file is listed without a count of its lines.
const MAX_COUNTED_BYTES: u64 = 1 << 20;
/// Without these flags, git could run a command from the repository's configuration.
const NO_DRIVERS: [&str; 2] = ["--no-ext-diff", "--no-textconv"];

/// Compares a checkout's files with one commit. It runs none of the repository's code.
pub struct Comparison<'a> {
    pub checkout: &'a Checkout,
    pub config: &'a Config,
    /// Without a base, only uncommitted work counts.
    pub divergence: Option<&'a Divergence>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Added,
    Modified,
    Deleted,
    Untracked,
}

pub struct Change {
    pub path: PathBuf,
    pub kind: Kind,
    lines: Option<(u64, u64)>,
}

pub struct Summary {
    pub is_dirty: bool,
    pub changed_files: u64,
}

impl Change {
    /// How many lines were added and removed, unless the file is binary or too large to count.
    pub fn lines(&self, folder: &Path) -> Option<(u64, u64)> {
        if self.kind != Kind::Untracked {
            return self.lines;
        }
        let file = folder.join(&self.path);
        file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_COUNTED_BYTES)?;
        let bytes = std::fs::read(file).ok().filter(|bytes| !bytes.contains(&0))?;
        Some((bytes.split_inclusive(|byte| *byte == b'\n').count() as u64, 0))
    }
}

/// Whether a file's changes are committed, uncommitted or both.
#[derive(Default)]
struct ChangeSources {
    in_commits: bool,
    /// Its two letters in `git status`.
    uncommitted: Option<[u8; 2]>,
}

impl ChangeSources {
    /// Whether uncommitted work might have undone the committed change.
    fn may_cancel(&self) -> bool {
        self.in_commits && self.uncommitted.is_some()
    }
}

impl Comparison<'_> {
    /// Usually costs one run of git.
    pub fn summary(&self) -> Result<Summary> {
        let candidates = self.candidates()?;
        let is_dirty = candidates.values().any(|sources| sources.uncommitted.is_some());
        let count = match candidates.values().any(ChangeSources::may_cancel) {
            true => self.describe(candidates)?.len(),
            false => candidates.len(),
        };
        Ok(Summary { is_dirty, changed_files: count as u64 })
    }

    /// In order of path. A renamed file is a deleted one and an added one.
    pub fn changes(&self) -> Result<Vec<Change>> {
        self.describe(self.candidates()?)
    }

    /// The unified diff of one file, in a temporary file that is empty if nothing has changed.
    pub fn patch(&self, path: &Path) -> Result<File> {
        let git = || self.config.read_only(&self.checkout.path).set("core.quotePath", "false");
        let with_path = |words: &[&[&str]]| -> Vec<PathBuf> {
            let words = words.concat().into_iter().map(PathBuf::from);
            ["--literal-pathspecs".into()].into_iter().chain(words).chain([path.into()]).collect()
        };
        let untracked = with_path(&[&["ls-files", "--others", "--exclude-standard", "-z", "--"]]);
        if git().run(&untracked)?.strip_suffix(b"\0") == Some(path.as_os_str().as_bytes()) {
            let prefixes = ["--src-prefix=a/", "--dst-prefix=b/"];
            let diff = with_path(&[
                &["diff", "--no-index", "--no-color"],
                &prefixes,
                &NO_DRIVERS,
                &["--", "/dev/null"],
            ]);
            return git().differing().output(&diff);
        }
        git().output(&with_path(&[
            &["diff-index", "-p", NO_SUBMODULES],
            &NO_DRIVERS,
            &[&self.commit()?, "--"],
        ]))
    }

    /// What the files are compared with. Before the first commit, that is the empty tree.
    fn commit(&self) -> Result<String> {
        match self
            .divergence
            .map(|divergence| &divergence.merge_base)
            .or(self.checkout.head.as_ref())
        {
            Some(commit) => Ok(commit.clone()),
            None => {
                let empty = ["hash-object", "-t", "tree", "--stdin"];
                Ok(self.config.read_only(&self.checkout.path).answer(&empty)?.unwrap_or_default())
            }
        }
    }

    fn candidates(&self) -> Result<BTreeMap<PathBuf, ChangeSources>> {
        let mut found = BTreeMap::<_, ChangeSources>::new();
        for path in self.divergence.iter().flat_map(|divergence| &divergence.paths) {
            found.entry(path.clone()).or_default().in_commits = true;
        }
        for record in uncommitted(&self.checkout.path, self.config)? {
            found.entry(record.path).or_default().uncommitted = Some(record.code);
        }
        Ok(found)
    }

    fn describe(&self, candidates: BTreeMap<PathBuf, ChangeSources>) -> Result<Vec<Change>> {
        let commit = self.commit()?;
        let diff = [
            &["diff-index", "--raw", "--numstat", "-z", NO_SUBMODULES][..],
            &NO_DRIVERS,
            &[&commit, "--"],
        ]
        .concat();
        let records = self
            .config
            .read_only(&self.checkout.path)
            .records(&diff, |record| Some(record.to_vec()))?;
        // First come pairs of a status and a path, then a record of counts for each file that differs.
        let (mut kinds, mut counts, mut records) =
            (BTreeMap::new(), BTreeMap::new(), records.iter());
        let as_path = |bytes| Path::new(OsStr::from_bytes(bytes));
        while let Some(record) = records.next() {
            if let [b':', .., letter] = record[..] {
                kinds.extend(records.next().map(|path| (as_path(path), letter)));
            } else if let [added, removed, path] =
                record.splitn(3, |byte| *byte == b'\t').collect::<Vec<_>>()[..]
            {
                let number = |digits| str::from_utf8(digits).ok()?.parse().ok();
                counts.insert(as_path(path), number(added).zip(number(removed)));
            }
        }
        let describe = |(path, sources): (PathBuf, ChangeSources)| {
            let lines = counts.get(&*path).copied();
            let kind = match kinds.get(&*path) {
                _ if sources.uncommitted == Some(*b"??") => Kind::Untracked,
                _ if sources.may_cancel() && lines.is_none() => return None,
                Some(b'A') => Kind::Added,
                Some(b'D') => Kind::Deleted,
                _ => Kind::Modified,
            };
            Some(Change { path, kind, lines: lines.flatten() })
        };
        Ok(candidates.into_iter().filter_map(describe).collect())
    }
}
