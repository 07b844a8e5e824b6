//! Runs every case of the files in `tests/cases`.
//!
//! A case has a `name`, a `claim`, a list of values for each KPI, and what is expected: a `verdict`, or an `error`
//! with the text that it points `at`. `times` (seconds, by default 0, 1, 2…), `fault` and `units` describe the data.
//! `reason` and `warning` are parts of those texts, and `violations` are pairs of seconds.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use shakedown_hypothesis::{Claim, MAX_DEPTH, MAX_LENGTH, Options, Verdict, verify};
use shakedown_signals::{Event, EventKind, Interval, Recording, Series, Time, Times, Unit};

#[derive(Deserialize)]
struct File {
    case: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    claim: String,
    times: Option<Vec<f64>>,
    fault: Option<[f64; 2]>,
    #[serde(default)]
    units: BTreeMap<String, Unit>,
    #[serde(default)]
    strict: bool,
    verdict: Option<Verdict>,
    violations: Option<Vec<[f64; 2]>>,
    reason: Option<String>,
    warning: Option<String>,
    error: Option<String>,
    at: Option<String>,
    #[serde(flatten)]
    kpis: BTreeMap<String, Vec<f64>>,
}

impl Case {
    fn recording(&self) -> Recording {
        let time = |seconds: f64| seconds.to_string().parse::<Time>().unwrap();
        let series = |(name, values): (&String, &Vec<f64>)| {
            let seconds = self.times.clone().unwrap_or_else(|| (0..values.len()).map(|at| at as f64).collect());
            let times = Times::new(seconds.into_iter().map(time).collect()).unwrap();
            Series::new(name, times, values.clone()).unwrap().with_unit(self.units.get(name).copied())
        };
        let fault = |[start, end]: [f64; 2]| Event {
            kind: EventKind::Fault,
            name: "fault".to_owned(),
            interval: Interval { start: time(start), end: time(end) },
        };
        Recording {
            events: self.fault.map(fault).into_iter().collect(),
            ..Recording::of_series(self.kpis.iter().map(series).collect())
        }
    }

    /// What came out, if it is not what was expected.
    fn surprise(&self) -> Option<String> {
        let options = Options { is_strict: self.strict, ..Options::default() };
        match Claim::parse(&self.claim).and_then(|claim| verify(&claim, &self.recording(), &options)) {
            Err(error) => {
                let culprit = error.place.clone().map(|place| self.claim[place].to_owned());
                let is_expected =
                    self.error.as_ref().is_some_and(|part| error.message.contains(part)) && culprit == self.at;
                (!is_expected).then(|| format!("{error} at {culprit:?}"))
            }
            Ok(it) => {
                let spans: Vec<_> =
                    it.violations.iter().map(|it| [it.interval.start.seconds(), it.interval.end.seconds()]).collect();
                let is_expected = self.verdict == Some(it.verdict)
                    && self.violations.as_ref().is_none_or(|expected| *expected == spans)
                    && self.reason.as_ref().is_none_or(|part| it.reason.contains(part))
                    && self.warning.as_ref().map_or(it.warnings.is_empty(), |part| it.warnings.concat().contains(part));
                (!is_expected).then(|| format!("{:?} {spans:?} {} {:?}", it.verdict, it.reason, it.warnings))
            }
        }
    }
}

#[test]
fn every_case_gives_what_its_file_expects() {
    let (mut count, mut surprises) = (0, Vec::new());
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let entry = entry.unwrap();
        for case in toml::from_str::<File>(&fs::read_to_string(entry.path()).unwrap()).unwrap().case {
            count += 1;
            surprises.extend(case.surprise().map(|what| format!("{:?}, {}: {what}", entry.file_name(), case.name)));
        }
    }
    assert!(count > 0 && surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn a_claim_past_a_limit_is_refused_and_one_at_the_limit_is_judged() {
    let recording = crate::traces::each_second(&[("a", &[1.0, 0.0])]);
    for (opening, closing) in
        [("(", ")"), ("not ", ""), ("always ", ""), ("a until ", ""), ("a -> ", ""), ("abs(", ")")]
    {
        let nested = |depth: usize| Claim::parse(&format!("{}a{}", opening.repeat(depth), closing.repeat(depth)));
        assert!(verify(&nested(MAX_DEPTH).unwrap(), &recording, &Options::default()).is_ok());
        let error = nested(5_000).unwrap_err();
        assert!(error.message.contains("more than 100 levels") && error.place.is_some(), "{error}");
    }
    assert!(Claim::parse(&"a or ".repeat(MAX_LENGTH)).unwrap_err().message.contains("the limit is 65,536 bytes"));
}
