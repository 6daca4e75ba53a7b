//! Builds the site in memory. All its links are relative, so it works from any folder or path.

use std::collections::{BTreeMap, HashMap, HashSet};

use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::html::{self, Rendered};
use super::manual::Manual;
use super::navigation::{ListedPage, Navigation};
use super::output::{MARK, markdown_file};
use super::reference::{self, Reference};
use super::{llms, search};
use crate::failure::{Failure, Result};

const TEMPLATE: &str = include_str!("../../site/page.html");
const STYLE: &str =
    concat!(include_str!("../../site/style.css"), include_str!("../../site/controls.css"));
const THEME: &str = include_str!("../../site/theme.js");
/// Plain scripts, since a page at `file://` cannot load modules.
const SCRIPT: &str = concat!(
    include_str!("../../site/code.js"),
    include_str!("../../site/menu.js"),
    include_str!("../../site/search.js"),
);

pub struct Site {
    pub files: BTreeMap<String, Vec<u8>>,
    /// A message about each broken link.
    pub broken_links: Vec<String>,
}

impl Site {
    pub fn build(manual: &Manual, references: &[Reference]) -> Result<Self> {
        let index = &reference::index(manual.index.as_ref(), references);
        let navigation = Navigation::new(index, &manual.pages, references);
        let listed_pages = navigation.listed_pages();
        let bodies: Vec<_> = listed_pages.iter().map(|listed| html::render(listed.page)).collect();

        let mut files: BTreeMap<_, _> = manual.images.iter().cloned().collect();
        let search = search::index(&listed_pages, &bodies);
        for (name, text) in [
            ("style.css", STYLE),
            ("theme.js", THEME),
            ("site.js", SCRIPT),
            ("search-index.js", &search),
        ] {
            files.insert(name.into(), format!("/* {MARK} */\n{text}").into_bytes());
        }
        let pages = manual.all_pages().chain(references.iter().flat_map(Reference::pages));
        files.extend(pages.map(markdown_file));
        files.insert("llms.txt".into(), llms::write(&index.title, manual, references).into_bytes());
        let templates = Environment::new();
        let template =
            templates.template_from_named_str("page.html", TEMPLATE).map_err(Failure::new)?;
        let neighbour = |at: Option<usize>| {
            let page = listed_pages.get(at?)?.page;
            Some(context! { title => page.title.clone(), url => page.url() })
        };
        for (at, (listed, body)) in listed_pages.iter().zip(&bodies).enumerate() {
            let url = listed.page.url();
            let html = template.render(context! {
                mark => MARK,
                site => index.title.clone(),
                title => listed.page.title.clone(),
                url => url.clone(),
                server => listed.server_name().unwrap_or_default(),
                root => "../".repeat(url.matches('/').count()),
                sections => Serde(navigation.sections(listed)),
                headings => Serde(&body.headings),
                body => body.html.clone(),
                previous => neighbour(at.checked_sub(1)),
                next => neighbour(Some(at + 1)),
            });
            files.insert(listed.page.html_path(), html.map_err(Failure::new)?.into_bytes());
        }
        let broken_links = broken_links(&listed_pages, &bodies, &files);
        Ok(Self { files, broken_links })
    }
}

fn broken_links(
    listed_pages: &[ListedPage],
    bodies: &[Rendered],
    files: &BTreeMap<String, Vec<u8>>,
) -> Vec<String> {
    let pages = || listed_pages.iter().map(|listed| listed.page).zip(bodies);
    let anchors: HashMap<_, HashSet<_>> = pages()
        .map(|(page, body)| {
            (page.html_path(), body.headings.iter().map(|found| &found.id).collect())
        })
        .collect();
    let mut broken = Vec::new();
    for (page, link) in pages().flat_map(|(page, body)| body.links.iter().map(move |to| (page, to)))
    {
        let missing = match (anchors.get(&link.file), &link.fragment) {
            _ if !files.contains_key(&link.file) => "page or picture",
            (Some(anchors), Some(fragment)) if !anchors.contains(fragment) => "heading",
            _ => continue,
        };
        let (page, written) = (page.path.escape_debug(), link.written.escape_debug());
        broken.push(format!("{page} links to {written}, but the docs have no such {missing}"));
    }
    broken
}
