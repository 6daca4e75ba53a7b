//! Making, finding and listing rooms.

use std::collections::{HashMap, HashSet};

use specsmith_mcp::Result;
use terebyte_relay::Usage;
use terebyte_rooms::{Page, Room, check_name};

use super::api::{self, ErrorCode};
use super::keys::Keys;
use super::names::same;
use super::open_room::OpenRoom;
use super::{Backup, Member, when};
use crate::replica::{Report, sync_together};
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
    Ok(api::CreateOutput { message, room: describe(&open, None, None, None), recovery_words })
}

pub fn list(member: &Member) -> Result<api::RoomsOutput> {
    let (known, mut unreachable_relays, mut problems) =
        (all(member)?, HashSet::new(), HashMap::new());
    let accept = |open: &OpenRoom, report| match report {
        Report::Head(head) => open.is_fresh_at(head).then_some(Ok(())),
        Report::Unreachable(why) => Some(Err(open.explain(why))),
        Report::Nothing => None,
    };
    let outcomes =
        sync_together(&known, |open| &open.replica, accept, |open| refresh(member, open));
    for (open, outcome) in known.iter().zip(outcomes) {
        let (Access { room, relay, .. }, Err(problem)) = (open.replica.access(), outcome) else {
            continue;
        };
        if is_unreachable(&problem) {
            unreachable_relays.insert(relay.clone());
        }
        problems.insert(*room, problem);
    }
    find_new(member, |relay| !unreachable_relays.contains(relay))?;
    let backup = Backup::last(&*member.session()?)?;
    let mut usages = HashMap::new();
    let describe = |open: &OpenRoom| {
        let Access { room, relay, .. } = open.replica.access();
        let usage = match unreachable_relays.contains(relay) {
            true => None,
            false => usages.entry(relay.clone()).or_insert_with(|| usage(open)).as_ref(),
        };
        describe(open, problems.remove(room), backup.as_ref(), usage)
    };
    let mut rooms: Vec<_> = all(member)?.iter().map(describe).collect();
    rooms.sort_by_cached_key(|room| room.name.to_lowercase());
    Ok(api::RoomsOutput { rooms })
}

/// Finds the room that `typed` names, and syncs it.
pub fn open(member: &Member, typed: &str) -> Result<OpenRoom> {
    let open = find(member, typed)?;
    refresh(member, &open).map(|()| open)
}

/// Like [`open`], but if the relay is unreachable it returns the room as it was last synced, with a
/// notice.
pub fn open_or_last_seen(member: &Member, typed: &str) -> Result<(OpenRoom, Option<String>)> {
    let open = find(member, typed)?;
    match refresh(member, &open) {
        Err(why) if is_unreachable(&why) && open.replica.pin()?.is_some() => {
            Ok((open, Some(format!("This is the room as this computer last saw it. {why}"))))
        }
        refreshed => refreshed.map(|()| (open, None)),
    }
}

fn refresh(member: &Member, open: &OpenRoom) -> Result<()> {
    if let Err(why) = open.refresh() {
        if why.code() == ErrorCode::RoomNotFound.as_str() {
            let _the_relay_finishes_by_itself = open.replica.sweep();
            forget(member, open)?;
        }
        return Err(why);
    }
    let moved = open.replica.moved_access();
    moved.map_or(Ok(()), |access| Keys::remember(&member.settings.home, vec![access]))
}

/// Removes a room from this computer. Folders that were synced with it keep their files.
pub fn forget(member: &Member, open: &OpenRoom) -> Result<()> {
    let kept = member.synced_folders()?;
    let mut of_room = kept.iter().filter(|folder| folder.room == id_of(open));
    of_room.try_for_each(|folder| member.remove_synced_folder(folder))?;
    open.replica.forget_room()?;
    Keys::forget(&member.settings.home, open.replica.access().room)
}

/// The space that the member's rooms use on this room's relay, or `None` if the relay does not say.
pub fn usage(OpenRoom { replica, .. }: &OpenRoom) -> Option<Usage> {
    replica.relay.call(|relay| relay.usage(&replica.identity)).ok()
}

pub fn size_in(usage: &Usage, open: &OpenRoom) -> Option<u64> {
    let id = open.replica.access().room;
    usage.rooms.iter().find(|(room, _)| *room == id).map(|(_, bytes)| *bytes)
}

fn is_unreachable(error: &specsmith_mcp::Error) -> bool {
    error.code() == ErrorCode::RelayUnreachable.as_str()
}

/// Registers the rooms that the member has made on other computers, and returns whether there were
/// any.
fn find_new(member: &Member, should_ask: impl Fn(&RelayAddress) -> bool) -> Result<bool> {
    let (session, settings) = (member.session()?, &member.settings);
    let known = Keys::of(&settings.home)?.rooms;
    let named = Some(settings.address()).filter(|named| *named != RelayAddress::Local);
    let relays: HashSet<_> = known.iter().map(|room| room.relay.clone()).chain(named).collect();
    let mut found = Vec::new();
    for address in relays.into_iter().filter(should_ask) {
        let tried = known.iter().chain(&found).map(|access| access.room).collect();
        let relay = settings.relay_at(&address);
        // A failure is ignored here. It is reported when one of the relay's rooms is used.
        let listed = Replica::discover_besides(&session.cache, &relay, &session.identity, tried);
        found.extend(listed.into_iter().flatten().flatten().map(|new| new.access().clone()));
    }
    if found.is_empty() {
        return Ok(false);
    }
    Keys::remember(&settings.home, found).map(|()| true)
}

/// Fails if any room but `except` has this name.
pub fn check_name_is_free(member: &Member, name: &str, except: Option<&OpenRoom>) -> Result<()> {
    let mut others = all(member)?;
    others.retain(|open| except.is_none_or(|except| id_of(except) != id_of(open)));
    if others.iter().any(|open| name_of(open).is_ok_and(|taken| same(&taken, name))) {
        let why = format!("You already have a room called “{name}”. Choose another name.");
        return Err(ErrorCode::NameInUse.error(why));
    }
    Ok(())
}

pub fn make(member: &Member, name: &str) -> Result<OpenRoom> {
    check_name_is_free(member, name, None)?;
    let (session, settings) = (member.session()?, &member.settings);
    let relay = settings.relay_at(&settings.address());
    let replica = Replica::create(&session.cache, relay, session.identity.clone(), name)?;
    Keys::remember(&settings.home, vec![replica.access().clone()])?;
    Ok(OpenRoom { replica, session })
}

pub fn all(member: &Member) -> Result<Vec<OpenRoom>> {
    let session = member.session()?;
    let open = |access: Access| {
        let relay = member.settings.relay_at(&access.relay);
        let replica = Replica::open(&session.cache, relay, session.identity.clone(), access);
        OpenRoom { replica, session: session.clone() }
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
        (0, None) if find_new(member, |_| true)? || find_renamed(member, typed)? => {
            return find(member, typed);
        }
        (0, None) => format!("You have no room “{typed}”. `terebyte member rooms` lists them."),
        (0, Some(error)) => format!("No room that could be fetched is called “{typed}”. {error}"),
        _ => {
            let ids: Vec<_> = named.iter().map(id_of).collect();
            format!("Several rooms are called “{typed}”. Give one's id: {}.", ids.join(", "))
        }
    };
    Err(ErrorCode::RoomNotFound.error(why))
}

/// Syncs the rooms, and returns whether one has been renamed to `typed` on another computer.
fn find_renamed(member: &Member, typed: &str) -> Result<bool> {
    let mut unreachable_relays = HashSet::new();
    for open in all(member)? {
        let relay = &open.replica.access().relay;
        if !unreachable_relays.contains(relay)
            && open.replica.sync().is_err_and(|why| why.is_unreachable())
        {
            unreachable_relays.insert(relay.clone());
        } else if name_of(&open).is_ok_and(|name| same(&name, typed)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A room's name is encrypted in its log, so a room that this computer has not seen is fetched
/// first.
fn name_of(open: &OpenRoom) -> Result<String> {
    if open.replica.pin()?.is_none() {
        open.replica.sync()?;
    }
    open.read(|room| Ok(room.name()?.unwrap_or_default()))
}

pub fn id_of(open: &OpenRoom) -> String {
    format!("{:.ID_LENGTH$}", open.replica.access().room)
}

pub fn open_doors(room: &Room) -> usize {
    room.ledger().doors.values().filter(|door| door.terms.is_live(now())).count()
}

fn describe(
    open: &OpenRoom,
    problem: Option<specsmith_mcp::Error>,
    backup: Option<&Backup>,
    usage: Option<&Usage>,
) -> api::Room {
    let is_lost = problem.as_ref().is_some_and(|why| why.code() == ErrorCode::HistoryLost.as_str());
    let (id, is_local) = (id_of(open), open.replica.access().relay == RelayAddress::Local);
    let unfetched = api::Room {
        name: id.clone(),
        id: id.clone(),
        files: None,
        size: usage.and_then(|usage| size_in(usage, open)),
        quota: usage.and_then(|usage| usage.quota),
        doors: None,
        reviews: None,
        position: None,
        relay: match &open.replica.access().relay {
            RelayAddress::Local => "local".to_owned(),
            urls => urls.to_string(),
        },
        problem: problem.map(|problem| problem.to_string()),
        can_salvage: is_lost.then_some(true),
        backed_up: backup.and_then(|backup| backup.time_of(&id)).map(when::show),
        needs_backup: None,
    };
    let fetched = open.read(|room| {
        let (files, length) = (room.file_count(None)?, room.ledger().length);
        let is_backed_up = backup.is_some_and(|backup| backup.is_recent(&id, length));
        Ok(api::Room {
            name: room.name()?.unwrap_or_default(),
            files: Some(files),
            needs_backup: (is_local && files > 0 && !is_backed_up).then_some(true),
            doors: Some(open_doors(room) as u64),
            reviews: Some(room.reviews(Page::ALL)?.len() as u64),
            position: Some(length),
            ..unfetched.clone()
        })
    });
    fetched.unwrap_or_else(|error| {
        let problem = unfetched.problem.clone().or(Some(error.to_string()));
        api::Room { problem, ..unfetched }
    })
}
