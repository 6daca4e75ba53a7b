//! The spec's tools, and what happens before and after each.

use std::mem;

use specsmith_mcp::{Context, Reply, Result, Tool, Value, tools};
use terebyte_rooms::Need;

use super::api::{self, Permission};
use super::excerpt::mark_end_of_file;
use super::news::News;
use super::refusals::{lacking, no_manager};
use super::{Agent, lock};

#[tools(terebyte)]
impl api::Tools for Agent {
    async fn rooms_list(&self, _: api::RoomsListInput, _: &Context) -> Result<String> {
        self.in_session(|session| session.doors.list()).await
    }

    async fn files_search(
        &self,
        input: api::FilesSearchInput,
        context: &Context,
    ) -> Result<String> {
        let context = context.clone();
        self.in_room(input.room.clone(), move |visit| visit.search(input, &context)).await
    }

    async fn files_list(&self, input: api::FilesListInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.list(input)).await
    }

    async fn files_read(&self, input: api::FilesReadInput, _: &Context) -> Result<Reply> {
        self.in_room(input.room.clone(), |visit| visit.read(input)).await
    }

    async fn files_write(&self, input: api::FilesWriteInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.write(input)).await
    }

    async fn files_edit(&self, input: api::FilesEditInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.edit(input)).await
    }

    async fn files_history(&self, input: api::FilesHistoryInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.history(input)).await
    }

    async fn board_read(&self, input: api::BoardReadInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.board(input)).await
    }

    async fn board_post(&self, input: api::BoardPostInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.post(input)).await
    }

    async fn claim_open(&self, input: api::ClaimOpenInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.claim(input)).await
    }

    async fn claim_release(&self, input: api::ClaimReleaseInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.release(input)).await
    }

    async fn claim_request(&self, input: api::ClaimRequestInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.request(input)).await
    }

    async fn claim_answer(&self, input: api::ClaimAnswerInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.answer(input)).await
    }

    async fn reserve(&self, input: api::ReserveInput, _: &Context) -> Result<String> {
        self.in_room(input.room.clone(), |visit| visit.reserve(input)).await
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
        self.in_session(move |session| session.doors.refresh(room.as_deref()).map(|()| None)).await
    }

    async fn check_permission(
        &self,
        permission: Permission,
        _: &'static Tool,
        arguments: &Value,
        _: &Context,
    ) -> Result<()> {
        let need = match permission {
            Permission::Read => Need::Read,
            Permission::Add => Need::Add,
            Permission::Change => Need::Change,
            Permission::Manage => return Err(no_manager()),
        };
        let terms = lock(&self.session).doors.choose(arguments["room"].as_str())?.terms()?;
        if terms.permissions.meet(need) { Ok(()) } else { Err(lacking(need)) }
    }

    async fn after_call(&self, _: &'static Tool, reply: &mut Reply, context: &Context) {
        let gathered = self.in_session(|session| {
            Ok((News::gather(&session.doors.all), mem::take(&mut session.ends_in_file_text)))
        });
        // Nobody reads the reply to a cancelled call, so its news stays for the next.
        let Some((news, ends_in_file_text)) =
            gathered.await.ok().filter(|_| !context.is_cancelled())
        else {
            return;
        };
        if let Some(text) = news.text() {
            if ends_in_file_text {
                mark_end_of_file(&mut reply.text);
            }
            reply.text += &text;
        }
        news.cursors.iter().for_each(|cursor| cursor.advance());
        lock(&self.unsent).extend(news.cursors);
    }

    fn instructions(&self) -> Option<String> {
        let (general, pairing) = (api::SPEC.instructions?, self.pairing.as_ref()?);
        Some(format!(
            "{general} On this computer, pair with `{pairing}`; npx might fetch another \
             package of that name."
        ))
    }
}
