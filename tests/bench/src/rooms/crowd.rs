//! Agents with a home each, all saving into one room at once.

use std::thread;

use super::computer::{Computer, ROOM, save, text};
use crate::client::Client;
use crate::row::{Row, Unit};
use crate::series::{interleave, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

/// The number of saves in each round, which the agents share.
const SAVES: usize = 150;

struct Crowd {
    agents: Vec<(Client, Computer)>,
    member: Computer,
    rounds: usize,
}

/// Every agent checks every entry, so ten times the agents is ten times the work for each save.
pub fn saves(setup: &Setup) -> Result<Vec<Row>> {
    let (mut many, mut few) = (Crowd::gather(setup, 50)?, Crowd::gather(setup, 5)?);
    let [ours, theirs] = interleave(
        setup.rounds(),
        [
            ("terebyte", &mut || many.seconds_per_save()),
            ("5 agents", &mut || few.seconds_per_save()),
        ],
    )?;
    many.check()?;
    few.check()?;
    Ok(vec![
        Row::new("A room's time for each save, with 50 agents saving", Unit::Seconds, ours)
            .at_most(10.0, theirs),
    ])
}

impl Crowd {
    fn gather(setup: &Setup, size: usize) -> Result<Self> {
        let member = Computer::member(setup)?;
        let admit = |number| {
            let computer = member.guest(setup, &format!("Agent {number}"))?;
            Ok((computer.agent()?, computer))
        };
        Ok(Self { agents: (0..size).map(admit).collect::<Result<_>>()?, member, rounds: 0 })
    }

    fn seconds_per_save(&mut self) -> Result<f64> {
        let each = SAVES / self.agents.len();
        self.rounds += 1;
        let work = |number: usize, agent: &mut Client| {
            (0..each).try_for_each(|turn| save(agent, &format!("{number}.txt"), &text(turn)))
        };
        let all = seconds(|| {
            thread::scope(|scope| {
                let agents = self.agents.iter_mut().enumerate();
                let working: Vec<_> = agents
                    .map(|(number, (agent, _))| scope.spawn(move || work(number, agent)))
                    .collect();
                working
                    .into_iter()
                    .try_for_each(|agent| agent.join().map_err(|_| "An agent's thread failed.")?)
            })
        });
        Ok(all? / SAVES as f64)
    }

    /// Checks that each save made exactly one version.
    fn check(&self) -> Result<()> {
        let expected = self.rounds * SAVES / self.agents.len();
        for number in 0..self.agents.len() {
            let path = format!("{number}.txt");
            let history =
                self.member.run(&["member", "history", ROOM, &path, "--limit", "200", "--json"])?;
            let history: serde_json::Value = serde_json::from_str(&history)?;
            let found = history["versions"].as_array().map_or(0, Vec::len);
            ensure!(found == expected, "{path} has {found} versions of {expected}.");
        }
        Ok(())
    }
}
