//! How fast a terminal takes output.

use super::buster7::Buster7;
use super::home::Home;
use super::output::{self, FLOOD_BYTES, LAST_LINE};
use super::tmux::Tmux;
use super::window;
use crate::row::{Row, Unit};
use crate::series::{interleave, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

pub fn against_a_raw_pty(setup: &Setup) -> Result<Vec<Row>> {
    Ok(vec![
        flood(setup, "`cat` 30 MB of plain lines", &output::plain(FLOOD_BYTES), 1.1)?,
        flood(
            setup,
            "`cat` 30 MB of colour and cursor moves",
            &output::coloured(FLOOD_BYTES),
            1.2,
        )?,
    ])
}

fn flood(setup: &Setup, work: &str, text: &str, target: f64) -> Result<Row> {
    let (mut b7, tmux, home) = (Buster7::start(setup, 1)?, Tmux::start(10_000)?, Home::new()?);
    let file = home.write("flood", text)?;
    let with_returns = text.len() + text.matches('\n').count();
    let raw = || {
        ensure!(window::discard(&home, &file)? == with_returns, "Some output was lost.");
        Ok(())
    };
    let [ours, theirs, floor] = interleave(
        setup.rounds(),
        [
            ("buster7", &mut || seconds(|| b7.cat("t0", &file))),
            ("tmux", &mut || seconds(|| tmux.cat("t0", &file))),
            ("raw PTY", &mut || seconds(raw)),
        ],
    )?;
    Ok(Row::new(work, Unit::Seconds, ours).at_most(target, floor).beside([theirs]))
}

pub fn with_more_viewers(setup: &Setup) -> Result<Vec<Row>> {
    let home = Home::new()?;
    let file = home.write("flood", &output::plain(FLOOD_BYTES))?;
    let watched = |viewers| {
        let mut b7 = Buster7::start(setup, 1)?;
        b7.run("t0", "echo ready")?;
        let windows: Result<Vec<_>> = (0..viewers).map(|_| b7.attach("t0", "ready")).collect();
        let mut windows = windows?;
        let taken = seconds(|| b7.cat("t0", &file))?;
        // On a cleared screen, a viewer cannot leave out letters that are already there.
        b7.run("t0", &format!("clear; sleep 0.2; echo {LAST_LINE} | tr a-z A-Z"))?;
        for window in &mut windows {
            window.wait_for(&LAST_LINE.to_uppercase())?;
        }
        Ok(taken)
    };
    let [many, one] = interleave(
        setup.rounds(),
        [("10 viewers", &mut || watched(10)), ("with 1", &mut || watched(1))],
    )?;
    Ok(vec![Row::new("`cat` 30 MB with 10 of `b7 attach`", Unit::Seconds, many).against(one)])
}
