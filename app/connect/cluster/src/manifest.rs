//! Objects as files and charts describe them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;

use crate::kinds;
use crate::objects::{Object, text_at};
use crate::session::Session;

const LARGEST: u64 = 16 << 20;
const MOST_OBJECTS: usize = 1_000;

/// The objects of a manifest, by where they belong.
#[derive(Default)]
pub(crate) struct Sorted {
    pub here: Vec<(Object, Value)>,
    /// Each as a phrase that says where.
    pub outside: Vec<String>,
}

/// The objects in a file, or in the YAML and JSON files of a folder. All must belong to the namespace.
pub(crate) async fn read(session: &Session, path: &Path) -> Result<Vec<(Object, Value)>, TargetError> {
    let path = session.experiment.path(path);
    let within = |path: &Path, problem: String| TargetError(format!("{}: {problem}", path.display()));
    let (mut documents, mut room) = (Vec::new(), LARGEST);
    for file in files(&path).map_err(|error| within(&path, error.to_string()))? {
        let mut text = String::new();
        let read = fs::File::open(&file).and_then(|opened| opened.take(room + 1).read_to_string(&mut text));
        let size = read.map_err(|error| within(&file, error.to_string()))?;
        room = room.checked_sub(size as u64).ok_or_else(|| within(&path, "it is larger than 16 MiB".to_owned()))?;
        documents.extend(parse(&text).map_err(|problem| within(&file, problem))?);
    }
    let Sorted { here, outside } = sort(&session.kube, documents).await.map_err(|error| within(&path, error.0))?;
    if let Some(first) = outside.first() {
        let namespace = &session.place.namespace;
        return Err(within(&path, format!("it reaches beyond the namespace {namespace}, to {first}: take that out")));
    }
    if here.is_empty() { Err(within(&path, "it holds no object".to_owned())) } else { Ok(here) }
}

fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    if files.iter().any(|file| file.file_stem().is_some_and(|stem| stem == "kustomization")) {
        return Err(io::Error::other("it is a kustomization: name a file that `kubectl kustomize` has written"));
    }
    files.retain(|file| file.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it == *known)));
    files.sort();
    Ok(files)
}

/// The objects in a stream of YAML documents, with lists taken apart.
pub(crate) fn parse(text: &str) -> Result<Vec<Value>, String> {
    // As for Kubernetes, the file mode 0644 is an octal number.
    let options = serde_saphyr::options! { legacy_octal_numbers: true };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        // The parser's own message quotes the text, which may be a Secret's.
        let line = error.location().map(|place| format!(" at line {}", place.line()));
        format!("it is not well-formed YAML{}, or too large", line.unwrap_or_default())
    })?;
    let unlisted = |mut document: Value| match document["kind"] == "List" {
        true => serde_json::from_value(document["items"].take()).unwrap_or_default(),
        false => vec![document],
    };
    Ok(documents.into_iter().filter(|document| !document.is_null()).flat_map(unlisted).collect())
}

/// Asks the server what each document is.
pub(crate) async fn sort(kube: &Kube, documents: Vec<Value>) -> Result<Sorted, TargetError> {
    if documents.len() > MOST_OBJECTS {
        return Err(format!("it has more than {MOST_OBJECTS} objects").into());
    }
    let (mut sorted, mut versions, mut seen) = (Sorted::default(), BTreeMap::new(), BTreeSet::new());
    for (position, mut document) in documents.into_iter().enumerate() {
        // An exported object carries these, and a template leaves an empty key where it has nothing to say.
        if let Some(Value::Object(metadata)) = document.get_mut("metadata") {
            metadata.retain(|key, value| {
                !value.is_null() && !["uid", "resourceVersion", "managedFields"].contains(&&**key)
            });
        }
        let [version, kind, name, namespace] =
            ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"].map(|key| text_at(&document, key));
        if [version, kind, name].contains(&"") {
            return Err(format!("object {} lacks an apiVersion, a kind or a name", position + 1).into());
        }
        let kinds = match versions.entry(version.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(kinds::served(kube, version).await?),
        };
        let served = kinds.iter().find(|served| served.kind.kind == kind);
        let served = served.ok_or_else(|| format!("the cluster has no kind {kind:?} in {version:?}"))?;
        let object = served.kind.named(name);
        if !served.is_namespaced {
            sorted.outside.push(format!("{object} of the whole cluster"));
        } else if !["", kube.namespace()].contains(&namespace) {
            sorted.outside.push(format!("{object} in the namespace {namespace}"));
        } else if seen.insert(object.clone()) {
            sorted.here.push((object, document));
        } else {
            return Err(format!("it has {object} twice").into());
        }
    }
    Ok(sorted)
}
