//! What every back end must do. Each check takes an empty store and its objects; to run them on
//! another back end, add a `suite!` line.

#[cfg(all(feature = "postgres", feature = "s3"))]
mod shared;

use axum::body::Bytes;
use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt};
use terebyte_rooms::Hash;

use super::*;
use crate::blobs::{Blobs, GRACE};
use crate::{Error, Folder, Sweep};

const NO_LIMIT: u64 = u64::MAX;

/// `$open` returns the stores, and any value that must be kept alive while they are used.
macro_rules! suite {
    ($(#[$attribute:meta])* $back_end:ident, $open:expr) => {
        suite!([$(#[$attribute])*] $back_end, $open;
            rooms_are_listed_and_counted_by_member,
            racing_creators_keep_within_their_limits,
            one_of_many_racing_appends_wins,
            an_operation_lands_once,
            a_refused_append_changes_nothing,
            a_page_ends_at_its_size,
            a_hold_lasts_until_its_time_or_the_members_entry,
            blobs_come_back_whole_in_their_own_room,
            only_blobs_unnamed_for_a_day_are_collected,
            a_freed_blob_is_gone_at_once_and_gives_its_space_back_when_swept,
            a_destroyed_room_is_collected_and_cannot_be_made_again,
            slots_are_few_and_expire,
            an_announcement_wakes_a_listener
        );
    };
    ($attributes:tt $back_end:ident, $open:expr; $($check:ident),*) => {
        mod $back_end {
            $(suite!(@test $attributes $check, $open);)*
        }
    };
    (@test [$($attribute:tt)*] $check:ident, $open:expr) => {
        #[tokio::test]
        $($attribute)*
        async fn $check() {
            use super::*;
            let (blobs, _kept) = $open.await;
            blobs.store.create_room(new_room("room", "member"), 1).await.unwrap();
            super::$check(&blobs).await;
        }
    };
}

suite!(sqlite, open_folder());
#[cfg(all(feature = "postgres", feature = "s3"))]
suite!(
    #[ignore = "needs PostgreSQL and SeaweedFS"]
    postgres_and_s3,
    shared::open_shared()
);

async fn open_folder() -> (Blobs, tempfile::TempDir) {
    let home = tempfile::tempdir().unwrap();
    let folder = Folder::of(&specsmith_daemon::Home::new(home.path()).unwrap()).unwrap();
    (folder.open().unwrap(), home)
}

fn room() -> RoomId {
    Hash::of(b"room")
}

fn entry(text: &str) -> Entry {
    Entry { header: text.into(), body: vec![7; 100] }
}

fn new_room(name: &str, member: &str) -> NewRoom {
    let id = Hash::of(name.as_bytes());
    NewRoom { id, member: member.into(), first: entry("0"), ledger: vec![], now: name.len() as i64 }
}

fn new_entry(position: u64, name: &str) -> NewEntry {
    NewEntry {
        room: room(),
        position,
        operation: Operation { door: 1, id: name.into() },
        entry: entry(name),
        enclosed: vec![],
        blobs: vec![],
        frees: vec![],
        closes: vec![[1; 32]],
        ledger: name.into(),
        quota: NO_LIMIT,
        heeds_hold_at: Some(100),
    }
}

fn appended(position: u64) -> Result<Append> {
    Ok(Append::Appended { position })
}

async fn put(blobs: &Blobs, bytes: Vec<u8>, quota: u64, now: Time) -> Result<BlobId> {
    let id = Hash::of(&bytes);
    blobs.put(room(), vec![(id, bytes.into())], quota, now).await.map(|()| id)
}

async fn get(blobs: &Blobs, room: RoomId, ids: &[BlobId]) -> Result<Vec<Bytes>> {
    let bundle = blobs.get(room, ids, &Default::default()).await?;
    Ok(crate::bundle::unpack(&bundle).unwrap().into_iter().map(Bytes::copy_from_slice).collect())
}

async fn rooms_are_listed_and_counted_by_member(Blobs { store, .. }: &Blobs) {
    store.create_room(new_room("room", "member"), 1).await.unwrap();
    store.create_room(new_room("theirs", "other"), 1).await.unwrap();
    let second = || new_room("second", "member");
    assert!(matches!(store.create_room(second(), 1).await, Err(Error::Quota(_))));
    assert_eq!(store.ledger(second().id).await, Ok(None));
    store.create_room(second(), 2).await.unwrap();
    assert_eq!(store.rooms_of("member".into()).await, Ok(vec![room(), second().id]));
}

async fn racing_creators_keep_within_their_limits(blobs: &Blobs) {
    let names = || (0..10).map(|n| n.to_string());
    let rooms = names().map(|name| blobs.store.create_room(new_room(&name, "other"), 3));
    assert_eq!(join_all(rooms).await.iter().flatten().count(), 3);
    let slots = names().map(|name| {
        let slot = NewSlot { name, address: "here".into(), state: vec![], now: 0, expires: 1 };
        blobs.store.open_slot(slot, 3)
    });
    assert_eq!(join_all(slots).await.iter().flatten().count(), 3);
    // Each blob is put twice, and the quota has room for the first entry and three of the blobs.
    let puts = (0..10).map(|n| put(blobs, vec![n / 2; 1000], 3101, 0));
    assert_eq!(join_all(puts).await.iter().flatten().count(), 6);
}

async fn one_of_many_racing_appends_wins(Blobs { store, .. }: &Blobs) {
    assert_eq!(store.ledgers(&[Hash::of(b"none"), room()]).await, Ok(vec![vec![]]));
    let outcomes = join_all((0..10).map(|n| store.append(new_entry(1, &n.to_string())))).await;
    let winner = outcomes.iter().position(|outcome| *outcome == appended(1)).unwrap();
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Ok(Append::Behind)).count(), 9);
    assert_eq!(store.ledger(room()).await, Ok(Some(winner.to_string().into())));
    assert_eq!(store.append(new_entry(3, "gap")).await, Ok(Append::Behind));
}

async fn an_operation_lands_once(Blobs { store, .. }: &Blobs) {
    for position in [1, 1, 2] {
        assert_eq!(store.append(new_entry(position, "save")).await, appended(1));
    }
    let of_another_door = Operation { door: 2, id: "save".into() };
    assert_eq!(store.position_of(room(), of_another_door.clone()).await, Ok(None));
    let entry = NewEntry { operation: of_another_door.clone(), ..new_entry(2, "save") };
    assert_eq!(store.append(entry).await, appended(2));
    assert_eq!(store.position_of(room(), of_another_door).await, Ok(Some(2)));
}

async fn a_refused_append_changes_nothing(Blobs { store, .. }: &Blobs) {
    let (never_put, half_put) = (Hash::of(b"never"), Hash::of(b"half"));
    let begun = NewBlob { room: room(), id: half_put, size: 1, inline: None, now: 0 };
    assert_eq!(store.begin_blobs(room(), vec![begun], NO_LIMIT).await, Ok(vec![half_put]));
    for blob in [never_put, half_put] {
        let naming = NewEntry { blobs: vec![blob], ..new_entry(1, "a") };
        assert_eq!(store.append(naming).await, Err(Error::MissingBlob(blob)));
    }
    let within = |quota| store.append(NewEntry { quota, ..new_entry(1, "a") });
    assert!(matches!(within(202).await, Err(Error::Quota(_))));
    assert_eq!(store.ledger(room()).await, Ok(Some(vec![])));
    assert_eq!(store.was_closed(room(), [1; 32]).await, Ok(false));
    assert_eq!(within(203).await, appended(1));
    assert_eq!(store.was_closed(room(), [1; 32]).await, Ok(true));
}

async fn a_page_ends_at_its_size(Blobs { store, .. }: &Blobs) {
    for position in 1..5 {
        store.append(new_entry(position, &position.to_string())).await.unwrap();
    }
    for (from, to, bytes, expected) in [(0, 5, 150, "01"), (1, 4, 999, "123"), (2, 5, 0, "2")] {
        let page = store.entries(room(), from, to, bytes).await.unwrap();
        let headers: Vec<u8> = page.into_iter().flat_map(|entry| entry.header).collect();
        assert_eq!(headers, expected.as_bytes());
    }
}

async fn a_hold_lasts_until_its_time_or_the_members_entry(Blobs { store, .. }: &Blobs) {
    store.hold(room(), 101).await.unwrap();
    assert_eq!(store.append(new_entry(1, "held")).await, Err(Error::RateLimited));
    let members = NewEntry { heeds_hold_at: None, ..new_entry(1, "revoke") };
    assert_eq!(store.append(members).await, appended(1));
    assert_eq!(store.append(new_entry(2, "after")).await, appended(2));
    store.hold(room(), 100).await.unwrap();
    assert_eq!(store.append(new_entry(3, "lapsed")).await, appended(3));
}

async fn blobs_come_back_whole_in_their_own_room(blobs: &Blobs) {
    for size in [0, 4096, 32_768, 32_769, 1 << 20] {
        let id = put(blobs, vec![1; size], NO_LIMIT, 0).await.unwrap();
        assert_eq!(put(blobs, vec![1; size], 0, 0).await, Ok(id), "a repeat is free");
        assert_eq!(get(blobs, room(), &[id]).await, Ok(vec![Bytes::from(vec![1; size])]));
        assert_eq!(get(blobs, Hash::of(b"other"), &[id]).await, Err(Error::MissingBlob(id)));
    }
    let mixed = [50_000, 10, 60_000, 50_000, 20].map(|size| Bytes::from(vec![2; size]));
    let ids = mixed.each_ref().map(|bytes| Hash::of(bytes));
    blobs.put(room(), ids.into_iter().zip(mixed.clone()).collect(), NO_LIMIT, 0).await.unwrap();
    assert!(get(blobs, room(), &ids).await.unwrap() == mixed);
}

async fn only_blobs_unnamed_for_a_day_are_collected(blobs: &Blobs) {
    let mut ids = Vec::new();
    for (fill, size, now) in [(1, 50_000, 0), (2, 50_000, 1), (3, 50_000, 0), (4, 500, 0)] {
        ids.push(put(blobs, vec![fill; size], NO_LIMIT, now).await.unwrap());
    }
    blobs.store.append(NewEntry { blobs: vec![ids[0]], ..new_entry(1, "a") }).await.unwrap();
    let another = || put(blobs, vec![5; 20_000], 160_000, GRACE);
    assert!(matches!(another().await, Err(Error::Quota(_))));

    blobs.collect(GRACE + 1).await.unwrap();
    let kept =
        join_all(ids.chunks(1).map(|id| get(blobs, room(), id).map(|got| got.is_ok()))).await;
    assert_eq!(kept, [true, true, false, false]);
    assert_eq!(blobs.objects.list(None).count().await, 2);
    another().await.unwrap();
}

async fn a_freed_blob_is_gone_at_once_and_gives_its_space_back_when_swept(blobs: &Blobs) {
    let (store, mut ids) = (&blobs.store, Vec::new());
    for (fill, size) in [(1, 500_000), (2, 500), (3, 500_000), (4, 500_000)] {
        ids.push(put(blobs, vec![fill; size], NO_LIMIT, 0).await.unwrap());
    }
    store.append(NewEntry { blobs: ids[..3].to_vec(), ..new_entry(1, "a") }).await.unwrap();
    let frees = vec![ids[0], ids[1], ids[3]];
    store.append(NewEntry { frees, ..new_entry(2, "b") }).await.unwrap();
    assert_eq!(store.named_blobs(room(), None).await, Ok(vec![ids[2]]));
    assert_eq!(store.named_blobs(room(), Some(ids[2])).await, Ok(vec![]));

    let missing = Error::MissingBlob(ids[0]);
    assert_eq!(get(blobs, room(), &ids[..1]).await, Err(missing.clone()));
    assert_eq!(put(blobs, vec![1; 500_000], NO_LIMIT, 0).await, Err(missing.clone()));
    let naming = NewEntry { blobs: vec![ids[0]], ..new_entry(3, "c") };
    assert_eq!(store.append(naming).await, Err(missing));

    let taken = store.take_condemned(room(), crate::now()).await.unwrap();
    assert_eq!(blobs.sweep(room()).await, Ok(Sweep::Waiting));
    store.finish_sweep(room(), vec![], taken.iter().map(|blob| blob.id).collect()).await.unwrap();
    let another = || put(blobs, vec![5; 400_000], 1_500_000, 0);
    assert!(matches!(another().await, Err(Error::Quota(_))));
    assert_eq!(blobs.sweep(room()).await, Ok(Sweep::Advanced));
    assert_eq!(blobs.sweep(room()).await, Ok(Sweep::Done));
    assert_eq!(blobs.objects.list(None).count().await, 2, "one is named, and one is not yet");
    another().await.unwrap();
}

async fn a_destroyed_room_is_collected_and_cannot_be_made_again(blobs: &Blobs) {
    let (store, order) = (&blobs.store, terebyte_rooms::Destruction(vec![1]));
    let named = put(blobs, vec![1; 500_000], NO_LIMIT, GRACE).await.unwrap();
    put(blobs, vec![2; 500_000], NO_LIMIT, GRACE).await.unwrap();
    store.append(NewEntry { blobs: vec![named], ..new_entry(1, "a") }).await.unwrap();
    store.destroy(room(), "me".into(), order.clone()).await.unwrap();
    assert_eq!(store.ledger(room()).await, Ok(None));
    assert_eq!(put(blobs, vec![3; 500_000], NO_LIMIT, 0).await, Err(Error::NoSuchRoom));

    blobs.collect(GRACE).await.unwrap();
    assert_eq!(blobs.objects.list(None).count().await, 0);
    assert_eq!(store.entries(room(), 0, 9, 1 << 20).await, Ok(vec![]));
    assert_eq!(store.rooms_to_sweep().await, Ok(vec![]));
    assert_eq!(store.destruction(room()).await, Ok(Some(("me".into(), order))));
    assert!(matches!(store.create_room(new_room("room", "me"), 9).await, Err(Error::Refused(_))));
}

async fn slots_are_few_and_expire(Blobs { store, .. }: &Blobs) {
    let open = |name: &str, address: &str, now| {
        let (name, address) = (name.into(), address.into());
        store.open_slot(NewSlot { name, address, state: vec![0], now, expires: now + 10 }, 1)
    };
    assert_eq!(open("AAA", "here", 0).await, Ok(()));
    assert_eq!(open("BBB", "here", 9).await, Err(Error::TooManySlots));
    assert_eq!(open("AAA", "there", 9).await, Err(Error::SlotTaken));
    assert_eq!(store.slot("AAA".into(), 10).await, Ok(None));
    assert_eq!(store.slot("A\0A".into(), 0).await, Ok(None));
    assert_eq!(open("AAA", "here", 10).await, Ok(()));

    for was_current in [true, false] {
        assert_eq!(store.swap_slot("AAA".into(), vec![0], vec![1], false).await, Ok(was_current));
    }
    assert_eq!(open("BBB", "here", 11).await, Ok(()), "a closed slot does not count");
    store.forget_slots(20).await.unwrap();
    assert_eq!(store.slot("AAA".into(), 11).await, Ok(None));
    assert_eq!(store.slot("BBB".into(), 11).await, Ok(Some(vec![0])));
}

async fn an_announcement_wakes_a_listener(Blobs { store, .. }: &Blobs) {
    let wakeup = store.notifier().listen(Topic::of(room()));
    store.announce(Topic::of(room())).await;
    tokio::time::timeout(std::time::Duration::from_secs(60), wakeup).await.unwrap();
}
