//! Tells an agent who it is, who its team is and what its role's instructions are.

use std::path::{Path, PathBuf};

use specsmith_terminal::Launch;

use crate::config::{AgentType, Role};
use crate::log::Log;
use crate::variables::INSTRUCTIONS;

const CODEX_KEY: &str = "developer_instructions";
const NO_TASK_YET: &str = "This is not a task. Reply \"Ready\", and wait for one.";

/// Adds the briefing to the launch, and replaces nothing that the person has configured.
pub fn brief(role: &Role, is_resumed: bool, launch: &mut Launch, log: &Log) {
    let text = text(role);
    // A resumed Gemini CLI conversation already contains the briefing.
    let has_it = is_resumed && AgentType::of(&role.command) == AgentType::Gemini;
    if !has_it && !add_argument(role, launch, &text) && role.instructions.is_some() {
        let name = &role.name;
        log.add(format!(
            "{name} gets its instructions only if its command passes on ${INSTRUCTIONS}"
        ));
    }
    launch.env.insert(INSTRUCTIONS.into(), text);
}

fn text(role: &Role) -> String {
    let team = match role.team.as_slice() {
        [] => String::new(),
        others => format!(" Your team: {}.", others.join(", ")),
    };
    let identity = format!(
        "You are {}, a coding agent in an initech fleet.{team} In a shell, `initech status` lists \
         the agents as they are now, `initech send NAME 'MESSAGE'` gives one a message, and \
         `initech peek NAME` reads its terminal. A message does not show its sender, so put your \
         name in yours.",
        role.name
    );
    let worktree = role.worktree.as_ref().map(|plan| {
        format!(
            "You have your own git worktree and branch, in {}. Work and commit there, and leave \
             the person's checkout, {}, alone unless they ask. `initech diff NAME` shows what an \
             agent has changed.",
            plan.folder.display(),
            plan.repository.display()
        )
    });
    let parts = [Some(identity), worktree, role.instructions.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// Passes the briefing on the command line. Returns false if the program has no flag for it, or if
/// the user's own settings already use that flag.
fn add_argument(role: &Role, launch: &mut Launch, text: &str) -> bool {
    let mentions = |word: &str| launch.args.iter().any(|given| given.starts_with(word));
    // A wrapper script may not accept the flag, so go by the command's name and ignore
    // `agent_type`.
    let (names, value): (&[&str], _) = match AgentType::of(&role.command) {
        AgentType::ClaudeCode if !mentions("--append-system-prompt-file") => {
            (&["--append-system-prompt"], text.to_owned())
        }
        AgentType::Codex if !has_own_codex_instructions(launch) => {
            // A JSON string is a TOML string too.
            let setting = format!("{CODEX_KEY}={}", serde_json::Value::from(text));
            insert_arguments(launch, "-c", setting);
            return true;
        }
        // Gemini CLI can only receive the briefing as a first prompt, which costs a turn.
        AgentType::Gemini if has_more_than_a_name(role) && !is_headless_gemini(launch) => {
            let names = &["--prompt-interactive", "-i"];
            if prepend(&mut launch.args, names, text) {
                return true;
            }
            (names, format!("{text}\n\n{NO_TASK_YET}"))
        }
        _ => return false,
    };
    if !prepend(&mut launch.args, names, &value) {
        insert_arguments(launch, names[0], value);
    }
    true
}

fn has_more_than_a_name(role: &Role) -> bool {
    !role.team.is_empty() || role.worktree.is_some() || role.instructions.is_some()
}

fn is_headless_gemini(launch: &Launch) -> bool {
    launch.args.iter().any(|word| matches!(word.split('=').next(), Some("-p" | "--prompt")))
}

fn has_own_codex_instructions(launch: &Launch) -> bool {
    let home = launch.env.get("CODEX_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(Path::new(launch.env.get("HOME")?).join(".codex")));
    let folders = launch.cwd.ancestors().map(|up| up.join(".codex")).chain(home);
    let files = folders.map(|folder| folder.join("config.toml")).filter(|file| file.is_file());
    let sets_it = |text: &str| text.lines().any(|line| line.trim_start().starts_with(CODEX_KEY));
    launch.args.iter().any(|word| word.contains(&format!("{CODEX_KEY}=")))
        || files.filter_map(|file| std::fs::read_to_string(file).ok()).any(|text| sets_it(&text))
}

/// Puts `text` before the value that the person gave one of these flags, if they did.
fn prepend(arguments: &mut [String], names: &[&str], text: &str) -> bool {
    let is_flag = |word: &String| word.split('=').next().is_some_and(|it| names.contains(&it));
    let Some(at) = arguments.iter().rposition(is_flag) else { return false };
    let (at, offset) = arguments[at].find('=').map_or((at + 1, 0), |equals| (at, equals + 1));
    arguments.get_mut(at).map(|value| value.insert_str(offset, &format!("{text}\n\n"))).is_some()
}

/// The flag goes straight after the agent's program, which may follow a launcher such as `npx`.
pub fn insert_arguments(launch: &mut Launch, flag: &str, value: String) {
    let command = [std::slice::from_ref(&launch.program), &launch.args].concat();
    let at = (0..command.len()).find(|&at| AgentType::of(&command[..=at]) != AgentType::Generic);
    let at = at.unwrap_or_default();
    launch.args.splice(at..at, [flag.to_owned(), value]);
}
