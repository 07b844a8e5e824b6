//! Toxiproxy: faults as toxics on proxies that its server already has.

mod api;
mod fault;
mod toxics;

use std::collections::BTreeMap;
use std::rc::Rc;

use api::Api;
pub use fault::undo;
use shakedown_definitions::rig::{Act, Check, Injector, Outcome, Reply, Rig, Site};
use shakedown_definitions::{Experiment, Fault, Toxiproxy, Way};
use shakedown_signals::text;

/// By service.
struct Toxiproxies(BTreeMap<String, Toxiproxy>);

pub fn attach(experiment: &Experiment, rig: &mut Rig) {
    let services = experiment.target.services.iter();
    let all = Rc::new(Toxiproxies(services.filter_map(|it| Some((it.name.clone(), it.toxiproxy.clone()?))).collect()));
    if !all.0.is_empty() {
        rig.sites.push(all.clone());
        rig.injectors.push(all);
    }
}

async fn inspect(place: &Toxiproxy) -> Result<(Outcome, String), String> {
    let api = Api::connect(place).await?;
    let proxy = api.serving_proxy().await?;
    let (ours, theirs): (Vec<_>, Vec<_>) = proxy.toxics.iter().partition(|toxic| toxic.is_ours());
    let names = |toxics: &[&toxics::Toxic]| text::list(toxics.iter().map(|toxic| format!("{:?}", toxic.name)), 3);
    if !ours.is_empty() {
        let advice = "let that experiment end, or run `shakedown recover` where it ran";
        return Err(format!("{} still has {} from Shakedown: {advice}", api.place(), names(&ours)));
    }
    if !theirs.is_empty() {
        return Ok((Outcome::Warning, format!("{} has {}, which will strike every run", api.place(), names(&theirs))));
    }
    Ok((Outcome::Passed, format!("{} leads from {} to {}", api.place(), proxy.listen, proxy.upstream)))
}

impl Site for Toxiproxies {
    fn check(&self) -> Reply<'_, Vec<Check>> {
        let check = async |(service, place)| {
            let (outcome, detail) = inspect(place).await.unwrap_or_else(|cause| (Outcome::Failed, cause));
            Check::new(outcome, format!("Toxiproxy before {service}"), detail)
        };
        Box::pin(async move { Ok(futures_util::future::join_all(self.0.iter().map(check)).await) })
    }

    fn unrest(&self) -> Reply<'_, Option<String>> {
        Box::pin(async {
            Ok(self.check().await?.into_iter().find(|it| it.outcome == Outcome::Failed).map(|it| it.detail))
        })
    }
}

impl Injector for Toxiproxies {
    fn way(&self) -> Way {
        Way::Toxiproxy
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        Box::pin(async move {
            crate::check_fault(Way::Toxiproxy, fault)?;
            let place = self.0.get(&fault.service).ok_or_else(|| format!("{} has no toxiproxy", fault.service))?;
            Ok(Box::new(fault::Poisoning::prepare(place, fault).await?) as Box<dyn Act>)
        })
    }
}
