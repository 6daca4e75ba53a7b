//! A store that any number of relays serve at once.

use std::io;
use std::sync::Arc;

use super::bucket;
use super::postgres::Postgres;
use crate::blobs::Blobs;

/// A PostgreSQL database and an S3 bucket. It has no `Debug`, since a URL may hold a password.
#[derive(Clone)]
pub struct SharedStore {
    /// `postgres://USER:PASSWORD@HOST/NAME`
    pub database: String,
    /// `s3://BUCKET/PREFIX`, with its keys and address in the `AWS_` variables.
    pub blobs: String,
}

impl SharedStore {
    pub(crate) async fn open(&self) -> io::Result<Blobs> {
        let objects = bucket::open(&self.blobs, |name| std::env::var(name).ok()).await?;
        let store = Arc::new(Postgres::open(&self.database).await?);
        Ok(Blobs { store, objects, files: None })
    }
}
