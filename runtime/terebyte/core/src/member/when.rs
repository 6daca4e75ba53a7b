//! When a door expires, as the member types it.

use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, ZonedDateTime};
use specsmith_mcp::{Error, Result};
use terebyte_rooms::Time;

/// Returns `None` for "never". A date means the last second of that day, in the time zone of `now`.
pub fn parse(typed: &str, now: &ZonedDateTime) -> Result<Option<Time>> {
    let typed = typed.trim();
    if typed.eq_ignore_ascii_case("never") {
        return Ok(None);
    }
    let Some(moment) = moment(&typed.to_lowercase(), now) else {
        return Err(Error::invalid_arguments(format!(
            "“{typed}” is not a time. Write today, a duration such as 2h or 7d, a date such as \
             2030-01-31, a date and time such as \"2030-01-31 18:00\", or never."
        )));
    };
    if moment <= now.timestamp() {
        let why = format!("“{typed}” has already passed. Give a later time.");
        return Err(Error::invalid_arguments(why));
    }
    Ok(Some(moment.as_millisecond()))
}

fn moment(typed: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let local =
        |time: DateTime| Some(time.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp());
    let end_of = |day: Date| local(day.at(23, 59, 59, 0));
    match typed {
        "today" => end_of(now.date()),
        "tomorrow" => end_of(now.date().tomorrow().ok()?),
        _ if typed.contains(':') => typed.parse().ok().or_else(|| local(typed.parse().ok()?)),
        _ if typed.contains('-') => end_of(typed.parse().ok()?),
        _ => now.timestamp().checked_add(humantime::parse_duration(typed).ok()?).ok(),
    }
}

/// Formats a time as RFC 3339 in UTC, which is also how agents see it.
pub fn show(time: Time) -> String {
    Timestamp::from_millisecond(time).map_or_else(|_| time.to_string(), |time| format!("{time:.3}"))
}

/// How long a door lasts.
pub fn span(until: Option<Time>) -> String {
    format!("until {}", until.map_or_else(|| "revoked".to_owned(), show))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(typed: &str) -> Result<Option<String>> {
        let now = "2030-01-31T10:00:00+02:00[+02:00]".parse().unwrap();
        Ok(parse(typed, &now)?.map(show))
    }

    #[test]
    fn each_form_means_the_members_own_time() {
        for (typed, expected) in [
            (" Today ", "2030-01-31T21:59:59.000Z"),
            ("tomorrow", "2030-02-01T21:59:59.000Z"),
            ("1h30m", "2030-01-31T09:30:00.000Z"),
            ("7 Days", "2030-02-07T08:00:00.000Z"),
            ("2030-03-01", "2030-03-01T21:59:59.000Z"),
            ("2030-03-01 18:00", "2030-03-01T16:00:00.000Z"),
            ("2030-03-01T18:00:00Z", "2030-03-01T18:00:00.000Z"),
        ] {
            assert_eq!(check(typed).unwrap().unwrap(), expected, "{typed}");
        }
        assert_eq!(check("NEVER").unwrap(), None);
    }

    #[test]
    fn the_past_and_the_unclear_are_refused() {
        for typed in ["2020-01-01", "0s"] {
            assert!(check(typed).unwrap_err().message().contains("already passed"), "{typed}");
        }
        for typed in ["", "5", "soon", "2030-02-30", "1/2/2031", "99999999999years", "-1h"] {
            assert!(check(typed).unwrap_err().message().contains("is not a time"), "{typed}");
        }
    }
}
