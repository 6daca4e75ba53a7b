//! Starting a session, and taking over those of a killed daemon.

use serde_json::json;

use super::buster7::Buster7;
use super::home::{Home, PROMPT};
use super::output::{self, LAST_LINE};
use super::tmux::Tmux;
use crate::row::{Row, Unit};
use crate::series::{interleave, quantile, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const STARTS: usize = 20;
const ADOPTED: usize = 200;

pub fn first_prompt(setup: &Setup) -> Result<Vec<Row>> {
    let (mut b7, tmux) = (Buster7::start(setup, 1)?, Tmux::start(2000)?);
    let mut ours = || {
        median_of(|| {
            let taken = seconds(|| {
                let made = b7.call_for_json("new_session", json!({"name": "new"}))?;
                ensure!(made["screen"] == PROMPT, "new_session gave {made}");
                Ok(())
            })?;
            b7.client.call("kill_sessions", json!({"sessions": ["new"]}))?;
            Ok(taken)
        })
    };
    let mut theirs = || {
        median_of(|| {
            let taken = seconds(|| tmux.open("new"))?;
            tmux.close("new")?;
            Ok(taken)
        })
    };
    let [ours, theirs] =
        interleave(setup.rounds(), [("buster7", &mut ours), ("`tmux new -d`", &mut theirs)])?;
    let work = "A new session, to its first prompt";
    Ok(vec![Row::new(work, Unit::Seconds, ours).at_most(1.0, theirs)])
}

/// From the kill to the answer of a new daemon that has them all.
pub fn adoption(setup: &Setup) -> Result<Vec<Row>> {
    let (mut b7, home) = (Buster7::start(setup, ADOPTED)?, Home::new()?);
    let file = home.write("lines", &output::full_lines(1000))?;
    let names = || (0..ADOPTED).map(|number| format!("t{number}"));
    names().try_for_each(|name| b7.cat(&name, &file))?;
    let mut adopt = || {
        let taken = seconds(|| {
            b7.kill_and_replace_daemon()?;
            let status = b7.call_for_json("status", json!({}))?;
            ensure!(status["sessions"]["idle"] == ADOPTED, "status gave {status}");
            Ok(())
        })?;
        for name in names() {
            ensure!(b7.screen(&name)?.contains(LAST_LINE), "{name} has lost its screen.");
        }
        Ok(taken)
    };
    let [ours] = interleave(setup.rounds(), [("buster7", &mut adopt)])?;
    let work = "Adopt 200 sessions of 1,000 lines after `kill -9`";
    Ok(vec![Row::new(work, Unit::Seconds, ours).under(1.0)])
}

fn median_of(mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(quantile(&(0..STARTS).map(|_| measure()).collect::<Result<Vec<_>>>()?, 0.5))
}
