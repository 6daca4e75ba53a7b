//! Finds names that differ in the spec and are the same once converted.

use std::collections::HashMap;

use specsmith_yaml::Report;

pub struct Namespace {
    /// What the converted names are, such as "the Rust name".
    noun: &'static str,
    reserved: &'static [&'static str],
    taken: HashMap<String, usize>,
}

impl Namespace {
    pub fn new(noun: &'static str, reserved: &'static [&'static str]) -> Self {
        Self { noun, reserved, taken: HashMap::new() }
    }

    pub fn rust() -> Self {
        Self::new("the Rust name", &[])
    }

    pub fn is_taken(&self, converted: &str) -> bool {
        self.taken.contains_key(converted)
    }

    /// Takes `converted` for the spec's `name`. Reports it and returns false if it is not free.
    pub fn claim(&mut self, converted: &str, name: &str, at: usize, report: &mut Report) -> bool {
        let noun = self.noun;
        if self.reserved.contains(&converted) {
            let message = format_args!("`{name}` needs {noun} `{converted}`, which is reserved");
            report.error(at, message, "rename it");
        } else if let Some(&first) = self.taken.get(converted) {
            let line = report.line(first);
            let message =
                format_args!("`{name}` needs {noun} `{converted}`, which line {line} has taken");
            report.error(at, message, "rename or remove one of them");
        } else {
            self.taken.insert(converted.to_owned(), at);
            return true;
        }
        false
    }
}
