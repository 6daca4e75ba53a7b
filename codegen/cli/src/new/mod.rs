//! `specsmith new`: a working server in a new folder.

mod from_spec;
pub mod name;
mod source;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use self::from_spec::Given;
use crate::failure::{Failure, Result};

/// Each file's path and text. Templates end in `.in`, since `cargo package` leaves out a folder
/// that has a `Cargo.toml`.
const FILES: [(&str, &str); 12] = [
    (".gitignore", include_str!("template/gitignore.in")),
    ("Cargo.toml", include_str!("template/Cargo.toml.in")),
    ("README.md", include_str!("template/README.md.in")),
    ("build.rs", include_str!("template/build.rs.in")),
    ("spec/{{name}}.yaml", include_str!("template/spec.yaml.in")),
    ("spec/specsmith.schema.json", include_str!("../../specsmith.schema.json")),
    ("spec/docs/README.md", include_str!("template/manual.md.in")),
    ("src/main.rs", include_str!("template/main.rs.in")),
    ("src/tools.rs", include_str!("template/tools.rs.in")),
    ("tests/wire.rs", include_str!("template/wire.rs.in")),
    ("tests/snapshots/greet.snap", include_str!("template/greet.snap.in")),
    ("tests/snapshots/handshake.snap", include_str!("template/handshake.snap.in")),
];

/// Make a server in a new folder, with a spec, a handler, snapshot tests and docs
#[derive(clap::Args)]
pub struct Arguments {
    /// The name of the folder, the package, the server and its command
    #[arg(required_unless_present = "spec")]
    name: Option<String>,
    /// Start from this spec, with handlers that answer "not written yet"
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Leave out `serve` and HTTP, so that the first build is much shorter
    #[arg(long)]
    stdio_only: bool,
    #[command(flatten)]
    source: source::Source,
}

pub fn run(arguments: &Arguments) -> Result {
    let given = arguments.spec.as_deref().map(Given::load).transpose()?;
    let name = arguments.name.as_deref().or(given.as_ref().map(Given::name)).unwrap_or_default();
    name::check(name)?;
    let (words, purpose) = match given {
        Some(_) => ("--help", "see the commands"),
        None => ("greet world", "call a tool as a command"),
    };
    let features = given.as_ref().map(|given| specsmith_build::features(&given.spec));
    let mut placeholders = vec![
        ("name", name.to_owned()),
        ("identifier", name.replace('-', "_")),
        ("words", words.to_owned()),
        ("sample", format!("{words:15}# {purpose}")),
    ];
    placeholders.extend(
        arguments.source.dependencies(&features.unwrap_or_default(), arguments.stdio_only)?,
    );
    let has_upstreams = given.as_ref().is_some_and(|given| !given.spec.upstreams.is_empty());
    placeholders.push(("specsmith-upstream", arguments.source.upstream_line(has_upstreams)?));
    let mut files = FILES.to_vec();
    match &given {
        Some(given) => {
            let own = given.files();
            files.retain(|(path, _)| {
                !path.ends_with(".snap") && own.iter().all(|(other, _)| other != path)
            });
            files.extend(own);
            placeholders.extend(given.placeholders());
        }
        None => placeholders.push(("server", name.to_owned())),
    }

    let folder = Path::new(name);
    fs::create_dir(folder).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Failure::new(format!("{name} already exists here; choose another name, or move it"))
        }
        _ => Failure::io("create", folder)(error),
    })?;
    write_project(folder, &files, &placeholders).inspect_err(|_| {
        // A partly written project would block the next attempt.
        let _ = fs::remove_dir_all(folder);
    })?;
    let _ = writeln!(
        io::stdout(),
        "Made {name}. Its README.md says how to add a tool. Try it:\n\n  \
         cd {name}\n  cargo run -- {words}\n  cargo test"
    );
    Ok(())
}

fn write_project(folder: &Path, files: &[(&str, &str)], placeholders: &[(&str, String)]) -> Result {
    let fill = |template: &str| {
        placeholders.iter().fold(template.to_owned(), |text, (placeholder, value)| {
            text.replace(&["{{", placeholder, "}}"].concat(), value)
        })
    };
    for (path, template) in files {
        let file = folder.join(fill(path));
        fs::create_dir_all(file.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&file, fill(template)))
            .map_err(Failure::io("write", &file))?;
    }
    write_docs(folder)
}

/// `specsmith docs` finds its project from the current folder, so it runs as a child.
fn write_docs(folder: &Path) -> Result {
    let output = env::current_exe()
        .and_then(|program| Command::new(program).arg("docs").current_dir(folder).output())
        .map_err(Failure::io("run `specsmith docs` in", folder))?;
    match output.status.success() {
        true => Ok(()),
        false => Err(Failure::diagnostics(&[String::from_utf8_lossy(&output.stderr).into()])),
    }
}
