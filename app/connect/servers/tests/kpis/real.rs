//! Against the servers that `.ci/servers` provides.

mod influxdb;
mod prometheus;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this test through .ci/servers"))
}
