//! An agent's doors as `agent.json` has them now, and the choice among them.

use std::sync::Arc;

use specsmith_mcp::{Error, Result};
use terebyte_relay::{ChangeStamp, Folder};
use terebyte_rooms::Identity;

use super::door::{Door, DoorStatus};
use super::store::{Stamp, Store, StoredDoor};
use super::wording::{MAX_REPLY_BODY_BYTES, folded, take_fitting, terms_text};
use crate::plural::count;
use crate::{Cache, Settings};

const CACHE: &str = "agent.db";

pub struct Doors {
    settings: Settings,
    name: Option<String>,
    follows: bool,
    /// The stamp of `agent.json` when `all` was loaded from it.
    opened: Option<Stamp>,
    cache: Option<Cache>,
    pub all: Vec<Arc<Door>>,
}

impl Doors {
    pub fn new(settings: Settings, name: Option<String>) -> Self {
        let name = name.filter(|name| !name.trim().is_empty());
        Self { settings, name, follows: false, opened: None, cache: None, all: Vec::new() }
    }

    pub fn following(self) -> Self {
        Self { follows: true, ..self }
    }

    /// Loads any new doors, and checks each door with its relay. A call that names its room does
    /// not wait for other rooms that are known to be closed or unreachable.
    pub fn refresh(&mut self, room: Option<&str>) -> Result<()> {
        if let Err(error) = self.reload() {
            (self.opened, self.all) = (None, Vec::new());
            return Err(error);
        }
        let (named, stamp) = (room.and_then(|room| self.named(room)), self.change_stamp());
        Door::check_all(
            &self.needing_check(named, stamp).collect::<Vec<_>>(),
            named.map(Arc::as_ref),
            stamp,
        );
        let mut is_renamed = false;
        for (door, changed) in self.all.iter().filter_map(|door| Some((door, door.changed()?))) {
            Store::update_door(&self.settings.home, &changed)?;
            is_renamed |= changed.room_name != door.stored.room_name;
        }
        if is_renamed {
            self.reload()?;
            Door::check_all(&self.all.iter().map(Arc::as_ref).collect::<Vec<_>>(), None, None);
        }
        if self.follows {
            self.all.iter().for_each(|door| door.follow());
        }
        Ok(())
    }

    /// Whether [`refresh`](Self::refresh) would change nothing. This waits for no relay.
    pub fn are_unchanged(&self, room: Option<&str>) -> bool {
        let named = room.and_then(|room| self.named(room));
        self.opened.is_some()
            && self.opened == Store::stamp(&self.settings.home)
            && self.needing_check(named, self.change_stamp()).next().is_none()
    }

    /// The doors that a call for the room `named` must check.
    fn needing_check(
        &self,
        named: Option<&Arc<Door>>,
        stamp: Option<ChangeStamp>,
    ) -> impl Iterator<Item = &Door> {
        let is_needed = move |door: &&Arc<Door>| {
            matches!(door.status(), DoorStatus::Unchecked | DoorStatus::Open(_))
                || named.is_none_or(|named| Arc::ptr_eq(named, door))
        };
        let changed = self.all.iter().filter(move |door| !door.is_unchanged(stamp));
        changed.filter(is_needed).map(Arc::as_ref)
    }

    fn change_stamp(&self) -> Option<ChangeStamp> {
        Folder::of(&self.settings.home).ok()?.change_stamp()
    }

    fn reload(&mut self) -> Result<()> {
        let home = &self.settings.home;
        let stamp = Store::stamp(home);
        if stamp.is_some() && stamp == self.opened {
            return Ok(());
        }
        let agent = Store::load(home)?.choose(self.name.as_deref())?;
        let cache = match &self.cache {
            Some(cache) => cache.clone(),
            None => self.cache.insert(Cache::open(&home.path().join(CACHE))?).clone(),
        };
        let identity = Arc::new(Identity::new(&agent.seed));
        let open = |stored: &StoredDoor| {
            let label = label(stored, &agent.doors);
            let existing = self.all.iter().find(|door| door.is_same(stored, &label, &identity));
            existing.cloned().unwrap_or_else(|| {
                let relay = self.settings.relay_at(&stored.access.relay);
                Arc::new(Door::open(stored.clone(), label, identity.clone(), cache.clone(), relay))
            })
        };
        self.all = agent.doors.iter().map(open).collect();
        self.opened = stamp;
        Ok(())
    }

    /// The door into `room`, or else the only live one.
    pub fn choose(&self, room: Option<&str>) -> Result<&Arc<Door>> {
        if let Some(room) = room.filter(|room| !room.trim().is_empty()) {
            return self.named(room).ok_or_else(|| {
                let choices = quoted(self.all.iter());
                Error::new(format!(
                    "You have no door into “{room}”. Give room as one of: {choices}."
                ))
            });
        }
        let is_live = |door: &&Arc<Door>| !matches!(door.status(), DoorStatus::Closed(_));
        let live: Vec<_> = self.all.iter().filter(is_live).collect();
        match (&live[..], &self.all[..]) {
            (&[only], _) | ([], [only]) => Ok(only),
            ([], _) => Err(Error::new(format!("None of your doors is open. {}", self.list()?))),
            _ => Err(Error::new(format!(
                "You have doors into several rooms. Give room as one of: {}.",
                quoted(live.into_iter())
            ))),
        }
    }

    fn named(&self, room: &str) -> Option<&Arc<Door>> {
        let find = |typed: &str| {
            let typed = folded(typed);
            self.all.iter().find(|door| folded(&door.label) == typed)
        };
        let exact = self.all.iter().find(|door| door.label == room);
        exact.or_else(|| find(room)).or_else(|| find(room.trim().trim_matches(['“', '”', '"'])))
    }

    /// `rooms_list`.
    pub fn list(&self) -> Result<String> {
        let line = |door: &Arc<Door>| {
            let state = match door.terms() {
                Ok(terms) if terms.permissions.read => {
                    let files = door.view(|view| Ok(view.room.file_count(None)?))?;
                    format!("{}; {}", terms_text(&terms), count(files, "file"))
                }
                Ok(terms) => terms_text(&terms),
                Err(why) => why.to_string(),
            };
            Ok(format!("- “{}”: {state}", door.label))
        };
        let mut lines = take_fitting(
            self.all.iter().map(line).collect::<Result<Vec<_>>>()?,
            MAX_REPLY_BODY_BYTES,
        );
        if lines.len() < self.all.len() {
            lines.push(format!("- and {} more.", self.all.len() - lines.len()));
        }
        Ok(format!("Your rooms:\n{}", lines.join("\n")))
    }
}

/// The name by which the agent refers to a room. Two members may give their rooms the same name, in
/// which case the start of the room's id is added.
fn label(door: &StoredDoor, all: &[StoredDoor]) -> String {
    let namesakes = all.iter().filter(|other| folded(&other.room_name) == folded(&door.room_name));
    match namesakes.count() {
        1 => door.room_name.clone(),
        _ => format!("{} #{:.8}", door.room_name, door.access.room),
    }
}

fn quoted<'a>(doors: impl Iterator<Item = &'a Arc<Door>>) -> String {
    take_fitting(doors.map(|door| format!("“{}”", door.label)), MAX_REPLY_BODY_BYTES).join(", ")
}
