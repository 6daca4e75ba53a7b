//! The relay's port, and the limit on open files that its connections count against.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};

use super::reply;
use crate::Error;

/// Enough for the maximum number of connections, each with one open file, and less than what macOS
/// allows.
const WANTED_FILES: u64 = 8192;
const RETRY_AFTER: Duration = Duration::from_millis(100);
const LOG_EVERY: Duration = Duration::from_secs(60);

/// Unlike axum's own listener, it logs when it has no file descriptor left for a connection.
pub(super) struct Listener {
    socket: TcpListener,
    last_logged: Option<Instant>,
}

impl Listener {
    /// Also raises this process's soft limit, since the usual 256 or 1,024 would run out.
    pub fn new(socket: TcpListener) -> Self {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted = WANTED_FILES.min(maximum.unwrap_or(WANTED_FILES));
        let raised = Rlimit { current: current.map(|current| current.max(wanted)), maximum };
        let _logged_if_it_matters = setrlimit(Resource::Nofile, raised);
        Self { socket, last_logged: None }
    }
}

impl axum::serve::Listener for Listener {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        loop {
            let error = match self.socket.accept().await {
                Ok(accepted) => return accepted,
                Err(error) => error,
            };
            if matches!(Errno::from_io_error(&error), Some(Errno::MFILE | Errno::NFILE))
                && self.last_logged.is_none_or(|logged| logged.elapsed() > LOG_EVERY)
            {
                self.last_logged = Some(Instant::now());
                let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
                reply::log(&Error::failed(format!(
                    "it has run out of open files, of which it may have {limit}, so new \
                     connections wait. Raise its hard limit with `ulimit -Hn` or LimitNOFILE"
                )));
            }
            if error.kind() != io::ErrorKind::ConnectionAborted {
                tokio::time::sleep(RETRY_AFTER).await;
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}
