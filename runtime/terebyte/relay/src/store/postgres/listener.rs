//! Hearing of the changes that other relays make.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::tokio_postgres::AsyncMessage;
use tokio::time::{sleep, timeout};

use super::PATIENCE;
use super::address::Address;
use crate::store::{Bell, Topic};

pub(super) const NOTIFY: &str = "SELECT pg_notify('terebyte', $1)";
const LISTEN: &str = "LISTEN terebyte";
const RETRY_AFTER: Duration = Duration::from_millis(500);

pub(super) fn message(relay: &str, topic: Topic) -> String {
    format!("{relay} {}", topic.0)
}

pub(super) async fn run(address: Address, bell: Arc<Bell>, relay: String) {
    loop {
        listen(&address, &bell, &relay).await;
        sleep(RETRY_AFTER).await;
    }
}

/// Returns when the connection is lost. The calls that fail meanwhile report why.
async fn listen(address: &Address, bell: &Bell, relay: &str) -> Option<()> {
    let connecting = timeout(PATIENCE, address.config.connect(address.tls.clone()));
    let (client, mut connection) = connecting.await.ok()?.ok()?;
    let hear = async {
        while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message
                && let Some((sender, topic)) = notification.payload().split_once(' ')
                && sender != relay
                && let Ok(topic) = topic.parse()
            {
                bell.ring(Topic(topic));
            }
        }
    };
    let subscribe = || async { timeout(PATIENCE, client.batch_execute(LISTEN)).await.ok()?.ok() };
    let stay = async {
        subscribe().await?;
        // Anything may have changed while nobody listened.
        bell.ring_all();
        // Asking again is how a connection that died in silence is found.
        loop {
            sleep(PATIENCE).await;
            subscribe().await?;
        }
    };
    tokio::select! {
        () = hear => None,
        lost = stay => lost,
    }
}
