//! An S3 bucket for the large blobs.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::http::Uri;
use object_store::aws::AmazonS3Builder;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{BackoffConfig, ClientOptions, ObjectStore, ObjectStoreExt, RetryConfig};

use crate::blobs::cause;

/// Opens `s3://BUCKET/PREFIX`, and checks that it can write, read and delete there. The keys must
/// come from `variable`, because without any, object_store would ask the cloud's metadata service.
pub(super) async fn open(
    url: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> io::Result<Arc<dyn ObjectStore>> {
    let (bucket, prefix) = parse(url.trim()).ok_or_else(|| {
        io::Error::other(
            "--blobs is not like s3://BUCKET or s3://BUCKET/PREFIX. Put the keys and the server's \
             address in AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT.",
        )
    })?;
    // The HTTP client uses the process-wide TLS provider. It is fine if one is already installed.
    let _ = specsmith_http::tls::provider().install_default();
    let unusable = |error| {
        io::Error::other(format!(
            "The relay cannot start: {}. Check that the bucket of --blobs exists, and that the \
             AWS_ variables may write, read and delete in it.",
            cause(&error)
        ))
    };
    let bucket = settings(variable)?.with_bucket_name(bucket).build().map_err(unusable)?;
    let objects = PrefixStore::new(bucket, prefix);
    let check = Path::from(format!("check-{:016x}", fastrand::u64(..)));
    objects.put(&check, "terebyte".into()).await.map_err(unusable)?;
    let read = objects.get(&check).await;
    objects.delete(&check).await.and(read).map_err(unusable)?;
    Ok(Arc::new(objects))
}

fn parse(url: &str) -> Option<(&str, Path)> {
    let rest = url.strip_prefix("s3://")?;
    let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
    let prefix = Path::parse(prefix).ok().filter(|_| !prefix.contains(['?', '@']))?;
    is_name(bucket).then_some((bucket, prefix))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

/// Reads the bucket's settings. Each value is validated, because the request signer panics on one
/// that is not valid in a header or a URL.
fn settings(variable: impl Fn(&str) -> Option<String>) -> io::Result<AmazonS3Builder> {
    let read = |names: &[&str], is_sound: fn(&str) -> bool, shape: &str| {
        let given = |name| Some((name, variable(name)?.trim().to_owned()));
        match names.iter().copied().filter_map(given).find(|(_, value)| !value.is_empty()) {
            Some((name, value)) if !is_sound(&value) => {
                Err(io::Error::other(format!("{name} is not {shape}. Correct it.")))
            }
            found => Ok(found.map(|(_, value)| value)),
        }
    };
    let key = |name| read(&[name], |key| key.bytes().all(|b| b.is_ascii_graphic()), "a key");
    let (Some(id), Some(secret)) = (key("AWS_ACCESS_KEY_ID")?, key("AWS_SECRET_ACCESS_KEY")?)
    else {
        return Err(io::Error::other(
            "--blobs has no keys. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
        ));
    };
    let mut builder = AmazonS3Builder::new().with_access_key_id(id).with_secret_access_key(secret);
    if let Some(token) = key("AWS_SESSION_TOKEN")? {
        builder = builder.with_token(token);
    }
    if let Some(region) = read(&["AWS_REGION", "AWS_DEFAULT_REGION"], is_name, "like eu-west-1")? {
        builder = builder.with_region(region);
    }
    let allows_http = variable("AWS_ALLOW_HTTP").is_some_and(|allows| allows.trim() == "true");
    let endpoints = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
    if let Some(endpoint) = read(&endpoints, is_endpoint, "like https://s3.example.org")? {
        if endpoint.starts_with("http:") && !allows_http {
            return Err(io::Error::other(
                "The bucket's endpoint is plain HTTP. Use https://, or set AWS_ALLOW_HTTP=true.",
            ));
        }
        builder = builder.with_endpoint(endpoint);
    }
    let client = ClientOptions::new()
        .with_allow_http(allows_http)
        .with_connect_timeout(Duration::from_secs(2))
        .with_timeout(Duration::from_secs(20));
    // Retry for long enough to outlast a short 503 SlowDown, but stop before a client would give up
    // on the relay.
    let backoff = BackoffConfig { max_backoff: Duration::from_secs(1), ..Default::default() };
    let retry = RetryConfig { backoff, max_retries: 20, retry_timeout: Duration::from_secs(4) };
    // Not every S3-compatible store supports bulk deletion.
    Ok(builder.with_client_options(client).with_retry(retry).with_disable_bulk_delete(true))
}

fn is_endpoint(text: &str) -> bool {
    (text.starts_with("http://") || text.starts_with("https://"))
        && !text.contains(['@', '?', '#'])
        && text.parse::<Uri>().is_ok()
        && reqwest::Url::parse(text).is_ok()
}

#[cfg(test)]
fn bucket_at(endpoint: &str) -> impl ObjectStore {
    let _ = specsmith_http::tls::provider().install_default();
    let variable = |name: &str| match name {
        "AWS_ACCESS_KEY_ID" | "AWS_SECRET_ACCESS_KEY" => Some("key".to_owned()),
        "AWS_ENDPOINT" => Some(endpoint.to_owned()),
        "AWS_ALLOW_HTTP" => Some("true".to_owned()),
        _ => None,
    };
    // Setting a proxy that excludes this address overrides any proxy in the environment.
    let bucket =
        settings(variable).unwrap().with_proxy_url(endpoint).with_proxy_excludes("127.0.0.1");
    bucket.with_bucket_name("rooms").build().unwrap()
}

#[tokio::test]
async fn a_refused_probe_does_not_repeat_the_token_that_the_reply_quotes() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let reply = "<Error><Code>ExpiredToken</Code><Token-0>hunter2</Token-0></Error>";
    let refuse = async move || (axum::http::StatusCode::BAD_REQUEST, reply);
    let routes = axum::Router::new().fallback(refuse);
    tokio::spawn(specsmith_http::serve(listener, routes, std::future::pending()));
    let message = crate::blobs::probe(&bucket_at(&endpoint)).await.unwrap_err().to_string();
    assert!(message.contains("ExpiredToken") && !message.contains("hunter2"), "{message}");
}

#[tokio::test]
async fn a_bucket_that_asks_to_slow_down_is_tried_again() {
    use std::sync::atomic::{AtomicU32, Ordering};

    use axum::http::StatusCode;

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (endpoint, requests) =
        (format!("http://{}", listener.local_addr().unwrap()), Arc::new(AtomicU32::new(0)));
    let answer = move |_body: axum::body::Bytes| {
        let is_busy = requests.fetch_add(1, Ordering::Relaxed) < 4;
        let status = if is_busy { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
        async move { (status, [("etag", "1")], "<Error><Code>SlowDown</Code></Error>") }
    };
    let routes = axum::Router::new().fallback(answer);
    tokio::spawn(specsmith_http::serve(listener, routes, std::future::pending()));
    bucket_at(&endpoint).put(&"part".into(), "bytes".into()).await.unwrap();
}
