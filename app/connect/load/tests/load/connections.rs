//! The connections of the built-in driver.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use crate::bench::{Bench, Run, run};
use crate::server::{Answer, Seen, Server};

/// A run in which the server goes by `rule`.
async fn under(keys: &str, rule: fn(&Seen) -> Answer) -> (Run, Server) {
    let server = Server::new().await;
    let bench = Bench::new(&format!("url = '{}'\ntimeout = '30s'\n{keys}", server.url)).await;
    server.answer(rule);
    (bench.run_for(2.5).await, server)
}

#[test]
fn a_close_that_crosses_a_request_on_a_kept_connection_is_no_error() {
    run(async {
        let (run, server) = under("", |seen| if seen.earlier == 0 { Answer::Status(200) } else { Answer::Close }).await;
        assert!(run.most("errors") == 0.0 && server.connections() < server.count(""));
    });
}

#[test]
fn a_write_that_gets_no_reply_is_an_error_and_is_not_sent_again() {
    run(async {
        let rule = |seen: &Seen| if seen.earlier == 0 { Answer::Status(200) } else { Answer::Close };
        let (run, _) = under("request = [{ method = 'POST', path = '/' }]", rule).await;
        assert!(run.mean("errors") > 0.1, "{:?}", run.values("errors"));
    });
}

#[test]
fn a_driver_that_is_stopped_while_it_starts_waits_for_no_reply() {
    run(async {
        let server = Server::new().await;
        let bench = Bench::new(&format!("url = '{}'\ntimeout = '1m'", server.url)).await;
        let driver = bench.rig.driver.as_ref().unwrap();
        assert!(futures_util::FutureExt::now_or_never(driver.start()).is_none());
        assert_eq!(tokio::time::timeout(std::time::Duration::from_secs(60), driver.stop()).await, Ok(Ok(())));
    });
}

#[test]
fn a_reset_of_a_busy_connection_is_an_error() {
    run(async {
        let (run, _) = under("", |seen| if seen.earlier == 0 { Answer::Status(200) } else { Answer::Reset }).await;
        assert!(run.mean("errors") > 0.1, "{:?}", run.values("errors"));
    });
}

#[test]
fn a_close_without_a_reply_or_in_the_middle_of_one_is_an_error() {
    run(async {
        let cut = under("", |_| Answer::Raw("HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf"));
        let (closed, cut, garbled) =
            tokio::join!(under("", |_| Answer::Close), cut, under("", |_| Answer::Raw("hi\n")));
        assert_eq!([closed, cut, garbled].map(|(run, _)| run.mean("errors")), [1.0; 3]);
    });
}

#[test]
fn the_pool_grows_until_a_slow_server_gets_the_full_rate() {
    run(async {
        let (run, server) = under("rate = 40", |_| Answer::After(1_000)).await;
        assert!(server.connections() >= 39 && run.most("errors") == 0.0 && run.mean("latency_p50") >= 1_000.0);
    });
}

#[test]
fn https_checks_the_server_and_shows_the_client_s_certificate() {
    let (folder, mut params) = (tempfile::tempdir().unwrap(), CertificateParams::default());
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Test authority");
    let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let (key, mut roots) = (KeyPair::generate().unwrap(), RootCertStore::empty());
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &issuer).unwrap();
    roots.add(issuer.der().clone()).unwrap();
    #[expect(deprecated, reason = "`ring` is the one provider of this build")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), ring.clone()).build().unwrap();
    let config = ServerConfig::builder_with_provider(ring).with_safe_default_protocol_versions().unwrap();
    let chain = vec![certificate.der().clone()];
    let config =
        config.with_client_cert_verifier(verifier).with_single_cert(chain, key.serialize_der().try_into().unwrap());
    let stranger = rcgen::generate_simple_self_signed(["other".to_owned()]).unwrap().cert.pem();
    let file = |name: &str, pem: String| {
        std::fs::write(folder.path().join(name), pem).unwrap();
        format!("'{}'", folder.path().join(name).display())
    };
    let identity =
        format!("certificate = {}, key = {}", file("me", certificate.pem()), file("key", key.serialize_pem()));
    run(async {
        let server = Server::behind(Some(Arc::new(config.unwrap()).into())).await;
        let text = |ca| format!("url = '{}'\nrate = 5\naccess = {{ ca = {ca}, {identity} }}", server.url);
        assert_eq!(Bench::new(&text(file("ca", issuer.pem()))).await.run_for(2.1).await.most("errors"), 0.0);
        let refused = Bench::new(&text(file("stranger", stranger))).await.run_for(1.5).await;
        assert!(refused.note().contains("is not trusted"), "{}", refused.note());
    });
}

#[cfg(unix)]
#[test]
fn a_low_limit_of_open_files_is_raised() {
    if std::env::var_os("IS_LIMITED").is_none() {
        let line = r#"ulimit -Sn 130 && IS_LIMITED=1 exec "$0" a_low_limit_of_open_files"#;
        let again = std::process::Command::new("sh").args(["-c", line]).arg(std::env::current_exe().unwrap()).output();
        return assert!(again.as_ref().unwrap().status.success(), "{again:?}");
    }
    run(async {
        let server = Server::new().await;
        let check = Bench::new(&format!("url = '{}'\nconnections = 300", server.url)).await.check().await;
        assert!(check.detail.ends_with("over at most 300 connections"), "{}", check.detail);
    });
}
