//! What a person waits for in buster7's board, terebyte's app and the docs site. The browser is
//! driven by `tests/browser/timings.js`, which shares its client with the browser tests.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use crate::rooms::with_far_relay;
use crate::row::{Row, Unit};
use crate::series::Series;
use crate::setup::Setup;
use crate::{Job, Result, ensure};

pub const JOBS: &[Job] = &[("pages", in_chromium)];

/// Each row's label and the script's name for its figures, then the same two for its peer.
const ROWS: &[[&str; 4]] = &[
    ["The board's first paint, with 200 sessions", "board 200", "with 20", "board 20"],
    ["A key's echo on the board, among 200 sessions", "echo 200", "among 20", "echo 20"],
    ["The app opens a folder of 10,000 files", "folder 10000", "of 100", "folder 100"],
    ["Drop 10 small files on the app", "drop 10 near", "our `put`", "put 10 near"],
    ["Drop 500 small files on the app", "drop 500 near", "our `put`", "put 500 near"],
    ["Drop 10 small files, 50 ms away", "drop 10 far", "our `put`", "put 10 far"],
    ["Drop 500 small files, 50 ms away", "drop 500 far", "our `put`", "put 500 far"],
    [
        "A first search of a docs site with 1,000 tools",
        "search large",
        "this site",
        "search manual",
    ],
];

fn in_chromium(setup: &Setup) -> Result<Vec<Row>> {
    let output = with_far_relay(setup, |url| {
        let mut node = Command::new("node");
        node.arg(setup.repository().join("tests/browser/timings.js"));
        node.args([&setup.rounds().to_string(), url]).env("BIN_DIR", setup.program(""));
        Ok(node.stderr(Stdio::inherit()).output()?)
    })?;
    ensure!(output.status.success(), "tests/browser/timings.js failed.");
    let figures: HashMap<String, Vec<f64>> = serde_json::from_slice(&output.stdout)?;
    let series = |label: &str, name: &str| -> Result<Series> {
        let samples = figures.get(name).ok_or_else(|| format!("Nothing timed {name}."))?;
        Ok(Series::new(label, samples.clone()))
    };
    let row = |&[work, name, peer, peer_name]: &[&str; 4]| {
        Ok(Row::new(work, Unit::Seconds, series(work, name)?).against(series(peer, peer_name)?))
    };
    ROWS.iter().map(row).collect()
}
