//! Takes secrets out of what a server said, however it spelt them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use regex::{Regex, RegexBuilder};

/// A part of a secret that is this long is secret by itself, like the token in `Bearer TOKEN` or in a cookie.
const SHORTEST_PART: usize = 8;

/// Every secret that was ever used, since a server may quote an expired one. The longest comes first.
#[derive(Default)]
pub struct Redactor(Mutex<BTreeMap<(Reverse<usize>, String), Regex>>);

impl Redactor {
    /// Hides `secret` from now on.
    pub fn add(&self, secret: &str) -> Result<(), String> {
        let parts = secret.split([' ', ';', ',', '=']).filter(|part| part.len() >= SHORTEST_PART);
        let encoded = [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD].map(|engine| engine.encode(secret));
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for form in parts.chain([secret]).map(str::to_owned).chain(encoded).filter(|form| !form.is_empty()) {
            let pattern =
                RegexBuilder::new(&form.chars().map(spellings).collect::<String>()).size_limit(64 << 20).build();
            // The library's message would quote the pattern.
            known.insert((Reverse(form.len()), form), pattern.map_err(|_| "a secret is too long".to_owned())?);
        }
        Ok(())
    }

    /// `text` without the secrets.
    pub fn redact(&self, text: &str) -> String {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.values().fold(text.to_owned(), |text, secret| secret.replace_all(&text, "(hidden)").into_owned())
    }
}

/// A pattern for `letter` as it is, or escaped for a URL, JSON or HTML. Encoders differ in what they escape.
fn spellings(letter: char) -> String {
    if letter.is_ascii_alphanumeric() {
        return letter.to_string();
    }
    let percent: String = letter.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
    let json: String = letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
    let (code, plain) = (u32::from(letter), regex::escape(&letter.to_string()));
    let other = match letter {
        ' ' => r"|\+",
        '&' | '<' | '>' | '"' | '\'' => "|&(?:amp|lt|gt|quot|apos);",
        _ => "",
    };
    format!(r"(?:(?i-u:{percent}|{json}|&#0*{code};|&#x0*{code:x};){other}|\\*{plain})")
}
