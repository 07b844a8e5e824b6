//! `shakedown suggest` and `shakedown tighten`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use shakedown_workbench::definitions::Hypothesis;
use shakedown_workbench::hypothesis::Verdict;
use shakedown_workbench::signals::text;
use shakedown_workbench::{Baseline, Error, Tone};

use crate::arguments::DataArguments;
use crate::compare::RuleArguments;
use crate::output::Output;

#[derive(Args)]
struct Runs {
    /// Tables of good runs; or a list of runs or a project, whose baseline is taken
    #[arg(required = true)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    reading: DataArguments,
}

impl Runs {
    fn read(&self) -> Result<Baseline, Error> {
        Baseline::of_files(&self.data, &self.reading.options())
    }
}

#[derive(Args)]
pub struct SuggestArguments {
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    rules: RuleArguments,
}

impl SuggestArguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let mut baseline = self.runs.read()?;
        baseline.rules = self.rules.apply(baseline.rules);
        let hypotheses = baseline.suggest()?;
        let tables = Hypothesis::to_toml(&hypotheses)?;
        output.print(&json!({ "hypotheses": hypotheses }), || {
            let heading = match hypotheses.len() {
                0 => "# Nothing to propose: no KPI that decides has a direction and unbroken data. See --higher-is-worse.".to_owned(),
                _ => format!("# Each of these holds on {}. Paste them into an experiment.\n", text::count(baseline.runs.len(), "run")),
            };
            [heading].into_iter().chain(tables.lines().map(str::to_owned)).collect()
        })?;
        Ok(if hypotheses.is_empty() { Tone::Unsure } else { Tone::Good })
    }
}

#[derive(Args)]
pub struct TightenArguments {
    /// The formula or sentence whose numbers are to be fitted
    #[arg(long, value_name = "TEXT", visible_alias = "sentence", allow_hyphen_values = true)]
    formula: String,
    #[command(flatten)]
    runs: Runs,
}

impl TightenArguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let bounds = self.runs.read()?.tightest_each(&self.formula, &self.runs.reading.monitor_options(false))?;
        let (mut entries, mut lines) = (Vec::new(), Vec::new());
        for (knob, found) in &bounds {
            match found {
                Ok(it) => {
                    entries.push(json!({"of": knob.label, "bound": it.bound, "claim": it.text, "verdict": it.verdict}));
                    let doubt = if it.verdict == Verdict::Holds { "" } else { ", though some are then inconclusive" };
                    lines.push(format!(
                        "In place of {}, the runs just meet {}{doubt}:\n  {}",
                        knob.label, it.bound, it.text
                    ));
                }
                Err(error) => {
                    entries.push(json!({"of": knob.label, "bound": null, "reason": error.message}));
                    lines.push(format!("{}.", text::capitalised(&error.message)));
                }
            }
        }
        output.print(&json!({ "bounds": entries }), || lines)?;
        Ok(if bounds.iter().any(|(_, found)| found.is_ok()) { Tone::Good } else { Tone::Unsure })
    }
}
