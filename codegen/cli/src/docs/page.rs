//! A page of Markdown, written by a person or from a spec.

use std::path::Path;

pub struct Page {
    /// From the top of the docs, such as `reference/notes/add_note.md`.
    pub path: String,
    pub title: String,
    pub markdown: String,
}

impl Page {
    pub fn url(&self) -> String {
        url(&self.path)
    }
}

/// Where the site has the page at `path`.
pub fn url(path: &str) -> String {
    let path = Path::new(path);
    let is_index = path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    let url =
        if is_index { path.with_file_name("index.html") } else { path.with_extension("html") };
    url.to_string_lossy().into_owned()
}
