//! Running a relay.

mod erasing;
mod heads;
mod health;
mod listener;
mod metrics;
mod queue;
mod reply;
mod request;
mod rooms;
mod routes;
mod slots;
mod throttle;
mod transfers;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use axum::http::HeaderName;
use axum::routing::post;
use futures_util::future::OptionFuture;
use specsmith_daemon::{Instance, Record};
use specsmith_http::{Token, serve};
use terebyte_rooms::PROTOCOL;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::listener::Listener;
use self::routes::Shared;
use crate::blobs::Blobs;
use crate::changes::ChangeFile;
use crate::folder::SavedAddress;
use crate::wire::now;
use crate::{Folder, SharedStore};

const COLLECTION_INTERVAL: Duration = Duration::from_secs(10 * 60);

/// How to run a relay. The default is a free loopback port, open to all on this computer.
#[derive(Clone)]
pub struct Options {
    pub listen: SocketAddr,
    /// The token that is needed to create rooms. A folder's relay generates one if it is given none
    /// and other computers can reach it.
    pub token: Option<String>,
    /// The limits apply only to a relay with a token.
    pub limits: Limits,
    /// The header in which a proxy gives each client's address. A relay behind one needs a token.
    pub forwarded_header: Option<HeaderName>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            token: None,
            forwarded_header: None,
            limits: Limits::default(),
        }
    }
}

impl Options {
    /// Calls `missing` if other computers can reach the relay and it was given no token.
    fn token_or(&self, missing: impl FnOnce() -> io::Result<Token>) -> io::Result<Option<Token>> {
        let is_exposed = !self.listen.ip().is_loopback() || self.forwarded_header.is_some();
        self.token.as_deref().map(checked).or_else(|| is_exposed.then(missing)).transpose()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub room_bytes: u64,
    pub rooms_per_member: u64,
    /// The rate limit for each door, and for each IP address on requests that are not about one
    /// room. A burst of five seconds' worth is allowed.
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
    /// Starts the only relay of `folder`, and returns once it is listening. Do not call this from
    /// async code.
    pub fn start(folder: &Folder, options: Options) -> io::Result<Self> {
        let instance = folder.claim()?;
        let blobs = folder.open()?;
        let token = options.token_or(|| folder.0.token())?;
        Self::run(Runtime::new()?, blobs, token, options, Some((folder, instance)))
    }

    /// Starts one of the relays that share `store`. It touches no local file. Do not call this from
    /// async code.
    pub fn start_shared(store: &SharedStore, options: Options) -> io::Result<Self> {
        let token = options.token_or(|| {
            Err(io::Error::other(
                "Other computers can reach this relay, so it needs a token. Set \
                 TEREBYTE_RELAY_TOKEN to the same one for every relay of this store.",
            ))
        })?;
        let runtime = Runtime::new()?;
        let blobs = runtime.block_on(store.open())?;
        Self::run(runtime, blobs, token, options, None)
    }

    fn run(
        runtime: Runtime,
        blobs: Blobs,
        token: Option<Token>,
        options: Options,
        home: Option<(&Folder, Instance)>,
    ) -> io::Result<Self> {
        let listener = runtime.block_on(TcpListener::bind(options.listen)).map_err(|error| {
            let listen = options.listen;
            io::Error::other(format!("Cannot listen on {listen}: {error}. Choose with --listen."))
        })?;
        let (address, listener) = (listener.local_addr()?, Listener::new(listener));
        let saved_address = SavedAddress {
            url: url_from_here(address),
            instance: format!("{:016x}", fastrand::u64(..)),
            protocol: PROTOCOL,
            token: token.as_ref().map(|token| token.expose().to_owned()),
        };
        let stopping = CancellationToken::new();
        let (mut control, mut changes) = (None, None);
        if let Some((folder, instance)) = &home {
            saved_address.save(&folder.0)?;
            changes = ChangeFile::create(folder).map(Arc::new);
            let socket = runtime.block_on(async { instance.listen() })?;
            let stop = stopping.clone();
            let stop = Router::new().route("/stop", post(async move || stop.cancel()));
            control = Some(serve(socket, stop, stopping.clone().cancelled_owned()));
            let (abandoned, stopping) = (instance.abandoned(), stopping.clone());
            runtime.spawn(async move {
                abandoned.await;
                stopping.cancel();
            });
        }
        let (control, instance) = (OptionFuture::from(control), home.map(|(_, instance)| instance));

        let mut shared = Shared::new(
            blobs,
            token,
            options.limits,
            options.forwarded_header,
            saved_address.instance,
            stopping.clone(),
        );
        shared.changes = changes;
        let shared = Arc::new(shared);
        runtime.spawn(collect_garbage(shared.clone()));
        let rooms = serve(listener, shared.clone().router(), stopping.clone().cancelled_owned());

        let handle = runtime.handle().clone();
        let thread = thread::spawn(move || {
            runtime.block_on(async { tokio::join!(rooms, control) });
            // Finish the writes in progress before another relay can start in this folder.
            runtime.block_on(shared.finish_writes());
            shared.changes.iter().for_each(|changes| changes.remove());
            drop(runtime);
            // This closes the database, which must happen before `terebyte stop` returns.
            drop(shared);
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

    /// Blocks until something else has stopped the relay.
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

async fn collect_garbage(relay: Arc<Shared>) {
    loop {
        relay.queues.sweep();
        let slots = relay.store.forget_slots(now()).await;
        if let Err(error) = relay.blobs.collect(now()).await.and(slots) {
            reply::log(&error);
        }
        sleep(COLLECTION_INTERVAL).await;
    }
}
