//! What a KPI means: proposed from its name, and corrected by the user.

use serde::{Deserialize, Serialize};
use shakedown_signals::names;

use crate::Workload;

/// What a KPI measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// How long requests take.
    Latency,
    /// How many requests fail, or succeed.
    Errors,
    /// How many requests are served.
    Throughput,
    /// CPU, memory, queues and the like.
    Resource,
    /// Anything else.
    Other,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 5] = [Self::Latency, Self::Errors, Self::Throughput, Self::Resource, Self::Other];

    /// The role as it is written in definitions.
    pub fn word(self) -> &'static str {
        ["latency", "errors", "throughput", "resource", "other"][self as usize]
    }

    /// Whether users of the system feel it.
    pub fn is_felt(self) -> bool {
        matches!(self, Self::Latency | Self::Errors | Self::Throughput)
    }

    fn usual_direction(self) -> Direction {
        match self {
            Self::Latency | Self::Errors | Self::Resource => Direction::HigherIsWorse,
            Self::Throughput => Direction::LowerIsWorse,
            Self::Other => Direction::Either,
        }
    }
}

/// Which way a KPI moves when things get worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// Like latency.
    HigherIsWorse,
    /// Like throughput.
    LowerIsWorse,
    /// Unknown, so a move either way counts.
    Either,
}

impl Direction {
    /// Every direction.
    pub const ALL: [Self; 3] = [Self::HigherIsWorse, Self::LowerIsWorse, Self::Either];

    /// The direction as it is written in definitions.
    pub fn word(self) -> &'static str {
        ["higher-is-worse", "lower-is-worse", "either"][self as usize]
    }
}

/// The user's word on one KPI. Whatever is left out stays as proposed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KpiSetting {
    /// The KPI, in any letter case.
    pub name: String,
    /// What it measures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// Which way is worse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub direction: Option<Direction>,
    /// Whether it decides the verdict, or is only shown as evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decides: Option<bool>,
    /// Whether a missing value means zero, as for a count that is only reported when something happens.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub absent_is_zero: bool,
}

/// All that the user said about the KPIs of a comparison.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KpiRules {
    /// The service that users talk to.
    pub edge: Option<String>,
    /// Corrections, of which the last for a KPI counts.
    pub settings: Vec<KpiSetting>,
    /// How many runs an exported experiment lacked. With any, the verdict cannot be "no regression".
    #[serde(default)]
    pub missing_runs: usize,
}

/// How one KPI is judged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct KpiMeaning {
    /// What it measures.
    pub role: Role,
    /// Which way is worse.
    pub direction: Direction,
    /// Whether it decides the verdict.
    pub decides: bool,
    /// Whether a missing value means zero.
    #[serde(skip)]
    pub absent_is_zero: bool,
}

impl KpiRules {
    /// What the user said about `kpi`, if anything.
    pub fn setting(&self, kpi: &str) -> Option<&KpiSetting> {
        self.settings.iter().rfind(|setting| setting.name.eq_ignore_ascii_case(kpi))
    }

    /// Replaces what the user said about one KPI.
    pub fn set(&mut self, setting: KpiSetting) {
        self.settings.retain(|old| !old.name.eq_ignore_ascii_case(&setting.name));
        self.settings.push(setting);
    }

    /// Changes what the user said about `kpi`.
    pub fn change(&mut self, kpi: &str, change: impl FnOnce(&mut KpiSetting)) {
        let mut setting =
            self.setting(kpi).cloned().unwrap_or(KpiSetting { name: kpi.to_owned(), ..KpiSetting::default() });
        change(&mut setting);
        self.set(setting);
    }

    /// Whether `kpi` is measured at the edge. With no edge named, every KPI is.
    pub fn is_at_edge(&self, kpi: &str) -> bool {
        self.edge.as_ref().is_none_or(|edge| {
            kpi.split_at_checked(edge.len())
                .is_some_and(|(service, rest)| service.eq_ignore_ascii_case(edge) && rest.starts_with(['_', '.', ' ']))
        })
    }

    /// The meaning of each of a comparison's KPIs.
    ///
    /// What users feel at the edge decides, and what a driver measures in their place. Only where there is no such KPI do the others step in.
    pub fn meanings(&self, kpis: &[&str]) -> Vec<KpiMeaning> {
        let unset = KpiSetting::default();
        let settings: Vec<&KpiSetting> = kpis.iter().map(|kpi| self.setting(kpi).unwrap_or(&unset)).collect();
        let mut meanings: Vec<KpiMeaning> = (kpis.iter().zip(&settings))
            .map(|(kpi, setting)| {
                let (proposed, proposed_direction) = propose(kpi);
                let role = setting.role.unwrap_or(proposed);
                let usual = if role == proposed { proposed_direction } else { role.usual_direction() };
                KpiMeaning {
                    role,
                    direction: setting.direction.unwrap_or(usual),
                    decides: role.is_felt() && (self.is_at_edge(kpi) || Workload::measures(kpi)),
                    absent_is_zero: setting.absent_is_zero,
                }
            })
            .collect();
        let nothing_felt = !meanings.iter().any(|meaning| meaning.decides);
        for ((meaning, setting), kpi) in meanings.iter_mut().zip(settings).zip(kpis) {
            meaning.decides = setting.decides.unwrap_or(meaning.decides || (nothing_felt && self.is_at_edge(kpi)));
        }
        meanings
    }
}

/// Words that tell a KPI's meaning. The first group with a word in the name wins, so that `request_errors` is no
/// throughput and `cpu_time` no latency.
const VOCABULARY: [(&str, Role, Direction); 8] = [
    ("latency latencies lat duration rt rtt ttfb elapsed", Role::Latency, Direction::HigherIsWorse),
    (
        "error errors err errs fail fails failed failure failures 5xx 4xx timeout timeouts exceptions rejected dropped",
        Role::Errors,
        Direction::HigherIsWorse,
    ),
    ("free idle available avail replicas instances", Role::Resource, Direction::LowerIsWorse),
    (
        "cpu mem memory rss heap queue queued disk io threads connections gc restarts power energy bytes inflight",
        Role::Resource,
        Direction::HigherIsWorse,
    ),
    ("success successes successful succeeded availability apdex", Role::Errors, Direction::LowerIsWorse),
    ("time delay lag ms p50 p75 p90 p95 p99 p999", Role::Latency, Direction::HigherIsWorse),
    (
        "throughput goodput rps qps tps requests reqs req request lod load workload traffic",
        Role::Throughput,
        Direction::LowerIsWorse,
    ),
    ("response resp", Role::Latency, Direction::HigherIsWorse),
];

/// Guesses from the metric, which follows the first underscore, and only then from the whole name: the service
/// `queue-master` says nothing about `queue-master_lod`.
fn propose(kpi: &str) -> (Role, Direction) {
    let group_of = |text: &str| {
        let words = names::words(text);
        VOCABULARY.iter().position(|(known, ..)| known.split(' ').any(|known| words.iter().any(|word| word == known)))
    };
    let group = match kpi.split_once('_') {
        // A first part that is itself one telling word, as in `cpu_load`, belongs to the metric.
        Some((first, metric)) if names::words(first).len() > 1 => group_of(metric).or_else(|| group_of(kpi)),
        _ => group_of(kpi),
    };
    group.map_or((Role::Other, Direction::Either), |group| (VOCABULARY[group].1, VOCABULARY[group].2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_names_get_their_role_and_direction() {
        use Direction::{Either, HigherIsWorse, LowerIsWorse};
        for (kpi, role, direction) in [
            ("carts_lat_99", Role::Latency, HigherIsWorse),
            ("Response Time (ms)", Role::Latency, HigherIsWorse),
            ("http_request_duration_seconds", Role::Latency, HigherIsWorse),
            ("requestErrors", Role::Errors, HigherIsWorse),
            ("success_rate", Role::Errors, LowerIsWorse),
            ("queue-master_lod", Role::Throughput, LowerIsWorse),
            ("error-pages_cpu", Role::Resource, HigherIsWorse),
            ("cpu_load", Role::Resource, HigherIsWorse),
            ("node_memory_free", Role::Resource, LowerIsWorse),
            ("temperature", Role::Other, Either),
        ] {
            assert_eq!(propose(kpi), (role, direction), "{kpi}");
        }
    }

    fn deciding(rules: &KpiRules, kpis: &[&str]) -> Vec<bool> {
        rules.meanings(kpis).iter().map(|meaning| meaning.decides).collect()
    }

    #[test]
    fn what_users_feel_at_the_edge_decides() {
        let kpis = ["web_latency", "web_cpu", "webhook_latency"];
        assert_eq!(deciding(&KpiRules::default(), &kpis), [true, false, true]);
        let mut rules = KpiRules { edge: Some("Web".into()), ..KpiRules::default() };
        assert_eq!(deciding(&rules, &kpis), [true, false, false]);
        assert_eq!(deciding(&rules, &["web_errors", "client_errors", "client_api_errors"]), [true, true, false]);
        rules.set(KpiSetting { name: "WEB_CPU".into(), decides: Some(true), ..KpiSetting::default() });
        assert_eq!(deciding(&rules, &kpis), [true, true, false]);
    }

    #[test]
    fn resources_decide_where_there_is_nothing_else() {
        assert_eq!(deciding(&KpiRules::default(), &["web_cpu", "web_mem"]), [true, true]);
    }
}
