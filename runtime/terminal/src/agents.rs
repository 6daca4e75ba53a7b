//! Handles two coding agents. The session variables of the agent that started us must not leak into
//! a terminal, and an agent that runs in a terminal must write its answers to the scrollback.

use std::collections::BTreeMap;
use std::path::Path;

type Environment = BTreeMap<String, String>;

/// Claude Code draws on the main screen while this is set.
pub const INLINE_VARIABLE: &str = "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN";

/// What an agent puts in the environment of its commands and MCP servers.
struct ParentAgent {
    /// Variables that identify its session or give access to it. A name that ends in `*` is a
    /// prefix.
    markers: &'static [&'static str],
    /// These keep its commands from prompting. A person may set them too, so they are removed only
    /// when they have this value and one of the markers is present.
    defaults: &'static [(&'static str, &'static str)],
    /// Git settings that it appends to `GIT_CONFIG_COUNT`.
    git_keys: &'static [&'static str],
}

/// Measured on Claude Code 2.1, Codex 0.177 and Gemini CLI 0.72.
const PARENT_AGENTS: &[ParentAgent] = &[
    ParentAgent {
        markers: &[
            "AI_AGENT",
            "CLAUDECODE",
            "CLAUDE_CODE_BRIDGE_*",
            "CLAUDE_CODE_CHILD_*",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_EXECPATH",
            "CLAUDE_CODE_MESSAGING_*",
            "CLAUDE_CODE_PERSONS_*",
            "CLAUDE_CODE_REMOTE_SESSION_*",
            "CLAUDE_CODE_SESSION_*",
            "CLAUDE_CODE_STARTER_*",
            "CLAUDE_EFFORT",
            "CLAUDE_PID",
            "CLAUDE_PLUGIN_DATA",
            "CLAUDE_PLUGIN_ROOT",
            "CLAUDE_PROJECT_DIR",
        ],
        defaults: &[
            ("COREPACK_ENABLE_AUTO_PIN", "0"),
            ("GIT_EDITOR", "true"),
            ("NoDefaultCurrentDirectoryInExePath", "1"),
        ],
        git_keys: &[],
    },
    ParentAgent {
        markers: &[
            "CODEX_APPLY_PATCH_*",
            "CODEX_CI",
            "CODEX_MANAGED_*",
            "CODEX_PERMISSION_PROFILE",
            "CODEX_SANDBOX*",
            "CODEX_SESSION_ID",
            "CODEX_THREAD_ID",
            "CODEX_TOOL_CALL_ID",
            "CODEX_VERSION",
        ],
        defaults: &[("GH_PAGER", "cat"), ("GIT_PAGER", "cat"), ("NO_COLOR", "1"), ("PAGER", "cat")],
        git_keys: &[],
    },
    ParentAgent {
        markers: &["GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH"],
        defaults: &[
            ("DBUS_SESSION_BUS_ADDRESS", ""),
            ("DISPLAY", ""),
            ("GCM_INTERACTIVE", "never"),
            ("GH_PROMPT_DISABLED", "1"),
            ("GIT_ASKPASS", ""),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_CONFIG_SYSTEM", "/dev/null"),
            ("GIT_PAGER", "cat"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("PAGER", "cat"),
            ("SSH_ASKPASS", ""),
        ],
        git_keys: &[
            "credential.helper",
            "core.fsmonitor",
            "core.hooksPath",
            "core.sshCommand",
            "core.pager",
            "core.editor",
            "sequence.editor",
        ],
    },
];

/// Makes an inherited environment fit for a new terminal. The session of the agent that started us
/// is removed, a person's own settings stay, and Claude Code is kept off the alternate screen.
pub fn inherit_environment(mut env: Environment) -> Environment {
    for agent in PARENT_AGENTS {
        let count = env.len();
        env.retain(|name, _| !agent.is_marker(name));
        if env.len() < count {
            env.retain(|name, value| !agent.defaults.contains(&(name, value)));
            agent.remove_git_settings(&mut env);
        }
    }
    env.entry(INLINE_VARIABLE.into()).or_insert_with(|| "1".into());
    env
}

/// The arguments that keep `program` off the alternate screen, to go before its own. Codex has no
/// variable for that. Unlike its `--no-alt-screen`, this form is accepted by every version.
pub fn inline_arguments(program: &str) -> &'static [&'static str] {
    match Path::new(program).file_name() {
        Some(name) if name == "codex" => &["-c", "tui.alternate_screen=never"],
        _ => &[],
    }
}

/// A shell command with the [`inline_arguments`] of the program that it begins with.
pub fn inline_command(command: &str) -> String {
    let program = command.split_whitespace().next().unwrap_or_default();
    match inline_arguments(program) {
        added if added.is_empty() || program.contains('=') => command.to_owned(),
        added => command.replacen(program, &format!("{program} {}", added.join(" ")), 1),
    }
}

impl ParentAgent {
    fn is_marker(&self, name: &str) -> bool {
        self.markers.iter().any(|marker| match marker.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == *marker,
        })
    }

    fn remove_git_settings(&self, env: &mut Environment) {
        const COUNT: &str = "GIT_CONFIG_COUNT";
        for key in self.git_keys.iter().rev() {
            let count = env.get(COUNT).and_then(|count| count.parse::<usize>().ok());
            let Some(last) = count.and_then(|count| count.checked_sub(1)) else { return };
            if env.get(&format!("GIT_CONFIG_KEY_{last}")).is_some_and(|found| found == key) {
                env.remove(&format!("GIT_CONFIG_KEY_{last}"));
                env.remove(&format!("GIT_CONFIG_VALUE_{last}"));
                env.insert(COUNT.into(), last.to_string());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(given: &str, expected: &str) {
        let parse = |text: &str| -> Environment {
            let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
            pairs.map(|(name, value)| (name.into(), value.into())).collect()
        };
        let expected = parse(&format!("{INLINE_VARIABLE}=1 {expected}"));
        assert_eq!(inherit_environment(parse(given)), expected);
    }

    #[test]
    fn a_starters_session_goes_and_a_persons_settings_stay() {
        let own = "CLAUDE_CODE_OAUTH_TOKEN=t CLAUDE_CONFIG_DIR=d CODEX_HOME=h GEMINI_API_KEY=k";
        check(&format!("{own} CLAUDE_CODE_MESSAGING_TOKEN=t CLAUDECODE=1 GIT_EDITOR=true"), own);
        check("CODEX_THREAD_ID=1 NO_COLOR=1 PAGER=less", "PAGER=less");
        check("NO_COLOR=1 GIT_EDITOR=true", "NO_COLOR=1 GIT_EDITOR=true");
        check(&format!("{INLINE_VARIABLE}=0"), &format!("{INLINE_VARIABLE}=0"));
    }

    #[test]
    fn only_the_git_settings_that_gemini_appended_go() {
        let own = "GIT_CONFIG_KEY_0=user.name GIT_CONFIG_VALUE_0=a";
        let added = "GEMINI_CLI=1 GIT_CONFIG_KEY_1=core.hooksPath GIT_CONFIG_VALUE_1=";
        check(&format!("GIT_CONFIG_COUNT=2 {own} {added}"), &format!("GIT_CONFIG_COUNT=1 {own}"));
    }

    #[test]
    fn only_a_command_that_begins_with_codex_changes() {
        assert_eq!(
            inline_command(" /bin/codex resume"),
            " /bin/codex -c tui.alternate_screen=never resume"
        );
        for command in ["", "echo codex", "codex-helper", "X=/bin/codex make"] {
            assert_eq!(inline_command(command), command);
        }
    }
}
