//! Starting a daemon on demand.

use std::ffi::OsString;
use std::io::Write;
use std::os::fd::{BorrowedFd, RawFd};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{env, fs, io};

use rustix::io::{FdFlags, fcntl_setfd};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use crate::home::cannot;
use crate::instance::acquired;
use crate::{Home, Instance};

/// Set for a daemon that was started on demand. It also tells a terminal's keeper not to kill the
/// process.
const ON_DEMAND_VARIABLE: &str = "SPECSMITH_DAEMON";
const START_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(3);
const LOG_LINES_SHOWN: usize = 5;

/// Whether a [`Launcher`] started this process.
pub fn started_on_demand() -> bool {
    env::var_os(ON_DEMAND_VARIABLE).is_some_and(|value| value == "1")
}

/// How to run this same program as the daemon, which must then claim its [`Instance`] and listen.
#[derive(Clone, Debug)]
pub struct Launcher {
    arguments: Vec<OsString>,
    variables: Vec<(OsString, Option<OsString>)>,
}

impl Launcher {
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { arguments: arguments.into_iter().map(Into::into).collect(), variables: Vec::new() }
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), Some(value.into())));
        self
    }

    pub fn env_remove(mut self, name: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), None));
        self
    }

    /// Returns once the home's daemon listens, starting it if there is none.
    pub async fn ensure_running(&self, home: &Home) -> io::Result<()> {
        timeout(START_TIMEOUT, self.start(home)).await.unwrap_or_else(|_| {
            Err(io::Error::other(format!(
                "The daemon did not open {} within {START_TIMEOUT:?}. See {}.",
                home.socket_path().display(),
                home.log_path().display()
            )))
        })
    }

    async fn start(&self, home: &Home) -> io::Result<()> {
        // Racing clients take turns, so the first starts a daemon and the rest find it.
        let _lock = lock_start(home).await?;
        let mut child: Option<Child> = None;
        while UnixStream::connect(home.socket_path()).await.is_err() {
            // A daemon that holds the lock and does not listen is starting or stopping.
            if !Instance::is_running(home)? {
                match child.as_mut().map(Child::try_wait).transpose()? {
                    None => child = Some(self.spawn(home)?),
                    Some(Some(status)) => return Err(failed_start(home, status)),
                    Some(None) => {}
                }
            }
            sleep(POLL).await;
        }
        if let Some(mut child) = child {
            // A long-lived client would otherwise keep a zombie of each daemon it started.
            tokio::spawn(async move { child.wait().await });
        }
        Ok(())
    }

    fn spawn(&self, home: &Home) -> io::Result<Child> {
        // The last log may tell why the last daemon died.
        let _ = fs::rename(home.log_path(), home.log_path().with_extension("log.old"));
        let log = home.open(&home.log_path())?;
        let program = own_program()?;
        let mut command = Command::new(&program);
        command.args(&self.arguments).env(ON_DEMAND_VARIABLE, "1").current_dir("/");
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        close_inherited_on_exec();
        command.spawn().map_err(cannot("start", program.as_ref()))
    }
}

/// Marks inherited file descriptors as close-on-exec. Otherwise the daemon would hold our caller's
/// pipes and locks for as long as it runs.
#[expect(unsafe_code, reason = "an inherited descriptor has no owner to borrow it from")]
fn close_inherited_on_exec() {
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<RawFd>().ok());
    for number in numbers.filter(|number| *number > 2) {
        // SAFETY: it is neither read, written nor closed. If another thread has closed it since,
        // the call fails, or sets a flag that all of our own descriptors have.
        let _ = fcntl_setfd(unsafe { BorrowedFd::borrow_raw(number) }, FdFlags::CLOEXEC);
    }
}

/// Waits for the lock that allows starting or stopping the home's daemon. It is held until the file
/// is closed.
pub(crate) async fn lock_start(home: &Home) -> io::Result<fs::File> {
    let lock = home.open(&home.path().join("start.lock"))?;
    while !acquired(lock.try_lock())? {
        sleep(POLL).await;
    }
    Ok(lock)
}

/// This program's path, without the " (deleted)" that Linux appends once an upgrade has replaced
/// the file.
pub(crate) fn own_program() -> io::Result<OsString> {
    let path = env::current_exe()?;
    let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
    Ok(replaced.map_or_else(|| path.clone().into(), OsString::from))
}

fn failed_start(home: &Home, status: ExitStatus) -> io::Error {
    let log = fs::read_to_string(home.log_path()).unwrap_or_default();
    // An empty log may mean that the disk is full, so try a write to get the real error.
    if log.is_empty()
        && let Err(error) = home.open(&home.log_path()).and_then(|mut log| writeln!(log))
    {
        return cannot("start a daemon in", home.path())(error);
    }
    let lines: Vec<_> = log.lines().collect();
    let last_lines = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join(" ");
    io::Error::other(format!(
        "The daemon did not start ({status}). {} says: {last_lines}",
        home.log_path().display()
    ))
}
