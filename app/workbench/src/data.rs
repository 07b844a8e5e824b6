//! A table of KPIs, with what the user knows about it and the file does not say.

use std::path::Path;

use shakedown_definitions::About;
use shakedown_hypothesis::{Options, Sampling};
use shakedown_signals::{Event, EventKind, Interval, Recording, Series, Times, Unit, names};
use shakedown_sources::{Loaded, Table, TableOptions};

use crate::Error;

/// How to read a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataOptions {
    /// Where its time is.
    pub table: TableOptions,
    /// What to add to it.
    pub annotations: Annotations,
}

/// What a table cannot say of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    /// When a fault held.
    pub fault: Option<Interval>,
    /// When all was well.
    pub normal: Option<Interval>,
    /// What KPIs are measured in.
    pub units: Vec<(String, Unit)>,
}

impl Annotations {
    /// Adds them to `recording`, in place of any fault or normal time that it had. A recorded fault stays as a note.
    pub fn apply(&self, recording: &mut Recording) -> Result<(), String> {
        for (kpi, unit) in &self.units {
            let position = names::find("KPI", kpi, recording.series.iter().map(Series::name))
                .map_err(|error| error.to_string())?;
            recording.series[position] = recording.series[position].clone().with_unit(Some(*unit));
        }
        let Some(all) = recording.extent() else { return Ok(()) };
        for (kind, name, interval) in
            [(EventKind::Fault, "fault", self.fault), (EventKind::Normal, "normal time", self.normal)]
        {
            let Some(interval @ Interval { start, end }) = interval else { continue };
            if end < start {
                return Err(format!("the {name} ends at {end}, before it starts at {start}"));
            }
            if start > all.end || end < all.start {
                return Err(format!(
                    "the {name}, {start} to {end}, lies outside the data, {} to {}",
                    all.start, all.end
                ));
            }
            recording.events.retain(|event| event.kind != kind || event.name != name);
            // What was recorded, as on a game day, is more than a mark and must not be lost.
            recording
                .events
                .iter_mut()
                .filter(|event| event.kind == kind)
                .for_each(|event| event.kind = EventKind::Note);
            recording.events.push(Event { kind, name: name.to_owned(), interval });
        }
        let overlaps = |normal: Interval| {
            recording.faults().any(|it| it.interval.start < normal.end && normal.start < it.interval.end)
        };
        if recording.normal().is_some_and(overlaps) {
            return Err("the normal time overlaps the fault".to_owned());
        }
        Ok(())
    }
}

/// How hypotheses are judged on a recording, given what is known `about` it.
pub fn options_for(about: &About) -> Options {
    let sampling = if about.is_logged_on_change {
        Sampling::OnChange
    } else {
        about.step.map_or(Sampling::Measured, Sampling::Every)
    };
    Options { sampling, is_incomplete: !about.empty.is_empty(), ..Options::default() }
}

/// Reads every KPI of a table.
pub fn load_table(path: &Path, options: &DataOptions) -> Result<Loaded, Error> {
    let mut loaded = Table::open(path, &options.table)?.read_all()?;
    options.annotations.apply(&mut loaded.recording).map_err(|cause| Error::in_file(path, cause))?;
    Ok(loaded)
}

/// Reads only the columns that `kpis` name, which is what makes wide tables quick.
///
/// The others become series without samples, so that a slip in a name still finds its nearest match.
pub(crate) fn read_named(table: Table, kpis: &[&str]) -> Result<Loaded, Error> {
    let all: Vec<String> = table.kpis().map(str::to_owned).collect();
    let find = |kpi: &&str| names::find("KPI", kpi, all.iter().map(String::as_str)).ok();
    let wanted: Vec<&str> = kpis.iter().filter_map(find).map(|position| all[position].as_str()).collect();
    if wanted.is_empty() {
        return Ok(table.read_all()?);
    }
    let mut loaded = table.read(|name| wanted.contains(&name))?;
    let unread = all.iter().filter(|name| !wanted.contains(&name.as_str()));
    loaded.recording.series.extend(unread.map(|name| Series::from_fn(name, Times::default(), |_| f64::NAN)));
    Ok(loaded)
}
