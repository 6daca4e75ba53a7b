//! Small files to and from the relay, many to a request.

use std::io::Read;

use terebyte_relay::MAX_BUNDLED_BYTES;
use terebyte_rooms::{Content, Part, Sealer};

use super::transfer::unreadable;
use crate::{Replica, Result};

/// A file up to this size fits a bundle once it is padded and sealed.
pub const MAX_SMALL_FILE_BYTES: u64 = MAX_BUNDLED_BYTES as u64 * 7 / 8;

/// A file that is ready to be saved.
pub struct Staged {
    pub content: Content,
    /// The one part of a small file, which travels with its entry to spare a request.
    pub enclosed: Option<Part>,
}

impl Replica {
    /// Seals `bytes`, and uploads them unless they are few.
    pub(crate) fn stage(&self, bytes: &[u8]) -> Result<Staged> {
        if bytes.len() as u64 > MAX_SMALL_FILE_BYTES {
            return Ok(Staged { content: self.upload(bytes)?, enclosed: None });
        }
        let mut sealer = Sealer::new(bytes);
        let enclosed = sealer.next().transpose().map_err(unreadable)?;
        Ok(Staged { content: sealer.content(), enclosed })
    }

    /// Like [`upload`](Self::upload), for a bundle's worth of files. One that turns out not to be
    /// small travels alone.
    pub(crate) fn upload_small(
        &self,
        sources: impl IntoIterator<Item = impl Read>,
    ) -> Result<Vec<Content>> {
        let (mut contents, mut bundled) = (Vec::new(), Vec::new());
        for source in sources {
            let mut sealer = Sealer::new(source);
            let mut parts = sealer.by_ref().map(|part| part.map_err(unreadable)).peekable();
            let small = parts
                .next_if(|part| matches!(part, Ok(part) if part.bytes.len() <= MAX_BUNDLED_BYTES));
            bundled.extend(small.transpose()?);
            parts.try_for_each(|part| self.send(&part?))?;
            contents.push(sealer.content());
        }
        let blobs: Vec<_> = bundled.iter().map(|part| &part.bytes[..]).collect();
        self.relay.call(|relay| relay.put_bundle(&self.identity, self.access.room, &blobs))?;
        if self.caches_uploads {
            bundled.iter().try_for_each(|part| self.cache.keep_part(part.id, &part.bytes))?;
        }
        Ok(contents)
    }

    /// A bundle's worth of small files, each checked. They would only flush the cache, so none is
    /// kept there.
    pub fn download_small(&self, contents: &[&Content]) -> Result<Vec<Vec<u8>>> {
        let ids: Vec<_> =
            contents.iter().filter_map(|content| content.parts.first()).copied().collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let blobs =
            self.relay.call(|relay| relay.get_bundle(&self.identity, self.access.room, &ids))?;
        contents.iter().zip(blobs).map(|(content, blob)| Ok(content.open_part(0, &blob)?)).collect()
    }
}
