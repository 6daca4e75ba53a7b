//! A page's files, embedded in the binary.

use std::borrow::Cow;
use std::path::{Component, Path};

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};

static SHARED: Assets = Assets::new(
    include_dir!("$CARGO_MANIFEST_DIR/assets"),
    concat!(env!("CARGO_MANIFEST_DIR"), "/assets"),
);

/// A folder of files for a browser.
pub struct Assets {
    embedded: Dir<'static>,
    source: Option<&'static str>,
}

impl Assets {
    /// `source` is the folder that was embedded. A debug build looks there first, so that an edit
    /// to a page needs no rebuild.
    pub const fn new(embedded: Dir<'static>, source: &'static str) -> Self {
        Self { embedded, source: if cfg!(debug_assertions) { Some(source) } else { None } }
    }

    /// Answers what no other route does: these files at `/`, and this crate's at `/shared/`.
    pub fn router(&'static self) -> Router {
        Router::new().fallback(move |method: Method, uri: Uri| async move {
            let file = match uri.path().strip_prefix("/shared/") {
                _ if method != Method::GET && method != Method::HEAD => None,
                Some(shared) => SHARED.file(shared),
                None if uri.path() == "/" => self.file("index.html"),
                None => self.file(uri.path().trim_start_matches('/')),
            };
            file.unwrap_or_else(|| (StatusCode::NOT_FOUND, "Nothing is here.\n").into_response())
        })
    }

    fn file(&'static self, name: &str) -> Option<Response> {
        let path = Path::new(name);
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let media_type = media_type(path.extension()?.to_str()?)?;
        let edited = self.source.and_then(|root| std::fs::read(Path::new(root).join(path)).ok());
        let bytes = match edited {
            Some(bytes) => Cow::Owned(bytes),
            None => Cow::Borrowed(self.embedded.get_file(path)?.contents()),
        };
        Some(([(CONTENT_TYPE, media_type)], bytes).into_response())
    }
}

/// Files of other kinds, such as a linter's settings, are not served.
fn media_type(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "woff2" => "font/woff2",
        _ => return None,
    })
}
