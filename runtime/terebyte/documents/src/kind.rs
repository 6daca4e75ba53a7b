//! Recognises documents and pictures by name or signature, without parsing them.

/// A kind of file that is not plain text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A PDF, an office file or a zip archive.
    Document,
    /// An `.eml` file. It has no signature, so only its name shows what it is.
    Mail,
    Picture,
}

const DOCUMENT_EXTENSIONS: &[&str] = &[
    "doc", "docm", "docx", "dotx", "epub", "numbers", "odg", "odp", "ods", "odt", "pages", "pdf",
    "potx", "pps", "ppsx", "ppt", "pptm", "pptx", "rtf", "xls", "xlsb", "xlsm", "xlsx", "xltx",
    "zip",
];
const PICTURE_EXTENSIONS: &[&str] =
    &["avif", "bmp", "gif", "heic", "heif", "jpeg", "jpg", "png", "tif", "tiff", "webp"];
pub(crate) const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
/// PDF readers accept this many bytes of other data before the signature.
const MAX_PDF_PREAMBLE: usize = 1024;

impl Kind {
    /// What a file of this name is expected to be.
    pub fn by_name(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        let is_in = |all: &[&str]| all.iter().any(|each| each.eq_ignore_ascii_case(extension));
        let kinds = [
            (DOCUMENT_EXTENSIONS, Self::Document),
            (PICTURE_EXTENSIONS, Self::Picture),
            (&["eml"], Self::Mail),
        ];
        kinds.into_iter().find(|(extensions, _)| is_in(extensions)).map(|(_, kind)| kind)
    }

    /// What the bytes are. A text that merely begins like a signature is not mistaken for one.
    pub fn by_content(bytes: &[u8]) -> Option<Self> {
        let is_binary = || bytes.contains(&0);
        match bytes {
            [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] => Some(Self::Picture),
            [b'G', b'I', b'F', b'8', ..]
            | [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..]
            | [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..]
            | [b'I', b'I', b'*', 0, ..]
            | [b'M', b'M', 0, b'*', ..]
            | [_, _, _, _, b'f', b't', b'y', b'p', b'h', b'e', b'i', ..]
            | [_, _, _, _, b'f', b't', b'y', b'p', b'a', b'v', b'i', b'f', ..] => {
                is_binary().then_some(Self::Picture)
            }
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Document),
            _ if bytes.starts_with(b"%PDF-") => holds(bytes, b" obj").then_some(Self::Document),
            _ => [COMPOUND_FILE_SIGNATURE, b"{\\rtf"]
                .iter()
                .any(|signature| bytes.starts_with(signature))
                .then_some(Self::Document),
        }
    }

    /// How to read a file. The content decides, since files are often given the wrong extension.
    pub fn of(name: &str, bytes: &[u8]) -> Option<Self> {
        let start = &bytes[..bytes.len().min(MAX_PDF_PREAMBLE)];
        Self::by_content(bytes).or_else(|| match Self::by_name(name)? {
            Self::Mail if !bytes.is_empty() => Some(Self::Mail),
            Self::Document if holds(start, b"%PDF-") => Some(Self::Document),
            _ => None,
        })
    }

    /// Such as "a picture".
    pub fn noun(self) -> &'static str {
        match self {
            Self::Document => "a document",
            Self::Mail => "an email",
            Self::Picture => "a picture",
        }
    }
}

fn holds(bytes: &[u8], wanted: &[u8]) -> bool {
    bytes.windows(wanted.len()).any(|window| window == wanted)
}
