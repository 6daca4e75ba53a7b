//! `specsmith docs --serve`: serves the latest build from memory, on the loopback address only.

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::path::Path;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::Router;
use axum::extract::State;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use minijinja::{Environment, context};
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::build::Build;
use super::site::Site;
use super::sources::Sources;
use super::watch::Fingerprint;
use super::{Arguments, page};
use crate::failure::{Failure, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
const RELOAD: &str = include_str!("../../site/reload.js");
const NOTICE: &str = include_str!("../../site/notice.html");

struct Version {
    /// The build time. An open page reloads when its stamp differs, which also works across a
    /// restart of this server.
    stamp: u128,
    site: Result<Site>,
}

pub fn run(arguments: &Arguments) -> Result {
    Sources::find(arguments)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Failure::new)?.block_on(serve(arguments.clone()))
}

async fn serve(arguments: Arguments) -> Result {
    let port = arguments.port;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
        Failure::new(format!("cannot listen on port {port}: {error}; choose another with --port"))
    })?;
    let address = listener.local_addr().map_err(Failure::new)?;
    let mut seen = Fingerprint::take(&arguments);
    let (publisher, latest) = watch::channel(Version::build(&arguments));
    thread::spawn(move || {
        loop {
            thread::sleep(POLL_INTERVAL);
            let now = Fingerprint::take(&arguments);
            if now != seen {
                seen = now;
                publisher.send_replace(Version::build(&arguments));
            }
        }
    });
    let _ = writeln!(io::stdout(), "http://{address}/");
    let routes = Router::new().fallback(get(answer)).with_state(latest);
    axum::serve(listener, routes).await.map_err(Failure::new)
}

async fn answer(
    State(latest): State<watch::Receiver<Version>>,
    headers: HeaderMap,
    uri: Uri,
) -> Response {
    // Check the Host header, or another website could read the docs through DNS rebinding.
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    if !host.is_some_and(|host| ["127.0.0.1", "localhost"].contains(&host.host())) {
        return (StatusCode::FORBIDDEN, "Open this site as 127.0.0.1 or localhost.")
            .into_response();
    }
    let mut path = percent_decode_str(uri.path()).decode_utf8_lossy().into_owned();
    if path.ends_with('/') {
        path.push_str("index.html");
    }
    let (latest, path) = (latest.borrow(), path.trim_start_matches('/'));
    if latest.site.as_ref().is_ok_and(|site| site.files.contains_key(&format!("{path}/index.html")))
    {
        // A folder's relative links work only with the last slash.
        return Redirect::temporary(&format!("/{}/", page::encode(path))).into_response();
    }
    let (status, kind, body) = latest.file(path);
    let headers = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-store")];
    (status, headers, body).into_response()
}

const HTML: &str = "text/html; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";

impl Version {
    fn build(arguments: &Arguments) -> Self {
        let site = Sources::find(arguments).and_then(|found| Build::new(&found, true)?.write());
        let _ = match &site {
            Ok(_) => writeln!(io::stderr(), "Built. Watching for changes; Ctrl+C stops."),
            Err(failure) => writeln!(io::stderr(), "{failure}"),
        };
        let stamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        Self { stamp, site }
    }

    fn file(&self, path: &str) -> (StatusCode, &'static str, Vec<u8>) {
        if path == ".edition" {
            return (StatusCode::OK, TEXT, self.stamp.to_string().into_bytes());
        }
        let (status, kind, mut body) = match self.site.as_ref().map(|site| site.files.get(path)) {
            Ok(Some(file)) => (StatusCode::OK, media_type(path), file.clone()),
            Ok(None) => (StatusCode::NOT_FOUND, HTML, notice("The docs have no such page", path)),
            Err(failure) => {
                let page = notice("The docs cannot be built", &failure.to_string());
                (StatusCode::INTERNAL_SERVER_ERROR, HTML, page)
            }
        };
        if kind == HTML {
            let stamp = self.stamp;
            body.extend(format!("<script data-edition=\"{stamp}\">{RELOAD}</script>\n").bytes());
        }
        (status, kind, body)
    }
}

fn notice(title: &str, detail: &str) -> Vec<u8> {
    let page =
        Environment::new().render_named_str("notice.html", NOTICE, context! { title, detail });
    page.unwrap_or_else(|_| title.to_owned()).into_bytes()
}

fn media_type(path: &str) -> &'static str {
    let extension = Path::new(path).extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str().unwrap_or_default() {
        "html" => HTML,
        "md" | "txt" => TEXT,
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        // Browsers detect the other image formats from their first bytes.
        _ => "application/octet-stream",
    }
}
