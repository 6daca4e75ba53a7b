//! Killing the daemon under a flood, commands, a full-screen program and sessions that exit.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use specsmith_testing::{Client, Outcome, Value, json, wait_for, wait_until};

use super::harness::{Orphans, daemon_of, setting};
use crate::b7::B7;

const KILLS_PER_ROUND: u64 = 5;
/// Each line holds its own number.
const FLOOD: &str = "n=0; until [ -e over ]; do seq $((n + 1)) $((n += 3000)); sleep 0.02; done";
/// A full-screen program that draws its title once and echoes each key in the next cell, so no
/// redraw can hide a loss.
const FULL_SCREEN: &str = r"stty -echo -icanon; printf '\e[?1049h\e[?2004h\e[1;31mtitle\e[m\e[3;1H'
    while sleep 0.02; do printf '\e7\e[2;1H\e[4%smtick\e8' $((RANDOM % 8)); done &
    exec tee keys";
/// The full-screen program has room for this many.
const MAX_KEYS: usize = 4000;

#[test]
fn kills_lose_and_double_no_line_key_or_exit_code() {
    let b7 = B7::new();
    let client = b7.mcp();
    for arguments in [
        json!({"name": "shell"}),
        json!({"name": "flood", "command": FLOOD}),
        json!({"name": "screen", "command": FULL_SCREEN}),
    ] {
        client.call("new_session", arguments).ok();
    }
    wait_until("the title", || read(&client, json!({"session": "screen"})).contains("title"));
    let (kills, seed) = (setting("FAULTS_ROUNDS", 4) * KILLS_PER_ROUND, setting("FAULTS_SEED", 1));
    let (over, commands, orphans) = (AtomicBool::new(false), AtomicU64::new(0), Orphans::default());
    let goes_on = || !over.load(SeqCst);
    let kill = || orphans.kill(wait_for("a daemon", || daemon_of(&b7.state(""))));

    let (ran, keys, exits) = thread::scope(|scope| {
        let ran = scope.spawn(|| run_commands(&b7.mcp(), &commands, goes_on));
        let keys = scope.spawn(|| press_keys(&b7.mcp(), goes_on));
        let exits = scope.spawn(|| check_flood_and_exits(&b7.mcp(), goes_on));
        let has_failed = || ran.is_finished() || keys.is_finished() || exits.is_finished();
        let killer = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in (0..kills).take_while(|_| !has_failed()) {
                // One kill in four comes during the recovery from the previous kill.
                let before = commands.load(SeqCst);
                if random.u8(..4) > 0 {
                    wait_until("a command", || commands.load(SeqCst) > before || has_failed());
                }
                thread::sleep(Duration::from_micros(random.u64(..30_000)));
                kill();
            }
        }));
        over.store(true, SeqCst);
        let results = (ran.join().unwrap(), keys.join().unwrap(), exits.join().unwrap());
        killer.unwrap();
        results
    });

    let file = |name| std::fs::read_to_string(b7.home().path().join(name)).unwrap_or_default();
    assert!(file("ran").lines().eq(&ran), "a command ran unseen, or twice");
    wait_until("the last key", || {
        let last =
            client.call("send_input", json!({"session": "screen", "keys": ["."], "wait": "none"}));
        answer(last).is_some_and(|reply| reply["output"].as_str().unwrap().ends_with('.'))
    });
    let screen = read(&client, json!({"session": "screen"})).replace('\n', "");
    let arrived = file("keys").trim_end_matches('.').to_owned();
    assert_eq!(screen.trim_end_matches('.'), format!("titletick{arrived}"));
    assert!(are_all_once(&arrived, &keys), "{arrived} arrived of {keys:?}");
    b7.home().write("over", "");
    let end = json!({"session": "flood", "wait": "done", "timeout": "50s"});
    let end = wait_for("the flood's end", || answer(client.call("send_input", end.clone())));
    let last = end["output"].as_str().unwrap().lines().last().unwrap();
    assert_eq!((last, &end["exit_code"]), (&*end["last_line"].to_string(), &json!(0)));

    drop(client);
    kill();
    assert_eq!(b7.run(&["stop"]).code, Some(0));
    orphans.assert_none("buster7", b7.home().path());
    println!(
        "buster7, {kills} kills, seed {seed}: {} commands, {} keys, {exits} exits, {last} lines",
        ran.len(),
        keys.len()
    );
}

/// Returns the name of each command that ran, after checking its whole output and its exit code.
fn run_commands(client: &Client, count: &AtomicU64, goes_on: impl Fn() -> bool) -> Vec<String> {
    let mut ran = Vec::new();
    for number in (1..).take_while(|_| goes_on()) {
        let (name, code) = (format!("c{number}"), number % 100);
        let text = format!("echo {name} | tee -a ran; seq 500; (exit {code})");
        let mut call =
            json!({"session": "shell", "wait": "done", "timeout": "50s", "from_line": 1});
        let again = call.clone();
        call["text"] = text.into();
        let direct = answer(client.call("send_input", call));
        let fetch = || wait_for("a result", || answer(client.call("send_input", again.clone())));
        let reply = direct.clone().unwrap_or_else(fetch);
        let mut lines = reply["output"].as_str().unwrap().lines();
        if lines.next() == Some(&name) {
            assert!(lines.eq((1..=500).map(|n| n.to_string())), "{reply}");
            assert_eq!((&reply["status"], &reply["exit_code"]), (&json!("done"), &json!(code)));
            ran.push(name);
            count.fetch_add(1, SeqCst);
        } else {
            assert!(direct.is_none(), "{reply}");
        }
    }
    ran
}

/// Returns each key, and whether it is known to have been sent.
fn press_keys(client: &Client, goes_on: impl Fn() -> bool) -> Vec<(char, bool)> {
    let mut keys = Vec::new();
    for key in ('a'..='z').cycle().take_while(|_| goes_on()) {
        if keys.len() < MAX_KEYS {
            let call = json!({"session": "screen", "keys": [key], "wait": "none"});
            keys.push((key, answer(client.call("send_input", call)).is_some()));
        }
        let screen = read(client, json!({"session": "screen", "styles": true}));
        assert!(screen.starts_with("title\n"), "{screen}");
        thread::sleep(Duration::from_millis(40));
    }
    keys
}

/// Whether the keys arrived in order, once each. One whose call was cut off may be missing.
fn are_all_once(arrived: &str, keys: &[(char, bool)]) -> bool {
    let mut arrived = arrived.chars().peekable();
    keys.iter().all(|(key, is_sure)| arrived.next_if_eq(key).is_some() || !is_sure)
        && arrived.next().is_none()
}

/// Returns how many exit codes were checked.
fn check_flood_and_exits(client: &Client, goes_on: impl Fn() -> bool) -> u64 {
    let mut exits = 0;
    for number in (1..).take_while(|_| goes_on()) {
        // If a line were lost or repeated, every later line would differ from its line number.
        let tail = json!({"session": "flood", "wait": "none", "max_bytes": 2000});
        if let Some(reply) = answer(client.call("send_input", tail))
            && let Some(last) = reply["last_line"].as_u64()
        {
            let lines = reply["output"].as_str().unwrap().lines().rev().zip((1..=last).rev());
            let mut whole = lines.skip(1).take_while(|(line, _)| !line.starts_with('['));
            assert!(whole.all(|(line, number)| line == number.to_string()), "{reply}");
        }

        let (name, code) = (format!("e{number}"), number % 100);
        let command = format!("sleep 0.05; echo {name}; exit {code}");
        let made = answer(client.call("new_session", json!({"name": name, "command": command})));
        let end = json!({"session": name, "wait": "done", "timeout": "50s", "from_line": 1});
        let end = wait_for("an exit", || {
            let outcome = client.call("send_input", end.clone());
            let was_never_made = made.is_none() && outcome.text().contains("session_not_found");
            if was_never_made { Some(None) } else { answer(outcome).map(Some) }
        });
        let Some(end) = end else { continue };
        assert_eq!((&end["output"], &end["exit_code"]), (&json!(name), &json!(code)));
        exits += 1;
        wait_until("a kill", || {
            let outcome = client.call("kill_sessions", json!({"sessions": [name]}));
            outcome.text().contains("session_not_found") || answer(outcome).is_some()
        });
    }
    exits
}

fn read(client: &Client, arguments: Value) -> String {
    wait_for("a screen", || {
        let outcome = client.call("read_screen", arguments.clone());
        (!is_cut_off(&outcome)).then(|| outcome.text().to_owned())
    })
}

/// `None` if the call was cut off.
fn answer(outcome: Outcome) -> Option<Value> {
    (!is_cut_off(&outcome)).then(|| outcome.json())
}

/// Whether a kill interrupted the call. Any other error fails the test.
fn is_cut_off(outcome: &Outcome) -> bool {
    let is_lost =
        || ["outcome_unknown", "unreachable"].iter().any(|it| outcome.text().contains(it));
    assert!(!outcome.is_error || is_lost(), "{}", outcome.text());
    outcome.is_error
}
