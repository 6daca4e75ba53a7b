//! Copying what is left of a room into a new one, after its relay has lost history.

use parking_lot::Mutex;
use specsmith_mcp::Result;
use terebyte_relay::Error::{MissingBlob, NoSuchRoom};
use terebyte_rooms::{Content, EventKind, Fault, File, Page, Room, RoomPath, Version};

use super::open_room::OpenRoom;
use super::transfers::for_each_batch;
use super::{Member, api, batches, import, posts, rooms};
use crate::plural::count;
use crate::{Error, Replica};

/// Where a file goes if the two histories disagree on whether its name is a folder's.
const CLASH_FOLDER: &str = "Saved after the restore";

/// The number of a file's newest version that can still be read, and its copy.
type Copied = Option<(u64, Content)>;

pub fn salvage(member: &Member, typed: &str, new_name: &str) -> Result<api::SalvageOutput> {
    let seen = rooms::find(member, typed)?.replica;
    let (on_relay, problem) = match relays_history(&seen) {
        Err(why) if why.is_unreachable() => return Err(why.into()),
        Err(why) => (None, Some(why)),
        Ok(on_relay) => (on_relay, None),
    };
    let mut new = rooms::make(member, new_name.trim())?;
    new.replica.caches_uploads = false;
    let (mut older, mut lost, mut forked) = (Vec::new(), Vec::new(), Vec::new());

    let mut copies = Vec::new();
    for (file, copy) in copy_all(&seen, &new, files_of(&seen)?)? {
        match copy {
            None => lost.push(file.path.to_string()),
            Some((number, content)) => {
                older.extend((number < file.latest.number).then(|| file.path.to_string()));
                copies.push((file.path, content));
            }
        }
    }
    save_all(&new, &copies)?;

    // Whatever agents saved to the relay after it was restored is newer, so it is saved on top.
    if let Some(on_relay) = &on_relay {
        let is_shared = |version: &Version| {
            Ok::<_, Error>(seen.hash_at(version.position)? == on_relay.hash_at(version.position)?)
        };
        let (mut unshared, mut later) = (Vec::new(), Vec::new());
        for file in files_of(on_relay)? {
            if !is_shared(&file.latest)? {
                unshared.push(file);
            }
        }
        for (file, copy) in copy_all(on_relay, &new, unshared)? {
            let Some((_, content)) = copy else {
                lost.push(file.path.to_string());
                continue;
            };
            if let Some(ours) = seen.read(|room| Ok::<_, Error>(room.file(&file.path)?))?
                && !is_shared(&ours.latest)?
            {
                forked.push(file.path.to_string());
            }
            later.push((new.read(|room| free_path(room, file.path))?, content));
        }
        save_all(&new, &later)?;
    }
    for rule in rules_of([Some(&seen), on_relay.as_ref()].into_iter().flatten())? {
        posts::pin(&new, rule)?;
    }

    let copied = new.read(|room| Ok(room.file_count(None)?))?;
    let mut message =
        format!("Copied {} into “{new_name}”. Pair its agents again.", count(copied, "file"));
    for (heading, paths) in [
        ("Only an earlier version was left of", &older),
        ("Lost", &lost),
        ("Changed both before and after the restore, so look at the history of", &forked),
    ] {
        if !paths.is_empty() {
            message += &format!("\n{heading}:\n  {}", paths.join("\n  "));
        }
    }
    if let Some(why) = problem {
        message += &format!("\nOnly files that this computer had seen were looked for. {why}");
    }
    Ok(api::SalvageOutput { message, copied, older, lost, forked })
}

/// Syncs `seen` if it can. If the relay has lost history, returns a replica of the history that the
/// relay has now.
fn relays_history(seen: &Replica) -> crate::Result<Option<Replica>> {
    match seen.sync() {
        Err(why) if why.is_lost_history() => {
            seen.close_reopened_doors()?;
            seen.as_on_relay().map(Some)
        }
        synced => synced.map(|()| None),
    }
}

fn files_of(replica: &Replica) -> Result<Vec<File>> {
    replica.read(|room| Ok(room.files(None, Page::ALL)?))
}

fn rules_of<'a>(histories: impl Iterator<Item = &'a Replica>) -> Result<Vec<String>> {
    let mut rules = Vec::new();
    for history in histories {
        for event in history.read(|room| Ok::<_, Error>(room.pinned_rules()?))? {
            if let EventKind::Pinned { text } = event.kind
                && !rules.contains(&text)
            {
                rules.push(text);
            }
        }
    }
    Ok(rules)
}

/// Copies the files, many to a request, and keeps their order.
fn copy_all(old: &Replica, new: &OpenRoom, files: Vec<File>) -> Result<Vec<(File, Copied)>> {
    let copies = Mutex::new(vec![None; files.len()]);
    let numbered: Vec<_> = files.iter().enumerate().collect();
    let size_of = |(_, file): &(_, &File)| file.latest.content.as_ref().map_or(0, |it| it.size);
    for_each_batch(&numbered, size_of, |load| {
        let contents: Vec<_> = load.iter().flat_map(|(_, file)| &file.latest.content).collect();
        let together =
            (contents.len() == load.len() && load.len() > 1).then(|| old.download_small(&contents));
        let mut parts = Vec::new();
        for (at, &&(index, file)) in load.iter().enumerate() {
            let copy = match &together {
                Some(Ok(files)) => {
                    let (content, new_parts) = new.replica.seal(None, &files[at])?;
                    parts.extend(new_parts);
                    Some((file.latest.number, content))
                }
                // The file is alone in its batch, or the shared download failed because some files
                // are lost, so fetch each by itself.
                _ => copy_newest(old, new, file)?,
            };
            copies.lock()[index] = copy;
        }
        Ok(new.replica.send(&parts)?)
    })?;
    Ok(files.into_iter().zip(copies.into_inner()).collect())
}

fn copy_newest(old: &Replica, new: &OpenRoom, file: &File) -> Result<Copied> {
    let versions = old.read(|room| Ok::<_, Error>(room.versions(&file.path, Page::ALL)?))?;
    for version in versions.iter().rev() {
        let Some(content) = &version.content else { continue };
        match new.replica.upload(old.reader(content)) {
            Err(Error::Relay(MissingBlob(_) | NoSuchRoom) | Error::Untrusted(Fault::BadPart)) => {}
            copy => return Ok(Some((version.number, copy?))),
        }
    }
    Ok(None)
}

fn free_path(room: &Room, path: RoomPath) -> Result<RoomPath> {
    let mut clashes = room.folder(&path)?.is_some();
    for folder in std::iter::successors(path.parent(), RoomPath::parent) {
        clashes |= room.file(&folder)?.is_some();
    }
    Ok(if clashes { RoomPath::parse(&format!("{CLASH_FOLDER}/{path}"))? } else { path })
}

fn save_all(new: &OpenRoom, copies: &[(RoomPath, Content)]) -> Result<()> {
    let batches = batches::of(copies, |(path, content)| (path, Some(content)));
    batches.into_iter().try_for_each(|batch| import::save_over(new, batch).map(drop))
}
