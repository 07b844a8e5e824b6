//! Formulas of metric temporal logic, as trees.

use std::sync::Arc;
use std::time::Duration;

use crate::Term;

/// A shared formula. Sentences use one operand in several places, and it is then judged once.
pub type Operand = Arc<Formula>;

/// A claim that is true, false or unknown at each sample.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// `true` or `false`.
    Constant(bool),
    /// Two terms compared.
    Compare(Term, Comparison, Term),
    /// A bare term, which is true where it is not zero.
    NonZero(Term),
    /// Something that happened in the run.
    Event(RunEvent),
    /// `not x`
    Not(Operand),
    /// `x and y and ...`
    And(Vec<Operand>),
    /// `x or y or ...`
    Or(Vec<Operand>),
    /// `x -> y`
    Implies(Operand, Operand),
    /// `next x` or `previously x`
    Neighbour(Tense, Operand),
    /// `eventually x` or `once x`
    Sometime(Tense, Bounds, Operand),
    /// `always x` or `historically x`
    Throughout(Tense, Bounds, Operand),
    /// `x until y` or `x since y`
    Until(Tense, Bounds, Operand, Operand),
    /// Its operand, marked as a sentence's scope, which explanations do not dwell on.
    Scope(Operand),
    /// A part of a sentence that metric temporal logic cannot express.
    Extension(Extension),
}

/// An empty slot of a sentence asks for nothing.
impl Default for Formula {
    fn default() -> Self {
        Self::Constant(true)
    }
}

/// What some patterns need beyond metric temporal logic.
#[derive(Clone, Debug, PartialEq)]
pub enum Extension {
    /// At most `most` runs of `of` meet the window, which `closed` cuts short.
    Episodes {
        /// The most that are allowed.
        most: u32,
        /// The window.
        bounds: Bounds,
        /// What is counted.
        of: Operand,
        /// Ends the window early.
        closed: Operand,
    },
    /// The operand holds at the latest sample that is at most this much later.
    StateAfter(Duration, Operand),
    /// A chain of events began within the window before, and is complete by now.
    ChainBefore {
        /// The distance to the chain's first event.
        bounds: Bounds,
        /// Must hold at every sample after the first event, up to now.
        hold: Operand,
        /// The first event.
        first: Operand,
        /// For each later event: its distance from the one before, what must hold until then, and the event.
        steps: Vec<(Bounds, Operand, Operand)>,
    },
}

/// Which way a temporal operator looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tense {
    /// Back.
    Past,
    /// Ahead.
    Future,
}

/// The closed range of distances at which a temporal operator looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// The nearest.
    pub lower: Duration,
    /// The furthest; `None` reaches to the end of the recording.
    pub upper: Option<Duration>,
}

impl Bounds {
    /// Any distance.
    pub const NONE: Self = Self { lower: Duration::ZERO, upper: None };

    /// The resolution of time, by which an open end differs from a closed one.
    pub(crate) const TICK: Duration = Duration::from_nanos(1);

    /// From now up to `upper`.
    pub fn within(upper: Duration) -> Self {
        Self { lower: Duration::ZERO, upper: Some(upper) }
    }

    /// The furthest finite distance that matters.
    pub(crate) fn reach(self) -> Duration {
        self.upper.unwrap_or(self.lower)
    }
}

/// The six ways to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `>`
    Above,
    /// `>=`
    AtLeast,
    /// `<`
    Below,
    /// `<=`
    AtMost,
    /// `==`
    Equal,
    /// `!=`
    Unequal,
}

impl Comparison {
    /// Every comparison.
    pub const ALL: [Self; 6] = [Self::Above, Self::AtLeast, Self::Below, Self::AtMost, Self::Equal, Self::Unequal];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        [">", ">=", "<", "<=", "==", "!="][self as usize]
    }

    /// The comparison that holds exactly where this one fails.
    pub fn opposite(self) -> Self {
        [Self::AtMost, Self::Below, Self::AtLeast, Self::Above, Self::Unequal, Self::Equal][self as usize]
    }
}

/// What happens in a run besides its KPIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEvent {
    /// A fault holds.
    FaultActive,
    /// The first sample since a fault took hold.
    FaultStarts,
    /// The first sample since a fault was undone.
    FaultEnds,
}

impl RunEvent {
    /// Every event.
    pub const ALL: [Self; 3] = [Self::FaultActive, Self::FaultStarts, Self::FaultEnds];

    /// How it is written.
    pub fn name(self) -> &'static str {
        ["fault_active", "fault_starts", "fault_ends"][self as usize]
    }
}

impl Formula {
    /// The formulas that this one is made of.
    pub(crate) fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Constant(_) | Self::Compare(..) | Self::NonZero(_) | Self::Event(_) => vec![],
            Self::Not(x) | Self::Scope(x) | Self::Neighbour(_, x) => vec![x],
            Self::Sometime(.., x) | Self::Throughout(.., x) | Self::Extension(Extension::StateAfter(_, x)) => vec![x],
            Self::And(all) | Self::Or(all) => all.iter().collect(),
            Self::Implies(x, y) | Self::Until(.., x, y) => vec![x, y],
            Self::Extension(Extension::Episodes { of, closed, .. }) => vec![of, closed],
            Self::Extension(Extension::ChainBefore { hold, first, steps, .. }) => {
                [hold, first].into_iter().chain(steps.iter().flat_map(|(_, hold, event)| [hold, event])).collect()
            }
        }
    }

    /// The terms of an atom; none for any other formula.
    pub(crate) fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Compare(left, _, right) => vec![left, right],
            Self::NonZero(term) => vec![term],
            _ => vec![],
        }
    }

    /// Calls `visit` on this formula and all below it, in the order of the text.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.operands().into_iter().for_each(|operand| operand.walk(visit));
    }

    /// The KPIs that it names, each once. Run events are among them, since a table may have them as columns.
    pub fn kpis(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.walk(&mut |formula| {
            if let Self::Event(event) = formula {
                names.push(event.name());
            }
            for term in formula.terms() {
                term.walk(&mut |term| {
                    if let Term::Kpi(name, _) = term {
                        names.push(name.as_str());
                    }
                });
            }
        });
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(*name));
        names
    }

    /// The windows of this formula's own operator.
    pub(crate) fn windows(&self) -> Vec<Bounds> {
        match self {
            Self::Sometime(_, bounds, _) | Self::Throughout(_, bounds, _) | Self::Until(_, bounds, ..) => vec![*bounds],
            Self::Extension(Extension::Episodes { bounds, .. }) => vec![*bounds],
            Self::Extension(Extension::StateAfter(delay, _)) => vec![Bounds::within(*delay)],
            Self::Extension(Extension::ChainBefore { bounds, steps, .. }) => {
                steps.iter().map(|step| step.0).chain([*bounds]).collect()
            }
            _ => vec![],
        }
    }

    /// How far from a sample its bounded operators can look in all, if samples are `step` apart.
    pub(crate) fn reach(&self, step: Duration) -> Duration {
        let below = self.operands().into_iter().map(|operand| operand.reach(step)).max().unwrap_or_default();
        let own = self.windows().into_iter().map(|bounds| bounds.reach().saturating_add(step));
        own.fold(below.saturating_add(step), Duration::saturating_add)
    }

    /// Whether it is plain metric temporal logic, and so prints as a formula that can be read back.
    pub fn is_mtl(&self) -> bool {
        !matches!(self, Self::Extension(_)) && self.operands().into_iter().all(|operand| operand.is_mtl())
    }
}
