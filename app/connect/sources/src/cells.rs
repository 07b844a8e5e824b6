//! The value in one cell of a KPI table.

use shakedown_signals::Unit;

use crate::error::quoted;

/// What exporters and people write for "no value".
const MISSING: [&str; 12] = ["", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "no data"];
/// What stands between thousands, besides a point or a comma.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// A cell's value, NaN if it has none, and the unit written after it.
pub type Value = (f64, Option<Unit>);

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub fn boolean(cell: &str) -> Option<bool> {
    [false, true].into_iter().find(|&flag| cell.eq_ignore_ascii_case(if flag { "true" } else { "false" }))
}

/// Whether the cell holds a value in any spelling.
pub fn is_value(cell: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|mark| value(cell, Some(mark)).is_ok())
}

/// The decimal mark that a cell proves: `12,5` and `1.234.567` prove the comma, whereas `1,234` proves nothing.
pub fn proven_mark(cell: &str) -> Option<DecimalMark> {
    if !cell.contains(['.', ',']) {
        return None;
    }
    match (value(cell, Some(DecimalMark::Point)), value(cell, Some(DecimalMark::Comma))) {
        (Ok(_), Err(_)) => Some(DecimalMark::Point),
        (Err(_), Ok(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Reads a trimmed cell. `mark` is the one that the file uses, if any cell proves it.
pub fn value(cell: &str, mark: Option<DecimalMark>) -> Result<Value, String> {
    if mark != Some(DecimalMark::Comma)
        && let Ok(number) = cell.parse()
    {
        return Ok((number, None));
    }
    if is_missing(cell) {
        return Ok((f64::NAN, None));
    }
    if let Some(flag) = boolean(cell) {
        return Ok((f64::from(u8::from(flag)), None));
    }
    let digits_end = cell.rfind(|c: char| c.is_ascii_digit()).map_or(cell.len(), |last| last + 1);
    let (digits, symbol) = cell.split_at(digits_end);
    let unit = Unit::from_symbol(symbol.trim());
    let number = plain_digits(digits, mark).and_then(|digits| digits.parse::<f64>().ok());
    match number.filter(|_| symbol.is_empty() || unit.is_some()) {
        Some(_) if mark.is_none() && digits.contains(',') => Err(format!(
            "{} could be a decimal or have a thousands separator: save the file without thousands separators and \
             with decimal points",
            quoted(cell)
        )),
        Some(number) => Ok(unit.map_or((number, None), |(unit, factor)| (number * factor, Some(unit)))),
        None => Err(format!("{} is not a number", quoted(cell))),
    }
}

/// A number's text with a decimal point and no thousands separators; `None` if those do not stand by threes.
pub fn plain_digits(text: &str, mark: Option<DecimalMark>) -> Option<String> {
    let (decimal, thousands) = if mark == Some(DecimalMark::Comma) { (',', '.') } else { ('.', ',') };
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
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn a_cell_proves_its_mark_only_where_one_reading_fails() {
        let proven = ["12,5", "0,125", "1.234.567", "1,234.5", "1.5e3", "1,234", "1.234", "17", "a,b"].map(proven_mark);
        assert_eq!(proven, [Some(Comma), Some(Comma), Some(Comma), Some(Point), Some(Point), None, None, None, None]);
    }

    #[test]
    fn an_ambiguous_comma_is_refused_until_the_file_settles_it() {
        assert!(value("1,234", None).unwrap_err().contains("thousands separator"));
        assert_eq!([value("1,234", Some(Point)), value("1,234", Some(Comma))], [Ok((1234.0, None)), Ok((1.234, None))]);
    }

    #[test]
    fn a_unit_after_the_number_is_kept() {
        assert_eq!(value("−1.5 min", None), Ok((-90.0, Some(Unit::Seconds))));
        assert_eq!(value("12 apples", None), Err(r#""12 apples" is not a number"#.to_owned()));
    }
}
