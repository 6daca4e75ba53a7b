//! Kills the relay, agents' servers and commands, and cuts their connections, while they save files
//! and post notes.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Mutex;

use specsmith_testing::{Client, json};

use super::harness::{Answer, Cable, Clients, Fault, Ledger, Storm, Words};
use super::harness::{daemon_of, kill, names_in};
use crate::calls::{ROOM, news};
use crate::fixture::{Computer, FULL, Relay};

pub const UNKNOWN: &[&str] = &["It is not known whether", "The change was saved"];
const WORDS: Words = Words { unknown: UNKNOWN, refused: &["Cannot reach the relay"] };
/// Large enough to be stored as an object, apart from its entry.
const LARGE: usize = 40_000;

#[test]
fn kills_lose_nothing_and_double_nothing() {
    let computer = Computer::new();
    let (servers, commands) = (Clients::new(WORDS), Clients::new(WORDS));
    let kill_relay =
        || daemon_of(&computer.state().join("relay")).inspect(|id| kill(*id)).is_some();
    let faults: [Fault; 3] = [
        ("kill the relay", &kill_relay),
        ("kill terebyte mcp", &|| servers.kill_one()),
        ("kill a command", &|| commands.kill_one()),
    ];
    run_under_faults(&computer, &servers, &commands, &faults);
}

#[test]
fn a_dropped_connection_loses_nothing_and_doubles_nothing() {
    let relay = Relay::start();
    let cable = Cable::to(relay.url.trim_start_matches("http://"));
    let (computer, clients) =
        (Computer::on(&format!("http://{}", cable.address)), Clients::new(WORDS));
    run_under_faults(&computer, &clients, &clients, &[("cut the connections", &|| cable.cut())]);
}

/// Injects `faults` while Ada saves and posts over MCP and the member does so with commands. Bob
/// only reads at the end.
fn run_under_faults(computer: &Computer, servers: &Clients, commands: &Clients, faults: &[Fault]) {
    computer.member(&["create", ROOM]);
    for name in ["Ada", "Bob"] {
        computer.admit(computer, name, ROOM, FULL);
    }
    let (ledger, reported, mut posted) = (Ledger::default(), Mutex::new(Vec::new()), Vec::new());
    ledger.write(|name| put(computer, commands, name));
    let mut ada = servers.mcp(computer.command(&["mcp", "--agent", "Ada"]));
    let mut call = |tool, arguments| {
        let answer = ada.call(tool, arguments);
        reported.lock().unwrap().extend(names_in(answer.text()));
        answer
    };
    let note = |name: &str| commands.run(&mut computer.member_command(&["note", ROOM, name]));
    Storm {
        product: "terebyte",
        ledger: &ledger,
        writers: vec![
            Box::new(|| {
                ledger.write(|name| {
                    let path = format!("saved/{name}");
                    call("files_write", json!({"path": path, "text": contents(name)}))
                });
                ledger.write(|name| call("board_post", json!({"text": name})));
            }),
            Box::new(|| drop(ledger.write(|name| put(computer, commands, name)))),
            Box::new(|| {
                let (name, answer) = ledger.write(note);
                posted.extend(answer.is_done().then_some(name));
            }),
        ],
        faults,
    }
    .run();
    drop(ada);

    let mut reported = BTreeSet::from_iter(reported.into_inner().unwrap());
    reported.extend(all_news(&computer.client("Ada")));
    posted.retain(|name| !reported.contains(name));
    assert!(posted.is_empty(), "Ada never heard of the notes {posted:?}");

    let notes = all_news(&computer.client("Bob"));
    let files = saved_files(computer);
    ledger.check(&[&notes[..], &files].concat());
    // A save that was made twice would be one file but two entries. The first three entries made
    // the room and its doors.
    let entries = || computer.member_json(&["rooms"])["rooms"][0]["position"].take();
    assert_eq!(entries(), 3 + notes.len() + files.len());

    for suffix in ["", "-wal", "-shm"] {
        let _ = fs::remove_file(computer.state().join(format!("member.db{suffix}")));
    }
    assert_eq!(saved_files(computer), files, "the relay alone has less than the cache had");
}

pub fn put(computer: &Computer, commands: &Clients, name: &str) -> Answer {
    let local = computer.home.write("outgoing", contents(name));
    let words = ["put", ROOM, local.to_str().unwrap(), &format!("saved/{name}")];
    commands.run(&mut computer.member_command(&words))
}

/// The names of the files in the room's folder `saved`, each of which must be whole.
pub fn saved_files(computer: &Computer) -> Vec<String> {
    let folder = computer.home.path().join("back");
    computer.member(&["get", ROOM, "saved", folder.to_str().unwrap()]);
    let mut names = Vec::new();
    for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        assert!(fs::read_to_string(file.path()).unwrap() == contents(&name), "{name} is not whole");
        names.push(name);
    }
    fs::remove_dir_all(folder).unwrap();
    names.sort();
    names
}

fn contents(name: &str) -> String {
    name.repeat(if name.ends_with(['0', '3', '6']) { LARGE / name.len() } else { 1 })
}

fn all_news(agent: &Client) -> Vec<String> {
    let turns = std::iter::repeat_with(|| news(agent)).take_while(|news| !news.is_empty());
    turns.flat_map(|news| names_in(&news)).collect()
}
