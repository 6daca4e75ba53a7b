//! TLS for clients. It trusts the system's certificates, or those that `SSL_CERT_FILE` names.

use std::io;
use std::sync::Arc;

pub use rustls;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};

/// The cryptography that every client uses.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
pub fn provider() -> CryptoProvider {
    ring::default_provider()
}

/// The certificates that this system trusts.
pub fn system_roots() -> Vec<CertificateDer<'static>> {
    rustls_native_certs::load_native_certs().certs
}

/// The settings for a rustls client that trusts `roots`.
pub fn client_config(roots: Vec<CertificateDer<'_>>) -> io::Result<ClientConfig> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots);
    let builder = ClientConfig::builder_with_provider(Arc::new(provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    Ok(builder.with_root_certificates(store).with_no_client_auth())
}

/// The settings for a ureq agent that trusts the system's certificates.
#[cfg(feature = "ureq")]
pub fn ureq_config() -> ureq::tls::TlsConfig {
    let roots = system_roots();
    let roots = roots.iter().map(|root| ureq::tls::Certificate::from_der(root).to_owned());
    let builder = ureq::tls::TlsConfig::builder().root_certs(roots.into());
    builder.unversioned_rustls_crypto_provider(Arc::new(provider())).build()
}
