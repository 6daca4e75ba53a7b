//! The issues in SQLite. It takes and gives the spec's own types.

use rusqlite::types::Value as Sql;
use rusqlite::{Connection, OptionalExtension, Params, Row, params, params_from_iter};
use specsmith_mcp::{Bytes, Error, Result};
// This links the SQLite that rusqlite calls.
use specsmith_sqlite as _;

use crate::api::{self, Comment, Condition, ErrorCode, Issue};

/// Keeps a thread within the nesting that JSON readers accept.
const MAX_REPLY_DEPTH: i64 = 20;

pub struct Store(Connection);

impl Store {
    pub fn open(path: &str) -> Result<Self> {
        let opened = Connection::open(path).and_then(|database| {
            database.execute_batch(include_str!("schema.sql")).map(|()| Self(database))
        });
        opened
            .map_err(|error| Error::new(format!("Cannot open {path}: {error}. Check --database.")))
    }

    pub fn add(&self, new: &api::OpenIssueInput) -> Result<Issue> {
        self.0.execute(
            "INSERT INTO issues (title, priority, due, link) VALUES (?, ?, ?, ?)",
            params![
                new.title,
                i64::from(new.priority),
                new.due.map(|day| day.to_string()),
                new.link
            ],
        )?;
        self.issue(self.0.last_insert_rowid().try_into()?)
    }

    pub fn issue(&self, id: u64) -> Result<Issue> {
        self.issues("id = ?", [id as i64])?.pop().ok_or_else(|| {
            ErrorCode::NotFound.error(format!("There is no issue {id}. find_issues lists them."))
        })
    }

    pub fn find(
        &self,
        condition: &Condition,
        order: api::FindIssuesOrder,
        limit: u64,
    ) -> Result<Vec<Issue>> {
        let mut values = Vec::new();
        let test = to_sql(condition, &mut values);
        let order = match order {
            api::FindIssuesOrder::Id => "id",
            api::FindIssuesOrder::MinusId => "id DESC",
            api::FindIssuesOrder::Priority => "priority, id",
        };
        values.push(Sql::Integer(limit as i64));
        self.issues(&format!("{test} ORDER BY {order} LIMIT ?"), params_from_iter(values))
    }

    /// The first `limit` issues whose numbers are above `after`, and start with `digits`.
    pub fn numbered(&self, after: u32, digits: &str, limit: u32) -> Result<Vec<Issue>> {
        self.issues(
            "id > ? AND instr(id, ?) = 1 ORDER BY id LIMIT ?",
            params![after, digits, limit],
        )
    }

    pub fn edit(&self, edit: api::EditIssueInput) -> Result<Issue> {
        self.0.execute(
            "UPDATE issues SET priority = coalesce(?, priority), assignee = iif(?, ?, assignee), \
             due = iif(?, ?, due) WHERE id = ?",
            params![
                edit.priority.map(i64::from),
                edit.assignee.is_some(),
                edit.assignee.flatten(),
                edit.due.is_some(),
                edit.due.flatten().map(|day| day.to_string()),
                edit.id as i64,
            ],
        )?;
        self.issue(edit.id)
    }

    pub fn close(&self, id: u64, closing: api::Closing) -> Result<Issue> {
        let transaction = self.0.unchecked_transaction()?;
        let values = params![closing.outcome.as_str(), id as i64];
        transaction.execute("UPDATE issues SET outcome = ? WHERE id = ?", values)?;
        if let Some(remark) = closing.remark.filter(|remark| !remark.is_empty()) {
            self.comment(id, None, remark)?;
        }
        transaction.commit()?;
        self.issue(id)
    }

    pub fn delete(&self, id: u64) -> Result<()> {
        self.issue(id)?;
        self.0.execute("DELETE FROM issues WHERE id = ?", [id as i64])?;
        Ok(())
    }

    pub fn comment(&self, issue: u64, parent: Option<u64>, text: String) -> Result<Comment> {
        self.issue(issue)?;
        let depth = parent.map_or(Ok(0), |parent| self.depth_of_reply(issue, parent))?;
        self.0.execute(
            "INSERT INTO comments (issue, parent, depth, text) VALUES (?, ?, ?, ?)",
            params![issue as i64, parent.map(|id| id as i64), depth, text],
        )?;
        Ok(Comment { id: self.0.last_insert_rowid().try_into()?, text, replies: Vec::new() })
    }

    fn depth_of_reply(&self, issue: u64, parent: u64) -> Result<i64> {
        let query = "SELECT depth + 1 FROM comments WHERE issue = ? AND id = ?";
        match self.0.query_row(query, [issue as i64, parent as i64], |row| row.get(0)).optional()? {
            Some(depth @ ..=MAX_REPLY_DEPTH) => Ok(depth),
            Some(_) => Err(Error::new("This thread is too deep. Answer an earlier comment.")),
            None => {
                Err(ErrorCode::NotFound.error(format!("Issue {issue} has no comment {parent}.")))
            }
        }
    }

    /// The answers to `parent`, or the issue's own comments, each with its answers.
    pub fn thread(&self, issue: u64, parent: Option<i64>) -> Result<Vec<Comment>> {
        let query = "SELECT id, text FROM comments WHERE issue = ? AND parent IS ? ORDER BY id";
        self.rows(query, params![issue as i64, parent], |row| {
            let id: i64 = row.get("id")?;
            Ok(Comment {
                id: id.try_into()?,
                text: row.get("text")?,
                replies: self.thread(issue, Some(id))?,
            })
        })
    }

    /// Returns the new attachment's key.
    pub fn attach(&self, issue: u64, content: &[u8]) -> Result<String> {
        self.issue(issue)?;
        let insert = "INSERT INTO attachments (issue, content) VALUES (?, ?) RETURNING key";
        Ok(self.rows(insert, params![issue as i64, content], |row| Ok(row.get(0)?))?.remove(0))
    }

    pub fn attachment_keys(&self, issue: u64) -> Result<Vec<String>> {
        let query = "SELECT key FROM attachments WHERE issue = ? ORDER BY rowid";
        self.rows(query, [issue as i64], |row| Ok(row.get(0)?))
    }

    pub fn attachment(&self, key: &str) -> Result<Bytes> {
        let query = "SELECT content FROM attachments WHERE key = lower(?)";
        let content = self.0.query_row(query, [key], |row| row.get(0)).optional()?;
        content.map(Bytes).ok_or_else(|| ErrorCode::NotFound.error("No attachment has that key."))
    }

    fn issues(&self, test: &str, values: impl Params) -> Result<Vec<Issue>> {
        self.rows(&format!("SELECT * FROM issues WHERE {test}"), values, issue)
    }

    fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.0.prepare(query)?;
        let mut rows = statement.query(values)?;
        let mut all = Vec::new();
        while let Some(row) = rows.next()? {
            all.push(read(row)?);
        }
        Ok(all)
    }
}

fn issue(row: &Row) -> Result<Issue> {
    let outcome: Option<String> = row.get("outcome")?;
    Ok(Issue {
        id: row.get::<_, i64>("id")?.try_into()?,
        title: row.get("title")?,
        priority: row.get::<_, i64>("priority")?.try_into()?,
        opened: row.get::<_, String>("opened")?.parse()?,
        assignee: row.get("assignee")?,
        due: row.get::<_, Option<String>>("due")?.map(|day| day.parse()).transpose()?,
        link: row.get("link")?,
        outcome: api::Outcome::ALL
            .iter()
            .copied()
            .find(|one| Some(one.as_str()) == outcome.as_deref()),
    })
}

/// A condition as SQL. The caller's texts go into `values`, and never into the query.
fn to_sql(condition: &Condition, values: &mut Vec<Sql>) -> String {
    match condition {
        Condition::Open => "outcome IS NULL".to_owned(),
        Condition::About { text } => {
            values.push(text.clone().into());
            "instr(lower(title), lower(?))".to_owned()
        }
        Condition::DueBy { day } => {
            values.push(day.to_string().into());
            "coalesce(due <= ?, false)".to_owned()
        }
        Condition::AllOf { conditions } => {
            let tests = conditions.iter().map(|one| format!("({}) AND ", to_sql(one, values)));
            tests.collect::<String>() + "true"
        }
        Condition::Not { condition } => format!("NOT ({})", to_sql(condition, values)),
    }
}
