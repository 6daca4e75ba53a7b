//! The spec's tools, and what happens before and after each.

use specsmith_mcp::{Context, Reply, Result, Tool, Value, tools};
use terebyte_rooms::Need;

use super::Agent;
use super::api::{self, Permission};
use super::excerpt::mark_end_of_file;
use super::news::{Cursor, News};
use super::refusals::{missing_permission, no_manager};
use super::session::EndsInFileText;

#[tools(terebyte)]
impl api::Tools for Agent {
    async fn rooms_list(&self, _: api::RoomsListInput, _: &Context) -> Result<String> {
        self.blocking(|session| session.doors.list()).await
    }

    async fn files_search(
        &self,
        input: api::FilesSearchInput,
        context: &Context,
    ) -> Result<String> {
        self.with_door(context, move |with_door| with_door.search(input, with_door.context)).await
    }

    async fn files_list(&self, input: api::FilesListInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.list(input)).await
    }

    async fn files_read(&self, input: api::FilesReadInput, context: &Context) -> Result<Reply> {
        self.with_door(context, move |with_door| with_door.read(input)).await
    }

    async fn files_write(&self, input: api::FilesWriteInput, context: &Context) -> Result<String> {
        // The permission that a write needs depends on the file, so `check_permission` has not run
        // and no door has been chosen yet.
        self.choose_door(input.room.as_deref(), context)?;
        self.with_door(context, move |with_door| with_door.write(input)).await
    }

    async fn files_edit(&self, input: api::FilesEditInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.edit(input)).await
    }

    async fn files_move(&self, input: api::FilesMoveInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.move_path(input)).await
    }

    async fn files_get(&self, input: api::FilesGetInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.get(input)).await
    }

    async fn files_put(&self, input: api::FilesPutInput, context: &Context) -> Result<String> {
        self.choose_door(input.room.as_deref(), context)?;
        self.with_door(context, move |with_door| with_door.put(input)).await
    }

    async fn files_history(
        &self,
        input: api::FilesHistoryInput,
        context: &Context,
    ) -> Result<String> {
        self.with_door(context, move |with_door| with_door.history(input)).await
    }

    async fn board_read(&self, input: api::BoardReadInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.board(input)).await
    }

    async fn board_post(&self, input: api::BoardPostInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.post(input)).await
    }

    async fn claim_open(&self, input: api::ClaimOpenInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.claim(input)).await
    }

    async fn claim_release(
        &self,
        input: api::ClaimReleaseInput,
        context: &Context,
    ) -> Result<String> {
        self.with_door(context, move |with_door| with_door.release(input)).await
    }

    async fn claim_request(
        &self,
        input: api::ClaimRequestInput,
        context: &Context,
    ) -> Result<String> {
        self.with_door(context, move |with_door| with_door.request(input)).await
    }

    async fn claim_answer(
        &self,
        input: api::ClaimAnswerInput,
        context: &Context,
    ) -> Result<String> {
        self.with_door(context, move |with_door| with_door.answer(input)).await
    }

    async fn reserve(&self, input: api::ReserveInput, context: &Context) -> Result<String> {
        self.with_door(context, move |with_door| with_door.reserve(input)).await
    }

    async fn manager_reassign(&self, _: api::ManagerReassignInput, _: &Context) -> Result<String> {
        Err(no_manager())
    }

    async fn manager_release(&self, _: api::ManagerReleaseInput, _: &Context) -> Result<String> {
        Err(no_manager())
    }

    async fn before_call(
        &self,
        _: &'static Tool,
        arguments: &Value,
        _: &Context,
    ) -> Result<Option<Reply>> {
        let room = arguments["room"].as_str().map(str::to_owned);
        if self.session.try_lock().is_some_and(|it| it.doors.are_unchanged(room.as_deref())) {
            return Ok(None);
        }
        self.blocking(move |session| session.doors.refresh(room.as_deref())).await.map(|()| None)
    }

    async fn check_permission(
        &self,
        permission: Permission,
        _: &'static Tool,
        arguments: &Value,
        context: &Context,
    ) -> Result<()> {
        let need = match permission {
            Permission::Read => Need::Read,
            Permission::Add => Need::Add,
            Permission::Change => Need::Change,
            Permission::Manage => return Err(no_manager()),
        };
        let terms = self.choose_door(arguments["room"].as_str(), context)?;
        if terms.permissions.meet(need) { Ok(()) } else { Err(missing_permission(need)) }
    }

    async fn after_call(&self, _: &'static Tool, reply: &mut Reply, context: &Context) {
        // This reads only the local cache, so it needs no other thread.
        let news = News::gather(&self.session.lock().doors.all);
        if let Some(text) = news.text() {
            if context.get::<EndsInFileText>().is_some() {
                mark_end_of_file(&mut reply.text);
            }
            reply.text += &text;
        }
        // Nobody reads the reply to a cancelled call, so its news stays for the next.
        if !context.is_cancelled() {
            news.cursors.iter().for_each(Cursor::advance);
            context.on_delivery(move || news.cursors.iter().for_each(Cursor::mark_delivered));
        }
    }

    fn instructions(&self) -> Option<String> {
        let (general, pairing) = (api::SPEC.instructions?, self.pairing.as_ref()?);
        Some(format!(
            "{general} On this computer, pair with `{pairing}`; npx might fetch another \
             package of that name."
        ))
    }
}
