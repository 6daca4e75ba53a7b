//! `read`, which prints a file's text or a document's.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use specsmith_mcp::{Error, Result, cli};
use terebyte_core::member::{Member, Wanted};
use terebyte_core::reading::Reading;

#[derive(Args)]
pub struct Options {
    /// The room's name or id
    room: String,
    /// The file
    path: String,
    /// An earlier version, from `history`
    #[arg(long)]
    version: Option<u64>,
    /// For text that is not UTF-8, such as windows-1252 or shift_jis
    #[arg(long)]
    encoding: Option<String>,
}

pub fn run(member: &Member, Options { room, path, version, encoding }: &Options) -> Result<()> {
    print(member, Wanted { room, path, version: *version }, encoding.as_deref())
}

pub fn print(member: &Member, wanted: Wanted, encoding: Option<&str>) -> Result<()> {
    let cannot = |why: &str, advice: &str| {
        let (path, save) = (wanted.path, "Give `terebyte member get` a LOCAL to save it.");
        Error::new(format!("“{path}” is not shown, because {why}. {advice}{save}"))
    };
    let is_terminal = io::stdout().is_terminal();
    let (text, gaps) = match member.download(wanted)?.read(encoding)? {
        Reading::Text(text) => (text, None),
        Reading::Document(archive) if archive.is_listing && !is_terminal => {
            return Err(cannot("it is a zip archive, which has no text", ""));
        }
        Reading::Document(document) => (document.text, Some(document.gaps)),
        Reading::Picture(_) => return Err(cannot("it is a picture", "")),
        Reading::Unreadable(why) => {
            let advice = "If it is text, give `terebyte member read` its --encoding. ";
            return Err(cannot(&why.to_string(), if why.may_be_encoded() { advice } else { "" }));
        }
    };
    let text = if is_terminal { cli::escape(&text) } else { text };
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    if let Some(gaps) = gaps {
        let gaps: String = gaps.iter().map(|gap| format!(" Note that {gap}.")).collect();
        writeln!(io::stderr(), "This is extracted text, not the file itself.{gaps}")?;
    }
    Ok(())
}
