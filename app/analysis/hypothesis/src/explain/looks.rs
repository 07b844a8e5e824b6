//! Temporal operators in words: what was due by when, and what happened instead.

use std::ops::Range;

use shakedown_signals::Time;

use super::atoms::{self, Reading, condition};
use super::{Teller, is, nearest, span};
use crate::monitor::Judged;
use crate::syntax::Words;
use crate::{Bounds, Formula, Tense};

/// A temporal operator at one sample, as a search of a window for a sample at which `goal` is `sought`.
struct Look<'a> {
    whole: &'a Judged,
    goal: &'a Judged,
    sought: bool,
    /// What must hold on the way there.
    hold: Option<&'a Judged>,
    tense: Tense,
    bounds: Bounds,
    sample: usize,
    window: Range<usize>,
    /// The window in time. An unbounded one ends with the recording.
    from: Time,
    to: Time,
    /// The moment `to` itself is no longer part of the window.
    is_open: bool,
}

impl Look<'_> {
    /// Whether the window begins only some time away from the sample.
    fn is_delayed(&self) -> bool {
        self.bounds.lower > Bounds::TICK
    }

    /// Whether it is the sentence's scope, and no condition of the pattern, that ends the way at `sample`.
    fn is_out_of_scope(&self, sample: usize) -> bool {
        self.hold.is_some_and(|hold| is_by_scope(hold, sample, false))
    }
}

/// Whether `judged` has `value` at `sample` only through the sentence's scope.
fn is_by_scope(judged: &Judged, sample: usize, value: bool) -> bool {
    let (own, own_value) = atoms::core(judged, value);
    is(judged, sample, value) && (judged.formula.is_scope() || !is(own, sample, own_value))
}

/// Whether a bound stops one tick short of a round time, as that of "less than 30s" does.
pub fn is_open(bounds: Bounds) -> bool {
    bounds.upper.is_some_and(|upper| upper.subsec_nanos() % 1_000 == 999)
}

impl Teller<'_> {
    /// Why a temporal operator has `value` at `sample`.
    pub(super) fn look(&mut self, whole: &Judged, sample: usize, value: bool) {
        let x = &whole.operands;
        let (tense, bounds, hold, goal, sought) = match *whole.formula {
            Formula::Sometime(tense, bounds, _) => (tense, bounds, None, &*x[0], true),
            Formula::Throughout(tense, bounds, _) => (tense, bounds, None, &*x[0], false),
            Formula::Until(tense, bounds, ..) => (tense, bounds, Some(&*x[0]), &*x[1], true),
            _ => return,
        };
        let (times, is_open) = (&self.grid.times, is_open(bounds));
        let (now, far) = (times[sample], bounds.upper.map(|far| if is_open { far + Bounds::TICK } else { far }));
        let near = if bounds.lower == Bounds::TICK { Bounds::NONE.lower } else { bounds.lower };
        let (from, to) = match tense {
            Tense::Future => (now + near, far.map_or(times[times.len() - 1], |far| now + far)),
            Tense::Past => (far.map_or(times[0], |far| times[0].max(now - far)).min(now - near), now - near),
        };
        let window = self.grid.window(sample, tense, bounds);
        let way = if tense == Tense::Future { sample..window.end } else { window.start..sample + 1 };
        let witness = nearest(goal, tense, window.clone(), sought).filter(|_| value == sought);
        let broken = hold.and_then(|hold| Some((hold, nearest(hold, tense, way, false)?)));
        let look = Look { whole, goal, sought, hold, tense, bounds, sample, window, from, to, is_open };
        match (witness, broken) {
            (Some(witness), _) if self.is_offence => self.lapse(&look, witness),
            (Some(witness), _) => self.why(goal, witness, sought),
            (None, Some((_, broken))) if !self.is_offence && look.is_out_of_scope(broken) => {
                self.unbroken(&look, Some(broken))
            }
            (None, Some((hold, broken))) if !self.is_offence => self.why(hold, broken, false),
            (None, None) if !self.is_offence || !sought => self.unbroken(&look, None),
            (None, Some((hold, broken))) => self.cut_short(&look, hold, broken),
            (None, None) if tense == Tense::Future => self.overdue(&look),
            (None, None) => self.unheralded(&look),
        }
    }

    /// Nothing was found, and that is the whole story.
    fn unbroken(&mut self, look: &Look<'_>, scope_edge: Option<usize>) {
        self.culprit = Words(&look.whole.formula).to_string();
        if let Some(edge) = scope_edge {
            let (owed, at) = (condition(look.goal, !look.sought), self.at(edge));
            let stretch = match look.tense {
                Tense::Future if look.window.start < edge => {
                    format!("From {} until the scope closed", self.mention(look.from))
                }
                Tense::Future => return self.say(format!("The scope closed at {at}")),
                Tense::Past => "Since the scope opened".to_owned(),
            };
            return self.say(format!("{stretch} at {at}, {owed} held throughout"));
        }
        let (from, to) = (self.mention(look.from), self.mention(look.to));
        let kept = condition(look.goal, !look.sought);
        self.say(match look.window.len() {
            0 => format!("No sample lies between {from} and {to}"),
            _ if from == to => format!("At {from}, the only sample that counts, {kept} held"),
            _ => format!("From {from} to {to}, {kept} held throughout"),
        });
    }

    /// What had to hold throughout the window did not, at `witness`.
    fn lapse(&mut self, look: &Look<'_>, witness: usize) {
        let (lead, owed) = (self.lead(look.sample), condition(look.goal, !look.sought));
        let is_bounded = look.bounds.upper.is_some();
        let when = match (look.tense, is_bounded, look.is_delayed()) {
            (Tense::Future, true, false) => format!("hold until {}", self.mention(look.to)),
            (Tense::Future, false, false) => "hold for good".to_owned(),
            (Tense::Future, false, true) => format!("hold from {} on", self.mention(look.from)),
            _ => format!("hold from {} to {}", self.mention(look.from), self.mention(look.to)),
        };
        let mut sentence = format!("{lead} {owed} had to {when}");
        if let Some(hold) = look.hold.filter(|hold| !hold.formula.is_scope()) {
            sentence += &format!(", as long as {} did", condition(hold, true));
        }
        let early = look.to.since(self.grid.times[witness]);
        let ended_early = look.tense == Tense::Future && is_bounded && witness > look.window.start && !early.is_zero();
        if ended_early {
            sentence += &format!(", but ended {} too soon", span(early));
        }
        self.say(sentence);
        self.why(look.goal, witness, look.sought);
    }

    /// " by 30s", " between 5s and 30s", " from 5s on" or nothing.
    fn due(&mut self, look: &Look<'_>) -> String {
        match (look.bounds.upper.is_some(), look.is_delayed()) {
            (true, false) => format!(" {} {}", if look.is_open { "before" } else { "by" }, self.mention(look.to)),
            (true, true) if look.from == look.to => format!(" at {}", self.mention(look.to)),
            (true, true) => format!(" between {} and {}", self.mention(look.from), self.mention(look.to)),
            (false, true) => format!(" from {} on", self.mention(look.from)),
            (false, false) => String::new(),
        }
    }

    /// The way to the goal ended at `broken`.
    fn cut_short(&mut self, look: &Look<'_>, hold: &Judged, broken: usize) {
        self.culprit = Words(&look.whole.formula).to_string();
        let (lead, goal) = (self.lead(look.sample), condition(look.goal, true));
        let owed = match look.tense {
            Tense::Future => format!("{lead} {goal} was due{}", self.due(look)),
            Tense::Past => format!("{lead} {goal} was needed{}", self.earlier(look)),
        };
        if look.is_out_of_scope(broken) {
            let (at, is_ahead) = (self.at(broken), look.tense == Tense::Future);
            let instead =
                if is_ahead { "had not come when the scope closed" } else { "had not held since the scope opened" };
            self.say(format!("{owed}, but {instead} at {at}"));
            if is_ahead {
                self.instead(look, look.window.start..broken);
            }
            return;
        }
        // A sentence bars an event with `without`, which in the past tense is said of the sample before.
        let (mut kept, mut wanted) = atoms::core(hold, true);
        if let (Formula::Neighbour(Tense::Past, _), true) = (&*kept.formula, wanted) {
            (kept, wanted) = atoms::core(&kept.operands[0], true);
        }
        let words = Words(&kept.formula);
        self.say(match (wanted, look.tense) {
            (false, _) => format!("{owed}, without {words} in between"),
            (true, Tense::Future) => format!("{owed}, with {words} until it came"),
            (true, Tense::Past) => format!("{owed}, with {words} ever since"),
        });
        self.why(hold, broken, false);
    }

    /// The goal did not come in time.
    fn overdue(&mut self, look: &Look<'_>) {
        let (len, times) = (self.grid.len(), &self.grid.times);
        let (lead, goal, due) = (self.lead(look.sample), condition(look.goal, true), self.due(look));
        let late = nearest(look.goal, Tense::Future, look.window.end..len, true);
        let closed =
            look.hold.and_then(|hold| nearest(hold, Tense::Future, look.window.end..late.unwrap_or(len), false));
        let early = nearest(look.goal, Tense::Past, look.sample..look.window.start, true).filter(|_| look.is_delayed());
        let closed = closed.filter(|&at| look.is_out_of_scope(at));
        let outcome = match (closed.or(late.filter(|&at| is_by_scope(look.goal, at, true))), late, early) {
            (None, Some(late), _) if times[late] == look.to => "came only at that very moment".to_owned(),
            (None, Some(late), _) if !look.window.is_empty() || early.is_none() => {
                format!("came at {}, {} late", self.at(late), span(times[late].since(look.to)))
            }
            (.., Some(early)) => {
                format!("last held at {}, {} too early", self.at(early), span(look.from.since(times[early])))
            }
            (Some(closed), ..) => format!("had not come when the scope closed at {}", self.at(closed)),
            _ => format!("had not come when the recording ended at {}", self.moment(times[len - 1])),
        };
        self.mention(look.to);
        self.say(format!("{lead} {goal} was due{due}, but {outcome}"));
        self.instead(look, look.window.clone());
        self.culprit = Words(&look.whole.formula).to_string();
        self.deadline = look.bounds.upper.map(|_| look.to).or(self.deadline);
    }

    /// " between 5s and 30s", or " by 30s".
    fn earlier(&mut self, look: &Look<'_>) -> String {
        match look.bounds.upper {
            Some(_) if look.from < look.to => {
                format!(" between {} and {}", self.mention(look.from), self.mention(look.to))
            }
            Some(_) => format!(" at {}", self.mention(look.to)),
            None => format!(" by {}", self.mention(look.to)),
        }
    }

    /// The goal had not come beforehand.
    fn unheralded(&mut self, look: &Look<'_>) {
        let times = &self.grid.times;
        let (lead, goal, when) = (self.lead(look.sample), condition(look.goal, true), self.earlier(look));
        let late = nearest(look.goal, Tense::Future, look.window.end..self.grid.len(), true);
        let outcome = match (nearest(look.goal, Tense::Past, 0..look.window.start, true), late) {
            (Some(early), _) => {
                format!("last held at {}, {} too early", self.at(early), span(look.from.since(times[early])))
            }
            (_, Some(late)) => format!("first held at {}, {} late", self.at(late), span(times[late].since(look.to))),
            _ => "never held".to_owned(),
        };
        self.say(format!("{lead} {goal} was needed{when}, but {outcome}"));
        self.instead(look, look.window.clone());
        self.culprit = Words(&look.whole.formula).to_string();
    }

    /// How far the goal was from holding in `samples`, at none of which it did.
    fn instead(&mut self, look: &Look<'_>, samples: Range<usize>) {
        let (atom, wanted) = atoms::core(look.goal, true);
        if samples.is_empty() {
            if look.window.is_empty() {
                self.say("No sample lies in the time allowed".to_owned());
            }
        } else if !atom.operands.is_empty() {
            // A chain is best explained where it began and then broke off, and anything else at its last chance.
            let first = &atom.operands[0];
            let is_chain = matches!(&*atom.formula, Formula::And(all) if all.iter().any(|x| !x.windows().is_empty()));
            match nearest(first, Tense::Future, samples.clone(), true).filter(|_| is_chain && wanted) {
                Some(begun) => {
                    self.is_offence = false;
                    self.why(first, begun, true);
                    self.is_offence = true;
                    self.why(atom, begun, false);
                }
                None if is_chain => {}
                None => self.last_chance(atom, samples.end - 1, !wanted),
            }
        } else if let Some(closest) = atoms::extreme(atom, samples.clone(), wanted) {
            let Some(reading) = Reading::of(atom, closest) else { return };
            let never = |side: fn(&Reading<'_>) -> bool| {
                !samples.clone().filter_map(|sample| Reading::of(atom, sample)).any(|reading| side(&reading))
            };
            let side = match (never(|reading| reading.is_below()), never(|reading| reading.is_above())) {
                (true, true) => return,
                (true, false) if reading.is_steady => "below",
                (false, true) if reading.is_steady => "above",
                _ => {
                    let at = self.at(closest);
                    return self.say(format!("It came closest at {at}, when {}", reading.with_side()));
                }
            };
            let (term, amount, excess) = (reading.term, reading.amount(), reading.excess(", which is "));
            self.say(format!("In the time allowed, {term} was never {side} {amount}{excess}"));
        }
    }

    /// What stood against `goal` at the last sample that counted. An `always` fails by its lapse alone.
    fn last_chance(&mut self, goal: &Judged, sample: usize, value: bool) {
        match (&*goal.formula, value, goal.operands.last()) {
            (Formula::Throughout(Tense::Future, ..), false, Some(inner))
            | (Formula::Until(Tense::Future, ..), true, Some(inner))
                if is(inner, sample, value) =>
            {
                self.why(inner, sample, value);
            }
            _ => self.why(goal, sample, value),
        }
    }
}
