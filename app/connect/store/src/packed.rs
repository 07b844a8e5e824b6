//! A recording as the blobs that the file holds.
//!
//! Packing and unpacking are the slow part of storing, and happen outside transactions, so that the file is locked
//! only while bytes are copied. Blobs hold tuples of numbers and texts that are spelt out in this folder, never the
//! types of other crates, so their format cannot shift when those types change.

mod blob;
mod records;
mod rows;
mod series;
mod texts;

use shakedown_signals::{Event, Interval, Logs, Recording, Spans};

use self::blob::{Blob, Packer};
use self::records::PackedRecords;
pub use self::rows::insert_events;
use self::series::PackedSeries;
use crate::Cause;

pub struct Packed {
    /// For listings; not read back by [`Packed::select`].
    extent: Option<Interval>,
    clocks: Vec<Blob>,
    series: Vec<PackedSeries>,
    events: Vec<Event>,
    logs: PackedRecords,
    spans: PackedRecords,
}

impl Packed {
    pub fn new(recording: &Recording) -> Result<Self, Cause> {
        let pack = || {
            let packer = &mut Packer::new()?;
            let (clocks, series) = series::pack(packer, &recording.series)?;
            Ok(Self {
                extent: recording.extent(),
                clocks,
                series,
                events: recording.events.clone(),
                logs: PackedRecords::new(packer, &recording.logs.symbols, &recording.logs.records)?,
                spans: PackedRecords::new(packer, &recording.spans.symbols, &recording.spans.records)?,
            })
        };
        pack().map_err(|flaw: blob::Flaw| Cause::Unstorable(flaw.to_string()))
    }

    pub fn unpack(self) -> Result<Recording, Cause> {
        let series = series::unpack(&self.clocks, self.series)?;
        let (symbols, records) = self.logs.unpack().map_err(blob::damaged("the logs"))?;
        let logs = Logs { symbols, records };
        let (symbols, records) = self.spans.unpack().map_err(blob::damaged("the spans"))?;
        Ok(Recording { series, logs, spans: Spans { symbols, records }, events: self.events })
    }
}
