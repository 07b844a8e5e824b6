//! `shakedown verify`

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, Command, FromArgMatches};
use shakedown_workbench::definitions::{About, Hypothesis};
use shakedown_workbench::hypothesis::Options;
use shakedown_workbench::signals::text;
use shakedown_workbench::store::Project;
use shakedown_workbench::{
    DataOptions, Error, FileKind, Judgement, SourceData, Tone, VerifyReport, Wanted, file_name, verify_file,
    verify_stored,
};

use crate::arguments::{DataArguments, ProjectArgument};
use crate::output::Output;
use crate::signal;
use crate::sources::{SourceArguments, progress_bar};

/// The most violations that the readable form lists.
const LISTED: usize = 5;

#[derive(Args)]
pub struct Arguments {
    /// A CSV, TSV or Parquet table of KPIs, or a project with a recording. Without it, the sources are read
    data: Option<PathBuf>,
    /// The project's recording to judge, in place of the newest; or the name for one that is kept
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    hypotheses: InOrder,
    /// A hypothesis whose trigger never fired is inconclusive
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    project: ProjectArgument,
    #[command(flatten)]
    reading: DataArguments,
    #[command(flatten)]
    sources: SourceArguments,
}

#[derive(Args)]
#[group(multiple = true)]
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
        let options = self.reading.monitor_options(self.strict);
        let refuse = |cause: &str| Err(Error::Refused(cause.to_owned()));
        let report = match (self.data.as_deref(), self.sources.is_given()) {
            (None, true) => self.on_sources(&options),
            (None, false) => refuse("there is nothing to judge: give a table, a project, or a source and a range"),
            (Some(_), true) => refuse("give either a file to judge or sources, not both"),
            (Some(path), false) if FileKind::of(path) != FileKind::Project => self.on_table(path, &options),
            (Some(_), false) if self.project.project.is_some() => refuse("a project's recording is already kept"),
            (Some(path), false) => {
                let annotations = self.reading.options().annotations;
                verify_stored(&Project::open(path)?, self.name.as_deref(), &annotations, &self.hypotheses.0, &options)
            }
        }?;
        output.print(&report, || {
            let notes = report.notes.iter().map(|note| format!("Note: {note}"));
            report.hypotheses.iter().flat_map(lines).chain(notes).collect()
        })?;
        Ok(report.verdict.into())
    }

    fn on_table(&self, path: &Path, options: &Options) -> Result<VerifyReport, Error> {
        let is_kept = self.project.project.is_some();
        let (report, recording) = verify_file(path, &self.reading.options(), &self.hypotheses.0, options, is_kept)?;
        if let Some(project) = self.project.open()? {
            let hypotheses: Vec<_> = report.hypotheses.iter().map(|it| Hypothesis::new(&it.name, &it.claim)).collect();
            let name = self.name.clone().unwrap_or_else(|| file_name(path));
            project.add_recording(&name, &recording, &self.reading.about(), &hypotheses)?;
        }
        Ok(report)
    }

    fn on_sources(&self, options: &Options) -> Result<VerifyReport, Error> {
        self.project.foresee()?;
        let DataOptions { table, mut annotations } = self.reading.options();
        let (telemetry, left_out) = self.sources.telemetry(self.project.project.as_deref(), &mut annotations.units)?;
        let data = SourceData { telemetry, interval: self.sources.interval()?, step: table.step, annotations };
        let (mut report, judged) = data.verify(&self.hypotheses.0, options, &signal::cancel()?, progress_bar())?;
        report.notes.extend(left_out);
        if let Some(project) = self.project.open()? {
            for (imported, title, hypotheses) in judged {
                let name = self.name.clone().unwrap_or(title);
                let about = About { is_logged_on_change: self.reading.about().is_logged_on_change, ..imported.about };
                project.add_recording(&name, &imported.recording, &about, &hypotheses)?;
            }
        }
        Ok(report)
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
