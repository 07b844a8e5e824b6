//! What a program prints, and how it ends.

use std::collections::VecDeque;
use std::fmt;
use std::io;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinHandle;
use tokio::time::sleep;

/// How a program ended.
#[derive(Clone, Debug)]
pub struct Ended {
    /// Its status, unless a signal ended it.
    pub code: Option<i32>,
    /// Its standard output, if it was run to its end.
    pub output: String,
    /// The last lines of its standard error, or else of its output.
    pub last_lines: String,
    how: String,
}

impl Ended {
    pub(crate) fn new(name: &str, status: &io::Result<ExitStatus>, output: String, last_lines: String) -> Self {
        let code = status.as_ref().ok().and_then(ExitStatus::code);
        let how = match (code, status) {
            (Some(code), _) => format!("{name} exited with {code}"),
            (None, Ok(signal)) => format!("{name} was ended by {}", signal.to_string().replacen(':', "", 1)),
            (None, Err(error)) => format!("{name} was lost: {error}"),
        };
        Self { code, output, last_lines, how }
    }
}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoting(self.how.clone(), &self.last_lines))
    }
}

pub fn quoting(what: String, lines: &str) -> String {
    if lines.is_empty() { what } else { format!("{what}: {lines}") }
}

/// The end of a stream, which is read for as long as anything writes to it.
pub struct Tail {
    bytes: Arc<Mutex<VecDeque<u8>>>,
    reader: JoinHandle<()>,
}

impl Tail {
    /// Enough for the last lines.
    pub const SHORT: usize = 4_096;
    const LINES: usize = 10;

    pub fn of(stream: Option<impl AsyncRead + Unpin + Send + 'static>, most: usize) -> Self {
        let bytes = Arc::new(Mutex::new(VecDeque::new()));
        let kept = Arc::clone(&bytes);
        let reader = tokio::spawn(async move {
            let (Some(mut stream), mut chunk) = (stream, vec![0; 65_536]) else { return };
            while let Ok(length @ 1..) = stream.read(&mut chunk).await {
                let mut kept = lock(&kept);
                kept.extend(&chunk[..length]);
                let excess = kept.len().saturating_sub(most);
                kept.drain(..excess);
            }
        });
        Self { bytes, reader }
    }

    /// Returns at the end of the stream, or after a second: a process in the background may hold it open.
    pub async fn drained(&self) {
        for _ in 0..200 {
            if self.reader.is_finished() {
                return;
            }
            sleep(Duration::from_millis(5)).await;
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(lock(&self.bytes).make_contiguous()).into_owned()
    }

    pub fn last_lines(&self) -> String {
        let mut bytes = lock(&self.bytes);
        let start = bytes.len().saturating_sub(Self::SHORT);
        let text = String::from_utf8_lossy(&bytes.make_contiguous()[start..]);
        let lines: Vec<&str> = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        lines[lines.len().saturating_sub(Self::LINES)..].join("\n")
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
