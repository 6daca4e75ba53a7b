//! The memory that a terminal holds, and the time that an idle one takes.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use super::buster7::Buster7;
use super::fleet::Fleet;
use super::home::Home;
use super::output;
use super::tmux::Tmux;
use crate::Result;
use crate::process::{family, proportional, share_of_a_core};
use crate::row::{Row, Unit};
use crate::series::{Series, interleave};
use crate::setup::Setup;

/// Longer than any timer that a terminal's start or its output sets off.
const SETTLING: Duration = Duration::from_secs(2);
const IDLE_ROUND: Duration = Duration::from_millis(400);

/// What one more terminal adds to a server that already has one. The shell is not counted.
pub fn scrollback(setup: &Setup) -> Result<Vec<Row>> {
    let sizes = [(10_000, "10,000"), (100_000, "100,000")];
    sizes.into_iter().map(|(lines, label)| terminal_of(setup, lines, label)).collect()
}

fn terminal_of(setup: &Setup, lines: usize, label: &str) -> Result<Row> {
    let home = Home::new()?;
    let file = home.write("lines", &output::full_lines(lines))?;
    let mut ours = || {
        let mut b7 = Buster7::start(setup, 1)?;
        let before = memory_without_shells(b7.pid())?;
        b7.client.call("new_session", serde_json::json!({"name": "full"}))?;
        b7.cat("full", &file)?;
        sleep(SETTLING);
        Ok(memory_without_shells(b7.pid())? - before)
    };
    let mut theirs = || {
        let tmux = Tmux::start(lines)?;
        let before = proportional(tmux.pid()?)?;
        tmux.open("full")?;
        tmux.cat("full", &file)?;
        sleep(SETTLING);
        Ok(proportional(tmux.pid()?)? - before)
    };
    let [ours, theirs] =
        interleave(setup.rounds(), [("buster7", &mut ours), ("tmux", &mut theirs)])?;
    let work = format!("One more terminal, with {label} full lines (PSS)");
    Ok(Row::new(work, Unit::Bytes, ours).at_most(0.3, theirs))
}

fn memory_without_shells(daemon: u32) -> Result<f64> {
    let program = |pid| fs::read_link(format!("/proc/{pid}/exe")).ok();
    let ours = family(daemon)?.into_iter().filter(|&pid| program(pid) == program(daemon));
    ours.map(proportional).sum()
}

pub fn idle(setup: &Setup) -> Result<Vec<Row>> {
    let (b7, fleet) = (Buster7::start(setup, 200)?, Fleet::start(setup, 20, false)?);
    sleep(SETTLING);
    let row = |work, processes: Vec<u32>| -> Result<Row> {
        let rounds: Result<_> =
            (0..setup.rounds()).map(|_| share_of_a_core(&processes, IDLE_ROUND)).collect();
        Ok(Row::new(work, Unit::Cores, Series::new(work, rounds?)).under(0.01))
    };
    Ok(vec![
        row("200 idle sessions", family(b7.pid())?)?,
        row("An idle fleet of 20 agents, in the TUI", fleet.processes()?)?,
    ])
}
