//! What a plot shows, apart from how it is drawn. Times are seconds from an origin, usually the start of the fault.

mod axis;
mod pair;
mod timeline;
mod trace;

pub use axis::{Span, clock_label, time_ticks, value_label, value_ticks};
pub use pair::kpi_pair;
use shakedown_definitions::{Experiment, RunKey, Side};
use shakedown_hypothesis::Threshold;
use shakedown_signals::{Event, EventKind, Interval, Recording, Resolution, Time, Unit};
pub use timeline::Timeline;
pub use trace::{Column, Ink, Trace};

/// One plot: lines in one unit over time.
#[derive(Clone, Debug)]
pub struct Chart {
    /// What is plotted.
    pub title: String,
    /// What it is measured in.
    pub unit: Option<Unit>,
    /// How finely that was measured.
    pub resolution: Resolution,
    /// The lines.
    pub traces: Vec<Trace>,
    /// Levels that a hypothesis sets.
    pub thresholds: Vec<Threshold>,
}

/// What the plots of one stack share.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeAxis {
    /// The moment that is zero.
    pub origin: Time,
    /// All that there is to see.
    pub extent: Span,
    /// The faults, by name.
    pub bands: Vec<(String, Span)>,
    /// The time that was marked as normal.
    pub normal: Option<Span>,
    /// What else happened, such as restarts and rollouts, in time order.
    pub marks: Vec<(f64, Event)>,
}

/// The moment on which runs are aligned: the fault; without one, the first sample if the times are dates, or else zero.
fn start_of(recording: &Recording) -> Time {
    recording
        .fault_start()
        .or(recording.extent().map(|all| all.start).filter(|start| start.is_date()))
        .unwrap_or(Time::ZERO)
}

impl TimeAxis {
    /// Counts from the fault. Without one, dates within one day read as the time of day in UTC.
    pub fn of(recording: &Recording) -> Self {
        const DAY: i64 = 86_400_000_000_000;
        let is_one_day = |all: &Interval| all.start.is_date() && all.start.nanos() / DAY == all.end.nanos() / DAY;
        let midnight = recording.extent().filter(is_one_day).map(|all| Time::from_nanos(all.start.nanos() / DAY * DAY));
        Self::since(recording.fault_start().or(midnight).unwrap_or_else(|| start_of(recording)), recording)
    }

    /// For the run `key` while it goes on: all of its planned time, counted from its fault or where that is due.
    /// Without a key, the time so far.
    pub fn as_planned(recording: &Recording, experiment: &Experiment, key: Option<RunKey>) -> Self {
        let start = recording.extent().map_or(Time::ZERO, |all| all.start);
        let Some(key) = key else { return Self::since(start, recording) };
        let due = key.fault.map_or(start, |_| start + experiment.schedule.calm);
        let mut axis = Self::since(recording.fault_start().unwrap_or(due), recording);
        axis.extent.to = axis.extent.to.max(axis.extent.from + experiment.recorded_time(key.fault).as_secs_f64() - 1.0);
        axis
    }

    fn since(origin: Time, recording: &Recording) -> Self {
        let all = recording.extent();
        let extent = all.map(|all| Span::of(all, origin)).filter(|span| span.length() > 0.0);
        let lone = all.map_or(0.0, |all| all.start.seconds_since(origin));
        let bands = recording.faults().map(|fault| (fault.name.clone(), Span::of(fault.interval, origin))).collect();
        let others = recording
            .events
            .iter()
            .filter(|event| !matches!(event.kind, EventKind::Fault | EventKind::Normal | EventKind::Running));
        let mut marks: Vec<_> =
            others.map(|event| (event.interval.start.seconds_since(origin), event.clone())).collect();
        marks.sort_by_key(|(_, event)| event.interval.start);
        let normal = recording.normal().map(|normal| Span::of(normal, origin));
        Self { origin, extent: extent.unwrap_or(Span { from: lone - 1.0, to: lone + 1.0 }), bands, normal, marks }
    }
}

impl Chart {
    /// The same chart with its one line in the ink of the version that it comes from, if it comes from one.
    pub fn of_version(mut self, side: Option<Side>) -> Self {
        if let (Some(side), [only]) = (side, &mut self.traces[..]) {
            only.ink = Ink::Version(side);
        }
        self
    }

    /// The KPI `name` of a recording, alone.
    pub fn of_kpi(recording: &Recording, name: &str, origin: Time) -> Option<Self> {
        let series = recording.find(name).ok()?;
        let traces = vec![Trace::new(series.name(), Ink::Series(0), series.clone(), origin)];
        Some(Self {
            title: series.name().to_owned(),
            unit: series.unit(),
            resolution: series.resolution(),
            traces,
            thresholds: Vec::new(),
        })
    }
}
