//! Picks out one run of a study.

use shakedown_definitions::Side;
use shakedown_hypothesis::{Claim, Verdict, verify};

use super::{SeenRun, Study};
use crate::Error;

/// One run of a study, which may not have been made yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunChoice {
    /// The position in [`Study::faults`].
    pub fault: usize,
    /// The version.
    pub side: Side,
    /// As [`SeenRun::number`].
    pub number: usize,
}

impl Default for RunChoice {
    fn default() -> Self {
        Self { fault: 0, side: Side::Baseline, number: 1 }
    }
}

impl RunChoice {
    /// The run itself, among those under its fault.
    pub fn among(self, runs: &[SeenRun]) -> Option<&SeenRun> {
        runs.iter().find(|run| (run.side, run.number) == (self.side, self.number))
    }
}

impl Study {
    /// The verdict of `claim` on each run of the version under test.
    pub fn verdicts(&self, claim: &Claim) -> Result<Vec<(RunChoice, Verdict)>, Error> {
        let (side, mut all) = (self.side_under_test(), Vec::new());
        for fault in 0..self.faults.len() {
            for run in self.runs(fault)? {
                let refuse = |error| Error::Refused(format!("under {:?}: {error}", self.fault_name(fault)));
                let verdict = verify(claim, &run.recording, &run.options(false)).map_err(refuse)?.verdict;
                all.extend((run.side == side).then_some((RunChoice { fault, side, number: run.number }, verdict)));
            }
        }
        Ok(all)
    }

    /// The runs that it has under the fault at a position in [`Study::faults`], baseline first.
    pub fn choices(&self, fault: usize) -> impl Iterator<Item = RunChoice> {
        Side::BOTH.into_iter().flat_map(move |side| {
            let count = self.members.iter().filter(|member| (member.fault, member.side) == (fault, side)).count();
            (1..=count).map(move |number| RunChoice { fault, side, number })
        })
    }
}
