//! Processor time, memory and the disk's time are taken.

use shakedown_definitions::rig::{Expiry, Preview, TargetError};
use shakedown_definitions::{Command, Fault, FaultKind, Service};
use shakedown_process::{OWN_MARK, SHELL};

use crate::held::{Plan, Share};
use crate::hold::Part;
use crate::host::all;
use crate::script::Script;
use crate::services::Services;

impl Services {
    pub(super) async fn load(&self, service: &Service, fault: &Fault) -> Result<Plan, TargetError> {
        let (hosts, names) = super::chosen(self.hosts(service), fault)?;
        let (strength, disk) = (fault.strength(), self.path(service, &service.disk));
        let whole = |amount: f64, least: &str| match amount {
            1.0.. => Ok(amount.round().to_string()),
            _ => Err(format!("on a host the strength must be at least {least}")),
        };
        let (script, arguments, what) = match fault.kind {
            FaultKind::Cpu => (Script::Cpu, vec![whole(strength * 100.0, "0.01")?], "the processors".to_owned()),
            FaultKind::Memory => (Script::Memory, vec![whole(strength, "1")?], "the memory".to_owned()),
            _ if service.disk.is_empty() => {
                return Err(
                    format!("say which folder's disk is loaded: add disk to the service {}", service.name).into()
                );
            }
            _ => (Script::Disk, vec![disk.clone(), whole(strength * 100.0, "0.01")?], format!("the disk of {disk}")),
        };
        let shares = all(hosts.iter().map(async |host| {
            let part = Part::new(host, script, arguments.clone());
            let claims = part.check().await?.iter().map(|device| format!("the volume {device}")).collect();
            let by_hand = Command::of(["pkill", "-xf", &format!("{SHELL} -s {OWN_MARK}{}", part.id)]);
            Ok(Share { part, claims, by_hand })
        }));
        let reach = format!("{what}, for every process on {names}");
        Ok(Plan { shares: shares.await?, preview: Preview::new(reach, Expiry::OnTarget) })
    }
}
