//! The changes that a candidate can carry. Each edits the configuration, and nothing else knows its name.

use std::str::FromStr;

use shakedown_signals::names::{self, NameError};

use crate::config::{Config, Service};

/// A built-in change to the shop: `none`, the bad ones `E1` to `E8`, or the harmless ones `B1` to `B5`.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    code: &'static str,
    title: &'static str,
    edit: fn(&mut Config, f64),
}

impl Change {
    /// The largest size of a change.
    pub const LARGEST: f64 = 10.0;

    /// Every change.
    pub const ALL: [Self; 14] = [
        Self { code: "none", title: "Nothing changes", edit: |_, _| {} },
        Self {
            code: "E1",
            title: "The cart has less spare CPU",
            edit: |config, size| shrink(&mut config.budgets[Service::Cart].cores, 1.0, 0.17, size),
        },
        Self {
            code: "E2",
            title: "The catalogue has less spare memory",
            edit: |config, size| shrink(&mut config.budgets[Service::Catalogue].memory_limit, 750.0, 0.08, size),
        },
        Self {
            code: "E3",
            title: "The payment backup is short of CPU",
            edit: |config, size| shrink(&mut config.budgets[Service::Backup].cores, 0.05, 0.08, size),
        },
        Self {
            code: "E4",
            title: "The payment backup is short of memory",
            edit: |config, size| shrink(&mut config.budgets[Service::Backup].memory_limit, 320.0, 0.03, size),
        },
        Self {
            code: "E5",
            title: "Expired requests reach an invalid database",
            edit: |config, size| config.renewals_misaddressed = share(size),
        },
        Self {
            code: "E6",
            title: "Expired requests enter a death loop",
            edit: |config, size| config.renewals_stale = share(size),
        },
        Self {
            code: "E7",
            title: "Forwarding to the payment backup is interrupted",
            edit: |config, size| config.forwards_dropped = share(size),
        },
        Self {
            code: "E8",
            title: "Forwarding goes to an invalid backup",
            edit: |config, size| config.forwards_misaddressed = share(size),
        },
        Self { code: "B1", title: "Services log more", edit: |config, size| config.verbose = size > 0.0 },
        Self { code: "B2", title: "Every service is faster", edit: speed_up },
        Self { code: "B3", title: "The shop has more reserves and recovers sooner", edit: harden },
        Self {
            code: "B4",
            title: "The database keeps more in memory, with ample room left",
            edit: |config, size| {
                config.budgets[Service::Database].memory_at_rest += 800.0 * (1.0 - 0.25_f64.powf(size))
            },
        },
        Self { code: "B5", title: "Work moves from checkout to shipping", edit: move_work },
    ];

    /// `none`, `E1` to `E8` or `B1` to `B5`.
    pub fn code(self) -> &'static str {
        self.code
    }

    /// What changes, in a few words.
    pub fn title(self) -> &'static str {
        self.title
    }

    pub(crate) fn applied(self, size: f64) -> Config {
        let mut config = Config::default();
        (self.edit)(&mut config, size);
        config
    }
}

impl PartialEq for Change {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code
    }
}

impl FromStr for Change {
    type Err = NameError;

    fn from_str(code: &str) -> Result<Self, NameError> {
        let found = names::find("change", code, Self::ALL.iter().map(|change| change.code));
        let hint = "; write none, E1 to E8 or B1 to B5".to_owned();
        found.map(|position| Self::ALL[position]).map_err(|_| NameError::Unknown {
            kind: "change",
            name: code.to_owned(),
            hint,
        })
    }
}

/// At size 1, leaves the share `kept` of what lies above `floor`. No size reaches the floor, which is what the
/// service needs without a fault.
fn shrink(amount: &mut f64, floor: f64, kept: f64, size: f64) {
    *amount = floor + (*amount - floor) * kept.powf(size);
}

/// Four in five at size 1, and towards all beyond it.
fn share(size: f64) -> f64 {
    1.0 - 0.2_f64.powf(size)
}

fn speed_up(config: &mut Config, size: f64) {
    for service in Service::ALL {
        config.budgets[service].work *= 0.7_f64.powf(size);
        config.budgets[service].disk *= 0.7_f64.powf(size);
    }
}

fn harden(config: &mut Config, size: f64) {
    for service in Service::ALL {
        config.budgets[service].cores *= 1.0 + 0.5 * size;
        config.budgets[service].memory_limit *= 1.0 + 0.5 * size;
    }
    config.connect_timeout /= 1.0 + size;
    config.resend_after /= 1.0 + size;
}

fn move_work(config: &mut Config, size: f64) {
    let moved = config.budgets[Service::Checkout].work * (1.0 - 0.5_f64.powf(size));
    config.budgets[Service::Checkout].work -= moved;
    config.budgets[Service::Shipping].work += moved;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_zero_changes_nothing_and_each_size_differs() {
        for change in &Change::ALL[1..] {
            assert_eq!(change.applied(0.0), Config::default(), "{}", change.code);
            assert_ne!(change.applied(1.0), Config::default(), "{}", change.code);
            assert!(change.code == "B1" || change.applied(0.5) != change.applied(2.0), "{}", change.code);
        }
    }
}
