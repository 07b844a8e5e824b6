//! The hosts in the configuration of `ssh`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The hosts that the configuration of `ssh` names: the user's own, or `config`. This runs nothing.
pub fn known_hosts(config: Option<&Path>) -> Vec<String> {
    let home = std::env::home_dir().unwrap_or_default();
    let mut files = vec![config.map_or_else(|| home.join(".ssh/config"), Path::to_owned)];
    let (mut read, mut hosts) = (BTreeSet::new(), BTreeSet::new());
    while let Some(file) = files.pop() {
        let is_new = file.is_file() && fs::canonicalize(&file).is_ok_and(|file| read.insert(file));
        let text = if is_new { fs::read(&file).unwrap_or_default() } else { continue };
        for line in String::from_utf8_lossy(&text).lines() {
            let is_gap = |letter: char| letter.is_whitespace() || letter == '=';
            let Some((key, rest)) = line.trim().split_once(is_gap) else { continue };
            let words = shlex::split(rest.trim_start_matches(is_gap)).unwrap_or_default();
            if key.eq_ignore_ascii_case("host") {
                hosts.extend(words.into_iter().filter(|name| !name.contains(['*', '?', '!'])));
            } else if key.eq_ignore_ascii_case("include") {
                let path = |word: &String| {
                    word.strip_prefix("~/").map_or(home.join(".ssh").join(word), |rest| home.join(rest))
                };
                files.extend(words.iter().map(path).flat_map(fitting));
            }
        }
    }
    hosts.into_iter().collect()
}

/// The files that fit a path with at most one `*`, in its last part.
fn fitting(pattern: PathBuf) -> Vec<PathBuf> {
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let Some((start, end)) = name.split_once('*') else { return vec![pattern] };
    let entries = pattern.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
    entries.filter(|entry| fits(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
}
