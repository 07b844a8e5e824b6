//! Keeps web pages from using a server that has no login.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};

/// Says why a request with these `headers` is turned away, if a web page may have sent it.
pub fn refuse_web_pages(headers: &HeaderMap, is_on_loopback: bool) -> Result<(), &'static str> {
    // Browsers add these to every POST, and a page cannot take them off.
    if headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site") {
        return Err("requests from web pages are refused");
    }
    // A page can also make its own host name resolve to this machine.
    let is_local = |host: Authority| {
        host.host().eq_ignore_ascii_case("localhost") || host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    };
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()?.parse().ok());
    if is_on_loopback && !host.is_some_and(is_local) {
        return Err("call this server as localhost or by its address");
    }
    Ok(())
}
