//! What an upload of dropped files leaves out, and folders that the app syncs.

use std::fs;

use specsmith_testing::{Value, json, wait_until};

use super::page::{Page, ROOM, assert_names, text};
use crate::fixture::{Computer, FULL, edit};

#[test]
fn an_upload_leaves_out_secrets_junk_and_odd_names_unless_they_were_picked() {
    let computer = Computer::with_room(ROOM);
    let page = Page::open(&computer);
    let wanted = ["Mac/.gitignore", "Mac/a.md", ".env"];
    let others = [
        "Mac/Icon\r",
        "Mac/.DS_Store",
        "Mac/.env",
        "Mac/out/1",
        "Mac/out/2",
        "Mac/A.MD",
        "Mac/a.md/x",
        "../b",
    ];
    let describe = |path: &&str| json!({"path": path, "size": 0, "text": path.ends_with("ignore").then_some("out/")});
    let files: Vec<_> = wanted.iter().chain(&others).map(describe).collect();
    let begun = page.post("/uploads", json!({"room": ROOM, "folder": "In", "files": files}));
    assert_eq!(begun["wanted"], json!([0, 1, 2]));
    let left_out = begun["left_out"].as_array().unwrap().iter().map(|each| text(&each["path"]));
    let expected =
        ["../b", "Mac/A.MD", "Mac/a.md/x", "Mac/.env", "Mac/out", "Mac/.DS_Store", "Mac/Icon\r"];
    assert_eq!(left_out.collect::<Vec<_>>(), expected);

    let upload = format!("/uploads/{}", text(&begun["upload"]));
    (0..3).for_each(|index| {
        assert_eq!(page.send("PUT", &format!("{upload}/{index}"), b""), json!({}))
    });
    assert!(page.send("PUT", &format!("{upload}/5"), b"")["error"].is_object());
    page.post(&format!("{upload}/commit"), json!({}));
    assert_eq!(
        page.paths(json!({"matching": "In"})),
        ["In/.env", "In/Mac/.gitignore", "In/Mac/a.md"]
    );
}

#[test]
fn a_folder_is_kept_in_step_across_a_restart_and_a_lock_until_it_is_stopped() {
    let computer = Computer::with_room(ROOM);
    let file = computer.home.write("Work/a.md", "one");
    let ada = computer.agent("Ada", ROOM, FULL);
    let is_state =
        |state: &'static str| move |news: &Value| news["folders"][0]["status"]["state"] == state;
    let arrives =
        |text: &str| wait_until(text, || fs::read_to_string(&file).is_ok_and(|read| read == text));

    let (page, choice) = (Page::open(&computer), json!({"room": ROOM, "local": "~/Work"}));
    assert_eq!(page.post("/folders/browse", json!({"local": "~"}))["folders"], json!(["Work"]));
    assert_names(
        &text(&page.post("/folders/plan", choice.clone())["plan"]),
        "To send to the room:\n  a.md",
    );
    assert!(page.paths(json!({})).is_empty());
    let folder = page.post("/folders/keep", choice.clone())["folders"][0]["folder"].take();
    page.live().until(is_state("in_step"));
    assert_names(
        &page.refused("/folders/keep", json!({"room": ROOM, "local": "~"})),
        "already kept",
    );
    drop(page);

    let page = Page::open(&computer);
    edit(&ada, "Work/a.md", "one", "two");
    arrives("two");
    let secret = json!({"passphrase": "a long passphrase"});
    page.post("/passphrase", secret.clone());
    page.post("/lock", json!({}));
    assert_eq!(page.live().until(|_| true)["folders"], json!([]));
    edit(&ada, "Work/a.md", "two", "three");
    page.post("/unlock", secret);
    arrives("three");

    fs::remove_dir_all(file.parent().unwrap()).unwrap();
    page.live().until(is_state("emptied"));
    page.post("/folders/keep", choice);
    arrives("three");
    assert_eq!(page.post("/folders/stop", folder)["folders"], json!([]));
}
