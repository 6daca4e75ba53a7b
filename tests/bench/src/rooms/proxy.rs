//! A tunnel to a relay that counts bytes, and can make the relay seem far away.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::Result;

/// Its threads last as long as the benchmark.
pub struct Proxy {
    pub url: String,
    bytes: Arc<AtomicU64>,
}

impl Proxy {
    /// Adds `delay` to each round trip, however many bytes are on their way.
    pub fn before(relay_url: &str, delay: Duration) -> Result<Self> {
        let (listener, bytes) = (TcpListener::bind("127.0.0.1:0")?, Arc::<AtomicU64>::default());
        let proxy =
            Self { url: format!("http://{}", listener.local_addr()?), bytes: bytes.clone() };
        let relay = relay_url.trim_start_matches("http://").to_owned();
        let join = move |near: TcpStream| {
            let far = TcpStream::connect(&relay)?;
            carry(near.try_clone()?, far.try_clone()?, delay / 2, bytes.clone())?;
            carry(far, near, delay / 2, bytes.clone())
        };
        thread::spawn(move || listener.incoming().try_for_each(|near| join(near?)));
        Ok(proxy)
    }

    /// How many have passed, in both directions.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }
}

fn carry(
    mut from: TcpStream,
    mut to: TcpStream,
    delay: Duration,
    bytes: Arc<AtomicU64>,
) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (queue, queued) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 256 << 10];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            bytes.fetch_add(count as u64, Relaxed);
            let _closed = queue.send((Instant::now() + delay, buffer[..count].to_vec()));
        }
    });
    thread::spawn(move || {
        for (due, piece) in queued {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&piece)?;
        }
        to.shutdown(Shutdown::Write)
    });
    Ok(())
}
