//! Port-forwards, against a stand-in for the API server that speaks the kubelet's WebSocket protocol.

use std::sync::{Arc, Mutex};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use shakedown_access::{Client, Line};
use shakedown_definitions::source::{Route, Source, SourceKind};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::{Message, protocol::Role};

use crate::certificates::Authority;
use crate::mock::{answer, ask, fails_with, header, listen, query, receive, serve};

#[derive(Default)]
struct State {
    /// Each list of pods takes the first of these, until one is left.
    pods: Vec<Vec<Value>>,
    /// How many streams are to break in the middle of a reply.
    breaks: usize,
    tls: Option<TlsAcceptor>,
}

struct Cluster {
    state: Arc<Mutex<State>>,
    kubeconfig: tempfile::NamedTempFile,
}

fn pod(name: &str, is_ready: bool, port: u16) -> Value {
    json!({
        "metadata": {"name": name},
        "spec": {"containers": [{"name": "main", "ports": [{"name": "web", "containerPort": port}]}]},
        "status": {"conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }}]},
    })
}

impl Cluster {
    async fn start(pods: Vec<Value>) -> Self {
        let (listener, url) = listen().await;
        let state = Arc::new(Mutex::new(State { pods: vec![pods], ..State::default() }));
        let cluster = Self { state: state.clone(), kubeconfig: tempfile::NamedTempFile::new().unwrap() };
        let config = json!({
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": url}}],
            "users": [{"name": "test", "user": {"token": "hunter2"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "monitoring"}}],
        });
        std::fs::write(&cluster.kubeconfig, config.to_string()).unwrap();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(api(socket, state.clone()));
            }
        });
        cluster
    }

    fn source(&self, address: &str) -> Source {
        let mut source = Source::new(SourceKind::Prometheus, address);
        source.access.route = Route::PortForward;
        source.cluster.kubeconfig = Some(self.kubeconfig.path().to_owned());
        source
    }
}

async fn api(mut socket: TcpStream, state: Arc<Mutex<State>>) {
    let Ok(request) = receive(&mut socket).await else { return };
    let path = request.split(' ').nth(1).unwrap().trim_start_matches("/api/v1/namespaces/monitoring/");
    let reply = match path.split(['/', '?']).collect::<Vec<_>>()[..] {
        ["services", "prom"] => {
            let spec = json!({"selector": {"app": "prom"}, "ports": [{"port": 9090, "targetPort": "web"}]});
            answer(200, &[], json!({"metadata": {}, "spec": spec}).to_string())
        }
        ["pods", filter] if filter.contains("labelSelector=app%3Dprom") => {
            let lists = &mut state.lock().unwrap().pods;
            let items = if lists.len() > 1 { lists.remove(0) } else { lists[0].clone() };
            answer(200, &[], json!({"metadata": {}, "items": items}).to_string())
        }
        ["pods", "locked", "portforward", _] => answer(403, &[], ""),
        ["pods", pod, "portforward", ports] => {
            let key = derive_accept_key(header(&request, "sec-websocket-key").unwrap().as_bytes());
            let head = "HTTP/1.1 101 X\r\nconnection: Upgrade\r\nupgrade: websocket\r\n\
                        sec-websocket-protocol: v4.channel.k8s.io\r\nsec-websocket-accept";
            socket.write_all(format!("{head}: {key}\r\n\r\n").as_bytes()).await.unwrap();
            let stream = WebSocketStream::from_raw_socket(socket, Role::Server, None).await;
            return kubelet(stream, pod, ports.rsplit('=').next().unwrap().parse().unwrap(), &state).await;
        }
        _ => answer(404, &[], "nothing here for hunter2"),
    };
    socket.write_all(&reply).await.ok();
}

/// Channel 0 carries data and channel 1 errors. Each begins with the port's number.
async fn kubelet(mut stream: WebSocketStream<TcpStream>, pod: &str, port: u16, state: &Mutex<State>) {
    let frame = |channel: u8, bytes: &[u8]| Message::binary([&[channel], bytes].concat());
    for channel in [0, 1] {
        stream.send(frame(channel, &port.to_le_bytes())).await.unwrap();
    }
    if pod == "deaf" {
        stream.send(frame(1, b"connection refused")).await.unwrap();
        while let Some(Ok(_)) = stream.next().await {}
        return;
    }
    let (tls, breaks) = {
        let mut state = state.lock().unwrap();
        let breaks = state.breaks;
        state.breaks = breaks.saturating_sub(1);
        (state.tls.clone(), breaks > 0)
    };
    let ((mut near, far), place) = (tokio::io::duplex(1 << 16), format!("{pod}:{port}"));
    let reply = move |request: &str| answer(200, &[], format!("{place} as {}", header(request, "host").unwrap()));
    tokio::spawn(async move {
        let Some(tls) = tls else { return serve(far, reply).await };
        if let Ok(secure) = tls.accept(far).await {
            serve(secure, reply).await;
        }
    });
    let mut bytes = [0; 4_096];
    loop {
        tokio::select! {
            message = stream.next() => match message {
                Some(Ok(Message::Binary(data))) => drop(near.write_all(&data[1..]).await),
                _ => return,
            },
            length = near.read(&mut bytes) => match length.unwrap() {
                0 => return drop(stream.close(None).await),
                length if breaks => return drop(stream.send(frame(0, &bytes[..length - 3])).await),
                length => drop(stream.send(frame(0, &bytes[..length])).await),
            },
        }
    }
}

#[tokio::test]
async fn a_service_leads_to_the_named_port_of_a_ready_pod() {
    let mut leaving = pod("leaving", true, 2);
    leaving["metadata"]["deletionTimestamp"] = json!("2024-01-01T00:00:00Z");
    let cluster = Cluster::start(vec![pod("starting", false, 1), leaving, pod("ready", true, 8080)]).await;
    for host in ["prom:9090", "prom", "prom.monitoring:9090", "prom.monitoring.svc.cluster.local:9090"] {
        assert_eq!(ask(&cluster.source(host)).await.unwrap().body, format!("ready:8080 as {host}"));
    }
    fails_with(&cluster.source("prom:1234"), "has no port 1234; it has 9090").await;
    fails_with(&cluster.source("prom.shop"), "could not get services in the namespace shop (404)").await;
    fails_with(&cluster.source("127.0.0.1:9090"), "the host of a port-forward is a service").await;
}

#[tokio::test]
async fn a_bare_connection_leads_to_the_pod_too() {
    let cluster = Cluster::start(vec![pod("ready", true, 8080)]).await;
    let line = Line::open(&cluster.source("prom:9090")).await.unwrap();
    let (mut stream, mut reply) = (line.connect().await.unwrap(), Vec::new());
    stream.write_all(format!("GET / HTTP/1.1\r\nhost: {}\r\n\r\n", line.host()).as_bytes()).await.unwrap();
    while !reply.ends_with(b"ready:8080 as prom:9090") {
        assert!(stream.read_buf(&mut reply).await.unwrap() > 0);
    }
}

#[tokio::test]
async fn it_outlasts_broken_streams_and_a_replaced_pod() {
    let cluster = Cluster::start(vec![pod("old", true, 8080)]).await;
    let client = Client::connect(&cluster.source("prom:9090")).await.unwrap();
    cluster.state.lock().unwrap().breaks = 2;
    assert_eq!(client.send(&query()).await.unwrap().body, "old:8080 as prom:9090");
    // No pod is ready for more attempts than any other failure is given.
    let mut lists = vec![vec![pod("new", false, 8081)]; 4];
    lists.push(vec![pod("new", true, 8081)]);
    cluster.state.lock().unwrap().pods = lists;
    assert_eq!(client.send(&query()).await.unwrap().body, "new:8081 as prom:9090");
}

#[tokio::test]
async fn a_way_that_is_shut_says_where() {
    for (pod, expected) in [
        (pod("starting", false, 80), "the service prom in the namespace monitoring has no ready pod"),
        (pod("deaf", true, 80), "port 80 of the pod deaf failed: connection refused"),
        (pod("locked", true, 80), "lacks the right to get and create pods/portforward in the namespace monitoring"),
    ] {
        fails_with(&Cluster::start(vec![pod]).await.source("prom"), expected).await;
    }
}

#[tokio::test]
async fn a_certificate_is_checked_against_the_services_name() {
    let (cluster, authority) = (Cluster::start(vec![pod("ready", true, 8443)]).await, Authority::new());
    cluster.state.lock().unwrap().tls = Some(authority.acceptor("prom.monitoring.svc", false));
    let mut source = cluster.source("https://prom.monitoring.svc:9090");
    source.access.ca = authority.file();
    assert_eq!(ask(&source).await.unwrap().status, 200);
    fails_with(&Source { address: "https://prom:9090".to_owned(), ..source }, "is for another name").await;
}

#[tokio::test]
async fn trouble_with_a_kubeconfig_shows_none_of_its_secrets() {
    let cluster = Cluster::start(Vec::new()).await;
    let mut source = cluster.source("prom");
    source.cluster.context = "prod".to_owned();
    fails_with(&source, "has no context \"prod\"; it has test").await;
    let config = std::fs::read_to_string(&cluster.kubeconfig).unwrap();
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "echo", "args": ["[hunter2"]});
    for (text, expected) in [
        (config.replace(r#""hunter2""#, r#"["hunter2""#), "not well formed"),
        (
            config.replace(r#""server":"#, r#""proxy-url":"socks5://me:hunter2@127.0.0.1:1","server":"#),
            "not an HTTP proxy",
        ),
        (config.replace(r#""token":"hunter2""#, &format!(r#""exec":{plugin}"#)), "the kubeconfig's login"),
    ] {
        std::fs::write(&cluster.kubeconfig, text).unwrap();
        fails_with(&cluster.source("prom"), expected).await;
    }
}
