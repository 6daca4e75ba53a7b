//! One HTTP/1.1 connection to a daemon.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{CONNECTION, HeaderValue, UPGRADE};
use hyper::upgrade::Upgraded;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use specsmith_http::tls;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_util::task::AbortOnDropHandle;

use crate::{Address, Home};

pub(crate) const MAX_REPLY_BYTES: usize = 64 << 20;

/// Closes on drop, which cancels the call that it carries.
pub(crate) struct Connection {
    sender: SendRequest<Full<Bytes>>,
    _driver: AbortOnDropHandle<hyper::Result<()>>,
    /// The daemon's process id, for a connection on the local socket.
    pub peer: Option<i32>,
}

/// Bytes to and from a daemon, over a Unix socket, TCP or TLS.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(crate) async fn local_stream(home: &Home) -> io::Result<UnixStream> {
    let stream = UnixStream::connect(home.socket_path()).await?;
    // Check who is listening before sending secrets. If the home's path is too long, the socket is
    // in /tmp.
    if stream.peer_cred()?.uid() != home.path().metadata()?.uid() {
        return Err(io::Error::other("another user listens on its socket"));
    }
    Ok(stream)
}

pub(crate) async fn remote_stream(address: &Address) -> io::Result<Box<dyn Stream>> {
    let stream = TcpStream::connect((address.bare_host(), address.port)).await?;
    stream.set_nodelay(true)?;
    if !address.tls {
        return Ok(Box::new(stream));
    }
    let name = ServerName::try_from(address.bare_host().to_owned());
    let connector = TlsConnector::from(Arc::new(tls::client_config(tls::system_roots())?));
    Ok(Box::new(connector.connect(name.map_err(io::Error::other)?, stream).await?))
}

impl Connection {
    pub async fn local(home: &Home) -> io::Result<Self> {
        let stream = local_stream(home).await?;
        Ok(Self { peer: stream.peer_cred()?.pid(), ..Self::over(stream).await? })
    }

    pub async fn remote(address: &Address) -> io::Result<Self> {
        Self::over(remote_stream(address).await?).await
    }

    pub async fn exchange(
        &mut self,
        request: Request<Full<Bytes>>,
    ) -> io::Result<(StatusCode, Bytes)> {
        self.sender.ready().await.map_err(io::Error::other)?;
        let response = self.sender.send_request(request).await.map_err(io::Error::other)?;
        let status = response.status();
        let body = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await;
        Ok((status, body.map_err(io::Error::other)?.to_bytes()))
    }

    /// Switches to another protocol, if the daemon agrees.
    pub async fn upgrade(
        mut self,
        mut request: Request<Full<Bytes>>,
        protocol: &'static str,
    ) -> Option<Upgraded> {
        request.headers_mut().insert(CONNECTION, HeaderValue::from_static("upgrade"));
        request.headers_mut().insert(UPGRADE, HeaderValue::from_static(protocol));
        self.sender.ready().await.ok()?;
        hyper::upgrade::on(self.sender.send_request(request).await.ok()?).await.ok()
    }

    /// Whether another request can follow. A proxy may close after each.
    pub async fn is_open(&mut self) -> bool {
        self.sender.ready().await.is_ok()
    }

    async fn over(stream: impl Stream + 'static) -> io::Result<Self> {
        let handshake = http1::handshake(TokioIo::new(stream)).await;
        let (sender, driver) = handshake.map_err(io::Error::other)?;
        Ok(Self {
            sender,
            _driver: AbortOnDropHandle::new(tokio::spawn(driver.with_upgrades())),
            peer: None,
        })
    }
}
