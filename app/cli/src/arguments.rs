//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use shakedown_workbench::definitions::About;
use shakedown_workbench::definitions::source::Cluster;
use shakedown_workbench::hypothesis::Options;
use shakedown_workbench::signals::{Interval, Time, Unit, duration};
use shakedown_workbench::store::Project;
use shakedown_workbench::telemetry::parse_range;
use shakedown_workbench::{Annotations, DataOptions, Error, TableOptions, options_for};

#[derive(Args)]
#[command(next_help_heading = "Reading tables")]
pub struct TableArguments {
    /// The time column, where its name does not give it away
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The usual time between samples; also that between rows if there is no time column
    #[arg(long, value_name = "DURATION", value_parser = step)]
    step: Option<Duration>,
}

impl TableArguments {
    pub fn options(&self) -> TableOptions {
        TableOptions { time_column: self.time.clone(), step: self.step }
    }
}

#[derive(Args)]
pub struct MarkArguments {
    /// When a fault held, in Unix seconds, RFC 3339 or times like now-2h
    #[arg(long, value_name = "START..END", value_parser = interval, allow_hyphen_values = true)]
    fault: Option<Interval>,
    /// When all was well, which is what normal(KPI) looks at; otherwise the time before the fault
    #[arg(long, value_name = "START..END", value_parser = interval, allow_hyphen_values = true)]
    normal: Option<Interval>,
    /// What a KPI is measured in: ms, s, %, share, /s, B, MiB or cores
    #[arg(long, value_name = "KPI=UNIT", value_parser = unit)]
    unit: Vec<(String, Unit)>,
}

impl MarkArguments {
    pub fn annotations(&self) -> Annotations {
        Annotations { fault: self.fault, normal: self.normal, units: self.unit.clone() }
    }
}

#[derive(Args)]
pub struct DataArguments {
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    marks: MarkArguments,
    /// The KPIs are only logged when they change, so a silence is no gap
    #[arg(long)]
    on_change: bool,
}

impl DataArguments {
    pub fn options(&self) -> DataOptions {
        DataOptions { table: self.table.options(), annotations: self.marks.annotations() }
    }

    pub fn about(&self) -> About {
        About { step: self.table.step, is_logged_on_change: self.on_change, ..About::default() }
    }

    pub fn monitor_options(&self, is_strict: bool) -> Options {
        Options { is_strict, ..options_for(&self.about()) }
    }
}

#[derive(Args)]
pub struct ProjectArgument {
    /// Keep everything in this project, which is created if need be
    #[arg(long, value_name = "FILE")]
    pub project: Option<PathBuf>,
}

#[derive(Args, Default, PartialEq)]
#[group(id = "cluster")]
pub struct ClusterArguments {
    /// The kubeconfig [default: as for kubectl]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The context in it [default: the current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// The namespace [default: the context's]
    #[arg(long, value_name = "NAME")]
    pub namespace: Option<String>,
}

impl ClusterArguments {
    pub fn cluster(&self) -> Cluster {
        let [context, namespace] = [&self.context, &self.namespace].map(|name| name.clone().unwrap_or_default());
        Cluster { kubeconfig: self.kubeconfig.clone(), context, namespace }
    }
}

/// Refuses a file that could not be created.
pub fn check_folder(path: &Path) -> Result<(), Error> {
    let exists = Path::new(".").join(path).parent().is_some_and(Path::is_dir);
    if exists { Ok(()) } else { Err(Error::in_file(path, "its folder does not exist")) }
}

impl ProjectArgument {
    /// Refuses a project that could not be opened later, without creating one.
    pub fn foresee(&self) -> Result<(), Error> {
        match self.project.as_deref() {
            Some(path) if path.exists() => Ok(Project::open(path).map(drop)?),
            other => other.map_or(Ok(()), check_folder),
        }
    }

    pub fn open(&self) -> Result<Option<Project>, Error> {
        Ok(self.project.as_deref().map(Project::open_or_create).transpose()?)
    }
}

/// `NAME=VALUE`
pub fn assignment(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
        .ok_or_else(|| "write NAME=VALUE".to_owned())
}

pub fn step(text: &str) -> Result<Duration, String> {
    let step = duration::parse(text).map_err(|error| error.to_string())?;
    if step.is_zero() { Err("it must be longer than zero".to_owned()) } else { Ok(step) }
}

fn interval(text: &str) -> Result<Interval, String> {
    let (start, end) = text.split_once("..").ok_or("write START..END, such as 30..60")?;
    if text.to_lowercase().contains("now") {
        return parse_range(start, end, Time::now()).map_err(|error| error.to_string());
    }
    Interval::parse(start, end).map_err(|error| error.to_string())
}

fn unit(text: &str) -> Result<(String, Unit), String> {
    // A KPI's labels may hold an equals sign, and no unit does.
    let (kpi, label) = text.rsplit_once('=').ok_or("write KPI=UNIT, such as latency=ms")?;
    Ok((kpi.trim().to_owned(), Unit::from_label(label)?))
}
