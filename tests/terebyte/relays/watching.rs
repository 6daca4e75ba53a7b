//! Health, metrics and stopping.

use std::{fs, thread};

use regex::Regex;
use rustix::process::Signal;
use specsmith_testing::wait_until;
use terebyte_relay::MAX_WAIT;

use super::{Device, TOKEN, TokenRelay, member_on};
use crate::calls::{ROOM, assert_says};

#[test]
fn health_follows_the_store_of_blobs() {
    let relay = TokenRelay::start(&[]);
    let health = || {
        let reply = relay.get("/health", "");
        (reply.status, reply.body)
    };
    assert_eq!(health(), (200, "ok\n".into()));
    let blobs = relay.home.path().join(".terebyte/relay/blobs");
    fs::remove_dir(&blobs).unwrap();
    fs::write(&blobs, "not a folder").unwrap();
    wait_until("ill health", || health() == (503, "blobs: unavailable\n".into()));
    let is_up = |store| relay.metric(&format!(r#"store_up{{store="{store}"}}"#));
    assert_eq!([is_up("database"), is_up("blobs")], [1, 0]);
    fs::remove_file(&blobs).unwrap();
    fs::create_dir(&blobs).unwrap();
    wait_until("good health", || health().0 == 200);
}

#[test]
fn metrics_need_the_token_and_name_nothing_private() {
    let relay = TokenRelay::start(&[]);
    member_on(&relay.url).put(ROOM, "plan.md", "one\n");
    for path in ["/planted", "/v1/planted?planted", "/v1/rooms/planted/keys", "/v1/slots/planted"] {
        assert_ne!(relay.get(path, "").status, 200);
    }
    let refused = relay.get("/metrics", "wrong");
    assert_eq!((refused.status, refused.body.contains("terebyte_relay")), (401, false));

    for (sample, value) in [
        (r#"requests_total{route="create_room",status="200"}"#, 1),
        (r#"requests_total{route="other",status="400"}"#, 2),
        (r#"requests_total{route="metrics",status="401"}"#, 1),
        (r#"request_seconds_bucket{route="put_blob",le="+Inf"}"#, 1),
        (r#"appends_total{outcome="appended"}"#, 1),
    ] {
        assert_eq!(relay.metric(sample), value, "{sample}");
    }
    let page = relay.get("/metrics", TOKEN).body;
    let label = r#"[a-z]+="([a-z_]{1,12}|[\d.]{1,5}|\+Inf)",?"#;
    let sample =
        Regex::new(&format!(r"^terebyte_relay_[a-z_]+(\{{({label})+\}})? [\d.]+$")).unwrap();
    for line in page.lines().filter(|line| !line.starts_with("# ")) {
        assert!(sample.is_match(line) && !line.contains("planted"), "{line}");
    }
}

#[test]
fn a_signal_ends_polls_and_then_the_relay() {
    for signal in [Signal::TERM, Signal::INT] {
        let relay = TokenRelay::start(&[]);
        let device = Device::with_new_room(&relay);
        let poll = thread::spawn(move || {
            let device = &device;
            loop {
                if let Err(error) = device.replica.wait_for_change(MAX_WAIT) {
                    return error.to_string();
                }
            }
        });
        relay.await_poll();
        relay.signal(signal);
        assert_says(&poll.join().unwrap(), &["Cannot reach the relay", "503"]);
        let finished = relay.process.finish();
        assert_eq!((finished.code, finished.stderr.as_str()), (Some(0), ""));
    }
}
