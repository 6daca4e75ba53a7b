//! What is stored of each agent, so that the fleet comes back as it was.

use std::sync::Arc;

use specsmith_mcp::Result;
use specsmith_sqlite::rusqlite::params;

use super::Store;
use crate::conversation::Conversation;

#[derive(Clone, Default)]
pub struct StoredAgent {
    pub name: String,
    /// The role that it was added as, unless it comes from the config.
    pub added_as: Option<String>,
    /// `is_stopped` and `is_removed` are reset when the fleet is next started.
    pub is_stopped: bool,
    pub is_removed: bool,
    pub conversation: Option<Conversation>,
}

impl Store {
    /// Returns the stored agents. Added agents are in the order in which they were added.
    pub async fn agents(self: &Arc<Self>) -> Result<Vec<StoredAgent>> {
        let select = "SELECT name, added_as, stopped, removed, conversation, conversation_scope
            FROM agents ORDER BY rowid";
        self.transact(|db| {
            let mut query = db.prepare(select)?;
            let rows = query.query_map([], |row| {
                let (name, added_as, is_stopped, is_removed, id, scope) = row.try_into()?;
                let conversation =
                    Option::zip(id, scope).map(|(id, scope)| Conversation { id, scope });
                Ok(StoredAgent { name, added_as, is_stopped, is_removed, conversation })
            });
            rows?.collect()
        })
        .await
    }

    /// Clears the state that belonged to the fleet's previous run. `is_fresh` also clears the
    /// conversations and the added agents.
    pub async fn begin_fleet(self: &Arc<Self>, is_fresh: bool) -> Result<()> {
        self.transact(move |db| {
            db.execute("DELETE FROM agents WHERE removed OR ?", [is_fresh])?;
            db.execute_batch("UPDATE agents SET stopped = 0 WHERE stopped; DELETE FROM failures")
        })
        .await
    }

    pub async fn add_agent(self: &Arc<Self>, name: &str, role: &str) -> Result<()> {
        let (name, role) = (name.to_owned(), role.to_owned());
        let replace = "REPLACE INTO agents (name, added_as) VALUES (?, ?)";
        self.transact(move |db| db.execute(replace, [name, role]).map(drop)).await
    }

    /// Undoes `add_agent`.
    pub async fn forget_agent(self: &Arc<Self>, name: &str) -> Result<()> {
        let (name, update) = (name.to_owned(), "REPLACE INTO agents (name, removed) VALUES (?, 1)");
        self.transact(move |db| db.execute(update, [name]).map(drop)).await
    }

    pub async fn set_stopped(self: &Arc<Self>, name: &str, is_stopped: bool) -> Result<()> {
        let name = name.to_owned();
        let upsert = "INSERT INTO agents (name, stopped) VALUES (?1, ?2)
            ON CONFLICT DO UPDATE SET stopped = ?2";
        self.transact(move |db| db.execute(upsert, params![name, is_stopped]).map(drop)).await
    }

    pub async fn set_conversation(
        self: &Arc<Self>,
        name: &str,
        conversation: Option<Conversation>,
    ) -> Result<()> {
        let (name, (id, scope)) =
            (name.to_owned(), conversation.map(|it| (it.id, it.scope)).unzip());
        let upsert =
            "INSERT INTO agents (name, conversation, conversation_scope) VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET conversation = ?2, conversation_scope = ?3 WHERE NOT removed";
        self.transact(move |db| db.execute(upsert, params![name, id, scope]).map(drop)).await
    }

    /// Marks an agent as removed, and deletes all else that is stored for it.
    pub async fn delete_agent(self: &Arc<Self>, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.transact(move |db| {
            for table in ["messages", "timers", "beads", "failures"] {
                db.execute(&format!("DELETE FROM {table} WHERE agent = ?"), [&name])?;
            }
            db.execute("REPLACE INTO agents (name, removed) VALUES (?, 1)", [&name]).map(drop)
        })
        .await
    }
}
