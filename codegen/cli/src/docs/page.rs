//! A page of Markdown, written by a person or from a spec.

use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// The characters that would end a link, or start its query, fragment or scheme.
const RESERVED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'#')
    .add(b'%')
    .add(b'(')
    .add(b')')
    .add(b':')
    .add(b'<')
    .add(b'?')
    .add(b'\\');

pub struct Page {
    /// Relative to the docs folder, such as `reference/notes/add_note.md`.
    pub path: String,
    pub title: String,
    pub markdown: String,
}

impl Page {
    pub fn html_path(&self) -> String {
        html_path(&self.path)
    }

    /// The link to its HTML, from the top of the site.
    pub fn url(&self) -> String {
        encode(&self.html_path())
    }
}

/// Percent-encodes a path for use in a link.
pub fn encode(path: &str) -> String {
    utf8_percent_encode(path, RESERVED).to_string()
}

/// The path of the HTML file for the Markdown page at `path`.
pub fn html_path(path: &str) -> String {
    let path = Path::new(path);
    let is_index = path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    let html =
        if is_index { path.with_file_name("index.html") } else { path.with_extension("html") };
    html.to_string_lossy().into_owned()
}
