//! Files into a room and out again.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use specsmith_testing::{Process, Pty, json};

use crate::fixture::{Computer, succeeded};

/// Every file under a folder.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files
        .map(|file| (file.strip_prefix(folder).unwrap().into(), fs::read(&file).unwrap()))
        .collect()
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}

#[test]
fn files_at_the_edges_of_a_chunk_come_back_whole() {
    let computer = Computer::with_room("R");
    for size in [0, 65_535, 65_536, 65_537] {
        computer.home.write(format!("in/deep/{size}.bin"), noise(size));
    }
    computer.member(&["put", "R", "in"]);
    computer.member(&["get", "R", "in", "out"]);
    let home = computer.home.path();
    assert_eq!(tree(&home.join("out")).len(), 4);
    assert!(tree(&home.join("out")) == tree(&home.join("in")));
}

#[test]
fn get_overwrites_only_when_forced_and_stays_inside() {
    let computer = Computer::with_room("R");
    let home = computer.home.path();
    computer.put("R", "docs/a.txt", "new");
    computer.put("R", "docs/sub/b.txt", "new");
    computer.home.write("mine/a.txt", "mine");
    for (path, local) in [("docs/a.txt", "mine/a.txt"), ("docs/a.txt", "mine"), ("docs", "mine")] {
        assert!(computer.member_refused(&["get", "R", path, local]).contains("--force"));
    }
    assert_eq!(tree(&home.join("mine")), [("a.txt".into(), b"mine".to_vec())].into());

    let outside = computer.home.write("outside/b.txt", "untouched");
    symlink(home.join("outside"), home.join("mine/sub")).unwrap();
    let why = computer.member_refused(&["get", "R", "docs", "mine", "--force"]);
    assert!(why.contains("may lead out of"), "{why}");

    fs::remove_file(home.join("mine/sub")).unwrap();
    fs::create_dir(home.join("mine/sub")).unwrap();
    symlink(&outside, home.join("mine/sub/b.txt")).unwrap();
    computer.member(&["get", "R", "docs", "mine", "--force"]);
    assert_eq!(fs::read_to_string(home.join("mine/a.txt")).unwrap(), "new");
    assert_eq!(fs::read_to_string(home.join("mine/sub/b.txt")).unwrap(), "new");
    assert_eq!(fs::read_to_string(outside).unwrap(), "untouched");
}

#[test]
fn a_download_that_fails_leaves_no_half_file() {
    let computer = Computer::with_room("R");
    computer.put("R", "big.bin", noise(5 << 20));
    let stored = tree(&computer.state().join("relay/blobs"));
    let last_part = stored.iter().min_by_key(|(_, bytes)| bytes.len()).unwrap().0;
    fs::write(computer.state().join("relay/blobs").join(last_part), "damaged").unwrap();
    computer.home.write("out/kept.bin", "kept");

    computer.member_refused(&["get", "R", "big.bin", "out/new.bin"]);
    computer.member_refused(&["get", "R", "big.bin", "out/kept.bin", "--force"]);
    let left = tree(&computer.home.path().join("out"));
    assert_eq!(left, [("kept.bin".into(), b"kept".to_vec())].into());
}

#[test]
fn put_leaves_out_links_and_the_members_own_keys() {
    let computer = Computer::with_room("R");
    let file = computer.home.write("a.txt", "a");
    symlink(file, computer.home.path().join("link")).unwrap();
    let said = computer.member(&["put", "R", ".", "/"]);
    assert!(
        said.contains("Left out") && said.contains("link") && said.contains(".terebyte"),
        "{said}"
    );
    let listed = computer.member_json(&["files", "R"]);
    assert_eq!(listed["entries"].as_array().unwrap().len(), 1, "{listed}");
}

#[test]
fn a_folder_is_one_change_and_is_listed_in_pages() {
    let computer = Computer::with_room("R");
    let names = ["a.txt", "b/1.txt", "b/2/3.txt", "b0.txt", "c/4.txt"];
    names.iter().for_each(|name| drop(computer.home.write(format!("in/{name}"), name)));
    let change = computer.member_json(&["rooms"])["rooms"][0]["position"].clone();
    computer.member(&["put", "R", "in"]);

    let (mut seen, mut offset) = (Vec::new(), "0".to_owned());
    loop {
        let page =
            computer.member_json(&["files", "R", "IN/", "--limit", "1", "--offset", &offset]);
        seen.push(json!([page["entries"][0]["path"], page["entries"][0]["kind"]]));
        let Some(next) = page["next"].as_u64() else { break };
        offset = next.to_string();
    }
    let (file, folder) = ("file", "folder");
    let expected = [["in/b", folder], ["in/c", folder], ["in/a.txt", file], ["in/b0.txt", file]];
    assert_eq!(json!(seen), json!(expected));

    computer.member(&["undo", "R", &change.to_string()]);
    assert_eq!(computer.member_json(&["files", "R"])["entries"], json!([]));
}

#[test]
fn standard_input_can_be_saved() {
    let computer = Computer::with_room("R");
    let put = Process::spawn(&mut computer.member_command(&["put", "R", "-", "piped.txt"]));
    put.send("from a pipe");
    succeeded(put.finish());
    assert_eq!(computer.get("R", "piped.txt"), "from a pipe");
}

#[test]
fn a_terminal_shows_progress_and_no_escape_codes_from_a_file() {
    let computer = Computer::with_room("R");
    computer.home.write("odd.txt", "before\u{1b}[2Jafter");
    let on_terminal = |arguments: &[&str]| {
        let mut pty = Pty::spawn(computer.member_command(arguments).env("TERM", "xterm"), 80, 24);
        assert!(pty.wait().success());
        pty
    };
    let put = on_terminal(&["put", "R", "odd.txt"]);
    put.wait_for_text("Saved");
    assert!(String::from_utf8_lossy(&put.output()).contains("/15 B"));
    on_terminal(&["get", "R", "odd.txt"]).wait_for_text("before\\u{1b}[2Jafter");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow: moves 512 MiB"]
fn half_a_gibibyte_goes_in_and_out_in_little_memory() {
    use std::fs::File;
    use std::io::{Read, Write};

    let computer = Computer::with_room("R");
    let (home, mut block) = (computer.home.path(), noise(1 << 20));
    let mut file = File::create(home.join("big")).unwrap();
    for index in 0..512_u32 {
        block[..4].copy_from_slice(&index.to_le_bytes());
        file.write_all(&block).unwrap();
    }
    for arguments in [&["put", "R", "big"][..], &["get", "R", "big", "copy"]] {
        let mut process = Process::spawn(&mut computer.member_command(arguments));
        let mut peak_kib = 0;
        while !process.has_exited() {
            peak_kib = peak_kib.max(own_memory_kib(process.id()).unwrap_or(0));
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        succeeded(process.finish());
        println!("{arguments:?} peaked at {peak_kib} KiB");
        assert!((1..40 << 10).contains(&peak_kib));
    }
    let (mut copy, mut read) = (File::open(home.join("copy")).unwrap(), block.clone());
    assert_eq!(copy.metadata().unwrap().len(), 512 << 20);
    for index in 0..512_u32 {
        block[..4].copy_from_slice(&index.to_le_bytes());
        copy.read_exact(&mut read).unwrap();
        assert!(read == block, "MiB {index} differs");
    }
}

/// This leaves out the mapped pages of the program itself, which are many in a debug build.
#[cfg(target_os = "linux")]
fn own_memory_kib(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse().ok()
}
