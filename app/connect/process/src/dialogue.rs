//! A program that is talked to, and that ends by itself when its input does.

use std::time::Duration;

use shakedown_definitions::rig::TargetError;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinHandle;

use crate::Program;
use crate::output::{Ended, Tail};

/// A program that is never killed. Its input ends when this is dropped or this process dies, and it must then end.
pub struct Dialogue {
    name: String,
    said: mpsc::UnboundedSender<Vec<u8>>,
    writer: JoinHandle<()>,
    heard: Mutex<(Child, BufReader<ChildStdout>)>,
    errors: Tail,
}

impl Dialogue {
    pub(crate) fn start(program: &Program) -> Result<Self, TargetError> {
        let mut process = program.spawn(0)?;
        let (Some(mut input), Some(output)) = (process.stdin.take(), process.stdout.take()) else {
            unreachable!("both were asked for as pipes")
        };
        let (said, mut queue) = mpsc::unbounded_channel();
        let mut next = Some(program.input.clone());
        let writer = tokio::spawn(async move {
            while let Some(bytes) = next
                && input.write_all(&bytes).await.is_ok()
            {
                next = queue.recv().await;
            }
        });
        let errors = Tail::of(process.stderr.take(), Tail::SHORT);
        let heard = Mutex::new((process, BufReader::new(output)));
        Ok(Self { name: program.name().to_owned(), said, writer, heard, errors })
    }

    /// Sends a line. That it has ended shows in [`Self::hear`].
    pub fn say(&self, line: &str) {
        let _ = self.said.send(format!("{line}\n").into_bytes());
    }

    /// Sends a line once in each `period`, from now on.
    pub fn keep_saying(&self, line: &str, period: Duration) {
        let (said, line) = (self.said.clone(), format!("{line}\n").into_bytes());
        tokio::spawn(async move {
            while said.send(line.clone()).is_ok() {
                tokio::time::sleep(period).await;
            }
        });
    }

    /// The next line that it prints, of which a long one comes in parts; or else how it ended.
    pub async fn hear(&self) -> Result<String, Ended> {
        let (process, output) = &mut *self.heard.lock().await;
        let mut line = Vec::new();
        if let Ok(1..) = output.take(Tail::SHORT as u64).read_until(b'\n', &mut line).await {
            return Ok(String::from_utf8_lossy(&line).trim_end().to_owned());
        }
        let status = process.wait().await;
        self.errors.drained().await;
        Err(Ended::new(&self.name, &status, String::new(), self.errors.last_lines()))
    }

    /// Ends its input.
    pub fn hang_up(&self) {
        self.writer.abort();
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        self.hang_up();
    }
}
