//! What is known of a recording that stands alone, besides its data.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::KpiRules;

/// How a recording is to be read, and what was noted in making it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct About {
    /// What its KPIs mean.
    pub rules: KpiRules,
    /// The time between samples, where that is known and need not be measured.
    pub step: Option<Duration>,
    /// Whether its KPIs are only logged when they change, so that a silence is no gap.
    pub is_logged_on_change: bool,
    /// The queries and sources that found nothing. While there is one, no hypothesis holds.
    pub empty: Vec<String>,
    /// What was assumed, empty or left out.
    pub notes: Vec<String>,
}
