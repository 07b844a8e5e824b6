//! What a cluster has to offer, for whoever sets an experiment up.

use std::collections::BTreeSet;
use std::path::Path;

use kube::api::ListParams;
use kube::core::Request;
use shakedown_access::Kube;
use shakedown_definitions::Way;
use shakedown_definitions::rig::TargetError;
use shakedown_definitions::source::Cluster;

use crate::objects::{items, text_at};
use crate::place::connect;
use crate::workloads::Controller;
use crate::{Place, faults};

/// What a cluster has to offer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Discovery {
    /// Which it is.
    pub place: Place,
    /// Its namespaces, as far as the login may list them.
    pub namespaces: Vec<String>,
    /// The workloads in the namespace.
    pub workloads: Vec<Workload>,
    /// The ways to cause faults that are installed.
    pub ways: Vec<Way>,
}

/// A Deployment, StatefulSet or DaemonSet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    /// Its name.
    pub name: String,
    /// `deployment`, `statefulset` or `daemonset`.
    pub kind: String,
    /// How many of its pods are ready.
    pub ready: u32,
    /// How many it should have.
    pub wanted: u32,
    /// Each container's name and image.
    pub containers: Vec<(String, String)>,
    /// The ports that its containers declare.
    pub ports: Vec<u16>,
    /// Where its containers mount volumes that can be written to.
    pub mounts: Vec<String>,
}

/// The contexts of a kubeconfig, or of the usual one, the current first. This runs nothing.
pub fn contexts(kubeconfig: Option<&Path>) -> Result<Vec<String>, TargetError> {
    Kube::contexts(kubeconfig).map_err(TargetError::from)
}

/// Reaches `cluster` and looks around.
pub async fn discover(cluster: &Cluster) -> Result<Discovery, TargetError> {
    let (kube, place) = connect(cluster, "").await?;
    let (namespaces, all, ways) =
        tokio::try_join!(namespaces(&kube), Controller::all(&kube), faults::installed(&kube))?;
    let mut workloads: Vec<_> = all.iter().map(describe).collect();
    workloads.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Discovery { place, namespaces, workloads, ways })
}

async fn namespaces(kube: &Kube) -> Result<Vec<String>, TargetError> {
    match kube.list_json("namespaces", &Request::new("/api/v1/namespaces"), ListParams::default()).await {
        Ok(all) => Ok(all.iter().map(|it| text_at(it, "/metadata/name").to_owned()).collect()),
        Err(error) if error.status == Some(403) => Ok(vec![kube.namespace().to_owned()]),
        Err(error) => Err(error.into()),
    }
}

fn describe(workload: &Controller) -> Workload {
    let (containers, status) = (workload.containers(), &workload.json["status"]);
    let ports = containers.iter().flat_map(|it| items(it, "/ports"));
    let volumes = items(&workload.json, "/spec/template/spec/volumes").iter();
    let read_only: Vec<_> = volumes
        .filter(|volume| ["configMap", "secret", "projected", "downwardAPI"].iter().any(|it| volume.get(it).is_some()))
        .map(|volume| &volume["name"])
        .collect();
    let mounts = containers.iter().flat_map(|it| items(it, "/volumeMounts"));
    let mounts = mounts.filter(|mount| mount["readOnly"] != true && !read_only.contains(&&mount["name"]));
    Workload {
        name: workload.object.name.clone(),
        kind: workload.object.kind.kind.to_lowercase(),
        ready: status["readyReplicas"].as_u64().or(status["numberReady"].as_u64()).unwrap_or(0) as u32,
        wanted: workload.wanted() as u32,
        containers: containers.iter().map(|it| (text_at(it, "/name").into(), text_at(it, "/image").into())).collect(),
        ports: ports.filter_map(|port| port["containerPort"].as_u64()?.try_into().ok()).collect(),
        mounts: Vec::from_iter(mounts.map(|it| text_at(it, "/mountPath").to_owned()).collect::<BTreeSet<_>>()),
    }
}
