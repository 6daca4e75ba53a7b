//! A stand-in agent, which logs the bytes it reads and shows what the test says.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use specsmith_testing::{DEADLINE, Home, wait_until};

const SCRIPT: &str = include_str!("stand_in.sh");
const CLEAR: &str = "\x1b[H\x1b[2J";

pub const QUESTION: &str = "Do you want to proceed?";

pub struct StandIn {
    /// Its `agent_type`.
    pub kind: &'static str,
    /// Whether it sends OSC 7501, as current Claude Code and Codex do.
    pub reports: bool,
    folder: Home,
}

impl StandIn {
    pub fn new(kind: &'static str) -> Self {
        let folder = Home::new();
        folder.write("stand_in.sh", SCRIPT);
        Self { kind, reports: matches!(kind, "claude-code" | "codex"), folder }
    }

    /// A config that runs it as `eng`, with more keys of the role such as `submit_key: enter`.
    pub fn yaml(&self, more: &str) -> String {
        let command = [PathBuf::from("bash"), self.file("stand_in.sh"), self.folder.path().into()];
        let kind = self.kind;
        format!(
            "roles: [eng]\nrole_overrides:\n  eng: {{command: {command:?}, agent_type: {kind}, {more}}}"
        )
    }

    pub fn wait_for_start(&self, count: u64) {
        wait_until("the stand-in to start", || self.size_of("starts") >= count);
    }

    /// What it reads when a message is delivered to it.
    pub fn submitted(&self, text: &str) -> String {
        match self.kind {
            "generic" => format!("{text}\r"),
            "codex" => pasted(text) + "\t",
            _ => pasted(text) + "\r",
        }
    }

    /// Everything it has read, in all its runs.
    pub fn read(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.file("read")).unwrap_or_default()).into_owned()
    }

    /// Waits for as many bytes as are expected, then compares them.
    #[track_caller]
    pub fn assert_read(&self, expected: &str) {
        let start = Instant::now();
        let is_on_its_way = |read: String| read.len() < expected.len();
        while is_on_its_way(self.read()) && start.elapsed() < DEADLINE {
            thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(self.read(), expected, "the bytes that {} read", self.kind);
    }

    /// Replaces the screen with `above` and an empty composer, as its type draws one.
    pub fn draw_composer(&self, above: &str) {
        self.draw(above, "");
    }

    pub fn become_idle(&self) {
        self.draw("", &self.sign("idle", '◇'));
    }

    pub fn become_working(&self) {
        let hint = match self.kind {
            "gemini" => "(esc to cancel, 3s)",
            "opencode" => "esc interrupt",
            _ => "(esc to interrupt)",
        };
        self.draw(&format!("Thinking {hint}\n"), &self.sign("working", '✦'));
    }

    pub fn open_dialog(&self) {
        let sign =
            if self.reports { self.sign("blocked:kind=permission", '✋') } else { "".into() };
        self.open_view(&format!("{QUESTION}\n❯ 1. Yes\n  2. No\n{sign}"));
    }

    /// Replaces the whole screen, the composer included.
    pub fn open_view(&self, view: &str) {
        let _no_composer = fs::remove_file(self.file("composer"));
        self.show(&format!("{CLEAR}{view}"));
    }

    pub fn report(&self, state: &str) {
        self.show(&self.sign(state, ' '));
    }

    pub fn show(&self, output: &str) {
        fs::write(self.file("output"), output).unwrap();
        self.execute("show");
    }

    /// Runs a line of bash in it, such as a function of `stand_in.sh`, and waits for its end.
    pub fn execute(&self, line: &str) {
        let before = self.size_of("obeyed");
        let mut orders =
            OpenOptions::new().read(true).write(true).open(self.file("orders")).unwrap();
        writeln!(orders, "{line}").unwrap();
        wait_until(&format!("the stand-in to run {line}"), || self.size_of("obeyed") > before);
    }

    pub fn prompt(&self) -> char {
        match self.kind {
            "claude-code" => '❯',
            "codex" => '›',
            "generic" => '$',
            "opencode" => '┃',
            _ => '>',
        }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn draw(&self, above: &str, sign: &str) {
        let prompt = self.prompt();
        let composer = match self.kind {
            "claude-code" | "gemini" => format!("────\n{prompt} \n────\x1b[A\x1b[3G"),
            "opencode" => format!("  {prompt}  "),
            _ => format!("{prompt} "),
        };
        if self.kind != "generic" {
            fs::write(self.file("composer"), "").unwrap();
        }
        self.show(&format!("\x1b[?2004h{CLEAR}{above}{composer}\x1b7{sign}"));
    }

    fn sign(&self, state: &str, title: char) -> String {
        match self.kind {
            _ if self.reports => format!("\x1b]7501;state={state}:app=stand-in\x1b\\"),
            "gemini" => format!("\x1b]0;{title}  {state}\x07"),
            _ => String::new(),
        }
    }

    fn size_of(&self, name: &str) -> u64 {
        fs::metadata(self.file(name)).map_or(0, |file| file.len())
    }
}

pub fn pasted(text: &str) -> String {
    format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r"))
}
