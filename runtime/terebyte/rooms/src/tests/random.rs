//! Several agents and the member act at random, on views that may be stale.

use super::*;

const NAMES: [&str; 5] = ["a", "A", "b", "dir/c", "dir"];
const TERMS: [&str; 5] =
    ["read add change", "read add change", "read add change review", "add", "add review"];

#[test]
fn every_reader_ends_in_one_state_with_no_acknowledged_save_missing() {
    let mut kinds = std::collections::HashSet::new();
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::new();
        let mut acknowledged = Vec::new();
        for step in 0..400 {
            while world.relay.doors.len() < 5 {
                world.grant(TERMS[random.usize(..TERMS.len())]);
            }
            world.now += random.i64(-MINUTE..3 * MINUTE);
            let door = random
                .choice(
                    world.relay.doors.keys().copied().chain([MEMBER, MEMBER]).collect::<Vec<_>>(),
                )
                .unwrap();
            if random.u8(..4) > 0 {
                world.sync(door).unwrap();
            }
            let Some(draft) = any_draft(&mut random, &world, door, step) else { continue };
            let Ok(entry) = world.compose(door, &draft) else { continue };
            let kind = match world.append(entry) {
                Err(Fault::WrongPosition { .. }) => continue,
                appended => appended.unwrap(),
            };
            kinds.insert(std::mem::discriminant(&kind));
            match (kind, draft) {
                (EventKind::Void { reason }, _) => {
                    panic!("seed {seed}: an honest entry is void: {reason}")
                }
                (EventKind::Saved { files: saved, .. }, Draft::Act(Action::Save { files, .. })) => {
                    acknowledged
                        .extend(saved.into_iter().zip(files.into_iter().map(|file| file.content)));
                }
                (
                    EventKind::Approved { saved, .. },
                    Draft::Act(Action::Approve { content, .. }),
                ) => {
                    acknowledged.push((saved, Some(content)));
                }
                _ => {}
            }
        }
        world.grant("read");
        world.assert_readers_agree();
        let room = world.view(MEMBER);
        assert_eq!(room.file_count(None).unwrap(), world.names().len() as u64);
        assert!(acknowledged.len() > 20, "seed {seed} saved too little to tell");
        for (saved, content) in acknowledged {
            assert_eq!(
                room.version(&saved.path, saved.version).unwrap().unwrap().content,
                content,
                "seed {seed}"
            );
        }
    }
    assert_eq!(kinds.len(), 9, "some kind of act never happened");
}

fn any_draft(
    random: &mut fastrand::Rng,
    world: &World,
    door: DoorId,
    size: usize,
) -> Option<Draft> {
    let (room, name) = (world.view(door), NAMES[random.usize(..NAMES.len())]);
    let base_of =
        |path: &RoomPath| room.file_or_hidden(path).unwrap().map_or(0, |file| file.latest.number);
    let base = base_of(&path(name));
    Some(Draft::Act(match (door, random.u8(..12)) {
        (_, 0..4) => save(name, base, size),
        (MEMBER, 4) => {
            return Some(Draft::Revoke { doors: vec![*random.choice(room.ledger.doors.keys())?] });
        }
        (MEMBER, choice) if choice < 8 => {
            let undoes = Some(room.version(&path(name), base).unwrap()?.position);
            let content =
                room.version(&path(name), base - 1).unwrap().and_then(|before| before.content);
            Action::Save { files: vec![Save { path: path(name), base, content }], undoes }
        }
        (MEMBER, choice) => {
            let Review { id: review, revision, path, content, .. } =
                random.choice(room.reviews(Page::ALL).unwrap())?;
            match choice {
                8 => Action::Reject { review, revision, note: String::new() },
                _ => Action::Approve { review, revision, base: base_of(&path), content },
            }
        }
        (_, 4..6) => claim(name),
        (_, 6) => Action::Release { path: path(name) },
        (_, 7..9) => {
            Action::Request { path: path(name), why: String::new(), urgency: random.u8(1..=5) }
        }
        _ => {
            let own =
                room.claims(world.now).unwrap().into_iter().filter(|claim| claim.holder == door);
            let request = own.flat_map(|claim| claim.requests).next()?.id;
            let answer = random.choice([Answer::Through, Answer::After, Answer::Include])?;
            Action::Answer { request, answer, note: String::new() }
        }
    }))
}
