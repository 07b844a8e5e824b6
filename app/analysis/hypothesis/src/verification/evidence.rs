//! Why a claim that is true of every sample is still not borne out.

use shakedown_signals::{Interval, Recording, Series};

use crate::monitor::Grid;
use crate::{Formula, Options, RunEvent, Sampling};

/// What the samples of `grid` fail to show, if anything. A fault that they did not see must not look survived.
pub fn lacking(formula: &Formula, recording: &Recording, grid: &Grid, options: &Options) -> Option<&'static str> {
    if options.is_incomplete {
        return Some("It holds on the data that was found, but a query or source found nothing.");
    }
    if options.is_unfinished {
        return None;
    }
    let mut named = Vec::new();
    formula.walk(&mut |part| match part {
        // A table may have the event as a column.
        Formula::Event(event) if recording.find(event.name()).is_err() => named.push(*event),
        _ => {}
    });
    if !named.is_empty() && recording.fault_start().is_none() {
        return Some("It speaks of a fault, and none is marked in this data.");
    }
    let (sampled, slack) = (grid.times.extent()?, grid.step.unwrap_or_default().saturating_mul(Series::FRESH_STEPS));
    let is_silence_data = options.sampling == Sampling::OnChange && named.is_empty();
    let lack = |fault: Interval| match () {
        () if grid.times.within(fault).is_empty() => Some("No sample lies within the fault."),
        () if sampled.start.since(fault.start) > slack => Some("The samples begin after the fault does."),
        () if fault.end.since(sampled.end) > slack
            || (named.contains(&RunEvent::FaultEnds) && sampled.end < fault.end) =>
        {
            Some("The samples end before the fault does.")
        }
        () => None,
    };
    recording.faults().filter(|_| !is_silence_data).find_map(|fault| lack(fault.interval))
}

#[cfg(test)]
mod tests {
    use shakedown_signals::{Event, EventKind, Time, Times};

    use super::*;
    use crate::{Claim, Verdict, verify};

    #[test]
    fn a_fault_that_the_samples_do_not_cover_is_not_survived() {
        let verdict = |text: &str, start, end| {
            let times = Times::from_unordered((0..=10).map(|step| Time::from_secs(10 * step)).collect());
            let mut recording = Recording::of_series(vec![Series::from_fn("lag", times, |_| 0.0)]);
            let interval = Interval { start: Time::from_secs(start), end: Time::from_secs(end) };
            recording.events.push(Event { kind: EventKind::Fault, name: String::new(), interval });
            verify(&Claim::parse(text).unwrap(), &recording, &Options::default()).unwrap().verdict
        };
        for text in ["always (fault_active -> lag < 1)", "always lag < 1"] {
            assert_eq!(verdict(text, 20, 105), Verdict::Holds);
            for (start, end) in [(200, 300), (42, 48), (50, 200), (-90, 50)] {
                assert_eq!(verdict(text, start, end), Verdict::Inconclusive, "{text} with {start}..{end}");
            }
        }
        assert_eq!(verdict("always (fault_ends -> lag < 1)", 20, 105), Verdict::Inconclusive);
    }
}
