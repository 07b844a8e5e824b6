//! Random formulas on random traces, against an evaluator that follows the definitions word for word.

use std::sync::Arc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use shakedown_hypothesis::Verdict::{Holds, Inconclusive, Violated};
use shakedown_hypothesis::{Bounds, Claim, Formula, Operand, Options, Sampling, Tense, Term, Verdict, verify};
use shakedown_signals::{Recording, Time};

use crate::traces::{admits, random_bounds, random_seconds, series};

const NAMES: [&str; 3] = ["a", "b", "c"];

fn random_formula(random: &mut Pcg64, depth: u32) -> Operand {
    let tense = if random.random_bool(0.5) { Tense::Past } else { Tense::Future };
    let (bounds, kind) = (random_bounds(random), if depth == 0 { 0 } else { random.random_range(0..11) });
    let name = NAMES[random.random_range(0..3)];
    let mut part = || random_formula(random, depth - 1);
    Arc::new(match kind {
        0 => Formula::NonZero(Term::kpi(name)),
        1 => Formula::Not(part()),
        2 => Formula::And(vec![part(), part()]),
        3 => Formula::Or(vec![part(), part()]),
        4 => Formula::Implies(part(), part()),
        5 => Formula::Neighbour(tense, part()),
        6 => Formula::Sometime(tense, bounds, part()),
        7 | 8 => Formula::Throughout(tense, bounds, part()),
        _ => Formula::Until(tense, bounds, part(), part()),
    })
}

/// Uneven steps, missing values and gaps; the KPIs share their times or each has its own.
fn random_recording(random: &mut Pcg64) -> Recording {
    let steps: &[i64] = [&[1][..], &[1, 1, 2, 3], &[1, 1, 1, 1, 1, 6, 150], &[2, 2, 2, 9]][random.random_range(0..4)];
    let (count, are_apart, missing) =
        (random.random_range(1..14), random.random_bool(0.3), [0.0, 0.1][random.random_range(0..2)]);
    let shared = random_seconds(random, count, steps);
    let kpi = |name| {
        let seconds = if are_apart { random_seconds(random, count, steps) } else { shared.clone() };
        let value = |_| if random.random_bool(missing) { f64::NAN } else { f64::from(random.random_bool(0.6)) };
        series(name, &seconds, &(0..count).map(value).collect::<Vec<_>>())
    };
    Recording::of_series(NAMES.map(kpi).into())
}

/// The samples that a formula is judged at, and each KPI's value there.
struct Table<'a> {
    recording: &'a Recording,
    seconds: Vec<i64>,
    shortest_step: Option<i64>,
}

fn seconds_of(recording: &Recording, name: &str) -> Vec<i64> {
    recording.find(name).unwrap().times().iter().map(|time| time.seconds() as i64).collect()
}

fn median_step(seconds: &[i64]) -> Option<i64> {
    let mut steps: Vec<i64> = seconds.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_unstable();
    steps.get(steps.len() / 2).copied()
}

impl<'a> Table<'a> {
    fn new(recording: &'a Recording, used: &[&str]) -> Self {
        let mut seconds: Vec<i64> = used.iter().flat_map(|name| seconds_of(recording, name)).collect();
        let shortest_step = used.iter().filter_map(|name| median_step(&seconds_of(recording, name))).min();
        let mut table = Self { recording, seconds: Vec::new(), shortest_step };
        let is_silent = |second: i64| used.iter().all(|name| table.latest(name, second).is_none());
        seconds.sort_unstable();
        if let Some(step) = shortest_step {
            let all = recording.extent().unwrap();
            let (start, end) = (all.start.seconds() as i64, all.end.seconds() as i64);
            let edges = [(seconds[0] - start > 3 * step).then_some(start), is_silent(end).then_some(end)];
            seconds.extend(edges.into_iter().flatten());
            seconds.sort_unstable();
            let gaps = seconds.windows(2).flat_map(|pair| (pair[0] + step..pair[1]).step_by(step as usize));
            let filled: Vec<i64> = gaps.filter(|&second| is_silent(second)).collect();
            seconds.extend(filled);
        }
        seconds.sort_unstable();
        seconds.dedup();
        table.seconds = seconds;
        table
    }

    /// The latest sample of a KPI, unless it is stale.
    fn latest(&self, name: &str, now: i64) -> Option<f64> {
        let seconds = seconds_of(self.recording, name);
        let at = seconds.iter().rposition(|&second| second <= now)?;
        let is_fresh = median_step(&seconds).or(self.shortest_step).is_none_or(|step| now - seconds[at] <= 3 * step);
        is_fresh.then(|| self.recording.find(name).unwrap().values()[at])
    }

    fn values(&self, formula: &Formula) -> Vec<Verdict> {
        let len = self.seconds.len();
        let not =
            |values: Vec<Verdict>| values.into_iter().map(|it| [Holds, Inconclusive, Violated][it as usize]).collect();
        let pairwise = |x: Vec<Verdict>, y: Vec<Verdict>, join: fn(Verdict, Verdict) -> Verdict| {
            x.into_iter().zip(y).map(|(x, y)| join(x, y)).collect()
        };
        match formula {
            Formula::NonZero(Term::Kpi(name, _)) => {
                let truth = |&now: &i64| match self.latest(name, now).filter(|value| !value.is_nan()) {
                    None => Inconclusive,
                    Some(0.0) => Violated,
                    Some(_) => Holds,
                };
                self.seconds.iter().map(truth).collect()
            }
            Formula::Not(x) => not(self.values(x)),
            Formula::And(x) => pairwise(self.values(&x[0]), self.values(&x[1]), Verdict::min),
            Formula::Or(x) => pairwise(self.values(&x[0]), self.values(&x[1]), Verdict::max),
            Formula::Implies(x, y) => pairwise(not(self.values(x)), self.values(y), Verdict::max),
            Formula::Neighbour(Tense::Past, x) => [Violated].into_iter().chain(self.values(x)).take(len).collect(),
            Formula::Neighbour(Tense::Future, x) => self.values(x).into_iter().skip(1).chain([Inconclusive]).collect(),
            Formula::Sometime(tense, bounds, x) => self.until(*tense, *bounds, &vec![Holds; len], &self.values(x)),
            Formula::Throughout(tense, bounds, x) => {
                not(self.until(*tense, *bounds, &vec![Holds; len], &not(self.values(x))))
            }
            Formula::Until(tense, bounds, x, y) => self.until(*tense, *bounds, &self.values(x), &self.values(y)),
            other => unreachable!("{other} is never drawn"),
        }
    }

    fn until(&self, tense: Tense, bounds: Bounds, x: &[Verdict], y: &[Verdict]) -> Vec<Verdict> {
        let (t, len) = (&self.seconds, self.seconds.len());
        let at = |i: usize| {
            let way: Vec<usize> = if tense == Tense::Future { (i..len).collect() } else { (0..=i).rev().collect() };
            let (mut best, mut so_far) = (Violated, Holds);
            for j in way {
                if admits(bounds, (t[j] - t[i]).abs()) {
                    best = best.max(y[j].min(so_far));
                }
                so_far = so_far.min(x[j]);
            }
            let is_cut_off =
                tense == Tense::Future && bounds.upper.is_some_and(|far| t[i] + far.as_secs() as i64 > t[len - 1]);
            if is_cut_off { best.max(so_far.min(Inconclusive)) } else { best }
        };
        (0..len).map(at).collect()
    }
}

#[test]
fn the_monitor_agrees_with_the_definitions_at_every_sample() {
    let (mut random, mut seen) = (Pcg64::seed_from_u64(3), [0; 3]);
    for _ in 0..6_000 {
        let (formula, recording) = (random_formula(&mut random, 3), random_recording(&mut random));
        let claim = Claim::parse(&formula.to_string()).unwrap();
        assert_eq!(claim.formula(), &formula, "printed as {formula}");
        let table = Table::new(&recording, &formula.kpis());
        let expected = table.values(&formula);
        let verification = verify(&claim, &recording, &Options::default()).unwrap();
        assert_eq!(verification.verdict, expected[0], "{formula} on {recording:?}");
        assert_eq!(verification.violations.is_empty(), expected[0] != Violated, "{formula} on {recording:?}");
        verification.violations.iter().for_each(|violation| assert!(verification.explain(violation).text.len() > 10));
        seen[expected[0] as usize] += 1;

        // Under `always`, the strip is the formula's own value. The middle of a very long gap is left out of it.
        let everywhere =
            verify(&Claim::parse(&format!("always ({formula})")).unwrap(), &recording, &Options::default()).unwrap();
        for (time, value) in everywhere.times().iter().zip(everywhere.strip().values()) {
            let sample = table.seconds.binary_search(&(time.seconds() as i64)).unwrap();
            assert_eq!(value, expected[sample], "{formula} at {time} on {recording:?}");
        }
        assert_eq!(everywhere.verdict, *expected.iter().min().unwrap());
    }
    assert!(seen.iter().all(|&count| count > 500), "every verdict must be drawn often: {seen:?}");
}

/// All that was recorded up to `second`.
pub fn prefix(recording: &Recording, second: i64) -> Recording {
    let cut = |whole: &shakedown_signals::Series| {
        let count = whole.times().partition_point(|&time| time <= Time::from_secs(second));
        series(whole.name(), &seconds_of(recording, whole.name())[..count], &whole.values()[..count])
    };
    Recording::of_series(recording.series.iter().map(cut).collect())
}

#[test]
fn a_verdict_reached_during_a_run_is_never_overturned() {
    let (mut random, mut early) = (Pcg64::seed_from_u64(4), 0);
    let finished = Options { sampling: Sampling::Every(Duration::from_secs(1)), ..Options::default() };
    for _ in 0..4_000 {
        let (formula, recording) = (random_formula(&mut random, 3), random_recording(&mut random));
        let claim = Claim::parse(&formula.to_string()).unwrap();
        let in_the_end = verify(&claim, &recording, &finished).unwrap().verdict;
        for second in NAMES.iter().flat_map(|name| seconds_of(&recording, name)).step_by(2) {
            let so_far =
                verify(&claim, &prefix(&recording, second), &Options { is_unfinished: true, ..finished }).unwrap();
            if so_far.verdict != Inconclusive {
                early += 1;
                assert_eq!(so_far.verdict, in_the_end, "{formula} after {second}s of {recording:?}");
            }
        }
    }
    assert!(early > 10_000, "only {early} early verdicts were drawn");
}
