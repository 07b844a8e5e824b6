//! The panels of a Grafana dashboard, as KPIs.

mod variables;

use serde_json::Value;
use shakedown_definitions::source::{Combine, KpiQuery};
use shakedown_signals::{Unit, names, text};
use variables::Variables;

use super::proposals;
use super::tokens::Language;

const MOST_BYTES: usize = 20_000_000;
const MOST_QUERIES: usize = 1_000;
/// Words in the name of a label that make its values services.
const SERVICE_WORDS: [&str; 9] =
    ["service", "workload", "deployment", "app", "application", "pod", "container", "job", "ingress"];

/// The queries of a dashboard's JSON, as exported or as Grafana's API wraps it, and notes on what was left out.
///
/// A source speaks one language, so of a dashboard with several, the one with the most queries is taken.
pub fn kpis_of_dashboard(json: &str) -> Result<(Vec<KpiQuery>, Vec<String>), String> {
    if json.len() > MOST_BYTES {
        return Err("a dashboard may have at most 20 MB".to_owned());
    }
    let whole: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("it is not the JSON of a Grafana dashboard: {error}"))?;
    let dashboard = [&whole["dashboard"], &whole["spec"]].into_iter().find(|it| it.is_object()).unwrap_or(&whole);
    let mut panels = Vec::new();
    gather(dashboard, &mut panels);
    if panels.is_empty() {
        return Err("it has no panels: export the dashboard from Grafana as JSON, in the classic model".to_owned());
    } else if panels.iter().map(|panel| items(&panel["targets"]).len()).sum::<usize>() > MOST_QUERIES {
        return Err(format!("it has more than {MOST_QUERIES} queries"));
    }
    let (mut found, mut notes) = (Vec::new(), Vec::new());
    let mut variables = Variables::of(dashboard, &mut notes);
    for panel in panels {
        let title = variables.without(string(&panel["title"]));
        let targets: Vec<&Value> = items(&panel["targets"]).iter().filter(|target| target["hide"] != true).collect();
        if panel["libraryPanel"].is_object() && targets.is_empty() {
            notes.push(format!("{title:?} is left out: it is a library panel, whose queries are not in the file"));
        } else if !items(&panel["transformations"]).is_empty() {
            notes.push(format!("{title:?} is taken without its transformations"));
        }
        for target in &targets {
            let legend = [&target["legendFormat"], &target["alias"]].map(string).concat().replace("__auto", "");
            let (words, labels) = legend_parts(&legend);
            let part = [&words, string(&target["refId"])].into_iter().find(|it| it.contains(char::is_alphanumeric));
            let name = proposals::plain_name(&format!("{title} {}", part.filter(|_| targets.len() > 1).unwrap_or("")));
            let query =
                query_of(panel, target).and_then(|(language, it)| Ok((language, variables.fill(it, language)?)));
            match query {
                Ok((language, query)) => found.push((language, kpi(name, query, unit(panel), &labels))),
                Err(cause) => notes.push(format!("a query of {title:?} is left out: {cause}")),
            }
        }
    }
    notes.extend(variables.notes());
    let languages = [Language::Flux, Language::InfluxQl, Language::PromQl];
    let most = languages.into_iter().max_by_key(|&language| found.iter().filter(|it| it.0 == language).count());
    let mut kpis = Vec::new();
    for (language, kpi) in found {
        if Some(language) == most {
            proposals::add(&mut kpis, kpi);
        } else {
            notes.push(format!("{:?} is left out: most of the dashboard is for another kind of server", kpi.name));
        }
    }
    if kpis.is_empty() {
        let why = notes.first().map_or(String::new(), |_| format!(": {}", text::list(&notes, 3)));
        return Err(format!("no panel has a query that can be used{why}"));
    }
    Ok((kpis, notes))
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Old dashboards keep their panels in rows, and new ones those of a collapsed row within it.
fn gather<'a>(holder: &'a Value, panels: &mut Vec<&'a Value>) {
    for inner in items(&holder["rows"]).iter().chain(items(&holder["panels"])) {
        panels.extend((inner["type"] != "row" && inner["panels"].is_null()).then_some(inner));
        gather(inner, panels);
    }
}

fn query_of<'a>(panel: &Value, target: &'a Value) -> Result<(Language, &'a str), String> {
    let kind = [target, panel].map(|it| string(&it["datasource"]["type"])).into_iter().find(|kind| !kind.is_empty());
    let (expression, query) = (string(&target["expr"]).trim(), string(&target["query"]).trim());
    match kind
        .filter(|kind| !["prometheus", "influxdb", "victoriametrics", "datasource"].iter().any(|it| kind.contains(it)))
    {
        Some(kind) => Err(format!("it asks {kind}, and not Prometheus or InfluxDB")),
        None if matches!(string(&panel["type"]), "logs" | "heatmap") => Err("its panel shows no KPI".to_owned()),
        None if !expression.is_empty() => Ok((Language::PromQl, expression)),
        None if query.contains("|>") => Ok((Language::Flux, query)),
        None if !query.is_empty() && target["rawQuery"] == true => Ok((Language::InfluxQl, query)),
        None if target["measurement"].is_string() => Err("switch it to raw query mode in Grafana first".to_owned()),
        None => Err("it has no text".to_owned()),
    }
}

/// The fixed words of a legend, and the labels in it: `{{pod}}` for Prometheus and `$tag_pod` for InfluxDB.
fn legend_parts(legend: &str) -> (String, Vec<String>) {
    static LABEL: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\{\{\s*(.*?)\s*\}\}|\$tag_(\w+)").expect("it is valid"));
    let labels = LABEL.captures_iter(legend).map(|found| found.extract::<1>().1[0].to_owned());
    (LABEL.replace_all(legend, " ").into_owned(), labels.collect())
}

fn unit(panel: &Value) -> Option<Unit> {
    let places = [&panel["fieldConfig"]["defaults"]["unit"], &panel["yaxes"][0]["format"], &panel["format"]];
    Some(match places.into_iter().find_map(Value::as_str)? {
        "s" | "dtdurations" => Unit::Seconds,
        "ms" | "dtdurationms" => Unit::Milliseconds,
        "percent" => Unit::Percent,
        "percentunit" => Unit::Share,
        "reqps" | "ops" | "rps" | "wps" | "iops" | "cps" | "pps" => Unit::PerSecond,
        "bytes" | "decbytes" => Unit::Bytes,
        "mbytes" => Unit::Mebibytes,
        _ => return None,
    })
}

fn kpi(name: String, query: String, unit: Option<Unit>, legend: &[String]) -> KpiQuery {
    let has_word = |label: &str, wanted: &str| names::words(label).iter().any(|word| word == wanted);
    let names_service = |word: &str| legend.iter().find(|label| has_word(label, word) && !has_word(label, "namespace"));
    let service_label = SERVICE_WORDS.into_iter().find_map(names_service).cloned().unwrap_or_default();
    // A line for each pod becomes one for each workload. Any other line of the panel stays a KPI of its own.
    let is_by_pod = legend.len() == 1 && has_word(&service_label, "pod");
    let combine: Option<Combine> = is_by_pod.then(|| proposals::way_to_combine(&name, unit));
    KpiQuery { name, query, unit, role: None, service_label, combine }
}
