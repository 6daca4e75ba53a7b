//! `GET /health`: whether this relay can reach both of its stores.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use terebyte_rooms::Hash;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::reply;
use super::routes::{Relay, Shared};
use crate::{Error, Result, blobs};

/// Anyone may ask, so the result of one check of the stores is reused for this long.
const CACHE_TIME: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Health(Mutex<Option<(Instant, Stores)>>);

/// Each store's name, and whether it answers.
pub(super) type Stores = [(&'static str, bool); 2];

pub(super) async fn report(State(relay): Relay) -> (StatusCode, String) {
    let down = stores(&relay).await.into_iter().filter(|(_, is_up)| !is_up);
    let faults: String = down.map(|(name, _)| format!("{name}: unavailable\n")).collect();
    match faults.is_empty() {
        true => (StatusCode::OK, "ok\n".to_owned()),
        false => (StatusCode::SERVICE_UNAVAILABLE, faults),
    }
}

pub(super) async fn stores(relay: &Shared) -> Stores {
    let mut last = relay.health.0.lock().await;
    if let Some((_, stores)) = last.filter(|(when, _)| when.elapsed() < CACHE_TIME) {
        return stores;
    }
    let listing = blobs::probe(&*relay.blobs.objects);
    let database = probe("database", relay.store.ledger(Hash::of(b"health")));
    let stores = tokio::join!(database, probe("blobs", listing)).into();
    last.insert((Instant::now(), stores)).1
}

async fn probe<T>(name: &str, call: impl Future<Output = Result<T>>) -> (&str, bool) {
    let late = |_| Err(Error::failed(format!("its {name} did not answer in time")));
    (name, timeout(TIMEOUT, call).await.unwrap_or_else(late).inspect_err(reply::log).is_ok())
}
