//! Moves a packed recording to and from its tables.

use std::time::Duration;

use rusqlite::Connection;
use shakedown_signals::{Event, Interval, Resolution, duration};

use super::Packed;
use super::records::PackedRecords;
use super::series::PackedSeries;
use crate::columns::{Word, now, rows, time, word};
use crate::{Cause, Parts, RecordingId};

/// The `kind` of a row in `chunks`, for the texts and for the records.
const LOGS: [&str; 2] = ["log texts", "logs"];
const SPANS: [&str; 2] = ["span texts", "spans"];

pub fn insert_events(file: &Connection, id: RecordingId, events: &[Event]) -> Result<(), Cause> {
    let mut insert = file.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)")?;
    for (position, Event { kind, name, interval }) in (0_i64..).zip(events) {
        insert.execute((id, position, Word(kind), name, interval.start.nanos(), interval.end.nanos()))?;
    }
    Ok(())
}

impl Packed {
    /// Adds the recording, which is stand-alone if it has a `name`.
    pub fn insert(&self, file: &Connection, name: Option<&str>) -> Result<RecordingId, Cause> {
        let (first, last) = self.extent.map(|extent| (extent.start.nanos(), extent.end.nanos())).unzip();
        let insert = "INSERT INTO recordings (name, created, first_sample, last_sample) VALUES (?, ?, ?, ?)";
        let id = RecordingId(file.prepare_cached(insert)?.insert((name, now(), first, last))?);

        let mut insert = file.prepare_cached("INSERT INTO clocks VALUES (?, ?, ?)")?;
        for (position, clock) in (0_i64..).zip(&self.clocks) {
            insert.execute((id, position, clock))?;
        }
        let mut insert = file.prepare_cached("INSERT INTO series VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        for (position, series) in (0_i64..).zip(&self.series) {
            let [interval, window] =
                [series.resolution.interval, series.resolution.window].map(|it| it.map(duration::nanos));
            insert.execute((
                id,
                position,
                &series.name,
                series.unit.map(Word),
                series.clock,
                interval,
                window,
                &series.values,
            ))?;
        }
        insert_events(file, id, &self.events)?;
        let mut insert = file.prepare_cached("INSERT INTO chunks VALUES (?, ?, ?, ?)")?;
        for (kinds, records) in [(LOGS, &self.logs), (SPANS, &self.spans)] {
            for (kind, chunks) in kinds.into_iter().zip([&records.texts, &records.chunks]) {
                for (position, chunk) in (0_i64..).zip(chunks) {
                    insert.execute((id, kind, position, chunk))?;
                }
            }
        }
        Ok(id)
    }

    pub fn select(file: &Connection, id: RecordingId, parts: Parts) -> Result<Self, Cause> {
        let of_recording = |table| format!("SELECT * FROM {table} WHERE recording = ? ORDER BY position");
        let chunks = |kind| {
            let query = "SELECT content FROM chunks WHERE recording = ? AND kind = ? ORDER BY position";
            rows(file, query, (id, kind), |row| row.get("content"))
        };
        let records = |[texts, records]: [&'static str; 2]| match parts {
            Parts::Kpis => Ok::<_, Cause>(PackedRecords::default()),
            Parts::Everything => Ok(PackedRecords { texts: chunks(texts)?, chunks: chunks(records)? }),
        };
        Ok(Self {
            extent: None,
            clocks: rows(file, &of_recording("clocks"), [id], |row| row.get("content"))?,
            series: rows(file, &of_recording("series"), [id], |row| {
                let unit = row.get::<_, Option<Word<_>>>("unit")?.map(|Word(unit)| unit);
                let length = |column| {
                    row.get(column).map(|nanos: Option<i64>| nanos.map(|it| Duration::from_nanos(it.unsigned_abs())))
                };
                let resolution = Resolution { interval: length("scrape_interval")?, window: length("rate_window")? };
                Ok(PackedSeries {
                    name: row.get("name")?,
                    unit,
                    resolution,
                    clock: row.get("clock")?,
                    values: row.get("content")?,
                })
            })?,
            events: rows(file, &of_recording("events"), [id], |row| {
                let interval = Interval { start: time(row, "began")?, end: time(row, "ended")? };
                Ok(Event { kind: word(row, "kind")?, name: row.get("name")?, interval })
            })?,
            logs: records(LOGS)?,
            spans: records(SPANS)?,
        })
    }
}
