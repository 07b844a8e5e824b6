//! The log of one life of one container.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{AsyncBufReadExt, AsyncReadExt};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use shakedown_access::{Kube, KubeError, LARGEST_REPLY};
use shakedown_signals::{Interval, Level, Time};
use shakedown_sources::LogLine;

use super::objects::Life;

/// By how much the lines of standard output and standard error may be out of order.
const DISORDER: Duration = Duration::from_secs(5);

/// A log that can be asked for.
pub struct Log<'a> {
    pub pod: &'a str,
    pub container: &'a str,
    /// As the cluster spells it.
    pub service: &'a str,
    pub life: Life,
}

/// What a log had in a range.
#[derive(Default)]
pub struct Lines {
    /// The time, level, trace and message of each.
    pub records: Vec<(Time, Level, Option<u128>, String)>,
    /// When the oldest line that the node still has was written.
    pub oldest: Option<Time>,
    /// The first line without a time, which is how a node says that it cannot read the log.
    pub complaint: Option<String>,
}

impl Log<'_> {
    fn request(&self) -> LogParams {
        let (container, previous) = (Some(self.container.to_owned()), self.life.is_previous);
        LogParams { container, previous, timestamps: true, ..LogParams::default() }
    }

    /// When the oldest line that the node still has was written.
    pub async fn oldest(&self, kube: &Kube) -> Result<Option<Time>, KubeError> {
        let (request, mut head) = (LogParams { limit_bytes: Some(64), ..self.request() }, Vec::new());
        let call = async {
            let stream = kube.api::<Pod>().log_stream(self.pod, &request).await?;
            stream.take(64).read_to_end(&mut head).await.map_err(kube::Error::ReadEvents)
        };
        kube.ask("get", "pods/log", call).await?;
        Ok(stamped(&String::from_utf8_lossy(&head)).map(|(time, _)| time))
    }

    /// Its lines within `interval`. `spent` counts the bytes that all logs together have given.
    pub async fn read(&self, kube: &Kube, interval: Interval, spent: &AtomicUsize) -> Result<Lines, KubeError> {
        let mut lines = Lines { oldest: self.oldest(kube).await?, ..Lines::default() };
        let since_time = k8s_openapi::jiff::Timestamp::from_nanosecond((interval.start - DISORDER).nanos().into()).ok();
        let request = LogParams { since_time, ..self.request() };
        let call = async {
            let stream = kube.api::<Pod>().log_stream(self.pod, &request).await?;
            let (mut stream, mut bytes) = (std::pin::pin!(stream), Vec::new());
            while let Some(left) = LARGEST_REPLY.checked_sub(spent.load(Ordering::Relaxed)) {
                bytes.clear();
                let mut limited = stream.as_mut().take(left as u64 + 1);
                if limited.read_until(b'\n', &mut bytes).await.map_err(kube::Error::ReadEvents)? == 0 {
                    return Ok(true);
                }
                spent.fetch_add(bytes.len(), Ordering::Relaxed);
                let text = String::from_utf8_lossy(&bytes);
                match stamped(&text) {
                    Some((time, _)) if time > interval.end + DISORDER => return Ok(true),
                    Some((time, text)) if interval.contains(time) && !text.trim().is_empty() => {
                        let LogLine { level, trace, message, .. } = LogLine::parse(text);
                        lines.records.push((time, level.unwrap_or(Level::Info), trace, message));
                    }
                    Some(_) => {}
                    None => drop(lines.complaint.get_or_insert_with(|| text.trim().chars().take(200).collect())),
                }
            }
            Ok(false)
        };
        if kube.ask("get", "pods/log", call).await? {
            return Ok(lines);
        }
        Err(format!("the logs are larger than {} MiB: narrow the range or the selector", LARGEST_REPLY >> 20).into())
    }
}

/// The time that the node put before `line`, and the rest.
fn stamped(line: &str) -> Option<(Time, &str)> {
    let (stamp, rest) = line.split_once(' ').unwrap_or((line, ""));
    Some((stamp.parse().ok().filter(|_| stamp.contains('T'))?, rest))
}
