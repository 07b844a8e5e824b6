//! Writes tables of KPIs and lists of runs, in the forms that this crate reads.

use std::fmt::Write as _;
use std::io::{self, Write};

use shakedown_signals::{Recording, Time, Times, Unit};

use crate::{ListedRun, formulas, run_list};

/// Writes the KPIs as CSV: `time` in exact seconds, then a column per series, with a row for each time that any has.
///
/// A cell is empty where its series has no value. A name that a spreadsheet would run as a formula gets an apostrophe
/// before it, which [`Table`](crate::Table) takes off again. Where the names do not tell the units, a row of units
/// follows the header. Events, logs and spans are not written.
pub fn write_csv(recording: &Recording, output: impl Write) -> io::Result<()> {
    let mut table = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output);
    let mut write = || {
        table.write_field("time")?;
        recording.series.iter().try_for_each(|series| table.write_field(&*formulas::guard(series.name())))?;
        table.write_record(None::<&str>)?;
        if recording.series.iter().any(|it| it.unit().is_some_and(|unit| Unit::from_name(it.name()) != Some(unit))) {
            let units = recording.series.iter().map(|series| series.unit().map_or("", Unit::label));
            table.write_record([Unit::Seconds.label()].into_iter().chain(units))?;
        }
        let mut columns: Vec<_> =
            recording.series.iter().map(|series| series.times().iter().zip(series.values()).peekable()).collect();
        let mut cell = String::new();
        for time in all_times(recording).iter() {
            table.write_field(seconds(*time))?;
            for column in &mut columns {
                cell.clear();
                if let Some((_, value)) = column.next_if(|&(at, _)| at == time).filter(|(_, value)| !value.is_nan()) {
                    write!(cell, "{value}").map_err(io::Error::other)?;
                }
                table.write_field(&cell)?;
            }
            table.write_record(None::<&str>)?;
        }
        Ok::<_, csv::Error>(())
    };
    write().map_err(with_its_kind)?;
    table.flush()
}

/// Writes a list of runs, whose paths must be relative to where the list is kept.
pub fn write_run_list(runs: &[ListedRun], output: impl Write) -> io::Result<()> {
    let mut list = csv::Writer::from_writer(output);
    list.write_record(run_list::COLUMNS).map_err(with_its_kind)?;
    for ListedRun { path, side, fault } in runs {
        let (name, start, end) = fault.as_ref().map_or_else(Default::default, |(name, held)| {
            (formulas::guard(name), seconds(held.start), seconds(held.end))
        });
        list.write_record([&*path.to_string_lossy(), side.word(), &name, &start, &end]).map_err(with_its_kind)?;
    }
    list.flush()
}

/// Callers tell a closed pipe from a full disk by the error's kind.
fn with_its_kind(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => io::Error::other(error),
    }
}

fn all_times(recording: &Recording) -> Times {
    let mut clocks: Vec<&Times> = recording.series.iter().map(|series| series.times()).collect();
    clocks.dedup();
    Times::from_unordered(clocks.into_iter().flat_map(|times| times.iter().copied()).collect())
}

fn seconds(time: Time) -> String {
    let (sign, nanos) = (if time < Time::ZERO { "-" } else { "" }, time.nanos().unsigned_abs());
    let digits = format!("{sign}{}.{:09}", nanos / 1_000_000_000, nanos % 1_000_000_000);
    digits.trim_end_matches('0').trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use shakedown_definitions::Side;
    use shakedown_signals::{Interval, Series};

    use super::*;
    use crate::{Table, TableOptions};

    fn written(series: Vec<Series>) -> String {
        let mut bytes = Vec::new();
        write_csv(&Recording::of_series(series), &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    fn read(text: &str) -> Vec<Series> {
        let table = Table::from_bytes("export.csv", text.into(), &TableOptions::default());
        table.and_then(Table::read_all).unwrap().recording.series
    }

    fn millis(times: &[i64]) -> Times {
        Times::new(times.iter().map(|millis| Time::from_nanos(millis * 1_000_000)).collect()).unwrap()
    }

    #[test]
    fn series_on_different_clocks_share_the_rows() {
        let a = Series::new("a", millis(&[-500, 0, 10_000]), vec![1.0, f64::NAN, 2.5]).unwrap();
        let b = Series::new("=b,c", millis(&[0, 1_250]), vec![-3.0, 4.0]).unwrap();
        assert_eq!(written(vec![a, b]), "time,a,\"'=b,c\"\n-0.5,1,\n0,,-3\n1.25,,4\n10,2.5,\n");
    }

    #[test]
    fn awkward_names_stay_text_and_read_back() {
        let names =
            ["=1+1", "+a", "-a", "@a", "\t=a", "'=a", "''=a", "'a", "timestamp", "time", "a;b", "a \"b\"", "500"];
        let series = names.map(|name| Series::from_fn(name, millis(&[0, 1]), |time| time.seconds())).to_vec();
        let text = written(series.clone());
        let header = csv::Reader::from_reader(text.as_bytes()).headers().unwrap().clone();
        assert!(!header.iter().any(|cell| cell.starts_with(['=', '+', '-', '@', '\t'])), "{text}");
        assert_eq!(read(&text), series);
    }

    #[test]
    fn every_unit_reads_back() {
        for unit in Unit::ALL {
            let series = [("a", Some(unit)), ("b", None)]
                .map(|(name, unit)| Series::from_fn(name, millis(&[0, 500]), |time| time.seconds()).with_unit(unit));
            assert_eq!(read(&written(series.to_vec())), series, "{unit:?}");
        }
    }

    #[test]
    fn a_list_of_runs_reads_back() {
        let folder = tempfile::tempdir().unwrap();
        let held = Interval { start: Time::from_nanos(1_500_000_000), end: Time::from_secs(9) };
        let runs = [("a.csv", Some(("=cpu, \"hot\"".to_owned(), held))), ("b.csv", None)]
            .map(|(file, fault)| ListedRun { path: file.into(), side: Side::Candidate, fault });
        let list = folder.path().join("runs.csv");
        write_run_list(&runs, std::fs::File::create(&list).unwrap()).unwrap();
        let beside_the_list = runs.map(|run| ListedRun { path: folder.path().join(run.path), ..run });
        assert_eq!(crate::read_run_list(&list).unwrap(), beside_the_list);
    }

    #[test]
    fn random_times_and_values_read_back_exactly() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(4);
        for _ in 0..200 {
            let (rows, shift) = (random.random_range(1..150), random.random_range(1..40));
            let times = (0..rows).map(|_| Time::from_nanos(random.random::<i64>() >> shift));
            let times = Times::from_unordered(times.collect());
            let mut value = |_: &Time| match random.random_range(0..20) {
                0 => f64::NAN,
                1 => f64::NEG_INFINITY,
                _ => (random.random::<f64>() - 0.5) * 10_f64.powi(random.random_range(-30..30)),
            };
            let series = ["a", "b"].map(|name| Series::from_fn(name, times.clone(), &mut value)).to_vec();
            assert_eq!(read(&written(series.clone())), series);
        }
    }

    #[test]
    fn a_failure_to_write_keeps_its_kind() {
        let long = Series::from_fn("a", millis(&(0..20_000).collect::<Vec<_>>()), |_| 1.0);
        let error = write_csv(&Recording::of_series(vec![long]), [0_u8; 10].as_mut_slice()).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::WriteZero);
    }
}
