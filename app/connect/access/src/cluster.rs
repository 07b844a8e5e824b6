//! The way into a Kubernetes cluster, and its refusals in words for the user.

use std::fmt::Debug;
use std::time::Duration;

use k8s_openapi::NamespaceResourceScope;
use kube::api::ListParams;
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Api, Config, Resource};
use serde::de::DeserializeOwned;
use shakedown_definitions::source::Cluster;
use shakedown_signals::{duration, text};

use crate::redact::Redactor;
use crate::{address, tls, transport};

const PAGE: u32 = 500;
const MOST_OBJECTS: usize = 100_000;

/// Why a cluster did not do what was asked, in words for the user that hold no secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct KubeError {
    /// The status of the API server's reply, if there was one.
    pub status: Option<u16>,
    /// What failed, why, and what to try.
    pub cause: String,
}

impl From<String> for KubeError {
    fn from(cause: String) -> Self {
        Self { status: None, cause }
    }
}

/// One namespace of a cluster.
pub struct Kube {
    client: kube::Client,
    place: String,
    timeout: Duration,
    redactor: Redactor,
}

impl Kube {
    /// Reads the kubeconfig of `cluster`, which may run its login plug-in. Each request may take `timeout`.
    pub async fn connect(cluster: &Cluster, timeout: Duration) -> Result<Self, KubeError> {
        tls::choose_provider();
        let mut config = configure(cluster).await?;
        if !cluster.namespace.is_empty() {
            config.default_namespace.clone_from(&cluster.namespace);
        }
        if !config.default_namespace.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-')) {
            return Err(format!("{:?} cannot be the name of a namespace", config.default_namespace).into());
        }
        let (host, port) = (config.cluster_url.host().unwrap_or_default(), config.cluster_url.port());
        let place = format!("the cluster at {host}{}", port.map(|port| format!(":{port}")).unwrap_or_default());
        // A proxy that the kubeconfig names is meant for this very server; that of the environment is not.
        let mut system = ["HTTPS_PROXY", "https_proxy"].iter().filter_map(|name| std::env::var(name).ok());
        if address::is_loopback(host) && system.any(|proxy| proxy.parse().ok() == config.proxy_url) {
            config.proxy_url = None;
        }
        let (redactor, login) = (Redactor::default(), serde_json::to_value(&config.auth_info).unwrap_or_default());
        ["token", "password"].iter().filter_map(|key| login[key].as_str()).try_for_each(|it| redactor.add(it))?;
        let client = tokio::task::spawn_blocking(|| kube::Client::try_from(config).map_err(Box::new));
        let Ok(Ok(client)) = tokio::time::timeout(timeout, client).await else {
            return Err(format!("the login to {place} did not end within {}", duration::format(timeout)).into());
        };
        Ok(Self { client: client.map_err(|error| unreached(&error, &place))?, place, timeout, redactor })
    }

    /// The namespace that is asked about.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The objects of one kind in the namespace.
    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::default_namespaced(self.client.clone())
    }

    /// Waits for `call`, which needs the right to `verb` the `resource`.
    pub async fn ask<T>(
        &self,
        verb: &str,
        resource: &str,
        call: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, KubeError> {
        let (place, namespace) = (&self.place, self.namespace());
        let (status, cause) = match tokio::time::timeout(self.timeout, call).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(kube::Error::Api(refusal))) => {
                let said: String = self.redactor.redact(&refusal.message).chars().take(300).collect();
                let cause = match refusal.code {
                    401 => format!("{place} refused the login (401): log in again, or renew the kubeconfig"),
                    403 => format!("the login lacks the right to {verb} {resource} in the namespace {namespace} (403)"),
                    code => {
                        format!("{place} could not {verb} {resource} in the namespace {namespace} ({code}): {said}")
                    }
                };
                (Some(refusal.code), cause)
            }
            Ok(Err(error)) => (None, self.redactor.redact(&unreached(&error, place))),
            Err(_) => (None, format!("{place} did not answer within {}", duration::format(self.timeout))),
        };
        Err(KubeError { status, cause })
    }

    /// Every object that `filter` selects, page by page.
    pub async fn list<K>(&self, filter: ListParams) -> Result<Vec<K>, KubeError>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + DeserializeOwned,
    {
        let (api, resource, mut filter, mut all) = (self.api::<K>(), K::plural(&()), filter.limit(PAGE), Vec::new());
        for _ in 0..MOST_OBJECTS / PAGE as usize {
            let page = self.ask("list", &resource, api.list(&filter)).await?;
            all.extend(page.items);
            filter.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if filter.continue_token.is_none() {
                return Ok(all);
            }
        }
        let most = text::count(MOST_OBJECTS, "object");
        Err(format!("the list of {resource} in the namespace {} has more than {most}", self.namespace()).into())
    }
}

async fn configure(cluster: &Cluster) -> Result<Config, String> {
    let context = Some(cluster.context.clone()).filter(|context| !context.is_empty());
    let file = match &cluster.kubeconfig {
        Some(path) => Kubeconfig::read_from(path),
        None => match (Kubeconfig::read(), &context) {
            // Inside a pod there is no file, and its service account logs in.
            (Err(error), None) => return Config::incluster().map_err(|_| unusable(error)),
            (file, _) => file,
        },
    };
    let file = file.map_err(unusable)?;
    let contexts = file.contexts.iter().map(|known| known.name.as_str());
    if let Some(name) = context.as_ref().filter(|name| !contexts.clone().any(|known| known == *name)) {
        return Err(format!("the kubeconfig has no context {name:?}; it has {}", text::list(contexts, 20)));
    }
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    Config::from_custom_kubeconfig(file, &options).await.map_err(unusable)
}

fn unusable(error: KubeconfigError) -> String {
    match error {
        // The parser quotes the lines around the mistake, tokens and all.
        KubeconfigError::Parse(_) => "the kubeconfig is not well formed: `kubectl config view` shows where".to_owned(),
        other => format!("the kubeconfig cannot be used: {other}"),
    }
}

fn unreached(error: &kube::Error, place: &str) -> String {
    // The library's message holds the proxy's URL, and with it any password.
    if let kube::Error::ProxyProtocolUnsupported { .. } | kube::Error::ProxyProtocolDisabled { .. } = error {
        return format!("the proxy for {place} is not an HTTP proxy, and no other kind is supported");
    }
    // The messages of login plug-ins quote their arguments and what they printed.
    match transport::causes(error).find_map(|cause| cause.downcast_ref::<AuthError>()) {
        Some(AuthError::AuthExecStart(cause)) => format!("the kubeconfig's login plug-in cannot be started: {cause}"),
        Some(_) => format!("the kubeconfig's login to {place} failed: try kubectl with it to see why"),
        None => transport::lasting(error, place)
            .unwrap_or_else(|| format!("{place} gave no whole reply: {}", transport::root(error))),
    }
}
