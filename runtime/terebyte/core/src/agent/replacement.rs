//! A literal replacement that keeps a file's line ends and the form of its accents.

use std::iter;
use std::ops::Range;

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc, is_nfc_quick, is_nfd};

use crate::text::{usual_line_end, with_line_end};

const MAX_LISTED_LINES: usize = 10;

#[derive(Debug, PartialEq)]
pub enum Mismatch {
    Absent,
    /// The numbers of the first lines that have a match, and the total number of matches.
    Several {
        lines: Vec<usize>,
        count: usize,
    },
}

/// A text normalized for matching: CRLF becomes LF and, optionally, accents are composed (NFC).
struct Normalized {
    text: String,
    /// For each piece that differs from the original: its range in `text`, and the offset at which
    /// it ends in the original.
    changes: Vec<(Range<usize>, usize)>,
}

/// Replaces `old` with `new`, and returns the result and the number of replacements. LF matches
/// CRLF, and composed accents match decomposed ones.
pub fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<(String, usize), Mismatch> {
    // Try again without composing, because a combining accent on its own cannot be found in
    // composed text.
    let found = [true, false].into_iter().find_map(|composes| {
        let (plain, old) = (Normalized::of(text, composes), Normalized::of(old, composes).text);
        let matches_found = plain.text.match_indices(&old);
        let matches_found: Vec<_> =
            matches_found.filter_map(|(at, _)| plain.original(at..at + old.len())).collect();
        // Search from the end too, to detect overlapping matches such as "aa" in "aaa".
        let last = plain.text.rfind(&old).and_then(|at| plain.original(at..at + old.len()));
        (!matches_found.is_empty()).then_some((matches_found, last))
    });
    let (matches_found, last) = found.ok_or(Mismatch::Absent)?;
    if !all && (matches_found.len() > 1 || last.is_some_and(|last| last != matches_found[0])) {
        let line_of = |range: &Range<usize>| text[..range.start].matches('\n').count() + 1;
        let mut lines: Vec<_> = matches_found.iter().take(MAX_LISTED_LINES).map(line_of).collect();
        lines.dedup();
        return Err(Mismatch::Several { lines, count: matches_found.len().max(2) });
    }

    let new = usual_line_end(text).map_or_else(|| new.to_owned(), |end| with_line_end(new, end));
    let decomposed: String = new.nfd().collect();
    let (mut result, mut copied, is_typed_composed) =
        (String::with_capacity(text.len()), 0, is_nfc(old));
    for range in &matches_found {
        let matched = &text[range.clone()];
        let stays_decomposed = is_typed_composed && is_nfd(matched) && !is_nfc(matched);
        result += &text[copied..range.start];
        result += if stays_decomposed { &decomposed } else { &new };
        copied = range.end;
    }
    Ok((result + &text[copied..], matches_found.len()))
}

/// How often [`replace`] could find `old`, at most.
pub fn count_matches(text: &str, old: &str) -> usize {
    let count = |composes| {
        Normalized::of(text, composes).text.matches(&Normalized::of(old, composes).text).count()
    };
    count(true).max(count(false))
}

impl Normalized {
    fn of(original: &str, composes: bool) -> Self {
        if original.is_ascii() && !original.contains('\r') {
            return Self { text: original.to_owned(), changes: Vec::new() };
        }
        let composes = composes && !original.is_ascii();
        let (mut text, mut changes) = (String::with_capacity(original.len()), Vec::new());
        let mut start = 0;
        let starts_piece = |(at, letter): &(usize, char)| match letter {
            '\n' => !original[..*at].ends_with('\r'),
            _ => !composes || letter.is_ascii() || starts_letter(*letter),
        };
        let starts = original.char_indices().filter(starts_piece).map(|(at, _)| at);
        for end in starts.chain([original.len()]) {
            let (piece, before) = (&original[start..end], text.len());
            let rest =
                piece.strip_prefix('\r').filter(|rest| rest.starts_with('\n')).unwrap_or(piece);
            match composes && !rest.is_ascii() {
                true => text.extend(rest.nfc()),
                false => text += rest,
            }
            if text[before..] != *piece {
                changes.push((before..text.len(), end));
            }
            start = end;
        }
        Self { text, changes }
    }

    /// Maps a range back to the original text. Returns `None` if it begins or ends inside a piece
    /// that was changed.
    fn original(&self, range: Range<usize>) -> Option<Range<usize>> {
        let offset = |offset: usize| {
            let passed = self.changes.partition_point(|(here, _)| here.start < offset);
            match self.changes[..passed].last() {
                Some((here, end)) => Some(end + offset.checked_sub(here.end)?),
                None => Some(offset),
            }
        };
        Some(offset(range.start)?..offset(range.end)?)
    }
}

/// Whether composing never joins this character to the one before it.
fn starts_letter(letter: char) -> bool {
    canonical_combining_class(letter) == 0
        && is_nfc_quick(iter::once(letter)) != IsNormalized::Maybe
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
            (
                "e\u{301}\r\ncafe\u{301} pre\u{302}t",
                "café",
                "thé",
                "e\u{301}\r\nthe\u{301} pre\u{302}t",
            ),
            ("un café", "cafe\u{301}", "thé", "un thé"),
            ("cafe\u{301} cafe", "cafe", "bar", "cafe\u{301} bar"),
            ("cafe\u{301}", "cafe\u{301}", "café", "café"),
            ("cafe\u{301}", "\u{301}", "", "cafe"),
            ("\u{1112}\u{1161}\u{11ab}!", "한!", "ok", "ok"),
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

    #[test]
    fn both_forms_of_an_accent_count_as_matches() {
        let several = Mismatch::Several { lines: vec![1, 2], count: 2 };
        assert_eq!(replace("é\ne\u{301}", "é", "x", false), Err(several));
    }
}
