//! Resumable downloads.
//!
//! A large file is downloaded under a hidden name beside its destination. No progress is recorded:
//! a later attempt checks the bytes that it finds there against the version's parts, and fetches
//! from the first part that is missing or wrong.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, Mode, OFlags, fstat, openat, renameat, statat, unlinkat};
use terebyte_rooms::Content;

use super::draft::{DRAFT_PREFIX, Draft, draft_name};
use super::pass::{Failure, Pass};
use super::stamp::{Digest, Hashing, Stamp};
use super::survey::Pair;
use super::transfer::Source;
use super::walk::Found;
use crate::Error::Destination;
use crate::member::transfers::MAX_BATCH_BYTES;

/// Comes after [`DRAFT_PREFIX`] in the name, so that a walk treats the file as temporary and never
/// sends it.
const MARK: &str = "partial-";
/// A partial file that has not grown for this long is deleted.
const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
const WRITEBACK_BYTES: usize = 16 << 20;

/// An unfinished download, which this process has locked.
struct Partial {
    file: File,
    folder: Arc<File>,
    name: String,
    /// The file's stamp after this process last changed it, or `None` if something else may have
    /// written to it.
    stamp: Option<Stamp>,
    /// The bytes written since the system was last asked to start writing them to the disk.
    unflushed: usize,
}

impl Pass<'_> {
    /// Downloads `content` to a temporary file in `folder`. `source` is used if the download is not
    /// one that can be resumed.
    pub fn download_draft(
        &self,
        pair: &Pair,
        content: &Content,
        source: Source,
        folder: Arc<File>,
        must_flush: bool,
    ) -> Result<(Draft, Digest), Failure> {
        let root = &self.job.mapping.root;
        // Never leave a partial file in terebyte's home, which may be locked: after a kill it would
        // stay there unencrypted.
        if content.size > MAX_BATCH_BYTES && !root.starts_with(&self.job.home) {
            if self.job.mapping.only.is_some() {
                remove_expired(root);
            }
            if let Some(partial) = Partial::open(&folder, pair.relative.file_name()) {
                return self.complete(partial, content, must_flush);
            }
        }
        Draft::filled(folder, |file| source(&mut self.meter.wrap(file)))
    }

    /// Returns the digest of a file on disk if it has exactly the bytes of `content`. This
    /// downloads nothing.
    pub fn digest_if_same(
        &self,
        found: &Found,
        content: &Content,
    ) -> Result<Option<Digest>, Failure> {
        let (is_same, (digest, _)) = self.disk()?.read(found, |file| {
            let parts = copy_true_parts(content, &mut *file, io::sink())?;
            io::copy(file, &mut io::sink())?;
            Ok(parts == content.parts.len())
        })?;
        Ok((is_same && digest.size == content.size).then_some(digest))
    }

    fn complete(
        &self,
        mut partial: Partial,
        content: &Content,
        must_flush: bool,
    ) -> Result<(Draft, Digest), Failure> {
        let digest = match self.fill(&mut partial, content) {
            Ok(digest) => digest,
            Err(error) => {
                let is_stopped = self.meter.check_not_stopped().is_err();
                let is_disk_at_fault = matches!(error, Destination(_));
                let failure = Failure::from(error);
                let may_pass = matches!(failure, Failure::Fatal(_)) && !is_disk_at_fault;
                if !(is_stopped || may_pass) || partial.file.metadata()?.len() == 0 {
                    partial.remove();
                }
                return Err(failure);
            }
        };
        // Flushing can take long, so do it while the file still has its resumable name and a kill
        // would lose nothing.
        if must_flush {
            partial.file.sync_data().inspect_err(|_| partial.remove())?;
        }
        Ok((partial.into_draft(content)?, digest))
    }

    fn fill(&self, partial: &mut Partial, content: &Content) -> crate::Result<Digest> {
        let mut hashing = Hashing::new(io::sink());
        let kept = partial.keep_true_parts(content, self.meter.wrap(&mut hashing));
        let first = kept.map_err(Destination)?;
        let mut sink = hashing.continue_into(partial);
        self.replica.download_from(content, first, self.meter.wrap(&mut sink))?;
        Ok(sink.digest())
    }
}

impl Partial {
    /// Opens and locks the partial file for a destination, which has only one whatever the version.
    /// Returns `None` if another process is writing it, or if the name is taken by something that
    /// cannot be removed.
    fn open(folder: &Arc<File>, destination: Option<&OsStr>) -> Option<Self> {
        let hash = blake3::hash(destination?.as_encoded_bytes()).to_hex();
        let name = format!("{DRAFT_PREFIX}{MARK}{}", &hash[..16]);
        let open = |flags| {
            let flags = flags | OFlags::RDWR | OFlags::NOFOLLOW | OFlags::NONBLOCK;
            openat(folder, &name, flags | OFlags::CLOEXEC, Mode::RUSR | Mode::WUSR).map(File::from)
        };
        let file = match open(OFlags::empty()) {
            Ok(earlier) if earlier.metadata().is_ok_and(|found| is_private(&found)) => earlier,
            found => {
                // On a file system without permissions, a running download's file does not look
                // private, so check its lock before deleting it.
                if let Ok(Err(fs::TryLockError::WouldBlock)) = found.map(|file| file.try_lock()) {
                    return None;
                }
                let _usually_absent = unlinkat(folder, &name, AtFlags::empty());
                open(OFlags::CREATE | OFlags::EXCL).ok()?
            }
        };
        let lock = file.try_lock();
        let partial = Self { file, folder: folder.clone(), name, stamp: None, unflushed: 0 };
        if let Err(fs::TryLockError::Error(_some_network_drives_cannot)) = &lock {
            partial.remove();
        }
        // The process that held the lock may have finished the file and renamed it.
        (lock.is_ok() && partial.is_at(partial.name.as_ref())).then_some(partial)
    }

    /// Truncates the file after its last valid part, copies it to `sink`, and returns the number of
    /// parts.
    fn keep_true_parts(&mut self, content: &Content, sink: impl Write) -> io::Result<usize> {
        self.stamp = Some(Stamp::of(&self.file.metadata()?));
        let parts = copy_true_parts(content, &self.file, sink)?;
        let length = content.start_of_part(parts);
        self.change(|mut file| {
            // On ext4, truncating a file to nothing makes closing it start a flush.
            if file.metadata()?.len() != length {
                file.set_len(length)?;
            }
            file.seek(SeekFrom::Start(length))
        })?;
        Ok(parts)
    }

    fn change<T>(&mut self, change: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let is_undisturbed = self.is_undisturbed()?;
        let value = change(&self.file)?;
        self.stamp = is_undisturbed.then_some(Stamp::of(&self.file.metadata()?));
        Ok(value)
    }

    fn is_undisturbed(&self) -> io::Result<bool> {
        Ok(self.stamp == Some(Stamp::of(&self.file.metadata()?)))
    }

    /// Renames the file to a random temporary name. If anything else has touched it, it is verified
    /// again first.
    fn into_draft(self, content: &Content) -> Result<Draft, Failure> {
        if !self.is_at(self.name.as_ref()) {
            return Err(Failure::Changed);
        }
        if !self.is_undisturbed()? {
            (&self.file).rewind()?;
            let parts = copy_true_parts(content, &self.file, io::sink())?;
            if parts < content.parts.len() || self.file.metadata()?.len() != content.size {
                return Err(Failure::Changed);
            }
        }
        let name = draft_name();
        renameat(&self.folder, &self.name, &self.folder, &name)?;
        let is_same_file = self.is_at(&name);
        let _closing_unlocks_it_too = self.file.unlock();
        let draft = Draft::named(self.file, self.folder, name);
        if is_same_file { Ok(draft) } else { Err(Failure::Changed) }
    }

    fn is_at(&self, name: &OsStr) -> bool {
        let named = statat(&self.folder, name, AtFlags::SYMLINK_NOFOLLOW);
        matches!((named, fstat(&self.file)), (Ok(named), Ok(own)) if named.st_ino == own.st_ino)
    }

    fn remove(&self) {
        if self.is_at(self.name.as_ref()) {
            let _expires_otherwise = unlinkat(&self.folder, &self.name, AtFlags::empty());
        }
    }
}

impl Write for Partial {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.change(|mut file| file.write(bytes))?;
        self.unflushed += count;
        if self.unflushed >= WRITEBACK_BYTES {
            self.unflushed = 0;
            // This starts writing to the disk, so that the final flush has little left to do.
            #[cfg(target_os = "linux")]
            let _only_advice =
                rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::DontNeed);
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether a draft is a partial file that a later download may still want.
pub fn is_resumable(path: &Path) -> bool {
    let modified = || path.symlink_metadata().and_then(|metadata| metadata.modified());
    let is_recent = |time| SystemTime::now().duration_since(time).unwrap_or_default() < LIFETIME;
    is_partial(path) && modified().is_ok_and(is_recent)
}

fn is_partial(path: &Path) -> bool {
    let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(DRAFT_PREFIX));
    rest.is_some_and(|rest| rest.starts_with(MARK))
}

/// Deletes old partial files. A `get` of one file needs this because it does not walk its folder.
fn remove_expired(folder: &Path) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if is_partial(&path) && !is_resumable(&path) {
            let _may_be_another_users = fs::remove_file(path);
        }
    }
}

/// Whether only this user can read the file, and it has no other hard link that a write would
/// change.
fn is_private(metadata: &Metadata) -> bool {
    let is_own = metadata.uid() == rustix::process::geteuid().as_raw();
    is_own && metadata.is_file() && metadata.nlink() == 1 && metadata.mode() & 0o177 == 0
}

/// Copies parts for as long as they match those of `content`, and returns how many did.
fn copy_true_parts(
    content: &Content,
    mut source: impl Read,
    mut sink: impl Write,
) -> io::Result<usize> {
    let mut plain = Vec::new();
    for index in 0..content.parts.len() {
        plain.resize((content.start_of_part(index + 1) - content.start_of_part(index)) as usize, 0);
        match source.read_exact(&mut plain) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error),
            Ok(()) if content.has_part(index, &plain) => sink.write_all(&plain)?,
            _ => return Ok(index),
        }
    }
    Ok(content.parts.len())
}
