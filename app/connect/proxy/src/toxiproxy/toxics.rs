//! The toxics that make up a fault.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakedown_definitions::{Fault, FaultKind};

const PREFIX: &str = "shakedown-";

#[derive(Clone, Serialize, Deserialize)]
pub struct Toxic {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    stream: String,
    toxicity: f64,
    attributes: Value,
}

impl Toxic {
    pub fn is_ours(&self) -> bool {
        self.name.starts_with(PREFIX)
    }

    /// Whether the server's `held` does what this one asks for. It may have further attributes.
    pub fn is_held_as(&self, held: &Self) -> bool {
        let mut attributes = self.attributes.as_object().into_iter().flatten();
        (&self.name, &self.kind, &self.stream, self.toxicity) == (&held.name, &held.kind, &held.stream, held.toxicity)
            && attributes.all(|(name, value)| held.attributes[name] == *value)
    }
}

/// The toxics of `fault` under names that nobody else has, and what the user should know of them.
pub fn of(fault: &Fault) -> Result<(Vec<Toxic>, Option<&'static str>), String> {
    let strength = fault.strength();
    if matches!(fault.kind, FaultKind::Stall | FaultKind::Reset) && strength < 1.0 {
        return Err("Toxiproxy picks connections and not calls, so it cannot keep to a share: \
                    use strength = 1, or the built-in proxy"
            .to_owned());
    }
    if strength.fract() != 0.0 || fault.jitter.fract() != 0.0 {
        return Err("Toxiproxy takes only whole numbers for strength and jitter".to_owned());
    }
    let (strength, jitter) = (strength as u64, fault.jitter as u64);
    let (both, silence) = (["upstream", "downstream"], json!({"timeout": 0}));
    let closes = Some("the connections that it strikes are closed when it ends");
    let (kind, streams, attributes, warning) = match fault.kind {
        FaultKind::NetworkDelay => ("latency", &both[1..], json!({"latency": strength, "jitter": jitter}), None),
        FaultKind::Bandwidth => {
            ("bandwidth", &both[..], json!({"rate": strength}), Some("each connection gets this bandwidth to itself"))
        }
        FaultKind::Reset => {
            ("reset_peer", &both[..1], silence, Some("connections that are already open are closed without a reset"))
        }
        FaultKind::Stall => ("timeout", &both[..1], silence, closes),
        _ => ("timeout", &both[..], silence, closes),
    };
    let id = uuid::Uuid::new_v4().simple().to_string();
    let toxic = |&stream: &&str| Toxic {
        name: format!("{PREFIX}{}-{stream}", &id[..12]),
        kind: kind.to_owned(),
        stream: stream.to_owned(),
        toxicity: 1.0,
        attributes: attributes.clone(),
    };
    Ok((streams.iter().map(toxic).collect(), warning))
}
