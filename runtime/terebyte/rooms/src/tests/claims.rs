use super::*;

/// A file `a`, its holder, and another agent.
fn held() -> (World, DoorId, DoorId) {
    let mut world = World::new();
    let (holder, other) = (world.grant("read add change"), world.grant("read add change"));
    world.save(holder, "a", 1).unwrap();
    world.act(holder, claim("a")).unwrap();
    (world, holder, other)
}

fn holder_now(world: &World) -> Option<DoorId> {
    world.view(MEMBER).claim(&path("a"), world.now).unwrap().map(|claim| claim.holder)
}

fn ask(world: &mut World, asker: DoorId, urgency: u8) -> u64 {
    world.act(asker, Action::Request { path: path("a"), why: "A typo.".into(), urgency }).unwrap();
    world.relay.length - 1
}

fn answer(request: u64, answer: Answer) -> Action {
    Action::Answer { request, answer, note: String::new() }
}

#[test]
fn the_claim_of_a_dead_holder_lapses_half_an_hour_after_its_last_save() {
    let (mut world, holder, other) = held();
    world.now += 20 * MINUTE;
    world.save(holder, "a", 2).unwrap();
    world.now += 29 * MINUTE;
    assert!(matches!(world.save(other, "a", 3), Err(Refusal::Held(_))));
    assert!(matches!(world.act(other, claim("A")), Err(Refusal::Held(_))));
    world.save(MEMBER, "a", 4).unwrap();
    world.now += MINUTE;
    world.save(other, "a", 5).unwrap();
}

#[test]
fn a_claim_ends_with_its_door_or_when_the_member_says() {
    let (mut world, holder, other) = held();
    world.submit(MEMBER, Draft::Revoke { doors: vec![holder] }).unwrap();
    world.act(other, claim("a")).unwrap();
    world.submit(MEMBER, Draft::Extend { door: other, until: Some(world.now + MINUTE) }).unwrap();
    world.now += 2 * MINUTE;
    assert_eq!(holder_now(&world), None);

    let (mut world, ..) = held();
    world.act(MEMBER, Action::Release { path: path("a") }).unwrap();
    assert_eq!(holder_now(&world), None);
}

#[test]
fn an_urgent_request_stops_the_holder_and_through_lets_one_save_pass() {
    let (mut world, holder, other) = held();
    ask(&mut world, other, 3);
    world.save(holder, "a", 2).unwrap();
    let request = ask(&mut world, other, 4);
    assert!(matches!(world.save(holder, "a", 3), Err(Refusal::UrgentRequest { .. })));
    assert_eq!(
        world.act(other, answer(request, Answer::Through)),
        Err(Refusal::NoSuchRequest(request))
    );
    world.act(holder, answer(request, Answer::Through)).unwrap();
    world.save(holder, "a", 3).unwrap();
    world.save(other, "a", 4).unwrap();
    assert!(matches!(world.save(other, "a", 5), Err(Refusal::Held(_))));
}

#[test]
fn after_hands_the_file_on_at_a_release_or_a_lapse() {
    for is_released in [true, false] {
        let (mut world, holder, other) = held();
        let request = ask(&mut world, other, 3);
        world.act(holder, answer(request, Answer::After)).unwrap();
        if is_released {
            world.act(holder, Action::Release { path: path("a") }).unwrap();
        } else {
            world.now += CLAIM_TIME;
        }
        assert_eq!(holder_now(&world), Some(other));
        world.now += CLAIM_TIME;
        assert_eq!(holder_now(&world), None);
    }
}

#[test]
fn a_reservation_blocks_nobody_and_lapses() {
    let (mut world, holder, other) = held();
    world
        .act(
            other,
            Action::Reserve { path: path("a"), from_line: 1, to_line: 2, why: String::new() },
        )
        .unwrap();
    world.save(holder, "a", 2).unwrap();
    let count = |time| world.view(MEMBER).reservations(None, time).unwrap().len();
    assert_eq!((count(world.now), count(world.now + CLAIM_TIME)), (1, 0));
}

#[test]
fn a_clock_jump_freezes_nothing() {
    let (mut world, holder, other) = held();
    world.now += 365 * 24 * 60 * MINUTE;
    world.act(holder, claim("a")).unwrap();
    world.now = START;
    world.save(other, "a", 2).unwrap();
}

#[test]
fn extending_a_door_does_not_bring_back_its_claim() {
    let (mut world, holder, _) = held();
    world.submit(MEMBER, Draft::Extend { door: holder, until: Some(world.now + MINUTE) }).unwrap();
    world.now += 2 * MINUTE;
    world.submit(MEMBER, Draft::Extend { door: holder, until: None }).unwrap();
    assert_eq!(holder_now(&world), None);
}

#[test]
fn a_door_holds_at_most_500_files_and_lapsed_claims_are_forgotten() {
    let (mut world, holder, _) = held();
    for number in 1..500 {
        world.act(holder, claim(&format!("file {number}"))).unwrap();
    }
    assert!(matches!(world.act(holder, claim("one more")), Err(Refusal::Invalid(_))));
    world.now += CLAIM_TIME;
    world.act(holder, claim("one more")).unwrap();
    let stored =
        world.view(MEMBER).store.scan::<Claim>(crate::tables::Table::Claim.key(), Page::ALL);
    assert_eq!(stored.unwrap().len(), 1);
}
