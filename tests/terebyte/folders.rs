//! A member's real folder and a room: `sync`, `put` and `get`.

mod copying;
mod leaving_out;
mod model;
mod renaming;
mod syncing;
mod watching;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use specsmith_testing::{Client, Finished, run};

use crate::calls::ROOM;
use crate::fixture::{Computer, FULL, Relay, succeeded};
use crate::hostile::proxy::Proxy;
use crate::member_files::tree;

const TRASH: &str = ".terebyte-trash";
const LINES: &str = "1\n2\n3\n4\n5\n";

type Texts = BTreeMap<String, String>;

/// A member with a room and the folder `~/Work`.
struct Workspace {
    member: Computer,
    work: PathBuf,
}

impl Workspace {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::on(Computer::with_room(ROOM), files)
    }

    fn on(member: Computer, files: &[(&str, &str)]) -> Self {
        let workspace = Self { work: member.home.path().join("Work"), member };
        fs::create_dir(&workspace.work).unwrap();
        files.iter().for_each(|(path, text)| workspace.write(path, text));
        workspace
    }

    /// With the folder synced once, and the agent Ada.
    fn synced(files: &[(&str, &str)]) -> (Self, Client) {
        let workspace = Self::new(files);
        workspace.sync();
        let ada = workspace.member.agent("Ada", ROOM, FULL);
        (workspace, ada)
    }

    fn write(&self, path: &str, text: &str) {
        self.member.home.write(Path::new("Work").join(path), text);
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.work.join(path)).ok()
    }

    fn try_sync(&self) -> Finished {
        run(&mut self.member.member_command(&["sync", ROOM, "Work"]))
    }

    #[track_caller]
    fn sync(&self) -> String {
        succeeded(self.try_sync())
    }

    /// The files on disk, without the trash.
    fn on_disk(&self) -> Texts {
        let mut texts = texts_in(&self.work);
        texts.retain(|path, _| !path.starts_with(TRASH));
        texts
    }

    fn trash(&self) -> Vec<String> {
        let mut texts = texts_in(&self.work);
        texts.retain(|path, _| path.starts_with(TRASH) && !path.ends_with(".gitignore"));
        texts.into_values().collect()
    }

    /// The paths of the files in the room's folder `Work`, relative to that folder.
    fn paths_in_room(&self) -> Vec<String> {
        let listed =
            self.member.member_json(&["files", ROOM, "--matching", "Work", "--limit", "1000"]);
        let paths = listed["entries"].as_array().unwrap().iter();
        let mut paths: Vec<_> =
            paths.map(|entry| entry["path"].as_str().unwrap()[5..].to_owned()).collect();
        paths.sort();
        paths
    }

    fn in_room(&self) -> Texts {
        let with_text =
            |path: String| (path.clone(), self.member.get(ROOM, &format!("Work/{path}")));
        self.paths_in_room().into_iter().map(with_text).collect()
    }

    /// How many changes the room has had.
    fn position(&self) -> u64 {
        self.member.member_json(&["rooms"])["rooms"][0]["position"].as_u64().unwrap()
    }

    #[track_caller]
    fn assert_both_have(&self, files: &[(&str, &str)]) {
        assert_eq!(self.on_disk(), texts(files), "on disk");
        assert_eq!(self.in_room(), texts(files), "in the room");
    }
}

/// A synced folder whose member reaches the relay through a proxy.
fn behind_proxy(files: &[(&str, &str)]) -> (Relay, Proxy, Workspace) {
    let relay = Relay::start();
    let proxy = Proxy::before(relay.url.trim_start_matches("http://").parse().unwrap());
    let member = Computer::on(&proxy.url());
    member.member(&["create", ROOM]);
    (relay, proxy, Workspace::on(member, files))
}

fn texts(files: &[(&str, &str)]) -> Texts {
    files.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())).collect()
}

fn texts_in(folder: &Path) -> Texts {
    let as_text = |(path, bytes): (PathBuf, Vec<u8>)| {
        (path.display().to_string(), String::from_utf8_lossy(&bytes).into_owned())
    };
    tree(folder).into_iter().map(as_text).collect()
}
