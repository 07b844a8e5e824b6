//! The logs of all containers of the selected pods.

use std::sync::atomic::AtomicUsize;

use futures_util::{FutureExt, StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::ListParams;
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::source::Source;
use shakedown_signals::{LogRecord, names, text};

use super::log_gaps::Gaps;
use super::log_stream::Log;
use super::objects;
use crate::{Problem, Range, Reading};

const AT_ONCE: usize = 8;

async fn select(kube: &Kube, source: &Source) -> Result<Vec<Pod>, KubeError> {
    kube.list(ListParams::default().labels(&source.selector)).await
}

fn no_pod(kube: &Kube, source: &Source) -> String {
    let fit = if source.selector.is_empty() { String::new() } else { format!(" that matches {:?}", source.selector) };
    format!("the namespace {} has no pod{fit}: check the namespace and the selector", kube.namespace())
}

/// The value of the source's label, or else the workload.
fn service<'a>(pod: &'a Pod, source: &Source) -> &'a str {
    let workload = || names::workload(pod.metadata.name.as_deref().unwrap_or_default());
    pod.labels().get(&source.service).map_or_else(workload, String::as_str)
}

fn logs<'a>(pods: &'a [Pod], source: &Source) -> Vec<Log<'a>> {
    let mut logs = Vec::new();
    for pod in pods {
        let (service, name) = (service(pod, source), pod.metadata.name.as_deref().unwrap_or_default());
        for (container, lives) in objects::containers(pod) {
            logs.extend(lives.into_iter().map(|life| Log { pod: name, container, service, life }));
        }
    }
    logs
}

/// A pod or container that went away since it was listed is a gap in the logs, not a failure.
fn is_gone(error: &KubeError) -> bool {
    matches!(error.status, Some(400 | 404))
}

pub async fn test(kube: &Kube, source: &Source) -> Result<String, Problem> {
    let pods = select(kube, source).await?;
    if pods.is_empty() {
        return Err(Problem(no_pod(kube, source)));
    }
    let found = format!("{} in the namespace {}", text::count(pods.len(), "pod"), kube.namespace());
    let logs = logs(&pods, source);
    let log = logs.iter().min_by_key(|log| log.life.end).ok_or_else(|| Problem(format!("none of {found} has run")))?;
    log.oldest(kube).await?;
    Ok(format!("The logs of {found} can be read."))
}

pub async fn read(kube: &Kube, source: &Source, range: Range<'_>) -> Result<Reading, Problem> {
    let (pods, spent) = (select(kube, source).await?, AtomicUsize::new(0));
    let mut reading = Reading::default();
    if pods.is_empty() {
        reading.notes.push(no_pod(kube, source));
        return Ok(reading);
    }
    let mut gaps = Gaps::new(range.interval);
    pods.iter().for_each(|pod| gaps.see_pod(pod, service(pod, source)));
    gaps.see_deletions(kube, &pods).await;

    let mut logs = logs(&pods, source);
    logs.retain(|log| log.life.overlaps(range.interval));
    let reads = logs.iter().map(|log| log.read(kube, range.interval, &spent).map(move |lines| (log, lines)).boxed());
    let mut results = stream::iter(reads.collect::<Vec<_>>()).buffered(AT_ONCE).enumerate();
    let all = &mut reading.recording.logs;
    while let Some((done, (log, lines))) = results.next().await {
        let lines = match lines {
            Err(error) if is_gone(&error) => {
                gaps.see_unreadable(log, &error.cause);
                continue;
            }
            lines => lines.map_err(|error| Problem(format!("the log of {}: {error}", log.pod)))?,
        };
        gaps.see_lines(log, &lines);
        reading.services.insert(log.service.to_owned());
        let service = all.symbols.intern(range.services.resolve(log.service));
        for (time, level, trace, message) in lines.records {
            all.records.push(LogRecord { time, service, level, trace, message: all.symbols.intern(&message) });
        }
        (range.progress)((done + 1) as f64 / logs.len() as f64, &format!("Reading the log of {}", log.pod));
    }
    all.records.sort_by_key(|record| record.time);
    if all.records.is_empty() {
        reading.notes.push(format!("{} had no log line in the range", text::count(pods.len(), "pod")));
    }
    if !source.service.is_empty() && pods.iter().any(|pod| !pod.labels().contains_key(&source.service)) {
        reading.notes.push(format!("pods without the label {:?} are named after their workload", source.service));
    }
    reading.notes.extend(gaps.notes());
    Ok(reading)
}
