//! The hand-written pages and their images.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::html;
use super::page::Page;
use super::sources::{entries, file_name, has_extension};
use crate::failure::{Failure, Result};

#[derive(Default)]
pub struct Manual {
    pub index: Option<Page>,
    /// In the order that the index links to them, and the others after those.
    pub pages: Vec<Page>,
    /// Each image's path, relative to the docs folder, and its bytes.
    pub images: Vec<(String, Vec<u8>)>,
}

impl Manual {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut manual = Self::default();
        for file in entries(folder)?.iter().filter(|file| has_extension(file, "md")) {
            let page = read_page(file)?;
            if page.html_path() != "index.html" {
                manual.pages.push(page);
            } else if manual.index.replace(page).is_some() {
                let folder = folder.display();
                return Err(Failure::new(format!(
                    "{folder} has both a README.md and an index.md; rename one"
                )));
            }
        }
        if let Some(index) = &manual.index {
            let links = html::render(index).links;
            manual.pages.sort_by_cached_key(|page| {
                let path = page.html_path();
                links.iter().position(|link| link.file == path).unwrap_or(usize::MAX)
            });
        }
        manual.read_images(&folder.join("images"), "images")?;
        Ok(manual)
    }

    pub fn all_pages(&self) -> impl Iterator<Item = &Page> {
        self.index.iter().chain(&self.pages)
    }

    fn read_images(&mut self, folder: &Path, prefix: &str) -> Result {
        for file in entries(folder)? {
            let path = format!("{prefix}/{}", file_name(&file));
            if file.is_file() {
                self.images.push((path, fs::read(&file).map_err(Failure::io("read", &file))?));
            } else if !file.is_symlink() {
                self.read_images(&file, &path)?;
            }
        }
        Ok(())
    }
}

fn read_page(file: &Path) -> Result<Page> {
    let text = fs::read_to_string(file).map_err(Failure::io("read", file))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let markdown = without_front_matter(&text).to_owned();
    let mut page = Page { path: file_name(file), title: String::new(), markdown };
    page.title = match html::render(&page).headings.into_iter().find(|found| found.level == 1) {
        Some(heading) => heading.text,
        None => file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
    };
    Ok(page)
}

fn without_front_matter(markdown: &str) -> &str {
    let parser = Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    match parser.into_offset_iter().next() {
        Some((Event::Start(Tag::MetadataBlock(_)), range)) => &markdown[range.end..],
        _ => markdown,
    }
}
