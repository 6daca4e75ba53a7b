//! The owner-only folder that holds a daemon's state.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};
use rustix::process::geteuid;
use specsmith_http::Token;

/// A socket's address holds 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH: usize = 100;
const STICKY: u32 = 0o1000;
const TOKEN: &str = "token";
/// The advice never says to delete the file, which may hold the only copy of a key.
pub(crate) const REPAIR_ADVICE: &str = "restore it, or move it away to start afresh";

/// A daemon's state folder. Constructing this value touches no file; the first write creates the
/// folder.
#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
    socket: Option<PathBuf>,
}

impl Home {
    pub fn new(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self { path: std::path::absolute(path)?, socket: None })
    }

    /// For a client that was told only where the socket is.
    pub fn of_socket(socket: impl AsRef<Path>) -> io::Result<Self> {
        let socket = std::path::absolute(socket)?;
        Ok(Self { path: socket.parent().unwrap_or(&socket).to_owned(), socket: Some(socket) })
    }

    /// The folder that `variable` names, or else `default` in the user's home.
    pub fn from_env(variable: &str, default: &str) -> io::Result<Self> {
        let named = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let in_user_home = |rest: &Path| std::env::home_dir().map(|home| home.join(rest));
        let path = match named {
            // No shell expands the `~` in an MCP client's settings.
            Some(path) => path.strip_prefix("~").map_or(Some(path.clone()), in_user_home),
            None => in_user_home(default.as_ref()),
        };
        Self::new(path.ok_or_else(|| {
            io::Error::other(format!("This user has no home folder. Set {variable} to a folder."))
        })?)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the folder if it is missing, and closes it to other users.
    pub fn create(&self) -> io::Result<()> {
        make_private(&self.path)
    }

    /// Replaces an owner-only file, so that a crash leaves either the old one or the new.
    pub fn write_secret(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        self.create()?;
        let path = self.path.join(name);
        let write = || {
            // All writers use the same temporary file, under a lock, so the next write removes any
            // secret that a crash left in it.
            let (folder, draft) = (File::open(&self.path)?, format!(".{name}.draft"));
            folder.lock()?;
            let _none = fs::remove_file(self.path.join(&draft));
            let mut draft =
                tempfile::Builder::new().prefix(&draft).rand_bytes(0).tempfile_in(&self.path)?;
            draft.write_all(contents)?;
            draft.as_file().sync_all()?;
            draft.persist(&path)?;
            folder.sync_all()
        };
        write().map_err(cannot("write", &path))
    }

    /// A file's text without the BOM and blank space that an editor may add; `None` if missing.
    pub fn read_secret(&self, name: &str) -> io::Result<Option<String>> {
        let path = self.path.join(name);
        match fs::read_to_string(&path) {
            Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned())),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(damaged(&path)),
            Err(error) => Err(cannot("read", &path)(error)),
        }
    }

    /// The token in the file `token`, generated on first use.
    pub fn token(&self) -> io::Result<Token> {
        if let Some(saved) = self.read_secret(TOKEN)? {
            if saved.is_empty() || !saved.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(damaged(&self.token_path()));
            }
            return Ok(Token::new(saved));
        }
        let token = Token::generate();
        self.write_secret(TOKEN, format!("{}\n", token.expose()).as_bytes())?;
        Ok(token)
    }

    pub fn token_path(&self) -> PathBuf {
        self.path.join(TOKEN)
    }

    /// Where a daemon that was started on demand writes its log.
    pub fn log_path(&self) -> PathBuf {
        self.path.join("daemon.log")
    }

    /// The path of the daemon's socket. It is in the home, or in /tmp if that path would be too
    /// long for a socket.
    pub fn socket_path(&self) -> PathBuf {
        if let Some(socket) = &self.socket {
            return socket.clone();
        }
        let home = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let inside = home.join("daemon.sock");
        if inside.as_os_str().len() <= MAX_SOCKET_PATH {
            return inside;
        }
        let hash = hex::encode(&digest(&SHA256, home.as_os_str().as_bytes()).as_ref()[..12]);
        // Not TMPDIR, on which a daemon and its clients may disagree.
        format!("/tmp/specsmith-{}/{hash}.sock", geteuid().as_raw()).into()
    }

    /// Opens an owner-only file for appending or locking.
    pub(crate) fn open(&self, path: &Path) -> io::Result<File> {
        self.create()?;
        let file = File::options().create(true).append(true).mode(0o600).open(path);
        file.map_err(cannot("open", path))
    }
}

pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    let make = || {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let (entry, found) = (fs::symlink_metadata(folder)?, fs::metadata(folder)?);
        let user = geteuid().as_raw();
        if ![user, 0].contains(&entry.uid()) || found.uid() != user || found.mode() & STICKY != 0 {
            return Err(io::Error::other("it is shared or another user's; name one of your own"));
        }
        if found.mode() & 0o077 != 0 {
            fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        }
        Ok(())
    };
    make().map_err(cannot("use the folder", folder))
}

fn damaged(path: &Path) -> io::Error {
    cannot("use", path)(io::Error::other(format!("it is damaged; {REPAIR_ADVICE}")))
}

/// Adds what was being done, and to which path, to an error.
pub(crate) fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        let cause = match error.kind() {
            ErrorKind::StorageFull => "the disk is full; free some space".to_owned(),
            _ => error.to_string(),
        };
        io::Error::new(error.kind(), format!("Cannot {action} {}: {cause}.", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_kept_and_survives_an_editor() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::new(folder.path().join("new/home")).unwrap();
        let token = home.token().unwrap();
        assert!(home.token().unwrap().matches(token.expose()));

        fs::write(home.token_path(), "\u{feff}chosen\r\n\r\n").unwrap();
        assert_eq!(home.token().unwrap().expose(), "chosen");
    }

    #[test]
    fn an_open_folder_is_closed_but_a_shared_one_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::new(folder.path()).unwrap();
        for (before, accepted, after) in [(0o755, true, 0o700), (0o1777, false, 0o1777)] {
            fs::set_permissions(home.path(), Permissions::from_mode(before)).unwrap();
            assert_eq!(home.create().is_ok(), accepted);
            assert_eq!(fs::metadata(home.path()).unwrap().mode() & 0o7777, after);
        }
    }

    #[test]
    fn two_spellings_of_a_long_home_share_a_socket() {
        let folder = tempfile::tempdir().unwrap();
        let long = Home::new(folder.path().join("x".repeat(120))).unwrap();
        long.create().unwrap();
        std::os::unix::fs::symlink(long.path(), folder.path().join("link")).unwrap();
        let short = Home::new(folder.path().join("link")).unwrap();
        assert_eq!(short.socket_path(), long.socket_path());
        assert!(long.socket_path().as_os_str().len() <= MAX_SOCKET_PATH);
    }
}
