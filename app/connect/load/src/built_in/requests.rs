//! The requests of a workload, made ready once so that sending one costs little.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{ACCEPT, CONTENT_LENGTH, HOST, HeaderName, HeaderValue, USER_AGENT};
use hyper::{HeaderMap, Method, Uri};
use shakedown_access::Line;
use shakedown_definitions::source::{Access, Cluster, Header};
use shakedown_definitions::{Request, Workload};
use shakedown_signals::Time;

/// How long ago a lapsed deadline was: more than any two clocks differ by.
const LAPSED_FOR: Duration = Duration::from_secs(3_600);

/// One kind of request, and the statuses that are a right answer to it.
#[derive(Clone)]
pub struct Template {
    method: Method,
    target: Uri,
    headers: HeaderMap,
    body: Bytes,
    expect: Vec<u16>,
}

impl Template {
    /// Whether a server that gets it twice does no more than once.
    pub fn may_be_repeated(&self) -> bool {
        self.method.is_idempotent()
    }

    pub fn request(&self) -> hyper::Request<Full<Bytes>> {
        let mut request = hyper::Request::new(Full::new(self.body.clone()));
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = self.target.clone();
        *request.headers_mut() = self.headers.clone();
        request
    }

    pub fn expects(&self, status: u16) -> bool {
        if self.expect.is_empty() { status < 400 } else { self.expect.contains(&status) }
    }

    /// Its method and path, without the query.
    pub fn title(&self) -> String {
        format!("{} {}", self.method, self.target.path())
    }
}

/// The workload's requests in their order, each with the headers of `login`.
pub fn plain(workload: &Workload, line: &Line, login: &HeaderMap) -> Result<Vec<Arc<Template>>, String> {
    let value = |text: &str| HeaderValue::try_from(text).map_err(|_| "a header must be one line of text");
    let template = |request: &Request| -> Result<Template, &str> {
        let mut headers = HeaderMap::new();
        headers.insert(HOST, value(&line.host())?);
        headers.insert(USER_AGENT, value(concat!("shakedown/", env!("CARGO_PKG_VERSION")))?);
        headers.insert(ACCEPT, value("*/*")?);
        // Extending a map replaces the headers of the same name.
        headers.extend(login.clone());
        for (name, text) in &request.headers {
            headers.insert(HeaderName::try_from(name).map_err(|_| "a header's name is not valid")?, value(text)?);
        }
        if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
            headers.insert(CONTENT_LENGTH, request.body.len().into());
        }
        let method = request.method.parse().map_err(|_| "its method is not valid")?;
        let target = line.target(&request.path).parse().map_err(|_| "its path is too long, or not valid")?;
        Ok(Template { method, target, headers, body: request.body.clone().into(), expect: request.expect.clone() })
    };
    let only = [Request::default()];
    let requests = if workload.requests.is_empty() { &only[..] } else { &workload.requests };
    let numbered = |(request, number)| template(request).map_err(|problem| format!("request {number}: {problem}"));
    requests.iter().zip(1..).map(|pair: (_, usize)| numbered(pair).map(Arc::new)).collect()
}

/// The same requests once they have expired, to which a refusal is the right answer.
pub async fn expired(workload: &Workload, plain: &[Arc<Template>]) -> Result<Vec<Arc<Template>>, String> {
    let past = (Time::now() - LAPSED_FOR).nanos() / 1_000_000_000;
    let lapsed = |header: &Header| {
        let value = header.value.replace("{past}", &past.to_string()).replace("{past_ms}", &format!("{past}000"));
        Header { value: value.replace("{past_date}", &Time::from_secs(past).to_string()), ..header.clone() }
    };
    let mut server = workload.server(&workload.url, Cluster::default());
    server.access = Access { headers: workload.expired.iter().map(lapsed).collect(), ..Access::default() };
    let headers = Line::headers(&server).await.map_err(|problem| format!("workload.expired: {problem}"))?;
    let expire = |template: &Arc<Template>| {
        let mut template = Template::clone(template);
        template.headers.extend(headers.clone());
        template.expect = workload.expect_expired.clone();
        if template.expect.is_empty() {
            // Too many requests is a word on the target's load, and not on the request.
            template.expect.extend((400..500).filter(|&status| status != 429));
        }
        Arc::new(template)
    };
    Ok(plain.iter().map(expire).collect())
}
