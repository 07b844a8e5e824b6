//! Argo CD and Flux, which may put back what an experiment changes.

use std::collections::{BTreeMap, BTreeSet};

use kube::api::ListParams;
use kube::core::Request;
use serde_json::Value;
use shakedown_definitions::{Deploy, FaultKind};
use shakedown_signals::text;

use super::Namespace;
use crate::objects::{Kind, Object, text_at};
use crate::session::printable;
use crate::workloads::Controller;
use crate::{kinds, manifest};

impl Namespace {
    /// A warning for each tool that keeps something in place which the experiment changes.
    pub(super) async fn healers(&self) -> Vec<String> {
        let (kube, changed) = (&self.session.kube, self.changed_objects().await);
        if changed.is_empty() {
            return Vec::new();
        }
        let everywhere = Request::new("/apis/argoproj.io/v1alpha1/applications");
        let applications = kube.list_json("applications", &everywhere, ListParams::default()).await.unwrap_or_default();
        let mut kept: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for object in changed {
            if let Some(healer) = object.get(kube).await.ok().flatten().and_then(|it| healer(&it, &applications)) {
                kept.entry(printable(&healer)).or_default().push(object.to_string());
            }
        }
        let advice = "If it does during a run, that run is inconclusive: suspend it for the experiment";
        kept.iter().map(|(healer, objects)| format!("{healer} put {} back. {advice}", text::list(objects, 5))).collect()
    }

    /// What is deployed, scaled or reconfigured. What cannot be found is for its act to refuse.
    async fn changed_objects(&self) -> BTreeSet<Object> {
        let (session, experiment) = (&self.session, &self.session.experiment);
        let (all, mut changed) = (Controller::all(&session.kube).await.unwrap_or_default(), BTreeSet::new());
        let scaled = experiment.faults.iter().filter(|it| it.kind == FaultKind::Scale).map(|fault| &fault.service);
        for service in self.changed_services().chain(scaled) {
            changed.extend(session.workload_among(&all, service).await.ok().map(|workload| workload.object));
        }
        for change in &experiment.reconfigurations {
            if !change.object.is_empty() {
                changed.extend(kinds::find(&session.kube, &change.object).await.ok());
            } else if !change.to.is_empty() {
                changed.insert(Kind::of("", "Service").named(&change.service));
            }
        }
        for deploy in self.deploys() {
            match deploy {
                Deploy::Manifest { path } => {
                    let objects = manifest::read(session, path).await.unwrap_or_default();
                    changed.extend(objects.into_iter().map(|(object, _)| object));
                }
                Deploy::Helm { release, .. } => {
                    let is_its = |it: &&Controller| it.json["metadata"]["annotations"][HELM_RELEASE] == *release;
                    changed.extend(all.iter().filter(is_its).map(|workload| workload.object.clone()));
                }
                _ => {}
            }
        }
        changed
    }
}

const HELM_RELEASE: &str = "meta.helm.sh/release-name";

/// Who keeps `object` in place, as the start of a sentence. Few logins may list Argo CD's `applications`.
fn healer(object: &Value, applications: &[Value]) -> Option<String> {
    let metadata = &object["metadata"];
    let mark = |key: &str| metadata["annotations"][key].as_str().or(metadata["labels"][key].as_str());
    let is_exempt = mark("kustomize.toolkit.fluxcd.io/reconcile") == Some("disabled");
    if let Some(name) = mark("kustomize.toolkit.fluxcd.io/name").filter(|_| !is_exempt) {
        return Some(format!("Flux's Kustomization {name} may"));
    }
    if let Some(name) = mark("helm.toolkit.fluxcd.io/name") {
        return Some(format!("Flux's HelmRelease {name} may"));
    }
    let tracked = mark("argocd.argoproj.io/tracking-id").and_then(|id| id.split(':').next());
    let tracked = tracked.or(mark("argocd.argoproj.io/instance"));
    // Older releases of Argo CD track by this label, which most charts set too.
    let name = tracked.or(mark("app.kubernetes.io/instance"))?;
    let bare = name.rsplit('_').next();
    let alike: Vec<_> = applications.iter().filter(|it| Some(text_at(it, "/metadata/name")) == bare).collect();
    let heals = |automated: &Value| automated["selfHeal"] == true && automated["enabled"] != false;
    match alike.is_empty() {
        true => tracked.map(|name| format!("Argo CD's application {name}, if it self-heals, may")),
        false => (alike.iter().any(|it| heals(&it["spec"]["syncPolicy"]["automated"])))
            .then(|| format!("Argo CD's application {name} self-heals, and will")),
    }
}
