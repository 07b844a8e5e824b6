//! A server's reply, and what its headers say.

use std::time::Duration;

use bytes::Bytes;
use shakedown_signals::Time;

/// The most bytes that one reply may have, packed or unpacked.
pub const LARGEST_REPLY: usize = 512 << 20;

/// A whole reply. It is no refusal of the login, no login page and no redirect: those are errors.
#[derive(Clone, Debug)]
pub struct Reply {
    /// Its status, which may be one of failure.
    pub status: u16,
    /// Its headers, with their names in lower case. Cookies are left out.
    pub headers: Vec<(String, String)>,
    /// Its content, unpacked. That of a failure is without secrets, and only the title if it was a web page.
    pub body: Bytes,
    /// The server's clock, to the second, if it told.
    pub date: Option<Time>,
}

impl Reply {
    /// Takes in all of `response`. Gives `None` as soon as that is too large.
    pub(crate) async fn receive(mut response: reqwest::Response) -> reqwest::Result<Option<Self>> {
        let length = response.content_length().unwrap_or(0);
        if length > LARGEST_REPLY as u64 {
            return Ok(None);
        }
        let mut body = Vec::with_capacity(length as usize);
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > LARGEST_REPLY {
                return Ok(None);
            }
            body.extend_from_slice(&chunk);
        }
        let headers = response.headers().iter().filter(|(name, _)| *name != "set-cookie");
        let headers = headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
        let status = response.status().as_u16();
        let mut reply = Self { status, headers: headers.collect(), body: body.into(), date: None };
        reply.date = reply.header("date").and_then(http_date);
        Ok(Some(reply))
    }

    /// The value of the header `name`, which is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// How long the server asks to be left alone. A date counts on its own clock.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let text = self.header("retry-after")?;
        text.parse().ok().map(Duration::from_secs).or_else(|| Some(http_date(text)?.since(self.date?)))
    }
}

fn http_date(text: &str) -> Option<Time> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok().map(|date| Time::from_secs(date.as_second()))
}
