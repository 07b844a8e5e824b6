//! TLS, with an authority that the test makes.

use std::path::PathBuf;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use shakedown_definitions::source::{Source, SourceKind};
use tokio::io::AsyncReadExt;
use tokio_rustls::TlsAcceptor;

use crate::mock::{answer, ask, fails_with, header, listen, serve};

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    folder: tempfile::TempDir,
}

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test authority");
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        Self { issuer, folder: tempfile::tempdir().unwrap() }
    }

    fn save(&self, name: &str, text: &str) -> Option<PathBuf> {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        Some(path)
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.save("ca.pem", &self.issuer.pem())
    }

    fn sign(&self, name: &str) -> (rcgen::Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &self.issuer).unwrap(), key)
    }

    pub fn acceptor(&self, name: &str, checks_clients: bool) -> TlsAcceptor {
        let ((certificate, key), mut roots) = (self.sign(name), RootCertStore::empty());
        roots.add(self.issuer.der().clone()).unwrap();
        #[expect(deprecated, reason = "`ring` is the one provider of this build")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), ring.clone()).build().unwrap();
        let verifier = if checks_clients { verifier } else { WebPkiClientVerifier::no_client_auth() };
        let builder = ServerConfig::builder_with_provider(ring).with_safe_default_protocol_versions().unwrap();
        let builder = builder.with_client_cert_verifier(verifier);
        let key = key.serialize_der().try_into().unwrap();
        Arc::new(builder.with_single_cert(vec![certificate.der().clone()], key).unwrap()).into()
    }

    async fn source(&self, acceptor: TlsAcceptor, answer: fn(&str) -> Vec<u8>) -> Source {
        let (listener, url) = listen().await;
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                match acceptor.accept(socket).into_fallible().await {
                    Ok(secure) => serve(secure, answer).await,
                    // Closing with unread data would reset the connection before the alert is read.
                    Err((_, mut socket)) => drop(socket.read_to_end(&mut Vec::new()).await),
                }
            }
        });
        let mut source = Source::new(SourceKind::Prometheus, &url.replace("http", "https"));
        source.access.ca = self.file();
        source
    }
}

fn data(_: &str) -> Vec<u8> {
    answer(200, &[], "data")
}

#[tokio::test]
async fn a_certificate_needs_a_trusted_authority_and_the_right_name() {
    let authority = Authority::new();
    let mut source = authority.source(authority.acceptor("127.0.0.1", false), data).await;
    assert_eq!(ask(&source).await.unwrap().body, "data");
    source.access.ca = None;
    fails_with(&source, "is not trusted").await;
    source.access.ca = authority.save("key.pem", "hunter2");
    fails_with(&source, "holds no certificate").await;
    fails_with(&authority.source(authority.acceptor("other", false), data).await, "is for another name").await;
}

#[tokio::test]
async fn a_client_certificate_may_share_a_file_with_its_key() {
    let authority = Authority::new();
    let mut source = authority.source(authority.acceptor("127.0.0.1", true), data).await;
    fails_with(&source, "asks for a client certificate").await;
    let (certificate, key) = authority.sign("me");
    source.access.certificate = authority.save("me.pem", &certificate.pem());
    fails_with(&source, "and its key must be PEM").await;
    source.access.key = authority.save("me.key", &key.serialize_pem());
    assert_eq!(ask(&source).await.unwrap().body, "data");
    source.access.key = None;
    source.access.certificate = authority.save("both.pem", &(key.serialize_pem() + &certificate.pem()));
    assert_eq!(ask(&source).await.unwrap().body, "data");
}

#[tokio::test]
async fn https_never_gives_way_to_http() {
    let authority = Authority::new();
    let downgrade =
        |request: &str| answer(302, &[&format!("Location: http://{}/", header(request, "host").unwrap())], "");
    fails_with(&authority.source(authority.acceptor("127.0.0.1", false), downgrade).await, "no request follows").await;

    let (plain, url) = listen().await;
    tokio::spawn(async move {
        let mut socket = plain.accept().await.unwrap().0;
        tokio::io::AsyncWriteExt::write_all(&mut socket, &answer(400, &[], "")).await.unwrap();
        socket.read_to_end(&mut Vec::new()).await
    });
    fails_with(&Source::new(SourceKind::Loki, &url.replace("http", "https")), "does not speak TLS").await;
}
