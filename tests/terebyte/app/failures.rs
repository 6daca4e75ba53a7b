//! Each failure names its cause, and leaves nothing half-saved.

use specsmith_testing::{Home, Process, json};

use super::page::{Page, ROOM, assert_names, reason, text};
use crate::fixture::{Computer, Relay, TEREBYTE, refused};

const TOKEN: &str = "a-token-for-this-test-only";

#[test]
fn a_wrong_code_and_then_a_spent_one_open_no_door() {
    let computer = Computer::with_room(ROOM);
    let (page, pairing) = (Page::open(&computer), computer.start_pairing("Claude"));
    let grant = |code: &str| {
        let terms = json!({"code": code, "room": ROOM, "allow": ["read"], "until": "1d"});
        reason(&page.call("grant", terms))
    };
    let last = if pairing.code.ends_with('2') { '3' } else { '2' };
    let wrong = grant(&format!("{}{last}", &pairing.code[..10]));
    assert!(wrong.starts_with("pairing_failed:") && wrong.contains("code"), "{wrong}");
    refused(pairing.process.finish());
    assert_names(&grant(&pairing.code), "mistyped, used or over ten minutes old");
    assert_eq!(page.call("doors", json!({"room": ROOM, "all": true}))["doors"], json!([]));
}

#[test]
fn a_file_too_large_is_refused_before_any_is_sent() {
    let computer = Computer::with_room(ROOM);
    let page = Page::open(&computer);
    let size = page.state()["largest_file"].as_u64().unwrap() + 1;
    let files = json!([{"path": "a.txt", "size": 1}, {"path": "film.mov", "size": size}]);
    let why = page.refused("/uploads", json!({"room": ROOM, "files": files}));
    assert_names(&why, "too_large: Nothing was saved, because film.mov is too large");
}

#[test]
fn a_full_quota_saves_none_of_the_folder() {
    let home = Home::new().env("TEREBYTE_RELAY_TOKEN", TOKEN);
    let options = ["relay", "--listen", "127.0.0.1:0", "--room-quota", "1"];
    let relay = Process::spawn(home.command(TEREBYTE).args(options));
    let url = relay.read_line().rsplit(' ').next().unwrap().to_owned();
    let computer = Computer {
        home: Home::new().env("TEREBYTE_RELAY", url).env("TEREBYTE_RELAY_TOKEN", TOKEN),
    };
    computer.member(&["create", ROOM]);
    let (page, large) = (Page::open(&computer), vec![7; 20 << 20]);
    let upload = page.begin(&[("small", b"fits"), ("large", &large)]);
    assert_eq!(page.send("PUT", &format!("{upload}/0"), b"fits"), json!({}));
    assert_names(&reason(&page.send("PUT", &format!("{upload}/1"), &large)), "quota is full");
    assert_names(&page.refused(&format!("{upload}/commit"), json!({})), "Nothing was saved");
    assert!(page.paths(json!({})).is_empty());
}

#[test]
fn a_relay_that_is_down_is_named_and_the_upload_goes_on_after() {
    const CAUSE: &str = "Cannot reach the relay";
    let relay = Relay::start();
    let computer = Computer::on(&relay.url);
    computer.member(&["create", ROOM]);
    let page = Page::open(&computer);
    let (mut live, upload) = (page.live(), page.begin(&[("a", b"a")]));
    let (file, commit) = (format!("{upload}/0"), format!("{upload}/commit"));
    assert_eq!(page.send("PUT", &file, b"a"), json!({}));

    let _relay = relay.restart(|_| {
        let news = live.until(|news| news["rooms"][0]["problem"].is_string());
        assert_names(&text(&news["rooms"][0]["problem"]), CAUSE);
        assert_names(&page.refused(&commit, json!({})), CAUSE);
    });
    live.until(|news| news["rooms"][0]["problem"].is_null());
    assert!(page.paths(json!({})).is_empty());
    assert_eq!(page.post(&commit, json!({}))["message"], "Saved “a” (1 byte).");
}
