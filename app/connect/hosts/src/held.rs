//! An act that is held on each of some hosts.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::try_join_all;
use shakedown_definitions::Command;
use shakedown_definitions::rig::{Act, Preview, Proof, Reply, TargetError, Undo};
use shakedown_process::Program;
use shakedown_signals::text;

use crate::Step;
use crate::hold::{Hold, Part};
use crate::host::all;

/// What an act does on one host.
pub struct Share {
    pub part: Part,
    /// What it takes up there, such as "port 80", which no other act may strike meanwhile.
    pub claims: Vec<String>,
    /// Undoes it.
    pub by_hand: Command,
}

/// What an act does on all its hosts.
pub struct Plan {
    pub shares: Vec<Share>,
    pub preview: Preview,
}

/// What the open acts take up.
#[derive(Clone, Default)]
pub struct Claims(Rc<RefCell<Vec<Claim>>>);

#[derive(Clone, PartialEq)]
struct Claim {
    host: String,
    what: String,
    act: String,
}

impl Claims {
    /// The claim of a network fault that is limited to no port.
    pub const ALL_TRAFFIC: &str = "all traffic";

    fn refuse(&self, wanted: &[Claim]) -> Result<(), TargetError> {
        let covers = |wide: &str, other: &str| wide == other || wide == Self::ALL_TRAFFIC && other.starts_with("port ");
        let overlaps =
            |a: &Claim, b: &Claim| a.host == b.host && (covers(&a.what, &b.what) || covers(&b.what, &a.what));
        match self.0.borrow().iter().find(|held| wanted.iter().any(|claim| overlaps(held, claim))) {
            Some(Claim { host, what, act }) => {
                Err(format!("on {host}, {act:?} strikes {what} already: end it first").into())
            }
            None => Ok(()),
        }
    }
}

pub struct Held {
    name: String,
    duration: Duration,
    preview: Preview,
    holds: Vec<Hold>,
    by_hand: String,
    wanted: Vec<Claim>,
    claims: Claims,
    has_claimed: Cell<bool>,
    /// Whether it is lifted as soon as it has taken hold, as a restart is.
    pub is_brief: bool,
    /// Whether it may leave something behind. A process that dies with Shakedown needs no undo after that.
    pub is_journalled: bool,
}

impl Held {
    pub fn new(name: String, duration: Duration, plan: Plan, claims: &Claims) -> Result<Self, TargetError> {
        let claims_of = |share: &Share| -> Vec<Claim> {
            let claim =
                |what: &String| Claim { host: share.part.host.to_string(), what: what.clone(), act: name.clone() };
            share.claims.iter().map(claim).collect()
        };
        let wanted: Vec<Claim> = plan.shares.iter().flat_map(claims_of).collect();
        claims.refuse(&wanted)?;
        let known = plan.shares.iter().filter(|share| !share.by_hand.is_empty());
        let by_hand = known.map(|share| share.part.host.by_hand(&share.by_hand)).collect::<Vec<_>>().join("; ");
        let holds = plan.shares.into_iter().map(|share| Hold::new(share.part)).collect();
        let (preview, claims, has_claimed) = (plan.preview, claims.clone(), Cell::new(false));
        Ok(Self {
            name,
            duration,
            preview,
            holds,
            by_hand,
            wanted,
            claims,
            has_claimed,
            is_brief: false,
            is_journalled: true,
        })
    }

    fn release(&self) {
        if self.has_claimed.replace(false) {
            self.claims.0.borrow_mut().retain(|claim| !self.wanted.contains(claim));
        }
    }
}

impl Act for Held {
    fn preview(&self) -> Preview {
        self.preview.clone()
    }

    fn undo_step(&self) -> Option<Undo> {
        let place = text::list(self.holds.iter().map(|hold| hold.part.host.to_string()), 3);
        let step = Step::Scripts(self.holds.iter().map(|hold| hold.part.clone()).collect());
        self.is_journalled.then(|| step.into_undo(&self.name, place, self.by_hand.clone()))
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            if self.holds.is_empty() {
                return Err(TargetError("the service does not run".to_owned()));
            }
            self.claims.refuse(&self.wanted)?;
            self.claims.0.borrow_mut().extend_from_slice(&self.wanted);
            self.has_claimed.set(true);
            // No host is struck unless all are ready, and then all at once.
            let setting = Program::default();
            all(self.holds.iter().map(|hold| hold.arm(self.duration, &setting))).await?;
            try_join_all(self.holds.iter().map(Hold::inject)).await?;
            if self.is_brief {
                self.holds.iter().for_each(Hold::hang_up);
                self.release();
            }
            Ok(())
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(async {
            let holds = if self.is_brief { &[] } else { &self.holds[..] };
            let seen = all(holds.iter().map(Hold::review)).await?;
            let notes = seen.iter().zip(holds).filter(|(seen, _)| !seen.is_empty());
            let notes = text::list(notes.map(|(seen, hold)| format!("on {}, {seen}", hold.part.host)), 3);
            Ok(Proof::Seen(Some(notes).filter(|notes| !notes.is_empty())))
        })
    }

    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            self.holds.iter().for_each(Hold::hang_up);
            all(self.holds.iter().map(Hold::undo)).await?;
            self.release();
            Ok(())
        })
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.release();
    }
}
