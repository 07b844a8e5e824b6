//! One KPI under one fault, measured and ready to be weighed against all the others.

use shakedown_definitions::{Direction, KpiMeaning, Role, Side};

use crate::contrast::{self, Contrast};
use crate::evidence::KpiEvidence;
use crate::phases::Phase;
use crate::reading::Reading;
use crate::scale::{Setting, scaled};
use crate::{Evidence, Levels};

pub struct Trial<'a> {
    pub evidence: &'a Evidence,
    pub kpi: &'a KpiEvidence,
    pub meaning: KpiMeaning,
    measures: [Measure; 2],
}

/// One phase of a [`Trial`].
#[derive(Default)]
pub struct Measure {
    pub levels: Levels,
    /// The version of each run that should have given a level and did not.
    pub gaps: Vec<Side>,
    /// The logarithm of "how many times worse", which needs only one run of each version.
    pub difference: Option<f64>,
    pub contrast: Option<Contrast>,
}

impl<'a> Trial<'a> {
    /// Measures every KPI of `evidence`, whose `meanings` are in the same order.
    pub fn all(evidence: &'a Evidence, meanings: &[KpiMeaning]) -> Vec<Self> {
        let kpis = || evidence.kpis.iter().zip(meanings);
        let throughputs: Vec<&KpiEvidence> =
            kpis().filter(|(_, meaning)| meaning.role == Role::Throughput).map(|(kpi, _)| kpi).collect();
        kpis().map(|(kpi, &meaning)| Self::new(evidence, kpi, meaning, traffic_of(kpi, &throughputs))).collect()
    }

    fn new(evidence: &'a Evidence, kpi: &'a KpiEvidence, meaning: KpiMeaning, traffic: Option<&KpiEvidence>) -> Self {
        let mut trial = Self { evidence, kpi, meaning, measures: Default::default() };
        let mut calm_variance = 0.0;
        for &phase in trial.phases() {
            let levels = trial.per_run(kpi, phase, |reading| reading.level(meaning.absent_is_zero));
            let scaled = scaled(kpi, meaning, &levels, &trial.setting(phase, traffic));
            if phase == Phase::Calm {
                (calm_variance, _) = contrast::pooled_variance(&scaled.levels);
            }
            trial.measures[phase as usize] = Measure {
                levels,
                gaps: trial.gaps(phase, traffic),
                difference: contrast::difference(&scaled.levels),
                contrast: Contrast::of(&scaled.levels, calm_variance, scaled.least_variance),
            };
        }
        trial
    }

    /// The phases that its runs have, calm first.
    pub fn phases(&self) -> &'static [Phase] {
        &Phase::BOTH[..1 + usize::from(self.evidence.expects_fault)]
    }

    /// The phase that the runs were made for.
    pub fn main_phase(&self) -> Phase {
        if self.evidence.expects_fault { Phase::Fault } else { Phase::Calm }
    }

    pub fn measure(&self, phase: Phase) -> &Measure {
        &self.measures[phase as usize]
    }

    pub fn has_direction(&self) -> bool {
        self.meaning.direction != Direction::Either
    }

    /// Positive if a rise in scaled levels is the harm to look for. Without a direction, any move is.
    pub fn harmful_sign(&self, phase: Phase) -> f64 {
        self.measure(phase).difference.filter(|_| !self.has_direction()).map_or(1.0, f64::signum)
    }

    /// The logarithm of the score.
    pub fn harm(&self, phase: Phase) -> Option<f64> {
        Some(self.measure(phase).difference? * self.harmful_sign(phase))
    }

    /// The estimate of [`Self::harm`]; `None` with too few levels.
    pub fn estimate(&self, phase: Phase) -> Option<Contrast> {
        Some(self.measure(phase).contrast?.towards(self.harmful_sign(phase)))
    }

    /// Looking both ways is two chances of a false alarm.
    pub fn p_worse(&self, phase: Phase) -> Option<f64> {
        Some(self.estimate(phase)?.p_worse() * if self.has_direction() { 1.0 } else { 2.0 })
    }

    pub fn p_better(&self, phase: Phase) -> Option<f64> {
        Some(self.estimate(phase).filter(|_| self.has_direction())?.towards(-1.0).p_worse())
    }

    fn per_run(&self, kpi: &KpiEvidence, phase: Phase, value: impl Fn(Reading) -> Option<f64>) -> Levels {
        let runs = self.evidence.sides.iter().zip(kpi.readings(phase));
        Levels::gather(runs.filter_map(|(&side, reading)| Some((side, value((*reading)?)?))))
    }

    fn setting(&self, phase: Phase, traffic: Option<&KpiEvidence>) -> Setting {
        let mean = |kpi, value: fn(Reading) -> Option<f64>| self.per_run(kpi, phase, value).overall();
        Setting {
            magnitude: mean(self.kpi, |reading| Some(reading.magnitude()).filter(|size| size.is_finite())),
            samples: mean(self.kpi, |reading| Some(reading.expected)).max(1.0),
            sparse: self.kpi.readings(phase).iter().flatten().all(|reading| reading.is_mostly_zero()),
            traffic: traffic.map_or(0.0, |traffic| mean(traffic, |reading| reading.level(false))),
        }
    }

    /// A service that got no requests has no latency to report, which is no gap in the evidence.
    fn gaps(&self, phase: Phase, traffic: Option<&KpiEvidence>) -> Vec<Side> {
        let traffic = traffic.filter(|_| self.meaning.role == Role::Latency);
        let idle = |run: usize| traffic.and_then(|kpi| kpi.readings(phase)[run]).is_some_and(Reading::is_mostly_zero);
        let level = |run: usize| self.kpi.readings(phase)[run]?.level(self.meaning.absent_is_zero);
        let runs = self.evidence.sides.iter().enumerate();
        runs.filter(|&(run, _)| level(run).is_none() && !idle(run)).map(|(_, &side)| side).collect()
    }
}

/// The throughput of the KPI's own service, or the only one if its name gives no service.
fn traffic_of<'a>(kpi: &KpiEvidence, throughputs: &[&'a KpiEvidence]) -> Option<&'a KpiEvidence> {
    fn service(kpi: &KpiEvidence) -> Option<&str> {
        kpi.name.split_once('_').map(|(service, _)| service)
    }
    match throughputs {
        [only] if service(kpi).is_none() || service(only).is_none() => Some(only),
        _ => throughputs.iter().copied().find(|throughput| service(throughput) == service(kpi)),
    }
}
