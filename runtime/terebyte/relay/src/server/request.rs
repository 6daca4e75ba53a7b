//! Reads a request within limits of size and time, and verifies who signed it.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{ConnectInfo, FromRequest, Request};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderName};
use futures_util::StreamExt;
use terebyte_rooms::{Hash, verify_request};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::routes::Shared;
use super::throttle::Caller;
use crate::buffers::Buffer;
use crate::wire::{MAX_SHARED_TRANSFERS, SIGNATURE, SLOW_BODY, now, transfer_time};
use crate::{Error, Result};

/// A body of up to this size never waits for a memory permit, so a revocation is never held up.
const SMALL_BODY: usize = 128 << 10;
const TIMEOUT: Duration = Duration::from_secs(10);
/// How long a body may pause in the middle. TCP can starve one of several connections for a while.
const MAX_STALL: Duration = Duration::from_secs(60);

/// A public signing key.
pub(super) type Signer = [u8; 32];

/// A request with a good signature, a recent time and a body of at most `LIMIT` bytes.
pub(super) struct Signed<const LIMIT: usize = 0> {
    pub signer: Signer,
    pub body: Bytes,
    pub digest: Hash,
    /// An IPv4 address, or an IPv6 network of the size that one household gets.
    pub address: String,
    pub token: Option<String>,
    _memory: Option<OwnedSemaphorePermit>,
}

impl<const LIMIT: usize> Signed<LIMIT> {
    pub fn origin(&self) -> Caller {
        Caller::Address(self.address.clone())
    }
}

impl<const LIMIT: usize> FromRequest<Arc<Shared>> for Signed<LIMIT> {
    type Rejection = Error;

    async fn from_request(request: Request, relay: &Arc<Shared>) -> Result<Self> {
        let arrived = now();
        let (head, body) = request.into_parts();
        let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok());
        let signature = header(SIGNATURE).ok_or_else(|| Error::refused("it is not signed"))?;
        let size = body.size_hint().exact().ok_or_else(|| Error::refused("it has no length"))?;
        if size > LIMIT as u64 {
            return Err(Error::TooLarge { limit: LIMIT });
        }
        let mut memory = None;
        if size as usize > SMALL_BODY {
            memory = relay.body_memory.clone().acquire_many_owned(size as u32).await.ok();
        }
        let body = read(body, relay.buffers.take(size as usize)).await?;
        let path = head.uri.path_and_query().map_or("", |path| path.as_str());
        let digest = Hash::of(&body);
        let signer = verify_request(signature, head.method.as_str(), path, digest, arrived)?;
        let peer = head.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
        let client =
            relay.forwarded_header.as_ref().and_then(|name| forwarded(&head.headers, name));
        Ok(Self {
            signer,
            body,
            digest,
            address: client.or(peer).map(|ip| network(ip).to_string()).unwrap_or_default(),
            token: bearer(&head.headers).map(str::to_owned),
            _memory: memory,
        })
    }
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")
}

/// The last address in the header, which the proxy wrote. A client can forge the ones before it.
fn forwarded(headers: &HeaderMap, name: &HeaderName) -> Option<IpAddr> {
    let last =
        headers.get_all(name).iter().next_back()?.as_bytes().rsplit(|byte| *byte == b',').next()?;
    let last = str::from_utf8(last).ok()?.trim();
    last.parse().or_else(|_| last.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
}

async fn read(body: Body, mut buffer: Buffer) -> Result<Bytes> {
    let (started, mut pieces) = (Instant::now(), body.into_data_stream());
    loop {
        let bytes = &mut buffer.bytes;
        let deadline = started + TIMEOUT + transfer_time(bytes.len()) * MAX_SHARED_TRANSFERS;
        match timeout_at(deadline.min(Instant::now() + MAX_STALL), pieces.next()).await {
            Ok(Some(Ok(piece))) => bytes.extend_from_slice(&piece),
            Ok(None) => return Ok(Bytes::from_owner(buffer)),
            _ => return Err(Error::refused(SLOW_BODY)),
        }
    }
}

fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
