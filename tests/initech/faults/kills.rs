//! Kills initech and its senders, and cuts their connections, while messages and timers are being
//! sent.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use specsmith_testing::{Value, json, wait_for, wait_until};

use super::harness::{
    Answer, Cable, Clients, Fault, Ledger, Orphans, Storm, Words, daemon_of, names_in,
};
use super::workload::{SHELL, Workload};
use crate::fixture::{INITECH, Project};
use crate::stand_in::pasted;

const WORDS: Words = Words {
    unknown: &["may or may not"],
    refused: &["No fleet runs", "Cannot reach", "did not start", "is full at", "the most allowed"],
};
/// A coding agent that records what it reads. It and its child both ignore SIGHUP and SIGTERM.
const RECORDER: &str = r"
trap '' HUP TERM
(set -m; sleep 999 <&- &)
stty raw -echo
printf '\033[?2004h──\r\n❯ \r\n──\033[A\033[3G\033]7501;state=working\033\\'
compose() {
    while IFS= read -r -d '~' _; do
        IFS= read -r -d '~' _ && printf text && read -r -N 1 _ && printf '\033[3G\033[K'
    done
}
exec tee >(compose >&2) >> got";

/// The 200 rounds of a full run make 1,000 kills.
const DAEMON_KILLS_PER_ROUND: usize = 5;

/// There are three agents, because each accepts only three messages a second.
const AGENTS: [&str; 3] = ["eng1", "eng2", "eng3"];

/// A config whose agents all run [`RECORDER`].
pub fn recorders() -> String {
    config(Vec::new())
}

fn config(mut roles: Vec<(&str, Value)>) -> String {
    let role = json!({"command": ["bash", "-c", RECORDER], "agent_type": "claude-code"});
    roles.extend(AGENTS.map(|agent| (agent, role.clone())));
    let names = json!(roles.iter().map(|(name, _)| name).collect::<Vec<_>>());
    format!("roles: {names}\nrole_overrides: {}", Value::from_iter(roles))
}

pub fn agent_for(name: &str) -> &'static str {
    AGENTS[usize::from(name.bytes().last().unwrap()) % AGENTS.len()]
}

#[test]
fn kills_lose_nothing_double_nothing_and_orphan_nothing() {
    let project = Project::exactly(&config(Workload::roles()));
    let (ledger, orphans, commands) = (Ledger::default(), Orphans::default(), Clients::new(WORDS));
    let (home, folder) = (&project.home, project.path());
    let command =
        |words: &[&str]| commands.run(home.command(INITECH).current_dir(&folder).args(words));
    // From here on, each daemon is started by whichever command finds none.
    let first = project.serve();
    orphans.kill(first.process.id());
    let kill = || daemon_of(&folder.join(".initech")).inspect(|id| orphans.kill(*id)).is_some();
    let send = || drop(ledger.write(|name| command(&["send", agent_for(name), name])));
    let (mut random, mut workload) = (fastrand::Rng::with_seed(1), Workload::new(&folder, WORDS));
    let kill_a_command = || commands.kill_one();
    let mut faults: Vec<Fault> = vec![("kill the daemon", &kill); DAEMON_KILLS_PER_ROUND];
    faults.push(("kill a command", &kill_a_command));
    Storm {
        product: "initech",
        ledger: &ledger,
        writers: vec![
            Box::new(|| {
                let delay = format!("{}ms", random.u8(1..));
                ledger.write(|name| command(&["at", agent_for(name), name, &delay]));
                send();
                ledger.write(|name| command(&["send", SHELL, name]));
                send();
            }),
            Box::new(|| workload.check(home)),
        ],
        faults: &faults,
    }
    .run();

    await_delivery(&project, &ledger);
    workload.finish(&project, &ledger);
    assert!(kill());
    project.ok(&["down"]);
    orphans.assert_none("initech", project.home.path());
    ledger.check(&[received(&project), names_in(&read_by(&project, SHELL))].concat());
    assert_whole(&project);
}

#[test]
fn a_dropped_connection_loses_nothing_and_doubles_nothing() {
    let project = Project::new(&recorders());
    let mut running = project.serve();
    let cable = Cable::to(running.url.trim_start_matches("http://").trim_end_matches("/mcp"));
    let ledger = Ledger::default();
    let send = || drop(ledger.write(|name| send_over_http(&cable, &running.token, name)));
    Storm {
        product: "initech",
        ledger: &ledger,
        writers: vec![Box::new(send), Box::new(send)],
        faults: &[("cut the connections", &|| cable.cut())],
    }
    .run();

    await_delivery(&project, &ledger);
    running.end(Signal::TERM);
    ledger.check(&received(&project));
    assert_whole(&project);
}

/// Each message was one paste and one submit key, and nothing else was written.
fn assert_whole(project: &Project) {
    for read in AGENTS.map(|agent| read_by(project, agent)) {
        let whole: String = names_in(&read).iter().map(|name| pasted(name) + "\r").collect();
        // The last submit key may have been unread when its agent was ended.
        assert_eq!(read.trim_end(), whole.trim_end());
    }
}

/// Returns once each agent has read all that was queued or timed, and one message more.
pub fn await_delivery(project: &Project, ledger: &Ledger) {
    let pending = || {
        let all: Vec<Value> =
            serde_json::from_str(&project.run(&["status", "--json"]).stdout).ok()?;
        let counts = all.iter().flat_map(|agent| [&agent["queued"], &agent["timers"]]);
        Some(counts.filter_map(Value::as_u64).sum())
    };
    let mut left = u64::MAX;
    while left > 0 {
        left = wait_for("the queues to shrink", || pending().filter(|now| *now < left));
    }
    for agent in AGENTS {
        let send =
            |name: &str| Clients::new(WORDS).run(project.command().args(["send", agent, name]));
        let (last, _) = ledger.write(send);
        wait_until("the last message", || read_by(project, agent).contains(&last));
    }
}

pub fn received(project: &Project) -> Vec<String> {
    AGENTS.iter().flat_map(|agent| names_in(&read_by(project, agent))).collect()
}

fn read_by(project: &Project, agent: &str) -> String {
    fs::read_to_string(project.path().join(agent).join("got")).unwrap_or_default()
}

fn send_over_http(cable: &Cable, token: &str, message: &str) -> Answer {
    let call = json!({"name": "initech_send", "arguments": {"agent": agent_for(message), "message": message}});
    let body =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).to_string();
    let (mut stream, mut reply) = (TcpStream::connect(&cable.address).unwrap(), String::new());
    let sent = write!(
        stream,
        "POST /mcp HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {token}\r\nConnection: close\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        cable.address,
        body.len()
    );
    let _cut = sent.and_then(|()| stream.read_to_string(&mut reply));
    match reply.contains(r#""isError":false"#) {
        true => Answer::Done(reply),
        false if reply.ends_with('}') => WORDS.judge(reply),
        false => Answer::Unknown(reply),
    }
}
