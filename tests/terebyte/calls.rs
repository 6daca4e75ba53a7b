//! An agent's usual calls, and a room in which to make them.

use specsmith_testing::{Client, Value, json};

use crate::fixture::{Computer, FULL};

pub const ROOM: &str = "Plans";
pub const PLAN: &str = "one\ntwo\nthree\nfour\nfive\n";
pub const NEWS: &str = "\n\nBefore you continue:\n";

/// A member whose room holds `plan.md`, and the agents Ada and Bob, who may do everything.
pub fn two_agents() -> (Computer, Client, Client) {
    let (member, ada) = one_agent(FULL);
    let bob = member.agent("Bob", ROOM, FULL);
    (member, ada, bob)
}

/// A member whose room holds `plan.md`, and the agent Ada.
pub fn one_agent(terms: &[&str]) -> (Computer, Client) {
    let member = Computer::with_room(ROOM);
    member.put(ROOM, "plan.md", PLAN);
    let ada = member.agent("Ada", ROOM, terms);
    (member, ada)
}

#[track_caller]
pub fn ok(agent: &Client, tool: &str, arguments: Value) -> String {
    agent.call(tool, arguments).ok().text().to_owned()
}

#[track_caller]
pub fn refusal(agent: &Client, tool: &str, arguments: Value) -> String {
    agent.call(tool, arguments).refused().text().to_owned()
}

#[track_caller]
pub fn read(agent: &Client, path: &str) -> String {
    ok(agent, "files_read", json!({"path": path}))
}

#[track_caller]
pub fn write(agent: &Client, path: &str, text: &str) -> String {
    ok(agent, "files_write", json!({"path": path, "text": text}))
}

#[track_caller]
pub fn post(agent: &Client, text: &str) {
    ok(agent, "board_post", json!({"text": text}));
}

/// The lines under "Before you continue:" after one more call.
#[track_caller]
pub fn news(agent: &Client) -> String {
    ok(agent, "rooms_list", json!({})).split_once(NEWS).unwrap_or_default().1.to_owned()
}

/// Requests a turn at `plan.md`, and returns the request's number.
#[track_caller]
pub fn request(agent: &Client, urgency: u8) -> u64 {
    let arguments = json!({"path": "plan.md", "why": "A date is wrong", "urgency": urgency});
    number_after("request ", &ok(agent, "claim_request", arguments))
}

#[track_caller]
pub fn number_after(words: &str, text: &str) -> u64 {
    let found = regex::Regex::new(&format!(r"{words}(\d+)")).unwrap().captures(text);
    found.unwrap_or_else(|| panic!("no {words:?} in {text:?}"))[1].parse().unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}
