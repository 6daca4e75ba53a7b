//! A store that any number of relays serve at once.

use std::io;
use std::sync::Arc;

use object_store::ObjectStore;

use super::Store;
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
        let objects = self.open_bucket().await?;
        Ok(Blobs { store: self.open_database().await?, objects, folder: None })
    }

    pub(crate) async fn open_bucket(&self) -> io::Result<Arc<dyn ObjectStore>> {
        #[cfg(feature = "s3")]
        return super::bucket::open(&self.blobs, |name| std::env::var(name).ok()).await;
        #[cfg(not(feature = "s3"))]
        return Err(not_built("s3"));
    }

    async fn open_database(&self) -> io::Result<Arc<dyn Store>> {
        #[cfg(feature = "postgres")]
        return Ok(Arc::new(super::postgres::Postgres::open(&self.database).await?));
        #[cfg(not(feature = "postgres"))]
        return Err(not_built("postgres"));
    }
}

#[cfg(not(all(feature = "postgres", feature = "s3")))]
fn not_built(feature: &str) -> io::Error {
    io::Error::other(format!(
        "This relay was built without the feature `{feature}`. Build it with its default features."
    ))
}
