//! The slowest answers while another terminal floods.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::buster7::Buster7;
use super::fleet::Fleet;
use super::home::{Home, wait_until};
use super::output::{self, ECHOING};
use super::window::Window;
use crate::row::{Row, Unit};
use crate::series::{interleave, quantile, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const TARGET: f64 = 0.008;
const SAMPLES: u32 = 100;
/// The pause between two keys, which is shorter than when a key is held down.
const TYPING: Duration = Duration::from_millis(15);
const READING: Duration = Duration::from_millis(1);

pub fn beside_a_flood(setup: &Setup) -> Result<Vec<Row>> {
    let home = Home::new()?;
    let lines = output::endless(&home.write("lines", &output::plain(3_000_000))?);
    let repeats = output::endless(&home.write("repeats", &"x\x1b[65535b".repeat(10_000))?);
    let flooded = |command: &str, sign: &str| -> Result<Buster7> {
        let mut b7 = Buster7::start(setup, 0)?;
        b7.client.call("new_session", json!({"name": "quiet", "command": ECHOING}))?;
        b7.client.call("new_session", json!({"name": "flood"}))?;
        b7.client
            .call("send_input", json!({"session": "flood", "text": command, "wait": "none"}))?;
        wait_until("the flood", || Ok(b7.screen("flood")?.contains(sign)))?;
        Ok(b7)
    };
    let row = |work: &str, measure: &mut dyn FnMut() -> Result<f64>| -> Result<Row> {
        let [ours] = interleave(setup.rounds(), [(work, measure)])?;
        Ok(Row::new(format!("{work}, p99"), Unit::Seconds, ours))
    };

    let mut b7 = flooded(&lines, "fox")?;
    let mut rows = vec![
        row("`read_screen` beside a flood", &mut || read(&mut b7, "quiet", "ready"))?.under(TARGET),
        row("`read_screen` of the flood", &mut || read(&mut b7, "flood", "fox"))?,
    ];
    let mut typist = Typist::default();
    let mut window = b7.attach("quiet", "ready")?;
    let work = "A key's echo in `b7 attach` beside a flood";
    rows.push(row(work, &mut || typist.echo(&mut window))?.under(TARGET));
    drop((window, b7));

    let mut b7 = flooded(&repeats, "xxxxxxxxxx")?;
    let work = "`read_screen` of a flood of `CSI 65535 b`";
    rows.push(row(work, &mut || read(&mut b7, "flood", "xxxxxxxxxx"))?);
    Ok(rows)
}

pub fn with_more_agents(setup: &Setup) -> Result<Vec<Row>> {
    let typed_in = |agents| Typist::default().echo(&mut Fleet::start(setup, agents, true)?.window);
    let [few, many] = interleave(
        setup.rounds(),
        [("among 5", &mut || typed_in(5)), ("among 50", &mut || typed_in(50))],
    )?;
    let work =
        |agents| format!("A key's echo in initech's TUI, 1 of {agents} agents flooding, p99");
    Ok(vec![
        Row::new(work(5), Unit::Seconds, few.clone()).under(TARGET),
        Row::new(work(50), Unit::Seconds, many).against(few).under(TARGET),
    ])
}

fn read(b7: &mut Buster7, session: &str, sign: &str) -> Result<f64> {
    p99(READING, || {
        ensure!(b7.screen(session)?.contains(sign), "The screen lacks {sign}.");
        Ok(())
    })
}

/// Never types a character twice, so that other output cannot be mistaken for its echo.
#[derive(Default)]
struct Typist {
    typed: u32,
}

impl Typist {
    fn echo(&mut self, window: &mut Window) -> Result<f64> {
        p99(TYPING, || {
            self.typed += 1;
            let key = char::from_u32(0x4e00 + self.typed).ok_or("No such key")?.to_string();
            window.press(&key)?;
            window.wait_for(&key)
        })
    }
}

fn p99(pause: Duration, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let samples = (0..SAMPLES).map(|_| {
        sleep(pause);
        seconds(&mut work)
    });
    Ok(quantile(&samples.collect::<Result<Vec<_>>>()?, 0.99))
}
