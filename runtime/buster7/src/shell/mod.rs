//! Makes bash and zsh report their prompts and commands, on top of the user's own rc files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use specsmith_terminal::Launch;
use tempfile::NamedTempFile;

const BASH_SCRIPT: &str = include_str!("bashrc.bash");
const ZSH_SCRIPT: &str = include_str!("zshenv.zsh");

/// The shell for a user whose `SHELL` is not set.
pub fn fallback() -> &'static str {
    if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" }
}

/// Has the interactive shell of `launch` mark its commands with `nonce`, if it is one that can.
/// Its start-up script is kept in `folder`.
pub fn add_marks(launch: &mut Launch, nonce: &str, folder: &Path) -> io::Result<bool> {
    match Path::new(&launch.program).file_name().and_then(|name| name.to_str()) {
        Some("bash") => {
            let script = install(folder, "bashrc", BASH_SCRIPT)?;
            launch.args = vec!["--rcfile".into(), script, "-i".into()];
        }
        Some("zsh") => {
            install(folder, ".zshenv", ZSH_SCRIPT)?;
            let ours = folder.to_string_lossy().into_owned();
            if let Some(theirs) = launch.env.insert("ZDOTDIR".into(), ours) {
                launch.env.insert("B7_USER_ZDOTDIR".into(), theirs);
            }
        }
        _ => return Ok(false),
    }
    launch.env.insert("B7_MARK_NONCE".into(), nonce.into());
    Ok(true)
}

/// Replaces the file in one step, because another shell may be reading it.
fn install(folder: &Path, name: &str, script: &str) -> io::Result<String> {
    let path = folder.join(name);
    if !fs::read(&path).is_ok_and(|found| found == script.as_bytes()) {
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(script.as_bytes())?;
        file.persist(&path)?;
    }
    Ok(path.to_string_lossy().into_owned())
}
