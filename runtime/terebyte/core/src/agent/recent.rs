//! The small files that this process last read or saved, since a change begins by opening one.

use std::collections::VecDeque;

use parking_lot::Mutex;
use terebyte_rooms::Content;

const MAX_FILES: usize = 16;
const MAX_FILE_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Recent(Mutex<VecDeque<(Content, Vec<u8>)>>);

impl Recent {
    pub fn get(&self, content: &Content) -> Option<Vec<u8>> {
        self.0.lock().iter().find(|(kept, _)| kept == content).map(|(_, bytes)| bytes.clone())
    }

    pub fn keep(&self, content: &Content, bytes: &[u8]) {
        if bytes.len() <= MAX_FILE_BYTES {
            let mut files = self.0.lock();
            files.truncate(MAX_FILES - 1);
            files.push_front((content.clone(), bytes.to_vec()));
        }
    }
}
