//! Stands in for the API of Toxiproxy 2, with one proxy. It moves no traffic.

use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::Notify;

pub const PROXY: &str = "my \"cart\" $(id) 50%?#";

#[derive(Default)]
pub struct Inner {
    pub toxics: Vec<Value>,
    pub is_disabled: bool,
    pub is_deleted: bool,
    /// A toxic whose name ends so is never removed, and its removal never answered.
    pub hangs_on: Option<&'static str>,
    /// A new toxic waits for this.
    pub gate: Option<Arc<Notify>>,
    /// The status that takes the place of the next 200 for a new toxic.
    pub spoils_reply: Option<StatusCode>,
    pub additions: usize,
    pub removals: usize,
}

#[derive(Clone)]
pub struct StandIn {
    pub url: String,
    inner: Arc<Mutex<Inner>>,
}

type Answer = Result<Response, (StatusCode, String)>;

fn error(status: u16, error: &str) -> (StatusCode, String) {
    (StatusCode::from_u16(status).unwrap(), format!("{}\n", json!({"error": error, "status": status})))
}

impl StandIn {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), inner: Arc::default() };
        let routes = Router::new()
            .route("/reset", post(async |State(server): State<Self>| server.inner().toxics.clear()))
            .route("/proxies/{proxy}", get(show))
            .route("/proxies/{proxy}/toxics", post(add))
            .route("/proxies/{proxy}/toxics/{toxic}", delete(remove))
            .fallback(async || (StatusCode::NOT_FOUND, "404 page not found\n"));
        tokio::spawn(axum::serve(listener, routes.with_state(server.clone())).into_future());
        server
    }

    pub fn inner(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap()
    }

    fn proxy(&self, name: &str) -> Result<MutexGuard<'_, Inner>, (StatusCode, String)> {
        Some(self.inner()).filter(|inner| name == PROXY && !inner.is_deleted).ok_or(error(404, "proxy not found"))
    }
}

async fn show(State(server): State<StandIn>, Path(name): Path<String>) -> Answer {
    let proxy = server.proxy(&name)?;
    let (listen, upstream, enabled) = ("127.0.0.1:26379", "cart:6379", !proxy.is_disabled);
    let shown =
        json!({"name": name, "listen": listen, "upstream": upstream, "enabled": enabled, "toxics": proxy.toxics});
    Ok(Json(shown).into_response())
}

async fn add(State(server): State<StandIn>, Path(name): Path<String>, Json(asked): Json<Value>) -> Answer {
    let gate = server.proxy(&name).map(|mut proxy| (proxy.additions += 1, proxy.gate.clone()).1)?;
    if let Some(gate) = gate {
        gate.notified().await;
    }
    let known: &[&str] = match asked["type"].as_str() {
        Some("latency") => &["latency", "jitter"],
        Some("bandwidth") => &["rate"],
        Some("timeout" | "reset_peer") => &["timeout"],
        _ => return Err(error(400, "invalid toxic type")),
    };
    if asked["stream"] != "upstream" && asked["stream"] != "downstream" {
        return Err(error(400, "stream was invalid, can be either upstream or downstream"));
    }
    // It drops unknown attributes, takes only whole numbers, and writes 1.0 as 1.
    let mut toxic = json!({"name": asked["name"], "type": asked["type"], "stream": asked["stream"], "toxicity": 1});
    for key in known {
        let value = asked["attributes"].get(key).map_or(Some(0), Value::as_i64);
        toxic["attributes"][key] = value.ok_or(error(400, "bad request body"))?.into();
    }
    let mut proxy = server.proxy(&name)?;
    if proxy.toxics.iter().any(|other| other["name"] == toxic["name"]) {
        return Err(error(409, "toxic already exists"));
    }
    proxy.toxics.push(toxic.clone());
    Ok(proxy.spoils_reply.take().map_or_else(|| Json(toxic).into_response(), IntoResponse::into_response))
}

async fn remove(State(server): State<StandIn>, Path((name, toxic)): Path<(String, String)>) -> Answer {
    if server.proxy(&name)?.hangs_on.is_some_and(|ending| toxic.ends_with(ending)) {
        std::future::pending::<()>().await;
    }
    let mut proxy = server.proxy(&name)?;
    proxy.removals += 1;
    let position = proxy.toxics.iter().position(|other| other["name"] == toxic);
    proxy.toxics.remove(position.ok_or(error(404, "toxic not found"))?);
    Ok(StatusCode::NO_CONTENT.into_response())
}
