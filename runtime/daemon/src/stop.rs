//! Stopping a home's daemon, whatever its version.

use std::io;
use std::time::Duration;

use http_body_util::Full;
use hyper::Request;
use hyper::header::HOST;
use rustix::process::{Pid, Signal, kill_process};
use tokio::time::{sleep, timeout};

use crate::connection::Connection;
use crate::instance::LOCK;
use crate::launcher::lock_start;
use crate::{Home, Instance, wire};

/// How long a daemon gets to stop by itself, and then again to exit after it is killed.
const GRACE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(5);

/// Stops the home's daemon and waits until it is gone. Returns whether there was one.
pub async fn stop(home: &Home) -> io::Result<bool> {
    if !Instance::is_running(home)? {
        return Ok(false);
    }
    // While we hold the start lock, no client can start a new daemon, which we would mistake for
    // this one.
    let _lock = timeout(GRACE, lock_start(home)).await;
    let mut process = None;
    if let Ok(gone) = timeout(GRACE, ask_until_gone(home, &mut process)).await {
        return gone.map(|()| true);
    }
    let stuck = || {
        let lock = home.path().join(LOCK);
        let lock = lock.display();
        io::Error::other(format!("The daemon does not stop. End the process that holds {lock}."))
    };
    kill_process(process.ok_or_else(stuck)?, Signal::KILL)?;
    timeout(GRACE, ask_until_gone(home, &mut None)).await.map_err(|_| stuck())?.map(|()| true)
}

/// Asks the daemon to stop, and waits until it has. Sets `process` to the id of the process that
/// listens on the socket, as the kernel reports it.
async fn ask_until_gone(home: &Home, process: &mut Option<Pid>) -> io::Result<()> {
    let mut asked = false;
    while Instance::is_running(home)? {
        if !asked && let Ok(mut connection) = Connection::local(home).await {
            *process = connection.peer.and_then(Pid::from_raw);
            let request = Request::post(wire::STOP).header(HOST, "localhost").body(Full::default());
            asked = connection.exchange(request.map_err(io::Error::other)?).await.is_ok();
        }
        sleep(POLL).await;
    }
    Ok(())
}
