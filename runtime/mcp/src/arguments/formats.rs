//! The values of a string's `format`.

use std::net::{Ipv4Addr, Ipv6Addr};

use email_address::{EmailAddress, Options};

use crate::Bytes;

const MINUTES_A_DAY: i32 = 24 * 60;

pub(super) fn has_format(text: &str, format: &str) -> bool {
    match format {
        "base64" => Bytes::from_base64(text).is_ok(),
        "date" => is_date(text),
        "date-time" => is_date_time(text).unwrap_or(false),
        "email" => is_email(text),
        "uri" => fluent_uri::Uri::parse(text).is_ok(),
        "uuid" => has_shape(text, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"),
        _ => true,
    }
}

/// In `shape`, `9` stands for a digit and `x` for a hexadecimal one.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'x' => byte.is_ascii_hexdigit(),
        _ => byte == wanted,
    };
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn is_date(text: &str) -> bool {
    has_shape(text, "9999-99-99") && {
        // humantime starts at 1970, and the calendar repeats every 400 years.
        let year = 2000 + text[..4].parse::<u16>().unwrap_or_default() % 400;
        humantime::parse_rfc3339(&format!("{year}{}T00:00:00Z", &text[4..])).is_ok()
    }
}

/// RFC 3339's form exactly. Date libraries also take looser ones, which clients may refuse.
fn is_date_time(text: &str) -> Option<bool> {
    let (date, time) = text.split_once(['T', 't'])?;
    let (clock, zone) = time.split_at(time.find(['Z', 'z', '+', '-'])?);
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let (clock, seconds) = clock.rsplit_once(':')?;
    let offset = match zone.split_at(1) {
        ("Z" | "z", "") => 0,
        ("+", offset) => minutes(offset)?,
        ("-", offset) => -minutes(offset)?,
        _ => return None,
    };
    // A leap second is the last of a day in UTC.
    let ends_day = (minutes(clock)? - offset + 1) % MINUTES_A_DAY == 0;
    let is_second = has_shape(seconds, "99") && (seconds < "60" || (seconds == "60" && ends_day));
    let is_fraction = !fraction.is_empty() && fraction.bytes().all(|byte| byte.is_ascii_digit());
    Some(is_date(date) && is_second && is_fraction)
}

/// The minutes since midnight of `HH:MM`.
fn minutes(clock: &str) -> Option<i32> {
    let (hours, minutes) = clock.split_once(':').filter(|_| has_shape(clock, "99:99"))?;
    let (hours, minutes): (i32, i32) = (hours.parse().ok()?, minutes.parse().ok()?);
    (hours < 24 && minutes < 60).then_some(hours * 60 + minutes)
}

fn is_email(text: &str) -> bool {
    let address = EmailAddress::parse_with_options(text, Options::default().without_display_text());
    text.is_ascii() && address.is_ok_and(|address| is_mail_domain(address.domain()))
}

/// The library also takes domains that no mail can be sent to, such as `a=b.example`.
fn is_mail_domain(domain: &str) -> bool {
    let Some(literal) = domain.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return domain.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
    };
    match literal.split_once(':') {
        Some((tag, ip)) => tag.eq_ignore_ascii_case("IPv6") && ip.parse::<Ipv6Addr>().is_ok(),
        None => literal.parse::<Ipv4Addr>().is_ok(),
    }
}
