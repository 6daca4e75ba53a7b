//! Runs each job, prints its rows, and writes the table and the chart of the performance page.

mod chart;
#[path = "../../support/src/blocking.rs"]
mod client;
mod generator;
mod hosting;
mod mcp;
mod page;
mod pages;
mod process;
mod rooms;
mod row;
mod series;
mod setup;
mod terminal;
mod upstream;

use std::process::ExitCode;
use std::time::Instant;

use setup::Setup;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One measurement, by the name that selects it.
pub type Job = (&'static str, fn(&Setup) -> Result<Vec<row::Row>>);

const GROUPS: &[(&str, &[Job])] = &[
    // In the order of the page.
    ("mcp", mcp::JOBS),
    ("hosting", hosting::JOBS),
    ("upstream", upstream::JOBS),
    ("terminal", terminal::JOBS),
    ("rooms", rooms::JOBS),
    ("pages", pages::JOBS),
    ("generator", generator::JOBS),
];

/// Fails the job unless an answer is right.
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($complaint:tt)+) => {
        if !$holds {
            return Err(format!($($complaint)+).into());
        }
    };
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|w| w == "--quick");
    let setup = Setup::new(!flags.is_empty(), names)?;
    let (mut groups, mut code) = (Vec::new(), ExitCode::SUCCESS);
    for (group, (name, job)) in chosen_jobs(&setup.names)? {
        let start = Instant::now();
        match job(&setup) {
            Ok(rows) => {
                rows.iter().for_each(|row| println!("{row}"));
                groups.extend(rows.into_iter().map(|row| (group, row)));
            }
            Err(error) => {
                eprintln!("{name} failed: {error}");
                code = ExitCode::FAILURE;
            }
        }
        println!("The job {name} took {:.0} s.\n", start.elapsed().as_secs_f64());
    }
    let is_whole = setup.names.is_empty() && !setup.quick && code == ExitCode::SUCCESS;
    page::write(&setup, &groups, is_whole)?;
    Ok(code)
}

fn chosen_jobs(names: &[String]) -> Result<Vec<(&'static str, Job)>> {
    let all = GROUPS.iter().flat_map(|(group, jobs)| jobs.iter().map(|job| (*group, *job)));
    let selects = |name: &String, (group, job): &(&str, Job)| name == group || name == job.0;
    for name in names {
        let known: Vec<_> = all.clone().map(|(group, job)| format!("{group} {}", job.0)).collect();
        let exists = all.clone().any(|job| selects(name, &job));
        ensure!(exists, "There is no group or job {name}. These exist:\n{}", known.join("\n"));
    }
    Ok(all.filter(|job| names.is_empty() || names.iter().any(|name| selects(name, job))).collect())
}
