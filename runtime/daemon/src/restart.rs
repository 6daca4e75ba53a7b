//! Replacing a daemon with another program, in the same process.
//!
//! The daemon runs the new program with its own arguments and environment. It therefore keeps its
//! settings, and a service manager or a terminal that started it sees no change.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::HOST;
use hyper::{Method, Request, StatusCode};
use tokio::time::{sleep, timeout};

use crate::connection::Connection;
use crate::home::cannot;
use crate::launcher::{lock_start, own_program};
use crate::wire::{self, Greeting, RestartBody};
use crate::{Home, Instance};

/// Longer than a daemon takes to finish its calls and its successor to start.
const RESTART_TIMEOUT: Duration = Duration::from_secs(45);
/// How long the home may be without a daemon during a restart. After that, the new program is taken
/// to have failed.
const MAX_DOWNTIME: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(3);

/// The outcome of [`restart`].
pub enum Restart {
    Done(Greeting),
    NotRunning,
    /// The daemon cannot restart, as one of release 0.1.0 cannot.
    Refused(Greeting),
}

/// Replaces the home's daemon with this program, and returns once that answers.
pub async fn restart(home: &Home) -> io::Result<Restart> {
    restart_if(home, None).await
}

/// With `version`, only a daemon of that version is replaced, and only if that interrupts nothing.
pub async fn restart_if(home: &Home, version: Option<String>) -> io::Result<Restart> {
    if !Instance::is_running(home)? {
        return Ok(Restart::NotRunning);
    }
    let attempt = async {
        // While we hold the start lock, other clients wait instead of starting a daemon of their
        // own.
        let _lock = lock_start(home).await?;
        let Some(old) = greeting(home, None, Duration::ZERO).await? else {
            return Ok(Restart::NotRunning);
        };
        let body = serde_json::to_vec(&RestartBody { program: own_program()?, version })?;
        if ask(home, Method::POST, wire::RESTART, body).await?.0 != StatusCode::ACCEPTED {
            return Ok(Restart::Refused(old));
        }
        let new = greeting(home, Some(old.instance), MAX_DOWNTIME).await?;
        new.map(Restart::Done).ok_or_else(|| restart_error(home, "The new daemon did not start"))
    };
    let late = |_| {
        Err(restart_error(home, &format!("The daemon did not restart within {RESTART_TIMEOUT:?}")))
    };
    timeout(RESTART_TIMEOUT, attempt).await.unwrap_or_else(late)
}

/// Whether release `theirs` came before `ours`. A version that does not parse is not older.
pub fn is_older(theirs: &str, ours: &str) -> bool {
    let parse = |text| semver::Version::parse(text).ok();
    parse(theirs).zip(parse(ours)).is_some_and(|(theirs, ours)| theirs < ours)
}

/// Replaces this process with `program`, which a [`restart`] named. Call it once the [`Instance`]
/// has been dropped.
pub fn become_successor(program: OsString) -> io::Error {
    let error = Command::new(&program).args(std::env::args_os().skip(1)).exec();
    cannot("restart as", program.as_ref())(error)
}

/// Waits for a greeting from a daemon other than `former`. Returns `None` once the home has been
/// without a daemon for `max_downtime`.
async fn greeting(
    home: &Home,
    former: Option<u64>,
    max_downtime: Duration,
) -> io::Result<Option<Greeting>> {
    let mut last_seen = Instant::now();
    loop {
        if let Ok((_, body)) = ask(home, Method::GET, wire::GREET, Vec::new()).await
            && let Ok(greeting) = serde_json::from_slice::<Greeting>(&body)
            && Some(greeting.instance) != former
        {
            return Ok(Some(greeting));
        }
        if Instance::is_running(home)? {
            last_seen = Instant::now();
        } else if last_seen.elapsed() >= max_downtime {
            return Ok(None);
        }
        sleep(POLL).await;
    }
}

async fn ask(
    home: &Home,
    method: Method,
    path: &str,
    body: Vec<u8>,
) -> io::Result<(StatusCode, Bytes)> {
    let request = Request::builder().method(method).uri(path).header(HOST, "localhost");
    let request = request.body(Full::from(body)).map_err(io::Error::other)?;
    Connection::local(home).await?.exchange(request).await
}

fn restart_error(home: &Home, what: &str) -> io::Error {
    let log = home.log_path();
    io::Error::other(format!("{what}. See {}, or the output of `serve`.", log.display()))
}
