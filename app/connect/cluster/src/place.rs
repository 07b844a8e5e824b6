//! Reaching a cluster, and telling it from every other.

use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;
use shakedown_definitions::source::Cluster;

const TIMEOUT: Duration = Duration::from_secs(30);

/// A cluster that was reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// What tells it from every other: the UIDs of `kube-system` and of the namespace, joined by `+`. A login may
    /// be able to read only one of them, so compare with [`Place::is`].
    pub identity: String,
    /// What the kubeconfig calls it.
    pub context: String,
    /// The host and port of its API server.
    pub server: String,
    /// The namespace.
    pub namespace: String,
}

impl Place {
    /// Whether this is the cluster of `identity`. No two clusters share a UID, so one in common is enough.
    pub fn is(&self, identity: &str) -> bool {
        identity.split('+').any(|uid| self.identity.split('+').any(|own| own == uid.trim()))
    }

    /// What it is called in a sentence.
    pub fn title(&self) -> String {
        let Self { context, server, namespace, .. } = self;
        let cluster = if context.is_empty() { server.clone() } else { format!("{context} ({server})") };
        format!("{cluster}, namespace {namespace}")
    }
}

/// Reaches `cluster`, which must be that of `identity` unless this is empty.
pub(crate) async fn connect(cluster: &Cluster, identity: &str) -> Result<(Kube, Place), TargetError> {
    let kube = Kube::connect(cluster, TIMEOUT).await?;
    let (system, own) = tokio::try_join!(uid(&kube, "kube-system"), uid(&kube, kube.namespace()))?;
    let is_limited = system.is_none();
    let place = Place {
        identity: system.into_iter().chain(own).collect::<Vec<_>>().join("+"),
        context: kube.context().to_owned(),
        server: kube.server().to_owned(),
        namespace: kube.namespace().to_owned(),
    };
    let (title, found) = (place.title(), &place.identity);
    if found.is_empty() {
        let problem = "the namespace does not exist, or the login lacks the right to get namespaces in it";
        return Err(format!("{title} cannot be told from other clusters: {problem}").into());
    }
    if identity.is_empty() || place.is(identity) {
        return Ok((kube, place));
    }
    let doubt = if is_limited { " (this login can read the namespace's UID, and not that of kube-system)" } else { "" };
    Err(TargetError(format!(
        "{title} is not the cluster that this was written for: its identity is {found}{doubt}, not {identity}. \
         Choose the context that leads to that cluster"
    )))
}

/// The UID of a namespace, if it exists and may be read.
async fn uid(kube: &Kube, namespace: &str) -> Result<Option<String>, TargetError> {
    match kube.ask("get", "namespaces", Api::<Namespace>::all(kube.client()).get(namespace)).await {
        Ok(found) => Ok(found.metadata.uid),
        Err(error) if matches!(error.status, Some(403 | 404)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}
