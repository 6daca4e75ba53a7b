//! What `files_read` gives for each kind of document, and what can never be saved as one.

use std::fs::File;

use specsmith_testing::{json, run};

use super::samples::{Page, excel, opendocument, paragraph, pdf, powerpoint, word, word_with, zip};
use crate::calls::{ROOM, assert_says, ok, one_agent, read, refusal};
use crate::fixture::{FULL, refused, succeeded};

/// Reads `bytes` as an agent and as the member, and returns the notice that follows the text.
#[track_caller]
fn assert_reads_as(path: &str, bytes: &[u8], expected: &str) -> String {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, path, bytes);
    let reply = read(&ada, path);
    let (text, notice) = reply.split_once("--- end of file text ---\n").unwrap();
    assert_eq!(text, expected);
    assert_eq!(member.member(&["read", ROOM, path]), expected);
    assert_says(notice, &["text extracted from a document", "terebyte files get"]);
    notice.to_owned()
}

#[test]
fn a_pdf_marks_its_pages_and_names_those_that_are_scans() {
    let recognised = "The tenant pays for heating and lighting in every quarter of the year, and the owner pays for all repairs.";
    let pages = [Page::Text("Lease"), Page::Scan, Page::Recognised(recognised)];
    let expected = format!("--- page 1 ---\nLease\n--- page 2 ---\n--- page 3 ---\n{recognised}\n");
    let notice = assert_reads_as("lease.pdf", &pdf(&pages), &expected);
    assert_says(&notice, &["page 2 has little or no readable text"]);
}

#[test]
fn a_pdf_table_keeps_its_rows_and_columns() {
    let labels = [(45, 700, "Item"), (45, 680, "Rent"), (45, 660, "Refund")];
    let amounts = [(135, 700, "Out"), (135, 680, "900"), (180, 700, "In"), (180, 660, "-25")];
    let expected = "--- page 1 ---\n\
        Item                Out       In\n\
        Rent                900\n\
        Refund                        -25\n";
    assert_reads_as("bank.pdf", &pdf(&[Page::Placed(&[&labels[..], &amounts].concat())]), expected);
}

#[test]
fn a_word_file_has_its_changes_accepted_and_keeps_its_header_and_comments() {
    let body = format!(
        r#"<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>snake_</w:t></w:r><w:del><w:r><w:delText>oil</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>case*</w:t></w:r></w:ins></w:p><w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl>"#,
        paragraph("Lamps"),
        paragraph("300"),
    );
    let comment =
        format!(r#"<w:comment w:author="R&amp;D">{}</w:comment>"#, paragraph("Too dear?"));
    let parts = [
        ("word/header1.xml", "hdr", &*paragraph("Draft 3")),
        ("word/footer1.xml", "ftr", "<w:p/>"),
        ("word/comments.xml", "comments", &comment),
    ];
    let expected = "snake_case*\n| Lamps | 300 |\n--- header ---\nDraft 3\n--- comments ---\nR&D:\nToo dear?\n";
    assert_reads_as("no extension", &word_with(&body, &parts), expected);
}

#[test]
fn a_workbook_names_its_cells_and_shows_results_dates_and_hidden_sheets() {
    let rows = r#"<row r="3"><c r="B3" t="inlineStr"><is><t>Lamps</t></is></c>
        <c r="D3"><f>0.1+0.2</f><v>0.30000000000000004</v></c><c r="E3" s="1"><v>45658</v></c>
        <c r="AB3"><f>D3*2</f></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    let expected = "--- sheet Costs ---\nB3: Lamps | | 0.3 | 2025-01-01 | AB3: =D3*2\nXFD1048576: 1\n\
                    --- sheet Old (hidden) ---\nB2: 7\n";
    assert_reads_as("costs.XLSX", &excel(rows), expected);
}

#[test]
fn slides_are_numbered_as_they_are_shown() {
    let expected = "--- slide 1 ---\nHello\n--- slide 2 ---\n--- slide 3 ---\nThanks\n";
    assert_reads_as("talk.pptx", &powerpoint(["Hello", "", "Thanks"]), expected);
}

#[test]
fn opendocument_text_sheets_and_slides() {
    let text = r#"<text:h text:outline-level="2">Aims</text:h><text:p>Open in May.</text:p>"#;
    assert_reads_as("a.odt", &opendocument("text", text), "## Aims\nOpen in May.\n");

    let sheet = r#"<table:table table:name="Costs"><table:table-row><table:table-cell/><table:table-cell
        office:value-type="float" office:value="12.5"/></table:table-row></table:table>"#;
    assert_reads_as(
        "a.ods",
        &opendocument("spreadsheet", sheet),
        "--- sheet Costs ---\nB1: 12.5\n",
    );

    let slides =
        "<draw:page/><draw:page><draw:rect><text:p>Thanks</text:p></draw:rect></draw:page>";
    let expected = "--- slide 1 ---\n--- slide 2 ---\nThanks\n";
    assert_reads_as("a.odp", &opendocument("presentation", slides), expected);
}

#[test]
fn an_email_is_decoded_and_its_attachment_is_named() {
    let mail = "From: Desk <desk@example.org>\r\nSubject: =?iso-8859-1?q?Caf=E9?=\r\n\
        Content-Type: multipart/mixed; boundary=b\r\n\r\n\
        --b\r\nContent-Type: text/plain; charset=windows-1252\r\n\
        Content-Transfer-Encoding: quoted-printable\r\n\r\nIt costs =803.\r\n\
        --b\r\nContent-Type: application/pdf; name=menu.pdf\r\n\
        Content-Transfer-Encoding: base64\r\n\r\nAAAA\r\n--b--\r\n";
    let expected = "From: Desk <desk@example.org>\nSubject: Café\n\nIt costs €3.\n\n\
                    Attachment: menu.pdf (3 bytes)\n";
    assert_reads_as("a.eml", mail.as_bytes(), expected);
}

#[test]
fn a_zip_is_listed_but_not_into_a_pipe() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "old.zip", zip(&[("notes/a.txt", "four")]));
    assert_says(&read(&ada, "old.zip"), &["notes/a.txt  (4 bytes)\n", "lists the files in a zip"]);
    let piped = run(&mut member.command(&["files", "read", "old.zip"]));
    assert_eq!(piped.stdout, "");
    assert_says(&refused(piped), &["zip archive", "terebyte files get"]);
}

#[test]
fn what_cannot_be_read_is_an_error_that_names_its_cause() {
    let (member, ada) = one_agent(FULL);
    let locked = zip(&[
        ("mimetype", "application/vnd.oasis.opendocument.text"),
        (
            "META-INF/manifest.xml",
            r#"<m xmlns="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"><encryption-data/></m>"#,
        ),
    ]);
    for (path, bytes, cause) in [
        ("scan.pdf", &pdf(&[Page::Scan, Page::Scan])[..], "it is a scan"),
        ("cut.pdf", &pdf(&[Page::Text("Lease")])[..40], "it is damaged"),
        ("cut.docx", &word("Lease")[..200], "it is damaged"),
        ("locked.odt", &locked, "protected by a password"),
        ("program", b"\x7fELF\0\0", "NUL bytes"),
    ] {
        member.put(ROOM, path, bytes);
        assert_says(&refusal(&ada, "files_read", json!({"path": path})), &[path, cause]);
        assert_says(&member.member_refused(&["read", ROOM, path]), &[cause]);
    }
}

#[test]
fn text_is_never_saved_as_a_document_or_over_one() {
    let (member, ada) = one_agent(FULL);
    let lease = pdf(&[Page::Text("Lease")]);
    for path in ["lease.pdf", "lease"] {
        member.put(ROOM, path, &lease);
        read(&ada, path);
        let change = json!({"path": path, "old_text": "Lease", "new_text": "Loan"});
        assert_says(&refusal(&ada, "files_edit", change), &["a document", "terebyte files put"]);
        refusal(&ada, "files_write", json!({"path": path, "text": "Loan\n"}));
        assert_eq!(member.get(ROOM, path).as_bytes(), lease);
    }
    for path in ["a.DOCX", "a.xlsx", "a.odp", "a.zip", "a.jpg", "a.eml"] {
        let refused = refusal(&ada, "files_write", json!({"path": path, "text": "# Report\n"}));
        assert_says(&refused, &[path, "cannot be written as text"]);
    }
    // Reading the document's extracted text does not count as reading the text file that has since
    // replaced it.
    member.put(ROOM, "lease", "Lease\n");
    assert_says(&refusal(&ada, "files_write", json!({"path": "lease", "text": ""})), &["not read"]);
    ok(&ada, "files_write", json!({"path": "formats.md", "text": "%PDF- and GIF89a\n"}));
    assert_eq!(read(&ada, "formats.md"), "%PDF- and GIF89a\n");
}

#[test]
fn a_piped_read_gives_a_documents_text_but_not_under_a_documents_name() {
    let (member, _ada) = one_agent(FULL);
    member.put(ROOM, "a.docx", word("Open in May."));
    let command = || member.command(&["files", "read", "a.docx"]);
    let piped = run(&mut command());
    assert_says(&piped.stderr, &["text extracted from a document"]);
    assert_eq!(succeeded(piped), "Open in May.\n");

    let copy = member.home.path().join("copy.docx");
    let redirected = command().stdout(File::create(&copy).unwrap()).output().unwrap();
    assert_says(&String::from_utf8_lossy(&redirected.stderr), &["Nothing was written"]);
    assert_eq!((redirected.status.code(), copy.metadata().unwrap().len()), (Some(1), 0));
}

#[test]
fn the_member_compares_documents_by_their_text() {
    let (member, _ada) = one_agent(FULL);
    member.put(ROOM, "a.docx", word("Aims\nOpen in May."));
    member.put(ROOM, "a.docx", word("Aims\nOpen in June."));
    let compared = member.member_json(&["compare", ROOM, "a.docx"]);
    assert_eq!(compared["diff"], "@@ -1,2 +1,2 @@\n Aims\n-Open in May.\n+Open in June.\n");
    assert_says(compared["note"].as_str().unwrap(), &["not its formatting"]);
}
