//! An optional [`Unit`] as its label, for `#[serde(with = "unit_label")]` in what users read and write.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Unit;

/// Writes the label, or nothing.
pub fn serialize<S: Serializer>(unit: &Option<Unit>, serializer: S) -> Result<S::Ok, S::Error> {
    unit.map(Unit::label).serialize(serializer)
}

/// Reads a label in any letter case.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Unit>, D::Error> {
    Unit::from_label(&String::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}
