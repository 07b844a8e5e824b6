//! `shakedown import`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use shakedown_workbench::signals::text;
use shakedown_workbench::{Error, Tone, import_experiment_with, write_text};

use crate::arguments::assignment;
use crate::output::{Output, printable};

#[derive(Args)]
pub struct Arguments {
    /// The JSON or YAML file; nothing in it is run
    file: PathBuf,
    /// Write the experiment to this new file, in place of printing it
    #[arg(long, value_name = "EXPERIMENT.toml")]
    out: Option<PathBuf>,
    /// Gives a value of a Chaos Toolkit experiment's configuration
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let imported = import_experiment_with(&self.file, &self.set)?;
        let toml = imported.to_toml().map_err(|cause| Error::in_file(&self.file, cause))?;
        if let Some(out) = &self.out {
            write_text(out, &toml)?;
        }
        let (experiment, left_out, lacks) = (&imported.experiment, &imported.left_out, imported.lacks());
        let faults: Vec<String> = experiment.faults.iter().map(|fault| fault.name()).collect();
        let place = self.out.as_ref().map(|out| out.display().to_string());
        let saved = place.as_ref().map(|place| format!(", and is in {place}")).unwrap_or_default();
        let mut summary = vec![format!("\"{}\" has {}{saved}.", experiment.name, text::count(faults.len(), "fault"))];
        summary.extend((!left_out.is_empty()).then(|| "Left out or changed:".to_owned()));
        summary.extend(left_out.iter().map(|line| format!("  {line}")));
        summary.extend(lacks.iter().map(|need| format!("It still needs {need}.")));
        let result = json!({
            "name": experiment.name, "faults": faults, "left_out": left_out, "lacks": lacks, "out": place, "toml": toml,
        });
        output.print(&result, || {
            if self.out.is_some() {
                return summary;
            }
            // On a terminal, the comments above the TOML say the same.
            if !std::io::IsTerminal::is_terminal(&std::io::stdout()) {
                eprintln!("{}", printable(&summary.join("\n")));
            }
            vec![toml.trim_end().to_owned()]
        })?;
        Ok(if imported.has_acts() { Tone::Good } else { Tone::Unsure })
    }
}
