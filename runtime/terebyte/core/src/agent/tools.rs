//! The spec's tools, and what happens before and after each.

use std::mem;

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Context, Reply, Result, Tool, Value, tools};
use terebyte_rooms::Need;

use super::api::{self, Permission};
use super::excerpt::mark_end_of_file;
use super::news::{Cursor, News};
use super::refusals::{lacking, no_manager};
use super::session::Session;

/// Each of its methods blocks.
pub struct Handlers {
    pub session: Mutex<Session>,
    /// The news in the reply that was last made.
    pub told: Mutex<Vec<Cursor>>,
    /// The shell command that gives this agent a door.
    pub pairing: Option<String>,
}

impl Handlers {
    fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock()
    }
}

#[tools(terebyte)]
impl api::Tools for Handlers {
    async fn rooms_list(&self, _: api::RoomsListInput, _: &Context) -> Result<String> {
        self.session().doors.list()
    }

    async fn files_search(
        &self,
        input: api::FilesSearchInput,
        context: &Context,
    ) -> Result<String> {
        self.session().visit(input.room.as_deref())?.search(input, context)
    }

    async fn files_list(&self, input: api::FilesListInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.list(input)
    }

    async fn files_read(&self, input: api::FilesReadInput, _: &Context) -> Result<Reply> {
        self.session().visit(input.room.as_deref())?.read(input)
    }

    async fn files_write(&self, input: api::FilesWriteInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.write(input)
    }

    async fn files_edit(&self, input: api::FilesEditInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.edit(input)
    }

    async fn files_history(&self, input: api::FilesHistoryInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.history(input)
    }

    async fn board_read(&self, input: api::BoardReadInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.board(input)
    }

    async fn board_post(&self, input: api::BoardPostInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.post(input)
    }

    async fn claim_open(&self, input: api::ClaimOpenInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.claim(input)
    }

    async fn claim_release(&self, input: api::ClaimReleaseInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.release(input)
    }

    async fn claim_request(&self, input: api::ClaimRequestInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.request(input)
    }

    async fn claim_answer(&self, input: api::ClaimAnswerInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.answer(input)
    }

    async fn reserve(&self, input: api::ReserveInput, _: &Context) -> Result<String> {
        self.session().visit(input.room.as_deref())?.reserve(input)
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
        self.session().doors.refresh(arguments["room"].as_str()).map(|()| None)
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
        let terms = self.session().doors.choose(arguments["room"].as_str())?.terms()?;
        if terms.permissions.meet(need) { Ok(()) } else { Err(lacking(need)) }
    }

    async fn after_call(&self, _: &'static Tool, reply: &mut Reply, _: &Context) {
        let mut session = self.session();
        let news = News::gather(&session.doors.all);
        let ends_in_file_text = mem::take(&mut session.ends_in_file_text);
        if let Some(text) = news.text() {
            if ends_in_file_text {
                mark_end_of_file(&mut reply.text);
            }
            reply.text += &text;
        }
        *self.told.lock() = news.cursors;
    }

    fn instructions(&self) -> Option<String> {
        let (general, pairing) = (api::SPEC.instructions?, self.pairing.as_ref()?);
        Some(format!(
            "{general} On this computer, pair with `{pairing}`; npx might fetch another \
             package of that name."
        ))
    }
}
