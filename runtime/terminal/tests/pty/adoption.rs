use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use specsmith_terminal::{Keepers, Size, Terminal};

use crate::{eventually, exit_code, script, shows};

pub const ADOPTER: &str = "--adopt-terminals";

fn adopt_one(keepers: &Keepers) -> (Terminal, String) {
    let mut adoption = keepers.adopt().unwrap();
    assert_eq!((adoption.terminals.len(), adoption.problems), (1, Vec::new()));
    adoption.terminals.remove(0)
}

/// A script that waits for the file `go` in `folder` before it runs `then`.
fn spawn_waiting(folder: &Path, then: &str) -> (Keepers, Terminal) {
    let mut launch = script(&format!("echo up; until [ -e go ]; do sleep 0.02; done; {then}"));
    launch.cwd = folder.into();
    // Too long for a socket's address.
    let keepers = Keepers::new(folder.join("k".repeat(120)));
    let terminal = keepers.spawn(launch, &"first").unwrap();
    (keepers, terminal)
}

fn is_running(pid: u32) -> bool {
    rustix::process::test_kill_process(Pid::from_raw(pid.cast_signed()).unwrap()).is_ok()
}

pub async fn a_program_without_an_owner_is_read_answered_and_seen_to_exit() {
    let folder = tempfile::tempdir().unwrap();
    let then = r"seq 200000; read -srd R -p $'\e[6n' at; echo at ${at#*[}; exit 7";
    let (keepers, terminal) = spawn_waiting(folder.path(), then);
    shows(&terminal, "up").await;
    terminal.resize(Size { cols: 50, rows: 10 }).unwrap();
    terminal.set_note(&"second").unwrap();
    let pid = terminal.pid();
    drop(terminal);
    std::fs::write(folder.path().join("go"), "").unwrap();
    eventually("the program ends", || !is_running(pid)).await;

    let (terminal, note) = adopt_one(&keepers);
    assert_eq!((terminal.pid(), terminal.size().cols, note.as_str()), (pid, 50, "second"));
    assert_eq!(terminal.state().exit.unwrap().code, 7);
    let lines = terminal.lines(2, 200_001).into_iter().map(|line| line.text);
    assert!(lines.eq((1..=200_000).map(|n| n.to_string()).chain(["at 10;1".into()])));
    terminal.stop().await;
    assert_eq!(keepers.count(), 0);
}

pub async fn adopt_and_wait() {
    let _adopted = adopt_one(&Keepers::new(std::env::args_os().next_back().unwrap()));
    println!("adopted");
    std::io::stdin().lines().next();
}

fn adopter(folder: &Path) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(ADOPTER).arg(folder.join("k".repeat(120)));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(said.unwrap().unwrap(), "adopted");
    child
}

pub async fn owners_killed_in_a_flood_lose_and_double_no_line() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("go"), "").unwrap();
    let flood = "n=0; until [ -e stop ]; do seq $((n + 1)) $((n += 5000)); done; echo $n lines";
    let (keepers, terminal) = spawn_waiting(folder.path(), flood);
    drop(terminal);
    for round in 0..40 {
        let mut owner = adopter(folder.path());
        std::thread::sleep(std::time::Duration::from_micros(round * 100));
        owner.kill().unwrap();
        owner.wait().unwrap();
        // The scrollback is bounded, so each stretch is checked while it is there.
        let (terminal, _) = adopt_one(&keepers);
        let lines = terminal.lines(2, usize::MAX);
        let whole = &lines[..lines.len().saturating_sub(1)];
        assert!(whole.iter().all(|line| line.text == (line.number - 1).to_string()));
    }
    std::fs::write(folder.path().join("stop"), "").unwrap();
    let (terminal, _) = adopt_one(&keepers);
    assert_eq!(exit_code(&terminal).await, 0);
    let last = terminal.last_lines(1).remove(0);
    assert_eq!(last.text, format!("{} lines", last.number - 2));
    terminal.stop().await;
}

pub async fn a_terminal_that_has_an_owner_is_not_taken_but_can_be_ended() {
    let folder = tempfile::tempdir().unwrap();
    let (keepers, terminal) = spawn_waiting(folder.path(), "");
    let adoption = keepers.adopt::<String>().unwrap();
    assert!(adoption.terminals.is_empty());
    assert!(adoption.problems[0].ends_with("another process has it."));
    assert_eq!(keepers.end_all().unwrap(), 1);
    assert!(!is_running(terminal.pid()));
    assert!(exit_code(&terminal).await > 128);
}

pub async fn a_terminal_without_an_owner_ends_when_asked_or_deleted() {
    for way in ["end_all", "delete", "sigterm"] {
        let folder = tempfile::tempdir().unwrap();
        let (keepers, terminal) = spawn_waiting(folder.path(), "echo $PPID is it; sleep 999");
        std::fs::write(folder.path().join("go"), "").unwrap();
        shows(&terminal, "is it").await;
        let keeper = terminal.lines(2, 1)[0].text.split(' ').next().unwrap().parse().unwrap();
        let pid = terminal.pid();
        drop(terminal);
        // A note that cannot be read is no reason to end a terminal.
        assert_eq!(keepers.adopt::<u32>().unwrap().problems.len(), 1);
        assert_eq!((keepers.count(), is_running(pid)), (1, true));
        match way {
            "end_all" => assert_eq!(keepers.end_all().unwrap(), 1),
            "delete" => drop(folder),
            _ => kill_process(Pid::from_raw(keeper).unwrap(), Signal::TERM).unwrap(),
        }
        eventually(way, || !is_running(pid) && keepers.count() == 0).await;
    }
}
