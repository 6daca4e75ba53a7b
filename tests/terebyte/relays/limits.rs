//! Quotas and rates, in the words that members and agents see.

use specsmith_testing::{Client, http_request, json};
use terebyte_core::now;
use terebyte_rooms::{Hash, Identity, Seed, sign_request};

use super::{TokenRelay, member_on};
use crate::calls::{ROOM, assert_says, read, refusal, write};
use crate::fixture::{Computer, FULL};

fn ada_of(member: &Computer, relay: &TokenRelay) -> Computer {
    let computer = Computer::on(&relay.url);
    member.admit(&computer, "Ada", ROOM, FULL);
    computer
}

#[test]
fn rooms_need_the_token_and_are_counted() {
    let relay = TokenRelay::start(&["--max-rooms", "1"]);
    let said = Computer::on(&relay.url).member_refused(&["create", ROOM]);
    assert_says(&said, &["needs its token", "TEREBYTE_RELAY_TOKEN"]);
    let member = member_on(&relay.url);
    let rooms = member.member(&["rooms"]);
    let said = member.member_refused(&["create", "Second"]);
    assert_says(&said, &["quota is full: a member may have 1 room", "Ask its operator"]);
    assert_eq!(member.member(&["rooms"]), rooms);
}

#[test]
fn a_full_room_refuses_whole_saves_and_keeps_the_rest() {
    let relay = TokenRelay::start(&["--room-quota", "1"]);
    let member = member_on(&relay.url);
    let computer = ada_of(&member, &relay);
    let ada = computer.client("Ada");
    member.put(ROOM, "large.txt", "x".repeat(800_000));
    write(&ada, "plan.md", "one\n");
    let activity = member.member(&["activity", ROOM]);

    let words = ["quota is full: a room may hold", "Nothing was saved", "Ask its operator"];
    let too_much = "y".repeat(400_000);
    let save = json!({"path": "plan.md", "text": too_much});
    assert_says(&refusal(&ada, "files_write", save), &words);
    member.home.write("folder/a small one.txt", "fits");
    member.home.write("folder/large.txt", &too_much);
    assert_says(&member.member_refused(&["put", ROOM, "folder"]), &words);

    assert_eq!(member.member(&["activity", ROOM]), activity);
    assert_eq!(read(&ada, "plan.md"), "one\n");
    write(&ada, "plan.md", "two\n");
    assert_eq!(member.get(ROOM, "plan.md"), "two\n");
}

#[test]
fn a_door_over_its_rate_is_told_and_its_refused_saves_leave_nothing() {
    let relay = TokenRelay::start(&["--rate", "1"]);
    let member = member_on(&relay.url);
    let computer = ada_of(&member, &relay);
    // A client retries for a while when it is rate-limited, so it takes many clients on one door to
    // get a refusal.
    let clients: Vec<Client> = (0..20).map(|_| computer.client("Ada")).collect();
    let path = |number| format!("file-{number}.txt");
    let saves = clients.iter().enumerate().map(|(number, client)| {
        client.start("files_write", json!({"path": path(number), "text": "text"}))
    });
    let saves: Vec<_> = saves.collect();
    let replies: Vec<_> = saves.into_iter().map(|save| save.wait().text().to_owned()).collect();

    let activity = member.member(&["activity", ROOM]);
    for (number, reply) in replies.iter().enumerate() {
        let is_saved = reply.starts_with("Saved");
        assert_eq!(activity.contains(&path(number)), is_saved, "{reply}\n{activity}");
        if !is_saved {
            assert_says(reply, &["too many requests", "Wait a moment and try again"]);
        }
    }
    assert!(replies.iter().any(|reply| !reply.starts_with("Saved")));
    assert!(relay.metric(r#"requests_total{route="log",status="429"}"#) > 0);
    member.member(&["revoke", "Ada", "--room", ROOM]);
}

#[test]
fn a_sixth_pairing_from_one_address_is_told_to_wait() {
    let relay = TokenRelay::start(&[]);
    let computer = Computer::on(&relay.url);
    let _waiting: Vec<_> = (0..5).map(|n| computer.start_pairing(&format!("Agent {n}"))).collect();
    let sixth = specsmith_testing::run(&mut computer.command(&["pair", "--name", "Late"]));
    assert_says(&crate::fixture::refused(sixth), &["Too many pairings", "wait ten minutes"]);
}

/// Whether a new agent gets a slot, with this as its `X-Forwarded-For`.
fn gets_slot(relay: &TokenRelay, number: usize, forwarded: &str) -> bool {
    let (path, agent) = (format!("/v1/slots/{number:03}"), Identity::new(&Seed::generate()));
    let signature = sign_request(&agent, "PUT", &path, Hash::of(b""), now());
    let headers = [
        ("terebyte-signature", &*signature),
        ("X-Forwarded-For", forwarded),
        ("Content-Length", "0"),
    ];
    let reply = http_request("PUT", &format!("{}{path}", relay.url), &headers, "");
    assert!(reply.status == 200 || reply.body.contains("too_many_slots"), "{reply:?}");
    reply.status == 200
}

#[test]
fn a_forwarded_address_counts_only_when_the_operator_says_so() {
    let direct = TokenRelay::start(&[]);
    assert_eq!((0..6).filter(|n| gets_slot(&direct, *n, &format!("192.0.2.{n}"))).count(), 5);

    let (proxied, mut number) = (TokenRelay::start(&["--forwarded-header", "X-Forwarded-For"]), 0);
    let mut slots_of_six = |header: fn(usize) -> String| {
        number += 6;
        (0..6).filter(|n| gets_slot(&proxied, number + n, &header(*n))).count()
    };
    assert_eq!(slots_of_six(|n| format!("192.0.2.{n}")), 6);
    assert_eq!(slots_of_six(|n| format!("192.0.2.{n}, 198.51.100.1")), 5);
    assert_eq!(slots_of_six(|n| format!("198.51.100.2:900{n}")), 5);
    assert_eq!(slots_of_six(|n| format!("2001:db8::{n}")), 5);
    assert_eq!(slots_of_six(|n| format!("no address {n}")), 5);
}

#[test]
fn only_a_relay_with_a_token_serves_what_a_proxy_forwards() {
    let (open, guarded) = (crate::fixture::Relay::start(), TokenRelay::start(&[]));
    let ask = |url: &str, path: &str, header: &str| {
        let mut relay = std::net::TcpStream::connect(url.trim_start_matches("http://")).unwrap();
        let host = if header.starts_with("Host") { "" } else { "Host: localhost\r\n" };
        let request = format!("GET {path} HTTP/1.1\r\n{host}{header}\r\nConnection: close\r\n\r\n");
        std::io::Write::write_all(&mut relay, request.as_bytes()).unwrap();
        std::io::read_to_string(relay).unwrap()
    };
    for header in [
        "X-Forwarded-For: 192.0.2.1",
        "X-Forwarded-Proto: https",
        "Forwarded: for=192.0.2.1",
        "X-Real-IP: 192.0.2.1",
        "Via: 1.1 proxy",
        "Host: relay.example.org",
    ] {
        assert!(ask(&open.url, "/metrics", header).contains("through a proxy"), "{header}");
        assert!(ask(&open.url, "/health", header).starts_with("HTTP/1.1 200"), "{header}");
        assert!(ask(&guarded.url, "/v1/rooms", header).contains("not signed"), "{header}");
    }
    assert!(ask(&open.url, "/v1/rooms", "Host: [::1]:7420").contains("not signed"));
}

#[test]
fn a_relay_raises_its_limit_on_open_files_and_says_when_it_runs_out() {
    for (limits, runs_out) in [("ulimit -Sn 40", false), ("ulimit -n 40", true)] {
        let home = specsmith_testing::Home::new();
        let script = format!("{limits}; exec \"$0\" relay --listen 127.0.0.1:0 2>log");
        let mut command = home.command("bash");
        let relay = specsmith_testing::Process::spawn(command.args([
            "-c",
            &script,
            crate::fixture::TEREBYTE,
        ]));
        let url = relay.read_line().rsplit(' ').next().unwrap().to_owned();
        let connect = |_| std::net::TcpStream::connect(url.trim_start_matches("http://")).unwrap();
        let mut idle: Vec<_> = (0..60).map(connect).collect();
        let is_logged = || {
            std::fs::read_to_string(home.path().join("log"))
                .unwrap()
                .contains("run out of open files")
        };
        if runs_out {
            specsmith_testing::wait_until("the relay to say so", is_logged);
            idle.clear();
        }
        assert_eq!(
            specsmith_testing::http_request("GET", &format!("{url}/metrics"), &[], "").status,
            200
        );
        assert_eq!(is_logged(), runs_out);
    }
}
