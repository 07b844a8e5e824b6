//! The authorities that are trusted, and the client's certificate.

use std::path::Path;
use std::sync::Arc;

use reqwest::{Certificate, ClientBuilder, Identity};
use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls_platform_verifier::Verifier;
use shakedown_definitions::source::Access;

#[expect(deprecated, reason = "`ring` has no post-quantum key exchange, but it is the one that kube uses")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Makes `ring` the cryptography of this process, unless that was settled before.
pub fn choose_provider() {
    provider().install_default().ok();
}

/// `builder` with the certificates of `access`. A parser's message is dropped, as it may quote a key.
pub fn configure(mut builder: ClientBuilder, access: &Access) -> Result<ClientBuilder, String> {
    if let Some(path) = &access.ca {
        let authorities =
            authorities(path)?.iter().map(|der| Certificate::from_der(der)).collect::<Result<Vec<_>, _>>();
        builder = builder.tls_certs_merge(authorities.map_err(|_| no_authority(path))?);
    }
    if let Some(path) = &access.certificate {
        builder = builder.identity(Identity::from_pem(&identity(path, access)?).map_err(|_| no_identity(path))?);
    }
    Ok(builder)
}

/// The same settings for a bare connection.
pub fn bare(access: &Access) -> Result<ClientConfig, String> {
    let (provider, extra) = (Arc::new(provider()), access.ca.as_deref().map(authorities).transpose()?);
    let unusable = |error| format!("the authorities cannot be used ({error}): check access.ca");
    let verifier = Verifier::new_with_extra_roots(extra.unwrap_or_default(), provider.clone()).map_err(unusable)?;
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(unusable)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let Some(path) = &access.certificate else { return Ok(builder.with_no_client_auth()) };
    let pem = identity(path, access)?;
    let (chain, key) =
        certificates(&pem).zip(PrivateKeyDer::from_pem_slice(&pem).ok()).ok_or_else(|| no_identity(path))?;
    builder.with_client_auth_cert(chain, key).map_err(|_| no_identity(path))
}

fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    let all: Option<Vec<_>> = CertificateDer::pem_slice_iter(pem).map(Result::ok).collect();
    all.filter(|all| !all.is_empty())
}

fn authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    certificates(&read(path, "CA")?).ok_or_else(|| no_authority(path))
}

/// The certificate at `path` and its key.
fn identity(path: &Path, access: &Access) -> Result<Vec<u8>, String> {
    let mut pem = read(path, "certificate")?;
    if let Some(key) = &access.key {
        pem.push(b'\n');
        pem.extend(read(key, "key")?);
    }
    pem.push(b'\n');
    Ok(pem)
}

fn no_authority(path: &Path) -> String {
    format!("the CA file {} holds no certificate in PEM form", path.display())
}

fn no_identity(path: &Path) -> String {
    format!("the certificate {} and its key must be PEM, without a passphrase", path.display())
}

fn read(path: &Path, what: &str) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("the {what} file {} cannot be read: {error}", path.display()))
}
