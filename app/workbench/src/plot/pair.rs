//! A KPI pair: baseline against candidate, with every run aligned on its fault.

use shakedown_definitions::Side;
use shakedown_signals::{Series, Time, stats};

use super::{Chart, Ink, Span, TimeAxis, Trace, start_of};
use crate::SeenRun;

impl TimeAxis {
    /// Shows all of `runs`, each counted from its own origin, with the fault of the first.
    pub fn of_runs(runs: &[SeenRun]) -> Option<Self> {
        let union = |a: Self, b: Self| Self {
            extent: Span { from: a.extent.from.min(b.extent.from), to: a.extent.to.max(b.extent.to) },
            ..a
        };
        // The runs were made at different times, so no one date belongs to a place on the axis.
        runs.iter()
            .map(|run| Self::since(start_of(&run.recording), &run.recording))
            .reduce(union)
            .map(|axis| Self { origin: Time::ZERO, ..axis })
    }
}

/// For each version, the median of its runs and the band between the lowest and the highest.
pub fn kpi_pair(runs: &[SeenRun], kpi: &str) -> Chart {
    let of_side = |side: Side| {
        let own = runs.iter().filter(|run| run.side == side);
        let own: Vec<(&Series, Time)> =
            own.filter_map(|run| Some((run.recording.find(kpi).ok()?, start_of(&run.recording)))).collect();
        let &(longest, origin) = own.iter().max_by_key(|(series, _)| series.values().len())?;
        let trace = |series: Series, origin| Trace::new(side.word(), Ink::Version(side), series, origin);
        let repeats: Vec<Trace> = own.iter().map(|&(series, origin)| trace(series.clone(), origin)).collect();
        let across = |q: f64| {
            let values = |at: usize| {
                repeats.iter().filter_map(move |run| run.nearest(longest.times()[at].seconds_since(origin)))
            };
            trace(longest.map(|at, _| stats::quantile(values(at).map(|(_, value)| value), q)), origin)
        };
        let mut median = across(0.5);
        median.spread = (own.len() > 1).then(|| Box::new([across(0.0), across(1.0)]));
        Some(median)
    };
    let unit = runs.iter().find_map(|run| run.recording.find(kpi).ok()?.unit());
    Chart {
        title: kpi.to_owned(),
        unit,
        resolution: runs
            .iter()
            .find_map(|run| run.recording.find(kpi).ok())
            .map(Series::resolution)
            .unwrap_or_default(),
        traces: Side::BOTH.into_iter().filter_map(of_side).collect(),
        thresholds: Vec::new(),
    }
}
