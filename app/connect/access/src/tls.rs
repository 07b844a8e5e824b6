//! The authorities that are trusted, and the client's certificate.

use std::path::Path;

use reqwest::{Certificate, ClientBuilder, Identity};
use shakedown_definitions::source::Access;

/// Makes `ring` the cryptography of this process, unless that was settled before.
#[expect(deprecated, reason = "`ring` has no post-quantum key exchange, but it is the one that kube uses")]
pub fn choose_provider() {
    rustls::crypto::ring::default_provider().install_default().ok();
}

/// `builder` with the certificates of `access`. A parser's message is dropped, as it may quote a key.
pub fn configure(mut builder: ClientBuilder, access: &Access) -> Result<ClientBuilder, String> {
    if let Some(path) = &access.ca {
        let authorities = Certificate::from_pem_bundle(&read(path, "CA")?).ok().filter(|all| !all.is_empty());
        let problem = || format!("the CA file {} holds no certificate in PEM form", path.display());
        builder = builder.tls_certs_merge(authorities.ok_or_else(problem)?);
    }
    if let Some(path) = &access.certificate {
        let mut pem = read(path, "certificate")?;
        if let Some(key) = &access.key {
            pem.push(b'\n');
            pem.extend(read(key, "key")?);
        }
        let problem = |_| format!("the certificate {} and its key must be PEM, without a passphrase", path.display());
        builder = builder.identity(Identity::from_pem(&pem).map_err(problem)?);
    }
    Ok(builder)
}

fn read(path: &Path, what: &str) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("the {what} file {} cannot be read: {error}", path.display()))
}
