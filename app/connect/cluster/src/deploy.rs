//! Versions by image, manifest and Helm chart.

use std::path::Path;
use std::rc::Rc;

use serde_json::Value;
use shakedown_definitions::rig::{Deployer, Offer, Reply, TargetError};
use shakedown_definitions::{Deploy, Reconfiguration, ReconfigurationKind, Side};
use shakedown_signals::text;

use crate::changes::{Change, Plan, Purpose, plan};
use crate::objects::{Write, items, text_at};
use crate::session::{Session, random_id};
use crate::workloads::Controller;
use crate::{helm, manifest, reconfigure, template};

pub(crate) struct ClusterDeployer(pub Rc<Session>);

impl Deployer for ClusterDeployer {
    fn deploy<'a>(&'a self, side: Side, step: &'a Deploy) -> Offer<'a> {
        let session = &self.0;
        let plan: Reply<'a, Plan> = match step {
            Deploy::Image { service, image } => Box::pin(by_image(session, service, image)),
            Deploy::Manifest { path } => Box::pin(by_manifest(session, side, path)),
            Deploy::Helm { release, chart, version, values, set } => {
                Box::pin(helm::plan(session, side, helm::Chart { release, chart, version, values, set }))
            }
            _ => return None,
        };
        Some(Box::pin(async move {
            let plan = plan.await?;
            check_effect(session, side, &plan)?;
            plan.into_act(session, Purpose::Deploy(side)).await
        }))
    }

    fn reconfigure<'a>(&'a self, change: &'a Reconfiguration) -> Offer<'a> {
        let session = &self.0;
        let has_proxy = session.experiment.target.service(&change.service).proxy.is_some();
        if change.is_by_command() || change.kind == ReconfigurationKind::Reroute && has_proxy {
            return None;
        }
        let purpose = Purpose::Reconfiguration(change.name());
        Some(Box::pin(async move { reconfigure::plan(session, change).await?.into_act(session, purpose).await }))
    }
}

/// Refuses a version whose runs could pass although it never ran.
fn check_effect(session: &Session, side: Side, plan: &Plan) -> Result<(), String> {
    if side == Side::Candidate
        && session.experiment.baseline.deploy.is_none()
        && !plan.changes.iter().any(Change::is_real)
    {
        return Err("it is in place already, and would be compared with itself: give the baseline a deploy".to_owned());
    }
    let mut new_pods = Vec::new();
    for Change { object, before, after, .. } in &plan.changes {
        let Some((before, after)) = before.as_ref().zip(after.as_ref()) else { continue };
        let has_pods = !items(after, "/spec/template/spec/containers").is_empty();
        if has_pods && before["spec"]["template"] != after["spec"]["template"] {
            if !object.kind.is_workload() {
                let advice = "deploy it by a command that waits for its rollout";
                return Err(format!("Shakedown cannot tell when {object} runs a new version: {advice}"));
            }
            new_pods.push((object, after["spec"]["replicas"] != 0));
        }
    }
    match new_pods.first() {
        Some((object, _)) if side == Side::Candidate && new_pods.iter().all(|(_, runs)| !runs) => Err(format!(
            "{object} has no replicas, so the candidate would not run. If Flagger or Argo Rollouts runs its pods, \
             deploy it by a command that waits for the rollout"
        )),
        _ => Ok(()),
    }
}

async fn by_image(session: &Session, service: &str, image: &str) -> Result<Plan, TargetError> {
    if image.contains(|letter: char| !letter.is_ascii_alphanumeric() && !"._-/:@[]".contains(letter)) {
        return Err(format!("{image:?} cannot be the name of an image").into());
    }
    let workload = session.workload(service).await?;
    let (object, position) = (&workload.object, container(session, service, &workload)?);
    let [name, old] = ["/name", "/image"].map(|key| text_at(&workload.containers()[position], key));
    let mut new = workload.json.clone();
    new["spec"]["template"]["spec"]["containers"][position]["image"] = image.into();
    Ok(Plan {
        reach: Some(if old == image {
            format!("{object} has {image} already")
        } else {
            format!("{object} from {old} to {image}")
        }),
        by_hand: Some(session.kubectl(&["set", "image", &object.to_string(), &format!("{name}={old}")])),
        ..Plan::of(vec![tried(session, &workload, new).await?])
    })
}

/// The change of `workload` into `new`, as the server would make it.
pub(crate) async fn tried(session: &Session, workload: &Controller, mut new: Value) -> Result<Change, TargetError> {
    template::remove(&mut new, "/metadata", &["resourceVersion"]);
    let after = workload.object.replace(&session.kube, &new, Write::Dry).await?;
    Ok(Change::new(&workload.object, &workload.json, Some(&after)))
}

/// The position of the container that a service's image is for.
fn container(session: &Session, service: &str, workload: &Controller) -> Result<usize, TargetError> {
    let names: Vec<_> = workload.containers().iter().map(|container| text_at(container, "/name")).collect();
    let usual = text_at(&workload.json, "/spec/template/metadata/annotations/kubectl.kubernetes.io~1default-container");
    let position = |wanted: &str| names.iter().position(|name| *name == wanted);
    let found = match session.experiment.target.service(service).pods.container.as_str() {
        "" if names.len() == 1 => Some(0),
        "" => position(usual).or(position(service)),
        named => position(named),
    };
    found.ok_or_else(|| {
        let (object, names) = (&workload.object, text::list(&names, 10));
        format!("the containers of {object} are {names}: name one in the service's pods.container").into()
    })
}

async fn by_manifest(session: &Session, side: Side, path: &Path) -> Result<Plan, TargetError> {
    let documents = manifest::read(session, path).await?;
    let mut plan = Plan::of(plan::of_documents(&session.kube, &documents).await?);
    restart_readers(session, side, &mut plan).await?;
    if let (Side::Candidate, Some(Deploy::Manifest { path })) = (side, &session.experiment.baseline.deploy) {
        let mut left = manifest::read(session, path).await?;
        left.retain(|(object, _)| documents.iter().all(|(own, _)| own != object));
        if !left.is_empty() {
            let left = text::list(left.iter().map(|(object, _)| object.to_string()), 5);
            plan.warnings.push(format!("it is applied over the baseline, so {left} will stay"));
        }
    }
    Ok(plan)
}

/// Adds a restart of each workload that reads configuration which `plan` changes, and returns those restarts.
/// Without them, both versions would run with what the pods had read at their start.
pub(crate) async fn restart_readers(
    session: &Session,
    side: Side,
    plan: &mut Plan,
) -> Result<Vec<Change>, TargetError> {
    let readers = plan::readers(session, &plan.changes).await?;
    let mut real = plan.changes.iter().filter(|change| change.is_real()).peekable();
    let first = real.peek().map(|change| change.object.to_string());
    let is_only_configuration = real.all(|change| change.object.kind.is_configuration());
    if let Some(first) = first.filter(|_| side == Side::Candidate && is_only_configuration && readers.is_empty()) {
        return Err(TargetError(format!(
            "it changes only configuration that no workload refers to, such as {first}, so both versions would run \
             alike. If pods read it through the API, change an annotation of their template too"
        )));
    }
    let mut restarts = Vec::new();
    for (workload, _) in readers {
        let stamp = random_id();
        let restart = plan::restart(&workload, &stamp);
        match plan.changes.iter_mut().find(|change| change.object == workload.object) {
            Some(own) => own.after = own.after.as_ref().map(|after| template::restarted(after, &stamp)),
            None => plan.changes.push(restart.clone()),
        }
        restarts.push(restart);
    }
    Ok(restarts)
}
