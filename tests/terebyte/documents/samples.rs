//! The smallest documents of each format that real readers open.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const OOXML: &str = "http://schemas.openxmlformats.org";
const ODF: &str = "urn:oasis:names:tc:opendocument:xmlns";

pub enum Page<'a> {
    Text(&'a str),
    /// Texts, each at its distance in points from the left and the bottom.
    Placed(&'a [(u32, u32, &'a str)]),
    /// A picture that covers the page.
    Scan,
    /// A scan with the invisible text that OCR adds.
    Recognised(&'a str),
}

/// All of it is ASCII, as in a PDF that is not compressed.
pub fn pdf(pages: &[Page]) -> Vec<u8> {
    let stream = |keys: &str, data: &str| {
        format!("<< {keys} /Length {} >>\nstream\n{data}\nendstream", data.len())
    };
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 5 + index * 2)).collect();
    let grey = "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8";
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Count {} /Kids [{kids}] >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Times-Roman >>".to_owned(),
        stream(grey, "x"),
    ];
    let scan = "q 612 0 0 792 0 0 cm /Scan Do Q";
    let place =
        |(x, y, text): &(u32, u32, &str)| format!("BT /Roman 11 Tf {x} {y} Td ({text}) Tj ET\n");
    for page in pages {
        let drawing = match page {
            Page::Text(text) => place(&(60, 720, text)),
            Page::Placed(texts) => texts.iter().map(place).collect(),
            Page::Scan => scan.to_owned(),
            Page::Recognised(text) => {
                format!("{scan} BT 3 Tr /Roman 9 Tf 60 720 Td ({text}) Tj ET")
            }
        };
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {} 0 R /Resources \
             << /Font << /Roman 3 0 R >> /XObject << /Scan 4 0 R >> >> >>",
            objects.len() + 2
        ));
        objects.push(stream("", &drawing));
    }
    let (mut file, mut offsets) = ("%PDF-1.5\n".to_owned(), String::new());
    for (number, object) in (1..).zip(&objects) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    file += &format!("xref\n0 {size}\n0000000000 65535 f \n{offsets}");
    file += &format!("trailer\n<< /Root 1 0 R /Size {size} >>\nstartxref\n{start}\n%%EOF\n");
    file.into_bytes()
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive.start_file(*name, SimpleFileOptions::DEFAULT).unwrap();
        archive.write_all(contents.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each target's id is its position in the list.
fn relationships(kind: &str, targets: &[&str]) -> String {
    let link = |(id, target)| {
        format!(
            r#"<Relationship Id="id{id}" Target="{target}" Type="{OOXML}/officeDocument/2006/relationships/{kind}"/>"#
        )
    };
    let links: String = targets.iter().enumerate().map(link).collect();
    format!(r#"<Relationships xmlns="{OOXML}/package/2006/relationships">{links}</Relationships>"#)
}

pub fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

/// `parts` are further parts, each as its name, its root element and what that holds.
pub fn word_with(body: &str, parts: &[(&str, &str, &str)]) -> Vec<u8> {
    let part = |root: &str, xml: &str| {
        format!(
            r#"<?xml version="1.0"?><w:{root} xmlns:w="{OOXML}/wordprocessingml/2006/main">{xml}</w:{root}>"#
        )
    };
    let mut files = vec![
        ("_rels/.rels", relationships("officeDocument", &["word/document.xml"])),
        ("word/document.xml", part("document", &format!("<w:body>{body}</w:body>"))),
    ];
    files.extend(parts.iter().map(|(name, root, xml)| (*name, part(root, xml))));
    zip(&files.iter().map(|(name, xml)| (*name, xml.as_str())).collect::<Vec<_>>())
}

pub fn word(text: &str) -> Vec<u8> {
    word_with(&text.lines().map(paragraph).collect::<String>(), &[])
}

/// A sheet "Costs" with these rows, and a hidden sheet "Old". Style 1 is a date.
pub fn excel(rows: &str) -> Vec<u8> {
    let space = format!(r#"xmlns="{OOXML}/spreadsheetml/2006/main""#);
    let sheet =
        |rows: &str| format!("<worksheet {space}><sheetData>{rows}</sheetData></worksheet>");
    let workbook = format!(
        r#"<workbook {space} xmlns:r="{OOXML}/officeDocument/2006/relationships"><sheets>
        <sheet name="Costs" sheetId="1" r:id="id0"/>
        <sheet name="Old" sheetId="2" r:id="id1" state="hidden"/></sheets></workbook>"#
    );
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>"#;
    let sheets = ["worksheets/a.xml", "worksheets/b.xml"];
    zip(&[
        ("_rels/.rels", &relationships("officeDocument", &["xl/workbook.xml"])),
        ("xl/workbook.xml", &workbook),
        ("xl/_rels/workbook.xml.rels", &relationships("worksheet", &sheets)),
        ("xl/styles.xml", &format!("<styleSheet {space}>{styles}</styleSheet>")),
        ("xl/worksheets/a.xml", &sheet(rows)),
        ("xl/worksheets/b.xml", &sheet(r#"<row r="2"><c r="B2"><v>7</v></c></row>"#)),
    ])
}

/// The slides' files are numbered backwards, as after reordering. An empty text is a blank slide.
pub fn powerpoint(slides: [&str; 3]) -> Vec<u8> {
    let spaces = format!(
        r#"xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships""#
    );
    let slide = |text: &str| {
        let shape =
            format!("<p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>");
        format!("<p:sld {spaces}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>")
    };
    let order: String = (0..3).map(|id| format!(r#"<p:sldId r:id="id{id}"/>"#)).collect();
    let presentation =
        format!("<p:presentation {spaces}><p:sldIdLst>{order}</p:sldIdLst></p:presentation>");
    let targets = ["slides/slide3.xml", "slides/slide2.xml", "slides/slide1.xml"];
    zip(&[
        ("_rels/.rels", &relationships("officeDocument", &["ppt/presentation.xml"])),
        ("ppt/presentation.xml", &presentation),
        ("ppt/_rels/presentation.xml.rels", &relationships("slide", &targets)),
        ("ppt/slides/slide3.xml", &slide(slides[0])),
        ("ppt/slides/slide2.xml", &slide(slides[1])),
        ("ppt/slides/slide1.xml", &slide(slides[2])),
    ])
}

/// `kind` is text, spreadsheet or presentation.
pub fn opendocument(kind: &str, body: &str) -> Vec<u8> {
    let names = [("office", "office"), ("text", "text"), ("table", "table"), ("draw", "drawing")];
    let spaces =
        names.map(|(prefix, name)| format!(r#" xmlns:{prefix}="{ODF}:{name}:1.0""#)).concat();
    let body = format!("<office:body><office:{kind}>{body}</office:{kind}></office:body>");
    zip(&[
        ("mimetype", &format!("application/vnd.oasis.opendocument.{kind}")),
        ("META-INF/manifest.xml", &format!(r#"<manifest xmlns="{ODF}:manifest:1.0"/>"#)),
        (
            "content.xml",
            &format!("<office:document-content{spaces}>{body}</office:document-content>"),
        ),
    ])
}
