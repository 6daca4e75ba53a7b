//! Making, finding, listing and salvaging rooms.

use specsmith_mcp::Result;
use terebyte_relay::Error::{MissingBlob, NoSuchRoom};
use terebyte_rooms::{Content, Fault, File, Page, check_name};

use super::api::{self, ErrorCode};
use super::keys::Keys;
use super::names::same;
use super::open_room::OpenRoom;
use super::{Member, batches, import};
use crate::plural::count;
use crate::{Access, Error, RelayAddress, Replica, now};

const ID_LENGTH: usize = 12;

pub fn create(member: &Member, name: &str) -> Result<api::CreateOutput> {
    let name = name.trim();
    check_name(name).map_err(Error::from)?;
    Keys::make_if_missing(&member.settings.home)?;
    let is_first = Keys::of(&member.settings.home)?.rooms.is_empty();
    let open = make(member, name)?;
    let recovery_words = is_first.then(|| member.recovery_words()).transpose()?;
    let mut message = format!("Made the room “{name}”.");
    if let Some(words) = &recovery_words {
        let words: Vec<_> = words.split(' ').collect();
        let lines: Vec<_> =
            words.chunks(6).map(|line| format!("    {}\n", line.join(" "))).collect();
        message += &format!(
            "\n\nThese are your recovery words. Write them down, and keep them from agents:\n\n{}\n\
             They restore your keys. To keep the files too, run `terebyte member backup FILE`.",
            lines.concat()
        );
    }
    Ok(api::CreateOutput { message, room: describe(&open, None), recovery_words })
}

pub fn list(member: &Member) -> Result<api::RoomsOutput> {
    let refreshed = |open: &OpenRoom| describe(open, open.refresh().err());
    let mut rooms: Vec<_> = all(member)?.iter().map(refreshed).collect();
    rooms.sort_by_cached_key(|room| room.name.to_lowercase());
    Ok(api::RoomsOutput { rooms })
}

/// The room that `typed` means, up to date.
pub fn open(member: &Member, typed: &str) -> Result<OpenRoom> {
    let open = find(member, typed)?;
    open.refresh().map(|()| open)
}

pub fn salvage(member: &Member, typed: &str, new_name: &str) -> Result<api::SalvageOutput> {
    let old = find(member, typed)?;
    let files = old.read(|room| Ok(room.files(None, Page::ALL)?))?;
    let new = make(member, new_name.trim())?;
    let (mut copies, mut older, mut lost) = (Vec::new(), Vec::new(), Vec::new());
    for file in files {
        match copy_newest(&old, &new, &file)? {
            None => lost.push(file.path.to_string()),
            Some((number, content)) => {
                older.extend((number < file.latest.number).then(|| file.path.to_string()));
                copies.push((file.path, content));
            }
        }
    }
    for batch in batches::of(&copies, |(path, content)| (path, content.size)) {
        import::save_over(&new, batch)?;
    }
    let copied = count(copies.len(), "file");
    let mut message = format!("Copied {copied} into “{new_name}”. Pair its agents again.");
    for (heading, paths) in [("Only an earlier version was left of", &older), ("Lost", &lost)] {
        if !paths.is_empty() {
            message += &format!("\n{heading}:\n  {}", paths.join("\n  "));
        }
    }
    Ok(api::SalvageOutput { message, copied: copies.len() as u64, older, lost })
}

/// The newest version that can still be read, and its copy.
fn copy_newest(old: &OpenRoom, new: &OpenRoom, file: &File) -> Result<Option<(u64, Content)>> {
    for version in old.read(|room| Ok(room.versions(&file.path, Page::ALL)?))?.iter().rev() {
        let Some(content) = &version.content else { continue };
        match new.replica.upload(old.replica.reader(content)) {
            Err(Error::Relay(MissingBlob(_) | NoSuchRoom) | Error::Untrusted(Fault::BadPart)) => {}
            copy => return Ok(Some((version.number, copy?))),
        }
    }
    Ok(None)
}

fn make(member: &Member, name: &str) -> Result<OpenRoom> {
    if all(member)?.iter().any(|open| name_of(open).is_ok_and(|taken| same(&taken, name))) {
        let why = format!("You already have a room called “{name}”. Choose another name.");
        return Err(ErrorCode::NameInUse.error(why));
    }
    let (session, settings) = (member.session()?, &member.settings);
    let relay = settings.relay_at(&settings.address());
    let replica = Replica::create(&session.cache, relay, session.identity.clone(), name)?;
    Keys::remember(&settings.home, vec![replica.access().clone()])?;
    Ok(OpenRoom { replica, _session: session })
}

pub fn all(member: &Member) -> Result<Vec<OpenRoom>> {
    let session = member.session()?;
    let open = |access: Access| {
        let relay = member.settings.relay_at(&access.relay);
        let replica = Replica::open(&session.cache, relay, session.identity.clone(), access);
        OpenRoom { replica, _session: session.clone() }
    };
    Ok(Keys::of(&member.settings.home)?.rooms.into_iter().map(open).collect())
}

pub fn find(member: &Member, typed: &str) -> Result<OpenRoom> {
    let (typed, mut named, mut failure) = (typed.trim(), Vec::new(), None);
    for open in all(member)? {
        if id_of(&open).eq_ignore_ascii_case(typed) {
            return Ok(open);
        }
        match name_of(&open) {
            Ok(name) => named.extend(same(&name, typed).then_some(open)),
            Err(error) => failure = Some(error),
        }
    }
    let why = match (named.len(), failure) {
        (1, _) => return Ok(named.remove(0)),
        (0, None) => format!("You have no room “{typed}”. `terebyte member rooms` lists them."),
        (0, Some(error)) => format!("No room that could be fetched is called “{typed}”. {error}"),
        _ => {
            let ids: Vec<_> = named.iter().map(id_of).collect();
            format!("Several rooms are called “{typed}”. Give one's id: {}.", ids.join(", "))
        }
    };
    Err(ErrorCode::RoomNotFound.error(why))
}

/// Names are sealed, so a room that this computer has not seen is fetched first.
fn name_of(open: &OpenRoom) -> Result<String> {
    if open.replica.pin()?.is_none() {
        open.replica.sync()?;
    }
    open.read(|room| Ok(room.name()?.unwrap_or_default()))
}

pub fn id_of(open: &OpenRoom) -> String {
    format!("{:.ID_LENGTH$}", open.replica.access().room)
}

fn describe(open: &OpenRoom, problem: Option<specsmith_mcp::Error>) -> api::Room {
    let is_lost = problem.as_ref().is_some_and(|why| why.code() == ErrorCode::HistoryLost.as_str());
    let unfetched = api::Room {
        name: id_of(open),
        id: id_of(open),
        files: None,
        doors: None,
        reviews: None,
        position: None,
        relay: match &open.replica.access().relay {
            RelayAddress::Local => "local".to_owned(),
            urls => urls.to_string(),
        },
        problem: problem.map(|problem| problem.to_string()),
        can_salvage: is_lost.then_some(true),
    };
    let fetched = open.read(|room| {
        let doors = room.ledger().doors.values().filter(|door| door.terms.is_live(now()));
        Ok(api::Room {
            name: room.name()?.unwrap_or_default(),
            files: Some(room.file_count(None)?),
            doors: Some(doors.count() as u64),
            reviews: Some(room.reviews(Page::ALL)?.len() as u64),
            position: Some(room.ledger().length),
            ..unfetched.clone()
        })
    });
    fetched.unwrap_or_else(|error| {
        let problem = unfetched.problem.clone().or(Some(error.to_string()));
        api::Room { problem, ..unfetched }
    })
}
