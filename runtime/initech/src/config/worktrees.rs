//! Where the agents' worktrees go, and the folder within each in which its agent starts.

use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use ring::digest::{SHA256, digest};

/// Where one project's worktrees are.
#[derive(Clone, Debug)]
pub struct Worktrees {
    repository: PathBuf,
    folder: PathBuf,
}

/// Where one agent's worktree is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorktreePlan {
    /// The root of the user's own checkout.
    pub repository: PathBuf,
    pub folder: PathBuf,
    /// The agent's working directory, relative to the root of the worktree.
    pub start: PathBuf,
}

impl Worktrees {
    /// Locates the worktrees of the project whose config is in the folder `project`. An error holds
    /// the cause and a suggested fix.
    pub fn of(project: &Path, root: &Path) -> Result<Self, (String, &'static str)> {
        let repository = repository_of(root).ok_or_else(|| {
            let cause = format!("{} is not in a git repository", root.display());
            (cause, "run `git init` there and commit, or remove `worktrees`")
        })?;
        let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")));
        let data = data.map(|data| resolved(&data)).filter(|data| !data.starts_with(&repository));
        let data = data.ok_or_else(|| {
            let cause = format!("worktrees need a folder outside {}", repository.display());
            (cause, "set XDG_DATA_HOME to one, or remove `worktrees`")
        })?;
        // Two projects may have the same name.
        let project = resolved(project);
        let hash = digest(&SHA256, project.as_os_str().as_bytes());
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        let name = format!(
            "{}-{}",
            &name[..name.floor_char_boundary(64)],
            hex::encode(&hash.as_ref()[..4])
        );
        Ok(Self { repository, folder: resolved(&data.join("initech/worktrees").join(name)) })
    }

    /// `None` if `dir` is not in the project's repository.
    pub(super) fn plan(&self, agent: &str, dir: &Path) -> Option<WorktreePlan> {
        let dir = resolved(dir);
        let start = dir.strip_prefix(&self.repository).ok()?;
        let is_inside = repository_of(&dir)? == self.repository
            && !start.components().any(|part| part == Component::ParentDir);
        is_inside.then(|| WorktreePlan {
            repository: self.repository.clone(),
            folder: self.folder.join(agent),
            start: start.to_owned(),
        })
    }
}

fn repository_of(folder: &Path) -> Option<PathBuf> {
    resolved(folder).ancestors().find(|up| specsmith_git::is_repository(up)).map(Path::to_owned)
}

/// Resolves symbolic links, as git does when it records a path. The last components need not exist
/// yet.
fn resolved(path: &Path) -> PathBuf {
    let resolve = |up: &Path| {
        let mut real = up.canonicalize().ok()?;
        real.extend(path.strip_prefix(up).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}
