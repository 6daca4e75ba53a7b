//! Appending an entry exactly once, among other writers and over a connection that may drop.

use std::collections::HashMap;
use std::io::{self, Write};
use std::mem;
use std::thread::sleep;
use std::time::{Duration, Instant};

use terebyte_relay::Append;
use terebyte_relay::Error::{BadReply, Failed, MissingBlob, Unreachable};
use terebyte_rooms::{
    Action, Content, Draft, Entry, Event, Fault, Hash, MEMBER, OperationId, PROTOCOL, Part,
    Refusal, Room, Verified,
};

use crate::access::length;
use crate::{Error, Replica, Result, now};

/// How long a change keeps retrying while other writers append first.
const MAX_RACE: Duration = Duration::from_secs(120);
/// A change that lost its race pauses for a random time, whose limit grows by this much with each
/// loss until it reaches [`MAX_PAUSE`].
const PAUSE_PER_LOSS: Duration = Duration::from_millis(5);
const MAX_PAUSE: Duration = Duration::from_millis(100);
/// An entry that got no clear answer is sent up to this many times, unless the attempts together
/// have taken longer than [`MAX_RESEND_TIME`].
const MAX_SENDS: u32 = 4;
const MAX_RESEND_TIME: Duration = Duration::from_secs(2);
/// If the relay has not answered for this long, it is not asked whether it stored the entry. Asking
/// would double the time that it takes to report that the relay is unreachable.
const HUNG_AFTER: Duration = Duration::from_secs(6);

/// A change that is in the log.
#[derive(Clone, Debug)]
pub struct Submitted {
    pub position: u64,
    pub hash: Hash,
    /// What the change did. It is `None` for an add-only door, which cannot read the room.
    pub event: Option<Event>,
}

/// Tracks which file keys a change has sent to the relay in earlier attempts. The maps are indexed
/// by content id.
#[derive(Default)]
struct SentKeys {
    /// For each content, the epoch of the entry that carried its key to the relay.
    epochs: HashMap<Hash, u32>,
    replacements: HashMap<Hash, Content>,
}

impl Replica {
    /// Syncs, and appends the draft that `build` makes from the room's latest state. Whenever
    /// another writer appends first, `build` is called again.
    pub fn submit<E: From<Error>>(
        &self,
        mut build: impl FnMut(&Room<'_>) -> Result<Draft, E>,
    ) -> Result<Submitted, E> {
        self.sync()?;
        self.submit_synced(&[], |room| Ok((build(room)?, None)))
    }

    /// Like [`submit`](Self::submit), for a caller that has just synced. If the log has grown
    /// since, the first attempt loses the race and is retried.
    ///
    /// The small parts in `unsent` go in the same request as the first attempt, or are uploaded
    /// once if that attempt loses. A part that `build` returns goes with every attempt, and must be
    /// encrypted again in each epoch.
    pub(crate) fn submit_synced<E: From<Error>>(
        &self,
        mut unsent: &[&Part],
        mut build: impl FnMut(&Room<'_>) -> Result<(Draft, Option<Part>), E>,
    ) -> Result<Submitted, E> {
        let operation = OperationId::generate();
        let mut sent_keys = SentKeys::default();
        let (mut first_loss, mut pause, mut has_asked_for_keys) = (None, Duration::ZERO, false);
        loop {
            let attempt = self.read(|room| {
                let (mut draft, enclosed) = build(room)?;
                if self.must_rotate_before(&draft, operation)? {
                    return Ok(Err(Draft::Revoke { doors: Vec::new() }));
                }
                if self.must_upgrade_before(&draft, room) {
                    return Ok(Err(Draft::Upgrade));
                }
                self.reseal_exposed(&mut draft, room.ledger().epoch(), &mut sent_keys)?;
                let entry =
                    room.compose(&self.identity, self.access.door, &draft, operation, now());
                Ok::<_, E>(Ok((
                    room.ledger().length,
                    room.ledger().epoch(),
                    draft,
                    enclosed,
                    entry,
                )))
            })?;
            let (position, epoch, mut draft, enclosed, composed) = match attempt {
                Ok(attempt) => attempt,
                Err(prerequisite) => {
                    self.submit_first(&prerequisite)?;
                    if prerequisite == Draft::Upgrade {
                        self.warn_of_upgrade()?;
                    }
                    continue;
                }
            };
            let entry = match composed.map_err(Error::from) {
                // A door that was extended after a key rotation may not have fetched the new key
                // yet.
                Err(Error::Untrusted(Fault::MissingKey)) if !has_asked_for_keys => {
                    has_asked_for_keys = true;
                    self.learn_keys()?;
                    continue;
                }
                // The key was rotated while `build` ran, so a file was encrypted for a later epoch
                // than this snapshot's. Try again.
                Err(Error::Refused(_)) if self.has_newer_epoch_than(epoch)? => continue,
                composed => composed?,
            };
            self.note_leak(&entry)?;
            let parts = unsent.iter().copied().chain(&enclosed);
            let blobs: Vec<_> = parts.map(|part| &part.bytes[..]).collect();
            let delivered = self.deliver(position, &entry, &blobs);
            if let Ok(true) | Err(Error::Relay(MissingBlob(_))) = delivered {
                self.forget_uploads(&contents(&mut draft));
            }
            if delivered? {
                let event = self.read(|room| Ok(room.event(position)?)).map_err(unrecorded)?;
                return Ok(Submitted { position, hash: entry.hash(), event });
            }
            self.send(mem::take(&mut unsent))?;
            if first_loss.get_or_insert_with(Instant::now).elapsed() > MAX_RACE {
                return Err(Error::Busy.into());
            }
            // After the first loss it retries at once: losing has synced the replica, and the relay
            // makes other writers wait for this change. A second loss means that it is racing a
            // writer on another relay, so it pauses for a random time to break the tie. A
            // revocation never pauses, because the relays hold the head for it.
            if !pause.is_zero() && !matches!(draft, Draft::Revoke { .. }) {
                sleep(pause.mul_f64(fastrand::f64()));
                self.sync()?;
            }
            pause = (pause + PAUSE_PER_LOSS).min(MAX_PAUSE);
        }
    }

    fn has_newer_epoch_than(&self, epoch: u32) -> Result<bool> {
        self.read(|room| Ok(room.ledger().epoch() > epoch))
    }

    /// The member's first change to an older room upgrades it, except that a revocation is never
    /// delayed for this.
    fn must_upgrade_before(&self, draft: &Draft, room: &Room) -> bool {
        self.access.door == MEMBER
            && room.ledger().rules < PROTOCOL
            && !matches!(draft, Draft::Revoke { .. } | Draft::Upgrade)
    }

    fn warn_of_upgrade(&self) -> Result<()> {
        if self.read(|room| Ok::<_, Error>(!room.ledger().doors.is_empty()))? {
            let _nobody_may_be_listening = writeln!(
                io::stderr(),
                "This room now uses version {PROTOCOL} of the protocol. Its agents keep their \
                 doors, but any with an older release must upgrade terebyte."
            );
        }
        Ok(())
    }

    /// Appends an entry that must precede another change. Any error is reported as definite,
    /// because that other change was certainly not made.
    fn submit_first(&self, draft: &Draft) -> Result<()> {
        match self.submit(|_| Ok(draft.clone())) {
            // Another process upgraded the room first.
            Err(Error::Refused(Refusal::AlreadyUpgraded)) | Ok(_) => Ok(()),
            Err(Error::Unknown(cause) | Error::SavedUnrecorded(cause)) => Err(*cause),
            Err(error) => Err(error),
        }
    }

    /// Sends `entry`. Returns true if it was appended at `position`, and false if another entry
    /// took that position and the replica has synced since. Until the outcome is known, only these
    /// same bytes are sent again, so a copy that arrives late does no harm.
    fn deliver(&self, position: u64, entry: &Entry, blobs: &[&[u8]]) -> Result<bool> {
        let (mut spent, mut sends, mut is_in_doubt) = (Duration::ZERO, 0, false);
        let room = self.access.room;
        loop {
            sends += 1;
            let began = Instant::now();
            let sent = self.replay_during(position, entry, || {
                self.relay.call(|relay| relay.append_with(&self.identity, room, entry, blobs))
            });
            spent += began.elapsed();
            let failure = match sent {
                Ok(Append::Appended { position: at }) if at == position => {
                    return self.pin_acknowledged(position, entry).map(|()| true);
                }
                Ok(Append::Behind) => Error::Inconsistent,
                Err(refusal) if is_refusal(&refusal) && !is_in_doubt => return Err(refusal),
                unclear => {
                    is_in_doubt = true;
                    unclear.err().unwrap_or(Error::Inconsistent)
                }
            };
            let unknown = |cause| Error::Unknown(Box::new(cause));
            let has_hung =
                matches!(failure, Error::Relay(Unreachable { .. })) && spent > HUNG_AFTER;
            let synced = if has_hung { Ok(()) } else { self.sync() };
            if length(self.pin().map_err(unknown)?) > position {
                let has_won = self.hash_at(position).map_err(unknown)? == Some(entry.hash());
                return if has_won { Ok(true) } else { synced.map(|()| false) };
            }
            synced.map_err(|cause| if is_in_doubt { unknown(cause) } else { cause })?;
            if sends == MAX_SENDS || spent > MAX_RESEND_TIME {
                return Err(unknown(failure));
            }
            is_in_doubt = true;
            sleep(Duration::from_millis(20) * sends);
        }
    }

    /// Replays an entry that the relay has acknowledged, so that it is detected if the relay later
    /// drops it.
    fn pin_acknowledged(&self, position: u64, entry: &Entry) -> Result<()> {
        self.extend(position, std::slice::from_ref(entry), &Verified::default()).map_err(|error| {
            match error {
                Error::Forked => error,
                error => unrecorded(error),
            }
        })
    }

    /// Encrypts a file again under new keys if the epoch has changed. A door that was revoked
    /// meanwhile can decrypt an entry that lost its race, and knows the parts that the file shares
    /// with an earlier version.
    fn reseal_exposed(
        &self,
        draft: &mut Draft,
        epoch: u32,
        sent_keys: &mut SentKeys,
    ) -> Result<()> {
        for content in contents(draft) {
            let original = content.id();
            let earlier = sent_keys.epochs.insert(original, epoch).or(content.must_be_saved_in());
            if earlier.is_some_and(|earlier| earlier < epoch) {
                sent_keys.replacements.insert(original, self.reseal(content)?);
            }
            if let Some(replacement) = sent_keys.replacements.get(&original) {
                content.clone_from(replacement);
            }
        }
        Ok(())
    }
}

fn contents(draft: &mut Draft) -> Vec<&mut Content> {
    match draft {
        Draft::Act(Action::Save { files, .. }) => {
            files.iter_mut().filter_map(|file| file.content.as_mut()).collect()
        }
        Draft::Act(Action::Approve { content, .. }) => vec![content],
        _ => Vec::new(),
    }
}

/// Whether the relay said that it stored nothing.
fn is_refusal(error: &Error) -> bool {
    !matches!(error, Error::Relay(Unreachable { .. } | BadReply(_) | Failed(_)))
}

fn unrecorded(cause: Error) -> Error {
    Error::SavedUnrecorded(Box::new(cause))
}
