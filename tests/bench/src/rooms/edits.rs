//! The bytes that an agent's edit of one line costs in a large file, and that reading it costs.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::computer::{Computer, ROOM};
use super::proxy::Proxy;
use crate::row::{Row, Unit};
use crate::series::Series;
use crate::setup::Setup;
use crate::{Result, ensure};

const FILE: &str = "table.csv";
const LINES: usize = 185_000;
const EDITS: usize = 21;

pub fn one_line(setup: &Setup) -> Result<Vec<Row>> {
    let (host, scratch) = (Computer::serving(setup, setup.scratch()?)?, setup.scratch()?);
    let proxy = Proxy::before(&host.relay_url()?, Duration::ZERO)?;
    let member = Computer::member_on(setup, &proxy.url)?;
    let line = |row: usize| format!("\n{row},customer {},{}", row * 79, row % 977);
    let mut text: String = (0..LINES).map(line).collect();
    fs::write(scratch.path().join(FILE), &text)?;
    member.put(&scratch.path().join(FILE), FILE)?;
    member.admit(&member, "Agent")?;
    let mut agent = member.agent()?;

    let before = proxy.bytes();
    for first in (2..LINES).step_by(500) {
        let page =
            agent.call("files_read", json!({"path": FILE, "from_line": first, "lines": 500}))?;
        ensure!(page.contains(&line(first - 2)[1..]), "The page from line {first} is wrong.");
    }
    let read = vec![(proxy.bytes() - before) as f64];

    let (relay, mut sent, mut stored) = (host.home().join("relay"), Vec::new(), Vec::new());
    for row in (0..EDITS).map(|edit| edit * (LINES / EDITS)) {
        let (old, new) = (line(row), format!("\n{row},a customer who has moved"));
        let before = (proxy.bytes(), size_of(&relay)?);
        agent.call("files_edit", json!({"path": FILE, "old_text": old, "new_text": new}))?;
        sent.push((proxy.bytes() - before.0) as f64);
        stored.push(size_of(&relay)?.saturating_sub(before.1) as f64);
        text = text.replacen(&old, &new, 1);
    }
    ensure!(member.run(&["member", "get", ROOM, FILE])? == text, "The edits are not all there.");

    let row = |work, samples: Vec<f64>, ratio| {
        let file = Series::new("the file", vec![text.len() as f64; samples.len()]);
        Row::new(work, Unit::Bytes, Series::new("terebyte", samples)).at_most(ratio, file)
    };
    Ok(vec![
        row("Bytes sent and received by a one-line edit of 5 MB", sent, 0.05),
        row("Bytes stored by it, with the database's log", stored, 0.05),
        row("Bytes received by `files_read` of all its pages", read, 1.2),
    ])
}

fn size_of(path: &Path) -> Result<u64> {
    match path.is_dir() {
        true => fs::read_dir(path)?.map(|entry| size_of(&entry?.path())).sum(),
        false => Ok(path.symlink_metadata()?.len()),
    }
}
