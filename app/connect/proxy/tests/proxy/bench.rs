//! A built-in proxy as the runner drives it, and the means to call through it.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use shakedown_definitions::rig::{Act, Proof, Rig};
use shakedown_definitions::{Experiment, Fault, FaultKind, Proxy, Service, Target, TargetKind};
use shakedown_signals::Time;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

pub async fn patiently<T>(wait: impl Future<Output = T>) -> T {
    timeout(Duration::from_secs(60), wait).await.expect("it never happened")
}

pub async fn until(mut is_met: impl AsyncFnMut() -> bool) {
    patiently(async {
        while !is_met().await {
            sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

/// An address that nothing listens on. It lies below the ports that systems hand out, so nothing else takes it.
pub fn free_address() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let port = || 12_000 + (std::process::id() % 60) * 200 + NEXT.fetch_add(1, Ordering::Relaxed);
    std::iter::repeat_with(|| format!("127.0.0.1:{}", port()))
        .find(|it| std::net::TcpListener::bind(it).is_ok())
        .unwrap()
}

/// Starts a service that gives each connection to `serve`, and gives its address.
pub async fn service<F: Future<Output: Send> + Send + 'static>(
    serve: impl Fn(TcpStream) -> F + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).ok();
            tokio::spawn(serve(stream));
        }
    });
    address
}

pub async fn echo() -> String {
    service(async |mut stream| {
        let (mut reading, mut writing) = stream.split();
        tokio::io::copy(&mut reading, &mut writing).await.ok();
    })
    .await
}

pub fn proxied(name: &str, listen: &str, upstream: &str, http: bool) -> Service {
    let proxy = Some(Proxy { listen: listen.to_owned(), upstream: upstream.to_owned(), http });
    Service { name: name.to_owned(), proxy, ..Service::default() }
}

pub fn experiment(services: Vec<Service>) -> Experiment {
    Experiment::new("Test", Target { services, ..Target::of(TargetKind::Local) })
}

pub fn rig(services: Vec<Service>) -> Rig {
    let (experiment, mut rig) = (experiment(services), Rig::new(|| Time::from_secs(0)));
    experiment.validate_acts().unwrap();
    shakedown_proxy::attach(&experiment, &mut rig).unwrap();
    rig
}

pub fn fault(kind: FaultKind, strength: f64) -> Fault {
    Fault { given_strength: Some(strength), ..Fault::new(kind, "cart") }
}

/// What an act has seen.
pub async fn seen(act: &dyn Act) -> String {
    match act.review().await.unwrap() {
        Proof::Seen(Some(account)) => account,
        other => panic!("{other:?}"),
    }
}

/// An open proxy before the service `cart`.
pub struct Bench {
    pub rig: Rig,
    pub listen: String,
}

impl Bench {
    pub async fn open(upstream: &str, http: bool) -> Self {
        Self::beside(upstream, http, Vec::new()).await
    }

    pub async fn beside(upstream: &str, http: bool, mut others: Vec<Service>) -> Self {
        let listen = free_address();
        others.push(proxied("cart", &listen, upstream, http));
        let rig = rig(others);
        rig.sites[0].open().await.unwrap();
        Self { rig, listen }
    }

    pub async fn strike(&self, fault: Fault) -> Box<dyn Act> {
        let act = self.rig.injectors[0].prepare(&fault).await.unwrap();
        act.apply().await.unwrap();
        act
    }

    pub async fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.listen).await.unwrap();
        stream.set_nodelay(true).unwrap();
        stream
    }

    /// A connection to an echo that has carried a call.
    pub async fn connect_and_call(&self) -> TcpStream {
        let mut stream = self.connect().await;
        call(&mut stream, b"first").await.unwrap();
        stream
    }
}

/// Sends `bytes` to an echo, and reads them back.
pub async fn call(stream: &mut TcpStream, bytes: &[u8]) -> std::io::Result<()> {
    let ((mut reading, mut writing), mut back) = (stream.split(), vec![0; bytes.len()]);
    patiently(async { tokio::try_join!(writing.write_all(bytes), reading.read_exact(&mut back)) }).await?;
    assert!(back == bytes);
    Ok(())
}

pub async fn expect(stream: &mut TcpStream, text: &str) {
    let mut bytes = vec![0; text.len()];
    patiently(stream.read_exact(&mut bytes)).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&bytes), text);
}

pub async fn rest(stream: &mut TcpStream) -> std::io::Result<String> {
    let mut text = String::new();
    patiently(stream.read_to_string(&mut text)).await.map(|_| text)
}

pub async fn is_silent(stream: &mut TcpStream) -> bool {
    timeout(Duration::from_millis(200), stream.peek(&mut [0])).await.is_err()
}

/// Bytes that show any loss or change of order.
pub fn pattern(size: usize) -> Vec<u8> {
    let block: Vec<u8> = (0..65_521_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let mut bytes = block.repeat(size / block.len() + 1);
    bytes.truncate(size);
    bytes
}
