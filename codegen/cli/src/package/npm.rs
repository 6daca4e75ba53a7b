//! The npm package. Its command is the program itself, so that signals reach the server and no
//! Node process stays behind it.

use std::fs;
use std::path::Path;

use serde_json::json;
use walkdir::WalkDir;

use super::archive::{self, File};
use super::platform::{Libc, System};
use super::release::Release;
use crate::failure::{Failure, Result};

pub fn tarball(release: &Release) -> Result<File<'static>> {
    let Release { platform, version, options, .. } = release;
    let program = format!("bin/{}", release.file_name());
    let libc = match platform.system {
        System::Linux(Libc::Glibc(_)) => Some(["glibc"]),
        System::Linux(Libc::Musl) => Some(["musl"]),
        _ => None,
    };
    let mut manifest = json!({
        "name": release.npm_name,
        "version": version.semver,
        "description": release.summary(),
        "author": options.author,
        "license": options.license,
        "private": options.private.then_some(true),
        "mcpName": release.registry_name(),
        "bin": {release.command(): program},
        "os": [platform.node_os()],
        "cpu": [platform.node_cpu()],
        "libc": libc,
    });
    manifest.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));

    let mut files =
        vec![File::json("package.json", &manifest), File::program(program, &release.binary)];
    if let Some(folder) = &options.npm_files {
        add_folder(&mut files, folder)?;
    }
    if !files.iter().any(|file| file.path.eq_ignore_ascii_case("README.md")) {
        files.push(File::new("README.md", release.readme()));
    }
    archive::tarball(format!("{}-{}.tgz", release.plain_name(), version.semver), "package", &files)
}

fn add_folder(files: &mut Vec<File>, folder: &Path) -> Result {
    fs::read_dir(folder).map_err(Failure::io("read the folder", folder))?;
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let entry = entry.map_err(Failure::new)?;
        let (source, name) = (entry.path(), entry.file_name().to_string_lossy());
        let refuse =
            |why| Failure::new(format!("{} {why}; take it out of --npm-files", source.display()));
        if matches!(&*name, ".git" | ".npmrc" | ".env") || name.starts_with(".env.") {
            return Err(refuse("may hold secrets"));
        } else if entry.file_type().is_dir() {
            continue;
        } else if !entry.file_type().is_file() {
            return Err(refuse("is not a plain file, and npm installs no other kind"));
        }
        let parts = source.strip_prefix(folder).unwrap_or(source).iter().map(|part| part.to_str());
        let parts: Option<Vec<_>> = parts.collect();
        let path = parts.ok_or_else(|| refuse("has a name that is not UTF-8"))?.join("/");
        if files.iter().any(|file| file.path == path) {
            return Err(refuse("would replace a file that specsmith writes"));
        }
        let bytes = fs::read(source).map_err(Failure::io("read", source))?;
        files.push(File { is_executable: bytes.starts_with(b"#!"), ..File::new(path, bytes) });
    }
    Ok(())
}
