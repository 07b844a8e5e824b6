//! Finds the part of a rig that carries out a fault, a deployment or a reconfiguration.

use std::rc::Rc;

use shakedown_definitions::rig::{Act, Injector, Rig, TargetError};
use shakedown_definitions::{Deploy, Experiment, Fault, Reconfiguration, Side};
use shakedown_signals::text;

use crate::ActName;

/// Something that an experiment does to its target.
#[derive(Clone, Copy)]
pub enum Order<'a> {
    Fault(&'a Fault),
    Deploy(Side, &'a Deploy),
    Change(&'a Reconfiguration),
}

impl<'a> Order<'a> {
    /// The deployment of the version on `side`, if it has one.
    pub fn deploy(experiment: &'a Experiment, side: Side) -> Option<Self> {
        Some(Self::Deploy(side, experiment.version(side)?.deploy.as_ref()?))
    }

    /// The experiment's faults, and then its reconfigurations.
    pub fn disturbances(experiment: &'a Experiment) -> impl Iterator<Item = Self> + Clone {
        experiment.faults.iter().map(Self::Fault).chain(experiment.reconfigurations.iter().map(Self::Change))
    }

    pub fn name(self) -> ActName {
        let name = match self {
            Self::Fault(fault) => fault.name(),
            Self::Deploy(side, _) => format!("Deployment of the {}", side.word()),
            Self::Change(change) => change.name(),
        };
        ActName { name, is_fault: matches!(self, Self::Fault(_)) }
    }

    /// Pins it down, and touches nothing.
    pub async fn prepare(self, rig: &Rig, experiment: &Experiment) -> Result<Box<dyn Act>, TargetError> {
        let mut deployers = rig.deployers.iter();
        let offer = match self {
            Self::Fault(fault) => Some(injector(rig, experiment, fault)?.prepare(fault)),
            Self::Deploy(side, step) => deployers.find_map(|deployer| deployer.deploy(side, step)),
            Self::Change(change) => deployers.find_map(|deployer| deployer.reconfigure(change)),
        };
        offer
            .ok_or_else(|| "this target cannot do that by itself: give commands for it, as run and undo".to_owned())?
            .await
    }
}

/// The injector of the most preferred way that is really there.
pub fn injector<'a>(rig: &'a Rig, experiment: &Experiment, fault: &Fault) -> Result<&'a Rc<dyn Injector>, TargetError> {
    let ways = experiment.ways_of(fault)?;
    ways.iter().find_map(|&way| rig.injectors.iter().find(|injector| injector.way() == way)).ok_or_else(|| {
        let titles: Vec<_> = ways.iter().map(|way| way.title()).collect();
        TargetError(format!("it needs {}, which the target does not have", text::alternatives(&titles)))
    })
}
