//! Hypotheses that watch a run while it goes on.

use std::time::Duration;

use shakedown_definitions::Experiment;
use shakedown_experiment::Guard;
use shakedown_hypothesis::{Claim, Options, RunEvent, Verdict, verify};
use shakedown_signals::{Interval, Recording, Series, duration};

use crate::Error;
use crate::study::claims;

/// How long a KPI may be silent before its step is known.
const FIRST_SAMPLE_WITHIN: Duration = Duration::from_secs(60);

/// The experiment's guards as one, if it has any.
pub fn guard_of(experiment: &Experiment) -> Result<Option<Box<Guard<'static>>>, Error> {
    let all = experiment.hypotheses.iter().zip(claims(&experiment.hypotheses)?);
    let guards: Vec<_> = all.filter(|(it, _)| it.guard).map(|(it, claim)| (it.name.clone(), claim)).collect();
    if guards.is_empty() {
        return Ok(None);
    }
    Ok(Some(Box::new(move |recording, so_far| {
        guards.iter().find_map(|(name, claim)| objection(name, claim, recording, so_far))
    })))
}

/// Why the run that has recorded `recording` over `so_far` must end, if the guard `name` says that it must.
fn objection(name: &str, claim: &Claim, recording: &Recording, so_far: Interval) -> Option<String> {
    let verification = verify(claim, recording, &Options { is_unfinished: true, ..Options::default() });
    let cause = recording.flaw().map(|failure| format!(" {failure}.")).unwrap_or_default();
    let has_its_kpis = || {
        let is_event = |name: &str| RunEvent::ALL.iter().any(|event| event.name() == name);
        let has_samples = |name: &str| recording.find(name).is_ok_and(|series| series.values().len() > 1);
        claim.formula().kpis().into_iter().all(|name| is_event(name) || has_samples(name))
    };
    match verification {
        Ok(it) if it.verdict == Verdict::Violated => {
            return Some(format!("The guard {name:?} was violated. {}", it.reason));
        }
        Ok(it) if it.verdict == Verdict::Holds => return None,
        Err(error) if so_far.duration() > FIRST_SAMPLE_WITHIN || !cause.is_empty() || has_its_kpis() => {
            return Some(format!("The guard {name:?} cannot be judged: {error}.{cause}"));
        }
        _ => {}
    }
    claim.formula().kpis().into_iter().filter_map(|kpi| recording.find(kpi).ok()).find_map(|series| {
        let latest =
            series.values().iter().rposition(|value| !value.is_nan()).map_or(so_far.start, |at| series.times()[at]);
        let allowed = series.times().median_step().map_or(FIRST_SAMPLE_WITHIN, |step| step * Series::FRESH_STEPS);
        let silence = so_far.end.since(latest);
        let seconds = duration::format(Duration::from_secs(silence.as_secs()));
        (silence > allowed)
            .then(|| format!("The guard {name:?} went blind: {} had no data for {seconds}.{cause}", series.name()))
    })
}

#[cfg(test)]
mod tests {
    use shakedown_signals::{Time, Times};

    use super::*;

    fn objection_at(now: i64, errors: &[f64]) -> Option<String> {
        let times = Times::new((0..errors.len() as i64).map(Time::from_secs).collect()).unwrap();
        let recording = Recording::of_series(vec![Series::new("errors", times, errors.to_vec()).unwrap()]);
        let claim = Claim::parse("always (errors > 0 -> eventually[0s,2s] errors == 0)").unwrap();
        objection("g", &claim, &recording, Interval { start: Time::ZERO, end: Time::from_secs(now) })
    }

    #[test]
    fn a_guard_objects_once_the_deadline_has_passed_and_no_sooner() {
        assert_eq!(objection_at(2, &[0.0, 5.0, 5.0]), None);
        assert!(objection_at(3, &[0.0, 5.0, 5.0, 5.0]).unwrap().starts_with("The guard \"g\" was violated."));
    }

    #[test]
    fn a_guard_that_is_wrong_for_its_kpi_objects_at_once() {
        let series = Series::from_fn("errors", Times::from_unordered(vec![Time::ZERO, Time::from_secs(1)]), |_| 1.0);
        let recording = Recording::of_series(vec![series.with_unit(Some(shakedown_signals::Unit::Share))]);
        let (claim, so_far) = (Claim::parse("always errors < 5").unwrap(), recording.extent().unwrap());
        assert!(objection("g", &claim, &recording, so_far).unwrap().contains("cannot be judged"));
    }

    #[test]
    fn a_source_that_fails_stops_only_a_guard_that_lacks_its_kpi() {
        let times = Times::new(vec![Time::ZERO, Time::from_secs(1)]).unwrap();
        let mut recording = Recording::of_series(vec![Series::new("errors", times, vec![0.0; 2]).unwrap()]);
        recording.spoil(Time::ZERO, ["Prometheus: it is down".to_owned()]);
        let so_far = Interval { start: Time::ZERO, end: Time::from_secs(1) };
        let of = |claim| objection("g", &Claim::parse(claim).unwrap(), &recording, so_far);
        assert_eq!(of("always errors < 1"), None);
        assert!(of("always latency < 1").unwrap().ends_with("Prometheus: it is down."));
    }

    #[test]
    fn a_guard_objects_when_its_data_stops_coming() {
        assert_eq!(objection_at(4, &[0.0, 0.0]), None);
        assert_eq!(objection_at(5, &[0.0, 0.0]).unwrap(), "The guard \"g\" went blind: errors had no data for 4s.");
        assert!(objection_at(5, &[0.0, 0.0, f64::NAN, f64::NAN, f64::NAN, f64::NAN]).is_some());
        assert_eq!((objection_at(60, &[]), objection_at(61, &[]).is_some()), (None, true));
    }
}
