//! The calls that members and agents make.

mod address;
mod signer;
mod transport;
mod watchdog;

use std::iter;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use specsmith_daemon::Launcher;
use terebyte_rooms::{
    BlobId, Destruction, Entry, Hash, Identity, KeyBundle, RoomId, decode, encode,
};
use ureq::http::Method;

use self::transport::{Call, Transport};
use crate::bundle::{Bundle, MAX_BUNDLE_BYTES, unpack};
use crate::wire::{MAX_APPEND_BYTES, MAX_ENTRY_BYTES, MAX_MESSAGE_BYTES, MAX_TURN_WAIT, MAX_WAIT};
use crate::{Append, Error, Folder, Page, Result, Sweep, Usage};

/// How many times an append is sent while the relay says that it is still queued.
const MAX_TURN_WAITS: usize = 15;

/// A blocking connection to a relay. Clones share its sockets, and calls may overlap.
///
/// Nothing that it returns is to be trusted: the caller checks entries, keys and blobs.
#[derive(Clone)]
pub struct Connection(Arc<Transport>);

impl Connection {
    /// Connects to whichever of `urls` answers first; they must all serve the same store. `token`
    /// allows it to create rooms.
    pub fn new(
        urls: impl IntoIterator<Item = impl AsRef<str>>,
        token: Option<String>,
    ) -> Result<Self> {
        Ok(Self(Arc::new(Transport::remote(urls, token)?)))
    }

    /// Reaches the relay of `folder`, which `launcher` starts when a call needs it.
    pub fn local(folder: Folder, launcher: Launcher) -> Self {
        Self(Arc::new(Transport::local(folder, launcher)))
    }

    /// Stores a room's first entry.
    pub fn create_room(&self, identity: &Identity, first: &Entry) -> Result<()> {
        let body = encode(first);
        let call = Call::new(Method::POST, "/rooms").body(&body, MAX_ENTRY_BYTES)?.with_token();
        self.0.send(identity, &call).map(drop)
    }

    /// The rooms whose member is `identity`, oldest first.
    pub fn list_rooms(&self, identity: &Identity) -> Result<Vec<RoomId>> {
        self.ask(identity, &Call::new(Method::GET, "/rooms"))
    }

    /// Returns a page of entries from position `from`. If the log ends exactly there, it waits for
    /// a new entry for `wait` or [`MAX_WAIT`], whichever is less.
    ///
    /// A call that waits does not restart a local relay that was stopped.
    pub fn log(
        &self,
        identity: &Identity,
        room: RoomId,
        from: u64,
        wait: Duration,
    ) -> Result<Page> {
        let wait = wait.min(MAX_WAIT);
        let path = format!("/rooms/{room}/log?from={from}&wait={}", wait.as_millis());
        self.ask(identity, &Call::new(Method::GET, &path).watching(wait))
    }

    /// A page with no entries. The request is the same however the log grows, so it is cheaper
    /// to repeat than [`log`](Self::log).
    pub fn head(&self, identity: &Identity, room: RoomId) -> Result<Page> {
        self.log(identity, room, u64::MAX, Duration::ZERO)
    }

    /// The hash of the last entry in each of up to [`MAX_HEADS`](crate::MAX_HEADS) rooms. A room that
    /// the caller may not enter is left out.
    pub fn heads(&self, identity: &Identity, rooms: &[RoomId]) -> Result<Vec<(RoomId, Hash)>> {
        let body = encode(&rooms);
        self.ask(identity, &Call::new(Method::POST, "/heads").body(&body, MAX_MESSAGE_BYTES)?)
    }

    /// The room's secrets, as they were wrapped for the caller.
    pub fn keys(&self, identity: &Identity, room: RoomId) -> Result<KeyBundle> {
        self.ask(identity, &Call::new(Method::GET, &format!("/rooms/{room}/keys")))
    }

    /// Appends at the head. The entry's blobs must have been stored already.
    pub fn append(&self, identity: &Identity, room: RoomId, entry: &Entry) -> Result<Append> {
        self.append_with(identity, room, entry, &[])
    }

    /// Appends at the head, and stores `blobs` in the same transaction. Each may have up to
    /// [`MAX_INLINE_BYTES`](crate::MAX_INLINE_BYTES).
    pub fn append_with(
        &self,
        identity: &Identity,
        room: RoomId,
        entry: &Entry,
        blobs: &[&[u8]],
    ) -> Result<Append> {
        let (entry, bundle) = (encode(entry), Bundle::of(blobs));
        let body = iter::once(&entry[..]).chain(bundle.pieces()).collect();
        let call = Call::new(Method::POST, &format!("/rooms/{room}/log"));
        let call = call.body_in_pieces(body, MAX_APPEND_BYTES)?.held(MAX_TURN_WAIT);
        let outcome = (0..MAX_TURN_WAITS)
            .map(|_| self.ask(identity, &call))
            .find(|outcome| *outcome != Err(Error::Queued));
        outcome.unwrap_or(Ok(Append::Behind)).map_err(|error| match error {
            Error::Unreachable { .. } | Error::Failed(_) => error,
            // A retry was refused, but the first attempt may have been stored.
            _ if call.is_in_doubt.get() => {
                Error::failed(format!("its answer was lost, and of a repeat it said: {error}"))
            }
            _ => error,
        })
    }

    pub fn put_blob(
        &self,
        identity: &Identity,
        room: RoomId,
        blob: BlobId,
        bytes: &[u8],
    ) -> Result<()> {
        let call = Call::new(Method::PUT, &format!("/rooms/{room}/blobs/{blob}"));
        self.0.upload(identity, call.blob(blob, bytes)?)
    }

    pub fn get_blob(&self, identity: &Identity, room: RoomId, blob: BlobId) -> Result<Vec<u8>> {
        let call = Call::new(Method::GET, &format!("/rooms/{room}/blobs/{blob}"));
        self.0.send(identity, &call.transferring())
    }

    /// Stores up to [`MAX_BUNDLED_BLOBS`](crate::MAX_BUNDLED_BLOBS) blobs, of up to
    /// [`MAX_BUNDLED_BYTES`](crate::MAX_BUNDLED_BYTES) in all.
    pub fn put_bundle(&self, identity: &Identity, room: RoomId, blobs: &[&[u8]]) -> Result<()> {
        let call = Call::new(Method::PUT, &format!("/rooms/{room}/bundle"));
        let bundle = Bundle::of(blobs);
        self.0.upload(identity, call.body_in_pieces(bundle.pieces().collect(), MAX_BUNDLE_BYTES)?)
    }

    /// The blobs that were asked for, in that order. They must fit one bundle.
    pub fn get_bundle(
        &self,
        identity: &Identity,
        room: RoomId,
        ids: &[BlobId],
    ) -> Result<Vec<Vec<u8>>> {
        let (call, body) =
            (Call::new(Method::POST, &format!("/rooms/{room}/bundle")), encode(&ids));
        let reply = self.0.send(identity, &call.body(&body, MAX_BUNDLE_BYTES)?.transferring())?;
        match unpack(&reply).filter(|blobs| blobs.len() == ids.len()) {
            Some(blobs) => Ok(blobs.into_iter().map(<[u8]>::to_vec).collect()),
            None => Err(Error::BadReply("it does not hold the blobs that were asked for".into())),
        }
    }

    /// The space that the rooms of the member `identity` use.
    pub fn usage(&self, identity: &Identity) -> Result<Usage> {
        self.ask(identity, &Call::new(Method::GET, "/usage"))
    }

    /// A page of the blobs that entries have named and not freed, in order. The last page is empty.
    pub fn named_blobs(
        &self,
        identity: &Identity,
        room: RoomId,
        after: Option<BlobId>,
    ) -> Result<Vec<BlobId>> {
        let query = after.map(|blob| format!("?after={blob}")).unwrap_or_default();
        self.ask(identity, &Call::new(Method::GET, &format!("/rooms/{room}/blobs{query}")))
    }

    /// Has the relay delete some of what has been freed or destroyed.
    pub fn sweep(&self, identity: &Identity, room: RoomId) -> Result<Sweep> {
        let call = Call::new(Method::POST, &format!("/rooms/{room}/sweep"));
        self.ask(identity, &call.waiting(MAX_WAIT))
    }

    /// Ends a room for good. [`sweep`](Self::sweep) then deletes what it held.
    pub fn destroy(&self, identity: &Identity, room: RoomId) -> Result<()> {
        let (call, order) = (
            Call::new(Method::DELETE, &format!("/rooms/{room}")),
            Destruction::sign(identity, room),
        );
        self.0.send(identity, &call.body(&order.0, MAX_MESSAGE_BYTES)?).map(drop)
    }

    /// The member's signed order to destroy the room, if the relay says that it was destroyed.
    pub fn destruction(&self, identity: &Identity, room: RoomId) -> Result<Option<Destruction>> {
        self.ask(identity, &Call::new(Method::GET, &format!("/rooms/{room}/destruction")))
    }

    /// Opens a pairing mailbox for ten minutes. On [`Error::SlotTaken`], make another code.
    pub fn open_slot(&self, identity: &Identity, slot: &str) -> Result<()> {
        self.0.send(identity, &Call::new(Method::PUT, &format!("/slots/{slot}"))).map(drop)
    }

    /// Posts a message to a slot. Steps count from 0, in order, and each is written once: the
    /// opener writes the even ones, and the first member to answer writes the odd ones.
    pub fn post(&self, identity: &Identity, slot: &str, step: u8, message: &[u8]) -> Result<()> {
        let call = Call::new(Method::PUT, &format!("/slots/{slot}/{step}"));
        self.0.send(identity, &call.body(message, MAX_MESSAGE_BYTES)?).map(drop)
    }

    /// A step's message, or `None` if it has not come within `wait` or [`MAX_WAIT`].
    pub fn fetch(
        &self,
        identity: &Identity,
        slot: &str,
        step: u8,
        wait: Duration,
    ) -> Result<Option<Vec<u8>>> {
        let wait = wait.min(MAX_WAIT);
        let path = format!("/slots/{slot}/{step}?wait={}", wait.as_millis());
        self.ask(identity, &Call::new(Method::GET, &path).waiting(wait))
    }

    /// Ends a pairing. The other side can still fetch what was posted, then gets
    /// [`Error::SlotGone`].
    pub fn close_slot(&self, identity: &Identity, slot: &str) -> Result<()> {
        self.0.send(identity, &Call::new(Method::DELETE, &format!("/slots/{slot}"))).map(drop)
    }

    fn ask<T: DeserializeOwned>(&self, identity: &Identity, call: &Call) -> Result<T> {
        let reply = self.0.send(identity, call)?;
        decode(&reply).map_err(|_| Error::BadReply("it is not in this version's format".into()))
    }
}
