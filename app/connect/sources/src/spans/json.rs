//! Walks through JSON to the traces in it, whatever wraps them, and holds one of them in memory at a time.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::error::Category;
use serde_json::{Map, Value};

use super::{Traces, formats};
use crate::error::Problem;

/// The keys under which files, Jaeger and Tempo put their traces.
const WRAPPERS: [&str; 6] = ["data", "resourceSpans", "resource_spans", "batches", "trace", "result"];

/// Reads one document, or one after another.
pub fn read(json: &[u8], traces: &mut Traces) -> Result<(), Problem> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let mut is_first = true;
    loop {
        let has_begun = Cell::new(false);
        match Walk(traces, &has_begun).deserialize(&mut reader) {
            Ok(()) => is_first = false,
            Err(error) if error.is_eof() && !is_first && !has_begun.get() => return Ok(()),
            Err(error) => return Err(problem(&error)),
        }
    }
}

fn problem(error: &serde_json::Error) -> Problem {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    match error.classify() {
        Category::Eof => Problem::at(error.line(), "the JSON is cut short"),
        Category::Data => Problem::at(error.line(), cause),
        _ => Problem::at(error.line(), format!("this is not JSON: {cause} in column {}", error.column())),
    }
}

/// Where the spans go, and whether a document has begun: the text may only end between two.
struct Walk<'a>(&'a mut Traces, &'a Cell<bool>);

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("spans in Jaeger's, Zipkin's or OTLP's form")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.1.set(true);
        while items.next_element_seed(Walk(self.0, self.1))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.1.set(true);
        let (mut object, mut is_wrapper) = (Map::new(), false);
        while let Some(key) = entries.next_key::<String>()? {
            if WRAPPERS.contains(&key.as_str()) {
                is_wrapper = true;
                entries.next_value_seed(Walk(self.0, self.1))?;
            } else {
                object.insert(key, entries.next_value()?);
            }
        }
        // Jaeger lists what it could not fetch beside what it could.
        if let Some(error) = object.get("errors").and_then(|errors| errors.get(0)) {
            let cause = error["msg"].as_str().unwrap_or("no cause is given");
            return Err(de::Error::custom(format!("Jaeger says that traces are missing from it: {cause}")));
        }
        if is_wrapper || object.is_empty() {
            return Ok(());
        }
        formats::read(&Value::Object(object), self.0).map_err(de::Error::custom)
    }
}
