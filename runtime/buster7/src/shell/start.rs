//! How a session's shell is started.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use specsmith_terminal::Launch;
use tempfile::NamedTempFile;

use super::{Kind, Link};

/// In the daemon's home. It holds the scripts, and a folder for each session.
pub(super) const FOLDER: &str = "shell";
const SCRIPTS: [(&str, &str); 6] = [
    ("eval.bash", include_str!("eval.bash")),
    ("bashrc.bash", include_str!("bashrc.bash")),
    (".zshenv", include_str!("zshenv.zsh")),
    ("hooks.bash", include_str!("hooks.bash")),
    ("hooks.zsh", include_str!("hooks.zsh")),
    ("hooks.fish", include_str!("hooks.fish")),
];
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "UTF-8" } else { "C.UTF-8" };
/// Set to 1 or 0, it overrides whether a session's shell reads the login profile.
const LOGIN_VARIABLE: &str = "B7_LOGIN_SHELL";

/// The shell for a user whose `SHELL` is not set.
pub fn fallback() -> &'static str {
    if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" }
}

/// The arguments that make any shell run `command`. fish and tcsh do not take `--` there.
pub fn command_arguments(command: &str) -> Vec<String> {
    let guard = if command.starts_with(['-', '+']) { " " } else { "" };
    vec!["-c".into(), format!("{guard}{command}")]
}

/// The folder of each session, whether or not it is alive.
pub fn session_folders(home: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect()
}

/// Makes the session's folder. If `launch` is a shell without arguments that we have hooks for, it
/// is changed to start with them.
pub fn prepare(launch: &mut Launch, home: &Path) -> io::Result<Link> {
    let scripts = home.join(FOLDER);
    fs::create_dir_all(&scripts)?;
    SCRIPTS.iter().try_for_each(|(name, script)| install(&scripts, name, script))?;
    let kind = Kind::of(&launch.program).filter(|_| launch.args.is_empty());
    let link = Link::new(&scripts, kind)?;
    launch.mark_nonce = Some(link.nonce());
    set_variables(launch, link.folder());
    if let Some(kind) = kind {
        add_hooks(launch, kind, &scripts, &link);
    }
    Ok(link)
}

fn set_variables(launch: &mut Launch, folder: &Path) {
    let env = &mut launch.env;
    // These keep a shell that is started inside the session out of the person's history, until it
    // gets the hooks. The pattern is for the line that gives them to zsh.
    env.insert("HISTFILE".into(), text(&folder.join("history")));
    env.insert("HISTFILESIZE".into(), String::new());
    env.insert("HISTORY_IGNORE".into(), "*/shell/hooks.zsh*".into());
    env.insert("fish_history".into(), String::new());

    let is_set = |name: &&str| env.get(*name).is_some_and(|value| !value.is_empty());
    if !["LC_ALL", "LC_CTYPE", "LANG"].iter().any(is_set) {
        env.insert("LC_CTYPE".into(), UTF8_LOCALE.into());
    }
    // Terminals on macOS start login shells, and those on other systems do not.
    if cfg!(target_os = "macos") {
        env.entry(LOGIN_VARIABLE.into()).or_insert_with(|| "1".into());
    }
}

fn add_hooks(launch: &mut Launch, kind: Kind, scripts: &Path, link: &Link) {
    let is_login = launch.env.get(LOGIN_VARIABLE).is_some_and(|value| value == "1");
    let folder = text(link.folder());
    match kind {
        Kind::Bash => {
            // A login bash would not read this file, which reads the profile in its place.
            launch.args = vec!["--rcfile".into(), text(&scripts.join("bashrc.bash")), "-i".into()];
            launch.env.insert("B7_SHELL_FOLDER".into(), folder);
            return;
        }
        Kind::Zsh => {
            if let Some(theirs) = launch.env.insert("ZDOTDIR".into(), text(scripts)) {
                launch.env.insert("B7_USER_ZDOTDIR".into(), theirs);
            }
            launch.env.insert("B7_SHELL_FOLDER".into(), folder);
        }
        Kind::Fish => {
            // fish has no way to run our code before the user's files, so `env` sets the variables
            // that keep those files from starting tmux.
            let fish = std::mem::replace(&mut launch.program, "/usr/bin/env".into());
            let guard = format!("TMUX={folder}/tmux,0,0");
            launch.args = vec![guard, fish, "--init-command".into(), link.hooks_command(kind)];
        }
    }
    if is_login {
        launch.args.push("-l".into());
    }
}

/// Replaces the file in one step, because another shell may be reading it.
fn install(folder: &Path, name: &str, script: &str) -> io::Result<()> {
    let path = folder.join(name);
    if !fs::read(&path).is_ok_and(|found| found == script.as_bytes()) {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(script.as_bytes())?;
        file.persist(&path)?;
    }
    Ok(())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
