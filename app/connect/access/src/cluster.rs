//! The way into a Kubernetes cluster, and its refusals in words for the user.

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::NamespaceResourceScope;
use kube::api::ListParams;
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::core::request::{self, Request};
use kube::{Api, Config, Resource};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shakedown_definitions::rig::TargetError;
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

impl From<KubeError> for TargetError {
    fn from(error: KubeError) -> Self {
        Self(error.cause)
    }
}

/// One namespace of a cluster.
#[derive(Clone)]
pub struct Kube {
    client: kube::Client,
    context: String,
    server: String,
    place: String,
    timeout: Duration,
    redactor: Arc<Redactor>,
}

impl Kube {
    /// Reads the kubeconfig of `cluster`, which may run its login plug-in. Each request may take `timeout`.
    pub async fn connect(cluster: &Cluster, timeout: Duration) -> Result<Self, KubeError> {
        tls::choose_provider();
        let (mut config, context) = configure(cluster).await?;
        if !cluster.namespace.is_empty() {
            config.default_namespace.clone_from(&cluster.namespace);
        }
        if !config.default_namespace.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-')) {
            return Err(format!("{:?} cannot be the name of a namespace", config.default_namespace).into());
        }
        let (host, port) = (config.cluster_url.host().unwrap_or_default(), config.cluster_url.port());
        let server = format!("{host}{}", port.map(|port| format!(":{port}")).unwrap_or_default());
        let place = format!("the cluster at {server}");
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
        let client = client.map_err(|error| unreached(&error, &place))?;
        Ok(Self { client, context, server, place, timeout, redactor: Arc::new(redactor) })
    }

    /// The contexts of a kubeconfig, or of the usual one, the current first. This runs nothing.
    pub fn contexts(kubeconfig: Option<&Path>) -> Result<Vec<String>, KubeError> {
        let file = kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(unusable)?;
        let mut names: Vec<_> = file.contexts.into_iter().map(|context| context.name).collect();
        names.sort_by_key(|name| Some(name) != file.current_context.as_ref());
        Ok(names)
    }

    /// The library's client, whose calls go through [`Self::ask`].
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// What the kubeconfig calls the cluster. It is empty inside a pod.
    pub fn context(&self) -> &str {
        &self.context
    }

    /// The host and port of the API server.
    pub fn server(&self) -> &str {
        &self.server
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
                let said: String = self.redactor.redact(&reason(&refusal.message)).chars().take(300).collect();
                // Quotas and admission rules refuse writes with the same status as a missing right.
                let is_policy = matches!(verb, "create" | "update" | "patch" | "delete")
                    && !refusal.message.contains(&format!("cannot {verb} resource"));
                let cause = match refusal.code {
                    401 => format!("{place} refused the login (401): log in again, or renew the kubeconfig"),
                    403 if !is_policy => {
                        format!("the login lacks the right to {verb} {resource} in the namespace {namespace} (403)")
                    }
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
        let collection = Request::new(K::url_path(&(), Some(self.namespace())));
        self.list_json(&K::plural(&()), &collection, filter).await
    }

    /// As [`Self::list`], for the `resource` of any `collection`.
    pub async fn list_json<T: DeserializeOwned>(
        &self,
        resource: &str,
        collection: &Request,
        filter: ListParams,
    ) -> Result<Vec<T>, KubeError> {
        let (mut filter, mut all) = (filter.limit(PAGE), Vec::new());
        for _ in 0..MOST_OBJECTS / PAGE as usize {
            let call =
                async { self.client.request(collection.list(&filter).map_err(kube::Error::BuildRequest)?).await };
            let page: Page<T> = self.ask("list", resource, call).await?;
            all.extend(page.items.into_iter().flatten());
            filter.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if filter.continue_token.is_none() {
                return Ok(all);
            }
        }
        let most = text::count(MOST_OBJECTS, "object");
        Err(format!("the list of {resource} in the namespace {} has more than {most}", self.namespace()).into())
    }

    /// Sends a request as [`Self::ask`] does. A write with a field that the server does not know is refused.
    pub async fn send(
        &self,
        verb: &str,
        resource: &str,
        request: Result<hyper::Request<Vec<u8>>, request::Error>,
    ) -> Result<Value, KubeError> {
        let mut request = request.map_err(|error| format!("cannot {verb} these {resource}: {error}"))?;
        if matches!(verb, "create" | "update" | "patch") {
            let strict = format!("{}&fieldValidation=Strict", request.uri());
            *request.uri_mut() = strict.parse().map_err(|_| format!("cannot {verb} these {resource}"))?;
        }
        self.ask(verb, resource, self.client.request(request)).await
    }
}

#[derive(Deserialize)]
struct Page<T> {
    items: Option<Vec<T>>,
    #[serde(default)]
    metadata: kube::core::ListMeta,
}

/// A refusal without the copy of the whole object, secrets and all, with which that of a patch begins.
fn reason(message: &str) -> String {
    match (message.split_once("patch: Invalid value: "), message.rsplit_once("}\": ").or(message.rsplit_once("]\": ")))
    {
        (Some(_), Some((_, why))) => format!("the patch is invalid: {why}"),
        _ => message.to_owned(),
    }
}

/// The settings of `cluster`, and the name of its context.
async fn configure(cluster: &Cluster) -> Result<(Config, String), String> {
    let context = Some(cluster.context.clone()).filter(|context| !context.is_empty());
    let file = match &cluster.kubeconfig {
        Some(path) => Kubeconfig::read_from(path),
        None => match (Kubeconfig::read(), &context) {
            // Inside a pod there is no file, and its service account logs in.
            (Err(error), None) => {
                return Config::incluster().map(|it| (it, String::new())).map_err(|_| unusable(error));
            }
            (file, _) => file,
        },
    };
    let file = file.map_err(unusable)?;
    let contexts = file.contexts.iter().map(|known| known.name.as_str());
    if let Some(name) = context.as_ref().filter(|name| !contexts.clone().any(|known| known == *name)) {
        return Err(format!("the kubeconfig has no context {name:?}; it has {}", text::list(contexts, 20)));
    }
    let name = context.clone().or(file.current_context.clone()).unwrap_or_default();
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    Ok((Config::from_custom_kubeconfig(file, &options).await.map_err(unusable)?, name))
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
