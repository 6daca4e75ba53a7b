//! Opens a server's SQLite file. Only its owner can access the file, a commit is on disk when it
//! returns, and a file that is newer or damaged is reported and left as it is. The file may be
//! encrypted, page by page.

mod encryption;

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

pub use rusqlite;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, ffi};

pub use self::encryption::{Key, encrypt_image, encrypt_in_place, is_plain};

/// How long a statement waits for another program's lock.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// SQLite limits a path to 512 bytes after resolving links, and appends suffixes such as `-wal`.
const MAX_PATH_LENGTH: usize = 500;
const MIN_PAGE_BYTES: u64 = 512;

/// Opens or creates the file, whose folder must exist, and brings it up to date.
///
/// `migrations[n]` is the SQL that turns format `n` into format `n + 1`, and a new file has
/// format 0. The format is kept in `user_version`.
pub fn open(path: &Path, migrations: &[&str]) -> Result<Connection, Error> {
    connect(path, None, migrations).map_err(Error::at(path))
}

/// Like [`open`], for a file whose pages and write-ahead log are encrypted. A file that was
/// encrypted with another key is reported as damaged.
pub fn open_encrypted(path: &Path, key: &Key, migrations: &[&str]) -> Result<Connection, Error> {
    connect(path, Some(key), migrations).map_err(Error::at(path))
}

fn connect(path: &Path, key: Option<&Key>, migrations: &[&str]) -> Result<Connection, Cause> {
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(Cause::Damaged)?;
    if folder.canonicalize()?.join(name).as_os_str().len() > MAX_PATH_LENGTH {
        return Err(Cause::LongPath);
    }
    if !path.try_exists()? {
        create(folder, &path, key, migrations)?;
    }
    // SQLite would take an emptied file for a new one, and delete its log.
    if path.metadata()?.len() < MIN_PAGE_BYTES {
        return Err(Cause::Damaged);
    }
    open_and_upgrade(&path, key, migrations)
}

/// Creates the database under a temporary name and then renames it, so that a crash cannot leave a
/// file that looks damaged.
fn create(folder: &Path, path: &Path, key: Option<&Key>, migrations: &[&str]) -> Result<(), Cause> {
    let folder = File::open(folder)?;
    folder.lock()?;
    if path.try_exists()? {
        return Ok(());
    }
    // The log of a file that was moved away must not be applied to this one.
    remove_if_present(&beside(path, "-wal"))?;
    remove_if_present(&beside(path, "-shm"))?;
    write_atomically(path, |draft| {
        let mut connection = open_file(draft, key)?;
        connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;")?;
        upgrade(&mut connection, migrations)?;
        Ok(connection)
    })
}

/// Calls `fill` to write a database into an empty temporary file, then renames that file to `path`.
fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&Path) -> Result<Connection, Cause>,
) -> Result<(), Cause> {
    let draft = beside(path, ".new");
    remove_if_present(&draft)?;
    // SQLite gives its -wal and -shm files the mode of this one.
    let file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
    let connection = fill(&draft)?;
    connection.execute_batch("PRAGMA journal_mode = WAL;")?;
    connection.close().map_err(|(_, error)| error)?;
    file.sync_all()?;
    // Closing it later would release this process's locks on the database.
    drop(file);
    fs::rename(draft, path)?;
    Ok(File::open(path.parent().unwrap_or(path))?.sync_all()?)
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    PathBuf::from(name)
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn open_file(path: &Path, key: Option<&Key>) -> Result<Connection, Cause> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    key.map(|key| key.apply(&connection)).transpose()?;
    Ok(connection)
}

fn open_and_upgrade(
    path: &Path,
    key: Option<&Key>,
    migrations: &[&str],
) -> Result<Connection, Cause> {
    let mut connection = open_file(path, key)?;
    // Check the version before the first write, so that a newer file is not modified.
    let is_current = pending(&connection, migrations)?.is_empty();
    // On macOS only `fullfsync` flushes to the disk. Without `journal_size_limit`, the write-ahead
    // log never shrinks while the database is open.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = 33554432; PRAGMA foreign_keys = ON;",
    )?;
    if !is_current {
        upgrade(&mut connection, migrations)?;
    }
    Ok(connection)
}

fn upgrade(connection: &mut Connection, migrations: &[&str]) -> Result<(), Cause> {
    let upgrade = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in pending(&upgrade, migrations)? {
        upgrade.execute_batch(migration)?;
    }
    upgrade.pragma_update(None, "user_version", migrations.len() as i64)?;
    Ok(upgrade.commit()?)
}

fn pending<'a>(connection: &Connection, all: &'a [&'a str]) -> Result<&'a [&'a str], Cause> {
    let found: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let rest = usize::try_from(found).ok().and_then(|done| all.get(done..));
    rest.ok_or(Cause::Newer { found, known: all.len() })
}

/// A failure of a database, displayed with its cause and the next step.
#[derive(Debug)]
pub struct Error {
    path: PathBuf,
    cause: Cause,
}

impl Error {
    /// Wraps the failure of a statement on the database at `path`.
    pub fn new(path: &Path, error: rusqlite::Error) -> Self {
        Self { path: path.to_owned(), cause: error.into() }
    }

    fn at(path: &Path) -> impl FnOnce(Cause) -> Self {
        move |cause| Self { path: path.to_owned(), cause }
    }
}

#[derive(Debug)]
enum Cause {
    Newer { found: i64, known: usize },
    Damaged,
    Full,
    Locked,
    LongPath,
    Other(String),
}

impl From<rusqlite::Error> for Cause {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            _ if error.sqlite_extended_error_code() == Some(ffi::SQLITE_IOERR_SHMSIZE) => {
                Self::Full
            }
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full,
            kind => Self::Other(kind.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match &self.cause {
            Cause::Newer { found, known } => write!(
                out,
                "{path} has format {found}, and this version reads up to format {known}. It was \
                 left as it is. Upgrade this program."
            ),
            Cause::Damaged => write!(
                out,
                "{path} is damaged or is not a database. It was left as it is. Restore a backup, \
                 or move it away to start afresh."
            ),
            Cause::Full => write!(
                out,
                "The disk that holds {path} is full, so nothing was saved. Free some space and \
                 try again."
            ),
            Cause::Locked => {
                write!(out, "Another program has locked {path}. Close it and try again.")
            }
            Cause::LongPath => write!(
                out,
                "Cannot use {path}: a database's path, with links resolved, has at most \
                 {MAX_PATH_LENGTH} bytes. Use a folder with a shorter path."
            ),
            Cause::Other(reason) => write!(
                out,
                "Cannot use {path}: {reason}. Check that you can write to it and to its folder, \
                 and that the disk has room."
            ),
        }
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests;
