//! The text of word-processor files, slides and e-books.
//!
//! anydoc can write Markdown, but its escapes and emphasis marks would hide phrases from a search,
//! so this writes anydoc's model as plain lines.

use anydoc::model::{Block, CellSlot, Inline, LinkTarget, List, Table, checkbox_text};
use anydoc::{ConvertError, Format};

use crate::package::{self, SLIDE_START};
use crate::{Extracted, Failure};

pub fn extract(bytes: &[u8], format: Format) -> Result<Extracted, Failure> {
    let document = anydoc::to_document(&package::prepare(bytes, format)?, format)?;
    let (mut extracted, mut slides) = (Extracted::default(), 0);
    for line in lines(&document.blocks) {
        if line == SLIDE_START {
            slides += 1;
            extracted.start_section(&format!("slide {slides}"));
        } else {
            extracted.push_line(&line);
        }
    }
    if !document.notes.is_empty() {
        extracted.start_section("footnotes");
    }
    for note in &document.notes {
        extracted.push_line(&format!("[^{}]: {}", note.id, lines(&note.blocks).join(" ")));
    }
    Ok(extracted)
}

/// One line for each paragraph, list item and table row.
fn lines(blocks: &[Block]) -> Vec<String> {
    let split = |text: &str| -> Vec<String> {
        text.lines().map(str::trim_end).filter(|line| !line.is_empty()).map(Into::into).collect()
    };
    let of_block = |block: &Block| match block {
        Block::Heading { level, content, .. } => {
            split(&format!("{} {}", "#".repeat((*level).into()), inline_text(content)))
        }
        Block::Paragraph(content) => split(&inline_text(content)),
        Block::List(list) => list_lines(list),
        Block::Table(table) => table_lines(table),
        Block::BlockQuote(quoted) => lines(quoted).iter().map(|line| format!("> {line}")).collect(),
        Block::CodeBlock { text, .. } | Block::Math(text) => split(text),
        Block::Rule => Vec::new(),
    };
    blocks.iter().flat_map(of_block).collect()
}

fn list_lines(list: &List) -> Vec<String> {
    let mut all = Vec::new();
    for (number, item) in (list.start..).zip(&list.items) {
        let label = item.marker_label.clone().unwrap_or_else(|| list.marker.label(number));
        let starts = std::iter::once(label.as_str()).chain(std::iter::repeat(" "));
        all.extend(starts.zip(lines(&item.blocks)).map(|(start, line)| format!("{start} {line}")));
    }
    all
}

fn table_lines(table: &Table) -> Vec<String> {
    let cell_lines = |slot: &CellSlot| match slot {
        CellSlot::Origin(cell) => lines(&cell.blocks),
        CellSlot::Covered { .. } => Vec::new(),
    };
    let row_lines = |row: &Vec<CellSlot>| match &row[..] {
        // A row of one cell is usually a frame around ordinary paragraphs.
        [only] => cell_lines(only),
        _ => {
            let cells: Vec<_> = row.iter().map(|slot| cell_lines(slot).join(" ")).collect();
            vec![format!("| {} |", cells.join(" | "))]
        }
    };
    table.grid.iter().flat_map(row_lines).collect()
}

fn inline_text(inlines: &[Inline]) -> String {
    let mut line = String::new();
    for inline in inlines {
        match inline {
            // Without a mark, a clause that was struck out would read as if it still held.
            Inline::Text { text, style } if style.strike => line += &format!("~~{text}~~"),
            Inline::Text { text, .. } | Inline::Math(text) => line += text,
            Inline::Link { content, target } => {
                let label = inline_text(content);
                line += &label;
                if let LinkTarget::External(url) = target
                    && !url.contains(label.trim())
                {
                    line += &format!(" <{url}>");
                }
            }
            Inline::Image { alt, .. } if alt.trim().is_empty() => line += "[picture]",
            Inline::Image { alt, .. } => line += &format!("[picture: {}]", alt.replace('\n', " ")),
            Inline::NoteRef(id) => line += &format!("[^{id}]"),
            Inline::LineBreak => line.push('\n'),
            Inline::Checkbox(is_checked) => line += checkbox_text(*is_checked),
            Inline::Anchor(_) => {}
        }
    }
    line
}

impl From<ConvertError> for Failure {
    fn from(error: ConvertError) -> Self {
        match error {
            ConvertError::Encrypted => Self::Encrypted,
            ConvertError::Unsupported(_) => Self::Unsupported,
            ConvertError::ResourceLimit { limit, .. } => Self::TooComplex(limit.replace('_', " ")),
            other => Self::damaged(other),
        }
    }
}
