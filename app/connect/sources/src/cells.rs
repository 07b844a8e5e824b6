//! The value in one cell of a KPI table.

use std::net::Ipv4Addr;

use shakedown_signals::Unit;

use crate::error::quoted;

/// What exporters and people write for "no value".
const MISSING: [&str; 13] =
    ["", "-", "–", "—", "na", "n/a", "#n/a", "#div/0!", "nan", "null", "none", "undefined", "no data"];
/// Truth values. A spreadsheet saves them in its user's language.
const FLAGS: [[&str; 2]; 5] = [["false", "true"], ["no", "yes"], ["off", "on"], ["falsch", "wahr"], ["faux", "vrai"]];
/// What stands between thousands, besides a point or a comma.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
    /// No cell of the file proves either. A point is then decimal, unless it may also stand between thousands.
    Unproven {
        points_may_group: bool,
    },
}

/// A cell's value, NaN if it has none, and the unit written after it.
pub type Value = (f64, Option<Unit>);

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub fn boolean(cell: &str) -> Option<bool> {
    FLAGS.iter().find_map(|pair| pair.iter().position(|word| word.eq_ignore_ascii_case(cell))).map(|flag| flag == 1)
}

/// Whether the cell holds a value in any spelling.
pub fn is_value(cell: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|mark| with_mark(cell, mark).is_some())
}

/// The decimal mark that a cell proves: `12,5` and `1.234.567` prove the comma, whereas `1,234` proves nothing.
pub fn proven_mark(cell: &str) -> Option<DecimalMark> {
    if !cell.contains(['.', ',']) || cell.parse::<Ipv4Addr>().is_ok() {
        return None;
    }
    match (with_mark(cell, DecimalMark::Point), with_mark(cell, DecimalMark::Comma)) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Reads a trimmed cell of a file that uses `mark`.
pub fn value(cell: &str, mark: DecimalMark) -> Result<Value, String> {
    let in_doubt = match mark {
        DecimalMark::Unproven { points_may_group } => cell.contains(',') || points_may_group && cell.contains('.'),
        _ => false,
    };
    let cause = match with_mark(cell, mark) {
        Some(value) if !in_doubt => return Ok(value),
        Some(_) => {
            "could be a decimal or have a thousands separator: save the file with commas between the cells, decimal \
             points and no thousands separators"
        }
        None if is_value(cell) => "has another decimal mark than the cells before it: use one throughout",
        None => "is not a number",
    };
    Err(format!("{} {cause}", quoted(cell)))
}

fn with_mark(cell: &str, mark: DecimalMark) -> Option<Value> {
    if (mark != DecimalMark::Comma || !cell.contains('.'))
        && let Ok(number) = cell.parse()
    {
        return Some((number, None));
    }
    if is_missing(cell) {
        return Some((f64::NAN, None));
    }
    if let Some(flag) = boolean(cell) {
        return Some((f64::from(u8::from(flag)), None));
    }
    let (digits, symbol) = cell.split_at(cell.rfind(|c: char| c.is_ascii_digit())? + 1);
    let number: f64 = plain_digits(digits, mark)?.parse().ok()?;
    if symbol.is_empty() {
        return Some((number, None));
    }
    Unit::from_symbol(symbol.trim()).map(|(unit, factor)| (number * factor, Some(unit)))
}

/// A number's text with a decimal point and no thousands separators; `None` if those do not stand by threes.
pub fn plain_digits(text: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands) = if mark == DecimalMark::Comma { (',', '.') } else { ('.', ',') };
    let (sign, text) = text.strip_prefix(['-', '−']).map_or(("", text), |rest| ("-", rest));
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let mut groups = whole.split(|c| c == thousands || SPACERS.contains(&c));
    let mut plain = format!("{sign}{}", groups.next()?);
    let may_be_grouped = (1..=3).contains(&(plain.len() - sign.len())) && !whole.starts_with('0');
    for group in groups {
        if !may_be_grouped || group.len() != 3 || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        plain.push_str(group);
    }
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    Some(plain)
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point, Unproven};
    use super::*;

    #[test]
    fn a_cell_proves_its_mark_only_where_one_reading_fails() {
        let proven = ["12,5", "0,125", "1.234.567", "1,234.5", "1.5e3", "1,234", "1.234", "17", "a,b"].map(proven_mark);
        assert_eq!(proven, [Some(Comma), Some(Comma), Some(Comma), Some(Point), Some(Point), None, None, None, None]);
    }

    #[test]
    fn an_address_is_no_proof_of_thousands() {
        assert_eq!(proven_mark("192.168.100.101"), None);
    }

    #[test]
    fn an_ambiguous_mark_is_refused_until_the_file_settles_it() {
        let unproven = |cell, points_may_group| value(cell, Unproven { points_may_group });
        assert!(unproven("1,234", false).unwrap_err().contains("thousands separator"));
        assert!(unproven("1.234", true).unwrap_err().contains("thousands separator"));
        assert_eq!(unproven("1.234", false), Ok((1.234, None)));
        assert_eq!([value("1,234", Point), value("1,234", Comma)], [Ok((1234.0, None)), Ok((1.234, None))]);
    }

    #[test]
    fn a_unit_after_the_number_is_kept() {
        assert_eq!(value("−1.5 min", Point), Ok((-90.0, Some(Unit::Seconds))));
        assert_eq!(value("12 apples", Point), Err(r#""12 apples" is not a number"#.to_owned()));
    }
}
