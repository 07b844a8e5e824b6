//! Over a real sshd, and with Linux's own tools.
//!
//! Run them with `.ci/servers cargo test --release --test hosts -- --ignored real::`.

mod connection;
mod load;
mod network;
mod relay;

use std::path::Path;

use serde_json::{Value, json};

/// The configuration of `ssh` whose host `target` is this machine.
fn ssh_config() -> String {
    std::env::var("SSH_CONFIG").expect("SSH_CONFIG must be set, as by .ci/servers")
}

/// The port of its sshd.
fn ssh_port() -> u16 {
    crate::victim::sh(r#"ssh -TG -F "$0" target | sed -n 's/^port //p'"#, &[&ssh_config()]).parse().unwrap()
}

/// A target of one service on that host.
fn remote(config: impl AsRef<Path>, mut process: Value) -> Value {
    process["hosts"] = json!(["target"]);
    json!({ "kind": "hosts", "ssh_config": config.as_ref(), "service": [{ "name": "app", "process": process }] })
}
