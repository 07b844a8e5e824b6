//! What the wizard has learnt of one source: whether it answers, and what it offers.

use std::path::Path;
use std::sync::Arc;

use shakedown_workbench::definitions::source::{KpiQuery, Source};
use shakedown_workbench::signals::{Interval, text};
use shakedown_workbench::telemetry::{Probe, read_dashboard};
use shakedown_workbench::{Error, Job, Wake};

use super::preview::Preview;

/// Queries to add, with a sentence on where they come from and notes on what was left out.
type Found = (Vec<KpiQuery>, String, Vec<String>);

#[derive(Default)]
pub struct Session {
    testing: Option<Job<Probe>>,
    tested: Option<Result<Arc<Probe>, Error>>,
    finding: Option<Job<Found>>,
    /// What the last search for queries came to.
    pub found: Option<Result<(String, Vec<String>), Error>>,
    /// The position of the query that is edited and previewed.
    pub query: usize,
    pub preview: Preview,
}

impl Session {
    pub fn test(&mut self, source: &Source, wake: &Wake) {
        let source = source.clone();
        (self.tested, self.found, self.preview) = Default::default();
        self.testing = Some(Job::spawn(wake, move |reporter| Probe::open(&source, &reporter.cancel)));
    }

    pub fn is_testing(&self) -> bool {
        self.testing.is_some()
    }

    pub fn is_finding(&self) -> bool {
        self.finding.is_some()
    }

    pub fn failure(&self) -> Option<&Error> {
        self.tested.as_ref()?.as_ref().err()
    }

    /// The connection, if it was tested with `source` as it now is.
    pub fn probe(&self, source: &Source) -> Option<&Arc<Probe>> {
        self.tested.as_ref()?.as_ref().ok().filter(|probe| probe.serves(source))
    }

    pub fn find_queries(&mut self, source: &Source, interval: Interval, wake: &Wake) {
        let Some(probe) = self.probe(source).cloned() else { return };
        self.finding = Some(Job::spawn(wake, move |reporter| {
            let offer = probe.offer(interval, &reporter.cancel)?;
            let presets = Some(text::list(&offer.presets, 6)).filter(|presets| !presets.is_empty());
            let origin =
                presets.map_or("from its metrics".to_owned(), |presets| format!("with the presets for {presets}"));
            Ok((offer.kpis, origin, Vec::new()))
        }));
    }

    pub fn read_dashboard(&mut self, path: &Path, wake: &Wake) {
        let path = path.to_owned();
        let read = move |_: &_| read_dashboard(&path).map(|(kpis, notes)| (kpis, "in the dashboard".to_owned(), notes));
        self.finding = Some(Job::spawn(wake, read));
    }

    /// Takes in what jobs have found. A source that has just answered and has no queries is asked for some.
    pub fn update(&mut self, source: &mut Source, interval: Option<Interval>, wake: &Wake) {
        if let Some(tested) = Job::finished(&mut self.testing) {
            self.tested = Some(tested.map(Arc::new));
            if let Some(interval) = interval.filter(|_| source.kind.has_kpis() && source.kpis.is_empty()) {
                self.find_queries(source, interval, wake);
            }
        }
        if let Some(found) = Job::finished(&mut self.finding) {
            self.found = Some(found.map(|(kpis, origin, notes)| {
                let (all, added) = (kpis.len(), source.add_queries(kpis));
                let words = if all == 1 { "1 query".to_owned() } else { format!("{all} queries") };
                let known = if added < all { format!(", of which {} you had", all - added) } else { String::new() };
                (format!("Found {words} {origin}{known}."), notes)
            }));
        }
    }
}
