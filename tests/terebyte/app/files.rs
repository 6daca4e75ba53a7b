//! Files in and out, viewing, searching and live updates.

use base64::prelude::{BASE64_STANDARD, Engine};
use specsmith_testing::json;

use super::page::{Page, ROOM, assert_names, reason, text};
use crate::connections::{behind_proxy, noise};
use crate::fixture::{Computer, edit, succeeded};

/// One pixel.
const GIF: &str = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";

#[test]
fn a_folder_goes_in_as_one_change_and_each_file_comes_back_whole() {
    let computer = Computer::with_room(ROOM);
    let (page, mut large) = (Page::open(&computer), vec![0; 9 << 20]);
    fastrand::Rng::with_seed(1).fill(&mut large);
    let files: &[(&str, &[u8])] = &[("D/large", &large), ("D/empty", b""), ("D/é.txt", b"text")];
    let saved = page.upload(files);
    for (path, bytes) in files {
        let offer = page.post("/downloads", json!({"room": ROOM, "path": path}));
        assert!(page.fetch(&offer) == *bytes, "{path} differs");
        assert_eq!(page.request("GET", &text(&offer["url"]), "").status, 404);
    }
    page.call("undo", json!({"room": ROOM, "change": saved["change"]}));
    assert!(page.paths(json!({})).is_empty());
}

#[test]
fn nothing_shows_until_every_file_has_arrived_whole() {
    let computer = Computer::with_room(ROOM);
    let page = Page::open(&computer);
    let upload = page.begin(&[("a.txt", b"aa"), ("b.txt", b"bb")]);
    let send = |index, bytes: &[u8]| page.send("PUT", &format!("{upload}/{index}"), bytes);
    assert_eq!(send(0, b"aa"), json!({}));
    assert_names(&reason(&send(1, b"b")), "“b.txt” did not arrive with the 2 bytes");
    assert_names(&reason(&send(1, b"bbb")), "“b.txt” did not arrive with the 2 bytes");
    assert_names(&reason(&send(2, b"")), "no file number 2");
    assert_names(&page.refused(&format!("{upload}/commit"), json!({})), "“b.txt” has not arrived");
    assert_eq!(page.request("DELETE", &upload, "").status, 200);
    assert_names(&reason(&send(1, b"bb")), "has ended");
    assert!(page.paths(json!({})).is_empty());
}

#[test]
fn small_files_that_are_sent_together_share_a_request_to_the_relay() {
    let (_relay, proxy, computer) = behind_proxy();
    let page = Page::open(&computer);
    let files: Vec<_> =
        (0..200).chain([200_000]).map(|size| (format!("D/{size}"), noise(size))).collect();
    let files: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), &bytes[..])).collect();
    let upload = page.begin(&files);
    let indexes: Vec<_> = (0..files.len()).rev().map(|index| index.to_string()).collect();
    let body: Vec<_> = files.iter().rev().flat_map(|(_, bytes)| bytes.to_vec()).collect();
    let batch = format!("{upload}/{}", indexes.join(","));
    let cost = proxy.cost_of(|| assert_eq!(page.send("PUT", &batch, &body), json!({})));
    assert!(cost.requests <= 5, "{cost:?}");

    page.post(&format!("{upload}/commit"), json!({}));
    computer.member(&["get", ROOM, "D", "D"]);
    for (path, bytes) in files {
        assert!(std::fs::read(computer.home.path().join(path)).unwrap() == bytes, "{path} differs");
    }
}

#[test]
fn a_batch_of_the_wrong_size_is_refused_whole() {
    let computer = Computer::with_room(ROOM);
    let page = Page::open(&computer);
    let upload = page.begin(&[("a", b"aa"), ("b", b"bb"), ("large", &[0; 1 << 20])]);
    let refusal =
        |indexes, bytes: &[u8]| reason(&page.send("PUT", &format!("{upload}/{indexes}"), bytes));
    assert_names(&refusal("0,1", b"aab"), "2 files did not arrive with the 4 bytes");
    assert_names(&refusal("0,1", b"aabbb"), "2 files did not arrive with the 4 bytes");
    assert_names(&refusal("0,2", b""), "1048576 bytes in all");
    assert_names(&refusal("0,3", b"aa"), "no file number 3");
    assert_names(&refusal("0,", b"aa"), "file numbers");
    assert_names(&page.refused(&format!("{upload}/commit"), json!({})), "“a” has not arrived");
}

#[test]
fn markup_is_viewed_as_text_and_a_picture_by_its_bytes() {
    let computer = Computer::with_room(ROOM);
    let page = Page::open(&computer);
    page.upload(&[
        ("a.svg", b"<svg onload=x>"),
        ("b.txt", &BASE64_STANDARD.decode(GIF).unwrap()),
        ("c.png", b"\xff\0\0"),
    ]);
    let view = |path| page.post("/view", json!({"room": ROOM, "path": path}));
    assert_eq!(
        view("a.svg"),
        json!({"kind": "text", "size": 14, "text": "<svg onload=x>", "gaps": []})
    );
    assert_eq!(view("b.txt")["url"], format!("data:image/gif;base64,{GIF}"));
    assert_eq!(view("c.png")["kind"], "other");
}

#[test]
fn a_search_by_name_pages_through_a_large_folder() {
    let computer = Computer::with_room(ROOM);
    for number in 0..2100 {
        computer.home.write(format!("Many/Été {number:04}.txt"), number.to_string());
    }
    computer.member(&["put", ROOM, computer.home.path().join("Many").to_str().unwrap()]);
    assert_eq!(computer.get(ROOM, "Many/Été 2099.txt"), "2099");
    let page = Page::open(&computer);
    assert_eq!(page.paths(json!({"matching": "099.TXT"})).len(), 3);
    let across = page.paths(json!({"matching": "ÉTÉ", "offset": 1999, "limit": 2}));
    assert_eq!(across, ["Many/Été 1999.txt", "Many/Été 2000.txt"]);
    page.call("delete", json!({"room": ROOM, "path": "Many/Été 0099.txt"}));
    assert_eq!(page.paths(json!({"matching": "099", "deleted": true})), ["Many/Été 0099.txt"]);
}

#[test]
fn an_agent_is_paired_and_its_save_arrives_live() {
    let computer = Computer::with_room(ROOM);
    computer.put(ROOM, "a.txt", "old");
    let (page, pairing) = (Page::open(&computer), computer.start_pairing("Claude"));
    let terms = json!({"code": pairing.code, "room": ROOM, "allow": ["change"], "until": "1d"});
    let (granted, own) = (page.call("grant", terms), text(&page.state()["fingerprint"]));
    assert_names(&text(&granted["message"]), &own);
    assert_names(&succeeded(pairing.process.finish()), &own);

    let mut live = page.live();
    let before = live.until(|_| true)["rooms"][0]["position"].as_u64().unwrap();
    edit(&computer.client("Claude"), "a.txt", "old", "new");
    live.until(|news| news["rooms"][0]["position"] == before + 1);
    assert_eq!(page.post("/view", json!({"room": ROOM, "path": "a.txt"}))["text"], "new");
    computer.member(&["create", "Another"]);
    live.until(|news| news["rooms"][1]["id"].is_string());
}
