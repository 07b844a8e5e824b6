//! The words for replies that hold no data. Each kind of failure has its own, whatever the server.

use shakedown_access::{AccessError, Client, Reply};

use crate::Problem;

const LONGEST_EXCERPT: usize = 400;

/// The start of what a server said. Secrets go first, since half of one would not be recognised.
pub fn excerpt(client: &Client, said: &str) -> String {
    let said = client.redact(said).split_whitespace().collect::<Vec<_>>().join(" ");
    said.char_indices().nth(LONGEST_EXCERPT).map_or(said.clone(), |(end, _)| format!("{}…", &said[..end]))
}

pub fn unanswered(error: AccessError) -> Problem {
    match error {
        AccessError::Slow(_) => Problem(format!("{error}: raise the source's timeout, or ask for fewer series")),
        _ => error.into(),
    }
}

pub fn given_up(cause: &str) -> Problem {
    Problem(format!("the query is too slow for the server ({cause}): ask for fewer series or a shorter range"))
}

pub fn partial(cause: &str) -> Problem {
    Problem(format!("the reply is partial, so nothing is taken from it ({cause}): try again, or ask for less"))
}

pub fn rejected(cause: &str) -> Problem {
    Problem(format!("the server rejected the query: {cause}"))
}

/// For a reply that `server` would not have sent.
pub fn foreign(client: &Client, server: &str, reply: &Reply) -> Problem {
    let said = excerpt(client, &String::from_utf8_lossy(&reply.body));
    let said = if said.starts_with('<') { "a web page".to_owned() } else { format!("{said:?}") };
    Problem(match reply.status {
        429 | 500.. => format!("it is overloaded or down (status {} with {said}): try again later", reply.status),
        status => format!(
            "it does not answer as {server} does (status {status} with {said}): check the URL, with any path prefix"
        ),
    })
}
