//! Standard input and output as async streams.
//!
//! tokio's own hand every read and write to another thread, which doubles a round trip. Pipes and
//! sockets, which is what clients give a server, can be polled directly.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;

use rustix::io::ioctl_fionbio;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe::{Receiver, Sender};

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Makes the streams blocking again when dropped, for whoever shares them.
#[derive(Default)]
pub struct Restore(Vec<OwnedFd>);

pub fn open() -> io::Result<(Input, Output, Restore)> {
    let mut restore = Restore::default();
    let input: Input = match pollable(io::stdin(), &mut restore)? {
        Some(file) => Box::new(Receiver::from_file_unchecked(file)?),
        None => Box::new(tokio::io::stdin()),
    };
    let output: Output = match pollable(io::stdout(), &mut restore)? {
        Some(file) => Box::new(Sender::from_file_unchecked(file)?),
        None => Box::new(tokio::io::stdout()),
    };
    Ok((input, output, restore))
}

fn pollable(stream: impl AsFd, restore: &mut Restore) -> io::Result<Option<File>> {
    let file = File::from(stream.as_fd().try_clone_to_owned()?);
    let kind = file.metadata()?.file_type();
    if !kind.is_fifo() && !kind.is_socket() {
        return Ok(None);
    }
    restore.0.push(file.try_clone()?.into());
    ioctl_fionbio(&file, true)?;
    Ok(Some(file))
}

impl Drop for Restore {
    fn drop(&mut self) {
        for stream in &self.0 {
            let _closed = ioctl_fionbio(stream, false);
        }
    }
}
