//! What the proxy costs, and how closely its faults keep to their strengths. It prints figures and judges none.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use shakedown_definitions::FaultKind::{Bandwidth, NetworkDelay};

use crate::bench::{Bench, fault};

const REPLY: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

/// Reads requests with a body of `size` bytes, each on the thread of its connection.
fn server(size: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                let mut buffer = request(size);
                while stream.read_exact(&mut buffer).is_ok() && stream.write_all(REPLY).is_ok() {}
            });
        }
    });
    address
}

fn request(size: usize) -> Vec<u8> {
    let head = format!("PUT /cart HTTP/1.1\r\nHost: cart\r\nAccept: */*\r\nContent-Length: {size}\r\n\r\n");
    [head.into_bytes(), vec![b'x'; size]].concat()
}

/// The times of the calls that `callers` make in two seconds, each after its last, in ascending order.
fn calls(address: &str, size: usize, callers: usize) -> Vec<Duration> {
    let caller = || {
        let (mut stream, request, mut times) = (TcpStream::connect(address).unwrap(), request(size), Vec::new());
        stream.set_nodelay(true).unwrap();
        let begun = Instant::now();
        while begun.elapsed().as_secs() < 2 {
            let start = Instant::now();
            stream.write_all(&request).and_then(|()| stream.read_exact(&mut [0; REPLY.len()])).unwrap();
            times.push(start.elapsed());
        }
        times
    };
    let mut times: Vec<Duration> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..callers).map(|_| scope.spawn(caller)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    times.sort();
    times
}

fn median(times: &[Duration]) -> Duration {
    times[times.len() / 2]
}

fn megabytes_a_second(address: &str, size: usize) -> f64 {
    size as f64 / 1e6 / median(&calls(address, size, 1)).as_secs_f64()
}

/// The processor time of the proxies' threads so far. Linux only.
fn busy() -> Duration {
    let threads = std::fs::read_dir("/proc/self/task").unwrap().map(|thread| thread.unwrap().path());
    let read = |path: std::path::PathBuf| std::fs::read_to_string(path).unwrap_or_default();
    let proxies = threads.filter(|thread| read(thread.join("comm")) == "proxy\n");
    proxies.map(|it| Duration::from_nanos(read(it.join("schedstat")).split(' ').next().unwrap().parse().unwrap())).sum()
}

#[tokio::test]
#[ignore = "a measurement, for an idle machine"]
async fn the_cost_of_the_proxy() {
    const LARGE: usize = 64_000_000;
    let (small, large) = (server(0), server(LARGE));
    let [tcp, tcp_large] = [Bench::open(&small, false).await, Bench::open(&large, false).await];
    let [http, http_large] = [Bench::open(&small, true).await, Bench::open(&large, true).await];
    for (way, small, large) in [
        ("direct", &small, &large),
        ("tcp", &tcp.listen, &tcp_large.listen),
        ("http", &http.listen, &http_large.listen),
    ] {
        println!("{way}: {:.0?} a call, {:.0} MB/s", median(&calls(small, 0, 1)), megabytes_a_second(large, LARGE));
        for (address, size, callers) in [(small, 0, 32), (large, LARGE, 1)] {
            let (before, count) = (busy(), calls(address, size, callers).len() as u32);
            println!(
                "  {callers} callers of {size} B: {} calls/s, {:.1?} of CPU each",
                count / 2,
                (busy() - before) / count
            );
        }
    }
    let _delays = [http.strike(fault(NetworkDelay, 100.0)).await, http_large.strike(fault(NetworkDelay, 100.0)).await];
    let (call, rate) = (median(&calls(&http.listen, 0, 32)), megabytes_a_second(&http_large.listen, LARGE));
    println!("a delay of 100 ms: {call:.1?} a call, {rate:.0} MB/s");
    for megabytes in [0.1, 10.0, 100.0] {
        let size = (megabytes * 1e6) as usize;
        let bench = Bench::open(&server(size), true).await;
        let _narrow = bench.strike(fault(Bandwidth, megabytes * 1e3)).await;
        println!("a bandwidth of {megabytes} MB/s: {:.4} MB/s", megabytes_a_second(&bench.listen, size));
    }
}
