//! An in-memory cache of what this process last read or saved. It holds small files, because every
//! change begins by reading the file, and one long text while that is being read page by page.

use std::collections::VecDeque;

use parking_lot::Mutex;
use terebyte_rooms::Content;

use super::excerpt::Lines;
use crate::text::Charset;

const MAX_FILES: usize = 16;
const MAX_FILE_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Recent {
    files: Mutex<VecDeque<(Content, Vec<u8>)>>,
    paged: Mutex<Option<Paged>>,
}

/// A text with pages left to read. Without it, each page would decrypt and scan the whole file.
pub struct Paged {
    pub content: Content,
    pub charset: Option<Charset>,
    pub lines: Lines,
    /// What follows each page of a document's text.
    pub notice: Option<String>,
}

impl Recent {
    pub fn get(&self, content: &Content) -> Option<Vec<u8>> {
        self.files.lock().iter().find(|(kept, _)| kept == content).map(|(_, bytes)| bytes.clone())
    }

    /// Removes the cached text, and returns it if it has this content and character set.
    pub fn take_paged(&self, content: &Content, charset: Option<Charset>) -> Option<Paged> {
        self.paged
            .lock()
            .take()
            .filter(|paged| paged.content == *content && paged.charset == charset)
    }

    pub fn keep_paged(&self, paged: Paged) {
        *self.paged.lock() = Some(paged);
    }

    pub fn keep(&self, content: &Content, bytes: &[u8]) {
        if bytes.len() <= MAX_FILE_BYTES {
            let mut files = self.files.lock();
            files.truncate(MAX_FILES - 1);
            files.push_front((content.clone(), bytes.to_vec()));
        }
    }
}
