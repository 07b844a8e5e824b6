//! One reply from one URL, with the retries that a busy server or a broken connection calls for.

use std::time::Duration;

use reqwest::Url;
use reqwest::header::{ACCEPT, HOST, HeaderMap};
use shakedown_signals::duration;
use tokio::time::Instant;

use super::Client;
use crate::{AccessError, Body, LARGEST_REPLY, Reply, Request, address, transport};

const MOST_RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);

/// Why an attempt brought no reply, and how often that is worth another.
struct Setback {
    error: AccessError,
    retries: u32,
}

impl Client {
    /// No retry begins later than the source's timeout after the first attempt.
    pub(super) async fn exchange(&self, url: &Url, request: &Request, login: &HeaderMap) -> Result<Reply, AccessError> {
        let (begun, mut retries) = (Instant::now(), 0);
        loop {
            let result = self.attempt(url, request, login).await;
            let left = self.timeout.saturating_sub(begun.elapsed());
            let backoff = FIRST_PAUSE * (1 << retries.min(MOST_RETRIES));
            let (pause, allowed) = match &result {
                Ok(reply) if matches!(reply.status, 429 | 502 | 503) => match reply.retry_after() {
                    Some(wait) if wait > left => {
                        let (status, wait) = (reply.status, duration::roughly(wait));
                        return Err(format!("it is busy ({status}) and asks to wait {wait}: try again then").into());
                    }
                    wait => (wait.unwrap_or(backoff), MOST_RETRIES),
                },
                Ok(_) => (backoff, 0),
                Err(setback) => (backoff, setback.retries),
            };
            if retries >= allowed || pause > left {
                return result.map_err(|setback| setback.error);
            }
            tokio::time::sleep(pause).await;
            retries += 1;
        }
    }

    async fn attempt(&self, url: &Url, request: &Request, login: &HeaderMap) -> Result<Reply, Setback> {
        let mut target = url.clone();
        if self.tunnel.is_some() {
            // A port in the URL would take the place of the tunnel's.
            target.set_port(None).ok();
        }
        let mut builder = match &request.body {
            None => self.http.get(target),
            Some(Body::Delete) => self.http.delete(target),
            Some(Body::Form(fields)) => self.http.post(target).form(fields),
            Some(Body::Json(document)) => self.http.post(target).json(document),
        };
        if self.tunnel.is_some() {
            builder = builder.header(HOST, address::authority(url));
        }
        let builder = builder.header(ACCEPT, request.accept.unwrap_or("*/*")).headers(login.clone());
        let response = builder.send().await.map_err(|error| self.setback(error, false))?;
        Reply::receive(response).await.map_err(|error| self.setback(error, true))?.ok_or_else(|| {
            let error = format!("its reply is larger than {} MiB: ask for less at once", LARGEST_REPLY >> 20);
            Setback { error: error.into(), retries: 0 }
        })
    }

    fn setback(&self, error: reqwest::Error, had_begun: bool) -> Setback {
        if error.is_timeout() {
            return Setback { error: AccessError::Slow(self.timeout), retries: 0 };
        }
        if let Some(trouble) = self.tunnel.as_ref().and_then(|tunnel| tunnel.trouble()) {
            let retries = if trouble.is_awaited { u32::MAX } else { MOST_RETRIES };
            return Setback { error: trouble.cause.into(), retries };
        }
        let place = match error.proxy_url() {
            Some(proxy) => format!("{} or its proxy {}", address::authority(&self.base), address::authority(proxy)),
            None => address::authority(&self.base),
        };
        let error = error.without_url();
        if !had_begun && let Some(cause) = transport::lasting(&error, &place) {
            return Setback { error: cause.into(), retries: 0 };
        }
        let root = transport::root(&error);
        let cause = if had_begun {
            format!("its reply was cut off midway ({root}): try again, or ask for less at once")
        } else {
            format!("{place} gave no HTTP reply ({root}): check the port, and whether it takes http or https")
        };
        // Even a direct connection may have been closed while it lay idle.
        Setback { error: cause.into(), retries: if self.tunnel.is_some() { MOST_RETRIES } else { 1 } }
    }
}
