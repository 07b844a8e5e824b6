//! Recognises what is meant for a browser: a sign-in, or a server's own user interface.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::Url;
use shakedown_signals::names;

use crate::Reply;

/// How many bytes of a page are looked at.
const HEAD: usize = 256 << 10;

/// Words that mark the URL of a sign-in.
const SIGN_IN_WORDS: &str = "login logon signin sign sso saml saml2 samlrequest oauth oauth2 oidc openid auth \
                             authorize authenticate idp";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns of this file are valid")
}

static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<(!doctype html|html|head|body|form|script)\b"));
static TITLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<title[^>]*>([^<]*)"));
static PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)type=["']?password|name=["']?SAMLRequest"#));
static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b((log|sign)[ _-]?(in|on)|sso)\b"));
static SERVER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)prometheus|thanos|mimir|cortex|victoria|vmui|influx|jaeger|grafana|loki|tempo|exporter")
});

/// A web page.
pub struct Page {
    /// Its title, which may be empty.
    pub title: String,
    /// Whether it surely asks for a login.
    pub is_sign_in: bool,
    /// Whether it is the user interface of a monitoring server.
    pub is_interface: bool,
}

impl Page {
    /// The page in `reply`, if it holds one. The content decides, since some servers label their data as HTML.
    pub fn of(reply: &Reply, redact: impl Fn(&str) -> String) -> Option<Self> {
        let head = &reply.body[..reply.body.len().min(HEAD)];
        let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
        let text = head.starts_with(b"<").then(|| String::from_utf8_lossy(head))?;
        if !TAG.is_match(&text) && !reply.header("content-type").is_some_and(|kind| kind.contains("html")) {
            return None;
        }
        let title = TITLE.captures(&text).and_then(|found| found.get(1)).map_or("", |title| title.as_str().trim());
        let is_sign_in = PASSWORD.is_match(&text) || SIGN_IN.is_match(title);
        let is_interface = !is_sign_in && SERVER.is_match(title);
        Some(Self { title: redact(title).chars().take(80).collect(), is_sign_in, is_interface })
    }
}

/// Whether a redirect from `asked` to `target` leads to a sign-in. Words that were asked for prove nothing.
pub fn is_sign_in(asked: &Url, target: &Url) -> bool {
    let words = |url: &Url| {
        let parameters: Vec<_> = url.query_pairs().map(|(name, _)| name.replace("client_id", "oauth")).collect();
        names::words(&format!("{} {} {}", url.host_str().unwrap_or_default(), url.path(), parameters.join(" ")))
    };
    let known = words(asked);
    words(target).iter().any(|word| !known.contains(word) && SIGN_IN_WORDS.split_whitespace().any(|it| it == word))
}
