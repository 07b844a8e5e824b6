//! Files of log records.

mod line;
mod lines;
mod stamp;
mod table;

use std::path::Path;

pub use line::LogLine;
use shakedown_signals::{Level, LogRecord, Logs, Recording, Time};

use crate::delimited::Delimited;
use crate::error::Problem;
use crate::{Loaded, ReadError, file};

/// Reads lines of JSON, logfmt or plain text, bare or as a container runtime wraps them, or a table of records.
///
/// Every record is `service`'s. If that is empty, a record is of the service that it names, or else of one that is
/// named after the file.
pub fn read_logs(path: &Path, service: &str) -> Result<Loaded, ReadError> {
    let read = || {
        let text = file::into_text(file::read_bytes(path)?);
        if text.bytes().take(1_000).any(|byte| byte == 0) {
            return Err(Problem::new("it is not text: give a file of log lines, which may be gzipped"));
        }
        let name = path.file_prefix().unwrap_or_default().to_string_lossy();
        let mut sink = Sink { logs: Logs::default(), service, fallback: &name };
        let text = Delimited::new(text)?;
        let notes = match table::header(&text) {
            Some(header) => table::read(&text, header, &mut sink).map(|()| Vec::new())?,
            None => lines::read(&text.text, file::saved_at(path), &mut sink)?,
        };
        if sink.logs.records.is_empty() {
            return Err(Problem::new(
                "it holds no log record: a line must start with its date and time, or be JSON or logfmt with a field \
                 such as time; a table needs the columns time and message",
            ));
        }
        sink.logs.records.sort_by_key(|record| record.time);
        Ok(Loaded { recording: Recording { logs: sink.logs, ..Recording::default() }, notes })
    };
    read().map_err(|problem| problem.in_file(path))
}

/// Where the records go.
struct Sink<'a> {
    logs: Logs,
    service: &'a str,
    fallback: &'a str,
}

impl Sink<'_> {
    fn add(&mut self, time: Time, line: &LogLine) {
        let named = line.service.as_deref().unwrap_or(self.fallback);
        let service = self.logs.symbols.intern(if self.service.is_empty() { named } else { self.service });
        let (level, message) = (line.level.unwrap_or(Level::Info), self.logs.symbols.intern(&line.message));
        self.logs.records.push(LogRecord { time, service, level, trace: line.trace, message });
    }
}
