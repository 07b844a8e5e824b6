//! `shakedown record`

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use serde_json::json;
use shakedown_workbench::definitions::source::Telemetry;
use shakedown_workbench::signals::{Interval, Recording, Series, Times, Unit, duration, text};
use shakedown_workbench::store::Project;
use shakedown_workbench::telemetry::{Import, Imported};
use shakedown_workbench::{Annotations, Error, Tone};

use crate::arguments::{MarkArguments, ProjectArgument, check_folder, step};
use crate::output::{Output, table};
use crate::signal;
use crate::sources::{SourceArguments, progress_bar};

/// The most KPIs that the readable form lists.
const LISTED: usize = 100;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
    /// Write the KPIs to this new file
    #[arg(long, value_name = "FILE", required_unless_present_any = ["project", "dry_run"])]
    csv: Option<PathBuf>,
    /// What the project calls the recording; by default its length and start
    #[arg(long, requires = "project")]
    name: Option<String>,
    /// The time between samples; by default the scrape interval, or a coarser one for a long range
    #[arg(long, value_name = "DURATION", value_parser = step)]
    step: Option<Duration>,
    /// Also save the sources in the project, in place of any of the same name
    #[arg(long, requires = "project")]
    save_sources: bool,
    /// Estimate the size, and keep nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    marks: MarkArguments,
    #[command(flatten)]
    sources: SourceArguments,
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let mut marks = self.marks.annotations();
        let (telemetry, left_out) = self.sources.telemetry(self.project.project.as_deref(), &mut marks.units)?;
        let interval = self.sources.interval()?;
        let interval = interval.ok_or_else(|| Error::Refused("give the range, as in --from now-1h".to_owned()))?;
        let import = Import { telemetry, interval, step: self.step };
        self.foresee(&import, &marks)?;
        let cancel = signal::cancel()?;
        if self.dry_run {
            let estimate = import.estimate(&cancel)?;
            let problems = estimate.problems.iter().map(|problem| format!("Not counted: {problem}"));
            output.print(&estimate, || [estimate.to_string()].into_iter().chain(problems).collect())?;
            return Ok(if estimate.problems.is_empty() && estimate.bytes() > 0.0 { Tone::Good } else { Tone::Unsure });
        }
        let mut imported = import.run(&cancel, progress_bar())?;
        imported.about.notes.extend(left_out);
        // A slip in a mark must not cost what was read.
        let marked = marks.apply(&mut imported.recording);
        let name = self.name.clone().unwrap_or_else(|| import.title());
        if let Some(project) = self.project.open()? {
            imported.keep_in(&project, &name)?;
            self.save_sources.then(|| save_sources(&project, import.telemetry)).transpose()?;
        }
        self.csv.as_deref().map(|path| imported.write_csv(path)).transpose()?;
        marked.map_err(|cause| Error::Refused(format!("{cause}. The recording is kept without that")))?;
        self.print(&imported, &name, interval, output)?;
        Ok(if imported.about.empty.is_empty() { Tone::Good } else { Tone::Unsure })
    }

    /// Refuses now what would fail after the import. What was read from a metrics page cannot be read again.
    fn foresee(&self, import: &Import, marks: &Annotations) -> Result<(), Error> {
        if let Some(taken) = self.csv.as_deref().filter(|path| path.symlink_metadata().is_ok()) {
            return Err(Error::in_file(taken, "it is already there: remove it, or choose another name"));
        }
        self.csv.as_deref().map(check_folder).transpose()?;
        self.project.foresee()?;
        let has_more = import.telemetry.sources.iter().any(|source| !source.kind.has_kpis());
        let is_marked = marks.fault.or(marks.normal).is_some();
        if self.csv.is_some() && self.project.project.is_none() && (has_more || is_marked) {
            let cause = "a CSV file holds only KPIs: add --project FILE for logs, spans, events and marked intervals";
            return Err(Error::Refused(cause.to_owned()));
        }
        let ends = Times::from_unordered(vec![import.interval.start, import.interval.end]);
        let mut range = Recording::of_series(vec![Series::from_fn("", ends, |_| f64::NAN)]);
        Annotations { units: Vec::new(), ..marks.clone() }.apply(&mut range).map_err(Error::Refused)
    }

    fn print(&self, imported: &Imported, name: &str, interval: Interval, output: Output) -> Result<(), Error> {
        let Imported { recording: Recording { series, logs, spans, events }, about, .. } = imported;
        let empty = &about.empty;
        let samples = |series: &Series| series.values().iter().filter(|value| !value.is_nan()).count();
        let seconds = |time: Option<Duration>| time.map(|time| time.as_secs_f64());
        let kpi = |it: &Series| {
            json!({
                "name": it.name(), "unit": it.unit().map(Unit::label), "samples": samples(it),
                "scrape_interval": seconds(it.resolution().interval), "window": seconds(it.resolution().window),
            })
        };
        let document = json!({
            "name": name, "start": interval.start, "end": interval.end, "step": seconds(about.step),
            "kpis": series.iter().map(kpi).collect::<Vec<_>>(), "logs": logs.records.len(),
            "spans": spans.records.len(), "events": events.len(), "empty": empty, "notes": about.notes,
        });
        output.print(&document, || {
            let amounts = [
                (series.len(), "KPI"),
                (logs.records.len(), "log record"),
                (spans.records.len(), "span"),
                (events.len(), "event"),
            ];
            let amounts =
                amounts.into_iter().filter(|(amount, _)| *amount > 0).map(|(amount, noun)| text::count(amount, noun));
            let places =
                [&self.project.project, &self.csv].into_iter().flatten().map(|path| path.display().to_string());
            let step = about
                .step
                .filter(|_| !series.is_empty())
                .map(|step| format!(", at a step of {}", duration::format(step)));
            let mut lines = vec![
                format!("Recorded {} in {}.", text::list(amounts, 4), text::list(places, 2)),
                format!("From {} to {}{}.", interval.start, interval.end, step.unwrap_or_default()),
            ];
            let row = |it: &Series| {
                let unit = it.unit().map_or("", Unit::label).to_owned();
                vec![it.name().to_owned(), unit, text::count(samples(it), "sample"), it.resolution().to_string()]
            };
            lines.extend(table("  ", &series.iter().take(LISTED).map(row).collect::<Vec<_>>()));
            lines.extend((series.len() > LISTED).then(|| format!("  and {} more", series.len() - LISTED)));
            lines.extend(about.notes.iter().map(|note| format!("Note: {note}")));
            lines.extend(
                (!empty.is_empty()).then(|| format!("Incomplete: nothing was found for {}.", text::list(empty, 10))),
            );
            lines
        })
    }
}

fn save_sources(project: &Project, mut telemetry: Telemetry) -> Result<(), Error> {
    let here = std::env::current_dir().map_err(|error| Error::in_file(Path::new("."), error))?;
    telemetry.sources.iter_mut().for_each(|source| source.anchor(&here));
    Ok(project.change_telemetry(|saved| saved.apply_edit(&Telemetry::default(), &telemetry))?)
}
