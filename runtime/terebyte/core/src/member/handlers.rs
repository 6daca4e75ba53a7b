//! The tools of `terebyte-member.yaml`.

use specsmith_mcp::{Context, Result};
use terebyte_rooms::{Room, RoomPath};

use super::erasing::{self, Consent, Pruning};
use super::open_room::OpenRoom;
use super::paging::Paging;
use super::{
    Member, activity, api, changes, doors, files, listing, moving, posts, rooms, salvage, search,
};

#[specsmith_mcp::tools("terebyte-member")]
impl api::Tools for Member {
    async fn create(&self, input: api::CreateInput, _: &Context) -> Result<api::CreateOutput> {
        self.blocking(move |member| rooms::create(member, &input.room)).await
    }

    async fn rooms(&self, _: api::RoomsInput, _: &Context) -> Result<api::RoomsOutput> {
        self.blocking(rooms::list).await
    }

    async fn rename(&self, input: api::RenameInput, _: &Context) -> Result<api::Done> {
        self.blocking(move |member| moving::rename(member, &input.room, &input.name)).await
    }

    async fn salvage(&self, input: api::SalvageInput, _: &Context) -> Result<api::SalvageOutput> {
        self.blocking(move |member| salvage::salvage(member, &input.room, &input.new_room)).await
    }

    async fn files(&self, input: api::FilesInput, _: &Context) -> Result<api::FilesOutput> {
        let member = self.clone();
        self.listing(input.room.clone(), move |room, offline| {
            let listed = listing::list(room, &input, &member.session()?.last_sorted)?;
            Ok(api::FilesOutput { offline, ..listed })
        })
        .await
    }

    async fn search(
        &self,
        input: api::SearchInput,
        context: &Context,
    ) -> Result<api::SearchOutput> {
        let context = context.clone();
        self.in_room(input.room.clone(), move |open| search::search(open, &input, &context)).await
    }

    async fn history(&self, input: api::HistoryInput, _: &Context) -> Result<api::HistoryOutput> {
        self.listing(input.room.clone(), move |room, offline| {
            let (path, paging) =
                (RoomPath::parse(&input.path)?, Paging::new(input.offset, input.limit));
            Ok(api::HistoryOutput { offline, ..files::history(room, &path, paging)? })
        })
        .await
    }

    async fn compare(&self, input: api::CompareInput, _: &Context) -> Result<api::Diff> {
        self.in_room(input.room.clone(), move |open| changes::compare(open, &input)).await
    }

    async fn delete(&self, input: api::DeleteInput, _: &Context) -> Result<api::Done> {
        self.in_room(input.room.clone(), move |open| {
            files::delete(open, &RoomPath::parse(&input.path)?)
        })
        .await
    }

    async fn r#move(&self, input: api::MoveInput, _: &Context) -> Result<api::MoveOutput> {
        self.in_room(input.room.clone(), move |open| {
            moving::move_path(open, &RoomPath::parse(&input.from)?, &input.to)
        })
        .await
    }

    async fn purge(&self, input: api::PurgeInput, _: &Context) -> Result<api::Erased> {
        let api::PurgeInput { room, path, yes, dry_run, as_of } = input;
        self.in_room(room, move |open| {
            erasing::purge(open, &RoomPath::parse(&path)?, Consent { yes, dry_run, as_of })
        })
        .await
    }

    async fn prune(&self, input: api::PruneInput, _: &Context) -> Result<api::Erased> {
        let api::PruneInput { room, path, keep, older_than, deleted, yes, dry_run, as_of } = input;
        self.in_room(room, move |open| {
            let (path, pruning) =
                (files::place(&path.unwrap_or_default())?, Pruning { keep, older_than, deleted });
            erasing::prune(open, path.as_ref(), pruning, Consent { yes, dry_run, as_of })
        })
        .await
    }

    async fn destroy(&self, input: api::DestroyInput, _: &Context) -> Result<api::Erased> {
        let api::DestroyInput { room, yes, dry_run, as_of } = input;
        self.blocking(move |member| {
            erasing::destroy(member, &room, Consent { yes, dry_run, as_of })
        })
        .await
    }

    async fn restore(&self, input: api::RestoreInput, _: &Context) -> Result<api::Done> {
        self.in_room(input.room.clone(), move |open| {
            files::restore(open, &RoomPath::parse(&input.path)?, input.version)
        })
        .await
    }

    async fn grant(&self, input: api::GrantInput, context: &Context) -> Result<api::DoorChange> {
        let context = context.clone();
        self.in_room(input.room.clone(), move |open| doors::grant(open, &input, &context)).await
    }

    async fn doors(&self, input: api::DoorsInput, _: &Context) -> Result<api::DoorsOutput> {
        self.listing(input.room.clone(), move |room, offline| {
            Ok(api::DoorsOutput { offline, ..doors::list(room, input.all)? })
        })
        .await
    }

    async fn extend(&self, input: api::ExtendInput, _: &Context) -> Result<api::DoorChange> {
        self.in_room(input.room.clone(), move |open| doors::extend(open, &input.name, &input.until))
            .await
    }

    async fn revoke(&self, input: api::RevokeInput, _: &Context) -> Result<api::DoorChange> {
        self.in_room(input.room.clone(), move |open| doors::revoke(open, &input.name)).await
    }

    async fn board(&self, input: api::BoardInput, _: &Context) -> Result<api::BoardOutput> {
        self.listing(input.room.clone(), move |room, offline| {
            let paging = Paging::new(input.offset, input.limit);
            Ok(api::BoardOutput { offline, ..activity::board(room, paging)? })
        })
        .await
    }

    async fn note(&self, input: api::NoteInput, _: &Context) -> Result<api::Done> {
        self.in_room(input.room.clone(), move |open| {
            posts::note(open, input.path.as_deref(), input.text)
        })
        .await
    }

    async fn pin(&self, input: api::PinInput, _: &Context) -> Result<api::Done> {
        self.in_room(input.room.clone(), move |open| posts::pin(open, input.text)).await
    }

    async fn unpin(&self, input: api::UnpinInput, _: &Context) -> Result<api::Done> {
        self.in_room(input.room.clone(), move |open| posts::unpin(open, input.id)).await
    }

    async fn release(&self, input: api::ReleaseInput, _: &Context) -> Result<api::Done> {
        self.in_room(input.room.clone(), move |open| {
            posts::release(open, RoomPath::parse(&input.path)?)
        })
        .await
    }

    async fn activity(
        &self,
        input: api::ActivityInput,
        _: &Context,
    ) -> Result<api::ActivityOutput> {
        self.listing(input.room.clone(), move |room, offline| {
            let (by, paging) = (input.by.as_deref(), Paging::new(input.offset, input.limit));
            Ok(api::ActivityOutput { offline, ..activity::list(room, by, paging)? })
        })
        .await
    }

    async fn overlaps(
        &self,
        input: api::OverlapsInput,
        _: &Context,
    ) -> Result<api::OverlapsOutput> {
        self.in_room(input.room.clone(), move |open| {
            changes::overlaps(open, input.change, Paging::new(input.offset, input.limit))
        })
        .await
    }

    async fn undo(&self, input: api::UndoInput, _: &Context) -> Result<api::Done> {
        let api::UndoInput { room, change, force } = input;
        self.blocking(move |member| {
            let open = rooms::open(member, &room)?;
            let undone = moving::undo(member, &open, change, force)?;
            undone.map_or_else(|| changes::undo(&open, change, force), Ok)
        })
        .await
    }

    async fn reviews(&self, input: api::ReviewsInput, _: &Context) -> Result<api::ReviewsOutput> {
        self.listing(input.room.clone(), move |room, offline| {
            let paging = Paging::new(input.offset, input.limit);
            Ok(api::ReviewsOutput { offline, ..changes::reviews(room, paging)? })
        })
        .await
    }

    async fn review(&self, input: api::ReviewInput, _: &Context) -> Result<api::Diff> {
        self.in_room(input.room.clone(), move |open| changes::review(open, &input)).await
    }

    async fn approve(&self, input: api::ApproveInput, _: &Context) -> Result<api::ApproveOutput> {
        self.in_room(input.room.clone(), move |open| {
            changes::approve(open, input.id, input.revision)
        })
        .await
    }

    async fn reject(&self, input: api::RejectInput, _: &Context) -> Result<api::Done> {
        self.in_room(input.room.clone(), move |open| {
            changes::reject(open, input.id, input.revision, &input.why.unwrap_or_default())
        })
        .await
    }
}

impl Member {
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let member = self.clone();
        tokio::task::spawn_blocking(move || work(&member)).await?
    }

    async fn in_room<T: Send + 'static>(
        &self,
        room: String,
        work: impl FnOnce(&OpenRoom) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(move |member| work(&rooms::open(member, &room)?)).await
    }

    /// If the relay is unreachable, `look` gets the room as it was last synced, and a notice that
    /// says so.
    async fn listing<T: Send + 'static>(
        &self,
        room: String,
        look: impl FnOnce(&Room, Option<String>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(move |member| {
            let (open, offline) = rooms::open_or_last_seen(member, &room)?;
            open.read(|room| look(room, offline))
        })
        .await
    }
}
