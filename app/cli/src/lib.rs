//! The command line: a thin front over [`shakedown_workbench`], with one module per command.
//!
//! Start at [`run`]. Results go to standard output, and progress and errors to standard error. The exit status is 0
//! for passed or done, 1 for violated or regressed, 2 if the job could not be done, and 3 for inconclusive.
//!
//! ```
//! let outcome = shakedown_cli::run(["shakedown", "open", "shop.shakedown"]);
//! assert_eq!(outcome, shakedown_cli::Outcome::Window(Some("shop.shakedown".into())));
//! ```

mod access;
mod arguments;
mod compare;
mod discover;
mod experiment;
mod export;
mod findings;
mod game_day;
mod import;
mod launch;
mod learn;
mod output;
mod record;
mod recover;
mod serve;
mod shop;
mod signal;
mod sources;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use shakedown_workbench::{Error, Tone};

/// The exit status of a job that could not be done.
pub const FAILURE: u8 = 2;

/// Did this change make my system worse at surviving faults, and where?
///
/// Without a command, Shakedown opens its window. `shakedown demo` shows the whole job in the terminal.
#[derive(Parser)]
#[command(name = "shakedown", version)]
#[command(
    after_help = "Exit status: 0 passed or done, 1 violated or regressed, 2 could not do the job, 3 inconclusive."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the result as one JSON document
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run an experiment on the demo shop, a simulation, and judge the change
    Demo(experiment::DemoArguments),
    /// Run the experiment that a TOML file defines, or resume it
    Run(experiment::RunArguments),
    /// Start and end an experiment's faults by hand, and take notes
    GameDay(game_day::Arguments),
    /// Undo the faults that a crash has left behind
    Recover(recover::Arguments),
    /// List what a Kubernetes namespace has, and write a first experiment on it
    Discover(discover::Arguments),
    /// Convert a Chaos Toolkit experiment, or Chaos Mesh or ChaosBlade manifests, into an experiment
    Import(import::Arguments),
    /// Import a range of time from Prometheus and other sources
    Record(Box<record::Arguments>),
    /// Judge hypotheses on a table of KPIs, a recording, or what sources have
    Verify(Box<verify::Arguments>),
    /// Judge a change from recorded runs of both versions
    Compare(compare::Arguments),
    /// Write a project's runs as CSV files, with a list that compare reads
    Export(export::Arguments),
    /// Propose hypotheses from runs that are known to be good
    Suggest(learn::SuggestArguments),
    /// Find the thresholds and deadlines that good runs just meet
    Tighten(learn::TightenArguments),
    /// Answer the /monitor requests of Chaos Toolkit probes
    Serve(Box<serve::Arguments>),
    /// Run the demo shop, a simulation, on the real clock: with HTTP, /metrics, logs and spans
    Shop(shop::Arguments),
    /// Open a project, an experiment or a data file in the window
    Open {
        /// The file to open
        file: PathBuf,
    },
}

/// What is left to do once the command line is dealt with.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Exit with this status.
    Exit(u8),
    /// Open the window, and this file in it.
    Window(Option<PathBuf>),
}

/// Carries out a command line, whose first word is the program's name.
pub fn run(words: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> Outcome {
    let Arguments { command, json } = Arguments::parse_from(words);
    let output = output::Output { is_json: json };
    let result: Result<Tone, Error> = match command {
        None => return Outcome::Window(None),
        Some(Command::Open { file }) => return Outcome::Window(Some(file)),
        Some(Command::Demo(arguments)) => arguments.run(output),
        Some(Command::Run(arguments)) => arguments.run(output),
        Some(Command::GameDay(arguments)) => arguments.run(output),
        Some(Command::Recover(arguments)) => arguments.run(output),
        Some(Command::Discover(arguments)) => arguments.run(output),
        Some(Command::Import(arguments)) => arguments.run(output),
        Some(Command::Record(arguments)) => arguments.run(output),
        Some(Command::Verify(arguments)) => arguments.run(output),
        Some(Command::Compare(arguments)) => arguments.run(output),
        Some(Command::Export(arguments)) => arguments.run(output),
        Some(Command::Suggest(arguments)) => arguments.run(output),
        Some(Command::Tighten(arguments)) => arguments.run(output),
        Some(Command::Serve(arguments)) => arguments.run(),
        Some(Command::Shop(arguments)) => arguments.run(output),
    };
    Outcome::Exit(match result {
        Ok(Tone::Good) => 0,
        Ok(Tone::Bad) => 1,
        Ok(Tone::Unsure) => 3,
        Err(error) => {
            output::remark(&format!("error: {error}"));
            FAILURE
        }
    })
}
