//! The tables and the chart, kept in target/bench and, after a whole run, put in the manual.

use std::fs;

use crate::row::Row;
use crate::setup::Setup;
use crate::{Result, chart};

/// The figures are the page's last section.
const HEADING: &str = "## Figures\n";
const CHART: &str = "![Each ratio that has a target](images/performance.svg)\n";
const COLUMNS: &str = "| Work | Ours | Peers | Ratio | Target |\n|---|---|---|---|---|\n";

pub fn write(setup: &Setup, rows: &[(&str, Row)], is_whole: bool) -> Result<()> {
    let figures = format!("{HEADING}\n{}\n\n{CHART}{}", hardware()?, tables(rows));
    let chart = chart::draw(rows.iter().map(|(_, row)| row));
    fs::write(setup.installed("figures.md"), &figures)?;
    fs::write(setup.installed("performance.svg"), &chart)?;
    if is_whole {
        let page = setup.repository().join("spec/docs/performance.md");
        let text = fs::read_to_string(&page)?;
        let (frame, _) =
            text.split_once(HEADING).ok_or("performance.md has no Figures section.")?;
        fs::write(&page, format!("{frame}{figures}"))?;
        fs::write(page.with_file_name("images/performance.svg"), chart)?;
        println!("Wrote spec/docs/performance.md and its chart.");
    }
    Ok(())
}

fn tables(rows: &[(&str, Row)]) -> String {
    let mut text = String::new();
    for group in rows.chunk_by(|(left, _), (right, _)| left == right) {
        text += &format!("\n### `{}`\n\n{COLUMNS}", group[0].0);
        for (_, row) in group {
            text += &format!("| {} | {} |\n", row.work, row.cells().join(" | "));
        }
    }
    text
}

fn hardware() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let cores = std::thread::available_parallelism()?;
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let kernel: Vec<_> = kernel.split('.').take(2).collect();
    Ok(format!("Measured on {cores} cores ({model}) under Linux {}.", kernel.join(".")))
}
