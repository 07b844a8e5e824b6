//! `shakedown verify`

use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use shakedown_workbench::definitions::Hypothesis;
use shakedown_workbench::signals::text;
use shakedown_workbench::{Error, Judgement, Tone, Wanted, file_name, verify_file};

use crate::arguments::{DataArguments, ProjectArgument};
use crate::output::Output;

/// The most violations that the readable form lists.
const LISTED: usize = 5;

#[derive(Args)]
pub struct Arguments {
    /// A CSV, TSV or Parquet table: one time column, then one column per KPI
    data: PathBuf,
    #[command(flatten)]
    hypotheses: InOrder,
    /// A hypothesis whose trigger never fired is inconclusive
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    project: ProjectArgument,
    #[command(flatten)]
    reading: DataArguments,
}

#[derive(Args)]
#[group(required = true, multiple = true)]
struct Hypotheses {
    /// A formula, such as 'always (errors > 0 -> eventually[0s,30s] errors == 0)'
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    formula: Vec<String>,
    /// A sentence, such as 'Globally, if {errors > 0} then in response {errors == 0} within 30s.'
    #[arg(long, value_name = "TEXT")]
    sentence: Vec<String>,
    /// A hypothesis file of the Transient Behavior Verifier
    #[arg(long, value_name = "FILE")]
    spec: Vec<PathBuf>,
}

/// The hypotheses of all three options, in the order of the command line.
struct InOrder(Vec<Wanted>);

impl FromArgMatches for InOrder {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Hypotheses { formula, sentence, spec } = Hypotheses::from_arg_matches(matches)?;
        let positions = |option| matches.indices_of(option).into_iter().flatten();
        let mut all: Vec<_> = positions("formula").zip(formula.into_iter().map(Wanted::Formula)).collect();
        all.extend(positions("sentence").zip(sentence.into_iter().map(Wanted::Sentence)));
        all.extend(positions("spec").zip(spec.into_iter().map(Wanted::Spec)));
        all.sort_by_key(|(position, _)| *position);
        Ok(Self(all.into_iter().map(|(_, wanted)| wanted).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl Args for InOrder {
    fn augment_args(command: Command) -> Command {
        Hypotheses::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Hypotheses::augment_args_for_update(command)
    }
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let (options, is_kept) = (self.reading.monitor_options(self.strict), self.project.project.is_some());
        let (report, recording) =
            verify_file(&self.data, &self.reading.options(), &self.hypotheses.0, &options, is_kept)?;
        if let Some(project) = self.project.open()? {
            let hypotheses: Vec<_> = report.hypotheses.iter().map(|it| Hypothesis::new(&it.name, &it.claim)).collect();
            project.add_recording(&file_name(&self.data), &recording, &self.reading.about(), &hypotheses)?;
        }
        output.print(&report, || {
            let notes = report.notes.iter().map(|note| format!("Note: {note}"));
            report.hypotheses.iter().flat_map(lines).chain(notes).collect()
        })?;
        Ok(report.verdict.into())
    }
}

fn lines(judgement: &Judgement) -> Vec<String> {
    let Judgement { name, claim, verdict, reason, violations, warnings, .. } = judgement;
    let mut lines = vec![format!("{}: {name}", text::capitalised(verdict.word()))];
    lines.extend((name != claim).then(|| format!("  Read as: {claim}")));
    lines.push(format!("  {reason}"));
    let stretches = violations
        .iter()
        .map(|it| if it.start == it.end { it.start.to_string() } else { format!("{} to {}", it.start, it.end) });
    lines.extend(
        (!violations.is_empty())
            .then(|| format!("  On the data's clock, it is violated at {}.", text::list(stretches, LISTED))),
    );
    lines.extend(warnings.iter().map(|warning| format!("  Warning: {warning}")));
    lines
}
