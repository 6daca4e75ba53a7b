//! The search index. It is a script, because a page at `file://` cannot fetch data.

use serde_json::json;

use super::html::Rendered;
use super::navigation::ListedPage;

/// An entry for each tool, and for each section of any other page.
pub fn index(listed_pages: &[ListedPage], bodies: &[Rendered]) -> String {
    let mut entries = Vec::new();
    for (listed, body) in listed_pages.iter().zip(bodies) {
        let (url, title) = (listed.page.url(), &listed.page.title);
        let server = listed.server_name().unwrap_or_default();
        let mut add = |url: &str, title: &str, within: &str, text: &str| {
            let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
            entries.push(json!({
                "url": url, "title": title, "within": within, "text": text,
                "server": server, "names": listed.names,
            }));
        };
        let is_section = |level| level > 1 && !listed.is_tool();
        let (sections, opening): (Vec<_>, Vec<_>) =
            body.headings.iter().partition(|heading| is_section(heading.level));
        let opening: String = opening.iter().map(|heading| heading.prose.as_str()).collect();
        add(&url, title, server, &format!("{} {opening}", body.preamble));
        for section in sections {
            add(&format!("{url}#{}", section.id), &section.text, title, &section.prose);
        }
    }
    format!("window.searchIndex = {};\n", json!(entries).to_string().replace('<', "\\u003c"))
}
