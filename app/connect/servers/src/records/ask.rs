//! One request for JSON, and the words for each way in which it can go wrong.

use serde::de::DeserializeOwned;
use serde_json::Value;
use shakedown_access::{AccessError, Bytes, Client, Reply, Request};

use crate::Problem;

/// How many characters of a server's complaint are shown.
const LONGEST_COMPLAINT: usize = 300;

/// A server of a known kind.
#[derive(Clone, Copy)]
pub struct Server<'a> {
    pub client: &'a Client,
    pub title: &'static str,
}

impl Server<'_> {
    /// The reply, whatever its status.
    pub async fn send(self, path: &[&str], query: &[(&str, &str)]) -> Result<Reply, Problem> {
        let request = Request { accept: Some("application/json"), ..Request::get(path, query) };
        self.client.send(&request).await.map_err(|error| match error {
            AccessError::Slow(_) => Problem(format!("{error}: shorten the range, select less or raise the timeout")),
            AccessError::Failed(_) => error.into(),
        })
    }

    /// The JSON of a reply that is whole and no refusal.
    pub fn accept(self, reply: Reply) -> Result<Bytes, Problem> {
        let (title, status, start) = (self.title, reply.status, reply.body.trim_ascii_start().first().copied());
        let said = || self.complaint(&reply.body);
        Err(match status {
            200 if start == Some(b'{') => return Ok(reply.body),
            200 if start == Some(b'<') => self.stranger("a web page came back"),
            200..=205 => self.stranger("the reply is not JSON"),
            206 => self.partial("status 206"),
            404 | 405 => self.stranger(&format!("it answered with status {status}{}", said())),
            429 => Problem(format!("{title} is limiting requests{}; try again later", said())),
            400..=499 => Problem(format!("{title} refused the query{}; check the selector and the range", said())),
            _ => Problem(format!("{title} failed with status {status}{}; try again, or a shorter range", said())),
        })
    }

    pub async fn get<T: DeserializeOwned>(self, path: &[&str], query: &[(&str, &str)]) -> Result<T, Problem> {
        self.parse(&self.accept(self.send(path, query).await?)?)
    }

    pub fn parse<T: DeserializeOwned>(self, json: &[u8]) -> Result<T, Problem> {
        serde_json::from_slice(json).map_err(|error| match error.is_eof() {
            true => self.partial("the JSON is cut short"),
            false => self.stranger(&format!("the reply has another form ({error})")),
        })
    }

    pub fn partial(self, sign: &str) -> Problem {
        Problem(format!("{} sent only part of the data ({sign}); try again, or a shorter range", self.title))
    }

    fn stranger(self, sign: &str) -> Problem {
        Problem(format!("this does not look like {}'s API: {sign}; check the URL's port and path", self.title))
    }

    /// What the server said, after a colon. Secrets go before the text is cut, or half of one would stay.
    fn complaint(self, body: &[u8]) -> String {
        let (text, json) = (String::from_utf8_lossy(body), serde_json::from_slice::<Value>(body).unwrap_or_default());
        let stated = [&json["errors"][0]["msg"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
        match self.client.redact(stated.unwrap_or(&text)).trim() {
            said if said.is_empty() || said.starts_with('<') => String::new(),
            said => format!(": {}", said.chars().take(LONGEST_COMPLAINT).collect::<String>()),
        }
    }
}
