//! Says why a connection failed.

use std::error::Error;
use std::io::{self, ErrorKind};

use rustls::{AlertDescription as Alert, CertificateError};

/// `error` and all that caused it.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    // The `source` of an I/O error skips the error that it wraps.
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(outer) => outer.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    })
}

/// The words of the deepest cause.
pub fn root(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// What went wrong on the way to `place`, if it is something that trying again does not mend.
pub fn lasting(error: &(dyn Error + 'static), place: &str) -> Option<String> {
    causes(error).find_map(|cause| {
        if let Some(tls) = cause.downcast_ref::<rustls::Error>() {
            return Some(handshake(tls, place));
        }
        // The resolver's error has no public type.
        if cause.to_string() == "dns error" {
            return Some(unknown(place));
        }
        match cause.downcast_ref::<io::Error>()?.kind() {
            ErrorKind::ConnectionRefused => {
                Some(format!("{place} refused the connection: check the port, and that the server is running"))
            }
            ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => {
                Some(format!("there is no route to {place}: check the network, and whether it needs a VPN"))
            }
            _ => None,
        }
    })
}

/// Says that the host of `place` has no address.
pub fn unknown(place: &str) -> String {
    format!("the host of {place} is unknown: check its spelling, and whether it needs a VPN")
}

fn handshake(error: &rustls::Error, place: &str) -> String {
    use CertificateError::{Expired, ExpiredContext, NotValidForName, NotValidForNameContext};
    use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};
    match error {
        InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
            format!("the certificate of {place} is for another name: use that name in the address ({error})")
        }
        InvalidCertificate(Expired | ExpiredContext { .. }) => format!("the certificate of {place} has expired"),
        InvalidCertificate(cause) => {
            format!("the certificate of {place} is not trusted ({cause}): give the file of the CA that signed it")
        }
        AlertReceived(Alert::CertificateRequired) => format!("{place} asks for a client certificate: give one"),
        AlertReceived(
            Alert::BadCertificate
            | Alert::UnknownCA
            | Alert::CertificateExpired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::DecryptError,
        ) => format!("{place} needs a client certificate that it trusts ({error})"),
        InvalidMessage(_) => format!("{place} does not speak TLS: begin the address with http:// if that is intended"),
        _ => format!("no secure connection to {place} could be made: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use reqwest::dns::{Name, Resolve, Resolving};

    use super::*;

    struct KnowsNoHost;

    impl Resolve for KnowsNoHost {
        fn resolve(&self, _: Name) -> Resolving {
            Box::pin(async { Err(io::Error::other("no such name").into()) })
        }
    }

    #[tokio::test]
    async fn an_unknown_host_is_named() {
        crate::tls::choose_provider();
        let http = reqwest::Client::builder().no_proxy().dns_resolver(KnowsNoHost).build().unwrap();
        let error = http.get("http://metrics.invalid").send().await.unwrap_err();
        assert!(lasting(&error, "metrics.invalid").unwrap().starts_with("the host of metrics.invalid is unknown"));
    }
}
