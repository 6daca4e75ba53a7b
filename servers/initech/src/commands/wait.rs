//! `initech wait`

use std::time::{Duration, Instant};

use initech_core::WAIT_CUT_SHORT;
use initech_core::api::{Activity, AgentStatus, tool};
use serde_json::json;
use specsmith_mcp::cli::block_on;
use specsmith_mcp::{Error, Result};

use crate::client::FleetClient;

/// How long one call waits. A reply that comes sooner means that the agent has settled.
const ROUND: Duration = Duration::from_secs(30);

pub fn run(client: &FleetClient, agent: &str, timeout: Option<Duration>) -> Result<()> {
    let status = block_on(settled(client, agent, timeout.unwrap_or(Duration::MAX)))??;
    let failure = match (status.activity, status.problem, status.undelivered) {
        (Activity::Dead, problem, _) => format!("is dead: {}", problem.unwrap_or_default()),
        (Activity::Waiting, ..) => {
            format!("needs a person: {}", status.waiting_on.unwrap_or_default())
        }
        (_, Some(problem), _) => format!("has stopped: {problem}"),
        (_, _, Some(reports)) => format!("missed a message. {}", reports.join(". ")),
        (_, None, None) => return Ok(()),
    };
    Err(Error::new(format!("{agent} {failure}\nSee its screen with `initech peek {agent}`.")))
}

async fn settled(client: &FleetClient, agent: &str, timeout: Duration) -> Result<AgentStatus> {
    let began = Instant::now();
    loop {
        let left = timeout.saturating_sub(began.elapsed());
        // Wait at least a second, so that an early reply can show that the agent has already
        // settled.
        let round = Duration::from_secs(left.as_secs().clamp(1, ROUND.as_secs()));
        let arguments = json!({"wait_for": [agent], "timeout": format!("{}s", round.as_secs())});
        let asked = Instant::now();
        let reply = client.call(tool::INITECH_STATUS, arguments).await?;
        if reply.is_error && reply.text == WAIT_CUT_SHORT {
            continue;
        }
        if reply.is_error {
            return Err(Error::new(reply.text));
        }
        let all: Vec<AgentStatus> = serde_json::from_str(&reply.text)?;
        let status = all.into_iter().find(|status| status.name == agent);
        let status = status.ok_or_else(|| Error::new(format!("{agent} was removed.")))?;
        if asked.elapsed() < round && status.activity != Activity::Running {
            return Ok(status);
        }
        if began.elapsed() >= timeout {
            let held = status.waiting_on.map(|why| format!(": {why}")).unwrap_or_default();
            let timeout = humantime::format_duration(timeout);
            return Err(Error::new(format!("{agent} has not finished after {timeout}{held}.")));
        }
    }
}
