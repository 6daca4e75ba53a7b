//! Downloads of a large file that are cut short and repeated.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use specsmith_testing::{Process, wait_until};

use super::{PART, behind_proxy, noise};
use crate::calls::ROOM;
use crate::fixture::{Computer, Relay, refused, succeeded};
use crate::hostile::proxy::{Proxy, Reply};

const GET: &[&str] = &["get", ROOM, "out/scan", "out/scan", "--force"];
const SYNC: &[&str] = &["sync", ROOM, "out"];

/// A room with `out/scan`, which takes four full requests and a short one, and an empty folder `out`.
struct Download {
    member: Computer,
    proxy: Proxy,
    bytes: Vec<u8>,
    _relay: Relay,
}

impl Download {
    fn new() -> Self {
        let ((_relay, proxy, member), bytes) = (behind_proxy(), noise(2 * PART + 5));
        member.put(ROOM, "out/scan", &bytes);
        fs::create_dir(member.home.path().join("out")).unwrap();
        Self { member, proxy, bytes, _relay }
    }

    /// Lets `answer` decide what becomes of the reply with the file's last parts.
    fn on_last_parts(&self, answer: impl Fn(Vec<u8>) -> Reply + Send + Sync + 'static) {
        self.proxy.on("", "/rooms/", move |call| {
            let has_parts = call.path().ends_with("/bundle") || call.path().contains("/blobs/");
            match call.forward() {
                short if has_parts && short.len() < PART / 4 => answer(short),
                other => Reply::Body(other),
            }
        });
    }

    fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.member.home.path().join("out")).unwrap();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// Starts a download whose last parts are held until the returned gate is set. Also returns the
    /// path of the partial file.
    fn stall(&self, command: &[&str]) -> (Process, PathBuf, Arc<OnceLock<()>>) {
        let gate = Arc::new(OnceLock::new());
        let opened = gate.clone();
        self.on_last_parts(move |reply| {
            opened.wait();
            Reply::Body(reply)
        });
        let process = Process::spawn(&mut self.member.member_command(command));
        let is_nearly_whole = |path: &PathBuf| {
            let is_partial = path.to_string_lossy().contains("partial-");
            is_partial && path.metadata().is_ok_and(|file| file.len() > PART as u64 * 7 / 4)
        };
        wait_until("the full replies to be written", || self.files().iter().any(is_nearly_whole));
        (process, self.files().into_iter().find(is_nearly_whole).unwrap(), gate)
    }

    fn kill(&self, command: &[&str]) -> PathBuf {
        let (_killed, partial, _) = self.stall(command);
        self.proxy.pass_through();
        partial
    }

    /// Runs a download to its end, and returns the bytes that it transferred in multiples of
    /// [`PART`].
    #[track_caller]
    fn finish(&self, command: &[&str]) -> usize {
        let before = self.proxy.traffic().len();
        self.member.member(command);
        self.assert_whole();
        (self.proxy.traffic().len() - before) / PART
    }

    #[track_caller]
    fn assert_whole(&self) {
        let file = self.member.home.path().join("out/scan");
        assert!(fs::read(&file).unwrap() == self.bytes);
        assert_eq!(self.files(), [file]);
    }
}

fn damage(partial: &Path, offset: usize) {
    let file = File::options().write(true).open(partial).unwrap();
    file.write_all_at(b"damage", offset as u64).unwrap();
}

#[test]
fn a_killed_get_or_sync_fetches_only_the_parts_that_it_lacks() {
    for command in [&GET[..4], SYNC] {
        let download = Download::new();
        let partial = download.kill(command);
        assert_eq!(partial.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(download.finish(command), 0);
        assert_eq!(download.member.member_json(&["rooms"])["rooms"][0]["files"], 1);
        // The recorded hash must include the parts that were kept from the first attempt.
        let file = File::open(&download.files()[0]).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(download.finish(SYNC), 0);
        let history = download.member.member_json(&["history", ROOM, "out/scan"]);
        assert_eq!(history["versions"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_get_that_lost_its_relay_resumes() {
    let download = Download::new();
    download.on_last_parts(|_| Reply::Raw(Vec::new()));
    refused(Process::spawn(&mut download.member.member_command(GET)).finish());
    download.proxy.pass_through();
    assert_eq!(download.finish(GET), 0);
}

#[test]
fn a_get_over_another_file_of_the_same_size_resumes() {
    let download = Download::new();
    download.member.home.write("out/scan", vec![0; download.bytes.len()]);
    download.kill(GET);
    let before = download.proxy.traffic().len();
    download.member.member(GET);
    assert!(download.proxy.traffic().len() - before < PART);
    assert!(
        download.files().iter().any(|file| fs::read(file).is_ok_and(|it| it == download.bytes))
    );
}

#[test]
fn what_is_damaged_or_of_another_version_is_fetched_again() {
    let mut download = Download::new();
    let partial = download.kill(GET);
    damage(&partial, PART + 7);
    damage(&partial, 3 * PART);
    assert_eq!(download.finish(GET), 1);

    fs::remove_file(&download.files()[0]).unwrap();
    download.kill(GET);
    download.bytes[7] ^= 1;
    download.member.put(ROOM, "out/scan", &download.bytes);
    assert_eq!(download.finish(GET), 2);
}

#[test]
fn a_partial_file_that_changes_during_the_download_is_not_taken_for_whole() {
    let download = Download::new();
    let (get, partial, gate) = download.stall(GET);
    // Two writes within one tick of the clock would leave the same time.
    let written = || partial.metadata().unwrap().modified().unwrap();
    wait_until("the clock to move", || written().elapsed().is_ok_and(|age| age.as_millis() > 200));
    damage(&partial, 7);
    gate.set(()).unwrap();
    succeeded(get.finish());
    download.assert_whole();
}

#[test]
fn a_link_in_place_of_a_partial_file_is_not_written_through() {
    let download = Download::new();
    let (partial, other) = (download.kill(GET), download.member.home.write("other", "mine"));
    fs::remove_file(&partial).unwrap();
    symlink(&other, &partial).unwrap();
    assert_eq!(download.finish(GET), 2);
    assert_eq!(fs::read_to_string(other).unwrap(), "mine");
}

#[test]
fn a_partial_file_is_never_sent_and_expires() {
    let download = Download::new();
    let partial = download.kill(&["get", ROOM, "out/scan", "out/abandoned"]);
    download.member.member(SYNC);
    assert_eq!(download.member.member_json(&["rooms"])["rooms"][0]["files"], 1);
    assert!(partial.exists());

    for command in [SYNC, GET] {
        let yesterday = SystemTime::now() - Duration::from_secs(24 * 60 * 60);
        File::create(&partial).unwrap().set_modified(yesterday).unwrap();
        if command == GET {
            fs::remove_file(partial.with_file_name("scan")).unwrap();
        }
        download.finish(command);
    }
}

#[test]
fn a_file_that_is_on_disk_already_is_compared_without_a_download() {
    let download = Download::new();
    let file = download.member.home.write("out/scan", &download.bytes);
    assert_eq!(download.finish(SYNC), 0);

    let mut other = download.bytes.clone();
    other[2 * PART + 4] ^= 1;
    download.member.home.write("elsewhere/scan", &other);
    download.member.member(&["get", ROOM, "out/scan", "elsewhere/scan", "--force"]);
    let replaced = fs::read(download.member.home.path().join("elsewhere/scan")).unwrap();
    assert!(replaced == fs::read(file).unwrap());
}
