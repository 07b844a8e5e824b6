//! KPI tables: one time column, then one column per KPI.
//!
//! A table is opened first, which tells the names of its KPIs, so that only the columns in use are read.

mod frame;
mod header;
mod layout;
mod order;
mod panics;
mod parquet;
mod tidy;
mod untidy;

use std::path::{Path, PathBuf};
use std::time::Duration;

use shakedown_signals::{Recording, Series, Time, Unit, duration, text};

use self::header::Header;
use self::layout::Layout;
use crate::delimited::Delimited;
use crate::error::Problem;
use crate::{ReadError, file};

/// Parquet and short rows pack well, so a file's size does not bound the memory that its values take.
const MOST_VALUES: usize = 500_000_000;

/// What the user can say about a table that the file does not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableOptions {
    /// The time column, where its name does not give it away.
    pub time_column: Option<String>,
    /// The time between rows of a table that has no time column; one second if not given.
    pub step: Option<Duration>,
}

/// A table's content.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The KPIs, logs or spans that were read.
    pub recording: Recording,
    /// What was assumed, reordered or left out, for the user to see.
    pub notes: Vec<String>,
}

/// A CSV, TSV or Parquet file whose header is known. Any of them may be gzipped.
pub struct Table {
    path: PathBuf,
    step: Option<Duration>,
    header: Header,
    body: Body,
}

enum Body {
    Text(Delimited, Layout),
    Parquet(Vec<u8>),
}

/// Columns as they stand in the file, before they are put in time order.
#[derive(Default)]
struct Columns {
    /// `None` without a time column.
    times: Option<Vec<Time>>,
    rows: usize,
    kpis: Vec<Column>,
    /// The columns that turned out to hold text alone, each with the error for a caller who asked for it by name.
    texts: Vec<(usize, Problem)>,
    notes: Vec<String>,
}

struct Column {
    /// The position in the header.
    position: usize,
    unit: Option<Unit>,
    values: Vec<f64>,
}

impl Column {
    fn new(header: &Header, position: usize, rows: usize) -> Self {
        Self { position, unit: header.columns[position].unit, values: Vec::with_capacity(rows) }
    }
}

impl Table {
    /// Opens a table and finds its header and time column.
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self, ReadError> {
        Self::new(path, file::read_bytes(path), options)
    }

    /// Opens a table from the `bytes` of a file, such as an upload. Errors call it `name`.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, options: &TableOptions) -> Result<Self, ReadError> {
        Self::new(Path::new(name), file::unpack(bytes), options)
    }

    fn new(path: &Path, bytes: Result<Vec<u8>, Problem>, options: &TableOptions) -> Result<Self, ReadError> {
        let open = || {
            let bytes = bytes?;
            let time_column = options.time_column.as_deref();
            if bytes.starts_with(b"PAR1") {
                return Ok((parquet::header(&bytes, time_column)?, Body::Parquet(bytes)));
            }
            let text = Delimited::new(file::into_text(bytes))?;
            let (header, layout) = layout::survey(&text, time_column)?;
            Ok((header, Body::Text(text, layout)))
        };
        let (header, body) = open().map_err(|problem: Problem| problem.in_file(path))?;
        Ok(Self { path: path.to_owned(), step: options.step, header, body })
    }

    /// The names of the columns besides the time.
    pub fn kpis(&self) -> impl Iterator<Item = &str> + Clone {
        self.header.kpi_positions().map(|position| self.header.columns[position].name.as_str())
    }

    /// Reads every column that holds numbers.
    pub fn read_all(self) -> Result<Loaded, ReadError> {
        let (mut labels, numeric): (Vec<usize>, Vec<usize>) =
            self.header.kpi_positions().partition(|&position| self.header.columns[position].is_text);
        self.read_positions(&numeric, |header, columns| {
            if columns.kpis.is_empty() {
                return Err(Problem::new("no column besides the time holds numbers"));
            }
            labels.extend(columns.texts.iter().map(|(position, _)| position));
            if !labels.is_empty() {
                let names = labels.iter().map(|&position| &header.columns[position].name);
                columns.notes.push(format!("Columns without plain numbers are left out: {}.", text::list(names, 5)));
            }
            Ok(())
        })
    }

    /// Reads the columns that are `wanted`, by their names in [`Table::kpis`].
    pub fn read(self, wanted: impl Fn(&str) -> bool) -> Result<Loaded, ReadError> {
        let is_wanted = |&position: &usize| wanted(&self.header.columns[position].name);
        let positions: Vec<usize> = self.header.kpi_positions().filter(is_wanted).collect();
        self.read_positions(&positions, |_, columns| columns.texts.pop().map_or(Ok(()), |(_, problem)| Err(problem)))
    }

    /// `settle_texts` decides what becomes of the columns that hold no numbers.
    fn read_positions(
        self,
        positions: &[usize],
        settle_texts: impl FnOnce(&Header, &mut Columns) -> Result<(), Problem>,
    ) -> Result<Loaded, ReadError> {
        let Self { path, step, header, body } = self;
        let read = || {
            header.check_distinct(positions)?;
            let mut columns = match body {
                Body::Parquet(bytes) => parquet::read(&bytes, &header, positions)?,
                Body::Text(text, layout) => match tidy::read(&text, &layout, &header, positions) {
                    Some(columns) => columns,
                    None => untidy::read(&text, &layout, &header, positions)?,
                },
            };
            settle_texts(&header, &mut columns)?;
            assemble(columns, &header, step)
        };
        read().map_err(|problem| problem.in_file(&path))
    }
}

fn check_size(rows: usize, columns: usize) -> Result<(), Problem> {
    if rows.saturating_mul(columns.max(1)) > MOST_VALUES {
        return Err(Problem::new("it holds more than the limit of 500 million values: split it, or export fewer KPIs"));
    }
    Ok(())
}

fn assemble(columns: Columns, header: &Header, step: Option<Duration>) -> Result<Loaded, Problem> {
    let Columns { times, rows, mut kpis, mut notes, .. } = columns;
    if rows == 0 {
        return Err(Problem::new("it has a header but no rows"));
    }
    if times.is_some() && step.is_some() {
        notes
            .push(format!("The rows are not placed by the step, as column {:?} tells their time.", header.time_name()));
    }
    let times = times.unwrap_or_else(|| {
        let step = step.unwrap_or(Duration::from_secs(1));
        notes.push(format!("There is no time column, so the rows are taken to be {} apart.", duration::format(step)));
        std::iter::successors(Some(Time::ZERO), |&time| Some(time + step)).take(rows).collect()
    });
    let times = order::put_in_order(times, &mut kpis, &mut notes)?;
    let series = kpis.into_iter().map(|Column { position, unit, values }| {
        let series = Series::new(&header.columns[position].name, times.clone(), values).map_err(Problem::new)?;
        Ok(series.with_unit(unit))
    });
    Ok(Loaded { recording: Recording::of_series(series.collect::<Result<_, _>>()?), notes })
}

#[cfg(test)]
mod tests;
