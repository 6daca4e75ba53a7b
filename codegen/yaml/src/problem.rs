//! Diagnostics: where, what, and how to fix it.

use std::fmt;

/// How many errors, and how many warnings, are shown for one file. The rest are counted.
const MAX_SHOWN: usize = 20;
/// Characters of a long source line that are shown on each side of the problem.
const EXCERPT_CONTEXT_CHARS: usize = 80;
const MAX_MESSAGE_LENGTH: usize = 400;

/// One mistake or warning. `Display` shows its position, source line and fix, safe for a terminal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    pub file: String,
    /// Line and column, from 1. Absent when the file could not be read.
    pub place: Option<(usize, usize)>,
    pub message: String,
    pub fix: String,
    severity: &'static str,
    excerpt: String,
    /// How many characters of `excerpt` come before the problem.
    indent: usize,
}

/// Why a file was refused: its first 20 problems, in the order of the file.
#[derive(Clone, Debug)]
pub struct Problems {
    shown: Vec<Problem>,
    total: usize,
}

impl Problems {
    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.shown.iter()
    }

    /// How many were found, including those that are not shown.
    pub fn total(&self) -> usize {
        self.total
    }

    /// A problem with the file as a whole, which has no line.
    pub fn of_file(file: &str, message: String, fix: &str) -> Self {
        let problem = Problem {
            file: file.to_owned(),
            place: None,
            message,
            fix: fix.to_owned(),
            severity: "error",
            excerpt: String::new(),
            indent: 0,
        };
        Self { shown: vec![problem], total: 1 }
    }
}

impl std::error::Error for Problems {}

impl fmt::Display for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.iter().map(Problem::to_string).collect();
        formatter.write_str(&shown.join("\n\n"))?;
        match self.total - shown.len() {
            0 => Ok(()),
            more => write!(formatter, "\n\nand {more} more; fix these and check again"),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { severity, message, excerpt, fix, .. } = self;
        let file = printable(self.file.chars());
        let Some((line, column)) = self.place else {
            return write!(formatter, "{file}: {severity}: {message}\n  = fix: {fix}");
        };
        let gutter = " ".repeat(line.to_string().len());
        writeln!(formatter, "{file}:{line}:{column}: {severity}: {message}")?;
        writeln!(formatter, "{}", format!(" {line} | {excerpt}").trim_end())?;
        writeln!(formatter, " {gutter} | {}^", " ".repeat(self.indent))?;
        write!(formatter, " {gutter} = fix: {fix}")
    }
}

/// Collects the problems of one text. Each `at` is a byte offset into it.
pub struct Report<'a> {
    file: &'a str,
    text: &'a str,
    line_starts: Vec<usize>,
    problems: Problems,
    warnings: Vec<Problem>,
    unshown_warnings: usize,
}

impl<'a> Report<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(breaks).collect();
        let problems = Problems { shown: Vec::new(), total: 0 };
        Self { file, text, line_starts, problems, warnings: Vec::new(), unshown_warnings: 0 }
    }

    /// `message` and `fix` are formatted only if the error is shown, so they may be expensive to
    /// format.
    pub fn error(&mut self, at: usize, message: impl fmt::Display, fix: impl fmt::Display) {
        self.problems.total += 1;
        if self.problems.shown.len() < MAX_SHOWN {
            self.problems.shown.push(self.problem("error", at, &message, &fix));
        }
    }

    pub fn warn(&mut self, at: usize, message: impl fmt::Display, fix: impl fmt::Display) {
        if self.warnings.len() < MAX_SHOWN {
            self.warnings.push(self.problem("warning", at, &message, &fix));
        } else {
            self.unshown_warnings += 1;
        }
    }

    pub fn errors(&self) -> usize {
        self.problems.total
    }

    pub fn line(&self, at: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= at)
    }

    pub fn into_problems(mut self) -> Problems {
        self.problems.shown.sort_by_key(|problem| problem.place);
        self.problems
    }

    /// The first 20, and then one that counts the rest.
    pub fn into_warnings(mut self) -> Vec<Problem> {
        self.warnings.sort_by_key(|problem| problem.place);
        if self.unshown_warnings > 0 {
            let message = format!("and {} more", self.unshown_warnings);
            let rest = Problems::of_file(self.file, message, "fix these and check again").shown;
            self.warnings
                .extend(rest.into_iter().map(|rest| Problem { severity: "warning", ..rest }));
        }
        self.warnings
    }

    fn problem(
        &self,
        severity: &'static str,
        at: usize,
        message: &dyn fmt::Display,
        fix: &dyn fmt::Display,
    ) -> Problem {
        let at = self.text.floor_char_boundary(at);
        let line = self.line(at);
        let start = self.line_starts[line - 1];
        let before = self.text[start..at].chars().count();
        let indent = before.min(EXCERPT_CONTEXT_CHARS);
        let source = self.text[start..].lines().next().unwrap_or_default();
        let words = |text: &dyn fmt::Display| clip(text.to_string().chars(), MAX_MESSAGE_LENGTH);
        let cut = if before > indent { "…" } else { "" };
        let excerpt = clip(source.chars().skip(before - indent), indent + EXCERPT_CONTEXT_CHARS);
        Problem {
            file: self.file.to_owned(),
            place: Some((line, before + 1)),
            message: words(message),
            fix: words(fix),
            severity,
            excerpt: format!("{cut}{excerpt}"),
            indent: indent + cut.chars().count(),
        }
    }
}

fn clip(mut text: impl Iterator<Item = char>, length: usize) -> String {
    let kept = printable(text.by_ref().take(length));
    if text.next().is_some() { kept + "…" } else { kept }
}

/// Replaces each control character with a single printable one, so that columns stay aligned.
fn printable(text: impl Iterator<Item = char>) -> String {
    text.map(|character| match character {
        '\t' | '\n' => ' ',
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    })
    .collect()
}
