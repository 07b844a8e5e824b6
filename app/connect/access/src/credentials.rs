//! The headers that say who asks, and their renewal.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use shakedown_definitions::source::{Access, Login, Route, Secret, Source, SourceKind};
use tokio::sync::Mutex;

use crate::redact::Redactor;
use crate::secret;

/// The outcome of fetching the secrets once. Requests that hold the same one share its renewal.
pub type Issue = Arc<Result<HeaderMap, String>>;

/// A source's login and extra headers.
pub struct Credentials {
    access: Access,
    scheme: &'static str,
    limit: Duration,
    latest: Mutex<Issue>,
    /// Knows every secret that was fetched.
    pub redactor: Redactor,
}

impl Credentials {
    /// Fetches the secrets of `source`.
    pub async fn new(source: &Source) -> Result<Self, String> {
        let is_grafana = matches!(source.access.route, Route::Grafana { .. });
        let mut credentials = Self {
            access: source.access.clone(),
            scheme: if source.kind == SourceKind::Influxdb2 && !is_grafana { "Token" } else { "Bearer" },
            limit: source.timeout,
            latest: Mutex::new(Arc::new(Ok(HeaderMap::new()))),
            redactor: Redactor::default(),
        };
        credentials.latest = Mutex::new(Arc::new(Ok(credentials.fetch().await?)));
        Ok(credentials)
    }

    /// Whether a request carries anything that could log it in.
    pub fn has_login(&self) -> bool {
        let has_secret_header = self.access.headers.iter().any(|header| header.secret.is_some());
        self.access.login != Login::None || self.access.certificate.is_some() || has_secret_header
    }

    /// The headers to send now. A renewal that failed earlier is tried again.
    pub async fn current(&self) -> Issue {
        let latest = self.latest.lock().await.clone();
        if latest.is_ok() { latest } else { self.renew(&latest).await }
    }

    /// What follows `stale`: fetched anew, unless another request has done that since.
    pub async fn renew(&self, stale: &Issue) -> Issue {
        let mut latest = self.latest.lock().await;
        if Arc::ptr_eq(&latest, stale) {
            *latest = Arc::new(self.fetch().await);
        }
        latest.clone()
    }

    async fn secret(&self, secret: &Secret, what: &str) -> Result<String, String> {
        let text = secret::fetch(secret, what, self.limit).await?;
        self.redactor.add(text.trim())?;
        Ok(text)
    }

    async fn fetch(&self) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        for header in &self.access.headers {
            let name = HeaderName::try_from(&header.name).map_err(|_| "a header's name is not valid".to_owned())?;
            let what = format!("the header {}", header.name);
            let text = match &header.secret {
                Some(secret) => self.secret(secret, &what).await?,
                None => header.value.clone(),
            };
            headers.append(name, value(text.trim(), &what)?);
        }
        let authorization = match &self.access.login {
            Login::None => return Ok(headers),
            Login::Token { token } => {
                let text = self.secret(token, "the token").await?;
                let token = text.trim().trim_start_matches("Bearer ").trim_start_matches("Token ");
                self.redactor.add(token)?;
                format!("{} {token}", self.scheme)
            }
            Login::Basic { user, .. } if user.contains(':') => {
                return Err("basic authentication allows no colon in the user's name".to_owned());
            }
            Login::Basic { user, password } => {
                let pair = BASE64_STANDARD.encode(format!("{user}:{}", self.secret(password, "the password").await?));
                self.redactor.add(&pair)?;
                format!("Basic {pair}")
            }
        };
        match headers.insert(AUTHORIZATION, value(&authorization, "the login")?) {
            Some(_) => Err("it has both a login and an Authorization header: remove one".to_owned()),
            None => Ok(headers),
        }
    }
}

fn value(text: &str, what: &str) -> Result<HeaderValue, String> {
    let mut value = HeaderValue::from_bytes(text.as_bytes()).map_err(|_| format!("{what} must be one line of text"))?;
    value.set_sensitive(true);
    Ok(value)
}
