//! What each release stored still opens, and what a later one stores is refused.

#[path = "../formats/samples.rs"]
mod samples;

use std::fs;
use std::path::Path;

use specsmith_testing::{Value, http_request};

use crate::b7::B7;

fn restored(folder: &Path) -> B7 {
    let b7 = B7::new();
    samples::copy(folder, &b7.state(""));
    b7
}

#[test]
fn projects_chat_and_signed_in_pages_of_each_release_open_intact() {
    for sample in samples::of("buster7") {
        let b7 = restored(&sample.join("host"));
        let (_daemon, address) = b7.serve(&[]);
        samples::assert_same_answers(&sample.join("answers.json"), |words| b7.run(words));
        let status = |token: &str| {
            let (url, bearer) = (format!("http://{address}/connection"), format!("Bearer {token}"));
            http_request("GET", &url, &[("Authorization", &bearer)], "").status
        };
        let token = fs::read_to_string(sample.join("page-token")).unwrap();
        assert_eq!([status(&token), status(&token[1..])], [200, 401]);
    }
}

#[test]
fn a_saved_connection_still_reaches_its_daemon() {
    for sample in samples::of("buster7") {
        let (host, guest) = (restored(&sample.join("host")), restored(&sample.join("guest")));
        let (_daemon, address) = host.serve(&[]);
        // The port that was saved may be another program's by now.
        let (file, port) = (guest.state("connection.json"), address.rsplit(':').next().unwrap());
        let saved = fs::read_to_string(&file).unwrap();
        let server = serde_json::from_str::<Value>(&saved).unwrap()["server"].take();
        let old_port = server.as_str().unwrap().rsplit(':').next().unwrap();
        fs::write(file, saved.replace(&format!(":{old_port}"), &format!(":{port}"))).unwrap();
        samples::assert_same_answers(&sample.join("answers.json"), |words| guest.run(words));
    }
}

#[test]
fn a_newer_file_is_refused_and_kept() {
    let sample = &samples::of("buster7")[0];
    for (home, file) in
        [("host", "buster7.db"), ("host", "pages.json"), ("guest", "connection.json")]
    {
        let b7 = restored(&sample.join(home));
        samples::assert_newer_is_refused(&b7.state(file), || b7.run(&["chat"]));
    }
}
