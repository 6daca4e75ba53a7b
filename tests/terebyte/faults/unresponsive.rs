//! A relay that stops answering or fails in the middle of a command.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::calls::{ROOM, assert_says};
use crate::fixture::{Computer, Relay};
use crate::hostile::proxy::{Proxy, Reply};

fn member_behind_proxy() -> (Relay, Proxy, Computer) {
    let relay = Relay::start();
    let proxy = Proxy::before(relay.url.trim_start_matches("http://").parse().unwrap());
    let member = Computer::on(&proxy.url());
    member.member(&["create", ROOM]);
    (relay, proxy, member)
}

#[test]
fn a_relay_that_hangs_at_the_append_is_waited_for_only_once() {
    let (_relay, proxy, member) = member_behind_proxy();
    let (held, release) = (Arc::new(AtomicUsize::new(0)), Arc::new(OnceLock::new()));
    let (count, released) = (held.clone(), release.clone());
    proxy.on("", "/log", move |call| {
        if call.body.is_empty() && count.load(SeqCst) == 0 {
            return Reply::Body(call.forward());
        }
        count.fetch_add(1, SeqCst);
        released.wait();
        Reply::Raw(Vec::new())
    });
    let began = Instant::now();
    let refusal = member.member_refused(&["note", ROOM, "Hello"]);
    println!("terebyte: a relay that hung at the append was reported in {:.1?}", began.elapsed());
    release.set(()).unwrap();
    assert_says(&refusal, &["It is not known whether", "did not answer in time"]);
    assert_eq!(held.load(SeqCst), 1);
}

#[test]
fn a_put_that_fails_between_its_changes_says_how_far_it_got_and_can_be_repeated() {
    let (_relay, proxy, member) = member_behind_proxy();
    for number in 0..1005 {
        member.home.write(format!("many/{number:04}"), number.to_string());
    }
    let appends = AtomicUsize::new(0);
    proxy.on("POST", "/log", move |call| match appends.fetch_add(1, SeqCst) {
        0 => Reply::Body(call.forward()),
        _ => {
            let body = r#"{"error":"quota","detail":"the room holds too much"}"#;
            let head = format!("HTTP/1.1 507 Full\r\ncontent-length: {}", body.len());
            Reply::Raw(format!("{head}\r\n\r\n{body}").into())
        }
    });
    let refusal = member.member_refused(&["put", ROOM, "many"]);
    assert_says(&refusal, &["first 1000 of 1005 files were saved", "“many/0999”", "quota is full"]);
    let files = || member.member_json(&["rooms"])["rooms"][0]["files"].take();
    assert_eq!(files(), 1000);

    proxy.pass_through();
    member.member(&["put", ROOM, "many"]);
    assert_eq!(files(), 1005);
    for number in [0, 999, 1000, 1004] {
        assert_eq!(member.get(ROOM, &format!("many/{number:04}")), number.to_string());
    }
}
