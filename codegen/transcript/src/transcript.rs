use std::fmt;

const FORMAT: &str = "1";

/// The exchanges of one scenario with one server.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    /// The `name` of the server's spec.
    pub server: String,
    pub exchanges: Vec<Exchange>,
}

/// A request and its reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    pub remark: Option<String>,
    pub kind: Kind,
    /// The tool, or the method of a [`Kind::Request`].
    pub name: String,
    /// One line: JSON, or the command of a [`Kind::Run`].
    pub sent: String,
    pub status: Status,
    pub reply: String,
}

/// How a request was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A tool, called over MCP.
    Call,
    /// A tool, run as a command.
    Run,
    /// Any other MCP request.
    Request,
}

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Ok,
    /// The tool answered with an error.
    Refused,
    /// No tool was reached: a JSON-RPC error, or a command's bad usage.
    Rejected,
}

impl Transcript {
    /// Reads what `Display` wrote. Text that is no transcript at all gives `None`.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        let mut lines = text.lines().filter(|line| !line.is_empty()).peekable();
        let heading = lines.next().and_then(|line| line.strip_prefix("transcript "));
        let Some((format, server)) = heading.and_then(|rest| rest.split_once(" of ")) else {
            return Ok(None);
        };
        if format != FORMAT {
            return Err(format!(
                "this transcript has format {format}, and only {FORMAT} is known; upgrade specsmith"
            ));
        }
        let mut exchanges = Vec::new();
        while lines.peek().is_some() {
            let remark = lines.next_if(|line| line.starts_with("# "));
            let request = lines.next().unwrap_or_default();
            let status = lines.next().unwrap_or_default();
            let reply: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('|')))
                .map(|line| line.strip_prefix("| ").unwrap_or(&line[1..]))
                .collect();
            let exchange = Exchange::parse(remark, request, status, reply.join("\n"));
            exchanges.push(exchange.ok_or_else(|| {
                format!("no exchange starts at {request:?}; record this snapshot again")
            })?);
        }
        let server = server.to_owned();
        Ok(Some(Self { server, exchanges }))
    }
}

impl Exchange {
    /// The `name` of a [`Kind::Run`] that printed a command's help. No tool can have this name.
    pub const HELP: &str = "--help";

    /// Whether this exchange called or ran `tool`.
    pub fn uses(&self, tool: &str) -> bool {
        self.kind != Kind::Request && self.name == tool
    }

    fn parse(remark: Option<&str>, request: &str, status: &str, reply: String) -> Option<Self> {
        let (kind, rest) = request.strip_prefix("> ")?.split_once(' ')?;
        let (name, sent) = rest.split_once(' ')?;
        let status = status.strip_prefix("< ")?;
        Some(Self {
            remark: remark.map(|line| line["# ".len()..].to_owned()),
            kind: [Kind::Call, Kind::Run, Kind::Request]
                .into_iter()
                .find(|known| known.word() == kind)?,
            name: name.to_owned(),
            sent: sent.to_owned(),
            status: [Status::Ok, Status::Refused, Status::Rejected]
                .into_iter()
                .find(|known| known.word() == status)?,
            reply,
        })
    }
}

impl Kind {
    fn word(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Run => "run",
            Self::Request => "request",
        }
    }
}

impl Status {
    fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Refused => "refused",
            Self::Rejected => "rejected",
        }
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "transcript {FORMAT} of {}", self.server)?;
        for exchange in &self.exchanges {
            writeln!(out)?;
            if let Some(remark) = &exchange.remark {
                writeln!(out, "# {}", visible(remark))?;
            }
            let (name, sent) = (visible(&exchange.name), visible(&exchange.sent));
            writeln!(out, "> {} {name} {sent}", exchange.kind.word())?;
            writeln!(out, "< {}", exchange.status.word())?;
            for line in exchange.reply.split('\n') {
                let gap = if line.is_empty() { "" } else { " " };
                writeln!(out, "|{gap}{}", visible(line))?;
            }
        }
        Ok(())
    }
}

/// Shows control characters as Unicode control pictures (␍, ␛), which survive git, editors and
/// diffs.
fn visible(line: &str) -> String {
    let picture = |c: char| match c {
        '\0'..='\x1f' if c != '\t' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
        _ => c,
    };
    line.chars().map(picture).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_looks_like_the_format_survives() {
        let exchange = |reply: &str| Exchange {
            remark: Some("Why.".into()),
            kind: Kind::Call,
            name: "read".into(),
            sent: "{}".into(),
            status: Status::Refused,
            reply: reply.into(),
        };
        let transcript = Transcript {
            server: "notes".into(),
            exchanges: vec![exchange("> call x {}\n\n| a\n# b\n  c\n"), exchange("")],
        };
        assert_eq!(Transcript::parse(&transcript.to_string()), Ok(Some(transcript)));
    }

    #[test]
    fn other_text_is_skipped_and_a_newer_or_broken_transcript_is_refused() {
        assert_eq!(Transcript::parse("fn main() {}"), Ok(None));
        assert!(Transcript::parse("transcript 2 of x").unwrap_err().contains("upgrade"));
        assert!(Transcript::parse("transcript 1 of x\n> call").unwrap_err().contains("again"));
    }
}
