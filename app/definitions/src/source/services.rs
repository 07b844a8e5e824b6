//! One name for each service, however KPIs, logs, spans and workloads spell it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shakedown_signals::names;

/// Endings that teams add to a service's name in one place and not in another.
const ENDINGS: [&str; 5] = ["service", "svc", "server", "deployment", "app"];

/// From a service's name to the other names that sources have for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ServiceMap(pub BTreeMap<String, Vec<String>>);

impl ServiceMap {
    /// Whether it renames nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The service that a source calls `name`.
    pub fn resolve<'a>(&'a self, name: &'a str) -> &'a str {
        self.given(name).unwrap_or(name)
    }

    /// The service that `name` is listed under, if any.
    pub fn given(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(_, others)| others.iter().any(|other| other == name)).map(|(service, _)| service.as_str())
    }

    /// Makes `name` stand for `service`; for itself, if that is empty.
    pub fn set(&mut self, name: &str, service: &str) {
        self.0.values_mut().for_each(|others| others.retain(|other| other != name));
        self.0.retain(|_, others| !others.is_empty());
        if !service.is_empty() {
            self.0.entry(service.to_owned()).or_default().push(name.to_owned());
        }
    }

    /// Names among `seen` that look like another's and are not joined to it, each with the shortest such name.
    pub fn likely_joins<'a>(&self, seen: &[&'a str]) -> Vec<(&'a str, &'a str)> {
        let mut alike: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for name in seen.iter().filter(|name| self.resolve(name) == **name) {
            alike.entry(stem(name)).or_default().push(name);
        }
        let joins = |mut group: Vec<&'a str>| {
            group.sort_by_key(|name| (name.len(), name.chars().any(char::is_uppercase), *name));
            group[1..].iter().map(|name| (*name, group[0])).collect::<Vec<_>>()
        };
        alike.into_values().flat_map(joins).collect()
    }
}

/// `cart`, for `CartService`, `cart-svc` and `cart.shop.svc.cluster.local`.
fn stem(name: &str) -> String {
    let host = name.split('.').next().filter(|first| !first.chars().all(|letter| letter.is_ascii_digit()));
    let joined = names::words(host.unwrap_or(name)).concat();
    let bare = ENDINGS.iter().find_map(|ending| joined.strip_suffix(ending).filter(|rest| !rest.is_empty()));
    bare.unwrap_or(&joined).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_service_are_proposed_until_they_are_joined() {
        let seen = ["CartService", "cart", "cart.shop.svc.cluster.local", "carts", "10.0.0.1", "10.0.0.2", "app"];
        let mut map = ServiceMap::default();
        let joins = map.likely_joins(&seen);
        assert_eq!(joins, [("CartService", "cart"), ("cart.shop.svc.cluster.local", "cart")]);
        joins.into_iter().for_each(|(name, service)| map.set(name, service));
        assert_eq!(
            (map.resolve("CartService"), map.resolve("carts"), map.likely_joins(&seen)),
            ("cart", "carts", vec![])
        );
        map.set("CartService", "");
        assert_eq!(map.resolve("CartService"), "CartService");
    }
}
