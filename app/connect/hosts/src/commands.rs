//! The user's own commands, which run on this machine whatever the target.

mod pair;

use std::time::Duration;

use pair::Pair;
pub use pair::Reversal;
use shakedown_definitions::rig::{Act, Check, Deployer, Injector, Offer, Reply, Running, Site, TargetError};
use shakedown_definitions::{Command, Deploy, Experiment, Fault, Reconfiguration, Side, Way};
use shakedown_process::Program;

pub struct Commands(pub Experiment);

impl Commands {
    /// How long the commands of a fault, and the one that prints the version, may take.
    const BRIEF: Duration = Duration::from_secs(60);

    /// `command`, with these variables, each after `SHAKEDOWN_`.
    fn program(&self, command: &Command, variables: &[(&str, &str)]) -> Program {
        let variables = variables.iter().map(|(name, value)| (format!("SHAKEDOWN_{name}"), (*value).to_owned()));
        Program { variables: variables.collect(), ..Program::new(command, &self.0.folder) }
    }

    async fn version(&self) -> Result<String, TargetError> {
        let printed = self.program(&self.0.target.version, &[]).run(Self::BRIEF).await;
        match printed.map_err(|cause| format!("target.version failed: {cause}"))?.trim() {
            "" => Err("target.version printed nothing".to_owned().into()),
            long if long.len() > 4_096 => Err("target.version printed over 4 KiB: print a digest".to_owned().into()),
            version => Ok(version.to_owned()),
        }
    }
}

impl Injector for Commands {
    fn way(&self) -> Way {
        Way::Command
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        Box::pin(async {
            let (name, seconds) = (fault.name(), fault.duration.as_secs_f64().ceil().to_string());
            let variables = [("FAULT", name.as_str()), ("SERVICE", &fault.service), ("SECONDS", &seconds)];
            let pair = Pair::new(&name, self.program(&fault.inject, &variables), &fault.undo, Self::BRIEF);
            pair.of_fault(&fault.confirm, fault.duration).await?.checked()
        })
    }
}

impl Deployer for Commands {
    fn deploy<'a>(&'a self, side: Side, step: &'a Deploy) -> Offer<'a> {
        let Deploy::Command { run, undo } = step else { return None };
        Some(Box::pin(async move {
            let undo = match &self.0.baseline.deploy {
                _ if side == Side::Baseline && !undo.is_empty() => {
                    return Err("the baseline stays in place: move its undo to the candidate".to_owned().into());
                }
                Some(Deploy::Command { run, .. }) if undo.is_empty() => run,
                _ => undo,
            };
            let (name, run) = (format!("The {}", side.word()), self.program(run, &[("VERSION", side.word())]));
            let back = self.program(undo, &[("VERSION", Side::Baseline.word())]);
            Pair::new(&name, run, undo, self.0.schedule.patience).undone_with(back.variables).checked()
        }))
    }

    fn reconfigure<'a>(&'a self, change: &'a Reconfiguration) -> Offer<'a> {
        change.is_by_command().then(|| {
            Box::pin(async {
                if change.manifest.is_some() || !change.patch.is_null() {
                    return Err("commands take no manifest or patch: name the file in run".to_owned().into());
                }
                let variables = [("SERVICE", change.service.as_str()), ("OBJECT", &change.object), ("TO", &change.to)];
                let run = self.program(&change.run, &variables);
                Pair::new(&change.name(), run, &change.undo, self.0.schedule.patience).checked()
            }) as _
        })
    }
}

impl Site for Commands {
    /// The command does not run yet: nothing of the user's does before they have confirmed.
    fn check(&self) -> Reply<'_, Vec<Check>> {
        Box::pin(async {
            let version = &self.0.target.version;
            let found = self.program(version, &[]).find().map(|_| format!("{version} tells what runs"));
            Ok(vec![Check::of("Version", found)])
        })
    }

    fn running(&self) -> Reply<'_, Running> {
        Box::pin(async { Ok(Running::from([("version".to_owned(), self.version().await?)])) })
    }
}
