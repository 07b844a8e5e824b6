//! The verification timeline: what a hypothesis measures, and where each part of it is true.

use shakedown_hypothesis::{Claim, HypothesisError, Lane, Measured, Options, Verification, verify};
use shakedown_signals::{Recording, Series};

use super::{Chart, Ink, TimeAxis, Trace};

/// A hypothesis, judged and ready to be drawn.
#[derive(Debug)]
pub struct Timeline {
    /// What was judged.
    pub claim: Claim,
    /// The verdict and its violations.
    pub verification: Verification,
    /// The time axis, with the faults.
    pub axis: TimeAxis,
    /// A plot for each term that the hypothesis measures.
    pub charts: Vec<Chart>,
    /// Where it is met, violated or in doubt.
    pub strip: Lane,
    /// Where each of its parts is true.
    pub lanes: Vec<Lane>,
}

impl Timeline {
    /// Judges `text` on `recording`.
    pub fn new(text: &str, recording: &Recording, options: &Options) -> Result<Self, HypothesisError> {
        let claim = Claim::parse(text)?;
        let verification = verify(&claim, recording, options)?;
        let axis = TimeAxis::of(recording);
        let chart = |Measured { series, thresholds, counterparts }| {
            let (title, unit) = (series.name().to_owned(), series.unit());
            let trace =
                |(at, series): (usize, Series)| Trace::new(series.name(), Ink::Series(at), series.clone(), axis.origin);
            Chart {
                title,
                unit,
                thresholds,
                traces: [series].into_iter().chain(counterparts).enumerate().map(trace).collect(),
            }
        };
        let charts = verification.measured().into_iter().map(chart).collect();
        Ok(Self { strip: verification.strip(), lanes: verification.lanes(), claim, verification, axis, charts })
    }

    /// The hypothesis with one threshold of one chart moved to `level`; `None` if that is not a lone number.
    pub fn with_threshold(&self, chart: usize, threshold: usize, level: f64) -> Option<String> {
        let (place, scale) = self.charts.get(chart)?.thresholds.get(threshold)?.number.as_ref()?;
        let knob = self.claim.knobs().into_iter().find(|knob| knob.covers(place))?;
        Some(self.claim.with(&knob, level / scale))
    }
}
