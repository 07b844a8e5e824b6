//! Log records and spans: chunks of texts, and chunks of records laid out as a column per field.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use shakedown_signals::{Interval, Level, LogRecord, Span, Symbols, Time};

use super::blob::{self, Blob, Flaw, Packer};
use super::texts::Positions;

/// The most records or texts in one blob.
const CHUNK: usize = 1 << 16;

#[derive(Default)]
pub struct PackedRecords {
    pub texts: Vec<Blob>,
    pub chunks: Vec<Blob>,
}

/// A kind of record and its form in the file. To change `Columns` is to change the format version.
pub trait Record: Sized {
    type Columns: Serialize + DeserializeOwned;

    fn to_columns(records: &[Self], texts: &Positions) -> Result<Self::Columns, Flaw>;
    fn from_columns(columns: Self::Columns, texts: &Positions) -> Result<Vec<Self>, Flaw>;
}

impl PackedRecords {
    pub fn new<R: Record>(packer: &mut Packer, symbols: &Symbols, records: &[R]) -> Result<Self, Flaw> {
        let texts = Vec::<Arc<str>>::from(symbols.clone());
        let (_, positions) = Positions::intern(&texts);
        let texts = texts.chunks(CHUNK).map(|chunk| packer.pack(chunk)).collect::<Result<_, _>>()?;
        let chunks = records.chunks(CHUNK).map(|chunk| packer.pack(&R::to_columns(chunk, &positions)?));
        Ok(Self { texts, chunks: chunks.collect::<Result<_, _>>()? })
    }

    pub fn unpack<R: Record>(&self) -> Result<(Symbols, Vec<R>), Flaw> {
        let mut texts = Vec::new();
        for chunk in &self.texts {
            texts.extend(blob::unpack::<Vec<String>>(chunk)?);
        }
        let (symbols, positions) = Positions::intern(&texts);
        let mut records = Vec::new();
        for chunk in &self.chunks {
            records.extend(R::from_columns(blob::unpack(chunk)?, &positions)?);
        }
        Ok((symbols, records))
    }
}

impl Record for LogRecord {
    /// Time steps, services, levels, traces and messages.
    type Columns = (Vec<i64>, Vec<u32>, Vec<u8>, Vec<Option<u128>>, Vec<u32>);

    fn to_columns(records: &[Self], texts: &Positions) -> Result<Self::Columns, Flaw> {
        Ok((
            blob::steps(records.iter().map(|record| record.time)),
            texts.of(records.iter().map(|record| record.service))?,
            records.iter().map(|record| level_code(record.level)).collect(),
            records.iter().map(|record| record.trace).collect(),
            texts.of(records.iter().map(|record| record.message))?,
        ))
    }

    fn from_columns(columns: Self::Columns, texts: &Positions) -> Result<Vec<Self>, Flaw> {
        let (steps, services, levels, traces, messages) = columns;
        check_lengths(steps.len(), &[services.len(), levels.len(), traces.len(), messages.len()])?;
        let record = |(at, time): (usize, Time)| {
            let (service, message) = (texts.symbol(services[at])?, texts.symbol(messages[at])?);
            Ok(Self { time, service, level: level_of(levels[at])?, trace: traces[at], message })
        };
        blob::times(steps).into_iter().enumerate().map(record).collect()
    }
}

impl Record for Span {
    /// Steps between ends, nanoseconds from start to end, traces, ids, parents, services, operations and failures.
    type Columns = (Vec<i64>, Vec<i64>, Vec<u128>, Vec<u64>, Vec<Option<u64>>, Vec<u32>, Vec<u32>, Vec<bool>);

    fn to_columns(spans: &[Self], texts: &Positions) -> Result<Self::Columns, Flaw> {
        Ok((
            blob::steps(spans.iter().map(|span| span.interval.end)),
            spans.iter().map(|span| span.interval.end.nanos().wrapping_sub(span.interval.start.nanos())).collect(),
            spans.iter().map(|span| span.trace).collect(),
            spans.iter().map(|span| span.id).collect(),
            spans.iter().map(|span| span.parent).collect(),
            texts.of(spans.iter().map(|span| span.service))?,
            texts.of(spans.iter().map(|span| span.operation))?,
            spans.iter().map(|span| span.failed).collect(),
        ))
    }

    fn from_columns(columns: Self::Columns, texts: &Positions) -> Result<Vec<Self>, Flaw> {
        let (steps, lengths, traces, ids, parents, services, operations, failures) = columns;
        check_lengths(
            steps.len(),
            &[lengths.len(), traces.len(), ids.len(), parents.len(), services.len(), operations.len(), failures.len()],
        )?;
        let span = |(at, end): (usize, Time)| {
            Ok(Self {
                trace: traces[at],
                id: ids[at],
                parent: parents[at],
                service: texts.symbol(services[at])?,
                operation: texts.symbol(operations[at])?,
                interval: Interval { start: Time::from_nanos(end.nanos().wrapping_sub(lengths[at])), end },
                failed: failures[at],
            })
        };
        blob::times(steps).into_iter().enumerate().map(span).collect()
    }
}

fn check_lengths(first: usize, others: &[usize]) -> Result<(), Flaw> {
    if others.iter().all(|&other| other == first) { Ok(()) } else { Err("its columns differ in length".into()) }
}

fn level_code(level: Level) -> u8 {
    match level {
        Level::Debug => b'D',
        Level::Info => b'I',
        Level::Warning => b'W',
        Level::Error => b'E',
    }
}

fn level_of(code: u8) -> Result<Level, Flaw> {
    match code {
        b'D' => Ok(Level::Debug),
        b'I' => Ok(Level::Info),
        b'W' => Ok(Level::Warning),
        b'E' => Ok(Level::Error),
        _ => Err("a record has an unknown level".into()),
    }
}
