//! Escapes text for the window, and wraps or cuts it to a width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Control characters, and those that reorder a line, are shown as escapes.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Printable lines of at most `width` cells, broken between words where possible.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for line in text.lines().map(printable) {
        let mut rest = line.as_str();
        loop {
            let mut end = fitting(rest, width);
            if end < rest.len() && !rest[end..].starts_with(' ') {
                end = rest[..end].rfind(' ').filter(|&space| space > 0).unwrap_or(end);
            }
            rows.push(rest[..end].to_owned());
            rest = rest[end..].trim_start();
            if rest.is_empty() {
                break;
            }
        }
    }
    rows
}

/// Printable, and cut with an ellipsis to `width` cells.
pub fn shorten(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text;
    }
    format!("{}…", &text[..fitting(&text, width.saturating_sub(1))])
}

/// A shell command on lines of at most `width` cells, which a shell reads as the same words.
pub fn fold_command(command: &str, width: usize) -> Vec<String> {
    let (mut rows, mut row) = (Vec::new(), String::new());
    for word in shell_words(command) {
        if !row.is_empty() {
            let fits = row.width() + 1 + word.width() + 2 <= width;
            if fits {
                row.push(' ');
            } else {
                rows.push(std::mem::replace(&mut row, "  ".into()) + " \\");
            }
        }
        // An indent would become part of the word, so a line that continues a word has none.
        let mut quoting = Quoting::default();
        for c in word.chars() {
            let is_full = row.width() + c.width().unwrap_or(0) + 2 + usize::from(c == '\\') > width;
            if is_full && !quoting.is_escaped && !row.trim().is_empty() {
                // Between single quotes, a backslash would be part of the word.
                let quote = if quoting.open == Some('\'') { "'" } else { "" };
                rows.push(std::mem::replace(&mut row, quote.into()) + quote + "\\");
            }
            row.push(c);
            quoting.read(c);
        }
    }
    rows.push(row);
    rows
}

/// Splits a command into its words, and keeps their quotes.
fn shell_words(command: &str) -> impl Iterator<Item = &str> {
    let mut quoting = Quoting::default();
    command.split(move |c| {
        let parts_words = c == ' ' && quoting.open.is_none() && !quoting.is_escaped;
        quoting.read(c);
        parts_words
    })
}

#[derive(Default)]
struct Quoting {
    open: Option<char>,
    is_escaped: bool,
}

impl Quoting {
    fn read(&mut self, c: char) {
        match (self.open, c) {
            _ if self.is_escaped => self.is_escaped = false,
            (Some(open), _) if open == c => self.open = None,
            (None | Some('"'), '\\') => self.is_escaped = true,
            (None, '\'' | '"') => self.open = Some(c),
            _ => {}
        }
    }
}

/// How many bytes of `text` fit in `width` cells. The first character is always included.
fn fitting(text: &str, width: usize) -> usize {
    let mut used = 0;
    let first_over = text.char_indices().find(|&(at, c)| {
        used += c.width().unwrap_or(0);
        used > width && at > 0
    });
    first_over.map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_folded_command_gives_a_shell_the_same_words_at_any_width() {
        let command =
            r#"printf '<%s>' -H 'Bearer  a b '\''世界\' "it's \"\$x\\" -d '{"id":1}' a\ b"#;
        let run = |script: &str| Command::new("bash").args(["-c", script]).output().unwrap().stdout;
        let expected = r#"<-H><Bearer  a b '世界\><it's "$x\><-d><{"id":1}><a b>"#;
        for width in 8..=80 {
            let rows = fold_command(command, width);
            assert!(rows.iter().all(|row| row.width() <= width), "{rows:#?}");
            assert_eq!(String::from_utf8_lossy(&run(&rows.join("\n"))), expected, "{rows:#?}");
        }
    }

    #[test]
    fn text_is_escaped_wrapped_and_cut() {
        assert_eq!(wrap("one two\nthreefold \x07", 7), ["one two", "threefo", "ld", "\\u{7}"]);
        assert_eq!(shorten("a\x1b[2J世界", 12), "a\\u{1b}[2J…");
    }
}
