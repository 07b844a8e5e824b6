//! A table's columns, and which of them tells the time.

use std::collections::HashMap;

use shakedown_signals::{Unit, names};

use crate::dates;
use crate::error::Problem;

const MOST_COLUMNS: usize = 200_000;

/// Words that make a name a time column's, best first.
const TIME_WORDS: [&str; 11] =
    ["timestamp", "datetime", "time", "date", "epoch", "ts", "t", "unixtime", "offset", "seconds", "second"];
/// Words that may stand beside them. Any other, as in `response_time`, makes the column a KPI.
const QUALIFIERS: [&str; 14] = [
    "stamp",
    "unix",
    "utc",
    "local",
    "iso",
    "simulation",
    "sim",
    "sample",
    "event",
    "elapsed",
    "relative",
    "rounded",
    "down",
    "in",
];

pub struct Heading {
    pub name: String,
    pub unit: Option<Unit>,
    /// Its first cells hold text, and no numbers.
    pub is_text: bool,
    /// Its first cells hold dates or times of day.
    pub is_dates: bool,
}

pub struct Header {
    pub columns: Vec<Heading>,
    /// None, one, or a date followed by its time of day.
    pub time: Vec<usize>,
}

impl Header {
    pub fn new(columns: Vec<Heading>, time_column: Option<&str>) -> Result<Self, Problem> {
        check_width(columns.len())?;
        let named = |name| names::find("column", name, columns.iter().map(|column| column.name.as_str()));
        let time = match time_column {
            Some(name) => vec![named(name).map_err(Problem::new)?],
            None => find_time(&columns),
        };
        Ok(Self { columns, time })
    }

    pub fn time_name(&self) -> &str {
        self.time.last().map_or("", |&position| &self.columns[position].name)
    }

    pub fn kpi_positions(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.columns.len())
            .filter(|position| !self.time.contains(position) && !self.columns[*position].name.is_empty())
    }

    pub fn check_distinct(&self, positions: &[usize]) -> Result<(), Problem> {
        let mut seen = HashMap::new();
        for &position in positions {
            let name = &self.columns[position].name;
            if let Some(first) = seen.insert(name, position) {
                let (first, second) = (first + 1, position + 1);
                return Err(Problem::new(format!("columns {first} and {second} are both named {name:?}: rename one")));
            }
        }
        Ok(())
    }
}

pub fn check_width(columns: usize) -> Result<(), Problem> {
    if columns > MOST_COLUMNS { Err(Problem::new("it has more than the limit of 200,000 columns")) } else { Ok(()) }
}

/// How well a name fits a time column, 0 being best; `None` if it does not.
pub fn time_rank(name: &str) -> Option<usize> {
    let words = names::words(name);
    let rank = |word: &String| TIME_WORDS.iter().position(|known| known == word);
    let unit = dates::stated_scale(name).map(|(word, _)| word);
    let fits = |word: &String| rank(word).is_some() || QUALIFIERS.contains(&word.as_str()) || unit == Some(word);
    words.iter().filter_map(rank).min().filter(|_| words.iter().all(fits))
}

fn find_time(columns: &[Heading]) -> Vec<usize> {
    let dated = |word: &str| columns.iter().position(|c| c.is_dates && c.name.eq_ignore_ascii_case(word));
    if let (Some(date), Some(time)) = (dated("date"), dated("time")) {
        return vec![date, time];
    }
    // This is the plainest form and the one that we write, and the KPIs after it may have any name.
    if columns.first().is_some_and(|column| column.name == "time") {
        return vec![0];
    }
    let ranked = columns.iter().enumerate().filter_map(|(position, column)| Some((time_rank(&column.name)?, position)));
    let by_name = ranked.min().map(|(_, position)| position);
    by_name.or_else(|| columns.iter().position(|column| column.is_dates)).into_iter().collect()
}
