//! k6 as a Job. The API server is real and has no kubelet, so a stand-in before it serves the pod's log: it runs real
//! k6 with the command and the files that the API server holds.

#[path = "../../../../cluster/tests/support/mod.rs"]
mod support;

use std::cell::RefCell;
use std::convert::Infallible;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use shakedown_access::Kube;
use shakedown_definitions::rig::Outcome;
use shakedown_definitions::{Command, DriverKind, Experiment, Fault, FaultKind};
use shakedown_process::Program;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::task::spawn_local;

use self::support::Namespace;
use crate::bench::{Bench, pause, run, until};
use crate::server::Server;

type Body = http_body_util::combinators::UnsyncBoxBody<Bytes, Infallible>;

fn with_job(mut experiment: Experiment, folder: &Path, url: &str) -> Experiment {
    let script = "import http from 'k6/http'; export default () => http.get(__ENV.SHAKEDOWN_URL);";
    std::fs::write(folder.join("test.js"), script).unwrap();
    let workload = &mut experiment.workload;
    (workload.driver, workload.script, workload.rate) = (DriverKind::K6Job, Some(folder.join("test.js")), 10.0);
    workload.url = url.to_owned();
    experiment.faults.push(Fault::new(FaultKind::WorkloadSpike, ""));
    experiment
}

/// What the container of `pod` prints. It runs until nobody listens.
fn log_of(namespace: &Namespace, pod: &Value) -> Body {
    let (folder, container) = (tempfile::tempdir().unwrap(), &pod["spec"]["containers"][0]);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mount = format!("{}/", text(&container["volumeMounts"][0]["mountPath"]));
    let mounted = |value: &Value| text(value).replace(&mount, &format!("{}/", folder.path().display()));
    let files = namespace.get(&format!("configmaps/{}", text(&pod["spec"]["volumes"][0]["configMap"]["name"])));
    for (name, content) in files["data"].as_object().unwrap() {
        std::fs::write(folder.path().join(name), mounted(content)).unwrap();
    }
    let command = Command::of(container["command"].as_array().unwrap().iter().map(mounted));
    let variable = &container["env"][0];
    assert!(!text(&variable["value"]).replace("$$", "").contains("$("), "a kubelet would expand it");
    let variables = vec![(text(&variable["name"]), text(&variable["value"]).replace("$$", "$"))];
    let (child, output) = Program { variables, ..Program::new(&command, folder.path()) }.listen().unwrap();
    let frames = stream::unfold((output, child, folder), async |mut state| {
        let mut piece = Vec::with_capacity(1_000);
        matches!(state.0.read_buf(&mut piece).await, Ok(1..)).then(|| (Ok(Frame::data(piece.into())), state))
    });
    StreamBody::new(frames).boxed_unsync()
}

async fn answer(
    namespace: &Namespace,
    client: kube::Client,
    request: hyper::Request<Incoming>,
) -> hyper::Response<Body> {
    if let Some(pod) = request.uri().path().strip_suffix("/log") {
        return hyper::Response::new(log_of(namespace, &namespace.get(pod)));
    }
    let (mut head, body) = request.into_parts();
    head.headers.remove("host");
    let request = hyper::Request::from_parts(head, body.collect().await.unwrap().to_bytes().into());
    let (head, body) = client.send(request).await.unwrap().into_parts();
    hyper::Response::from_parts(head, Full::new(body.collect_bytes().await.unwrap()).boxed_unsync())
}

/// Writes to `kubeconfig` the way through the stand-in, and returns the URLs that are then asked for.
async fn stand_in(namespace: Rc<Namespace>, kubeconfig: &Path) -> Rc<RefCell<Vec<String>>> {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Rc::new(RefCell::new(Vec::new())));
    let cluster = json!({"name": "it", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}});
    let context = json!({"name": "it", "context": {"cluster": "it"}});
    let config = json!({"current-context": "it", "clusters": [cluster], "contexts": [context]});
    std::fs::write(kubeconfig, config.to_string()).unwrap();
    // The namespace's own client blocks this thread, so it must share no connection that this thread serves.
    let kube = Kube::connect(&namespace.experiment().target.cluster(), Duration::from_secs(60)).await.unwrap();
    let list = asked.clone();
    spawn_local(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (namespace, list, kube) = (namespace.clone(), list.clone(), kube.clone());
            let service = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
                list.borrow_mut().push(format!("{} {}", request.method(), request.uri()));
                let (namespace, client) = (namespace.clone(), kube.client());
                async move { Ok::<_, Infallible>(answer(&namespace, client, request).await) }
            });
            spawn_local(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(socket), service));
        }
    });
    asked
}

#[test]
#[ignore = "needs Kubernetes and k6"]
fn a_k6_job_drives_a_run_and_leaves_nothing_behind() {
    run(async {
        let (namespace, folder) = (Rc::new(Namespace::new("k6")), tempfile::tempdir().unwrap());
        let strictest = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
        namespace.patch(&format!("/api/v1/namespaces/{}", namespace.name), strictest);
        let (server, kubeconfig) = (Server::new().await, folder.path().join("kubeconfig"));
        let asked = stand_in(namespace.clone(), &kubeconfig).await;
        let url = format!("{}/$(HOME)", server.url);
        let bench = Bench::of(with_job(namespace.experiment_as(&kubeconfig), folder.path(), &url)).await;
        let check = bench.check().await;
        assert_eq!((check.outcome, namespace.list("jobs").len()), (Outcome::Passed, 0), "{}", check.detail);

        let start = bench.start().await;
        let job = &namespace.list("jobs")[0]["spec"];
        assert!(job["activeDeadlineSeconds"].as_u64() < Some(600) && job["ttlSecondsAfterFinished"] == 60);
        assert!(bench.hold(3.0).await.ends_with(" extra iterations"));
        assert_eq!(namespace.list("pods").len(), 1);
        pause(1.0).await;
        let run = bench.stop(start).await;
        assert!(run.most("throughput") >= 17.0 && server.count("GET /$(HOME) ") > 0, "{:?}", run.recording);
        assert_eq!((run.most("errors"), run.shortfall), (0.0, None));
        assert!(namespace.list("jobs").is_empty() && namespace.list("pods").is_empty());
        until(|| namespace.list("configmaps").iter().all(|it| it["data"]["wrapper.js"].is_null())).await;
        let asked = asked.borrow();
        let made: Vec<_> = asked.iter().filter(|it| it.starts_with("POST") && it.contains("/namespaces/")).collect();
        assert!(made.len() == 6 && made.iter().all(|it| it.contains("fieldValidation=Strict")), "{made:?}");
    });
}

#[test]
#[ignore = "needs Kubernetes"]
fn a_k6_job_without_rights_or_image_says_so_and_leaves_no_job() {
    run(async {
        let (namespace, folder) = (Namespace::new("k6"), tempfile::tempdir().unwrap());
        let limited = namespace.grant(json!([
            {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete"]},
            {"apiGroups": [""], "resources": ["pods", "configmaps"], "verbs": ["list", "create"]},
        ]));
        let mut experiment = with_job(namespace.experiment_as(&limited), folder.path(), "");
        experiment.workload.image = "missing:1".to_owned();
        let bench = Bench::of(experiment).await;
        assert!(bench.refusal().await.contains("lacks the right to get pods/log"));
        let error = bench.try_start().await.unwrap_err().0;
        assert!(error.contains("did not start (ImagePullBackOff)") && namespace.list("jobs").is_empty(), "{error}");
    });
}
