//! Listens for the changes that other relays make.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::tokio_postgres::AsyncMessage;
use tokio::time::{sleep, timeout};

use super::TIMEOUT;
use super::address::Address;
use crate::store::{Notifier, Topic};

pub(super) const NOTIFY: &str = "SELECT pg_notify('terebyte', $1)";
const LISTEN: &str = "LISTEN terebyte";
const RETRY_AFTER: Duration = Duration::from_millis(500);

pub(super) fn message(relay: &str, topic: Topic) -> String {
    format!("{relay} {}", topic.0)
}

pub(super) async fn run(address: Address, notifier: Arc<Notifier>, relay: String) {
    loop {
        listen(&address, &notifier, &relay).await;
        sleep(RETRY_AFTER).await;
    }
}

/// Returns when the connection is lost. The calls that fail meanwhile report why.
async fn listen(address: &Address, notifier: &Notifier, relay: &str) -> Option<()> {
    let connecting = timeout(TIMEOUT, address.config.connect(address.tls.clone()));
    let (client, mut connection) = connecting.await.ok()?.ok()?;
    let receive = async {
        while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message
                && let Some((sender, topic)) = notification.payload().split_once(' ')
                && sender != relay
                && let Ok(topic) = topic.parse()
            {
                notifier.wake(Topic(topic));
            }
        }
    };
    let subscribe = || async { timeout(TIMEOUT, client.batch_execute(LISTEN)).await.ok()?.ok() };
    let keep_subscribed = async {
        subscribe().await?;
        // Anything may have changed while nobody listened.
        notifier.wake_all();
        // Subscribing again also detects a connection that has died silently.
        loop {
            sleep(TIMEOUT).await;
            subscribe().await?;
        }
    };
    tokio::select! {
        () = receive => None,
        lost = keep_subscribed => lost,
    }
}
