//! Start-up, round trip and memory of a server on stdio.

mod servers;

use std::process::Command;
use std::time::Instant;

use serde_json::json;

use self::servers::{Server, Servers};
use crate::client::Client;
use crate::row::{Row, Unit};
use crate::series::{Series, interleave, median_seconds, quantile};
use crate::setup::Setup;
use crate::{Job, Result, ensure, process};

pub const JOBS: &[Job] =
    &[("spawn", spawn), ("round-trip", round_trip), ("memory", memory), ("listing", listing)];

fn spawn(setup: &Setup) -> Result<Vec<Row>> {
    let servers = Servers::new(setup)?;
    let Servers { b7, terebyte, generated, bare, rmcp, typescript, fastmcp, .. } = &servers;
    let contenders = [b7, terebyte, generated, rmcp, bare, typescript, fastmcp];
    let [b7, terebyte, echo, listing_rmcp, peers @ ..] = compare(setup, contenders, |server| {
        seconds_from_spawn(server, |client| list_tools(server, client))
    })?;
    let [generated, rmcp, bare] = compare(setup, [generated, rmcp, bare], |server| {
        seconds_from_spawn(server, |client| server.call(client, 0))
    })?;
    let listed = |ours: Series, peers: &[Series]| {
        Row::new(format!("Spawn to `tools/list`: {}", ours.name), Unit::Seconds, ours)
            .at_most(0.8, listing_rmcp.clone())
            .beside(peers.to_vec())
    };
    let called =
        Row::new("Spawn to a first validated call: generated echo", Unit::Seconds, generated);
    Ok(vec![
        listed(echo, &peers),
        listed(b7, &peers[..1]),
        listed(terebyte, &peers[..1]),
        called.at_most(0.8, rmcp).beside([bare]),
    ])
}

/// The median of the starts that fit in a tenth of a second. A server's exit is not timed.
fn seconds_from_spawn(server: &Server, ask: impl Fn(&mut Client) -> Result<()>) -> Result<f64> {
    let mut samples = Vec::new();
    while samples.iter().sum::<f64>() < 0.1 {
        let start = Instant::now();
        let mut client = server.start()?;
        ask(&mut client)?;
        samples.push(start.elapsed().as_secs_f64());
    }
    Ok(quantile(&samples, 0.5))
}

fn list_tools(server: &Server, client: &mut Client) -> Result<()> {
    let listing = client.request("tools/list", &json!({}))?;
    let mut tools = listing["tools"].as_array().into_iter().flatten();
    ensure!(tools.any(|tool| tool["name"] == server.tool), "{} is not listed.", server.tool);
    Ok(())
}

fn round_trip(setup: &Setup) -> Result<Vec<Row>> {
    let servers = Servers::new(setup)?;
    let Servers { b7, generated, bare, rmcp, typescript, fastmcp, .. } = &servers;
    let [b7, generated, rmcp, bare, others @ ..] = on_one_core(|| {
        compare(setup, [b7, generated, rmcp, bare, typescript, fastmcp], |server| {
            let mut client = server.start()?;
            (0..500).try_for_each(|number| server.call(&mut client, number))?;
            median_seconds(1000, |number| server.call(&mut client, number))
        })
    })?;
    let echo = Row::new("Echo round trip, validated", Unit::Seconds, generated);
    let forwarded = Row::new("Round trip through `b7 mcp` to its daemon", Unit::Seconds, b7);
    Ok(vec![
        echo.at_most(1.3, bare.clone()).beside([rmcp.clone()]).beside(others),
        forwarded.at_most(0.8, rmcp).beside([bare]),
    ])
}

/// Runs `work`, and every process that it starts, on one core. Waking another core would cost more
/// than the work that is measured.
fn on_one_core<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pinned = || {
        let status = std::fs::read_to_string("/proc/thread-self/status")?;
        let first_number = |label| {
            let value = status.lines().find_map(|line| line.strip_prefix(label));
            value.and_then(|value| value.trim().split([',', '-']).next()).ok_or(label)
        };
        let (core, thread) = (first_number("Cpus_allowed_list:")?, first_number("Pid:")?);
        let taskset = Command::new("taskset").args(["-pc", core, thread]).output()?;
        ensure!(taskset.status.success(), "{}", String::from_utf8_lossy(&taskset.stderr));
        work()
    };
    std::thread::scope(|scope| scope.spawn(pinned).join()).map_err(|_| "The job panicked.")?
}

fn memory(setup: &Setup) -> Result<Vec<Row>> {
    let servers = Servers::new(setup)?;
    let Servers { b7, generated, bare, rmcp, typescript, fastmcp, .. } = &servers;
    let contenders = [b7, generated, rmcp, bare, typescript, fastmcp];
    let [b7, generated, rmcp, others @ ..] = compare(setup, contenders, |server| {
        let mut client = server.start()?;
        (0..1000).try_for_each(|number| server.call(&mut client, number))?;
        process::resident(client.pid())
    })?;
    let row = |ours: Series, peers: &[Series]| {
        Row::new(format!("Resident after 1,000 calls: {}", ours.name), Unit::Bytes, ours)
            .at_most(0.9, rmcp.clone())
            .beside(peers.to_vec())
    };
    Ok(vec![row(generated, &others), row(b7, &others[..1])])
}

fn listing(setup: &Setup) -> Result<Vec<Row>> {
    let servers = Servers::new(setup)?;
    let row = |server: &Server| -> Result<Row> {
        let listing = server.start()?.request("tools/list", &json!({}))?;
        let tools = listing["tools"].as_array().ok_or("There is no list of tools.")?.len();
        let size = Series::new(server.name, vec![listing.to_string().len() as f64]);
        Ok(Row::new(format!("`tools/list` of {}, {tools} tools", server.name), Unit::Bytes, size))
    };
    Ok(vec![row(&servers.b7)?.under(16_000.0), row(&servers.terebyte)?])
}

/// Takes one measurement of each server in turn, round after round.
fn compare<const N: usize>(
    setup: &Setup,
    servers: [&Server; N],
    measure: impl Fn(&Server) -> Result<f64>,
) -> Result<[Series; N]> {
    let measure = &measure;
    let mut contenders = servers.map(|server| (server.name, move || measure(server)));
    interleave(setup.rounds(), contenders.each_mut().map(|(name, once)| (*name, once as _)))
}
