//! A query, and how its series become KPIs.

use serde::{Deserialize, Serialize};
use shakedown_signals::{Unit, unit_label};

use crate::Role;

/// One measure, which gives a KPI for each service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KpiQuery {
    /// The KPI's name, which follows the service and an underscore where there is one.
    pub name: String,
    /// The query, in the language of its source.
    pub query: String,
    /// What its values are measured in.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "unit_label")]
    pub unit: Option<Unit>,
    /// What it measures, where its name should not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// The label that names the service. A pod's name stands for its workload. Empty if there is none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub service_label: String,
    /// How several series of one service become one. Without it, they stay apart and their labels tell them apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub combine: Option<Combine>,
}

/// How the values that several series have at one moment become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Combine {
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
    /// The highest.
    Max,
    /// The lowest.
    Min,
}

impl Combine {
    /// Every way.
    pub const ALL: [Self; 4] = [Self::Sum, Self::Mean, Self::Max, Self::Min];

    /// The way as it is written in definitions.
    pub fn word(self) -> &'static str {
        ["sum", "mean", "max", "min"][self as usize]
    }
}
