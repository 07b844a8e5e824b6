//! From what the user typed to a URL.

use std::net::IpAddr;

use reqwest::Url;
use shakedown_definitions::source::{Route, Source};

/// The URL of `source`. No message repeats the address, which may hold a login.
pub fn parse(source: &Source) -> Result<Url, String> {
    let read = |text: &str| Url::parse(text).map_err(|error| format!("its address is no URL: {error}"));
    let address = source.address.trim();
    let has_scheme = address.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
    let url = if has_scheme {
        read(address)?
    } else {
        let plain = read(&format!("http://{address}"))?;
        let is_private = source.access.route == Route::PortForward || plain.host_str().is_some_and(is_loopback);
        if is_private { plain } else { read(&format!("https://{address}"))? }
    };
    if !matches!(url.scheme(), "http" | "https") {
        return Err("its address must begin with http:// or https://".to_owned());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("its URL holds a login: give that as a token or a password".to_owned());
    }
    Ok(url)
}

/// Whether `host` is this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

/// `base` with `segments` after its path, each of which stays one segment.
pub fn extend<T: AsRef<str>>(base: &Url, segments: &[T]) -> Result<Url, String> {
    if let Some(dots) = segments.iter().map(T::as_ref).find(|segment| matches!(*segment, "." | "..")) {
        return Err(format!("the name {dots:?} cannot be part of a URL's path"));
    }
    let mut url = base.clone();
    if !segments.is_empty() {
        url.path_segments_mut().map_err(|()| "its address is no URL".to_owned())?.pop_if_empty().extend(segments);
    }
    Ok(url)
}

/// The host with its port, unless that is the usual one.
pub fn authority(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

/// `url` without the parts that may hold a secret.
pub fn shown(url: &Url) -> String {
    format!("{}://{}{}", url.scheme(), authority(url), url.path())
}

#[cfg(test)]
mod tests {
    use shakedown_definitions::source::SourceKind;

    use super::*;

    #[test]
    fn plain_http_is_assumed_only_where_nobody_can_listen_in() {
        let url = |address: &str, route: Route| {
            let mut source = Source::new(SourceKind::Prometheus, address);
            source.access.route = route;
            parse(&source).unwrap().to_string()
        };
        for (address, expected) in [
            (" localhost:9090 ", "http://localhost:9090/"),
            ("127.0.0.2/prom", "http://127.0.0.2/prom"),
            ("[::1]:9090", "http://[::1]:9090/"),
            ("localhost.example:80", "https://localhost.example:80/"),
            ("10.0.0.1/probe?target=http://a", "https://10.0.0.1/probe?target=http://a"),
            ("HTTP://prometheus", "http://prometheus/"),
        ] {
            assert_eq!(url(address, Route::Direct), expected);
        }
        assert_eq!(url("prometheus.monitoring:9090", Route::PortForward), "http://prometheus.monitoring:9090/");
    }
}
