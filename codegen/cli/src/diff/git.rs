//! A spec as it was at a commit.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output};

use specsmith_spec::{Spec, Strictness};

use crate::failure::{Failure, Result};

/// `None` if the commit has no such file.
pub fn spec_at(reference: &str, file: &Path) -> Result<Option<Spec>> {
    // Resolve symbolic links first, because git stores only a link's target path.
    let real = file.canonicalize().map_err(Failure::io("find", file))?;
    let folder = real.parent().unwrap_or(&real);
    let name = real.file_name().unwrap_or_default();
    let git = |arguments: &[&str], last: &OsStr| {
        let mut command = Command::new("git");
        // These are set inside a git hook, and would make git treat `folder` as the repository's
        // root.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").current_dir(folder);
        command.arg("--literal-pathspecs").args(arguments).arg(last).output().map_err(|error| {
            Failure::new(format!("cannot run git: {error}; install it, or compare two files"))
        })
    };
    let succeeded = |output: Output| {
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(Failure::new(format!(
            "git cannot read {} at `{reference}`: {}\n\
             Name a spec in a git repository, or compare two files: specsmith diff OLD NEW",
            file.display(),
            String::from_utf8_lossy(&output.stderr).trim(),
        )))
    };
    let word = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim().to_owned();

    let peeled = format!("{reference}^{{commit}}");
    let found = git(&["rev-parse", "--verify", "--quiet", "--end-of-options"], peeled.as_ref())?;
    if found.status.code() == Some(1) {
        return Err(Failure::new(format!(
            "`{reference}` is not a branch, tag or commit in the repository of {}; \
             check its spelling, or fetch it if this is a shallow clone",
            file.display()
        )));
    }
    let commit = word(succeeded(found)?);
    let entry = word(succeeded(git(&["ls-tree", &commit, "--"], name)?)?);
    let Some(blob) = entry.split_whitespace().nth(2) else { return Ok(None) };
    let bytes = succeeded(git(&["cat-file", "blob"], blob.as_ref())?)?;
    Strictness::Lenient
        .decode(&format!("{reference}:{}", file.display()), &bytes)
        .map(Some)
        .map_err(|problems| Failure::diagnostics(&[problems.to_string()]))
}
