//! What an operator is asked to do, and how strengths come down to its units.

use k8s_openapi::api::core::v1::Container;
use serde_json::Value;
use shakedown_definitions::Fault;
use shakedown_definitions::rig::Expiry;
use shakedown_signals::text;

use super::aim::Aim;

/// The object that asks an operator for a fault, without its name.
pub(super) struct Order {
    /// Such as `NetworkChaos`.
    pub kind: &'static str,
    pub spec: Value,
    /// The container inside which the fault runs, and with which it dies.
    pub container: Option<String>,
    /// Where what is really done differs from what the fault says.
    pub warnings: Vec<String>,
}

/// The seconds after which the operator ends the fault by itself.
pub(super) fn expiry(fault: &Fault) -> u64 {
    (fault.duration + Expiry::GRACE).as_secs_f64().ceil() as u64
}

/// `value` as the whole number of `unit` that an operator takes, at least 1, with a warning if it is not one.
pub(super) fn whole(value: f64, unit: &str, warnings: &mut Vec<String>) -> u64 {
    let whole = value.round().max(1.0);
    if (whole - value).abs() > 1e-6 {
        warnings
            .push(format!("the operator takes whole numbers, so {}{unit} becomes {whole}{unit}", text::number(value)));
    }
    whole as u64
}

/// `value` in decimals, without the noise of binary fractions.
pub(super) fn decimal(value: f64) -> String {
    ((value * 1e6).round().max(1.0) / 1e6).to_string()
}

/// So many workers, each busy for this percentage of the time, take `cores`.
pub(super) fn workers(cores: f64, warnings: &mut Vec<String>) -> (u64, u64) {
    let workers = cores.ceil().max(1.0);
    (workers as u64, whole(cores / workers * 100.0, "% of a core", warnings))
}

/// The memory limit of the struck container in MiB, if it has one. A fault that cannot fit into it is an error.
pub(super) fn memory_limit(aim: &Aim, fault: &Fault) -> Result<Option<f64>, String> {
    let limit = aim.agreed("their memory limits", |_, container| Ok(limit(container, "memory")))?;
    match limit.map(|bytes| bytes / 1_048_576.0) {
        Some(limit) if fault.strength() >= limit => {
            let [wanted, limit] = [fault.strength(), limit].map(text::number);
            Err(format!(
                "{wanted} MiB do not fit into the container's limit of {limit} MiB, and the load would be \
                         OOM-killed at once: take less, or use a kill"
            ))
        }
        limit => Ok(limit),
    }
}

/// Warns if the struck container may not use as many cores as the fault asks for.
pub(super) fn check_cores(aim: &Aim, fault: &Fault, warnings: &mut Vec<String>) -> Result<(), String> {
    let limit = aim.agreed("their CPU limits", |_, container| Ok(limit(container, "cpu")))?;
    if let Some(limit) = limit.filter(|limit| *limit < fault.strength()) {
        warnings.push(format!("the container's CPU limit is {}, and the load gets no more", text::number(limit)));
    }
    Ok(())
}

fn limit(container: &Container, resource: &str) -> Option<f64> {
    quantity(&container.resources.as_ref()?.limits.as_ref()?.get(resource)?.0).filter(|limit| *limit > 0.0)
}

/// A quantity of Kubernetes, such as `512Mi`, `250m` or `1e9`.
fn quantity(text: &str) -> Option<f64> {
    let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let power = |letters: &str, letter: &str| Some(letters.find(letter).filter(|_| letter.len() == 1)? as i32);
    let factor = match &text[digits.len()..] {
        "" => 1.0,
        unit if unit.ends_with('i') => 1024_f64.powi(power(" KMGTPE", &unit[..unit.len() - 1])?),
        unit => 1000_f64.powi(power("num kMGTPE", unit)? - 3),
    };
    Some(digits.parse::<f64>().ok()? * factor)
}

#[cfg(test)]
mod tests {
    #[test]
    fn quantities_are_read_in_every_unit() {
        let binary =
            [("Ki", 10), ("Mi", 20), ("Gi", 30), ("Ti", 40)].map(|(unit, bits)| (unit, (1_u64 << bits) as f64));
        let decimal =
            [("", 1.0), ("n", 1e-9), ("u", 1e-6), ("m", 1e-3), ("k", 1e3), ("M", 1e6), ("G", 1e9), ("e3", 1e3)];
        for (unit, factor) in binary.into_iter().chain(decimal) {
            for number in [1.0, 1.5, 250.0, 131_072.0] {
                let read = super::quantity(&format!("{number}{unit}")).unwrap();
                assert!((read / (number * factor) - 1.0).abs() < 1e-12, "{number}{unit}");
            }
        }
        assert_eq!(["", "Mi", "5i", "5MB", "5KMi", "five"].map(super::quantity), [None; 6]);
    }
}
