//! The authorities that are trusted, and the client's certificate.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::client::ConfigExt;
use reqwest::{Certificate, ClientBuilder, Identity};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use shakedown_definitions::source::Access;

use crate::transport;

/// Makes `ring` the cryptography of this process, unless that was settled before.
#[expect(deprecated, reason = "`ring` has no post-quantum key exchange, but it is the one that kube uses")]
pub fn choose_provider() {
    rustls::crypto::ring::default_provider().install_default().ok();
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

/// The settings of a bare connection. A CA of `access` takes the place of the system's.
pub fn bare(access: &Access) -> Result<rustls::ClientConfig, String> {
    choose_provider();
    // Of the libraries at hand, kube is the one that hands out its settings with the system's authorities in them.
    let mut config = kube::Config::new(Default::default());
    config.root_cert = access.ca.as_deref().map(authorities).transpose()?;
    if let Some(path) = &access.certificate {
        let pem = identity(path, access)?;
        Identity::from_pem(&pem).map_err(|_| no_identity(path))?;
        config.auth_info.client_certificate_data = Some(BASE64_STANDARD.encode(&pem));
        config.auth_info.client_key_data = Some(BASE64_STANDARD.encode(&pem).into());
    }
    config
        .rustls_client_config()
        .map_err(|error| format!("its certificates cannot be used: {}", transport::root(&error)))
}

fn authorities(path: &Path) -> Result<Vec<Vec<u8>>, String> {
    let pem = read(path, "CA")?;
    let all: Option<Vec<_>> = CertificateDer::pem_slice_iter(&pem).map(|der| Some(der.ok()?.to_vec())).collect();
    all.filter(|all| !all.is_empty()).ok_or_else(|| no_authority(path))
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
