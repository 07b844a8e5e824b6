//! k6 as a process on this machine.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use shakedown_definitions::rig::Reply;
use shakedown_definitions::{Command, Experiment};
use shakedown_process::{Child, Program};
use tokio::io::AsyncReadExt;

use super::{Instance, Place, Plan, RUN, URL_VARIABLE};
use crate::load::PATIENCE;

/// How long a script's teardown may take.
const TEARDOWN: Duration = Duration::from_secs(3);

pub struct Machine(pub Rc<Experiment>);

impl Machine {
    /// The words of `line`, with the wrapper of `script` as their input.
    fn program(&self, line: &str, plan: Plan, script: &Path) -> Program {
        let path = script.to_string_lossy();
        let path = if cfg!(windows) { format!("/{}", path.replace('\\', "/")) } else { path.into_owned() };
        let mut program = Program::new(&Command::of(line.split_whitespace().chain(["-"])), &self.0.folder);
        program.variables.push((URL_VARIABLE.to_owned(), self.0.workload.url.clone()));
        Program { input: plan.wrapper(&path).into(), ..program }
    }
}

impl Place for Machine {
    fn is_local(&self) -> bool {
        true
    }

    fn check(&self, plan: Plan, script: PathBuf) -> Reply<'_, String> {
        Box::pin(async move {
            // This loads the script, and k6 lets a script make no request while it loads.
            let program = self.program("k6 inspect --no-color --include-system-env-vars", plan, &script);
            program.run(PATIENCE).await.map(|_| "k6 on this machine".to_owned())
        })
    }

    fn instance(&self, plan: Plan, script: PathBuf) -> Rc<dyn Instance> {
        Rc::new(Process { program: self.program(RUN, plan, &script), child: OnceCell::new() })
    }
}

struct Process {
    program: Program,
    child: OnceCell<Child>,
}

impl Instance for Process {
    fn start(&self) -> Reply<'_, LocalBoxStream<'static, Vec<u8>>> {
        Box::pin(async {
            let (child, output) = self.program.listen()?;
            self.child.set(child).ok();
            let pieces = stream::unfold(output, async |mut output| {
                let mut piece = Vec::with_capacity(64 << 10);
                matches!(output.read_buf(&mut piece).await, Ok(1..)).then_some((piece, output))
            });
            Ok(pieces.boxed_local())
        })
    }

    fn epitaph<'a>(&'a self, _: &'a str) -> Reply<'a, String> {
        Box::pin(async {
            let child = self.child.get().ok_or_else(|| "k6 has not started".to_owned())?;
            Ok(child.wait().await.to_string())
        })
    }

    fn halt(&self) -> Reply<'_, ()> {
        Box::pin(async {
            if let Some(child) = self.child.get() {
                child.stop(TEARDOWN).await;
            }
            Ok(())
        })
    }
}
