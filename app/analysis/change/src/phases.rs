//! Cuts each run into the calm time before its fault and the time under it.

use std::time::Duration;

use shakedown_signals::{Interval, Recording};

/// A part of a run that gives each KPI one level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Calm,
    Fault,
}

impl Phase {
    pub const BOTH: [Self; 2] = [Self::Calm, Self::Fault];
}

/// From the start of the first fault to the end of the last; `None` if none took hold.
pub fn fault_window(recording: &Recording) -> Option<Interval> {
    let windows = recording.faults().map(|event| event.interval);
    windows.reduce(|a, b| Interval { start: a.start.min(b.start), end: a.end.max(b.end) })
}

/// The time after the fault that is judged with it: what every run recorded, up to half the fault's length.
///
/// It is common to the runs because a longer quiet tail would dilute one run's level and not another's.
pub fn common_aftermath<'a>(recordings: impl Iterator<Item = &'a Recording>) -> Duration {
    let available = |recording: &Recording| {
        let fault = fault_window(recording)?;
        Some(recording.extent()?.end.since(fault.end).min(fault.duration() / 2))
    };
    recordings.filter_map(available).min().unwrap_or_default()
}

/// When the phases of one run were.
pub struct Phases {
    windows: [Option<Interval>; 2],
    /// The finest sampling of any KPI, which stands in for that of a KPI with fewer than two samples.
    pub step: Option<Duration>,
}

impl Phases {
    /// Without an `aftermath` the run is fault-free, and calm throughout.
    pub fn of(recording: &Recording, aftermath: Option<Duration>) -> Self {
        let step = recording.series.iter().filter_map(|series| series.times().median_step()).min();
        let Some(extent) = recording.extent() else { return Self { windows: [None; 2], step } };
        let Some((fault, aftermath)) = fault_window(recording).zip(aftermath) else {
            return Self { windows: [Some(extent), None], step };
        };
        let mostly_recorded = |window: &Interval| {
            let (start, end) = (window.start.max(extent.start), window.end.min(extent.end));
            start <= end && end.since(start) + step.unwrap_or_default() >= window.duration() / 2
        };
        let calm = Interval { start: extent.start, end: fault.start - Duration::from_nanos(1) };
        let under_fault = Interval { end: fault.end + aftermath, ..fault };
        Self { windows: [calm, under_fault].map(|window| Some(window).filter(mostly_recorded)), step }
    }

    /// `None` if the run has no such phase, or its recording misses most of it.
    pub fn window(&self, phase: Phase) -> Option<Interval> {
        self.windows[phase as usize]
    }
}
