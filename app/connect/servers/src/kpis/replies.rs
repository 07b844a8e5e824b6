//! The words for replies that hold no data. Each kind of failure has its own, whatever the server.

use shakedown_access::{AccessError, Client, Reply};

use crate::Problem;

const LONGEST_EXCERPT: usize = 400;

/// Why a request gave no data.
pub enum Failure {
    /// The server would not evaluate it.
    Rejected(Problem),
    /// It would for a shorter range.
    TooLarge(Problem),
    /// It answered for other moments than those asked for.
    OffGrid,
    Other(Problem),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Other(problem)
    }
}

impl From<AccessError> for Failure {
    fn from(error: AccessError) -> Self {
        Self::Other(unanswered(error))
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Rejected(problem) | Failure::TooLarge(problem) | Failure::Other(problem) => problem,
            Failure::OffGrid => Self("it answered for other moments than it was asked for: try another step".into()),
        }
    }
}

/// For requests that only add to a reading: `None` if the server would not answer this one.
pub fn if_answered<T>(result: Result<T, Failure>) -> Result<Option<T>, Problem> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Failure::Other(problem)) => Err(problem),
        Err(_) => Ok(None),
    }
}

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

/// For a server that only says in words why it failed, perhaps when it `has_begun` to answer.
pub fn failed(client: &Client, said: &str, has_begun: bool) -> Failure {
    let cause = excerpt(client, said);
    if cause.contains("query-timeout") || cause.contains("deadline exceeded") {
        given_up(&cause).into()
    } else if has_begun {
        partial(&cause).into()
    } else {
        Failure::Rejected(rejected(&cause))
    }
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
