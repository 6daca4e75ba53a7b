//! One agent's reads and saves of 4 KB, beside a server that neither encrypts nor syncs.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use super::computer::{Computer, ROOM, read, save, text};
use crate::client::Client;
use crate::row::{Row, Unit};
use crate::series::{interleave, median_seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const PEER: &str = "filesystem/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js";
const CALLS: usize = 200;
const FILE: &str = "notes.txt";

pub fn read_and_write(setup: &Setup) -> Result<Vec<Row>> {
    let (computer, folder) = (Computer::member(setup)?, setup.scratch()?);
    computer.admit(&computer, "Agent")?;
    let mut agent = computer.agent()?;
    let mut start = Command::new("node");
    let mut peer =
        Client::start(start.arg(setup.installed(PEER)).arg(folder.path()).stderr(Stdio::null()))?;
    let (plain, bare) = (folder.path().join(FILE), folder.path().join("bare"));
    let texts: Vec<_> = (0..CALLS).map(text).collect();
    let (rounds, last) = (setup.rounds() * 2 + 1, &texts[CALLS - 1]);

    let [writes, peer_writes, syncs] = interleave(
        rounds,
        [
            ("terebyte", &mut || {
                median_seconds(CALLS, |call| save(&mut agent, FILE, &texts[call]))
            }),
            ("server-filesystem", &mut || {
                median_seconds(CALLS, |call| {
                    peer.call("write_file", json!({"path": plain, "content": texts[call]}))
                        .map(drop)
                })
            }),
            ("a bare write and fsync", &mut || {
                median_seconds(CALLS, |call| {
                    let mut file = File::create(&bare)?;
                    file.write_all(texts[call].as_bytes())?;
                    Ok(file.sync_all()?)
                })
            }),
        ],
    )?;
    let saved = [computer.run(&["member", "get", ROOM, FILE])?, fs::read_to_string(&plain)?];
    ensure!(saved.iter().all(|text| text == last), "The last save is not there.");

    let check = |found: String| {
        ensure!(found == *last, "A read gave the wrong text.");
        Ok(())
    };
    let [reads, peer_reads] = interleave(
        rounds,
        [
            ("terebyte", &mut || median_seconds(CALLS, |_| check(read(&mut agent, FILE)?))),
            ("server-filesystem", &mut || {
                median_seconds(CALLS, |_| {
                    check(peer.call("read_text_file", json!({"path": plain}))?)
                })
            }),
        ],
    )?;

    let budget =
        peer_writes.combine(&syncs, "server-filesystem and one sync", |peer, sync| peer + sync);
    Ok(vec![
        Row::new("`files_read` of 4 KB", Unit::Seconds, reads).at_most(0.45, peer_reads),
        Row::new("`files_write` of 4 KB, durable", Unit::Seconds, writes)
            .at_most(1.0, budget)
            .beside([peer_writes, syncs]),
    ])
}

/// Every call also checks the agent's other doors, because their news ends its result.
pub fn many_doors(setup: &Setup) -> Result<Vec<Row>> {
    let [many, one] = [Computer::member(setup)?, Computer::member(setup)?];
    for room in (1..20).map(|number| format!("Room {number}")) {
        many.run(&["member", "create", &room])?;
        many.admit_to(&room, &many, "Agent")?;
    }
    let expected = text(0);
    let start = |computer: &Computer| {
        computer.admit(computer, "Agent")?;
        let mut agent = computer.agent()?;
        agent.call("files_write", json!({"room": ROOM, "path": FILE, "text": expected}))?;
        Result::Ok(agent)
    };
    let reads = |agent: &mut Client| {
        median_seconds(CALLS, |_| {
            let found = agent.call("files_read", json!({"room": ROOM, "path": FILE}))?;
            ensure!(found == expected, "A read gave the wrong text.");
            Ok(())
        })
    };
    let (mut with_many, mut with_one) = (start(&many)?, start(&one)?);
    let [ours, theirs] = interleave(
        setup.rounds() * 2 + 1,
        [("terebyte", &mut || reads(&mut with_many)), ("one door", &mut || reads(&mut with_one))],
    )?;
    Ok(vec![Row::new("`files_read` with 20 doors", Unit::Seconds, ours).at_most(1.5, theirs)])
}
