//! A full disk, a clock that jumps, and a kill that only `/proc` can time.

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use rustix::process::Signal;
use specsmith_testing::{Process, json, wait_until};

use super::harness::{Clients, Clock, DISK_IS_FULL, Disk, Ledger, Words};
use super::kills::{agent_for, await_delivery, received, recorders};
use crate::fixture::Project;
use crate::shell_agents::{self, READER, await_lines, status};
use crate::stand_in::StandIn;

#[test]
#[ignore = "needs tests/faults/run"]
fn a_full_disk_refuses_in_words_and_loses_nothing() {
    let project = Project::exactly(&recorders());
    let (disk, ledger) = (Disk::under(&project.path().join(".initech")), Ledger::default());
    let words = Words { unknown: &[], refused: DISK_IS_FULL };
    let running = RefCell::new(None);
    let send = |name: &str| {
        if running.borrow().is_none() {
            let initech = Process::spawn(project.command().arg("serve"));
            if initech.next_line().is_none() {
                return words.judge(initech.finish().stderr);
            }
            running.replace(Some(initech));
        }
        Clients::new(words).run(project.command().args(["send", agent_for(name), name]))
    };
    disk.run_out(&ledger, send, || drop(running.take()));
    await_delivery(&project, &ledger);
    ledger.check(&received(&project));
}

#[test]
#[ignore = "needs tests/faults/run"]
fn a_timer_follows_the_clock_through_its_jumps_and_comes_once() {
    let (clock, mut project) = (Clock::new(), shell_agents::project(&["eng"], READER));
    clock.govern(&mut project.home);
    let mut running = project.serve();
    let client = running.mcp();
    let at = |message: &str, delay: &str| {
        client.call("initech_at", json!({"agent": "eng", "message": message, "delay": delay})).ok();
    };
    at("overtaken", "1h");
    at("far off", "10h");
    clock.set_hours_ahead(2);
    assert_eq!(await_lines(&project, "eng/got", 1), ["overtaken"]);

    clock.set_hours_ahead(-1000);
    at("set since", "50ms");
    assert_eq!(await_lines(&project, "eng/got", 2), ["overtaken", "set since"]);
    assert_eq!(status(&client, "eng")["timers"], 1);

    running.end(Signal::TERM);
    clock.set_hours_ahead(11);
    let _running = project.serve();
    assert_eq!(await_lines(&project, "eng/got", 3), ["overtaken", "set since", "far off"]);
}

#[test]
#[ignore = "needs tests/faults/run"]
fn a_second_kill_does_not_lose_the_report_of_an_uncertain_message() {
    let agent = StandIn::new("claude-code");
    let project = Project::new(&agent.yaml(""));
    let running = project.serve();
    agent.wait_for_start(1);
    agent.become_idle();
    agent.execute("stop_listening");
    let _sender = Process::spawn(project.command().args(["send", "eng", "cut off"]));
    agent.execute("await_input");
    project.reboot(running);

    // Fill the socket that is used as stderr, so that the next initech blocks when it logs its
    // report.
    let (mut log, _unread) = UnixStream::pair().unwrap();
    log.set_nonblocking(true).unwrap();
    while log.write(&[0; 4096]).is_ok() {}
    log.set_nonblocking(false).unwrap();
    let mut held = project.command().arg("serve").stderr(OwnedFd::from(log)).spawn().unwrap();
    wait_until("a system call on stderr", || {
        let call = fs::read_to_string(format!("/proc/{}/syscall", held.id())).unwrap();
        call.split(' ').nth(1) == Some("0x2")
    });
    held.kill().unwrap();
    held.wait().unwrap();

    let running = project.serve();
    assert!(status(&running.mcp(), "eng")["undelivered"].to_string().contains("cut off"));
}
