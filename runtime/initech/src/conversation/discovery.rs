//! Finding out which conversation an agent is in, since `/clear`, `/new` and `/resume` change it.
//! The files that are read here were seen with Claude Code 2.1, Codex 0.177 and Gemini CLI 0.72.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use uuid::Uuid;

use crate::config::{AgentType, Role};
use crate::note::{Environment, Note};

const MAX_HEADER_BYTES: u64 = 1 << 20;
/// How soon after `/clear` Gemini CLI begins the next conversation.
const MAX_CLEAR_TIME: SignedDuration = SignedDuration::from_secs(10);

/// The conversation of the agent whose processes are `pids`, parents first. Blocks.
pub fn current_id(role: &Role, note: &Note, pids: &[u32]) -> Option<String> {
    match AgentType::of(&role.command) {
        AgentType::ClaudeCode => claude_id(role, note, pids),
        AgentType::Codex => codex_id(pids),
        _ => None,
    }
}

/// Returns the conversation that replaced `id` after a `/clear`, or else `id`. Gemini CLI does not
/// record which process owns a conversation, but it logs each `/clear` and starts the next
/// conversation right away, so they are matched by time. Blocks.
pub fn follow_gemini_clears(role: &Role, environment: &Environment, id: String) -> String {
    let variable = |name| variable(role, environment, name);
    let Some(home) = variable("GEMINI_CLI_HOME").or_else(|| variable("HOME")) else { return id };
    let prompts = entries(&home.join(".gemini/tmp")).find_map(|project| {
        let prompts: Vec<Value> = serde_json::from_slice(&read(&project, "logs.json")?).ok()?;
        prompts.iter().any(|prompt| prompt["sessionId"] == id).then_some((project, prompts))
    });
    let Some((project, prompts)) = prompts else { return id };
    let time = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
    let chats: Vec<_> = entries(&project.join("chats"))
        .filter_map(|file| header(&file).filter(|chat| chat["kind"] == "main"))
        .filter_map(|chat| Some((time(&chat["startTime"])?, uuid(&chat["sessionId"])?)))
        .collect();
    let successor = |id: &String| {
        // A process logs every prompt under the id that it began with.
        let is_clear = |text: &str| matches!(text.trim(), "/clear" | "/new");
        let last = prompts.iter().rfind(|prompt| {
            prompt["sessionId"] == *id && prompt["message"].as_str().is_some_and(is_clear)
        })?;
        let cleared = time(&last["timestamp"])?;
        let (began, next) = chats.iter().filter(|(began, _)| *began > cleared).min()?;
        (began.duration_since(cleared) < MAX_CLEAR_TIME).then(|| next.clone())
    };
    let chain = std::iter::successors(Some(id.clone()), successor);
    chain.take(chats.len() + 1).last().unwrap_or(id)
}

/// Claude Code keeps the id up to date in a file that is named after its process.
fn claude_id(role: &Role, note: &Note, pids: &[u32]) -> Option<String> {
    let variable = |name| variable(role, &note.environment, name);
    let folder =
        variable("CLAUDE_CONFIG_DIR").or_else(|| Some(variable("HOME")?.join(".claude")))?;
    pids.iter().find_map(|pid| {
        let session: Value =
            serde_json::from_slice(&read(&folder, &format!("sessions/{pid}.json"))?).ok()?;
        // A file older than this run was left by an earlier process with the same pid.
        let is_current = session["startedAt"].as_i64()? >= note.started_ms;
        uuid(&session["sessionId"]).filter(|_| is_current && session["kind"] == "interactive")
    })
}

/// Finds the id among Codex's open files. It keeps open the log file of every conversation that it
/// has had, including those of its subagents.
fn codex_id(pids: &[u32]) -> Option<String> {
    let is_record = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("rollout-") && name.ends_with(".jsonl")
    };
    let conversation = |file: PathBuf| {
        let about = header(&file)?["payload"].take();
        // The source of a subagent is an object.
        about["source"].as_str().filter(|source| *source != "exec")?;
        Some((file.metadata().ok()?.modified().ok()?, uuid(&about["id"])?))
    };
    let records = open_files(pids).into_iter().filter(is_record);
    records.filter_map(conversation).max().map(|(_, id)| id)
}

fn open_files(pids: &[u32]) -> Vec<PathBuf> {
    if cfg!(target_os = "linux") {
        let links = pids.iter().flat_map(|pid| entries(format!("/proc/{pid}/fd").as_ref()));
        return links.filter_map(|link| fs::read_link(link).ok()).collect();
    }
    let pids: Vec<_> = pids.iter().map(u32::to_string).collect();
    let listing =
        std::process::Command::new("lsof").args(["-nPFn", "-p", &pids.join(",")]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    listing.lines().filter_map(|line| line.strip_prefix('n')).map(PathBuf::from).collect()
}

/// Reads an environment variable as the agent sees it, including one set by a command such as `env
/// NAME=VALUE claude`.
fn variable(role: &Role, environment: &Environment, name: &str) -> Option<PathBuf> {
    let own = role.command.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    let value = own.or_else(|| environment.get(name).map(String::as_str));
    value.filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// An id becomes an argument of a command, so nothing but a UUID is accepted.
fn uuid(value: &Value) -> Option<String> {
    Some(Uuid::try_parse(value.as_str()?).ok()?.to_string())
}

/// The first line of a file of JSON lines.
fn header(file: &Path) -> Option<Value> {
    let mut lines = BufReader::new(File::open(file).ok()?.take(MAX_HEADER_BYTES)).lines();
    serde_json::from_str(&lines.next()?.ok()?).ok()
}

fn read(folder: &Path, name: &str) -> Option<Vec<u8>> {
    fs::read(folder.join(name)).ok()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
