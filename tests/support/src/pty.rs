use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line, Point};
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::Processor;
use rustix::fs::{Mode, OFlags};
use rustix::pty;
use rustix::termios::{self, LocalModes, Winsize};

use crate::wait::{DEADLINE, poll, wait_for};

/// A program in a terminal of its own, as a person would run it. Killed on drop.
pub struct Pty {
    child: Child,
    master: File,
    screen: Arc<Mutex<Term<VoidListener>>>,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Pty {
    #[track_caller]
    pub fn spawn(command: &mut Command, cols: u16, rows: u16) -> Self {
        let (child, master) = start(command, cols, rows).expect("the program starts on a PTY");
        let size = TermSize::new(cols.into(), rows.into());
        let screen = Arc::new(Mutex::new(Term::new(Config::default(), &size, VoidListener)));
        let output = Arc::new(Mutex::new(Vec::new()));
        let (mut reader, fed, kept) = (master.try_clone().unwrap(), screen.clone(), output.clone());
        thread::spawn(move || {
            let (mut parser, mut buffer) = (<Processor>::new(), [0; 4096]);
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                kept.lock().unwrap().extend_from_slice(&buffer[..count]);
                parser.advance(&mut *fed.lock().unwrap(), &buffer[..count]);
            }
        });
        Self { child, master, screen, output }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends what a keyboard would: `\r` is Enter.
    #[track_caller]
    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        (&self.master).write_all(bytes.as_ref()).expect("the PTY takes input");
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        let mut screen = self.term();
        screen.resize(TermSize::new(cols.into(), rows.into()));
        termios::tcsetwinsize(&self.master, winsize(cols, rows)).expect("the PTY resizes");
    }

    /// The rows as shown, without trailing blanks.
    pub fn screen(&self) -> String {
        let screen = self.term();
        let row = |line| {
            let (start, end) =
                (Point::new(line, Column(0)), Point::new(line, screen.last_column()));
            screen.bounds_to_string(start, end).trim_end().to_owned()
        };
        let rows: Vec<_> = (0..screen.screen_lines()).map(Line::from).map(row).collect();
        rows.join("\n").trim_end().to_owned()
    }

    /// Every byte written so far, for what a screen does not show, such as a bell.
    pub fn output(&self) -> Vec<u8> {
        self.output.lock().unwrap().clone()
    }

    /// Gives the screen, once it shows `text`.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str) -> String {
        match poll(DEADLINE, || Some(self.screen()).filter(|screen| screen.contains(text))) {
            Some(screen) => screen,
            None => panic!("gave up waiting for {text:?} on this screen:\n{}", self.screen()),
        }
    }

    /// Lines are echoed, the cursor shows, and no other screen or reporting mode is left on.
    pub fn is_restored(&self) -> bool {
        let modes = termios::tcgetattr(&self.master).expect("the PTY has modes").local_modes;
        modes.contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG)
            && *self.term().mode() == TermMode::default()
    }

    /// Waits for the program's end. Its last output may reach the screen later.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_for("the program on the PTY to end", || self.child.try_wait().unwrap())
    }

    fn term(&self) -> MutexGuard<'_, Term<VoidListener>> {
        self.screen.lock().unwrap()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[expect(unsafe_code, reason = "a controlling terminal is set between fork and exec")]
fn start(command: &mut Command, cols: u16, rows: u16) -> io::Result<(Child, File)> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let master = rustix::fs::open("/dev/ptmx", flags, Mode::empty())?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    termios::tcsetwinsize(&slave, winsize(cols, rows))?;
    command.env("TERM", "xterm-256color");
    command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave);
    // SAFETY: both are plain system calls, which are async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        });
    }
    let child = command.spawn()?;
    // Our copies would keep the PTY open after the program has ended.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok((child, master.into()))
}

fn winsize(cols: u16, rows: u16) -> Winsize {
    Winsize { ws_col: cols, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }
}
