//! The regular expressions that callers write.

use regex::{Regex, RegexBuilder};
use specsmith_mcp::Result;

use crate::api::ErrorCode;
use crate::budget;

/// Compiles the value of `parameter`. `^` and `$` match at the ends of each line.
pub fn compile(parameter: &str, pattern: &str, ignore_case: bool) -> Result<Regex> {
    let built = RegexBuilder::new(pattern).multi_line(true).case_insensitive(ignore_case).build();
    built.map_err(|error| {
        // Only the error's last line is kept, because the others repeat the pattern.
        let report = error.to_string();
        let reason = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        ErrorCode::InvalidPattern.error(format!(
            "{parameter} is not a valid regex ({}). Put a backslash before a character such as \
             ( [ or * to match it literally.",
            budget::abridged(reason, 200)
        ))
    })
}
