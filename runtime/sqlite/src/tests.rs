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
    assert_eq!(connection.pragma_query_value(None, "fullfsync", |row| row.get(0)), Ok(true));
}

#[test]
fn the_log_shrinks_after_a_large_change() {
    let (_folder, path) = scratch();
    let connection = open(&path, &[FIRST]).unwrap();
    let log_size = || path.with_extension("db-wal").metadata().unwrap().len();
    connection.execute("INSERT INTO notes VALUES (zeroblob(40 << 20))", []).unwrap();
    assert!(log_size() > 40 << 20);
    connection.execute("INSERT INTO notes VALUES ('small')", []).unwrap();
    assert!(log_size() <= 32 << 20);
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
fn an_emptied_file_keeps_its_log_and_a_new_file_does_not_inherit_it() {
    let (_folder, path) = scratch();
    let log = path.with_extension("db-wal");
    let connection = open(&path, &[FIRST]).unwrap();
    connection.execute("INSERT INTO notes VALUES ('logged')", []).unwrap();
    let logged = fs::read(&log).unwrap();
    drop(connection);
    fs::write(&log, &logged).unwrap();
    fs::write(&path, "").unwrap();
    assert!(open(&path, &[FIRST]).unwrap_err().to_string().contains("is damaged"));
    assert_eq!(fs::read(&log).unwrap(), logged);

    fs::remove_file(&path).unwrap();
    assert_eq!(
        ask(&open(&path, &[FIRST]).unwrap(), "SELECT group_concat(text) FROM notes"),
        "kept"
    );
}

#[test]
fn racing_openers_make_one_file_in_place_of_a_draft_that_a_crash_left() {
    let (_folder, path) = scratch();
    let draft = path.with_extension("db.new");
    fs::write(&draft, "half made").unwrap();
    let add =
        || open(&path, &[FIRST]).unwrap().execute("INSERT INTO notes VALUES ('')", []).unwrap();
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(add))));
    assert_eq!(ask(&open(&path, &[FIRST]).unwrap(), "SELECT '' || count(*) FROM notes"), "5");
    assert!(!draft.exists());
}

#[test]
fn the_longest_path_works_and_a_longer_one_is_told() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().canonicalize().unwrap().join("x".repeat(200)).join("y".repeat(150));
    fs::create_dir_all(&folder).unwrap();
    let of_length = |bytes: usize| folder.join("z".repeat(bytes - folder.as_os_str().len() - 1));
    open(&of_length(MAX_PATH_LENGTH), &[FIRST]).unwrap();
    let refusal = open(&of_length(MAX_PATH_LENGTH + 1), &[FIRST]).unwrap_err().to_string();
    assert!(refusal.contains("shorter path"), "{refusal}");
}

#[test]
fn a_full_database_says_to_free_space() {
    let (_folder, path) = scratch();
    let connection = open(&path, &[FIRST]).unwrap();
    connection.pragma_update(None, "max_page_count", 3).unwrap();
    let error = connection.execute("INSERT INTO notes VALUES (zeroblob(99999))", []).unwrap_err();
    assert!(Error::new(&path, error).to_string().contains("is full, so nothing was saved"));
}
