//! Tokens, passwords and headers: where they come from, their renewal, and their absence from messages.

use std::time::Duration;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use shakedown_access::Client;
use shakedown_definitions::source::{Header, Login, Secret, Source, SourceKind, Telemetry};

use crate::mock::{Mock, TOKEN, answer, ask, fails_with, header, query, typed};

#[test]
fn the_manuals_examples_are_valid() {
    let manual = include_str!("../../../../../docs/connecting.md");
    let examples: String = manual.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let typed = examples.replace(r#"{ variable = "GRAFANA_TOKEN" }"#, "{ typed = {} }");
    for text in [examples, typed] {
        assert_eq!(Telemetry::from_toml(&text, &[]).unwrap().sources.len(), 5);
    }
}

#[tokio::test]
async fn each_login_is_sent_as_its_server_wants_it() {
    let (mock, folder) = (Mock::always(answer(200, &[], "")).await, tempfile::tempdir().unwrap());
    let file = folder.path().join("token");
    std::fs::write(&file, "from-file\r\n").unwrap();
    let mut basic = mock.source();
    basic.access.login = Login::Basic { user: "Aladdin".to_owned(), password: typed("open sesame") };
    basic.access.headers = vec![
        Header { name: "X-Scope-OrgID".to_owned(), value: "shop".to_owned(), secret: None },
        Header { name: "X-Key".to_owned(), value: String::new(), secret: Some(typed("key")) },
    ];
    for (source, expected) in [
        (mock.source_with(typed("Bearer pasted")), "Bearer pasted"),
        (mock.source_with(Secret::Variable("CARGO_PKG_NAME".to_owned())), "Bearer shakedown-access"),
        (Source { kind: SourceKind::Influxdb2, ..mock.source_with(Secret::File(file)) }, "Token from-file"),
        (basic, "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="),
    ] {
        ask(&source).await.unwrap();
        assert_eq!(header(mock.seen().last().unwrap(), "authorization"), Some(expected));
    }
    let last = mock.seen().pop().unwrap();
    assert_eq!([header(&last, "x-scope-orgid"), header(&last, "x-key")], [Some("shop"), Some("key")]);
}

#[tokio::test]
async fn a_secret_that_cannot_be_had_is_explained_and_not_shown() {
    let mock = Mock::always(answer(200, &[], "")).await;
    for (secret, expected) in [
        (typed(""), "type it again"),
        (typed("hunter2\nX-Other: 1"), "more than one line"),
        (typed(&"hunter2".repeat(3_000)), "more than 16 KiB"),
        (Secret::Variable("SHAKEDOWN_UNSET".to_owned()), "the variable SHAKEDOWN_UNSET is not set"),
        (Secret::Variable("hunter2".to_owned()), "its variable is not set"),
        (Secret::Command("login 'hunter2".to_owned()), "close its quotes"),
        (Secret::Command("KEY=hunter2 login".to_owned()), "must begin with a program"),
        (Secret::Command("shakedown-absent hunter2".to_owned()), "shakedown-absent cannot be started"),
    ] {
        fails_with(&mock.source_with(secret), expected).await;
    }
    fails_with(&Source::new(SourceKind::Loki, &mock.url.replace("//", "//me:hunter2@")), "holds a login").await;
    assert!(mock.seen().is_empty());
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_runs_without_a_shell_and_within_limits() {
    let mock = Mock::always(answer(200, &[], "")).await;
    let source = |line: &str| mock.source_with(Secret::Command(line.to_owned()));
    ask(&source("echo $HOME;  'a  b' | cat")).await.unwrap();
    assert_eq!(header(&mock.seen()[0], "authorization"), Some("Bearer $HOME; a  b | cat"));
    fails_with(&source("sh -c 'echo hunter2; echo hunter2 >&2; exit 3'"), "sh failed (exit status: 3)").await;
    fails_with(&source("true"), "gives nothing").await;
    fails_with(&source("head -c 99999 /dev/zero"), "more than 16 KiB").await;
    fails_with(&Source { timeout: Duration::from_millis(100), ..source("sleep 30") }, "did not end within").await;
}

#[cfg(unix)]
#[tokio::test]
async fn requests_that_meet_an_expired_token_share_one_rerun() {
    let sign_in = answer(200, &[], "<html><title>Log in</title>");
    for refusal in [answer(401, &[], ""), sign_in, answer(302, &["Location: /oauth2/start"], "")] {
        let folder = tempfile::tempdir().unwrap();
        let runs = folder.path().join("runs");
        let script = r#"echo >> "$0"; echo token-$(($(wc -l < "$0")))"#;
        let mock = Mock::start(move |request, _| match header(request, "authorization") {
            Some("Bearer token-2") if request.starts_with("GET /api") => answer(200, &[], "data"),
            _ => refusal.clone(),
        });
        let command = Secret::Command(format!("sh -c '{script}' '{}'", runs.display()));
        let client = Client::connect(&mock.await.source_with(command)).await.unwrap();
        let request = query();
        for reply in futures_util::future::join_all((0..8).map(|_| client.send(&request))).await {
            assert_eq!(reply.unwrap().body, "data");
        }
        assert_eq!(std::fs::read(&runs).unwrap().len(), 2);
        // A refusal that no token mends costs one more run, and both the old and the new token stay hidden.
        client.send(&shakedown_access::Request::default()).await.unwrap_err();
        assert_eq!(std::fs::read(&runs).unwrap().len(), 3);
        assert_eq!(client.redact("token-1 token-3"), "(hidden) (hidden)");
    }
}

#[tokio::test]
async fn a_renewal_that_failed_is_tried_again_by_the_next_request() {
    let mock = Mock::start(|request, _| answer(if request.contains("Bearer new") { 200 } else { 401 }, &[], "")).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "old").unwrap();
    let client = Client::connect(&mock.source_with(Secret::File(file.path().to_owned()))).await.unwrap();
    std::fs::write(&file, "").unwrap();
    assert!(client.send(&query()).await.unwrap_err().to_string().contains("gives nothing"));
    std::fs::write(&file, "new").unwrap();
    assert_eq!(client.send(&query()).await.unwrap().status, 200);
}

#[tokio::test]
async fn every_spelling_of_a_secret_is_hidden() {
    let mut source = Mock::always(Vec::new()).await.source();
    source.access.login = Login::Basic { user: "me".to_owned(), password: typed(TOKEN) };
    let longest: String = (0..2_048).map(|number| format!("{number:07}-")).collect();
    source.access.headers = [("Cookie", "a=1; session=c00kie-value"), ("X-Long", &longest)]
        .map(|(name, text)| Header { name: name.to_owned(), value: String::new(), secret: Some(typed(text)) })
        .into();
    let client = Client::connect(&source).await.unwrap();
    let json = serde_json::to_string(TOKEN).unwrap();
    for form in [
        TOKEN,
        json.trim_matches('"'),
        r#"hunter2+\/\u0026\"\u003c\u00E9\u003e =end"#,
        "hunter2%2B%2F%26%22%3C%C3%A9%3E+%3Dend",
        "hunter2%2b/%26%22%3c%c3%a9%3e%20=end",
        "hunter2&#43;&#x2F;&amp;&#34;&lt;é&gt; =end",
        BASE64_URL_SAFE.encode(TOKEN).trim_end_matches('='),
        &BASE64_STANDARD.encode(format!("me:{TOKEN}")),
        "c00kie-value",
        &longest,
    ] {
        assert_eq!(client.redact(&format!("a [{form}] 1")), "a [(hidden)] 1");
    }
}
