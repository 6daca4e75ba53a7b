//! Reading documents beside markitdown, and searching a mixed folder beside ripgrep.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::computer::{Computer, text};
use crate::client::Client;
use crate::row::{Row, Unit};
use crate::series::{interleave, median_seconds, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

/// The peer's script ends every document with this word.
const LAST_WORD: &str = "Zeppelin";
const KINDS: [(&str, &str); 3] = [
    ("pdf", "an 11-page PDF"),
    ("docx", "a Word file of 5,600 words"),
    ("xlsx", "a workbook of 5,000 cells"),
];
const NOTES: usize = 2000;
const SEARCHED_DOCUMENTS: usize = 20;

pub fn first_read(setup: &Setup) -> Result<Vec<Row>> {
    // Each round reads files that neither side has read. The last ones warm both up.
    let rounds = setup.rounds() * 2 + 1;
    let folder = setup.scratch()?;
    write_documents(setup, folder.path(), rounds + 1)?;
    let computer = room_with(setup, folder.path())?;
    let (mut agent, mut peer) = (computer.agent()?, Client::spawn(&mut markitdown(setup))?);

    let mut rows = Vec::new();
    for (extension, description) in KINDS {
        let names = || (0..=rounds).rev().map(|number| format!("{number}.{extension}"));
        let (mut our_names, mut peer_names) = (names(), names());
        let mut ours = || {
            let path = format!("Work/{}", our_names.next().ok_or("No file is left.")?);
            let taken = seconds(|| agent.call("files_read", json!({"path": path})).map(drop))?;
            // A reply holds only the first page of the text, so a search checks its end.
            let found = agent.call("files_search", json!({"pattern": LAST_WORD, "path": path}))?;
            ensure!(found.starts_with(&format!("{path}:")), "{found}");
            Ok(taken)
        };
        let mut theirs = || {
            let path = folder.path().join(peer_names.next().ok_or("No file is left.")?);
            seconds(|| {
                peer.send(&format!("{}\n", path.display()))?;
                ensure!(peer.receive()?.contains(LAST_WORD), "markitdown gave the wrong text.");
                Ok(())
            })
        };
        ours().and(theirs())?;
        let [ours, theirs] =
            interleave(rounds, [("terebyte", &mut ours), ("markitdown", &mut theirs)])?;
        let work = format!("A first `files_read` of {description}");
        rows.push(Row::new(work, Unit::Seconds, ours).at_most(0.25, theirs));
    }
    Ok(rows)
}

pub fn second_search(setup: &Setup) -> Result<Vec<Row>> {
    let folder = setup.scratch()?;
    write_documents(setup, folder.path(), SEARCHED_DOCUMENTS)?;
    for number in 0..NOTES {
        let notes = folder.path().join(format!("notes {}", number / 100));
        fs::create_dir_all(&notes)?;
        fs::write(notes.join(format!("{number}.md")), text(number))?;
    }
    fs::write(folder.path().join("wanted.md"), "The harbour office opens in May.\n")?;
    let computer = room_with(setup, folder.path())?;
    let mut agent = computer.agent()?;
    let found = agent.call("files_search", json!({"pattern": LAST_WORD, "limit": 500}))?;
    let documents = SEARCHED_DOCUMENTS * KINDS.len();
    ensure!(found.matches(LAST_WORD).count() == documents, "The first search missed a document.");

    let check = |found: &str| {
        ensure!(found.contains("wanted.md:1:"), "The search missed the note: {found}");
        Ok(())
    };
    let mut ripgrep = Command::new("rg");
    ripgrep.args(["--no-config", "--no-ignore", "-inF", "harbour"]).arg(folder.path());
    let [ours, theirs] = interleave(
        setup.rounds() * 2 + 1,
        [
            ("terebyte", &mut || {
                median_seconds(5, |_| {
                    check(&agent.call("files_search", json!({"pattern": "harbour"}))?)
                })
            }),
            ("ripgrep", &mut || {
                median_seconds(5, |_| check(str::from_utf8(&ripgrep.output()?.stdout)?))
            }),
        ],
    )?;
    let work = format!(
        "A second `files_search` of {NOTES} notes, {documents} documents and \
         {SEARCHED_DOCUMENTS} photos"
    );
    Ok(vec![Row::new(work, Unit::Seconds, ours).at_most(2.0, theirs)])
}

fn markitdown(setup: &Setup) -> Command {
    let mut command = Command::new(setup.installed("markitdown/bin/python"));
    command.arg(setup.repository().join("tests/bench/peers/markitdown_peer.py"));
    command
}

fn write_documents(setup: &Setup, folder: &Path, count: usize) -> Result<()> {
    let status = markitdown(setup).arg(folder).arg(count.to_string()).status()?;
    ensure!(status.success(), "The documents were not written.");
    Ok(())
}

fn room_with(setup: &Setup, folder: &Path) -> Result<Computer> {
    let computer = Computer::member(setup)?;
    computer.put(folder, "Work")?;
    computer.admit(&computer, "Agent")?;
    Ok(computer)
}
