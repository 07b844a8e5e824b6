//! From text to documents, within limits.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::MOST_TEXT;

const LARGEST_FILE: usize = 1 << 20;
const DEEPEST: usize = 40;
const MOST_VALUES: usize = 200_000;
const MOST_DOCUMENTS: usize = 1_000;

/// JSON is read as the YAML that it is, so that in both a key that comes twice is an error.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    if text.len() > LARGEST_FILE {
        return Err(format!("it is larger than {} MiB: split it", LARGEST_FILE >> 20));
    }
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST,
            max_nodes: MOST_VALUES,
            max_documents: MOST_DOCUMENTS,
            max_total_scalar_bytes: MOST_TEXT,
            enforce_alias_anchor_ratio: false,
        },
        strict_booleans: true,
        // The lines around an error may hold a secret.
        with_snippet: false,
    };
    let trees: Vec<Tree> = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let cause = error.to_string();
        if cause.contains("budget") {
            let limits = format!("{DEEPEST} levels, {MOST_VALUES} keys and values, {MOST_DOCUMENTS} documents");
            return format!("with its aliases unfolded, it is past a limit: {limits} or {} MiB", MOST_TEXT >> 20);
        }
        format!("it cannot be read as JSON or YAML: {cause:.300}")
    })?;
    Ok(trees.into_iter().map(Value::from).filter(|document| !document.is_null()).collect())
}

/// A value whose maps are still in the file's order.
enum Tree {
    Map(Vec<(String, Tree)>),
    Other(Value),
}

/// Chaos Toolkit reads the `arguments` of a program, if they are a map, as its keys and values in order. A [`Value`]
/// sorts its keys, so they become a list here.
impl From<Tree> for Value {
    fn from(tree: Tree) -> Self {
        let entries = match tree {
            Tree::Map(entries) => entries,
            Tree::Other(value) => return value,
        };
        let is_program =
            entries.iter().any(|it| matches!(it, (key, Tree::Other(kind)) if key == "type" && kind == "process"));
        let entry = |(key, tree)| match tree {
            Tree::Map(words) if is_program && key == "arguments" => {
                (key, words.into_iter().flat_map(|(name, value)| [Self::from(name), value.into()]).collect())
            }
            tree => (key, Self::from(tree)),
        };
        Self::Object(entries.into_iter().map(entry).collect())
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Grower)
    }
}

struct Grower;

macro_rules! leaves {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E: de::Error>(self, leaf: $type) -> Result<Tree, E> {
            Ok(Tree::Other(leaf.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for Grower {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON has")
    }

    leaves!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<Tree, E> {
        Ok(Tree::Other(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        let items = std::iter::from_fn(|| items.next_element::<Tree>().transpose());
        items.collect::<Result<_, _>>().map(Tree::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Tree::Map)
    }
}
