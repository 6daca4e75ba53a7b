//! `llms.txt`: the site's contents for a model, linking to each page's Markdown.

use super::manual::Manual;
use super::markdown::{Markdown, text};
use super::output::MARK;
use super::page::{self, Page};
use super::reference::Reference;

pub fn write(title: &str, manual: &Manual, references: &[Reference]) -> String {
    let mut file = Markdown::default();
    file.heading(1, &text(title));
    file.block(format!("<!-- {MARK} -->"));
    let about = |server: &Reference| text(&format!("{}: {}", server.name, server.description));
    file.block(format!("> {}", references.iter().map(about).collect::<Vec<_>>().join(" ")));

    let guides: Vec<_> = manual.all_pages().map(item).collect();
    if !guides.is_empty() {
        file.heading(2, "Manual");
        file.block(guides.join("\n"));
    }
    for server in references {
        file.heading(2, &text(&server.name));
        let mut items = vec![item(&server.overview)];
        items.extend(
            server.tools.iter().map(|tool| format!("{}: {}", item(&tool.page), tool.summary)),
        );
        file.block(items.join("\n"));
    }
    file.finish()
}

fn item(page: &Page) -> String {
    format!("- [{}]({})", text(&page.title), page::encode(&page.path))
}
