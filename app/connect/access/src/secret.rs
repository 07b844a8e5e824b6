//! Fetches a secret from where the user keeps it. No message holds what was read, or a command's arguments.

use std::process::Stdio;
use std::time::Duration;

use shakedown_definitions::source::Secret;
use shakedown_signals::duration;
use tokio::io::{AsyncRead, AsyncReadExt};

/// In bytes. Servers refuse longer headers.
const LONGEST: usize = 16 * 1024;

/// The text of `secret`, which messages call `what`.
pub async fn fetch(secret: &Secret, what: &str, limit: Duration) -> Result<String, String> {
    let (origin, text) = match secret {
        Secret::Typed(typed) if typed.text.is_empty() => {
            return Err(format!("{what} was typed and is never saved: type it again, or take it from a variable"));
        }
        Secret::Typed(typed) => ("what was typed".to_owned(), Ok(typed.text.clone())),
        Secret::Variable(name) => {
            // What does not look like a name may be the secret itself, put in the wrong place.
            let is_name = name.chars().all(|letter| matches!(letter, 'A'..='Z' | '0'..='9' | '_'));
            let origin = if is_name { format!("the variable {name}") } else { "its variable".to_owned() };
            (origin, std::env::var(name).map_err(|_| "is not set".to_owned()))
        }
        Secret::File(path) => {
            let file = tokio::fs::File::open(path).await.map_err(|error| format!("cannot be read: {error}"));
            (format!("the file {}", path.display()), async { read(file?).await }.await)
        }
        Secret::Command(line) => {
            let words = shlex::split(line).unwrap_or_default();
            let Some((program, arguments)) = words.split_first().filter(|(program, _)| !program.contains('=')) else {
                return Err(format!("the command for {what} must begin with a program and close its quotes"));
            };
            let late = |_| Err(format!("did not end within {}", duration::format(limit)));
            let text = tokio::time::timeout(limit, run(program, arguments)).await.unwrap_or_else(late);
            (format!("the command {program}"), text)
        }
    };
    let checked = text.and_then(|text| match text.trim_end_matches(['\r', '\n']) {
        text if text.trim().is_empty() => Err("gives nothing".to_owned()),
        text if text.len() > LONGEST => Err(too_long()),
        text if text.contains(char::is_control) => Err("gives more than one line of text".to_owned()),
        text => Ok(text.to_owned()),
    });
    checked.map_err(|problem| format!("{what} is missing: {origin} {problem}"))
}

fn too_long() -> String {
    format!("gives more than {} KiB", LONGEST / 1024)
}

async fn read(input: impl AsyncRead + Unpin) -> Result<String, String> {
    let mut text = String::new();
    let length = input.take(LONGEST as u64 + 1).read_to_string(&mut text).await;
    if length.map_err(|error| format!("cannot be read: {error}"))? > LONGEST { Err(too_long()) } else { Ok(text) }
}

async fn run(program: &str, arguments: &[String]) -> Result<String, String> {
    let mut command = tokio::process::Command::new(program);
    // Its complaints are dropped, since they may quote a secret that is not known here.
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| format!("cannot be started: {error}"))?;
    let text = read(child.stdout.take().ok_or("has no output")?).await?;
    match child.wait().await.map_err(|error| format!("failed: {error}"))? {
        status if status.success() => Ok(text),
        status => Err(format!("failed ({status}); run it in a terminal to see why")),
    }
}
