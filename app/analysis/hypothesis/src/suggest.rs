//! Proposes a starter set of hypotheses from runs that are known to be good.

use std::time::Duration;

use shakedown_definitions::{Direction, Hypothesis, KpiRules, Role};
use shakedown_signals::{Recording, Series, Unit, duration, stats};

use crate::tune::{handier, round_level, rounded};
use crate::{Claim, LiteralKind, Options, Verdict, quoted, verify};

/// The room that a proposed bound leaves beyond what the runs needed.
const ROOM: f64 = 1.5;

/// The most KPIs that get proposals.
const MAX_KPIS: usize = 8;

/// For each KPI that decides: that it stays within what the runs show, and that it recovers as fast as they do.
///
/// Every proposal holds on all `runs`.
pub fn suggest(runs: &[&Recording], rules: &KpiRules) -> Vec<Hypothesis> {
    let Some(first) = runs.first() else { return Vec::new() };
    let names: Vec<&str> = first.series.iter().map(Series::name).collect();
    let directed =
        names.iter().zip(rules.meanings(&names)).filter(|(_, is)| is.decides && is.direction != Direction::Either);
    let proposals = directed.take(MAX_KPIS).filter_map(|(name, meaning)| {
        let series: Vec<&Series> = runs.iter().map(|run| run.find(name).ok()).collect::<Option<_>>()?;
        Some(
            Kpi { name, runs, series, role: meaning.role, rises: meaning.direction == Direction::HigherIsWorse }
                .proposals(),
        )
    });
    let holds =
        |claim: &Claim, run| verify(claim, run, &Options::default()).is_ok_and(|it| it.verdict == Verdict::Holds);
    let is_sound = |proposal: &Hypothesis| {
        Claim::parse(&proposal.claim).is_ok_and(|claim| runs.iter().all(|run| holds(&claim, run)))
    };
    proposals.flatten().filter(is_sound).collect()
}

struct Kpi<'a> {
    name: &'a str,
    runs: &'a [&'a Recording],
    series: Vec<&'a Series>,
    role: Role,
    /// Whether higher is worse.
    rises: bool,
}

impl Kpi<'_> {
    fn proposals(&self) -> Vec<Hypothesis> {
        let (name, kpi) = (self.name, quoted(self.name));
        let (bad, good, side) = if self.rises { (">", "<=", "under") } else { ("<", ">=", "over") };
        let all = || self.series.iter().flat_map(|series| series.values()).copied();
        let calm = self.runs.iter().zip(&self.series).flat_map(|(run, series)| run.calm_values(series));
        let quantile = |q: f64| if self.rises { q } else { 1.0 - q };
        let outer = self.limit(stats::quantile(all(), quantile(1.0)));
        let normal = self.limit(stats::quantile(calm.copied(), quantile(0.95)));
        let mut proposals = Vec::new();
        if let Some(limit) = &outer {
            let claim = format!("Globally, it is never the case that {{{kpi} {bad} {limit}}} holds.");
            proposals.push(Hypothesis::new(&format!("{name} stays {side} {limit}"), &claim));
        }
        if let Some(limit) = normal.filter(|normal| Some(normal) != outer.as_ref()) {
            let response = |deadline: &str| {
                format!(
                    "Globally, if {{{kpi} {bad} {limit}}} then in response {{{kpi} {good} {limit}}} within {deadline}."
                )
            };
            if let Some(deadline) = self.deadline(&response("1s")) {
                proposals.push(Hypothesis::new(&format!("{name} recovers within {deadline}"), &response(&deadline)));
            }
        }
        proposals
    }

    /// A round limit with room beyond `level`; `None` if it could never be passed.
    fn limit(&self, level: f64) -> Option<String> {
        let unit = self.series[0].unit();
        // An error rate of nothing is luck, and no promise.
        let least = match (self.role, unit) {
            (Role::Errors, Some(Unit::Share)) => 0.01,
            (Role::Errors, Some(Unit::Percent)) => 1.0,
            _ => 0.0,
        };
        let room = level.abs() * if self.rises { ROOM - 1.0 } else { 1.0 / ROOM - 1.0 };
        let limit = if self.rises { (level + room).max(least) } else { level + room };
        let is_beyond_reach = match (self.rises, unit) {
            (true, Some(Unit::Share)) => limit >= 1.0,
            (true, Some(Unit::Percent)) => self.role == Role::Errors && limit >= 100.0,
            (rises, _) => !rises && limit == 0.0,
        };
        let limit = Some(limit).filter(|limit| limit.is_finite() && !is_beyond_reach)?;
        let (value, symbol) = round_level(limit, unit, if self.rises { f64::ceil } else { f64::floor });
        let (value, symbol) = handier(value, symbol);
        Some(format!("{value}{symbol}"))
    }

    /// The deadline that `claim` needs on these runs, with room; `None` if it is never triggered or never met.
    fn deadline(&self, claim: &str) -> Option<String> {
        let claim = Claim::parse(claim).ok()?;
        let deadline = |claim: &Claim| claim.knobs().into_iter().find(|knob| knob.kind == LiteralKind::Duration);
        let tightest = claim.tightest(&deadline(&claim)?, self.runs, &Options::default()).ok()?;
        let seconds = deadline(&Claim::parse(&tightest.text).ok()?)?.value * ROOM;
        let seconds =
            if seconds < 1.0 { rounded(seconds, 1, f64::ceil) } else { rounded(seconds.ceil(), 2, f64::ceil) };
        Some(duration::format(Duration::from_millis((seconds * 1e3).ceil() as u64)))
    }
}
