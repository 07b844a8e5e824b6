//! From the series of queries to KPIs with names, units and roles.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use shakedown_definitions::KpiSetting;
use shakedown_definitions::source::{KpiQuery, ServiceMap};
use shakedown_signals::{Series, Times, Unit, names, text};

use super::answer::{Answer, Budget, Found, Labels};
use super::combine::{combined, padded};
use super::grid::Grid;
use super::tokens::{Language, quoted};
use crate::{Problem, Reading};

/// Staging and production have workloads of the same name, which are not one service.
const NAMESPACE: &str = "namespace";

/// The reading that the `answers` to `queries` make.
pub fn reading(queries: &[KpiQuery], answers: Vec<Answer>, grid: &Grid, map: &ServiceMap) -> Result<Reading, Problem> {
    let mut reading = Reading::default();
    let (budget, mut origins, mut shared) = (Budget::default(), HashMap::new(), HashMap::new());
    let mut remarks: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (query, Answer { series, resolution, mut notes }) in queries.iter().zip(answers) {
        let label = &query.service_label;
        if series.iter().all(|found| found.values.iter().all(|value| value.is_nan())) {
            let advice = notes.iter().map(|note| format!("; {note}")).collect::<String>();
            reading.notes.push(format!("the query of {:?} found no data{advice}", query.name));
            reading.empty_queries.push(query.name.clone());
            continue;
        } else if !label.is_empty() && !series.iter().any(|found| found.labels.contains_key(label)) {
            notes.push(format!("no series has the label {label:?}, so no service is named"));
        }
        notes.into_iter().for_each(|note| remarks.entry(note).or_default().push(format!("{:?}", query.name)));
        for (service, members) in by_service(series, label, map, &mut reading.services) {
            let base = if service.is_empty() { query.name.clone() } else { format!("{service}_{}", query.name) };
            for (suffix, group) in apart(members, query.combine.is_some()) {
                let name = format!("{base}{suffix}");
                if let Some(other) = origins.insert(name.clone(), &query.name) {
                    let both = format!("the queries of {other:?} and {:?}", query.name);
                    return Err(Problem(format!("{both} both give a KPI called {name:?}: rename one of them")));
                }
                budget.spend(1, group[0].times.len())?;
                let (times, values) = match (<[Found; 1]>::try_from(group), query.combine) {
                    (Ok([only]), _) => padded(only),
                    (Err(group), Some(way)) => combined(group, way, grid),
                    (Err(_), None) => return Err(Problem(format!("several series are {name:?}: combine them"))),
                };
                let role =
                    query.role.map(|role| KpiSetting { name: name.clone(), role: Some(role), ..Default::default() });
                reading.roles.extend(role);
                let series =
                    Series::new(name, share(times, &mut shared), values).map_err(|it| Problem(it.to_string()))?;
                let unit = query.unit.or_else(|| Unit::from_name(&query.name));
                reading.recording.series.push(series.with_unit(unit).with_resolution(resolution));
            }
        }
    }
    if reading.recording.series.is_empty() {
        let (range, notes) = (grid.extent(), text::list(&reading.notes, 3));
        return Err(Problem(format!(
            "the reply is empty from {} to {}: {notes}. Check the names in the query, and the range",
            range.start, range.end
        )));
    }
    reading.notes.extend(remarks.into_iter().map(|(note, kpis)| format!("{}: {note}", text::list(kpis, 4))));
    Ok(reading)
}

/// The series of each service, under the empty name where `label` names none.
fn by_service(
    series: Vec<Found>,
    label: &str,
    map: &ServiceMap,
    seen: &mut BTreeSet<String>,
) -> BTreeMap<String, Vec<Found>> {
    let names_pods = names::words(label).iter().any(|word| word == "pod");
    let mut services: BTreeMap<String, Vec<Found>> = BTreeMap::new();
    for found in series {
        let spelt = found.labels.get(label).map_or("", |value| if names_pods { names::workload(value) } else { value });
        seen.extend((!spelt.is_empty()).then(|| spelt.to_owned()));
        services.entry(map.resolve(spelt).to_owned()).or_default().push(found);
    }
    services
}

/// The series of one service that make a KPI each, under the labels that tell them apart, such as `{pod="a"}`.
fn apart(members: Vec<Found>, are_combined: bool) -> BTreeMap<String, Vec<Found>> {
    let names: BTreeSet<&String> = members.iter().flat_map(|found| found.labels.keys()).collect();
    let differs = |name: &String| members.iter().any(|found| found.labels.get(name) != members[0].labels.get(name));
    let telling: Vec<String> =
        names.into_iter().filter(|name| (!are_combined || *name == NAMESPACE) && differs(name)).cloned().collect();
    let suffix = |labels: &Labels| {
        let pair = |name: &String| Some(format!("{name}={}", quoted(labels.get(name)?, Language::PromQl)));
        let pairs: Vec<String> = telling.iter().filter_map(pair).collect();
        if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(",")) }
    };
    let mut groups: BTreeMap<String, Vec<Found>> = BTreeMap::new();
    members.into_iter().for_each(|found| groups.entry(suffix(&found.labels)).or_default().push(found));
    groups
}

/// Equal times are kept once, in memory and in the project file.
fn share(times: Times, known: &mut HashMap<(usize, Option<i64>), Times>) -> Times {
    let first = known.entry((times.len(), times.first().map(|time| time.nanos()))).or_insert_with(|| times.clone());
    if *first == times { first.clone() } else { times }
}
