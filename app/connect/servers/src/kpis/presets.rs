//! Queries for the metrics that a Prometheus or a metrics page has: from presets, and then from the metrics' names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use shakedown_definitions::source::KpiQuery;

use super::{promql, proposals};
use crate::{Offer, Problem};

const FILES: [&str; 2] = [
    include_str!("../../../../../assets/presets/requests.toml"),
    include_str!("../../../../../assets/presets/containers.toml"),
];

/// The names of the metrics that a source has.
pub struct Metrics {
    pub all: BTreeSet<String>,
    /// Those that it says are counters.
    pub counters: BTreeSet<String>,
    pub is_page: bool,
}

/// Queries with `<slots>`, and the ways to fill them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    kpi: Vec<KpiQuery>,
    preset: Vec<Preset>,
    /// The slots that depend on the kind of source.
    #[serde(default)]
    on_server: Slots,
    #[serde(default)]
    on_page: Slots,
}

type Slots = BTreeMap<String, String>;

/// `query` with its slots filled, and the slots within those.
fn filled(query: &str, slots: &Slots) -> String {
    let fill = |query: String, (slot, text): (&String, &String)| query.replace(&format!("<{slot}>"), text);
    (0..slots.len()).fold(query.to_owned(), |query, _| slots.iter().fold(query, fill))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Preset {
    name: String,
    prefix: String,
    needs: String,
    covers: String,
    service_labels: Vec<String>,
    #[serde(default)]
    keep_apart: Vec<String>,
    slots: Slots,
}

/// `labels_of` gives the names of the labels of a selector's series, which are none if it has no series.
pub async fn offer<Labels: Future<Output = Result<BTreeSet<String>, Problem>>>(
    metrics: &Metrics,
    labels_of: impl Fn(String) -> Labels,
) -> Result<Offer, Problem> {
    let exists = |query: &str| promql::selectors(query).iter().all(|selector| metrics.all.contains(selector.metric));
    let (mut offer, mut covered) = (Offer::default(), Vec::new());
    for file in FILES {
        let file: File = toml::from_str(file).map_err(|error| Problem(format!("a preset is broken: {error}")))?;
        let mut is_first = true;
        for preset in file.preset {
            if offer.presets.contains(&preset.name) || !exists(&preset.needs) {
                continue;
            }
            let labels = labels_of(preset.needs.clone()).await?;
            let Some(service) = preset.service_labels.iter().find(|label| labels.contains(*label)) else { continue };
            let by = preset.keep_apart.iter().filter(|label| labels.contains(*label));
            let by = by.fold(service.clone(), |by, label| format!("{by}, {label}"));
            let mut slots = preset.slots;
            slots.extend(if metrics.is_page { &file.on_page } else { &file.on_server }.clone());
            slots.insert("by".to_owned(), by);
            for kpi in &file.kpi {
                let query = filled(&kpi.query, &slots);
                let name = if is_first { kpi.name.clone() } else { format!("{}_{}", preset.prefix, kpi.name) };
                if exists(&query) {
                    offer.kpis.push(KpiQuery { name, query, service_label: service.clone(), ..kpi.clone() });
                }
            }
            is_first = false;
            offer.presets.push(preset.name);
            covered.push(preset.covers);
        }
    }
    for proposal in proposals::of(metrics, &covered) {
        let labels = labels_of(proposal.selector()).await?;
        if !labels.is_empty() {
            proposals::add(&mut offer.kpis, proposal.query(&labels));
        }
    }
    Ok(offer)
}
