//! What `run` and `game-day` share: the checklist, the confirmation and the log of events.

use std::io::{BufRead, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::definitions::rig::Outcome;
use shakedown_workbench::{Error, Journals, Launch, News, Remedy, read_experiment};

use crate::arguments::assignment;
use crate::output::{printable, remark, table};

#[derive(Args)]
pub struct LaunchArguments {
    /// The experiment's TOML file
    pub experiment: PathBuf,
    /// Give one of its variables another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Check it and show what it would touch, but change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask before acting on the target
    #[arg(long)]
    yes: bool,
}

/// The line of the log of events for `news`, if it has one.
pub fn log_line(news: &News) -> Option<String> {
    news.line().map(|(time, words)| format!("{}  {words}", time.of_day()))
}

impl LaunchArguments {
    /// Reads the file, undoes what an earlier launch has left behind, and has `inspect` check the experiment.
    pub fn check(&self, inspect: impl FnOnce(&Experiment) -> Result<Launch, Error>) -> Result<Launch, Error> {
        let experiment = read_experiment(&self.experiment, &self.set)?;
        if !self.dry_run && !experiment.target.is_simulated() {
            for leftover in Journals::default().recover(Remedy::Undo)?.iter().filter(|leftover| leftover.undone) {
                remark(&format!(
                    "Made sure that this is undone, which an earlier launch had left: {}",
                    leftover.title()
                ));
            }
        }
        inspect(&experiment).map_err(|error| self.blame(error))
    }

    pub fn blame(&self, error: Error) -> Error {
        Error::in_file(&self.experiment, error)
    }

    /// Shows `preview`, and returns if every check has passed and the user agrees.
    pub fn confirm(&self, launch: &Launch, preview: &[String]) -> Result<(), Error> {
        launch.may_start().map_err(|error| self.blame(error))?;
        if launch.experiment.target.is_simulated() {
            return Ok(());
        }
        remark(&format!("{}\n", preview.join("\n")));
        let (site, target) = (launch.site(), &launch.experiment.target);
        let lines: String = launch.unbound().iter().map(|(key, value)| format!("\n  {key} = {value:?}")).collect();
        if self.yes && !lines.is_empty() {
            return Err(self.blame(Error::Refused(format!(
                "with --yes nobody looks at which cluster and namespace this is, so the file must say. If {site} is \
                 the right one, add to [target]:{lines}"
            ))));
        }
        if self.yes || !launch.needs_confirmation() {
            return Ok(());
        }
        if !std::io::stdin().is_terminal() {
            return Err(Error::Refused(format!("nobody can be asked whether to act on {site}: add --yes")));
        }
        let word = if target.namespace.is_empty() { "yes" } else { &target.namespace };
        write!(std::io::stderr(), "{}", printable(&format!("Act on {site}? Type {word} to go on: "))).ok();
        match std::io::stdin().lock().lines().next() {
            Some(Ok(answer)) if answer.trim() == word => Ok(()),
            _ => Err(Error::Refused("it was not confirmed, and nothing was run".to_owned())),
        }
    }
}

/// The checks, and what would be touched.
pub fn checklist(launch: &Launch) -> Vec<String> {
    let checks = launch.checklist.checks.iter().map(|check| {
        let word = match check.outcome {
            Outcome::Failed => "FAILED",
            Outcome::Warning => "warning",
            Outcome::Passed => "ok",
        };
        vec![word.to_owned(), format!("{}: {}", check.subject, check.detail)]
    });
    let touches = launch.checklist.touches.iter();
    let touches =
        touches.flat_map(|it| [format!("  {} ({})", it.name, it.manner()), format!("    {}", it.preview.reach)]);
    let part = |title: &str, lines: Vec<String>| match lines.is_empty() {
        true => lines,
        false => [vec![String::new(), title.to_owned()], lines].concat(),
    };
    let guards = launch.experiment.hypotheses.iter().filter(|hypothesis| hypothesis.guard);
    [
        part("Checks", table("  ", &checks.collect::<Vec<_>>())),
        part("What is touched", touches.collect()),
        part("Stop conditions", guards.map(|guard| format!("  {}: {}", guard.name, guard.claim)).collect()),
    ]
    .concat()
}
