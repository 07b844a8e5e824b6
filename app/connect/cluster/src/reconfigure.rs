//! Planned changes during a run.

use kube::api::Patch;
use serde_json::{Value, json};
use shakedown_access::KubeError;
use shakedown_definitions::rig::TargetError;
use shakedown_definitions::{Reconfiguration, ReconfigurationKind as Verb};
use shakedown_signals::text;

use crate::changes::{Change, Plan, plan};
use crate::deploy::tried;
use crate::objects::{Kind, Object, Write, items, same_as, text_at};
use crate::session::{Session, random_id};
use crate::template::{self, Reading};
use crate::workloads::Controller;
use crate::{kinds, manifest};

pub(crate) async fn plan(session: &Session, asked: &Reconfiguration) -> Result<Plan, TargetError> {
    check_keys(asked)?;
    let mut plan = match asked.kind {
        Verb::Create => create(session, asked).await?,
        Verb::Delete => delete(session, asked).await?,
        Verb::Modify => modify(session, asked).await?,
        Verb::Reroute => reroute(session, asked).await?,
        Verb::Rollback => rollback(session, &session.workload(&asked.service).await?).await?,
        Verb::Restart => {
            let workload = session.workload(&asked.service).await?;
            let change = tried(session, &workload, template::restarted(&workload.json, &random_id())).await?;
            Plan { reach: Some(format!("replaces the pods of {}", workload.object)), ..Plan::of(vec![change]) }
        }
    };
    // Before launch, the version that it is meant for may not be in place.
    if !plan.changes.iter().any(Change::is_real) {
        plan.warnings.push("as things are now, it changes nothing".to_owned());
    }
    for (workload, reading) in plan::readers(session, &plan.changes).await? {
        if plan.changes.iter().all(|change| change.object != workload.object) {
            let mut restart = plan::restart(&workload, &random_id());
            // Pods that may see the change by themselves are left to. Afterwards, none may keep it for the next run.
            if reading == Reading::Mounted || asked.kind != Verb::Modify {
                std::mem::swap(&mut restart.before, &mut restart.after);
                plan.warnings.push(format!("{} reads it, and is restarted when the run has ended", workload.object));
            }
            plan.changes.push(restart);
        }
    }
    Ok(plan)
}

fn check_keys(asked: &Reconfiguration) -> Result<(), String> {
    let given = [
        ("service", !asked.service.is_empty()),
        ("object", !asked.object.is_empty()),
        ("manifest", asked.manifest.is_some()),
        ("patch", !asked.patch.is_null()),
        ("to", !asked.to.is_empty()),
        ("run", !asked.run.is_empty()),
    ];
    let given: Vec<_> = given.into_iter().filter_map(|(key, is_given)| is_given.then_some(key)).collect();
    let forms: &[&[&str]] = match asked.kind {
        Verb::Create => &[&["manifest"]],
        Verb::Delete => &[&["service"], &["object"]],
        Verb::Modify => &[&["service", "patch"], &["object", "patch"]],
        Verb::Reroute => &[&["service", "to"]],
        Verb::Rollback | Verb::Restart => &[&["service"]],
    };
    let takes: Vec<_> = forms.iter().map(|form| form.join(" and ")).collect();
    let problem = || format!("on Kubernetes this kind takes {}, and no other of these keys", takes.join(", or "));
    forms.contains(&&given[..]).then_some(()).ok_or_else(problem)
}

async fn existing(session: &Session, object: &Object) -> Result<Value, TargetError> {
    let live = object.get(&session.kube).await?;
    live.ok_or_else(|| format!("the namespace {} has no {:?}", session.place.namespace, object.to_string()).into())
}

async fn subject(session: &Session, asked: &Reconfiguration) -> Result<(Object, Value), TargetError> {
    let object = match asked.object.as_str() {
        "" => session.workload(&asked.service).await?.object,
        reference => kinds::find(&session.kube, reference).await?,
    };
    let live = existing(session, &object).await?;
    Ok((object, live))
}

async fn create(session: &Session, asked: &Reconfiguration) -> Result<Plan, TargetError> {
    let documents = manifest::read(session, &asked.manifest.clone().unwrap_or_default()).await?;
    let changes = plan::of_documents(&session.kube, &documents).await?;
    if let Some(taken) = changes.iter().find(|change| change.before.is_some()) {
        return Err(format!("{} exists already: modify it instead", taken.object).into());
    }
    let names: Vec<_> = changes.iter().map(|change| change.object.to_string()).collect();
    let words: Vec<_> = ["delete"].into_iter().chain(names.iter().map(String::as_str)).collect();
    Ok(Plan { by_hand: Some(session.kubectl(&words)), ..Plan::of(changes) })
}

async fn delete(session: &Session, asked: &Reconfiguration) -> Result<Plan, TargetError> {
    let (object, live) = subject(session, asked).await?;
    let change = Change::new(&object, &live, None);
    let is_its = |it: &Controller| {
        items(&it.json, "/metadata/ownerReferences").iter().any(|owner| owner["uid"] == live["metadata"]["uid"])
    };
    let obstacle = if object.kind.is("", &["Pod"]) || object.kind.is("batch", &["Job"]) {
        "it cannot be put back as it was"
    } else if change.loses_data() {
        "the data of its volumes would be lost"
    } else if !items(&live, "/metadata/finalizers").is_empty()
        || Controller::all(&session.kube).await?.iter().any(is_its)
    {
        "a controller would remove more along with it"
    } else {
        object.delete(&session.kube, same_as(&live), Write::Dry).await?;
        return Ok(Plan::of(vec![change]));
    };
    Err(format!("{object} is not deleted, since {obstacle}. To do so anyway, give run and undo").into())
}

async fn modify(session: &Session, asked: &Reconfiguration) -> Result<Plan, TargetError> {
    let (object, live) = subject(session, asked).await?;
    let after = match object.patch(&session.kube, &Patch::Strategic(asked.patch.clone()), Write::Dry).await {
        // Custom resources do not say how their lists are merged.
        Err(KubeError { status: Some(415), .. }) => {
            object.patch(&session.kube, &Patch::Merge(asked.patch.clone()), Write::Dry).await
        }
        after => after,
    };
    Ok(Plan::of(vec![Change::new(&object, &live, Some(&after?))]))
}

async fn reroute(session: &Session, asked: &Reconfiguration) -> Result<Plan, TargetError> {
    let (kube, services) = (&session.kube, Kind::of("", "Service"));
    let object = services.named(&asked.service);
    let (live, other) = (existing(session, &object).await?, services.named(&asked.to).get(kube).await?);
    let selector = match &other {
        Some(other) => other["spec"]["selector"].clone(),
        None => session.workload(&asked.to).await?.json["spec"]["selector"]["matchLabels"].clone(),
    };
    let labels = |selector: &Value| {
        let pairs = selector.as_object().into_iter().flatten();
        pairs.map(|(key, value)| format!("{key}={}", text_at(value, ""))).collect::<Vec<_>>().join(",")
    };
    let (from, to) = (labels(&live["spec"]["selector"]), labels(&selector));
    if from.is_empty() || to.is_empty() {
        return Err(format!("{object} and {:?} must both select their pods by labels", asked.to).into());
    }
    let mut new = live.clone();
    new["spec"]["selector"] = selector;
    let theirs = other.as_ref().map_or(&[][..], |other| items(other, "/spec/ports"));
    for port in new["spec"]["ports"].as_array_mut().into_iter().flatten().filter(|_| !theirs.is_empty()) {
        let alike = |key: &str| theirs.iter().find(|it| it.get(key).is_some_and(|value| *value == port[key]));
        let twin = alike("name").or(alike("port")).or(theirs.first().filter(|_| theirs.len() == 1));
        let twin = twin.ok_or_else(|| format!("service/{} has no port like {} of {object}", asked.to, port["port"]))?;
        port["targetPort"] = twin["targetPort"].clone();
    }
    let after = object.replace(kube, &new, Write::Dry).await?;
    let pods = text::count(Kind::pods().list(kube, &to).await?.len(), "pod");
    let back = json!([
        {"op": "replace", "path": "/spec/selector", "value": live["spec"]["selector"]},
        {"op": "add", "path": "/spec/ports", "value": items(&live, "/spec/ports")},
    ]);
    Ok(Plan {
        reach: Some(format!("{object} selects {to} ({pods}) in place of {from}")),
        by_hand: Some(session.kubectl(&["patch", &object.to_string(), "--type=json", "--patch", &back.to_string()])),
        ..Plan::of(vec![Change::new(&object, &live, Some(&after))])
    })
}

async fn rollback(session: &Session, workload: &Controller) -> Result<Plan, TargetError> {
    let mut new = workload.json.clone();
    new["spec"]["template"] = session.earlier_template(workload).await?;
    let images = items(&new, "/spec/template/spec/containers").iter().map(|container| text_at(container, "/image"));
    let reach = format!("{} goes back to its revision with {}", workload.object, text::list(images, 5));
    Ok(Plan { reach: Some(reach), ..Plan::of(vec![tried(session, workload, new).await?]) })
}

impl Session {
    /// Settles what each rollback leads to from the versions now in place. Every deployment and undo adds to the
    /// history, so later on the baseline's previous revision would be the candidate.
    pub async fn pin_rollbacks(&self, all: &[Controller]) {
        for asked in self.experiment.reconfigurations.iter().filter(|it| it.kind == Verb::Rollback) {
            if let Ok(workload) = self.workload_among(all, &asked.service).await {
                // What goes wrong is reported when the rollback is prepared.
                self.earlier_template(&workload).await.ok();
            }
        }
    }

    /// The pod template of the latest revision that differs by more than a restart.
    async fn earlier_template(&self, workload: &Controller) -> Result<Value, TargetError> {
        let key = (workload.object.clone(), template::digest(&workload.json));
        if !self.earlier.borrow().contains_key(&key) {
            let is_deployment = workload.object.kind.kind == "Deployment";
            let kind = Kind::of("apps", if is_deployment { "ReplicaSet" } else { "ControllerRevision" });
            let revisions = kind.list(&self.kube, &workload.selector).await?;
            let uid = &workload.json["metadata"]["uid"];
            let own = revisions.iter().filter(|it| it["metadata"]["ownerReferences"][0]["uid"] == *uid);
            let numbered =
                own.map(|it| match text_at(it, "/metadata/annotations/deployment.kubernetes.io~1revision") {
                    "" => (it["revision"].as_u64(), &it["data"]),
                    number => (number.parse().ok(), it),
                });
            let earlier = numbered.filter(|(_, it)| template::digest(it) != key.1).max_by_key(|(number, _)| *number);
            self.earlier.borrow_mut().insert(key.clone(), earlier.map(|(_, it)| template::version(it)).into());
        }
        let earlier = self.earlier.borrow().get(&key).cloned().filter(|template| !template.is_null());
        earlier.ok_or_else(|| format!("{} has no earlier revision to go back to", workload.object).into())
    }
}
