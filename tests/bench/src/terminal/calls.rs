//! The time of single calls on a quiet daemon, and how it grows with sessions and scrollback.

use std::process::Stdio;

use serde_json::{Value, json};

use super::buster7::Buster7;
use super::home::Home;
use super::output::{self, LAST_LINE};
use super::tmux::Tmux;
use crate::client::Client;
use crate::row::{Row, Unit};
use crate::series::{interleave, median_seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

pub fn echo(setup: &Setup) -> Result<Vec<Row>> {
    let (mut b7, tmux) = (Buster7::start(setup, 1)?, Tmux::start(2000)?);
    let mut server = tmux.mcp_server(&setup.installed("libtmux/bin/libtmux-mcp"));
    let mut peer = Client::start(server.stderr(Stdio::null()))?;
    let mut peer_echo = |number: usize| {
        let input = json!({"command": format!("echo $((1000 + {number}))"), "session_name": "t0"});
        let reply: Value = serde_json::from_str(&peer.call("run_command", input)?)?;
        let has_output = reply["output"].to_string().contains(&(1000 + number).to_string());
        ensure!(reply["exit_status"] == 0 && has_output, "echo gave {reply}");
        Ok(())
    };
    let [ours, theirs] = interleave(
        setup.rounds(),
        [
            ("buster7", &mut || time_echo(&mut b7)),
            ("libtmux-mcp", &mut || median_seconds(5, &mut peer_echo)),
        ],
    )?;
    let work = "`echo` in a live shell, with output and exit code";
    Ok(vec![Row::new(work, Unit::Seconds, ours).at_most(0.02, theirs)])
}

pub fn read_screen(setup: &Setup) -> Result<Vec<Row>> {
    let (mut b7, tmux, home) = (Buster7::start(setup, 1)?, Tmux::start(2000)?, Home::new()?);
    let file = home.write("lines", &output::full_lines(100))?;
    b7.cat("t0", &file)?;
    tmux.cat("t0", &file)?;
    let check = |screen: String| {
        ensure!(screen.contains("0000070 ") && screen.contains(LAST_LINE), "It showed {screen}");
        Ok(())
    };
    let [ours, theirs] = interleave(
        setup.rounds(),
        [
            ("buster7", &mut || median_seconds(500, |_| check(b7.screen("t0")?))),
            ("`tmux capture-pane`", &mut || median_seconds(50, |_| check(tmux.screen("t0")?))),
        ],
    )?;
    Ok(vec![Row::new("`read_screen` of a full screen", Unit::Seconds, ours).at_most(0.1, theirs)])
}

/// An agent waits on a build again and again, until it ends.
pub fn follow_a_build(setup: &Setup) -> Result<Vec<Row>> {
    let (mut b7, home) = (Buster7::start(setup, 1)?, Home::new()?);
    let log = output::plain(60_000).replace("\x1b[40;1H", "");
    let file = home.write("log", &log)?;
    let build = format!(
        "while IFS= read -r line; do echo \"$line\"; ((++n % 40)) || sleep 0.05; done <'{}'",
        file.display()
    );
    let mut follow = || {
        let mut input = json!({"session": "t0", "text": build, "wait": "done", "timeout": "100ms"});
        let (mut bytes, mut lines) = (0, Vec::new());
        loop {
            let text = b7.client.call("send_input", input)?;
            let reply: Value = serde_json::from_str(&text)?;
            bytes += text.len();
            lines.extend(reply["output"].as_str().unwrap_or_default().lines().map(str::to_owned));
            if reply["status"] == "done" {
                let shown = lines.iter().map(String::as_str).filter(|line| !line.is_empty());
                let mut shown: Vec<_> = shown.collect();
                // A line that was read while it was being written is given again in full.
                shown.dedup_by(|next, last| {
                    next.starts_with(*last) && {
                        *last = next;
                        true
                    }
                });
                let printed = log.lines().map(str::trim_end).filter(|line| !line.is_empty());
                ensure!(printed.eq(shown), "The replies do not add up to the output.");
                return Ok(bytes as f64);
            }
            input = json!({"session": "t0", "wait": "done", "timeout": "100ms"});
        }
    };
    let [ours, floor] = interleave(
        setup.rounds(),
        [("buster7", &mut follow), ("its output", &mut || Ok(log.len() as f64))],
    )?;
    Ok(vec![Row::new("Reply bytes to follow a long build", Unit::Bytes, ours).at_most(1.2, floor)])
}

pub fn with_more_sessions(setup: &Setup) -> Result<Vec<Row>> {
    let mut daemons = [Buster7::start(setup, 200)?, Buster7::start(setup, 20)?];
    let time_status = |b7: &mut Buster7| {
        median_seconds(50, |_| {
            let status = b7.client.call("status", json!({}))?;
            ensure!(status.contains("\"idle\":20"), "status gave {status}");
            Ok(())
        })
    };
    Ok(vec![
        growth(setup, "`echo` among 200 sessions", "among 20", &mut daemons, time_echo)?,
        growth(setup, "`status` of 200 sessions", "of 20", &mut daemons, time_status)?,
    ])
}

pub fn with_more_scrollback(setup: &Setup) -> Result<Vec<Row>> {
    let home = Home::new()?;
    let filled = |lines| -> Result<Buster7> {
        let mut b7 = Buster7::start(setup, 1)?;
        b7.cat("t0", &home.write("lines", &output::full_lines(lines))?)?;
        Ok(b7)
    };
    let mut daemons = [filled(100_000)?, filled(10_000)?];
    let time_search = |b7: &mut Buster7| {
        median_seconds(10, |_| {
            let found = b7.call_for_json("search_screen", json!({"pattern": "0000007 "}))?;
            ensure!(found["matches"].as_array().map(Vec::len) == Some(1), "It found {found}");
            Ok(())
        })
    };
    Ok(vec![
        growth(setup, "`search_screen` in 100,000 lines", "in 10,000", &mut daemons, time_search)?,
        growth(setup, "`echo` below 100,000 lines", "below 10,000", &mut daemons, time_echo)?,
    ])
}

fn growth(
    setup: &Setup,
    work: &str,
    usual: &str,
    [large, small]: &mut [Buster7; 2],
    time: impl Fn(&mut Buster7) -> Result<f64>,
) -> Result<Row> {
    let [large, small] =
        interleave(setup.rounds(), [(work, &mut || time(large)), (usual, &mut || time(small))])?;
    Ok(Row::new(work, Unit::Seconds, large).against(small))
}

fn time_echo(b7: &mut Buster7) -> Result<f64> {
    median_seconds(50, |number| {
        let output = b7.run("t0", &format!("echo $((1000 + {number}))"))?;
        ensure!(output == (1000 + number).to_string(), "echo gave {output}");
        Ok(())
    })
}
