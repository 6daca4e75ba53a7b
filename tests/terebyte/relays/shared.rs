//! Two relays on one PostgreSQL database and one bucket.

use std::env;
use std::process::Command;

use rustix::process::Signal;
use specsmith_testing::{Home, json, run, wait_until};
use terebyte_core::Error;
use terebyte_rooms::{Action, Draft};

use super::crowd::Crowd;
use super::{Device, TokenRelay};
use crate::calls::{ROOM, read, refusal};
use crate::erasing::{noise, size};
use crate::fixture::{Computer, FULL, succeeded};
use crate::formats::{recover, samples};

const APPENDED: &str = r#"appends_total{outcome="appended"}"#;
const BEHIND: &str = r#"appends_total{outcome="behind"}"#;

/// Two relays, and the name of their new database.
fn two_relays() -> ([TokenRelay; 2], String) {
    two_relays_after(|_| ())
}

/// `prepare` gets the URL of the database, which is still empty.
fn two_relays_after(prepare: impl FnOnce(&str)) -> ([TokenRelay; 2], String) {
    let store = EmptyStore::new();
    prepare(&store.database);
    ([(); 2].map(|()| store.start_relay()), store.name)
}

/// A new database, and a new prefix in the bucket.
pub(super) struct EmptyStore {
    name: String,
    database: String,
    blobs: String,
}

impl EmptyStore {
    pub fn new() -> Self {
        let name = format!("relays_{:016x}", fastrand::u64(..));
        sql(&format!("CREATE DATABASE {name}"));
        let server = given("TEREBYTE_TEST_DATABASE");
        let database = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
        Self { blobs: format!("{}/{name}", given("TEREBYTE_TEST_BLOBS")), database, name }
    }

    pub fn flags(&self) -> [&str; 4] {
        ["--database", &self.database, "--blobs", &self.blobs]
    }

    pub fn start_relay(&self) -> TokenRelay {
        let home = bucket_keys().fold(Home::new(), |home, (name, value)| home.env(name, value));
        TokenRelay::start_in(home, &self.flags())
    }
}

pub(super) fn bucket_keys() -> impl Iterator<Item = (String, String)> {
    env::vars().filter(|(name, _)| name.starts_with("AWS_"))
}

fn given(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: use tests/services"))
}

fn sql(statement: &str) {
    let server = given("TEREBYTE_TEST_DATABASE");
    succeeded(run(Command::new("psql").args(["-X", "-d", &server, "-c", statement])));
}

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn each_releases_database_is_whole_after_a_restore() {
    for sample in samples::of("terebyte") {
        let ([relay, _], _) = two_relays_after(|database| {
            let mut psql = Command::new("psql");
            psql.args(["-X", "-v", "ON_ERROR_STOP=1", "-d", database, "-f"]);
            succeeded(run(psql.arg(sample.join("postgres.sql"))));
        });
        let (member, answers) = (Computer::on(&relay.url), sample.join("postgres-answers.json"));
        succeeded(recover(&member, &sample, None));
        samples::assert_same_answers(&answers, |words| run(&mut member.command(words)));
        member.put("Plans", "plan.md", "third\n");
    }
}

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn fifty_agents_outlive_a_killed_relay() {
    let ([mut doomed, survivor], _) = two_relays();
    let orders = [[&doomed, &survivor], [&survivor, &doomed]];
    let [one, other] = orders.map(|[first, second]| format!("{},{}", first.url, second.url));
    let crowd = Crowd::gather(50, &[&one, &other]);
    let before = [&doomed, &survivor].map(|relay| relay.metric(APPENDED));
    crowd.save_at_once(|| {
        crowd.await_saves(50);
        assert!(doomed.metric(APPENDED) > before[0] && survivor.metric(APPENDED) > before[1]);
        assert!(doomed.metric("appends_in_line") > 0);
        println!("{} lost races at the relay that is killed", doomed.metric(BEHIND));
        doomed.signal(Signal::KILL);
    });
    assert_eq!(doomed.process.wait().code(), None);
    crowd.assert_each_save_landed_once();
    println!("{} lost races at the other", survivor.metric(BEHIND));
}

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn live_updates_cross_relays_and_leave_one_that_stops() {
    let ([first, second], _) = two_relays();
    let writer = Device::with_new_room(&first);
    let reader = writer.another_on(&[&second, &first]);
    let _following = reader.replica.follow();
    let note_wakes_poll_at = |relay: &TokenRelay| {
        relay.await_poll();
        let woken = relay.metric("polls_woken_total");
        let note = Draft::Act(Action::Note { path: None, text: "Hello".into() });
        writer.replica.submit(|_| Ok::<_, Error>(note.clone())).unwrap();
        wait_until("the note", || reader.replica.pin().unwrap() == writer.replica.pin().unwrap());
        // Check that the poll was woken, since one that only timed out would have fetched the note
        // too.
        assert!(relay.metric("polls_woken_total") > woken);
    };
    note_wakes_poll_at(&second);
    assert_eq!(second.metric(APPENDED), 0);

    second.signal(Signal::TERM);
    assert_eq!(second.process.finish().code, Some(0));
    note_wakes_poll_at(&first);
}

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn health_follows_the_database() {
    let ([relay, _], name) = two_relays();
    assert_eq!(relay.get("/health", "").body, "ok\n");
    sql(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"));
    sql(&format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
    ));
    wait_until("ill health", || relay.get("/health", "").body == "database: unavailable\n");
    sql(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true"));
    wait_until("good health", || relay.get("/health", "").status == 200);
}

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn what_is_erased_through_one_relay_is_gone_from_the_other() {
    let ([one, other], _) = two_relays();
    let on = |relay: &TokenRelay| Computer {
        home: Home::new()
            .env("TEREBYTE_RELAY", &relay.url)
            .env("TEREBYTE_RELAY_TOKEN", super::TOKEN),
    };
    let (member, agent) = (on(&one), on(&other));
    member.member(&["create", ROOM]);
    member.admit(&agent, "Ada", ROOM, FULL);
    let ada = agent.client("Ada");
    for (path, length) in [("a.txt", 900_000), ("a.txt", 100), ("b.txt", 900_001)] {
        member.put(ROOM, path, noise(length));
    }
    member.member(&["prune", ROOM, "--yes"]);
    member.member(&["purge", ROOM, "b.txt", "--yes"]);
    assert!(size(&member) < 20_000);
    assert!(read(&ada, "a.txt").starts_with(&noise(100)));
    member.member(&["destroy", ROOM, "--yes"]);
    assert!(refusal(&ada, "files_list", json!({})).contains("destroyed this room"));
}
