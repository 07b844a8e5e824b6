//! The sources `prometheus` and `influx` of a hypothesis file, whose measurements are queries.

use std::time::Duration;

use shakedown_definitions::source::{KpiQuery, Source, SourceKind, Telemetry};
use shakedown_hypothesis::Spec;
use shakedown_signals::{Interval, Series, SeriesError, Time, Times, duration, text};

use crate::telemetry::{Import, Imported, parse_range};
use crate::{Cancel, Error};

/// Where the range starts for InfluxQL without one. Its points then speak only for their own time, as a table's rows do.
const ALL_TIME: Time = Time::from_nanos(1);

/// The kind of server that `spec` reads, if it reads one.
pub fn server_kind(spec: &Spec) -> Option<SourceKind> {
    match spec.measurement_source.to_lowercase().as_str() {
        "prometheus" => Some(SourceKind::Prometheus),
        "influx" => Some(SourceKind::Influxdb1),
        _ => None,
    }
}

/// What the queries of `spec` ask of `server`. An `interval` or a `step` replaces its own.
pub fn import(
    spec: &Spec,
    server: &Source,
    interval: Option<Interval>,
    step: Option<Duration>,
) -> Result<Import, String> {
    let (mut kpis, mut ranges) = (Vec::new(), Vec::new());
    for point in &spec.measurement_points {
        let name = point.kpi();
        let query = point.measurement_query.as_deref().ok_or_else(|| format!("{name} lacks its measurement_query"))?;
        kpis.push(KpiQuery { name: name.to_owned(), query: query.trim().to_owned(), ..KpiQuery::default() });
        ranges.push(point.range());
    }
    ranges.dedup();
    let [[start, end, steps]] = ranges.as_slice() else {
        return Err("it needs measurement_points, which must agree in start_time, end_time and steps".to_owned());
    };
    let interval = match (interval, start) {
        (Some(interval), _) => interval,
        (None, Some(start)) => range(start, end.as_deref().unwrap_or("now"))?,
        (None, None) if server.kind == SourceKind::Influxdb1 && end.is_none() && !kpis.iter().any(is_endless) => {
            Interval { start: ALL_TIME, end: Time::now() }
        }
        (None, None) => return Err("its measurements lack their start_time".to_owned()),
    };
    let own_step = |steps: &str| duration::parse(&format!("{steps}s")).or_else(|_| duration::parse(steps));
    let own_step = steps.as_deref().map(own_step).transpose().map_err(|error| format!("steps: {error}"))?;
    let telemetry = Telemetry { sources: vec![Source { kpis, ..server.clone() }], ..Telemetry::default() };
    Ok(Import { telemetry, interval, step: step.or(own_step) })
}

/// Carries out an [`import`], in which each query must give exactly one series.
pub fn read(import: &Import, cancel: &Cancel, report: impl Fn(f64, &str) + Sync) -> Result<Imported, Error> {
    let mut imported = import.run(cancel, report)?;
    if import.interval.start == ALL_TIME {
        for series in &mut imported.recording.series {
            *series = unpadded(series, import.interval).map_err(|error| Error::Refused(error.to_string()))?;
        }
        let extent = imported.recording.extent().unwrap_or(import.interval);
        let note = format!("It has no start_time, so all points are judged: from {} to {}.", extent.start, extent.end);
        imported.about.notes.push(note);
    }
    let queries = import.telemetry.sources.iter().flat_map(|source| &source.kpis).map(|kpi| kpi.name.as_str());
    let found: Vec<&str> = imported.recording.series.iter().map(|series| series.name()).collect();
    let others: Vec<&str> = found.iter().copied().filter(|name| !queries.clone().any(|own| own == *name)).collect();
    match (imported.about.empty.is_empty(), others.is_empty()) {
        (true, true) => Ok(imported),
        (false, _) => Err(Error::Refused(format!("nothing was found for {}", text::list(&imported.about.empty, 4)))),
        (_, false) => Err(Error::Refused(format!(
            "a measurement must be one series, and a query gave {}: aggregate them in the query",
            text::list(others, 4)
        ))),
    }
}

/// A bare duration is that long ago.
fn range(start: &str, end: &str) -> Result<Interval, String> {
    let moment = |text: &str| if duration::parse(text).is_ok() { format!("now-{text}") } else { text.to_owned() };
    let now = Time::now();
    let interval = parse_range(&moment(start), &moment(end), now).map_err(|error| error.to_string())?;
    if interval.end > now { Err(format!("its end_time, {}, is still to come", interval.end)) } else { Ok(interval) }
}

/// Whether, asked for all time, the server would have to make a bucket for every moment since 1970.
fn is_endless(kpi: &KpiQuery) -> bool {
    let query: String = kpi.query.to_ascii_lowercase().split_whitespace().collect();
    query.contains("time(") && !query.contains("time>")
}

/// `series` without the missing values that mark it as shorter than `interval`.
fn unpadded(series: &Series, interval: Interval) -> Result<Series, SeriesError> {
    let samples = series.times().iter().copied().zip(series.values().iter().copied());
    let is_own = |&(time, value): &(Time, f64)| !value.is_nan() || (interval.start < time && time < interval.end);
    let (times, values) = samples.filter(is_own).unzip();
    let own = Series::new(series.name(), Times::new(times)?, values)?;
    Ok(own.with_unit(series.unit()).with_resolution(series.resolution()))
}
