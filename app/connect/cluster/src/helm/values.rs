//! A chart's values, handed over so that none of them is read as syntax.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

/// The option for a file of values. The program splits it as a line of CSV.
pub(super) fn option(file: &Path) -> String {
    format!("--values=\"{}\"", file.to_string_lossy().replace('"', "\"\""))
}

/// Values by dotted keys, as one document. `\.` is a dot within a key.
pub(super) fn nest(set: &BTreeMap<String, Value>) -> Result<Value, String> {
    let mut all = Value::Object(Map::new());
    for (key, value) in set {
        if key.contains('[') {
            return Err(format!("set has the key {key:?}, but cannot change one item: give the whole list"));
        }
        let mut place = &mut all;
        for part in key.replace("\\.", "\0").split('.') {
            if !place.is_object() && !place.is_null() {
                return Err(format!("set has the key {key:?}, and also a value for a part of it"));
            }
            place = &mut place[part.replace('\0', ".")];
        }
        *place = value.clone();
    }
    Ok(all)
}
