//! Everything that was observed of a system over one stretch of time.

use serde::{Deserialize, Serialize};

use crate::names::{self, NameError};
use crate::{Interval, Logs, Series, Spans, Time};

/// What sort of thing an [`Event`] is. Project files hold the name of a variant, so none may be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    /// A fault really held, as confirmed by the target.
    Fault,
    /// A guard ended the run early. The event's name says why.
    Abort,
    /// The user marked this time as one in which all was well.
    Normal,
    /// A container restarted.
    Restart,
    /// A container was killed for using too much memory.
    OutOfMemory,
    /// A workload gained or lost replicas.
    Scaling,
    /// A new version of a workload was rolled out.
    Rollout,
    /// A planned change was made.
    Reconfiguration,
    /// Something that a person or the target remarked.
    Note,
    /// What really ran at this moment, with a line for each service.
    Running,
    /// The run proves nothing, as when its fault never took hold. The event's name says why.
    Invalid,
}

/// Something that happened to the system while it was recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What sort of thing it was.
    pub kind: EventKind,
    /// What the user calls it.
    pub name: String,
    /// When it held.
    pub interval: Interval,
}

impl Event {
    /// Something that took no time.
    pub fn at(time: Time, kind: EventKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into(), interval: Interval { start: time, end: time } }
    }
}

/// KPI series, logs, spans and events, left by a run or imported.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// One series per KPI.
    pub series: Vec<Series>,
    /// What the services logged.
    pub logs: Logs,
    /// The calls between the services.
    pub spans: Spans,
    /// What was done to the system.
    pub events: Vec<Event>,
}

impl Recording {
    /// A recording of KPIs alone.
    pub fn of_series(series: Vec<Series>) -> Self {
        Self { series, ..Self::default() }
    }

    /// The series of the KPI `name`, ignoring letter case where that is unambiguous.
    pub fn find(&self, name: &str) -> Result<&Series, NameError> {
        names::find("KPI", name, self.series.iter().map(Series::name)).map(|position| &self.series[position])
    }

    /// The faults that held, in the order in which they were recorded.
    pub fn faults(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(|event| event.kind == EventKind::Fault)
    }

    /// When the first fault took hold.
    pub fn fault_start(&self) -> Option<Time> {
        self.faults().map(|fault| fault.interval.start).min()
    }

    /// The time that the user marked as normal, if they did.
    pub fn normal(&self) -> Option<Interval> {
        self.events.iter().find(|event| event.kind == EventKind::Normal).map(|event| event.interval)
    }

    /// The values of `series` in the time marked as normal; else those before the first fault, or all if there is none.
    pub fn calm_values<'a>(&self, series: &'a Series) -> &'a [f64] {
        let fault = self.fault_start();
        let before =
            || &series.values()[..series.times().partition_point(|&time| fault.is_none_or(|fault| time < fault))];
        self.normal().map_or_else(before, |normal| series.values_within(normal))
    }

    /// Why a guard ended the run early, if one did.
    pub fn abort(&self) -> Option<&str> {
        self.name_of(EventKind::Abort)
    }

    /// Why the run proves nothing, if that is so.
    pub fn flaw(&self) -> Option<&str> {
        self.name_of(EventKind::Invalid)
    }

    /// Marks the run as proving nothing, for each of `flaws`.
    pub fn spoil(&mut self, time: Time, flaws: impl IntoIterator<Item = String>) {
        self.events.extend(flaws.into_iter().map(|flaw| Event::at(time, EventKind::Invalid, flaw)));
    }

    /// Whether the run went as planned, from its start to its end.
    pub fn is_whole(&self) -> bool {
        self.abort().or(self.flaw()).is_none()
    }

    /// The name of the first event of `kind`.
    pub fn name_of(&self, kind: EventKind) -> Option<&str> {
        self.events.iter().find(|event| event.kind == kind).map(|event| event.name.as_str())
    }

    /// From the first sample of any KPI to the last; `None` without samples.
    pub fn extent(&self) -> Option<Interval> {
        let extents = self.series.iter().filter_map(|series| series.times().extent());
        extents.reduce(|a, b| Interval { start: a.start.min(b.start), end: a.end.max(b.end) })
    }

    /// Adds what another source recorded over the same time.
    pub fn absorb(&mut self, other: Self) {
        self.series.extend(other.series);
        self.events.extend(other.events);
        for mut record in other.logs.records {
            record.service = self.logs.symbols.intern(&other.logs.symbols[record.service]);
            record.message = self.logs.symbols.intern(&other.logs.symbols[record.message]);
            self.logs.records.push(record);
        }
        self.logs.records.sort_by_key(|record| record.time);
        for mut span in other.spans.records {
            span.service = self.spans.symbols.intern(&other.spans.symbols[span.service]);
            span.operation = self.spans.symbols.intern(&other.spans.symbols[span.operation]);
            self.spans.records.push(span);
        }
        self.spans.records.sort_by_key(|span| span.interval.end);
    }
}
