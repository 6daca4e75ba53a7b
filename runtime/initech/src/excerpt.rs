//! Texts cut to fit a reply.

use specsmith_terminal::Line;

/// The size limit of a peek or patrol reply. Claude Code refuses a reply of more than 25,000
/// tokens.
pub const REPLY_BYTES: usize = 40_000;
/// The size limit of the `diff` command's output.
pub const DIFF_BYTES: usize = 1 << 20;
pub const CUT_NOTE: &str = "[Cut to fit";
const PREVIEW_CHARACTERS: usize = 80;

/// Joins `lines` and keeps at most the last `budget` bytes, with a note at the top if anything was
/// cut. `earlier` is the number of bytes that the caller has already left out.
pub fn tail(lines: &[Line], earlier: usize, budget: usize) -> String {
    let text = lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    if text.len() <= budget {
        return text;
    }
    let (cut, kept) = text.split_at(text.ceil_char_boundary(text.len() - budget));
    let kept = match kept.split_once('\n') {
        Some((_, whole_lines)) if !cut.ends_with('\n') => whole_lines,
        _ => kept,
    };
    let left_out = earlier + text.len() - kept.len();
    format!("{CUT_NOTE}: the first {left_out} bytes are left out.]\n{kept}")
}

/// The start of a message, long enough to recognise it.
pub fn preview(message: &str) -> String {
    match message.char_indices().nth(PREVIEW_CHARACTERS) {
        Some((end, _)) => format!("{}…", &message[..end]),
        None => message.to_owned(),
    }
}

/// As in "1 timer" and "2 timers".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::{Line, tail};

    #[test]
    fn a_tail_keeps_whole_lines_or_else_whole_characters() {
        let lines = ["one", "two", "日本"].map(|text| Line { number: 1, text: text.into() });
        let cut =
            |bytes, rest| format!("[Cut to fit: the first {bytes} bytes are left out.]\n{rest}");
        assert_eq!(tail(&lines, 0, 14), "one\ntwo\n日本");
        assert_eq!(tail(&lines, 0, 10), cut(4, "two\n日本"));
        assert_eq!(tail(&lines, 0, 9), cut(8, "日本"));
        assert_eq!(tail(&lines, 100, 4), cut(111, "本"));
    }
}
