//! Finds a data source in Grafana.

use std::collections::BTreeMap;

use serde::Deserialize;
use shakedown_definitions::source::SourceKind;
use shakedown_signals::text;

use crate::{AccessError, Client, Request};

/// What Grafana tells its own pages. Unlike `/api/datasources`, every role may read it.
#[derive(Deserialize)]
struct Settings {
    datasources: BTreeMap<String, DataSource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DataSource {
    uid: String,
    r#type: String,
    is_default: bool,
}

/// The UID of the data source with the name or UID `wanted`; if that is empty, of the default one of `kind`.
pub async fn find(grafana: &Client, kind: SourceKind, wanted: &str) -> Result<String, AccessError> {
    let title = kind.title();
    // Parts of the names of plug-ins, which vendors extend.
    let plugins: &[&str] = match kind {
        SourceKind::Prometheus => &["prometheus", "victoriametrics-metrics", "victoriametrics-datasource"],
        SourceKind::Influxdb1 | SourceKind::Influxdb2 => &["influxdb"],
        SourceKind::Loki => &["loki"],
        SourceKind::Jaeger => &["jaeger"],
        SourceKind::Tempo => &["tempo"],
        _ => return Err(format!("a source of the kind {title:?} cannot be reached through Grafana").into()),
    };
    let reply = grafana.send(&Request::get(&["api", "frontend", "settings"], &[])).await?;
    let Settings { datasources: all } = serde_json::from_slice(&reply.body).map_err(|_| {
        format!("it does not answer as Grafana does ({}): give the address of Grafana's home page", reply.status)
    })?;
    let fits = |source: &DataSource| plugins.iter().any(|plugin| source.r#type.contains(plugin));
    let fitting: Vec<_> = all.iter().filter(|(_, source)| fits(source)).collect();
    let found = match fitting[..] {
        [(_, only)] if wanted.is_empty() => Some(only),
        _ if wanted.is_empty() => fitting.iter().map(|(_, source)| *source).find(|source| source.is_default),
        _ => all.values().find(|source| source.uid == wanted).or(all.get(wanted)),
    };
    let problem = match found {
        Some(source) if fits(source) => return Ok(source.uid.clone()),
        Some(source) => format!("Grafana's data source {wanted:?} is of the type {}", source.r#type),
        None if wanted.is_empty() => format!("Grafana has no default data source for {title}"),
        None => format!("Grafana has no data source with the name or UID {wanted:?}"),
    };
    let names = text::list(fitting.iter().map(|(name, _)| format!("{name:?}")), 20);
    Err(format!("{problem}; for {title} this login sees {}", if names.is_empty() { "none" } else { &names }).into())
}
