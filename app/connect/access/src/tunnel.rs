//! A port on loopback that leads to a service. Each connection looks for a pod anew, which is how it reconnects.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};

use k8s_openapi::api::core::v1::Pod;
use reqwest::Url;
use shakedown_definitions::source::Source;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::service::Target;
use crate::{Kube, KubeError};

/// A port-forward, which ends when it is dropped.
pub struct Tunnel {
    /// Where to connect.
    pub entrance: SocketAddr,
    exit: Arc<Exit>,
    _listening: JoinSet<()>,
}

/// Why the latest connection did not get through.
#[derive(Clone)]
pub struct Trouble {
    /// In words for the user.
    pub cause: String,
    /// Whether it is worth waiting out, as when a pod is being replaced.
    pub is_awaited: bool,
}

impl From<KubeError> for Trouble {
    fn from(error: KubeError) -> Self {
        Self { cause: error.cause, is_awaited: false }
    }
}

struct Exit {
    kube: Kube,
    target: Target,
    trouble: Mutex<Option<Trouble>>,
}

impl Tunnel {
    /// Opens the way to the service that is the host of `url`, which must have a ready pod.
    pub async fn open(source: &Source, url: &Url) -> Result<Self, String> {
        let mut cluster = source.cluster.clone();
        let name = match url.domain().unwrap_or_default().split('.').collect::<Vec<_>>()[..] {
            [name] if !name.is_empty() => name,
            [name, namespace] | [name, namespace, "svc", ..] => {
                cluster.namespace = namespace.to_owned();
                name
            }
            _ => return Err("the host of a port-forward is a service, as in prometheus.monitoring:9090".to_owned()),
        };
        let port = url.port_or_known_default().unwrap_or_default();
        let target = Target { name: name.to_owned(), port, is_port_implied: url.port().is_none() };
        let kube = Kube::connect(&cluster, source.timeout).await.map_err(|error| error.cause)?;
        let exit = Arc::new(Exit { kube, target, trouble: Mutex::default() });
        exit.pod().await.map_err(|trouble| trouble.cause)?;

        let unbound = |error| format!("no local port could be opened for the port-forward: {error}");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(unbound)?;
        let (entrance, mut listening) = (listener.local_addr().map_err(unbound)?, JoinSet::new());
        listening.spawn(listen(listener, exit.clone()));
        Ok(Self { entrance, exit, _listening: listening })
    }

    /// What stopped the latest connection, if anything did.
    pub fn trouble(&self) -> Option<Trouble> {
        self.exit.trouble.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

async fn listen(listener: TcpListener, exit: Arc<Exit>) {
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        let Ok((mut socket, _)) = listener.accept().await else {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            continue;
        };
        let exit = exit.clone();
        // The trouble is told before the socket closes, so the request that sees it close finds the cause.
        connections.spawn(async move {
            if let Err(trouble) = exit.carry(&mut socket).await {
                exit.tell(Some(trouble));
            }
        });
    }
}

impl Exit {
    fn tell(&self, trouble: Option<Trouble>) {
        *self.trouble.lock().unwrap_or_else(PoisonError::into_inner) = trouble;
    }

    async fn pod(&self) -> Result<(String, u16), Trouble> {
        self.target.pods(&self.kube).await?.into_iter().next().ok_or_else(|| {
            let (name, namespace) = (&self.target.name, self.kube.namespace());
            let cause = format!("the service {name} in the namespace {namespace} has no ready pod with its port");
            Trouble { cause, is_awaited: true }
        })
    }

    async fn carry(&self, socket: &mut TcpStream) -> Result<(), Trouble> {
        let ((pod, port), pods) = (self.pod().await?, self.kube.api::<Pod>());
        let mut forwarder =
            self.kube.ask("get and create", "pods/portforward", pods.portforward(&pod, &[port])).await?;
        self.tell(None);
        socket.set_nodelay(true).ok();
        if let (Some(mut stream), Some(error)) = (forwarder.take_stream(port), forwarder.take_error(port)) {
            let watch = async {
                if let Some(said) = error.await {
                    let cause = format!("the port-forward to port {port} of the pod {pod} failed: {said}");
                    self.tell(Some(Trouble { cause, is_awaited: false }));
                    // What has arrived is still passed on, and then the stream ends.
                    forwarder.abort();
                }
                std::future::pending().await
            };
            tokio::select! {
                biased;
                () = watch => {}
                _ = tokio::io::copy_bidirectional(socket, &mut stream) => {}
            }
        }
        forwarder.abort();
        Ok(())
    }
}
