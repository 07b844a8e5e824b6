//! From what tracers reported of a trace to spans whose parents tell who called whom.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use shakedown_signals::text::{count, quantity};
use shakedown_signals::{Interval, Span, Symbol, Symbols, Unit};

use super::{Report, Side};

/// Some tracers round a span's start to the millisecond.
const ROUNDING: Duration = Duration::from_millis(1);
/// How many spans with one id a part is compared with, which keeps a file of equal ids from taking for ever.
const MOST_SHARERS: usize = 8;

/// How often each flaw was met.
#[derive(Default)]
pub struct Mending {
    repeats: usize,
    untimed: usize,
    unnamed: usize,
    unended: usize,
    stand_ins: usize,
    orphans: usize,
    early: usize,
    skew: Duration,
}

impl Mending {
    pub fn trace(&mut self, trace: u128, reports: Vec<Report>, symbols: &mut Symbols) -> Vec<Span> {
        let taken: HashSet<u64> =
            reports.iter().flat_map(|report| [Some(report.id), report.parent]).flatten().collect();
        let mut spare_ids = (0..=u64::MAX).rev().filter(|id| !taken.contains(id));
        let mut reports = self.merge(reports);
        separate(&mut reports, &mut spare_ids);
        self.add_stand_ins(&mut reports, &mut spare_ids);
        let spans: Vec<Span> = reports.into_iter().filter_map(|report| self.span(trace, report, symbols)).collect();
        self.check_parents(&spans);
        spans
    }

    /// Makes one of the copies and parts of each span. Those with one id end up together, a server's last.
    fn merge(&mut self, mut reports: Vec<Report>) -> Vec<Report> {
        fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        let is_server = |report: &Report| report.side == Some(Side::Server);
        // Tags that were sent after their span tell neither its end of the call nor its start.
        let is_scrap = |report: &Report| report.side.is_none() && report.start.is_none();
        reports.sort_by_key(|it| (it.id, is_scrap(it), is_server(it), it.start.is_none(), it.start, it.service));
        let mut merged: Vec<Report> = Vec::with_capacity(reports.len());
        for part in reports {
            let mut sharers = merged.iter_mut().rev().take(MOST_SHARERS).take_while(|whole| whole.id == part.id);
            let whole = sharers.find(|whole| {
                (is_scrap(&part) || is_server(&part) == is_server(whole))
                    && agree(part.service, whole.service)
                    && agree(part.start, whole.start)
            });
            let Some(whole) = whole else {
                merged.push(part);
                continue;
            };
            self.repeats += 1;
            *whole = Report {
                parent: whole.parent.or(part.parent),
                service: whole.service.or(part.service),
                operation: whole.operation.or(part.operation),
                length: whole.length.max(part.length),
                failed: whole.failed || part.failed,
                side: whole.side.or(part.side),
                peer: whole.peer.or(part.peer),
                ..*whole
            };
        }
        merged
    }

    /// A database, or a service that was down, leaves no span: the client's span tells all that is known of the call.
    fn add_stand_ins(&mut self, reports: &mut Vec<Report>, spare_ids: &mut impl Iterator<Item = u64>) {
        let parents: HashSet<u64> = reports.iter().filter_map(|report| report.parent).collect();
        let unanswered = reports.iter().filter(|it| it.side == Some(Side::Client) && !parents.contains(&it.id));
        let stand_ins: Vec<Report> = (unanswered.filter(|it| it.start.is_some() && it.peer.is_some()))
            .filter(|client| client.peer != client.service)
            .zip(spare_ids)
            .map(|(client, id)| Report { id, parent: Some(client.id), service: client.peer, ..*client })
            .collect();
        self.stand_ins += stand_ins.len();
        reports.extend(stand_ins);
    }

    fn span(&mut self, trace: u128, report: Report, symbols: &mut Symbols) -> Option<Span> {
        let Report { id, failed, .. } = report;
        self.untimed += usize::from(report.start.is_none());
        let start = report.start?;
        let length = report.length.and_then(|nanos| u64::try_from(nanos).ok()).map(Duration::from_nanos);
        self.unended += usize::from(length.is_none());
        self.unnamed += usize::from(report.service.is_none());
        Some(Span {
            trace,
            id,
            parent: report.parent.filter(|&parent| parent != id),
            service: report.service.unwrap_or_else(|| symbols.intern("unknown")),
            operation: report.operation.unwrap_or_else(|| symbols.intern("")),
            interval: Interval { start, end: start + length.unwrap_or_default() },
            failed,
        })
    }

    fn check_parents(&mut self, spans: &[Span]) {
        let by_id: HashMap<u64, &Span> = spans.iter().map(|span| (span.id, span)).collect();
        for span in spans {
            match span.parent.map(|parent| by_id.get(&parent)) {
                Some(None) => self.orphans += 1,
                Some(Some(parent)) if parent.interval.start.since(span.interval.start) > ROUNDING => {
                    self.early += 1;
                    self.skew = self.skew.max(parent.interval.start.since(span.interval.start));
                }
                _ => {}
            }
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let skew = quantity(self.skew.as_secs_f64() * 1e3, Some(Unit::Milliseconds));
        let skew = format!("starting up to {skew} before the parent; times are as recorded");
        let notes = [
            (self.repeats, "merged", "that came again, whole or in part"),
            (self.untimed, "left out", "without a start"),
            (self.unended, "gave no length to", "without an end after the start"),
            (self.unnamed, "gave the service \"unknown\" to", "without one"),
            (self.stand_ins, "added", "for callees that left none, with the client's times and outcome"),
            (self.orphans, "found no parent for", "that should have one; such a span counts as no call"),
            (self.early, "clocks disagree, with", &skew),
        ];
        let notes = notes.into_iter().filter(|&(spans, ..)| spans > 0);
        notes.map(|(spans, before, after)| format!("{before} {} {after}", count(spans, "span"))).collect()
    }
}

/// In Zipkin both ends of a call may share an id. The server's end becomes the child of the client's, and the
/// parent of what it went on to do.
fn separate(reports: &mut [Report], spare_ids: &mut impl Iterator<Item = u64>) {
    // From a shared id and a child's service to the child's parent; without a service, for any other child.
    let mut heirs: HashMap<(u64, Option<Symbol>), u64> = HashMap::new();
    let mut servers = HashSet::new();
    for sharers in reports.chunk_by_mut(|one, other| one.id == other.id) {
        let [first, others @ ..] = sharers else { continue };
        for (other, id) in others.iter_mut().zip(&mut *spare_ids) {
            other.id = id;
            if other.side == Some(Side::Server) && first.side != Some(Side::Server) {
                first.parent = first.parent.or(other.parent);
                other.parent = Some(first.id);
                (other.start, other.length) = (other.start.or(first.start), other.length.or(first.length));
                (first.start, first.length) = (first.start.or(other.start), first.length.or(other.length));
                servers.insert(id);
                heirs.entry((first.id, other.service)).or_insert(id);
                heirs.entry((first.id, first.service)).or_insert(first.id);
                heirs.entry((first.id, None)).or_insert(id);
            }
        }
    }
    for report in reports.iter_mut().filter(|report| !servers.contains(&report.id)) {
        let heir = |parent| heirs.get(&(parent, report.service)).or_else(|| heirs.get(&(parent, None)));
        report.parent = report.parent.map(|parent| heir(parent).copied().unwrap_or(parent));
    }
}
