//! Every pattern in every scope, against a reading of the sentence that lists the segments and looks at each.

use std::ops::Range;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use shakedown_hypothesis::Verdict::{Holds, Inconclusive, Violated};
use shakedown_hypothesis::{
    Bounds, Claim, Options, Part, Pattern, Sampling, Scope, Sentence, Slot, Step, Verdict, verify,
};
use shakedown_signals::Recording;

use crate::formulas::prefix;
use crate::traces::{admits, random_bounds, random_seconds, series};

const NAMES: [&str; 8] = ["q", "r", "p", "s", "t", "u", "y", "z"];
const DENSITIES: [f64; 8] = [0.2, 0.2, 0.45, 0.5, 0.6, 0.6, 0.15, 0.15];

type Named = Sentence<&'static str>;

fn random_sentence(random: &mut Pcg64, scope: Scope, pattern: Pattern) -> Named {
    let uses = |wanted: fn(Part) -> bool| pattern.parts().any(wanted);
    let steps = if uses(|part| matches!(part, Part::Chain(_))) { random.random_range(1..=2) } else { 0 };
    let step = |&event| {
        let Bounds { lower, upper } = random_bounds(random);
        let bounds = Bounds { lower, upper: upper.filter(|upper| !upper.is_zero()) };
        Step { event, bounds, without: random.random_bool(0.3).then_some("y") }
    };
    Sentence {
        scope,
        pattern,
        slots: ["q", "r", "p", "s"],
        chain: ["t", "u"][..steps].iter().map(step).collect(),
        bounds: if uses(|part| part == Part::Bounds) { random_bounds(random) } else { Bounds::NONE },
        without: (uses(|part| part == Part::Without) && random.random_bool(0.3)).then_some("z"),
        time: Duration::from_secs(random.random_range(1..6)),
        count: random.random_range(0..3),
    }
}

struct Trace {
    seconds: Vec<i64>,
    rows: Vec<[bool; 8]>,
}

/// Some samples of a trace. If it is closed, the next sample closed it.
#[derive(Clone)]
struct Segment<'a> {
    trace: &'a Trace,
    samples: Range<usize>,
    is_closed: bool,
}

fn truth(value: bool) -> Verdict {
    if value { Holds } else { Violated }
}

fn all(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    verdicts.min().unwrap_or(Holds)
}

impl Trace {
    fn random(random: &mut Pcg64) -> Self {
        let count = random.random_range(1..16);
        let seconds = random_seconds(random, count, &[1, 1, 1, 2, 3]);
        Self { seconds, rows: (0..count).map(|_| DENSITIES.map(|density| random.random_bool(density))).collect() }
    }

    fn recording(&self) -> Recording {
        let column = |at: usize| self.rows.iter().map(|row| f64::from(row[at])).collect::<Vec<_>>();
        Recording::of_series((0..NAMES.len()).map(|at| series(NAMES[at], &self.seconds, &column(at))).collect())
    }

    fn is(&self, name: &str, sample: usize) -> bool {
        self.rows[sample][NAMES.iter().position(|known| *known == name).unwrap()]
    }

    fn segments(&self, scope: Scope) -> Vec<Segment<'_>> {
        let len = self.rows.len();
        let from = |start: usize| {
            let closing =
                (start..len).find(|&at| self.is("r", at)).filter(|_| !matches!(scope, Scope::Globally | Scope::After));
            let is_kept =
                closing != Some(start) && (closing.is_some() || !matches!(scope, Scope::Before | Scope::Between));
            is_kept.then(|| Segment {
                trace: self,
                samples: start..closing.unwrap_or(len),
                is_closed: closing.is_some(),
            })
        };
        let starts =
            |at: &usize| if matches!(scope, Scope::Globally | Scope::Before) { *at == 0 } else { self.is("q", *at) };
        (0..len).filter(starts).filter_map(from).collect()
    }
}

impl Segment<'_> {
    fn gap(&self, earlier: usize, later: usize) -> i64 {
        self.trace.seconds[later] - self.trace.seconds[earlier]
    }

    fn with(&self, name: &'static str) -> impl Iterator<Item = usize> {
        self.samples.clone().filter(move |&at| self.trace.is(name, at))
    }

    fn window(&self, from: usize, bounds: Bounds) -> impl Iterator<Item = usize> {
        (from..self.samples.end).filter(move |&at| admits(bounds, self.gap(from, at)))
    }

    /// Whether a finite deadline from `from` is still running at an open end.
    fn is_running(&self, from: usize, upper: Option<Duration>) -> bool {
        !self.is_closed && upper.is_some_and(|upper| upper.as_secs() as i64 > self.gap(from, self.samples.end - 1))
    }

    fn is_clear(&self, barred: Option<&str>, samples: Range<usize>) -> bool {
        barred.is_none_or(|barred| !samples.into_iter().any(|at| self.trace.is(barred, at)))
    }

    /// Whether the first of `steps` follows `from`, and starts a chain of the rest.
    fn follows(&self, from: usize, steps: &[Step<&str>], may_coincide: bool) -> Verdict {
        let Some((step, rest)) = steps.split_first() else { return Holds };
        let fits = |&at: &usize| {
            (may_coincide || at > from) && self.trace.is(step.event, at) && self.is_clear(step.without, from..at)
        };
        let may_come = self.is_running(from, step.bounds.upper) && self.is_clear(step.without, from..self.samples.end);
        let seen = self.window(from, step.bounds).filter(fits).map(|at| self.follows(at, rest, false));
        seen.chain(may_come.then_some(Inconclusive)).max().unwrap_or(Violated)
    }

    /// The last samples of all complete chains that start at `from`.
    fn ends(&self, from: usize, steps: &[Step<&str>]) -> Vec<usize> {
        let Some((step, rest)) = steps.split_first() else { return vec![from] };
        let fits = |&at: &usize| at > from && self.trace.is(step.event, at) && self.is_clear(step.without, from..at);
        self.window(from, step.bounds).filter(fits).flat_map(|at| self.ends(at, rest)).collect()
    }

    fn throughout(&self, from: usize, bounds: Bounds, holds: impl Fn(usize) -> bool) -> Verdict {
        let so_far = truth(self.window(from, bounds).all(holds));
        if self.is_running(from, bounds.upper) { so_far.min(Inconclusive) } else { so_far }
    }

    fn judge(&self, sentence: &Named) -> Verdict {
        let Sentence { bounds, without, time, ref chain, .. } = *sentence;
        let (start, end, limit) = (self.samples.start, self.samples.end, time.as_secs() as i64);
        let p = |at: usize| self.trace.is("p", at);
        let answer = |event| vec![Step { event, bounds, without }];
        let earlier = |name, at: usize| {
            self.with(name).filter(move |&cause| {
                cause <= at && admits(bounds, self.gap(cause, at)) && self.is_clear(without, cause..at)
            })
        };
        // The first sample from `from` on that is `wanted` or closes the segment.
        let next =
            |from: usize, wanted: bool| (from..end).find(|&at| p(at) == wanted).or(self.is_closed.then_some(end));
        let unsettled =
            |from: usize, otherwise: Verdict| if self.is_running(from, Some(time)) { Inconclusive } else { otherwise };
        match sentence.pattern {
            Pattern::Universality => self.throughout(start, bounds, p),
            Pattern::Absence => self.throughout(start, bounds, |at| !p(at)),
            Pattern::Existence => self.follows(start, &answer("p"), true),
            Pattern::BoundedExistence => {
                let window: Vec<usize> = self.window(start, bounds).collect();
                let episodes = window.iter().filter(|&&at| p(at) && (at == window[0] || !p(at - 1))).count();
                truth(episodes <= sentence.count as usize).min(self.throughout(start, bounds, |_| true))
            }
            Pattern::TransientState if self.is_closed && self.gap(start, end) <= limit => Holds,
            Pattern::TransientState => {
                unsettled(start, truth(p(self.window(start, Bounds::within(time)).last().unwrap())))
            }
            Pattern::SteadyState => truth(p(end - 1)),
            Pattern::MinimumDuration => all(self.with("p").filter(|&at| at > start && !p(at - 1)).map(|rise| {
                next(rise, false).map_or(unsettled(rise, Holds), |fall| truth(self.gap(rise, fall) >= limit))
            })),
            Pattern::MaximumDuration => all(self.with("p").filter(|&at| at == start || !p(at - 1)).map(|rise| {
                next(rise, false).map_or(unsettled(rise, Violated), |fall| truth(self.gap(rise, fall) < limit))
            })),
            Pattern::Recurrence => all(self
                .samples
                .clone()
                .map(|at| next(at, true).map_or(unsettled(at, Violated), |again| truth(self.gap(at, again) <= limit)))),
            Pattern::Precedence => truth(self.with("p").all(|at| earlier("s", at).next().is_some())),
            Pattern::PrecedenceOneToMany => all(self
                .with("s")
                .filter(|&at| earlier("p", at).next().is_none())
                .map(|at| [Holds, Inconclusive, Violated][self.follows(at, chain, false) as usize])),
            Pattern::PrecedenceManyToOne => truth(
                self.with("p")
                    .all(|at| earlier("s", at).any(|first| self.ends(first, chain).iter().any(|&last| last <= at))),
            ),
            Pattern::Until => match self.window(start, bounds).any(|at| self.trace.is("s", at) && (start..at).all(p)) {
                false if self.is_running(start, bounds.upper) && (start..end).all(p) => Inconclusive,
                is_met => truth(is_met),
            },
            Pattern::Response | Pattern::ResponseOneToMany => {
                all(self.with("p").map(|at| self.follows(at, &[answer("s"), chain.clone()].concat(), true)))
            }
            Pattern::ResponseManyToOne => all(self
                .with("s")
                .flat_map(|first| self.ends(first, chain))
                .map(|last| self.follows(last, &answer("p"), true))),
            Pattern::ResponseInvariance => {
                all(self.with("p").map(|at| self.throughout(at, bounds, |at| self.trace.is("s", at))))
            }
        }
    }
}

fn each_kind() -> impl Iterator<Item = (Scope, Pattern)> {
    Scope::ALL.into_iter().flat_map(|scope| Pattern::ALL.map(|pattern| (scope, pattern)))
}

const ON_CHANGE: Options =
    Options { sampling: Sampling::OnChange, is_incomplete: false, is_unfinished: false, is_strict: false };

#[test]
fn every_pattern_in_every_scope_means_what_it_says() {
    let mut random = Pcg64::seed_from_u64(5);
    for (scope, pattern) in each_kind() {
        let mut seen = [0; 3];
        for _ in 0..500 {
            let (sentence, trace) = (random_sentence(&mut random, scope, pattern), Trace::random(&mut random));
            let (claim, recording) = (Claim::parse(&sentence.to_string()).unwrap(), trace.recording());
            let judged = trace.segments(scope).iter().map(|segment| segment.judge(&sentence)).min();
            let verification = verify(&claim, &recording, &ON_CHANGE).unwrap();
            assert_eq!(verification.verdict, judged.unwrap_or(Inconclusive), "{sentence} on {recording:?}");
            assert_eq!(verification.violations.is_empty(), judged != Some(Violated), "{sentence} on {recording:?}");
            seen[verification.verdict as usize] += 1;
            if let Some((mtl, judged)) = claim.mtl().zip(judged) {
                let shown = Claim::parse_formula(&mtl.to_string()).unwrap();
                assert_eq!(verify(&shown, &recording, &ON_CHANGE).unwrap().verdict, judged, "{sentence} as {mtl}");
            }
            let cut = trace.seconds[random.random_range(0..trace.seconds.len())];
            let early = verify(&claim, &prefix(&recording, cut), &Options { is_unfinished: true, ..ON_CHANGE })
                .unwrap()
                .verdict;
            assert!(early == Inconclusive || early == verification.verdict, "{sentence} after {cut}s of {recording:?}");
        }
        assert!(seen[Violated as usize] > 0 && seen[Holds as usize] > 0, "{scope:?} {pattern:?} gave only {seen:?}");
    }
}

#[test]
fn a_printed_sentence_reads_back_the_same() {
    let mut random = Pcg64::seed_from_u64(6);
    for (scope, pattern) in each_kind().flat_map(|kind| [kind; 20]) {
        let written = random_sentence(&mut random, scope, pattern);
        let read = Claim::parse(&written.to_string()).unwrap().sentence().unwrap().clone();
        assert_eq!((read.scope, read.pattern, read.bounds), (scope, pattern, written.bounds));
        assert_eq!(read.slot(Slot::P).to_string(), "p");
        assert_eq!(read.to_string(), written.to_string());
    }
}

#[test]
fn filler_words_may_be_left_out_or_bracketed() {
    let read = |text| Claim::parse(text).unwrap().sentence().cloned();
    let plain = read("globally, if {a} then in response {b} within 30 seconds");
    assert!(plain.is_some());
    assert_eq!(plain, read("Globally, if {a} [has occurred] then in response {b} [eventually holds] within 30s."));
}
