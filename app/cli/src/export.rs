//! `shakedown export`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use shakedown_workbench::store::Project;
use shakedown_workbench::{Error, Study, Tone};

use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// The project that holds the runs
    project: PathBuf,
    /// Where to put the files; it is created if need be, and nothing in it is overwritten
    folder: PathBuf,
    /// The experiment or comparison to export, in place of the newest
    #[arg(long)]
    name: Option<String>,
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let study = Study::newest_in(&Project::open(&self.project)?, self.name.as_deref())?;
        let warning = study.judge(false)?.gap().map(|gap| format!("{gap} The list holds only whole runs."));
        let list = study.export(&self.folder)?.display().to_string();
        output.print(&json!({"name": study.name, "list": list, "warning": warning}), || {
            let done = format!("The runs of \"{}\" are listed in {list}.", study.name);
            [done].into_iter().chain(warning.iter().map(|warning| format!("Warning: {warning}"))).collect()
        })?;
        Ok(Tone::Good)
    }
}
