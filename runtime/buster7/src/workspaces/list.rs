//! Lists workspaces a page at a time, asking git about several at once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use specsmith_git::Checkout;
use specsmith_mcp::Result;

use super::survey::Survey;
use crate::api::{ListWorkspacesInput, ListWorkspacesOutput, Workspace};
use crate::budget::Budget;
use crate::origin::Origin;
use crate::projects;
use crate::store::Store;

/// After this long a listing ends its page, so that the reply comes before a client gives up.
const PAGE_TIME: Duration = Duration::from_secs(20);
/// About as many as fit in a reply.
const MAX_DESCRIBED: usize = 128;
const THREADS: usize = 4;

pub fn list(
    store: &Store,
    origin: &Origin,
    input: ListWorkspacesInput,
) -> Result<ListWorkspacesOutput> {
    let projects = match &input.project {
        Some(wanted) => vec![projects::find(store, origin, wanted)?],
        None => projects::all(store)?,
    };
    let (mut budget, mut workspaces) = (Budget::default(), Vec::new());
    let (mut to_skip, deadline) = (input.offset as usize, Instant::now() + PAGE_TIME);
    for survey in projects.iter().map(Survey::of) {
        let skipped = to_skip.min(survey.checkouts.len());
        to_skip -= skipped;
        let checkouts = &survey.checkouts[skipped..];
        let before = workspaces.len();
        let described = describe_all(&survey, checkouts, deadline, workspaces.is_empty());
        workspaces.extend(described.take_while(|one| budget.try_take(one)));
        if workspaces.len() - before < checkouts.len() {
            let next_offset = Some(input.offset + workspaces.len().max(1) as u64);
            return Ok(ListWorkspacesOutput { workspaces, next_offset });
        }
    }
    Ok(ListWorkspacesOutput { workspaces, next_offset: None })
}

/// Describes as many of these as there is time for, in order, and always at least one.
fn describe_all(
    survey: &Survey,
    checkouts: &[Checkout],
    deadline: Instant,
    starts_page: bool,
) -> impl Iterator<Item = Workspace> + use<> {
    let slots: Vec<_> = checkouts.iter().take(MAX_DESCRIBED).map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || loop {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let has_time = starts_page && index == 0 || Instant::now() < deadline;
        let Some(slot) = slots.get(index).filter(|_| has_time) else { return };
        slot.get_or_init(|| survey.describe(&checkouts[index]));
    };
    thread::scope(|scope| {
        for _ in 1..THREADS.min(slots.len()) {
            // If a thread cannot be started, this one does more of the work.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    slots.into_iter().map_while(OnceLock::into_inner)
}
