//! Parses the database's URL and TLS settings, with the same meaning that libpq gives them.

use std::collections::HashMap;
use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use deadpool_postgres::tokio_postgres::Config;
use deadpool_postgres::tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use percent_encoding::percent_decode_str;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Check};

/// Short enough to try the URL's next host within one call.
const CONNECT_TIME: Duration = Duration::from_secs(2);
/// The TCP keepalive interval. Routers drop an idle connection within minutes, and the driver's
/// default is two hours.
const KEEPALIVE_IDLE: Duration = Duration::from_secs(60);
/// The parameters that are handled here, because the driver supports them only partly or not at
/// all.
const TLS_PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

pub(super) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

/// What a URL and the environment ask for.
struct Settings {
    config: Config,
    check: Check,
    /// The file of the certificates to trust, or `None` for the system's.
    roots: Option<String>,
    /// The files of the client's certificate and key.
    identity: Option<(String, String)>,
}

impl Address {
    pub fn parse(url: &str) -> io::Result<Self> {
        Self::with(url, |name| std::env::var(name).ok())
    }

    fn with(url: &str, variable: impl Fn(&str) -> Option<String>) -> io::Result<Self> {
        let Settings { config, check, roots, identity } = Settings::parse(url, variable)?;
        Ok(Self { config, tls: MakeRustlsConnect::new(tls::config(check, roots, identity)?) })
    }
}

impl Settings {
    fn parse(url: &str, variable: impl Fn(&str) -> Option<String>) -> io::Result<Self> {
        let (rest, given) = take_tls_parameters(url.trim());
        // The parser's message is left out, because it may quote a piece of the password.
        let mut config = with_defaults(rest.parse().map_err(|_| {
            io::Error::other(
                "--database is not like postgres://USER:PASSWORD@HOST/NAME?sslmode=verify-full. \
                 Percent-encode any marks in the password.",
            )
        })?);
        let setting = |name: &str| {
            let value = given.get(name).cloned();
            value
                .or_else(|| variable(&format!("PG{}", name.to_uppercase())))
                .filter(|value| !value.is_empty())
        };
        let file = |name, default: &str| {
            let default = variable("HOME").map(|home| format!("{home}/.postgresql/{default}"));
            setting(name).or(default.filter(|file| Path::new(file).exists()))
        };
        let roots = file("sslrootcert", "root.crt");
        let trusts_system = roots.as_deref() == Some("system");
        let is_local = config.get_hosts().iter().all(is_this_computer)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        // libpq always defaults to `prefer`, which lets anyone on the network path steal the
        // password. Here that is the default only for a database on this computer.
        let default = match &roots {
            _ if trusts_system => "verify-full",
            _ if is_local => "prefer",
            Some(_) => "verify-ca",
            None => "verify-full",
        };
        let implied = if roots.is_some() { Check::Issuer } else { Check::Nothing };
        let (mode, check) = match setting("sslmode").as_deref().unwrap_or(default) {
            "disable" => (SslMode::Disable, Check::Nothing),
            // These fall back to plain text, so a check would protect nothing.
            "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
            "require" => (SslMode::Require, implied),
            "verify-ca" => (SslMode::Require, Check::Issuer),
            "verify-full" => (SslMode::Require, Check::IssuerAndName),
            _ => {
                return Err(io::Error::other(
                    "sslmode is not disable, allow, prefer, require, verify-ca or verify-full. \
                     Correct it.",
                ));
            }
        };
        let roots = roots.filter(|_| !trusts_system);
        // Anyone can get a certificate from a public authority, so with the system's roots the host
        // name must match too.
        let check =
            if check == Check::Issuer && roots.is_none() { Check::IssuerAndName } else { check };
        let hosts = config.get_hosts();
        let is_socket = !hosts.is_empty() && !hosts.iter().any(|host| matches!(host, Host::Tcp(_)));
        config.ssl_mode(if is_socket { SslMode::Disable } else { mode });
        let identity = file("sslcert", "postgresql.crt").zip(file("sslkey", "postgresql.key"));
        Ok(Self { config, check, roots, identity })
    }
}

/// Splits a URL, or a string of `name=value` pairs, into the rest of it and its [`TLS_PARAMETERS`].
fn take_tls_parameters(url: &str) -> (String, HashMap<&str, String>) {
    let is_url = url.starts_with("postgres://") || url.starts_with("postgresql://");
    // A password may hold a question mark.
    let host = url.find('@').unwrap_or(0);
    let query = url[host..].find('?').map_or(url.len(), |mark| host + mark + 1);
    let ((start, pairs), separator) =
        if is_url { (url.split_at(query), "&") } else { (("", url), " ") };
    let (mut kept, mut taken) = (Vec::new(), HashMap::new());
    for pair in pairs.split(separator) {
        match pair.split_once('=').filter(|(name, _)| TLS_PARAMETERS.contains(name)) {
            Some((name, value)) if is_url => {
                taken.insert(name, percent_decode_str(value).decode_utf8_lossy().into_owned());
            }
            Some((name, value)) => drop(taken.insert(name, value.trim_matches('\'').to_owned())),
            None => kept.push(pair),
        }
    }
    (format!("{start}{}", kept.join(separator)), taken)
}

fn with_defaults(mut config: Config) -> Config {
    if config.get_application_name().is_none() {
        config.application_name("terebyte");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIME);
    }
    config.keepalives_idle(config.get_keepalives_idle().min(KEEPALIVE_IDLE));
    // A standby would refuse every save, and show clients a history that is behind.
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    config
}

fn is_this_computer(host: &Host) -> bool {
    let Host::Tcp(name) = host else { return true };
    name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn each_mode_connects_exactly_when_psql_does() {
        let service = |name| std::env::var(name).expect("run this under tests/services");
        let (own, home) = (service("TEREBYTE_TEST_CERTIFICATE"), tempfile::tempdir().unwrap());
        let (other, mut outcomes) = (own.replace("server.crt", "stranger.crt"), Vec::new());
        for mode in ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] {
            for roots in ["", &own, &other, "system"] {
                // The certificate is valid for 127.0.0.1 but not for localhost.
                for host in ["@127.0.0.1", "@localhost"] {
                    // libpq rejects these combinations, whereas this code verifies them in full.
                    if roots == "system" && mode != "verify-full" {
                        continue;
                    }
                    let query = format!("?hostaddr=127.0.0.1&sslmode={mode}&sslrootcert={roots}");
                    let url =
                        service("TEREBYTE_TEST_DATABASE").replace("@127.0.0.1", host) + &query;
                    let mut psql = std::process::Command::new("psql");
                    psql.env("HOME", home.path()).args(["-X", "-c", "SELECT 1", &url]);
                    let expected = psql.output().unwrap().status.success();
                    let Address { config, tls } = Address::with(&url, |_| None).unwrap();
                    assert_eq!(config.connect(tls).await.is_ok(), expected, "{host}{query}");
                    outcomes.push(expected);
                }
            }
        }
        assert!(outcomes.contains(&true) && outcomes.contains(&false));
    }

    #[test]
    fn sslmode_and_sslrootcert_decide_what_is_checked() {
        use {Check::*, SslMode::*};
        for (rest, expected) in [
            ("127.0.0.1/rooms", Some((Prefer, Nothing))),
            ("%2Frun%2Fpostgresql/rooms?sslmode=require", Some((Disable, Nothing))),
            ("localhost/rooms?sslrootcert=system", Some((Require, IssuerAndName))),
            ("db.example.org/rooms", Some((Require, IssuerAndName))),
            ("db.example.org/rooms?sslrootcert=ca.pem", Some((Require, Issuer))),
            ("db.example.org/rooms?sslmode=prefer", Some((Prefer, Nothing))),
            ("db.example.org/rooms?sslmode=require&port=1", Some((Require, Nothing))),
            ("db.example.org/rooms?sslmode=require&sslrootcert=ca.pem", Some((Require, Issuer))),
            ("db.example.org/rooms?sslmode=verify-ca", Some((Require, IssuerAndName))),
            ("db.example.org/rooms?sslmode=disable", Some((Disable, Nothing))),
            ("db.example.org/rooms?sslmode=sometimes", None),
        ] {
            let wanted = Settings::parse(&format!("postgres://me:why?@{rest}"), |_| None).ok();
            let found = wanted.map(|wanted| (wanted.config.get_ssl_mode(), wanted.check));
            assert_eq!(found, expected, "{rest}");
        }
        assert!(Settings::parse("mysql://me@localhost/rooms", |_| None).is_err());
    }

    #[test]
    fn the_url_comes_before_the_environment() {
        let variable = |name: &str| (name == "PGSSLROOTCERT").then(|| "variable.pem".to_owned());
        for (url, expected) in [
            ("postgres://me@db.example.org/rooms", "variable.pem"),
            ("postgres://me@db.example.org/rooms?sslrootcert=%2Fmy%20ca.pem", "/my ca.pem"),
            ("host=db.example.org sslrootcert='ca.pem' user=me", "ca.pem"),
        ] {
            assert_eq!(Settings::parse(url, variable).unwrap().roots.unwrap(), expected);
        }
        let missing = Address::with("postgres://me@db.example.org/rooms", variable).err().unwrap();
        assert!(missing.to_string().contains("sslrootcert, variable.pem"), "{missing}");
    }

    #[test]
    fn a_standby_a_silent_host_and_a_forgotten_connection_are_not_waited_for() {
        let url = "postgres://me@a.example.org,b.example.org/rooms";
        let config = Settings::parse(url, |_| None).unwrap().config;
        assert_eq!(config.get_target_session_attrs(), TargetSessionAttrs::ReadWrite);
        assert!(config.get_connect_timeout().is_some_and(|time| *time < super::super::TIMEOUT));
        assert_eq!(config.get_keepalives_idle(), KEEPALIVE_IDLE);
    }
}
