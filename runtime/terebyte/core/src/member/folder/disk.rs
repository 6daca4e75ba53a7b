//! Reads and writes whole files under one folder. It never follows a symbolic link, and never
//! overwrites a file that has changed since the survey.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::SystemTime;

use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags};
use rustix::fs::{fsync, mkdirat, openat, renameat, renameat_with, unlinkat};
use rustix::io::Errno;

use super::draft::{Draft, draft_name, move_to_free, rename_to_free};
use super::pass::Failure;
use super::stamp::{CLOCK_TICK, Digest, Hashing, Stamp};
use super::walk::Found;

/// The folder that keeps a copy of each replaced file whose content the room does not have.
pub const TRASH: &str = ".terebyte-trash";
pub const OWNER_ONLY: u32 = 0o600;
pub const EXECUTE_BITS: u32 = 0o111;
/// A long read checks whether its file has changed after every this many bytes.
const CHECK_INTERVAL: usize = 256 << 10;
const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

/// The digest of a file's bytes and, if one can be trusted, a stamp that will change when they do.
pub type Seen = (Digest, Option<Stamp>);

/// Each thread takes its own clone.
#[derive(Clone)]
pub struct Disk {
    path: PathBuf,
    root: Arc<File>,
    last_folder: Option<(PathBuf, Arc<File>)>,
    /// Whether new files are flushed one by one. If not, call [`flush`](Self::flush) after them.
    flushes_each: bool,
}

/// A reader that fails soon after its file has changed, so that the rest is not uploaded in vain.
struct Unchanged<'a> {
    file: &'a File,
    stamp: Stamp,
    unchecked: usize,
}

impl Disk {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening `path/.` refuses anything but a folder.
        let root = Arc::new(File::open(path.join("."))?);
        Ok(Self { path: path.to_owned(), root, last_folder: None, flushes_each: true })
    }

    /// Locks the folder against other passes until this is dropped, and waits for any that is
    /// running.
    pub fn lock(&self) {
        let _some_network_drives_cannot = self.root.lock();
    }

    /// A clone that leaves flushing to [`flush`](Self::flush) on Linux, where one flush of the file
    /// system costs less than a flush for each of many files.
    pub fn for_many_files(&self) -> Self {
        Self { flushes_each: !cfg!(target_os = "linux"), ..self.clone() }
    }

    pub fn flush(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if !self.flushes_each {
            rustix::fs::syncfs(&self.root)?;
        }
        Ok(())
    }

    pub fn metadata(&self, relative: &Path) -> io::Result<Metadata> {
        self.path.join(relative).symlink_metadata()
    }

    /// Lets `consume` read all of a file, and fails if the file has changed since it was found.
    pub fn read<T>(
        &mut self,
        found: &Found,
        consume: impl FnOnce(&mut dyn Read) -> Result<T, Failure>,
    ) -> Result<(T, Seen), Failure> {
        let file = self.open_file(&found.relative).map_err(changed_if_gone)?;
        if !found.stamp.is_settled() {
            sleep(CLOCK_TICK);
        }
        let stamp = found.stamp.is_settled().then_some(found.stamp);
        let unchanged = Unchanged { file: &file, stamp: found.stamp, unchecked: CHECK_INTERVAL };
        let mut source = Hashing::new(unchanged.take(found.stamp.size));
        let (value, digest) = (consume(&mut source), source.digest());
        match value {
            Err(Failure::Fatal(error)) => Err(Failure::Fatal(error)),
            _ if Stamp::of(&file.metadata()?) != found.stamp => Err(Failure::Changed),
            Ok(_) if digest.size != found.stamp.size => Err(Failure::Changed),
            value => Ok((value?, (digest, stamp))),
        }
    }

    pub fn read_bytes(&mut self, found: &Found) -> Result<(Vec<u8>, Seen), Failure> {
        self.read(found, |source| {
            let mut bytes = vec![0; found.stamp.size as usize];
            source.read_exact(&mut bytes).map_err(changed_if_gone)?;
            Ok(bytes)
        })
    }

    /// Writes a new file, or replaces `old`. If `old` comes with a trash path, it is first copied
    /// there.
    fn write(
        &mut self,
        relative: &Path,
        old: Option<(&Found, Option<&Path>)>,
        mode: u32,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
    ) -> Result<Seen, Failure> {
        self.write_draft(relative, old, mode, |folder, _| Draft::filled(folder, fill))
    }

    /// Like [`write`](Self::write), but `make` creates the temporary file. It is given the folder,
    /// and whether that file will be flushed.
    pub fn write_draft(
        &mut self,
        relative: &Path,
        old: Option<(&Found, Option<&Path>)>,
        mode: u32,
        make: impl FnOnce(Arc<File>, bool) -> Result<(Draft, Digest), Failure>,
    ) -> Result<Seen, Failure> {
        let (folder, name) = self.folder_of(relative, true)?;
        let must_flush = self.flushes_each || old.is_some();
        let (mut draft, digest) = make(folder, must_flush)?;
        if mode != OWNER_ONLY {
            let _some_drives_have_no_modes =
                draft.file.set_permissions(Permissions::from_mode(mode));
        }
        // Backdating the file by one clock tick makes its stamp trustworthy at once, so the next
        // pass need not read it.
        let _it_is_read_otherwise = draft.file.set_modified(SystemTime::now() - CLOCK_TICK);
        if must_flush {
            fsync(&draft.file)?;
        }
        let written = Stamp::of(&draft.file.metadata()?);
        let is_settled = written.is_settled();
        match old {
            Some((old, trash)) => self.replace(&mut draft, name, old, trash)?,
            None => draft.give_free_name(name)?,
        }
        if self.flushes_each {
            fsync(&draft.folder)?;
        }
        let stamp = Stamp::of(&draft.file.metadata()?);
        Ok((digest, (is_settled && stamp.identity() == written.identity()).then_some(stamp)))
    }

    /// Deletes a file unless it has changed, and then the folders that this leaves empty.
    pub fn remove(&mut self, old: &Found, trash: Option<&Path>) -> Result<(), Failure> {
        let (folder, name) = self.folder_of(&old.relative, false).map_err(changed_if_gone)?;
        self.prepare_to_discard(old, trash)?;
        let aside = draft_name();
        renameat(&folder, name, &folder, &aside)?;
        if !self.is_same_file(old, &aside)? {
            rename_to_free(&folder, &aside, name)?;
            return Err(Failure::Changed);
        }
        unlinkat(&folder, &aside, AtFlags::empty())?;
        if self.flushes_each {
            fsync(&folder)?;
        }
        self.remove_empty_folders(old)
    }

    /// Moves an unchanged file to an unused name. Returns whether it cleared the executable bits.
    pub fn rename(&mut self, old: &Found, to: &Path, may_execute: bool) -> Result<bool, Failure> {
        self.prepare_to_discard(old, None)?;
        let file = self.open_file(&old.relative).map_err(changed_if_gone)?;
        let (source, name) = self.folder_of(&old.relative, false)?;
        let (target, new_name) = self.folder_of(to, true)?;
        let mode = file.metadata()?.permissions().mode();
        let loses_execute_bits = !may_execute && mode & EXECUTE_BITS != 0;
        if loses_execute_bits {
            file.set_permissions(Permissions::from_mode(mode & !EXECUTE_BITS))?;
        }
        move_to_free((&source, name), (&target, new_name))?;
        if self.flushes_each {
            fsync(&target)?;
            fsync(&source)?;
        }
        self.remove_empty_folders(old).map(|()| loses_execute_bits)
    }

    fn remove_empty_folders(&mut self, old: &Found) -> Result<(), Failure> {
        for inner in old.relative.ancestors().skip(1).filter(|inner| inner.parent().is_some()) {
            let (outer, name) = self.folder_of(inner, false)?;
            if unlinkat(&outer, name, AtFlags::REMOVEDIR).is_err() {
                break;
            }
        }
        Ok(())
    }

    pub fn remove_draft(&mut self, relative: &Path) -> io::Result<()> {
        let (folder, name) = self.folder_of(relative, false)?;
        Ok(unlinkat(&folder, name, AtFlags::empty())?)
    }

    /// Swaps the two files atomically and then checks the old one again. If someone saved it in
    /// between, the swap is undone so that their change is not lost.
    fn replace(
        &mut self,
        draft: &mut Draft,
        name: &OsStr,
        old: &Found,
        trash: Option<&Path>,
    ) -> Result<(), Failure> {
        self.prepare_to_discard(old, trash)?;
        let (aside, folder) = (draft.give_temporary_name()?, &draft.folder);
        let swap = || renameat_with(folder, &aside, folder, name, RenameFlags::EXCHANGE);
        match swap() {
            Err(Errno::NOENT) => Err(Failure::Changed),
            Err(_cannot_swap_here) => Ok(renameat(folder, &aside, folder, name)?),
            Ok(()) if self.is_same_file(old, &aside).unwrap_or(false) => Ok(()),
            Ok(()) => Err(swap().map_or_else(Failure::from, |()| Failure::Changed)),
        }
    }

    fn prepare_to_discard(&mut self, old: &Found, trash: Option<&Path>) -> Result<(), Failure> {
        if Stamp::of(&self.metadata(&old.relative).map_err(changed_if_gone)?) != old.stamp {
            return Err(Failure::Changed);
        }
        let Some(trash) = trash else { return Ok(()) };
        let (mut source, mut disk) = (self.open_file(&old.relative)?, self.clone());
        disk.flushes_each = true;
        let keep_from_git = Path::new(TRASH).join(".gitignore");
        if disk.metadata(&keep_from_git).is_err() {
            let fill = |file: &mut dyn Write| Ok(file.write_all(b"*\n")?);
            let _another_thread_was_first = disk.write(&keep_from_git, None, OWNER_ONLY, fill);
        }
        disk.write(trash, None, OWNER_ONLY, |file| Ok(io::copy(&mut source, file).map(drop)?))?;
        Ok(())
    }

    fn is_same_file(&self, old: &Found, new_name: &OsStr) -> io::Result<bool> {
        let now = Stamp::of(&self.metadata(&old.relative.with_file_name(new_name))?);
        Ok(now.identity() == old.stamp.identity())
    }

    fn open_file(&mut self, relative: &Path) -> io::Result<File> {
        let (folder, name) = self.folder_of(relative, false)?;
        // Without NONBLOCK, this call would hang if the file had been replaced with a FIFO.
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | NO_LINK;
        Ok(openat(&folder, name, flags, Mode::empty())?.into())
    }

    /// Opens the folder of a file one name at a time, so that no link is followed.
    fn folder_of<'a>(
        &mut self,
        relative: &'a Path,
        may_create: bool,
    ) -> io::Result<(Arc<File>, &'a OsStr)> {
        let parts = relative.parent().zip(relative.file_name());
        let (wanted, name) = parts.ok_or(ErrorKind::InvalidFilename)?;
        if let Some((_, folder)) = self.last_folder.as_ref().filter(|(last, _)| last == wanted) {
            return Ok((folder.clone(), name));
        }
        let mut folder = self.root.clone();
        for inner in wanted {
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | NO_LINK;
            let mut opened = openat(&folder, inner, flags, Mode::empty());
            if may_create && matches!(opened, Err(Errno::NOENT)) {
                match mkdirat(&folder, inner, Mode::RWXU) {
                    Ok(()) | Err(Errno::EXIST) if self.flushes_each => fsync(&folder)?,
                    Ok(()) | Err(Errno::EXIST) => {}
                    Err(error) => return Err(error.into()),
                }
                opened = openat(&folder, inner, flags, Mode::empty());
            }
            folder = match opened {
                Err(Errno::NOTDIR | Errno::LOOP) if may_create => {
                    let why = format!("“{}” is not a folder here; rename it", inner.display());
                    return Err(io::Error::other(why));
                }
                opened => Arc::new(opened?.into()),
            };
        }
        self.last_folder = Some((wanted.to_owned(), folder.clone()));
        Ok((folder, name))
    }
}

/// Creates a folder and its parents, with owner-only permissions.
pub fn create_root(path: &Path) -> io::Result<()> {
    std::os::unix::fs::DirBuilderExt::mode(fs::DirBuilder::new().recursive(true), 0o700)
        .create(path)
}

impl Read for Unchanged<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unchecked >= CHECK_INTERVAL && self.stamp.size > CHECK_INTERVAL as u64 {
            self.unchecked = 0;
            if Stamp::of(&self.file.metadata()?) != self.stamp {
                return Err(io::Error::other("it changed while it was read"));
            }
        }
        self.file.read(buffer).inspect(|count| self.unchecked += count)
    }
}

fn changed_if_gone(error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::UnexpectedEof => {
            Failure::Changed
        }
        _ => error.into(),
    }
}
