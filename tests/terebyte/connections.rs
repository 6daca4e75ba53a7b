//! Transfers over a connection that is slow or drops, and to a relay that restarts or fails for a
//! while.

mod downloads;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Process, wait_until};

use crate::calls::{ROOM, assert_says};
use crate::fixture::{Computer, Relay, succeeded};
use crate::hostile::proxy::{Proxy, Reply};

const PART: usize = 4 << 20;
/// Longer than a client's timeout.
const LONG_PAUSE: Duration = Duration::from_secs(10);

pub fn behind_proxy() -> (Relay, Proxy, Computer) {
    let relay = Relay::start();
    let proxy = Proxy::before(relay.url.trim_start_matches("http://").parse().unwrap());
    let member = Computer::on(&proxy.url());
    member.member(&["create", ROOM]);
    (relay, proxy, member)
}

pub fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn start_put(member: &Computer, bytes: &[u8]) -> Process {
    member.home.write("scan", bytes);
    Process::spawn(&mut member.member_command(&["put", ROOM, "scan"]))
}

#[track_caller]
fn assert_stored(member: &Computer, bytes: &[u8]) {
    let stored = member.member_command(&["get", ROOM, "scan"]).output().unwrap();
    assert!(stored.stdout == bytes, "{}", String::from_utf8_lossy(&stored.stderr));
}

fn refusal(status: u16, body: &str) -> Reply {
    Reply::Raw(
        format!("HTTP/1.1 {status} No\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into(),
    )
}

/// A tunnel to `relay` whose connections share an upload rate of 20 KiB a second.
fn slow_link(relay: &Relay) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, far) = (listener.local_addr().unwrap(), relay.url.replace("http://", ""));
    let carry = |mut from: TcpStream, mut to: TcpStream, line: Option<Arc<Mutex<()>>>| {
        let mut piece = [0; 2048];
        while let Ok(count @ 1..) = from.read(&mut piece) {
            if let Some(_turn) = line.as_ref().map(|line| line.lock()) {
                thread::sleep(Duration::from_secs(count as u64) / (20 << 10));
            }
            let _closed = to.write_all(&piece[..count]);
            thread::yield_now();
        }
        let _closed = to.shutdown(Shutdown::Write);
    };
    thread::spawn(move || {
        let line = Arc::new(Mutex::new(()));
        for near in listener.incoming().flatten() {
            let (far, line) = (TcpStream::connect(&far).unwrap(), line.clone());
            let (near_too, far_too) = (near.try_clone().unwrap(), far.try_clone().unwrap());
            thread::spawn(move || carry(near, far, Some(line)));
            thread::spawn(move || carry(far_too, near_too, None));
        }
    });
    format!("http://{url}")
}

#[test]
fn files_that_share_a_slow_link_arrive() {
    let relay = Relay::start();
    let member = Computer::on(&slow_link(&relay));
    member.member(&["create", ROOM]);
    for number in 0..4 {
        member.home.write(format!("scans/{number}"), noise(80_000 + number));
    }
    member.member(&["put", ROOM, "scans"]);
    assert_eq!(member.member_json(&["rooms"])["rooms"][0]["files"], 4);
}

#[test]
fn a_put_outlasts_a_restart_of_the_relay_and_a_failing_store() {
    let (relay, proxy, member) = behind_proxy();
    let (sends, restarted) = (Arc::new(AtomicUsize::new(0)), Arc::new(OnceLock::new()));
    let (count, is_back) = (sends.clone(), restarted.clone());
    proxy.on("PUT", "/blobs/", move |call| match (count.fetch_add(1, SeqCst), is_back.get()) {
        (..3, _) => refusal(500, r#"{"error":"failed","detail":"its blob store says: SlowDown"}"#),
        (_, None) => Reply::Raw(Vec::new()),
        (_, Some(())) => Reply::Body(call.forward()),
    });
    let bytes = noise(100_000);
    let put = start_put(&member, &bytes);
    wait_until("the upload to begin", || sends.load(SeqCst) > 0);
    let _relay = relay.restart(|_| wait_until("several attempts", || sends.load(SeqCst) > 6));
    restarted.set(()).unwrap();
    succeeded(put.finish());
    assert_stored(&member, &bytes);
}

#[test]
fn a_put_outlasts_an_outage_that_begins_as_it_saves() {
    let (_relay, proxy, member) = behind_proxy();
    let dropped = AtomicUsize::new(0);
    proxy.on("", "/log", move |call| {
        let has_begun = !call.body.is_empty() || dropped.load(SeqCst) > 0;
        let is_down = has_begun && dropped.fetch_add(1, SeqCst) < 16;
        if is_down { Reply::Raw(Vec::new()) } else { Reply::Body(call.forward()) }
    });
    let bytes = noise(100_000);
    succeeded(start_put(&member, &bytes).finish());
    assert_stored(&member, &bytes);
}

#[test]
fn a_put_outlasts_a_suspension_at_any_step() {
    thread::scope(|scope| {
        for (method, route) in [("GET", "/log"), ("PUT", "/blobs/"), ("POST", "/log")] {
            scope.spawn(move || {
                let (_relay, proxy, member) = behind_proxy();
                let (pid, is_first) = (Arc::new(OnceLock::new()), AtomicUsize::new(0));
                let suspended = pid.clone();
                proxy.on(method, route, move |call| {
                    if is_first.fetch_add(1, SeqCst) == 0 {
                        kill_process(*suspended.wait(), Signal::STOP).unwrap();
                        thread::sleep(LONG_PAUSE);
                        kill_process(*suspended.wait(), Signal::CONT).unwrap();
                    }
                    Reply::Body(call.forward())
                });
                let put = start_put(&member, &noise(100_000));
                pid.set(Pid::from_raw(put.id() as i32).unwrap()).unwrap();
                succeeded(put.finish());
                let history = member.member_json(&["history", ROOM, "scan"]);
                assert_eq!(history["versions"].as_array().unwrap().len(), 1);
            });
        }
    });
}

#[test]
fn a_put_gives_up_on_a_relay_that_hangs_in_the_middle() {
    let (_relay, proxy, member) = behind_proxy();
    let (has_hung, release) = (OnceLock::new(), Arc::new(OnceLock::<()>::new()));
    let released = release.clone();
    proxy.on("", "/", move |call| {
        if call.body.len() < PART / 4 && has_hung.get().is_none() {
            return Reply::Body(call.forward());
        }
        has_hung.get_or_init(|| ());
        released.wait();
        Reply::Raw(Vec::new())
    });
    let (began, put) = (std::time::Instant::now(), start_put(&member, &noise(PART)).finish());
    println!("terebyte: a relay that hung under a part was reported in {:.1?}", began.elapsed());
    release.set(()).unwrap();
    assert_says(&crate::fixture::refused(put), &["did not answer in time"]);
}

/// Lets two part uploads through and refuses the rest, then applies `change` and puts the file
/// again. Returns how many bytes the second `put` did not have to send.
fn bytes_saved_by_resuming(change: impl FnOnce(&mut Vec<u8>)) -> usize {
    let (_relay, proxy, member) = behind_proxy();
    let (mut bytes, count) = (noise(3 * PART), AtomicUsize::new(0));
    proxy.on("PUT", "/rooms/", move |call| match count.fetch_add(1, SeqCst) {
        ..2 => Reply::Body(call.forward()),
        _ => refusal(507, r#"{"error":"quota","detail":"the room holds too much"}"#),
    });
    assert_eq!(start_put(&member, &bytes).finish().code, Some(1));
    proxy.pass_through();
    change(&mut bytes);
    let cost = proxy.cost_of(|| drop(succeeded(start_put(&member, &bytes).finish())));
    fs::remove_file(member.home.path().join("scan")).unwrap();
    assert_stored(&member, &bytes);
    bytes.len().saturating_sub(cost.bytes)
}

#[test]
fn a_repeated_put_sends_only_the_parts_that_have_not_arrived() {
    assert!(bytes_saved_by_resuming(|_| ()) > PART * 2 / 5);
}

#[test]
fn a_file_that_changed_between_attempts_keeps_only_the_parts_that_still_match() {
    assert!(bytes_saved_by_resuming(|bytes| bytes[PART / 8] ^= 1) > PART / 3);
    assert_eq!(bytes_saved_by_resuming(|bytes| bytes[PART / 16..].reverse()) / (PART / 8), 0);
}
