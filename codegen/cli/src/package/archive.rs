//! Zip files and tarballs. They hold no real time or owner, so the same files give the same bytes.

use std::borrow::Cow;
use std::io::{self, Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use ring::digest::{Digest, SHA256, digest};
use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use crate::failure::{Failure, Result};

/// The start of 1980, which is also the time in the zip files. Some tools mistake 0 for no time.
const TAR_TIME: u64 = 315_532_800;

pub struct File<'a> {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub bytes: Cow<'a, [u8]>,
    pub is_executable: bool,
}

impl<'a> File<'a> {
    pub fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into().into(), is_executable: false }
    }

    pub fn json(path: &str, value: &Value) -> Self {
        Self::new(path, format!("{value:#}\n"))
    }

    pub fn program(path: String, bytes: &'a [u8]) -> Self {
        Self { path, bytes: bytes.into(), is_executable: true }
    }

    pub fn mode(&self) -> u32 {
        if self.is_executable { 0o755 } else { 0o644 }
    }

    pub fn sha256(&self) -> Digest {
        digest(&SHA256, &self.bytes)
    }
}

pub fn zip(name: String, files: &[File]) -> Result<File<'static>> {
    let pack = || {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default())
            .system(System::Unix);
        for file in files {
            archive.start_file(&file.path, options.unix_permissions(file.mode()))?;
            archive.write_all(&file.bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    named(name, pack())
}

/// The files go under `folder`.
pub fn tarball(name: String, folder: &str, files: &[File]) -> Result<File<'static>> {
    let pack = || {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for file in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(file.bytes.len() as u64);
            header.set_mode(file.mode());
            header.set_mtime(TAR_TIME);
            header.set_uid(0);
            header.set_gid(0);
            archive.append_data(&mut header, format!("{folder}/{}", file.path), &*file.bytes)?;
        }
        archive.into_inner()?.finish()
    };
    named(name, pack())
}

fn named(name: String, packed: io::Result<Vec<u8>>) -> Result<File<'static>> {
    let bytes = packed.map_err(|error| Failure::new(format!("cannot pack {name}: {error}")))?;
    Ok(File::new(name, bytes))
}
