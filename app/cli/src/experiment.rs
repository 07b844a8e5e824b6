//! `shakedown demo` and `shakedown run`

use std::path::PathBuf;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use shakedown_workbench::definitions::{Experiment, FaultKind, RunKey};
use shakedown_workbench::signals::{duration, text};
use shakedown_workbench::{Change, Demo, Error, Findings, Launch, Progress, Tone, parse_faults, read_experiment};

use crate::arguments::{ProjectArgument, assignment};
use crate::output::{Output, printable, table};
use crate::{findings, signal};

#[derive(Args)]
pub struct DemoArguments {
    /// What the candidate changes: E1 to E8 are bad, B1 to B5 and none are harmless
    #[arg(long, value_name = "NAME", default_value = Demo::default().change.code())]
    change: Change,
    /// Scales the change
    #[arg(long, value_name = "X", default_value_t = Demo::default().size, allow_negative_numbers = true)]
    size: f64,
    /// Some of F1 to F9 with commas between them, or all
    #[arg(long, value_name = "LIST", default_value = "all", value_parser = parse_faults)]
    faults: std::vec::Vec<FaultKind>,
    /// How often each version meets each fault
    #[arg(long, value_name = "N", default_value_t = Demo::default().repeats)]
    repeats: u32,
    /// One seed always gives the same recordings
    #[arg(long, value_name = "N", default_value_t = Demo::default().seed)]
    seed: u64,
    /// A hypothesis whose trigger never fired is inconclusive
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    project: ProjectArgument,
}

impl DemoArguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let Self { change, size, faults, repeats, seed, strict, project } = self;
        let found = carry_out(&Demo { change, size, faults, repeats, seed }.experiment(), &project, strict, output)?;
        // Whatever a demonstration finds is as it should be, but one that was cut short is not.
        Ok(if found.gap().is_some() { Tone::Unsure } else { Tone::Good })
    }
}

#[derive(Args)]
pub struct RunArguments {
    /// The experiment's TOML file
    experiment: PathBuf,
    /// Give one of its variables another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Check the experiment and list its runs, but make none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before acting on the target. The demo shop never asks
    #[arg(long)]
    yes: bool,
    /// A hypothesis whose trigger never fired is inconclusive
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    project: ProjectArgument,
}

impl RunArguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let experiment = read_experiment(&self.experiment, &self.set)?;
        let launch = Launch::check(&experiment).map_err(|error| Error::in_file(&self.experiment, error))?;
        if !self.dry_run {
            return Ok(carry_out(&experiment, &self.project, self.strict, output)?.summary().tone);
        }
        let row =
            |key: &RunKey| [key.side.word().to_owned(), experiment.fault_name(key.fault), (key.repeat + 1).to_string()];
        let runs =
            launch.plan.iter().map(|key| json!({"version": key.side, "fault": row(key)[1], "repeat": key.repeat + 1}));
        output.print(&json!({"runs": runs.collect::<Vec<_>>(), "seconds": launch.duration.as_secs_f64()}), || {
            let header = ["Version", "Fault", "Repeat"].map(str::to_owned);
            let rows: Vec<_> = [header].into_iter().chain(launch.plan.iter().map(row)).map(Vec::from).collect();
            let verdict = format!(
                "Every check passed, and nothing was run. The runs span {} of the target's time.",
                duration::format(launch.duration)
            );
            [heading(&experiment)].into_iter().chain(table("  ", &rows)).chain([verdict]).collect()
        })?;
        Ok(Tone::Good)
    }
}

fn heading(experiment: &Experiment) -> String {
    format!("{}: {} on {}.", experiment.name, text::count(experiment.run_count(), "run"), experiment.target.title())
}

fn carry_out(
    experiment: &Experiment,
    project: &ProjectArgument,
    strict: bool,
    output: Output,
) -> Result<Findings, Error> {
    let launch = Launch::check(experiment)?;
    let project = project.open()?;
    let id = project.as_ref().map(|project| launch.place_in(project)).transpose()?;
    let cancel = signal::cancel()?;
    let style = ProgressStyle::with_template("{bar:30} {pos} of {len} runs, {eta} left  {wide_msg}");
    let bar =
        ProgressBar::new(launch.plan.len() as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let study = launch.run(project.as_ref().zip(id), &cancel, |progress| match progress {
        Progress::Resumed(earlier) if earlier.is_empty() => {}
        Progress::Resumed(earlier) => {
            bar.suspend(|| eprintln!("Resuming: the project already holds {}.", text::count(earlier.len(), "run")));
            bar.set_position(earlier.len() as u64);
        }
        Progress::Started(key) => {
            bar.set_message(printable(&format!("{}, {}", experiment.fault_name(key.fault), key.side.word())))
        }
        Progress::Finished(_) => bar.inc(1),
    });
    bar.finish_and_clear();
    let study = study?;
    let found = study.judge(strict)?;
    // A project lists what its window would find, and that is not strict.
    if !strict {
        study.save(&found)?;
    }
    output.print(&found, || {
        let resume =
            if project.is_some() { "Repeat the command to resume." } else { "With --project, it could be resumed." };
        let advice = (found.missing_runs > 0).then(|| format!("\n{resume}"));
        [heading(experiment), String::new()].into_iter().chain(findings::lines(&found)).chain(advice).collect()
    })?;
    Ok(found)
}
