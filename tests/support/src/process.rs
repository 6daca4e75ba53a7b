use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;

use crate::wait::{DEADLINE, poll};

/// A child with piped input and output, killed on drop: a server, or raw stdio for protocol tests.
/// Writing never blocks and output is always drained, so neither side can stall the other.
pub struct Process {
    child: Child,
    command: String,
    input: Option<Sender<Vec<u8>>>,
    output: Mutex<Receiver<String>>,
    stderr: Arc<Mutex<String>>,
    stderr_reader: JoinHandle<()>,
}

/// What a command left behind.
#[derive(Clone, Debug)]
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end, with no input.
#[track_caller]
pub fn run(command: &mut Command) -> Finished {
    Process::spawn(command).finish()
}

impl Process {
    #[track_caller]
    pub fn spawn(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => panic!("cannot start {command:?}: {error}"),
        };

        let (input, queued) = mpsc::channel::<Vec<u8>>();
        let mut stdin = child.stdin.take().expect("stdin is piped");
        thread::spawn(move || queued.iter().try_for_each(|bytes| stdin.write_all(&bytes)));

        let (lines, output) = mpsc::channel();
        let stdout = child.stdout.take().expect("stdout is piped");
        each_line(stdout, move |line| drop(lines.send(line)));

        let stderr = Arc::new(Mutex::new(String::new()));
        let log = Arc::clone(&stderr);
        let pipe = child.stderr.take().expect("stderr is piped");
        let stderr_reader = each_line(pipe, move |line| log.lock().unwrap().push_str(&line));

        Self {
            child,
            command: command_line(command),
            input: Some(input),
            output: Mutex::new(output),
            stderr,
            stderr_reader,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends bytes as they are, with no line end.
    #[track_caller]
    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        let input = self.input.as_ref().expect("the input is still open");
        // A child that has gone shows at the next read, along with its stderr.
        let _ = input.send(bytes.into());
    }

    #[track_caller]
    pub fn send_line(&self, line: impl ToString) {
        self.send(line.to_string() + "\n");
    }

    /// The next line of stdout, without its line end.
    #[track_caller]
    pub fn read_line(&self) -> String {
        match self.next_line() {
            Some(line) => line.trim_end_matches(['\r', '\n']).to_owned(),
            None => self.fail("closed its output while a line was expected"),
        }
    }

    #[track_caller]
    pub fn read_json(&self) -> Value {
        let line = self.read_line();
        match serde_json::from_str(&line) {
            Ok(value) => value,
            Err(error) => self.fail(&format!("wrote {line:?}, which is not JSON: {error}")),
        }
    }

    /// The whole lines written to stderr so far.
    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Ends the input, after everything already sent.
    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().expect("the child is ours").is_some()
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        match poll(DEADLINE, || self.child.try_wait().expect("the child is ours")) {
            Some(status) => status,
            None => self.fail(&format!("still runs after {DEADLINE:?}")),
        }
    }

    /// Closes the input, waits for the exit, and gives the output not yet read.
    #[track_caller]
    pub fn finish(mut self) -> Finished {
        self.close_input();
        let code = self.wait().code();
        let stdout = std::iter::from_fn(|| self.next_line()).collect();
        if poll(DEADLINE, || self.stderr_reader.is_finished().then_some(())).is_none() {
            self.fail("exited, but something it started holds its stderr open");
        }
        Finished { code, stdout, stderr: self.stderr() }
    }

    /// Hands stdout's lines to another reader.
    pub(crate) fn take_output(&mut self) -> Receiver<String> {
        std::mem::replace(self.output.get_mut().unwrap(), mpsc::channel().1)
    }

    #[track_caller]
    pub(crate) fn fail(&self, what: &str) -> ! {
        // A dying child's last words may still be in the pipe.
        poll(Duration::from_millis(200), || self.stderr_reader.is_finished().then_some(()));
        panic!("`{}` {what}\nits stderr:\n{}", self.command, self.stderr())
    }

    /// The next line of stdout with its line end, or `None` once that is closed.
    #[track_caller]
    pub fn next_line(&self) -> Option<String> {
        let received = self.output.lock().unwrap().recv_timeout(DEADLINE);
        match received {
            Ok(line) => Some(line),
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => {
                self.fail(&format!("neither wrote a line nor closed stdout in {DEADLINE:?}"))
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The command as a person would type it, with the program's bare name.
pub(crate) fn command_line(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name();
    let quote = |word: &std::ffi::OsStr| {
        let word = word.to_string_lossy();
        shlex::try_quote(&word).map_or_else(|_| word.to_string(), String::from)
    };
    let words: Vec<_> = program.into_iter().chain(command.get_args()).map(quote).collect();
    words.join(" ")
}

fn each_line(
    pipe: impl Read + Send + 'static,
    mut take: impl FnMut(String) + Send + 'static,
) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        let mut line = Vec::new();
        while pipe.read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
            take(String::from_utf8_lossy(&line).into_owned());
            line.clear();
        }
    })
}
