//! No secret reaches the experiment, the report or an error.

use serde_json::{Value, json};
use shakedown_import::{import, import_with};

use crate::toolkit::http;
use crate::{imported, program, python, with};

fn experiment(more: Value) -> String {
    let configuration = json!({
        "db_password": "hunter2a",
        "login": {"type": "env", "key": "API_TOKEN", "default": "hunter2b"},
        "prometheus_base_url": "http://me:hunter2@metrics",
        "auth_service_url": "http://auth:80",
    });
    with(json!({"configuration": configuration, "secrets": {"shop": {"word": "my-hunter2c!"}}}), more).to_string()
}

fn run(line: &str) -> String {
    let (path, arguments) = line.split_once(' ').unwrap();
    experiment(json!({"method": [program(path, json!(arguments))], "rollbacks": [program("true", json!([]))]}))
}

#[test]
fn a_secret_is_neither_copied_nor_quoted() {
    let probe = |provider| experiment(json!({"steady-state-hypothesis": {"probes": [http(json!(200), provider)]}}));
    let query = with(python("chaosprometheus.probes.query", json!({"query": "up"})), json!({"type": "probe"}));
    let lines = [
        "tool ${word}",
        "tool $db_password",
        "tool ${login}",
        "tool --password hunter2",
        "tool --api-key=hunter2",
        "env PGPASSWORD=hunter2 psql",
        "curl -H 'Authorization: Basic hunter2' http://a",
        "curl -u me:hunter2 http://a",
        "curl -d '{\"token\": \"hunter2\"}' http://a",
        "psql postgres://me:hunter2@db/shop",
        "mysql -phunter2",
        "redis-cli -a hunter2 flushall",
        "tool hunter2a",
        "tool http://shop/hunter2b/off",
        "tool 'my-hunter2c!'",
        "tool key_hunter2Zq8Lw0Xe4Rt6Yu",
    ];
    let others = [
        probe(json!({"url": "http://me:hunter2@shop/"})),
        probe(json!({"url": "http://shop/?access_token=hunter2"})),
        probe(json!({"url": "http://shop/${word}"})),
        probe(json!({"url": "http://hooks/services/T01/B02/hunter2Zq8Lw0Xe4Rt6Yu"})),
        probe(
            json!({"url": "http://shop/", "headers": {"X-Api-Key": "hunter2", "X-Who": "Bearer hunter2", "A": "$word"}}),
        ),
        probe(json!({"url": "http://shop/", "method": "POST", "arguments": {"user": {"password": "hunter2"}}})),
        experiment(json!({"method": [query]})),
        format!("{{apiVersion: v1, kind: Secret, stringData: {{a: hunter2}}}}\n---\n{}", crate::mesh::WORKFLOW),
    ];
    for text in lines.map(run).into_iter().chain(others) {
        let imported = imported(&text);
        assert!(!format!("{imported:?}").contains("hunter2"), "{text}");
    }
}

#[test]
fn what_only_looks_a_little_like_a_secret_carries_over() {
    let lines = [
        "iptables -A INPUT -p tcp -j DROP",
        "docker stop auth",
        "curl ${auth_service_url}/off",
        "id -u",
        "aws ec2 stop-instances --instance-ids i-0123456789abcdef0",
        "docker run stress@sha256:0123456789abcdef0123456789abcdef",
    ];
    for line in lines {
        assert!(imported(&run(line)).has_acts(), "{line}");
    }
}

#[test]
fn an_error_shows_no_text_of_the_file_and_no_setting_is_a_secret() {
    let error = import("method: []\nsecrets:\n  a: {b: hunter2\n  c: [hunter2").unwrap_err();
    assert!(error.contains("line") && !error.contains("hunter2"), "{error}");
    let error = import_with(&run("tool x"), &[("word".to_owned(), "hunter2".to_owned())]).unwrap_err();
    assert_eq!(error, "--set word: it is a secret, and an experiment holds none");
}
