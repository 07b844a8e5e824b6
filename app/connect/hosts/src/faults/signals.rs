//! Processes are paused, killed or stopped.

use shakedown_definitions::rig::{Expiry, Preview, TargetError};
use shakedown_definitions::{Command, Service};
use shakedown_signals::text;

use crate::held::{Plan, Share};
use crate::hold::Part;
use crate::host::{Host, all};
use crate::script::Script;
use crate::services::{Instance, Services};

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Pause,
    Kill,
    /// It is asked to end first.
    Stop,
}

impl Services {
    /// Strikes the first instances of `service`, as many as `reach` says of those that there are.
    pub async fn signal(
        &self,
        service: &Service,
        signal: Signal,
        reach: impl Fn(usize) -> Result<usize, String>,
    ) -> Result<Plan, TargetError> {
        let found = self.instances(service).await?;
        let available = found.iter().map(|(_, instances)| instances.len()).sum();
        let struck = reach(available)?;
        let (mut left, mut shares, mut places) = (struck, Vec::new(), Vec::new());
        for (host, instances) in &found {
            let chosen = &instances[..left.min(instances.len())];
            left -= chosen.len();
            if !chosen.is_empty() {
                let ids = ids(chosen);
                let noun = if ids.len() == 1 { "process" } else { "processes" };
                places.push(format!("{noun} {} on {host}", text::list(ids, usize::MAX)));
                shares.push(self.share(service, signal, host, chosen, instances.len()));
            }
        }
        all(shares.iter().map(|share| share.part.check())).await?;
        let reach = format!("{struck} of {}: {}", text::count(available, "instance"), places.join("; "));
        let mut preview = Preview::new(reach, Expiry::OnTarget);
        if signal != Signal::Pause && start_of(service).is_empty() {
            preview.expiry = Expiry::Never;
            preview.warnings.push(format!("Only a supervisor can bring {} back: add process.start.", service.name));
        }
        Ok(Plan { shares, preview })
    }

    fn share(&self, service: &Service, signal: Signal, host: &Host, chosen: &[Instance], before: usize) -> Share {
        let roots: Vec<&str> = chosen.iter().map(|instance| instance.root.as_str()).collect();
        let descendants: Vec<String> = chosen.iter().map(|instance| instance.descendants.join(" ")).collect();
        let pins = vec![roots.join(" "), descendants.join(" ")];
        let claims = ids(chosen).iter().map(|id| format!("process {id}")).collect();
        if signal == Signal::Pause {
            let by_hand = Command::of(["kill", "-CONT"].into_iter().chain(ids(chosen)));
            return Share { part: Part::new(host, Script::Pause, pins), claims, by_hand };
        }
        let start = &service.process.start;
        let rest = vec![
            if signal == Signal::Kill { "KILL" } else { "TERM" }.to_owned(),
            before.to_string(),
            self.experiment.schedule.patience.min(Host::PATIENCE).as_secs().to_string(),
            self.path(service, "."),
            start.0.first().cloned().unwrap_or_default(),
            start.to_string(),
        ];
        let arguments = [self.finder(service).unwrap_or_default(), pins, rest].concat();
        Share { part: Part::new(host, Script::Kill, arguments), claims, by_hand: start_of(service) }
    }
}

/// What brings a service back, if anything does.
pub fn start_of(service: &Service) -> Command {
    match (&service.process.start, &service.process.unit) {
        (start, unit) if start.is_empty() && !unit.is_empty() => Command::of(["systemctl", "start", "--", unit]),
        (start, _) => start.clone(),
    }
}

fn ids(instances: &[Instance]) -> Vec<&str> {
    let pins = instances.iter().flat_map(|instance| [&instance.root].into_iter().chain(&instance.descendants));
    pins.filter_map(|pin| pin.split(':').next()).collect()
}
