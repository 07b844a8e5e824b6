//! Real telemetry: trying a source, and importing a range of time from some sources as a recording.

mod estimate;
mod import;
mod probe;
mod range;

use std::path::Path;
use std::sync::LazyLock;

pub use estimate::Estimate;
pub use import::{Import, Imported};
pub use probe::Probe;
pub(crate) use probe::glance;
pub use range::{parse_deadline, parse_range};
use shakedown_definitions::source::{KpiQuery, Telemetry};
pub use shakedown_servers::Offer;
use shakedown_sources::read_text;
use tokio::runtime::{Builder, Runtime};

use crate::job::unless_cancelled;
use crate::{Cancel, Error};

/// Reads sources from TOML, with `settings` in place of its variables' defaults. This runs and asks nothing.
///
/// Paths in it count from the file's own folder.
pub fn read_telemetry(path: &Path, settings: &[(String, String)]) -> Result<Telemetry, Error> {
    let mut telemetry =
        Telemetry::from_toml(&read_text(path)?, settings).map_err(|error| Error::in_file(path, error))?;
    let file = std::path::absolute(path).map_err(|error| Error::in_file(path, error))?;
    telemetry.sources.iter_mut().for_each(|source| source.anchor(file.parent().unwrap_or(&file)));
    Ok(telemetry)
}

/// The queries of a Grafana dashboard's panels, and notes on those that were left out.
pub fn read_dashboard(path: &Path) -> Result<(Vec<KpiQuery>, Vec<String>), Error> {
    shakedown_servers::kpis_of_dashboard(&read_text(path)?).map_err(|cause| Error::in_file(path, cause))
}

/// Waits for `work`, or drops it as soon as `cancel` is requested.
fn wait<T>(cancel: &Cancel, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    // One runtime serves all, since a port-forward lives on between the calls that use it.
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build());
    let runtime = RUNTIME.as_ref().map_err(|error| Error::Refused(format!("no thread could be started: {error}")))?;
    runtime.block_on(unless_cancelled(cancel, work))
}
