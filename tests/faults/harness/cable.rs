//! A loopback connection to a test's own server, which can be cut.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

type Ends = [TcpStream; 2];

pub struct Cable {
    pub address: String,
    open: Arc<Mutex<Vec<Weak<Ends>>>>,
}

impl Cable {
    pub fn to(server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let cable =
            Self { address: listener.local_addr().unwrap().to_string(), open: Arc::default() };
        let (server, open) = (server.to_owned(), Arc::downgrade(&cable.open));
        thread::spawn(move || {
            while let (Ok((client, _)), Some(open)) = (listener.accept(), open.upgrade()) {
                let Ok(server) = TcpStream::connect(&server) else { continue };
                let ends = Arc::new([client, server]);
                open.lock().unwrap().push(Arc::downgrade(&ends));
                for from in [0, 1] {
                    let ends = ends.clone();
                    thread::spawn(move || {
                        let _ = ends[from].set_nodelay(true);
                        let _ = io::copy(&mut &ends[from], &mut &ends[1 - from]);
                        close(&ends);
                    });
                }
            }
        });
        cable
    }

    /// Drops every connection, and gives whether there was one.
    pub fn cut(&self) -> bool {
        let mut open = self.open.lock().unwrap();
        open.drain(..).filter_map(|ends| ends.upgrade()).map(|ends| close(&ends)).count() > 0
    }
}

fn close(ends: &Ends) {
    ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
}
