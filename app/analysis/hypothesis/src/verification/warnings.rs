//! Formulas that are valid but seldom what was meant.

use std::time::Duration;

use shakedown_signals::{Recording, duration};

use crate::{Bounds, Formula, Tense};

pub fn of(formula: &Formula, step: Option<Duration>, recording: &Recording) -> Vec<String> {
    let mut warnings = Vec::from_iter(too_coarse(formula, recording));
    if matches!(formula, Formula::Implies(first, _) if matches!(**first, Formula::Throughout(Tense::Future, ..))) {
        let advice = "To claim it at every sample, write `always (… -> …)` with brackets.";
        warnings.push(format!("`always` covers only what stands before `->`. {advice}"));
    }
    if !looks_ahead(formula) {
        let advice = match formula {
            Formula::Throughout(..) => "`historically` sees nothing before it, so `always` may be what you mean",
            _ => "to claim it of the whole recording, put `always` in front",
        };
        warnings.push(format!("A formula is judged at the first sample, and this one looks no further: {advice}."));
    }
    formula.walk(&mut |part| {
        for bounds @ Bounds { lower, upper } in part.windows() {
            let Some((step, upper)) = step.zip(upper) else { continue };
            let warning = format!("The window {bounds} is shorter than the data's step of {}.", duration::format(step));
            // A single instant at a whole number of steps is hit exactly.
            let is_exact = lower == upper && lower.as_nanos() % step.as_nanos().max(1) == 0;
            if upper.saturating_sub(lower) + Bounds::TICK < step && !is_exact && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
    });
    warnings
}

/// Names the shortest time that matters, if the coarsest KPI of `formula` was not measured finely enough to show it.
fn too_coarse(formula: &Formula, recording: &Recording) -> Option<String> {
    let used = formula.kpis().into_iter().filter_map(|kpi| recording.find(kpi).ok());
    let coarsest = used.max_by_key(|series| series.resolution().blur())?;
    let mut lengths: Vec<_> = recording.faults().map(|fault| (fault.interval.duration(), "fault")).collect();
    formula.walk(&mut |part| {
        lengths.extend(part.windows().iter().filter_map(|bounds| Some((bounds.upper?, "time bound"))))
    });
    let (name, resolution) = (coarsest.name(), coarsest.resolution());
    let (length, what) = lengths.into_iter().min().filter(|(length, _)| Some(*length) < resolution.blur())?;
    Some(format!(
        "The {what} of {} is shorter than what {name} can show: it is {resolution}.",
        duration::format(length)
    ))
}

fn looks_ahead(formula: &Formula) -> bool {
    let mut ahead = false;
    formula.walk(&mut |part| {
        ahead |= match part {
            Formula::Neighbour(tense, _) | Formula::Sometime(tense, ..) => *tense == Tense::Future,
            Formula::Throughout(tense, ..) | Formula::Until(tense, ..) => *tense == Tense::Future,
            Formula::Extension(_) => true,
            _ => false,
        };
    });
    ahead
}

#[cfg(test)]
mod tests {
    use shakedown_signals::{Resolution, Series, Time, Times, Unit};

    use super::*;
    use crate::{Claim, Options, Verdict, verify};

    fn judged(text: &str) -> Result<(Verdict, Vec<String>), String> {
        let resolution = Resolution { interval: Some(Duration::from_secs(15)), window: Some(Duration::from_secs(60)) };
        let series = Series::from_fn("errors", Times::from_unordered((0..200).map(Time::from_secs).collect()), |_| 0.3);
        let recording = Recording::of_series(vec![series.with_resolution(resolution).with_unit(Some(Unit::Share))]);
        let judged = verify(&Claim::parse(text).unwrap(), &recording, &Options::default());
        judged.map(|it| (it.verdict, it.warnings)).map_err(|error| error.message)
    }

    #[test]
    fn a_deadline_below_the_resolution_is_pointed_out() {
        let warning =
            "The time bound of 30s is shorter than what errors can show: it is scraped every 15s, averaged over 60s.";
        assert_eq!(judged("eventually[0s,30s] errors < 50%"), Ok((Verdict::Holds, vec![warning.to_owned()])));
        assert_eq!(judged("eventually[0s,1m] errors < 50%"), Ok((Verdict::Holds, vec![])));
    }

    #[test]
    fn slips_that_would_pass_do_not_pass_unremarked() {
        assert!(judged("always errors < 5").unwrap_err().contains("write 5%"));
        assert_eq!(judged("always not (fault_active and errors > 5%)").unwrap().0, Verdict::Inconclusive);
        assert!(judged("always errors > 50% -> errors < 1%").unwrap().1[0].contains("brackets"));
    }
}
