//! Tightest bounds and suggestions.

use shakedown_definitions::KpiRules;
use shakedown_hypothesis::{Claim, Options, Verdict, suggest, verify};
use shakedown_signals::{Event, EventKind, Interval, Recording, Time, Unit};

use crate::traces::each_second;

fn runs() -> [Recording; 2] {
    let fault = Interval { start: Time::from_secs(3), end: Time::from_secs(6) };
    let run = |latency: &[f64]| Recording {
        events: vec![Event { kind: EventKind::Fault, name: "delay".to_owned(), interval: fault }],
        ..each_second(&[("latency", latency)])
    };
    [
        run(&[80.0, 90.0, 85.0, 400.0, 612.3, 90.0, 80.0, 80.0, 80.0]),
        run(&[80.0, 70.0, 85.0, 300.0, 500.0, 450.0, 300.0, 80.0, 80.0]),
    ]
}

fn tightest(text: &str, knob: usize) -> Result<String, String> {
    let (claim, [one, other]) = (Claim::parse(text).unwrap(), runs());
    let found = claim.tightest(&claim.knobs()[knob], &[&one, &other], &Options::default());
    found.map(|found| found.text).map_err(|error| error.to_string())
}

#[test]
fn the_tightest_bound_is_what_the_worst_run_needs_from_either_side() {
    for start in ["250", "5000", "0"] {
        assert_eq!(tightest(&format!("always latency < {start}"), 0).unwrap(), "always latency < 613");
    }
    assert_eq!(tightest("always latency >= 5", 0).unwrap(), "always latency >= 70");
    let recovers = |limit, deadline| {
        format!("Globally, if {{latency > {limit}}} then in response {{latency <= {limit}}} within {deadline}.")
    };
    for deadline in ["1s", "30s"] {
        assert_eq!(tightest(&recovers(250, deadline), 1).unwrap(), recovers(250, "4s"));
    }
    assert_eq!(tightest(&recovers(250, "2s"), 0).unwrap(), recovers(300, "2s"));
}

#[test]
fn a_bound_below_one_of_its_unit_moves_to_a_smaller_one() {
    let ([mut run, _], claim) = (runs(), Claim::parse("always latency < 2s").unwrap());
    run.series[0] = run.series[0].clone().with_unit(Some(Unit::Milliseconds));
    let found = claim.tightest(&claim.knobs()[0], &[&run], &Options::default()).unwrap();
    assert_eq!((found.text.as_str(), found.bound.as_str()), ("always latency < 613ms", "613ms"));
}

#[test]
fn a_deadline_that_is_never_met_has_no_tightest_bound() {
    let error = tightest("always (latency > 250 -> eventually[0s,2s] latency < 10)", 1).unwrap_err();
    assert_eq!(error, "no value in place of the 2s makes the hypothesis hold on 2 runs");
}

#[test]
fn suggestions_hold_on_the_good_runs_and_catch_a_worse_one() {
    let [one, other] = runs();
    let proposals = suggest(&[&one, &other], &KpiRules::default());
    let names: Vec<_> = proposals.iter().map(|proposal| proposal.name.as_str()).collect();
    assert_eq!(names, ["latency stays under 920", "latency recovers within 6s"]);
    let worse = each_second(&[("latency", &[80.0, 2e3, 2e3, 2e3, 2e3, 2e3, 2e3, 2e3, 2e3, 80.0])]);
    for proposal in proposals {
        let verdict = verify(&Claim::parse(&proposal.claim).unwrap(), &worse, &Options::default()).unwrap().verdict;
        assert_eq!(verdict, Verdict::Violated, "{}", proposal.claim);
    }
}
