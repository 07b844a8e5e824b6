//! A column of times: numbers in any usual unit, or dates in any usual spelling.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::tz::Offset;
use shakedown_signals::{Time, duration, names, scaled_decimal};

use crate::cells::{self, DecimalMark, plain_digits};
use crate::error::quoted;

/// Spellings of a date that is not ISO 8601. Only those with slashes or dashes can be mistaken for each other.
const DATES: [&str; 17] = [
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
    "%a, %d %b %Y",
    "%d/%b/%Y",
];
const CLOCKS: [&str; 7] =
    [" %H:%M:%S%.f", " %H:%M", "", " %I:%M:%S%.f %p", " %I:%M %p", " %H:%M:%S%.f %z", " %H:%M:%S%.f %:z"];
const HALF_DAY: i64 = 43_200_000_000_000;
const SCALES: [(&[&str], Scale); 6] = [
    (&["h", "hours"], (3_600, 9)),
    (&["min", "mins", "minutes"], (60, 9)),
    (&["s", "sec", "secs", "second", "seconds"], (1, 9)),
    (&["ms", "millis", "milliseconds"], (1, 6)),
    (&["us", "µs", "micros", "microseconds"], (1, 3)),
    (&["ns", "nano", "nanos", "nanoseconds"], (1, 0)),
];
pub const MISSING: &str = "the time is missing";

/// A unit of time in nanoseconds, as a factor and a power of ten.
type Scale = (i64, u32);

/// The position of the cell at fault, and what is wrong with it.
pub type BadCell = (usize, String);

/// Whether a cell holds a date or a time of day.
pub fn is_date(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit())
        && scaled_decimal(cell, 0).is_none()
        && (iso(cell).is_some() || time_of_day(cell).is_some() || DATES.iter().any(|date| spelt(cell, date).is_some()))
}

/// Reads the trimmed cells of the column `name`. Dates without a zone are UTC.
pub fn read_times(name: &str, cells: &[&str], mark: DecimalMark) -> Result<Vec<Time>, BadCell> {
    let Some(&first) = cells.first() else { return Ok(Vec::new()) };
    let number = |cell: &str, power| number(cell, power, mark);
    if stated_scale(name).is_none() && cells.iter().all(|cell| compact(cell).is_some()) {
        read_each(cells, compact)
    } else if let Some(size) = number(first, 0) {
        if matches!(mark, DecimalMark::Unproven { .. }) {
            let is_settled = |(row, cell): (usize, &&str)| match number(cell, 0) {
                Some(_) => cells::value(cell, mark).map(drop).map_err(|cause| (row, cause)),
                None => Ok(()),
            };
            cells.iter().enumerate().try_for_each(is_settled)?;
        }
        let (factor, power) = scale(name, size);
        let times = read_each(cells, |cell| number(cell, power as i32)?.checked_mul(factor))?;
        if stated_scale(name).is_none() && are_day_numbers(&times) {
            let fix = "format the column as dates before saving, or name it time_s if it does hold seconds";
            return Err((0, format!("{} looks like a spreadsheet's day number: {fix}", quoted(first))));
        }
        Ok(times)
    } else if iso(first).is_some() {
        // A spreadsheet goes on from 23:59 with 0:00, which ISO 8601 does not allow.
        read_each(cells, |cell| iso(cell).or_else(|| spelt(cell, DATES[0])))
    } else if time_of_day(first).is_some() {
        read_each(cells, time_of_day).map(carry_past_midnight)
    } else if duration::parse(first).is_ok() {
        read_each(cells, |cell| duration::parse(cell).ok().map(duration::nanos))
    } else {
        read_spelt(cells)
    }
}

/// A cell's number times ten to the `power`, without passing through a float.
pub fn number(cell: &str, power: i32, mark: DecimalMark) -> Option<i64> {
    match mark {
        DecimalMark::Comma => scaled_decimal(&plain_digits(cell, mark)?, power),
        _ => scaled_decimal(cell, power).or_else(|| scaled_decimal(&plain_digits(cell, mark)?, power)),
    }
}

/// Reads a column of whole numbers, in the memory that they take.
pub fn from_integers(name: &str, numbers: Vec<i64>) -> Result<Vec<Time>, BadCell> {
    if numbers.first().is_some_and(|first| compact(&first.to_string()).is_some()) {
        let cells: Vec<String> = numbers.iter().map(i64::to_string).collect();
        return read_times(name, &cells.iter().map(String::as_str).collect::<Vec<_>>(), DecimalMark::Point);
    }
    let (factor, power) = scale(name, numbers.first().copied().unwrap_or(0));
    let nanos = factor * 10_i64.pow(power);
    let largest = (i64::MAX / nanos).unsigned_abs();
    match numbers.iter().position(|number| number.unsigned_abs() > largest) {
        Some(row) => Err((row, format!("{} is too large for a time", numbers[row]))),
        None => Ok(numbers.into_iter().map(|number| Time::from_nanos(number * nanos)).collect()),
    }
}

/// The unit of the column's numbers: by its name, or by the size of Unix times.
pub fn scale(name: &str, first: i64) -> Scale {
    let by_size = match first.unsigned_abs() {
        ..100_000_000_000 => 9,
        100_000_000_000..100_000_000_000_000 => 6,
        100_000_000_000_000..100_000_000_000_000_000 => 3,
        _ => 0,
    };
    stated_scale(name).map_or((1, by_size), |(_, scale)| scale)
}

/// The word of a column's name that states a unit of time, and that unit.
pub fn stated_scale(name: &str) -> Option<(&'static str, Scale)> {
    // `time_min` may well be the least of some times.
    let states = |word: &str| word != "min" || name.contains(['(', '[']);
    names::words(name).iter().filter(|word| states(word)).find_map(|word| {
        SCALES.iter().find_map(|(words, scale)| Some((*words.iter().find(|known| *known == word)?, *scale)))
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
        (_, "") => (row, MISSING.to_owned()),
        (0, cell) => (row, format!("{} is not a time: write seconds, or dates like 2024-05-17 09:30:00", quoted(cell))),
        (_, cell) => (row, format!("{} is not a time like the first, {}", quoted(cell), quoted(cells[0]))),
    };
    let mut times = Vec::with_capacity(cells.len());
    for (row, cell) in cells.iter().enumerate() {
        times.push(Time::from_nanos(read(cell).ok_or_else(|| refuse(row))?));
    }
    Ok(times)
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

/// A date of this century in digits alone, as 20240517 or 20240517093000. No Unix time of a recording looks so.
fn compact(cell: &str) -> Option<i64> {
    let fits = matches!(cell.len(), 8 | 12 | 14) && cell.starts_with("20") && cell.bytes().all(|b| b.is_ascii_digit());
    fits.then(|| iso(&format!("{}T{:0<6}", &cell[..8], &cell[8..])))?
}

fn spelt(cell: &str, date: &str) -> Option<i64> {
    let (day, length) = strtime::BrokenDownTime::parse_prefix(date, cell).ok()?;
    let rest = cell[length..].trim_start_matches([',', 'T', ':', '@', ' ']);
    let rest = rest.trim_end_matches(" UTC").trim_end_matches(" GMT").replace(',', ".");
    let clock = CLOCKS.iter().find_map(|clock| strtime::parse(clock, &rest).ok())?;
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
        read_times(name, cells, DecimalMark::Point).map(|times| times.into_iter().map(Time::seconds).collect())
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
            "17.05.2024 09:30:00,000",
            "Fri, 17 May 2024 09:30:00 GMT",
            "May 17, 2024 @ 09:30:00.000",
            "17/May/2024:11:30:00 +0200",
            "202405170930",
            "20240517093000",
            "1715938200s",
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
        assert_eq!(read("Time [min]", &["0", "1.5"]), Ok(vec![0.0, 90.0]));
        assert_eq!(read("time", &["1970-01-01 23:59", "1970-01-02 0:00"]), Ok(vec![86_340.0, 86_400.0]));
        assert_eq!(read("time", &["23:59:50", "00:00:05"]), Ok(vec![86_390.0, 86_405.0]));
    }

    #[test]
    fn day_numbers_are_not_taken_for_seconds() {
        assert!(read("time", &["45429.3958333", "45429.3959491"]).unwrap_err().1.contains("day number"));
        assert!(read("time", &["45429.39", "45429.40"]).is_ok());
    }
}
