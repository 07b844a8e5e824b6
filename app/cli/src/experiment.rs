//! `shakedown demo` and `shakedown run`

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use shakedown_workbench::definitions::{FaultKind, RunKey};
use shakedown_workbench::signals::{Time, duration, text};
use shakedown_workbench::store::Project;
use shakedown_workbench::telemetry::parse_deadline;
use shakedown_workbench::{Cancel, Change, Demo, Error, Findings, Journals, Launch, Progress, Tone, parse_faults};

use crate::arguments::ProjectArgument;
use crate::launch::{LaunchArguments, checklist, log_line};
use crate::output::{Output, printable, remark, table};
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
        let launch = Launch::check(&Demo { change, size, faults, repeats, seed }.experiment())?;
        let found = carry_out(&launch, &project, false, strict, output)?;
        // Whatever a demonstration finds is as it should be, but one that was cut short is not.
        Ok(if found.gap().is_some() { Tone::Unsure } else { Tone::Good })
    }
}

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    launch: LaunchArguments,
    /// Have the target restored by then, and repeat invalid runs while time remains: 06:30, 8h or RFC 3339
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_deadline(text, Time::now()))]
    finish_by: Option<Time>,
    /// Do not resume an unfinished experiment in the project
    #[arg(long)]
    anew: bool,
    /// A hypothesis whose trigger never fired is inconclusive
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    project: ProjectArgument,
}

impl RunArguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        self.project.foresee()?;
        let mut launch =
            self.launch.check(|experiment| Launch::inspect(experiment, &Journals::default(), &Cancel::default()))?;
        launch.finish_by = self.finish_by;
        let stored = self.project.project.as_ref().filter(|path| path.exists() && !self.anew);
        let earlier = stored.map(|path| launch.runs_in(&Project::open(path)?, None)).transpose()?.unwrap_or_default();
        let preview = [
            vec![heading(&launch)],
            checklist(&launch),
            vec![String::new(), launch.time_needed(&earlier, self.finish_by)],
        ]
        .concat();
        if self.launch.dry_run {
            return dry_run(&launch, preview, output).map_err(|error| self.launch.blame(error));
        }
        self.launch.confirm(&launch, &preview)?;
        Ok(carry_out(&launch, &self.project, self.anew, self.strict, output)?.summary().tone)
    }
}

fn dry_run(launch: &Launch, preview: Vec<String>, output: Output) -> Result<Tone, Error> {
    let Launch { experiment, plan, checklist, .. } = launch;
    let row =
        |key: &RunKey| [key.side.word().to_owned(), experiment.fault_name(key.fault), (key.repeat + 1).to_string()];
    let runs = plan.iter().map(|key| json!({"version": key.side, "fault": row(key)[1], "repeat": key.repeat + 1}));
    let document = json!({
        "runs": runs.collect::<Vec<_>>(),
        "seconds": launch.duration.as_secs_f64(),
        "target": launch.site(),
        "identity": launch.place.as_ref().map(|place| &place.identity),
        "checks": checklist.checks,
        "touches": checklist.touches,
    });
    output.print(&document, || {
        let passed = launch.may_start().is_ok().then_some("Every check passed, and nothing was run.");
        if !experiment.target.is_simulated() {
            return preview.into_iter().chain(passed.map(str::to_owned)).collect();
        }
        let header = ["Version", "Fault", "Repeat"].map(str::to_owned);
        let rows: Vec<_> = [header].into_iter().chain(plan.iter().map(row)).map(Vec::from).collect();
        let span = duration::format(launch.duration);
        let verdict = format!("{} The runs span {span} of the target's time.", passed.unwrap_or_default());
        [heading(launch)].into_iter().chain(table("  ", &rows)).chain([verdict]).collect()
    })?;
    launch.may_start().map(|()| Tone::Good)
}

fn heading(launch: &Launch) -> String {
    format!("{}: {} on {}.", launch.experiment.name, text::count(launch.plan.len(), "run"), launch.site())
}

fn carry_out(
    launch: &Launch,
    project: &ProjectArgument,
    is_anew: bool,
    strict: bool,
    output: Output,
) -> Result<Findings, Error> {
    let (experiment, project) = (&launch.experiment, project.open()?);
    let place =
        |project: &Project| if is_anew { Ok(project.add_experiment(experiment)?) } else { launch.place_in(project) };
    let id = project.as_ref().map(place).transpose()?;
    let cancel = signal::cancel()?;
    let style = ProgressStyle::with_template("{bar:30} {pos} of {len} runs, {eta} left  {wide_msg}");
    let bar =
        ProgressBar::new(launch.plan.len() as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let say = |line: &str| bar.suspend(|| remark(line));
    let study = launch.run(project.as_ref().zip(id), &cancel, |progress| match progress {
        Progress::Resumed(earlier) if earlier.is_empty() => {}
        Progress::Resumed(earlier) => {
            say(&format!("Resuming: the project already holds {}.", text::count(earlier.len(), "run")));
            bar.set_position(earlier.len() as u64);
        }
        Progress::Started(key) => bar.set_message(printable(&experiment.run_name(key))),
        Progress::News(news) => log_line(&news).iter().for_each(|line| say(line)),
        Progress::Finished(run) => {
            bar.inc(u64::from(run.recording.flaw().is_none() || launch.finish_by.is_none()));
            if !experiment.target.is_simulated() {
                say(&format!("{}  {}", Time::now().of_day(), run.kept(experiment)));
            }
        }
    });
    bar.finish_and_clear();
    let study = study?;
    study.failure.iter().for_each(|failure| remark(&format!("error: {failure}")));
    let found = study.judge(strict)?;
    // A project lists what its window would find, and that is not strict.
    if !strict {
        study.save(&found)?;
    }
    output.print(&found, || {
        let resume =
            if project.is_some() { "Repeat the command to resume." } else { "With --project, it could be resumed." };
        let advice = (found.missing_runs + found.invalid.len() > 0).then(|| format!("\n{resume}"));
        [heading(launch), String::new()].into_iter().chain(findings::lines(&found)).chain(advice).collect()
    })?;
    match study.failure {
        Some(_) => Err(Error::Refused("the experiment did not end as planned: see above".to_owned())),
        None => Ok(found),
    }
}
