//! Many agents, each a process with a home of its own, saving into one room at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use specsmith_testing::{Client, Value, json, wait_until};

use super::{TokenRelay, member_on};
use crate::calls::{ROOM, ok};
use crate::fixture::{Computer, FULL};

const SHARED: &str = "shared.txt";
const EDITS_EACH: usize = 2;

pub struct Crowd {
    member: Computer,
    agents: Vec<(Client, Computer)>,
    acknowledged: AtomicUsize,
}

impl Crowd {
    /// The agents are assigned to `addresses` in rotation. Each address is a value of
    /// `TEREBYTE_RELAY`.
    pub fn gather(size: usize, addresses: &[&str]) -> Self {
        let member = member_on(addresses[0]);
        member.put(ROOM, SHARED, "END\n");
        let admit = |number: usize| {
            let computer = Computer::on(addresses[number % addresses.len()]);
            let name = format!("Agent {number}");
            member.admit(&computer, &name, ROOM, FULL);
            (computer.client(&name), computer)
        };
        let agents: Vec<_> = (0..size).map(admit).collect();
        agents.iter().for_each(|(agent, _)| drop(ok(agent, "rooms_list", json!({}))));
        Self { member, agents, acknowledged: AtomicUsize::new(0) }
    }

    /// Each agent adds lines to the shared file, and saves a large one of its own.
    pub fn save_at_once(&self, meanwhile: impl FnOnce()) {
        let work = |number: usize, agent| {
            let add = |line: String| json!({"path": SHARED, "old_text": "END", "new_text": line + "\nEND"});
            let mut saves: Vec<_> =
                lines_of(number).map(|line| ("files_edit", add(line))).collect();
            let own = json!({"path": own_path(number), "text": own_text(number)});
            saves.insert(number % (EDITS_EACH + 1), ("files_write", own));
            saves.iter().map(|(tool, input)| self.save(agent, tool, input)).collect::<Vec<_>>()
        };
        let began = Instant::now();
        let mut times: Vec<Duration> = thread::scope(|scope| {
            let agents = self.agents.iter().enumerate();
            let start = agents.map(|(number, (agent, _))| scope.spawn(move || work(number, agent)));
            let working: Vec<_> = start.collect();
            meanwhile();
            working.into_iter().flat_map(|agent| agent.join().unwrap()).collect()
        });
        times.sort();
        let (all, median, slowest) =
            (began.elapsed(), times[times.len() / 2], times[times.len() - 1]);
        println!("{} saves in {all:.1?}; median {median:.1?}, slowest {slowest:.1?}", times.len());
    }

    /// On an overloaded machine a relay can be too slow, and then the agent is told to try again.
    fn save(&self, agent: &Client, tool: &str, input: &Value) -> Duration {
        let began = Instant::now();
        for _try in 0..3 {
            let outcome = agent.call(tool, input.clone());
            let said = outcome.text();
            if said.starts_with("Saved") {
                self.acknowledged.fetch_add(1, Ordering::SeqCst);
                return began.elapsed();
            }
            assert!(
                said.starts_with("Cannot reach") || said.starts_with("The relay failed"),
                "{said}"
            );
            println!("Trying again: {said}");
        }
        panic!("no relay answered {tool}");
    }

    pub fn await_saves(&self, count: usize) {
        for count in 1..=count {
            wait_until("another save", || self.acknowledged.load(Ordering::SeqCst) >= count);
        }
    }

    pub fn assert_each_save_landed_once(&self) {
        let size = self.agents.len();
        let shared = self.member.get(ROOM, SHARED);
        let mut found: Vec<_> = shared.lines().collect();
        let mut expected: Vec<_> = (0..size).flat_map(lines_of).chain(["END".into()]).collect();
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
        let versions = |path: &str| {
            let history = self.member.member_json(&["history", ROOM, path, "--limit", "200"]);
            history["versions"].as_array().unwrap().len()
        };
        assert_eq!(versions(SHARED), 1 + size * EDITS_EACH);
        for number in 0..size {
            assert!(self.member.get(ROOM, &own_path(number)) == own_text(number), "{number}");
            assert_eq!(versions(&own_path(number)), 1, "{number}");
        }
    }
}

fn own_path(agent: usize) -> String {
    format!("own/{agent}.txt")
}

/// Too large for the database, so it goes to the object store.
fn own_text(agent: usize) -> String {
    format!("agent {agent}\n").repeat(5000)
}

fn lines_of(agent: usize) -> impl Iterator<Item = String> {
    (0..EDITS_EACH).map(move |edit| format!("agent {agent}, edit {edit}"))
}

#[test]
fn one_relay_serves_a_crowd() {
    let relay = TokenRelay::start(&[]);
    let crowd = Crowd::gather(8, &[&relay.url]);
    crowd.save_at_once(|| {});
    crowd.assert_each_save_landed_once();
}
