//! Makes an agent's worktree, or finds the one that it had.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;

use parking_lot::Mutex;
use specsmith_git::worktree::{self, Added};
use specsmith_git::{self as git, layout};

use super::Worktree;
use crate::config::WorktreePlan;

/// Two runs of `git worktree add` at once would contend for the repository's locks.
static CREATING: Mutex<()> = Mutex::new(());

impl Worktree {
    /// Creates the worktree. An existing one is left as it is, on whatever branch the agent chose.
    /// Blocks.
    pub fn create(&self, agent: &str) -> Result<(), String> {
        let WorktreePlan { repository, folder, .. } = &self.plan;
        let owner = layout::linked_from(folder);
        if owner.is_some() && owner == layout::common_dir(repository) {
            return Ok(());
        }
        let _creating = CREATING.lock();
        self.add(agent).map_err(|error| {
            format!("its worktree was not made. {}", error.to_string().trim_end_matches('.'))
        })
    }

    fn add(&self, agent: &str) -> git::Result<()> {
        let WorktreePlan { repository, folder, .. } = &self.plan;
        let (from, to) = (repository.display(), folder.display());
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(git::Error::Failed(format!(
                "{to} holds files, and is not a worktree of {from}. Move it away"
            )));
        }
        let all = git::checkouts(repository)?;
        if all.iter().any(|one| one.path == *repository && one.head.is_none()) {
            return Err(git::Error::Failed(format!("{from} has no commit yet. Make a first one")));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(folder.parent().unwrap_or(folder))?;
        // If only the folder was deleted, git still knows which branch it had.
        let earlier = all.iter().find(|one| one.path == *folder).and_then(|it| it.branch.clone());
        let numbered = (2..).map(|number| format!("initech/{agent}-{number}"));
        for branch in earlier.into_iter().chain([format!("initech/{agent}")]).chain(numbered) {
            match worktree::add(repository, &branch, None, |_| folder.clone())? {
                Added::Held(holder) => self.log.add(format!(
                    "{branch} is checked out in {}, so {agent} gets another branch",
                    holder.path.display()
                )),
                Added::Made { problem, .. } => {
                    self.log.add(format!("{agent} works on {branch} in {to}"));
                    problem.inspect(|problem| self.log.add(format!("{agent}: {problem}")));
                    break;
                }
            }
        }
        Ok(())
    }
}
