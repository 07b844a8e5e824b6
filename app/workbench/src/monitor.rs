//! The `/monitor` request of the Transient Behavior Verifier, apart from HTTP.

use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use shakedown_definitions::source::{Source, SourceKind};
use shakedown_hypothesis::{Options, Spec, Verdict, Verification};
use shakedown_signals::{Recording, Series, Times};
use shakedown_sources::{Loaded, Table, TableOptions};

use crate::data::read_named;
use crate::spec::queries;
use crate::telemetry::Imported;
use crate::{Cancel, Error, Judgement, file_name, options_for, spec};

/// The most runs of rows that a reply explains in words.
const MAX_EXPLAINED: usize = 100;

/// Answers requests, and reads no file and no server but those that it was given.
#[derive(Clone, Debug)]
pub struct Monitor {
    folder: Option<PathBuf>,
    servers: Vec<Source>,
    options: Options,
}

/// The answer to a request.
#[derive(Debug, Serialize)]
pub struct Reply {
    /// `"True"` if the hypothesis holds, and otherwise `"False"`.
    pub result: &'static str,
    /// Runs of rows: `[first, next, true]`, or `[first, next, false, why]`. The last ends at the last row.
    pub intervals: Vec<Value>,
    /// The verdict in full.
    #[serde(flatten)]
    pub judgement: Judgement,
}

fn refuse<T>(cause: impl Into<String>) -> Result<T, Error> {
    Err(Error::Refused(cause.into()))
}

impl Monitor {
    /// A monitor that may read the tables in `folder`, and send requests' queries to the `servers`.
    pub fn new(folder: Option<&Path>, servers: Vec<Source>, options: Options) -> Result<Self, Error> {
        let resolve = |folder: &Path| match folder.canonicalize() {
            Ok(resolved) if resolved.is_dir() => Ok(resolved),
            Ok(_) => Err(Error::in_file(folder, "it is not a folder")),
            Err(error) => Err(Error::in_file(folder, error)),
        };
        Ok(Self { folder: folder.map(resolve).transpose()?, servers, options })
    }

    /// Judges the hypothesis in `json` on the `upload` or on the source that it names.
    pub fn answer(&self, json: &[u8], upload: Option<Vec<u8>>) -> Result<Reply, Error> {
        let spec: Spec = serde_json::from_slice(json).or_else(|error| refuse(format!("the hypothesis: {error}")))?;
        let kpis: Vec<&str> = spec.kpis().collect();
        let address = |field: &str, address: &Option<String>| match address {
            Some(address) => self.resolve(address),
            None => refuse(format!("the hypothesis lacks its {field}")),
        };
        let (plain, mut options) = (TableOptions::default(), self.options);
        let Loaded { recording, notes } = match (spec.measurement_source.to_lowercase().as_str(), upload) {
            ("csv", Some(bytes)) => read_named(Table::from_bytes("the uploaded file", bytes, &plain)?, &kpis)?,
            ("csv", None) => return refuse("the source csv needs a form with the table in its field `file`"),
            ("remote-csv", _) => {
                read_named(Table::open(&address("remote-csv-address", &spec.csv_address)?, &plain)?, &kpis)?
            }
            ("misim", _) => self.simulation(&address("remote-misim-address", &spec.misim_address)?, &kpis)?,
            (other, _) => {
                let Imported { recording, about, .. } = self.ask_server(other, &spec)?;
                options.sampling = options_for(&about).sampling;
                Loaded { recording, notes: about.notes }
            }
        };
        let (mut judgement, verification) = spec::judge("the specification", &spec, &recording, &options)?;
        judgement.warnings.extend(notes);
        let result = if judgement.verdict == Verdict::Holds { "True" } else { "False" };
        Ok(Reply { result, intervals: intervals(&verification), judgement })
    }

    fn ask_server(&self, source: &str, spec: &Spec) -> Result<Imported, Error> {
        let Some(kind) = queries::server_kind(spec) else {
            return refuse(format!("the sources are csv, remote-csv, misim, prometheus and influx, not {source:?}"));
        };
        let Some(server) = self.servers.iter().find(|server| server.kind == kind) else {
            let option = if kind == SourceKind::Prometheus { "--prometheus" } else { "--influxdb" };
            return refuse(format!("this server does not read {source}: start it with {option} URL"));
        };
        let import =
            queries::import(spec, server, None, None).or_else(|cause| refuse(format!("the hypothesis: {cause}")))?;
        queries::read(&import, &Cancel::default(), |_, _| {})
    }

    /// The file or folder at `address`, which must lie in the served folder once links are followed.
    fn resolve(&self, address: &str) -> Result<PathBuf, Error> {
        let Some(folder) = &self.folder else { return refuse("this server reads no files: start it with --data-dir") };
        let address = address.strip_prefix("file://").unwrap_or(address);
        if address.contains("://") {
            return refuse("this server fetches no URLs: put the table in its --data-dir, or upload it");
        }
        let climbs = Path::new(address).components().any(|part| part == Component::ParentDir);
        let resolved = folder.join(address).canonicalize().ok().filter(|path| !climbs && path.starts_with(folder));
        // One answer for "outside" and "missing" tells nothing of what lies outside.
        resolved.map_or_else(|| refuse(format!("there is no {address:?} in this server's --data-dir")), Ok)
    }

    /// The tables of a MiSim run, joined on their times and filled forwards, then backwards.
    fn simulation(&self, folder: &Path, kpis: &[&str]) -> Result<Loaded, Error> {
        let entries = std::fs::read_dir(folder).map_err(|error| Error::in_file(folder, error))?;
        let mut paths: Vec<PathBuf> = entries.filter_map(|entry| Some(entry.ok()?.path())).collect();
        paths.retain(|path| {
            let name = file_name(path);
            name.ends_with(".csv") && !name.starts_with('_')
        });
        paths.sort();
        let options = TableOptions { time_column: Some("SimulationTime".to_owned()), step: None };
        let (mut series, mut times) = (Vec::new(), Vec::new());
        for path in paths {
            let table = Table::open(&self.resolve(&path.to_string_lossy())?, &options)?;
            let part = read_named(table, kpis)?.recording.series;
            times.extend(part.iter().take(1).flat_map(|series| series.times().iter().copied()));
            series.extend(
                part.into_iter().filter(|series| kpis.iter().any(|kpi| kpi.eq_ignore_ascii_case(series.name()))),
            );
        }
        let times = Times::from_unordered(times);
        let filled = |own: &Series| {
            let mut known = own.times().iter().zip(own.values()).filter(|(_, value)| !value.is_nan()).peekable();
            let mut latest = known.peek().map_or(f64::NAN, |(_, value)| **value);
            Series::from_fn(own.name(), times.clone(), |now| {
                latest = known.next_if(|(time, _)| *time <= now).map_or(latest, |(_, value)| *value);
                latest
            })
        };
        Ok(Loaded { recording: Recording::of_series(series.iter().map(filled).collect()), notes: Vec::new() })
    }
}

fn intervals(verification: &Verification) -> Vec<Value> {
    let (values, times): (Vec<Verdict>, _) = (verification.strip().values().collect(), verification.times());
    let mut start = 0;
    let run = |(position, run): (usize, &[Verdict])| {
        let first = start;
        start += run.len();
        let end = start.min(values.len() - 1);
        let violations = &verification.violations;
        match (run[0], violations.get(violations.partition_point(|it| it.interval.start < times[first]))) {
            (Verdict::Holds, _) => json!([first, end, true]),
            (Verdict::Violated, Some(it)) if position < MAX_EXPLAINED => {
                json!([first, end, false, verification.explain(it).text])
            }
            (verdict, _) => json!([first, end, false, verdict.word()]),
        }
    };
    values.chunk_by(|a, b| a == b).enumerate().map(run).collect()
}
