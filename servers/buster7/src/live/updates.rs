//! Notifies a viewer of changes to sessions, projects, workspaces and the chat. Screens are sent by
//! `frames`.

use std::time::Duration;

use buster7_core::{Revisions, Session, Sessions, api, has_coding_agent};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::watch;
use tokio::time::sleep;

use super::messages::{Summary, ToViewer, Topic};
use super::viewer::Outbox;

/// Changes within this time are sent as one message.
const BATCH_INTERVAL: Duration = Duration::from_millis(100);
/// A session counts as waiting only after a second of silence, and a person's hold ends after a
/// pause. Neither raises an event, so the sessions are checked again this long after each change.
const RECHECK_DELAY: Duration = Duration::from_millis(1100);
/// How often running sessions are polled, because a program may open a port without printing
/// anything.
const PORT_POLL_INTERVAL: Duration = Duration::from_secs(3);

pub async fn of_sessions(sessions: &Sessions, outbox: &Outbox) -> Option<()> {
    let mut list = sessions.watch();
    let (mut sent, mut is_settled) = (String::new(), false);
    loop {
        let room = outbox.reserve().await.ok()?;
        let all = list.borrow_and_update().clone();
        let mut terminals: Vec<_> = all.iter().map(|one| one.terminal().changes()).collect();
        let update = ToViewer::Sessions { sessions: all.iter().map(|one| summary(one)).collect() };
        let is_running = all.iter().any(|one| one.state() == api::SessionState::Running);
        let text = serde_json::to_string(&update).ok()?;
        if text == sent {
            drop(room);
        } else {
            room.send(update);
            sent = text;
        }
        // Each session costs a few reads of /proc, so a long list is sent less often.
        sleep(BATCH_INTERVAL + Duration::from_millis(all.len() as u64)).await;
        let mut output: FuturesUnordered<_> =
            terminals.iter_mut().map(watch::Receiver::changed).collect();
        is_settled = tokio::select! {
            changed = list.changed() => changed.map(|()| false).ok()?,
            Some(_) = output.next() => false,
            () = sleep(RECHECK_DELAY), if !is_settled => true,
            () = sleep(PORT_POLL_INTERVAL), if is_running => true,
        };
    }
}

pub async fn of_topics(mut changes: watch::Receiver<Revisions>, outbox: &Outbox) -> Option<()> {
    let mut sent = *changes.borrow_and_update();
    loop {
        changes.changed().await.ok()?;
        let now = *changes.borrow_and_update();
        for (what, has_changed) in [
            (Topic::Projects, now.projects != sent.projects),
            (Topic::Workspaces, now.workspaces != sent.workspaces),
            (Topic::Chat, now.chat != sent.chat),
        ] {
            if has_changed {
                outbox.send(ToViewer::Changed { what }).await.ok()?;
            }
        }
        sent = now;
        sleep(BATCH_INTERVAL).await;
    }
}

fn summary(session: &Session) -> Summary {
    let state = session.terminal().state();
    Summary {
        session: session.describe(),
        agent: has_coding_agent(session.terminal()),
        bells: state.bells,
        commands: state.command.map_or(0, |command| command.number),
        notices: state.notice.as_ref().map_or(0, |notice| notice.number),
        notice: state.notice.map(|notice| notice.text),
        is_held: session.is_held_by_person(),
        waiting_inputs: session.waiting_inputs(),
    }
}
