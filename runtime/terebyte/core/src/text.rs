//! A file's bytes as text and back without loss, and three-way merges of it.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

/// A file's text without its BOM, and how to turn it into the same bytes again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub text: String,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16LittleEndian,
    Utf16BigEndian,
}

/// Why a file is not text. It displays as a clause, to follow "because" or a colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("it holds zero bytes, as binary files and UTF-16 without a BOM do")]
    ZeroBytes,
    #[error("byte {offset} is not valid UTF-8, so it is binary or in another encoding")]
    BrokenUtf8 { offset: usize },
    #[error("it begins with a UTF-16 BOM but is not valid UTF-16")]
    BrokenUtf16,
}

/// Both sides changed the same lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    /// The merged text, with conflict markers around each overlap.
    pub marked: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unmergeable {
    Overlap(Overlap),
    NotText(NotText),
}

/// Reads UTF-8, or UTF-16 with a BOM.
pub fn decode(bytes: &[u8]) -> Result<Decoded, NotText> {
    let (text, encoding) = match bytes {
        [0xFF, 0xFE, rest @ ..] => (utf16(rest, u16::from_le_bytes)?, Encoding::Utf16LittleEndian),
        [0xFE, 0xFF, rest @ ..] => (utf16(rest, u16::from_be_bytes)?, Encoding::Utf16BigEndian),
        _ => {
            let text = str::from_utf8(bytes)
                .map_err(|error| NotText::BrokenUtf8 { offset: error.valid_up_to() })?;
            match text.strip_prefix('\u{feff}') {
                Some(rest) => (rest.to_owned(), Encoding::Utf8WithBom),
                None => (text.to_owned(), Encoding::Utf8),
            }
        }
    };
    if text.contains('\0') { Err(NotText::ZeroBytes) } else { Ok(Decoded { text, encoding }) }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, NotText> {
    let (pairs, []) = bytes.as_chunks() else { return Err(NotText::BrokenUtf16) };
    let text: Result<_, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map_err(|_| NotText::BrokenUtf16)
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => [UTF8_BOM, text.as_bytes()].concat(),
            Self::Utf16LittleEndian => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16BigEndian => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// The text with its accents composed (NFC), as keyboards type them. macOS often stores them apart.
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
    let Some(usual) = usual_line_end(old) else { return new.to_owned() };
    if !is_mixed(old) {
        return with_line_end(new, usual);
    }
    // Its writer has taken the same care.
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
        return merge_lines(sides);
    }
    let [base, ours, theirs] = sides.map(|text| text.replace("\r\n", "\n"));
    let merged = merge_lines([&base, &ours, &theirs])?;
    Ok(if changed(sides.map(has_only_crlf)) { merged.replace('\n', "\r\n") } else { merged })
}

fn merge_lines([base, ours, theirs]: [&str; 3]) -> Result<String, Overlap> {
    diffy::merge(base, ours, theirs).map_err(|marked| Overlap { marked })
}

/// [`merge`] for whole files. They need to be text only if both sides changed them.
pub fn merge_files(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Unmergeable> {
    if ours == base || theirs == base || ours == theirs {
        return Ok(changed([base, ours, theirs]).to_vec());
    }
    let read = |bytes| decode(bytes).map_err(Unmergeable::NotText);
    let (base, ours, theirs) = (read(base)?, read(ours)?, read(theirs)?);
    let merged = merge(&base.text, &ours.text, &theirs.text).map_err(Unmergeable::Overlap)?;
    Ok(changed([base.encoding, ours.encoding, theirs.encoding]).encode(&merged))
}

/// The value of the side that changed it.
fn changed<T: PartialEq>([base, ours, theirs]: [T; 3]) -> T {
    if ours == base { theirs } else { ours }
}

/// The hunks of a unified diff, without its two header lines.
pub fn diff(old: &str, new: &str) -> String {
    diffy::create_patch(old, new).to_string().split_inclusive('\n').skip(2).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_comes_back_as_the_same_bytes() {
        let files: [&[u8]; 4] = [
            b"\xC3\xBC\r\n",
            b"\xEF\xBB\xBF\xC3\xBC\r\n",
            b"\xFF\xFE\xFC\0\r\0\n\0",
            b"\xFE\xFF\0\xFC\0\r\0\n",
        ];
        for bytes in files {
            let Decoded { text, encoding } = decode(bytes).unwrap();
            assert_eq!(text, "ü\r\n");
            assert_eq!(encoding.encode(&text), bytes);
        }
    }

    #[test]
    fn what_is_not_text_is_told_by_its_cause() {
        assert_eq!(decode(b"caf\xE9"), Err(NotText::BrokenUtf8 { offset: 3 }));
        assert_eq!(decode(b"a\0b\0"), Err(NotText::ZeroBytes));
        assert_eq!(decode(b"\xFF\xFEa"), Err(NotText::BrokenUtf16));
        assert_eq!(decode(b"\xFF\xFE\0\xD8"), Err(NotText::BrokenUtf16));
    }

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
        let wide = |text| Encoding::Utf16LittleEndian.encode(text);
        let merged = merge_files(&wide("a\nb\nc\n"), &wide("A\nb\nc\n"), &wide("a\nb\nC\n"));
        assert_eq!(merged, Ok(wide("A\nb\nC\n")));
        assert_eq!(merge_files(b"\0a", b"\0a", b"\0b"), Ok(b"\0b".to_vec()));
        let refused = merge_files(b"\0a", b"\0b", b"\0c");
        assert_eq!(refused, Err(Unmergeable::NotText(NotText::ZeroBytes)));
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

    #[test]
    fn a_diff_has_only_hunks() {
        assert_eq!(diff("a\nb\n", "a\nc\n"), "@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
    }
}
