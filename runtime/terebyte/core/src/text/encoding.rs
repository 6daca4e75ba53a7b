//! A file's bytes as text and back, without loss and without guessing.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use serde::{Deserialize, Serialize};

/// A character encoding that a caller named.
pub type Charset = &'static encoding_rs::Encoding;

const BOM: &str = "\u{feff}";

/// A file's text without its BOM, and how to turn it into bytes again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub text: String,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    pub charset: Charset,
    pub has_bom: bool,
}

/// Why a file is not text. It displays as a clause, to follow "because" or a colon.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum NotText {
    #[error("it contains NUL bytes, as binary files and UTF-16 without a BOM do")]
    ZeroBytes,
    #[error("it is not valid {0}, so it is binary or in another encoding")]
    Invalid(String),
    #[error("its BOM says that it is {0}, not the encoding that was given")]
    OtherBom(String),
    #[error("it is a document or a picture")]
    Document,
}

/// The character set cannot represent one of the text's characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} cannot hold “{letter}” (U+{:04X})", charset.name(), u32::from(*letter))]
pub struct Unencodable {
    letter: char,
    charset: Charset,
}

/// The encoding that an `encoding` parameter names, by the labels that browsers know.
pub fn charset(label: Option<&str>) -> specsmith_mcp::Result<Option<Charset>> {
    let find = |label: &str| {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            specsmith_mcp::Error::invalid_arguments(format!(
                "{label:?} is not a known encoding. Give a name such as windows-1252, iso-8859-2, \
                 macintosh, shift_jis, gbk, euc-kr or utf-16le."
            ))
        })
    };
    label.map(find).transpose()
}

/// Reads UTF-8, or UTF-16 with a BOM.
pub fn decode(bytes: &[u8]) -> Result<Decoded, NotText> {
    decode_as(bytes, None)
}

/// Like [`decode`], in `charset` if one is given.
pub fn decode_as(bytes: &[u8], charset: Option<Charset>) -> Result<Decoded, NotText> {
    let (charset, bom_length) = match (encoding_rs::Encoding::for_bom(bytes), charset) {
        (Some((marked, _)), Some(given)) if marked != given => {
            return Err(NotText::OtherBom(marked.name().to_owned()));
        }
        (Some(marked), _) => marked,
        (None, given) => (given.unwrap_or(UTF_8), 0),
    };
    match charset.decode_without_bom_handling_and_without_replacement(&bytes[bom_length..]) {
        Some(text) if text.contains('\0') => Err(NotText::ZeroBytes),
        Some(text) => {
            let encoding = Encoding { charset, has_bom: bom_length > 0 };
            Ok(Decoded { text: text.into_owned(), encoding })
        }
        None if charset.is_ascii_compatible() && bytes.contains(&0) => Err(NotText::ZeroBytes),
        None => Err(NotText::Invalid(charset.name().to_owned())),
    }
}

impl Encoding {
    /// For a new file. Other programs recognise UTF-16 only by its BOM, so that always has one.
    pub fn new(charset: Option<Charset>) -> Self {
        let charset = charset.unwrap_or(UTF_8);
        Self { charset, has_bom: charset == UTF_16LE || charset == UTF_16BE }
    }

    /// With a BOM, if this is UTF-8.
    pub fn with_utf8_bom(self) -> Self {
        Self { has_bom: self.has_bom || self.charset == UTF_8, ..self }
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, Unencodable> {
        let (charset, bom) = (self.charset, if self.has_bom { BOM } else { "" });
        // encoding_rs writes no UTF-16.
        let units = || bom.encode_utf16().chain(text.encode_utf16());
        if charset == UTF_8 {
            return Ok([bom, text].concat().into_bytes());
        } else if charset == UTF_16LE {
            return Ok(units().flat_map(u16::to_le_bytes).collect());
        } else if charset == UTF_16BE {
            return Ok(units().flat_map(u16::to_be_bytes).collect());
        }
        // Some encoders substitute silently, as Shift_JIS does with ¥, so the result is read back.
        let (bytes, ..) = charset.encode(text);
        let (read_back, _) = charset.decode_without_bom_handling(&bytes);
        let mut read_back = read_back.chars();
        let mut letters = text.chars();
        match letters.find(|letter| read_back.next() != Some(*letter)) {
            Some(letter) => Err(Unencodable { letter, charset }),
            None => Ok(bytes.to_vec()),
        }
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1252};

    use super::*;

    #[test]
    fn each_encoding_comes_back_as_the_same_bytes() {
        let files: [(&[u8], _); 6] = [
            (b"\xC3\xBC\r\n", None),
            (b"\xEF\xBB\xBF\xC3\xBC\r\n", None),
            (b"\xFF\xFE\xFC\0\r\0\n\0", None),
            (b"\xFE\xFF\0\xFC\0\r\0\n", None),
            (b"\xFC\0\r\0\n\0", Some(UTF_16LE)),
            (b"\xFC\r\n", Some(WINDOWS_1252)),
        ];
        for (bytes, charset) in files {
            let Decoded { text, encoding } = decode_as(bytes, charset).unwrap();
            assert_eq!(text, "ü\r\n");
            assert_eq!(encoding.encode(&text).unwrap(), bytes);
        }
    }

    #[test]
    fn a_file_that_is_not_text_is_reported_with_the_cause() {
        assert_eq!(decode(b"caf\xE9"), Err(NotText::Invalid("UTF-8".into())));
        assert_eq!(decode(b"a\0b\0"), Err(NotText::ZeroBytes));
        assert_eq!(decode(b"\xFF\xFEa"), Err(NotText::Invalid("UTF-16LE".into())));
        assert_eq!(decode(b"\xFF\xFE\0\xD8"), Err(NotText::Invalid("UTF-16LE".into())));
        let marked = decode_as(b"\xEF\xBB\xBFa", Some(WINDOWS_1252));
        assert_eq!(marked, Err(NotText::OtherBom("UTF-8".into())));
    }

    #[test]
    fn a_character_that_would_change_is_named() {
        for (charset, text, letter) in [(WINDOWS_1252, "a顧", '顧'), (SHIFT_JIS, "顧¥5", '¥')]
        {
            let refused = Encoding::new(Some(charset)).encode(text);
            assert_eq!(refused, Err(Unencodable { letter, charset }));
        }
    }
}
