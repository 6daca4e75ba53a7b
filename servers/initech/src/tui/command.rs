//! What can be typed on the command line.

use initech_core::api::tool;
use specsmith_mcp::Tool;

use super::grid::Shape;

/// The most columns or rows that `grid` takes.
const MAX_GRID_SIDE: usize = 20;

pub enum Topic {
    Mcp { is_revealed: bool },
    Timers,
    Diff(String),
    Log,
    Help,
}

pub enum Command {
    Show(Topic),
    /// `None` chooses the shape that best fits the window.
    Grid(Option<Shape>),
    Focus(String),
    Zoom(Option<String>),
    Search(String),
    Diff(Option<String>),
    Add(String),
    /// A tool that takes an agent: the one named, or the focused one.
    Act(&'static Tool, Option<String>),
    RestartFresh(Option<String>),
    CancelTimer(String),
    Detach,
    Quit,
}

/// Each command's name, argument and purpose.
pub const COMMANDS: &[(&str, &str, &str)] = &[
    ("mcp", "", "Show how to connect an MCP client"),
    ("grid", "CxR", "Lay out C columns and R rows; `grid auto` suits the window"),
    ("focus", "AGENT", "Go to an agent"),
    ("zoom", "[AGENT]", "Give an agent the whole window, or go back to the grid"),
    ("search", "[TEXT]", "Search the focused agent's scrollback"),
    ("diff", "[AGENT]", "Show what an agent has changed in its worktree"),
    ("add", "ROLE", "Start one more agent of a role"),
    ("remove", "[AGENT]", "Stop an agent and close its pane"),
    ("restart", "[AGENT]", "Stop an agent and start it again; with --fresh, in a new conversation"),
    ("stop", "[AGENT]", "Stop an agent and all that it started"),
    ("start", "[AGENT]", "Start a stopped agent"),
    ("timers", "[cancel ID]", "List the scheduled messages, or cancel one"),
    ("log", "", "Show what has happened in the fleet"),
    ("help", "", "List the keys and commands"),
    ("detach", "", "Close this window and leave the agents running"),
    ("quit", "", "Stop every agent and leave"),
];

impl Command {
    pub fn parse(line: &str) -> Result<Self, String> {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap_or_default().to_lowercase();
        let arguments: Vec<_> = words.collect();
        let first = arguments.first().map(|&word| word.to_owned());
        Ok(match (name.as_str(), arguments.as_slice()) {
            ("mcp", []) => Self::Show(Topic::Mcp { is_revealed: false }),
            ("grid", [] | ["auto"]) => Self::Grid(None),
            ("grid", [shape]) => Self::Grid(Some(parse_shape(shape)?)),
            ("focus", [agent]) => Self::Focus((*agent).into()),
            ("zoom", [] | [_]) => Self::Zoom(first),
            ("search", words) => Self::Search(words.join(" ")),
            ("diff", [] | [_]) => Self::Diff(first),
            ("add", [role]) => Self::Add((*role).into()),
            ("remove", [] | [_]) => Self::Act(tool::INITECH_REMOVE, first),
            ("restart", ["--fresh"]) => Self::RestartFresh(None),
            ("restart", ["--fresh", agent] | [agent, "--fresh"]) => {
                Self::RestartFresh(Some((*agent).into()))
            }
            ("restart", [] | [_]) => Self::Act(tool::INITECH_RESTART, first),
            ("stop", [] | [_]) => Self::Act(tool::INITECH_STOP, first),
            ("start", [] | [_]) => Self::Act(tool::INITECH_START, first),
            ("timers", []) => Self::Show(Topic::Timers),
            ("timers", ["cancel", id]) => Self::CancelTimer((*id).into()),
            ("log", []) => Self::Show(Topic::Log),
            ("help" | "?", _) => Self::Show(Topic::Help),
            ("detach", []) => Self::Detach,
            ("quit", []) => Self::Quit,
            _ => {
                return Err(usage(&name).map_or_else(
                    || format!("There is no command {name:?}. The command help lists them."),
                    |usage| format!("Usage: {usage}"),
                ));
            }
        })
    }
}

pub fn usage(name: &str) -> Option<String> {
    let (name, argument, purpose) = COMMANDS.iter().find(|command| command.0 == name)?;
    Some(format!("{} · {purpose}", format!("{name} {argument}").trim_end()))
}

/// The possible completions of the last word of `line`.
pub fn completions(line: &str, agents: &[String], roles: &[String]) -> Vec<String> {
    let (before, word) = line.rsplit_once(' ').unwrap_or(("", line));
    let before = before.trim().to_lowercase();
    let argument = COMMANDS.iter().find(|command| command.0 == before).map(|command| command.1);
    let words: Vec<&str> = match (before.as_str(), argument) {
        ("", _) => COMMANDS.iter().map(|command| command.0).collect(),
        (_, Some("AGENT" | "[AGENT]")) => agents.iter().map(String::as_str).collect(),
        ("add", _) => roles.iter().map(String::as_str).collect(),
        ("grid", _) => vec!["auto", "2x1", "2x2", "3x2", "4x3"],
        ("timers", _) => vec!["cancel"],
        _ => Vec::new(),
    };
    let word = word.to_lowercase();
    words.into_iter().filter(|it| it.to_lowercase().starts_with(&word)).map(Into::into).collect()
}

fn parse_shape(text: &str) -> Result<Shape, String> {
    let number = |text: &str| text.parse().ok().filter(|it| (1..=MAX_GRID_SIDE).contains(it));
    text.split_once(['x', 'X', '×'])
        .and_then(|(cols, rows)| Some(Shape { cols: number(cols)?, rows: number(rows)? }))
        .ok_or_else(|| {
            format!(
                "{text:?} is not a grid. Give columns and rows from 1 to {MAX_GRID_SIDE}, as in \
                 `grid 3x2`."
            )
        })
}
