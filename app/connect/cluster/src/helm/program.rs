//! The `helm` program, held to the cluster that was verified.

use std::time::Duration;

use serde_json::Value;
use shakedown_definitions::Command;
use shakedown_definitions::rig::TargetError;
use shakedown_process::Program;

use crate::place::connect;
use crate::session::Session;

/// How much longer than its own time limit the program may take.
const SLACK: Duration = Duration::from_secs(60);
/// Each of these would lead past the kubeconfig.
const OVERRIDES: [&str; 6] = ["APISERVER", "TOKEN", "ASUSER", "ASGROUPS", "CAFILE", "TLS_SERVER_NAME"];

/// One release in the session's namespace.
pub(super) struct Helm<'a> {
    session: &'a Session,
    release: &'a str,
    patience: Duration,
}

impl<'a> Helm<'a> {
    pub async fn new(session: &'a Session, release: &'a str, patience: Duration) -> Result<Self, TargetError> {
        let is_plain = release.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '.'));
        if !is_plain || !release.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return Err(format!("{release:?} cannot be the name of a release").into());
        }
        // The program reads the kubeconfig anew, and that may lead elsewhere by now.
        connect(&session.address().cluster(), &session.place.identity).await?;
        Ok(Self { session, release, patience })
    }

    /// Runs `helm VERB OPTIONS RELEASE OPERAND`.
    pub async fn run(
        &self,
        verb: &str,
        options: &[String],
        operand: Option<&str>,
        input: &[u8],
    ) -> Result<String, TargetError> {
        let target = self.session.address();
        let mut words = vec!["helm".to_owned(), verb.to_owned(), format!("--namespace={}", target.namespace)];
        words.push(format!("--kube-context={}", target.context));
        words.extend(target.kubeconfig.map(|path| format!("--kubeconfig={}", path.display())));
        if verb != "history" && verb != "status" {
            words.push(format!("--timeout={}s", self.patience.as_secs()));
        }
        words.extend_from_slice(options);
        words.extend(["--", self.release].into_iter().chain(operand).map(str::to_owned));
        let mut program = Program::new(&Command(words), &self.session.experiment.folder);
        program.variables = OVERRIDES.map(|name| (format!("HELM_KUBE{name}"), String::new())).into();
        program.input = input.to_vec();
        program.run(self.patience + SLACK).await
    }

    /// What `history` or `status` prints; `None` if there is no such release.
    pub async fn ask(&self, verb: &str) -> Result<Option<Value>, TargetError> {
        match self.run(verb, &["--output=json".to_owned()], None, &[]).await {
            Err(error) if error.0.contains("release: not found") => Ok(None),
            printed => json(&printed?).map(Some),
        }
    }
}

pub(super) fn json(printed: &str) -> Result<Value, TargetError> {
    // Pulling a chart from a registry prints a few lines first.
    let found = printed.lines().rev().find_map(|line| serde_json::from_str(line).ok());
    found.ok_or_else(|| TargetError("helm did not answer in JSON".to_owned()))
}
