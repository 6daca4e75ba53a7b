//! A literal replacement that keeps a file's line ends.

const LINES_NAMED: usize = 10;

#[derive(Debug, PartialEq)]
pub enum Mismatch {
    Absent,
    /// The first lines that it is found on, and how often in all.
    Several {
        lines: Vec<usize>,
        count: usize,
    },
}

/// Replaces `old`, whose line ends match either kind, and says how often it did.
pub fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<(String, usize), Mismatch> {
    let plain = text.replace("\r\n", "\n");
    let old = old.replace("\r\n", "\n");
    let first = plain.find(&old).ok_or(Mismatch::Absent)?;
    let count = plain.matches(&old).count();
    // "aa" is in "aaa" twice, which a count of whole matches misses.
    if !all && plain.rfind(&old) != Some(first) {
        let line_of = |(at, _)| plain[..at].matches('\n').count() + 1;
        let mut lines: Vec<_> = plain.match_indices(&old).take(LINES_NAMED).map(line_of).collect();
        lines.dedup();
        return Err(Mismatch::Several { lines, count: count.max(2) });
    }

    let new = match usual_line_end(text) {
        Some(end) => new.replace("\r\n", "\n").replace('\n', end),
        None => new.to_owned(),
    };
    let mut returns = text.match_indices("\r\n").peekable();
    let mut dropped = 0;
    let mut offset_in_text = |offset: usize| {
        while returns.next_if(|(at, _)| at - dropped < offset).is_some() {
            dropped += 1;
        }
        offset + dropped
    };
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, _) in plain.match_indices(&old) {
        result += &text[copied..offset_in_text(at)];
        result += &new;
        copied = offset_in_text(at + old.len());
    }
    Ok((result + &text[copied..], count))
}

fn usual_line_end(text: &str) -> Option<&'static str> {
    let (all, crlf) = (text.matches('\n').count(), text.matches("\r\n").count());
    (all > 0).then_some(if crlf * 2 > all { "\r\n" } else { "\n" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_match_changes() {
        for (text, old, new, expected) in [
            ("a\r\nb\r\n", "a\r\nb", "a\r\nc", "a\r\nc\r\n"),
            ("a\r\nb\r\n", "\nb\n", "\n", "a\r\n"),
            ("a\r\nb\r\n", "a", "x\ny", "x\r\ny\r\nb\r\n"),
            ("a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"),
            ("a\r\nü\nc\r\nd\n", "c", "C", "a\r\nü\nC\r\nd\n"),
            ("a", "a", "x\r\ny", "x\r\ny"),
        ] {
            assert_eq!(replace(text, old, new, false), Ok((expected.into(), 1)), "{text:?}");
        }
        assert_eq!(replace("a\r\na\r\n", "a\n", "b\n", true), Ok(("b\r\nb\r\n".into(), 2)));
    }

    #[test]
    fn matches_that_overlap_are_several() {
        let several = Mismatch::Several { lines: vec![2], count: 2 };
        assert_eq!(replace("\naaa", "aa", "b", false), Err(several));
    }
}
