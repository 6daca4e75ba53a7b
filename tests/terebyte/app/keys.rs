//! Signing in, first run, the lock, backup and recovery.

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
    assert_names(
        &page.refused("/first-run", json!({"room": " ", "passphrase": PASSPHRASE})),
        "name",
    );
    assert_eq!(page.state()["state"], "first_run");
    assert_eq!(page.post("/first-run", json!({"room": ROOM}))["state"], "words");
    assert_names(&page.refused("/first-run", json!({"room": "Other"})), "another member");
    let words = text(&page.post("/words", json!({}))["words"]);
    assert_eq!(page.post("/words/confirm", json!({}))["state"], "open");
    page.upload(&[("a.txt", b"kept")]);
    let (before, backup) = (page.state(), page.fetch(&page.post("/backups", json!({}))));

    let page = Page::open(&new);
    let recover = |words: &str, backup: &[u8]| {
        let line = format!("{}\n", json!({"words": words}));
        page.send("POST", "/recover", &[line.as_bytes(), backup].concat())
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
    let secrets = json!({"words": words, "passphrase": PASSPHRASE});
    let recovered = page.post(&format!("/recover?relay={}", relay.url), secrets);
    assert_eq!((&recovered["state"], &recovered["has_passphrase"]), (&json!("open"), &json!(true)));
    assert_eq!(page.paths(json!({})), ["a.txt"]);
}

#[test]
fn locking_the_app_forgets_the_keys_and_what_was_under_way() {
    let computer = Computer::with_room(ROOM);
    let (page, secret) = (Page::open(&computer), json!({"passphrase": PASSPHRASE}));
    let mut live = page.live();
    page.upload(&[("a.txt", b"kept")]);
    assert_names(&page.refused("/lock", json!({})), "no passphrase");
    assert_eq!(page.post("/passphrase", secret.clone())["state"], "open");

    let offer = page.post("/downloads", json!({"room": ROOM, "path": "a.txt"}));
    page.begin(&[("unfinished.txt", b"x")]);
    assert_names(&page.refused("/lock", json!({})), "uploading:");
    assert_eq!(page.post("/lock", json!({"force": true}))["state"], "locked");
    assert_eq!(live.until(|news| news["state"] == "locked")["rooms"], json!([]));
    assert_eq!(page.request("GET", &text(&offer["url"]), "").status, 404);
    assert_names(&reason(&page.call("rooms", json!({}))), "locked:");
    assert_names(&page.refused("/words", json!({})), "locked:");
    assert_names(&page.refused("/unlock", json!({"passphrase": "wrong"})), "wrong_passphrase:");

    assert_eq!(page.post("/unlock", secret.clone())["state"], "open");
    assert_eq!(page.paths(json!({})), ["a.txt"]);
    assert!(!crate::member_keys::holds(&computer, "a.txt"));
    drop(page);

    let page = Page::open(&computer);
    assert_eq!(page.state()["state"], "locked");
    assert_eq!(page.post("/passphrase/remove", secret)["has_passphrase"], false);
    assert_eq!(computer.get(ROOM, "a.txt"), "kept");
}
