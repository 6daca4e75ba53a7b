//! Turns one page's Markdown into HTML, with anchors on its headings and links to its neighbours.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use serde::Serialize;

use super::page::{self, Page};
use super::sources::has_extension;

pub struct Rendered {
    pub html: String,
    /// The words before the first heading.
    pub preamble: String,
    pub headings: Vec<Heading>,
    /// The links and pictures that stay within the site.
    pub links: Vec<Link>,
}

#[derive(Serialize)]
pub struct Heading {
    pub level: usize,
    pub id: String,
    pub text: String,
    /// The words from here to the next heading.
    #[serde(skip)]
    pub prose: String,
}

pub struct Link {
    pub written: String,
    /// The target's path, relative to the site's root.
    pub file: String,
    pub fragment: Option<String>,
}

pub fn render(page: &Page) -> Rendered {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_GFM;
    let mut events: Vec<_> = Parser::new_ext(&page.markdown, options).collect();
    let headings = anchor_headings(&mut events);
    let preamble = prose(&events);
    let links = point_links_at_site(&mut events, page);
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    Rendered { html, preamble, headings, links }
}

/// Gives each heading the id that GitHub would, so that one link works in both places.
fn anchor_headings(events: &mut [Event]) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut uses = HashMap::<String, usize>::new();
    let mut rest = events;
    while let Some((event, after)) = rest.split_first_mut() {
        if let Event::Start(Tag::Heading { level, id: anchor, .. }) = event {
            let text = heading_text(after);
            let slug = slug(&text);
            let earlier = uses.entry(slug.clone()).or_default();
            let id = if *earlier == 0 { slug } else { format!("{slug}-{earlier}") };
            *earlier += 1;
            *anchor = Some(id.clone().into());
            let end =
                after.iter().position(|event| matches!(event, Event::End(TagEnd::Heading(_))));
            let prose = prose(&after[end.unwrap_or(0)..]);
            headings.push(Heading { level: *level as usize, id, text, prose });
        }
        rest = after;
    }
    headings
}

fn heading_text(events: &[Event]) -> String {
    let inside = events.iter().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    inside
        .filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(&**text),
            _ => None,
        })
        .collect()
}

/// The text up to the next heading, without markup or table headers.
fn prose(events: &[Event]) -> String {
    let (mut words, mut in_head) = (String::new(), false);
    for event in events {
        match event {
            Event::Start(Tag::Heading { .. }) => break,
            Event::Start(Tag::TableHead) => in_head = true,
            Event::End(TagEnd::TableHead) => in_head = false,
            Event::Text(text) | Event::Code(text) if !in_head => words.push_str(text),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::End(_) | Event::Start(Tag::List(_)) | Event::SoftBreak | Event::HardBreak => {
                words.push(' ')
            }
            _ => {}
        }
    }
    words
}

fn slug(text: &str) -> String {
    let kept = text.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().replace(' ', "-").to_lowercase()
}

fn point_links_at_site(events: &mut [Event], page: &Page) -> Vec<Link> {
    let mut links = Vec::new();
    let mut unlinked = false;
    for event in events {
        let is_link = matches!(event, Event::Start(Tag::Link { .. }));
        match event {
            Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if !dest_url.contains(':') && !dest_url.starts_with("//") =>
            {
                let address = address_on_site(dest_url);
                match resolve(page, dest_url, &address) {
                    Some(link) => {
                        links.push(link);
                        *dest_url = address.into();
                    }
                    // The site has no copy of a source file, so only the link's words stay.
                    None if is_link => (*event, unlinked) = (Event::Text("".into()), true),
                    None => {
                        let written = dest_url.to_string();
                        links.push(Link { file: written.clone(), written, fragment: None });
                    }
                }
            }
            Event::End(TagEnd::Link) if unlinked => {
                (*event, unlinked) = (Event::Text("".into()), false);
            }
            _ => {}
        }
    }
    links
}

fn address_on_site(written: &str) -> String {
    let (path, fragment) = written.split_at(written.find('#').unwrap_or(written.len()));
    if has_extension(Path::new(path), "md") {
        page::html_path(path).replace('?', "%3F") + fragment
    } else if path.ends_with('/') {
        format!("{path}index.html{fragment}")
    } else {
        written.to_owned()
    }
}

/// `None` if the address leads out of the docs.
fn resolve(page: &Page, written: &str, address: &str) -> Option<Link> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (path, fragment) = match address.split_once('#') {
        Some((path, fragment)) => (decode(path), Some(decode(fragment))),
        None => (decode(address), None),
    };
    let own_path = page.html_path();
    let mut parts: Vec<_> = own_path.split('/').collect();
    if !path.is_empty() {
        parts.pop();
        for part in path.split('/') {
            match part {
                "" => return None,
                "." => {}
                ".." => _ = parts.pop()?,
                name => parts.push(name),
            }
        }
    }
    let fragment = fragment.filter(|fragment| !fragment.is_empty());
    Some(Link { written: written.to_owned(), file: parts.join("/"), fragment })
}
