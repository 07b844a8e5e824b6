//! The text format of Prometheus, and OpenMetrics.

use std::collections::{BTreeMap, BTreeSet};

use crate::kpis::answer::Labels;
use crate::kpis::tokens::{closed_length, unquoted};

/// The samples of one scrape.
#[derive(Debug, Default, PartialEq)]
pub struct Page {
    pub metrics: BTreeMap<String, Vec<(Labels, f64)>>,
    /// The metrics that are declared as counters.
    pub counters: BTreeSet<String>,
}

impl Page {
    /// Fails with the number of the first line that is no sample and no comment.
    pub fn parse(text: &str) -> Result<Self, usize> {
        let mut page = Self::default();
        for (number, line) in (1_usize..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim)) {
            if let Some(counter) = line.strip_prefix("# TYPE ").and_then(|rest| rest.strip_suffix(" counter")) {
                page.counters.insert(counter.to_owned());
            } else if !line.is_empty() && !line.starts_with('#') {
                let (name, labels, value) = sample(line).ok_or(number)?;
                page.metrics.entry(name).or_default().push((labels, value));
            }
        }
        Ok(page)
    }
}

/// A timestamp or an exemplar after the value is ignored.
fn sample(line: &str) -> Option<(String, Labels, f64)> {
    let mut rest = line;
    let mut name = if rest.starts_with('{') { None } else { Some(text(&mut rest)?) };
    let mut labels = Labels::new();
    if skip(&mut rest, '{') {
        while !skip(&mut rest, '}') {
            let key = text(&mut rest)?;
            if skip(&mut rest, '=') {
                let value = text(&mut rest)?;
                labels.extend((!value.is_empty()).then_some((key, value)));
            } else if name.replace(key).is_some() {
                return None;
            }
            skip(&mut rest, ',');
        }
    }
    Some((name?, labels, fast_float2::parse(rest.split_whitespace().next()?).ok()?))
}

fn skip(rest: &mut &str, symbol: char) -> bool {
    rest.trim_start().strip_prefix(symbol).map(|after| *rest = after).is_some()
}

/// A name, or anything in quotes.
fn text(rest: &mut &str) -> Option<String> {
    let all = rest.trim_start();
    let is_quoted = all.starts_with('"');
    let plain = || all.find(|letter: char| !letter.is_alphanumeric() && !"_:.".contains(letter));
    let (token, after) = all.split_at(if is_quoted { closed_length(all, '"') } else { plain()? });
    *rest = after;
    if is_quoted { Some(unquoted(token)) } else { Some(token.to_owned()).filter(|name| !name.is_empty()) }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn any_sample_reads_back_and_no_cut_line_panics() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let letters: Vec<char> = "\"\\{}=,# \nné1".chars().collect();
        for _ in 0..3_000 {
            let length = random.random_range(1..9);
            let text: String = (0..length).map(|_| letters[random.random_range(0..letters.len())]).collect();
            let written = text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            let value = [random.random::<f64>() * 1e9, -1e-9, f64::INFINITY][random.random_range(0..3)];
            let line = match random.random_range(0..3) {
                0 => format!("a:b{{x=\"{written}\"}} {value}"),
                1 => format!("a:b {{ x = \"{written}\", y=\"\", }} {value:e} 1700000000 # {{trace=\"1\"}} 2"),
                _ => format!("{{\"a:b\",\"x\"=\"{written}\"}}\t{value}\r"),
            };
            let page = Page::parse(&format!("# HELP a:b text\n\n{line}\n")).unwrap();
            assert_eq!(page.metrics["a:b"], [(Labels::from([("x".to_owned(), text)]), value)], "{line}");
            line.char_indices().for_each(|(end, _)| drop(Page::parse(&line[..end])));
        }
        assert_eq!(Page::parse("a 1\nb{c=\"d\" 2\n"), Err(2));
    }
}
