//! What the shop answers over HTTP. `openapi.json` describes the customers' routes, and must change with them.

use std::rc::Rc;

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Path, Query, Request as HttpRequest, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakedown_definitions::FaultKind;
use shakedown_signals::{duration, names};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;

use super::{Live, faults, refuse_web_pages};
use crate::call::{Request, call, status};
use crate::config::Service;
use crate::routes::Operation;

const INDEX: &str = "This is the Shakedown demo shop. It is a simulation: nothing is sold or stored.\n\
                     See /openapi.json, /metrics and /faults.\n";
const PRODUCTS: [(&str, u32); 3] = [("Life jacket", 4_900), ("Bilge pump", 12_500), ("Sea anchor", 7_900)];
const LARGEST_BODY: usize = 4_096;

/// A status and the cause.
struct Refusal(u16, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.0).unwrap_or_default(), Json(json!({"error": self.1}))).into_response()
    }
}

fn bad_request(cause: impl ToString) -> Refusal {
    Refusal(400, cause.to_string())
}

type Answer = Result<Json<Value>, Refusal>;

/// The way from a handler, which must be `Send`, to the shop, which is not.
#[derive(Clone)]
struct Door(mpsc::Sender<Box<dyn FnOnce(Rc<Live>) + Send>>);

impl Door {
    async fn ask<T: Send + 'static, F: Future<Output = T> + 'static>(
        &self,
        job: impl FnOnce(Rc<Live>) -> F + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, replied) = oneshot::channel();
        self.0.send(Box::new(|live| drop(spawn_local(async { reply.send(job(live).await).ok() })))).await.ok();
        replied.await.map_err(|_| Refusal(503, "the shop is closing".to_owned()))
    }

    /// Sends a request through the gateway, and answers with `reply` if it is served.
    async fn shop(&self, operation: Operation, reply: Value) -> Answer {
        let job = move |live: Rc<Live>| async move {
            call(&live.system, Service::Gateway, Request::new(&live.system, operation)).await
        };
        let outcome = self.ask(job).await?;
        outcome.map(|()| Json(reply)).map_err(|failure| Refusal(status(outcome), failure.words().to_owned()))
    }
}

pub(super) async fn serve(listener: std::net::TcpListener, live: Rc<Live>) -> std::io::Result<()> {
    let (door, mut jobs) = mpsc::channel::<Box<dyn FnOnce(Rc<Live>) + Send>>(64);
    spawn_local(async move {
        while let Some(job) = jobs.recv().await {
            job(live.clone());
        }
    });
    let routes = Router::new()
        .route("/faults/{code}", post(start_fault).delete(end_fault))
        .route_layer(middleware::from_fn_with_state(listener.local_addr()?.ip().is_loopback(), admit))
        .route("/faults", get(list_faults))
        .route("/", get(INDEX))
        .route("/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], include_str!("openapi.json"))))
        .route("/metrics", get(metrics))
        .route(Operation::Browse.route().1, get(browse))
        .route(Operation::AddToCart.route().1, post(add_to_cart))
        .route(Operation::PlaceOrder.route().1, post(place_order))
        .layer(DefaultBodyLimit::max(LARGEST_BODY));
    axum::serve(tokio::net::TcpListener::from_std(listener)?, routes.with_state(Door(door))).await
}

async fn browse(State(door): State<Door>) -> Answer {
    let products = (1..).zip(PRODUCTS).map(|(id, (name, cents))| json!({"id": id, "name": name, "cents": cents}));
    door.shop(Operation::Browse, products.collect()).await
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Item {
    product: usize,
    quantity: u8,
}

async fn add_to_cart(State(door): State<Door>, body: Result<Json<Value>, JsonRejection>) -> Answer {
    // Asked for a struct, serde would also take an array of its fields.
    let fields = body.map_err(bad_request)?.0.as_object().cloned().ok_or_else(|| bad_request("send an object"))?;
    let item = Item::deserialize(fields).map_err(bad_request)?;
    if !(1..=PRODUCTS.len()).contains(&item.product) || !(1..=99).contains(&item.quantity) {
        return Err(bad_request(format!("product must be from 1 to {}, and quantity from 1 to 99", PRODUCTS.len())));
    }
    door.shop(Operation::AddToCart, json!(item)).await
}

async fn place_order(State(door): State<Door>) -> Answer {
    door.shop(Operation::PlaceOrder, json!({"status": "placed"})).await
}

async fn metrics(State(door): State<Door>) -> Result<impl IntoResponse, Refusal> {
    let page = door.ask(|live| async move { live.system.telemetry.borrow().meters.as_ref().map(ToString::to_string) });
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page.await?.unwrap_or_default()))
}

async fn admit(State(is_on_loopback): State<bool>, request: HttpRequest, next: Next) -> Result<Response, Refusal> {
    refuse_web_pages(request.headers(), is_on_loopback).map_err(|cause| Refusal(403, cause.to_owned()))?;
    Ok(next.run(request).await)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FaultQuery {
    service: Option<String>,
    strength: Option<f64>,
    r#for: Option<String>,
}

fn kind(code: &str) -> Result<FaultKind, Refusal> {
    let codes = FaultKind::CODED.map(FaultKind::code);
    let found = names::find("fault", code, codes.iter().map(String::as_str));
    found.map(|position| FaultKind::CODED[position]).map_err(|error| Refusal(404, error.to_string()))
}

async fn start_fault(
    State(door): State<Door>,
    Path(code): Path<String>,
    query: Result<Query<FaultQuery>, QueryRejection>,
) -> Answer {
    let FaultQuery { service, strength, r#for } = query.map_err(bad_request)?.0;
    let lasting = r#for.as_deref().map(duration::parse).transpose().map_err(bad_request)?;
    let plan = faults::plan(kind(&code)?, service, strength, lasting).map_err(bad_request)?;
    door.ask(|live| async move { Json(live.faults.start(plan)) }).await
}

async fn end_fault(State(door): State<Door>, Path(code): Path<String>) -> Answer {
    let kind = kind(&code)?;
    let ended = door.ask(move |live| async move { live.faults.end(kind) }).await?;
    ended.map(Json).ok_or_else(|| Refusal(404, format!("{} does not hold", kind.code())))
}

async fn list_faults(State(door): State<Door>) -> Answer {
    door.ask(|live| async move { Json(live.faults.list()) }).await
}
