use std::thread;

use super::*;

#[test]
fn creating_a_room_needs_the_token_and_is_counted() {
    let server = TestRelay::with_token(Limits { rooms_per_member: 1, ..Limits::default() });
    let member = stranger();
    let (_, first) = create_room(&member, "One", now()).unwrap();
    for token in [None, Some("wrong".to_owned()), Some("two\nlines".to_owned())] {
        let connection = Connection::new([server.relay.url()], token).unwrap();
        assert_eq!(connection.create_room(&member, &first), Err(Error::TokenNeeded));
    }
    assert_says(server.connection.create_room(&stranger(), &first), "only its member");
    for _retry in 0..2 {
        assert_eq!(server.connection.create_room(&member, &first), Ok(()));
    }
    let (_, second) = create_room(&member, "Two", now()).unwrap();
    assert_says(server.connection.create_room(&member, &second), "quota is full");
}

#[test]
fn a_full_room_still_takes_a_revocation() {
    let server = TestRelay::with_token(Limits { room_bytes: 3000, ..Limits::default() });
    let mut member = Party::member(&server.connection);
    let mut agent = member.grant(ALL, None);
    assert_says(agent.put(&file("a", 3000).0), "a room may hold 3000 bytes");
    let refusal = (0..100).find_map(|_| {
        let entry = agent.compose(&note());
        agent.append(&entry).err()
    });
    assert!(matches!(refusal, Some(Error::Quota(_))));
    member.act(&revoke(&agent));
    assert_eq!(agent.log(0, Duration::ZERO).err(), Some(Error::DoorClosed));
}

#[test]
fn a_member_over_its_rate_still_revokes() {
    let server = TestRelay::with_token(Limits { requests_per_second: 1, ..Limits::default() });
    let mut member = Party::member(&server.connection);
    let agent = member.grant(ALL, None);
    let revocation = member.compose(&revoke(&agent));

    // A `Connection` would retry until the rate limit had passed, so use plain HTTP requests.
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    let http = config.build().new_agent();
    let status = |method: &str, path: &str, body: &[u8]| {
        let path = format!("/v1/rooms/{}/{path}", member.room);
        let digest = terebyte_rooms::Hash::of(body);
        let signature =
            terebyte_rooms::sign_request(&member.identity, method, &path, digest, now());
        let request = ureq::http::Request::builder().method(method).uri(server.relay.url() + &path);
        let request = request.header("terebyte-signature", signature).body(body).unwrap();
        http.run(request).unwrap().status().as_u16()
    };
    assert!((0..1000).any(|_| status("GET", &format!("blobs/{}", member.room), b"") == 429));
    let revocation = terebyte_rooms::encode(&revocation);
    for _ in 0..10 {
        assert_eq!([status("GET", "log", b""), status("POST", "log", &revocation)], [200, 200]);
    }
    assert_eq!(agent.log(0, Duration::ZERO).err(), Some(Error::DoorClosed));
}

#[test]
fn a_revocation_that_lost_a_race_wins_the_next() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let mut agent = member.grant(ALL, None);
    let lost = member.compose(&revoke(&agent));
    agent.act(&note());
    let (ready, again) = (agent.compose(&note()), member.compose(&revoke(&agent)));
    assert_eq!(member.append(&lost), Ok(Append::Behind));
    thread::scope(|scope| {
        let held = scope.spawn(|| agent.append(&ready));
        let meanwhile = member.log(3, Duration::from_millis(200)).unwrap();
        assert!(meanwhile.entries.is_empty());
        assert_eq!(member.append(&again), Ok(Append::Appended { position: 3 }));
        // The outcome is `Behind` only if the relay checked the door just before the revocation.
        assert!(matches!(held.join().unwrap(), Ok(Append::Behind) | Err(Error::DoorClosed)));
    });
    assert_eq!(agent.append(&ready), Err(Error::DoorClosed));
}

#[test]
fn off_loopback_a_relay_makes_its_own_token() {
    let server =
        TestRelay::with(Options { listen: "0.0.0.0:0".parse().unwrap(), ..Options::default() });
    let member = stranger();
    let (_, first) = create_room(&member, "One", now()).unwrap();
    assert!(server.relay.url().starts_with("http://127.0.0.1:"));
    assert_eq!(server.connection.create_room(&member, &first), Err(Error::TokenNeeded));
    let token = std::fs::read_to_string(server.folder.token_path()).unwrap();
    let connection = Connection::new([server.relay.url()], Some(token)).unwrap();
    assert_eq!(connection.create_room(&member, &first), Ok(()));
}
