//! Sends one request: its deadline, its retries and its redirects, and the words for each failure.

use std::error::Error as _;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use specsmith_mcp::generated::masked;
use specsmith_mcp::{Context, Error, Result, Via};
use tokio::time::{Instant, sleep, sleep_until};

use crate::Response;
use crate::endpoint::Endpoint;
use crate::request::Request;
use crate::table::Operation;

const MAX_ATTEMPTS: u32 = 3;
const MAX_REDIRECTS: usize = 5;
/// Half of the largest MCP message, which leaves room for escaping.
const MAX_REPLY_BYTES: usize = 8 << 20;
/// An error page can be long, and its start says what went wrong.
const MAX_QUOTED_BYTES: usize = 8 << 10;
/// The pause before the second attempt. It doubles for the third, and has up to half added.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// How long a request that is under way may still take once its call is cancelled. A stopping
/// server cancels every call, and can still send the replies that come in this time.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

pub async fn send(
    operation: &Operation,
    endpoint: &Endpoint,
    request: Request,
    context: &Context,
) -> Result<Response> {
    let timeout = endpoint.upstream.timeout;
    let deadline = Instant::now() + timeout;
    let mut exchange = Exchange { operation, endpoint, context, deadline, delivery: Delivery::No };
    let cancelled = async {
        context.cancelled().await;
        if context.via() != Via::Cli {
            sleep(GRACE_PERIOD).await;
        }
    };
    let outcome = tokio::select! {
        outcome = exchange.follow_redirects(request) => outcome,
        () = sleep_until(deadline) => {
            Err(failed(format!("did not answer within {}.", humantime::format_duration(timeout))))
        }
        () = cancelled => Err(failed("had not answered when the call was cancelled.".into())),
    };
    outcome.map_err(|failure| exchange.explain(failure))
}

struct Exchange<'a> {
    operation: &'a Operation,
    endpoint: &'a Endpoint,
    context: &'a Context,
    deadline: Instant,
    delivery: Delivery,
}

/// Whether the upstream has carried the request out, as far as we can tell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Delivery {
    No,
    Maybe,
    Yes,
}

struct Failure {
    code: &'static str,
    /// A sentence whose subject is the upstream.
    predicate: String,
    /// What the upstream itself said.
    quotation: String,
}

fn failed(predicate: String) -> Failure {
    Failure { code: "upstream_failed", predicate, quotation: String::new() }
}

/// Why one attempt gave no whole reply.
enum Fault {
    Network(reqwest::Error),
    TooLarge(StatusCode),
}

impl Exchange<'_> {
    async fn follow_redirects(&mut self, mut request: Request) -> Result<Response, Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.retry(&request).await?;
            let status = response.status;
            if status.is_success() || status == StatusCode::NOT_MODIFIED {
                return Ok(response);
            }
            let location = response.header("location").filter(|_| status.is_redirection());
            let Some(target) = location.and_then(|to| request.url.join(to).ok()) else {
                return Err(self.refusal(&response));
            };
            if status == StatusCode::SEE_OTHER {
                self.delivery = Delivery::Yes;
                request.turn_into_get();
            }
            if target.origin() != self.endpoint.url.origin() {
                return Err(failed(format!(
                    "answered {status}, to {target}. A redirect to another host is not followed."
                )));
            }
            // Browsers turn a write into a GET here, whose success would say nothing of the write.
            if !request.method.is_safe() && !matches!(status.as_u16(), 307 | 308) {
                let (method, path) = (&request.method, target.path());
                return Err(failed(format!(
                    "answered {status}, to {path}. That does not allow a {method} to be sent again."
                )));
            }
            request.redirect(target, self.endpoint);
        }
        Err(failed(format!("redirected more than {MAX_REDIRECTS} times.")))
    }

    async fn retry(&mut self, request: &Request) -> Result<Response, Failure> {
        let http =
            self.endpoint.http().map_err(|why| failed(format!("cannot be called: {why}.")))?;
        let mut attempts = 0;
        loop {
            let outcome = self.attempt(http, request).await;
            attempts += 1;
            let pause = self.pause_after(&outcome, attempts);
            let time_left = self.deadline.saturating_duration_since(Instant::now());
            if let Some(pause) = pause.filter(|pause| attempts < MAX_ATTEMPTS && *pause < time_left)
            {
                tokio::select! {
                    biased;
                    () = self.context.cancelled() => {}
                    () = sleep(pause) => continue,
                }
            }
            return outcome.map_err(|fault| self.describe(fault));
        }
    }

    async fn attempt(
        &mut self,
        http: &reqwest::Client,
        request: &Request,
    ) -> Result<Response, Fault> {
        let before = self.delivery;
        self.delivery = before.max(Delivery::Maybe);
        let sent = http.execute(request.clone().into()).await;
        self.delivery = match &sent {
            Ok(reply) if reply.status().is_success() => Delivery::Yes,
            Ok(reply) if matches!(reply.status().as_u16(), 307 | 308 | 400..500) => before,
            Err(error) if error.is_connect() => before,
            _ => self.delivery,
        };
        let mut reply = sent.map_err(Fault::Network)?;
        let (status, mut body) = (reply.status(), Vec::new());
        while let Some(chunk) = reply.chunk().await.map_err(Fault::Network)? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(Fault::TooLarge(status));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Response::new(status, std::mem::take(reply.headers_mut()), body))
    }

    /// How long to wait before another attempt, or `None` if there must not be one.
    fn pause_after(&self, outcome: &Result<Response, Fault>, attempts: u32) -> Option<Duration> {
        let backoff = (FIRST_PAUSE * (1 << (attempts - 1))).mul_f64(1.0 + fastrand::f64() / 2.0);
        match outcome {
            // Nothing was sent, so any request may be tried again.
            Err(Fault::Network(error)) if error.is_connect() => Some(backoff),
            _ if !self.operation.is_repeatable => None,
            Err(Fault::Network(_)) => Some(backoff),
            Ok(reply) if matches!(reply.status.as_u16(), 408 | 429 | 502..=504) => {
                Some(retry_after(reply).unwrap_or(backoff))
            }
            Ok(_) | Err(Fault::TooLarge(_)) => None,
        }
    }

    fn describe(&self, fault: Fault) -> Failure {
        failed(match fault {
            Fault::TooLarge(status) => format!(
                "answered {status} with more than {} MiB. Ask for less, such as a smaller page.",
                MAX_REPLY_BYTES >> 20
            ),
            Fault::Network(error) => {
                // The outer errors only name the URL, which may hold a credential.
                let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
                let cause = cause.map_or_else(|| "no reason given".into(), ToString::to_string);
                let what = if error.is_connect() { "cannot be reached" } else { "broke off" };
                format!("{what}: {cause}.")
            }
        })
    }

    fn refusal(&self, response: &Response) -> Failure {
        let status = response.status;
        let mut predicate = format!("answered {status}.");
        if let Some(wait) = retry_after(response) {
            predicate += &format!(" It asks for a wait of {} seconds.", wait.as_secs());
        }
        if status == StatusCode::UNAUTHORIZED && !self.endpoint.unset.is_empty() {
            let unset = self.endpoint.unset.join(" or ");
            predicate += &format!(" This server was started without {unset}.");
        }
        // Secrets are masked first, because half of one would no longer be recognised.
        let mut quotation = masked(response.text().trim()).into_owned();
        if quotation.len() > MAX_QUOTED_BYTES {
            quotation.truncate(quotation.floor_char_boundary(MAX_QUOTED_BYTES));
            quotation.push('…');
        }
        let code = match status.as_u16() {
            404 => "upstream_not_found",
            400..500 => "upstream_refused",
            _ => "upstream_failed",
        };
        Failure { code, predicate, quotation }
    }

    /// A caller must know whether a write that failed can be sent again.
    fn explain(&self, Failure { code, predicate, quotation }: Failure) -> Error {
        let effect = match self.delivery {
            _ if self.operation.is_read_only => "",
            Delivery::No => "",
            Delivery::Maybe => " The request may have taken effect, so check before you repeat it.",
            Delivery::Yes => " The request was carried out, so do not repeat it.",
        };
        let lead = if quotation.is_empty() { "" } else { " It said: " };
        let name = self.endpoint.upstream.name;
        Error::with_code(code, format!("The upstream {name} {predicate}{effect}{lead}{quotation}"))
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.header("retry-after")?.trim();
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(text).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}
