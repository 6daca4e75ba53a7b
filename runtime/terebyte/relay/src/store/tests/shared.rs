//! What only PostgreSQL and S3 must do. `tests/services` provides them.

use std::time::Duration;

use deadpool_postgres::tokio_postgres::{self, Client, NoTls};
use futures_util::future::join_all;
use tokio::time::timeout;

use super::*;
use crate::store::postgres::Postgres;

const LONG: Duration = Duration::from_secs(60);

fn service(name: &str) -> String {
    std::env::var(name).expect("run this under tests/services")
}

async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// A database and a prefix that no other test uses.
async fn empty() -> SharedStore {
    let (server, name) = (service("TEREBYTE_TEST_DATABASE"), format!("t{}", fastrand::u64(..)));
    connect(&server).await.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
    let database = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
    SharedStore { database, blobs: format!("{}/{name}", service("TEREBYTE_TEST_BLOBS")) }
}

pub(super) async fn open_shared() -> (Blobs, ()) {
    (empty().await.open().await.unwrap(), ())
}

async fn refusal(url: &str) -> String {
    Postgres::open(url).await.err().unwrap().to_string()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn relays_start_at_once_and_refuse_a_newer_format() {
    let url = empty().await.database;
    for opened in join_all((0..6).map(|_| Postgres::open(&url))).await {
        assert_eq!(opened.unwrap().ledger(room()).await, Ok(None));
    }
    connect(&url).await.batch_execute("INSERT INTO terebyte_format VALUES (3)").await.unwrap();
    let expected = "The database has format 3, and this terebyte knows up to 2. Upgrade terebyte.";
    assert_eq!(refusal(&url).await, expected);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_relay_hears_another_even_after_its_connection_is_cut() {
    let url = empty().await.database;
    let here = Postgres::open(&url).await.unwrap();
    let (admin, topic) = (connect(&url).await, Topic::of(room()));
    let cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
               WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle'";
    let unannounced = loop {
        let wakeup = here.notifier().listen(Topic::of("another"));
        if admin.execute(cut, &[]).await.unwrap() == 1 {
            break wakeup;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    };
    timeout(LONG, unannounced).await.unwrap();

    // Test twice, since the first wake-up could have come from the listener reconnecting.
    let there = Postgres::open(&url).await.unwrap();
    for _ in 0..2 {
        let wakeup = here.notifier().listen(topic);
        there.announce(topic).await;
        timeout(LONG, wakeup).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_stuck_database_is_reported_and_nothing_is_half_saved() {
    let url = empty().await.database;
    let (store, admin) = (Postgres::open(&url).await.unwrap(), connect(&url).await);
    store.create_room(new_room("room", "member"), 1).await.unwrap();
    admin.batch_execute("BEGIN; LOCK closed_doors").await.unwrap();
    let timed_out = Error::failed("its database gave no answer in 5 seconds");
    assert_eq!(store.append(new_entry(1, "stuck")).await, Err(timed_out));
    admin.batch_execute("ROLLBACK").await.unwrap();
    assert_eq!(store.append(new_entry(1, "next")).await, appended(1));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_read_that_timed_out_is_cancelled_on_the_server() {
    let url = empty().await.database;
    let (store, admin) = (Postgres::open(&url).await.unwrap(), connect(&url).await);
    admin.batch_execute("BEGIN; LOCK rooms").await.unwrap();
    store.ledger(room()).await.unwrap_err();
    let waiting = "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))";
    let freed = async {
        while admin.execute(waiting, &[]).await.unwrap() > 0 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    timeout(LONG, freed).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_wrong_database_url_is_reported_without_its_password() {
    let url = service("TEREBYTE_TEST_DATABASE");
    let server = url.split_once('@').unwrap().1;
    for (url, cause) in [
        (format!("postgres://terebyte:hunter2@{server}"), "password authentication failed"),
        (format!("postgres://terebyte@{server}?hunter2=1"), "is not like postgres://"),
        (format!("{url}?sslmode=verify-full"), "invalid peer certificate"),
    ] {
        let message = refusal(&url).await;
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test]
#[ignore = "needs SeaweedFS"]
async fn a_bucket_that_cannot_be_used_is_reported_at_once() {
    let url = service("TEREBYTE_TEST_BLOBS");
    for (url, name, value, cause) in [
        (url.as_str(), "AWS_ACCESS_KEY_ID", "", "has no keys"),
        (&url, "AWS_ACCESS_KEY_ID", "hunter2\nb", "AWS_ACCESS_KEY_ID is not a key"),
        (&url, "AWS_SECRET_ACCESS_KEY", "hunter2", "SignatureDoesNotMatch"),
        (&url, "AWS_ENDPOINT", "hunter2 x", "AWS_ENDPOINT is not like https://"),
        (&url, "AWS_ALLOW_HTTP", "", "plain HTTP"),
        ("s3://me:hunter2@bucket", "", "", "is not like s3://"),
    ] {
        let variable = |asked: &str| {
            if asked == name { Some(value.into()) } else { std::env::var(asked).ok() }
        };
        let message = bucket::open(url, variable).await.unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}
