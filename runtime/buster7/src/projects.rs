//! The folders that a user works in, and their order. Every call blocks.

use std::path::Path;

use specsmith_mcp::{Error, Result};
use specsmith_sqlite::rusqlite::{self, Connection, params};

use crate::api::{AddProjectInput, ErrorCode, Project, ProjectList};
use crate::budget::{self, Budget};
use crate::names;
use crate::origin::{self, Origin};
use crate::store::Store;

/// How many names an error offers in place of an unknown one.
const MAX_SUGGESTED_NAMES: usize = 20;

/// Pinned first, then in the user's order.
pub fn all(store: &Store) -> Result<Vec<Project>> {
    store.transact(|db| select(db))
}

pub fn list(store: &Store, offset: u64) -> Result<ProjectList> {
    let (projects, next_offset) = Budget::default().page(all(store)?, offset, |one| one);
    Ok(ProjectList { projects, next_offset })
}

pub fn find(store: &Store, origin: &Origin, wanted: &str) -> Result<Project> {
    let all = all(store)?;
    pick(&all, origin, wanted).cloned().ok_or_else(|| not_found(&all, wanted))
}

/// The project with this id, or else this name, or else this path.
pub fn pick<'a>(all: &'a [Project], origin: &Origin, wanted: &str) -> Option<&'a Project> {
    let by_id = all.iter().find(|project| project.id == wanted);
    by_id.or_else(|| all.iter().find(|project| project.name == wanted)).or_else(|| {
        let path = origin.as_path(wanted)?;
        all.iter().find(|project| path == Path::new(&project.path))
    })
}

pub fn add(store: &Store, origin: &Origin, input: AddProjectInput) -> Result<Project> {
    names::check("name", input.name.as_deref())?;
    let folder = origin.folder(&input.path, "add", "path")?;
    let Some(path) = folder.to_str() else {
        return Err(origin::unusable("add", &folder, "its path is not UTF-8", "Rename it."));
    };
    let id = format!("p{}", names::random_hex::<4>()?);
    store.transact(|db| {
        let all = select(db)?;
        if let Some(known) = all.iter().find(|project| project.path == path) {
            return Ok(Ok(known.clone()));
        }
        let is_taken = |name: &str| all.iter().any(|one| one.name == name || one.id == name);
        let name = match input.name {
            Some(name) if is_taken(&name) => {
                return Ok(Err(ErrorCode::NameInUse
                    .error(format!("A project is already named {name}. Choose another name."))));
            }
            Some(name) => name,
            None => {
                let own = folder.file_name().and_then(|name| name.to_str()).unwrap_or("root");
                names::first_free(&own.replace(char::is_control, "-"), is_taken)
            }
        };
        db.execute(
            "INSERT INTO projects (id, name, path, position)
             SELECT ?, ?, ?, coalesce(max(position), 0) + 1 FROM projects",
            params![id, name, path],
        )?;
        Ok(Ok(Project { id, name, path: path.to_owned(), pinned: false, setup: None }))
    })?
}

pub fn remove(store: &Store, origin: &Origin, wanted: &str) -> Result<Project> {
    let project = find(store, origin, wanted)?;
    store.transact(|db| db.execute("DELETE FROM projects WHERE id = ?", [&project.id]))?;
    Ok(project)
}

pub fn pin(store: &Store, origin: &Origin, wanted: &str, pinned: bool) -> Result<Project> {
    let project = find(store, origin, wanted)?;
    let update = "UPDATE projects SET pinned = ? WHERE id = ?";
    store.transact(|db| db.execute(update, params![pinned, project.id]))?;
    Ok(Project { pinned, ..project })
}

/// Remembers the command that makes a new worktree ready. A blank one forgets it.
pub fn set_setup(store: &Store, project: Project, command: &str) -> Result<Project> {
    let setup = Some(command.to_owned()).filter(|command| !command.trim().is_empty());
    store.transact(|db| {
        db.execute("UPDATE projects SET setup = ? WHERE id = ?", params![setup, project.id])
    })?;
    Ok(Project { setup, ..project })
}

/// Puts these first or, if one is unknown, moves none.
pub fn order(store: &Store, origin: &Origin, wanted: &[String]) -> Result<ProjectList> {
    let all = all(store)?;
    let first =
        wanted.iter().map(|one| pick(&all, origin, one).ok_or_else(|| not_found(&all, one)));
    let first = first.collect::<Result<Vec<_>>>()?;
    let to_front =
        "UPDATE projects SET position = (SELECT min(position) - 1 FROM projects) WHERE id = ?";
    store.transact(|db| {
        first.iter().rev().try_for_each(|project| db.execute(to_front, [&project.id]).map(drop))
    })?;
    list(store, 0)
}

fn select(db: &Connection) -> rusqlite::Result<Vec<Project>> {
    db.prepare("SELECT id, name, path, pinned, setup FROM projects ORDER BY pinned DESC, position")?
        .query_map([], |row| {
            let (id, name, path, pinned, setup) = row.try_into()?;
            Ok(Project { id, name, path, pinned, setup })
        })?
        .collect()
}

fn not_found(all: &[Project], wanted: &str) -> Error {
    let names: Vec<_> = all.iter().map(|project| project.name.as_str()).collect();
    let advice = match all.len() {
        0 => "There are none; add one with add_project.".to_owned(),
        1..=MAX_SUGGESTED_NAMES => format!("Use one of: {}.", names.join(", ")),
        count => format!("list_projects shows all {count}."),
    };
    let wanted = budget::abridged(wanted, 200);
    ErrorCode::ProjectNotFound
        .error(format!("No project has the id, name or path '{wanted}'. {advice}"))
}
