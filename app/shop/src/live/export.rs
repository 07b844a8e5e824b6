//! Hands the logs and spans to files and a collector, stamped with the real time, and keeps none of them.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use serde_json::{Value, json};
use shakedown_definitions::rig::TargetError;
use shakedown_signals::text::count;
use shakedown_signals::{Level, LogRecord, Recording, Span, Symbols, Time};
use tokio::sync::{mpsc, oneshot};

use super::{Notify, ShopOptions};
use crate::system::{System, stamp};
use crate::target::refusal;

const PERIOD: Duration = Duration::from_millis(250);
/// How long the collector has for one batch, and for all that are left when the shop stops.
const PATIENCE: Duration = Duration::from_secs(5);
/// The batches that may wait for a slow collector.
const BACKLOG: usize = 120;
/// What closes the array in the file of spans. Each batch is written over it, so the file is whole between batches.
const CLOSING: &str = "\n]\n";

pub struct Export {
    logs: Option<(PathBuf, File)>,
    spans: Option<(PathBuf, File)>,
    collector: Option<(reqwest::Client, Url)>,
    notify: Notify,
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> TargetError {
    move |error| TargetError(format!("could not write {}: {error}", path.display()))
}

impl Export {
    pub(super) fn open(options: &ShopOptions, notify: Notify) -> Result<Self, TargetError> {
        let collector = options.zipkin.as_deref().map(collector).transpose()?;
        let open = |path: &Option<PathBuf>, how: fn(&Path) -> io::Result<File>| {
            path.as_ref()
                .map(|path| Ok::<_, TargetError>((path.clone(), how(path).map_err(cannot_write(path))?)))
                .transpose()
        };
        let logs = open(&options.logs, |path| File::options().append(true).create(true).open(path))?;
        let spans = open(&options.spans, |path| {
            File::create_new(path).and_then(|mut file| write!(file, "[{CLOSING}").map(|()| file))
        })?;
        Ok(Self { logs, spans, collector, notify })
    }

    /// Goes on until `stopped`, and then hands over what is left.
    pub async fn run(mut self, system: &System, mut stopped: oneshot::Receiver<()>) -> Result<(), TargetError> {
        let (batches, waiting) = mpsc::channel(BACKLOG);
        let poster = self.collector.take().map(|to| tokio::spawn(post(to, waiting, self.notify.clone())));
        let origin_now = || Time::now().nanos() - stamp(system.clock.now()).nanos();
        let mut stamps = Stamps { origin: origin_now(), start: Time::now() };
        let (mut is_over, mut dropped) = (false, 0);
        while !is_over {
            is_over = tokio::time::timeout(PERIOD, &mut stopped).await.is_ok();
            // The shop's clock stands still while the machine sleeps. Lesser shifts would only put traces out of order.
            if origin_now().abs_diff(stamps.origin) > 1_000_000_000 {
                stamps.origin = origin_now();
            }
            let Recording { logs, spans, .. } = system.telemetry.borrow_mut().take_written();
            if let Some((path, file)) = &mut self.logs {
                let lines: String =
                    logs.records.iter().map(|it| format!("{}\n", stamps.log(it, &logs.symbols))).collect();
                file.write_all(lines.as_bytes()).map_err(cannot_write(path))?;
            }
            if spans.records.is_empty() || (self.spans.is_none() && poster.is_none()) {
                continue;
            }
            let batch: Vec<String> =
                spans.records.iter().map(|it| stamps.span(it, &spans.symbols).to_string()).collect();
            if let Some((path, file)) = &mut self.spans {
                extend_array(file, &batch).map_err(cannot_write(path))?;
            }
            if poster.is_some() && batches.try_send(batch).is_err() {
                if dropped == 0 {
                    self.notify.send("Spans are being lost: the collector cannot keep up.".to_owned());
                }
                dropped += spans.records.len();
            }
        }
        drop(batches);
        if let Some(poster) = poster {
            match tokio::time::timeout(PATIENCE, poster).await {
                Ok(Ok(refused)) if refused + dropped == 0 => {}
                Ok(Ok(refused)) => {
                    self.notify.send(format!("The collector missed {}.", count(refused + dropped, "span")))
                }
                _ => self.notify.send("The collector was too slow to take the last spans.".to_owned()),
            }
        }
        Ok(())
    }
}

fn extend_array(file: &mut File, members: &[String]) -> io::Result<()> {
    let comma = if file.seek(SeekFrom::End(-(CLOSING.len() as i64)))? > 1 { "," } else { "" };
    file.write_all(format!("{comma}\n{}{CLOSING}", members.join(",\n")).as_bytes())
}

#[expect(deprecated, reason = "`ring` is the one provider of cryptography in this process")]
fn collector(url: &str) -> Result<(reqwest::Client, Url), TargetError> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
    let advice = "the collector needs a URL without a login, such as http://localhost:9411/api/v2/spans";
    let url = Url::parse(url).ok().filter(is_plain).ok_or_else(|| refusal(advice))?;
    rustls::crypto::ring::default_provider().install_default().ok();
    Ok((reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().map_err(refusal)?, url))
}

/// Posts each batch once, and counts the spans that did not arrive.
async fn post(
    (client, url): (reqwest::Client, Url),
    mut batches: mpsc::Receiver<Vec<String>>,
    notify: Notify,
) -> usize {
    let (mut lost, mut is_failing) = (0, false);
    while let Some(batch) = batches.recv().await {
        let request = client.post(url.clone()).header("content-type", "application/json");
        let reply = request.body(format!("[{}]", batch.join(","))).send().await;
        let problem = match reply.map(|reply| reply.status()) {
            Ok(status) if status.is_success() => None,
            Ok(status) => Some(format!("answered {status}")),
            Err(_) => Some("does not answer".to_owned()),
        };
        if let Some(problem) = problem.as_ref().filter(|_| !is_failing) {
            notify.send(format!("Spans are being lost: the collector {problem}. Check its URL."));
        }
        is_failing = problem.is_some();
        lost += if is_failing { batch.len() } else { 0 };
    }
    lost
}

/// Turns the shop's own times and trace ids into those of the outside.
struct Stamps {
    /// The real time, in nanoseconds, at which the shop's clock read zero.
    origin: i64,
    start: Time,
}

impl Stamps {
    fn micros(&self, time: Time) -> i64 {
        self.origin / 1_000 + time.nanos() / 1_000
    }

    /// The start is part of it, or else a collector would merge the traces of two shops with one seed.
    fn trace(&self, id: u128) -> String {
        format!("{:016x}{id:016x}", self.start.nanos())
    }

    fn log(&self, record: &LogRecord, texts: &Symbols) -> Value {
        let level = match record.level {
            Level::Debug => "debug",
            Level::Info => "info",
            Level::Warning => "warning",
            Level::Error => "error",
        };
        json!({
            "time": Time::from_nanos(self.micros(record.time) * 1_000).to_string(),
            "level": level,
            "service": &texts[record.service],
            "trace_id": record.trace.map(|id| self.trace(id)),
            "message": &texts[record.message],
        })
    }

    fn span(&self, span: &Span, texts: &Symbols) -> Value {
        let mut zipkin = json!({
            "traceId": self.trace(span.trace),
            "id": format!("{:016x}", span.id),
            "kind": "SERVER",
            "name": &texts[span.operation],
            "localEndpoint": {"serviceName": &texts[span.service]},
            "timestamp": self.micros(span.interval.start),
            "duration": (self.micros(span.interval.end) - self.micros(span.interval.start)).max(1),
        });
        if let Some(parent) = span.parent {
            zipkin["parentId"] = format!("{parent:016x}").into();
        }
        if span.failed {
            zipkin["tags"] = json!({"error": "true"});
        }
        zipkin
    }
}
