//! How finely a KPI was really measured, which can be much coarser than the step at which it was asked for.

use std::fmt;
use std::time::Duration;

use crate::duration;

/// What limits how brief a thing a KPI can show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resolution {
    /// The time between the measurements that it is made from.
    pub interval: Option<Duration>,
    /// The longest window that its query takes a rate or a mean over.
    pub window: Option<Duration>,
}

impl Resolution {
    /// Anything shorter than this may be missed or smeared.
    pub fn blur(self) -> Option<Duration> {
        self.interval.max(self.window)
    }
}

/// "scraped every 15s, averaged over 60s", or nothing where neither is known.
impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [("scraped every", self.interval), ("averaged over", self.window)];
        let known = parts.into_iter().filter_map(|(words, time)| Some(format!("{words} {}", duration::format(time?))));
        f.write_str(&known.collect::<Vec<_>>().join(", "))
    }
}
