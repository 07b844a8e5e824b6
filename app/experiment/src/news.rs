//! What the runner tells as it goes.

use shakedown_definitions::{Run, RunKey};
use shakedown_signals::{Recording, Time};

/// What the runner reports as it goes.
#[derive(Clone, Debug)]
pub enum Step {
    /// A run has begun.
    Started(RunKey),
    /// A run has ended and its fault is undone.
    Finished(Box<Run>),
    /// Something happened on a real target.
    News(News),
}

/// Something that happened on a real target.
#[derive(Clone, Debug)]
pub enum News {
    /// A line for the log of events.
    Said(Time, String),
    /// A fault, deployment or reconfiguration is in a new state.
    Act(Time, ActName, ActState),
    /// The KPIs and events of the run that is under way, so far.
    Live(Box<Recording>),
}

/// What an act is called, and whether it is a fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ActName {
    /// Such as "CPU load on cart".
    pub name: String,
    /// Whether it is a fault.
    pub is_fault: bool,
}

/// How far an act has come, as confirmed by the target.
#[derive(Clone, Debug, PartialEq)]
pub enum ActState {
    /// It was asked for, with this reach.
    Requested(String),
    /// It has taken hold.
    Active,
    /// Its undo was asked for.
    Undoing,
    /// It is gone.
    Undone,
    /// Its undo failed, for this cause.
    Stuck(String),
}

impl News {
    /// When it happened and what, unless it is only data.
    pub fn line(&self) -> Option<(Time, String)> {
        match self {
            Self::Said(time, words) => Some((*time, words.clone())),
            Self::Act(time, ActName { name, .. }, state) => Some((
                *time,
                match state {
                    ActState::Requested(reach) => format!("{name}: requested ({reach})"),
                    ActState::Active => format!("{name}: active"),
                    ActState::Undoing => format!("{name}: undoing"),
                    ActState::Undone => format!("{name}: undone"),
                    ActState::Stuck(cause) => format!("{name}: NOT undone: {cause}"),
                },
            )),
            Self::Live(_) => None,
        }
    }
}
