//! An HTTP server of the test's own on loopback, which remembers what it was asked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Form, FromRequest, Query};
use axum::http::{HeaderMap, StatusCode, Uri};
use tokio::runtime::Runtime;

#[derive(Clone, Debug)]
pub struct Asked {
    pub path: String,
    /// From the URL and from a form.
    pub fields: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: String,
}

pub struct Mock {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
    runtime: Option<Runtime>,
}

impl Mock {
    /// `answer` gives the status and the JSON of each reply.
    pub fn start(answer: impl Fn(&Asked) -> (u16, String) + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, asked) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
        let (record, answer) = (asked.clone(), Arc::new(answer));
        let handle = async move |uri: Uri, headers: HeaderMap, body: String| {
            let Query(mut fields) = Query::<BTreeMap<String, String>>::try_from_uri(&uri).unwrap();
            let mut form = axum::http::Request::post("/").body(body.clone().into()).unwrap();
            form.headers_mut().clone_from(&headers);
            fields.extend(
                Form::<BTreeMap<String, String>>::from_request(form, &()).await.map(|it| it.0).unwrap_or_default(),
            );
            let request = Asked { path: uri.path().to_owned(), fields, headers, body };
            record.lock().unwrap().push(request.clone());
            let (status, reply) = answer(&request);
            (StatusCode::from_u16(status).unwrap(), [("content-type", "application/json")], reply)
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
        Self { url, asked, runtime: Some(runtime) }
    }

    pub fn requests(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.runtime.take().map(Runtime::shutdown_background).unwrap_or_default();
    }
}
