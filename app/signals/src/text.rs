//! Numbers and lists as they are shown to people.

use crate::Unit;

/// A number with three significant digits, and all its whole digits up to a billion.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if value.is_nan() {
        "no data".to_owned()
    } else if size == 0.0 || size.is_infinite() {
        (value + 0.0).to_string()
    } else if !(1e-4..1e9).contains(&size) {
        format!("{value:.2e}")
    } else {
        let decimals = (2 - size.log10().floor() as i32).max(0) as usize;
        let digits = format!("{value:.decimals$}");
        if decimals == 0 { digits } else { digits.trim_end_matches('0').trim_end_matches('.').to_owned() }
    }
}

/// A value with its unit; a share is shown in percent.
pub fn quantity(value: f64, unit: Option<Unit>) -> String {
    match unit.filter(|_| !value.is_nan()) {
        None => number(value),
        Some(Unit::Share) => format!("{}%", number(value * 100.0)),
        Some(unit @ (Unit::Percent | Unit::PerSecond)) => format!("{}{}", number(value), unit.label()),
        Some(unit) => format!("{} {}", number(value), unit.label()),
    }
}

/// A count with its noun, which takes an `s` unless there is one: "1 run", "1,200 runs".
pub fn count(amount: usize, noun: &str) -> String {
    let mut digits = amount.to_string();
    for comma in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(comma, ',');
    }
    format!("{digits} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// "a, b and c", or "a, b and 7 more" past `most` items.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, before)) if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        _ => shown.concat(),
    }
}

/// "a, b or c".
pub fn alternatives(items: &[&str]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// The text with its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits() {
        let shown = [0.012345, 1.5, 940.4, 12345.6, 100.0, -0.0, 2.5e-7, f64::NAN].map(number);
        assert_eq!(shown, ["0.0123", "1.5", "940", "12346", "100", "0", "2.50e-7", "no data"]);
        assert_eq!(quantity(0.125, Some(Unit::Share)), "12.5%");
    }

    #[test]
    fn counts_and_lists_read_as_prose() {
        assert_eq!([1, 999, 1_234_567].map(|n| count(n, "run")), ["1 run", "999 runs", "1,234,567 runs"]);
        assert_eq!([list(["a"], 2), list(["a", "b"], 2), list(["a", "b", "c"], 1)], ["a", "a and b", "a and 2 more"]);
    }
}
