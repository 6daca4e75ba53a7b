//! Edits a copy of an office file so that anydoc reports more of it.
//!
//! anydoc does not say where a slide starts, and it skips a Word file's headers, footers and
//! comments. So each slide gains a marker, and those parts are moved to the end of the body.

use std::borrow::Cow;
use std::collections::HashMap;
use std::error::Error;
use std::io::{Cursor, Read, Write};

use anydoc::Format;
use quick_xml::escape::escape;
use quick_xml::events::{BytesEnd, Event};
use quick_xml::{Reader, Writer};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::Failure;
use crate::text::section_marker;

/// The text of the paragraph that is put at the start of each slide.
pub const SLIDE_START: &str = "terebyte:slide-start";
const OOXML: &str = "http://schemas.openxmlformats.org";
const ODF: &str = "urn:oasis:names:tc:opendocument:xmlns";
const WORD_BODY: &str = "word/document.xml";

type Package<'a> = ZipArchive<Cursor<&'a [u8]>>;
/// The new XML of some parts, by name.
type Edits = HashMap<String, Vec<u8>>;
type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;

pub fn prepare(bytes: &[u8], format: Format) -> Result<Cow<'_, [u8]>, Failure> {
    let edit = match format {
        Format::Docx => append_side_parts,
        Format::Pptx => mark_powerpoint_slides,
        Format::Odp => mark_opendocument_slides,
        _ => return Ok(bytes.into()),
    };
    // anydoc gives the better error for what is not a zip archive.
    let Ok(mut package) = ZipArchive::new(Cursor::new(bytes)) else { return Ok(bytes.into()) };
    match edit(&mut package).map_err(Failure::damaged)? {
        edits if edits.is_empty() => Ok(bytes.into()),
        edits => Ok(repack(&mut package, &edits).map_err(Failure::damaged)?.into()),
    }
}

fn mark_powerpoint_slides(package: &mut Package) -> Result<Edits> {
    let shape = format!(
        r#"<sp xmlns="{OOXML}/presentationml/2006/main"><txBody><p xmlns="{OOXML}/drawingml/2006/main"><pPr><buNone/></pPr><r><t>{SLIDE_START}</t></r></p></txBody></sp>"#
    );
    let mut edits = Edits::new();
    for name in parts(package, "ppt/slides/") {
        let marked = rewrite(&read(package, &name)?, |event, output| {
            let opens_slide = opens(&event, "spTree");
            output.write_event(event)?;
            if opens_slide {
                output.get_mut().extend(shape.as_bytes());
            }
            Ok(())
        })?;
        edits.insert(name, marked);
    }
    Ok(edits)
}

/// anydoc puts a slide's title first, so the marker gets a page of its own before each slide.
fn mark_opendocument_slides(package: &mut Package) -> Result<Edits> {
    let page = format!(
        r#"<page xmlns="{ODF}:drawing:1.0"><rect><p xmlns="{ODF}:text:1.0">{SLIDE_START}</p></rect></page>"#
    );
    // A file with a password has no readable XML, which anydoc reports.
    let Ok(content) = read(package, "content.xml") else { return Ok(Edits::new()) };
    let marked = rewrite(&content, |event, output| {
        if opens(&event, "page") {
            output.get_mut().extend(page.as_bytes());
        }
        Ok(output.write_event(event)?)
    })?;
    Ok([("content.xml".to_owned(), marked)].into())
}

fn append_side_parts(package: &mut Package) -> Result<Edits> {
    let mut appendix = Vec::new();
    for section in ["header", "footer", "comments"] {
        let mut heading = Some(word_paragraph(&section_marker(section)));
        for name in parts(package, &format!("word/{section}")) {
            if let Some(blocks) = as_body_blocks(&read(package, &name)?)? {
                appendix.extend(heading.take().unwrap_or_default().into_bytes());
                appendix.extend(blocks);
            }
        }
    }
    if appendix.is_empty() || package.index_for_name(WORD_BODY).is_none() {
        return Ok(Edits::new());
    }
    let body = rewrite(&read(package, WORD_BODY)?, |event, output| {
        if matches!(&event, Event::End(tag) if tag.local_name().as_ref() == "body") {
            output.get_mut().append(&mut appendix);
        }
        Ok(output.write_event(event)?)
    })?;
    Ok([(WORD_BODY.to_owned(), body)].into())
}

/// Converts a header, footer or comments part to XML that can go in the body, by renaming its
/// containers to the neutral wrapper `customXml`. Links are renamed too, because their targets are
/// not among the body's relationships. Returns `None` if the part has no text.
fn as_body_blocks(xml: &str) -> Result<Option<Vec<u8>>> {
    let wrapper = |name: &str| {
        let (prefix, local) = name.split_at(name.find(':').map_or(0, |colon| colon + 1));
        let is_container = matches!(local, "hdr" | "ftr" | "comments" | "comment" | "hyperlink");
        if is_container { format!("{prefix}customXml") } else { name.to_owned() }
    };
    let mut has_text = false;
    let blocks = rewrite(xml, |event, output| {
        has_text |= opens(&event, "t");
        match event {
            Event::Decl(_) => {}
            Event::Start(mut tag) => {
                let author = tag.try_get_attribute("w:author")?;
                let author = author.filter(|_| tag.local_name().as_ref() == "comment");
                let author = author
                    .map(|author| quick_xml::escape::unescape(&author.value).map(Cow::into_owned));
                tag.set_name(&wrapper(tag.name().as_ref()));
                output.write_event(Event::Start(tag))?;
                if let Some(author) = author.transpose()? {
                    output.get_mut().extend(word_paragraph(&format!("{author}:")).into_bytes());
                }
            }
            Event::End(tag) => {
                output.write_event(Event::End(BytesEnd::new(wrapper(tag.name().as_ref()))))?
            }
            other => output.write_event(other)?,
        }
        Ok(())
    })?;
    Ok(has_text.then_some(blocks))
}

fn word_paragraph(text: &str) -> String {
    format!(r#"<p xmlns="{OOXML}/wordprocessingml/2006/main"><r><t>{}</t></r></p>"#, escape(text))
}

fn opens(event: &Event, name: &str) -> bool {
    matches!(event, Event::Start(tag) if tag.local_name().as_ref() == name)
}

/// Passes each event of `xml` to `copy`, and returns what `copy` wrote.
fn rewrite(
    xml: &str,
    mut copy: impl FnMut(Event, &mut Writer<Vec<u8>>) -> Result<()>,
) -> Result<Vec<u8>> {
    let (mut input, mut output) = (Reader::from_str(xml), Writer::new(Vec::new()));
    input.config_mut().expand_empty_elements = true;
    loop {
        match input.read_event()? {
            Event::Eof => return Ok(output.into_inner()),
            event => copy(event, &mut output)?,
        }
    }
}

/// The names of the XML parts that begin with `prefix`, sorted.
fn parts(package: &Package, prefix: &str) -> Vec<String> {
    let names = package.file_names().flatten().map(Cow::into_owned);
    let mut names: Vec<_> =
        names.filter(|name| name.starts_with(prefix) && name.ends_with(".xml")).collect();
    names.sort();
    names
}

fn read(package: &mut Package, name: &str) -> Result<String> {
    let mut xml = String::new();
    package.by_name(name)?.read_to_string(&mut xml)?;
    Ok(xml)
}

fn repack(package: &mut Package, edits: &Edits) -> Result<Vec<u8>> {
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..package.len() {
        let part = package.by_index_raw(index)?;
        let name = part.name()?.into_owned();
        match edits.get(&name) {
            Some(xml) => {
                let stored =
                    SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
                copy.start_file(name, stored)?;
                copy.write_all(xml)?;
            }
            None => copy.raw_copy_file(part)?,
        }
    }
    Ok(copy.finish()?.into_inner())
}
