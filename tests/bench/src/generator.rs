//! What building a server costs. The generator is timed as Cargo runs it, in an unoptimised build
//! script.

mod first_build;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::row::{Row, Unit};
use crate::series::{interleave, seconds};
use crate::setup::Setup;
use crate::{Job, Result, ensure};

pub const JOBS: &[Job] = &[("generate", generate), ("first-build", first_build::first_build)];

/// Cargo shows this many problems of a spec, and counts the rest.
const MAX_SHOWN: usize = 20;

#[derive(Clone, Copy)]
enum Quality {
    Sound,
    /// Each tool names a type that does not exist, which starts a search for the nearest.
    Misspelt,
}

fn generate(setup: &Setup) -> Result<Vec<Row>> {
    let script = &build_script(setup)?;
    let row = |work, quality| {
        let time = |tools| {
            let folder = setup.scratch()?;
            fs::write(folder.path().join("echo.yaml"), spec(tools, quality))?;
            seconds(|| run(script, folder.path(), tools, quality))
        };
        let [large, small] = interleave(
            setup.rounds(),
            [("1,000 tools", &mut || time(1000)), ("100 tools", &mut || time(100))],
        )?;
        Ok(Row::new(work, Unit::Seconds, large).at_most(12.0, small))
    };
    [
        row("Generate code for 1,000 tools", Quality::Sound),
        row("Refuse 1,000 tools with an error in each", Quality::Misspelt),
    ]
    .into_iter()
    .collect()
}

/// The echo server's build script, which reads `echo.yaml` in the folder where it runs.
fn build_script(setup: &Setup) -> Result<PathBuf> {
    let scripts = fs::read_dir(setup.build_scripts())?.flatten().filter_map(|folder| {
        folder.file_name().to_str()?.strip_prefix("specsmith-echo-")?;
        let script = folder.path().join("build-script-build");
        Some((script.metadata().ok()?.modified().ok()?, script))
    });
    Ok(scripts.max().ok_or("specsmith-echo is not built. Start this with tests/bench/run.")?.1)
}

fn run(script: &Path, folder: &Path, tools: usize, quality: Quality) -> Result<()> {
    let output = Command::new(script).current_dir(folder).env("OUT_DIR", folder).output()?;
    let said = String::from_utf8(output.stdout)?;
    let is_right = match quality {
        Quality::Sound => {
            let code = fs::read_to_string(folder.join("echo.rs")).unwrap_or_default();
            code.matches("fn find_item_").count() == tools && !said.contains("cargo::error")
        }
        Quality::Misspelt => said.contains(&format!("and {} more; fix", tools - MAX_SHOWN)),
    };
    ensure!(output.status.success() && is_right, "The generator said: {said:.600}");
    Ok(())
}

/// Each tool has a type of its own, so that both lists grow.
fn spec(tools: usize, quality: Quality) -> String {
    let item = match quality {
        Quality::Sound => "Item",
        Quality::Misspelt => "Iten",
    };
    let (mut types, mut listed) = (String::new(), String::new());
    for number in 0..tools {
        types += &format!(
            "  Item{number}:
    description: An item.
    fields:
      name: {{type: string, required: true, description: Its name.}}
      size: {{type: integer, minimum: 0, description: Its size.}}
"
        );
        listed += &format!(
            "  find_item_{number}:
    description: Find an item.
    effect: read
    input:
      query: {{type: string, required: true, maxLength: 200, description: What to look for.}}
      limit: {{type: integer, minimum: 1, maximum: 100, default: 20, description: How many.}}
      order: {{type: string, enum: [name, size], default: name, description: How to sort.}}
    output: {item}{number}
"
        );
    }
    format!(
        "format: 1\nname: echo\nversion: 0.1.0\ndescription: Many tools.\n\
         types:\n{types}tools:\n{listed}"
    )
}
