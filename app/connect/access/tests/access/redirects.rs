//! Where a request follows, and where it does not.

use shakedown_access::{Body, Client, Request};

use crate::mock::{Mock, answer, fails_with, header, query, typed};

#[tokio::test]
async fn a_redirect_within_the_server_keeps_the_login_and_the_body() {
    let mock = Mock::start(|_, before| answer([301, 200][before], &["Location: /prom/api/query"], "")).await;
    let request = Request { body: Some(Body::Form(vec![("q".to_owned(), "a&b".to_owned())])), ..query() };
    Client::connect(&mock.source_with(typed("hunter2"))).await.unwrap().send(&request).await.unwrap();
    let second = &mock.seen()[1];
    assert!(second.starts_with("POST /prom/api/query ") && second.ends_with("q=a%26b"), "{second}");
    assert_eq!(header(second, "authorization"), Some("Bearer hunter2"));
}

#[tokio::test]
async fn nothing_follows_to_another_port_or_host() {
    let other = Mock::always(answer(200, &[], "")).await;
    for (path, expected) in [
        ("/api/query?key=hunter2", "no request follows to another host"),
        ("/realms/shop?client_id=1&state=hunter2", "redirects to a login page"),
    ] {
        let mock = Mock::always(answer(307, &[&format!("Location: {}{path}", other.url)], "")).await;
        fails_with(&mock.source_with(typed("hunter2")), expected).await;
    }
    let renames = Mock::start(|request, _| {
        let host = header(request, "host").unwrap().replace("127.0.0.1", "localhost");
        answer(302, &[&format!("Location: http://{host}/api/query")], "")
    });
    let renames = renames.await;
    fails_with(&renames.source_with(typed("hunter2")), "it redirects to http://localhost:").await;
    assert_eq!((other.seen().len(), renames.seen().len()), (0, 1));
}

#[tokio::test]
async fn a_loop_ends() {
    fails_with(&Mock::always(answer(302, &["Location: /again"], "")).await.source(), "more than 5 times").await;
}
