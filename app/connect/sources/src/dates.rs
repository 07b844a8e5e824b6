//! A column of times: numbers in any usual unit, or dates in any usual spelling.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::tz::Offset;
use shakedown_signals::{Time, names, scaled_decimal};

use crate::cells::{DecimalMark, plain_digits};
use crate::error::quoted;

/// Spellings of a date that is not ISO 8601. Only those with slashes or dashes can be mistaken for each other.
const DATES: [&str; 15] = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
const CLOCKS: [&str; 7] =
    [" %H:%M:%S%.f", " %H:%M", "", " %I:%M:%S%.f %p", " %I:%M %p", " %H:%M:%S%.f %z", " %H:%M:%S%.f %:z"];
const HALF_DAY: i64 = 43_200_000_000_000;

/// The position of the cell at fault, and what is wrong with it.
pub type BadCell = (usize, String);

/// Whether a cell holds a date or a time of day.
pub fn is_date(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit())
        && scaled_decimal(cell, 0).is_none()
        && (iso(cell).is_some() || time_of_day(cell).is_some() || DATES.iter().any(|date| spelt(cell, date).is_some()))
}

/// Reads the trimmed cells of the column `name`. Dates without a zone are UTC.
pub fn read_times(name: &str, cells: &[&str], mark: Option<DecimalMark>) -> Result<Vec<Time>, BadCell> {
    let Some(&first) = cells.first() else { return Ok(Vec::new()) };
    let number = |cell: &str, power| match mark {
        Some(DecimalMark::Comma) => scaled_decimal(&plain_digits(cell, mark)?, power),
        _ => scaled_decimal(cell, power).or_else(|| scaled_decimal(&plain_digits(cell, mark)?, power)),
    };
    if let Some(size) = number(first, 0) {
        let power = nanos_power(name, size);
        let times = read_each(cells, |cell| number(cell, power as i32))?;
        if stated_power(name).is_none() && are_day_numbers(&times) {
            let fix = "format the column as dates before saving, or name it time_s if it does hold seconds";
            return Err((0, format!("{} looks like a spreadsheet's day number: {fix}", quoted(first))));
        }
        Ok(times)
    } else if iso(first).is_some() {
        read_each(cells, iso)
    } else if time_of_day(first).is_some() {
        read_each(cells, time_of_day).map(carry_past_midnight)
    } else {
        read_spelt(cells)
    }
}

/// Reads a column of whole numbers, given in pieces; `None` if one is too large.
pub fn from_integers(name: &str, pieces: &[&[i64]]) -> Option<Vec<Time>> {
    let scale = 10_i64.pow(nanos_power(name, pieces.iter().find_map(|piece| piece.first().copied()).unwrap_or(0)));
    let mut times = Vec::with_capacity(pieces.iter().map(|piece| piece.len()).sum());
    let mut fits = true;
    for piece in pieces {
        times.extend(piece.iter().map(|number| {
            let (nanos, overflowed) = number.overflowing_mul(scale);
            fits &= !overflowed;
            Time::from_nanos(nanos)
        }));
    }
    fits.then_some(times)
}

/// The power of ten that turns the column's numbers into nanoseconds: by its name, or by the size of Unix times.
fn nanos_power(name: &str, first: i64) -> u32 {
    stated_power(name).unwrap_or(match first.unsigned_abs() {
        ..100_000_000_000 => 9,
        100_000_000_000..100_000_000_000_000 => 6,
        100_000_000_000_000..100_000_000_000_000_000 => 3,
        _ => 0,
    })
}

pub fn stated_power(name: &str) -> Option<u32> {
    names::words(name).iter().find_map(|word| match word.as_str() {
        "s" | "sec" | "secs" | "second" | "seconds" => Some(9),
        "ms" | "millis" | "milliseconds" => Some(6),
        "us" | "µs" | "micros" | "microseconds" => Some(3),
        "ns" | "nanos" | "nanoseconds" => Some(0),
        _ => None,
    })
}

/// Spreadsheets count days from 1900, so this century's samples are long fractions close together near 45,000.
fn are_day_numbers(times: &[Time]) -> bool {
    let (century, close) = (36_526.0..73_050.0, 0.05);
    times.iter().all(|time| century.contains(&time.seconds()))
        && times.iter().any(|time| time.nanos() % 100_000 != 0)
        && times.array_windows().any(|[earlier, later]| later.seconds_since(*earlier).abs() < close)
}

fn read_each(cells: &[&str], read: impl Fn(&str) -> Option<i64>) -> Result<Vec<Time>, BadCell> {
    let refuse = |row: usize| match (row, cells[row]) {
        (_, "") => (row, "the time is missing".to_owned()),
        (0, cell) => (row, format!("{} is not a time: write seconds, or dates like 2024-05-17 09:30:00", quoted(cell))),
        (_, cell) => (row, format!("{} is not a time like the first, {}", quoted(cell), quoted(cells[0]))),
    };
    cells.iter().enumerate().map(|(row, cell)| read(cell).map(Time::from_nanos).ok_or_else(|| refuse(row))).collect()
}

/// Tries each spelling on the whole column, since only some of its dates may tell day from month.
fn read_spelt(cells: &[&str]) -> Result<Vec<Time>, BadCell> {
    let readings = DATES.iter().map(|date| read_each(cells, |cell| spelt(cell, date)));
    let (mut good, bad): (Vec<_>, Vec<_>) = readings.partition(Result::is_ok);
    if let [Ok(one), Ok(other), ..] = good.as_slice()
        && let Some(row) = one.iter().zip(other).position(|(a, b)| a != b)
    {
        let fix = "save the dates year first, like 2024-05-17";
        return Err((row, format!("{} could have the day or the month first: {fix}", quoted(cells[row]))));
    }
    // Of the spellings that fail, the one that gets furthest is the one that was meant.
    let furthest = bad.into_iter().max_by_key(|reading| reading.as_ref().err().map(|(row, _)| *row));
    good.pop().or(furthest).unwrap_or(Ok(Vec::new()))
}

fn nanos(moment: Timestamp) -> Option<i64> {
    i64::try_from(moment.as_nanosecond()).ok()
}

fn iso(cell: &str) -> Option<i64> {
    let cell = cell.strip_suffix(" UTC").unwrap_or(cell);
    if cell.get("2024-05-17".len()..)?.contains(['Z', 'z', '+', '-']) {
        nanos(cell.parse().ok()?)
    } else {
        nanos(Offset::UTC.to_timestamp(cell.parse::<DateTime>().ok()?).ok()?)
    }
}

fn spelt(cell: &str, date: &str) -> Option<i64> {
    let (day, length) = strtime::BrokenDownTime::parse_prefix(date, cell).ok()?;
    let rest = cell[length..].trim_start_matches([',', 'T']).trim_end_matches(" UTC");
    let clock = CLOCKS.iter().find_map(|clock| strtime::parse(clock, rest).ok())?;
    let moment = day.to_date().ok()?.to_datetime(clock.to_time().ok()?);
    nanos(clock.offset().unwrap_or(Offset::UTC).to_timestamp(moment).ok()?)
}

fn time_of_day(cell: &str) -> Option<i64> {
    cell.contains(':').then(|| spelt(&format!("1970-01-01 {cell}"), DATES[0]))?
}

fn carry_past_midnight(mut times: Vec<Time>) -> Vec<Time> {
    for row in 1..times.len() {
        let days_behind = (times[row - 1].nanos() - times[row].nanos() + HALF_DAY).div_euclid(2 * HALF_DAY);
        times[row] = Time::from_nanos(times[row].nanos().saturating_add(days_behind.saturating_mul(2 * HALF_DAY)));
    }
    times
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, cells: &[&str]) -> Result<Vec<f64>, BadCell> {
        read_times(name, cells, None).map(|times| times.into_iter().map(Time::seconds).collect())
    }

    #[test]
    fn every_spelling_of_a_moment_reads_alike() {
        for cell in [
            "1715938200",
            "1715938200000",
            "1.7159382e18",
            "2024-05-17T09:30:00Z",
            "2024-05-17 11:30:00+02:00",
            "2024-05-17 09:30:00 +0000 UTC",
            "2024-05-17 9:30",
            "17/05/2024 09:30:00",
            "5/17/24 9:30 AM",
            "5/17/2024, 9:30:00 AM",
            "17.05.2024 09:30:00.000",
            "2024/05/17 09:30:00",
            "17 May 2024 09:30:00",
        ] {
            assert_eq!(read("time", &[cell]), Ok(vec![1_715_938_200.0]), "{cell}");
        }
    }

    #[test]
    fn one_telling_date_settles_the_order_of_all() {
        assert!(read("time", &["01/02/2024 10:00"]).unwrap_err().1.contains("day or the month first"));
        let times = read("time", &["12/02/2024 10:00", "13/02/2024 10:00"]).unwrap();
        assert_eq!(times[1] - times[0], 86_400.0);
    }

    #[test]
    fn the_name_gives_the_unit_and_clock_times_pass_midnight() {
        assert_eq!(read("Time (ms)", &["0", "250"]), Ok(vec![0.0, 0.25]));
        assert_eq!(read("time", &["23:59:50", "00:00:05"]), Ok(vec![86_390.0, 86_405.0]));
    }

    #[test]
    fn day_numbers_are_not_taken_for_seconds() {
        assert!(read("time", &["45429.3958333", "45429.3959491"]).unwrap_err().1.contains("day number"));
        assert!(read("time", &["45429.39", "45429.40"]).is_ok());
    }
}
