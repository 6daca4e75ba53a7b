//! Databases whose pages are encrypted with ChaCha20-Poly1305, and the conversion of plain
//! databases to that form.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, MAIN_DB};

use crate::{Cause, Error, beside, connect, open_file, write_atomically};

/// The bytes of a file's header that are 2 if it has a write-ahead log, and 1 otherwise.
const JOURNAL_BYTES: std::ops::Range<usize> = 18..20;

/// A random key. It is used as it is, so it must not be a passphrase.
#[derive(Clone)]
pub struct Key(pub [u8; 32]);

impl Key {
    fn text(&self) -> String {
        format!("raw:{}", hex::encode(self.0))
    }

    pub(crate) fn apply(&self, connection: &Connection) -> rusqlite::Result<()> {
        connection.pragma_update(None, "key", self.text())?;
        connection.pragma_update(None, "temp_store", "MEMORY")
    }
}

/// Whether `path` is a database that opens with no key.
pub fn is_plain(path: &Path) -> bool {
    // Let SQLite read the header, because closing a handle of our own would release this process's
    // locks on the file. `immutable` stops SQLite from touching the write-ahead log.
    let read = |file: Connection| file.pragma_query_value(None, "page_count", |row| row.get(0));
    let pages = Connection::open(uri(path, "mode=ro&immutable=1")).and_then(read);
    pages.is_ok_and(|pages: i64| pages > 0)
}

/// Replaces a plain database with an encrypted one. The caller must stop others from opening it
/// meanwhile. This fails if another connection already has it open.
pub fn encrypt_in_place(path: &Path, key: &Key, migrations: &[&str]) -> Result<(), Error> {
    let encrypt = |draft: &Path| {
        let plain = connect(path, None, migrations)?;
        let copy = copy(&plain, draft, key)?;
        // The last connection to close checkpoints the write-ahead log and deletes it.
        drop(plain);
        if beside(path, "-wal").try_exists()? { Err(Cause::Locked) } else { Ok(copy) }
    };
    write_atomically(path, encrypt).map_err(Error::at(path))
}

/// Writes an encrypted database from the bytes of a plain one, which never reach the disk.
pub fn encrypt_image(mut image: Vec<u8>, path: &Path, key: &Key) -> Result<(), Error> {
    let encrypt = |draft: &Path| {
        // An in-memory database cannot use a write-ahead log, so turn that off in the header.
        image.get_mut(JOURNAL_BYTES).ok_or(Cause::Damaged)?.fill(1);
        let mut plain = Connection::open_in_memory()?;
        plain.deserialize_read_exact(MAIN_DB, &image[..], image.len(), false)?;
        copy(&plain, draft, key)
    };
    write_atomically(path, encrypt).map_err(Error::at(path))
}

fn copy(plain: &Connection, draft: &Path, key: &Key) -> Result<Connection, Cause> {
    let copied = plain.execute("VACUUM INTO ?", [uri(draft, &format!("key={}", key.text()))]);
    // Drop SQLite's error message, which may quote the key.
    copied.map_err(|error| match error {
        rusqlite::Error::SqliteFailure(code, _) => rusqlite::Error::SqliteFailure(code, None),
        error => error,
    })?;
    open_file(draft, Some(key))
}

fn uri(path: &Path, query: &str) -> String {
    format!("file:{}?{query}", percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{open, open_encrypted};

    const KEY: Key = Key([7; 32]);
    const SCHEMA: &[&str] = &["CREATE TABLE notes (text TEXT)"];
    const SECRET: &str = "a planted secret";

    fn add_note(connection: &Connection) {
        connection.execute("INSERT INTO notes VALUES (?)", [SECRET]).unwrap();
    }

    fn notes(path: &Path) -> i64 {
        let connection = open_encrypted(path, &KEY, SCHEMA).unwrap();
        let query = "SELECT count(*) FROM notes WHERE text = ?";
        connection.query_row(query, [SECRET], |row| row.get(0)).unwrap()
    }

    fn is_readable(folder: &Path) -> bool {
        let text = |file: fs::DirEntry| fs::read(file.path()).unwrap().escape_ascii().to_string();
        fs::read_dir(folder).unwrap().any(|file| text(file.unwrap()).contains(SECRET))
    }

    #[test]
    fn neither_the_file_nor_its_log_opens_without_the_key() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.db");
        let connection = open_encrypted(&path, &KEY, SCHEMA).unwrap();
        add_note(&connection);
        assert!(!is_plain(&path));
        assert_eq!(notes(&path), 1);
        assert!(beside(&path, "-wal").metadata().unwrap().len() > 0);
        assert!(!is_readable(folder.path()));
        drop(connection);
        for opened in [open(&path, SCHEMA), open_encrypted(&path, &Key([8; 32]), SCHEMA)] {
            assert!(opened.unwrap_err().to_string().contains("damaged"));
        }
        assert_eq!(notes(&path), 1);
    }

    #[test]
    fn a_plain_file_is_encrypted_once_nobody_has_it_open() {
        let folder = tempfile::Builder::new().prefix("odd ?#%41 name").tempdir().unwrap();
        let path = folder.path().join("notes.db");
        assert!(!is_plain(&path));
        let other_program = open(&path, SCHEMA).unwrap();
        add_note(&other_program);
        let refusal = encrypt_in_place(&path, &KEY, SCHEMA).unwrap_err().to_string();
        assert!(refusal.contains("Another program") && is_plain(&path), "{refusal}");
        add_note(&other_program);
        drop(other_program);
        assert!(is_readable(folder.path()));

        let (image, from_image) = (fs::read(&path).unwrap(), folder.path().join("image.db"));
        encrypt_image(image, &from_image, &KEY).unwrap();
        encrypt_in_place(&path, &KEY, SCHEMA).unwrap();
        assert_eq!([notes(&path), notes(&from_image)], [2, 2]);
        assert!(!is_readable(folder.path()) && !is_plain(&path));
    }
}
