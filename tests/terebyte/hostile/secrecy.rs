//! What the relay gets to see.

use std::sync::Arc;

use terebyte_rooms::{Action, Draft, Identity, Seed, encode};
use walkdir::WalkDir;

use super::pairing::{pair, type_code};
use super::world::*;
use crate::fixture::Relay;

fn holds(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.windows(needle.len()).any(|window| window == needle)
}

fn hex(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().flat_map(|byte| format!("{byte:02x}").into_bytes()).collect()
}

#[test]
fn no_name_text_or_key_reaches_the_relays_traffic_storage_or_logs() {
    let relay = Relay::start();
    let seeds = [Seed::generate(), Seed::generate()];
    let [member, agent] = seeds.each_ref().map(|seed| Arc::new(Identity::new(seed)));
    let address = relay.url.trim_start_matches("http://").parse().unwrap();
    let world = World::on(address, member, "planted room");
    let mut secrets = vec![b"planted".to_vec()];

    let paired = pair(&world, (&agent, "planted agent"), |code| {
        let typed = code.to_string();
        secrets.extend([typed[4..].into(), typed[4..].replace('-', "").into()]);
        type_code(&world.member, &code).unwrap();
    });
    let agent = Computer::new(&world.proxy).open(agent, paired.unwrap().access);
    let contents = [&world.member, &agent, &world.agent("add")].map(|party| {
        party.add(&format!("planted folder/planted {}", party.door()), "planted text")
    });
    world.member.revoke(&[]);
    agent.submit(note("planted note")).unwrap();
    world.member.submit(Draft::Act(Action::Pin { text: "planted rule".into() })).unwrap();
    assert_eq!(agent.read("planted folder/planted 0"), b"planted text");

    // A short file's key follows the one byte of its size. Epoch secrets are in table `k`.
    secrets.extend(contents.iter().map(|content| encode(content)[1..33].to_vec()));
    let epochs = world.memory(&agent).into_iter().filter(|(key, _)| key[0] == b'k');
    secrets.extend(epochs.map(|(_, secret)| secret));
    secrets.extend(seeds.map(|seed| {
        let seed: terebyte_rooms::Hash = String::from(seed).parse().unwrap();
        seed.0.to_vec()
    }));
    assert_eq!(secrets.len(), 3 + 3 + 2 + 2);

    let files = WalkDir::new(relay.home.path()).into_iter().map(Result::unwrap);
    let storage = files.flat_map(|file| {
        let bytes = file.file_type().is_file().then(|| std::fs::read(file.path()).unwrap());
        [file.path().to_str().unwrap().into(), bytes.unwrap_or_default()]
    });
    let (storage, traffic) = (storage.collect::<Vec<_>>().concat(), world.proxy.traffic());
    let public = agent.identity.public().signing;
    assert!(holds(&traffic, &public) && holds(&storage, &public), "the search must see keys");
    let logs = relay.process.stderr().into_bytes();
    for (place, bytes) in [("traffic", traffic), ("storage", storage), ("logs", logs)] {
        for secret in &secrets {
            assert!(
                !holds(&bytes, secret) && !holds(&bytes, &hex(secret)),
                "{secret:?} in {place}"
            );
        }
    }
}
