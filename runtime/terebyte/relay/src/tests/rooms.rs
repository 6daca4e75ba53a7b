use std::thread;

use terebyte_rooms::{Hash, MAX_PART_BYTES, sign_request};

use super::*;

#[test]
fn a_save_reaches_a_waiting_reader() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let reader = member.grant(READ, None);
    assert!(reader.log(2, Duration::from_millis(20)).unwrap().entries.is_empty());
    thread::scope(|scope| {
        let poll = scope.spawn(|| reader.log(2, MAX_WAIT).unwrap());
        let part = member.save("largest.bin", 4_100_000);
        let page = poll.join().unwrap();
        assert_eq!((page.entries.len(), page.length, page.head), (1, 3, page.entries[0].hash()));
        assert!(reader.get(&part) == Ok(part.bytes));
    });
    assert_eq!(reader.log(u64::MAX, MAX_WAIT).unwrap().length, 3);
    assert_eq!(server.connection.list_rooms(&member.identity), Ok(vec![member.room]));
    assert_eq!(server.connection.list_rooms(&reader.identity), Ok(vec![]));
}

#[test]
fn the_loser_of_a_race_is_behind_and_a_retry_lands_once() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let mut agent = member.grant(ALL, None);
    let operation = OperationId::generate();
    let (lost, won) = (member.compose(&note()), agent.compose_at(&note(), operation, now()));
    assert_eq!(agent.append(&won), Ok(Append::Appended { position: 2 }));
    assert_eq!(member.append(&lost), Ok(Append::Behind));
    for retry in [won, agent.compose_at(&note(), operation, now())] {
        assert_eq!(agent.append(&retry), Ok(Append::Appended { position: 2 }));
    }
    assert_eq!(member.log(0, Duration::ZERO).unwrap().length, 3);
}

#[test]
fn a_bad_entry_is_refused() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let agent = member.grant(ALL, None);
    let good = member.compose(&note());
    let (mut forged, mut altered) = (good.clone(), good.clone());
    *forged.header.last_mut().unwrap() ^= 1;
    altered.body[0] ^= 1;
    assert_says(member.append(&forged), "signature does not match");
    assert_says(member.append(&altered), "not the one that was signed");
    assert_says(agent.append(&good), "another door's");
    for skew in [-600_000, 600_000] {
        let entry = member.compose_at(&note(), OperationId::generate(), now() + skew);
        assert_eq!(member.append(&entry), Err(Error::ClockSkew));
    }
    let (part, save) = file("a.txt", 10);
    let save = member.compose(&save);
    assert_eq!(member.append(&save), Err(Error::MissingBlob(part.id)));
    member.put(&part).unwrap();
    assert_eq!(member.append(&save), Ok(Append::Appended { position: 2 }));
}

#[test]
fn a_blob_that_comes_with_its_entry_is_stored_only_with_it() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let mut agent = member.grant(ALL, None);
    let ((part, save), (unnamed, _)) = (file("a.txt", 10), file("b.txt", 10));
    let (lost, identity, room) = (agent.compose(&save), agent.identity.clone(), agent.room);
    let send = |entry: &Entry, part: &Part| {
        server.connection.append_with(&identity, room, entry, &[&part.bytes])
    };
    assert_says(send(&lost, &unnamed), "does not name it");
    member.act(&note());
    assert_eq!(send(&lost, &part), Ok(Append::Behind));
    assert_eq!(agent.get(&part), Err(Error::MissingBlob(part.id)));

    let won = agent.compose(&save);
    for _ in 0..2 {
        assert_eq!(send(&won, &part), Ok(Append::Appended { position: 3 }));
    }
    assert_eq!(member.get(&part), Ok(part.bytes));
}

#[test]
fn a_bad_request_is_refused() {
    let server = TestRelay::open();
    let member = Party::member(&server.connection);
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    let http = config.build().new_agent();
    let blob = |bytes: &[u8]| format!("/v1/rooms/{}/blobs/{}", member.room, Hash::of(bytes));
    let sign =
        |path: &str, body, time| sign_request(&member.identity, "PUT", path, Hash::of(body), time);
    let (a, b) = (blob(b"a"), blob(b"b"));
    for (header, value, words) in [
        ("other", String::new(), "not signed"),
        ("origin", "http://localhost".into(), "web pages"),
        ("terebyte-signature", "zz".into(), "malformed"),
        ("terebyte-signature", sign(&a, b"b", now()), "does not match"),
        ("terebyte-signature", sign(&b, b"a", now()), "does not match"),
        ("terebyte-signature", sign(&b, b"b", now() - 121_000), "clock_skew"),
    ] {
        let request = http.put(server.relay.url() + &b).header(header, value);
        let said = request.send("b").unwrap().body_mut().read_to_string().unwrap();
        assert!(said.contains(words), "{said}");
    }
    let misnamed = http.put(server.relay.url() + &a);
    let reply = misnamed.header("terebyte-signature", sign(&a, b"b", now())).send("b");
    assert!(reply.unwrap().body_mut().read_to_string().unwrap().contains("must be its hash"));

    let large = Part { id: Hash::default(), bytes: vec![0; MAX_PART_BYTES + 1] };
    assert_eq!(member.put(&large), Err(Error::TooLarge { limit: MAX_PART_BYTES }));
    let with_body =
        http.put(server.relay.url() + "/v1/slots/AAA").header("terebyte-signature", "0");
    assert_eq!(with_body.send("b").unwrap().status(), 413);
}

#[test]
fn each_door_gets_only_what_it_allows() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let (mut adder, reader) = (member.grant(ADD, None), member.grant(READ, None));
    let part = adder.save("dropped.txt", 10);
    let has_body = |entry: &Entry| !entry.body.is_empty();
    assert!(!adder.log(0, Duration::ZERO).unwrap().entries.iter().any(has_body));
    assert!(reader.log(0, Duration::ZERO).unwrap().entries.iter().all(has_body));
    assert_eq!(adder.get(&part), Err(Error::NotAReader));
    assert_eq!(server.connection.keys(&adder.identity, adder.room), Err(Error::NotAReader));
    assert_says(reader.put(&part), "may not save");

    let mut outsider = Party::member(&server.connection);
    assert_eq!(outsider.get(&part), Err(Error::MissingBlob(part.id)));
    outsider.room = member.room;
    assert_eq!(outsider.get(&part), Err(Error::NoSuchRoom));
    assert_eq!(outsider.log(0, Duration::ZERO).err(), Some(Error::NoSuchRoom));
}

#[test]
fn a_revoked_door_is_refused_and_its_poll_ends() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let mut agent = member.grant(ALL, None);
    let part = agent.save("a.txt", 10);
    let late = agent.compose(&note());
    thread::scope(|scope| {
        let poll = scope.spawn(|| agent.log(3, MAX_WAIT));
        member.act(&revoke(&agent));
        assert_eq!(poll.join().unwrap().err(), Some(Error::DoorClosed));
    });
    assert_eq!(agent.append(&late), Err(Error::DoorClosed));
    assert_eq!(agent.get(&part), Err(Error::DoorClosed));
    assert_eq!(agent.put(&part), Err(Error::DoorClosed));
}

#[test]
fn a_poll_ends_when_its_door_expires_and_an_extension_reopens_it() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let agent = member.grant(ALL, Some(now() + 1500));
    assert_eq!(agent.log(2, MAX_WAIT).err(), Some(Error::DoorExpired));
    assert_eq!(agent.put(&file("a", 1).0), Err(Error::DoorExpired));
    member.act(&Draft::Extend { door: agent.door, until: None });
    assert_eq!(agent.log(2, Duration::ZERO).unwrap().entries.len(), 1);
}

#[test]
fn heads_are_given_only_for_rooms_that_the_caller_may_enter() {
    let server = TestRelay::open();
    let (mut member, other) =
        (Party::member(&server.connection), Party::member(&server.connection));
    let (agent, rooms) = (member.grant(ADD, None), [other.room, Hash::of(b"none"), member.room]);
    let head = server.connection.head(&member.identity, member.room).unwrap().head;
    for party in [&member, &agent] {
        assert_eq!(server.connection.heads(&party.identity, &rooms), Ok(vec![(member.room, head)]));
    }
    member.act(&revoke(&agent));
    assert_eq!(server.connection.heads(&agent.identity, &rooms), Ok(Vec::new()));
    assert_eq!(server.connection.heads(&member.identity, &[]), Ok(Vec::new()));
}
