//! One request from start to end: its login and its redirects.

mod exchange;

use std::time::Duration;

use reqwest::Url;
use reqwest::header::HeaderMap;
use shakedown_definitions::source::{Route, Source};

use crate::credentials::Credentials;
use crate::pages::{self, Page};
use crate::tunnel::Tunnel;
use crate::{AccessError, Reply, Request, address, grafana, tls, transport};

const MOST_REDIRECTS: usize = 5;

/// The way into one source.
pub struct Client {
    http: reqwest::Client,
    base: Url,
    timeout: Duration,
    credentials: Credentials,
    tunnel: Option<Tunnel>,
}

/// How a server met one set of credentials.
enum Outcome {
    Answered(Reply),
    /// It wants a login, or a newer one. The text says how that showed.
    Unwelcome(String),
}

impl Client {
    /// Prepares the way to `source`. This fetches its secrets, and asks the cluster or Grafana if the route has one.
    pub async fn connect(source: &Source) -> Result<Self, AccessError> {
        tls::choose_provider();
        let base = address::parse(source)?;
        let host = base.host_str().unwrap_or_default();
        let builder = reqwest::Client::builder()
            .user_agent(concat!("shakedown/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .timeout(source.timeout);
        let builder = tls::configure(builder, &source.access)?;
        let (builder, tunnel) = if source.access.route == Route::PortForward {
            let tunnel = Tunnel::open(source, &base).await?;
            // The URL keeps the service's name, so that is what its certificate is checked against.
            (builder.no_proxy().http1_only().resolve(host, tunnel.entrance), Some(tunnel))
        } else {
            (if address::is_loopback(host) { builder.no_proxy() } else { builder }, None)
        };
        let unusable = |error| format!("its certificates cannot be used: {}", transport::root(&error));
        let (http, credentials) = (builder.build().map_err(unusable)?, Credentials::new(source).await?);
        let mut client = Self { http, base, timeout: source.timeout, credentials, tunnel };
        if let Route::Grafana { data_source } = &source.access.route {
            let uid = grafana::find(&client, source.kind, data_source).await.map_err(|error| client.clean(error))?;
            client.base = address::extend(&client.base, &["api", "datasources", "proxy", "uid", &uid])?;
        }
        Ok(client)
    }

    /// Sends `request`, and waits for all of the reply. A request may be sent more than once, so it must only read.
    pub async fn send(&self, request: &Request) -> Result<Reply, AccessError> {
        self.log_in_and_send(request).await.map_err(|error| self.clean(error))
    }

    /// `text` without any secret of this source. Whatever a server said goes through this before a user sees it.
    pub fn redact(&self, text: &str) -> String {
        self.credentials.redactor.redact(text)
    }

    fn clean(&self, error: AccessError) -> AccessError {
        if let AccessError::Failed(cause) = &error { self.redact(cause).into() } else { error }
    }

    async fn log_in_and_send(&self, request: &Request) -> Result<Reply, AccessError> {
        let mut url = address::extend(&self.base, &request.path)?;
        if !request.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&request.query);
        }
        let issue = self.credentials.current().await;
        let headers = issue.as_ref().clone()?;
        let mut outcome = self.follow(&url, request, &headers).await?;
        if let Outcome::Unwelcome(_) = outcome {
            let renewed = self.credentials.renew(&issue).await.as_ref().clone()?;
            if renewed != headers {
                outcome = self.follow(&url, request, &renewed).await?;
            }
        }
        let advice = if self.credentials.has_login() {
            "check that the token or password is right and has not expired"
        } else {
            "give a token, or a user and a password"
        };
        match outcome {
            Outcome::Answered(reply) => Ok(reply),
            Outcome::Unwelcome(sign) => Err(format!("{sign}: {advice}").into()),
        }
    }

    /// Follows redirects while scheme, host and port stay the same, so no request ever goes anywhere else.
    async fn follow(&self, asked: &Url, request: &Request, headers: &HeaderMap) -> Result<Outcome, AccessError> {
        let mut url = asked.clone();
        for _ in 0..=MOST_REDIRECTS {
            let reply = self.exchange(&url, request, headers).await?;
            if !(300..400).contains(&reply.status) {
                return Ok(self.judge(reply)?);
            }
            let target = reply.header("location").and_then(|location| url.join(location).ok());
            url = target.ok_or_else(|| format!("it redirects ({}) without saying where", reply.status))?;
            // A host's name is put in lower case, and with it any secret that it holds.
            let safe = asked.join(&self.redact(reply.header("location").unwrap_or_default()));
            let shown = safe.map_or_else(|_| "another address".to_owned(), |safe| address::shown(&safe));
            if pages::is_sign_in(asked, &url) {
                return Ok(Outcome::Unwelcome(format!("it redirects to a login page, {shown}")));
            }
            if url.origin() != asked.origin() {
                let advice = "if that is the server, use its address";
                return Err(format!("it redirects to {shown}, and no request follows to another host: {advice}").into());
            }
        }
        Err(format!("it redirects more than {MOST_REDIRECTS} times: check the address").into())
    }

    fn judge(&self, mut reply: Reply) -> Result<Outcome, String> {
        let page = Page::of(&reply, |title| self.redact(title));
        let title = page.iter().filter(|page| !page.title.is_empty()).map(|page| format!(" ({:?})", page.title));
        let title: String = title.collect();
        if reply.status >= 400 {
            let said = page.as_ref().map_or_else(|| String::from_utf8_lossy(&reply.body), |page| (&page.title).into());
            reply.body = self.redact(&said).into();
        }
        let sign = match (reply.status, page) {
            (..500, Some(page)) if page.is_sign_in => format!("it answered with a login page{title} instead of data"),
            (401, _) if self.credentials.has_login() => "it refused the login (401)".to_owned(),
            (401, _) => "it asks for a login (401)".to_owned(),
            (403, _) => {
                let said: String = String::from_utf8_lossy(reply.body.trim_ascii()).chars().take(200).collect();
                let said = if said.is_empty() { said } else { format!(". It said: {}", said.replace('\n', " ")) };
                return Err(format!("it forbids this (403): use a login that has the right to read{said}"));
            }
            (407, _) => return Err("the proxy asks for a login (407): put it in the proxy's variable".to_owned()),
            (..400, Some(page)) if page.is_interface => {
                let advice = "the address must end where the server's own paths begin";
                return Err(format!("the path is wrong, as it gives the server's web interface{title}: {advice}"));
            }
            (..400, Some(_)) => format!("it answered with a web page{title} instead of data, probably a login page"),
            _ => return Ok(Outcome::Answered(reply)),
        };
        Ok(Outcome::Unwelcome(sign))
    }
}
