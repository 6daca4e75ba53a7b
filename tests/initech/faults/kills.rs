//! Killing initech and its senders, and cutting them off, under messages and timers.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;

use rustix::process::Signal;
use specsmith_daemon::{Home, Instance};
use specsmith_testing::{Process, Value, json, wait_for, wait_until};

use super::harness::{Answer, Cable, Clients, Ledger, Orphans, Storm, Words, names_in};
use crate::fixture::{INITECH, Project};
use crate::stand_in::pasted;

const WORDS: Words = Words {
    unknown: &["may or may not"],
    refused: &["No fleet runs", "Cannot reach", "is full at", "the most allowed"],
};
/// A coding agent that keeps what it reads. Neither it nor its child heeds the polite signals.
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

/// Each takes only three messages a second.
const AGENTS: [&str; 3] = ["eng1", "eng2", "eng3"];

/// A config whose agents all run [`RECORDER`].
pub fn recorders() -> String {
    let role = json!({"command": ["bash", "-c", RECORDER], "agent_type": "claude-code"});
    let overrides: Value = AGENTS.into_iter().map(|agent| (agent, role.clone())).collect();
    format!("roles: {}\nrole_overrides: {overrides}", json!(AGENTS))
}

pub fn agent_for(name: &str) -> &'static str {
    AGENTS[usize::from(name.bytes().last().unwrap()) % AGENTS.len()]
}

#[test]
fn kills_lose_nothing_double_nothing_and_orphan_nothing() {
    let project = Project::exactly(&recorders());
    let (ledger, orphans, commands) = (Ledger::default(), Orphans::default(), Clients::new(WORDS));
    let (home, folder) = (&project.home, project.path());
    let command =
        |words: &[&str]| commands.run(home.command(INITECH).current_dir(&folder).args(words));
    let serve = || Process::spawn(project.command().arg("serve"));
    let (running, log) = (Mutex::new(Some(serve())), Mutex::new(String::new()));
    let state = Home::new(project.path().join(".initech")).unwrap();
    let kill = || {
        let initech = running.lock().unwrap().take().unwrap();
        orphans.kill(initech.id());
        let finished = initech.finish();
        assert_eq!(finished.code, None, "initech ended by itself: {finished:?}");
        log.lock().unwrap().push_str(&finished.stderr);
        wait_until("the project to be free", || !Instance::is_running(&state).unwrap());
    };
    let kill_and_restart = || {
        kill();
        running.lock().unwrap().replace(serve()).is_none()
    };
    let send = || drop(ledger.write(|name| command(&["send", agent_for(name), name])));
    let mut random = fastrand::Rng::with_seed(1);
    Storm {
        product: "initech",
        ledger: &ledger,
        writers: vec![
            Box::new(send),
            Box::new(|| {
                let delay = format!("{}ms", random.u8(1..));
                ledger.write(|name| command(&["at", agent_for(name), name, &delay]));
                send();
            }),
        ],
        faults: &[("kill initech", &kill_and_restart), ("kill a command", &|| commands.kill_one())],
    }
    .run();

    await_delivery(&project, &ledger);
    kill();
    orphans.assert_none("initech", project.home.path());
    let log = log.into_inner().unwrap();
    let uncertain = log.lines().filter(|line| line.contains("Uncertain")).flat_map(names_in);
    let uncertain = uncertain.inspect(|name| ledger.doubt(name)).count();
    println!("initech: {uncertain} messages were cut off, and reported as uncertain");
    ledger.check(&received(&project));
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
    for read in AGENTS.map(|agent| read_by(&project, agent)) {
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
