//! Reads the experiments of Chaos Toolkit, Chaos Mesh and ChaosBlade. Nothing in them is run.
//!
//! Start at [`import`]. The readers use up the parts of a file that they understand, and whatever is left over is
//! reported, so a key that nobody thought of cannot vanish. Nothing here reads a file or the environment.
//!
//! ```
//! let manifest = "
//! apiVersion: chaos-mesh.org/v1alpha1
//! kind: NetworkChaos
//! metadata: {name: lossy-cart}
//! spec:
//!   action: loss
//!   mode: all
//!   selector: {labelSelectors: {app: cart}}
//!   loss: {loss: '25', correlation: '50'}
//!   duration: 1m
//! ";
//! let imported = shakedown_import::import(manifest)?;
//! assert_eq!(imported.experiment.faults[0].strength(), 0.25);
//! assert!(imported.left_out[0].starts_with("spec.loss.correlation: "));
//! # Ok::<(), String>(())
//! ```

mod blade;
mod draft;
mod ledger;
mod manifests;
mod mesh;
mod node;
mod parse;
mod secrets;
mod toolkit;
mod variables;

use shakedown_definitions::Experiment;

use crate::draft::Draft;
use crate::ledger::Ledger;
use crate::node::Node;
use crate::variables::Variables;

/// The most text that aliases may unfold to, and again variables.
const MOST_TEXT: usize = 8 << 20;

/// Another tool's experiment, in Shakedown's terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    /// All that carries over. It may lack what it takes to run, such as a hypothesis.
    pub experiment: Experiment,
    /// Each thing that does not, or only roughly: its place in the file, and why.
    pub left_out: Vec<String>,
}

impl Imported {
    /// Whether anything that disturbs the system has carried over.
    pub fn has_acts(&self) -> bool {
        !(self.experiment.faults.is_empty() && self.experiment.reconfigurations.is_empty())
    }

    /// What the user must add before it is an experiment worth running.
    pub fn lacks(&self) -> Vec<&'static str> {
        let Experiment { workload, sources, hypotheses, .. } = &self.experiment;
        let has_kpis = workload.is_sent() || sources.iter().any(|source| source.kind.has_kpis());
        let needs = [
            (self.has_acts(), "a [[fault]]"),
            (has_kpis, "a [workload] or a [[source]] of KPIs"),
            (!hypotheses.is_empty(), "a [[hypothesis]] or a [candidate]"),
        ];
        needs.into_iter().filter(|(is_met, _)| !is_met).map(|(_, need)| need).collect()
    }

    /// The experiment as TOML, under comments that say what was left out.
    pub fn to_toml(&self) -> Result<String, String> {
        let mut lines = Vec::new();
        if !self.left_out.is_empty() {
            lines.push("# Left out or changed by the import:\n".to_owned());
            lines.extend(self.left_out.iter().map(|note| format!("# - {note}\n")));
        }
        lines.extend(self.lacks().iter().map(|need| format!("# It still needs {need}.\n")));
        let gap = if lines.is_empty() { "" } else { "\n" };
        Ok(format!("{}{gap}{}", lines.concat(), self.experiment.to_toml().map_err(|error| error.to_string())?))
    }
}

/// Whether `text` is meant as one of these tools' files, be it right or wrong.
pub fn is_meant_by(text: &str) -> bool {
    let has_key = |key: &str| text.contains(&format!("\"{key}\"")) || text.contains(&format!("{key}:"));
    ["chaos-mesh.org/", "chaosblade.io/", "steady-state-hypothesis"].iter().any(|sign| text.contains(sign))
        || has_key("method") && has_key("provider")
}

/// Reads JSON or YAML. An error names the place and the cause.
pub fn import(text: &str) -> Result<Imported, String> {
    import_with(text, &[])
}

/// As [`import`], with values for the `configuration` of a Chaos Toolkit experiment.
pub fn import_with(text: &str, settings: &[(String, String)]) -> Result<Imported, String> {
    let documents = parse::documents(text)?;
    let experiment = documents.iter().find(|document| toolkit::is_experiment(document));
    if experiment.is_some() && documents.len() > 1 {
        return Err("an experiment of Chaos Toolkit must be the only document in its file".to_owned());
    }
    if experiment.is_none() && !documents.iter().any(manifests::holds_chaos) {
        return Err("it is no experiment of Chaos Toolkit, which has a method, \
                    and holds no object whose apiVersion is of chaos-mesh.org or chaosblade.io"
            .to_owned());
    }
    let (ledger, mut draft) = (Ledger::new(Variables::of(experiment, settings)?), Draft::new());
    let roots: Vec<Node<'_>> = match documents.as_slice() {
        [only] => vec![Node::root(only, &ledger, String::new())],
        all => {
            all.iter().zip(1..).map(|(it, number)| Node::root(it, &ledger, format!("document {number}, "))).collect()
        }
    };
    for root in &roots {
        if experiment.is_some() { toolkit::read(root, &mut draft)? } else { manifests::read(root, &mut draft) }
    }
    ledger.variables.check_budget()?;
    Ok(Imported { experiment: draft.finish()?, left_out: roots.iter().flat_map(ledger::report).collect() })
}
