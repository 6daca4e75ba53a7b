//! `GET /metrics`, in Prometheus's text format. No label holds anything that a client chose.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use super::routes::Relay;
use super::{health, request};
use crate::Append;

/// The upper bounds of the histogram, in seconds.
const BUCKETS: [f64; 8] = [0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, f64::INFINITY];

#[derive(Default)]
pub(super) struct Metrics(Mutex<Counts>);

#[derive(Clone, Default)]
struct Counts {
    requests: BTreeMap<(Route, u16), u64>,
    times: BTreeMap<Route, Histogram>,
    appended: u64,
    behind: u64,
    polls_woken: u64,
}

#[derive(Clone, Default)]
struct Histogram {
    within: [u64; BUCKETS.len()],
    seconds: f64,
}

type Route = &'static str;

pub(super) fn route(method: &Method, path: &str) -> Route {
    let steps: Vec<_> = path.split('/').skip(1).take(6).collect();
    match (method.as_str(), &steps[..]) {
        ("GET", ["health"]) => "health",
        ("GET", ["metrics"]) => "metrics",
        ("POST", ["v1", "heads"]) => "heads",
        ("GET", ["v1", "rooms"]) => "list_rooms",
        ("POST", ["v1", "rooms"]) => "create_room",
        ("GET", ["v1", "rooms", _, "log"]) => "log",
        ("POST", ["v1", "rooms", _, "log"]) => "append",
        ("GET", ["v1", "rooms", _, "keys"]) => "keys",
        ("GET", ["v1", "rooms", _, "blobs", _]) => "get_blob",
        ("PUT", ["v1", "rooms", _, "blobs", _]) => "put_blob",
        ("PUT", ["v1", "rooms", _, "bundle"]) => "put_bundle",
        ("POST", ["v1", "rooms", _, "bundle"]) => "get_bundle",
        ("GET", ["v1", "usage"]) => "usage",
        ("DELETE", ["v1", "rooms", _]) => "destroy_room",
        ("GET", ["v1", "rooms", _, "destruction"]) => "destruction",
        ("GET", ["v1", "rooms", _, "blobs"]) => "list_blobs",
        ("POST", ["v1", "rooms", _, "sweep"]) => "sweep",
        (_, ["v1", "slots", ..]) => "pairing",
        _ => "other",
    }
}

impl Metrics {
    pub fn count_request(&self, route: Route, status: StatusCode, took: Duration) {
        let (mut counts, seconds) = (self.0.lock(), took.as_secs_f64());
        *counts.requests.entry((route, status.as_u16())).or_default() += 1;
        let times = counts.times.entry(route).or_default();
        times.seconds += seconds;
        for (count, bound) in times.within.iter_mut().zip(BUCKETS) {
            *count += u64::from(seconds <= bound);
        }
    }

    pub fn count_append(&self, outcome: Append) {
        match outcome {
            Append::Appended { .. } => self.0.lock().appended += 1,
            Append::Behind => self.0.lock().behind += 1,
        }
    }

    pub fn count_woken_poll(&self) {
        self.0.lock().polls_woken += 1;
    }
}

pub(super) async fn report(State(relay): Relay, headers: HeaderMap) -> Response {
    if !relay.accepts(request::bearer(&headers)) {
        let words = "Metrics need the relay's token, as Authorization: Bearer TOKEN.\n";
        return (StatusCode::UNAUTHORIZED, words).into_response();
    }
    let counts = relay.metrics.0.lock().clone();
    let mut page = Exposition::default();
    page.family("requests_total", "counter", "Requests answered.");
    for ((route, status), count) in counts.requests {
        page.sample(&format!(r#"{{route="{route}",status="{status}"}}"#), count);
    }
    page.family("request_seconds", "histogram", "Time to answer, with a poll's wait.");
    for (route, Histogram { within, seconds }) in counts.times {
        for (count, bound) in within.iter().zip(BUCKETS) {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
            page.sample(&format!(r#"_bucket{{route="{route}",le="{bound}"}}"#), count);
        }
        page.sample(&format!(r#"_sum{{route="{route}"}}"#), seconds);
        page.sample(&format!(r#"_count{{route="{route}"}}"#), within[BUCKETS.len() - 1]);
    }
    page.family("appends_total", "counter", "Entries acknowledged, or sent back as behind.");
    page.sample(r#"{outcome="appended"}"#, counts.appended);
    page.sample(r#"{outcome="behind"}"#, counts.behind);
    page.family("appends_in_line", "gauge", "Appends under way or awaiting their turn.");
    page.sample("", relay.queues.sweep());
    page.family("polls_waiting", "gauge", "Polls held open.");
    page.sample("", relay.polls_waiting());
    page.family("polls_woken_total", "counter", "Times that a change woke a poll.");
    page.sample("", counts.polls_woken);
    page.family("store_up", "gauge", "Whether a store answers.");
    for (store, is_up) in health::stores(&relay).await {
        page.sample(&format!(r#"{{store="{store}"}}"#), u8::from(is_up));
    }
    ([(CONTENT_TYPE, "text/plain; version=0.0.4")], page.text).into_response()
}

#[derive(Default)]
struct Exposition {
    text: String,
    family: String,
}

impl Exposition {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.family = format!("terebyte_relay_{name}");
        self.text += &format!("# HELP {0} {help}\n# TYPE {0} {kind}\n", self.family);
    }

    fn sample(&mut self, suffix: &str, value: impl std::fmt::Display) {
        self.text += &format!("{}{suffix} {value}\n", self.family);
    }
}
