//! `shakedown discover`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use shakedown_workbench::setup::{ClusterWorkload, Discovery, Preset, Starter, Wishes};
use shakedown_workbench::signals::{names, text};
use shakedown_workbench::{Error, Tone, write_text};

use crate::arguments::ClusterArguments;
use crate::output::{Output, table};
use crate::signal;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    cluster: ClusterArguments,
    /// A workload that the experiment is about. The first is struck by a preset [default: all]
    #[arg(long, value_name = "NAME")]
    service: Vec<String>,
    /// The URL of the system's edge, to which the experiment sends traffic
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// Take these faults, and generate none: paper, outages, network, resources or dependency
    #[arg(long, value_name = "NAME", value_parser = preset)]
    preset: Option<Preset>,
    /// Generate faults from the calls in this file of spans
    #[arg(long, value_name = "FILE")]
    spans: Option<PathBuf>,
    /// Write a first experiment to this TOML file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn preset(name: &str) -> Result<Preset, String> {
    let position = names::find("preset", name, Preset::ALL.iter().map(|preset| preset.name));
    position.map(|position| Preset::ALL[position]).map_err(|error| error.to_string())
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let Self { cluster, service: services, url, preset, spans, out } = self;
        let wishes = Wishes { cluster: cluster.cluster(), services, url: url.unwrap_or_default(), preset, spans };
        let starter = Starter::discover(wishes, &signal::cancel()?)?;
        let Starter { found, experiment, .. } = &starter;
        let advice = if experiment.workload.is_sent() {
            "Give the candidate its image."
        } else {
            "Give the candidate its image, and the workload a url or the experiment a [[source]]."
        };
        let out = out.filter(|_| !found.workloads.is_empty());
        if let Some(path) = &out {
            experiment.validate()?;
            write_text(path, &format!("# {advice}\n{}", experiment.to_toml()?))?;
        }
        output.print(&as_json(&starter, out.as_ref()), || {
            let last = match &out {
                _ if found.workloads.is_empty() => "It has no workloads: choose another with --namespace.".to_owned(),
                Some(path) => format!("Written to {}. {advice}", path.display()),
                None => "--out FILE writes an experiment with these faults.".to_owned(),
            };
            lines(&starter).into_iter().chain([String::new(), last]).collect()
        })?;
        Ok(if found.workloads.is_empty() { Tone::Unsure } else { Tone::Good })
    }
}

fn images(workload: &ClusterWorkload) -> Vec<&str> {
    workload.containers.iter().map(|(_, image)| image.as_str()).collect()
}

fn as_json(Starter { found, faults, .. }: &Starter, out: Option<&PathBuf>) -> Value {
    let Discovery { place, namespaces, workloads, ways, .. } = found;
    let workload = |it: &ClusterWorkload| json!({"name": it.name, "kind": it.kind, "ready": it.ready, "wanted": it.wanted, "images": images(it), "ports": it.ports});
    let offered = faults.offered.iter().map(|it| json!({"name": it.fault.name(), "reason": it.reason}));
    json!({
        "identity": place.identity, "context": place.context, "server": place.server, "namespace": place.namespace,
        "namespaces": namespaces, "ways": ways, "workloads": workloads.iter().map(workload).collect::<Vec<_>>(),
        "faults": offered.collect::<Vec<_>>(), "left_out": faults.left_out, "written": out.map(|it| it.display().to_string()),
    })
}

fn lines(Starter { found, faults, .. }: &Starter) -> Vec<String> {
    let Discovery { place, namespaces, workloads, ways, .. } = found;
    let facts = [
        ("Cluster", format!("{} at {}", place.context, place.server)),
        ("Identity", place.identity.clone()),
        ("Namespace", place.namespace.clone()),
        ("Namespaces", text::list(namespaces, 12)),
        ("Faults through", text::list(ways.iter().map(|way| way.title()), 4)),
    ];
    let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty()).map(|(name, fact)| vec![name.to_owned(), fact]);
    let workload = |it: &ClusterWorkload| {
        vec![it.name.clone(), it.kind.clone(), format!("{} of {} ready", it.ready, it.wanted), images(it).join(", ")]
    };
    let parts: [(_, Vec<_>); 3] = [
        ("Workloads", workloads.iter().map(workload).collect()),
        ("Faults", faults.offered.iter().map(|it| vec![it.fault.name(), it.reason.clone()]).collect()),
        ("Left out", faults.left_out.iter().map(|cause| vec![cause.clone()]).collect()),
    ];
    let mut lines = table("", &facts.collect::<Vec<_>>());
    for (title, rows) in parts.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        lines.push(format!("\n{title}"));
        lines.extend(table("  ", &rows));
    }
    lines
}
