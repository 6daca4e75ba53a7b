use std::path::Path;
use std::{fs, io};

use crate::Transcript;

/// A transcript that insta has accepted.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The file's name, without `.snap`.
    pub name: String,
    pub transcript: Transcript,
}

/// The transcripts among the accepted snapshots in `folder`, in order of name.
/// A missing folder holds none.
pub fn read_snapshots(folder: &Path) -> Result<Vec<Snapshot>, String> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<_> = match listed {
        Ok(files) => files,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(format!("{}: {error}", folder.display())),
    };
    files.retain(|file| file.extension().is_some_and(|extension| extension == "snap"));
    files.sort();
    let read = |file: &Path| read(file).map_err(|why| format!("{}: {why}", file.display()));
    files.iter().filter_map(|file| read(file).transpose()).collect()
}

fn read(file: &Path) -> Result<Option<Snapshot>, String> {
    let text = fs::read_to_string(file).map_err(|error| error.to_string())?;
    let text = text.replace("\r\n", "\n");
    let has_line = |start| text.lines().any(|line| line.starts_with(start));
    if has_line("transcript ") && (has_line("<<<<<<<") || has_line(">>>>>>>")) {
        return Err("it has a merge conflict; resolve it, or record this snapshot again".into());
    }
    let Some((_header, body)) = text.split_once("\n---\n") else { return Ok(None) };
    let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Transcript::parse(body)?.map(|transcript| Snapshot { name, transcript }))
}
