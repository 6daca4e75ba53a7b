use std::thread;

use super::*;

#[test]
fn a_slot_carries_one_exchange_with_one_member() {
    let server = TestRelay::open();
    let (relay, agent) = (&server.connection, stranger());
    let [member, other] = [(); 2].map(|()| Party::member(relay).identity);
    let fetch = |who, step| relay.fetch(who, "K7Q", step, Duration::ZERO);
    assert_eq!(fetch(&member, 0), Err(Error::SlotGone));
    for _retry in 0..2 {
        relay.open_slot(&agent, "K7Q").unwrap();
    }
    assert_eq!(relay.open_slot(&stranger(), "K7Q"), Err(Error::SlotTaken));
    relay.post(&agent, "K7Q", 0, b"offer").unwrap();
    assert_eq!(fetch(&agent, 1), Ok(None));
    assert_eq!(relay.post(&stranger(), "K7Q", 1, b"guess"), Err(Error::NotAMember));
    assert_says(relay.post(&agent, "K7Q", 1, b"own"), "other side's");
    assert_says(relay.post(&member, "K7Q", 3, b"early"), "in order");
    relay.close_slot(&other, "K7Q").unwrap();

    thread::scope(|scope| {
        let answer = scope.spawn(|| relay.fetch(&agent, "K7Q", 1, MAX_WAIT));
        assert_eq!(fetch(&member, 0), Ok(Some(b"offer".into())));
        for _retry in 0..2 {
            relay.post(&member, "K7Q", 1, b"answer").unwrap();
        }
        assert_eq!(answer.join().unwrap(), Ok(Some(b"answer".into())));
    });
    assert_eq!(relay.post(&member, "K7Q", 1, b"second try"), Err(Error::SlotGone));
    assert_eq!(fetch(&other, 0), Err(Error::SlotGone));

    relay.post(&agent, "K7Q", 2, b"last").unwrap();
    relay.close_slot(&agent, "K7Q").unwrap();
    assert_eq!(fetch(&member, 2), Ok(Some(b"last".into())));
    assert_eq!(relay.fetch(&member, "K7Q", 4, MAX_WAIT), Err(Error::SlotGone));
    assert_eq!(relay.open_slot(&agent, "K7Q"), Err(Error::SlotTaken));
}

#[test]
fn an_address_holds_few_slots() {
    let server = TestRelay::with_token(Limits { slots_per_address: 1, ..Limits::default() });
    let (relay, agent) = (&server.connection, stranger());
    assert_says(relay.open_slot(&agent, "TOOLONG"), "three characters");
    relay.open_slot(&agent, "AAA").unwrap();
    assert_eq!(relay.open_slot(&stranger(), "BBB"), Err(Error::TooManySlots));
    relay.close_slot(&agent, "AAA").unwrap();
    assert_eq!(relay.open_slot(&stranger(), "BBB"), Ok(()));
}
