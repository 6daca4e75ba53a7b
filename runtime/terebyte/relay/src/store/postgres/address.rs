//! Where the database is, and whether to reach it by TLS.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use deadpool_postgres::tokio_postgres::Config;
use deadpool_postgres::tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use specsmith_http::tls::rustls::pki_types::CertificateDer;
use specsmith_http::tls::{client_config, system_roots};
use tokio_postgres_rustls::MakeRustlsConnect;

/// Short enough to try the URL's next host within one call.
const CONNECT_TIME: Duration = Duration::from_secs(2);
/// Routers forget a quiet connection within minutes, and the driver would probe it after two hours.
const LONGEST_QUIET: Duration = Duration::from_secs(60);

pub(super) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Address {
    pub fn parse(url: &str) -> io::Result<Self> {
        Self::trusting(url, system_roots())
    }

    fn trusting(url: &str, certificates: Vec<CertificateDer>) -> io::Result<Self> {
        let config = config(url).ok_or_else(|| {
            io::Error::other(
                "--database is not like postgres://USER:PASSWORD@HOST/NAME?sslmode=require. \
                 Percent-encode any marks in the password, and name certificates in SSL_CERT_FILE.",
            )
        })?;
        Ok(Self { config, tls: MakeRustlsConnect::new(client_config(certificates)?) })
    }
}

/// Drops the parser's complaint, which may quote a piece of the password.
fn config(url: &str) -> Option<Config> {
    // Here TLS always verifies the certificate and its name.
    let url = url.trim().replace("sslmode=verify-full", "sslmode=require");
    let mut config: Config = url.replace("sslmode=verify-ca", "sslmode=require").parse().ok()?;
    if config.get_ssl_mode() == SslMode::Prefer {
        let is_near = config.get_hosts().iter().all(is_this_computer)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(if is_near { SslMode::Disable } else { SslMode::Require });
    }
    if config.get_application_name().is_none() {
        config.application_name("terebyte");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIME);
    }
    config.keepalives_idle(config.get_keepalives_idle().min(LONGEST_QUIET));
    // A standby would refuse every save, and show clients a history that is behind.
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    Some(config)
}

fn is_this_computer(host: &Host) -> bool {
    let Host::Tcp(name) = host else { return true };
    name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn tls_needs_a_trusted_certificate_with_the_right_name() {
    use specsmith_http::tls::rustls::pki_types::pem::PemObject;

    let service = |name| std::env::var(name).expect("run this under tests/services");
    let certificate = CertificateDer::from_pem_file(service("TEREBYTE_TEST_CERTIFICATE")).unwrap();
    let url = service("TEREBYTE_TEST_DATABASE") + "?sslmode=require&hostaddr=127.0.0.1";
    for (host, is_named) in [("@127.0.0.1", true), ("@localhost", false)] {
        let url = url.replace("@127.0.0.1", host);
        let Address { config, tls } = Address::trusting(&url, vec![certificate.clone()]).unwrap();
        assert_eq!(config.connect(tls).await.is_ok(), is_named, "{host}");
    }
}

#[test]
fn tls_is_the_default_beyond_this_computer() {
    for (url, expected) in [
        ("postgres://me@127.0.0.1/rooms", Some(SslMode::Disable)),
        ("postgresql://me@%2Frun%2Fpostgresql/rooms", Some(SslMode::Disable)),
        ("postgres://me@localhost/rooms?sslmode=verify-full", Some(SslMode::Require)),
        ("postgres://me@db.example.org/rooms", Some(SslMode::Require)),
        ("postgres://me@localhost,db.example.org/rooms?sslmode=prefer", Some(SslMode::Require)),
        ("postgres://me@db.example.org/rooms?sslmode=disable", Some(SslMode::Disable)),
        ("mysql://me@localhost/rooms", None),
    ] {
        assert_eq!(config(url).map(|config| config.get_ssl_mode()), expected, "{url}");
    }
}

#[test]
fn a_standby_a_silent_host_and_a_forgotten_connection_are_not_waited_for() {
    let config = config("postgres://me@a.example.org,b.example.org/rooms").unwrap();
    assert_eq!(config.get_target_session_attrs(), TargetSessionAttrs::ReadWrite);
    assert!(config.get_connect_timeout().is_some_and(|time| *time < super::PATIENCE));
    assert_eq!(config.get_keepalives_idle(), LONGEST_QUIET);
}
