use std::{env, fs, thread};

use specsmith_daemon::{Launcher, Record};

use super::*;
use crate::folder::SavedAddress;

struct StopAtEnd<'a>(&'a Folder);

impl Drop for StopAtEnd<'_> {
    fn drop(&mut self) {
        let _ = self.0.stop();
    }
}

#[test]
fn one_relay_starts_on_demand_and_its_clients_survive_a_restart() {
    // The launcher runs this same test, as the relay.
    if let Some(home) = env::var_os("RELAY_TEST_HOME") {
        let folder = Folder::of(&Home::new(&home).unwrap()).unwrap();
        fs::write(folder.path().join(format!("started-{}", std::process::id())), "").unwrap();
        return Relay::start(&folder, Options::default()).unwrap().wait();
    }
    let (home, folder) = new_folder();
    let _stop = StopAtEnd(&folder);
    let launcher =
        Launcher::new(["one_relay_starts_on_demand"]).env("RELAY_TEST_HOME", home.path());
    let connect = || Party::member(&Connection::local(folder.clone(), launcher.clone()));
    let starts = || {
        let names = fs::read_dir(folder.path()).unwrap().flatten().map(|file| file.file_name());
        names.filter(|name| name.to_string_lossy().starts_with("started-")).count()
    };
    let [mut member, ..] =
        thread::scope(|scope| [(); 10].map(|()| scope.spawn(connect)).map(|t| t.join().unwrap()));
    let part = member.save("a.txt", 100_000);
    assert_eq!(starts(), 1);

    let old = SavedAddress::load(&folder.0).unwrap().unwrap().url;
    assert!(folder.stop().unwrap());
    assert!(!folder.stop().unwrap());
    // Another home's relay takes the port, unless some other test has just done so.
    let listen = old.trim_start_matches("http://").parse().unwrap();
    let (_other_home, other) = new_folder();
    let _squatter = Relay::start(&other, Options { listen, ..Options::default() });
    assert_says(member.log(2, Duration::from_millis(1)), "it was stopped");
    assert!(member.get(&part) == Ok(part.bytes));
    assert_eq!(starts(), 2);
}

#[test]
fn a_folder_has_one_relay() {
    let server = TestRelay::open();
    assert_says(Relay::start(&server.folder, Options::default()), "Run terebyte stop");
}

#[test]
fn a_backup_of_a_running_relay_restores_into_an_empty_home() {
    let (server, (home, restored)) = (TestRelay::open(), new_folder());
    let backup = home.path().join("backup");
    assert!(!server.folder.back_up(&backup).unwrap());
    let mut member = Party::member(&server.connection);
    let parts = [member.save("small", 10), member.save("large", 100_000)];
    let (unnamed, _) = file("unnamed", 100_000);
    member.put(&unnamed).unwrap();
    assert!(server.folder.back_up(&backup).unwrap());
    assert_says(server.folder.back_up(&backup), "Name a new folder");
    member.act(&note());
    assert_eq!(server.folder.restore(&backup).unwrap(), crate::Restored { added: 0, kept: 1 });
    assert_eq!(member.log(0, Duration::ZERO).unwrap().length, 4);

    let large = backup.join(format!("blobs/{}/{}", member.room, parts[1].id));
    fs::write(&large, "damaged").unwrap();
    assert_says(restored.restore(&backup), "missing or damaged");
    fs::write(&large, &parts[1].bytes).unwrap();

    let relay = Relay::start(&restored, Options::default()).unwrap();
    member.connection = Connection::new([relay.url()], None).unwrap();
    let made_before = Party::member(&member.connection);
    assert_eq!(restored.restore(&backup).unwrap(), crate::Restored { added: 1, kept: 0 });
    assert_eq!(made_before.log(0, Duration::ZERO).unwrap().length, 1);
    assert_eq!(member.log(0, Duration::ZERO).unwrap().length, 3);
    for part in parts {
        assert!(member.get(&part) == Ok(part.bytes));
    }
    assert_eq!(member.get(&unnamed), Err(Error::MissingBlob(unnamed.id)));
}
