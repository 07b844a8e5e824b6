//! Pod logs.

use serde_json::json;
use shakedown_definitions::source::SourceKind;
use shakedown_servers::{Connection, Reading};
use shakedown_signals::Level;

use crate::fake::{Fake, assert_notes, at, container, ended, event, pod, read, running, second, waiting};

fn log(lines: &[(i64, &str)]) -> (u16, Vec<u8>) {
    let lines = lines.iter().map(|(second, text)| format!("{} {text}\n", at(*second).replace('Z', ".000000000Z")));
    (200, lines.collect::<String>().into())
}

fn lines(reading: &Reading) -> Vec<(i64, &str, &str)> {
    let logs = &reading.recording.logs;
    logs.records.iter().map(|it| (second(it.time), &logs.symbols[it.service], &logs.symbols[it.message])).collect()
}

#[tokio::test]
async fn every_container_and_its_previous_run_are_read_once_and_cut_to_the_range() {
    let restarted = container("main", 1, ended(0, 120, "Error"), running(130));
    let mut fake = Fake {
        pods: vec![
            pod("cart-svc-7d9f8b6c54-x2x4z", 0, &[restarted, container("proxy", 0, json!({}), running(0))]),
            pod("pending-0", 0, &[container("main", 0, json!({}), waiting())]),
            pod("db-0", 0, &[container("main", 0, ended(0, 150, "Error"), waiting())]),
        ],
        ..Fake::default()
    };
    fake.pods[0]["status"]["initContainerStatuses"] = json!([container("setup", 0, json!({}), ended(0, 1, ""))]);
    fake.pods[2]["metadata"]["labels"] = json!({"team": "storage"});
    let mut binary = log(&[(0, "up"), (140, "?")]);
    *binary.1.iter_mut().find(|byte| **byte == b'?').unwrap() = 0xff;
    let failure = r#"{"level":"error","msg":"declined","trace_id":"000000000000000000000000000000ff"}"#;
    fake.logs = [
        ("cart-svc-7d9f8b6c54-x2x4z/main/previous", log(&[(0, "up"), (99, "early"), (100, "first")])),
        ("cart-svc-7d9f8b6c54-x2x4z/main", log(&[(130, failure), (201, "late"), (200, "last"), (300, "later")])),
        ("cart-svc-7d9f8b6c54-x2x4z/proxy", log(&[(0, "up"), (110, "twice"), (110, "twice")])),
        ("db-0/main/previous", binary),
    ]
    .into();
    let (mut source, _file) = fake.serve(SourceKind::PodLogs).await;
    let reading = read(&source, 100, 200).await.unwrap();
    let expected = [
        (100, "cart", "first"),
        (110, "cart", "twice"),
        (110, "cart", "twice"),
        (130, "cart", "declined"),
        (140, "db", "\u{fffd}"),
        (200, "cart", "last"),
    ];
    assert_eq!(lines(&reading), expected);
    let failure = reading.recording.logs.records[3];
    assert_eq!((failure.level, failure.trace), (Level::Error, Some(0xff)));
    assert_eq!(Vec::from_iter(&reading.services), ["cart-svc", "db"]);
    assert_notes(&reading, &[]);
    assert!(Connection::open(&source).await.unwrap().test().await.unwrap().contains("3 pods in the namespace shop"));

    source.service = "team".to_owned();
    let reading = read(&source, 130, 140).await.unwrap();
    assert_eq!(lines(&reading), [(130, "cart", "declined"), (140, "storage", "\u{fffd}")]);
    assert_notes(&reading, &["pods without the label \"team\""]);
}

#[tokio::test]
async fn what_the_cluster_no_longer_has_is_noted() {
    let plain = |name, start| pod(name, start, &[container("main", 0, json!({}), running(start))]);
    let looping = pod("looping-0", 0, &[container("main", 5, ended(150, 160, "Error"), waiting())]);
    let killing = |name| event("Pod", name, "Killing", "Stopping container main", &[150]);
    let fake = Fake {
        pods: vec![plain("rotated-0", 0), plain("young-0", 150), plain("gone-0", 0), looping],
        events: vec![killing("rotated-1"), killing("unselected-0")],
        logs: [
            ("rotated-0/main", log(&[(180, "kept")])),
            ("young-0/main", log(&[(151, "up")])),
            ("gone-0/main", (404, b"no such pod".into())),
            ("looping-0/main/previous", (200, b"unable to retrieve container logs".into())),
        ]
        .into(),
        ..Fake::default()
    };
    let (source, _file) = fake.serve(SourceKind::PodLogs).await;
    let reading = read(&source, 100, 200).await.unwrap();
    assert_eq!(lines(&reading), [(151, "young", "up"), (180, "rotated", "kept")]);
    let notes = [
        "last two runs are kept: looping",
        &format!("probably rotated: rotated-0/main before {}", at(180)),
        "no such pod) and looping-0/main (unable to retrieve container logs)",
        "replaced are gone: young",
        "their logs are gone: rotated-1",
    ];
    assert_notes(&reading, &notes);
    assert!(!reading.notes[4].contains("unselected"));
}

#[tokio::test]
async fn a_log_that_fails_is_an_error_and_no_pod_is_a_note() {
    let pods = vec![pod("cart-0", 0, &[container("main", 0, json!({}), running(0))])];
    let fake = Fake { pods, logs: [("cart-0/main", (500, b"node unreachable".into()))].into(), ..Fake::default() };
    let (source, _file) = fake.serve(SourceKind::PodLogs).await;
    let cause = read(&source, 0, 9).await.unwrap_err().cause;
    assert!(cause.starts_with("the log of cart-0") && cause.ends_with("(500): node unreachable"), "{cause}");

    let (source, _file) = Fake::default().serve(SourceKind::PodLogs).await;
    assert_notes(&read(&source, 0, 9).await.unwrap(), &["the namespace shop has no pod"]);
}
