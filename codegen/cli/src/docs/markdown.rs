//! Writes Markdown, and escapes text from a spec so that it is never read as markup.

/// A document, built block by block. Arguments are Markdown unless a method says otherwise.
#[derive(Default)]
pub struct Markdown(Vec<String>);

impl Markdown {
    pub fn block(&mut self, markdown: impl Into<String>) {
        self.0.push(markdown.into());
    }

    pub fn heading(&mut self, level: usize, markdown: &str) {
        self.block(format!("{} {markdown}", "#".repeat(level)));
    }

    /// Plain text, with its paragraphs and line breaks.
    pub fn prose(&mut self, prose: &str) {
        let lines: Vec<_> = prose.lines().map(text).map(escape_table_row).collect();
        let paragraphs = lines.split(String::is_empty).filter(|lines| !lines.is_empty());
        self.0.extend(paragraphs.map(|lines| lines.join("\\\n")));
    }

    /// Plain text, kept exactly.
    pub fn code_block(&mut self, language: &str, code: &str) {
        let fence = "`".repeat((longest_backticks(code) + 1).max(3));
        self.block(format!("{fence}{language}\n{code}\n{fence}"));
    }

    pub fn table<const N: usize>(&mut self, head: [&str; N], rows: &[[String; N]]) {
        let mut lines = vec![format!("| {} |", head.join(" | ")), "|---".repeat(N) + "|"];
        lines.extend(rows.iter().map(|row| {
            format!("| {} |", row.each_ref().map(|cell| cell.replace('|', "\\|")).join(" | "))
        }));
        self.block(lines.join("\n"));
    }

    pub fn finish(self) -> String {
        self.0.join("\n\n") + "\n"
    }
}

/// Text on one line. Words in backticks become code, and nothing else is markup.
pub fn text(plain: &str) -> String {
    let line = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts: Vec<_> = line.split('`').collect();
    let has_pairs = parts.len() % 2 == 1 && !line.contains("``");
    if !has_pairs {
        return escape(&line);
    }
    let part = |(at, part): (usize, &&str)| if at % 2 == 0 { escape(part) } else { code(part) };
    parts.iter().enumerate().map(part).collect()
}

fn escape(plain: &str) -> String {
    let plain: Vec<char> = plain.chars().collect();
    let digits = plain.iter().take_while(|c| c.is_ascii_digit()).count();
    let in_word =
        |at: Option<usize>| at.and_then(|at| plain.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &c) in plain.iter().enumerate() {
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '~' | '#' | '$' => true,
            '_' => !(in_word(at.checked_sub(1)) && in_word(Some(at + 1))),
            '-' | '+' | '=' | ':' => at == 0,
            '.' | ')' => at == digits && digits > 0 && !in_word(Some(at + 1)),
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.extend(printable(c));
    }
    escaped
}

/// Plain text as a code span.
pub fn code(plain: &str) -> String {
    let plain: String = plain.chars().flat_map(printable).collect();
    let fence = "`".repeat(longest_backticks(&plain) + 1);
    let pad = if plain.is_empty() || plain.contains('`') { " " } else { "" };
    format!("{fence}{pad}{plain}{pad}{fence}")
}

/// A line such as `|---|` would make a table of the line above it.
fn escape_table_row(line: String) -> String {
    if line.starts_with('|') { format!("\\{line}") } else { line }
}

fn printable(c: char) -> impl Iterator<Item = char> {
    let escape = c.is_control().then(|| c.escape_default());
    escape.into_iter().flatten().chain((!c.is_control()).then_some(c))
}

fn longest_backticks(plain: &str) -> usize {
    plain.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
