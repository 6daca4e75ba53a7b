//! Terminals that outlive the process that started them.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::keeper::{ADOPT, END, Keeper, descriptors};
use crate::{Error, Launch, Terminal};

/// A socket's address holds 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH: usize = 100;
/// How many keepers are asked at once. The system limits the descriptors that are in transit.
const BATCH: usize = 32;
/// Longer than a keeper needs to end processes that ignore its first signals.
const ANSWER_DEADLINE: Duration = Duration::from_secs(10);

/// A private folder with one socket for each kept terminal. It holds none of their text.
#[derive(Clone, Debug)]
pub struct Keepers {
    folder: PathBuf,
}

/// What [`Keepers::adopt`] found.
pub struct Adoption<N> {
    /// Each terminal with its note, in no fixed order.
    pub terminals: Vec<(Terminal, N)>,
    /// Why each of the others was left running with its keeper.
    pub problems: Vec<String>,
}

impl Keepers {
    /// The folder is made when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { folder: std::path::absolute(&folder).unwrap_or(folder) }
    }

    /// Starts a terminal that outlives this process. It ends only through [`Terminal::stop`],
    /// through [`end_all`](Self::end_all), or when the folder is deleted while it has no owner.
    /// `note` is stored for the process that adopts it.
    pub fn spawn(&self, launch: Launch, note: &impl Serialize) -> Result<Terminal, Error> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let socket = self.folder.join(format!("{:012x}.sock", fastrand::u64(..1 << 48)));
        // The socket listens before the keeper starts, so the next daemon finds even a keeper that
        // is still starting.
        let listener = with_short_path(&socket, |path| UnixListener::bind(path))?;
        Terminal::spawn_kept(&launch, note, &listener, &socket).inspect_err(|_| {
            let _ = fs::remove_file(&socket);
        })
    }

    /// Takes every terminal that has no owner. Blocks for about a millisecond for each.
    pub fn adopt<N: DeserializeOwned>(&self) -> io::Result<Adoption<N>> {
        descriptors::raise_limit();
        let mut adoption = Adoption { terminals: Vec::new(), problems: Vec::new() };
        for sockets in self.sockets()?.chunks(BATCH) {
            let asked: Vec<_> = sockets.iter().map(|socket| ask(socket, ADOPT)).collect();
            for (socket, connection) in sockets.iter().zip(asked) {
                match connection.and_then(Keeper::adopt).and_then(Terminal::adopt) {
                    Ok(terminal) => adoption.terminals.push(terminal),
                    Err(error) if is_gone(&error) => drop(fs::remove_file(socket)),
                    Err(error) => adoption.problems.push(format!(
                        "The terminal at {} was not adopted: {}.",
                        socket.display(),
                        explain(&error)
                    )),
                }
            }
        }
        Ok(adoption)
    }

    /// Ends every terminal, whether or not it has an owner, and says how many there were. Blocks
    /// until their processes are gone.
    pub fn end_all(&self) -> io::Result<usize> {
        descriptors::raise_limit();
        let sockets = self.sockets()?;
        let asked: Vec<_> = sockets.iter().map(|socket| ask(socket, END)).collect();
        let count = asked.iter().flatten().count();
        let mut result = Ok(count);
        for (socket, connection) in sockets.iter().zip(asked) {
            match connection.and_then(|mut it| io::copy(&mut it, &mut io::sink())) {
                Err(error) if !is_gone(&error) => {
                    let (socket, cause) = (socket.display(), explain(&error));
                    result = Err(io::Error::other(format!(
                        "The terminal at {socket} did not end: {cause}. End the process that \
                         listens there."
                    )));
                }
                _ => drop(fs::remove_file(socket)),
            }
        }
        result
    }

    /// How many terminals are alive, with or without an owner.
    pub fn count(&self) -> usize {
        let sockets = self.sockets().unwrap_or_default();
        sockets.iter().filter(|socket| connect(socket).is_ok()).count()
    }

    fn sockets(&self) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Vec::new());
            }
            entries => entries?,
        };
        let paths = entries.flatten().map(|entry| entry.path());
        Ok(paths.filter(|path| path.extension().is_some_and(|it| it == "sock")).collect())
    }
}

fn connect(socket: &Path) -> io::Result<UnixStream> {
    with_short_path(socket, |path| UnixStream::connect(path))
}

fn ask(socket: &Path, request: u8) -> io::Result<UnixStream> {
    let mut connection = connect(socket)?;
    // On macOS this fails if the keeper has just gone, which the write then reports.
    let _ = connection.set_read_timeout(Some(ANSWER_DEADLINE));
    connection.write_all(&[request])?;
    Ok(connection)
}

/// The keeper has exited, or a reboot has left only its socket.
fn is_gone(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        NotFound | ConnectionRefused | ConnectionReset | NotConnected | BrokenPipe | UnexpectedEof
    )
}

fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::WouldBlock => format!("its keeper did not answer within {ANSWER_DEADLINE:?}"),
        _ => error.to_string(),
    }
}

/// Reaches a socket whose path is too long for an address through a temporary link to its folder.
fn with_short_path<T>(socket: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match socket.parent().zip(socket.file_name()) {
        Some((folder, name)) if socket.as_os_str().len() > MAX_SOCKET_PATH => {
            // Not TMPDIR, which may be long too.
            let link = tempfile::Builder::new().make_in("/tmp", |link| symlink(folder, link));
            open(&link.map_err(io::Error::other)?.path().join(name))
        }
        _ => open(socket),
    }
}
