//! `specsmith package`: wraps a built server in the formats that people install.

mod archive;
mod docker;
mod mcpb;
mod npm;
mod platform;
mod registry;
mod release;
mod version;
mod wheel;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use self::archive::File;
use self::release::Release;
use crate::failure::{Failure, Result};

/// Write an MCPB bundle, an npm package, a wheel, a Dockerfile and server.json for a built server
#[derive(clap::Args)]
pub struct Arguments {
    /// The server's spec
    spec: PathBuf,
    /// The server's program, as `cargo build --release` made it
    #[arg(long, value_name = "FILE")]
    binary: PathBuf,
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "target/packages")]
    out: PathBuf,
    /// Write only these formats
    #[arg(long, value_name = "FORMAT", value_delimiter = ',')]
    only: Vec<Format>,
    /// The package's name on npm and PyPI, such as notes-mcp or @acme/notes. Default: the spec's
    #[arg(long)]
    name: Option<String>,
    /// Your namespace in the MCP registry, such as io.github.acme
    #[arg(long)]
    namespace: Option<String>,
    /// The GitHub or GitLab release that will hold the bundle, so that server.json can list it
    #[arg(long, value_name = "URL")]
    release_url: Option<String>,
    /// Who publishes it
    #[arg(long)]
    author: Option<String>,
    /// Its licence, as an SPDX expression such as "MIT OR Apache-2.0"
    #[arg(long, value_name = "SPDX")]
    license: Option<String>,
    /// A folder of further files for the npm package, such as a plugin's manifest and skills
    #[arg(long, value_name = "DIR")]
    npm_files: Option<PathBuf>,
    /// Mark the npm package and the wheel so that their registries refuse an upload
    #[arg(long)]
    private: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Mcpb,
    Npm,
    Wheel,
    Docker,
    /// server.json, which lists the packages that are written with it
    Registry,
}

pub fn run(arguments: &Arguments) -> Result {
    let release = Release::load(arguments)?;
    let wants = |format| arguments.only.is_empty() || arguments.only.contains(&format);

    // Nothing is written until all of it has been made.
    let bundle = wants(Format::Mcpb).then(|| mcpb::bundle(&release)).transpose()?;
    let tarball = wants(Format::Npm).then(|| npm::tarball(&release)).transpose()?;
    let wheel = wants(Format::Wheel).then(|| wheel::wheel(&release)).transpose()?;
    let packages = registry::Packages {
        bundle: bundle.as_ref(),
        npm: tarball.is_some(),
        pypi: wheel.is_some(),
    };
    let listing = wants(Format::Registry).then(|| registry::server_json(&release, &packages));
    let mut files: Vec<_> =
        [bundle, tarball, wheel, listing.transpose()?].into_iter().flatten().collect();
    match wants(Format::Docker).then(|| docker::context(&release)) {
        Some(Ok(context)) => files.extend(context),
        Some(Err(why)) if arguments.only.is_empty() => note(format!("no Dockerfile: {why}")),
        Some(Err(why)) => return Err(Failure::new(format!("cannot write a Dockerfile: {why}"))),
        None => {}
    }
    files.iter().try_for_each(|file| write(&arguments.out, file))
}

fn note(text: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "note: {}", text.as_ref());
}

/// Writes to a temporary file and renames it, so that a full disk cannot leave a partial package
/// that might be uploaded.
fn write(folder: &Path, file: &File) -> Result {
    let path = folder.join(&file.path);
    let partial = path.with_added_extension("partial");
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&partial, &file.bytes)?;
        #[cfg(unix)]
        fs::set_permissions(&partial, std::os::unix::fs::PermissionsExt::from_mode(file.mode()))?;
        fs::rename(&partial, &path)
    };
    write()
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .map_err(Failure::io("write", &path))?;
    let _ = writeln!(io::stdout(), "{}", path.display());
    Ok(())
}
