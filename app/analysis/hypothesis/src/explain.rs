//! Tells why a formula has its value, by descending from the top to the samples that decided it.

mod atoms;
mod doubt;

use std::ops::Range;
use std::time::Duration;

use shakedown_signals::{Interval, Time, duration, text};

use crate::monitor::{Bits, Grid, Judged};
use crate::syntax::Words;
use crate::{Bounds, Extension, Formula, Tense};

/// A violation in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// What triggered, what was due by when, what happened instead, and by what margin.
    pub text: String,
    /// All the moments that the text speaks of lie in here.
    pub focus: Interval,
    /// When something was due that did not come.
    pub deadline: Option<Time>,
    /// The label of the lane that failed.
    pub culprit: String,
}

/// Writes one explanation.
pub struct Teller<'a> {
    grid: &'a Grid,
    origin: Option<Time>,
    focus: Option<Interval>,
    deadline: Option<Time>,
    culprit: String,
}

/// Where `judged` certainly has `value`.
fn where_is(judged: &Judged, value: bool) -> (&Bits, bool) {
    (if value { &judged.truths.must } else { &judged.truths.may }, value)
}

fn is(judged: &Judged, sample: usize, value: bool) -> bool {
    where_is(judged, value).0.get(sample) == value
}

/// The nearest of `samples`, looking in the direction of `tense`, at which `judged` has `value`.
fn nearest(judged: &Judged, tense: Tense, samples: Range<usize>, value: bool) -> Option<usize> {
    let (bits, value) = where_is(judged, value);
    if tense == Tense::Future { bits.first(samples, value) } else { bits.last(samples, value) }
}

/// A duration to the millisecond, unless it is shorter.
fn span(length: Duration) -> String {
    let millis = Duration::from_millis((length.as_secs_f64() * 1e3).round() as u64);
    duration::format(if millis.is_zero() { length } else { millis })
}

impl<'a> Teller<'a> {
    pub fn new(grid: &'a Grid, origin: Option<Time>) -> Self {
        Self { grid, origin, focus: None, deadline: None, culprit: String::new() }
    }

    /// Why `judged` has `value` at `sample`.
    pub fn tell(mut self, judged: &Judged, sample: usize, value: bool) -> Explanation {
        let clause = self.why(judged, sample, value);
        self.finish(clause, sample)
    }

    /// Why `judged` has `value` at the first of `samples`, and how long and how far that goes.
    pub fn tell_stretch(mut self, judged: &Judged, samples: Range<usize>, value: bool) -> Explanation {
        let mut clause = self.why(judged, samples.start, value);
        if samples.len() > 1 && self.deadline.is_none() {
            clause += &format!(". This lasted until {}", self.at(samples.end - 1));
            if let Some(worst) = atoms::extreme(judged, samples.clone(), value).filter(|&worst| worst != samples.start)
            {
                clause += &format!(
                    ", and at the worst {}",
                    self.why(atoms::core(judged, value).0, worst, atoms::core(judged, value).1)
                );
            }
        }
        self.finish(clause, samples.start)
    }

    fn finish(self, clause: String, sample: usize) -> Explanation {
        let time = self.grid.times[sample];
        // A KPI's name keeps its letter case.
        let text =
            if clause.starts_with("at ") || clause.starts_with("the ") { text::capitalised(&clause) } else { clause };
        let focus = self.focus.unwrap_or(Interval { start: time, end: time });
        Explanation { text: text + ".", focus, deadline: self.deadline, culprit: self.culprit }
    }

    pub fn moment(&self, time: Time) -> String {
        match self.origin {
            Some(origin) if time >= origin => format!("fault+{}", span(time.since(origin))),
            Some(origin) => format!("fault-{}", span(origin.since(time))),
            None => time.to_string(),
        }
    }

    /// Names a moment and brings it into focus.
    fn mention(&mut self, time: Time) -> String {
        let Interval { start, end } = self.focus.unwrap_or(Interval { start: time, end: time });
        self.focus = Some(Interval { start: start.min(time), end: end.max(time) });
        self.moment(time)
    }

    fn at(&mut self, sample: usize) -> String {
        self.mention(self.grid.times[sample])
    }

    fn why(&mut self, judged: &Judged, sample: usize, value: bool) -> String {
        let x = &judged.operands;
        match (&*judged.formula, value) {
            (Formula::Not(_), _) => self.why(&x[0], sample, !value),
            (Formula::Scope(_), true) => format!("at {} it was in scope", self.at(sample)),
            (Formula::Scope(_), false) => format!("the scope closed at {}", self.at(sample)),
            (Formula::And(_) | Formula::Or(_), _) => {
                let mut parts: Vec<&Judged> =
                    x.iter().map(|part| &**part).filter(|part| is(part, sample, value)).collect();
                let own = parts.iter().filter(|part| !part.formula.is_scope()).count();
                parts.sort_by_key(|part| part.formula.is_scope());
                let needs_all = matches!(*judged.formula, Formula::And(_)) == value;
                parts.truncate(if needs_all { own.clamp(1, 3) } else { 1 });
                parts.into_iter().map(|part| self.why(part, sample, value)).collect::<Vec<_>>().join(" and ")
            }
            (Formula::Implies(..), false) if x[0].formula.is_scope() => self.why(&x[1], sample, false),
            (Formula::Implies(..), false) => {
                format!("{}. Then {}", self.why(&x[0], sample, true), self.why(&x[1], sample, false))
            }
            (Formula::Implies(..), true) if is(&x[1], sample, true) => self.why(&x[1], sample, true),
            (Formula::Implies(..), true) => self.why(&x[0], sample, false),
            (Formula::Neighbour(Tense::Past, _), _) if sample == 0 => {
                "nothing comes before the first sample".to_owned()
            }
            (Formula::Neighbour(tense, _), _) => {
                self.why(&x[0], if *tense == Tense::Past { sample - 1 } else { sample + 1 }, value)
            }
            (&Formula::Sometime(tense, bounds, _), _) => {
                self.search(judged, &x[0], true, (tense, bounds), sample, value)
            }
            (&Formula::Throughout(tense, bounds, _), _) => {
                self.search(judged, &x[0], false, (tense, bounds), sample, !value)
            }
            (&Formula::Until(tense, bounds, ..), _) => self.until(judged, (tense, bounds), sample, value),
            (Formula::Extension(extension), _) => self.extension(judged, extension, sample, value),
            _ => {
                self.culprit = Words(&judged.formula).to_string();
                format!("at {}, {}", self.at(sample), atoms::state(judged, sample, value))
            }
        }
    }

    /// Why a look for a sample at which `goal` is `sought` did or did not find one.
    fn search(
        &mut self,
        whole: &Judged,
        goal: &Judged,
        sought: bool,
        look: (Tense, Bounds),
        sample: usize,
        found: bool,
    ) -> String {
        let (tense, bounds) = look;
        let window = self.grid.window(sample, tense, bounds);
        if let Some(witness) = nearest(goal, tense, window.clone(), sought).filter(|_| found) {
            return self.why(goal, witness, sought);
        }
        let (now, words) = (self.grid.times[sample], Words(&goal.formula));
        self.culprit = Words(&whole.formula).to_string();
        let ends = |near: Duration, far: Option<Duration>| match tense {
            Tense::Future => (now + near, far.map_or(self.grid.times[self.grid.len() - 1], |far| now + far)),
            Tense::Past => (far.map_or(self.grid.times[0], |far| now - far), now - near),
        };
        let (from, to) = ends(bounds.lower, bounds.upper);
        let (start, end) = (self.mention(from), self.mention(to));
        if !sought {
            return format!("{words} held from {start} to {end}");
        }
        let mut clause = match (tense, bounds.upper) {
            (Tense::Future, Some(_)) if bounds.lower.is_zero() => format!("{words} was due by {end}, but did not come"),
            (Tense::Future, Some(_)) => format!("{words} was due from {start} to {end}, but did not come"),
            (Tense::Future, None) => format!("{words} did not come between {start} and the end of the recording"),
            (Tense::Past, _) => format!("{words} had not held from {start} to {end}"),
        };
        if let Some(closest) = atoms::extreme(goal, window.clone(), true) {
            let (atom, value) = atoms::core(goal, false);
            clause += &format!(": at best, at {}, {}", self.at(closest), atoms::state(atom, closest, value));
        }
        if tense == Tense::Future && bounds.upper.is_some() {
            self.deadline = Some(to);
            clause += &match nearest(goal, tense, window.end..self.grid.len(), true) {
                Some(late) => format!(". It came at {}, {} late", self.at(late), span(self.grid.times[late].since(to))),
                None => ". It never came within the recording".to_owned(),
            };
        }
        clause
    }

    fn until(&mut self, judged: &Judged, look: (Tense, Bounds), sample: usize, value: bool) -> String {
        let (hold, goal) = (&judged.operands[0], &judged.operands[1]);
        let window = self.grid.window(sample, look.0, look.1);
        let way = if look.0 == Tense::Future { sample..window.end } else { window.start..sample + 1 };
        match nearest(hold, look.0, way, false).filter(|_| !value) {
            Some(broken) if look.0 == Tense::Past && hold.formula.is_scope() => {
                self.culprit = Words(&judged.formula).to_string();
                format!("{} had not held since the scope opened at {}", Words(&goal.formula), self.at(broken))
            }
            Some(broken) => {
                let when = if look.0 == Tense::Future { "came" } else { "had held again" };
                format!("{}, before {} {when}", self.why(hold, broken, false), Words(&goal.formula))
            }
            None => self.search(judged, goal, true, look, sample, value),
        }
    }

    fn extension(&mut self, judged: &Judged, extension: &Extension, sample: usize, value: bool) -> String {
        let first = &judged.operands[0];
        self.culprit = Words(&judged.formula).to_string();
        match *extension {
            Extension::StateAfter(delay, _) => {
                self.why(first, self.grid.window(sample, Tense::Future, Bounds::within(delay)).end - 1, value)
            }
            Extension::Episodes { most, bounds, .. } => {
                let window = self.grid.window(sample, Tense::Future, bounds);
                let end = nearest(&judged.operands[1], Tense::Future, sample..window.end, true).unwrap_or(window.end);
                let episodes: Vec<_> = first.truths.must.runs(window.start..end, true).collect();
                let times = text::count(episodes.len(), "time");
                let clause = format!("{} held {times} from {} on", Words(&first.formula), self.at(sample));
                match episodes.get(most as usize).filter(|_| !value) {
                    Some(extra) => format!("{clause}, and the one too many began at {}", self.at(extra.start)),
                    None => clause,
                }
            }
            Extension::ChainBefore { .. } => {
                let verb = if value { "had" } else { "had not" };
                format!("by {}, the chain {} {verb} taken place", self.at(sample), Words(&judged.formula))
            }
        }
    }
}
