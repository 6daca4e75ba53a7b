//! Lets `jsonwebtoken` check signatures with `ring`, which TLS needs anyway. Its own two backends
//! would each add a large build.

use jsonwebtoken::crypto::{CryptoProvider, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::signature::{Error, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey};

static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| {
        let words = "To sign, turn on jsonwebtoken's feature rust_crypto or aws_lc_rs.";
        Err(ErrorKind::Provider(words.to_owned()).into())
    },
    verifier_factory: |algorithm, key| Ok(Box::new(PublicKey(*algorithm, key.clone()))),
    key_utils: KeyUtils::new_unimplemented(),
};

/// The backend is global, so a program that has chosen one keeps it.
pub fn install() {
    if CryptoProvider::try_get_default().is_none() {
        let _already_set = PROVIDER.install_default();
    }
}

struct PublicKey(Algorithm, DecodingKey);

impl JwtVerifier for PublicKey {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

impl Verifier<Vec<u8>> for PublicKey {
    fn verify(&self, message: &[u8], signed: &Vec<u8>) -> Result<(), Error> {
        match self.1.kind() {
            DecodingKeyKind::RsaModulusExponent { n, e } => {
                let scheme = match self.0 {
                    Algorithm::RS256 => &signature::RSA_PKCS1_2048_8192_SHA256,
                    Algorithm::RS384 => &signature::RSA_PKCS1_2048_8192_SHA384,
                    Algorithm::RS512 => &signature::RSA_PKCS1_2048_8192_SHA512,
                    Algorithm::PS256 => &signature::RSA_PSS_2048_8192_SHA256,
                    Algorithm::PS384 => &signature::RSA_PSS_2048_8192_SHA384,
                    Algorithm::PS512 => &signature::RSA_PSS_2048_8192_SHA512,
                    _ => return Err(Error::new()),
                };
                // Some issuers write the modulus with a leading zero, which ring refuses.
                let n = n.strip_prefix(&[0]).unwrap_or(n);
                RsaPublicKeyComponents { n, e: &e[..] }.verify(scheme, message, signed)
            }
            DecodingKeyKind::SecretOrDer(point) => {
                let scheme: &dyn signature::VerificationAlgorithm = match self.0 {
                    Algorithm::ES256 => &signature::ECDSA_P256_SHA256_FIXED,
                    Algorithm::ES384 => &signature::ECDSA_P384_SHA384_FIXED,
                    Algorithm::EdDSA => &signature::ED25519,
                    _ => return Err(Error::new()),
                };
                UnparsedPublicKey::new(scheme, point).verify(message, signed)
            }
        }
        .map_err(|_| Error::new())
    }
}
