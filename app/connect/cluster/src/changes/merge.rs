//! Carries a change over to an object that others may have changed too.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

/// Tables whose members have nothing to do with each other.
const LOOSE_TABLES: [&str; 4] = ["annotations", "labels", "data", "binaryData"];

/// Who wins a field that both the change and somebody else have set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Winner {
    Change,
    Others,
}

/// `current`, with whatever differs between `from` and `to` as it is in `to`. `None` is a field that is absent.
pub(crate) fn merge(
    current: Option<&Value>,
    from: Option<&Value>,
    to: Option<&Value>,
    winner: Winner,
) -> Option<Value> {
    if from == to || current == to {
        return current.cloned();
    }
    if current == from {
        return to.cloned();
    }
    let is_list = current.is_some_and(Value::is_array);
    let [Some(now), Some(old), Some(new)] = [current, from, to].map(|value| members(value, is_list)) else {
        return if winner == Winner::Change { to } else { current }.cloned();
    };
    if current.is_none() {
        return to.filter(|_| winner == Winner::Change).cloned();
    }
    let mut seen = BTreeSet::new();
    let keys: Vec<_> = new.iter().chain(&now).map(|(key, _)| *key).filter(|key| seen.insert(*key)).collect();
    let [now, old, new] = [now, old, new].map(BTreeMap::from_iter);
    let merged = keys.into_iter().filter_map(|key| {
        let [now, old, new] = [&now, &old, &new].map(|members| members.get(key).copied());
        // Half a probe or a variable without its name is invalid, so these go whole or not at all.
        let is_loose = !is_list && LOOSE_TABLES.contains(&key);
        let is_whole = now.is_some_and(Value::is_object) && !is_loose;
        let merged = match (old, new) {
            (Some(_), None) if is_whole => now.filter(|_| now != old && winner == Winner::Others).cloned(),
            // Kubernetes leaves out a list or table that is empty.
            (Some(was), _) if now.is_none() && (is_loose || was.is_array()) => {
                let empty = if is_loose { json!({}) } else { json!([]) };
                merge(Some(&empty), old, new, winner).filter(|merged| *merged != empty)
            }
            _ => merge(now, old, new, winner),
        };
        Some((key.to_owned(), merged?))
    });
    match merged.collect::<Vec<_>>() {
        merged if merged.is_empty() && to.is_none() => None,
        merged if is_list => Some(merged.into_iter().map(|(_, value)| value).collect()),
        merged => Some(merged.into_iter().collect()),
    }
}

/// The members of a table by key, or of a list by name if each has one of its own, as containers and variables do.
fn members(value: Option<&Value>, is_list: bool) -> Option<Vec<(&str, &Value)>> {
    match (value, is_list) {
        (None, _) => Some(Vec::new()),
        (Some(Value::Object(table)), false) => Some(table.iter().map(|(key, value)| (key.as_str(), value)).collect()),
        (Some(Value::Array(list)), true) => {
            let mut seen = BTreeSet::new();
            list.iter().map(|item| Some((item["name"].as_str().filter(|name| seen.insert(*name))?, item))).collect()
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;

    type Fields = [Option<u8>; 6];

    /// Three fields in a table, and three as the values of a list's named items. What is empty is left out.
    fn document(fields: Fields) -> Value {
        let table: Value = (0..3).filter_map(|at| Some((at.to_string(), fields[at]?))).collect();
        let list: Value = (3..6).filter_map(|at| Some(json!({"name": at.to_string(), "value": fields[at]?}))).collect();
        let parts = [("labels", table), ("list", list), ("kind", json!("Thing"))].into_iter();
        parts.filter(|(_, part)| *part != json!({}) && *part != json!([])).collect()
    }

    fn fields(document: &Value) -> Fields {
        std::array::from_fn(|at| {
            let key = at.to_string();
            let item = crate::objects::items(document, "/list").iter().find(|item| item["name"] == key);
            item.map_or(&document["labels"][&key], |item| &item["value"]).as_u64().map(|value| value as u8)
        })
    }

    #[test]
    fn a_probe_that_somebody_has_tuned_since_stays_whole() {
        let [tuned, added] = [9, 5].map(|period| json!({"probe": {"port": 80, "period": period}}));
        assert_eq!(merge(Some(&tuned), Some(&added), Some(&json!({})), Winner::Others), Some(tuned.clone()));
        assert_eq!(merge(Some(&tuned), Some(&added), Some(&json!({})), Winner::Change), Some(json!({})));
    }

    #[test]
    fn a_merge_of_documents_is_the_merge_of_each_field() {
        let mut random = Pcg64::seed_from_u64(1);
        for _ in 0..5_000 {
            let [now, from, to]: [Fields; 3] =
                std::array::from_fn(|_| std::array::from_fn(|_| Some(random.random_range(0..3)).filter(|it| *it > 0)));
            for winner in [Winner::Change, Winner::Others] {
                let takes = |at: usize| from[at] != to[at] && (now[at] == from[at] || winner == Winner::Change);
                let expected: Fields = std::array::from_fn(|at| if takes(at) { to[at] } else { now[at] });
                let [a, b, c] = [now, from, to].map(document);
                let merged = merge(Some(&a), Some(&b), Some(&c), winner).unwrap_or_default();
                assert_eq!(fields(&merged), expected, "{a} from {b} to {c}, {winner:?} winning");
            }
        }
    }
}
