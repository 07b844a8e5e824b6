//! Which service calls which, as the spans show it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use crate::{Spans, Symbol};

/// The services of a recording and the calls between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallGraph {
    /// The calls between different services, sorted by caller and then by callee.
    pub calls: Vec<Call>,
    /// Every service that has a span, sorted.
    pub services: Vec<String>,
}

/// All the calls from one service to another.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The service that asked.
    pub caller: String,
    /// The service that was asked.
    pub callee: String,
    /// How often.
    pub count: usize,
    /// How many of the callee's spans ended in an error.
    pub failures: usize,
    /// The median length of the callee's spans.
    pub median: Duration,
}

impl CallGraph {
    /// A call is a span whose parent is another service's. Only ids decide that, so clocks may disagree; a span
    /// whose parent is missing is nobody's call.
    pub fn of(spans: &Spans) -> Self {
        let owners: HashMap<_, _> = spans.records.iter().map(|span| ((span.trace, span.id), span.service)).collect();
        let mut tallies: BTreeMap<(&str, &str), (Vec<Duration>, usize)> = BTreeMap::new();
        for span in &spans.records {
            if let Some(&caller) = span.parent.and_then(|parent| owners.get(&(span.trace, parent)))
                && caller != span.service
            {
                let (lengths, failures) =
                    tallies.entry((&spans.symbols[caller], &spans.symbols[span.service])).or_default();
                lengths.push(span.interval.duration());
                *failures += usize::from(span.failed);
            }
        }
        let calls = tallies.into_iter().map(|((caller, callee), (mut lengths, failures))| {
            lengths.sort_unstable();
            let count = lengths.len();
            let median = (lengths[(count - 1) / 2] + lengths[count / 2]) / 2;
            Call { caller: caller.to_owned(), callee: callee.to_owned(), count, failures, median }
        });
        let services: BTreeSet<Symbol> = spans.records.iter().map(|span| span.service).collect();
        let mut services: Vec<String> = services.into_iter().map(|name| spans.symbols[name].to_owned()).collect();
        services.sort();
        Self { calls: calls.collect(), services }
    }
}
