//! Running a relay.

mod reply;
mod request;
mod rooms;
mod routes;
mod slots;
mod throttle;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use axum::routing::post;
use specsmith_daemon::{Record, started_on_demand};
use specsmith_mcp::http::{Token, serve};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::routes::Shared;
use crate::Folder;
use crate::blobs::Blobs;
use crate::folder::Whereabouts;
use crate::wire::now;

const TIDY_EVERY: Duration = Duration::from_secs(10 * 60);

/// How to run a relay. The default is a free loopback port, open to all on this computer.
#[derive(Clone)]
pub struct Options {
    pub listen: SocketAddr,
    /// Needed to create rooms. Off loopback, a relay that is given none makes one.
    pub token: Option<String>,
    /// They apply only to a relay with a token.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 0).into(), token: None, limits: Limits::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub room_bytes: u64,
    pub rooms_per_member: u64,
    /// For each door, and for each address outside rooms. Five seconds' worth may come at once.
    pub requests_per_second: u32,
    pub slots_per_address: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            room_bytes: 10 << 30,
            rooms_per_member: 100,
            requests_per_second: 200,
            slots_per_address: 5,
        }
    }
}

/// A relay that serves on threads of its own, and stops when it is dropped.
pub struct Relay {
    address: SocketAddr,
    stopping: CancellationToken,
    runtime: tokio::runtime::Handle,
    thread: Option<JoinHandle<()>>,
}

impl Relay {
    /// Becomes the one relay of `folder`, and returns once it listens. Not for async code.
    pub fn start(folder: &Folder, options: Options) -> io::Result<Self> {
        let instance = folder.claim()?;
        let blobs = folder.open()?;
        let token = match options.token {
            None if !options.listen.ip().is_loopback() => Some(folder.0.token()?),
            given => given.map(|token| checked(&token)).transpose()?,
        };
        let runtime = Runtime::new()?;
        let listener = runtime.block_on(TcpListener::bind(options.listen)).map_err(|error| {
            let listen = options.listen;
            io::Error::other(format!("Cannot listen on {listen}: {error}. Choose with --listen."))
        })?;
        let address = listener.local_addr()?;
        let whereabouts = Whereabouts {
            url: url_from_here(address),
            instance: format!("{:016x}", fastrand::u64(..)),
            token: token.as_ref().map(|token| token.expose().to_owned()),
        };
        whereabouts.save(&folder.0)?;
        let socket = runtime.block_on(async { instance.listen() })?;

        let stopping = CancellationToken::new();
        runtime.spawn(tidy(blobs.clone()));
        if started_on_demand() {
            runtime.spawn(stop_when_deleted(folder.clone(), stopping.clone()));
        }
        let shared =
            Shared::new(blobs, token, options.limits, whereabouts.instance, stopping.clone());
        let rooms = serve(listener, shared.router(), stopping.clone().cancelled_owned());
        let stop = stopping.clone();
        let stop = Router::new().route("/stop", post(async move || stop.cancel()));
        let control = serve(socket, stop, stopping.clone().cancelled_owned());

        let handle = runtime.handle().clone();
        let thread = thread::spawn(move || {
            runtime.block_on(async { tokio::join!(rooms, control) });
            // Writes under way end before the next relay may begin.
            drop(runtime);
            drop(instance);
        });
        Ok(Self { address, stopping, runtime: handle, thread: Some(thread) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its URL on this computer.
    pub fn url(&self) -> String {
        url_from_here(self.address)
    }

    /// Makes SIGINT and SIGTERM stop it.
    pub fn stop_on_signals(&self) -> io::Result<()> {
        let _inside = self.runtime.enter();
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let (mut signals, stopping) = (signal(kind)?, self.stopping.clone());
            tokio::spawn(async move {
                signals.recv().await;
                stopping.cancel();
            });
        }
        Ok(())
    }

    /// Returns once something else has stopped it.
    pub fn wait(mut self) {
        self.join();
    }

    fn join(&mut self) {
        if let Some(thread) = self.thread.take() {
            let _reported = thread.join();
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.stopping.cancel();
        self.join();
    }
}

fn checked(token: &str) -> io::Result<Token> {
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(io::Error::other("A token is ASCII letters, digits and marks, with no space."));
    }
    Ok(Token::new(token.to_owned()))
}

fn url_from_here(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        let v4 = address.is_ipv4();
        address.set_ip(if v4 { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}

async fn tidy(blobs: Blobs) {
    loop {
        let slots = blobs.store.forget_slots(now()).await;
        if let Err(error) = blobs.collect(now()).await.and(slots) {
            reply::log(&error);
        }
        sleep(TIDY_EVERY).await;
    }
}

/// With its home gone, no `terebyte stop` could find it.
async fn stop_when_deleted(folder: Folder, stopping: CancellationToken) {
    while folder.path().exists() {
        sleep(Duration::from_secs(5)).await;
    }
    stopping.cancel();
}
