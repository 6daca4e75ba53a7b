//! Follows the links between a repository and its worktrees, which gitrepository-layout(5)
//! describes. Reading them costs a few system calls, where asking git costs a process.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Each of these files holds one path or reference.
const MAX_LINK_BYTES: u64 = 8192;

/// A repository's record of one linked worktree.
pub struct Link {
    /// The worktree's folder, which may be gone.
    pub folder: PathBuf,
    /// Where git keeps the worktree's own HEAD and index.
    pub git_dir: PathBuf,
}

pub fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Where git keeps the data of the checkout at `folder`.
pub fn git_dir(folder: &Path) -> Option<PathBuf> {
    let dot_git = folder.join(".git");
    if dot_git.is_dir() { Some(dot_git) } else { follow(folder, ".git", b"gitdir: ") }
}

/// Where git keeps what all checkouts of a repository share.
pub fn common_dir(folder: &Path) -> Option<PathBuf> {
    let own = git_dir(folder)?;
    follow(&own, "commondir", b"").unwrap_or(own).canonicalize().ok()
}

/// The [`common_dir`] of the repository that records `folder` as one of its linked worktrees.
pub fn linked_from(folder: &Path) -> Option<PathBuf> {
    let link = Link::at(follow(folder, ".git", b"gitdir: ")?)?;
    Some(link.git_dir.parent()?.parent()?.to_owned()).filter(|_| link.folder == folder)
}

/// The linked worktrees of the repository that has a checkout at `folder`.
pub fn links(folder: &Path) -> impl Iterator<Item = Link> + use<> {
    let records = common_dir(folder).and_then(|common| fs::read_dir(common.join("worktrees")).ok());
    records.into_iter().flatten().filter_map(|record| Link::at(record.ok()?.path()))
}

/// Whether the checkout whose data is in `git_dir` is on this branch. `None` if only git can tell,
/// as with references in a reftable.
pub fn is_on_branch(git_dir: &Path, branch: &str) -> Option<bool> {
    let head = read_line(&git_dir.join("HEAD"))?;
    let name = head.strip_prefix(b"ref: refs/heads/");
    (name != Some(b".invalid")).then(|| name == Some(branch.as_bytes()))
}

impl Link {
    fn at(git_dir: PathBuf) -> Option<Self> {
        let folder = follow(&git_dir, "gitdir", b"")?.parent()?.to_owned();
        Some(Self { folder, git_dir })
    }
}

/// The path that the file `name` holds after `prefix`. A relative one starts from `folder`.
fn follow(folder: &Path, name: &str, prefix: &[u8]) -> Option<PathBuf> {
    let line = read_line(&folder.join(name))?;
    let target = Path::new(OsStr::from_bytes(line.strip_prefix(prefix)?));
    if target.is_absolute() {
        Some(target.to_owned())
    } else {
        folder.join(target).canonicalize().ok()
    }
}

fn read_line(file: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(256);
    // Opening a pipe would wait for a writer.
    let file = file.is_file().then(|| File::open(file).ok())??;
    file.take(MAX_LINK_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes.trim_ascii_end().to_vec())
}
