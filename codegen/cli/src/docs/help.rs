//! A command's pinned `--help`, which documents what the server adds to its spec by hand.

use specsmith_spec::Spec;
use specsmith_transcript::Exchange;

use super::markdown::{Markdown, code};

pub struct Help<'a> {
    /// Such as `notes export`.
    pub command: &'a str,
    /// The command's words after the server's own.
    pub words: Vec<&'a str>,
    pub text: &'a str,
}

impl<'a> Help<'a> {
    pub fn new(spec: &Spec, exchange: &'a Exchange) -> Self {
        let command = exchange.sent.trim_end_matches(Exchange::HELP).trim_end();
        let words = command.split(' ').skip(spec.command.split(' ').count()).collect();
        Self { command, words, text: &exchange.reply }
    }

    pub fn file(&self) -> String {
        format!("{}.command.md", self.words.join("-").replace(['/', '\\'], "-"))
    }

    /// The first paragraph, up to the end of its first sentence.
    pub fn summary(&self) -> &str {
        let paragraph = self.text.split("\n\n").next().unwrap_or_default();
        paragraph.find(". ").map_or(paragraph, |end| &paragraph[..=end])
    }

    /// The command, and then its flags.
    pub fn names(&self) -> Vec<String> {
        [self.command].into_iter().chain(flags(self.text)).map(String::from).collect()
    }

    pub fn page(&self) -> String {
        let mut page = Markdown::default();
        page.heading(1, &code(self.command));
        page.block("This is a command only: MCP does not offer it.");
        page.code_block("text", self.text);
        page.finish()
    }
}

/// The long flags that a text names, without their dashes.
pub fn flags(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().filter_map(|word| word.strip_prefix("--"));
    let names =
        words.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '-').next());
    names.filter(|name| !name.is_empty())
}
