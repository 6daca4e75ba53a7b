//! Pairing with a wrong code, and through a relay that tampers with messages.

use std::sync::mpsc;
use std::thread;

use terebyte_core::pairing::{Paired, admit_agent, wait_for_member};
use terebyte_core::{Error, Result};
use terebyte_rooms::pairing::{Code, Offer};
use terebyte_rooms::{Draft, Identity, decode, encode};

use super::proxy::Reply;
use super::world::*;

const MISMATCH: &str = "The codes do not match";

/// Passes the code of a waiting agent to `member`, and returns the agent's result.
pub fn pair(
    world: &World,
    (agent, name): (&Identity, &str),
    member: impl FnOnce(Code),
) -> Result<Paired> {
    let ((show, shown), relay) = (mpsc::channel(), Computer::new(&world.proxy).relay);
    thread::scope(|scope| {
        let show = move |code: &Code| show.send(code.clone()).unwrap();
        let waiting = scope.spawn(|| wait_for_member(&relay, agent, name, show));
        member(shown.recv().unwrap());
        waiting.join().unwrap()
    })
}

pub fn type_code(member: &Party, code: &Code) -> Result<()> {
    let admitted = admit_agent(&member.replica, code, |agent| {
        let (name, keys, terms) = (agent.name.clone(), agent.keys, terms("read add"));
        Ok::<_, Error>(member.submit(Draft::Grant { name, keys, terms })?.position)
    });
    admitted.map(drop)
}

#[test]
fn a_wrong_code_ends_the_pairing() {
    let world = World::new();
    let paired = pair(&world, (&stranger(), "Claude"), |code| {
        let mut wrong = code.to_string();
        let last = if wrong.pop() == Some('A') { 'B' } else { 'A' };
        let wrong = format!("{wrong}{last}").parse().unwrap();
        world.member.assert_fails_unchanged(MISMATCH, |_| type_code(&world.member, &wrong));
        world
            .member
            .assert_fails_unchanged("No agent is waiting", |_| type_code(&world.member, &code));
    });
    assert_says(paired, MISMATCH);
}

#[test]
fn a_relay_that_offers_its_own_key_pairs_with_nobody() {
    let world = World::new();
    let (_, offer) = Offer::new(&Code::generate());
    world.proxy.on("GET", "/0?", move |_| Reply::Body(encode(&Some(&offer))));
    let paired = pair(&world, (&stranger(), "Claude"), |code| {
        world.member.assert_fails_unchanged(MISMATCH, |_| type_code(&world.member, &code));
    });
    assert_says(paired, MISMATCH);
}

#[test]
fn altered_keys_in_an_introduction_get_no_door() {
    let world = World::new();
    world.proxy.on("GET", "/2?", |call| {
        let mut message: Option<Vec<u8>> = decode(&call.forward()).unwrap();
        message.iter_mut().for_each(|message| message[40] ^= 1);
        Reply::Body(encode(&message))
    });
    let paired = pair(&world, (&stranger(), "Claude"), |code| {
        world.member.assert_fails_unchanged(MISMATCH, |_| type_code(&world.member, &code));
    });
    assert_says(paired, "The other side left");
}
