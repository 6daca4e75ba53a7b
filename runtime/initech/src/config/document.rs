//! Parses the file's text into a [`Config`], or reports all that is wrong with it.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use specsmith_yaml::{Kind, Node, Problems, Report, parse_as_written};

use super::keys::{ROLE, TOP, plain};
use super::reader::Reader;
use super::role::{Override, RoleSettings};
use super::{AgentType, Config, McpSettings, SubmitKey, Worktrees};

const MAX_ROLES: usize = 64;
const MAX_NAME_LENGTH: usize = 64;
/// Instructions are passed as one argument, which Linux limits to 128 KiB.
const MAX_INSTRUCTIONS_BYTES: usize = 16 << 10;
const MAX_NOTICES: usize = 30;
const SUBMIT_KEYS: [(&str, SubmitKey); 2] =
    [("enter", SubmitKey::Enter), ("ctrl+enter", SubmitKey::CtrlEnter)];
const SWITCH: [(&str, bool); 6] =
    [("true", true), ("false", false), ("yes", true), ("no", false), ("on", true), ("off", false)];

pub(super) fn read(path: &Path, text: &str) -> Result<Config, Problems> {
    let (file, shown) = (path.display().to_string(), without_tokens(text));
    let report = Report::new(&file, &shown);
    let mut reader = Reader { text, report, without_effect: Vec::new(), notices: Vec::new() };
    let config = parse_as_written(text, &mut reader.report).map(|mut top| {
        top.apply_merges();
        reader.config(path, &top)
    });
    match config {
        Some(config) if reader.report.errors() == 0 => Ok(config),
        Some(_) => Err(reader.report.into_problems()),
        None => Err(pasted(&file, &shown, text).unwrap_or(reader.report).into_problems()),
    }
}

/// Finds leftovers of copying from a web page, for which YAML's own error blames the wrong line.
fn pasted<'a>(file: &'a str, shown: &'a str, text: &str) -> Option<Report<'a>> {
    let leftovers = [
        ("```", "this is a Markdown fence", "remove the lines that start with ```"),
        ("\u{a0}", "this is a no-break space", "replace it with an ordinary space"),
    ];
    let find = |sign: &str| {
        let mut lines = text.lines().filter_map(|line| line.split('#').next());
        lines.find_map(|line| Some(line.find(sign)? + line.as_ptr().addr() - text.as_ptr().addr()))
    };
    let (at, message, fix) =
        leftovers.iter().find_map(|(sign, message, fix)| Some((find(sign)?, message, fix)))?;
    let mut report = Report::new(file, shown);
    report.error(at, message, fix);
    Some(report)
}

/// Masks tokens without moving any byte offset. Errors quote this text, and end up in CI logs.
fn without_tokens(text: &str) -> String {
    let hide = |line: &str| {
        let key = line.to_ascii_lowercase().find("tok");
        let value = key.and_then(|key| Some(key + line[key..].find([':', '=', ' '])? + 1));
        let (kept, secret) = line.split_at(value.unwrap_or(line.len()));
        let stars = secret.bytes().map(|b| if b.is_ascii_whitespace() { b.into() } else { '*' });
        kept.chars().chain(stars).collect::<String>()
    };
    text.split_inclusive('\n').map(hide).collect()
}

impl Reader<'_> {
    fn config(&mut self, path: &Path, top: &Node) -> Config {
        let keys = self.keys("the file", top, &TOP, "");
        let key = |name| keys.get(name).copied();
        key("format").inspect(|node| self.format(node));
        let root = self.root(path.parent().unwrap_or(path), key("root"));
        let project = key("project").and_then(|node| self.text("project", node));
        let folder_name = || root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let names = self.role_names(key("roles"));
        let command = key("claude_command").and_then(|node| self.command("claude_command", node));
        let arguments = key("claude_args").and_then(|node| self.words("claude_args", node));
        let overrides = key("role_overrides").map(|node| self.overrides(node, &names));
        let role_settings = RoleSettings {
            claude_command: command.unwrap_or_else(|| vec!["claude".to_owned()]),
            claude_args: arguments.unwrap_or_default(),
            overrides: overrides.unwrap_or_default(),
            names: names.clone(),
            worktrees: key("worktrees").and_then(|node| self.worktrees(node, path, &root)),
        };
        let bind = key("mcp_bind").and_then(|node| self.address(node));
        let bind = bind.unwrap_or(Ipv4Addr::UNSPECIFIED.into());
        let token = key("mcp_token").and_then(|node| self.token(node));
        let port = key("mcp_port").and_then(|node| self.port(node));
        Config {
            path: path.to_owned(),
            project: project.map_or_else(folder_name, str::to_owned),
            roles: names.iter().map(|name| role_settings.role(name, name, &root)).collect(),
            mcp: port.map(|port| McpSettings { bind, port, token }),
            bindings: key("keys").map(|node| self.bindings(node)).unwrap_or_default(),
            notify: key("notify").and_then(|node| self.choice("notify", node, &SWITCH))
                == Some(true),
            notify_command: key("notify_command")
                .and_then(|node| self.command("notify_command", node)),
            notices: self.notices(),
            root,
            role_settings,
        }
    }

    fn root(&mut self, beside: &Path, node: Option<&Node>) -> PathBuf {
        let Some(node) = node else { return beside.to_owned() };
        let root = beside.join(self.folder("root", node).unwrap_or_default());
        if !root.is_dir() {
            let fault = if root.exists() { "is not a folder" } else { "does not exist" };
            let fix = "make the folder, or remove `root` to use the one that holds this file";
            self.report.error(node.at, format!("the root {} {fault}", root.display()), fix);
        }
        root.canonicalize().unwrap_or(root)
    }

    fn worktrees(&mut self, node: &Node, path: &Path, root: &Path) -> Option<Worktrees> {
        self.choice("worktrees", node, &SWITCH).filter(|is_on| *is_on)?;
        let found = Worktrees::of(path.parent().unwrap_or(path), root);
        found.map_err(|(cause, fix)| self.report.error(node.at, cause, fix)).ok()
    }

    fn instructions(&mut self, node: &Node) -> Option<String> {
        let text = self.text("instructions", node)?;
        if text.len() > MAX_INSTRUCTIONS_BYTES {
            let message = format!("`instructions` is over {} KiB", MAX_INSTRUCTIONS_BYTES >> 10);
            self.report.error(node.at, message, "put them in a file, and say here to read it");
        }
        Some(text.to_owned())
    }

    fn role_names(&mut self, node: Option<&Node>) -> Vec<String> {
        let example = "list the agents' names, as in `roles: [super, eng1, qa1]`";
        let Some(node) = node.filter(|node| !node.is_null()) else {
            // After an earlier error, `roles` is probably present but on the line that was
            // rejected.
            if self.report.errors() == 0 {
                self.report.error(node.map_or(0, |node| node.at), "there are no `roles`", example);
            }
            return Vec::new();
        };
        let given: Vec<(usize, Option<&str>)> = match (&node.kind, node.as_str()) {
            (Kind::List(items), _) => items.iter().map(|item| (item.at, item.as_str())).collect(),
            (_, Some(line)) => line.split(',').map(|name| (node.at, Some(name))).collect(),
            _ => vec![(node.at, None)],
        };
        if given.len() > MAX_ROLES {
            let message = format!("there are more than {MAX_ROLES} roles");
            self.report.error(node.at, message, "split them over several projects");
            return Vec::new();
        }
        let mut names = Vec::new();
        for (at, name) in given {
            match name.map(|name| name.trim().to_owned()) {
                None => {
                    let fix = format!("{example}; their settings go under `role_overrides`");
                    self.report.error(at, "`roles` must be a list of names", fix);
                }
                Some(name) if names.contains(&name) => {
                    let fix = "give each agent its own name, such as eng1 and eng2";
                    self.report.error(at, format!("the role `{name}` is listed twice"), fix);
                }
                Some(name) => {
                    self.check_name(at, &name);
                    names.push(name);
                }
            }
        }
        names
    }

    fn check_name(&mut self, at: usize, name: &str) {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if !(1..=MAX_NAME_LENGTH).contains(&name.len()) || !name.bytes().all(is_allowed) {
            let fix = format!("use 1 to {MAX_NAME_LENGTH} of a-z, A-Z, 0-9, `_` and `-`");
            self.report.error(at, format!("`{name}` cannot be a role's name"), fix);
        }
    }

    fn overrides(&mut self, node: &Node, roles: &[String]) -> BTreeMap<String, Override> {
        let mut overrides = BTreeMap::new();
        for (key, entry) in self.entries("`role_overrides`", node) {
            if entry.value.scalar().is_some() && self.refuse_if_misplaced(key, entry) {
                continue;
            }
            self.check_name(entry.at, key);
            let exact = roles.iter().find(|role| *role == key);
            let listed = exact.or_else(|| roles.iter().find(|role| plain(role) == plain(key)));
            if listed.is_none() && self.notices.len() < MAX_NOTICES {
                self.notices.push(format!(
                    "`{key}` has overrides but is not in `roles`; `initech add {key}` starts it."
                ));
            }
            let name = listed.map_or(key, String::as_str);
            if overrides.insert(name.to_owned(), self.role_override(name, &entry.value)).is_some() {
                let message = format!("`{name}` has overrides twice");
                self.report.error(entry.at, message, "put them all under one name");
            }
        }
        overrides
    }

    fn role_override(&mut self, name: &str, node: &Node) -> Override {
        let prefix = format!("role_overrides.{name}.");
        let mut own = Override::default();
        for (key, node) in self.keys(&format!("`role_overrides.{name}`"), node, &ROLE, &prefix) {
            match key {
                "command" => own.command = self.command(key, node),
                "claude_args" => own.claude_args = self.words(key, node),
                "instructions" => own.instructions = self.instructions(node),
                "worktrees" => own.no_worktree = self.choice(key, node, &SWITCH) == Some(false),
                "dir" => own.dir = self.folder(key, node),
                "agent_type" => {
                    let types = AgentType::ALL.map(|each| (each.name(), each));
                    own.agent_type = self.choice(key, node, &types);
                }
                "submit_key" => own.submit_key = self.choice(key, node, &SUBMIT_KEYS),
                "supervisor" => own.supervisor = self.choice(key, node, &SWITCH).unwrap_or(false),
                "alternate_screen" => {
                    own.alternate_screen = self.choice(key, node, &SWITCH).unwrap_or(false)
                }
                _ => own.no_bracketed_paste = self.choice(key, node, &SWITCH).unwrap_or(false),
            }
        }
        if own.command.is_some() && own.claude_args.as_ref().is_some_and(|all| !all.is_empty()) {
            self.without_effect.push(format!("{prefix}claude_args (`command` is complete)"));
        }
        own
    }

    fn notices(&mut self) -> Vec<String> {
        if self.without_effect.len() > MAX_NOTICES {
            let more = self.without_effect.drain(MAX_NOTICES..).count();
            self.without_effect.push(format!("and {more} more"));
        }
        if !self.without_effect.is_empty() {
            let keys = self.without_effect.join(", ");
            self.notices.insert(0, format!("These keys of initech.yaml have no effect: {keys}."));
        }
        self.notices.iter().map(|notice| specsmith_mcp::cli::escape(notice)).collect()
    }
}
