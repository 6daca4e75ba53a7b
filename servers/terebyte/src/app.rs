//! The member's app: its pages, the member's tools, and the routes that stream or take a secret.

mod downloads;
mod folders;
mod keys;
mod live;
mod streams;
mod tickets;
mod uploads;
mod view;

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use include_dir::include_dir;
use serde::de::DeserializeOwned;
use specsmith_daemon::{Home, Server};
use specsmith_mcp::{Error, Result};
use specsmith_pages::{Access, Admission, Assets, Refusal, confine};
use terebyte_core::Settings;
use terebyte_core::member::{Member, Upload, Watch};
use tokio::sync::watch;

use self::downloads::Offer;
use self::folders::Folders;
use self::tickets::Tickets;

static PAGES: Assets = Assets::new(
    include_dir!("$CARGO_MANIFEST_DIR/app"),
    concat!(env!("CARGO_MANIFEST_DIR"), "/app"),
);

type Reply<T = axum::Json<serde_json::Value>> = Result<T, Refusal>;

pub struct App {
    pub member: Member,
    home: Home,
    uploads: Tickets<Arc<Upload>>,
    offers: Tickets<Offer>,
    rooms: Watch,
    folders: Folders,
    /// Notifies the live WebSockets that the state may have changed.
    changes: watch::Sender<()>,
}

impl App {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (home, member) = (settings.home.clone(), Member::new(settings));
        let changes = watch::Sender::new(());
        let sender = changes.clone();
        let rooms = Watch::new(member.clone(), move || sender.send_replace(()));
        let (uploads, offers) =
            (Tickets::new(uploads::LIFETIME), Tickets::new(downloads::LIFETIME));
        let folders = Folders::default();
        let app = Arc::new(Self { member, home, uploads, offers, rooms, folders, changes });
        app.resume_folders();
        app
    }

    /// A signed-in page is the member, so it gets the owner's routes of `tools`.
    pub fn router(self: &Arc<Self>, tools: &Server, access: &Access) -> Router {
        let own = keys::router().merge(uploads::router()).merge(downloads::router());
        let own = own.merge(view::router()).merge(folders::router()).with_state(self.clone());
        let signed_in = access.guard(own.merge(tools.local_router()));
        let live = live::router(self.clone(), Admission::Token(access.clone()));
        let tickets = downloads::ticket_router().with_state(self.clone());
        let public = access.sign_in_router().merge(PAGES.router());
        confine(signed_in.merge(live).merge(tickets).merge(public))
    }

    /// Discards unsaved uploads and unused download links, stops folder sync, and forgets the keys.
    pub fn close(&self) {
        self.uploads.clear();
        self.offers.clear();
        self.folders.stop_while(|| self.member.close());
    }

    fn resume_folders(&self) -> serde_json::Value {
        self.folders.resume(&self.member, &self.changes)
    }

    async fn blocking<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        Ok(tokio::task::spawn_blocking(move || work(&self)).await.map_err(Error::from)??)
    }
}

/// A JSON body. If it is malformed, the reply is an ordinary refusal.
struct Input<T>(T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Input<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let invalid =
            |why: String| Error::invalid_arguments(format!("The request is not valid: {why}."));
        let body =
            Bytes::from_request(request, state).await.map_err(|why| invalid(why.body_text()))?;
        Ok(Self(serde_json::from_slice(&body).map_err(|why| invalid(why.to_string()))?))
    }
}
