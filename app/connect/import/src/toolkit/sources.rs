//! Probes that read Prometheus or the logs of pods, as sources.

use shakedown_definitions::source::{KpiQuery, Source, SourceKind};
use shakedown_signals::names;

use super::Activity;
use crate::draft::{self, Draft};
use crate::node::{Node, Read, text_of};
use crate::secrets;

const MOST_QUERIES: usize = 100;

pub fn read(probe: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    let range = match probe.calls.as_str() {
        "chaosprometheus.probes.query" | "chaosprometheus.probes.query_interval" => {
            prometheus(probe, draft).map(|()| ["when", "start", "end", "step"].as_slice())
        }
        "chaosk8s.pod.probes.read_pod_logs" => logs(probe, draft).map(|()| ["last"].as_slice()),
        _ => probe.unknown(),
    }?;
    range.iter().filter_map(|key| probe.arguments().get(key)).for_each(|time| time.accept());
    probe.node.note("it is now a source, which is read over the whole of each run");
    let why = "it judges what a Python function returns: write a [[hypothesis]] in its place";
    probe.node.get("tolerance").inspect(|tolerance| tolerance.leave_out(why));
    Ok(())
}

fn prometheus(probe: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    let (node, query) = (&probe.node, probe.arguments().need("query")?);
    let text = query.text()?;
    query
        .require(!text.trim().is_empty() && !text.trim_end().ends_with(']'), "it gives no single value at each time")?;
    let address = node.ledger.variables.get("prometheus_base_url").transpose().map_err(|why| node.refuse(why))?;
    let address = address.as_ref().and_then(text_of).unwrap_or_else(|| "http://localhost:9090".to_owned());
    secrets::screen(node, &address)?;
    let source = Source::new(SourceKind::Prometheus, address.trim_end_matches('/'));
    source.check().map_err(|why| node.refuse(format!("prometheus_base_url will not do: {why}")))?;
    let sources = &mut draft.experiment.sources;
    let position = sources.iter().position(|known| known.kind == source.kind).unwrap_or_else(|| {
        sources.push(source);
        sources.len() - 1
    });
    let kpis = &mut sources[position].kpis;
    node.require(kpis.len() < MOST_QUERIES, &format!("an import takes at most {MOST_QUERIES} queries"))?;
    let words = names::words(&probe.name);
    let wish = if words.is_empty() { "probe".to_owned() } else { format!("{:.80}", words.join("_")) };
    let name = names::free(&wish, "_", |name| kpis.iter().any(|kpi| kpi.name == name));
    kpis.push(KpiQuery { name, query: text, ..KpiQuery::default() });
    Ok(())
}

fn logs(probe: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    let (arguments, namespace) = (probe.arguments(), probe.namespace()?);
    let selector = arguments.read("label_selector", draft::selector)?.unwrap_or_else(|| "name in ({name})".to_owned());
    let name = arguments.read("name", Node::text)?;
    arguments.require(name.is_some() || !selector.contains("{name}"), "it names no pods")?;
    draft.check_namespace(&probe.node, &namespace)?;
    let sources = &mut draft.experiment.sources;
    probe.node.require(sources.len() < MOST_QUERIES, &format!("an import takes at most {MOST_QUERIES} sources"))?;
    let mut source = Source::new(SourceKind::PodLogs, "");
    source.selector =
        selector.replace("{name}", draft::label(&arguments, &format!("{:.63}", name.unwrap_or_default()))?);
    source.cluster.namespace.clone_from(&namespace);
    source.name = names::free(&source.name, " ", |name| sources.iter().any(|known| known.name == name));
    if !sources.iter().any(|known| known.kind == source.kind && known.selector == source.selector) {
        sources.push(source);
    }
    draft.enter(&namespace);
    Ok(())
}
