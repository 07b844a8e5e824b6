//! What each sentence means, as a formula.
//!
//! Every pattern is written once, against a [`Frame`] that stands for the scope: where a segment starts, which samples
//! lie in one, and the barriers that keep the pattern from seeing past its ends.

use std::sync::Arc;

use super::{Pattern, Scope, Sentence, Slot, Step};
use crate::{Bounds, Extension, Formula, Operand, Tense};

/// The longest count of episodes that is spelled out in plain logic.
const MAX_SPELLED_OUT: u32 = 8;

/// What is judged.
#[derive(Clone, Debug)]
pub struct Meaning {
    pub formula: Operand,
    /// True at the first sample if the scope ever opens, and what it means if not.
    pub opens: Option<(Operand, String)>,
}

fn not(x: &Operand) -> Operand {
    match &**x {
        Formula::Not(inner) => inner.clone(),
        _ => Arc::new(Formula::Not(x.clone())),
    }
}

/// The conjunction of those that are there; true if none is.
fn all<'a>(parts: impl IntoIterator<Item = Option<&'a Operand>>) -> Operand {
    match parts.into_iter().flatten().cloned().collect::<Vec<_>>() {
        parts if parts.len() > 1 => Arc::new(Formula::And(parts)),
        mut parts => parts.pop().unwrap_or_default(),
    }
}

fn implies(x: Operand, y: Operand) -> Operand {
    if *x == Formula::Constant(true) { y } else { Arc::new(Formula::Implies(x, y)) }
}

/// `hold until goal` or `hold since goal`, in its simplest spelling.
fn reach(tense: Tense, bounds: Bounds, hold: Operand, goal: Operand) -> Operand {
    Arc::new(match *hold {
        Formula::Constant(true) => Formula::Sometime(tense, bounds, goal),
        _ => Formula::Until(tense, bounds, hold, goal),
    })
}

fn always(bounds: Bounds, x: Operand) -> Operand {
    Arc::new(Formula::Throughout(Tense::Future, bounds, x))
}

fn eventually(bounds: Bounds, x: Operand) -> Operand {
    Arc::new(Formula::Sometime(Tense::Future, bounds, x))
}

fn previously(x: Operand) -> Operand {
    Arc::new(Formula::Neighbour(Tense::Past, x))
}

fn scope(x: Operand) -> Operand {
    Arc::new(Formula::Scope(x))
}

/// The events of a chain lie on strictly later samples.
fn later(step: &Step) -> Bounds {
    Bounds { lower: step.bounds.lower.max(Bounds::TICK), ..step.bounds }
}

/// A scope, as the pieces that patterns are built with. A piece is `None` where it would always be true.
#[derive(Default)]
struct Frame {
    /// A segment starts here.
    start: Option<Operand>,
    /// Whether a segment can start anywhere, and not only at the first sample.
    starts_anywhere: bool,
    /// This sample lies in a segment.
    inside: Option<Operand>,
    /// This sample closes segments.
    closing: Option<Operand>,
    /// It does not.
    open: Option<Operand>,
    /// No segment starts here, so all that hold this sample hold the one before too.
    unbroken: Option<Operand>,
}

impl Frame {
    fn new(kind: Scope, q: &Operand, r: &Operand) -> Self {
        let (open, will_close) = (not(r), eventually(Bounds::NONE, r.clone()));
        let must_close = matches!(kind, Scope::Before | Scope::Between).then_some(&will_close);
        let (start, inside) = match kind {
            Scope::Globally => return Self::default(),
            Scope::After => (q.clone(), Arc::new(Formula::Sometime(Tense::Past, Bounds::NONE, q.clone()))),
            Scope::Before => (open.clone(), Arc::new(Formula::Throughout(Tense::Past, Bounds::NONE, open.clone()))),
            Scope::Between | Scope::AfterUntil => {
                let start = all([Some(q), Some(&open)]);
                (start.clone(), reach(Tense::Past, Bounds::NONE, open.clone(), start))
            }
        };
        Self {
            start: Some(scope(all([Some(&start), must_close]))),
            starts_anywhere: kind != Scope::Before,
            inside: Some(scope(all([Some(&inside), must_close]))),
            closing: (kind != Scope::After).then(|| scope(r.clone())),
            open: (kind != Scope::After).then(|| scope(open)),
            unbroken: (kind != Scope::Before).then(|| scope(not(q))),
        }
    }

    /// `body` holds at the start of every segment.
    fn at_starts(&self, body: Operand) -> Operand {
        let owed = implies(all([self.start.as_ref()]), body);
        if self.starts_anywhere { always(Bounds::NONE, owed) } else { owed }
    }

    /// `body` holds at every sample of a segment at which `trigger` does.
    fn whenever(&self, trigger: Option<&Operand>, body: Operand) -> Operand {
        always(Bounds::NONE, implies(all([self.inside.as_ref(), trigger]), body))
    }

    /// `goal` comes before the segment ends, and `hold` holds until then.
    fn ahead(&self, bounds: Bounds, hold: Option<Operand>, goal: &Operand) -> Operand {
        reach(Tense::Future, bounds, all([hold.as_ref(), self.open.as_ref()]), all([Some(goal), self.open.as_ref()]))
    }

    /// `x` holds at all samples of the segment within `bounds`.
    fn throughout(&self, bounds: Bounds, x: &Operand) -> Operand {
        if self.open.is_none() { always(bounds, x.clone()) } else { not(&self.ahead(bounds, None, &not(x))) }
    }

    fn or_closing(&self, x: Operand) -> Operand {
        self.closing.as_ref().map_or(x.clone(), |closing| Arc::new(Formula::Or(vec![x, closing.clone()])))
    }

    /// `first` starts a chain that is complete within the segment.
    fn chain_ahead(&self, first: &Operand, steps: &[Step]) -> Operand {
        let Some((step, rest)) = steps.split_first() else { return first.clone() };
        let next = self.ahead(later(step), step.without.as_ref().map(not), &self.chain_ahead(&step.event, rest));
        all([Some(first), Some(&next)])
    }
}

/// What a look back needs at each sample after the earlier event: no `barrier` at it, and nothing barred just before.
fn hold_back(barrier: &Option<Operand>, barred: &Option<Operand>) -> Operand {
    all([barred.as_ref().map(|barred| previously(not(barred))).as_ref(), barrier.as_ref()])
}

/// A chain that began with `first` is completed at this sample.
fn chain_behind(barrier: &Option<Operand>, first: Operand, steps: &[Step]) -> Operand {
    steps.iter().fold(first, |earlier, step| {
        all([Some(&step.event), Some(&reach(Tense::Past, later(step), hold_back(barrier, &step.without), earlier))])
    })
}

impl Sentence {
    pub(crate) fn meaning(&self) -> Meaning {
        let frame = self.frame();
        let (q, r) = (self.slot(Slot::Q), self.slot(Slot::R));
        let never = match self.scope {
            Scope::Globally | Scope::After => format!("{q} never held"),
            Scope::Before => format!("{r} held from the start, or never"),
            Scope::Between => format!("{q} was never followed by {r}"),
            Scope::AfterUntil => format!("{q} never held without {r}"),
        };
        let opens = |start: Operand| if frame.starts_anywhere { eventually(Bounds::NONE, start) } else { start };
        Meaning { formula: self.formula(&frame), opens: frame.start.clone().map(|start| (opens(start), never)) }
    }

    /// The same meaning, in plain logic wherever that can express it.
    pub(crate) fn plainest_formula(&self) -> Operand {
        let (frame, p, s) = (self.frame(), self.slot(Slot::P), self.slot(Slot::S));
        match self.pattern {
            Pattern::BoundedExistence
                if self.count == 0 || (self.bounds.upper.is_none() && self.count <= MAX_SPELLED_OUT) =>
            {
                let then = |now: &Operand, next| all([Some(now), Some(&frame.ahead(Bounds::NONE, None, &next))]);
                let one_too_many = (0..self.count).fold(p.clone(), |rest, _| then(p, then(&not(p), rest)));
                frame.at_starts(not(&frame.ahead(self.bounds, None, &one_too_many)))
            }
            Pattern::PrecedenceManyToOne if self.bounds == Bounds::NONE && self.without.is_none() => {
                let complete = chain_behind(&frame.unbroken, s.clone(), &self.chain);
                frame.whenever(Some(p), reach(Tense::Past, Bounds::NONE, all([frame.unbroken.as_ref()]), complete))
            }
            _ => self.formula(&frame),
        }
    }

    fn frame(&self) -> Frame {
        Frame::new(self.scope, self.slot(Slot::Q), self.slot(Slot::R))
    }

    fn formula(&self, frame: &Frame) -> Operand {
        let (p, s, bounds) = (self.slot(Slot::P), self.slot(Slot::S), self.bounds);
        let (up_to, short_of) = (Bounds::within(self.time), Bounds::within(self.time.saturating_sub(Bounds::TICK)));
        let everywhere = |x: Operand| match bounds {
            Bounds::NONE => frame.whenever(None, x),
            _ => frame.at_starts(frame.throughout(bounds, &x)),
        };
        let before =
            |goal: &Operand| reach(Tense::Past, bounds, hold_back(&frame.unbroken, &self.without), goal.clone());
        let answer = |goal: &Operand| frame.ahead(bounds, self.without.as_ref().map(not), goal);
        let extension = |extension| Arc::new(Formula::Extension(extension));
        match self.pattern {
            Pattern::Universality => everywhere(p.clone()),
            Pattern::Absence => everywhere(not(p)),
            Pattern::Existence => frame.at_starts(frame.ahead(bounds, None, p)),
            Pattern::BoundedExistence => {
                let closed = frame.closing.clone().unwrap_or_else(|| scope(Arc::new(Formula::Constant(false))));
                frame.at_starts(extension(Extension::Episodes { most: self.count, bounds, of: p.clone(), closed }))
            }
            Pattern::TransientState => {
                let state = extension(Extension::StateAfter(self.time, p.clone()));
                let closes_first = frame.closing.clone().map(|closing| scope(eventually(up_to, closing)));
                frame.at_starts(closes_first.map_or(state.clone(), |closes| Arc::new(Formula::Or(vec![state, closes]))))
            }
            Pattern::SteadyState => {
                frame.at_starts(frame.ahead(Bounds::NONE, None, &frame.throughout(Bounds::NONE, p)))
            }
            Pattern::MinimumDuration => {
                let staying = all([Some(p), frame.open.as_ref()]);
                let rise = all([Some(&staying), Some(&previously(all([frame.inside.as_ref(), Some(&not(p))])))]);
                always(Bounds::NONE, implies(rise, always(short_of, staying)))
            }
            Pattern::MaximumDuration => frame.whenever(Some(p), eventually(short_of, frame.or_closing(not(p)))),
            Pattern::Recurrence => frame.whenever(None, eventually(up_to, frame.or_closing(p.clone()))),
            Pattern::Precedence => frame.whenever(Some(p), before(s)),
            Pattern::PrecedenceOneToMany => frame.whenever(Some(&frame.chain_ahead(s, &self.chain)), before(p)),
            Pattern::PrecedenceManyToOne => {
                let step =
                    |step: &Step| (later(step), all([step.without.as_ref().map(not).as_ref()]), step.event.clone());
                let (hold, steps) = (hold_back(&frame.unbroken, &self.without), self.chain.iter().map(step).collect());
                frame.whenever(Some(p), extension(Extension::ChainBefore { bounds, hold, first: s.clone(), steps }))
            }
            Pattern::Until => frame.at_starts(frame.ahead(bounds, Some(p.clone()), s)),
            Pattern::Response => frame.whenever(Some(p), answer(s)),
            Pattern::ResponseOneToMany => frame.whenever(Some(p), answer(&frame.chain_ahead(s, &self.chain))),
            Pattern::ResponseManyToOne => {
                let complete = chain_behind(&frame.open, all([frame.inside.as_ref(), Some(s)]), &self.chain);
                always(Bounds::NONE, implies(complete, answer(p)))
            }
            Pattern::ResponseInvariance => frame.whenever(Some(p), frame.throughout(bounds, s)),
        }
    }
}
