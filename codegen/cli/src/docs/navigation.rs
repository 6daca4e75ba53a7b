//! The sidebar: the general pages, then each server with its own pages and its tools.

use serde::Serialize;

use super::page::Page;
use super::reference::Reference;

/// The most tools that one sidebar lists. Without a limit, a site's size would grow with the square
/// of the number of tools.
const MAX_TOOLS: usize = 64;

pub struct Navigation<'a> {
    general: Vec<&'a Page>,
    servers: Vec<(&'a Reference, Vec<&'a Page>)>,
}

#[derive(Serialize)]
pub struct Section<'a> {
    title: Option<&'a str>,
    pages: Vec<Entry<'a>>,
    tools: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    title: &'a str,
    url: String,
    group: Option<&'a str>,
}

/// A page, and where it stands in the navigation.
pub struct ListedPage<'a> {
    pub page: &'a Page,
    server: Option<&'a str>,
    /// Its position among the server's tools.
    tool: Option<usize>,
    /// The exact names that it documents, for the search.
    pub names: &'a [String],
}

impl ListedPage<'_> {
    pub fn server_name(&self) -> Option<&str> {
        self.server
    }

    pub fn is_tool(&self) -> bool {
        self.tool.is_some()
    }
}

impl<'a> Navigation<'a> {
    /// A page called `NAME.md` or `NAME-topic.md` goes with the server of that name.
    pub fn new(index: &'a Page, pages: &'a [Page], references: &'a [Reference]) -> Self {
        let mut general = vec![index];
        let mut servers: Vec<_> = references.iter().map(|server| (server, Vec::new())).collect();
        for page in pages {
            let owns = |name: &str| {
                page.path.strip_prefix(name).is_some_and(|rest| rest.starts_with(['-', '.']))
            };
            let owners = servers.iter_mut().filter(|(server, _)| owns(&server.name));
            match owners.max_by_key(|(server, _)| server.name.len()) {
                Some((server, own)) if page.html_path() == format!("{}.html", server.name) => {
                    own.insert(0, page);
                }
                Some((_, own)) => own.push(page),
                None => general.push(page),
            }
        }
        Self { general, servers }
    }

    /// Every page, in reading order.
    pub fn listed_pages(&self) -> Vec<ListedPage<'a>> {
        let mut listed_pages: Vec<_> = self
            .general
            .iter()
            .map(|page| ListedPage { page, server: None, tool: None, names: &[] })
            .collect();
        for (reference, pages) in &self.servers {
            let server = Some(reference.name.as_str());
            let listed = |page, tool, names| ListedPage { page, server, tool, names };
            listed_pages.extend(pages.iter().map(|page| listed(*page, None, &[][..])));
            listed_pages.push(listed(&reference.overview, None, &[]));
            listed_pages.extend(
                reference
                    .tools
                    .iter()
                    .enumerate()
                    .map(|(at, tool)| listed(&tool.page, Some(at), &tool.names)),
            );
        }
        listed_pages
    }

    /// The sidebar of one page. It lists tools only for the page's own server, or for the only
    /// server if there is just one.
    pub fn sections(&self, listed: &ListedPage) -> Vec<Section<'a>> {
        let entry = |page: &'a Page| Entry { title: &page.title, url: page.url(), group: None };
        let mut pages: Vec<_> = self.general.iter().copied().map(entry).collect();
        pages[0].title = "Overview";
        let mut sections = vec![Section { title: None, pages, tools: Vec::new() }];
        for (reference, pages) in &self.servers {
            let mut pages: Vec<_> = pages.iter().copied().map(entry).collect();
            for page in pages.iter_mut().filter(|page| page.title == reference.name) {
                page.title = "Guide";
            }
            pages.push(Entry { title: "Tool reference", ..entry(&reference.overview) });
            let is_open = listed.server == Some(&reference.name) || self.servers.len() == 1;
            let last_start = reference.tools.len().saturating_sub(MAX_TOOLS);
            let nearby = &reference.tools
                [listed.tool.unwrap_or(0).saturating_sub(MAX_TOOLS / 2).min(last_start)..];
            let tools = nearby.iter().take(if is_open { MAX_TOOLS } else { 0 });
            let tools =
                tools.map(|tool| Entry { group: tool.group.as_deref(), ..entry(&tool.page) });
            sections.push(Section { title: Some(&reference.name), pages, tools: tools.collect() });
        }
        sections
    }
}
