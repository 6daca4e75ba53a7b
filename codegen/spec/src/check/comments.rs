//! Finds prose that YAML ended early, because ` #` starts a comment.

use specsmith_yaml::{Kind, Node, Report};

const PROSE: &[&str] = &["description", "instructions", "title", "deprecated", "confirm"];
/// Mappings from a name to its meaning.
const GLOSSARIES: &[&str] = &["error_codes", "permissions", "enum"];

pub fn warn_of_truncated_texts(node: &Node, source: &str, report: &mut Report) {
    visit(node, false, source, report);
}

fn visit(node: &Node, is_glossary: bool, source: &str, report: &mut Report) {
    match &node.kind {
        Kind::Scalar(_) => {}
        Kind::List(items) => items.iter().for_each(|item| visit(item, false, source, report)),
        Kind::Map(entries) => {
            for (key, entry) in entries.iter() {
                let is_one_of = |keys: &[&str]| keys.iter().any(|k| k.eq_ignore_ascii_case(key));
                if (is_glossary || is_one_of(PROSE))
                    && let Some((at, lost)) = cut(&entry.value, source)
                {
                    let message = format_args!("YAML takes `{lost}` for a comment, and drops it");
                    let fix = "put the text in quotes, or move the comment to its own line";
                    report.warn(at, message, fix);
                }
                visit(&entry.value, is_one_of(GLOSSARIES), source, report);
            }
        }
    }
}

/// Returns the offset and the text of a comment that directly follows a string. A `# ` after a
/// complete sentence looks intentional, and is ignored.
fn cut<'a>(node: &Node, source: &'a str) -> Option<(usize, &'a str)> {
    let text = node.as_str()?;
    let mut rest = source.get(node.at..)?;
    // A multi-line string has the offset of its key.
    if !rest.starts_with(text) {
        rest = rest.lines().next()?.find(':').map(|colon| &rest[colon + 1..])?;
    }
    for word in text.split_whitespace() {
        rest = rest.trim_start().strip_prefix(word)?;
    }
    let comment = rest.strip_prefix([' ', '\t'])?.trim_start_matches([' ', '\t']);
    let is_spaced = comment.strip_prefix('#')?.starts_with(char::is_whitespace);
    let looks_intended = is_spaced && text.ends_with(['.', '!', '?']);
    (!looks_intended).then(|| (source.len() - comment.len(), comment.lines().next().unwrap_or("")))
}
