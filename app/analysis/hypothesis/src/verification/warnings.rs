//! Formulas that are valid but seldom what was meant.

use std::time::Duration;

use shakedown_signals::duration;

use crate::{Bounds, Formula, Tense};

pub fn of(formula: &Formula, step: Option<Duration>) -> Vec<String> {
    let mut warnings = Vec::new();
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
