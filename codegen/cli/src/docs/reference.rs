//! One spec's reference: an overview, and a page for each tool.

use indexmap::IndexMap;
use specsmith_spec::{CallOrder, ErrorStyle, Spec, Term, Tool};
use specsmith_transcript::Snapshot;

use super::example::Examples;
use super::help::Help;
use super::markdown::{Markdown, code, text};
use super::page::{self, Page};
use super::shape::{self, Side};
use super::{content_page, tool_page, usage};

pub struct Reference {
    pub name: String,
    pub description: String,
    pub overview: Page,
    pub tool_count: usize,
    /// The tools' pages in group order, followed by those of the resources, the prompts and the
    /// hand-written commands.
    pub tools: Vec<ToolPage>,
    /// A sentence about each example that no longer fits the spec.
    pub stale_examples: Vec<String>,
}

pub struct ToolPage {
    pub group: Option<String>,
    /// One sentence, in Markdown.
    pub summary: String,
    /// Its command, and then its parameters and flags.
    pub names: Vec<String>,
    pub page: Page,
}

type Groups<'a> = IndexMap<Option<&'a str>, Vec<&'a Tool>>;

impl Reference {
    pub fn new(spec: &Spec, snapshots: &[Snapshot]) -> Self {
        let mut groups = Groups::from([(None, Vec::new())]);
        for tool in &spec.tools {
            groups.entry(tool.group.as_deref()).or_default().push(tool);
        }
        groups.retain(|_, tools| !tools.is_empty());

        let examples = Examples::new(spec, snapshots);
        let page = |file: &str, title, markdown| Page {
            path: format!("reference/{}/{file}", spec.name),
            title,
            markdown,
        };
        let tool_page = |tool: &&Tool| ToolPage {
            group: tool.group.clone(),
            summary: first_sentence(tool),
            names: usage::names(spec, tool, &examples),
            page: page(&file(tool), tool.name.clone(), tool_page::write(spec, tool, &examples)),
        };
        let content_page = |group: &str, name: &String, handler: &Tool, markdown| ToolPage {
            group: Some(group.to_owned()),
            summary: first_sentence(handler),
            names: usage::names(spec, handler, &examples),
            page: page(&file(handler), name.clone(), markdown),
        };
        let resources = spec.resources.iter().map(|one| {
            content_page(
                "Resources",
                &one.name,
                &one.handler,
                content_page::resource(spec, one, &examples),
            )
        });
        let prompts = spec.prompts.iter().map(|one| {
            content_page(
                "Prompts",
                &one.name,
                &one.handler,
                content_page::prompt(spec, one, &examples),
            )
        });
        let commands: Vec<_> = examples.hand_written_commands(spec).collect();
        let command_pages = commands.iter().map(|help| ToolPage {
            group: Some("Other commands".into()),
            summary: text(help.summary()),
            names: help.names(),
            page: page(&help.file(), help.words.join(" "), help.page()),
        });
        let overview = overview(spec, &groups, &commands);
        Self {
            name: spec.name.clone(),
            description: spec.description.clone(),
            tool_count: spec.tools.len(),
            overview: page("README.md", format!("{} tools", spec.name), overview),
            tools: groups
                .values()
                .flatten()
                .map(tool_page)
                .chain(resources)
                .chain(prompts)
                .chain(command_pages)
                .collect(),
            stale_examples: spec.tools.iter().flat_map(|tool| examples.stale(spec, tool)).collect(),
        }
    }

    pub fn pages(&self) -> impl Iterator<Item = &Page> {
        [&self.overview].into_iter().chain(self.tools.iter().map(|tool| &tool.page))
    }
}

/// The front page: the manual's own if it has one, and then a link to each server's reference.
pub fn index(manual: Option<&Page>, references: &[Reference]) -> Page {
    let title = match (manual, references) {
        (Some(page), _) => page.title.clone(),
        (None, [only]) => only.name.clone(),
        (None, _) => "MCP servers".to_owned(),
    };
    let row = |server: &Reference| {
        let link = format!("[{}]({})", text(&server.name), server.overview.path);
        [link, text(&server.description), server.tool_count.to_string()]
    };
    let mut page = Markdown::default();
    match manual {
        Some(manual) => {
            page.block(&manual.markdown);
            page.heading(2, "Tool reference");
        }
        None => page.heading(1, &text(&title)),
    }
    page.table(["Server", "Description", "Tools"], &references.iter().map(row).collect::<Vec<_>>());
    let path = manual.map_or("README.md", |page| &page.path).to_owned();
    Page { path, title, markdown: page.finish() }
}

/// The file name of a tool's page. A tool named `index` or `readme` gets a suffix, so that its page
/// does not replace the overview.
fn file(tool: &Tool) -> String {
    let is_taken = ["index", "readme"].contains(&tool.name.to_lowercase().as_str());
    format!("{}{}.md", tool.name, if is_taken { ".tool" } else { "" })
}

fn overview(spec: &Spec, groups: &Groups, commands: &[&Help]) -> String {
    let mut page = Markdown::default();
    page.heading(1, &format!("{} tools", text(&spec.name)));
    page.prose(&spec.description);
    let order = match spec.calls {
        CallOrder::Concurrent => "Calls may overlap.",
        CallOrder::InOrder => "Calls run one at a time, in the order they arrive.",
    };
    let (version, command) = (text(&spec.version), code(&spec.command));
    page.block(format!("This is version {version}, and its command is {command}. {order}"));

    for (group, tools) in groups {
        page.heading(2, &text(group.unwrap_or("Tools")));
        let rows: Vec<_> = tools.iter().map(|tool| summary(spec, tool)).collect();
        page.table(["Tool", "Command", "What it does"], &rows);
    }
    content(&mut page, spec);
    other_commands(&mut page, commands);
    settings(&mut page, spec);
    if let Some(instructions) = &spec.instructions {
        page.heading(2, "What a client is told");
        page.prose(instructions);
    }
    if !spec.permissions.is_empty() {
        page.heading(2, "Permissions");
        page.table(
            ["Permission", "Meaning"],
            &spec.permissions.iter().map(term).collect::<Vec<_>>(),
        );
    }
    errors(&mut page, spec);
    page.finish()
}

fn content(page: &mut Markdown, spec: &Spec) {
    let link = |name: &str, handler: &Tool| format!("[{}]({})", code(name), file(handler));
    if !spec.resources.is_empty() {
        page.heading(2, "Resources");
        let rows = spec.resources.iter().map(|one| {
            [link(&one.name, &one.handler), code(&one.uri.text), first_sentence(&one.handler)]
        });
        page.table(["Resource", "URI", "What it is"], &rows.collect::<Vec<_>>());
    }
    if !spec.prompts.is_empty() {
        page.heading(2, "Prompts");
        let rows = spec
            .prompts
            .iter()
            .map(|one| [link(&one.name, &one.handler), first_sentence(&one.handler)]);
        page.table(["Prompt", "What it does"], &rows.collect::<Vec<_>>());
    }
}

fn other_commands(page: &mut Markdown, commands: &[&Help]) {
    if commands.is_empty() {
        return;
    }
    page.heading(2, "Other commands");
    let link = |help: &Help| format!("[{}]({})", code(help.command), page::encode(&help.file()));
    let rows: Vec<_> = commands.iter().map(|help| [link(help), text(help.summary())]).collect();
    page.table(["Command", "What it does"], &rows);
}

fn settings(page: &mut Markdown, spec: &Spec) {
    if spec.settings.is_empty() {
        return;
    }
    page.heading(2, "Settings");
    page.block("Every command takes these. A flag wins over its variable.");
    let rows = spec.settings.iter().filter_map(|setting| {
        let [name, kind, about] =
            shape::rows(std::slice::from_ref(setting), Side::Input).into_iter().next()?;
        let secret = if setting.secret { ", secret" } else { "" };
        let ways =
            format!("{}, {}", code(&format!("--{}", setting.flag())), code(setting.env.as_ref()?));
        Some([name, ways, kind + secret, about])
    });
    page.table(["Setting", "Flag and variable", "Type", "Description"], &rows.collect::<Vec<_>>());
}

fn first_sentence(tool: &Tool) -> String {
    let description = tool.description.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut stops = description.match_indices(". ").map(|(at, _)| &description[..=at]);
    let first = stops.find(|start| !start.ends_with("e.g.") && !start.ends_with("i.e."));
    text(first.unwrap_or(&description))
}

fn summary(spec: &Spec, tool: &Tool) -> [String; 3] {
    [
        format!("[{}]({})", code(&tool.name), file(tool)),
        code(&format!("{} {}", spec.command, tool.cli.join(" "))),
        first_sentence(tool),
    ]
}

fn errors(page: &mut Markdown, spec: &Spec) {
    page.heading(2, "Errors");
    let body = match spec.errors {
        ErrorStyle::Text => "gives the reason in words",
        ErrorStyle::Json => r#"is `{"error":{"code":…,"message":…}}`"#,
    };
    page.block(format!(
        "A failed call's result has `isError: true`, and its text {body}. \
         A failed command exits with 1, or with 2 for bad usage."
    ));
    if spec.errors == ErrorStyle::Json || !spec.error_codes.is_empty() {
        let mut rows = vec![tool_page::invalid_arguments()];
        rows.extend(spec.error_codes.iter().map(term));
        rows.push([code("failed"), "Anything else went wrong. The message says what.".into()]);
        page.table(["Code", "Meaning"], &rows);
    }
}

pub fn term(term: &Term) -> [String; 2] {
    [code(&term.name), text(&term.description)]
}
