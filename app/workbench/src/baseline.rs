//! Runs that are known to be good, and what can be learnt from them.

use std::path::PathBuf;
use std::sync::Arc;

use shakedown_definitions::{Hypothesis, KpiRules, Side};
use shakedown_hypothesis::{Claim, HypothesisError, Knob, Options, Tightest, suggest};
use shakedown_signals::{Recording, Series};
use shakedown_store::Project;

use crate::study::check_rules;
use crate::{Annotations, DataOptions, Error, FileKind, Item, Notebook, Study, Wanted, contents, load_table};

/// One number of a claim, and its tightest value or why it has none.
type Fitted = (Knob, Result<Tightest, HypothesisError>);

/// The runs that bounds are fitted to and hypotheses proposed from.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// Their KPIs and faults.
    pub runs: Vec<Recording>,
    /// Which KPIs matter.
    pub rules: KpiRules,
}

impl Baseline {
    /// The whole runs of a study's baseline, under every fault.
    pub fn of_study(study: &Study) -> Result<Self, Error> {
        let mut runs = Vec::new();
        for fault in 0..study.faults.len() {
            let whole =
                study.runs(fault)?.into_iter().filter(|run| run.side == Side::Baseline && run.recording.is_whole());
            runs.extend(whole.map(|run| Arc::unwrap_or_clone(run.recording)));
        }
        Ok(Self { runs, rules: study.rules.clone() })
    }

    /// That of the newest study, or in a project without one the newest recording.
    fn of_project(project: &Project) -> Result<Self, Error> {
        match contents(project)?.first().map(|entry| entry.item) {
            Some(Item::Recording(id)) => Notebook::of_recording(project, id)?.baseline(),
            _ => Self::of_study(&Study::newest_in(project, None)?),
        }
    }

    /// Each table, the baseline of each list of runs, and that of the newest study in each project.
    pub fn of_files(paths: &[PathBuf], options: &DataOptions) -> Result<Self, Error> {
        let mut all = Self::default();
        for path in paths {
            let own = match FileKind::of(path) {
                FileKind::RunList | FileKind::Project if options.annotations != Annotations::default() => {
                    return Err(Error::in_file(
                        path,
                        "its runs have faults and units of their own: those options are for tables",
                    ));
                }
                FileKind::RunList => Self::of_study(&Study::of_run_list(path, &options.table, KpiRules::default())?)?,
                FileKind::Project => Self::of_project(&Project::open(path)?)?,
                _ => Self { runs: vec![load_table(path, options)?.recording], rules: KpiRules::default() },
            };
            if own.runs.is_empty() {
                return Err(Error::in_file(path, "it holds no finished run of the baseline"));
            }
            all.runs.extend(own.runs);
            all.rules.edge = all.rules.edge.or(own.rules.edge);
            all.rules.settings.extend(own.rules.settings);
        }
        Ok(all)
    }

    /// A starter set of hypotheses, each of which holds on every run.
    pub fn suggest(&self) -> Result<Vec<Hypothesis>, Error> {
        check_rules(&self.rules, self.runs.iter().flat_map(|run| &run.series).map(Series::name).collect())?;
        Ok(suggest(&self.runs.iter().collect::<Vec<_>>(), &self.rules))
    }

    /// The value of one number of `claim` that every run just meets.
    pub fn tightest(&self, claim: &Claim, knob: &Knob, options: &Options) -> Result<Tightest, HypothesisError> {
        claim.tightest(knob, &self.runs.iter().collect::<Vec<_>>(), options)
    }

    /// The same for each number of a formula or sentence in turn, the others staying as they are.
    pub fn tightest_each(&self, text: &str, options: &Options) -> Result<Vec<Fitted>, Error> {
        let claim = Wanted::claim("the hypothesis", text, false)?;
        for run in &self.runs {
            shakedown_hypothesis::verify(&claim, run, options)
                .map_err(|error| Error::in_claim("the hypothesis", text, &error))?;
        }
        if claim.knobs().is_empty() {
            return Err(Error::Refused("the hypothesis has no threshold or deadline to tighten".to_owned()));
        }
        Ok(claim.knobs().into_iter().map(|knob| (knob.clone(), self.tightest(&claim, &knob, options))).collect())
    }
}
