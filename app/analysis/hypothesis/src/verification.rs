//! The verdict on one claim over one recording, with all that is needed to check it.

mod evidence;
mod lanes;
mod measured;
mod sites;
mod warnings;

use std::ops::Range;
use std::sync::Arc;

pub use lanes::Lane;
pub use measured::{Measured, Threshold};
use shakedown_signals::{Interval, Recording, Time, text};
use sites::Site;

use crate::explain::{Teller, times};
use crate::monitor::{Grid, Judged, Monitor};
use crate::syntax::Words;
use crate::{Claim, Explanation, HypothesisError, Sampling, Verdict};

/// How a recording is to be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How long a sample speaks for its KPI.
    pub sampling: Sampling,
    /// More samples are to come. A verdict that is then given stays whatever they are.
    pub is_unfinished: bool,
    /// A claim whose trigger never fired is inconclusive, and does not hold.
    pub is_strict: bool,
    /// Something that was asked for found nothing, so no claim holds.
    pub is_incomplete: bool,
}

/// A stretch in which the claim is false.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// From its first sample to its last.
    pub interval: Interval,
    site: usize,
    samples: Range<usize>,
}

/// A claim, judged.
#[derive(Debug)]
pub struct Verification {
    /// The claim's value at the first sample.
    pub verdict: Verdict,
    /// Why, in a sentence or two.
    pub reason: String,
    /// It is not violated, but only because its trigger never fired.
    pub is_untested: bool,
    /// In time order; empty unless it is violated.
    pub violations: Vec<Violation>,
    /// Signs that the claim does not say what was meant.
    pub warnings: Vec<String>,
    grid: Grid,
    root: Arc<Judged>,
    sites: Vec<Site>,
    /// When the first fault took hold. Explanations count from there.
    origin: Option<Time>,
}

/// Judges `claim` over `recording`.
pub fn verify(claim: &Claim, recording: &Recording, options: &Options) -> Result<Verification, HypothesisError> {
    let mut monitor = Monitor::new(claim.formula(), recording, options)?;
    let root = monitor.judge(claim.formula())?;
    let opens = claim.meaning.opens.as_ref().map(|(opens, never)| Ok((monitor.judge(opens)?, never))).transpose()?;
    let mut verification = Verification {
        verdict: Verdict::Inconclusive,
        reason: "There are no samples to judge it on.".to_owned(),
        is_untested: false,
        violations: Vec::new(),
        warnings: warnings::of(claim.formula(), monitor.grid.step, recording),
        grid: monitor.grid,
        root,
        sites: Vec::new(),
        origin: recording.fault_start(),
    };
    if verification.grid.len() > 0 {
        verification.conclude(opens.as_ref().map(|(opens, never)| (opens.truths.at(0), never.as_str())), options);
    }
    let passes = verification.verdict == Verdict::Holds || verification.is_untested;
    if let Some(lack) =
        passes.then(|| evidence::lacking(claim.formula(), recording, &verification.grid, options)).flatten()
    {
        (verification.verdict, verification.is_untested) = (Verdict::Inconclusive, false);
        verification.reason = lack.to_owned();
    }
    Ok(verification)
}

impl Verification {
    fn conclude(&mut self, opens: Option<(Verdict, &str)>, options: &Options) {
        self.sites = Site::all(&self.root, &self.grid);
        self.verdict = self.root.truths.at(0);
        let idle = self.sites.iter().find_map(Site::idle_trigger).map(|trigger| Words(trigger).to_string());
        self.reason = match (self.verdict, opens, idle) {
            (Verdict::Violated, ..) => self.find_violations(),
            (_, Some((Verdict::Violated, never)), _) => {
                self.verdict = Verdict::Inconclusive;
                format!("Its scope never opened: {never}.")
            }
            (Verdict::Holds, Some((Verdict::Inconclusive, _)), _) => {
                self.verdict = Verdict::Inconclusive;
                "The data does not show whether its scope ever opened.".to_owned()
            }
            (Verdict::Inconclusive, ..) => self.teller().doubt(&self.root),
            (Verdict::Holds, _, Some(trigger)) => {
                self.is_untested = true;
                self.verdict = if options.is_strict { Verdict::Inconclusive } else { Verdict::Holds };
                format!("It was not put to the test: the trigger {trigger} never fired.")
            }
            (Verdict::Holds, ..) => self.support(),
        };
    }

    fn find_violations(&mut self) -> String {
        let of_site = |(site, at): (usize, &Site)| {
            let interval = |samples: &Range<usize>| Interval {
                start: self.grid.times[samples.start],
                end: self.grid.times[samples.end - 1],
            };
            let violation = |samples| Violation { interval: interval(&samples), site, samples };
            at.violations().into_iter().map(violation).collect::<Vec<_>>()
        };
        let mut violations: Vec<_> = self.sites.iter().enumerate().flat_map(of_site).collect();
        violations.sort_by_key(|violation| violation.interval.start);
        self.violations = violations;
        let first = self.violations.first().map(|first| self.explain(first).text).unwrap_or_default();
        match self.violations.len() {
            0 | 1 => first,
            count => format!("{first} This is the first of {}.", text::count(count, "violation")),
        }
    }

    fn support(&self) -> String {
        let samples = text::count(self.sites.iter().map(Site::reach).max().unwrap_or_default(), "sample");
        match (&self.sites[..], self.sites.iter().filter_map(Site::times_triggered).reduce(|a, b| a + b)) {
            (_, Some(count)) => format!("It was triggered {} in {samples}, and never violated.", times(count)),
            ([only], None) if !only.is_invariant => self.teller().bear_out(&only.judged, only.wanted),
            ([only], None) if let Some(closest) = only.narrowest(self.teller()) => {
                format!("It was never violated in {samples}. {closest}")
            }
            _ => format!("It was never violated in {samples}."),
        }
    }

    fn teller(&self) -> Teller<'_> {
        Teller::new(&self.grid, self.origin)
    }

    /// One of its violations in words, with the moments that matter.
    pub fn explain(&self, violation: &Violation) -> Explanation {
        let site = &self.sites[violation.site];
        site.explain(self.teller(), violation.samples.clone())
    }

    /// The times of the samples that were judged.
    pub fn times(&self) -> &[Time] {
        &self.grid.times
    }

    /// A moment as explanations write it.
    pub fn moment(&self, time: Time) -> String {
        self.teller().moment(time)
    }
}
