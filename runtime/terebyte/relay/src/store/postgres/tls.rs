//! TLS to the database, with as much of its certificate checked as `sslmode` asks for.

use std::io;
use std::sync::Arc;

use specsmith_http::tls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use specsmith_http::tls::rustls::client::{
    verify_server_cert_signed_by_trust_anchor, verify_server_name,
};
use specsmith_http::tls::rustls::crypto::{
    WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use specsmith_http::tls::rustls::pki_types::pem::{self, PemObject};
use specsmith_http::tls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use specsmith_http::tls::rustls::server::ParsedCertificate;
use specsmith_http::tls::rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use specsmith_http::tls::{provider, system_roots};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Check {
    Nothing,
    Issuer,
    IssuerAndName,
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    roots: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

/// `roots` names the file of the certificates to trust in place of the system's, and `identity`
/// those of the client's certificate and key.
pub(super) fn config(
    check: Check,
    roots: Option<String>,
    identity: Option<(String, String)>,
) -> io::Result<ClientConfig> {
    let roots = match roots {
        _ if check == Check::Nothing => Vec::new(),
        Some(file) => certificates("sslrootcert", &file)?,
        None => system_roots(),
    };
    let provider = Arc::new(provider());
    let verifier =
        Verifier { check, roots, algorithms: provider.signature_verification_algorithms };
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(io::Error::other)?.dangerous();
    let builder = builder.with_custom_certificate_verifier(Arc::new(verifier));
    let Some((certificate, key)) = identity else { return Ok(builder.with_no_client_auth()) };
    // The parser's message is left out, because it may quote the key.
    let key = PrivateKeyDer::from_pem_file(&key).map_err(|_| unreadable("sslkey", &key))?;
    builder.with_client_auth_cert(certificates("sslcert", &certificate)?, key).map_err(|error| {
        io::Error::other(format!("sslcert and sslkey cannot be used: {error}. Correct them."))
    })
}

fn certificates(parameter: &str, file: &str) -> io::Result<Vec<CertificateDer<'static>>> {
    let read: Result<Vec<_>, pem::Error> =
        CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    read.ok().filter(|found| !found.is_empty()).ok_or_else(|| unreadable(parameter, file))
}

fn unreadable(parameter: &str, file: &str) -> io::Error {
    io::Error::other(format!(
        "The file of {parameter}, {file}, is missing, unreadable or not PEM. Correct it."
    ))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.check == Check::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A certificate that is itself trusted skips the chain check. A self-signed one is usually
        // marked as a CA, which webpki would reject.
        if !self.roots.contains(certificate) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(self.roots.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots,
                chain,
                now,
                self.algorithms.all,
            )?;
        }
        if self.check == Check::IssuerAndName {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
