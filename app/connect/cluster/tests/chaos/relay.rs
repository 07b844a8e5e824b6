//! Stands between Shakedown and the API server, and mishandles the write that causes a fault.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::response::Response;
use serde_json::json;
use shakedown_access::Kube;
use tokio::sync::Notify;

use crate::stage::Stage;

#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    /// The write is carried out, and answered with a time-out.
    TimesOut,
    /// The write is held up until the undo has looked for it in vain, and carried out though nobody waits for it.
    ArrivesLate,
    /// The object's duration is misspelt on the way, in a dry run too.
    Misspelt,
    /// Nothing happens to the write, but every reply is dated years later.
    Overslept,
}

pub struct Relay {
    /// Told when the write has reached the relay, and again when it has reached the server.
    pub progress: Arc<Notify>,
    _folder: tempfile::TempDir,
}

impl Relay {
    /// Starts it, and leads the stage's experiment through it.
    pub async fn start(stage: &mut Stage, mishap: Mishap) -> Self {
        let (progress, looked) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
        // A client of its own: this thread drives its connections, and would never serve a call that blocks it.
        let kube = Kube::connect(&stage.namespace.experiment().target.cluster(), Duration::from_secs(60)).await;
        let shared = (kube.unwrap().client(), progress.clone(), looked, Arc::new(std::sync::Once::new()));
        let serve = move |request: Request| {
            let (client, progress, looked, once) = shared.clone();
            // On a task of its own, it goes on when the caller hangs up.
            let task = tokio::spawn(async move {
                let (mut head, body) = request.into_parts();
                let (uri, mut body) = (head.uri.to_string(), to_bytes(body, 1 << 20).await.unwrap().to_vec());
                let mut is_it = false;
                if uri.contains("timeout=") && !uri.contains("dryRun") {
                    once.call_once(|| is_it = true);
                }
                if mishap == Mishap::Misspelt {
                    body = String::from_utf8(body).unwrap().replace("duration", "duraton").into_bytes();
                }
                if is_it && mishap == Mishap::ArrivesLate {
                    progress.notify_one();
                    looked.notified().await;
                    tokio::time::sleep(Duration::from_millis(300)).await;
                }
                ["host", "content-length"].into_iter().for_each(|name| drop(head.headers.remove(name)));
                let reply = client.send(Request::from_parts(head, body.into())).await.unwrap();
                let (status, body) = (reply.status(), reply.into_body().collect_bytes().await.unwrap());
                if is_it {
                    progress.notify_one();
                } else {
                    looked.notify_waiters();
                }
                let timeout = json!({"kind": "Status", "status": "Failure", "message": "timed out", "code": 500});
                match mishap {
                    Mishap::TimesOut if is_it => Response::builder().status(500).body(timeout.to_string().into()),
                    Mishap::Overslept => Response::builder()
                        .status(status)
                        .header("date", "Fri, 01 Jan 2100 00:00:00 GMT")
                        .body(body.into()),
                    _ => Response::builder().status(status).body(Body::from(body)),
                }
            });
            async { task.await.unwrap().unwrap() }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(serve)).await });
        let (folder, context) =
            (tempfile::tempdir().unwrap(), json!({"name": "relay", "context": {"cluster": "relay"}}));
        let cluster = json!({"name": "relay", "cluster": {"server": server}});
        let kubeconfig = json!({"current-context": "relay", "contexts": [context], "clusters": [cluster]});
        let file = stage.experiment.target.kubeconfig.insert(folder.path().join("kubeconfig"));
        std::fs::write(file, kubeconfig.to_string()).unwrap();
        Self { progress, _folder: folder }
    }

    /// Starts `act`, and drops that while its write is held up.
    pub async fn interrupt(&self, act: &dyn shakedown_definitions::rig::Act) {
        tokio::select! {
            outcome = act.apply() => panic!("it was not held up: {outcome:?}"),
            () = self.progress.notified() => {}
        }
    }
}
