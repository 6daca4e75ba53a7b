//! An email's main headers, its text, and the names of its attachments.

use mail_parser::{Addr, Message, MessageParser, MimeHeaders};

use crate::{Extracted, Failure};

pub fn extract(bytes: &[u8]) -> Result<Extracted, Failure> {
    let message = MessageParser::new().parse(bytes);
    let message = message.filter(|message| !message.headers().is_empty());
    let mut extracted = Extracted::default();
    push_message(&mut extracted, &message.ok_or_else(|| Failure::damaged("it has no headers"))?);
    Ok(extracted)
}

fn push_message(extracted: &mut Extracted, message: &Message) {
    let people = [
        ("From", message.from()),
        ("To", message.to()),
        ("Cc", message.cc()),
        ("Bcc", message.bcc()),
    ];
    for (header, addresses) in people {
        if let Some(addresses) = addresses {
            let all: Vec<_> = addresses.iter().map(show_address).collect();
            extracted.push_line(&format!("{header}: {}", all.join(", ")));
        }
    }
    if let Some(date) = message.date() {
        extracted.push_line(&format!("Date: {}", date.to_rfc3339()));
    }
    if let Some(subject) = message.subject() {
        extracted.push_line(&format!("Subject: {subject}"));
    }
    for body in (0..message.text_body_count()).filter_map(|index| message.body_text(index)) {
        extracted.push_line("");
        extracted.push_line(body.trim_end());
    }
    for attachment in message.attachments() {
        extracted.push_line("");
        if let Some(forwarded) = attachment.message() {
            extracted.push_line("Attached email:");
            push_message(extracted, forwarded);
        } else {
            let name = attachment.attachment_name().unwrap_or("unnamed");
            extracted.push_line(&format!("Attachment: {name} ({} bytes)", attachment.len()));
            extracted.gaps = vec!["its attachments are only named".to_owned()];
        }
    }
}

fn show_address(address: &Addr) -> String {
    match (address.name(), address.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    }
}
