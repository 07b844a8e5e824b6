//! The verification timeline: what a hypothesis measures, and where each part of it is true.

use shakedown_definitions::Side;
use shakedown_hypothesis::{Claim, Explanation, HypothesisError, Lane, Measured, Options, Verification, verify};
use shakedown_signals::{Recording, Series};

use super::{Chart, Ink, Span, TimeAxis, Trace};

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
    /// Judges `text` on `recording`, which may be a run of the version `side`.
    pub fn new(
        text: &str,
        recording: &Recording,
        options: &Options,
        side: Option<Side>,
    ) -> Result<Self, HypothesisError> {
        let claim = Claim::parse(text)?;
        let verification = verify(&claim, recording, options)?;
        let axis = TimeAxis::of(recording);
        let chart = |Measured { series, thresholds, counterparts }| {
            let (title, unit) = (series.name().to_owned(), series.unit());
            let resolution = recording.find(&title).map(Series::resolution).unwrap_or_default();
            let trace =
                |(at, series): (usize, Series)| Trace::new(series.name(), Ink::Series(at), series.clone(), axis.origin);
            Chart {
                title,
                unit,
                resolution,
                thresholds,
                traces: [series].into_iter().chain(counterparts).enumerate().map(trace).collect(),
            }
        };
        let charts = verification.measured().into_iter().map(|measured| chart(measured).of_version(side)).collect();
        Ok(Self { strip: verification.strip(), lanes: verification.lanes(), claim, verification, axis, charts })
    }

    /// The position of the violation that is nearest to the moment `x`, if there is any.
    pub fn violation_near(&self, x: f64) -> Option<usize> {
        let spans = self.verification.violations.iter().map(|violation| Span::of(violation.interval, self.axis.origin));
        let distances = spans.map(|span| (span.from - x).max(x - span.to).max(0.0));
        distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map(|(position, _)| position)
    }

    /// A view of all that `explanation` speaks of, with some samples on either side.
    pub fn view_of(&self, explanation: &Explanation) -> Span {
        let focus = Span::of(explanation.focus, self.axis.origin);
        let step = self.axis.extent.length() / self.verification.times().len().max(1) as f64;
        let margin = (focus.length() / 2.0).max(10.0 * step);
        Span { from: focus.from - margin, to: focus.to + margin }.within(self.axis.extent)
    }

    /// The hypothesis with one threshold of one chart moved to `level`; `None` if that is not a lone number.
    pub fn with_threshold(&self, chart: usize, threshold: usize, level: f64) -> Option<String> {
        let (place, scale) = self.charts.get(chart)?.thresholds.get(threshold)?.number.as_ref()?;
        let knob = self.claim.knobs().into_iter().find(|knob| knob.covers(place))?;
        Some(self.claim.with(&knob, level / scale))
    }
}
