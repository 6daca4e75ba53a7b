//! Agents whose program was changed to skip the rules.

use terebyte_rooms::{Action, Class, Draft, EventKind, Page};

use super::world::*;

#[test]
fn a_modified_agent_changes_no_file_and_all_readers_agree() {
    let world = World::new();
    world.member.add("free", "Original.");
    world.member.add("held", "Original.");
    let [holder, adder, intruder, reviewed] =
        ["read change", "read add", "read change", "read change review"]
            .map(|allow| world.agent(allow));
    holder.submit(Draft::Act(Action::Claim { path: path("held"), why: "Mine.".into() })).unwrap();

    // Each agent deletes its own table of files or of claims, so that its copy of the rules lets it
    // sign the entry.
    let cheat = |agent: &Party, forgotten: u8, name, base| {
        let mut memory = world.memory(agent);
        memory.retain(|key, _| key[0] != forgotten);
        let (draft, door) = (save(name, base, &agent.upload("Forged.")), agent.door());
        let entry = forge(memory, (&agent.identity, door), &draft, |ledger| {
            ledger.doors.get_mut(&door).unwrap().terms.review = false;
        });
        world.direct.append(&agent.identity, agent.replica.access().room, &entry).unwrap();
        world.member.replica.sync().unwrap();
        let header = entry.peek().unwrap();
        let event = world.member.look(|room| room.event(header.position)).unwrap();
        assert_eq!(event.author, door);
        (header.class, event.kind)
    };
    assert!(matches!(cheat(&adder, b'f', "free", 0), (Class::Add, EventKind::Void { .. })));
    assert!(matches!(cheat(&intruder, b'c', "held", 1), (Class::Change, EventKind::Void { .. })));
    assert!(matches!(cheat(&reviewed, b'c', "free", 1), (_, EventKind::Proposed { .. })));

    let events = |party: &Party| party.look(|room| room.activity(None, Page::ALL));
    for reader in [&world.member, &holder, &adder, &intruder, &reviewed] {
        assert_eq!([reader.read("free"), reader.read("held")], [b"Original."; 2]);
        assert_eq!(events(reader), events(&world.member));
    }
}
