//! Real Locust and real k6, which must be on the `PATH`, and a real Kubernetes API server.

mod job;
mod k6;
mod locust;

use tempfile::TempDir;

use crate::bench::Bench;

/// Stays text, or no script is found.
const AWKWARD: &str = r#"it's a "script" $(id) #%"#;

/// A workload of `driver` with a script that holds `text`, and the folder of that.
async fn scripted(driver: &str, extension: &str, text: &str, keys: &str) -> (Bench, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(format!("{AWKWARD}.{extension}")), text).unwrap();
    let keys = format!("driver = '{driver}'\nscript = '''{AWKWARD}.{extension}'''\n{keys}");
    (Bench::within(folder.path(), &keys).await, folder)
}

const SPIKE: &str = "[[fault]]\nkind = 'workload-spike'\nstrength = 3";
