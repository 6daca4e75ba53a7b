//! A full disk, and a clock that jumps.

use specsmith_testing::{json, wait_until};

use super::harness::{Clients, Clock, DISK_IS_FULL, Disk, Ledger, Words, kill_daemon};
use super::kills::chat;
use crate::b7::B7;

#[test]
#[ignore = "needs tests/faults/run"]
fn a_full_disk_refuses_in_words_and_loses_nothing() {
    let b7 = B7::new();
    let (disk, ledger) = (Disk::under(&b7.home().path().join(".buster7")), Ledger::default());
    let commands = Clients::new(Words { unknown: &[], refused: DISK_IS_FULL });
    let post = |name: &str| commands.run(b7.command().args(["chat", &format!("{name:.<9000}")]));
    disk.run_out(&ledger, post, || {
        b7.mcp().call("status", json!({})).ok();
        kill_daemon(&b7.state(""));
    });
    ledger.check(&chat(&b7.mcp()));
    drop(b7);
}

#[test]
#[ignore = "needs tests/faults/run"]
fn a_clock_jump_ends_no_wait_prolongs_none_and_keeps_the_chat_in_order() {
    let clock = Clock::new();
    let b7 = clock.variables().into_iter().fold(B7::new(), |b7, (name, value)| b7.env(name, value));
    let client = b7.mcp();
    client.call("new_session", json!({"name": "s"})).ok();
    let mut years = Vec::new();
    for (round, hours) in [0, 20_000, -20_000].into_iter().enumerate() {
        let text = format!("touch began{round}; until [ -e end{round} ]; do sleep 0.05; done");
        let long =
            client.start("send_input", json!({"session": "s", "text": text, "wait": "done"}));
        wait_until("the command", || b7.home().path().join(format!("began{round}")).exists());
        let short = client.start("search_screen", json!({"pattern": "never", "timeout": "1s"}));
        client.call("status", json!({})).ok();
        clock.set_hours_ahead(hours);
        short.wait().ok();
        b7.home().write(format!("end{round}"), "");
        assert_eq!(long.wait().ok().json()["status"], "done");
        client.call("chat", json!({"text": "Now"})).ok();
        years.push(clock.year());
    }
    assert!(years[2] < years[0] && years[0] < years[1], "{years:?}");
    let chat = client.call("chat", json!({})).ok().json();
    let messages = chat["messages"].as_array().unwrap().iter();
    assert_eq!(messages.map(|one| &one["at"].as_str().unwrap()[..4]).collect::<Vec<_>>(), years);
}
