//! What each release stored still opens, and what a later one stores is refused.

#[path = "../formats/samples.rs"]
mod samples;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::thread;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use sendfd::SendWithFd;
use specsmith_testing::{Process, Value, http_request};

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
fn a_session_of_an_earlier_keeper_is_adopted_whole() {
    for sample in samples::having("buster7", "terminal") {
        let (b7, terminal) = (B7::new(), sample.join("terminal"));
        fs::create_dir_all(b7.state("terminals")).unwrap();
        let listener = UnixListener::bind(b7.state("terminals/kept.sock")).unwrap();
        let (memory, answers) = (b7.home().write("memory", ""), terminal.join("answers.json"));
        thread::spawn(move || act_as_keeper(&terminal, &memory, listener));
        samples::assert_same_answers(&answers, |words| b7.run(words));
    }
}

/// Gives the first daemon that asks the sample's greeting and memory, and a new PTY.
fn act_as_keeper(sample: &Path, memory: &Path, listener: UnixListener) {
    let read = |name| fs::read_to_string(sample.join(name)).unwrap();
    let memory = File::options().read(true).write(true).open(memory).unwrap();
    memory.set_len(read("memory-size").parse().unwrap()).unwrap();
    for piece in fs::read_dir(sample.join("memory")).unwrap().flatten() {
        let offset = piece.file_name().to_str().unwrap().parse().unwrap();
        memory.write_all_at(&fs::read(piece.path()).unwrap(), offset).unwrap();
    }
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
    let (name, flags) = (pty::ptsname(&master, []).unwrap(), OFlags::RDWR | OFlags::NOCTTY);
    let _programs_end = rustix::fs::open(name, flags, Mode::empty()).unwrap();

    // The daemon may signal the recorded process ids, which by now could be anyone's.
    let program = Process::spawn(Command::new("cat").process_group(0));
    let mut greeting: Value = serde_json::from_str(&read("greeting.json")).unwrap();
    for field in ["keeper_pid", "child_pid"] {
        greeting["Ok"][field] = program.id().into();
    }
    let mut callers = listener.incoming().flatten();
    let mut daemon = callers.find(|mut caller| matches!(caller.read(&mut [0]), Ok(1))).unwrap();
    daemon.send_with_fd(b" ", &[master.as_raw_fd(), memory.as_raw_fd()]).unwrap();
    daemon.write_all(greeting.to_string().as_bytes()).unwrap();
    let _told_to_end = daemon.read(&mut [0]);
}

#[test]
fn a_session_that_was_stopped_is_still_explained() {
    for sample in samples::having("buster7", "host/lost.json") {
        let refused = restored(&sample.join("host")).run(&["read", "kept"]);
        assert!(refused.stderr.contains("b7 stop"), "{refused:?}");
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
