//! Whether a target has every KPI that an experiment names.

use std::collections::BTreeSet;
use std::time::Duration;

use shakedown_definitions::{Experiment, Schedule};
use shakedown_experiment::{Step, Terms, plan, run_all};
use shakedown_hypothesis::{Options, verify};
use shakedown_shop::Shop;
use shakedown_signals::{Recording, Series, names, text};

use crate::study::claims;
use crate::{Cancel, Error};

/// Whether every hypothesis can be judged on `recording`.
pub fn check_claims(experiment: &Experiment, recording: &Recording) -> Result<(), Error> {
    for (hypothesis, claim) in experiment.hypotheses.iter().zip(claims(&experiment.hypotheses)?) {
        let what = format!("hypothesis {:?}", hypothesis.name);
        verify(&claim, recording, &Options::default()).map_err(|error| Error::in_claim(&what, claim.text(), &error))?;
    }
    Ok(())
}

/// Checks the experiment against a `sample` of the KPIs that will be recorded, and says how many they are.
pub fn check(experiment: &Experiment, sample: &Recording) -> Result<String, Error> {
    let (names, mut seen) = (sample.series.iter().map(Series::name), BTreeSet::new());
    let refuse = |cause: String| Err(Error::Refused(cause));
    if let Some(twin) = names.clone().find(|name| !seen.insert(*name)) {
        return refuse(format!("two sources give the KPI {twin:?}: rename a query"));
    } else if seen.is_empty() {
        return refuse("nothing would be measured: add a workload or a [[source]] of KPIs".to_owned());
    }
    let find = |what: &str, name: &str| {
        names::find("KPI", name, names.clone()).map(drop).map_err(|error| Error::Refused(format!("{what}: {error}")))
    };
    check_claims(experiment, sample)?;
    // A count that is only reported when something happens need not be there yet.
    let may_come = |is_sparse: bool| is_sparse && !experiment.target.is_simulated();
    let mut named = experiment.kpis.iter().filter(|kpi| !may_come(kpi.absent_is_zero));
    named.try_for_each(|kpi| find("[[kpi]]", &kpi.name))?;
    let rules = experiment.kpi_rules();
    match rules.edge.as_ref().filter(|_| !names.clone().any(|name| rules.is_at_edge(name))) {
        Some(edge) => refuse(format!("no KPI is of the edge {edge:?}; there are {}", text::list(names, 5))),
        None => Ok(format!("{} will be recorded", text::count(seen.len(), "KPI"))),
    }
}

/// Checks the experiment on a few fault-free seconds of the shop's baseline.
pub fn check_on_the_shop(experiment: &Experiment) -> Result<(), Error> {
    let schedule = Schedule { warm_up: Duration::ZERO, calm: Duration::from_secs(2), ..Schedule::default() };
    let brief = Experiment { schedule, faults: Vec::new(), repeats: 1, candidate: None, ..experiment.clone() };
    run_all(&Shop, &brief, &plan(&brief), &Terms::default(), &Cancel::default(), |step| {
        let Step::Finished(run) = step else { return Ok(()) };
        check(experiment, &run.recording).map(drop)
    })
}
