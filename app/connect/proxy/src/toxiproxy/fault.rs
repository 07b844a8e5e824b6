//! One fault on Toxiproxy: its toxics are added, read back and removed.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::{FutureExt, LocalBoxFuture, Shared, join_all};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shakedown_definitions::rig::{Act, Expiry, Owner, Preview, Proof, Reply, TargetError, Undo};
use shakedown_definitions::{Command, Fault, Toxiproxy};
use shakedown_signals::text;

use super::api::Api;
use super::toxics::{self, Toxic};

/// Journals hold this, so its fields keep their names.
#[derive(Serialize, Deserialize)]
struct Step {
    url: String,
    proxy: String,
    toxics: Vec<String>,
}

type Adding = Shared<LocalBoxFuture<'static, Result<(), String>>>;

pub struct Poisoning {
    api: Rc<Api>,
    what: String,
    toxics: Vec<Toxic>,
    preview: Preview,
    /// The latest request, kept until it is answered. It outlives an `apply` that is dropped.
    adding: RefCell<Option<Adding>>,
}

impl Poisoning {
    pub async fn prepare(place: &Toxiproxy, fault: &Fault) -> Result<Self, String> {
        let (toxics, warning) = toxics::of(fault)?;
        let api = Rc::new(Api::connect(place).await?);
        let proxy = api.serving_proxy().await?;
        if let Some(other) = proxy.toxics.iter().find(|other| toxics.iter().any(|toxic| toxic.kind == other.kind)) {
            let (place, kind, name) = (api.place(), &other.kind, &other.name);
            return Err(format!("{place} has a toxic of type {kind} already, {name:?}: end or remove it first"));
        }
        let reach = format!("traffic through {} to {}, by {}", proxy.listen, proxy.upstream, api.place());
        let preview = Preview { reach, expiry: Expiry::Never, warnings: Vec::from_iter(warning.map(str::to_owned)) };
        Ok(Self { api, what: fault.name(), toxics, preview, adding: RefCell::default() })
    }

    fn names(&self) -> Vec<String> {
        self.toxics.iter().map(|toxic| toxic.name.clone()).collect()
    }

    async fn read_back(&self) -> Result<(), TargetError> {
        let held = self.api.serving_proxy().await?.toxics;
        match self.toxics.iter().find(|toxic| !held.iter().any(|held| toxic.is_held_as(held))) {
            None => Ok(()),
            Some(Toxic { name, .. }) => Err(TargetError(format!(
                "{} does not hold the toxic {name} as it was sent: it was changed or removed, or the server restarted",
                self.api.place()
            ))),
        }
    }
}

impl Act for Poisoning {
    fn preview(&self) -> Preview {
        self.preview.clone()
    }

    fn undo_step(&self) -> Option<Undo> {
        let (Toxiproxy { url, proxy }, toxics) = (self.api.at.clone(), self.names());
        let (what, place, by_hand) = (self.what.clone(), self.api.place(), by_hand(&self.api.at, &toxics));
        Some(Undo { what, place, by_hand, owner: Owner::Proxy, step: json!(Step { url, proxy, toxics }) })
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            for toxic in self.toxics.clone() {
                let api = self.api.clone();
                let adding = async move { api.add(&toxic).await }.boxed_local().shared();
                self.adding.replace(Some(adding.clone()));
                let added = adding.await;
                self.adding.take();
                added?;
            }
            self.read_back().await
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(async { self.read_back().await.map(|()| Proof::Reported) })
    }

    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let (names, adding) = (self.names(), self.adding.borrow().clone());
            if let Some(adding) = adding {
                // The removal may overtake the request that is still on its way, so it is made again afterwards.
                _ = tokio::join!(remove(&self.api, &names), adding);
            }
            remove(&self.api, &names).await
        })
    }
}

pub async fn undo(undo: &Undo) -> Result<(), TargetError> {
    let Step { url, proxy, toxics } = undo.read()?;
    remove(&Api::connect(&Toxiproxy { url, proxy }).await?, &toxics).await
}

/// Only the list of toxics afterwards tells whether they are gone: a removal may work and never be answered.
async fn remove(api: &Api, names: &[String]) -> Result<(), TargetError> {
    let failure = join_all(names.iter().map(|name| api.remove(name))).await.into_iter().find_map(Result::err);
    let (left, cause) = match api.proxy().await {
        Err(cause) => (names.to_vec(), cause),
        Ok(proxy) => {
            let held = proxy.into_iter().flat_map(|proxy| proxy.toxics).map(|toxic| toxic.name);
            let cause = failure.unwrap_or_else(|| "it is still listed".to_owned());
            (held.filter(|name| names.contains(name)).collect(), cause)
        }
    };
    if left.is_empty() {
        return Ok(());
    }
    let (place, toxics, command) = (api.place(), text::list(&left, 2), by_hand(&api.at, &left));
    Err(TargetError(format!(
        "{place} may still have {toxics} ({cause}). Restart Toxiproxy, which drops all toxics, or run: {command}"
    )))
}

fn by_hand(at: &Toxiproxy, names: &[String]) -> String {
    let command = |name: &String| {
        Command::of(["toxiproxy-cli", "--host", &at.url, "toxic", "remove", "-n", name, &at.proxy]).to_string()
    };
    names.iter().map(command).collect::<Vec<_>>().join("; ")
}
