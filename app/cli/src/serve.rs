//! `shakedown serve`: the `/monitor` request over HTTP.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Form, Json, Router};
use clap::Args;
use serde::Deserialize;
use serde_json::json;
use shakedown_workbench::definitions::source::{Source, SourceKind};
use shakedown_workbench::hypothesis::Options;
use shakedown_workbench::monitor::{Monitor, Reply};
use shakedown_workbench::telemetry::read_telemetry;
use shakedown_workbench::{Error, Tone, refuse_web_pages};
use tokio::sync::Semaphore;

use crate::access::AccessArguments;

/// The largest request, with its upload.
const MAX_REQUEST: usize = 64 << 20;

/// The requests that are read and judged at once. Others wait their turn.
const AT_ONCE: usize = 4;

/// How long a client may take to send its request.
const SENDING_TIME: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Arguments {
    /// The port; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 5000)]
    port: u16,
    /// The address to listen on. The server has no login, so think twice before leaving loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// The only folder whose tables a request may name
    #[arg(long, value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
    /// A hypothesis whose trigger never fired is inconclusive
    #[arg(long)]
    strict: bool,
    /// The server that answers the queries of the source prometheus
    #[arg(long, value_name = "URL")]
    prometheus: Option<String>,
    /// The server that answers the queries of the source influx
    #[arg(long, value_name = "URL")]
    influxdb: Option<String>,
    /// A TOML file with these two sources, for when each needs a login of its own
    #[arg(long, value_name = "FILE", conflicts_with_all = ["prometheus", "influxdb"])]
    sources: Option<PathBuf>,
    #[command(flatten)]
    access: AccessArguments,
}

struct Server {
    monitor: Monitor,
    is_on_loopback: bool,
    turns: Arc<Semaphore>,
}

/// A status and the cause.
struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

impl Arguments {
    fn servers(&self) -> Result<Vec<Source>, Error> {
        let listed = self.sources.as_deref().map(|file| read_telemetry(file, &[])).transpose()?.unwrap_or_default();
        let mut servers = Vec::new();
        for (kind, url) in [(SourceKind::Prometheus, &self.prometheus), (SourceKind::Influxdb1, &self.influxdb)] {
            let mut of_kind = listed.sources.iter().filter(|source| source.kind == kind).cloned();
            servers.extend(url.as_deref().map(|url| Source::new(kind, url)).or_else(|| of_kind.next()));
            if of_kind.next().is_some() {
                return Err(Error::Refused(format!("--sources may hold only one source of the kind {}", kind.title())));
            }
        }
        self.access.apply(&mut servers)?;
        Ok(servers)
    }

    pub fn run(self) -> Result<Tone, Error> {
        let options = Options { is_strict: self.strict, ..Options::default() };
        let monitor = Monitor::new(self.data_dir.as_deref(), self.servers()?, options)?;
        let server =
            Server { monitor, is_on_loopback: self.bind.is_loopback(), turns: Arc::new(Semaphore::new(AT_ONCE)) };
        let routes = Router::new().route("/monitor", post(monitor_request)).layer(DefaultBodyLimit::max(MAX_REQUEST));
        let address = SocketAddr::new(self.bind, self.port);
        let serve = async {
            let listener = tokio::net::TcpListener::bind(address).await?;
            eprintln!("Answering POST http://{}/monitor until Ctrl-C.", listener.local_addr()?);
            axum::serve(listener, routes.with_state(Arc::new(server))).await
        };
        let served = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .and_then(|runtime| runtime.block_on(serve));
        served.map(|()| Tone::Good).map_err(|error| Error::Refused(format!("could not serve on {address}: {error}")))
    }
}

async fn monitor_request(State(server): State<Arc<Server>>, request: Request) -> Result<Json<Reply>, Refusal> {
    admit(request.headers(), server.is_on_loopback)?;
    let turn = server.turns.clone().acquire_owned().await;
    let too_slow =
        |_| Refusal(StatusCode::REQUEST_TIMEOUT, format!("the request took over {SENDING_TIME:?} to arrive"));
    let (hypothesis, upload) = tokio::time::timeout(SENDING_TIME, read(request)).await.map_err(too_slow)??;
    let answer = move || {
        // The turn lasts as long as the work, even if the client hangs up.
        let _turn = turn;
        server.monitor.answer(&hypothesis, upload)
    };
    match tokio::task::spawn_blocking(answer).await {
        Ok(answer) => answer.map(Json).map_err(|error| Refusal(StatusCode::BAD_REQUEST, error.to_string())),
        Err(bug) => Err(Refusal(StatusCode::INTERNAL_SERVER_ERROR, bug.to_string())),
    }
}

/// Turns away web pages, and what is announced as too large.
fn admit(headers: &HeaderMap, is_on_loopback: bool) -> Result<(), Refusal> {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    refuse_web_pages(headers, is_on_loopback).map_err(|cause| Refusal(StatusCode::FORBIDDEN, cause.to_owned()))?;
    if text(header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok()) > Some(MAX_REQUEST as u64) {
        return Err(Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("a request may have at most {} MiB", MAX_REQUEST >> 20),
        ));
    }
    Ok(())
}

#[derive(Deserialize)]
struct Fields {
    formula_json: String,
}

/// The hypothesis and the uploaded table.
async fn read(request: Request) -> Result<(Bytes, Option<Vec<u8>>), Refusal> {
    let kind = request
        .headers()
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
        .to_lowercase();
    if kind.starts_with("application/json") {
        let body =
            Bytes::from_request(request, &()).await.map_err(|error| Refusal(error.status(), error.body_text()))?;
        return Ok((body, None));
    }
    if !kind.starts_with("multipart/") {
        let form = Form::<Fields>::from_request(request, &()).await;
        let advice = "send the hypothesis as application/json, or as the field formula_json of a form";
        return form
            .map(|form| (form.0.formula_json.into(), None))
            .map_err(|error| Refusal(error.status(), format!("{advice}: {error}")));
    }
    let mut form =
        Multipart::from_request(request, &()).await.map_err(|error| Refusal(error.status(), error.body_text()))?;
    let refuse = |error: axum::extract::multipart::MultipartError| Refusal(error.status(), error.body_text());
    let (mut hypothesis, mut upload) = (None, None);
    while let Some(field) = form.next_field().await.map_err(refuse)? {
        match field.name() {
            Some("formula_json") => hypothesis = Some(field.bytes().await.map_err(refuse)?),
            Some("file") => upload = Some(field.bytes().await.map_err(refuse)?.into()),
            _ => {}
        }
    }
    let missing = || Refusal(StatusCode::BAD_REQUEST, "the form lacks the field formula_json".to_owned());
    Ok((hypothesis.ok_or_else(missing)?, upload))
}
