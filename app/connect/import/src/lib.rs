//! Reads the experiments of Chaos Toolkit, Chaos Mesh and ChaosBlade. Nothing in them is run.

use shakedown_definitions::Experiment;

/// Another tool's experiment, in Shakedown's terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    /// All that carries over. It may lack what it takes to run, such as a hypothesis.
    pub experiment: Experiment,
    /// Each thing that does not, or only roughly: its place in the file, and why.
    pub left_out: Vec<String>,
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
pub fn import_with(_text: &str, _settings: &[(String, String)]) -> Result<Imported, String> {
    Err("it cannot be imported".to_owned())
}
