//! One `async fn` for each tool, resource and prompt in the spec.

use parking_lot::Mutex;
use specsmith_mcp::{
    Bytes, Completion, Context, Cursor, Error, Message, Page, Reply, Result, Role, Tool, Value,
};

use crate::api::{self, AttachmentResourceInput, Condition, Issue, IssueResourceInput};
use crate::hook;
use crate::store::Store;

const PAGE_SIZE: u32 = 50;

pub struct Tracker {
    store: Mutex<Store>,
    settings: api::Settings,
}

impl Tracker {
    pub fn open(settings: api::Settings) -> Result<Self> {
        Ok(Self { store: Mutex::new(Store::open(&settings.database)?), settings })
    }

    fn numbers_like(&self, typed: &str) -> Result<Vec<String>> {
        let issues = self.store.lock().numbered(0, typed, PAGE_SIZE)?;
        Ok(issues.iter().map(|issue| issue.id.to_string()).collect())
    }
}

#[specsmith_mcp::tools(tracker)]
impl api::Tools for Tracker {
    async fn check_permission(
        &self,
        permission: api::Permission,
        _tool: &'static Tool,
        _arguments: &Value,
        _context: &Context,
    ) -> Result<()> {
        if permission == api::Permission::Edit && self.settings.read_only {
            return Err(Error::new("This tracker was started with --read-only."));
        }
        Ok(())
    }

    async fn open_issue(&self, input: api::OpenIssueInput, _: &Context) -> Result<Issue> {
        let issue = self.store.lock().add(&input)?;
        IssueResourceInput::list_changed();
        hook::announce(&issue, &self.settings).await.map_err(|why| {
            Error::new(format!("Issue {} is open, but the hook failed: {why}", issue.id))
        })?;
        Ok(issue)
    }

    async fn find_issues(&self, input: api::FindIssuesInput, _: &Context) -> Result<Vec<Issue>> {
        let mut conditions = vec![input.r#where];
        conditions.extend(input.about.map(|text| Condition::About { text }));
        self.store.lock().find(&Condition::AllOf { conditions }, input.order, input.page_size)
    }

    async fn edit_issue(&self, input: api::EditIssueInput, _: &Context) -> Result<Issue> {
        let issue = self.store.lock().edit(input)?;
        IssueResourceInput { id: issue.id }.changed();
        Ok(issue)
    }

    async fn comment(&self, input: api::CommentInput, _: &Context) -> Result<api::Comment> {
        let comment = self.store.lock().comment(input.id, input.reply_to, input.text)?;
        IssueResourceInput { id: input.id }.changed();
        Ok(comment)
    }

    async fn attach(&self, input: api::AttachInput, _: &Context) -> Result<String> {
        let key = self.store.lock().attach(input.id, &input.content)?;
        IssueResourceInput { id: input.id }.changed();
        Ok(AttachmentResourceInput { key }.uri())
    }

    async fn close_issue(&self, input: api::CloseIssueInput, context: &Context) -> Result<Issue> {
        let Issue { id, title, .. } = self.store.lock().issue(input.id)?;
        let closing = context.ask(format!("Why is issue {id}, {title:?}, being closed?")).await?;
        let issue = self.store.lock().close(id, closing)?;
        IssueResourceInput { id }.changed();
        Ok(issue)
    }

    async fn delete_issue(&self, input: api::DeleteIssueInput, _: &Context) -> Result<String> {
        self.store.lock().delete(input.id)?;
        IssueResourceInput { id: input.id }.changed();
        IssueResourceInput::list_changed();
        Ok(format!("Deleted issue {}.", input.id))
    }

    async fn conventions_resource(
        &self,
        _: api::ConventionsResourceInput,
        _: &Context,
    ) -> Result<String> {
        Ok(include_str!("conventions.md").to_owned())
    }

    async fn issue_resource(
        &self,
        input: IssueResourceInput,
        _: &Context,
    ) -> Result<api::IssueResourceOutput> {
        let store = self.store.lock();
        let keys = store.attachment_keys(input.id)?.into_iter();
        Ok(api::IssueResourceOutput {
            issue: store.issue(input.id)?,
            comments: store.thread(input.id, None)?,
            attachments: keys.map(|key| AttachmentResourceInput { key }.uri()).collect(),
        })
    }

    async fn list_issue_resources(
        &self,
        input: Cursor,
        _: &Context,
    ) -> Result<Page<IssueResourceInput>> {
        let after = input.after.map_or(Ok(0), |last| last.parse());
        let after =
            after.map_err(|_| Error::invalid_arguments("That cursor is not this list's."))?;
        let issues = self.store.lock().numbered(after, "", PAGE_SIZE)?;
        let next = issues.get(PAGE_SIZE as usize - 1).map(|last| last.id.to_string());
        let entry = |Issue { id, title, .. }| (IssueResourceInput { id }, title);
        Ok(Page { entries: issues.into_iter().map(entry).collect(), next })
    }

    async fn complete_issue_resource_id(
        &self,
        input: Completion,
        _: &Context,
    ) -> Result<Vec<String>> {
        self.numbers_like(&input.value)
    }

    async fn attachment_resource(
        &self,
        input: AttachmentResourceInput,
        _: &Context,
    ) -> Result<Bytes> {
        self.store.lock().attachment(&input.key)
    }

    async fn plan_prompt(
        &self,
        input: api::PlanPromptInput,
        context: &Context,
    ) -> Result<Vec<Message>> {
        let resource = IssueResourceInput { id: input.id };
        let uri = resource.uri();
        let issue = Reply::json(&self.issue_resource(resource, context).await?)?;
        let request = match input.depth {
            api::PlanPromptDepth::Outline => "List the next three steps for this issue.",
            api::PlanPromptDepth::Thorough => "Plan this issue step by step, with a test for each.",
        };
        Ok(vec![
            Message::resource(Role::User, &uri, "application/json", issue.text),
            Message::text(Role::User, request),
        ])
    }

    async fn complete_plan_prompt_id(&self, input: Completion, _: &Context) -> Result<Vec<String>> {
        self.numbers_like(&input.value)
    }
}
