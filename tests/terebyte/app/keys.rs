//! Signing in, first run, the lock, backup and recovery.

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{http_request, json};
use tokio_tungstenite::tungstenite::Message;

use super::page::{Page, ROOM, assert_names, reason, text};
use crate::fixture::{Computer, Relay};

const PASSPHRASE: &str = "a long passphrase";

#[test]
fn a_link_signs_in_once_and_other_pages_are_kept_out() {
    let computer = Computer::new();
    let page = Page::open(&computer);
    assert_names(&page.refused("/sign-in", json!({"code": page.code})), "used or has expired");
    for path in ["/call/rooms", "/words", "/recover", "/backups", "/uploads", "/view", "/stop"] {
        assert_eq!(http_request("POST", &page.url(path), &[], "{}").status, 401, "{path}");
    }
    let foreign = [("Authorization", &*page.bearer()), ("Origin", "http://127.0.0.1:1")];
    assert_eq!(http_request("GET", &page.url("/state"), &foreign, "").status, 403);
    let closed = page.live_with("wrong").0.read().unwrap();
    assert!(matches!(closed, Message::Close(Some(frame)) if u16::from(frame.code) == 4401));

    let index = http_request("GET", &page.url("/"), &[], "");
    assert_eq!(index.status, 200);
    assert_names(index.header("content-security-policy").unwrap(), "default-src 'none'");

    page.process.send_line("");
    let (_advice, link) = (page.process.read_line(), page.process.read_line());
    let signed_in = page.post("/sign-in", json!({"code": link.split_once("#code=").unwrap().1}));
    assert!(signed_in["token"].is_string());
}

#[test]
fn first_run_gives_words_that_open_a_backup_on_another_computer() {
    let (old, new) = (Computer::new(), Computer::new());
    let page = Page::open(&old);
    assert_eq!(page.state()["state"], "first_run");
    let words = text(&page.call("create", json!({"room": ROOM}))["recovery_words"]);
    assert_eq!(page.post("/words", json!({}))["words"], words);
    page.upload(&[("a.txt", b"kept")]);
    let (before, backup) = (page.state(), page.fetch(&page.post("/backups", json!({}))));

    let page = Page::open(&new);
    let recover = |words: &str, backup: &[u8]| {
        page.send("POST", "/recover", &[words.as_bytes(), b"\n", backup].concat())
    };
    assert_names(&reason(&recover("not the words", &backup)), "words");
    assert_names(&reason(&recover(&words, &backup[..backup.len() - 1])), "cut short");
    assert_eq!(page.state()["state"], "first_run");
    assert_eq!(recover(&words, &backup)["message"], "Restored your keys and 1 room.");
    assert_eq!(page.state(), before);
    assert_eq!(new.get(ROOM, "a.txt"), "kept");
}

#[test]
fn the_words_alone_bring_back_rooms_on_a_relay() {
    let relay = Relay::start();
    let (old, new) = (Computer::on(&relay.url), Computer::new());
    let words = text(&old.member_json(&["create", ROOM])["recovery_words"]);
    old.put(ROOM, "a.txt", "kept");
    let page = Page::open(&new);
    let recovered = page.send("POST", &format!("/recover?relay={}", relay.url), words.as_bytes());
    assert_eq!(recovered["state"], "open");
    assert_eq!(page.paths(json!({})), ["a.txt"]);
}

#[test]
fn locking_or_stopping_the_app_seals_the_cache() {
    let computer = Computer::with_room(ROOM);
    let in_clear = || ["member.db", "member.db-wal"].map(|n| computer.state().join(n).exists());
    let (page, secret) = (Page::open(&computer), json!({"passphrase": PASSPHRASE}));
    let mut live = page.live();
    page.upload(&[("a.txt", b"kept")]);
    assert_names(&page.refused("/lock", json!({})), "no passphrase");
    assert_eq!(page.post("/passphrase", secret.clone())["state"], "open");

    let offer = page.post("/downloads", json!({"room": ROOM, "path": "a.txt"}));
    page.begin(&[("unfinished.txt", b"x")]);
    assert_eq!(page.post("/lock", json!({}))["state"], "locked");
    assert_eq!(in_clear(), [false; 2]);
    assert_eq!(live.until(|news| news["state"] == "locked")["rooms"], json!([]));
    assert_eq!(page.request("GET", &text(&offer["url"]), "").status, 404);
    assert_names(&reason(&page.call("rooms", json!({}))), "locked:");
    assert_names(&page.refused("/words", json!({})), "locked:");
    assert_names(&page.refused("/unlock", json!({"passphrase": "wrong"})), "wrong_passphrase:");

    assert_eq!(page.post("/unlock", secret.clone())["state"], "open");
    assert_eq!(page.paths(json!({})), ["a.txt"]);
    kill_process(Pid::from_raw(page.process.id() as i32).unwrap(), Signal::HUP).unwrap();
    assert_eq!(page.process.finish().code, Some(0));
    assert_eq!(in_clear(), [false; 2]);

    let page = Page::open(&computer);
    assert_eq!(page.state()["state"], "locked");
    assert_eq!(page.post("/passphrase/remove", secret)["has_passphrase"], false);
    assert_eq!(computer.get(ROOM, "a.txt"), "kept");
}
