//! `shakedown compare`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shakedown_workbench::definitions::{Direction, KpiRules, KpiSetting};
use shakedown_workbench::{Error, Study, Tone};

use crate::arguments::{ProjectArgument, TableArguments};
use crate::findings;
use crate::output::Output;

#[derive(Clone, Copy, ValueEnum)]
enum Judge {
    /// Compares the levels of whole runs, before the fault and under it
    Default,
}

#[derive(Args)]
pub struct Arguments {
    /// A table with one row per run: file,version,fault,fault_start,fault_end
    runs: PathBuf,
    /// The method
    #[arg(long, value_name = "NAME", default_value = "default")]
    judge: Judge,
    #[command(flatten)]
    project: ProjectArgument,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    table: TableArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Which KPIs decide")]
pub struct RuleArguments {
    /// The service that users talk to; its KPIs then decide
    #[arg(long, value_name = "SERVICE")]
    edge: Option<String>,
    /// Let this KPI decide too
    #[arg(long, value_name = "KPI")]
    decide: Vec<String>,
    /// Show this KPI, but do not let it decide
    #[arg(long, value_name = "KPI")]
    ignore: Vec<String>,
    /// A rise of this KPI is the harm
    #[arg(long, value_name = "KPI")]
    higher_is_worse: Vec<String>,
    /// A fall of this KPI is the harm
    #[arg(long, value_name = "KPI")]
    lower_is_worse: Vec<String>,
    /// A missing value of this KPI means zero
    #[arg(long, value_name = "KPI")]
    absent_is_zero: Vec<String>,
}

impl RuleArguments {
    /// Adds what they say to `rules`.
    pub fn apply(&self, mut rules: KpiRules) -> KpiRules {
        rules.edge = self.edge.clone().or(rules.edge);
        let mut set =
            |kpis: &[String], change: fn(&mut KpiSetting)| kpis.iter().for_each(|kpi| rules.change(kpi, change));
        set(&self.decide, |setting| setting.decides = Some(true));
        set(&self.ignore, |setting| setting.decides = Some(false));
        set(&self.higher_is_worse, |setting| setting.direction = Some(Direction::HigherIsWorse));
        set(&self.lower_is_worse, |setting| setting.direction = Some(Direction::LowerIsWorse));
        set(&self.absent_is_zero, |setting| setting.absent_is_zero = true);
        rules
    }
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let Judge::Default = self.judge;
        let mut study = Study::of_run_list(&self.runs, &self.table.options(), KpiRules::default())?;
        study.rules = self.rules.apply(study.rules);
        let mut found = study.judge(false)?;
        if let Some(project) = self.project.open()? {
            Study::of_comparison(&project, study.keep_in(&project)?)?.save(&found)?;
        }
        let notes = std::mem::take(&mut found.notes);
        found.change.iter_mut().for_each(|change| change.warnings.extend(notes.iter().cloned()));
        output.print(&found.change, || findings::lines(&found))?;
        Ok(found.summary().tone)
    }
}
