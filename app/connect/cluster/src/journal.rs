//! The journal in the cluster: a ConfigMap for each step that is still to be taken.
//!
//! A step that may hold a secret lies in a Secret of the same name. That is written second and deleted first, so an
//! entry without it stands for an act that was never begun or is already undone.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use kube::api::Preconditions;
use serde_json::{Value, json};
use shakedown_access::Kube;
use shakedown_definitions::rig::{Journal, Owner, Reply, TargetError, Undo};

use crate::flight::Flight;
use crate::lock::this_machine;
use crate::objects::{Kind, Write, text_at};
use crate::session::{Session, printable};
use crate::step::{Bound, Step};

const LABEL: &str = "shakedown/journal";
const KEY: &str = "step.json.gz";
/// An object holds 1 MiB, and the entry's other keys need some of it.
const LARGEST_PACKED: usize = 900_000;
const LARGEST_STEP: u64 = 32 << 20;

/// One step in the cluster's journal. Anyone who may write ConfigMaps there may have written it.
pub(crate) struct Entry(Value);

impl Entry {
    /// The namespace's entries, in the order in which they are to be undone.
    pub async fn all(kube: &Kube) -> Result<Vec<Self>, TargetError> {
        let mut all = Kind::of("", "ConfigMap").list(kube, LABEL).await?;
        all.sort_by(|a, b| text_at(b, "/metadata/name").cmp(text_at(a, "/metadata/name")));
        Ok(all.into_iter().map(Self).collect())
    }

    pub fn name(&self) -> &str {
        text_at(&self.0, "/metadata/name")
    }

    /// One of `id`, `what`, `by-hand` and `machine`.
    pub fn text(&self, key: &str) -> String {
        printable(self.0["data"][key].as_str().unwrap_or_default())
    }

    /// What it stands for, and whose it is.
    pub fn title(&self) -> String {
        format!("{:?} (from {})", self.text("what"), self.text("machine"))
    }

    /// Whether it holds its step. That of a command or a host stays on the machine that wrote it.
    pub fn is_whole(&self) -> bool {
        self.0["data"].get("id").is_some()
    }

    fn is_secret(&self) -> bool {
        self.0["binaryData"].get(KEY).is_none() && self.is_whole()
    }

    /// Its step, unless nothing is left to do.
    pub async fn step(&self, kube: &Kube) -> Result<Option<Step>, TargetError> {
        let packed = match self.is_secret() {
            false => self.0["binaryData"][KEY].clone(),
            true => match Kind::of("", "Secret").named(self.name()).get(kube).await? {
                Some(secret) => secret["data"][KEY].clone(),
                None => return Ok(None),
            },
        };
        let bytes = BASE64_STANDARD.decode(packed.as_str().unwrap_or_default()).unwrap_or_default();
        // The parser's message could quote a secret.
        let step = serde_json::from_reader(io::BufReader::new(GzDecoder::new(&bytes[..]).take(LARGEST_STEP)));
        step.map(Some).map_err(|_| {
            let advice = "try the release of Shakedown that wrote it, or undo it by hand and delete it";
            format!("the step in configmap/{} cannot be read: {advice}", self.name()).into()
        })
    }

    pub async fn strike(&self, kube: &Kube) -> Result<(), TargetError> {
        strike(kube, self.name(), self.is_secret()).await
    }
}

async fn strike(kube: &Kube, name: &str, is_secret: bool) -> Result<(), TargetError> {
    for kind in ["Secret", "ConfigMap"].into_iter().skip(usize::from(!is_secret)) {
        Kind::of("", kind).named(name).delete(kube, Preconditions::default(), Write::Real).await?;
    }
    Ok(())
}

/// `step` as an entry holds it, or else that it is too large.
pub(crate) fn pack(step: &Step) -> Result<String, TargetError> {
    let (plain, mut packed) = (serde_json::to_vec(step).unwrap_or_default(), Vec::new());
    GzEncoder::new(&plain[..], Compression::fast()).read_to_end(&mut packed).map_err(|error| error.to_string())?;
    if packed.len() > LARGEST_PACKED || plain.len() as u64 > LARGEST_STEP {
        let limit = format!("{} kB compressed", LARGEST_PACKED / 1000);
        return Err(
            format!("its undo step is larger than the cluster's journal can hold ({limit}): change less").into()
        );
    }
    Ok(BASE64_STANDARD.encode(packed))
}

/// The writer of one launch's entries.
pub(crate) struct ClusterJournal {
    session: Rc<Session>,
    /// Whether each has a Secret.
    written: RefCell<BTreeMap<u64, bool>>,
    flight: Flight<Value>,
}

impl ClusterJournal {
    pub fn new(session: &Rc<Session>) -> Self {
        Self { session: session.clone(), written: RefCell::default(), flight: Flight::default() }
    }

    fn name(&self, number: u64) -> String {
        format!("shakedown-undo-{}-{number:010}", self.session.launch)
    }

    async fn add(&self, number: u64, undo: &Undo) -> Result<(), TargetError> {
        if let Some(cause) = self.session.lock_loss().await {
            return Err(cause.into());
        }
        let (name, kube) = (self.name(number), &self.session.kube);
        let metadata = json!({"name": name, "labels": {LABEL: self.session.launch}});
        let mut entry =
            json!({"metadata": metadata, "data": {"what": printable(&undo.what), "machine": this_machine()}});
        let mut secret = None;
        if undo.owner == Owner::Cluster {
            let Bound { id, step, .. } = undo.read()?;
            (entry["data"]["id"], entry["data"]["by-hand"]) = (id.into(), printable(&undo.by_hand).into());
            let data = json!({KEY: pack(&step)?});
            match step.is_secret() {
                true => secret = Some(json!({"metadata": metadata, "data": data})),
                false => entry["binaryData"] = data,
            }
        }
        self.written.borrow_mut().insert(number, secret.is_some());
        let both = [("ConfigMap", Some(entry)), ("Secret", secret)];
        for (kind, json) in both.into_iter().filter_map(|(kind, json)| Some((kind, json?))) {
            let (kube, object) = (kube.clone(), Kind::of("", kind).named(&name));
            self.flight
                .send(async move { object.create(&kube, &json, Write::Real).await.map_err(TargetError::from) })
                .await?;
        }
        Ok(())
    }
}

impl Journal for ClusterJournal {
    fn write<'a>(&'a self, number: u64, undo: &'a Undo) -> Reply<'a, ()> {
        Box::pin(self.add(number, undo))
    }

    fn strike(&self, number: u64) -> Reply<'_, ()> {
        Box::pin(async move {
            let Some(is_secret) = self.written.borrow().get(&number).copied() else { return Ok(()) };
            self.flight.land().await;
            strike(&self.session.kube, &self.name(number), is_secret).await
        })
    }
}
