//! Spreads connections over a thread for each core.
//!
//! Each thread has a runtime of its own, and a connection stays on one. That needs fewer locks and
//! wake-ups than tokio's pool, which would also lengthen every server's start by linking the
//! system's maths library.

use std::any::Any;
use std::sync::{Arc, mpsc};
use std::{io, thread};

use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle, LocalOptions, RuntimeFlavor};
use tokio::sync::oneshot;

/// As much as a main thread usually has, so that a handler does not depend on where it runs.
const STACK_BYTES: usize = 8 << 20;

/// Dropping this ends the threads that it started.
pub struct Threads {
    /// The first is the caller's own runtime.
    runtimes: Vec<Arc<Handle>>,
    max: usize,
    stop_on_drop: Vec<oneshot::Sender<()>>,
}

impl Threads {
    /// Keeps all connections on the caller's runtime.
    pub fn current() -> Self {
        Self { runtimes: vec![Handle::current().into()], max: 1, stop_on_drop: Vec::new() }
    }

    /// Uses every core, unless the caller's runtime has a pool that does so already.
    pub fn per_core() -> Self {
        let is_alone = Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread;
        let cores = thread::available_parallelism().ok().filter(|_| is_alone);
        Self { max: cores.map_or(1, usize::from), ..Self::current() }
    }

    /// The runtime with the fewest connections. A connection counts while it holds this `Arc`.
    /// Another thread is started only when each has one.
    pub fn least_busy(&mut self) -> Arc<Handle> {
        let all_busy = self.runtimes.iter().all(|runtime| Arc::strong_count(runtime) > 1);
        if all_busy
            && self.runtimes.len() < self.max
            && let Err(error) = self.start_thread()
        {
            self.max = self.runtimes.len();
            tracing::warn!(%error, threads = self.max, "cannot start another thread");
        }
        let runtime = self.runtimes.iter().min_by_key(|runtime| Arc::strong_count(runtime));
        runtime.unwrap_or(&self.runtimes[0]).clone()
    }

    fn start_thread(&mut self) -> io::Result<()> {
        let ((stop, stopped), (report, started)) = (oneshot::channel(), mpsc::channel());
        thread::Builder::new().name("http".into()).stack_size(STACK_BYTES).spawn(move || {
            match Builder::new_current_thread().enable_all().build_local(LocalOptions::default()) {
                Ok(runtime) => {
                    let _gone = report.send(Ok(runtime.handle().clone()));
                    let _dropped = runtime.block_on(stopped);
                    runtime.shutdown_background();
                }
                Err(error) => drop(report.send(Err(error))),
            }
        })?;
        self.runtimes.push(started.recv().map_err(io::Error::other)??.into());
        self.stop_on_drop.push(stop);
        Ok(())
    }
}

/// Registers a TCP stream with the runtime that calls this, and makes it send small replies at
/// once. Any other stream stays with the runtime that accepted it.
pub fn adopt<S: 'static>(stream: S) -> Option<S> {
    let mut slot = Some(stream);
    if let Some(slot) = (&mut slot as &mut dyn Any).downcast_mut::<Option<TcpStream>>() {
        let stream = slot.take()?.into_std().ok()?;
        let _closed = stream.set_nodelay(true);
        *slot = TcpStream::from_std(stream).ok();
    }
    slot
}
