//! How replies write times, counts, authors and other people's text.

use std::collections::BTreeMap;

use specsmith_mcp::Result;
use terebyte_rooms::{Agent, DoorId, MEMBER, PublicKeys, Room, Terms, Time};
use unicode_normalization::UnicodeNormalization;

/// The most bytes in the body of a reply. It leaves room for a truncation notice and for news,
/// within a total of 32,000 bytes.
pub const MAX_REPLY_BODY_BYTES: usize = 24_000;
/// A note, reason or rule is cut after this many bytes when a reply quotes it.
const MAX_QUOTE_BYTES: usize = 5_000;

/// Who is behind each of a room's doors, as one agent sees them.
pub struct Names {
    agents: BTreeMap<DoorId, Agent>,
    own: PublicKeys,
}

impl Names {
    pub fn of(room: &Room, own: PublicKeys) -> Result<Self> {
        let agents = room.agents()?.into_iter().map(|agent| (agent.door, agent)).collect();
        Ok(Self { agents, own })
    }

    /// Whether `door` is this agent's current door or one of its earlier ones.
    pub fn is_own(&self, door: DoorId) -> bool {
        self.agents.get(&door).is_some_and(|agent| agent.keys == self.own)
    }

    /// The name at the start of a sentence.
    pub fn subject(&self, door: DoorId) -> String {
        let mut name = self.object(door);
        name[..1].make_ascii_uppercase();
        name
    }

    /// The name within a sentence. An agent chooses its own name, so the name goes in brackets and
    /// only the text outside them can be trusted.
    pub fn object(&self, door: DoorId) -> String {
        let agent = match self.agents.get(&door) {
            Some(agent) if agent.keys == self.own => return "you".to_owned(),
            Some(agent) => agent,
            None if door == MEMBER => return "the member".to_owned(),
            None => return format!("door {door}"),
        };
        let name = bracketed(&agent.name);
        let mut others = self.agents.values().filter(|other| other.keys != self.own);
        let is_namesake = |other: &Agent| {
            other.keys != agent.keys && bracketed(&other.name).to_lowercase() == name.to_lowercase()
        };
        if others.any(is_namesake) { format!("{name} #{door}") } else { name }
    }
}

fn bracketed(name: &str) -> String {
    format!("[{}]", one_line(name).replace('[', "(").replace(']', ")"))
}

/// Escapes characters that could start a new line or reorder text, and truncates a very long text.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    for letter in text.chars() {
        if line.len() >= MAX_QUOTE_BYTES {
            return line + "… (cut)";
        }
        let moves_text = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match moves_text || letter.is_control() {
            true => line.extend(letter.escape_default()),
            false => line.push(letter),
        }
    }
    line
}

/// A room's or an agent's name in the form that is compared: trimmed, composed and lower case.
pub fn folded(name: &str) -> String {
    name.trim().nfc().collect::<String>().to_lowercase()
}

/// A reason after a colon, or nothing if none was given.
pub fn reason_suffix(why: &str) -> String {
    if why.is_empty() { String::new() } else { format!(": {}", one_line(why)) }
}

pub fn format_time(time: Time) -> String {
    jiff::Timestamp::from_millisecond(time)
        .map_or_else(|_| time.to_string(), |at| format!("{at:.3}"))
}

/// As in "you may read, add (until …)".
pub fn terms_text(terms: &Terms) -> String {
    let may = terms.permissions;
    let all = [(may.read, "read"), (may.add, "add"), (may.change, "change")];
    let allowed: Vec<_> =
        all.iter().filter(|(is_allowed, _)| *is_allowed).map(|each| each.1).collect();
    let until =
        terms.until.map_or("no expiry".to_owned(), |until| format!("until {}", format_time(until)));
    let review = if terms.review { "; your saves wait for the member's review" } else { "" };
    format!("you may {} ({until}){review}", allowed.join(", "))
}

/// The leading lines that together fit in `bytes`.
pub fn take_fitting(lines: impl IntoIterator<Item = String>, mut bytes: usize) -> Vec<String> {
    let fits = |line: &String| bytes.checked_sub(line.len() + 1).map(|left| bytes = left).is_some();
    lines.into_iter().take_while(fits).collect()
}
