//! How often a source really measures, and where a query asks for more than that.

use std::time::Duration;

use shakedown_signals::{Resolution, Times, duration};

/// The usual time between `times`, to two digits, which hides the jitter of scrapes.
pub fn usual_interval(times: &Times) -> Option<Duration> {
    let nanos = u64::try_from(times.median_step()?.as_nanos()).ok()?;
    let unit = 10_u64.pow(nanos.checked_ilog10()?.saturating_sub(1));
    Some(Duration::from_nanos(nanos.saturating_add(unit / 2) / unit * unit))
}

/// How long a sample stands for its series: through one missed scrape, and always until the next step.
pub fn lifetime(interval: Duration, step: Duration) -> Duration {
    interval.saturating_mul(2).max(step)
}

/// The resolution of a query with these `windows`. What is doubtful about it goes into `notes`.
pub fn of_query(
    interval: Option<Duration>,
    windows: &[Duration],
    step: Duration,
    notes: &mut Vec<String>,
) -> Resolution {
    if let Some(interval) = interval {
        let every = duration::format(interval);
        if let Some(&window) = windows.iter().min().filter(|&&window| window < interval.saturating_mul(4)) {
            notes.push(format!(
                "its window of {} holds fewer than four scrapes, which are {every} apart, so it can have gaps: \
                 write $__rate_interval",
                duration::format(window)
            ));
        }
        if step.saturating_mul(2) < interval {
            notes.push(format!(
                "it is scraped every {every}, so the step of {} repeats values and shows nothing briefer",
                duration::format(step)
            ));
        }
    }
    Resolution { interval, window: windows.iter().max().copied() }
}

/// A note, if a query that is evaluated at each `step` and looks back over `window` never sees some scrapes.
pub fn skipping(interval: Option<Duration>, window: Option<Duration>, step: Duration) -> Option<String> {
    let seen = interval?.max(window.unwrap_or_default());
    (step > seen).then(|| {
        format!(
            "at a step of {}, only about one scrape in {} is seen, so a spike can pass unseen: choose a step of {}",
            duration::format(step),
            step.div_duration_f64(seen).round().max(2.0),
            duration::format(seen)
        )
    })
}
