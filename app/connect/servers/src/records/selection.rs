//! The logs and spans that a range asks for, under the names that it asks for.

use std::collections::{BTreeSet, HashSet};

use shakedown_definitions::source::ServiceMap;
use shakedown_signals::{Interval, Recording, Symbol, Symbols};

/// The log records in `interval`, and the whole of each trace that has a span which starts in it.
pub fn within(mut recording: Recording, interval: Interval) -> Recording {
    recording.logs.records.retain(|record| interval.contains(record.time));
    let spans = &mut recording.spans.records;
    let traces: HashSet<u128> =
        spans.iter().filter(|it| interval.contains(it.interval.start)).map(|it| it.trace).collect();
    spans.retain(|span| traces.contains(&span.trace));
    recording
}

/// The recording with its services renamed, and without the texts that no record uses.
pub fn renamed(mut recording: Recording, services: &ServiceMap) -> Recording {
    let logs = recording.logs.records.iter_mut().map(|record| (&mut record.service, &mut record.message));
    intern_anew(&mut recording.logs.symbols, logs, services);
    let spans = recording.spans.records.iter_mut().map(|span| (&mut span.service, &mut span.operation));
    intern_anew(&mut recording.spans.symbols, spans, services);
    recording
}

fn intern_anew<'a>(
    symbols: &mut Symbols,
    records: impl Iterator<Item = (&'a mut Symbol, &'a mut Symbol)>,
    services: &ServiceMap,
) {
    let old = std::mem::take(symbols);
    for (service, text) in records {
        (*service, *text) = (symbols.intern(services.resolve(&old[*service])), symbols.intern(&old[*text]));
    }
}

pub fn services(Recording { logs, spans, .. }: &Recording) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    names.extend(logs.records.iter().map(|record| &logs.symbols[record.service]));
    names.extend(spans.records.iter().map(|span| &spans.symbols[span.service]));
    names.into_iter().map(str::to_owned).collect()
}

/// " from A to B", the times of the first and the last record.
pub fn cover(Recording { logs, spans, .. }: &Recording) -> String {
    let span_times = spans.records.iter().flat_map(|span| [span.interval.start, span.interval.end]);
    let times = logs.records.iter().map(|record| record.time).chain(span_times);
    times.clone().min().zip(times.max()).map(|(first, last)| format!(" from {first} to {last}")).unwrap_or_default()
}
