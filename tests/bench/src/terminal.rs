//! buster7's and initech's terminals, beside tmux.

mod buster7;
mod calls;
mod fleet;
mod floods;
mod footprint;
mod home;
mod latency;
mod output;
mod sessions;
mod tmux;
mod window;
mod worktrees;

use crate::Job;

pub const JOBS: &[Job] = &[
    ("shell", calls::echo),
    ("start", sessions::first_prompt),
    ("screen", calls::read_screen),
    ("flood", floods::against_a_raw_pty),
    ("follow", calls::follow_a_build),
    ("adopt", sessions::adoption),
    ("scrollback", footprint::scrollback),
    ("idle", footprint::idle),
    ("busy", latency::beside_a_flood),
    ("sessions", calls::with_more_sessions),
    ("search", calls::with_more_scrollback),
    ("viewers", floods::with_more_viewers),
    ("agents", latency::with_more_agents),
    ("projects", worktrees::among_projects),
    ("worktrees", worktrees::listing),
    ("paging", worktrees::pages),
];
