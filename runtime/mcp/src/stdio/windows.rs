//! Takes standard input and output for the protocol alone, as async streams.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, RawHandle};
use std::sync::Arc;

use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};

/// The streams that the client gave this process. tokio reads and writes them on other threads.
pub struct Streams {
    pub(super) input: tokio::fs::File,
    pub(super) output: tokio::fs::File,
    /// Always `None`, because any write may block.
    pub(super) nonblocking_output: Option<Arc<File>>,
    /// Nothing about the streams is changed, so nothing needs to be put back.
    pub(super) restore: (),
}

impl Streams {
    /// For the rest of the process, standard input is empty and standard output goes to stderr.
    pub fn take() -> io::Result<Self> {
        let input = File::from(io::stdin().as_handle().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_handle().try_clone_to_owned()?);
        redirect(STD_INPUT_HANDLE, File::open("NUL")?.into_raw_handle())?;
        redirect(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle())?;
        Ok(Self {
            input: input.into(),
            output: output.into(),
            nonblocking_output: None,
            restore: (),
        })
    }
}

#[allow(unsafe_code, reason = "the standard library cannot replace a standard stream")]
fn redirect(stream: u32, handle: RawHandle) -> io::Result<()> {
    // SAFETY: The call only stores the handle, and both handles stay open until the process ends.
    match unsafe { SetStdHandle(stream, handle) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
