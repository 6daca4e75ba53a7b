//! The text of a line in the log.

use std::fmt::{self, Debug};
use std::time::SystemTime;

use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::{Format, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use super::REQUEST_LOG;

/// tracing's usual format. A request's line looks the same but is written directly, since the usual
/// way would take an eighth of the time of a small call.
pub struct LineFormat(Format);

impl Default for LineFormat {
    fn default() -> Self {
        Self(Format::default().with_target(false))
    }
}

impl<S, N> FormatEvent<S, N> for LineFormat
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let now = SystemTime::now();
        // humantime panics on a time before 1970.
        if event.metadata().target() != REQUEST_LOG || now < SystemTime::UNIX_EPOCH {
            return self.0.format_event(context, line, event);
        }
        write!(line, "{}  INFO", humantime::format_rfc3339_micros(now))?;
        let mut fields = RequestFields { line, outcome: Ok(()) };
        event.record(&mut fields);
        fields.outcome.and_then(|()| fields.line.write_char('\n'))
    }
}

struct RequestFields<'a> {
    line: Writer<'a>,
    outcome: fmt::Result,
}

impl RequestFields<'_> {
    fn write(&mut self, field: &Field, value: impl FnOnce(&mut Writer<'_>) -> fmt::Result) {
        let label: &[&str] = match field.name() {
            "message" => &[" "],
            name => &[" ", name, "="],
        };
        let labelled = label.iter().try_for_each(|part| self.line.write_str(part));
        self.outcome = self.outcome.and(labelled).and_then(|()| value(&mut self.line));
    }
}

impl Visit for RequestFields<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            // These come from the spec or have been checked. Any other text is quoted and escaped.
            "tool" | "outcome" | "peer" | "traceparent" => {
                self.write(field, |line| line.write_str(value));
            }
            _ => self.record_debug(field, &value),
        }
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        // serde_json formats a float several times faster than the standard library does.
        self.write(field, |line| write!(line, "{}", serde_json::Value::from(value)));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.write(field, |line| write!(line, "{value:?}"));
    }
}
