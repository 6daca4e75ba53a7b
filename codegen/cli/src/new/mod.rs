//! `specsmith new`: a working server in a new folder.

mod name;
mod source;

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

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
    name: String,
    #[command(flatten)]
    source: source::Source,
}

pub fn run(arguments: &Arguments) -> Result {
    let name = arguments.name.as_str();
    name::check(name)?;
    let mut blanks = vec![("name", name.to_owned()), ("identifier", name.replace('-', "_"))];
    blanks.extend(arguments.source.dependencies()?);

    let folder = Path::new(name);
    fs::create_dir(folder).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Failure::new(format!("{name} already exists here; choose another name, or move it"))
        }
        _ => Failure::io("create", folder)(error),
    })?;
    write_project(folder, &blanks).inspect_err(|_| {
        // Half a project would block the next try.
        let _ = fs::remove_dir_all(folder);
    })?;
    let _ = writeln!(
        io::stdout(),
        "Made {name}. Its README.md says how to add a tool. Try it:\n\n  \
         cd {name}\n  cargo run -- greet world\n  cargo test"
    );
    Ok(())
}

fn write_project(folder: &Path, blanks: &[(&str, String)]) -> Result {
    let fill = |template: &str| {
        blanks.iter().fold(template.to_owned(), |text, (blank, value)| {
            text.replace(&["{{", blank, "}}"].concat(), value)
        })
    };
    for (path, template) in FILES {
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
