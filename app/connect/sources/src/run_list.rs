//! The list of runs that a comparison takes: `file,version,fault,fault_start,fault_end`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use shakedown_definitions::Side;
use shakedown_signals::{Interval, names};

use crate::dates::read_times;
use crate::delimited::{Delimited, Row};
use crate::error::{Problem, quoted};
use crate::{ReadError, file, formulas};

pub(crate) const COLUMNS: [&str; 5] = ["file", "version", "fault", "fault_start", "fault_end"];
const MOST_RUNS: usize = 100_000;

/// One row of the list.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedRun {
    /// The run's KPI table.
    pub path: PathBuf,
    /// The version that ran.
    pub side: Side,
    /// The fault's name and when it held; `None` for a run without one.
    pub fault: Option<(String, Interval)>,
}

/// Reads a list of runs. Its paths are relative to the list itself.
pub fn read_run_list(path: &Path) -> Result<Vec<ListedRun>, ReadError> {
    let read = || parse(&Delimited::new(file::into_text(file::read_bytes(path)?))?, path.parent().unwrap_or(path));
    read().map_err(|problem| problem.in_file(path))
}

/// Whether the file is meant as a list of runs, and not as a table of KPIs: it has a column `file` and one `version`.
pub fn is_run_list(path: &Path) -> bool {
    let is_header = |row: &Row| positions(row)[..2].iter().all(Option::is_some);
    let text = file::read_bytes(path).and_then(|bytes| Delimited::new(file::into_text(bytes)));
    text.is_ok_and(|text| text.sample().iter().any(is_header))
}

fn positions(row: &Row) -> [Option<usize>; 5] {
    COLUMNS.map(|name| row.cells().position(|cell| names::words(cell).join("_") == name))
}

fn parse(text: &Delimited, folder: &Path) -> Result<Vec<ListedRun>, Problem> {
    let (header, columns) = find_header(text)?;
    let rows: Vec<Row> = text.rows_from(header.end).filter(|row| !row.is_filler()).take(MOST_RUNS + 1).collect();
    if rows.is_empty() || rows.len() > MOST_RUNS {
        return Err(Problem::new("it must list from 1 to 100,000 runs, one a row"));
    }
    rows.iter().try_for_each(|row| text.check_quotes(row))?;
    let [file, version, fault, start, end] = columns;
    let refuse = |row: &Row, cause: String| Problem::at(text.line_at(row.start), cause);
    let is_faulty = |row: &&Row| [fault, start, end].iter().any(|&column| !row.cell(column).is_empty());
    let faulty: Vec<&Row> = rows.iter().filter(is_faulty).collect();
    let cells: Vec<&str> = faulty.iter().flat_map(|row| [row.cell(start), row.cell(end)]).collect();
    let times = read_times("", &cells, text.decimal_mark(rows.iter()))
        .map_err(|(cell, cause)| refuse(faulty[cell / 2], format!("{}: {cause}", COLUMNS[3 + cell % 2])))?;
    let mut intervals = times.chunks(2).map(|pair| Interval { start: pair[0], end: pair[1] });

    let mut spellings = BTreeMap::new();
    let mut listed = BTreeMap::new();
    let mut runs = Vec::with_capacity(rows.len());
    for row in &rows {
        let side = side_of(row.cell(version))
            .ok_or_else(|| format!("version {} must be baseline or candidate", quoted(row.cell(version))));
        let held = is_faulty(&row).then(|| intervals.next()).flatten();
        // Blanks that look alike must not make two faults of one.
        let name = formulas::unguard(row.cell(fault)).split_whitespace().collect::<Vec<_>>().join(" ");
        let checked = side.and_then(|side| match held {
            _ if row.cell(file).is_empty() => Err("the file is missing".to_owned()),
            Some(_) if name.is_empty() => Err("the fault has times but no name".to_owned()),
            Some(held) if held.end <= held.start => Err("fault_end must be later than fault_start".to_owned()),
            _ => Ok(side),
        });
        let side = checked.map_err(|cause| refuse(row, cause))?;
        let path = folder.join(row.cell(file).replace('\\', "/"));
        // A run that counts twice makes the repeats look more alike than they are.
        if let Some(first) = listed.insert((path.clone(), side, name.to_lowercase(), held.map(|held| held.start)), row)
        {
            return Err(refuse(row, format!("this run is already listed in line {}", text.line_at(first.start))));
        }
        let name = spellings.entry(name.to_lowercase()).or_insert(name);
        runs.push(ListedRun { path, side, fault: held.map(|held| (name.clone(), held)) });
    }
    Ok(runs)
}

fn find_header(text: &Delimited) -> Result<(Row, [usize; 5]), Problem> {
    let expected = format!("a list of runs starts with the header {}", COLUMNS.join(","));
    let header = text.sample().into_iter().rev().max_by_key(|row| positions(row).iter().flatten().count());
    let header = header.ok_or_else(|| Problem::new(format!("it is empty; {expected}")))?;
    let mut columns = [0; 5];
    for ((column, position), name) in columns.iter_mut().zip(positions(&header)).zip(COLUMNS) {
        let missing = || Problem::at(text.line_at(header.start), format!("there is no column {name:?}; {expected}"));
        *column = position.ok_or_else(missing)?;
    }
    Ok((header, columns))
}

fn side_of(cell: &str) -> Option<Side> {
    match cell.to_lowercase().as_str() {
        "baseline" | "old" | "before" => Some(Side::Baseline),
        "candidate" | "new" | "after" => Some(Side::Candidate),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<ListedRun>, Problem> {
        parse(&Delimited::new(text.to_owned())?, Path::new("runs"))
    }

    const HEADER: &str = "file,version,fault,fault_start,fault_end\n";

    #[test]
    fn a_list_from_a_spreadsheet_equals_a_clean_one() {
        let clean =
            read(&format!("{HEADER}a/1.csv,baseline,cpu,60,90.5\nb.csv,candidate,cpu,60,90\nc.csv,baseline,,,"));
        let saved = "Runs;;;;\r\n\r\nVersion;File;Fault;Fault Start;Fault End\r\nBaseline;a\\1.csv;cpu;60;90,5\r\n\
                     ;;;;\r\nCANDIDATE; b.csv;CPU;60;90\r\nbaseline;c.csv\r\n";
        assert_eq!(read(saved), clean);
        assert_eq!(clean.unwrap()[2], ListedRun { path: "runs/c.csv".into(), side: Side::Baseline, fault: None });
    }

    #[test]
    fn a_bad_row_is_named_by_its_line() {
        for (row, cause) in [
            ("b.csv,v2,cpu,1,2", r#"version "v2" must be baseline or candidate"#),
            ("b.csv,baseline,cpu,1,", "fault_end: the time is missing"),
            ("b.csv,baseline,\"cpu,1,2\nc.csv,baseline,cpu,1,2", "a quote is opened and never closed"),
            ("b.csv,baseline,cpu,2,1", "fault_end must be later than fault_start"),
            ("a.csv,baseline,cpu,1,2", "this run is already listed in line 2"),
        ] {
            assert_eq!(read(&format!("{HEADER}a.csv,baseline,cpu,1,2\n\n{row}")), Err(Problem::at(4, cause)));
        }
    }
}
