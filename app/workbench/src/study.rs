//! Runs that are judged together, wherever they come from: an experiment, a list of files or a project.

mod choice;
mod findings;
mod keeping;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use choice::RunChoice;
pub(crate) use findings::check_rules;
pub use findings::{Findings, HypothesisFinding};
use rayon::prelude::*;
use shakedown_definitions::{Experiment, Fault, Hypothesis, KpiRules, Run, RunKey, Side};
use shakedown_hypothesis::{Claim, Options};
use shakedown_signals::{Event, EventKind, Recording, Time, names};
use shakedown_sources::{ListedRun, Table, TableOptions, read_run_list};
use shakedown_store::{ComparisonId, ExperimentId, Parts, Project, RecordingId};

use crate::{Error, Item, file_name, rules_file};

/// The runs of one or two versions under some faults, and how to judge them.
///
/// Recordings are read one fault at a time, when they are asked for.
#[derive(Clone, Debug)]
pub struct Study {
    /// What the user calls it.
    pub name: String,
    /// Whether the runs were simulated.
    pub is_simulated: bool,
    /// The versions, baseline first.
    pub sides: Vec<Side>,
    /// The faults' names; `None` stands for the runs without one.
    pub faults: Vec<Option<String>>,
    /// Which KPIs decide, and which way is worse.
    pub rules: KpiRules,
    /// The claims that are verified on every run.
    pub hypotheses: Vec<Hypothesis>,
    /// How many runs are still to be made.
    pub missing_runs: usize,
    /// The project that keeps it, and its place there.
    pub home: Option<(PathBuf, Item)>,
    /// Why the launch that made its last runs broke off, or what it could not undo.
    pub failure: Option<String>,
    members: Vec<Member>,
}

#[derive(Clone, Debug)]
struct Member {
    /// The position in [`Study::faults`].
    fault: usize,
    side: Side,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Memory(Box<Recording>),
    File(ListedRun, TableOptions),
    Run(PathBuf, ExperimentId, RunKey),
    Stored(PathBuf, RecordingId),
}

/// One run's KPIs and events.
#[derive(Clone, Debug)]
pub struct SeenRun {
    /// The version that ran.
    pub side: Side,
    /// Counts the runs of this version under this fault, from 1.
    pub number: usize,
    /// What was observed.
    pub recording: Arc<Recording>,
    /// What was assumed or left out in reading it.
    pub notes: Vec<String>,
}

impl SeenRun {
    /// How hypotheses are judged on it: what a guard cut short is not taken for a whole run.
    pub fn options(&self, is_strict: bool) -> Options {
        Options { is_strict, is_unfinished: self.recording.abort().is_some(), ..Options::default() }
    }
}

impl Origin {
    fn load(&self) -> Result<(Recording, Vec<String>), Error> {
        let recording = match self {
            Self::Memory(recording) => (**recording).clone(),
            Self::Run(project, id, key) => Project::open(project)?.run(*id, *key, Parts::Kpis)?.recording,
            Self::Stored(project, id) => Project::open(project)?.recording(*id, Parts::Kpis)?,
            Self::File(run, options) => {
                let mut loaded = Table::open(&run.path, options)?.read_all()?;
                let fault = run.fault.clone().map(|(name, interval)| Event { kind: EventKind::Fault, name, interval });
                loaded.recording.events.extend(fault);
                let notes = loaded.notes.iter().map(|note| format!("{}: {note}", run.path.display())).collect();
                return Ok((loaded.recording, notes));
            }
        };
        Ok((recording, Vec::new()))
    }
}

/// Reads each hypothesis, or names the first that cannot be read.
pub(crate) fn claims(hypotheses: &[Hypothesis]) -> Result<Vec<Claim>, Error> {
    let read = |Hypothesis { name, claim, .. }: &Hypothesis| {
        Claim::parse(claim).map_err(|error| Error::in_claim(&format!("hypothesis {name:?}"), claim, &error))
    };
    hypotheses.iter().map(read).collect()
}

impl Study {
    fn of_keys(experiment: &Experiment, mut runs: Vec<(RunKey, Origin)>) -> Self {
        runs.sort_by_key(|(key, _)| *key);
        let member = |(key, origin): (RunKey, Origin)| Member { fault: key.fault.unwrap_or(0), side: key.side, origin };
        Self {
            name: experiment.name.clone(),
            is_simulated: experiment.target.is_simulated(),
            sides: experiment.sides().into(),
            faults: experiment
                .fault_slots()
                .into_iter()
                .map(|slot| slot.map(|_| experiment.fault_name(slot)))
                .collect(),
            rules: experiment.kpi_rules(),
            hypotheses: experiment.hypotheses.clone(),
            missing_runs: experiment.run_count().saturating_sub(runs.len()),
            home: None,
            failure: None,
            members: runs.into_iter().map(member).collect(),
        }
    }

    fn of_pairs(name: String, rules: KpiRules, runs: impl Iterator<Item = (Option<String>, Side, Origin)>) -> Self {
        let mut faults = Vec::new();
        let member = |(fault, side, origin)| {
            let known = faults.iter().position(|known| *known == fault).unwrap_or(faults.len());
            faults.extend((known == faults.len()).then_some(fault));
            Member { fault: known, side, origin }
        };
        let (members, sides) = (runs.map(member).collect(), Side::BOTH.into());
        Self {
            name,
            is_simulated: false,
            sides,
            faults,
            missing_runs: rules.missing_runs,
            rules,
            hypotheses: Vec::new(),
            home: None,
            failure: None,
            members,
        }
    }

    pub(crate) fn of_runs(experiment: &Experiment, runs: Vec<Run>) -> Self {
        Self::of_keys(
            experiment,
            runs.into_iter().map(|run| (run.key, Origin::Memory(Box::new(run.recording)))).collect(),
        )
    }

    /// The finished runs of an experiment in a project.
    pub fn of_experiment(project: &Project, id: ExperimentId) -> Result<Self, Error> {
        let path = project.path().to_owned();
        let runs = project.run_keys(id)?.into_iter().map(|key| (key, Origin::Run(path.clone(), id, key))).collect();
        Ok(Self {
            home: Some((path, Item::Experiment(id))),
            ..Self::of_keys(&project.experiment(id)?.definition, runs)
        })
    }

    /// A comparison in a project.
    pub fn of_comparison(project: &Project, id: ComparisonId) -> Result<Self, Error> {
        let path = project.path().to_owned();
        let stored = project.comparisons()?.into_iter().find(|stored| stored.id == id);
        let stored = stored.ok_or_else(|| Error::in_file(&path, "the comparison is no longer there"))?;
        let runs =
            stored.runs.into_iter().map(|run| (run.fault, run.side, Origin::Stored(path.clone(), run.recording)));
        let study = Self::of_pairs(stored.name, stored.rules, runs);
        Ok(Self { home: Some((path, Item::Comparison(id))), hypotheses: stored.hypotheses, ..study })
    }

    /// The newest experiment or comparison in a project, or the newest that is called `name`.
    pub fn newest_in(project: &Project, name: Option<&str>) -> Result<Self, Error> {
        let experiments = project.experiments()?.into_iter();
        let mut all: Vec<(Time, String, Item)> =
            experiments.map(|it| (it.created, it.definition.name, Item::Experiment(it.id))).collect();
        all.extend(project.comparisons()?.into_iter().map(|it| (it.created, it.name, Item::Comparison(it.id))));
        all.sort_by_key(|(created, ..)| *created);
        all.reverse();
        let named = |name| names::find("experiment or comparison", name, all.iter().map(|(_, name, _)| name.as_str()));
        match all.get(name.map_or(Ok(0), named).map_err(|error| Error::in_file(project.path(), error))?) {
            Some((.., item)) => Self::of_item(project, *item),
            None => Err(Error::in_file(project.path(), "it holds no experiment or comparison")),
        }
    }

    /// An experiment or comparison in a project.
    pub fn of_item(project: &Project, item: Item) -> Result<Self, Error> {
        match item {
            Item::Experiment(id) => Self::of_experiment(project, id),
            Item::Comparison(id) => Self::of_comparison(project, id),
            Item::Recording(_) => Err(Error::in_file(project.path(), "a lone recording has no runs to compare")),
        }
    }

    /// The files that a list of runs names. `rules` take precedence over those in a file beside the list.
    pub fn of_run_list(path: &Path, options: &TableOptions, rules: KpiRules) -> Result<Self, Error> {
        let kept = rules_file::read_beside(path)?;
        let rules =
            KpiRules { edge: rules.edge.or(kept.edge), settings: [kept.settings, rules.settings].concat(), ..kept };
        let member =
            |run: ListedRun| (run.fault.clone().map(|(name, _)| name), run.side, Origin::File(run, options.clone()));
        let folder = std::path::absolute(path).ok().and_then(|path| path.parent().map(file_name));
        let name = folder.map_or_else(|| file_name(path), |folder| format!("{folder}/{}", file_name(path)));
        Ok(Self::of_pairs(name, rules, read_run_list(path)?.into_iter().map(member)))
    }

    /// Copies its runs into `project` as a comparison, which then needs the files no more.
    pub fn keep_in(&self, project: &Project) -> Result<ComparisonId, Error> {
        let run = |member: &Member| Ok((member.side, self.faults[member.fault].clone(), member.origin.load()?.0));
        project.add_comparison(&self.name, &self.rules, self.members.iter().map(run))
    }

    /// The name of the fault at a position in [`Study::faults`].
    pub fn fault_name(&self, fault: usize) -> &str {
        self.faults[fault].as_deref().unwrap_or(Fault::NONE)
    }

    /// The version whose hypotheses count: the candidate, if there is one.
    pub fn side_under_test(&self) -> Side {
        self.sides.last().copied().unwrap_or(Side::Baseline)
    }

    /// The runs under the fault at a position in [`Study::faults`], baseline first.
    pub fn runs(&self, fault: usize) -> Result<Vec<SeenRun>, Error> {
        let of_side = |side: Side| {
            self.members.iter().filter(move |member| (member.fault, member.side) == (fault, side)).zip(1..)
        };
        let load = |(member, number): (&Member, usize)| {
            member.origin.load().map(|(recording, notes)| SeenRun {
                side: member.side,
                number,
                recording: recording.into(),
                notes,
            })
        };
        // Collecting the results first makes the error that is reported the first in the list, on every machine.
        let loaded: Vec<_> =
            Side::BOTH.into_iter().flat_map(of_side).collect::<Vec<_>>().into_par_iter().map(load).collect();
        loaded.into_iter().collect()
    }
}
