use std::fs;

use specsmith_testing::{Finished, Home, run};

pub const NOTES: &str = include_str!("notes.yaml");
pub const TRACKER: &str = include_str!("../../../tracker/spec/tracker.yaml");

/// A folder whose `spec/notes.yaml` is [`NOTES`].
pub struct Project(pub Home);

impl Project {
    pub fn new() -> Self {
        let project = Self(Home::new());
        project.write("spec/notes.yaml", NOTES);
        project
    }

    pub fn write(&self, file: &str, text: &str) {
        self.0.write(file, text);
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap_or_else(|why| panic!("{file}: {why}"))
    }

    pub fn has(&self, file: &str) -> bool {
        self.0.path().join(file).exists()
    }

    pub fn run_in(&self, folder: &str, arguments: &str) -> Finished {
        let mut command = self.0.command(env!("CARGO_BIN_EXE_specsmith"));
        run(command.current_dir(self.0.path().join(folder)).args(arguments.split(' ')))
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> Finished {
        let finished = self.run_in(".", arguments);
        assert_eq!(finished.code, Some(0), "{finished:#?}");
        finished
    }

    /// Expects exit code 1, with each of `messages` on stderr.
    #[track_caller]
    pub fn fails(&self, arguments: &str, messages: &[&str]) {
        let finished = self.run_in(".", arguments);
        assert_eq!(finished.code, Some(1), "{finished:#?}");
        assert_contains(&finished.stderr, messages);
    }
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
