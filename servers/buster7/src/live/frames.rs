//! One session's frames for one viewer, at the pace that the viewer draws them.

use std::sync::Arc;
use std::time::Duration;

use buster7_core::{Session, Sessions};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::messages::ToViewer;
use super::viewer::Outbox;

/// The minimum interval between frames for any viewer, because taking a frame locks the terminal.
const MIN_INTERVAL: Duration = Duration::from_millis(8);

pub struct View {
    pub session: Arc<Session>,
    /// The id or name by which the viewer asked for the session.
    pub label: String,
    pub scroll_back: usize,
    pub interval: Duration,
}

/// Sends frames until it is dropped or its session is killed.
pub struct Watch {
    drawn: Arc<Notify>,
    task: JoinHandle<()>,
}

impl Watch {
    pub fn start(view: View, sessions: &Sessions, outbox: Outbox) -> Self {
        let drawn = Arc::new(Notify::new());
        let (mut list, acknowledged) = (sessions.watch(), drawn.clone());
        let task = tokio::spawn(async move {
            tokio::select! {
                _ = view.send_frames(&acknowledged, &outbox) => {}
                _ = list.wait_for(|all| !all.iter().any(|one| Arc::ptr_eq(one, &view.session))) => {}
            }
        });
        Self { drawn, task }
    }

    pub fn acknowledge(&self) {
        self.drawn.notify_one();
    }

    pub fn has_ended(&self) -> bool {
        self.task.is_finished()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl View {
    async fn send_frames(&self, drawn: &Notify, outbox: &Outbox) -> Option<()> {
        let terminal = self.session.terminal();
        let mut changes = terminal.changes();
        loop {
            // The frame is taken only once there is room for it, so that it is the newest.
            let room = outbox.reserve().await.ok()?;
            changes.mark_unchanged();
            let frame = terminal.frame(self.scroll_back);
            room.send(ToViewer::Frame { session: self.label.clone(), frame });
            tokio::join!(drawn.notified(), sleep(self.interval.max(MIN_INTERVAL)));
            changes.changed().await.ok()?;
        }
    }
}
