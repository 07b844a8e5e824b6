//! The scopes and patterns of Autili, Grunske, Lumpe, Pelliccione and Tang (IEEE TSE 41(7), 2015).
//!
//! Each wording stands here once, and serves the parser, the printer and the window's form.

/// The stretches of a recording in which a pattern must hold. Each includes the sample that opens it, and not the one
/// that closes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    /// The whole recording.
    #[default]
    Globally,
    /// From the start to the first R, if there is one.
    Before,
    /// From each Q to the end.
    After,
    /// From each Q to the next R, if there is one.
    Between,
    /// From each Q to the next R, or else to the end.
    AfterUntil,
}

/// What a sentence claims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pattern {
    /// P at every sample.
    #[default]
    Universality,
    /// P at no sample.
    Absence,
    /// P at some sample.
    Existence,
    /// At most so many episodes of P.
    BoundedExistence,
    /// P at a set time.
    TransientState,
    /// P in the end.
    SteadyState,
    /// Each episode of P lasts at least so long.
    MinimumDuration,
    /// Each episode of P lasts less than so long.
    MaximumDuration,
    /// P again and again.
    Recurrence,
    /// No P without an S before it.
    Precedence,
    /// No chain that starts with S without a P before it.
    PrecedenceOneToMany,
    /// No P without a chain that starts with S before it.
    PrecedenceManyToOne,
    /// P until S.
    Until,
    /// Each P is answered by an S.
    Response,
    /// Each P is answered by a chain that starts with S.
    ResponseOneToMany,
    /// Each chain that starts with S is answered by a P.
    ResponseManyToOne,
    /// After each P, S holds throughout.
    ResponseInvariance,
}

/// A place in a sentence for a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// Opens the scope.
    Q,
    /// Closes the scope.
    R,
    /// The pattern's first condition.
    P,
    /// Its second.
    S,
}

/// A piece of a wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Words that must be there.
    Words(&'static str),
    /// Words that may be left out, or stand in square brackets.
    Filler(&'static str),
    /// A condition in braces.
    Slot(Slot),
    /// The same condition once more.
    Again(Slot),
    /// An optional time bound.
    Bounds,
    /// An optional condition that must not occur in between.
    Without,
    /// A duration.
    Time,
    /// A number of times.
    Count,
    /// One or more later events, each after these words.
    Chain(&'static str),
}

const SCOPES: [(&str, &str); 5] = [
    ("Globally", "Globally"),
    ("Before", "Before|R"),
    ("After", "After|Q"),
    ("Between", "Between|Q|and|R"),
    ("After … until", "After|Q|until|R"),
];

const PATTERNS: [(&str, &str); 17] = [
    ("Universality", "it is always the case that|P|?holds|I"),
    ("Absence", "it is never the case that|P|?holds|I"),
    ("Existence", "P|?holds|eventually|I"),
    ("Bounded existence", "P|?holds|at most|n|I"),
    ("Transient state", "P|?holds|after|t"),
    ("Steady state", "P|?holds|in the long run"),
    ("Minimum duration", "once|P|?becomes satisfied|it remains so for at least|t"),
    ("Maximum duration", "once|P|?becomes satisfied|it remains so for less than|t"),
    ("Recurrence", "P|?holds|repeatedly every|t"),
    ("Precedence", "if|P|?holds|then it must be the case that|S|?has occurred|I|Z|before|=P|?holds"),
    (
        "Precedence chain 1-N",
        "if|S|?has occurred|+and afterwards|?holds|then it must be the case that|P|?has occurred|I|Z|before|=S|?holds",
    ),
    (
        "Precedence chain N-1",
        "if|P|?holds|then it must have been the case that|S|+and afterwards|?have occurred|I|Z|before|=P|?holds",
    ),
    ("Until", "P|?holds|without interruption until|S|?holds|I"),
    ("Response", "if|P|?has occurred|then in response|S|?eventually holds|I|Z"),
    (
        "Response chain 1-N",
        "if|P|?has occurred|then in response|S|?eventually holds|I|Z|+followed by|?eventually holds",
    ),
    ("Response chain N-1", "if|S|+followed by|?have occurred|then in response|P|?eventually holds|I|Z"),
    ("Response invariance", "if|P|?has occurred|then in response|S|?holds|continually|I"),
];

fn parts(wording: &'static str) -> impl Iterator<Item = Part> {
    wording.split('|').map(|piece| match piece.split_at(1) {
        ("Q", "") => Part::Slot(Slot::Q),
        ("R", "") => Part::Slot(Slot::R),
        ("P", "") => Part::Slot(Slot::P),
        ("S", "") => Part::Slot(Slot::S),
        ("=", "P") => Part::Again(Slot::P),
        ("=", "S") => Part::Again(Slot::S),
        ("I", "") => Part::Bounds,
        ("Z", "") => Part::Without,
        ("t", "") => Part::Time,
        ("n", "") => Part::Count,
        ("?", words) => Part::Filler(words),
        ("+", words) => Part::Chain(words),
        _ => Part::Words(piece),
    })
}

impl Scope {
    /// Every scope.
    pub const ALL: [Self; 5] = [Self::Globally, Self::Before, Self::After, Self::Between, Self::AfterUntil];

    /// Its name in the catalogue.
    pub fn title(self) -> &'static str {
        SCOPES[self as usize].0
    }

    /// Its wording.
    pub fn parts(self) -> impl Iterator<Item = Part> {
        parts(SCOPES[self as usize].1)
    }

    /// Whether the first word of `text` is that of a scope.
    pub fn opens(text: &str) -> bool {
        let first = text.trim_start().split([' ', ',', '{']).next().unwrap_or_default();
        SCOPES.iter().any(|(title, _)| title.eq_ignore_ascii_case(first))
    }
}

impl Pattern {
    /// Every pattern.
    pub const ALL: [Self; 17] = [
        Self::Universality,
        Self::Absence,
        Self::Existence,
        Self::BoundedExistence,
        Self::TransientState,
        Self::SteadyState,
        Self::MinimumDuration,
        Self::MaximumDuration,
        Self::Recurrence,
        Self::Precedence,
        Self::PrecedenceOneToMany,
        Self::PrecedenceManyToOne,
        Self::Until,
        Self::Response,
        Self::ResponseOneToMany,
        Self::ResponseManyToOne,
        Self::ResponseInvariance,
    ];

    /// Its name in the catalogue.
    pub fn title(self) -> &'static str {
        PATTERNS[self as usize].0
    }

    /// Its wording.
    pub fn parts(self) -> impl Iterator<Item = Part> {
        parts(PATTERNS[self as usize].1)
    }
}
