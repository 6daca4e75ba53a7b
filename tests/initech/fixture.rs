//! A project in a temporary home, and its running fleet.

use std::cell::Cell;
use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{
    Client, DEADLINE, Finished, Home, Process, Value, run, wait_for, wait_until,
};

pub const INITECH: &str = env!("CARGO_BIN_EXE_initech");
pub const SPEC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../spec/initech.yaml");

/// The folder `project` in a home, with an `initech.yaml`.
pub struct Project {
    pub home: Home,
    yaml: String,
    port: Cell<Option<u16>>,
}

/// `initech serve`, which is asked to quit on drop so that no agent outlives a test.
pub struct Running {
    pub process: Process,
    pub banner: String,
    /// Both are empty if there is no MCP server.
    pub url: String,
    pub token: String,
}

/// Whether a process is running. A zombie does not count, since it may only be waiting for a
/// container's init process to reap it.
pub fn is_running(pid: &str) -> bool {
    if cfg!(target_os = "linux") {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let has_ended = status.contains("(zombie)") && status.contains("Threads:\t1\n");
        return !status.is_empty() && !has_ended;
    }
    let state = run(Command::new("ps").args(["-ostat=", "-p", pid])).stdout;
    !state.is_empty() && !state.starts_with('Z')
}

impl Project {
    /// Adds `mcp_bind: 127.0.0.1` and a free `mcp_port` to `yaml`.
    pub fn new(yaml: &str) -> Self {
        let project = Self::exactly(yaml);
        project.choose_port();
        project
    }

    /// Uses `yaml` unchanged.
    pub fn exactly(yaml: &str) -> Self {
        let project = Self { home: Home::new(), yaml: yaml.to_owned(), port: Cell::new(None) };
        project.configure(yaml);
        project
    }

    pub fn path(&self) -> PathBuf {
        self.home.path().join("project")
    }

    pub fn config_path(&self) -> PathBuf {
        self.path().join("initech.yaml")
    }

    /// Replaces the whole file.
    pub fn configure(&self, yaml: impl AsRef<[u8]>) {
        let path = self.home.write(self.config_path(), yaml);
        fs::set_permissions(path, Permissions::from_mode(0o644)).unwrap();
    }

    /// Moves a project to a port that is free just now.
    pub fn choose_port(&self) {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        self.port.set(Some(port));
        self.configure(format!("{}\nmcp_bind: 127.0.0.1\nmcp_port: {port}\n", self.yaml));
    }

    /// `initech`, in the project's folder.
    pub fn command(&self) -> Command {
        let mut command = self.home.command(INITECH);
        command.current_dir(self.path());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Finished {
        run(self.command().args(arguments))
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let finished = self.run(arguments);
        assert_eq!(finished.code, Some(0), "{arguments:?}: {}", finished.stderr);
        finished.stdout
    }

    /// An agent's entry in `initech status`, or null.
    #[track_caller]
    pub fn status(&self, agent: &str) -> Value {
        let all: Vec<Value> = serde_json::from_str(&self.ok(&["status", "--json"])).unwrap();
        all.into_iter().find(|each| each["name"] == agent).unwrap_or_default()
    }

    pub fn write_program(&self, path: &str, script: &str) {
        let path = self.home.write(self.path().join(path), format!("#!/bin/sh\n{script}"));
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    /// Ends the daemon and the agents as a reboot does, with no chance to store anything.
    pub fn reboot(&self, mut running: Running) {
        running.end(Signal::KILL);
        initech_core::keepers(&self.path().join(".initech")).end_all().unwrap();
    }

    /// The daemon, whichever process started it.
    pub fn daemon(&self) -> Pid {
        let home = specsmith_daemon::Home::new(self.path().join(".initech")).unwrap();
        let ask = async {
            let socket = tokio::net::UnixStream::connect(home.socket_path()).await.ok()?;
            Pid::from_raw(socket.peer_cred().ok()?.pid()?)
        };
        specsmith_mcp::cli::block_on(ask).unwrap().expect("a daemon listens")
    }

    pub fn kill_daemon(&self) {
        let daemon = self.daemon();
        kill_process(daemon, Signal::KILL).unwrap();
        // Wait for the process itself, because an open window may already have started a new
        // daemon. A zombie has released its lock, so it counts as ended.
        wait_until("the daemon's end", || !is_running(&daemon.as_raw_pid().to_string()));
    }

    #[track_caller]
    pub fn serve(&self) -> Running {
        self.serve_with(self.command())
    }

    /// Serves from a [`command`](Self::command) with another folder or environment.
    #[track_caller]
    pub fn serve_with(&self, mut command: Command) -> Running {
        if !command.get_args().any(|argument| argument == "serve") {
            command.arg("serve");
        }
        let (process, banner) = wait_for("a free port", || self.try_to_serve(&mut command));
        let mut running = Running { process, banner, url: String::new(), token: String::new() };
        if let Some(port) = self.port.get() {
            let shown = self.run(&["mcp", "--json"]);
            let connection: serde_json::Value =
                serde_json::from_str(&shown.stdout).expect(&shown.stderr);
            running.url = format!("http://127.0.0.1:{port}/mcp");
            running.token = connection["token"].as_str().unwrap().to_owned();
        }
        running
    }

    /// Another test may have taken the port since it was chosen.
    fn try_to_serve(&self, command: &mut Command) -> Option<(Process, String)> {
        let process = Process::spawn(command);
        if let Some(banner) = process.next_line() {
            return Some((process, banner.trim_end().to_owned()));
        }
        let stderr = process.finish().stderr;
        assert!(self.port.get().is_some() && stderr.contains("port is in use"), "{stderr}");
        self.choose_port();
        None
    }
}

/// Ends a fleet that a window or a command has left in the background.
impl Drop for Project {
    fn drop(&mut self) {
        if self.path().join(".initech/fleet.json").exists() {
            let _ = self.command().arg("down").output();
        }
    }
}

impl Running {
    pub fn mcp(&self) -> Client {
        Client::http(&self.url, &self.token)
    }

    /// Sends initech a signal and waits for it to end. Returns the exit code, or `None` if the
    /// signal killed it.
    pub fn end(&mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        self.wait()
    }

    pub fn wait(&mut self) -> Option<i32> {
        self.process.wait().code()
    }

    fn signal(&mut self, signal: Signal) {
        if !self.process.has_exited() {
            kill_process(Pid::from_raw(self.process.id().cast_signed()).unwrap(), signal).unwrap();
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
        let asked = Instant::now();
        while !self.process.has_exited() && asked.elapsed() < DEADLINE {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
