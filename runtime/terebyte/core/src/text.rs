//! A file's text: its encoding, its line ends, and three-way merges of it.

mod encoding;
mod lines;
#[cfg(test)]
mod properties;

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use terebyte_documents::Kind;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

pub use self::encoding::{
    Charset, Decoded, Encoding, NotText, Unencodable, charset, decode, decode_as,
};
pub use self::lines::{Overlap, diff};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unmergeable {
    Overlap(Overlap),
    NotText(NotText),
}

/// The text with its accents composed (NFC), as keyboards type them. macOS often stores them
/// decomposed.
pub fn composed(text: &str) -> Cow<'_, str> {
    match text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        true => Cow::Borrowed(text),
        false => Cow::Owned(text.nfc().collect()),
    }
}

/// Whether the text has line ends, and all of them are CRLF.
pub fn has_only_crlf(text: &str) -> bool {
    let ends = text.matches('\n').count();
    ends > 0 && ends == text.matches("\r\n").count()
}

/// The line end that most lines have, if there is any.
pub fn usual_line_end(text: &str) -> Option<&'static str> {
    let (all, crlf) = (text.matches('\n').count(), text.matches("\r\n").count());
    (all > 0).then_some(if crlf * 2 > all { "\r\n" } else { "\n" })
}

pub fn with_line_end(text: &str, end: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', end)
}

/// `new` with the line ends of `old`. Where those are mixed, each line that stays keeps its own.
pub fn with_line_ends_of(old: &str, new: &str) -> String {
    if !old.contains('\r') && !new.contains('\r') {
        return new.to_owned();
    }
    let Some(usual) = usual_line_end(old) else { return new.to_owned() };
    if !is_mixed(old) {
        return with_line_end(new, usual);
    }
    // If the new text mixes line ends too, its writer chose them on purpose.
    if is_mixed(new) {
        return new.to_owned();
    }
    let mut ends: HashMap<_, VecDeque<_>> = HashMap::new();
    for (line, whole) in old.lines().zip(old.split_inclusive('\n')) {
        ends.entry(line)
            .or_default()
            .extend(Some(&whole[line.len()..]).filter(|end| !end.is_empty()));
    }
    let mut result = String::with_capacity(new.len());
    for (line, whole) in new.lines().zip(new.split_inclusive('\n')) {
        result += line;
        if whole.ends_with('\n') {
            result += ends.get_mut(line).and_then(VecDeque::pop_front).unwrap_or(usual);
        }
    }
    result
}

fn is_mixed(text: &str) -> bool {
    text.contains("\r\n") && !has_only_crlf(text)
}

/// Applies both sides' changes to `base`, line by line. Converting a whole file between LF and CRLF
/// counts as one change, which overlaps with no other.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, Overlap> {
    let sides = [base, ours, theirs];
    if sides.into_iter().any(is_mixed) {
        return lines::merge(sides);
    }
    let [base, ours, theirs] = sides.map(|text| text.replace("\r\n", "\n"));
    let merged = lines::merge([&base, &ours, &theirs])?;
    Ok(if changed(sides.map(has_only_crlf)) { merged.replace('\n', "\r\n") } else { merged })
}

/// [`merge`] for whole files. They need to be text only if both sides changed them.
pub fn merge_files(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Unmergeable> {
    if ours == base || theirs == base || ours == theirs {
        return Ok(changed([base, ours, theirs]).to_vec());
    }
    // A PDF or an RTF file can be valid UTF-8, but merging its lines would corrupt it.
    let read = |bytes| match Kind::by_content(bytes) {
        Some(_) => Err(Unmergeable::NotText(NotText::Document)),
        None => decode(bytes).map_err(Unmergeable::NotText),
    };
    let (base, ours, theirs) = (read(base)?, read(ours)?, read(theirs)?);
    let merged = merge(&base.text, &ours.text, &theirs.text).map_err(Unmergeable::Overlap)?;
    let encoding = changed([base.encoding, ours.encoding, theirs.encoding]);
    Ok(encoding.encode(&merged).expect("UTF-8 and UTF-16 hold every character"))
}

/// The value of the side that changed it.
fn changed<T: PartialEq>([base, ours, theirs]: [T; 3]) -> T {
    if ours == base { theirs } else { ours }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separate_changes_merge_and_overlapping_ones_do_not() {
        for (base, ours, theirs, merged) in [
            ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", Some("A\nb\nC\n")),
            ("a\nb\nc", "A\nb\nc", "a\nb\nC", Some("A\nb\nC")),
            ("a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "a\r\nb\r\nC\r\n", Some("A\r\nb\r\nC\r\n")),
            ("a\nb\nc\n", "A\nb\nc\n", "a\r\nb\r\nC\r\n", Some("A\r\nb\r\nC\r\n")),
            ("a\r\nb\nc\n", "A\r\nb\nc\n", "a\r\nb\nC\n", Some("A\r\nb\nC\n")),
            ("a\n", "b\n", "b\n", Some("b\n")),
            ("a\n", "b\n", "c\n", None),
            ("", "b\n", "c\n", None),
        ] {
            assert_eq!(merge(base, ours, theirs).ok().as_deref(), merged, "{ours:?} {theirs:?}");
        }
    }

    #[test]
    fn files_keep_their_encoding_and_binary_ones_merge_only_if_one_side_is_unchanged() {
        let wide = |text| Encoding::new(Some(encoding_rs::UTF_16LE)).encode(text).unwrap();
        let merged = merge_files(&wide("a\nb\nc\n"), &wide("A\nb\nc\n"), &wide("a\nb\nC\n"));
        assert_eq!(merged, Ok(wide("A\nb\nC\n")));
        assert_eq!(merge_files(b"\0a", b"\0a", b"\0b"), Ok(b"\0b".to_vec()));
        let refused = merge_files(b"\0a", b"\0b", b"\0c");
        assert_eq!(refused, Err(Unmergeable::NotText(NotText::ZeroBytes)));
        let pdf = |lines| format!("%PDF-1.4\n1 0 obj\n{lines}").into_bytes();
        let refused = merge_files(&pdf("a\nb\nc\n"), &pdf("A\nb\nc\n"), &pdf("a\nb\nC\n"));
        assert_eq!(refused, Err(Unmergeable::NotText(NotText::Document)));
    }

    #[test]
    fn a_new_text_takes_the_old_ones_line_ends() {
        for (old, new, expected) in [
            ("a\r\nb\r\n", "a\nc\nd", "a\r\nc\r\nd"),
            ("a\nb\n", "a\r\nc\r\n", "a\nc\n"),
            ("a\r\nb\nc\r\nd", "b\nx\nd\nc\n", "b\nx\r\nd\r\nc\r\n"),
            ("a\r\nb\n", "a\nb\r\n", "a\nb\r\n"),
            ("a", "a\r\nb\n", "a\r\nb\n"),
        ] {
            assert_eq!(with_line_ends_of(old, new), expected, "{old:?} {new:?}");
        }
    }
}
