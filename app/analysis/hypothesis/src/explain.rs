//! Tells why a formula has its value, by descending from the top to the samples that decided it.

mod atoms;
mod doubt;
mod looks;

use std::ops::Range;
use std::time::Duration;

use shakedown_signals::{Interval, Time, duration, text};

use self::atoms::Reading;
use crate::monitor::{Bits, Grid, Judged};
use crate::syntax::{Words, bounds_in_words};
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

/// Writes one explanation, a sentence at a time.
pub struct Teller<'a> {
    grid: &'a Grid,
    origin: Option<Time>,
    /// Whether what is being told is at fault. A trigger is not, nor is what bears a claim out.
    is_offence: bool,
    sentences: Vec<String>,
    /// If the last sentence only gave values: their sample, and whether they were at fault.
    last_values: Option<(usize, bool)>,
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
        Self {
            grid,
            origin,
            is_offence: true,
            sentences: Vec::new(),
            last_values: None,
            focus: None,
            deadline: None,
            culprit: String::new(),
        }
    }

    /// Why `judged` has the wrong `value` at `sample`.
    pub fn tell(mut self, judged: &Judged, sample: usize, value: bool) -> Explanation {
        self.why(judged, sample, value);
        self.finish(sample)
    }

    /// Why `judged` has the wrong `value` at the first of `samples`, and how long and how far that goes.
    pub fn tell_stretch(mut self, judged: &Judged, samples: Range<usize>, value: bool) -> Explanation {
        self.why(judged, samples.start, value);
        let owed = match (&*judged.formula, value) {
            (Formula::Implies(..), false) => &judged.operands[1],
            _ => judged,
        };
        let (atom, offending) = atoms::core(owed, value);
        // What looks at other samples has already named the moments that matter.
        if samples.len() > 1 && atom.formula.windows().is_empty() {
            let end = self.at(samples.end - 1);
            self.say(format!("This lasted until {end}"));
            let worst = atoms::extreme(atom, samples.clone(), offending).filter(|&worst| worst != samples.start);
            if let Some((worst, reading)) = worst.and_then(|worst| Some((worst, Reading::of(atom, worst)?))) {
                let at = self.at(worst);
                self.say(format!("The worst was {} at {at}{}", reading.amount(), reading.excess(", ")));
            }
        }
        self.finish(samples.start)
    }

    /// What shows that `judged` has the wanted `value` at the first sample.
    pub fn bear_out(mut self, judged: &Judged, value: bool) -> String {
        self.is_offence = false;
        self.why(judged, 0, value);
        self.finish(0).text
    }

    /// How near `judged`, which has the wanted `value` at all of `samples`, came to losing it.
    pub fn narrowest(mut self, judged: &Judged, samples: Range<usize>, value: bool) -> Option<String> {
        let scope = judged.operands.first().filter(|first| first.formula.is_scope());
        let in_scope = samples.filter(|&sample| scope.is_none_or(|scope| is(scope, sample, true)));
        let (atom, wanted) = atoms::core(judged, value);
        let closest = atoms::is_ordering(atom).then(|| atoms::extreme(atom, in_scope, !wanted))??;
        let reading = Reading::of(atom, closest)?;
        Some(format!("It came closest at {}, when {}.", self.at(closest), reading.with_room()))
    }

    fn finish(self, sample: usize) -> Explanation {
        let time = self.grid.times[sample];
        let focus = self.focus.unwrap_or(Interval { start: time, end: time });
        Explanation { text: self.sentences.join(". ") + ".", focus, deadline: self.deadline, culprit: self.culprit }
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

    /// Adds a sentence. None may start with a KPI's name, which has to keep its letter case.
    fn say(&mut self, sentence: String) {
        self.sentences.push(sentence);
        self.last_values = None;
    }

    /// Says what was so at `sample`, in one sentence with what else was just said of it.
    fn say_of(&mut self, sample: usize, state: &str) {
        match (self.last_values, self.sentences.last_mut()) {
            (Some((same, was_offence)), Some(last)) if same == sample => {
                *last += &format!(", {} {state}", if self.is_offence && !was_offence { "but" } else { "and" });
            }
            _ => {
                let at = self.at(sample);
                self.say(format!("At {at}, {state}"));
            }
        }
        self.last_values = Some((sample, self.is_offence));
    }

    fn why(&mut self, judged: &Judged, sample: usize, value: bool) {
        let x = &judged.operands;
        match (&*judged.formula, value) {
            (Formula::Not(_), _) => self.why(&x[0], sample, !value),
            (Formula::Scope(_), _) => {
                let at = self.at(sample);
                self.say(format!("The scope {} at {at}", if value { "was open" } else { "closed" }));
            }
            (Formula::And(_) | Formula::Or(_), _) => {
                let mut parts: Vec<&Judged> =
                    x.iter().map(|part| &**part).filter(|part| is(part, sample, value)).collect();
                let own = parts.iter().filter(|part| !part.formula.is_scope()).count();
                parts.sort_by_key(|part| part.formula.is_scope());
                let needs_all = matches!(*judged.formula, Formula::And(_)) == value;
                parts.truncate(if needs_all { own.clamp(1, 3) } else { 1 });
                // What came earlier is told first.
                parts.sort_by_key(|part| !looks_back(&part.formula));
                parts.into_iter().for_each(|part| self.why(part, sample, value));
            }
            (Formula::Implies(..), false) => {
                if !x[0].formula.is_scope() {
                    let was_offence = std::mem::replace(&mut self.is_offence, false);
                    self.why(&x[0], sample, true);
                    self.is_offence = was_offence;
                }
                self.why(&x[1], sample, false);
            }
            (Formula::Implies(..), true) if is(&x[1], sample, true) => self.why(&x[1], sample, true),
            (Formula::Implies(..), true) => self.why(&x[0], sample, false),
            (Formula::Neighbour(Tense::Past, _), _) if sample == 0 => {
                self.say("Nothing comes before the first sample".to_owned());
            }
            (Formula::Neighbour(tense, _), _) => {
                let (neighbour, which) =
                    if *tense == Tense::Past { (sample - 1, "previous") } else { (sample + 1, "next") };
                if self.is_offence && self.last_values == Some((sample, false)) {
                    self.say(format!("So {} had to hold at the {which} sample", atoms::condition(&x[0], !value)));
                }
                self.why(&x[0], neighbour, value);
            }
            (Formula::Sometime(..) | Formula::Throughout(..) | Formula::Until(..), _) => {
                self.look(judged, sample, value);
            }
            (Formula::Extension(extension), _) => self.extension(judged, extension, sample, value),
            _ => {
                self.culprit = Words(&judged.formula).to_string();
                let state = match Reading::of(judged, sample) {
                    Some(reading) if self.is_offence => reading.with_margin(value),
                    Some(reading) => reading.with_side(),
                    None => atoms::flag(judged, value),
                };
                self.say_of(sample, &state);
            }
        }
    }

    fn extension(&mut self, judged: &Judged, extension: &Extension, sample: usize, value: bool) {
        let first = &judged.operands[0];
        self.culprit = Words(&judged.formula).to_string();
        match *extension {
            Extension::StateAfter(delay, _) => {
                if self.is_offence {
                    let (lead, due) = (self.lead(sample), self.mention(self.grid.times[sample] + delay));
                    self.say(format!("{lead} {} was due at {due}", atoms::condition(first, !value)));
                }
                self.why(first, self.grid.window(sample, Tense::Future, Bounds::within(delay)).end - 1, value);
            }
            Extension::Episodes { most, bounds, .. } => {
                let window = self.grid.window(sample, Tense::Future, bounds);
                let end = nearest(&judged.operands[1], Tense::Future, sample..window.end, true).unwrap_or(window.end);
                let episodes: Vec<_> = first.truths.must.runs(window.start..end, true).collect();
                let (from, words) = (self.at(sample), Words(&first.formula));
                self.say(format!("From {from}, {words} held {}, and the limit is {most}", times(episodes.len())));
                if let Some(extra) = episodes.get(most as usize).filter(|_| !value) {
                    let at = self.at(extra.start);
                    self.say(format!("Episode {} began at {at}", u64::from(most) + 1));
                }
            }
            Extension::ChainBefore { bounds, .. } => {
                let events = judged.operands.iter().skip(1).step_by(2).map(|event| Words(&event.formula).to_string());
                let chain = events.collect::<Vec<_>>().join(", then ");
                let begun = match bounds_in_words(bounds) {
                    anytime if anytime.is_empty() => anytime,
                    when => format!(", begun{when} before,"),
                };
                let (at, verb) = (self.at(sample), if value { "had" } else { "had not" });
                self.say(format!("By {at}, the chain {chain}{begun} {verb} taken place"));
            }
        }
    }

    /// Opens a sentence on what was owed at `sample`.
    fn lead(&mut self, sample: usize) -> String {
        match self.last_values {
            Some((_, false)) => "So".to_owned(),
            _ => format!("From {},", self.at(sample)),
        }
    }
}

fn looks_back(formula: &Formula) -> bool {
    matches!(
        formula,
        Formula::Neighbour(Tense::Past, _)
            | Formula::Sometime(Tense::Past, ..)
            | Formula::Throughout(Tense::Past, ..)
            | Formula::Until(Tense::Past, ..)
    )
}

/// "once", "twice" or "3 times".
pub fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => text::count(count, "time"),
    }
}
