//! Finding the processes that a test's own commands started, in `/proc`.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process};
use specsmith_daemon::{Home, Instance};
use specsmith_testing::{wait_for, wait_until};

#[derive(Clone, Debug)]
struct Found {
    id: u32,
    parent: u32,
    name: String,
    /// Tells it from a later process with its id.
    started: u64,
}

/// Kills servers, and remembers all that ran under them. What is left of that is killed on drop.
#[derive(Default)]
pub struct Orphans(Mutex<Vec<Found>>);

impl Orphans {
    pub fn kill(&self, server: u32) {
        let mut tree = Vec::from_iter(find(server));
        let all: Vec<_> = ids().filter_map(find).collect();
        kill(server);
        let mut next = 0;
        while let Some(parent) = tree.get(next).map(|found| found.id) {
            tree.extend(all.iter().filter(|found| found.parent == parent).cloned());
            next += 1;
        }
        self.0.lock().unwrap().extend(tree.into_iter().skip(1));
    }

    /// Also waits for whatever works in `folder`, which may have started just as its server died.
    #[track_caller]
    pub fn assert_none(&self, product: &str, folder: &Path) {
        let watched = self.0.lock().unwrap().clone();
        assert!(!watched.is_empty(), "nothing ran under a server that was killed");
        let is_inside = |id: &u32| link(*id, "cwd").starts_with(folder);
        let inside: Vec<_> = ids().filter(is_inside).filter_map(find).collect();
        self.0.lock().unwrap().extend(inside.iter().cloned());
        for found in watched.iter().chain(&inside) {
            wait_until(&format!("the end of {found:?}"), || !found.is_alive());
        }
        println!("{product}: all {} processes under a killed server ended", watched.len());
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        let watched = self.0.get_mut().unwrap();
        watched.iter().filter(|found| found.is_alive()).for_each(|found| kill(found.id));
    }
}

impl Found {
    fn is_alive(&self) -> bool {
        find(self.id).is_some_and(|now| now.started == self.started)
    }
}

/// The daemon that was started on demand in `state`: it writes to the log there.
pub fn daemon_of(state: &Path) -> Option<u32> {
    let log = state.canonicalize().ok()?.join("daemon.log");
    // A client that was about to start another has renamed it.
    let is_log = |file: PathBuf| file.to_string_lossy().starts_with(&*log.to_string_lossy());
    let logging: Vec<_> = ids().filter(|id| is_log(link(*id, "fd/1"))).filter_map(find).collect();
    let is_fork = |found: &Found| logging.iter().any(|other| other.id == found.parent);
    logging.iter().find(|found| !is_fork(found)).map(|found| found.id)
}

/// Returns once it is gone, and has left its socket behind.
#[track_caller]
pub fn kill_daemon(state: &Path) {
    kill(wait_for("a daemon", || daemon_of(state)));
    let home = Home::new(state).unwrap();
    wait_until("the daemon's end", || {
        !Instance::is_running(&home).unwrap() && UnixStream::connect(home.socket_path()).is_err()
    });
    assert!(home.socket_path().exists());
}

/// A new folder under `root`, whose path is a little longer than `bytes`.
pub fn deep_folder(root: &Path, bytes: usize) -> PathBuf {
    let mut folder = root.to_owned();
    while folder.as_os_str().len() <= bytes {
        folder.push("ä long name");
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn kill(id: u32) {
    // It may have ended by itself.
    let _ = kill_process(Pid::from_raw(id.cast_signed()).unwrap(), Signal::KILL);
}

fn ids() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn link(id: u32, name: &str) -> PathBuf {
    fs::read_link(format!("/proc/{id}/{name}")).unwrap_or_default()
}

/// A zombie has ended, and only waits for a container's first process to notice.
fn find(id: u32) -> Option<Found> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<_> = fields.split(' ').collect();
    let (parent, started) = (fields[1].parse().ok()?, fields[19].parse().ok()?);
    (fields[0] != "Z").then(|| Found { id, parent, name: name.to_owned(), started })
}
