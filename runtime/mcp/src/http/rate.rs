//! The limit on each user's requests.

use std::str::FromStr;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::Response;
use serde_json::{Value, json};
use specsmith_http::RateLimiter;

use super::Endpoint;
use super::admission::Sender;
use super::methods::refuse;
use crate::protocol::{Fault, Message};

const MAX_PERIOD: Duration = Duration::from_secs(24 * 60 * 60);

/// How many requests a user may make in some time, written as `10/s`, `600/min` or `5000/8h`.
///
/// A user may make them all at once, and then earns them back evenly. Callers who are no
/// [`User`](crate::User) share one allowance.
///
/// ```
/// # let service = std::sync::Arc::new(runtime_fixture::journal::Journal::default());
/// let endpoint = specsmith_mcp::http::Endpoint::new(service).rate_limit("600/min".parse().unwrap());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    count: u32,
    period: Duration,
}

impl Rate {
    pub(super) fn limiter(self) -> RateLimiter {
        RateLimiter::new(self.count, self.period)
    }
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (count, period) = text.split_once('/')?;
            let count = count.trim().parse().ok().filter(|count| *count > 0)?;
            let period = period.trim();
            let one = if period.starts_with(char::is_alphabetic) { "1" } else { "" };
            let period = humantime::parse_duration(&format!("{one}{period}")).ok()?;
            (!period.is_zero() && period <= MAX_PERIOD).then_some(Self { count, period })
        };
        parse().ok_or("write a count and a time of up to a day, such as 10/s, 600/min or 5000/8h")
    }
}

/// Counts a message's requests, and gives the 429 if they are too many. Notifications and answers
/// are free, so that a user at the limit can still cancel a call or answer its question.
pub fn refusal(endpoint: &Endpoint, from: &Sender, message: &Message) -> Option<Response> {
    let (Rate { count, period }, limiter) = endpoint.rate_limit.as_deref()?;
    let requests = message.requests().filter(|request| request.id.is_some()).count() as u32;
    let wait = limiter.take(from.subject().unwrap_or_default(), requests, Instant::now()).err()?;

    let id = match message {
        Message::Single(Ok(Some(request))) => request.id.as_ref(),
        _ => None,
    };
    let answer =
        |fault| refuse(from, StatusCode::TOO_MANY_REQUESTS, id.unwrap_or(&Value::Null), fault);
    let period = humantime::format_duration(*period);
    let limit = format!("You may make {count} requests in {period}, so this did not run.");
    if requests > *count {
        return Some(answer(Fault::new(Fault::BUSY, limit + " Send a smaller batch.")));
    }
    let seconds = wait.as_secs_f64().ceil() as u64;
    let fault = Fault::new(Fault::BUSY, format!("{limit} Send it again in {seconds} s."));
    let mut response = answer(fault.with_data(json!({"retryAfter": seconds})));
    response.headers_mut().insert(RETRY_AFTER, seconds.into());
    Some(response)
}
