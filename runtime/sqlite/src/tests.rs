use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

const FIRST: &str = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');";
const SECOND: &str = "ALTER TABLE notes ADD COLUMN stars DEFAULT 3;";

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.db");
    (folder, path)
}

fn ask(connection: &Connection, query: &str) -> String {
    connection.query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_new_file_and_its_log_are_private_and_durable() {
    let (_folder, path) = scratch();
    let connection = open(&path, &[FIRST]).unwrap();
    for file in [path.clone(), path.with_extension("db-wal")] {
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    }
    let modes = "SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous";
    assert_eq!(ask(&connection, modes), "wal2");
}

#[test]
fn an_older_file_is_upgraded_wholly_or_not_at_all() {
    let (_folder, path) = scratch();
    open(&path, &[FIRST]).unwrap();
    open(&path, &[FIRST, SECOND, "not SQL"]).unwrap_err();
    let connection = open(&path, &[FIRST, SECOND]).unwrap();
    assert_eq!(ask(&connection, "SELECT group_concat(text || stars) FROM notes"), "kept3");
}

#[test]
fn a_newer_or_damaged_file_is_reported_and_kept() {
    let (_folder, path) = scratch();
    open(&path, &[FIRST, SECOND]).unwrap();
    let newer = fs::read(&path).unwrap();
    for (bytes, words) in [(newer, "has format 2"), (b"notes\n".repeat(99), "is damaged")] {
        fs::write(&path, &bytes).unwrap();
        let message = open(&path, &[FIRST]).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn a_full_database_says_to_free_space() {
    let (_folder, path) = scratch();
    let connection = open(&path, &[FIRST]).unwrap();
    connection.pragma_update(None, "max_page_count", 3).unwrap();
    let error = connection.execute("INSERT INTO notes VALUES (zeroblob(99999))", []).unwrap_err();
    assert!(Error::new(&path, error).to_string().contains("is full, so nothing was saved"));
}
