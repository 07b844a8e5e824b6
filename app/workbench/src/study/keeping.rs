//! Writes to the project that keeps a study. Others may write to it too, so nothing is replaced unseen.

use shakedown_definitions::{Hypothesis, KpiRules};
use shakedown_store::Project;

use super::{Findings, Study};
use crate::{Error, Item, contents};

impl Study {
    /// It as its project now has it.
    pub fn reloaded(&self) -> Result<Self, Error> {
        self.home.as_ref().map_or_else(|| Ok(self.clone()), |(path, item)| Self::of_item(&Project::open(path)?, *item))
    }

    /// Applies `change` to the rules and hypotheses that its project now has, and returns it as it then stands.
    pub fn revised(&self, change: impl FnOnce(&mut KpiRules, &mut Vec<Hypothesis>)) -> Result<Self, Error> {
        let Some((path, item)) = &self.home else { return Ok(self.clone()) };
        let project = Project::open(path)?;
        match *item {
            Item::Experiment(id) => project.update_experiment(id, |definition, _| {
                let mut rules = definition.kpi_rules();
                change(&mut rules, &mut definition.hypotheses);
                (definition.edge, definition.kpis) = (rules.edge, rules.settings);
            })?,
            Item::Comparison(id) => project.update_comparison(id, change)?,
            Item::Recording(_) => {}
        }
        Self::of_item(&project, *item)
    }

    /// Keeps the summary of its `findings` for listings, unless the project has moved on.
    pub fn save(&self, findings: &Findings) -> Result<(), Error> {
        let Some((path, item)) = &self.home else { return Ok(()) };
        let (project, summary) = (Project::open(path)?, findings.summary());
        let present = Self::of_item(&project, *item)?;
        let is_stale = (&present.rules, &present.hypotheses, present.missing_runs)
            != (&self.rules, &self.hypotheses, self.missing_runs);
        // Merely looking at a project must not write to it.
        if is_stale
            || contents(&project)?.iter().any(|entry| (entry.item, entry.summary.as_ref()) == (*item, Some(&summary)))
        {
            return Ok(());
        }
        let text = serde_json::to_string(&summary).map_err(|error| Error::in_file(path, error))?;
        match *item {
            Item::Experiment(id) => Ok(project.set_summary(id, &text)?),
            Item::Comparison(id) => Ok(project.set_comparison_summary(id, &text)?),
            Item::Recording(_) => Ok(()),
        }
    }
}
