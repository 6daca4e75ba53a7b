//! What the member puts on the board, and takes off it.

use specsmith_mcp::Result;
use terebyte_rooms::{Action, Draft, RoomPath};

use super::api::{Done, ErrorCode};
use super::open_room::OpenRoom;

pub fn note(open: &OpenRoom, path: Option<&str>, text: String) -> Result<Done> {
    let path = path.map(RoomPath::parse).transpose()?;
    let change = act(open, Action::Note { path, text })?;
    Ok(Done { message: "Posted. Each agent sees it with its next result.".to_owned(), change })
}

pub fn pin(open: &OpenRoom, text: String) -> Result<Done> {
    let change = act(open, Action::Pin { text })?;
    Ok(Done { message: format!("Pinned as rule {change}."), change })
}

pub fn unpin(open: &OpenRoom, rule: u64) -> Result<Done> {
    if !open.read(|room| Ok(room.pinned_rules()?.iter().any(|pinned| pinned.position == rule)))? {
        let why =
            format!("No rule {rule} is pinned. `terebyte member board` lists those that are.");
        return Err(ErrorCode::NotFound.error(why));
    }
    let change = act(open, Action::Unpin { rule })?;
    Ok(Done { message: format!("Unpinned rule {rule}."), change })
}

pub fn release(open: &OpenRoom, path: RoomPath) -> Result<Done> {
    let message = format!("Released “{path}”.");
    Ok(Done { message, change: act(open, Action::Release { path })? })
}

fn act(open: &OpenRoom, action: Action) -> Result<u64> {
    Ok(open.submit(|_| Ok(Draft::Act(action.clone())))?.position)
}
