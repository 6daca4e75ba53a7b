use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use specsmith_terminal::Terminal;

use crate::{bash, eventually, exit_code, shows};

pub const OWNER: &str = "--own-a-terminal";

/// Starts each kind of child that a signal to the process group misses.
async fn family(then: &str) -> (Terminal, Vec<Pid>) {
    let detach = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let terminal = bash(&format!(
        r#"set -m; child='echo pid $$; exec sleep 999'
        sh -c "$child" &
        nohup sh -c "exec >/dev/tty; $child" >/dev/null 2>&1 &
        ({detach} sh -c "$child" &)
        sh -c "trap '' HUP TERM; $child" &
        sh -c 'echo pid $$; kill -STOP $$; sleep 999' &
        read; {then}"#
    ));
    crate::until(&terminal, |terminal| pids(&terminal.screen_text()).len() == 5).await;
    let pids = pids(&terminal.screen_text());
    assert!(pids.iter().all(is_alive));
    (terminal, pids)
}

fn pids(text: &str) -> Vec<Pid> {
    let pid = |line: &str| Pid::from_raw(line.strip_prefix("pid ")?.parse().ok()?);
    text.lines().filter_map(pid).collect()
}

fn is_alive(pid: &Pid) -> bool {
    test_kill_process(*pid).is_ok()
}

pub async fn stopping_leaves_no_survivor() {
    for then in ["sleep 999", "exit"] {
        let (terminal, pids) = family(then).await;
        terminal.input().await.type_text("\n").await.unwrap();
        if then == "exit" {
            exit_code(&terminal).await;
        }
        terminal.stop().await;
        assert!(!pids.iter().any(is_alive));
        assert!(terminal.state().exit.is_some());
        terminal.stop().await;
    }
}

pub async fn own_a_terminal() {
    let (_terminal, pids) = family("").await;
    pids.iter().for_each(|pid| println!("pid {}", pid.as_raw_pid()));
    std::io::stdin().lines().next();
}

pub async fn a_killed_owner_leaves_no_survivor() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut owner =
        command.arg(OWNER).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(owner.stdout.take().unwrap()).lines().take(5);
    let pids: Vec<_> = lines.flat_map(|line| pids(&line.unwrap())).collect();
    assert_eq!(pids.len(), 5);
    owner.kill().unwrap();
    owner.wait().unwrap();
    eventually("the tree ends", || !pids.iter().any(is_alive)).await;
}

pub async fn our_own_daemon_is_spared() {
    let terminal = bash(
        r#"set -m; (SPECSMITH_DAEMON=1 sh -c 'trap "" HUP; echo pid $$; echo up
        exec sleep 60' &); sleep 999"#,
    );
    shows(&terminal, "up").await;
    let daemon = pids(&terminal.screen_text())[0];
    terminal.stop().await;
    assert!(is_alive(&daemon));
    kill_process(daemon, Signal::KILL).unwrap();
}

pub async fn memory_counts_the_whole_tree() {
    let terminal = bash("(printf -v held %020000000d 0; echo full; sleep 999; :); :");
    shows(&terminal, "full").await;
    assert!(terminal.tree_memory() > 20_000_000);
    terminal.stop().await;
    assert_eq!(terminal.tree_memory(), 0);
}
