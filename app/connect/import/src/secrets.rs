//! Spots secrets that are written out in commands, URLs and bodies. It errs on the safe side.

use shakedown_definitions::source::is_secret;
use shakedown_signals::names;

use crate::node::{Node, Read};

/// Refuses `text`, which comes from `node`, if it looks as if it held a secret.
pub fn screen(node: &Node<'_>, text: &str) -> Read<()> {
    let is_declared = pieces(text).any(|piece| node.ledger.variables.is_secret_piece(piece));
    node.require(!(is_declared || has_token(text) || holds_secret(text)), "it seems to hold a secret")
}

/// The runs of letters and digits in `text`, which stay the same however it is quoted.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
}

/// Whether it has a long run of letters mixed with digits, as keys and the URLs of webhooks do. A digest is public.
fn has_token(text: &str) -> bool {
    let is_token = |piece: &str| {
        let has = |sort: fn(&u8) -> bool| piece.as_bytes().iter().any(sort);
        piece.len() >= 20 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
    };
    pieces(text).zip([""].into_iter().chain(pieces(text))).any(|(piece, before)| before != "sha256" && is_token(piece))
}

/// Whether a variable of this name holds a secret. `auth_service_url` only says where a service is.
pub fn names_secret(variable: &str) -> bool {
    let mut words = names::words(variable);
    let places = ["url", "uri", "host", "addr", "address", "port", "namespace", "ns", "label", "selector"];
    if words.last().is_some_and(|last| places.contains(&last.as_str())) {
        words.retain(|word| !word.starts_with("auth") && !word.starts_with("session"));
    }
    is_secret(&words.join("_"))
}

fn holds_secret(text: &str) -> bool {
    let text = text.replace(['"', '\'', '\\'], "");
    let words: Vec<&str> = text.split(|it: char| it.is_whitespace() || "&?;,{}()".contains(it)).collect();
    let runs =
        |program: &str| words.iter().any(|word| word.rsplit('/').next().is_some_and(|it| it.starts_with(program)));
    let (is_database, is_redis) = (runs("mysql") || runs("mariadb"), runs("redis-cli"));
    let has_password_flag = is_database || runs("mongo") || runs("sshpass") || words.contains(&"login");
    let is_telling = |(at, word): (usize, &&str)| {
        let next = words[at + 1..].iter().copied().find(|next| !next.is_empty()).unwrap_or_default();
        let login = word.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.split_once('@'));
        let names =
            word.rsplit_once(['=', ':']).map_or(if word.starts_with('-') { word } else { "" }, |(names, _)| names);
        match *word {
            // Mostly a protocol, a port or a patch.
            "-p" => has_password_flag,
            "-a" => is_redis,
            "-u" | "--user" => next.contains(':'),
            _ if word.eq_ignore_ascii_case("bearer") || is_database && word.starts_with("-p") => true,
            _ if word.starts_with("-u") && word.contains(':') && !word.contains("://") => true,
            _ => login.is_some() || !word.contains("://") && is_secret(names) || is_secret(before_url(word)),
        }
    };
    words.iter().enumerate().filter(|(_, word)| !word.is_empty()).any(is_telling)
}

/// The name in `name=scheme://...`. A host such as `auth` is no secret.
fn before_url(word: &str) -> &str {
    word.split_once("://").and_then(|(before, _)| before.rsplit_once('=')).map_or("", |(name, _)| name)
}
