//! `initech down`, which ends every agent whether or not a daemon runs.

use std::time::{Duration, Instant};

use initech_core::api::tool;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use specsmith_daemon::{Failure, Instance, Record};
use specsmith_mcp::{Error, Reply, Result, Via};
use tokio::net::UnixStream;
use tokio::time::sleep;

use crate::client::FleetClient;
use crate::project::{Project, RunningFleet};

const QUIT_TIMEOUT: Duration = Duration::from_secs(60);
const STOPPED: &str = "Every agent has stopped.";
const POLL: Duration = Duration::from_millis(10);

/// Returns only once the daemon and every agent have exited, so that `initech down && initech`
/// finds the project and the port free.
pub async fn run(fleet: &FleetClient, project: &Project) -> Result<Reply> {
    if !project.is_up()? && !RunningFleet::exists(project) {
        return Err(fleet.absent());
    }
    let (began, mut reply) = (Instant::now(), None);
    // Holding the instance lock stops a window or a command from starting a new daemon meanwhile.
    let _instance = loop {
        if let Some(instance) = Instance::claim(&project.home)? {
            break instance;
        }
        if reply.is_none() {
            match fleet.client.call(tool::DOWN, json!({}), Via::Cli).await {
                Ok(answer) if answer.is_error => return Ok(answer),
                Ok(answer) => reply = Some(answer),
                Err(Failure::VersionMismatch { .. }) => {
                    terminate(project).await?;
                    reply = Some(Reply::text(STOPPED));
                }
                // The daemon is starting, ending or stuck.
                Err(_) => {}
            }
        }
        pause(began).await?;
    };
    RunningFleet::forget(&project.home)?;
    project.keepers().end_all()?;
    Ok(reply.unwrap_or_else(|| Reply::text(STOPPED)))
}

pub async fn wait_until_gone(project: &Project) -> Result<()> {
    let began = Instant::now();
    while project.has_daemon()? && !RunningFleet::exists(project) {
        pause(began).await?;
    }
    Ok(())
}

/// Stops a daemon of another version with SIGTERM, on which every release stops its fleet.
async fn terminate(project: &Project) -> Result<()> {
    let daemon = UnixStream::connect(project.home.socket_path()).await?.peer_cred()?.pid();
    let daemon = daemon.and_then(Pid::from_raw);
    Ok(daemon.map_or(Ok(()), |daemon| kill_process(daemon, Signal::TERM))?)
}

async fn pause(began: Instant) -> Result<()> {
    if began.elapsed() > QUIT_TIMEOUT {
        return Err(Error::new("initech was asked to quit but still runs. Look at its log."));
    }
    sleep(POLL).await;
    Ok(())
}
