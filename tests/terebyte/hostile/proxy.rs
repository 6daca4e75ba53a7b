//! An HTTP proxy that records its traffic, and lets a test replace replies.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use terebyte_relay::Page;
use terebyte_rooms::{KeyBundle, decode, encode};

type Interceptor = Arc<dyn Fn(&Call) -> Option<Reply> + Send + Sync>;

pub struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    relay: SocketAddr,
    interceptor: Mutex<Option<Interceptor>>,
    traffic: Mutex<Vec<u8>>,
    requests: AtomicUsize,
}

/// A client's request.
pub struct Call {
    head: String,
    pub body: Vec<u8>,
    relay: SocketAddr,
}

#[derive(Debug)]
pub struct Cost {
    /// Without the polls that wait for news, and the probes of a slow transfer.
    pub requests: usize,
    /// In both directions.
    pub bytes: usize,
}

pub enum Reply {
    /// Status 200, with this body.
    Body(Vec<u8>),
    /// These bytes, and then the connection closes.
    Raw(Vec<u8>),
    /// A response head, and then the same bytes repeatedly until the client disconnects.
    Endless(&'static str, Vec<u8>),
}

impl Proxy {
    pub fn before(relay: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let (interceptor, traffic, requests) = Default::default();
        let shared = Arc::new(Shared { relay, interceptor, traffic, requests });
        let alive = Arc::downgrade(&shared);
        thread::spawn(move || {
            while let (Ok((client, _)), Some(shared)) = (listener.accept(), alive.upgrade()) {
                thread::spawn(move || shared.serve(client));
            }
        });
        Self { address, shared }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Every byte that has passed, in either direction.
    pub fn traffic(&self) -> Vec<u8> {
        self.shared.traffic.lock().unwrap().clone()
    }

    /// Measures the traffic while `work` runs.
    pub fn cost_of(&self, work: impl FnOnce()) -> Cost {
        let count =
            || (self.shared.requests.load(SeqCst), self.shared.traffic.lock().unwrap().len());
        let before = count();
        work();
        let after = count();
        Cost { requests: after.0 - before.0, bytes: after.1 - before.1 }
    }

    pub fn pass_through(&self) {
        *self.shared.interceptor.lock().unwrap() = None;
    }

    /// Answers each `method` request whose path holds `part`, and passes the others on.
    pub fn on(
        &self,
        method: &'static str,
        part: impl ToString,
        answer: impl Fn(&Call) -> Reply + Send + Sync + 'static,
    ) {
        let part = part.to_string();
        *self.shared.interceptor.lock().unwrap() = Some(Arc::new(move |call| {
            (call.head.starts_with(method) && call.path().contains(&part)).then(|| answer(call))
        }));
    }

    pub fn alter_pages(&self, alter: impl Fn(&mut Page) + Send + Sync + 'static) {
        self.on("GET", "/log", move |call| {
            let mut page = decode(&call.forward()).unwrap();
            alter(&mut page);
            Reply::Body(encode(&page))
        });
    }

    pub fn serve_keys(&self, bundle: KeyBundle) {
        self.on("GET", "/keys", move |_| Reply::Body(encode(&bundle)));
    }
}

impl Call {
    pub fn path(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    /// The body of the real relay's answer.
    pub fn forward(&self) -> Vec<u8> {
        self.exchange().unwrap().1
    }

    fn exchange(&self) -> io::Result<(String, Vec<u8>)> {
        let mut relay = TcpStream::connect(self.relay)?;
        relay.write_all(&[self.head.as_bytes(), &self.body].concat())?;
        read_message(&mut BufReader::new(relay))
    }
}

impl Shared {
    fn serve(&self, mut client: TcpStream) -> io::Result<()> {
        let mut requests = BufReader::new(client.try_clone()?);
        loop {
            let (head, body) = read_message(&mut requests)?;
            self.traffic.lock().unwrap().extend([head.as_bytes(), &body].concat());
            let call = Call { head, body, relay: self.relay };
            let is_background = call.path() == "/health"
                || call.path().split_once("wait=").is_some_and(|(_, wait)| wait != "0");
            self.requests.fetch_add(usize::from(!is_background), SeqCst);
            let interceptor = self.interceptor.lock().unwrap().clone();
            let (head, body) = match interceptor.and_then(|interceptor| interceptor(&call)) {
                None => call.exchange()?,
                Some(Reply::Body(body)) => {
                    (format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len()), body)
                }
                Some(Reply::Raw(bytes)) => return client.write_all(&bytes),
                Some(Reply::Endless(head, piece)) => {
                    client.write_all(head.as_bytes())?;
                    return std::iter::repeat(&piece).try_for_each(|piece| client.write_all(piece));
                }
            };
            let reply = [head.as_bytes(), &body].concat();
            self.traffic.lock().unwrap().extend_from_slice(&reply);
            client.write_all(&reply)?;
        }
    }
}

fn read_message(input: &mut impl BufRead) -> io::Result<(String, Vec<u8>)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if input.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    input.read_exact(&mut body)?;
    Ok((head, body))
}
