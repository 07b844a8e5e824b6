//! `shakedown recover`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use shakedown_workbench::definitions::source::Cluster;
use shakedown_workbench::signals::text;
use shakedown_workbench::{Error, Journals, Leftover, Remedy, Tone, cluster_of, read_experiment, recover_cluster};

use crate::arguments::{ClusterArguments, assignment};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// Also undo what the journal in this experiment's cluster lists, whichever machine wrote it
    #[arg(conflicts_with = "cluster")]
    experiment: Option<PathBuf>,
    /// Give one of the experiment's variables another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, requires = "experiment")]
    set: Vec<(String, String)>,
    /// List what is left, and undo nothing
    #[arg(long)]
    dry_run: bool,
    /// Drop what this machine's journal lists without undoing it, because you have seen to it
    #[arg(long, conflicts_with_all = ["dry_run", "experiment", "cluster"])]
    forget: bool,
    #[command(flatten, next_help_heading = "A cluster's journal, without an experiment's file")]
    cluster: ClusterArguments,
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let remedy = match (self.dry_run, self.forget) {
            (true, _) => Remedy::List,
            (_, true) => Remedy::Forget,
            _ => Remedy::Undo,
        };
        let mut found = Journals::default().recover(remedy)?;
        // A cluster that cannot be reached must not hide what became of the rest.
        let in_cluster = self.cluster().and_then(|cluster| {
            cluster.map_or(Ok(Vec::new()), |(cluster, identity)| recover_cluster(&cluster, &identity, !self.dry_run))
        });
        for leftover in in_cluster.iter().flatten() {
            // The cluster only names this step, and this machine's journal had it.
            if leftover.by_hand.is_empty() && found.iter().any(|known| known.what == leftover.what) {
                continue;
            }
            found.retain(|known| known.undone || known.what != leftover.what || known.place != leftover.place);
            found.push(leftover.clone());
        }
        if in_cluster.is_ok() || !found.is_empty() {
            output.print(&json!({"leftovers": found}), || lines(&found, remedy))?;
        }
        in_cluster?;
        match (found.iter().filter(|leftover| !leftover.undone).count(), remedy) {
            (0, _) | (_, Remedy::Forget) => Ok(Tone::Good),
            (_, Remedy::List) => Ok(Tone::Bad),
            (left, Remedy::Undo) => Err(Error::Refused(format!(
                "{} could not be taken. Try again, or see to it by hand and then run `shakedown recover --forget`",
                text::count(left, "undo step")
            ))),
        }
    }

    /// The cluster that is named, and the identity that it must have, if any.
    fn cluster(&self) -> Result<Option<(Cluster, String)>, Error> {
        if let Some(path) = &self.experiment {
            return Ok(cluster_of(&read_experiment(path, &self.set)?));
        }
        let cluster = self.cluster.cluster();
        Ok((cluster != Cluster::default()).then_some((cluster, String::new())))
    }
}

fn lines(found: &[Leftover], remedy: Remedy) -> Vec<String> {
    let each = found.iter().map(|leftover| {
        let state = match remedy {
            _ if leftover.undone => "Undone",
            Remedy::Forget => "Forgotten",
            Remedy::List => "May still hold",
            Remedy::Undo => "NOT undone",
        };
        format!("{state}: {}", leftover.lines().join("\n"))
    });
    each.chain(found.is_empty().then(|| "Nothing is left behind.".to_owned())).collect()
}
