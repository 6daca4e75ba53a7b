//! How long an author waits for the first debug build of a new stdio server.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::client::Client;
use crate::row::{Row, Unit};
use crate::series::{interleave, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

pub fn first_build(setup: &Setup) -> Result<Vec<Row>> {
    let (scratch, repository) = (setup.scratch()?, setup.repository());
    let (ours, theirs) = (scratch.path().join("demo"), repository.join("tests/bench/peers/rmcp"));
    let mut new = Command::new(setup.program("specsmith"));
    new.args(["new", "demo", "--stdio-only", "--path"]).arg(repository);
    succeed(new.current_dir(&scratch))?;
    // The workspace's lock file fixes the versions, and nothing is downloaded while timing.
    fs::copy(repository.join("Cargo.lock"), ours.join("Cargo.lock"))?;
    [&ours, &theirs].into_iter().try_for_each(|project| succeed(cargo(project).arg("fetch")))?;

    let build = |project: &Path, program: &str, tool: &str, parameter: &str| {
        let target = setup.scratch()?;
        let mut build = cargo(project);
        build.args(["build", "--offline", "--bin", program, "--target-dir"]).arg(target.path());
        let time = seconds(|| succeed(&mut build))?;
        let mut server = Command::new(target.path().join("debug").join(program));
        let answer = Client::start(server.arg("mcp"))?.call(tool, json!({parameter: "world"}))?;
        ensure!(answer.contains("world"), "{program} answered {answer:?}.");
        Ok(time)
    };
    // A round takes about a minute, so there are five only when this job is asked for by name.
    let rounds = if setup.is_named("first-build") && !setup.quick { setup.rounds() } else { 1 };
    let [ours, rmcp] = interleave(
        rounds,
        [
            ("ours", &mut || build(&ours, "demo", "greet", "name")),
            ("rmcp", &mut || build(&theirs, "rmcp-echo", "echo", "text")),
        ],
    )?;
    let row = Row::new("A new project's first debug build, stdio only", Unit::Seconds, ours);
    Ok(vec![row.at_most(1.0, rmcp)])
}

/// Cargo with no cache of earlier builds. Our crates come by path here and by git for an author,
/// and Cargo compiles only the former incrementally, so that is turned off for both projects.
fn cargo(project: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    for (name, _) in std::env::vars_os() {
        let prefixes = ["CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_RESOLVER_", "RUSTC_"];
        if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo.env("CARGO_INCREMENTAL", "0").current_dir(project);
    cargo
}

fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
