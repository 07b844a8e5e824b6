//! What is asked of `ssh`, and read from its configuration.

use serde_json::{Value, json};

use crate::bench::{Bench, experiment, folder, is_apart, refused};

fn on(host: &str) -> Value {
    json!({ "kind": "hosts", "service": [{ "name": "app", "process": { "hosts": [host] } }] })
}

#[test]
fn a_host_that_could_be_read_as_an_option_or_by_a_shell_is_refused() {
    let validated = |host| experiment(&folder(), json!({ "target": on(host) })).validate_acts();
    for host in ["-oProxyCommand=x", "a b", "$(x)", "`x`", "a;b", "a'b", ""] {
        assert!(validated(host).unwrap_err().to_string().contains("is not the name of a host"), "{host}");
    }
    for host in ["web-1.example.com", "me@10.0.0.1", "fe80::1%eth0", "ssh://me@web:2222"] {
        validated(host).unwrap();
    }
}

#[tokio::test]
async fn only_a_script_that_says_so_has_finished() {
    let ssh = r#"case $* in *"-- lost "*) echo "$*" >&2; exit 255 ;; *) echo Welcome ;; esac"#;
    if !is_apart(&[], &[("ssh", ssh)]) {
        return;
    }
    let cpu = json!({ "kind": "cpu", "strength": 0.01 });
    let folder = folder();
    refused(Bench::of(&folder, on("forced")).prepare(cpu.clone()).await, "did not finish");
    for part in ["is unknown", "-o BatchMode=yes", "-o ConnectTimeout="] {
        refused(Bench::of(&folder, on("lost")).prepare(cpu.clone()).await, part);
    }
}

#[test]
fn the_known_hosts_are_those_of_the_configuration_and_of_its_includes() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let includes = format!("Include {} {}", path("*.conf").display(), path("config").display());
    let config = format!("# Host no\nHost web \"db\" *.inner !bad # note\n  HostName no\n{includes}\n");
    for (name, text) in [("config", config.as_str()), ("a.conf", "\thost=cache\n"), ("b.old", "Host no\n")] {
        std::fs::write(path(name), text).unwrap();
    }
    assert_eq!(shakedown_hosts::known_hosts(Some(&path("config"))), ["cache", "db", "web"]);
    assert_eq!(shakedown_hosts::known_hosts(Some(&path("missing"))), [""; 0]);
}
